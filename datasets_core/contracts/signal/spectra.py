"""The power of a run of values in bands of frequency, and noise that has a given power."""

from __future__ import annotations

from functools import cache

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array

# Transforms differ in their last bits between machines and batch sizes. Rounding to this grid takes those away.
_GRID = 2.0**20


def settled(values: Array) -> Array:
    """Rounded to a fine grid, so that they are the same on every machine."""
    rounded: Array = np.rint(values * _GRID) / _GRID
    return rounded


def band_edges(length: int, most: int) -> list[float]:
    """Where bands meet, as shares of the highest frequency. Slow waves get narrower bands, of three waves or more."""
    waves = np.unique(np.rint(np.linspace(0, 1, most + 1)[1:-1] ** 2.5 * length / 3)) * 3
    edges: list[float] = (waves[(waves > 0) & (waves < length - 1)] / length).round(6).tolist()
    return edges


def band_powers(values: Array, edges: list[float]) -> Array:
    """The periodogram of the last axis, averaged in each band. For white noise, that is its variance."""
    length = values.shape[-1]
    # With its mirror image, a run ends where it starts. A jump there would look like noise.
    powers = np.abs(np.fft.rfft(np.concatenate([values, values[..., ::-1]], axis=-1))[..., :length]) ** 2 / (2 * length)
    starts = np.searchsorted(np.arange(length) / length, [0, *edges]).clip(0, length - 1)
    means: Array = np.add.reduceat(powers, starts, axis=-1) / np.maximum(np.diff(starts, append=length), 1)
    return means


def coloured_noise(
    amplitudes: Array, edges: list[float], length: int, key: int, indices: Array, mixing: Array | None
) -> Array:
    """Random-phase noise, shape (rows, channels, length), from amplitudes of shape (rows, channels, bands)."""
    rows, channels, _ = amplitudes.shape
    # Longer than the row, so that its end does not lead back to its start.
    size = 2 ** (length + length // 8).bit_length()
    waves = size // 2 + 1
    phases = hashing.words(key, indices, -(-channels * waves // 8)).view(np.uint8)[:, : channels * waves]
    spectrum = _phasors().take(phases).reshape(rows, channels, waves)
    if mixing is not None:
        spectrum = (mixing @ spectrum.view(np.float64)).view(np.complex128)
    spectrum *= amplitudes.take(np.searchsorted(edges, np.arange(waves) / (waves - 1), "right"), axis=-1)
    return settled(np.fft.irfft(spectrum, size, norm="ortho")[..., :length])


@cache
def _phasors() -> Array:
    """A point on the unit circle for each value of a byte."""
    angles = np.arange(256) * (np.pi / 128)
    points: Array = settled(np.cos(angles)) + 1j * settled(np.sin(angles))
    return points
