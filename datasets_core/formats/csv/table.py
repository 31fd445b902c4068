"""The files of one split as a table: its rows, and how to spell other rows likewise."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
from msgspec.structs import replace

from ...errors import ArgumentError, DamagedFileError, DatasetError
from ...pipeline.pipeline import Pipeline
from ...schema.blocks import Array
from ...schema.spec import Spec
from ..allowance import Allowance
from ..chunked_rows import chunked_rows
from ..one_reading import Held, Spool, read_once
from ..parts import columns_of, not_one_dataset
from ..text_files import write_lines
from ..time_spelling import Times
from .cells import UNNAMED, Cells, Frame, is_empty, read_cells
from .columns import Field, read_columns
from .dialect import Dialect
from .missing import is_any_marker
from .numbers import Numbers
from .options import Options


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Parts are all spelt as the first one is."""

    frame: Frame
    fields: Annotated[tuple[Field, ...], msgspec.Meta(min_length=1)]

    def __post_init__(self) -> None:
        if self.fields[0].spelling is None:
            raise ArgumentError("A table's first field needs a spelling.")

    @classmethod
    def usual(cls, spec: Spec) -> Table:
        dialect = Dialect()
        header = dialect.join(dialect.quote(name) if dialect.needs_quotes(name) else name for name in spec)
        return cls(Frame(header=header), tuple(Field.usual(name, column) for name, column in spec.items()))

    def invariants(self) -> dict[str, object]:
        """What a reader must be told about the file, and some of its rows are enough to show."""
        frame = self.frame
        found: dict[str, object] = {
            "the separator": frame.dialect.sep + " " * frame.dialect.spaced,
            "the number of header lines": int(frame.header is not None),
            "the number of lines above the table": len(frame.above),
        }
        for field in self.fields:
            if isinstance(field.spelling, Numbers) and field.spelling.places != 0:
                found[f"the decimal mark of {field.name!r}"] = field.spelling.decimal
            if isinstance(field.spelling, Times):
                found[f"the date format of {field.name!r}"] = field.spelling.date
        return found

    def write(self, rows: Pipeline, file: Path) -> None:
        dialect = self.frame.dialect
        block = columns_of(rows, [field.name for field in self.fields if field.spelling], file.name)
        columns = [
            field.cells(block[field.name], rows.spec[field.name], dialect) if field.spelling else [""] * len(rows)
            for field in self.fields
        ]
        # An empty line would be no row at all.
        lines = [dialect.join(cells) or dialect.quote("") for cells in zip(*columns, strict=True)]
        write_lines(file, self.frame.lines(lines), self.frame.style)


class Parsed(NamedTuple):
    table: Table
    rows: Pipeline
    #: For each file that was read: its dialect, and `Cells.spans`.
    parts: list[tuple[Dialect, list[Held[Array]]]]
    #: By column, the first row with each of its words for a missing value.
    gaps: dict[str, dict[str, int]]


def read_table(files: Sequence[Path], options: Options) -> Parsed:
    return read_once(parse_table, files, options)


def parse_table(files: Sequence[Path], options: Options) -> Parsed:
    parts = _read_parts(files, options)
    first, counts = parts[0], [count for part in parts for count in part.counts]
    if not counts:
        raise DamagedFileError(f"{files[0]} holds a header and no rows. If that line is a row, pass header=False.")
    cells = {name: [chunk for part in parts for chunk in part.columns[n]] for n, name in enumerate(first.names)}
    padding: list[Field] = []
    for name in reversed(first.names[1:]):
        if not (first.frame.header is None or name.startswith(UNNAMED)) or not is_empty(cells[name]):
            break
        del cells[name]
        padding.insert(0, Field(name, None))
    columns = read_columns(files[0], cells, first.frame.dialect.sep, options)
    fields = _with_quoting([each.field for each in columns], first)
    rows = chunked_rows({each.field.name: each.values for each in columns}, counts)
    table, gaps = Table(first.frame, (*fields, *padding)), {each.field.name: each.first_rows for each in columns}
    return Parsed(table, rows, [(part.frame.dialect, part.spans) for part in parts], gaps)


def _read_parts(files: Sequence[Path], options: Options) -> list[Cells]:
    parts: list[Cells] = []
    allowance, spool, wanted = Allowance(), Spool(), options.nrows
    for file in files:
        parts.append(part := read_cells(file, options, wanted, allowance, spool))
        if part.names != parts[0].names:
            raise not_one_dataset(files[0], file, f"their columns are {part.names} and {parts[0].names}")
        # A part may be too short to tell whether it has a header.
        options = replace(options, header=part.frame.header is not None)
        if wanted is not None and not (wanted := wanted - sum(part.counts)):
            break
    return parts


def column_names(file: Path) -> list[str] | None:
    # To compare two files' names, it is enough to misread both alike.
    for encoding in ("utf-8", "latin-1", "utf-16"):
        with suppress(DatasetError):
            return _read_parts([file], Options(nrows=1, encoding=encoding, pad_rows=True))[0].names
    return None


def _with_quoting(fields: Sequence[Field], cells: Cells) -> list[Field]:
    dialect = cells.frame.dialect
    quoted = [dialect.quoted_cells(record) for record in cells.sample]
    if quoted and len(fields) > 1 and all(map(all, quoted)):
        return [replace(field, quoted="always") for field in fields]

    def has_needless_quotes(column: int) -> bool:
        pairs = ((record.cells[column], marks[column]) for record, marks in zip(cells.sample, quoted, strict=True))
        telling = (mark for cell, mark in pairs if not dialect.needs_quotes(cell) and not is_any_marker(cell))
        return next(telling, False) and all(telling)

    return [replace(field, quoted="values") if has_needless_quotes(n) else field for n, field in enumerate(fields)]
