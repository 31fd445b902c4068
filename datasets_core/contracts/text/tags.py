"""`TagModel`: one of a few tags for each token, drawn given that token and the tag before it."""

from __future__ import annotations

from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct, field

from ...randomness import hashing
from ...schema.blocks import Array
from .bigram_model import MAX_COMMON_WORDS, MAX_RARE_POOLS
from .ragged import Ragged, by_position, frequent_values, to_uniform
from .sparse_counts import Count, Probability, SparseCounts

MAX_TAGS = 128
_MAX_CELLS = 3000
# The weight of every tag on every token, for when the token's own tags cannot follow the tag before.
_SMOOTHING = 1e-6


class TagModel(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    """A tag's weight is P(tag | token) * P(tag | previous tag) / P(tag). Tags are numbered from 0.

    A use of a token is *unlisted* if its pair of token and tag is too rare to be in `by_symbol`.
    """

    #: How often each tag occurred in unlisted uses.
    counts: Annotated[list[Count], Meta(min_length=1, max_length=MAX_TAGS + 1)]
    #: How often a common token (the row) had a tag (the column). The last column counts its unlisted uses.
    by_symbol: SparseCounts
    #: How often a tag (the column) followed another (the row). The last row is for the start of a text.
    transitions: SparseCounts = field(name="pairs")
    #: The probability that an unlisted use has its token's own tag, which is random but the same in all rows.
    class_specificity: Probability = field(name="loyalty")
    #: The tag of the ignore index. Transitions skip over it.
    skipped: int | None = None

    def __post_init__(self) -> None:
        size, symbols = len(self.counts), MAX_COMMON_WORDS + MAX_RARE_POOLS
        if not self.by_symbol.fits(symbols, size + 1) or not self.transitions.fits(size + 1, size):
            raise ValueError("the tables of a column's tags do not fit each other")

    @classmethod
    def fit(
        cls, tags: Ragged, size: int, tokens: Array, symbols: Array, skipped: int | None, min_rows: int
    ) -> TagModel:
        """`tags` are below `size`. `tokens` and their `symbols`, -1 for a rare one, have the shape (items,)."""
        from .bigram_fitting import class_specificity

        is_common, row_starts = symbols >= 0, symbols * (size + 1)
        cells = row_starts + tags.items
        frequent, counts = frequent_values(cells[is_common], tags.item_entities[is_common], min_rows)
        listed = np.isin(cells, frequent[np.argsort(-counts, kind="stable")[:_MAX_CELLS]])
        has_a_row = np.isin(symbols, symbols[listed])
        cells, counts = np.unique(np.where(listed, cells, row_starts + size)[has_a_row], return_counts=True)
        # For each item, the index of the last one before it that is not skipped.
        latest = np.maximum.accumulate(np.where(tags.items != skipped, np.arange(len(tokens)), -1))
        before = np.append(-1, latest)[:-1]
        previous = np.where(before >= tags.starts[tags.rows], tags.items[before], size)
        pairs, pair_counts = frequent_values(previous * size + tags.items, tags.item_entities, min_rows)
        return cls(
            np.bincount(tags.items[~listed], minlength=size).tolist(),
            SparseCounts.top(cells, counts, size + 1, 2 * _MAX_CELLS),
            SparseCounts.top(pairs, pair_counts, size, _MAX_CELLS),
            class_specificity(tokens[~listed], tags.items[~listed]),
            skipped,
        )

    def draw(self, tokens: Ragged, symbols: Array, uniforms: Array) -> Array:
        """A tag for each of `tokens`. Their symbols, the random numbers and the result have the shape (items,)."""
        given_symbol, unlisted_share = self._given_symbol
        size, symbols = len(self.counts), symbols.clip(max=len(given_symbol) - 1)
        of_token = to_uniform(hashing.mix(tokens.items, 1))
        own_tags = np.searchsorted(self._unlisted_shares.cumsum(), of_token, "right").clip(max=size - 1)
        tags, previous = np.zeros(len(symbols), np.int64), np.full(len(tokens), size)
        for at in by_position(tokens.starts, tokens.lengths):
            previous, weights = previous[: len(at)], given_symbol[symbols[at]]
            weights[np.arange(len(at)), own_tags[at]] += self.class_specificity * unlisted_share[symbols[at]]
            cumulative = (weights * self._lifts[previous]).cumsum(axis=1)
            tags[at] = (cumulative[:, :-1] <= uniforms[at, None] * cumulative[:, -1:]).sum(axis=1)
            previous = np.where(tags[at] == self.skipped, previous, tags[at])
        return tags

    @cached_property
    def _given_symbol(self) -> tuple[Array, Array]:
        """P(tag | symbol) without the token's own tag, shape (symbols, tags), and each symbol's share of unlisted uses.

        The last row serves all later symbols.
        """
        table = self.by_symbol.dense(max(self.by_symbol.rows, default=-1) + 2, len(self.counts) + 1)
        table[~table.any(axis=1), -1] = 1
        table /= table.sum(axis=1, keepdims=True)
        listed, unlisted = table[:, :-1], table[:, -1:]
        at_random = (1 - self.class_specificity) * unlisted * self._unlisted_shares
        return listed + at_random + _SMOOTHING * self._shares, unlisted[:, 0]

    @cached_property
    def _unlisted_shares(self) -> Array:
        """P(tag) among unlisted uses, shape (tags,)."""
        counts = np.array(self.counts) + 1e-9 * self._shares
        shares: Array = counts / counts.sum()
        return shares

    @cached_property
    def _shares(self) -> Array:
        """P(tag), shape (tags,)."""
        _, tags, counts = self.by_symbol.arrays()
        totals = np.bincount(tags, counts, len(self.counts) + 1)[:-1] + self.counts + 1e-12
        shares: Array = totals / totals.sum()
        return shares

    @cached_property
    def _lifts(self) -> Array:
        """P(tag | previous) / P(tag), shape (tags + 1, tags). It is 0 for what never follows, such as I-PER after O."""
        size = len(self.counts)
        table = self.transitions.dense(size + 1, size)
        # A tag too rare to have a stored transition may stand anywhere.
        never_second = ~table.any(axis=0)
        # One without a stored successor is followed as the commonest tag is: B-ORG, like O, never by I-PER.
        after_commonest = table[self._shares.argmax()]
        table[~table.any(axis=1)] = after_commonest if after_commonest.any() else self._shares
        lifts: Array = table / table.sum(axis=1, keepdims=True) / self._shares
        lifts[:, never_second] = 1
        return lifts
