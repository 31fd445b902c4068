"""Several texts in each row, such as the turns of a conversation or the choices of a question."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....randomness import hashing
from ....schema import blocks
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.field import Field, as_strings
from ...base.kind import Kind, Task, axis_lengths, kinds
from ...stats.knots import Knots, fit_knots
from .. import scripts
from ..ragged import Ragged
from ..text_model import TextModel, decoded, fitted_to, joined, wording_of

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording
    from ...base.table import Table

_ROWS_TO_GUESS_BY, _ROWS_TO_COUNT, _TEXTS_OF_A_ROW = 200, 2000, 16
# With fewer words in each, or few different ones, the texts are tokens.
_LEAST_WORDS = 2.5


@kinds.register
class Texts(Kind, tag="texts"):
    priority: ClassVar[int] = 24

    prose: TextModel
    #: The number of words in one text.
    words: Knots

    @classmethod
    def accepts(cls, field: Field) -> bool:
        texts = _some(field, _ROWS_TO_GUESS_BY) if field.is_text and not field.single else []
        return sum("\ufffd" not in text for text in texts) > len(texts) / 2 and any(map(scripts.has_words, texts))

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        texts = list(filter(None, _some(field, _ROWS_TO_GUESS_BY)))
        return len(set(texts)) > len(texts) / 2 and bool(np.mean(list(map(scripts.count_words, texts))) >= _LEAST_WORDS)

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        counts = np.array(list(map(scripts.count_words, _some(field, _ROWS_TO_COUNT))))
        return cls(TextModel.fit(joined(field), recording), fit_knots(counts, True, recording.min_rows, 24, 24))

    def parts(self, field: Field) -> list[Field]:
        return axis_lengths(field)

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        shapes = draw.shapes(name)
        slots = Ragged.blank(shapes.prod(axis=1))
        # Each text is written as if it were a row, under a number of its own.
        numbers = slots.bits(draw.key(name, "texts"), draw.indices)
        counts = self.words.histogram.quantile(hashing.unit(draw.key(name, "words"), numbers, 1)[:, 0])
        groups = None if draw.groups is None else draw.groups[slots.rows]
        texts = fitted_to(column, self.prose.write(draw.key(name), numbers, counts, groups, column))
        stored = Field(name, Column((), column.dtype), texts, np.zeros(len(texts), bool)).stored()
        rows = [row.reshape(shape) for row, shape in zip(slots.holding(stored).split(), shapes, strict=True)]
        return blocks.ragged(rows) if column.variable else np.array(rows)

    def features(self, field: Field) -> Array | None:
        return self.prose.features(wording_of(joined(field)))

    def task(self, name: str, table: Table) -> Task | None:
        return self.prose.task(name, wording_of(joined(table.field(name))))

    def summaries(self, field: Field) -> dict[str, Array]:
        return self.prose.summaries(joined(field))

    def literals(self) -> list[object]:
        return self.prose.literals()

    def gains_from_text(self) -> bool:
        return self.prose.has_stand_ins


def _some(field: Field, rows: int) -> list[str]:
    texts = [text for row in field.values[:rows] for text in as_strings(row.ravel()[:_TEXTS_OF_A_ROW])]
    return decoded(np.array(texts, object), field.column)
