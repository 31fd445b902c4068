"""`TokenizedText`: texts taken apart into words, their case, and the punctuation around them."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from . import scripts
from .features import MOST_WORDS
from .ragged import Ragged

LOWER, CAPITALISED, UPPER = range(3)
_SENTENCE_ENDS = frozenset(".!?")


class TokenizedText:
    """Of each text's first `MOST_WORDS`, so that long documents cost no more than short ones."""

    def __init__(self, texts: list[str], entities: Array | None = None) -> None:
        self._pieces = [scripts.split(text, MOST_WORDS) for text in texts]
        spelt, spellings = numbered([word for pieces in self._pieces for word in pieces[1::2]])
        folded, self.vocabulary = numbered([word.lower() for word in spellings])
        #: Each row's words, as places in `vocabulary`, which is in small letters.
        self.words = Ragged(folded[spelt], np.array([len(each) // 2 for each in self._pieces], np.int64), entities)
        #: The case of each word as it stood.
        self.cases = np.array(list(map(_case, spellings)), np.int64)[spelt]
        #: These two describe the entries of `vocabulary`.
        self.scripts = np.array([scripts.script_of(word[0]) for word in self.vocabulary], np.int64)
        self.lengths = np.array(list(map(len, self.vocabulary)), np.int64)

    @cached_property
    def hashes(self) -> Ragged:
        """The words, as numbers that mean the same in any rows. They are never stored."""
        return self.words.holding(hashes_of(self.vocabulary)[self.words.items])

    @cached_property
    def marks_before(self) -> Array:
        """What stands before each word: nothing, a space, or punctuation with its spaces."""
        return np.array([mark for pieces in self._pieces for mark in pieces[:-1:2]], object)

    @property
    def endings(self) -> Array:
        """What stands after the last word, in the rows that have one."""
        lasts = (pieces[-1] for pieces in self._pieces if len(pieces) > 1)
        return np.array(["" if scripts.has_words(each) else each for each in lasts], object)


def numbered(texts: list[str]) -> tuple[Array, list[str]]:
    """Each text's place among the different ones, and those in the order in which they first occur."""
    seen: dict[str, int] = {}
    return np.array([seen.setdefault(text, len(seen)) for text in texts], np.int64), list(seen)


def hashes_of(words: list[str]) -> Array:
    return np.array([hashing.key(word) >> 1 for word in words], np.int64)


def usual_marks(words: Ragged, spaced: Array) -> Array:
    """What stands before each word if no punctuation does: a space, or nothing in a script without spaces."""
    marks: Array = np.array(["", " "], object)[(spaced & np.roll(spaced, 1) & (words.places > 0)).astype(np.intp)]
    return marks


def opens_a_sentence(words: Ragged, marks_before: Array) -> Array:
    numbers, marks = numbered(marks_before.tolist())
    ends = np.array([not _SENTENCE_ENDS.isdisjoint(mark) and mark != mark.rstrip() for mark in marks], bool)
    opens: Array = ends[numbers] | (words.places == 0)
    return opens


def _case(word: str) -> int:
    if len(word) > 1 and word.isupper():
        return UPPER
    return CAPITALISED if word[0].isupper() else LOWER
