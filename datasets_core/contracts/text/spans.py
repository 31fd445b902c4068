"""Spans of a text, as extractive answers and named entities are: the columns that hold them, and reading those."""

from __future__ import annotations

from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
from msgspec import Struct

from ...schema.blocks import Array
from ..base.field import Field
from ..base.table import Table


class Extent(NamedTuple):
    """Offsets in characters, as in a slice."""

    start: int
    end: int


class SpanColumns(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Each of `start`, `end` and `text` holds one value for each span. A row has one span, or a list of them."""

    #: The column of texts in which the spans lie.
    source: str
    start: str | None = None
    end: str | None = None
    text: str | None = None
    #: What `end` lacks of a slice's end: 1 if it names the last character.
    inclusive: Literal[0, 1] = 0

    def __post_init__(self) -> None:
        if not (self.text or (self.start and self.end)):
            raise ValueError("a span needs its text, or its start and its end")

    @property
    def names(self) -> list[str]:
        """The first tells by itself whether a span is empty."""
        return [name for name in (self.text, self.end, self.start) if name]

    def read(self, table: Table) -> list[list[Extent | None] | None]:
        """Each row's spans, with None for an empty one. None in place of the list if any is not where it should be."""
        sources = [row[0] or "" for row in cells_of(table.field(self.source))]
        columns = [cells_of(table.field(name)) for name in self.names]
        return [self._read_row(source, cells) for source, *cells in zip(sources, *columns, strict=True)]

    def _read_row(self, source: str, cells: list[list[Any]]) -> list[Extent | None] | None:
        if len(set(map(len, cells))) > 1:
            return None
        spans: list[Extent | None] = []
        for values in zip(*cells, strict=True):
            by_name: dict[str | None, Any] = {None: None, **dict(zip(self.names, values, strict=True))}
            start, end, text = by_name[self.start], by_name[self.end], by_name[self.text]
            if (not text) if self.text else (start is None or start < 0 or (start == end and not self.inclusive)):
                spans.append(None)
                continue
            start = start if self.start else source.find(text)
            if start is None or (self.end and end is None):
                return None
            end = end + self.inclusive if self.end else start + len(text)
            if not 0 <= start < end <= len(source) or (self.text and source[start:end] != text):
                return None
            spans.append(Extent(start, end))
        return spans


def cells_of(field: Field) -> list[list[Any]]:
    """A list of texts or of offsets for each row, also if the column has single values. None is no value."""
    rows = [[value] for value in field.values.tolist()] if field.single else [row.tolist() for row in field.values]
    marker = field.column.missing

    def plain(value: Any) -> Any:
        if field.is_text:
            return None if value == marker else value
        return int(value) if value != marker and np.isfinite(value) else None

    return [[None] if missing else list(map(plain, row)) for row, missing in zip(rows, field.missing, strict=True)]


def overlap(spans: list[Extent | None]) -> bool:
    return any(later.start < earlier.end for earlier, later in pairwise(sorted(filter(None, spans))))


def words_covered(span: Extent, bounds: Array) -> tuple[int, int]:
    """The number of words before a span, and of those that it touches. `bounds` is from `scripts.word_bounds`."""
    before = int(np.searchsorted(bounds[:, 1], span.start, "right"))
    return before, max(int(np.searchsorted(bounds[:, 0], span.end)) - before, 1)
