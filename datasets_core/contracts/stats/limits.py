"""The two ranges of a number: the usual one, which chance may leave, and the allowed one, which it does not."""

from __future__ import annotations

import math

import numpy as np

from ...schema.blocks import Array
from .knots import rounded

#: The least and the greatest value. None is no end.
Range = tuple[float | None, float | None]

# A tail is judged by this many of its rows, and fewer values in all than the second figure give no firm limit.
_TAIL_ROWS, _ROWS_FOR_A_LIMIT = 20, 80
# A limit lies this many times as far from the median as the largest value. Real tables hold lone values at 15 times.
_REACH = 20
# Where the top twentieth of the rows is no wider than a flat distribution's, the values have a ceiling near by.
_REACH_OF_A_CEILING, _ROWS_FOR_A_CEILING = 4, 400
# A heavy tail gets the limit that it passes this many times less often than it passes its largest recorded value.
_RARITY = 1e6
# The largest value is itself the limit if the counts before it promise this many rows beyond it, and there are none.
_ROWS_OF_A_CLIFF = 150
# But only where it ends a short scale, or is a usual end. A popular 60 among other values may well be passed.
_STEPS_OF_A_SCALE, _NATURAL_ENDS = 11, (0, 1, 100, 255)
# A tail that thins out evenly gets this many of its own widths further once in 160,000 times.
_WIDTHS_TO_ZERO = 12
# Amounts such as prices reach this many times further above their median than below it, since zero holds them in.
_SKEW_OF_AN_AMOUNT = 2


def usual_range(ordered: Array, low: float, high: float, min_rows: int) -> tuple[float, float]:
    """Round numbers about all values, from `low` to `high`, of which `ordered` is a sample. They keep their sign."""
    span = high - low if len(ordered) >= min_rows else 3 * max(high - low, abs(low), abs(high))
    return 0.0 - _usual_top(-ordered[::-1], -low, span, min_rows), _usual_top(ordered, high, span, min_rows)


def _usual_top(ordered: Array, top: float, span: float, min_rows: int) -> float:
    if top == 0 or _rows_at(ordered, top) >= min_rows:
        return top
    # Strictly beyond the top, which few rows share and so must not be stored.
    end = rounded(top + span / 100, span / 3, direction=1)
    if top < 0 <= end:
        return -(10.0 ** math.ceil(math.log10(-top) - 1.01))
    return end if math.isfinite(end) else top


def allowed_range(ordered: Array, low: float, high: float, may_grow: bool) -> Range:
    """Limits that a single row may not pass. Values that `may_grow`, as a series does, have no ceiling."""
    if len(ordered) < _ROWS_FOR_A_LIMIT:
        return None, None
    # A count that was never below 1 may still be 0.
    least = _limit(-ordered[::-1], -low, has_ceiling=not may_grow and low <= 0)
    greatest = _limit(ordered, high, has_ceiling=not may_grow and high >= 0)
    if low >= 0 and _stops_at_zero(ordered):
        least = min(0.0, least or 0.0)
    return None if least is None else 0.0 - least, greatest


def _limit(ordered: Array, top: float, has_ceiling: bool) -> float | None:
    middle = float(ordered[len(ordered) // 2])
    on_top = _rows_at(ordered, top)
    if has_ceiling and on_top < len(ordered) and (top in _NATURAL_ENDS or _is_a_scale(ordered)):
        before = _rows_at(ordered, ordered[-on_top - 1])
        if on_top * min(on_top / before, 1) >= _ROWS_OF_A_CLIFF:
            return top
    tail = ordered[ordered > middle][-_TAIL_ROWS - 1 :] - middle
    if len(tail) <= _TAIL_ROWS:
        return None
    # Hill's estimate of how heavy a tail is, about 0.1 for a bell curve and 1 for incomes, and two standard errors.
    heaviness = float(np.log(tail[1:] / tail[0]).mean()) * (1 + 2 / math.sqrt(_TAIL_ROWS))
    reach = max(_REACH, _RARITY ** min(heaviness, 3))
    is_flat = top - ordered[-len(ordered) // 20] < 0.15 * (top - middle) and on_top < len(ordered) / 20
    if has_ceiling and is_flat and len(ordered) >= _ROWS_FOR_A_CEILING:
        reach = _REACH_OF_A_CEILING
    distance = (top - middle) * reach
    limit = rounded(middle + distance, distance, direction=1)
    return limit if math.isfinite(limit) else None


def _is_a_scale(ordered: Array) -> bool:
    """Whether the values are a few whole numbers in a row, as marks out of five are."""
    values = np.unique(ordered)
    return len(values) <= _STEPS_OF_A_SCALE and bool((np.diff(values) == 1).all())


def _stops_at_zero(ordered: Array) -> bool:
    """Whether values that were never negative never will be: they crowd against zero, or end far above it."""
    low, middle, high = ordered[0], ordered[len(ordered) // 2], ordered[-1 - len(ordered) // 100]
    if low == ordered[-1]:
        return bool(low > 0)
    width = float((ordered[_TAIL_ROWS] - ordered[:_TAIL_ROWS]).mean())
    is_far = low >= _WIDTHS_TO_ZERO * width
    is_crowded = ordered[len(ordered) // 10] - low < 0.3 * (middle - low) and len(ordered) >= _ROWS_FOR_A_CEILING
    return bool(is_far or is_crowded or high - middle > _SKEW_OF_AN_AMOUNT * (middle - low))


def _rows_at(ordered: Array, value: float) -> int:
    return int(np.searchsorted(ordered, value, "right") - np.searchsorted(ordered, value))
