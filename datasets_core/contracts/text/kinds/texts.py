"""Several texts in each row, such as the turns of a conversation or the choices of a question."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....randomness import hashing
from ....schema import blocks
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.field import Field
from ...base.kind import Kind, axis_lengths, kinds
from ...base.strings import as_strings
from ...stats.knots import Knots, fit_knots
from .. import scripts
from ..encoding import are_texts, decode_texts, text_array
from ..ragged import Ragged
from ..text_model import TextModel
from .text import FreeText

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording

_ROWS_TO_GUESS_BY, _ROWS_TO_COUNT, _TEXTS_PER_ROW = 200, 2000, 16
# With fewer words in each, or few different ones, the texts are tokens.
_MIN_MEAN_WORDS = 2.5


@kinds.register
class Texts(FreeText, tag="texts"):
    priority: ClassVar[int] = 24

    #: The distribution of the number of words in one text.
    words: Knots

    @classmethod
    def accepts(cls, field: Field) -> bool:
        return field.is_text and not field.single and are_texts(_first_texts(field, _ROWS_TO_GUESS_BY))

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        texts = list(filter(None, _first_texts(field, _ROWS_TO_GUESS_BY)))
        mostly_distinct = len(set(texts)) > len(texts) / 2
        return mostly_distinct and bool(np.mean(list(map(scripts.count_words, texts))) >= _MIN_MEAN_WORDS)

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        counts = np.array(list(map(scripts.count_words, _first_texts(field, _ROWS_TO_COUNT))))
        model = TextModel.fit(cls.as_single_texts(field), recording)
        return cls(model, fit_knots(counts, True, recording.min_rows, 24, 24))

    @classmethod
    def as_single_texts(cls, field: Field) -> Field:
        def join() -> Array:
            return np.array([" ".join(as_strings(row.ravel())) for row in field.values], object)

        column = Column((), field.column.dtype)
        return Field(field.name, column, field.once("joined", join), field.missing, entities=field.entities)

    def parts(self, field: Field) -> list[Field]:
        return axis_lengths(field)

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        shapes = draw.shapes(name)
        slots = Ragged.zeros(shapes.prod(axis=1))
        # Each text is drawn as if it were a row, with an index of its own.
        indices = slots.bits(draw.key(name, "texts"), draw.indices)
        counts = self.words.histogram.quantile(hashing.unit(draw.key(name, "words"), indices, 1)[:, 0])
        groups = None if draw.groups is None else draw.groups[slots.rows]
        texts = text_array(column, self.model.draw(draw.key(name), indices, counts, groups, column))
        rows = [row.reshape(shape) for row, shape in zip(slots.with_items(texts).split(), shapes, strict=True)]
        return blocks.ragged(rows) if column.variable else np.array(rows)


def _first_texts(field: Field, rows: int) -> list[str]:
    texts = [text for row in field.values[:rows] for text in as_strings(row.ravel()[:_TEXTS_PER_ROW])]
    return decode_texts(np.array(texts, object), field.column)
