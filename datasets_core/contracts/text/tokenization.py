"""`TokenizedText`: texts split into words, their case, and the separators between them."""

from __future__ import annotations

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from ..base.field import Field
from ..base.strings import factorize
from . import scripts
from .encoding import texts_of
from .features import MAX_WORDS_READ
from .ragged import Ragged

#: The cases of a word.
LOWER, CAPITALISED, UPPER = range(3)
_SENTENCE_ENDS = frozenset(".!?")
_tokenized: WeakKeyDictionary[Field, TokenizedText] = WeakKeyDictionary()


class TokenizedText:
    """The first `MAX_WORDS_READ` words of each text."""

    def __init__(self, texts: list[str], entities: Array | None = None) -> None:
        self._pieces = [scripts.split(text, MAX_WORDS_READ) for text in texts]
        cased_codes, cased_words = factorize([word for pieces in self._pieces for word in pieces[1::2]])
        lower_codes, self.vocabulary = factorize([word.lower() for word in cased_words])
        lengths = np.array([len(pieces) // 2 for pieces in self._pieces], np.int64)
        #: Each row's words, as indices into `vocabulary`, which is in lower case.
        self.words = Ragged(lower_codes[cased_codes], lengths, entities)
        #: The case of each word as it was written, shape (items,).
        self.cases = np.array(list(map(_case, cased_words)), np.int64)[cased_codes]
        #: The script and the length of each word of `vocabulary`.
        self.scripts = np.array([scripts.script_of(word[0]) for word in self.vocabulary], np.int64)
        self.lengths = np.array(list(map(len, self.vocabulary)), np.int64)

    @cached_property
    def hashes(self) -> Ragged:
        """The words as hashes, which can be compared with those of other texts. They are never stored."""
        return self.words.with_items(hash_words(self.vocabulary)[self.words.items])

    @cached_property
    def separators(self) -> Array:
        """What stands before each word, shape (items,): nothing, a space, or punctuation with its spaces."""
        return np.array([mark for pieces in self._pieces for mark in pieces[:-1:2]], object)

    @property
    def endings(self) -> Array:
        """What stands after the last word, for each row that has a word. Empty if the row was not read to its end."""
        rests = (pieces[-1] for pieces in self._pieces if len(pieces) > 1)
        return np.array(["" if scripts.has_words(rest) else rest for rest in rests], object)


def tokenize_field(field: Field) -> TokenizedText:
    """For a field of single texts. Cached while the field lives, since fitting, features and summaries all need it."""
    if field not in _tokenized:
        _tokenized[field] = TokenizedText(texts_of(field), field.entities)
    return _tokenized[field]


def hash_words(words: list[str]) -> Array:
    return np.array([hashing.key(word) >> 1 for word in words], np.int64)


def default_separators(words: Ragged, spaced: Array) -> Array:
    """What stands before each word if no punctuation does: a space, or nothing.

    `spaced`, shape (items,), says whether a word's script uses spaces.
    """
    needs_space = spaced & np.roll(spaced, 1) & (words.positions > 0)
    separators: Array = np.array(["", " "], object)[needs_space.astype(np.intp)]
    return separators


def opens_a_sentence(words: Ragged, separators: Array) -> Array:
    """Whether each word is its row's first, or follows ".", "!" or "?" and white space. Shape (items,)."""
    codes, marks = factorize(separators.tolist())
    ends_a_sentence = [not _SENTENCE_ENDS.isdisjoint(mark) and mark != mark.rstrip() for mark in marks]
    opens: Array = np.array(ends_a_sentence, bool)[codes] | (words.positions == 0)
    return opens


def _case(word: str) -> int:
    if len(word) > 1 and word.isupper():
        return UPPER
    return CAPITALISED if word[0].isupper() else LOWER
