"""`Cdf`: a cumulative distribution function, exact if it comes from rows, and within bounds if from a histogram."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ...schema.blocks import Array
from ..stats.histogram import Histogram
from .significance import Shares


@dataclass(frozen=True)
class Cdf:
    #: Rising, shape (knots,).
    knots: Array
    #: Bounds on the share of values below the first knot, up to it, below the second and so on. Shape (2 * knots,).
    least: Array
    most: Array
    #: How many values it was measured in, and the share by which it may be off besides chance.
    count: float
    slack: float = 0.0
    #: How far a value may lie from where the knots put it: in all, and as a part of itself.
    blur: float = 0.0
    precision: float = 0.0
    #: Each row's number or NaN, shape (rows,). Empty for a histogram.
    numbers: Array = field(default_factory=lambda: np.empty(0))

    @staticmethod
    def of_numbers(numbers: Array) -> Cdf | None:
        """The empirical distribution of the finite `numbers`, shape (rows,). None if there are none."""
        is_finite = np.isfinite(numbers)
        if not is_finite.any():
            return None
        knots, counts = np.unique(numbers[is_finite].astype(np.float64), return_counts=True)
        up_to = counts.cumsum()
        shares = np.c_[up_to - counts, up_to].ravel() / up_to[-1]
        return Cdf(knots, shares, shares, int(up_to[-1]), numbers=np.where(is_finite, numbers, np.nan))

    @staticmethod
    def of_histogram(histogram: Histogram, ends: tuple[float, float], count: float, knots: Array | None = None) -> Cdf:
        """No value lay beyond `ends`, which become knots. `knots` stand for the histogram's, where those are codes."""
        knots = histogram.values if knots is None else knots
        # A histogram's own ends may lie inside the extremes, and a knot without a count may hide a rare value.
        is_exact = np.repeat(True, len(histogram.shares))
        is_exact[1::2] = histogram.masses > 0
        is_exact[-2] &= histogram.masses[-1] > 0
        is_exact[[0, -1]] = False
        least = np.r_[0, 0, np.where(is_exact, histogram.shares, 0), 0, 1]
        most = np.r_[0, 1, np.where(is_exact, histogram.shares, 1), 1, 1]
        knots = np.r_[min(ends[0], knots[0]), knots, max(ends[1], knots[-1])]
        return Cdf(knots, np.maximum.accumulate(least), np.minimum.accumulate(most[::-1])[::-1], count)

    def scaled(self, factor: float, offset: float) -> Cdf:
        """Of `factor * value + offset`."""
        if factor >= 0:
            return replace(self, knots=self.knots * factor + offset)
        least, most = 1 - self.most[::-1], 1 - self.least[::-1]
        return replace(self, knots=self.knots[::-1] * factor + offset, least=least, most=most)

    def cumulative(self, points: Array, inclusive: bool | Array) -> Shares:
        """The share of the values below each of the finite `points`, or up to it."""
        margin = self.blur + np.abs(points) * self.precision
        below = 2 * np.searchsorted(self.knots, points - margin, "left")
        through = 2 * np.searchsorted(self.knots, points + margin, "right")
        # Place i of these holds the bounds on the values that lie between share i - 1 and share i.
        least, most = np.r_[0, self.least], np.r_[self.most, 1]
        if self.blur:
            return Shares(least[below], most[through], self.count, self.slack)
        on_a_knot = through > below
        place = np.where(on_a_knot & inclusive, through - 1, below)
        return Shares(least[place + on_a_knot], most[place], self.count, self.slack)

    def beyond(self, end: float, side: str) -> Shares:
        """The share of the values that are strictly "below" or "above" a finite number."""
        shares = self.cumulative(np.array([end]), side == "above")
        return shares._replace(least=1 - shares.most, most=1 - shares.least) if side == "above" else shares

    def mass(self, points: Array) -> Shares:
        """The share of the values that are exactly each point."""
        below, up_to = self.cumulative(points, False), self.cumulative(points, True)
        return below._replace(least=np.maximum(up_to.least - below.most, 0), most=up_to.most - below.least)

    def quantiles(self, shares: Array) -> Array:
        is_known = self.least == self.most
        return np.asarray(np.interp(shares, self.least[is_known], self.knots.repeat(2)[is_known]))
