"""Single values as the features of a regression."""

from __future__ import annotations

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
