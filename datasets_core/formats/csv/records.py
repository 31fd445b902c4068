"""Where the records of a chunk lie and how wide they are. pyarrow splits them into cells, but tells neither."""

from __future__ import annotations

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import DamagedFileError
from ...schema.blocks import Array
from ..lazy_arrow import pa, pa_csv, pc
from .dialect import Dialect, Record

_LF, _CR, _SPACE = b"\n\r "
# pyarrow takes a separator of one byte, so one of these stands for a longer one.
_STAND_INS = [bytes([code]) for code in (*range(1, 9), *range(14, 28))]


class Records:
    """The records in some whole lines of UTF-8, the first of which is line `first_line` of the file.

    The last is cut short if a quote is open at the end. Each array has one element for each record.
    """

    def __init__(self, path: Path, data: bytes, first_line: int, dialect: Dialect) -> None:
        self._path, self._dialect, self._sep = path, dialect, dialect.sep.encode()
        if len(self._sep) > 1:
            self._sep = _stand_in(path, data, dialect)
            data = data.replace(dialect.sep.encode(), self._sep)
        self._data, self._raw = data, np.frombuffer(data, np.uint8)
        is_sep, line_bounds = self._raw == ord(self._sep), _line_bounds(data)
        self._skipped = _initial_spaces(self._raw, ord(self._sep)) if dialect.spaced else None
        lines, quoted_seps, misquoted = np.arange(len(line_bounds)), np.empty(0, int), np.empty(0, int)
        if dialect.quotechar and dialect.quotechar.encode() in data:
            is_quoted, misquoted = self._quoted_bytes()
            lines = lines[np.concatenate([[True], ~is_quoted[line_bounds[1:-1] - 1], [True]])]
            quoted_seps = np.flatnonzero(is_sep & is_quoted)
            self._skipped = None if self._skipped is None else self._skipped & ~is_quoted
        is_sep = is_sep if self._skipped is None else is_sep & ~self._skipped
        line_seps = np.add.reduceat(is_sep, line_bounds[:-1], dtype=np.int32)
        self._bounds = line_bounds[lines]
        self.first_lines, self.last_lines = first_line + lines[:-1], first_line + lines[1:] - 1
        self.quoted_separators, self.is_misquoted = self._count(quoted_seps), self._count(misquoted) > 0
        self.widths = np.add.reduceat(line_seps, lines[:-1]) - self.quoted_separators + 1
        self._line_seps, self._line_bounds, self._lines = line_seps, line_bounds, lines

    def __len__(self) -> int:
        return len(self.widths)

    def __getitem__(self, number: int) -> Record:
        lines = io.StringIO(self.content(number, number + 1).decode(), newline="")
        return next(self._dialect.records(self._path, lines, int(self.first_lines[number])))

    def content(self, start: int, stop: int) -> bytes:
        """The records from `start` up to `stop`, as they stand in the file."""
        return self._data[self._bounds[start] : self._bounds[stop]].replace(self._sep, self._dialect.sep.encode())

    def start_with_quotes(self) -> Array:
        starts: Array = self._raw[self._bounds[:-1]] == ord(self._dialect.quotechar or "\0")
        return starts

    def have_lines_of(self, width: int) -> Array:
        """Whether each line that is not empty would be so wide, if quotes were plain text."""
        fits = (self._line_seps == width - 1) | np.isin(self._raw[self._line_bounds[:-1]], (_LF, _CR))
        return np.logical_and.reduceat(fits, self._lines[:-1])

    def may_be_no_rows(self, header: Sequence[str]) -> Array:
        """Those that start as a comment or as the header does, or that may have no cell filled."""
        sep, quote = self._sep.decode(), self._dialect.quotechar
        starts = ["# ", rf"[\s\pZ{_escaped(quote + sep)}\x0b\x1c-\x1f\x85]*$"]
        names = self._dialect.sep.join(header).replace(self._dialect.sep, sep)[:40]
        if marks := [_escaped(each) for each in names if each not in quote + " \t\r\n\f"]:
            starts.append("".join(rf"[\s{_escaped(quote)}]*{each}" for each in marks))
        offsets = pa.py_buffer(self._bounds.astype(np.int64))
        texts = pa.LargeStringArray.from_buffers(len(self), offsets, pa.py_buffer(self._data))
        found: Array = pc.match_substring_regex(texts, f"^(?:{'|'.join(starts)})").to_numpy(zero_copy_only=False)
        return found

    def columns(self, rows: Array, width: int) -> list[Any]:
        """The cells of these records, as an Arrow array for each column. Short records are filled with empty cells."""
        names, content = list(map(str, range(width))), self._only(rows, width)
        table = pa_csv.read_csv(
            pa.py_buffer(content),
            pa_csv.ReadOptions(use_threads=False, block_size=len(content) + 2, column_names=names),
            pa_csv.ParseOptions(
                delimiter=self._sep.decode(),
                quote_char=self._dialect.quotechar or False,
                newlines_in_values=bool((self.last_lines > self.first_lines).any()),
                ignore_empty_lines=False,
            ),
            pa_csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
        )
        assert len(table) == len(rows)
        columns = [each.chunk(0) if each.num_chunks == 1 else each.combine_chunks() for each in table.columns]
        if self._sep.decode() != self._dialect.sep and self.quoted_separators.any():
            return [pc.replace_substring(each, self._sep, self._dialect.sep) for each in columns]
        return columns

    def _only(self, rows: Array, width: int) -> Array:
        raw, short = self._raw, rows[self.widths[rows] < width]
        if rows[-1] - rows[0] < len(rows) and not len(short) and self._skipped is None:
            return raw[self._bounds[rows[0]] : self._bounds[rows[-1] + 1]]
        is_kept = np.repeat(np.bincount(rows, minlength=len(self)) > 0, np.diff(self._bounds))
        if self._skipped is not None:
            is_kept &= ~self._skipped
        ends = self._bounds[short + 1]
        for line_end in (_LF, _CR):
            ends -= raw[ends - 1] == line_end
        places = np.repeat(ends, width - self.widths[short])
        padded: Array = np.insert(raw, places, ord(self._sep))[np.insert(is_kept, places, True)]
        return padded

    def _quoted_bytes(self) -> tuple[Array, Array]:
        """Whether each byte stands between quotes, and the places of the closing quotes that end no field."""
        is_quote = np.concatenate([[False], self._raw == ord(self._dialect.quotechar), [False]])
        # Each run of quotes starts at `firsts`, and ends before `ends`.
        firsts, ends = np.flatnonzero(is_quote[1:] != is_quote[:-1]).reshape(-1, 2).T
        is_boundary = np.ones(len(is_quote), bool)
        is_boundary[1:-1] = (self._raw == ord(self._sep)) | (self._raw == _LF) | (self._raw == _CR)
        starts_field, ends_field = is_boundary[firsts], is_boundary[ends + 1]
        if self._skipped is not None:
            starts_field |= self._skipped[firsts - 1]
        # Where a field may start, an odd run opens or closes it. Elsewhere it closes one or is plain text.
        is_odd = ((ends - firsts) & 1).astype(bool)
        turns = np.cumsum(is_odd & starts_field, dtype=np.int32)
        is_open = np.concatenate([[False], (turns - np.maximum.accumulate(turns * (is_odd & ~starts_field))) & 1 > 0])
        closes = ~is_open[1:] & (is_open[:-1] | starts_field)
        return np.repeat(is_open, np.diff(ends, prepend=0, append=len(self._raw))), firsts[closes & ~ends_field]

    def _count(self, places: Array) -> Array:
        return np.bincount(np.searchsorted(self._bounds, places, "right") - 1, minlength=len(self._bounds) - 1)


