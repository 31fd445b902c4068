"""A clip's coarse log-mel spectrogram over normalised time, and noise that has a given one."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from ..base.excerpts import EXCERPT_FRAMES, MOST_FRAMES
from ..signal.spectra import settled
from ..signal.waveforms import resampled

#: A spectrogram has so many steps, however long its clip is, and so many bands.
STEPS, BANDS = 16, 32
# Speech is about steady for this long.
_WINDOW_SECONDS = 0.032
# The power that a band has at least, as a share of the clip's: 80 dB less.
_FLOOR = 1e-8
_WINDOWS_AT_ONCE = 256


def spectrogram(samples: Array, rate: int, top_rate: int) -> Array:
    """Log amplitudes, shape (STEPS, BANDS), of samples of shape (channels, frames) whose mean square is 1.

    The bands reach to half of `top_rate`, and so mean the same in clips of any `rate`.
    """
    size = _window_size(rate)
    # No window may lie across two excerpts.
    hop = size if samples.shape[1] == MOST_FRAMES else size // 2
    if samples.shape[1] < size:
        samples = np.pad(samples, [(0, 0), (0, size - samples.shape[1])])
    windows = np.lib.stride_tricks.sliding_window_view(samples, size, axis=1)[:, ::hop]
    hann = _sine_window(size) ** 2
    powers = (np.abs(np.fft.rfft(windows * hann)) ** 2).mean(axis=0) / (hann @ hann)
    weights = _band_weights(rate, top_rate)
    bands = powers @ (weights / np.maximum(weights.sum(axis=0), 1e-9))
    logarithms: Array = np.log(resampled(bands.T, STEPS).T + _FLOOR) / 2
    return logarithms


def shaped_noise(grid: Array, frames: int, rate: int, top_rate: int, key: int) -> Array:
    """float32 noise, shape (frames,), whose `spectrogram` is about `grid`: overlap-added windows of random phase."""
    size = _window_size(rate)
    hop, weights = size // 2, _band_weights(rate, top_rate)
    count = -(-frames // hop) + 1
    steps = resampled(grid.T, count).T
    halves = np.zeros((count + 1, hop), np.float32)
    for start in range(0, count, _WINDOWS_AT_ONCE):
        numbers = np.arange(start, min(start + _WINDOWS_AT_ONCE, count))
        angles = hashing.unit32(key, numbers, hop + 1) * np.float64(2 * np.pi)
        spectra = np.exp(steps[numbers] @ weights.T + 1j * angles)
        windows = settled(np.fft.irfft(spectra, norm="ortho") * _sine_window(size))
        halves[numbers] += windows[:, :hop]
        halves[numbers + 1] += windows[:, hop:]
    return halves.ravel()[hop : hop + frames]


def _window_size(rate: int) -> int:
    return int(np.clip(2 ** round(np.log2(rate * _WINDOW_SECONDS)), 64, EXCERPT_FRAMES))


@lru_cache(maxsize=8)
def _sine_window(size: int) -> Array:
    """Its squares add up to 1 where windows overlap by half."""
    return np.sin(np.pi * (np.arange(size) + 0.5) / size)


@lru_cache(maxsize=16)
def _band_weights(rate: int, top_rate: int) -> Array:
    """Triangular mel filters, shape (frequencies, BANDS). Each frequency's weights add up to 1."""
    hertz = np.fft.rfftfreq(_window_size(rate), 1 / rate)
    places = (np.log1p(hertz / 700) / np.log1p(top_rate / 2 / 700)).clip(0, 1) * (BANDS - 1)
    weights: Array = (1 - np.abs(places[:, None] - np.arange(BANDS))).clip(0)
    return weights
