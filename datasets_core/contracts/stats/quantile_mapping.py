"""Quantile mapping: from a model's raw values, with noise added, to values that follow a histogram."""

from __future__ import annotations

from functools import cache, cached_property

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from .histogram import Histogram
from .subsampling import subsample

#: A calibration is the quantiles of a twin's raw cells at this many steps.
CALIBRATION_STEPS = 96
#: The shares of those quantiles: closer together near the ends, where a distribution's shape changes fastest.
CALIBRATION_SHARES = np.array(
    [(step / CALIBRATION_STEPS) ** 2 * (3 - 2 * step / CALIBRATION_STEPS) for step in range(CALIBRATION_STEPS + 1)]
).round(9)

# Sixteen steps for each level of a byte, so that the table's own rounding does not show.
_TABLE_STEPS = 4096
_CALIBRATION_VALUES = 500_000


def noisy_pixels(cells: Array, deviation: Array, key: int, indices: Array, spread: Array | None = None) -> Array:
    """The cells with their noise, as float32. `spread` names the cell of each position of a larger image."""
    cells = cells.astype(np.float32)
    if spread is not None:
        cells, deviation = cells.take(spread, axis=1), deviation.take(spread, axis=1)
    noise = byte_noise(key, indices, cells.shape[1])
    noise *= deviation
    cells += noise
    return cells


def byte_noise(key: int, indices: Array, width: int) -> Array:
    """Standard normal float32 values. A byte of randomness is enough for a pixel, and eight times cheaper."""
    pairs = hashing.words(key, indices, -(-width // 8)).view(np.uint16)
    noise: Array = _pairs_of_normals().take(pairs, mode="clip").view(np.float32)[:, :width]
    return noise


def fit_calibration(raw: Array) -> Array:
    """The quantiles of raw cells at `CALIBRATION_SHARES`."""
    ordered = np.sort(subsample(raw.ravel(), _CALIBRATION_VALUES)).astype(np.float64)
    knots: Array = np.interp(CALIBRATION_SHARES * (len(ordered) - 1), np.arange(len(ordered)), ordered)
    # Wider at the ends, so that a value beyond those seen here is not flattened onto the last one.
    knots[[0, -1]] += np.array([-0.1, 0.1]) * (knots[-1] - knots[0])
    return knots


class QuantileMap:
    """Gives each raw cell the value that has the same rank in `histogram` as the cell has in `calibration`."""

    def __init__(self, histogram: Histogram, calibration: Array) -> None:
        self._histogram, self._calibration = histogram, calibration

    def values(self, raw: Array) -> Array:
        return self._histogram.quantile(np.interp(raw, self._calibration, CALIBRATION_SHARES))

    def pixels(self, raw: Array, dtype: np.dtype[np.generic] | None = None) -> Array:
        """As `values`, through a table where the values are few. They are of `dtype` where that comes for free."""
        if not self._histogram.discrete and (dtype is None or dtype.itemsize > 1):
            return self.values(raw)
        low, high = self._calibration[0], self._calibration[-1]
        steps = (raw - np.float32(low)) * np.float32(_TABLE_STEPS / (high - low))
        return self._table.astype(dtype or np.float64).take(steps.astype(np.intp), mode="clip")

    @cached_property
    def _table(self) -> Array:
        low, high = self._calibration[0], self._calibration[-1]
        return self.values(low + (high - low) * (np.arange(_TABLE_STEPS) + 0.5) / _TABLE_STEPS)


@cache
def _pairs_of_normals() -> Array:
    """For each two bytes, their float32 values as one word. Looking up pairs takes half the time."""
    normals = hashing.normal_quantile((np.arange(256) + 0.5) / 256).astype(np.float32)
    return normals.take(np.arange(1 << 16).astype(np.uint16).view(np.uint8)).view(np.uint64)
