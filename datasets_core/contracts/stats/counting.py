"""Counting entities where a threshold would count rows.

`entities` holds, for each row, the number of the entity that it belongs to. None says that each row is its own.
"""

from __future__ import annotations

import numpy as np

from ...schema.blocks import Array


def first_of_each_entity(values: Array, entities: Array | None) -> Array:
    """The rows in which an entity has one of its values for the first time, in rising order.

    >>> first_of_each_entity(np.array([7, 7, 7, 8]), np.array([0, 0, 1, 1])).tolist()
    [0, 2, 3]
    """
    if entities is None or not len(values):
        return np.arange(len(values))
    numbers = np.unique(values, return_inverse=True)[1]
    return np.sort(np.unique(numbers * (int(entities.max()) + 1) + entities, return_index=True)[1])


def count_entities(bins: Array, entities: Array | None, size: int = 0) -> Array:
    """As `np.bincount(bins, minlength=size)`, but the rows that an entity has in one bin count once."""
    return np.bincount(bins[first_of_each_entity(bins, entities)], minlength=size)


def entities_among(rows: Array, entities: Array | None) -> int:
    """How many entities have a row where the mask `rows` is true."""
    return int(np.count_nonzero(rows)) if entities is None else len(np.unique(entities[rows]))


def rows_that_span(count: int, entities: Array | None) -> int:
    """The fewest rows that are sure to belong to `count` entities, whichever rows they are."""
    if entities is None:
        return count
    largest = np.sort(np.bincount(entities))[::-1][: count - 1]
    return max(int(largest.sum()) + 1, count)


def bounded_contributions(count: int, entities: Array | None, classes: Array | None, rows: int) -> tuple[Array, int]:
    """Rows to fit a model of each class to, and how many of them are sure to belong to `count` entities.

    No entity keeps more rows of a class than the median one has, so that a heavy entity cannot be a cluster by itself.
    """
    if entities is None or not rows:
        return np.arange(rows), count
    pairs = entities if classes is None else entities * (int(classes.max()) + 2) + classes + 1
    cells = np.unique(pairs, return_inverse=True)[1]
    most = int(np.median(np.bincount(cells)))
    return bounded_rows(cells, most), (count - 1) * most + 1


def bounded_rows(entities: Array, most: int) -> Array:
    """The first `most` rows of each entity, in rising order."""
    sizes, order = np.bincount(entities), _stable_order(entities)
    places = np.arange(len(entities)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return np.sort(order[places < most])


def repeated_pairs(numbers: Array) -> Array:
    """Each row whose number came before, and the last row before it that had it, shape (2, pairs). -1 is no number."""
    order, before = _stable_order(numbers + 1), np.full(len(numbers), -1)
    ordered = numbers[order]
    again = np.flatnonzero((ordered[1:] == ordered[:-1]) & (ordered[1:] >= 0))
    before[order[again + 1]] = order[again]
    later = np.flatnonzero(before >= 0)
    return np.array([later, before[later]])


def _stable_order(numbers: Array) -> Array:
    """Of integers from 0. NumPy sorts those of up to 16 bits by radix, in a tenth of the time."""
    return np.argsort(numbers.astype(np.min_scalar_type(int(numbers.max(initial=0)))), kind="stable")
