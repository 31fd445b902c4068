"""`BigramModel`: rows of words or tokens, each drawn given the one before it and the row's class.

Its symbols are numbers. The first stand for one common word each. Each of the last stands for a band of rare words,
such as the capitalised ones, and is drawn together with the number of a stand-in from that band's pool.

Most pairs of words are too rare to store. For those, words are sorted into a few sorts, much like parts of speech,
and the chain knows which sort follows which.
"""

from __future__ import annotations

from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct, field

from ...randomness import hashing
from ...schema.blocks import Array
from .ragged import Ragged, as_units, positions

MOST_COMMON, MOST_BANDS, MOST_PAIRS, MOST_LEANINGS, MOST_GROUPS, LARGEST_POOL = 4096, 64, 6000, 5000, 255, 1 << 20
MOST_SHARPNESS, MOST_STAPLES, MOST_SORTS, PER_MILLE = 4.0, 128, 32, 1000

Count = Annotated[int, Meta(ge=0, le=2**40)]
Share = Annotated[float, Meta(ge=0, le=1)]

# Chances are whole parts of this, so that a draw is the same on every machine.
_PARTS = 1 << 24
# A long row starts afresh this often. That bounds the steps that must be taken one after another.
_STRETCH = 1024


class Counts(Struct, array_like=True):
    """A sparse matrix of counts."""

    rows: Annotated[list[Count], Meta(max_length=max(MOST_PAIRS, MOST_LEANINGS))] = []
    columns: list[Count] = []
    counts: list[Count] = []

    def __post_init__(self) -> None:
        if not len(self.rows) == len(self.columns) == len(self.counts):
            raise ValueError("a table of counts has lists of different lengths")

    def arrays(self) -> tuple[Array, Array, Array]:
        return np.array(self.rows, np.int64), np.array(self.columns, np.int64), np.array(self.counts, np.float64)

    def fits(self, rows: int, columns: int) -> bool:
        return max(self.rows, default=-1) < rows and max(self.columns, default=-1) < columns


class WordClasses(Struct, array_like=True):
    """The pairs that are not listed one by one, by the sorts of their two symbols."""

    count: Annotated[int, Meta(ge=1, le=MOST_SORTS)]
    #: Each symbol's sort as the first of a pair, and as the second. Empty if there is only one.
    as_first: list[Annotated[int, Meta(ge=0)]]
    as_second: list[Annotated[int, Meta(ge=0)]]
    #: The row after the last sort's is for the start of a row, and that column for the sorts that have no figure.
    pairs: Counts

    def __post_init__(self) -> None:
        if max(self.as_first + self.as_second, default=0) >= self.count or not self.pairs.fits(*[self.count + 1] * 2):
            raise ValueError("a chain names a sort of word that it does not have")


class Drawn(NamedTuple):
    symbols: Ragged
    #: For each symbol that is a band, which of its stand-ins. 0 for the others.
    stand_ins: Array

    def identities(self) -> Array:
        """Numbers that are equal where the words are."""
        identities: Array = self.symbols.items * LARGEST_POOL + self.stand_ins
        return identities


