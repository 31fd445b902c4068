"""`Tags`: one of a few values for each token, drawn given that token and the tag before it."""

from __future__ import annotations

from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from ...randomness import hashing
from ...schema.blocks import Array
from .bigram_model import MOST_BANDS, MOST_COMMON, Count, Counts, Share
from .ragged import Ragged, as_units, shared

MOST_TAGS = 128
_MOST_CELLS = 3000
# Where a token's own tag cannot follow the one before, any other may stand in with this weight.
_OTHERWISE = 1e-6


class Tags(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    """Tags are numbered from 0."""

    #: How often each tag occurred on tokens other than those that `by_symbol` gives it.
    counts: Annotated[list[Count], Meta(min_length=1, max_length=MOST_TAGS + 1)]
    #: How often a common token had a tag. The number after the last tag's counts its other uses.
    by_symbol: Counts
    #: How often a tag followed another, or the start of a row, which has the number after the last tag's.
    pairs: Counts
    #: The chance that any other token has a tag of its own, the same in all rows.
    loyalty: Share
    #: The ignore index, which stands between a tag and the next without parting them.
    skipped: int | None = None

    def __post_init__(self) -> None:
        size = len(self.counts)
        if not self.by_symbol.fits(MOST_COMMON + MOST_BANDS, size + 1) or not self.pairs.fits(size + 1, size):
            raise ValueError("the tables of a column's tags do not fit each other")

    @classmethod
    def fit(
        cls, tags: Ragged, tokens: Array, symbols: Array, sizes: tuple[int, int], skipped: int | None, min_rows: int
    ) -> Tags:
        """`sizes` holds the number of tags, and of the symbols that stand for one token each."""
        from .bigram_fitting import largest, loyalty

        size, common = sizes[0], symbols < sizes[1]
        cells = symbols * (size + 1) + tags.items
        found, counts = shared(cells[common], tags.owners[common], min_rows)
        listed = np.isin(cells, found[np.argsort(-counts, kind="stable")[:_MOST_CELLS]])
        cells = np.where(listed, cells, symbols * (size + 1) + size)[np.isin(symbols, symbols[listed])]
        found, counts = np.unique(cells, return_counts=True)
        # Each tag's predecessor is the last one that was not skipped.
        last = np.maximum.accumulate(np.where(tags.items != skipped, np.arange(len(tokens)), -1))
        last = np.append(-1, last)[:-1]
        previous = np.where(last >= tags.starts[tags.rows], tags.items[last], size)
        pairs, seen = shared(previous * size + tags.items, tags.owners, min_rows)
        return cls(
            np.bincount(tags.items[~listed], minlength=size).tolist(),
            largest(found, counts, counts, size + 1, 2 * _MOST_CELLS),
            largest(pairs, seen, seen, size, _MOST_CELLS),
            loyalty(tokens[~listed], tags.items[~listed]) if not listed.all() else 0.0,
            skipped,
        )

    def draw(self, tokens: Ragged, symbols: Array, units: Array) -> Array:
        given, unlisted, rest = self._by_token
        size, symbols = len(self.counts), symbols.clip(max=len(given) - 1)
        own = np.searchsorted(rest.cumsum(), as_units(hashing.mix(tokens.items, 1)), "right").clip(max=size - 1)
        tags, rows = np.zeros(len(symbols), np.int64), np.argsort(-tokens.lengths, kind="stable")
        at, previous = tokens.starts[rows], np.full(len(rows), size)
        # The longest rows first, so that those that still go on are always the first few.
        for going_on in len(rows) - np.bincount(tokens.lengths).cumsum()[:-1]:
            at, previous = at[:going_on], previous[:going_on]
            weights = given[symbols[at]]
            weights[np.arange(going_on), own[at]] += self.loyalty * unlisted[symbols[at]]
            ends = (weights * self._lifts[previous]).cumsum(axis=1)
            tags[at] = (ends[:, :-1] <= units[at, None] * ends[:, -1:]).sum(axis=1)
            at, previous = at + 1, np.where(tags[at] == self.skipped, previous, tags[at])
        return tags

    @cached_property
    def _by_token(self) -> tuple[Array, Array, Array]:
        """Each symbol's chances of each tag, the share of its uses that are not listed, and the tags of those."""
        symbols, tags, seen = self.by_symbol.arrays()
        table = np.zeros((symbols.max(initial=-1) + 2, len(self.counts) + 1))
        table[symbols, tags] = seen
        table[~table.any(axis=1), -1] = 1
        table /= table.sum(axis=1, keepdims=True)
        rest = np.array(self.counts) + 1e-9 * self._shares
        rest /= rest.sum()
        return table[:, :-1] + (1 - self.loyalty) * table[:, -1:] * rest + _OTHERWISE * self._shares, table[:, -1], rest

    @cached_property
    def _shares(self) -> Array:
        _, tags, seen = self.by_symbol.arrays()
        totals = np.bincount(tags, seen, len(self.counts) + 1)[:-1] + self.counts + 1e-12
        shares: Array = totals / totals.sum()
        return shares

    @cached_property
    def _lifts(self) -> Array:
        """How many times likelier a tag is after another than anywhere. An inside tag follows only its own kind."""
        size = len(self.counts)
        before, after, seen = self.pairs.arrays()
        table = np.zeros((size + 1, size))
        table[before, after] = seen
        # A tag too rare to have a common pair may stand anywhere.
        table[~table.any(axis=1)] = self._shares
        lifts: Array = table / table.sum(axis=1, keepdims=True) / self._shares
        lifts[:, np.bincount(after, minlength=size) == 0] = 1
        return lifts
