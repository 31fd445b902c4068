"""All that recording and checks see of clips: a few measures, and a spectrogram."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...schema.blocks import Array
from .spectrogram import BANDS, STEPS, spectrogram

#: The logarithm of the root mean square below which a clip is silent: a thirtieth of a step of 24 bits.
SILENCE = -19.0
#: The places of a clip's level and length among its cells, after the spectrogram, and the number of cells.
LEVEL, LENGTH, CELLS = range(STEPS * BANDS, STEPS * BANDS + 3)
_DECIBELS = 20 / np.log(10)
# Samples this near their clip's peak may have been cut off, if there are more than any clip has.
_NEAR_PEAK, _USUAL_PEAKS = 0.995, 4

#: One record for each clip.
MEASURES = np.dtype(
    [
        ("frames", "f8"),  # NaN for a file that cannot be decoded, as are the level and the two after it.
        ("encoding", "O"),
        ("level", "f8"),  # The logarithm of the root mean square.
        ("clipped", "f8"),  # The share of samples near the peak.
        ("correlation", "f8"),  # Of the first channel and the last.
        ("grid", "f4", (STEPS, BANDS)),
    ]
)


class Clip(NamedTuple):
    #: Shape (channels, frames), and only excerpts of a long clip. Full scale is 1.
    samples: Array
    frames: int
    rate: int
    #: Of a file: its format, subtype, rate and channels, as in "WAV PCM_16 8000 1".
    encoding: str = ""


def measure(clips: Iterable[Clip | None], count: int, top_rate: int) -> Array:
    """The `MEASURES` of `count` clips, shape (count,). Only one clip is held at a time."""
    found = np.zeros(count, MEASURES)
    for row, clip in enumerate(clips):
        found[row] = _measured(clip, top_rate) if clip else (np.nan, "", np.nan, np.nan, np.nan, 0)
    return found


def are_audible(measures: Array) -> Array:
    audible: Array = measures["level"] > SILENCE
    return audible


def cells_of(measures: Array) -> Array:
    """Each clip's flattened spectrogram, its level and the logarithm of its frames, shape (rows, CELLS)."""
    grids = measures["grid"].reshape(-1, STEPS * BANDS)
    return np.nan_to_num(np.column_stack([grids, measures["level"], np.log1p(measures["frames"])]))


def features_of(cells: Array) -> Array:
    """What a quick model learns from: the spectrogram at half its resolution, shape (rows, STEPS * BANDS / 4)."""
    grids = (cells[:, :LEVEL] + cells[:, LEVEL, None]).reshape(-1, STEPS // 2, 2, BANDS // 2, 2)
    features: Array = grids.mean(axis=(2, 4)).reshape(len(cells), STEPS * BANDS // 4)
    return features


def summaries_of(measures: Array) -> dict[str, Array]:
    """Under titles that complete "its ... has changed"."""
    grids = measures["grid"].astype(np.float64)
    amplitudes = np.exp(grids) / np.exp(grids).sum(axis=(1, 2), keepdims=True)
    of_sound = {
        "share of samples at the peak": measures["clipped"],
        "spectral centroid": amplitudes.sum(axis=1) @ np.linspace(0, 1, BANDS),
        "level of the highest frequencies in dB": grids[:, :, -2:].mean(axis=(1, 2)) * _DECIBELS,
        "centre in time": amplitudes.sum(axis=2) @ np.linspace(0, 1, STEPS),
    }
    found = {title: np.where(are_audible(measures), values, np.nan) for title, values in of_sound.items()}
    # Or the rounding errors of clips that were normalised would be compared.
    return {
        title: values.round(3) for title, values in ({"loudness in dB": measures["level"] * _DECIBELS} | found).items()
    }


def _measured(clip: Clip, top_rate: int) -> tuple[object, ...]:
    samples = np.where(np.isfinite(clip.samples), clip.samples, 0).astype(np.float64)
    spread = float(np.sqrt(np.mean(samples**2))) if samples.size else 0.0
    if spread <= np.exp(SILENCE):
        return clip.frames, clip.encoding, SILENCE, 0, np.nan, 0
    samples /= spread
    clipped = max(np.sum(np.abs(samples) >= _NEAR_PEAK * np.abs(samples).max()) - _USUAL_PEAKS, 0) / samples.size
    correlation = np.mean(samples[0] * samples[-1]) if len(samples) > 1 else np.nan
    grid = spectrogram(samples, clip.rate, top_rate)
    return clip.frames, clip.encoding, np.log(spread), clipped, correlation, grid
