"""JSON values as flat columns and back, whether they are the lines of a file or the items of a document."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ..errors import ArgumentError
from ..forms.nested.structure import Structure, flat_structure
from ..forms.row_reader import all_rows
from ..forms.rows import from_rows
from ..pipeline.pipeline import Pipeline
from ..schema import arguments, exact
from ..schema.blocks import Block
from ..schema.missing import missing_in, with_gaps
from ..schema.spec import Column, Spec
from .parts import ParsedSource, columns_of, naming_file
from .text_files import TextOptions
from .time_spelling import Times, find_times, looks_like_time, order_told_by, settle_order, usual_times

R = TypeVar("R", bound="JsonRows")


class Options(TextOptions, frozen=True):
    #: The outermost keys to read. The others are left out.
    columns: tuple[str, ...] | None = None


class JsonRows(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How the rows of one split are nested."""

    row: Structure
    #: The columns whose text is dates or times.
    times: dict[str, Times] = {}

    @classmethod
    def usual(cls: type[R], spec: Spec) -> R:
        for name, column in spec.items():
            if column.dtype.kind not in ("biufU" if column.shape else "biufUM"):
                raise ArgumentError(f"Column {name!r} ({column}) has no spelling in JSON. Use Parquet.")
        return cls(flat_structure(list(spec)))

    def values(self, rows: Pipeline, file: Path) -> list[Any]:
        """The rows as a `JsonDialect` encodes them."""
        block, spec = columns_of(rows, self.row.columns, file.name), dict(rows.spec)
        for name, column in rows.spec.items():
            if name in block and column.dtype.kind in "mM" and not column.shape:
                present = ~missing_in(block[name])
                texts = self.times.get(name, usual_times(column.dtype)).spell(block[name][present])
                block[name], marker = with_gaps(exact.texts(texts), present)
                spec[name] = Column((), "U", missing=marker)
        return self.row.build(block, spec)


def parse_rows(values: list[Any], options: Options, file: Path) -> tuple[JsonRows, Pipeline]:
    if options.columns is not None:
        values = _chosen(values, options.columns)
    with naming_file(file, "To leave a field out, name the others with columns=."):
        form, rows = from_rows(values)
    block, spec = all_rows(rows), dict(rows.spec)
    times = _parse_times(block, spec, options.dayfirst, file)
    return JsonRows(form.row, times), Pipeline(ParsedSource(Spec(spec), block))


def shared_keys(values: Sequence[Any]) -> list[str] | None:
    """The keys that all the values have. None if there are none, or if some value is no object."""
    if not values or not all(isinstance(value, dict) for value in values):
        return None
    return [key for key in values[0] if all(key in value for value in values)] or None


def dayfirst_of(splits: Iterable[JsonRows]) -> bool | None:
    return order_told_by([times] for rows in splits for times in rows.times.values())


def _chosen(values: Sequence[Any], columns: Sequence[str]) -> list[Any]:
    keys = dict.fromkeys(key for value in values if isinstance(value, dict) for key in value)
    if not keys.keys() & set(columns):
        arguments.one_of("column", next(iter(columns), ""), keys)
    return [{key: row[key] for key in row if key in columns} if isinstance(row, dict) else row for row in values]


def _parse_times(block: Block, spec: dict[str, Column], dayfirst: bool | None, file: Path) -> dict[str, Times]:
    """Put times in place of each column of text that spells them, so that a twin has times there too."""
    found = {}
    for name, column in spec.items():
        if column.dtype.kind == "U" and not column.shape:
            present = ~missing_in(block[name], column.missing)
            if looks_like_time(str(block[name][present.argmax()])):
                texts = [str(text) for text in block[name][present]]
                if spellings := find_times(list(dict.fromkeys(texts))):
                    found[name] = spellings, texts, present
    if dayfirst is None:
        dayfirst = order_told_by(spellings for spellings, _, _ in found.values())
    times = {}
    for name, (spellings, texts, present) in found.items():
        times[name] = settle_order(spellings, dayfirst, f"Field {name!r} of {file}", texts[0])
        block[name] = with_gaps(times[name].parse(texts), present).values
        spec[name] = Column((), block[name].dtype)
    return times
