"""`Curve`: what a contract knows for sure of a distribution of numbers, and how two of them differ."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ....schema.blocks import Array
from ...stats.histogram import Histogram
from ...tabular.kinds.number import spelt
from ..checks.distributions import exact_places
from .shares import Shares, for_each_of, widest_gap

# A value that was a float32 in one recording and a float64 in the other agrees to this many digits.
_DIGITS = 7
# A unit is suspected if these quantiles have all grown or shrunk by this factor or more, and alike to the second.
_QUANTILES, _LEAST_FACTOR, _ALIKE = np.array([0.4, 0.65, 0.9]), 1.5, 1.25
# The larger a factor is, the less exactly the quantiles need agree on it: to this power of it.
_ALIKE_POWER = 0.1


@dataclass(frozen=True)
class Curve:
    """Two contracts have different knots, and nothing is known between knots. So a share is known only within bounds.

    Comparing the nearest bounds can miss a small change, but never makes one up.
    """

    #: The knots. For each, the share of values below it and the share up to it, or NaN where that was not counted.
    values: Array
    shares: Array
    #: The independent rows that it was measured in, and the share by which it may be off besides.
    rows: float
    slack: float = 0.0
    #: How far a value may lie from where the knots put it.
    blur: float = 0.0
    spell: Callable[[float], str] = spelt

    @staticmethod
    def of(histogram: Histogram, ends: tuple[float, float], rows: float, values: Array | None = None) -> Curve:
        """No value lay beyond `ends`. `values` stand for the histogram's own, where those are codes."""
        values = histogram.values if values is None else values
        shares, exact = np.full(len(histogram.shares), np.nan), exact_places(histogram)
        shares[exact] = histogram.shares[exact]
        low, high = min(ends[0], values[0]), max(ends[1], values[-1])
        return Curve(np.r_[low, values, high], np.r_[0, np.nan, shares, np.nan, 1], rows)

    @staticmethod
    def through(numbers: Array, rows: float, slack: float) -> Curve:
        """Of some finite numbers themselves."""
        values, counts = np.unique(numbers, return_counts=True)
        up_to = counts.cumsum()
        return Curve(values.astype(np.float64), np.c_[up_to - counts, up_to].ravel() / len(numbers), rows, slack)

    def scaled(self, factor: float, offset: float, blur: float) -> Curve:
        values, shares = (self.values, self.shares) if factor >= 0 else (self.values[::-1], 1 - self.shares[::-1])
        return replace(self, values=values * factor + offset, shares=shares, blur=blur)

    def share(self, points: Array, including: bool) -> Shares:
        """Of the values below each point, or up to it."""
        least = np.r_[0, np.fmax.accumulate(np.nan_to_num(self.shares, nan=0))]
        most = np.r_[np.fmin.accumulate(np.nan_to_num(self.shares, nan=1)[::-1])[::-1], 1]
        margin = self.blur + np.abs(points) * 10.0**-_DIGITS
        before = np.searchsorted(self.values, points - margin, "left")
        through = np.searchsorted(self.values, points + margin, "right")
        if self.blur:
            return Shares(least[2 * before], most[2 * through], self.rows, self.slack)
        # The place in `shares` of the count itself where a knot lies on the point, and otherwise that of the next one.
        on_a_knot = through > before
        place = np.where(on_a_knot, 2 * through - 1 if including else 2 * before, 2 * before)
        return Shares(least[place + on_a_knot], most[place], self.rows, self.slack)

    def mass(self, points: Array) -> Shares:
        """Of the values that are exactly each point."""
        below, up_to = self.share(points, False), self.share(points, True)
        return Shares(np.maximum(up_to.least - below.most, 0), up_to.most - below.least, self.rows, self.slack)

    def quantiles(self, shares: Array) -> Array:
        known = np.isfinite(self.shares)
        return np.asarray(np.interp(shares, self.shares[known], self.values.repeat(2)[known]))


def change(old: Curve, new: Curve, needed: float) -> str | None:
    """Words that follow the name of what has changed. None if only chance separates the two."""
    points = np.union1d(old.values, new.values)
    points = points[np.isfinite(points)]
    shift = widest_gap(_cumulative(old, points), _cumulative(new, points), needed)
    if shift and (factor := _common_factor(old, new)):
        was, now = (spelt(float(f"{each.quantiles(np.array([0.5]))[0]:.3g}")) for each in (old, new))
        return f"is about {factor:,.10g} times what it was: its median was near {was} and is near {now}."
    pile = widest_gap(old.mass(points), new.mass(points), for_each_of(len(points), needed))
    # A value that has gained rows is the likelier cause than one that has lost some.
    if pile and (not shift or (pile.has_grown and pile.size > shift.size / 2)):
        return f"is {new.spell(points[pile.place])} in {pile.now} of its values, but was in {pile.before}."
    if shift:
        including, place = divmod(shift.place, len(points))
        bound = f"{'at most' if including else 'below'} {new.spell(points[place])}"
        return f"is {bound} in {shift.now} of its values, but was in {shift.before}."
    return None


def _cumulative(curve: Curve, points: Array) -> Shares:
    below, up_to = curve.share(points, False), curve.share(points, True)
    return below._replace(least=np.r_[below.least, up_to.least], most=np.r_[below.most, up_to.most])


def _common_factor(old: Curve, new: Curve) -> float | None:
    before, now = old.quantiles(_QUANTILES), new.quantiles(_QUANTILES)
    if not before.all() or before[0] == before[-1] or new.blur or new.spell is not spelt:
        return None
    if (now / before <= 0).any():
        return None
    powers = np.log(now / before)
    power = float(np.median(powers))
    if abs(power) < np.log(_LEAST_FACTOR) or np.abs(powers - power).max() > np.log(_ALIKE) + _ALIKE_POWER * abs(power):
        return None
    return float(f"{np.exp(power):.{1 if abs(power) > np.log(500) else 2}g}")
