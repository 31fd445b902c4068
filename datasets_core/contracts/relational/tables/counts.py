"""The numbers of children that a twin's parents have."""

from __future__ import annotations

import numpy as np

from ....schema.blocks import Array
from .schema import Reference, Schema


def children_of_parents(schema: Schema, reference: Reference) -> Array:
    """For each parent, childless ones too, in rising order. They add up to the recorded rows."""
    assert reference.sizes is not None
    count = reference.parents
    quantiles = reference.sizes.histogram.quantile((np.arange(count) + 0.5) / count)
    sizes = _scaled_to(quantiles.clip(1).astype(np.int64), schema.children_in(reference), _most(schema, reference))
    childless = schema.by_name[reference.parent].rows - count if reference.parent else 0
    return np.concatenate([np.zeros(childless, np.int64), np.sort(sizes)])


def distance(first: Array, second: Array) -> tuple[float, int]:
    """The Kolmogorov-Smirnov distance between two samples of counts, and the count at which it lies."""
    values = np.union1d(first, second)
    below = [np.searchsorted(np.sort(each), values, "right") / len(each) for each in (first, second)]
    gaps = np.abs(below[0] - below[1])
    return float(gaps.max()), int(values[gaps.argmax()])


def _most(schema: Schema, reference: Reference) -> int:
    """Where pairs are unique, a user can rate each film only once."""
    others = [
        each.parents + each.orphan_keys + each.missing
        for each in schema.references_of(reference.table)
        if each.column == reference.unique_with or each.unique_with == reference.column
    ]
    return min([schema.children_in(reference), *others])


def _scaled_to(sizes: Array, total: int, most: int) -> Array:
    """Sizes from 1 to `most` that add up to `total`. A histogram blurs its tail, so the large ones change most."""
    sizes = sizes.clip(max=most)
    while lacking := total - int(sizes.sum()):
        room = most - sizes if lacking > 0 else sizes - 1
        if not room.any():
            raise ValueError("the numbers of children cannot add up to the rows of their table")
        weights = np.where(room > 0, sizes - sizes.min(), 0)
        weights = weights if weights.any() else np.sign(room)
        shares = np.diff(np.rint(weights.cumsum() / weights.sum() * abs(lacking)).astype(np.int64), prepend=0)
        sizes = sizes + np.sign(lacking) * np.minimum(shares, room)
    return sizes
