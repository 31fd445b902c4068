"""`Vocabulary`: from the symbols of a text's `BigramModel` to written words."""

from __future__ import annotations

from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct, field

from ...schema.blocks import Array
from . import scripts
from .bigram_model import MAX_COMMON_WORDS, MAX_RARE_POOLS, DrawnSymbols
from .ragged import index_in, most_frequent
from .scripts import WordLength
from .sparse_counts import Probability
from .tokenization import CAPITALISED, LOWER, UPPER, TokenizedText, opens_a_sentence

_CASES = 3
# A capital that opens a sentence says little about its word's usual case, so its vote counts this much.
_WEIGHT_OF_A_FIRST_WORD = 0.01


class Vocabulary(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    """The common words come first, the most frequent at the front. Rare words have a pool for each script and case."""

    scripts: list[str]
    #: For each symbol: three times the index of its script in `scripts`, plus its usual case.
    shapes: Annotated[list[Annotated[int, Meta(ge=0)]], Meta(max_length=MAX_COMMON_WORDS + MAX_RARE_POOLS)] = field(
        name="styles"
    )
    #: The mean length of each pool's words.
    rare_lengths: list[WordLength]
    #: The common words in lower case, if they may be stored.
    words: list[str] = []
    #: If not: their mean length in each of `scripts`.
    common_lengths: list[WordLength] = []
    #: For a word that is usually in lower case, the probabilities of a capital at the start of a sentence, of one
    #: elsewhere, and of upper case.
    capitals: tuple[Probability, Probability, Probability] = (0.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        known = set(self.scripts) <= scripts.SCRIPTS.keys() and max(self.shapes) < _CASES * len(self.scripts)
        if not known or self.common < 0 or len(self.words) not in (0, self.common):
            raise ValueError("a vocabulary's words, scripts and styles do not fit each other")

    @classmethod
    def fit(cls, text: TokenizedText, keeps_text: bool, min_rows: int, limit: int) -> tuple[Vocabulary, Array]:
        """A vocabulary of at most `limit` common words, and the symbol of each word of `text`, shape (items,)."""
        words, entities = text.words.items, text.words.item_entities
        storable = text.lengths[words] <= scripts.MAX_WORD_LENGTH
        common = most_frequent(words[storable], entities[storable], min_rows, limit)
        opens = opens_a_sentence(text.words, text.separators)
        weights = np.where(opens, _WEIGHT_OF_A_FIRST_WORD, 1)
        votes = np.bincount(words * _CASES + text.cases, weights, len(text.vocabulary) * _CASES)
        word_shapes = text.scripts * _CASES + votes.reshape(-1, _CASES).argmax(axis=1)
        symbols = index_in(words, common)
        is_rare = symbols < 0
        pools = most_frequent(word_shapes[words[is_rare]], entities[is_rare], min_rows, MAX_RARE_POOLS)
        if not len(pools):
            pools = np.bincount(word_shapes[words]).argmax(keepdims=True)
        symbols[is_rare] = len(common) + index_in(word_shapes[words[is_rare]], pools, default=0)
        symbol_scripts, symbol_cases = np.divmod(np.append(word_shapes[common], pools), _CASES)
        used_scripts, script_indices = np.unique(symbol_scripts, return_inverse=True)
        lengths, item_scripts = text.lengths[words].clip(1, scripts.MAX_WORD_LENGTH), text.scripts[words]
        vocabulary = cls(
            [scripts.NAMES[script] for script in used_scripts],
            (script_indices * _CASES + symbol_cases).tolist(),
            [_mean(lengths[symbols == len(common) + pool], 1) for pool in range(len(pools))],
        )
        if keeps_text:
            vocabulary.words = [text.vocabulary[word] for word in common]
        else:
            vocabulary.common_lengths = [_mean(lengths[~is_rare & (item_scripts == each)], 1) for each in used_scripts]
        usually_lower = (symbol_cases[symbols] == LOWER) & (item_scripts != scripts.NAMES.index("digits"))
        vocabulary.capitals = (
            _mean(text.cases[usually_lower & opens] == CAPITALISED, 0),
            _mean(text.cases[usually_lower & ~opens] == CAPITALISED, 0),
            _mean(text.cases[usually_lower] == UPPER, 0),
        )
        return vocabulary, symbols

    @property
    def common(self) -> int:
        """The number of common words."""
        return len(self.shapes) - len(self.rare_lengths)

    @cached_property
    def symbol_scripts(self) -> Array:
        """Each symbol's script, as an index into `scripts.NAMES`."""
        indices: Array = np.array(list(map(scripts.NAMES.index, self.scripts)))[np.array(self.shapes) // _CASES]
        return indices

    def decode(self, drawn: DrawnSymbols) -> Array:
        """A word in lower case for each symbol, shape (items,)."""
        symbols = drawn.symbols.items
        is_rare, words = symbols >= self.common, np.empty(len(symbols), object)
        words[~is_rare] = self._common_words[symbols[~is_rare]]
        seeds, rare_scripts = drawn.identities()[is_rare], self.symbol_scripts[symbols[is_rare]]
        means = np.array(self.rare_lengths)[symbols[is_rare] - self.common]
        words[is_rare] = scripts.pseudowords(seeds, rare_scripts, scripts.draw_lengths(means, seeds, rare_scripts))
        return words

    def with_case(self, words: Array, symbols: Array, opens: Array, uniforms: Array) -> Array:
        """`words` in a drawn case. `opens` marks the first words of sentences. All have the shape (items,)."""
        at_the_start, elsewhere, upper = self.capitals
        drawn = np.where(uniforms < np.where(opens, at_the_start, elsewhere), CAPITALISED, LOWER)
        drawn[1 - uniforms < upper] = UPPER
        usual = np.mod(self.shapes, _CASES)[symbols]
        cases, words = np.where(usual == LOWER, drawn, usual), words.copy()
        for case, change in ((CAPITALISED, str.capitalize), (UPPER, str.upper)):
            words[cases == case] = np.array(list(map(change, words[cases == case])), object)
        return words

    @cached_property
    def _common_words(self) -> Array:
        """The stored words, or else a distinct pseudoword for each."""
        if self.words or not self.common:
            return np.array(self.words, object)
        means = np.array(self.common_lengths)[np.array(self.shapes[: self.common]) // _CASES]
        return scripts.distinct_pseudowords(means, self.symbol_scripts[: self.common])


def _mean(values: Array, default: float) -> float:
    """To two significant digits."""
    return float(f"{values.mean():.2g}") if len(values) else default
