"""Which classes of boxes or of a mask a contract may name, and when a check may take them for all that there are."""

from __future__ import annotations

import numpy as np

from ...schema.blocks import Array

# The background, and the values that losses are usually told to ignore.
_CONVENTIONAL = (0, 255, -1, -100)
# Class numbers this near each other are a dense range, in which one more tells nothing about a row.
_DENSE_GAP = 4
# Where a class is in fewer rows than this, other data is likely to hold classes that the sample lacks.
_RARE = 3


def may_be_named(values: Array, rows: Array, min_rows: int) -> Array:
    """Which of the distinct numbers `values` may be stored, given how many `rows` hold each. Both have shape (n,).

    Those are the common ones, the conventional ones, and rare ones in a dense range of common or small ones.
    """
    named: Array = (rows >= min_rows) | np.isin(values, _CONVENTIONAL)
    whole = np.flatnonzero(values % 1 == 0)
    whole = whole[np.argsort(values[whole])]
    for run in np.split(whole, np.flatnonzero(np.diff(values[whole]) > _DENSE_GAP) + 1):
        named[run] = named[run].any() or (np.abs(values[run]) <= _DENSE_GAP).any()
    return named


def are_all_known(named: Array, rows: Array) -> bool:
    """Whether every class is stored, and none is so rare that other data is likely to hold further ones."""
    return bool(named.all() and rows.min(initial=_RARE) >= _RARE and len(rows))
