"""JSON values as flat columns and back, whether they are the lines of a file or the items of a document."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from ..errors import ArgumentError
from ..forms.nested.structure import Structure, flat_structure
from ..host.lazy_arrow import pa
from ..pipeline.pipeline import Pipeline
from ..schema import arguments, exact
from ..schema.missing import missing_in, with_gaps
from ..schema.spec import Column, Spec
from .arrow_values import Coded, ValuesColumn, digit_patterns
from .chunked_rows import ChunkedColumn, LongTexts, chunked_rows
from .nested_chunks import flatten_chunks
from .one_reading import Held, Spool
from .parts import columns_of, naming_file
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


def parse_rows(
    chunks: Sequence[Held[list[Any]]], counts: Sequence[int], options: Options, file: Path
) -> tuple[JsonRows, Pipeline]:
    """Of chunks of values, each with so many as `counts` says."""
    if (wanted := options.columns) is not None:
        if not any(_keys(chunk()).keys() & set(wanted) for chunk in chunks):
            arguments.one_of("column", next(iter(wanted), ""), _keys(chunks[0]()))
        chunks = [partial(_chosen, chunk, wanted) for chunk in chunks]
    with naming_file(file, "To leave a field out, name the others with columns=."):
        structure, columns = flatten_chunks(chunks)
    times = _parse_times(columns, options.dayfirst, file)
    return JsonRows(structure, times), chunked_rows(columns, counts)


def shared_keys(values: Sequence[Any]) -> list[str] | None:
    """The keys that all the values have. None if there are none, or if some value is no object."""
    if not values or not all(isinstance(value, dict) for value in values):
        return None
    return [key for key in values[0] if all(key in value for value in values)] or None


def dayfirst_of(splits: Iterable[JsonRows]) -> bool | None:
    return order_told_by([times] for rows in splits for times in rows.times.values())


def _keys(values: Sequence[Any]) -> dict[str, None]:
    return dict.fromkeys(key for value in values if isinstance(value, dict) for key in value)


def _chosen(chunk: Held[list[Any]], columns: Sequence[str]) -> list[Any]:
    return [{key: row[key] for key in row if key in columns} if isinstance(row, dict) else row for row in chunk()]


def _parse_times(columns: dict[str, ChunkedColumn], dayfirst: bool | None, file: Path) -> dict[str, Times]:
    """Put times in place of each column of text that spells them, so that a twin has times there too."""
    spool, found = Spool(), {}
    for name, column in columns.items():
        if (texts := _if_like_times(column, spool)) and (spellings := texts.spellings()):
            found[name] = spellings, texts
    if dayfirst is None:
        dayfirst = order_told_by(spellings for spellings, _ in found.values())
    times = {}
    for name, (spellings, texts) in found.items():
        times[name] = settle_order(spellings, dayfirst, f"Field {name!r} of {file}", texts.example)
        parsed = ValuesColumn(spool)
        for chunk in texts.chunks:
            parsed.add(chunk().mapped(times[name].parse))
        columns[name] = parsed.finished()
    return times


class _Texts(NamedTuple):
    chunks: list[Held[Coded]]
    patterns: list[str]
    example: str

    def spellings(self) -> list[Times]:
        return find_times(self.patterns, lambda: (chunk().values for chunk in self.chunks))


def _if_like_times(held: ChunkedColumn, spool: Spool) -> _Texts | None:
    if held.column.dtype.kind != "U" or held.column.shape:
        return None
    chunks, patterns, example = [], dict[str, None](), ""
    for chunk in held.chunks:
        values = chunk()
        if isinstance(values, LongTexts):
            return None
        missing = missing_in(values, held.column.missing)
        if not missing.all() and not looks_like_time(example := example or str(values[missing.argmin()])):
            return None
        try:
            coded = Coded.of(pa.array(list(map(str, values.tolist())), pa.string(), mask=missing))
        except UnicodeError:
            return None
        patterns |= dict.fromkeys(digit_patterns(coded.values))
        if not all(map(looks_like_time, patterns)):
            return None
        chunks.append(spool.put(coded))
    return _Texts(chunks, list(patterns), example)
