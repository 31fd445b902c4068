"""Finding where the table starts, among titles and notes.

Of the lines around the table only their sort is kept: a title may name a client, a footer a total.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec

from ...errors import ArgumentError, DamagedFileError
from .dialect import MOST_TITLE_ROWS, Dialect, Record
from .first_line import is_header, is_value, typed_columns
from .missing import is_any_marker
from .options import Options

MOST_COLUMNS = 100_000


class Note(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A line that is no part of the table, without its words."""

    sort: Literal["empty", "comment", "sep", "text"]
    fields: Annotated[int, msgspec.Meta(ge=0, le=MOST_COLUMNS)] = 1

    @classmethod
    def of(cls, record: Record) -> Note:
        if re.fullmatch(r"sep=.\s*", record.text):
            return cls("sep")
        sort: Literal["empty", "comment", "text"] = "comment" if record.text.startswith("#") else "text"
        return cls(sort if record.filled else "empty", min(len(record.cells), MOST_COLUMNS))

    def line(self, dialect: Dialect) -> str:
        if self.sort == "sep":
            return f"sep={dialect.sep}"
        words = {"empty": "", "comment": "# A note", "text": "A note"}[self.sort]
        return words + dialect.sep * (self.fields - 1)


class Top(NamedTuple):
    """The records before the first row of values."""

    above: Sequence[Record]
    header: Record | None
    below: Sequence[Record]
    #: The number of fields in a row.
    width: int
    #: The columns that hold mostly numbers or times.
    typed: set[int]

    @property
    def length(self) -> int:
        return len(self.above) + (self.header is not None) + len(self.below)


def find_top(path: Path, sample: Sequence[Record], options: Options) -> Top:
    if not any(record.filled for record in sample):
        raise DamagedFileError(f"{path} holds neither a header nor rows.")
    if options.skiprows is None:
        start, below = _first_of_table(sample), 0
    else:
        start, below = _skipped(path, sample, options.skiprows)
    first, rows = sample[start], [record for record in sample[start + 1 + below :] if record.filled]
    if len(first.cells) > MOST_COLUMNS:
        raise DamagedFileError(f"{path} has {len(first.cells):,} columns, and the limit is {MOST_COLUMNS:,}.")
    typed, has_header = _typed_columns(rows), options.header
    if has_header is None and (has_header := is_header(first.cells, [row.cells for row in rows])) is None:
        raise ArgumentError(
            f"Line {first.line} of {path} could be a header or a row of values. Pass header=True or False."
        )
    if options.skiprows is None:
        _refuse_rows_above(path, sample[:start], first, has_header, typed)
    if not has_header:
        width = max(len(row.cells) for row in (first, *rows)) if options.pad_rows else len(first.cells)
        return Top(sample[:start], None, [], width, typed)
    if options.skiprows is None and rows and _is_second_header(rows[0], rows[1:]):
        raise ArgumentError(
            f"Lines {first.line} and {rows[0].line} of {path} both look like a header. Leave one out: pass "
            f"skiprows={start + 1} for the first, or skiprows={[*range(start), start + 1]} for the second. "
            f"If the second holds values, pass skiprows={start}."
        )
    # R leaves the first field of the header out, above the rows' names.
    wider = bool(rows) and all(len(row.cells) == len(first.cells) + 1 for row in rows)
    return Top(sample[:start], first, sample[start + 1 : start + 1 + below], len(first.cells) + wider, typed)


def _refuse_rows_above(path: Path, above: Sequence[Record], first: Record, has_header: bool, typed: set[int]) -> None:
    """What was taken for a title may be a row that lacks some values, or a row of an earlier table."""
    for number, record in enumerate(above):
        if not record.filled or Note.of(record).sort == "sep" or record.text.startswith("# "):
            continue
        if has_header:
            # Details of an export, such as "Account,123", have a word in front and one value.
            values = [cell for column, cell in enumerate(record.cells) if column in typed and is_value(cell.strip())]
            is_row = len(record.cells) == len(first.cells) and len(values) == len(typed) > 1
            could_be_row = is_row or record.cells == first.cells
        else:
            touches_table = all(each.filled for each in above[number:])
            could_be_row = touches_table and not _words_above(record, typed)
        if could_be_row:
            raise ArgumentError(
                f"Line {record.line} of {path} could be a title or a part of the table. Pass skiprows={len(above)} to "
                f"start at line {first.first_line}, or skiprows={number} to keep it, with pad_rows=True if it is short."
            )


def _skipped(path: Path, sample: Sequence[Record], skiprows: int | tuple[int, ...]) -> tuple[int, int]:
    """Where the table starts, and how many records are left out right below its first."""
    skipped = range(skiprows) if isinstance(skiprows, int) else skiprows
    kept = [number for number, record in enumerate(sample) if number not in skipped and record.filled]
    if not kept:
        raise ArgumentError(f"skiprows={skiprows} leaves nothing of the first {len(sample)} rows of {path}.")
    later = [] if isinstance(skiprows, int) else sorted({number for number in skiprows if number > kept[0]})
    if later != list(range(kept[0] + 1, kept[0] + 1 + len(later))):
        raise ArgumentError(f"skiprows can name rows above the header and right below it, but got {list(skipped)}.")
    return kept[0], len(later)


def _first_of_table(sample: Sequence[Record]) -> int:
    filled = [record for record in sample if record.filled]
    rows = filled[len(filled) // 2 :]
    width = Counter(len(record.cells) for record in rows).most_common(1)[0][0]
    typed = _typed_columns(rows)
    leading = list(enumerate(sample[: MOST_TITLE_ROWS + 1]))
    wide = [(number, record) for number, record in leading if _could_start_table(record, width, rows)]
    # Details of an export may be as wide as the table. An empty row then parts them from its header.
    for number, record in wide:
        if number and not sample[number - 1].filled and typed and _words_above(record, typed) == len(typed):
            return number
    return wide[0][0] if wide else sample.index(filled[0])


def _could_start_table(record: Record, width: int, rows: Sequence[Record]) -> bool:
    if not record.filled or Note.of(record).sort == "sep" or (record.text.startswith("# ") and record.filled < width):
        return False
    if len(record.cells) == width - 1 and record.filled == width - 1 > 1:
        return _words_above(record._replace(cells=["", *record.cells]), _typed_columns(rows)) > 0
    # A spreadsheet pads a title with separators to the table's width.
    padded = not record.cells[-1].strip() and 2 * record.filled <= max(row.filled for row in rows)
    return len(record.cells) >= width and not padded


def _is_second_header(record: Record, rows: Sequence[Record]) -> bool:
    typed = _typed_columns(rows)
    has_values = any(is_value(cell.strip()) for cell in record.cells)
    return not has_values and _words_above(record, typed) > 0


def _typed_columns(rows: Sequence[Record]) -> set[int]:
    return typed_columns([row.cells for row in rows])


def _words_above(record: Record, typed: set[int]) -> int:
    cells = [cell.strip() for column, cell in enumerate(record.cells) if column in typed]
    return sum(not is_any_marker(cell) and not is_value(cell) for cell in cells)
