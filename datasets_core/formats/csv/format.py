"""CSV and TSV as a `Format`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from ...engine.corners import Corner
from ...engine.node import scan
from ...errors import ArgumentError
from ...pipeline.dataset import node_of
from ...pipeline.pipeline import Pipeline
from ...schema.blocks import Array
from ...schema.spec import Spec
from ..copying import CopyingFormat
from ..format import Precedence
from ..layout import Layout, changed_files, named_file, relative_splits
from ..one_reading import reads_alike
from ..parts import OpenedSource, parse_options, shared_out
from ..stored_lines import StoredLines
from ..text_files import editing, suffix_of, text_damages
from ..time_spelling import Times
from .columns import Words
from .numbers import Numbers, is_number
from .options import Options
from .table import Table, column_names, parse_table, read_table
from .text_tables import TextTables

# A check learns how a file is spelt from so many rows.
_ROWS_TO_TELL_BY = 1000


class CsvLayout(Layout, frozen=True, kw_only=True, tag="csv"):
    tables: dict[str, Table]
    #: What the user said about the files.
    options: Options = Options()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.tables.keys() != self.splits.keys():
            raise ArgumentError("Each split needs a table.")

    def invariants(self, split: str) -> dict[str, object]:
        return super().invariants(split) | self.tables[split].invariants()


def _middle_line(content: bytes) -> tuple[bytes, bytes, bytes]:
    lines = content.splitlines(keepends=True)
    middle = len(lines) // 2
    return b"".join(lines[:middle]), lines[middle], b"".join(lines[middle + 1 :])


def _cut_in_a_quote(content: bytes) -> bytes:
    before, line, _ = _middle_line(content)
    return before + b'"' + re.split(rb'[",;\t|\r\n]', line.lstrip(b'"'))[0]


def _with_two_rows_run_together(content: bytes) -> bytes:
    before, line, after = _middle_line(content)
    separator = max((b",", b";", b"\t", b"|"), key=content.count)
    return before + line.rstrip(b"\r\n") + separator + line + after


class Csv(CopyingFormat[CsvLayout]):
    layout_type = CsvLayout
    options = Options.__struct_fields__
    files_called = ".csv or .tsv"
    damages = {**text_damages(_cut_in_a_quote), "uneven-row": editing(_with_two_rows_run_together)}  # noqa: RUF012

    def is_data(self, file: Path) -> bool:
        return suffix_of(file) in (".csv", ".tsv")

    def claims(self, path: Path) -> bool:
        return super().claims(path) or TextTables(self.left_out).claims(path)

    def claims_at(self, precedence: Precedence, path: Path) -> bool:
        if precedence == Precedence.TEXT_TABLES:
            return TextTables(self.left_out).claims(path)
        return precedence == self.precedence and super().claims(path)

    def files_by_split(self, folder: Path) -> dict[str, tuple[Path, ...]]:
        return super().files_by_split(folder) or TextTables(self.left_out).files_by_split(folder)

    def column_names(self, file: Path) -> list[str] | None:
        return column_names(file)

    def stored_parts(self, path: Path, split: str, **options: object) -> list[list[StoredLines]]:
        asked, files = parsed_options(options), self.files(path, split)
        parts, count = [], 0
        for file, (dialect, held) in zip(files, read_table(files, asked).parts, strict=False):
            spans = np.concatenate([chunk() for chunk in held] or [np.empty((0, 2), int)])
            count += len(spans)
            parts.append(StoredLines(file, asked.encoding, spans, count != asked.nrows, dialect))
        return [parts]

    def spelling_corners(self, path: Path, split: str, **options: object) -> dict[Corner, Array]:
        """A reader may take one word for a missing value and another for text, as pandas does "NA" and "?"."""
        return {
            Corner(name, "spelling", f"{word!r} for a missing value"): np.array([row])
            for name, rows in read_table(self.files(path, split), parsed_options(options)).gaps.items()
            for word, row in rows.items()
            if len(rows) > 1
        }

    def open(self, path: Path, split: str, **options: object) -> Pipeline:
        return Pipeline(OpenedSource(_rows, self.files(path, split), parsed_options(options)))

    def layout(self, path: Path, **options: object) -> CsvLayout:
        asked, splits = parsed_options(options), self.splits(path)
        layout = CsvLayout(
            splits=relative_splits(path, splits),
            named_file=named_file(path),
            tables={split: read_table(files, asked).table for split, files in splits.items()},
            options=replace(asked, nrows=None),
        )
        found = parsed_options({**self.reading_options(layout), "nrows": asked.nrows})
        # One split's comments may change which lines of another are rows.
        for files in splits.values() if len(splits) == 1 or found.comment == asked.comment else ():
            reads_alike(parse_table, files, [asked], [found])
        return layout

    def usual_layout(self, spec: Spec, splits: Sequence[str]) -> CsvLayout:
        return CsvLayout(
            splits={split: (f"{split}.csv",) for split in splits}, tables=dict.fromkeys(splits, Table.usual(spec))
        )

    def write(self, rows: Mapping[str, Pipeline], layout: CsvLayout, folder: Path) -> None:
        for split, files in layout.splits.items():
            for file, part in zip(files, shared_out(rows[split], len(files)), strict=False):
                layout.tables[split].write(part, folder / file)

    def reading_options(self, layout: CsvLayout) -> dict[str, object]:
        """Other rows, or fewer, may not show what the recorded ones did. So all that the splits agree on is said."""
        frames = [table.frame for table in layout.tables.values()]
        fields = [field for table in layout.tables.values() for field in table.fields]
        spellings = [field.spelling for field in fields]
        found = {
            "sep": _agreed(frame.dialect.sep for frame in frames),
            "skipinitialspace": _agreed(frame.dialect.spaced for frame in frames),
            "quotechar": _agreed(frame.dialect.quotechar for frame in frames if frame.line_breaks),
            "comment": _agreed("#" for frame in frames if frame.has_comments),
            "header": _agreed(frame.header is not None for frame in frames),
            "skiprows": _agreed(len(frame.above) for frame in frames),
            "decimal": _agreed(each.decimal for each in spellings if isinstance(each, Numbers)),
            "dayfirst": _agreed(each.dayfirst for each in spellings if isinstance(each, Times)),
        }
        typed = {field.name for field in fields if not isinstance(field.spelling, Words)}
        dtype = {field.name: "str" for field in fields if field.name not in typed} | layout.options.dtype
        given: dict[str, object] = msgspec.to_builtins(layout.options)
        return {name: value for name, value in found.items() if value is not None} | given | {"dtype": dtype}

    def cautions(self, rows: Pipeline, layout: CsvLayout, rare_below: int) -> Iterator[str]:
        texts = [name for name, column in rows.spec.items() if column.dtype.kind == "U"]
        for name in (name for name in texts if name not in layout.options.dtype):
            words, distinct = 0, set[str]()
            for _, block in scan(node_of(rows.project(name)), "Counting words"):
                counts = Counter(map(str, block[name].tolist()))
                counts.pop(str(rows.spec[name].missing), None)
                distinct.update(islice(counts, 2 * rare_below) if len(distinct) < 2 * rare_below else ())
                if (words := words + sum(count for text, count in counts.items() if not is_number(text))) >= rare_below:
                    break
            if 0 < words < min(rare_below, len(distinct) / 2):
                yield (
                    f"Column {name!r} holds numbers, but for {words} of its cells. So pandas reads it as text, "
                    "and may read its twin as numbers. Mend those cells, or pass them in na_values=."
                )

    def changes(self, path: Path, recorded: CsvLayout) -> Iterator[str]:
        """The spelling is found afresh, unless the first rows leave it in doubt."""
        given = msgspec.to_builtins(recorded.options)
        try:
            found = self.layout(path, **{**given, "nrows": _ROWS_TO_TELL_BY})
        except ArgumentError:
            found = self.layout(path, **{**self.reading_options(recorded), "nrows": _ROWS_TO_TELL_BY})
        yield from changed_files(recorded, found)
        for split in filter(found.tables.__contains__, recorded.tables):
            before, now = recorded.tables[split].invariants(), found.tables[split].invariants()
            for habit in filter(now.__contains__, before):
                if before[habit] != now[habit]:
                    file = found.splits[split][0]
                    yield f"In {file}, {habit} is {now[habit]!r}, but the contract has {before[habit]!r}."


def _agreed(values: Iterable[object]) -> object:
    told = set(values) - {None}
    return told.pop() if len(told) == 1 else None


def parsed_options(options: Mapping[str, object]) -> Options:
    """pandas also takes one missing value for a list, numbers among them, and types for the names of types."""
    plain = dict(options)
    if (markers := options.get("na_values")) is not None and not isinstance(markers, Mapping):
        plain["na_values"] = list(map(str, markers if isinstance(markers, list | tuple | set) else [markers]))
    if isinstance(dtype := options.get("dtype"), Mapping):
        plain["dtype"] = {str(name): {str: "str", float: "float64"}.get(kind, kind) for name, kind in dtype.items()}
    if type(options.get("header")) is int or options.get("header", False) is None:
        raise ArgumentError("Pass header=True or header=False. To say on which line the header is, pass skiprows=.")
    return parse_options(plain, Options)


def _rows(files: Sequence[Path], options: Options) -> Pipeline:
    return read_table(files, options).rows


FORMAT = Csv()
