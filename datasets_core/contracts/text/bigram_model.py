"""`BigramModel`: rows of words or tokens, each drawn given the one before it and the row's group.

The model draws *symbols*, which are numbered from 0. Each of the first stands for one common word. Each of the last
stands for a *pool* of rare words, such as the capitalised ones, and is drawn with the number of a stand-in from it.
A row's *group* is its class, or the bin of its target.
"""

from __future__ import annotations

from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct, field

from ...randomness import hashing
from ...schema.blocks import Array
from .bigram_sampler import BigramSampler
from .ragged import Ragged, index_or_other, to_uniform
from .sparse_counts import Count, Probability, SparseCounts
from .word_classes import WordClasses

MAX_COMMON_WORDS, MAX_RARE_POOLS, MAX_POOL_SIZE = 4096, 64, 1 << 20
MOST_GROUPS, MAX_CLASS_CONTRAST, MAX_BOILERPLATE = 255, 4.0, 128
PER_MILLE = 1000


class DrawnSymbols(NamedTuple):
    symbols: Ragged
    #: Shape (items,): which stand-in of its pool a rare symbol is. 0 for a common one.
    stand_ins: Array

    def identities(self) -> Array:
        """Integers, shape (items,), that are equal where the words are."""
        identities: Array = self.symbols.items * MAX_POOL_SIZE + self.stand_ins
        return identities


