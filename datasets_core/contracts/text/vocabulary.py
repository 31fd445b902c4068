"""`Vocabulary`: how the symbols of a text's chain are spelt."""

from __future__ import annotations

from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from ...randomness import hashing
from ...schema.blocks import Array
from . import scripts
from .bigram_model import MOST_BANDS, MOST_COMMON, Drawn, Share
from .ragged import as_units, most_common, positions
from .tokenization import CAPITALISED, LOWER, UPPER, TokenizedText, opens_a_sentence

Length = Annotated[float, Meta(ge=1, le=scripts.LONGEST_WORD)]

_CASES = 3
# A made-up word grows by a letter after this many of its spellings were taken.
_TRIES_FOR_A_LENGTH = 12


class Vocabulary(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    """The common words come first, the most frequent at the front. A band of rare ones has one script and case."""

    scripts: list[str]
    #: For each symbol: the place of its script in `scripts`, times three, plus its usual case.
    styles: Annotated[list[Annotated[int, Meta(ge=0)]], Meta(max_length=MOST_COMMON + MOST_BANDS)]
    #: The mean length of each band's words.
    rare_lengths: list[Length]
    #: The common words in small letters, if they may be stored.
    words: list[str] = []
    #: If not: for each script, the mean length of the first 8 common words, of the next 8, the next 16, and so on.
    common_lengths: list[list[Length]] = []
    #: How often a word that is usually in small letters opens a sentence with a capital, has one elsewhere, or is
    #: all capitals.
    capitals: tuple[Share, Share, Share] = (0.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        known = set(self.scripts) <= scripts.SCRIPTS.keys() and max(self.styles) < _CASES * len(self.scripts)
        if not known or self.common < 0 or len(self.words) not in (0, self.common):
            raise ValueError("a vocabulary's words, scripts and styles do not fit each other")

    @classmethod
    def fit(cls, wording: TokenizedText, keeps_text: bool, min_rows: int, most: int) -> tuple[Vocabulary, Array]:
        """With the symbol of each word of `wording`."""
        words, size = wording.words, len(wording.vocabulary)
        short = wording.lengths[words.items] <= scripts.LONGEST_WORD
        common = most_common(words.items[short], words.owners[short], min_rows, most)
        opening = opens_a_sentence(words, wording.marks_before)
        # A capital that opens a sentence says little about its word.
        votes = np.bincount(words.items * _CASES + wording.cases, np.where(opening, 0.01, 1), size * _CASES)
        cases = votes.reshape(size, _CASES).argmax(axis=1)
        styles = wording.scripts * _CASES + cases
        symbols = positions(words.items, common)
        rare = symbols < 0
        bands = most_common(styles[words.items[rare]], words.owners[rare], min_rows, MOST_BANDS)
        if not len(bands):
            bands = np.bincount(styles[words.items]).argmax(keepdims=True)
        symbols[rare] = len(common) + positions(styles[words.items[rare]], bands).clip(0)
        used, places = np.unique(np.append(styles[common], bands) // _CASES, return_inverse=True)
        lengths = wording.lengths[words.items].clip(1, scripts.LONGEST_WORD)
        vocabulary = cls(
            [scripts.NAMES[script] for script in used],
            (places * _CASES + np.append(styles[common], bands) % _CASES).tolist(),
            [_mean(lengths[symbols == len(common) + band], 1) for band in range(len(bands))],
        )
        if keeps_text:
            vocabulary.words = [wording.vocabulary[word] for word in common]
        else:
            octaves, own = _octaves(symbols), wording.scripts[words.items]
            vocabulary.common_lengths = [
                [
                    _mean(lengths[~rare & (own == script) & (octaves == octave)], 1)
                    for octave in range(octaves.max() + 1)
                ]
                for script in used
            ]
        plain = (vocabulary._cases[symbols] == LOWER) & (wording.scripts[words.items] != scripts.NAMES.index("digits"))
        capitalised = wording.cases == CAPITALISED
        vocabulary.capitals = (
            _mean(capitalised[plain & opening], 0),
            _mean(capitalised[plain & ~opening], 0),
            _mean(wording.cases[plain] == UPPER, 0),
        )
        return vocabulary, symbols

    @property
    def common(self) -> int:
        return len(self.styles) - len(self.rare_lengths)

    def script_of(self, symbol: int) -> str:
        return self.scripts[self.styles[symbol] // _CASES]

    def spaced(self, symbols: Array) -> Array:
        spaced: Array = scripts.SPACED[self._scripts[symbols]]
        return spaced

    def spell(self, drawn: Drawn, marks_before: Array, units: Array, own: tuple[Array, Array] | None) -> Array:
        """`own` gives a few words their own spelling: their places, and those words in small letters."""
        symbols = drawn.symbols.items
        rare, words = symbols >= self.common, np.empty(len(symbols), object)
        words[~rare] = self.spellings[symbols[~rare]]
        seeds, written_in = drawn.identities()[rare], self._scripts[symbols[rare]]
        means = np.array(self.rare_lengths)[symbols[rare] - self.common]
        words[rare] = scripts.made_up(seeds, written_in, lengths_about(means, seeds, written_in))
        if own is not None:
            words[own[0]] = own[1]
        at_the_start, elsewhere, all_capitals = self.capitals
        capitalised = units < np.where(opens_a_sentence(drawn.symbols, marks_before), at_the_start, elsewhere)
        chance_cases = np.where(1 - units < all_capitals, UPPER, np.where(capitalised, CAPITALISED, LOWER))
        cases = np.where(self._cases[symbols] == LOWER, chance_cases, self._cases[symbols])
        for case, change in ((CAPITALISED, str.capitalize), (UPPER, str.upper)):
            words[cases == case] = np.array(list(map(change, words[cases == case])), object)
        return words

    @cached_property
    def spellings(self) -> Array:
        """The common words, or a different made-up one for each."""
        if self.words or not self.common:
            return np.array(self.words, object)
        numbers = np.arange(self.common)
        means = np.array(self.common_lengths)[np.array(self.styles[: self.common]) // _CASES, _octaves(numbers)]
        return distinct_words(means, self._scripts[numbers])

    @cached_property
    def _scripts(self) -> Array:
        numbers: Array = np.array(list(map(scripts.NAMES.index, self.scripts)))[np.array(self.styles) // _CASES]
        return numbers

    @cached_property
    def _cases(self) -> Array:
        return np.mod(self.styles, _CASES).astype(np.intp)


def distinct_words(mean_lengths: Array, own_scripts: Array) -> Array:
    """Made-up words, no two of them alike."""
    waiting, tries = np.arange(len(own_scripts)), 0
    lengths = lengths_about(mean_lengths, waiting, own_scripts)
    taken: dict[str, int] = {}
    while len(waiting):
        seeds = hashing.mix(waiting, tries + 1)
        made = scripts.made_up(seeds, own_scripts[waiting], lengths[waiting] + tries // _TRIES_FOR_A_LENGTH)
        clashes = [
            taken.setdefault(word, number) != number for word, number in zip(made, waiting.tolist(), strict=True)
        ]
        waiting, tries = waiting[clashes], tries + 1
    return np.array(sorted(taken, key=taken.__getitem__), object)


def _octaves(ranks: Array) -> Array:
    octaves: Array = np.frexp(ranks // 8)[1]
    return octaves


def lengths_about(means: Array, seeds: Array, own_scripts: Array) -> Array:
    """Up to a third shorter or longer than the mean."""
    spread, rounding = (as_units(hashing.mix(seeds, stream)) for stream in (101, 102))
    lengths = (means * (2 + 2 * spread) / 3 + rounding).astype(np.int64).clip(1)
    return np.where(scripts.SPACED[own_scripts], lengths, 1)


def _mean(values: Array, otherwise: float) -> float:
    return float(f"{values.mean():.2g}") if len(values) else otherwise
