"""Text files, plain or compressed, line by line or in chunks."""

from __future__ import annotations

import gzip
import io
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple, TextIO

import msgspec
import numpy as np

from ..errors import ArgumentError, DamagedFileError, DatasetError
from ..host import progress
from ..schema.blocks import Array
from . import one_reading
from .allowance import Allowance
from .damages import ANY_FILE, Damage, rewriting
from .foreign import GET_AGAIN, refuse_foreign, size_of, what_instead
from .parts import RowOptions
from .split_files import COMPRESSION_SUFFIXES

#: In characters. A longer line is refused before it is held whole.
LONGEST_LINE = 1 << 26

# About what a character of a table comes to while its short fields are Python objects.
_BYTES_PER_CHARACTER = 16
_CHARACTERS_PER_READ = 1 << 20
_FIRST_CHARACTERS = 1 << 14
_BOM = "\ufeff"

Newline = Literal["\n", "\r\n", "\r"]


class EncodingOptions(RowOptions, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        check_encoding(self.encoding)


class TextOptions(EncodingOptions, frozen=True):
    #: Whether 01/02/2024 is in February. It is needed only where no date in the file tells.
    dayfirst: bool | None = None


class TextStyle(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How text becomes bytes. The file's suffix tells the compression."""

    encoding: str = "utf-8"
    bom: bool = False
    newline: Newline = "\n"

    def __post_init__(self) -> None:
        check_encoding(self.encoding)


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except (LookupError, TypeError, ValueError) as error:
        raise ArgumentError(f"encoding={encoding!r} is no text encoding. Try 'cp1252', 'gbk' or 'utf-16'.") from error


def suffix_of(path: Path) -> str:
    """The suffix before any that tells a compression, in lower case."""
    return (Path(path.stem) if path.suffix.lower() in COMPRESSION_SUFFIXES else path).suffix.lower()


class TextChunk(NamedTuple):
    #: Counted from 1.
    first_line: int
    #: Whole lines in UTF-8, without byte-order marks.
    content: bytes
    is_last: bool


def read_lines(path: Path, encoding: str, allowance: Allowance | None = None) -> Generator[str, None, None]:
    """The lines with their ends, and without a byte-order mark."""
    with closing(_lines(path, encoding)) as lines:
        for number, line in enumerate(lines, 1):
            if allowance:
                allowance.spend(len(line) * _BYTES_PER_CHARACTER, path)
            if "\0" in line:
                raise _holds_nul(path, number)
            # Files that were joined end to end have a mark at each seam.
            yield line.removeprefix(_BOM)


def read_chunks(path: Path, encoding: str, may_stop_early: bool, scale: float) -> Generator[TextChunk, None, None]:
    """The file in pieces of `scale` times `CHUNK_BYTES`. For a reader that `may_stop_early`, the first are smaller."""
    most = max(int(one_reading.CHUNK_BYTES * scale), 1)
    size, line, is_last = min(_FIRST_CHARACTERS, most) if may_stop_early else most, 1, False
    total = None if path.suffix.lower() in COMPRESSION_SUFFIXES else size_of(path)
    with _opened(path, encoding) as text, progress.bar(f"Reading {path.name}", "B", total) as advance:
        while not is_last:
            start, rest = text.read(size), _whole_line(path, text)
            piece, is_last, size = start + rest, len(start) < size, min(2 * size, most)
            if line == 1 and piece:
                _checked_start(path, "".join(piece[:1024].splitlines(keepends=True)[:1]), encoding)
            content = (re.sub(f"(?<![^\r\n]){_BOM}", "", piece) if _BOM in piece else piece).encode()
            if b"\0" in content:
                raise _holds_nul(path, line + _line_ends(content[: content.index(b"\0")]))
            yield TextChunk(line, content, is_last)
            line += _line_ends(content)
            advance(len(content))


def line_bounds(content: bytes) -> Array:
    """Where each line starts, and then where the last ends."""
    return np.concatenate([[0], np.flatnonzero(_are_line_ends(content)[:-1]) + 1, [len(content)]])


def _line_ends(content: bytes) -> int:
    return int(np.count_nonzero(_are_line_ends(content)))


def _are_line_ends(content: bytes) -> Array:
    raw = np.frombuffer(content, np.uint8)
    is_end: Array = raw == ord("\n")
    if b"\r" in content:
        is_end |= (raw == ord("\r")) & ~np.append(is_end[1:], False)
    return is_end


def _holds_nul(path: Path, line: int) -> DamagedFileError:
    return DamagedFileError(f"{path} is damaged: line {line} holds NUL characters. {GET_AGAIN}")


def read_text(path: Path, encoding: str) -> str:
    """A whole file, without a byte-order mark. It may be one line of any length."""
    allowance, pieces = Allowance("Split it into several files"), list[str]()
    with _opened(path, encoding) as text:
        while piece := text.read(_CHARACTERS_PER_READ):
            allowance.spend(len(piece) * _BYTES_PER_CHARACTER, path)
            pieces.append(piece if pieces else _checked_start(path, piece, encoding).removeprefix(_BOM))
    return "".join(pieces)


def text_style(path: Path, encoding: str) -> TextStyle:
    with _opened(path, encoding) as text:
        first = text.readline(_CHARACTERS_PER_READ)
    newline: Newline = "\r\n" if first.endswith("\r\n") else "\r" if first.endswith("\r") else "\n"
    return TextStyle(encoding, first.startswith(_BOM), newline)


def write_lines(path: Path, lines: Iterable[str], style: TextStyle) -> None:
    _write(path, (line + style.newline for line in lines), style)


def write_text(path: Path, text: str, style: TextStyle) -> None:
    """Its line ends stay as they are."""
    _write(path, [text], style)


def _write(path: Path, pieces: Iterable[str], style: TextStyle) -> None:
    from xopen import xopen

    path.parent.mkdir(parents=True, exist_ok=True)
    compression = path.suffix.lower()[1:] if path.suffix.lower() in COMPRESSION_SUFFIXES else None
    with (
        xopen(path, "wb", threads=0, format=compression) as file,
        io.TextIOWrapper(file, style.encoding, newline="") as text,
    ):
        try:
            text.write(_BOM if style.bom else "")
            text.writelines(pieces)
        except UnicodeEncodeError as error:
            raise ArgumentError(
                f"{path.name} is written as {style.encoding}, which has no {error.object[error.start]!r}."
            ) from error


@contextmanager
def inflated(path: Path) -> Iterator[BinaryIO]:
    """The content of a file that may be compressed."""
    from xopen import xopen

    # Without a name, xopen goes by the content: a browser may have inflated a file and left its suffix.
    with (
        path.open("rb") as named,
        open(named.fileno(), "rb", closefd=False) as nameless,
        xopen(nameless, "rb", threads=0) as file,
    ):
        yield file


def _lines(path: Path, encoding: str) -> Generator[str, None, None]:
    with _opened(path, encoding) as text:
        line = _checked_start(path, _whole_line(path, text), encoding)
        while line:
            yield line
            line = _whole_line(path, text)


def _whole_line(path: Path, text: TextIO) -> str:
    if len(line := text.readline(LONGEST_LINE + 1)) > LONGEST_LINE:
        raise DamagedFileError(f"{path} has a line of more than {LONGEST_LINE:,} characters, the limit.")
    return line


@contextmanager
def _opened(path: Path, encoding: str) -> Iterator[TextIO]:
    """Whatever goes wrong with the file in the block names it."""
    refuse_foreign(path)
    try:
        with inflated(path) as file, io.TextIOWrapper(file, encoding, newline="") as text:
            yield text
    except DatasetError:
        raise
    except UnicodeError as error:
        raise _other_encoding(path, encoding, str(getattr(error, "reason", error))) from error
    except EOFError as error:
        raise DamagedFileError(f"{path} is truncated: its compressed bytes end early. {GET_AGAIN}") from error
    except Exception as error:  # Each decompressor has its own error class, and they share no base.
        raise DamagedFileError(f"{path} is compressed and damaged ({error}). {GET_AGAIN}") from error


def _checked_start(path: Path, line: str, encoding: str) -> str:
    if "\0" in line:
        raise _other_encoding(path, encoding, "its start holds NUL characters")
    if verdict := what_instead(line[:1024].encode(errors="replace")):
        raise DamagedFileError(f"{path}, once inflated, is {verdict}")
    return line


def _other_encoding(path: Path, encoding: str, reason: str) -> DamagedFileError:
    return DamagedFileError(
        f"{path} is not {encoding} text ({reason}). If it was saved in another encoding, pass that, "
        "as in encoding='cp1252', 'gbk' or 'utf-16'."
    )


def editing(edit: Callable[[bytes], bytes]) -> Damage:
    """The damage that changes a text file's content, inside any compression."""

    def edited(path: Path) -> bytes:
        from xopen import xopen

        with xopen(path, "rb", threads=0) as file:
            content = edit(file.read())
        return gzip.compress(content, mtime=0) if path.suffix.lower() == ".gz" else content

    return rewriting(edited)


def text_damages(cut: Callable[[bytes], bytes]) -> dict[str, Damage]:
    """The damages of any text format. `cut` ends a file early, at a place where a reader can tell."""

    def truncate(files: Sequence[Path]) -> None:
        compressed = files[0].suffix.lower() in COMPRESSION_SUFFIXES
        (ANY_FILE["truncated"] if compressed else editing(cut))(files)

    wrong_encoding = editing(lambda content: content.decode(errors="replace").encode("utf-16"))
    return {**ANY_FILE, "truncated": truncate, "wrong-encoding": wrong_encoding}
