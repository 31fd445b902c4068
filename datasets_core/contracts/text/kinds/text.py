"""Free text: as many words as the real rows have, in their script, and as telling of the class as theirs."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.field import Field
from ...base.kind import Kind, Task, kinds
from ...stats.pattern import look_like_codes
from .. import scripts
from ..features import WORDS_OF_A_SENTENCE
from ..text_model import TextModel, decoded, fitted_to, wording_of

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording
    from ...base.table import Table

_ROWS_TO_GUESS_BY = 500


@kinds.register
class Text(Kind, tag="text"):
    priority: ClassVar[int] = 45

    prose: TextModel
    #: Another column with which real rows share words in a way that matters, and the twin's do not.
    echoes: str | None = None

    @classmethod
    def accepts(cls, field: Field) -> bool:
        if not field.single or not field.is_text:
            return False
        # Bytes that are not UTF-8 are not text.
        texts = decoded(field.present[:_ROWS_TO_GUESS_BY], field.column)
        return sum("\ufffd" not in text for text in texts) > len(texts) / 2 and any(map(scripts.has_words, texts))

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        """Values that repeat are categories, unless they are sentences and mostly too rare to be stored as such."""
        some = decoded(field.present[:_ROWS_TO_GUESS_BY], field.column)
        sentences = np.mean([scripts.count_words(text[:1000]) for text in some]) >= WORDS_OF_A_SENTENCE
        # Without spaces, any sentence that holds a digit would pass for a code.
        if look_like_codes(field.present) and not (sentences and not "".join(some).isascii()):
            return False
        if field.distinct > len(field.present) / 2:
            return True
        repeats = np.bincount(field.identities[~field.missing])
        return bool(sentences and repeats[repeats < recording.min_rows].sum() > len(field.present) / 2)

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        from ..word_overlap import echoed_by

        return cls(TextModel.fit(field, recording), echoed_by(field, recording))

    def parts(self, field: Field) -> list[Field]:
        counts = field.once("words", lambda: np.array(list(map(_count_words, _texts(field))), np.int64))
        return [Field.numbers(f"{field.name}[words]", np.where(field.missing, np.nan, counts))]

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        counts = np.nan_to_num(draw.field(f"{name}[words]").values)
        texts = self.prose.write(draw.key(name), draw.indices, counts, draw.groups, column)
        return fitted_to(column, texts)

    def features(self, field: Field) -> Array | None:
        return self.prose.features(wording_of(field))

    def task(self, name: str, table: Table) -> Task | None:
        return self.prose.task(name, wording_of(table.field(name)))

    def summaries(self, field: Field) -> dict[str, Array]:
        return self.prose.summaries(field)

    def literals(self) -> list[object]:
        return self.prose.literals()

    def gains_from_text(self) -> bool:
        return self.prose.has_stand_ins

    def weakness(self) -> str | None:
        from ..word_overlap import warning

        return warning(self.echoes)


def _texts(field: Field) -> list[str]:
    return decoded(np.where(field.missing, "", field.values), field.column)


def _count_words(text: str) -> int:
    """A title such as "?" counts as one, so that only a blank text has none."""
    return scripts.count_words(text) or int(bool(text.strip()))
