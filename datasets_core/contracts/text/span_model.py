"""`SpanModel`: how long the spans of a text are, where in it they lie, and how those of one row go together."""

from __future__ import annotations

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from ...schema.blocks import Array
from ..base.table import Table
from ..stats.knots import Knots, fit_knots
from . import scripts
from .spans import Extent, SpanColumns, cells_of, overlap, words_covered

_ROWS_TO_MEASURE, _KNOTS = 5000, 16
#: The random numbers that a span takes: for its length, for its place, and for whether it repeats the first.
UNIFORMS_PER_SPAN = 3

Share = Annotated[float, Meta(ge=0, le=1)]


class SpanModel(Struct, omit_defaults=True, forbid_unknown_fields=True):
    columns: SpanColumns
    #: A span's number of words, and the percentage of the text's other words that stand before it.
    words: Knots
    place: Knots
    #: Whether no two spans of a row overlap, and whether they are listed from left to right.
    disjoint: bool = False
    ascending: bool = False
    #: The share of a row's later spans that equal its first, as the answers of several people do.
    repeats: Share = 0.0
    #: The offsets of an empty span, if any was recorded.
    empty: Literal[-1, 0] | None = None
    #: The share of the recorded rows whose spans are not where their columns say. A twin has no such row.
    misplaced: Share = 0.0

    @classmethod
    def fit(cls, columns: SpanColumns, table: Table, min_rows: int) -> SpanModel:
        source, leader, read = table.field(columns.source), table.field(columns.names[0]), columns.read(table)
        rows = {number: spans for number, row in enumerate(read) if (spans := list(filter(None, row or ())))}
        measured = []
        for number, spans in list(rows.items())[:_ROWS_TO_MEASURE]:
            bounds = scripts.word_bounds(source.values[number])
            for before, words in (words_covered(span, bounds) for span in spans):
                measured.append((number, words, min(round(100 * before / max(len(bounds) - words, 1)), 100)))
        numbers, *figures = np.array(measured).T
        entities = numbers if leader.entities is None else leader.entities[numbers]
        several = [spans for spans in rows.values() if len(spans) > 1]
        repeats = [span == spans[0] for spans in several for span in spans[1:]]
        lengths, places = (fit_knots(each, True, min_rows, _KNOTS, _KNOTS, entities) for each in figures)
        model = cls(columns, lengths, places, misplaced=float(f"{read.count(None) / len(read):.1g}"))
        if several:
            # Without offsets, a text that occurs twice is read as one span twice.
            model.disjoint = not any(overlap(list(spans if columns.start else set(spans))) for spans in several)
            model.ascending = all(spans == sorted(spans) for spans in several)
            model.repeats = round(float(np.mean(repeats)), 2) if len(several) >= min_rows else 0.0
        is_empty = np.array([None in (row or ()) for row in read]) & ~leader.missing
        if is_empty.any():
            model.empty = 0 if columns.start and 0 in cells_of(table.field(columns.start).take(is_empty))[0] else -1
        return model

    def draw(self, text: str, uniforms: Array, width: int) -> list[Extent]:
        """Spans of whole words and at most `width` characters. `uniforms` has the shape (spans, `UNIFORMS_PER_SPAN`).

        They are fewer if the text has no room for so many.
        """
        bounds = scripts.word_bounds(text)
        if self.disjoint or not len(bounds):
            uniforms = uniforms[: len(bounds)]
        if not len(uniforms):
            return []
        words = self.words.histogram.quantile(uniforms[:, 0]).astype(np.int64).clip(1, len(bounds))
        places = (self.place.histogram.quantile(uniforms[:, 1]) / 100).clip(0, 1)
        if self.disjoint:
            while words.sum() > len(bounds):
                words[words.argmax()] -= 1
            # Each span is placed among the words that none covers, and moved right by the spans before it.
            firsts, order = np.rint(places * (len(bounds) - words.sum())).astype(np.int64), np.argsort(places)
            firsts[order] += words[order].cumsum() - words[order]
        else:
            firsts = np.rint(places * (len(bounds) - words)).astype(np.int64)
        spans = [_within(bounds[first : first + count], width) for first, count in zip(firsts, words, strict=True)]
        spans = [spans[0] if unit < self.repeats else span for span, unit in zip(spans, uniforms[:, 2], strict=True)]
        return sorted(spans) if self.ascending else spans


def _within(bounds: Array, width: int) -> Extent:
    """As many of the words as fit into `width` characters, or else the start of the first."""
    start, ends = int(bounds[0, 0]), bounds[:, 1]
    fitting = ends[ends <= start + width]
    return Extent(start, int(fitting[-1]) if len(fitting) else start + width)
