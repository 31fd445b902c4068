"""Choosing about so many rows in whole groups, such as all the visits of some patients."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..randomness import hashing
from ..schema.blocks import Array

#: With one group, code that mixes groups up would pass.
LEAST_GROUPS = 2


def whole_groups(keys: Sequence[Array], count: int, seed: int, wanted: Sequence[Array] = ()) -> Array:
    """The ascending numbers of the rows of some groups, which are taken until they have `count` rows.

    A group's turn depends on its key and the seed alone, so splits that share groups keep the same ones.

    Args:
        keys: The columns that name each row's group, each of shape (rows,).
        count: Is passed by less than one group, unless it takes more to have `LEAST_GROUPS`.
        seed: Another seed gives other groups.
        wanted: Sets of row numbers. As far as `count` allows, each has a row in the result.

    >>> whole_groups([np.array(list("abcabcabc"))], 5, seed=0).size
    6
    """
    tickets = np.zeros(len(keys[0]), np.uint64)
    for column in keys:
        texts = list(map(str, column.tolist()))
        known = {text: hashing.key(seed, text) for text in set(texts)}
        tickets = hashing.mix(tickets ^ np.array([known[text] for text in texts], np.uint64))
    groups = np.unique(tickets, return_inverse=True)[1]
    sizes = np.bincount(groups)
    # A group that would fill the subset alone comes last.
    turns = np.argsort(np.argsort(sizes > count, kind="stable"))
    needed: list[int] = []
    for holders in (groups[rows] for rows in wanted if len(rows)):
        if not np.isin(holders, needed).any():
            needed.append(int(holders[turns[holders].argmin()]))
    turns[needed] = np.arange(-len(needed), 0)
    order = np.argsort(turns)
    taken = max(int(np.searchsorted(sizes[order].cumsum(), count)) + 1, LEAST_GROUPS)
    return np.flatnonzero(np.isin(groups, order[:taken]))
