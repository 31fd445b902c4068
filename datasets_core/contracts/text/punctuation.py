"""`Punctuation`: the punctuation and spaces at one sort of place in a text."""

from __future__ import annotations

import re
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from ...schema.blocks import Array
from .bigram_model import BigramModel
from .features import WORDS_OF_A_SENTENCE
from .ragged import Ragged, most_common, positions
from .tokenization import numbered

_MOST_MARKS, _LONGEST_MARK, _ROOM = 48, 24, 0.05
# Everyday punctuation is kept even where text is not. Any other mark might be a drawing, or somebody's signature.
_EVERYDAY = re.compile(r"[\s!-/:-@[-`{-~¡¿«»،؟।\u2010-\u2026\u3001-\u3011\uff01-\uff1f]{,8}")
_LONGEST_EVERYDAY = 3


class Punctuation(Struct, forbid_unknown_fields=True):
    """The symbol after the last of `marks` is what is usual there: a space, or nothing. Rare marks count as that."""

    marks: list[Annotated[str, Meta(max_length=_LONGEST_MARK)]]
    chain: BigramModel

    def __post_init__(self) -> None:
        if len(self.chain.counts) != len(self.marks) + 1:
            raise ValueError("the punctuation marks are not as many as their counts")

    @classmethod
    def fit(
        cls, found: Ragged, usual: Array | str, groups: Array | None, min_rows: int, keeps_text: bool
    ) -> Punctuation:
        from .bigram_fitting import fit_chain

        numbers, marks = numbered(found.items.tolist())
        may_stay = [len(mark) <= _LONGEST_MARK if keeps_text else is_everyday(mark) for mark in marks]
        unusual = (found.items != usual) & np.array(may_stay, bool)[numbers]
        common = most_common(numbers[unusual], found.owners[unusual], min_rows, _MOST_MARKS)
        symbols = np.where(unusual, positions(numbers, common), -1) % (len(common) + 1)
        chain = fit_chain(_led_back(found.holding(symbols), len(common)), len(common) + 1, groups, min_rows, _ROOM)
        return cls([marks[number] for number in common], chain)

    def draw(self, key: int, indices: Array, lengths: Array, groups: Array | None, usual: Array | str) -> Array:
        symbols = self.chain.draw(key, indices, lengths, groups).symbols.items
        return np.where(symbols == len(self.marks), usual, np.array([*self.marks, ""], object)[symbols])


def is_everyday(mark: str) -> bool:
    return bool(_EVERYDAY.fullmatch(mark)) and len("".join(mark.split())) <= _LONGEST_EVERYDAY


def _led_back(symbols: Ragged, usual: int) -> Ragged:
    """With the usual symbol after each sentence that ends in another.

    Real rows leave the full stops of a signature such as "J.R.R.Tolkien" only by ending. A twin's row may come to them
    early, and would stay among them to its end.
    """
    prose = (symbols.lengths >= WORDS_OF_A_SENTENCE) & (2 * symbols.count(symbols.items == usual) > symbols.lengths)
    lasts = np.flatnonzero((symbols.remaining == 0) & (symbols.items != usual) & prose[symbols.rows])
    return Ragged(np.insert(symbols.items, lasts + 1, usual), symbols.lengths + symbols.count(lasts), symbols.entities)
