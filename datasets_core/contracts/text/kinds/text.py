"""Free text: rows with the real numbers of words, in the real script, whose class is as hard to learn."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import msgspec
import numpy as np

from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.field import Field
from ...base.kind import Kind, Task, kinds
from ...stats.pattern import look_like_codes
from .. import scripts
from ..encoding import are_texts, decode_texts, encode_texts, texts_of
from ..features import MIN_SENTENCE_WORDS
from ..text_model import TextModel
from ..tokenization import tokenize_field

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording
    from ...base.table import Table

_ROWS_TO_GUESS_BY = 500


class FreeText(Kind):
    """What the kinds `Text` and `Texts` share."""

    model: TextModel = msgspec.field(name="prose")

    @classmethod
    def as_single_texts(cls, field: Field) -> Field:
        """The field with one text in each row."""
        return field

    def features(self, field: Field) -> Array | None:
        return self.model.features(tokenize_field(self.as_single_texts(field)))

    def task(self, name: str, table: Table) -> Task | None:
        return self.model.task(name, tokenize_field(self.as_single_texts(table.field(name))))

    def summaries(self, field: Field) -> dict[str, Array]:
        return self.model.summaries(self.as_single_texts(field))

    def literals(self, column: Column) -> list[object]:
        return self.model.literals()

    def gains_from_text(self) -> bool:
        return self.model.has_stand_ins


@kinds.register
class Text(FreeText, tag="text"):
    priority: ClassVar[int] = 45

    #: Another column with which real rows share words in a way that matters, as the twin's rows do not.
    overlaps_with: str | None = msgspec.field(name="echoes", default=None)

    @classmethod
    def accepts(cls, field: Field) -> bool:
        if not field.single or not field.is_text:
            return False
        return are_texts(decode_texts(field.present[:_ROWS_TO_GUESS_BY], field.column))

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        """Values that repeat are categories, unless they are sentences and mostly too rare to be stored as such."""
        some = decode_texts(field.present[:_ROWS_TO_GUESS_BY], field.column)
        are_sentences = np.mean([scripts.count_words(text[:1000]) for text in some]) >= MIN_SENTENCE_WORDS
        # Without spaces, any sentence that holds a digit would pass for a code.
        if look_like_codes(field.present) and not (are_sentences and not "".join(some).isascii()):
            return False
        if field.distinct > len(field.present) / 2:
            return True
        repeats = np.bincount(field.identities[~field.missing])
        return bool(are_sentences and repeats[repeats < recording.min_rows].sum() > len(field.present) / 2)

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        from ..word_overlap import overlapping_column

        return cls(TextModel.fit(field, recording), overlapping_column(field, recording))

    def parts(self, field: Field) -> list[Field]:
        counts = field.once("words", lambda: np.array(list(map(_count_words, texts_of(field))), np.int64))
        return [Field.numbers(f"{field.name}[words]", np.where(field.missing, np.nan, counts))]

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        counts = np.nan_to_num(draw.field(f"{name}[words]").values)
        texts = self.model.draw(draw.key(name), draw.indices, counts, draw.groups, column)
        return encode_texts(column, texts)

    def warnings(self, name: str, recording: Recording) -> list[str]:
        """Texts that a twin makes from one column, as it does a prompt's two answers, share words there too."""
        sources = [recording.needed_for([each]) for each in (name, self.overlaps_with or "")]
        return [] if recording.sample.spec.keys() & sources[0] & sources[1] else super().warnings(name, recording)

    def weakness(self) -> str | None:
        from ..word_overlap import overlap_warning

        return overlap_warning(self.overlaps_with)


def _count_words(text: str) -> int:
    """A title such as "?" counts as one, so that only a blank text has none."""
    return scripts.count_words(text) or int(bool(text.strip()))
