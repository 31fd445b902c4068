"""`Punctuation`: what stands before a text's first word, between its words, or after its last."""

from __future__ import annotations

import re
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct, field

from ...schema.blocks import Array
from ..base.strings import factorize
from .bigram_model import BigramModel
from .ragged import Ragged, index_or_other, most_frequent

_MAX_MARKS, _MAX_MARK_LENGTH = 48, 24
# The share of a bigram model's largest tables that punctuation may use.
_BUDGET = 0.05
# Everyday punctuation is stored even where text is not. Any other mark might be a drawing, or somebody's signature.
_EVERYDAY = re.compile(r"[\s!-/:-@[-`{-~¡¿«»،؟।\u2010-\u2026\u3001-\u3011\uff01-\uff1f]{,8}")
_MAX_EVERYDAY_CHARACTERS = 3


class Punctuation(Struct, forbid_unknown_fields=True):
    """Each mark, with its spaces, is drawn given the row's group."""

    marks: list[Annotated[str, Meta(max_length=_MAX_MARK_LENGTH)]]
    #: Has a symbol for each mark, and a last one for the default: a space, or nothing. Rare marks count as that.
    model: BigramModel = field(name="chain")

    def __post_init__(self) -> None:
        if len(self.model.counts) != len(self.marks) + 1:
            raise ValueError("the punctuation marks are not as many as their counts")

    @classmethod
    def fit(
        cls, found: Ragged, default: Array | str, groups: Array | None, min_rows: int, keeps_text: bool
    ) -> Punctuation:
        """`found` holds strings. `default` is one for all of them, or one for each. `groups` has the shape (rows,)."""
        from .bigram_fitting import fit_unigram_model

        codes, marks = factorize(found.items.tolist())
        may_be_stored = [len(mark) <= _MAX_MARK_LENGTH if keeps_text else is_everyday(mark) for mark in marks]
        is_mark = (found.items != default) & np.array(may_be_stored, bool)[codes]
        common = most_frequent(codes[is_mark], found.item_entities[is_mark], min_rows, _MAX_MARKS)
        symbols = np.where(is_mark, index_or_other(codes, common), len(common))
        model = fit_unigram_model(found.with_items(symbols), len(common) + 1, groups, min_rows, _BUDGET)
        return cls([marks[code] for code in common], model)

    def draw(self, key: int, indices: Array, lengths: Array, groups: Array | None, default: Array | str) -> Array:
        """`lengths` strings for each row, shape (items,)."""
        symbols = self.model.draw(key, indices, lengths, groups).symbols.items
        return np.where(symbols == len(self.marks), default, np.array([*self.marks, ""], object)[symbols])


def is_everyday(mark: str) -> bool:
    return bool(_EVERYDAY.fullmatch(mark)) and len("".join(mark.split())) <= _MAX_EVERYDAY_CHARACTERS
