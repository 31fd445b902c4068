"""The rows of a text file as the bytes of their lines."""

from __future__ import annotations

import codecs
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np

from ..schema.blocks import Array
from .copying import StoredPart
from .text_files import inflated

# Latin-1 gives each byte a character, so that any encoding whose line ends are ASCII comes back unchanged.
_ANY_BYTES = "latin-1"
# The mark of UTF-32 starts with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: _ANY_BYTES,
}
_COMPRESSIONS: dict[bytes, Literal["gz", "bz2", "xz", "zst"]] = {
    b"\x1f\x8b": "gz",
    b"BZh": "bz2",
    b"\xfd7zXZ": "xz",
    b"\x28\xb5\x2f\xfd": "zst",
}


class StoredLines(StoredPart[list[str]]):
    """A copy has all that stands above the first row and below the last. Lines between rows go with the row above.

    Args:
        spans: For each row, its first line and its last, counted from 1.
        whole: Whether those are all the file's rows.
        dialect: What else must agree for another file to take these rows.
    """

    def __init__(
        self, file: Path, encoding: str, spans: Sequence[tuple[int, int]] | Array, whole: bool, dialect: object = None
    ) -> None:
        self.file, self._whole = file, whole
        with inflated(file) as stream:
            start = stream.read(4)
        self._mark = next(filter(start.startswith, _MARKS), b"")
        has_ascii_ends = "\n\n".encode(encoding).endswith(b"\n\n")
        self._codec = _MARKS.get(self._mark, _ANY_BYTES if has_ascii_ends else encoding)
        self.dialect = self._codec, dialect
        firsts, lasts = np.asarray(spans, np.int64).reshape(-1, 2).T
        self._starts, self._row_ends = firsts - 1, lasts
        self._ends = np.concatenate([self._starts[1:], lasts[-1:]])

    def __len__(self) -> int:
        return len(self._starts)

    def unusual_rows(self) -> Array:
        """Those above an empty line or a comment."""
        return np.flatnonzero(self._ends > self._row_ends)

    def take(self, numbers: Array) -> list[str]:
        rows, done = [], 0
        with self._lines() as lines:
            for start, end in zip(self._starts[numbers].tolist(), self._ends[numbers].tolist(), strict=True):
                rows.append("".join(islice(lines, start - done, end - done)))
                done = end
        return rows

    def write(self, pieces: Sequence[list[str]], copy: Path) -> None:
        from xopen import xopen

        top, end = (int(self._starts[0]), int(self._ends[-1])) if len(self) else (None, 0)
        with self._lines() as lines:
            above = list(islice(lines, top))
            below = list(islice(lines, end - len(above), None)) if len(self) and self._whole else []
        *inner, last = [*above, *(row for piece in pieces for row in piece), *below] or [""]
        # A file's last line may lack its end, and be followed by rows of the next file.
        text = "".join(line if line.endswith(("\n", "\r")) else line + "\n" for line in inner) + last
        with self.file.open("rb") as real:
            start = real.read(8)
        compression = next((name for magic, name in _COMPRESSIONS.items() if start.startswith(magic)), None)
        with xopen(copy, "wb", threads=0, format=compression) if compression else copy.open("wb") as stream:
            stream.write(self._mark + text.encode(self._codec))

    @contextmanager
    def _lines(self) -> Iterator[Iterator[str]]:
        with inflated(self.file) as stream:
            stream.read(len(self._mark))
            with io.TextIOWrapper(stream, self._codec, newline="") as text:
                yield text
