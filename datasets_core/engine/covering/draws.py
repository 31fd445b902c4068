"""The fair draw around the rows that cover the corners, with each class in its share.

It takes the lowest tickets (bottom-k sampling), so a sample changes only where the data does.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ...schema.blocks import Array
from ..corners import Corner
from ..operations.strata import earlier_equals
from .set_cover import cover

#: With so many rows for each class, the rarest gets two, since a stratified split refuses a class of one.
_ROWS_FOR_PAIRS = 20
# A class's quota lies among twice as many of its lowest tickets and this many more, but for a chance of about 1e-9.
_SPARE_TICKETS = 40


def rows_by_class(
    tickets: Array, classes: Array, count: int, corners: Mapping[Corner, Array], eligible: Array | None = None
) -> Array:
    """The numbers of `count` rows, with each class in its share.

    Args:
        tickets: Distinct uniform uint64, shape (rows,).
        classes: Each row's, numbered from 0, shape (rows,).
        count: At most all rows.
        corners: As `cover` takes them.
        eligible: The only rows that can be had, if not all can.
    """
    sizes = np.bincount(classes)
    quotas = _quotas(sizes, count)
    if eligible is None:
        limits = (2 * quotas + _SPARE_TICKETS) / sizes * 2.0**64
        eligible = np.flatnonzero(tickets <= limits[classes])
    eligible = eligible[np.argsort(tickets[eligible])]
    reserved, least = np.zeros_like(quotas), int(len(sizes) <= count)

    def admit(row: int, is_essential: bool) -> bool:
        own = classes[row]
        if reserved[own] == quotas[own]:
            spare = quotas - np.maximum(reserved, least)
            if not is_essential or spare.max() <= 0:
                return False
            quotas[spare.argmax()] -= 1
            quotas[own] += 1
        reserved[own] += 1
        return True

    def filled(kept: list[int]) -> Array:
        rows: Array = np.concatenate([np.array(kept, np.int64), eligible[~np.isin(eligible, kept)]])
        is_over_quota = earlier_equals(classes[rows]) >= quotas[classes[rows]]
        chosen: Array = rows[np.argsort(is_over_quota, kind="stable")[:count]]
        return chosen

    drawn = set(filled([]).tolist())
    # Where another class would have to give up a row, a holder whose own class has room is better.
    roomy_first = {
        corner: rows[np.argsort(quotas[classes[rows]] == 0, kind="stable")] for corner, rows in corners.items()
    }
    return filled(cover(roomy_first, drawn, count, lambda _: 1, admit))


def _quotas(sizes: Array, count: int) -> Array:
    """Shares rounded by largest remainder. If they go round, a class that would have too few takes from the largest."""
    quotas, remainders = np.divmod(sizes * count, sizes.sum())
    quotas[np.argsort(-remainders, kind="stable")[: count - quotas.sum()]] += 1
    least = np.minimum(sizes, 2 if count >= _ROWS_FOR_PAIRS * len(sizes) else int(count >= len(sizes)))
    for _ in range(np.maximum(least - quotas, 0).sum()):
        quotas[quotas.argmax()] -= 1
    raised: Array = np.maximum(quotas, least)
    return raised
