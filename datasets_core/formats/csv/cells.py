"""One file as cells of text, and what stands around them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from ...errors import ArgumentError, DamagedFileError
from ...host.lazy_arrow import pc
from ...schema.blocks import Array
from ..allowance import Allowance
from ..arrow_values import Coded
from ..one_reading import Held, Spool
from ..text_files import LONGEST_LINE, TextStyle, read_chunks, read_lines, text_style
from .dialect import MOST_TITLE_ROWS, Dialect, Record, find_dialect, long_fields, not_splittable
from .header import Note, Top, find_top
from .missing import is_any_marker
from .numbers import is_number
from .options import Options
from .records import Records
from .stray_quotes import QuoteWatch

#: How the name of a column starts that has none in the header.
UNNAMED = "Unnamed: "

# The dialect and the header are found from so many lines.
_LINES_SAMPLED = 200
# Each column costs a fixed time in each chunk, so a wide table needs larger chunks.
_COLUMNS_OF_A_CHUNK, _LARGEST_SCALE = 128, 8
# A cell is held as text and as a value.
_COPIES = 2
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
    #: For each column, its chunks.
    columns: list[list[Held[Coded]]]
    #: The rows of each chunk.
    counts: list[int]
    #: The first rows, from which quoting is learnt.
    sample: list[Record]
    #: For each chunk, the first and the last line of each row, shape (rows, 2).
    spans: list[Held[Array]]


def read_cells(path: Path, options: Options, most_rows: int | None, allowance: Allowance, spool: Spool) -> Cells:
    with long_fields():
        with closing(read_lines(path, options.encoding)) as lines:
            first_lines = list(islice(lines, _LINES_SAMPLED + options.rows_skipped))
            dialect = find_dialect(path, first_lines, options)
            records = dialect.records(path, chain(first_lines, lines))
            sample = list(islice(records, _LINES_SAMPLED + options.rows_skipped))
        top = find_top(path, sample, options)
        body = _Body(path, dialect, top, options, spool)
        body.read(sample[top.length - 1].line if top.length else 0, most_rows, allowance)
    if options.quotechar is None:
        body.quotes.refuse_swallowed_rows(path)
    frame = Frame(
        text_style(path, options.encoding),
        dialect,
        above=tuple(map(Note.of, top.above)),
        header=top.header and top.header.text.rstrip("\r\n"),
        below_header=tuple(map(Note.of, top.below)),
        between=tuple(body.between),
        footer=tuple(map(Note.of, body.footer)),
        line_breaks=body.quotes.line_breaks,
    )
    whole = [record for record in sample[top.length :] if len(record.cells) == top.width and record.filled]
    return Cells(frame, _names(top, body.columns[-1]), body.columns, body.counts, whole, body.spans)


def is_empty(column: Sequence[Held[Coded]]) -> bool:
    return not any(pc.max(pc.binary_length(chunk().values)).as_py() for chunk in column)


class _Body:
    """Sorts the records below the header into rows, lines between them, and a footer."""

    def __init__(self, path: Path, dialect: Dialect, top: Top, options: Options, spool: Spool) -> None:
        self._path, self._dialect, self._top, self._options, self._spool = path, dialect, top, options, spool
        self._header = top.header.cells if top.header and top.width > 1 else None
        self._asides: set[bytes] = set()
        self.quotes = QuoteWatch(dialect, top.width, {column for column in top.typed if column < top.width})
        self.columns: list[list[Held[Coded]]] = [[] for _ in range(top.width)]
        self.counts: list[int] = []
        self.spans: list[Held[Array]] = []
        self.between: dict[Note, None] = {}
        self.footer: list[Record] = []

    def read(self, lines_above: int, most_rows: int | None, allowance: Allowance) -> None:
        # Only the end of the file shows whether a record belongs to a footer, so the last few wait.
        waiting, line, most_waiting = b"", 1, self._options.skipfooter or MOST_TITLE_ROWS
        scale = min(max(self._top.width / _COLUMNS_OF_A_CHUNK, 1), _LARGEST_SCALE)
        with closing(read_chunks(self._path, self._options.encoding, most_rows is not None, scale)) as chunks:
            for _, content, is_last in chunks:
                records = Records(self._path, waiting + content, line, self._dialect, self._top.width)
                start = int(np.searchsorted(records.first_lines, lines_above, "right"))
                stop = max(len(records) - most_waiting, 0)
                wanted = None if most_rows is None else most_rows - sum(self.counts)
                rows = self._rows(records, start, stop, wanted)
                is_enough = len(rows) == wanted
                if is_last and not is_enough:
                    rows = self._with_last_rows(records, rows, max(start, stop), wanted)
                self._add(records, rows, allowance)
                self.quotes.see(records, rows[-1] + 1 if is_enough else len(records) if is_last else stop)
                if is_enough:
                    return
                allowance.spend(len(content), self._path)
                waiting, line = records.content(stop, len(records)), int(records.first_lines[stop])
                if len(records.content(len(records) - 1, len(records))) > LONGEST_LINE:
                    raise not_splittable(self._path, records.first_lines[-1], "a field is longer than the limit")

    def _rows(self, records: Records, start: int, stop: int, wanted: int | None) -> Array:
        """The numbers of the rows among some records. Only the few that stand out are looked at one by one."""
        stand_out = records.may_be_no_rows(self._header or ()) | records.are_misquoted()
        is_padded = ~records.start_with("#") & self._options.pad_rows
        stand_out |= (records.widths > self._top.width) | ((records.widths < self._top.width) & ~is_padded)
        asides: list[int] = []
        for number in (start + np.flatnonzero(stand_out[start:stop])).tolist():
            if wanted is not None and number - start - len(asides) >= wanted:
                break
            content = records.content(number, number + 1)
            if content in self._asides or not self._is_row(records[number], content):
                asides.append(number)
        rows: Array = np.delete(np.arange(start, stop), np.array(asides, int) - start)[:wanted]
        return rows

    def _with_last_rows(self, records: Records, rows: Array, start: int, wanted: int | None) -> Array:
        last = [records[number] for number in range(start, len(records))]

        def lacks_all_but_text(count: int) -> bool:
            """Whether any row does so that stands above the last `count` records."""
            own = self._rows(records, start, len(records) - count, None)
            numbers = np.concatenate([rows, own])
            earlier = ([chunks[n]() for chunks in self.columns[1:]] for n in range(len(self.counts)))
            latest = [list(map(Coded, records.columns(numbers)[1:]))] if len(numbers) else []
            return any(map(_has_an_empty_row, chain(latest, earlier)))

        length = min(self._footer_length(last, lacks_all_but_text), len(last))
        self.footer = last[len(last) - length :]
        rows = np.concatenate([rows, self._rows(records, start, len(records) - length, None)])
        return rows[:wanted]

    def _add(self, records: Records, rows: Array, allowance: Allowance) -> None:
        if not len(rows):
            return
        columns = records.columns(rows)
        allowance.spend(sum(each.get_total_buffer_size() for each in columns) * _COPIES, self._path)
        for chunks, cells in zip(self.columns, columns, strict=True):
            chunks.append(self._spool.put(Coded.of(cells)))
        self.counts.append(len(rows))
        self.spans.append(self._spool.put(np.stack([records.first_lines[rows], records.last_lines[rows]], axis=1)))

    def _is_row(self, record: Record, content: bytes) -> bool:
        cells, width = record.cells, self._top.width
        if self._is_aside(record):
            if len(self.between) < MOST_TITLE_ROWS:
                self.between[Note.of(record)] = None
            if not record.filled:
                self._asides.add(content)
            return False
        if cells == self._header:
            raise DamagedFileError(
                f"Line {record.line} of {self._path} is the header again, as in files that were joined end to end. "
                "Take that line out, or keep the files apart in one folder."
            )
        if len(cells) == width or (len(cells) < width and self._options.pad_rows):
            return True
        raise self._uneven(record)

    def _is_aside(self, record: Record) -> bool:
        is_blank = record.is_blank if self._top.width == 1 else not record.filled
        return is_blank or self._is_comment(record)

    def _is_comment(self, record: Record) -> bool:
        """A row of text may start with "#" too. One that starts with a number or a time cannot."""
        if not record.text.startswith("#") or (len(record.cells) == self._top.width and record.text[1:2] != " "):
            return False
        first = record.cells[0].strip()
        could_be_row = 0 not in self._top.typed or is_any_marker(first) or first[1:].isdecimal()
        return bool(self._options.comment) or not could_be_row

    def _footer_length(self, last: Sequence[Record], lacks_all_but_text: Callable[[int], bool]) -> int:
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
        if remarks and 0 not in self._top.typed and lacks_all_but_text(length):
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


def _has_an_empty_row(columns: Sequence[Coded]) -> bool:
    return not np.any([each.for_rows(pc.binary_length(each.values).to_numpy()) for each in columns], axis=0).all()


def _is_total(record: Record) -> bool:
    words = [cell.strip() for cell in record.cells if cell.strip()]
    return len(words) > 1 and bool(_TOTAL.fullmatch(words[0]))


def _names(top: Top, last_column: Sequence[Held[Coded]]) -> list[str]:
    """As pandas names columns, but without spaces around them."""
    if top.header is None:
        return [str(number) for number in range(top.width)]
    given = [cell.strip() for cell in top.header.cells]
    if len(given) < top.width:
        given = [*given, ""] if is_empty(last_column) else ["", *given]
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for number, cell in enumerate(given):
        name = cell or f"{UNNAMED}{number}"
        while name in names:
            repeats[cell] += 1
            name = f"{cell}.{repeats[cell]}"
        names[name] = None
    return list(names)
