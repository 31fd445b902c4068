"""Choosing about so many rows in whole groups, such as all the visits of some patients."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..schema.blocks import Array
from .corners import Corner
from .covering.set_cover import cover

#: With one group, code that mixes groups up would pass.
LEAST_GROUPS = 2


def whole_groups(sizes: Array, count: int, corners: Mapping[Corner, Array]) -> Array:
    """The numbers of some groups, which are taken until they have `count` rows, and are at least `LEAST_GROUPS`.

    `sizes` are their rows, in the order of their tickets.
    """
    # A group that would fill the sample alone comes last.
    order = np.argsort(sizes > count, kind="stable")
    room = count

    def admit(group: int, is_essential: bool) -> bool:
        nonlocal room
        if room <= 0 or not (is_essential or sizes[group] <= room):
            return False
        room -= sizes[group]
        return True

    def filled(kept: list[int]) -> Array:
        groups: Array = np.concatenate([np.array(kept, np.int64), order[~np.isin(order, kept)]])
        return groups[: max(int(np.searchsorted(sizes[groups].cumsum(), count)) + 1, LEAST_GROUPS)]

    small_first = {
        corner: groups[np.argsort(sizes[groups] > count, kind="stable")] for corner, groups in corners.items()
    }
    return filled(cover(small_first, set(filled([]).tolist()), count, lambda group: int(sizes[group]), admit))