def _line_bounds(data: bytes) -> Array:
    """Where each line starts, and then where the last ends."""
    raw = np.frombuffer(data, np.uint8)
    is_end = raw[:-1] == _LF
    if b"\r" in data:
        is_end |= (raw[:-1] == _CR) & (raw[1:] != _LF)
    return np.concatenate([[0], np.flatnonzero(is_end) + 1, [len(raw)]])


def _initial_spaces(raw: Array, sep: int) -> Array:
    """Whether each byte is a space at the start of a field, if quotes were plain text."""
    is_space = np.concatenate([[False], raw == _SPACE, [False]])
    firsts, ends = np.flatnonzero(is_space[1:] != is_space[:-1]).reshape(-1, 2).T
    starts_field = np.isin(raw[firsts - 1], (sep, _LF, _CR)) | (firsts == 0)
    # Where spaces separate fields, the first of a run is the separator.
    skipped_from = np.where(starts_field, firsts, firsts + 1 if sep == _SPACE else ends)
    bounds = np.stack([skipped_from, ends], axis=1).ravel()
    return np.repeat(np.arange(len(bounds) + 1) % 2 == 1, np.diff(bounds, prepend=0, append=len(raw)))


def _stand_in(path: Path, data: bytes, dialect: Dialect) -> bytes:
    if free := next((each for each in _STAND_INS if each not in data), None):
        return free
    raise DamagedFileError(
        f"{path} is full of control characters, and so cannot be split at {dialect.sep!r}. If it is sound, save it "
        "with a separator of one character."
    )


def _escaped(text: str) -> str:
    return "".join(rf"\x{{{ord(each):x}}}" for each in text)
