"""The start, the end or the text of spans that lie in another column's text."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....errors import ArgumentError
from ....schema import blocks
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.field import Field
from ...base.kind import Kind, axis_lengths, kinds
from ...base.table import Table
from ..encoding import text_width, texts_of
from ..ragged import Ragged
from ..span_model import UNIFORMS_PER_SPAN, SpanModel
from ..spans import Extent, cells_of

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording

_NOWHERE = Extent(0, 0)


@kinds.register
class Span(Kind, tag="span"):
    priority: ClassVar[int] = 72
    reviewed: ClassVar[tuple[str, ...]] = ("source",)

    source: str
    #: The first of the spans' columns, which alone has the model.
    leader: str
    model: SpanModel | None = None

    @classmethod
    def accepts(cls, field: Field) -> bool:
        return len(field.column.shape) <= 1 and field.column.dtype.kind in "ifU"

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        from ..span_detection import span_columns_of

        return field.name in recording.sample.fields and span_columns_of(field.name, recording) is not None

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        from ..span_detection import span_columns_of

        if (columns := span_columns_of(field.name, recording)) is None:
            raise ArgumentError(
                f"Column {field.name!r} has the role 'span', but holds neither pieces of another column's text nor "
                "their offsets in characters. Leave the role out."
            )
        leader = columns.names[0]
        recording.needs[field.name].append(columns.source if field.name == leader else leader)
        if field.name != leader:
            return cls(columns.source, leader)
        sampled = Table(recording.sample.fields, {}, len(field))
        return cls(columns.source, leader, SpanModel.fit(columns, sampled, recording.min_rows))

    def parts(self, field: Field) -> list[Field]:
        if self.model is None or self.model.empty is None:
            return axis_lengths(field)
        blank = "" if field.is_text else self.model.empty
        are_empty = np.array([blank in row for row in cells_of(field)], bool)
        return [*axis_lengths(field), Field.numbers(_emptiness_of(field.name), are_empty)]

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        model = span_model(draw, self.leader)
        columns, texts = model.columns, texts_of(draw.field(self.source))
        drawn = draw.once(("spans", self.leader), lambda: _draw(model, texts, draw))

        def cell(text: str, span: Extent) -> str | int:
            if name == columns.text:
                return text[span.start : span.end]
            if span == _NOWHERE:
                return model.empty or 0
            return span.start if name == columns.start else span.end - columns.inclusive

        rows = [[cell(text, span) for span in spans] for text, spans in zip(texts, drawn, strict=True)]
        if column.variable:
            return blocks.ragged([np.array(row, column.dtype) for row in rows])
        if column.shape:
            return np.array(rows, column.dtype)
        return np.array([row[0] for row in rows], object if name == columns.text else column.dtype)

    def summaries(self, field: Field) -> dict[str, Array]:
        rows = [[each for each in row if each is not None] for row in cells_of(field)]
        sizes = Ragged.of(blocks.ragged([np.array(list(map(len, row)) if field.is_text else row) for row in rows]))
        return {"length" if field.is_text else "offset": sizes.mean(sizes.items)}

    def weakness(self) -> str | None:
        if self.model is None or not self.model.misplaced:
            return None
        return (
            f"misses its place in {self.source!r} in about {100 * self.model.misplaced:g}% of the real rows, and in "
            "none of the twin's. Mend those rows, or test on real data how your code treats them"
        )


def span_model(table: Table, leader: str) -> SpanModel:
    kind = table.kinds[leader]
    if not isinstance(kind, Span) or kind.model is None:
        raise TypeError(f"{leader!r} is not the first column of some spans")
    return kind.model


def _emptiness_of(name: str) -> str:
    return f"{name}[is empty]"


def _draw(model: SpanModel, texts: list[str], draw: Draw) -> list[list[Extent]]:
    """Each row's spans."""
    leader = model.columns.names[0]
    column = draw.column(leader)
    counts = draw.shapes(leader)[:, 0] if column.shape else np.ones(len(draw), np.int64)
    slots = Ragged.zeros(counts * UNIFORMS_PER_SPAN)
    uniforms = slots.with_items(slots.uniforms(draw.key(leader), draw.indices)).split()
    width = text_width(draw.column(model.columns.text)) if model.columns.text else sys.maxsize // 2
    are_empty = np.zeros(len(draw), bool) if model.empty is None else draw.field(_emptiness_of(leader)).values
    rows = []
    for text, count, units, is_empty in zip(texts, counts.tolist(), uniforms, are_empty, strict=True):
        spans = [] if is_empty else model.draw(text, units.reshape(count, UNIFORMS_PER_SPAN), width)
        may_be_fewer = column.variable and not is_empty
        rows.append(spans if may_be_fewer else spans + [_NOWHERE] * (count - len(spans)))
    return rows
