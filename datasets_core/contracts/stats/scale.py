"""Three encodings of a single value as a model's input: normal scores, standardised values and levels."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from .histogram import Histogram

#: Beyond the most common categories, all count as one level.
MOST_LEVELS = 256
# The ranks 0 and 1 have no normal score. This one's is 3.5.
_LEAST_RANK = 2e-4
_GRID = (np.arange(512) + 0.5) / 512


class Scale:
    """Each encoding takes codes of shape (rows,), in which NaN is a missing value."""

    def __init__(self, histogram: Histogram) -> None:
        self.histogram = histogram

    def scores(self, codes: Array) -> Array:
        """Rank-based normal scores. A missing value scores 0."""
        scores = np.interp(codes, self.histogram.values, self._knot_scores)
        scores[np.isnan(codes)] = 0
        return scores

    def standardised(self, codes: Array) -> Array:
        """Standard deviations from the mean, clipped to the histogram's ends. A missing value is 0."""
        mean, deviation = self._moments
        values: Array = (codes.clip(self.histogram.values[0], self.histogram.values[-1]) - mean) / deviation
        values[np.isnan(codes)] = 0
        return values

    def levels(self, codes: Array) -> Array:
        """0 for a missing value, 1 for any uncommon one, and from 2 on the `common` ones in their order."""
        knots = np.minimum(np.searchsorted(self.histogram.values, codes), len(self.histogram.values) - 1)
        levels = np.where(self.histogram.values[knots] == codes, self._knot_levels[knots], 1)
        levels[np.isnan(codes)] = 0
        return levels

    @property
    def level_count(self) -> int:
        return len(self.common) + 2

    @cached_property
    def common(self) -> Array:
        """The numbers of the knots that rows lie exactly on, the heaviest first."""
        masses = self.histogram.masses
        return np.argsort(-masses.round(9), kind="stable")[: min(MOST_LEVELS, np.count_nonzero(masses))]

    @cached_property
    def _knot_levels(self) -> Array:
        levels = np.ones(len(self.histogram.values), np.intp)
        levels[self.common] = np.arange(2, self.level_count)
        return levels

    @cached_property
    def _knot_scores(self) -> Array:
        ranks = (self.histogram.shares[::2] + self.histogram.shares[1::2]) / 2
        return hashing.normal_quantile(ranks.clip(_LEAST_RANK, 1 - _LEAST_RANK))

    @cached_property
    def _moments(self) -> tuple[float, float]:
        """Of an even grid of quantiles, or of the two ends where nearly all rows have one value."""
        values = self.histogram.quantile(_GRID)
        largest = float(np.abs(self.histogram.values).max()) or 1.0
        deviation = (values / largest).std() or np.ptp(self.histogram.values / largest) / 20
        # Rounded, since the last bits of a sum differ between NumPy versions.
        mean, deviation = (float(f"{each:.12g}") * largest for each in ((values / largest).mean(), deviation))
        return mean, deviation or 1.0