class BigramModel(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    """Frequent bigrams are stored. For all others it backs off to a bigram model of word classes."""

    #: How often each symbol occurred.
    counts: Annotated[list[Count], Meta(min_length=1, max_length=MAX_COMMON_WORDS + MAX_RARE_POOLS)]
    word_classes: WordClasses = field(name="sorts")
    #: The number of stand-ins in each pool.
    pools: list[Annotated[int, Meta(ge=1, le=MAX_POOL_SIZE)]] = []
    #: How often one symbol (the column) followed another (the row). The last row is for the start of a text.
    bigrams: SparseCounts = field(name="pairs", default_factory=SparseCounts)
    #: The number of rows that had any symbol.
    starts: Count = 0
    #: The groups that have counts of their own. A *group index* points into this list, or past it for any other group.
    groups: Annotated[list[int], Meta(max_length=MOST_GROUPS)] = []
    #: By group index: the number of symbols seen.
    group_sizes: list[Count] = field(name="sizes", default_factory=list)
    #: By group index and symbol: the count, where it differs significantly from that in the other groups.
    group_counts: SparseCounts = field(name="leanings", default_factory=SparseCounts)
    #: By group index and symbol, for words such as a heading that more rows have than independent draws would give:
    #: the probability, per mille, that a row which lacks the word is given it.
    boilerplate: SparseCounts = field(name="staples", default_factory=SparseCounts)
    #: The probability that a rare word is drawn from its group's own part of the pool.
    class_specificity: Probability = field(name="loyalty", default=0.0)
    #: 0 makes all groups alike, 1 leaves them as they were counted, and more sets them further apart.
    class_contrast: Annotated[float, Meta(ge=0, le=MAX_CLASS_CONTRAST)] = field(name="sharpness", default=1.0)

    def __post_init__(self) -> None:
        size, groups = len(self.counts), len(self.groups) + 1
        consistent = (
            self.bigrams.fits(size + 1, size)
            and self.group_counts.fits(groups, size)
            and self.boilerplate.fits(groups, size)
            and len(self.boilerplate.counts) <= MAX_BOILERPLATE
            and len(self.word_classes.as_first) == len(self.word_classes.as_second) in (0, size)
            and len(self.pools) <= size
            and (not self.groups or len(self.group_sizes) == groups)
        )
        if not consistent:
            raise ValueError("a bigram model's tables do not fit each other")

    @property
    def common(self) -> int:
        """The number of symbols that stand for one word each."""
        return len(self.counts) - len(self.pools)

    def frequent_bigrams(self, limit: int) -> tuple[Array, Array]:
        """The first and the second symbols of the `limit` most frequent bigrams of common words."""
        firsts, seconds, counts = self.bigrams.arrays()
        usable = np.flatnonzero((firsts < self.common) & (seconds < self.common))
        usable = usable[np.argsort(-counts[usable], kind="stable")[:limit]]
        return firsts[usable], seconds[usable]

    def group_indices(self, groups: Array | None, rows: int) -> Array:
        """The group index of each row. `groups` has the shape (rows,), or is None if there is no label or target."""
        return index_or_other(np.full(rows, -1) if groups is None else groups, np.array(self.groups, np.int64))

    def draw(self, key: int, indices: Array, lengths: Array, groups: Array | None) -> DrawnSymbols:
        """Rows of `lengths` symbols. The arrays have the shape (rows,), and a row depends only on its own entries."""
        rows, row_groups = Ragged.zeros(lengths), self.group_indices(groups, len(lengths))
        bits, item_groups = rows.bits(key, indices), row_groups[rows.rows]
        rows.items = self._sampler.draw_rows(rows, item_groups, bits)
        if self.boilerplate.counts:
            self._add_boilerplate(rows, row_groups, hashing.mix(indices, hashing.key(key, "staples")))
        return DrawnSymbols(rows, self._draw_stand_ins(rows.items, item_groups, bits))

    def draw_next(self, previous: Array, bits: Array, groups: Array | None) -> DrawnSymbols:
        """One symbol to follow each of `previous`. The arrays have the shape (items,)."""
        item_groups = self.group_indices(groups, len(previous))
        symbols = self._sampler.draw_next(previous, item_groups, bits)
        return DrawnSymbols(
            Ragged(symbols, np.ones(len(symbols), np.int64)), self._draw_stand_ins(symbols, item_groups, bits)
        )

    def _add_boilerplate(self, symbols: Ragged, row_groups: Array, row_bits: Array) -> None:
        """In place: a row that lacks a boilerplate word of its group may get it, at a random position."""
        groups, words, per_mille = self.boilerplate.arrays()
        # One candidate for each row that is not empty, and each entry of its group.
        rows, entries = np.nonzero((row_groups[:, None] == groups) & (symbols.lengths > 0)[:, None])
        seeds, size = row_bits[rows] + entries.astype(np.uint64), len(self.counts)
        is_lacking = ~np.isin(rows * size + words[entries], symbols.rows * size + symbols.items)
        is_chosen = to_uniform(hashing.mix(seeds, 1)) * PER_MILLE < per_mille[entries] * min(self.class_contrast, 1)
        positions = (to_uniform(hashing.mix(seeds, 2)) * symbols.lengths[rows]).astype(np.int64)
        added = np.flatnonzero(is_lacking & is_chosen)
        # Of two words for one position, the first wins.
        at, winners = np.unique((symbols.starts[rows] + positions)[added], return_index=True)
        symbols.items[at] = words[entries[added[winners]]]

    def _draw_stand_ins(self, symbols: Array, item_groups: Array, bits: Array) -> Array:
        """Each group owns a part of every pool, in proportion to its size. A word is from its own part, or from any."""
        stand_ins, rare = np.zeros(len(symbols), np.int64), np.flatnonzero(symbols >= self.common)
        whether_own, which_part, within_part = (to_uniform(hashing.mix(bits[rare], seed)) for seed in (1, 2, 3))
        part_ends = self._group_shares.cumsum()
        any_part = np.searchsorted(part_ends, which_part, "right").clip(0, len(part_ends) - 1)
        parts = np.where(whether_own < self.class_specificity * self.class_contrast, item_groups[rare], any_part)
        quantiles = part_ends[parts] - self._group_shares[parts] * skewed(within_part)
        pool_sizes = np.array(self.pools, np.int64)[symbols[rare] - self.common]
        stand_ins[rare] = (quantiles * pool_sizes).astype(np.int64).clip(0, pool_sizes - 1)
        return stand_ins

    @cached_property
    def _group_shares(self) -> Array:
        sizes = np.array(self.group_sizes if self.groups else [1], np.float64) + 1e-9
        shares: Array = sizes / sizes.sum()
        return shares

    @cached_property
    def _sampler(self) -> BigramSampler:
        counts = np.array(self.counts, np.float64)
        return BigramSampler(counts, self.starts, self.bigrams, self.word_classes, self._likelihood_ratios())

    def _likelihood_ratios(self) -> Array:
        """P(symbol | group) / P(symbol), shape (groups, symbols), after `class_contrast`."""
        counts, shares = np.array(self.counts, np.float64).clip(1), self._group_shares[:, None]
        stored = self.group_counts.dense(len(shares), len(counts))
        # What is left of a symbol's count is spread, by their sizes, over the groups with no stored count of it.
        rest = (counts - stored.sum(axis=0)).clip(0) / (shares * (stored == 0)).sum(axis=0).clip(1e-9)
        ratios = np.where(stored > 0, stored / shares, rest) / counts
        ratios[self._group_shares < 1e-8] = 1
        sharpened: Array = (
            ratios**self.class_contrast if self.class_contrast > 1 else 1 + self.class_contrast * (ratios - 1)
        )
        return sharpened


def skewed(uniforms: Array) -> Array:
    """A quantile function on [0, 1] whose density is 13 times as high at 0 as at 1.

    Rare words differ about that much in frequency. Were they equally likely, too few would occur only once.
    """
    squares = uniforms * uniforms
    quantiles: Array = (uniforms + 3 * squares * squares) / 4
    return quantiles
