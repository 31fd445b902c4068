"""`AudioModel`: a Gaussian mixture over spectrograms and levels, which noise is shaped to."""

from __future__ import annotations

from functools import cached_property
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from ...randomness import hashing
from ...schema.blocks import Array
from ..signal.spectra import settled
from ..stats.mixture import Mixture
from .clips import CELLS, LENGTH, LEVEL
from .spectrogram import BANDS, STEPS, shaped_noise

Level = Annotated[float, Meta(ge=-30, le=30)]

# No band's amplitude is further from its clip's than this, as a logarithm.
_MOST_CELL = 10
# A long clip may be a short word and a pause. So of this many spectrograms, a row takes that of the nearest length.
_CANDIDATES, _ROWS_AT_ONCE = 40, 32


class AudioModel(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    """Without a mixture, a clip is white noise."""

    mixture: dict[str, Any] | None = None
    #: The range of the logarithm of a clip's root mean square.
    levels: tuple[Level, Level] = (-3.0, -3.0)
    #: Between any two channels.
    correlation: Annotated[float, Meta(ge=0, le=1)] = 0.0

    def cells(self, key: int, indices: Array, groups: Array | None, frames: Array) -> Array:
        """As `cells_of`, for rows with the numbers `indices`, the classes `groups` and so many frames, each (rows,)."""
        cells = np.zeros((len(indices), CELLS))
        if self.mixture is not None:
            for start in range(0, len(indices), _ROWS_AT_ONCE):
                rows = slice(start, start + _ROWS_AT_ONCE)
                cells[rows] = self._nearest_in_length(
                    key, indices[rows], None if groups is None else groups[rows], frames[rows]
                )
        cells[:, :LEVEL] = cells[:, :LEVEL].clip(-_MOST_CELL, _MOST_CELL)
        cells[:, LEVEL] = cells[:, LEVEL].clip(*self.levels)
        return cells

    def samples(self, cells: Array, channels: int, frames: int, rate: int, top_rate: int, key: int) -> Array:
        """One clip of float32 in -1..1, shape (channels, frames), from one row of `cells`."""

        def noise(source: int) -> Array:
            return shaped_noise(cells[:LEVEL].reshape(STEPS, BANDS), frames, rate, top_rate, hashing.key(key, source))

        samples = np.tile(noise(0), (channels, 1))
        if channels > 1 and self.correlation < 1:
            samples *= self.correlation**0.5
            for number, channel in enumerate(samples, 1):
                channel += (1 - self.correlation) ** 0.5 * noise(number)
        if samples.any():
            spread = np.sqrt(np.mean(np.square(samples), dtype=np.float64))
            samples *= np.float32(np.exp(float(settled(cells[LEVEL] - np.log(spread)))))
        return np.clip(samples, -1, 1, out=samples)

    def _nearest_in_length(self, key: int, indices: Array, groups: Array | None, frames: Array) -> Array:
        candidates = hashing.words(key, indices, _CANDIDATES).ravel()
        cells, deviations = self._mixture.sample(
            key, candidates, None if groups is None else groups.repeat(_CANDIDATES)
        )
        misses = np.abs(cells[:, LENGTH].reshape(-1, _CANDIDATES) - settled(np.log1p(frames))[:, None])
        kept = misses.argmin(axis=1) + _CANDIDATES * np.arange(len(indices))
        noise = hashing.normal_quantile(hashing.unit(hashing.key(key, "noise"), indices, CELLS))
        nearest: Array = cells[kept] + deviations[kept] * noise
        return nearest

    @cached_property
    def _mixture(self) -> Mixture:
        return Mixture(self.mixture or {}, CELLS)
