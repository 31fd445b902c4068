"""Fitting a `Histogram` so that it holds no value which only a few rows have."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np
from msgspec import Struct

from ...schema.blocks import Array
from .counting import first_of_each_entity
from .histogram import Histogram

#: Shares are stored as whole parts of this.
PARTS = 100_000
# Whole numbers with enough neighbours this near are a dense range, in which one value tells nothing about a row.
_DENSE_GAP = 4
# Where booleans and the narrow integer types end, as sizes. A column with missing values has lost its type.
_ENDS_OF_TYPES = (1, 2**7 - 1, 2**7, 2**8 - 1, 2**15 - 1, 2**15, 2**16 - 1, 2**31 - 1, 2**31, 2**32 - 1)


class Knots(Struct, frozen=True, dict=True, array_like=True):
    """A histogram as a contract stores it: at each value, the parts that lie since the last one and on it."""

    values: list[int | float]
    before: list[int]
    on: list[int]
    whole: bool

    def __post_init__(self) -> None:
        if not len(self.values) == len(self.before) == len(self.on) or min(self.before + self.on, default=-1) < 0:
            raise ValueError("a histogram needs two shares, neither negative, for each of its values")
        if not any(self.before + self.on):
            raise ValueError("a histogram is empty")

    @cached_property
    def histogram(self) -> Histogram:
        parts = np.array([self.before, self.on], np.float64).T.cumsum()
        shares = parts / parts[-1]
        document = {"values": self.values, "below": shares[::2], "up_to": shares[1::2]}
        return Histogram(document, np.dtype(np.int64 if self.whole else np.float64))

    @property
    def frequent(self) -> list[int | float]:
        """The values on which rows lie. The other knots are round numbers between rows."""
        return [value for value, share in zip(self.values, self.on, strict=True) if share]

    def without(self, knots: Array) -> Knots:
        """The distribution of the rows that lie on none of the numbered knots. Itself, if there are no others."""
        on = np.array(self.on)
        on[knots] = 0
        return Knots(self.values, self.before, on.tolist(), self.whole) if on.any() or any(self.before) else self


def fit_knots(
    numbers: Array, whole: bool, min_rows: int, steps: int = 40, most_exact: int = 128, entities: Array | None = None
) -> Knots:
    """A histogram of finite `numbers`, with about `steps` knots besides the `most_exact` most common values.

    With `entities`, the knots are placed as if each entity had each of its values once. The shares count rows.
    """
    rows = np.sort(numbers.astype(np.float64))
    if not len(rows):
        return Knots([0], [0], [PARTS], whole)
    ordered = rows if entities is None else np.sort(numbers[first_of_each_entity(numbers, entities)].astype(np.float64))
    distinct, counts = np.unique(ordered, return_counts=True)
    common = np.flatnonzero(counts >= min_rows)
    exact = distinct[common[np.argsort(-counts[common], kind="stable")[:most_exact]]]
    values = np.sort(exact)
    if len(exact) < len(distinct):
        rest = ordered[~np.isin(ordered, exact)]
        inner = np.union1d(exact, _between(rest, distinct, whole, min_rows, steps))
        ends = -_end(-ordered[::-1], -inner[::-1], whole, min_rows), _end(ordered, inner, whole, min_rows)
        values = np.union1d(inner, ends)
    below, up_to = (np.searchsorted(ordered, values, side) for side in ("left", "right"))
    # The rows of a rare value that a knot happens to hit are spread, as if the knot had missed it.
    neighbours = np.searchsorted(ordered, values + _DENSE_GAP, "right") - np.searchsorted(ordered, values - _DENSE_GAP)
    keeps_its_rows = (up_to - below >= min_rows) | (whole & (neighbours >= min_rows))
    below, up_to = (np.searchsorted(rows, values, side) for side in ("left", "right"))
    up_to = np.where(keeps_its_rows, up_to, below)
    below[0], up_to[-1] = 0, len(rows)
    if len(values) > 1:
        up_to[0] = up_to[0] if keeps_its_rows[0] else 0
        below[-1] = below[-1] if keeps_its_rows[-1] else len(rows)
    bounds = np.rint(np.stack([below, up_to], axis=1).ravel() * (PARTS / len(rows))).astype(int)
    parts = np.diff(bounds, prepend=0)
    stored = [int(value) for value in values.tolist()] if whole else values.tolist()
    return Knots(stored, parts[::2].tolist(), parts[1::2].tolist(), whole)


def rounded(value: float, resolution: float, direction: int = 0) -> float:
    """`value` to the nearest multiple of the power of ten at or below `resolution`, or the next one up (1) or down."""
    if not 0 < resolution < math.inf or not abs(value) / resolution < 1e15:
        return value
    digits = -math.floor(math.log10(resolution))
    nearest = round(value, digits)
    return nearest if (nearest - value) * direction >= 0 else round(nearest + direction * 10.0**-digits, digits)


def _between(rest: Array, distinct: Array, whole: bool, min_rows: int, steps: int) -> Array:
    """Round numbers that cut `rest` into even parts of at least `min_rows`, and into finer ones near its ends."""
    steps = min(steps, len(rest) // min_rows)
    if steps < 2:
        return np.empty(0)
    cuts = [len(rest) * step // steps for step in range(1, steps)]
    # Or one far outlier would stretch a whole step's worth of values.
    tail = cuts[0] // 3
    while tail >= min_rows:
        cuts, tail = [tail, *cuts, len(rest) - tail], tail // 3
    middles = rest[np.array(cuts) - 1] / 2 + rest[cuts] / 2
    gaps = np.diff(middles, prepend=distinct[0], append=distinct[-1])
    resolutions = np.maximum(np.minimum(gaps[:-1], gaps[1:]) / 10, 1 if whole else 0)
    knots = np.array([rounded(*pair) for pair in zip(middles.tolist(), resolutions.tolist(), strict=True)])
    inside: Array = knots[(distinct[0] < knots) & (knots < distinct[-1])]
    return inside


def _end(ordered: Array, inner: Array, whole: bool, min_rows: int) -> float:
    """The last knot: the largest value if it is common, and otherwise a round one that keeps the tail's mean."""
    top = float(ordered[-1])
    if len(ordered) - np.searchsorted(ordered, top) >= min_rows:
        return top
    least = 1.0 if whole else 0.0
    if not len(inner):
        # So few rows that any figure near them would give one away. But it keeps their sign, and fits their type.
        end = rounded(top + least, max(top - float(ordered[0]), abs(top) / 10, least) or 1, direction=1)
        return float(min([end, *(limit for limit in ((0, *_ENDS_OF_TYPES) if whole else (0,)) if limit >= top)]))
    last = float(inner[-1])
    reach = min(2 * (float((ordered[ordered > last] / len(ordered[ordered > last])).sum()) - last), top - last)
    resolution = max(reach / 3, least)
    end = rounded(last + reach, resolution, direction=-1)
    if end >= top:
        end = rounded(top - resolution, resolution, direction=-1)
    return max(end, last)
