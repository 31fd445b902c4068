"""A distribution as a few knots, each with the share of values below it and the share up to it.

A value that many rows have is a knot whose two shares differ. Between knots, values are spread evenly.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...schema.blocks import Array


class Histogram:
    def __init__(self, document: Mapping[str, Any], dtype: np.dtype[Any]) -> None:
        self.dtype, self.whole = dtype, dtype.kind not in "fc"
        values = np.array(list(map(float, document["values"])))
        # A float32 such as 1/255 was stored in its shortest form, and has to become the same number again.
        self.values: Array = values if self.whole else values.astype(_real(dtype)).astype(np.float64)
        #: The share below the first knot, up to it, below the second, and so on.
        self.shares: Array = np.array([document["below"], document["up_to"]], np.float64).T.ravel()
        rising = (np.diff(self.shares) >= 0).all() and (np.diff(self.values) >= 0).all()
        if not len(values) or len(self.shares) != 2 * len(values) or not rising:
            raise ValueError("a histogram's values and shares do not rise together")

    @property
    def masses(self) -> Array:
        """The share of values that are exactly each knot."""
        masses: Array = self.shares[1::2] - self.shares[::2]
        return masses

    @property
    def discrete(self) -> bool:
        """Whether every value is a knot."""
        return bool((self.shares[1:-1:2] == self.shares[2::2]).all())

    def quantile(self, unit: Array) -> Array:
        """The inverse of the cumulative distribution, at shares between 0 and 1."""
        if not self.whole:
            return np.interp(unit, self.shares, self.values.repeat(2))
        edges = (self.values[:, None] + [-0.499, 0.499]).ravel()
        whole: Array = np.rint(np.interp(unit, self.shares, edges))
        return whole

    def rank(self, values: Array) -> Array:
        """The share of values below each of `values`, counting half of those equal to it. NaN ranks in the middle."""
        knot = np.minimum(np.searchsorted(self.values, values), len(self.values) - 1)
        between = np.interp(values, self.values.repeat(2), self.shares)
        ranks = np.where(self.values[knot] == values, (self.shares[2 * knot] + self.shares[2 * knot + 1]) / 2, between)
        return np.where(np.isfinite(values), ranks, 0.5)


def distance(histogram: Histogram, values: Array) -> float:
    """The Kolmogorov-Smirnov distance between the finite `values` and the histogram, measured at its knots."""
    ordered = np.sort(values[np.isfinite(values)])
    if not len(ordered):
        return 0.0
    counts = np.stack([np.searchsorted(ordered, histogram.values, side) for side in ("left", "right")], axis=1)
    return float(np.abs(counts.ravel() / len(ordered) - histogram.shares).max())


def _real(dtype: np.dtype[Any]) -> np.dtype[Any]:
    real: np.dtype[Any] = np.finfo(dtype).dtype
    return real if real.itemsize < 8 else np.dtype(np.float64)
