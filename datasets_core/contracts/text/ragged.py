"""`Ragged`: rows of differing length, laid end to end so that NumPy can work on all of them at once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array


@dataclass(eq=False)
class Ragged:
    items: Array
    lengths: Array
    #: As `Field.entities`.
    entities: Array | None = None

    @staticmethod
    def of(rows: Array) -> Ragged:
        """Of a matrix, or of a ragged column of vectors."""
        if rows.dtype != object:
            return Ragged(rows.ravel(), np.full(len(rows), rows.shape[1]))
        filled = [row for row in rows if len(row)]
        return Ragged(np.concatenate(filled or [np.empty(0, np.int64)]), np.array([len(row) for row in rows], np.int64))

    @staticmethod
    def blank(lengths: Array) -> Ragged:
        return Ragged(np.zeros(int(lengths.sum()), np.int64), lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def starts(self) -> Array:
        starts: Array = self.lengths.cumsum() - self.lengths
        return starts

    @cached_property
    def rows(self) -> Array:
        """Each item's row."""
        return np.arange(len(self)).repeat(self.lengths)

    @property
    def owners(self) -> Array:
        """Each item's entity, which is what a threshold counts."""
        return self.rows if self.entities is None else self.entities[self.rows]

    @cached_property
    def places(self) -> Array:
        """How many items stand before each in its row."""
        places: Array = np.arange(len(self.items)) - self.starts[self.rows]
        return places

    @cached_property
    def remaining(self) -> Array:
        """How many items stand after each in its row."""
        remaining: Array = self.lengths[self.rows] - 1 - self.places
        return remaining

    def holding(self, items: Array) -> Ragged:
        return Ragged(items, self.lengths, self.entities)

    def where(self, kept: Array) -> Ragged:
        """All rows, with some of their items."""
        return Ragged(self.items[kept], self.count(kept), self.entities)

    def take(self, rows: Array) -> Ragged:
        chosen = Ragged.blank(self.lengths[rows])
        chosen.entities = None if self.entities is None else self.entities[rows]
        return chosen.holding(self.items[self.starts[rows][chosen.rows] + chosen.places])

    def count(self, found: Array) -> Array:
        """For each row, how many of its items are `found`."""
        return np.bincount(self.rows[found], minlength=len(self))

    def mean(self, values: Array) -> Array:
        """For each row, the mean of its items' `values`. NaN if it has none."""
        means: Array = np.bincount(self.rows, values, len(self)) / np.where(self.lengths, self.lengths, np.nan)
        return means

    def leading(self, found: Array) -> Array:
        """For each row, how many items are `found` before the first that is not."""
        counts, misses = self.lengths.copy(), np.flatnonzero(~found)
        firsts = misses[np.diff(self.rows[misses], prepend=-1) != 0]
        counts[self.rows[firsts]] = self.places[firsts]
        return counts

    def trailing(self, found: Array) -> Array:
        """For each row, how many items are `found` after the last that is not."""
        return Ragged(self.items[::-1], self.lengths[::-1]).leading(found[::-1])[::-1]

    def head(self, count: int) -> Ragged:
        """The first `count` items of each row."""
        return self if self.lengths.max(initial=0) <= count else self.where(self.places < count)

    def split(self) -> list[Array]:
        return [self.items[start : start + length] for start, length in zip(self.starts, self.lengths, strict=True)]

    def bits(self, key: int, indices: Array) -> Array:
        """64 random bits for each item, which depend only on its place and on its row's entry in `indices`."""
        return hashing.mix(hashing.mix(indices, key)[self.rows] + self.places.astype(np.uint64))

    def units(self, key: int, indices: Array) -> Array:
        return as_units(self.bits(key, indices))

    def first_copies(self) -> Array:
        """The rows that repeat no earlier one."""
        hashes = np.zeros(len(self), np.uint64)
        np.add.at(hashes, self.rows, hashing.mix(hashing.mix(self.items) + self.places.astype(np.uint64)))
        return np.sort(np.unique(hashes, return_index=True)[1])


def as_units(bits: Array) -> Array:
    """Values from 0 up to, but not including, 1."""
    return (bits >> np.uint64(12)).astype(np.float64) * 2.0**-52


def shared(values: Array, rows: Array, min_rows: int) -> tuple[Array, Array]:
    """The values that at least `min_rows` different rows or entities have, and how often each occurs."""
    order = np.argsort(rows, kind="stable")
    order = order[np.argsort(values[order], kind="stable")]
    values, rows = values[order], rows[order]
    new_value = np.ones(len(values), bool)
    new_value[1:] = values[1:] != values[:-1]
    new_row = new_value | (np.diff(rows, prepend=-1) != 0)
    numbers = new_value.cumsum() - 1
    enough = np.bincount(numbers[new_row]) >= min_rows
    return values[new_value][enough], np.bincount(numbers)[enough]


def most_common(values: Array, rows: Array, min_rows: int, most: int) -> Array:
    """At most `most` of the `shared` values, the most frequent first."""
    found, counts = shared(values, rows, min_rows)
    return np.take(found, np.argsort(-counts, kind="stable")[:most])


def mode(values: Array) -> Any:
    """The most frequent of some values."""
    found, counts = np.unique(values, return_counts=True)
    return found.tolist()[counts.argmax()]


def positions(values: Array, listed: Array) -> Array:
    """Where each value stands in `listed`, and -1 if nowhere."""
    if not len(listed):
        return np.full(len(values), -1)
    order = np.argsort(listed, kind="stable")
    found = order[np.searchsorted(listed[order], values).clip(0, len(listed) - 1)]
    return np.where(listed[found] == values, found, -1)
