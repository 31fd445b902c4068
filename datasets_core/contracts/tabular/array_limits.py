"""Checks of all values of an array column, whatever their position, for the kinds whose line has "allowed"."""

from __future__ import annotations

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from ..base.field import Field
from ..base.violations import Violation
from ..stats.grid import as_numbers
from ..stats.limits import Range


def beyond_limits(field: Field, allowed: Range | None) -> dict[Violation, Array]:
    """`Kind.violations` of the limits. Text counts as its length, and a time in the unit of its type."""
    if allowed is None:
        return {}
    rows = [numbers[np.isfinite(numbers)].astype(np.float64) for numbers in map(as_numbers, field.values)]
    # A limit is stored in its shortest form, which a float32 misses by its own rounding.
    rounding = float(np.finfo(field.column.dtype).eps) if field.column.dtype.kind in "fc" else 0.0
    (low, high), violations = allowed, {}
    if low is not None:
        least = np.array([row.min(initial=np.inf) for row in rows])
        below = Violation("below_limit", f"has values below its limit of {low:.15g}")
        violations[below] = least < low - rounding * abs(low)
    if high is not None:
        greatest = np.array([row.max(initial=-np.inf) for row in rows])
        above = Violation("above_limit", f"has values above its limit of {high:.15g}")
        violations[above] = greatest > high + rounding * abs(high)
    return violations


def sampled_values(field: Field, allowed: Range | None) -> dict[str, Array]:
    """`Kind.summaries`: one value of each row from a random position, so that they follow the histogram of all."""
    if allowed is None:
        return {}
    places = hashing.mix(np.arange(len(field))).tolist()
    rows = zip(map(as_numbers, field.values), places, strict=True)
    values = [row.flat[place % row.size] if row.size else np.nan for row, place in rows]
    return {"sampled value": np.array(values, np.float64)}
