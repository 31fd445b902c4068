"""One file as cells of text, and what stands around them."""

from __future__ import annotations

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from ...errors import ArgumentError, DamagedFileError
from ..allowance import Allowance
from ..text_files import TextStyle, read_lines, text_style
from .dialect import MOST_TITLE_ROWS, Dialect, Record, find_dialect, long_fields
from .header import Note, Top, find_top
from .missing import is_any_marker
from .numbers import is_number
from .options import Options
from .stray_quotes import QuoteWatch

#: How the name of a column starts that has none in the header.
UNNAMED = "Unnamed: "

# The dialect and the header are found from so many lines.
_LINES_SAMPLED = 200
_TOTAL = re.compile(r"((grand |sub-?)?totals?|sum|summe|gesamt|合计|总计|合計):?", re.IGNORECASE)


class Frame(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """All of a file but its rows."""

    style: TextStyle = TextStyle()
    dialect: Dialect = Dialect()
    above: tuple[Note, ...] = ()
    #: The line as it stands, with its quotes and spaces.
    header: str | None = None
    below_header: tuple[Note, ...] = ()
    #: One of each sort of line that stands between rows.
    between: tuple[Note, ...] = ()
    footer: tuple[Note, ...] = ()
    #: Whether a quoted field holds one.
    line_breaks: bool = False

    @property
    def has_comments(self) -> bool:
        """Whether any stands below the first row."""
        return any(note.sort == "comment" for note in (*self.between, *self.footer))

    def lines(self, rows: Sequence[str]) -> Iterator[str]:
        def notes(each: Sequence[Note]) -> list[str]:
            return [note.line(self.dialect) for note in each]

        header = [] if self.header is None else [self.header]
        middle = (len(rows) + 1) // 2
        yield from (*notes(self.above), *header, *notes(self.below_header), *rows[:middle])
        yield from (*notes(self.between), *rows[middle:], *notes(self.footer))


class Cells(NamedTuple):
    frame: Frame
    names: list[str]
    rows: list[list[str]]
    #: The first rows, from which quoting is learnt.
    sample: list[Record]
    #: The first and the last line of each row.
    spans: list[tuple[int, int]]


def read_cells(path: Path, options: Options, most_rows: int | None, allowance: Allowance) -> Cells:
    with long_fields(), closing(read_lines(path, options.encoding, allowance)) as lines:
        first_lines = list(islice(lines, _LINES_SAMPLED + options.rows_skipped))
        dialect = find_dialect(path, first_lines, options)
        records = dialect.records(path, chain(first_lines, lines))
        sample = list(islice(records, _LINES_SAMPLED + options.rows_skipped))
        top = find_top(path, sample, options)
        body = _Body(path, top, options)
        quotes = QuoteWatch(dialect, top.width, {column for column in top.typed if column < top.width})
        body.read(islice(quotes.watching(chain(sample, records)), top.length, None), most_rows)
    if options.quotechar is None:
        quotes.refuse_swallowed_rows(path)
    frame = Frame(
        text_style(path, options.encoding),
        dialect,
        above=tuple(map(Note.of, top.above)),
        header=top.header and top.header.text.rstrip("\r\n"),
        below_header=tuple(map(Note.of, top.below)),
        between=tuple(body.between),
        footer=tuple(map(Note.of, body.footer)),
        line_breaks=quotes.line_breaks,
    )
    whole = [record for record in sample[top.length :] if len(record.cells) == top.width and record.filled]
    return Cells(frame, _names(top, body.rows), body.rows, whole, body.spans)


class _Body:
    """Sorts the records below the header into rows, lines between them, and a footer."""

    def __init__(self, path: Path, top: Top, options: Options) -> None:
        self._path, self._top, self._options = path, top, options
        self._header = top.header.cells if top.header and top.width > 1 else None
        self.rows: list[list[str]] = []
        self.spans: list[tuple[int, int]] = []
        self.between: dict[Note, None] = {}
        self.footer: list[Record] = []

    def read(self, records: Iterator[Record], most_rows: int | None) -> None:
        # Only the end of the file shows whether a record belongs to a footer, so the last few wait.
        waiting = deque(islice(records, self._options.skipfooter or MOST_TITLE_ROWS))
        for record in records:
            waiting.append(record)
            self._add(waiting.popleft())
            if len(self.rows) == most_rows:
                return
        last = list(waiting)
        start = len(last) - min(self._footer_length(last), len(last))
        for record in last[:start]:
            self._add(record)
        self.footer = last[start:]
        if most_rows:
            del self.rows[most_rows:], self.spans[most_rows:]

    def _add(self, record: Record) -> None:
        cells, width = record.cells, self._top.width
        if len(cells) == width and cells[0].strip() and cells != self._header and record.text[0] != "#":
            self._add_row(record, cells)
        elif self._is_aside(record):
            if len(self.between) < MOST_TITLE_ROWS:
                self.between[Note.of(record)] = None
        elif cells == self._header:
            raise DamagedFileError(
                f"Line {record.line} of {self._path} is the header again, as in files that were joined end to end. "
                "Take that line out, or keep the files apart in one folder."
            )
        elif len(cells) == width or (len(cells) < width and self._options.pad_rows):
            self._add_row(record, cells + [""] * (width - len(cells)))
        else:
            raise self._uneven(record)

    def _add_row(self, record: Record, cells: list[str]) -> None:
        self.rows.append(cells)
        self.spans.append((record.first_line, record.line))

    def _is_aside(self, record: Record) -> bool:
        is_empty = record.is_blank if self._top.width == 1 else not record.filled
        return is_empty or self._is_comment(record)

    def _is_comment(self, record: Record) -> bool:
        """A row of text may start with "#" too. One that starts with a number or a time cannot."""
        if not record.text.startswith("#") or (len(record.cells) == self._top.width and record.text[1:2] != " "):
            return False
        first = record.cells[0].strip()
        could_be_row = 0 not in self._top.typed or is_any_marker(first) or first[1:].isdecimal()
        return bool(self._options.comment) or not could_be_row

    def _footer_length(self, last: Sequence[Record]) -> int:
        if self._options.skipfooter is not None:
            return self._options.skipfooter
        # Notes count as a footer only below an empty row. Without one, they may be a row that was cut short.
        length = 0
        for count, record in enumerate(reversed(last), 1):
            if self._is_aside(record):
                length = count
            elif not self._is_remark(record):
                break
        rows = last[: len(last) - length]
        remarks = [record for record in last[len(rows) :] if not self._is_aside(record)]
        if remarks and self._may_lack_all_but_text(rows):
            raise ArgumentError(
                f"Line {remarks[0].line} of {self._path} could be a note or a row. Pass skipfooter={length} to leave "
                "it out, or skipfooter=0 to keep it."
            )
        if len(rows) > 1 and _is_total(rows[-1]) and not any(map(_is_total, rows[:-1])):
            raise ArgumentError(
                f"Line {rows[-1].line} of {self._path} looks like a row of totals. Pass skipfooter={length + 1} to "
                f"leave it out, or skipfooter={length} to keep it."
            )
        return length

    def _may_lack_all_but_text(self, last: Sequence[Record]) -> bool:
        """Whether a row of this table may look like a remark."""
        rows = chain(self.rows, (record.cells for record in last if not self._is_aside(record)))
        return 0 not in self._top.typed and any(not any(cells[1:]) for cells in rows)

    def _is_remark(self, record: Record) -> bool:
        """Words in the first field alone. A spreadsheet pads them with separators to the table's width."""
        first = record.cells[0].strip()
        if self._top.width == 1 or record.filled > 1 or not first or is_number(first):
            return False
        return len(record.cells) < self._top.width or " " in first

    def _uneven(self, record: Record) -> DamagedFileError:
        advice = (
            "The file may be truncated. Pass pad_rows=True if rows leave out their last fields, or skipfooter= if "
            "this is a footer."
            if len(record.cells) < self._top.width
            else "A field may hold the separator without quotes. If the header is further down, pass skiprows=."
        )
        if record.text.startswith("#"):
            advice += " If it is a comment, pass comment='#'."
        if record.first_line < record.line:
            advice += f" A quote opens in line {record.first_line}: if quotes are plain text, pass quotechar=''."
        return DamagedFileError(
            f"Line {record.line} of {self._path} has {len(record.cells)} fields, and the table has {self._top.width}. "
            + advice
        )


def _is_total(record: Record) -> bool:
    words = [cell.strip() for cell in record.cells if cell.strip()]
    return len(words) > 1 and bool(_TOTAL.fullmatch(words[0]))


def _names(top: Top, rows: Sequence[Sequence[str]]) -> list[str]:
    """As pandas names columns, but without spaces around them."""
    if top.header is None:
        return [str(number) for number in range(top.width)]
    given = [cell.strip() for cell in top.header.cells]
    if len(given) < top.width:
        given = ["", *given] if any(row[-1] for row in rows) else [*given, ""]
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for number, cell in enumerate(given):
        name = cell or f"{UNNAMED}{number}"
        while name in names:
            repeats[cell] += 1
            name = f"{cell}.{repeats[cell]}"
        names[name] = None
    return list(names)
