"""The records in a chunk of a file: their cells, which pyarrow splits, and the lines that each came from."""

from __future__ import annotations

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import DamagedFileError
from ...host.lazy_arrow import pa, pa_csv, pc
from ...schema.blocks import Array
from ..arrow_values import one_array
from ..text_files import line_bounds
from .dialect import Dialect, Record

# pyarrow takes a separator of one byte, so one of these stands for a longer one.
_STAND_INS = [chr(code) for code in (*range(1, 9), *range(14, 28))]


class Records:
    """Those in some whole lines of UTF-8, the first of which is line `first_line` of a table `width` fields wide.

    The last is cut short if a quote is open at the end. Each array has one element for each record.
    """

    def __init__(self, path: Path, data: bytes, first_line: int, dialect: Dialect, width: int) -> None:
        self._path, self._dialect, self._width, self._sep = path, dialect, width, dialect.sep
        if len(dialect.sep.encode()) > 1:
            self._sep = _stand_in(path, data, dialect)
            data = data.replace(dialect.sep.encode(), self._sep.encode())
        self._data, self._line_bounds = data, line_bounds(data)
        self._has_quotes = bool(dialect.quotechar) and dialect.quotechar.encode() in data
        sep, quote = _escaped(self._sep), _escaped(dialect.quotechar or "\0")
        self._quoted = f"{quote}(?:[^{quote}]|{quote}{quote})*{quote}"
        # pyarrow keeps the spaces that start a field. Where they can hide no quote, they are cut from its cells.
        self._trims = dialect.spaced and not self._has_quotes and self._sep != " "
        if dialect.spaced and not self._trims:
            # Without its spaces, a line between a CR and an LF would be no line.
            pattern = rf"(\r +\n|[{sep}\r\n]) *({self._quoted})?"
            whole = b"\n" + data + (b"\n" if data.endswith(b" ") else b"")
            data = pc.replace_substring_regex(pa.array([whole]), pattern, r"\1\2")[0].as_py()[1:]
        self._table, self._uneven = self._split(data)
        self.widths = np.full(len(self._table) + len(self._uneven), width)
        self.widths[list(self._uneven)] = [row.actual_columns for row in self._uneven.values()]
        self._lines = self._line_numbers()
        self._bounds = self._line_bounds[self._lines]
        self._texts = _texts(self._data, self._bounds)
        self.first_lines, self.last_lines = first_line + self._lines[:-1], first_line + self._lines[1:] - 1

    def __len__(self) -> int:
        return len(self.widths)

    def __getitem__(self, number: int) -> Record:
        lines = io.StringIO(self.content(number, number + 1).decode(), newline="")
        return next(self._dialect.records(self._path, lines, int(self.first_lines[number])))

    def content(self, start: int, stop: int) -> bytes:
        """The records from `start` up to `stop`, as they stand in the file."""
        content = self._data[self._bounds[start] : self._bounds[stop]]
        return content.replace(self._sep.encode(), self._dialect.sep.encode())

    def columns(self, rows: Array) -> list[Any]:
        """The cells of these records, as an Arrow array for each column. Short records are filled with empty cells."""
        table, is_short = self._table, self.widths[rows] < self._width
        places = rows - np.searchsorted(list(self._uneven), rows)
        if is_short.any():
            short = map(self._uneven.__getitem__, rows[is_short].tolist())
            padded = "".join(row.text + self._sep * (self._width - row.actual_columns) + "\n" for row in short)
            places[is_short] = len(table) + np.arange(is_short.sum())
            table = pa.concat_tables([table, self._split(padded.encode())[0]])
        table = table.slice(places[0], len(places)) if (np.diff(places) == 1).all() else table.take(places)
        columns = [one_array(pc.ascii_ltrim(each, " ") if self._trims else each) for each in table.columns]
        if self._sep != self._dialect.sep and self._has_quotes:
            return [pc.replace_substring(each, self._sep, self._dialect.sep) for each in columns]
        return columns

    def start_with(self, mark: str) -> Array:
        starts: Array = np.frombuffer(self._data, np.uint8)[self._bounds[:-1]] == ord(mark or "\0")
        return starts

    def may_be_no_rows(self, header: Sequence[str]) -> Array:
        """Those that start as a comment or as the header does, or that may have no cell filled."""
        quote = self._dialect.quotechar
        starts = ["# ", rf"[\s\pZ{_escaped(quote + self._sep)}\x0b\x1c-\x1f\x85]*$"]
        names = self._dialect.sep.join(header).replace(self._dialect.sep, self._sep)[:40]
        if marks := [_escaped(each) for each in names if each not in quote + " \t\r\n\f"]:
            starts.append("".join(rf"[\s{_escaped(quote)}]*{each}" for each in marks))
        return self._match(f"^(?:{'|'.join(starts)})")

    def are_misquoted(self) -> Array:
        """Those with text behind a closing quote, which pyarrow would add to the field."""
        if not self._has_quotes:
            return np.zeros(len(self), bool)
        sep, spaces = _escaped(self._sep), " " * self._dialect.spaced
        bare = rf"[^{_escaped(self._dialect.quotechar)}{sep}{spaces}\r\n][^{sep}\r\n]*"
        field = f"{spaces and ' *'}(?:{self._quoted}|{bare})?"
        return ~self._match(rf"^{field}(?:{sep}{field})*\r?\n?$")

    def quote_separators(self) -> Array:
        if not self._has_quotes:
            return np.zeros(len(self), bool)
        sep, quote = _escaped(self._sep), _escaped(self._dialect.quotechar)
        return self._match(f"(?:^|{sep}){' *' * self._dialect.spaced}{quote}(?:[^{quote}]|{quote}{quote})*{sep}")

    def have_whole_lines(self) -> Array:
        """Whether each line that is not empty would be as wide as the table, if quotes were plain text."""
        fits = _counts(self._sep, self._data, self._line_bounds) == self._width - 1
        fits |= np.isin(np.frombuffer(self._data, np.uint8)[self._line_bounds[:-1]], list(b"\r\n"))
        return np.logical_and.reduceat(fits, self._lines[:-1])

    def _split(self, data: bytes) -> tuple[Any, dict[int, Any]]:
        """The records that are as wide as the table, or empty. Also the others, by their numbers."""
        names, uneven = list(map(str, range(self._width))), dict[int, Any]()

        def set_aside(row: Any) -> str:
            uneven[row.number - 1] = row
            return "skip"

        table = pa_csv.read_csv(
            pa.py_buffer(data),
            pa_csv.ReadOptions(use_threads=False, block_size=len(data) + 2, column_names=names),
            pa_csv.ParseOptions(
                delimiter=self._sep,
                quote_char=self._dialect.quotechar or False,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pa_csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
        )
        return table, uneven

    def _line_numbers(self) -> Array:
        """The line of the chunk on which each record starts, and then the count of its lines."""
        lines, total = np.ones(len(self), np.int64), len(self._line_bounds) - 1
        if total > len(self):
            is_even = self.widths == self._width
            lines[is_even] += sum(self._line_breaks(one_array(each)) for each in self._table.columns)
            lines[~is_even] += self._line_breaks(pa.array([row.text for row in self._uneven.values()], pa.string()))
        return np.concatenate([[0], np.cumsum(lines[:-1]), [total]])

    def _line_breaks(self, texts: Any) -> Array:
        _, offsets, content = texts.buffers()
        bounds = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
        count = _counts("\n", content or b"", bounds)
        if b"\r" in self._data and (returns := _counts("\r", content or b"", bounds)).any():
            count += returns - pc.count_substring(texts, "\r\n").to_numpy()
        return count

    def _match(self, pattern: str) -> Array:
        found: Array = pc.match_substring_regex(self._texts, pattern).to_numpy(zero_copy_only=False)
        return found


def _texts(data: bytes, bounds: Array) -> Any:
    return pa.LargeStringArray.from_buffers(len(bounds) - 1, pa.py_buffer(bounds.astype(np.int64)), pa.py_buffer(data))


def _counts(character: str, data: bytes, bounds: Array) -> Array:
    """How often a one-byte character occurs from each bound to the next. pyarrow takes ten times as long."""
    return np.diff(np.searchsorted(np.flatnonzero(np.frombuffer(data, np.uint8) == ord(character)), bounds))


def _stand_in(path: Path, data: bytes, dialect: Dialect) -> str:
    if free := next((each for each in _STAND_INS if each.encode() not in data), None):
        return free
    raise DamagedFileError(
        f"{path} is full of control characters, and so cannot be split at {dialect.sep!r}. If it is sound, save it "
        "with a separator of one character."
    )


def _escaped(text: str) -> str:
    return "".join(rf"\x{{{ord(each):x}}}" for each in text)
