"""The values of a version 1 profile's features, from a sample of its mixture."""

from __future__ import annotations

import numpy as np

from ....randomness import hashing
from ....schema.blocks import Array
from ...stats.quantile_mapping import QuantileMap, noisy_pixels
from .profile import Feature, Version1Profile

#: What `Mixture.sample` gives: cells without noise, and the deviation of the noise for each.
Smooth = tuple[Array, Array]

# The steps' scratch arrays then stay in a core's cache, and their memory is used again.
_PIXELS_AT_ONCE = 1 << 15


class Synthesis:
    def __init__(self, profile: Version1Profile) -> None:
        if len(profile.calibration) < sum(len(feature.histograms) for feature in profile.features):
            raise ValueError("the calibration does not match the histograms")
        calibrations = iter(profile.calibration)
        self._shapers = {
            (feature.name, feature.is_axis): [QuantileMap(each, next(calibrations)) for each in feature.histograms]
            for feature in profile.features
        }

    def values(
        self,
        feature: Feature,
        smooth: Smooth,
        key: int,
        indices: Array,
        spread: Array | None,
        dtype: np.dtype[np.generic] | None,
    ) -> Array:
        """float64 values, or values of `dtype` where that comes for free."""
        shapers = self._shapers[feature.name, feature.is_axis]
        cells, deviation = (each[:, feature.cells] for each in smooth)
        if feature.scaling:
            height = max(1, _PIXELS_AT_ONCE // (cells.shape[1] if spread is None else len(spread)))
            tiles = (slice(top, top + height) for top in range(0, max(len(indices), 1), height))
            noisy = (noisy_pixels(cells[rows], deviation[rows], key, indices[rows], spread) for rows in tiles)
            return np.concatenate([shapers[0].pixels(tile, dtype) for tile in noisy])
        raw = cells + deviation * hashing.normal_quantile(hashing.unit(key, indices, cells.shape[1]))
        return np.stack([shaper.values(lane) for shaper, lane in zip(shapers, raw.T, strict=True)], axis=1)
