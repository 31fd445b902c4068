"""`Spread`: a recorded distribution of numbers, and the three ways in which other numbers can depart from it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....schema.blocks import Array
from ...base.baseline import Extent
from ...base.profile import Entry
from ...stats.histogram import Histogram
from .batch import Batch, percent

# No value counts as stuck before it has this share of the rows.
_LEAST_STUCK = 0.02
# Numbers that differ by this part of themselves differ by rounding alone.
_ROUNDING = 1e-6


class Departure(NamedTuple):
    words: str
    #: The rows that show it, if any can be singled out.
    rows: Array | None = None


@dataclass
class Spread:
    batch: Batch
    entry: Entry
    histogram: Histogram
    extent: Extent
    #: The words for a number on the histogram's scale.
    spell: Callable[[float], str]
    slack: float = 0.0

    @property
    def rows(self) -> float:
        return self.extent.present * self.batch.profile.sampled

    def strays(self, numbers: Array, low: float, high: float, spell: Callable[[float], str]) -> Departure | None:
        """Too many beyond the range that held all recorded numbers. NaN is no number, here and below."""
        rows = int(np.isfinite(numbers).sum())
        size = max((abs(end) for end in (low, high) if math.isfinite(end)), default=0.0)
        margin = _ROUNDING * min(size, high - low or math.inf)
        for side, end, beyond in (("below", low, numbers < low - margin), ("above", high, numbers > high + margin)):
            if self.batch.is_beyond_chance(self.entry, int(beyond.sum()), rows, self.rows):
                words = f"is {side} its usual range, which ends at {spell(end)}, in {self.batch.rows(beyond)}"
                return Departure(f"{words}: more than chance explains.", beyond)
        return None

    def stuck(self, numbers: Array) -> Departure | None:
        """One value that far more rows have than did before, while the others keep their proportions or are gone."""
        values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
        rows = int(counts.sum())
        often = counts >= max(_LEAST_STUCK * rows, 2)
        if not often.any():
            return None
        values, shares, worth = values[often], counts[often] / rows, self.entry.independent(rows)
        knots = np.minimum(np.searchsorted(self.histogram.values, values), len(self.histogram.values) - 1)
        listed = np.where(self.histogram.values[knots] == values, self.histogram.masses[knots], 0)
        recorded = self.batch.share(self.entry, np.maximum(listed, self.extent.pile / self.rows), self.rows, self.slack)
        # Any of the values that could have such a share might have been the one.
        evidence = np.where(shares > recorded.value, recorded.evidence(shares, worth) + np.log(shares), 0)
        worst = int(evidence.argmax())
        if evidence[worst] <= self.batch.needed:
            return None
        share = recorded._replace(value=float(np.asarray(recorded.value)[worst]))
        limits = self.batch.limits(share, worth, self.batch.needed - math.log(shares[worst]))
        if share.value > listed[worst]:
            limits = limits.replace("but ", "but at most ", 1)
        words = f"is {self.spell(values[worst])} in {percent(shares[worst])} of its values, {limits}"
        return Departure(words, numbers == values[worst])

    def shifted(self, numbers: Array) -> Departure | None:
        """The share of the values up to some knot has moved."""
        ordered = np.sort(numbers[np.isfinite(numbers)])
        places = exact_places(self.histogram)
        if not len(ordered) or not len(places):
            return None
        counts = np.stack([np.searchsorted(ordered, self.histogram.values, side) for side in ("left", "right")], axis=1)
        found, worth = counts.ravel()[places] / len(ordered), self.entry.independent(len(ordered))
        recorded = self.batch.share(self.entry, self.histogram.shares[places], self.rows, self.slack)
        evidence = recorded.evidence(found, worth)
        if evidence.max() <= self.batch.needed:
            return None
        # Of the sure differences the largest says most.
        worst = int(np.where(evidence > self.batch.needed, np.abs(found - recorded.value), 0).argmax())
        knot, including = divmod(int(places[worst]), 2)
        limits = self.batch.limits(recorded._replace(value=float(self.histogram.shares[places[worst]])), worth)
        bound = f"{'at most' if including else 'below'} {self.spell(self.histogram.values[knot])}"
        return Departure(f"is {bound} in {percent(found[worst])} of its values, {limits}")


def exact_places(histogram: Histogram) -> Array:
    """The places in `Histogram.shares` that hold what was counted.

    The two ends may lie inside the extremes, and a knot with no count of its own may hide a rare value.
    """
    exact = np.repeat(True, len(histogram.shares))
    exact[1::2] = histogram.masses > 0
    exact[-2] &= histogram.masses[-1] > 0
    exact[[0, -1]] = False
    return np.flatnonzero(exact)


def largest_pile(histogram: Histogram, numbers: Array) -> int:
    """`Extent.pile` of some numbers."""
    values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    return int(counts[~np.isin(values, histogram.values[histogram.masses > 0])].max(initial=0))
