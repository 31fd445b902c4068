"""`Ragged`: rows of differing length, laid end to end so that NumPy can work on all of them at once.

In this package, the shape (items,) means one value for each item of a `Ragged`, and (rows,) one for each of its rows.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from ..stats.counting import count_entities


@dataclass(eq=False)
class Ragged:
    items: Array
    #: Shape (rows,). They add up to the number of items.
    lengths: Array
    #: As `Field.entities`.
    entities: Array | None = None

    @staticmethod
    def of(rows: Array) -> Ragged:
        """From a matrix, or from an object array of vectors."""
        if rows.dtype != object:
            return Ragged(rows.ravel(), np.full(len(rows), rows.shape[1]))
        filled = [row for row in rows if len(row)]
        return Ragged(np.concatenate(filled or [np.empty(0, np.int64)]), np.array([len(row) for row in rows], np.int64))

    @staticmethod
    def zeros(lengths: Array) -> Ragged:
        return Ragged(np.zeros(int(lengths.sum()), np.int64), lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def starts(self) -> Array:
        """The index of each row's first item."""
        starts: Array = self.lengths.cumsum() - self.lengths
        return starts

    @cached_property
    def rows(self) -> Array:
        """Each item's row."""
        return np.arange(len(self)).repeat(self.lengths)

    @property
    def item_entities(self) -> Array:
        """Each item's entity, which is what a privacy threshold counts."""
        return self.rows if self.entities is None else self.entities[self.rows]

    @cached_property
    def positions(self) -> Array:
        """How many items stand before each in its row."""
        positions: Array = np.arange(len(self.items)) - self.starts[self.rows]
        return positions

    @cached_property
    def remaining(self) -> Array:
        """How many items stand after each in its row."""
        remaining: Array = self.lengths[self.rows] - 1 - self.positions
        return remaining

    def with_items(self, items: Array) -> Ragged:
        """The same rows with other items."""
        return Ragged(items, self.lengths, self.entities)

    def where(self, kept: Array) -> Ragged:
        """All rows, with only the items for which the mask `kept` is true."""
        return Ragged(self.items[kept], self.count(kept), self.entities)

    def take(self, rows: Array) -> Ragged:
        chosen = Ragged.zeros(self.lengths[rows])
        chosen.entities = None if self.entities is None else self.entities[rows]
        return chosen.with_items(self.items[self.starts[rows][chosen.rows] + chosen.positions])

    def head(self, count: int) -> Ragged:
        """The first `count` items of each row."""
        return self if self.lengths.max(initial=0) <= count else self.where(self.positions < count)

    def reversed(self) -> Ragged:
        """The last row first, and each row back to front. The entities are dropped."""
        return Ragged(self.items[::-1], self.lengths[::-1])

    def split(self) -> list[Array]:
        return [self.items[start : start + length] for start, length in zip(self.starts, self.lengths, strict=True)]

    def count(self, found: Array) -> Array:
        """For each row, how many of its items are `found`: a mask of shape (items,), or indices of items."""
        return np.bincount(self.rows[found], minlength=len(self))

    def mean(self, values: Array) -> Array:
        """For each row, the mean of its `values`, shape (items,). NaN for an empty row."""
        means: Array = np.bincount(self.rows, values, len(self)) / np.where(self.lengths, self.lengths, np.nan)
        return means

    def leading(self, found: Array) -> Array:
        """For each row, the length of the run of `found` items at its start."""
        counts, misses = self.lengths.copy(), np.flatnonzero(~found)
        first_misses = misses[np.diff(self.rows[misses], prepend=-1) != 0]
        counts[self.rows[first_misses]] = self.positions[first_misses]
        return counts

    def trailing(self, found: Array) -> Array:
        """For each row, the length of the run of `found` items at its end."""
        return self.reversed().leading(found[::-1])[::-1]

    def bits(self, key: int, indices: Array) -> Array:
        """64 random bits for each item. They depend only on its position and its row's `indices`, shape (rows,)."""
        return hashing.mix(hashing.mix(indices, key)[self.rows] + self.positions.astype(np.uint64))

    def uniforms(self, key: int, indices: Array) -> Array:
        """As `bits`, in [0, 1)."""
        return to_uniform(self.bits(key, indices))

    def distinct_rows(self) -> Array:
        """The rows that repeat no earlier one, in rising order."""
        hashes = np.zeros(len(self), np.uint64)
        np.add.at(hashes, self.rows, hashing.mix(hashing.mix(self.items) + self.positions.astype(np.uint64)))
        return np.sort(np.unique(hashes, return_index=True)[1])


def by_position(starts: Array, lengths: Array) -> Iterator[Array]:
    """The indices of all rows' first items, then of their second items, and so on: the steps of a Markov chain.

    The longest rows come first, so each step's rows are a prefix of those of the step before.

    >>> [step.tolist() for step in by_position(np.array([0, 1]), np.array([1, 3]))]
    [[1, 0], [2], [3]]
    """
    starts = starts[np.argsort(-lengths, kind="stable")]
    unfinished = len(lengths) - np.bincount(lengths).cumsum()[:-1]
    for position, rows in enumerate(unfinished.tolist()):
        yield starts[:rows] + position


def to_uniform(bits: Array) -> Array:
    """Random uint64 as float64 in [0, 1)."""
    return (bits >> np.uint64(12)).astype(np.float64) * 2.0**-52


def frequent_values(values: Array, entities: Array, min_entities: int) -> tuple[Array, Array]:
    """The values that at least `min_entities` different `entities` have, rising, and how often each occurs.

    Both arrays have the shape (items,).
    """
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    frequent = count_entities(codes, entities, len(distinct)) >= min_entities
    return distinct[frequent], counts[frequent]


def most_frequent(values: Array, entities: Array, min_entities: int, limit: int) -> Array:
    """At most `limit` of the `frequent_values`, the most frequent first."""
    found, counts = frequent_values(values, entities, min_entities)
    return np.take(found, np.argsort(-counts, kind="stable")[:limit])


def mode(values: Array) -> Any:
    """The most frequent value, as a Python scalar."""
    found, counts = np.unique(values, return_counts=True)
    return found.tolist()[counts.argmax()]


def index_in(values: Array, listed: Array, default: int = -1) -> Array:
    """For each of `values`, its first index in `listed`, or `default` if it is not there."""
    if not len(listed):
        return np.full(len(values), default)
    order = np.argsort(listed, kind="stable")
    found = order[np.searchsorted(listed[order], values).clip(0, len(listed) - 1)]
    return np.where(listed[found] == values, found, default)


def index_or_other(values: Array, listed: Array) -> Array:
    """As `index_in`, with one more index, `len(listed)`, for all values that are not listed."""
    return index_in(values, listed, len(listed))
