"""Single values as the features of a regression."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from ...schema.blocks import Array
from .table import Table

#: Only this many of a category's `Table.levels` get a feature.
ONE_HOT_LEVELS = 64
_MOST_DEVIATIONS = 16


def input_rows(table: Table, name: str, by_rank: bool = False) -> Array:
    """A field as features, shape (features, rows): a category one-hot, and a number standardised.

    With `by_rank`, a number counts as its normal score.
    """
    kind = table.scalar(name)
    if kind.unordered:
        return np.asarray(table.levels(name) == np.arange(min(kind.scale.level_count, ONE_HOT_LEVELS))[:, None])
    values = table.scores(name) if by_rank else table.standardised(name)
    return values.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)[None]


def design_matrix(table: Table, names: list[str]) -> Array:
    """The `input_rows` of some fields as float32, shape (rows, features). Only one field's are held twice at a time."""
    kinds = map(table.scalar, names)
    ends = np.cumsum([0, *(min(kind.scale.level_count, ONE_HOT_LEVELS) if kind.unordered else 1 for kind in kinds)])
    features = np.empty((ends[-1], len(table)), np.float32)
    for name, (start, end) in zip(names, pairwise(ends), strict=True):
        features[start:end] = input_rows(table, name)
    return features.T
