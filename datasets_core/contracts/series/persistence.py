"""`Persistence`: standard normal noise that is correlated over time within each of many series."""

from __future__ import annotations

import math
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from ...randomness import hashing
from ...schema.blocks import Array

Share = Annotated[float, Meta(ge=0, le=1)]

# Values this many half-lives apart count as independent.
_HALF_LIVES_TO_FORGET = 8
# The grid on which a persistence is fitted: shares of the variance, and half-lives in the shortest measured lag.
_SHARES = np.array([*np.arange(0, 0.9, 0.05), 0.9, 0.93, 0.96, 0.98, 0.99, 1])
_HALF_LIVES = 2.0 ** np.arange(-1, 6.5, 0.5)
_CDF_GRID = np.array([1e-7, 1e-5, *np.arange(1, 2048) / 2048, 1 - 1e-5, 1 - 1e-7])


class Persistence(Struct, frozen=True, array_like=True):
    """The sum of a constant for each series, a first-order autoregression, and white noise with what is left."""

    #: Their shares of the variance.
    constant: Share = 0.0
    autoregressive: Share = 0.0
    #: In periods.
    half_life: Annotated[float, Meta(gt=0, le=2**40)] = 1.0

    @classmethod
    def fit(cls, lags: Array, correlations: Array, weights: Array) -> Persistence:
        """The nearest to some autocorrelations, by weighted least squares. All three arrays have shape (lags,)."""
        grid = np.array(np.meshgrid(_SHARES, _SHARES, _HALF_LIVES * lags.min())).reshape(3, -1, 1)
        constant, autoregressive, half_life = grid = grid[:, (grid[0] + grid[1] <= 1 + 1e-9)[:, 0]]
        misses = np.square(constant + autoregressive * 0.5 ** (lags / half_life) - correlations) @ weights
        return cls(*(float(f"{each:.3g}") for each in grid[:, misses.argmin(), 0]))

    def noise(self, key: int, series: Array, periods: Array) -> Array:
        """The value of each series, given by its number, in a period. Both arrays have shape (rows,)."""
        streams = hashing.mix(series, key)
        white = max(1 - self.constant - self.autoregressive, 0)
        noise: Array = math.sqrt(self.constant) * _normal(streams, np.zeros_like(periods), 0)
        noise += math.sqrt(white) * _normal(streams, periods, 1)
        if self.autoregressive:
            noise += math.sqrt(self.autoregressive) * self._autoregression(streams, periods)
        return noise

    def _autoregression(self, streams: Array, periods: Array) -> Array:
        """By midpoint displacement, which reaches any period without simulating those before it.

        Each round draws the middle of an interval given its ends, and goes on with the half that holds the period.
        """
        width = 2 ** max(math.ceil(math.log2(_HALF_LIVES_TO_FORGET * self.half_life)), 0)
        start = periods - periods % width
        left, right = _normal(streams, start, 2), _normal(streams, start + width, 2)
        while width > 1:
            width //= 2
            near = round(0.5 ** (width / self.half_life), 12)
            middle = near * (left + right) / (1 + near**2)
            middle += math.sqrt((1 - near**2) / (1 + near**2)) * _normal(streams, start + width, 2)
            is_later = periods >= start + width
            left, right = np.where(is_later, middle, left), np.where(is_later, right, middle)
            start = start + width * is_later
        return left


def normal_cdf(values: Array) -> Array:
    """The inverse of `hashing.normal_quantile`, by interpolation. It lies strictly between 0 and 1."""
    return np.interp(values, hashing.normal_quantile(_CDF_GRID), _CDF_GRID)


def _normal(streams: Array, periods: Array, part: int) -> Array:
    return hashing.normal_quantile(hashing.unit(part, streams ^ hashing.mix(periods), 1)[:, 0])
