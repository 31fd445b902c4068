"""Fitting a panel's clock: the grid of its times, and those of them that enough groups share to be stored."""

from __future__ import annotations

import math

import numpy as np

from ...schema.blocks import Array
from ..base.column_model import QuantityModel
from ..base.field import Field
from ..series import ticks as grids
from ..series.ticks import Ticks
from ..stats.knots import rounded
from ..tabular.kinds.time import DAY, Time

_LONGEST_CALENDAR = 4000
# A calendar serves if this share of the rows lie on its moments.
_ON_THE_CALENDAR = 0.98
# A column restates the time if a straight line misses it by less than this part of its rise in one tick.
_MOST_MISS = 0.05


def fit_grid(kind: QuantityModel, field: Field) -> tuple[Ticks, bool]:
    """The grid on which a column's values lie, and whether it is of local time, as days are and hours are not."""
    amounts = np.unique(kind.amounts(field))
    if not isinstance(kind, Time):
        is_whole = not (amounts % 1).any()
        even = None if is_whole else grids.even_numbers(amounts)
        return even or grids.whole_steps(amounts, "number", kind.least_change or 1e-3), False
    if kind.duration:
        return grids.whole_steps(amounts, "time", 1.0), False
    local = np.unique(kind.local_time(field))
    is_local = bool(kind.zone) and not np.ptp(local % DAY)
    return grids.calendar_steps(local if is_local else amounts), is_local


def fit_calendar(ticks: Array, groups: int, min_groups: int) -> tuple[int, list[int]]:
    """The first tick and, where all groups skip the same ticks, the intervals between those that they have.

    `ticks` has shape (rows,). No group has one twice, so a tick's rows count its groups. One that fewer than
    `min_groups` have is not stored.
    """
    moments, holders = np.unique(ticks, return_counts=True)
    shared, first = moments[holders >= min_groups], int(moments[0])
    if holders[0] < min_groups and first not in (0, 1):
        first = int(rounded(first, max(np.ptp(moments) / 10, 1), direction=-1))
    is_calendar = 1 < len(shared) <= _LONGEST_CALENDAR and np.isin(ticks, shared).mean() >= _ON_THE_CALENDAR
    # Where groups have their own dates, as customers do, a list of them all would be long and tell nothing.
    if is_calendar and 4 * np.median(holders) >= groups and (np.diff(shared) > 1).any():
        return int(shared[0]), np.diff(shared).tolist()
    return first, []


def straight_line(amounts: Array, elapsed: Array) -> tuple[float, float] | None:
    """The start and the slope, if some amounts rise evenly with the ticks `elapsed`. Both have shape (rows,)."""
    if not np.isfinite(amounts).all() or not np.ptp(amounts) or len(np.unique(elapsed)) < 3:
        return None
    slope, start = np.polyfit(elapsed, amounts, 1)
    if np.abs(start + slope * elapsed - amounts).max() > _MOST_MISS * abs(slope):
        return None
    # The rounded digits of 1/12 would drift.
    is_a_fraction = abs(slope) < 1 and math.isclose(1 / slope, round(1 / slope), rel_tol=1e-4)
    return round(float(start), 4) + 0.0, 1 / round(1 / slope) if is_a_fraction else float(f"{slope:.9g}")