class BigramModel(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    #: How often each symbol occurred.
    counts: Annotated[list[Count], Meta(min_length=1, max_length=MOST_COMMON + MOST_BANDS)]
    sorts: WordClasses
    #: The number of stand-ins in each band.
    pools: list[Annotated[int, Meta(ge=1, le=LARGEST_POOL)]] = []
    #: How often one symbol followed another, or the start of a row, which has the number after the last symbol's.
    pairs: Counts = field(default_factory=Counts)
    #: The rows that had any symbol.
    starts: Count = 0
    #: The classes that have a lane of their own, and the symbols seen in each lane. The last lane is for all others.
    groups: Annotated[list[int], Meta(max_length=MOST_GROUPS)] = []
    sizes: list[Count] = []
    #: How often a lane had a symbol, where that is unlike the other lanes.
    leanings: Counts = field(default_factory=Counts)
    #: Symbols that more of a lane's rows have than single draws would give, such as a heading. A row that lacks one
    #: gets it this many times in a thousand.
    staples: Counts = field(default_factory=Counts)
    #: The chance that a rare word is one of its class's own.
    loyalty: Share = 0.0
    #: 0 makes all classes alike, 1 leaves them as they were counted, and more sets them further apart.
    sharpness: Annotated[float, Meta(ge=0, le=MOST_SHARPNESS)] = 1.0

    def __post_init__(self) -> None:
        size, lanes = len(self.counts), len(self.groups) + 1
        sound = self.pairs.fits(size + 1, size) and self.leanings.fits(lanes, size)
        sound &= len(self.sorts.as_first) == len(self.sorts.as_second) in (0, size)
        sound &= self.staples.fits(lanes, size) and len(self.staples.counts) <= MOST_STAPLES
        if not sound or len(self.pools) > size or (self.groups and len(self.sizes) != lanes):
            raise ValueError("a chain's tables do not fit each other")

    def frequent_pairs(self, most: int) -> tuple[Array, Array]:
        """The two symbols of each of the `most` most frequent pairs of common symbols."""
        before, after, seen = self.pairs.arrays()
        usable = np.flatnonzero((before < self.common) & (after < self.common))
        usable = usable[np.argsort(-seen[usable], kind="stable")[:most]]
        return before[usable], after[usable]

    @property
    def common(self) -> int:
        """The number of symbols that are not bands."""
        return len(self.counts) - len(self.pools)

    def draw(self, key: int, indices: Array, lengths: Array, groups: Array | None) -> Drawn:
        runs = Ragged.blank(lengths)
        row_lanes = self._lanes(groups, len(lengths))
        bits, lanes = runs.bits(key, indices), row_lanes[runs.rows]
        symbols, keys = runs.items, self._keys(lanes, bits)
        firsts = np.flatnonzero(runs.places % _STRETCH == 0)
        spans = np.minimum(runs.remaining[firsts] + 1, _STRETCH)
        # The longest stretches first, so that those that still go on are always the first few.
        at = firsts[np.argsort(-spans, kind="stable")]
        previous = np.full(len(at), len(self.counts))
        for going_on in len(spans) - np.bincount(spans).cumsum()[:-1]:
            at = at[:going_on]
            previous = symbols[at] = self._next(previous[:going_on], keys[:, at])
            at = at + 1
        if self.staples.counts:
            self._add_staples(runs.holding(symbols), row_lanes, hashing.mix(indices, hashing.key(key, "staples")))
        return Drawn(runs.holding(symbols), self._stand_ins(symbols, lanes, bits))

    def after(self, previous: Array, bits: Array, groups: Array | None) -> Drawn:
        """One symbol to follow each of `previous`."""
        lanes = self._lanes(groups, len(previous))
        symbols = self._next(previous, self._keys(lanes, bits))
        return Drawn(Ragged(symbols, np.ones(len(symbols), np.int64)), self._stand_ins(symbols, lanes, bits))

    def _add_staples(self, symbols: Ragged, lanes: Array, row_bits: Array) -> None:
        owners, staples, chances = self.staples.arrays()
        rows, which = np.nonzero((lanes[:, None] == owners) & (symbols.lengths > 0)[:, None])
        luck, place = (as_units(hashing.mix(row_bits[rows] + which.astype(np.uint64), seed)) for seed in (1, 2))
        lacking = ~np.isin(rows * len(self.counts) + staples[which], symbols.rows * len(self.counts) + symbols.items)
        added = lacking & (luck * PER_MILLE < chances[which] * min(self.sharpness, 1))
        at = symbols.starts[rows] + (place * symbols.lengths[rows]).astype(np.int64)
        at, firsts = np.unique(at[added], return_index=True)
        symbols.items[at] = staples[which][added][firsts]

    def _lanes(self, groups: Array | None, rows: int) -> Array:
        found = np.full(rows, -1) if groups is None else positions(groups, np.array(self.groups, np.int64))
        return np.where(found < 0, len(self.groups), found)

    def _keys(self, lanes: Array, bits: Array) -> Array:
        """For each of the three choices that a symbol may take: a place in the first context of its lane."""
        luck = np.array([bits, bits >> np.uint64(32), hashing.mix(bits, 4)]) % np.uint64(_PARTS)
        keys: Array = lanes * (self._contexts * _PARTS) + luck.astype(np.int64)
        return keys

    def _next(self, previous: Array, keys: Array) -> Array:
        """The second of a listed pair. Or else a sort to follow the previous symbol's, and then a symbol of it."""
        ends, outcomes = self._table
        found = outcomes[ends.searchsorted(keys[0] + previous * _PARTS, "right")]
        unlisted = (found > len(self.counts)).nonzero()[0]
        sorts = outcomes[ends.searchsorted(keys[1][unlisted] + found[unlisted] * _PARTS, "right")]
        found[unlisted] = outcomes[ends.searchsorted(keys[2][unlisted] + sorts * _PARTS, "right")]
        symbols: Array = found
        return symbols

    @property
    def _contexts(self) -> int:
        return len(self.counts) + 2 * self.sorts.count + 2

    def _stand_ins(self, symbols: Array, lanes: Array, bits: Array) -> Array:
        """Each lane owns a stretch of every pool. A word is from its own lane's stretch, or from any."""
        numbers, rare = np.zeros(len(symbols), np.int64), np.flatnonzero(symbols >= self.common)
        loyal, elsewhere, within = (as_units(hashing.mix(bits[rare], seed)) for seed in (1, 2, 3))
        ends = self._shares.cumsum()
        any_lane = np.searchsorted(ends, elsewhere, "right").clip(0, len(ends) - 1)
        owners = np.where(loyal < self.loyalty * self.sharpness, lanes[rare], any_lane)
        pools = np.array(self.pools, np.int64)[symbols[rare] - self.common]
        places = ends[owners] - self._shares[owners] * uneven(within)
        numbers[rare] = (places * pools).astype(np.int64).clip(0, pools - 1)
        return numbers

    @cached_property
    def _shares(self) -> Array:
        sizes = np.array(self.sizes if self.groups else [1], np.float64) + 1e-9
        shares: Array = sizes / sizes.sum()
        return shares

    def _tilts(self) -> Array:
        """For each lane, how many times likelier than in all rows each symbol is."""
        counts = np.array(self.counts, np.float64).clip(1)
        lanes, symbols, seen = self.leanings.arrays()
        known = np.zeros((len(self._shares), len(counts)))
        known[lanes, symbols] = seen
        # What is left of a symbol's count is spread evenly over the lanes that have no figure for it.
        unknown = (self._shares[:, None] * (known == 0)).sum(axis=0).clip(1e-9)
        rest = (counts - known.sum(axis=0)).clip(0) / unknown
        tilts = np.where(known > 0, known / self._shares[:, None], rest) / counts
        tilts[self._shares < 1e-8] = 1
        sharpened: Array = tilts**self.sharpness if self.sharpness > 1 else 1 + self.sharpness * (tilts - 1)
        return sharpened

    @cached_property
    def _table(self) -> tuple[Array, Array]:
        """Every lane's choices in every context, end to end: where each choice's chance ends, and its outcome.

        The contexts are: after each symbol or the start of a row, after each sort or the start, and within each sort.
        An outcome is a symbol, or the context in which to choose next.
        """
        size, count, counts = len(self.counts), self.sorts.count, np.array(self.counts, np.float64)
        after_sort, within_sort = size + 1, size + count + 2
        as_first = np.array([*(self.sorts.as_first or [0] * size), count])
        as_second = np.array(self.sorts.as_second or [0] * size)
        before, after, seen = self.pairs.arrays()
        unlisted = (counts - np.bincount(after, seen, size)).clip(0) + 1e-9 * (counts + 1e-9)
        sizes = np.bincount(as_second, unlisted, count)
        by_sort = self._pairs_of_sorts(sizes)
        unlisted_after = (np.append(counts, self.starts) - np.bincount(before, seen, size + 1)).clip(0) + 1e-9
        # Nothing follows a row's last symbol. Left in, those would break pairs that always hold.
        unlisted_after *= by_sort.sum(axis=1)[as_first] / np.bincount(as_first, unlisted_after)[as_first]
        first_sorts, second_sorts = np.nonzero(by_sort)
        choices = [
            (before, after, seen),
            (np.arange(size + 1), after_sort + as_first, unlisted_after),
            (after_sort + first_sorts, within_sort + second_sorts, by_sort[first_sorts, second_sorts]),
            (within_sort + as_second, np.arange(size), unlisted),
        ]
        contexts, outcomes, weights = (np.concatenate(each) for each in zip(*choices, strict=True))
        order = np.argsort(contexts, kind="stable")
        contexts, outcomes, weights = contexts[order], outcomes[order], weights[order]
        # Each context's chances add up to 1, so their running total is the number of contexts so far and a fraction.
        empty_before = contexts - np.unique(contexts, return_inverse=True)[1]
        ends = []
        for lane, tilts in enumerate(self._tilts() + 1e-9):
            of_sorts = np.bincount(as_second, unlisted * tilts, count) / sizes.clip(1e-30)
            after_sorts = (by_sort * of_sorts).sum(axis=1) / by_sort.sum(axis=1)
            tilted = weights * np.concatenate([tilts, [0], after_sorts, of_sorts])[outcomes]
            totals = (tilted / np.bincount(contexts, tilted)[contexts]).cumsum() + empty_before
            ends.append(np.rint(totals * _PARTS).astype(np.int64) + lane * self._contexts * _PARTS)
        return np.concatenate(ends), np.tile(outcomes, len(ends))

    def _pairs_of_sorts(self, sizes: Array) -> Array:
        """How often each sort followed each. What has no figure is spread by the `sizes` of the second sorts."""
        firsts, seconds, seen = self.sorts.pairs.arrays()
        table = np.zeros((self.sorts.count + 1, self.sorts.count + 1))
        table[firsts, seconds] = seen
        listed, rest = table[:, :-1] * (sizes > 0), table[:, -1:] + 1e-9
        spread = sizes * np.where(listed > 0, 1e-9, 1)
        pairs: Array = listed + rest * spread / spread.sum(axis=1, keepdims=True)
        return pairs


def uneven(units: Array) -> Array:
    """Places in a pool whose first stand-ins are 13 times as likely as its last, since rare words differ as much."""
    squares = units * units
    places: Array = (units + 3 * squares * squares) / 4
    return places
