"""Long clips of audio are held as excerpts, so that a sample of fixed memory has hundreds of them and not a few."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ...schema import blocks
from ...schema.blocks import Array

#: Of a longer clip, this many frames are held: evenly spaced excerpts of `EXCERPT_FRAMES` each.
MOST_FRAMES, EXCERPT_FRAMES = 2**17, 2048
#: More channels than this are the bands of a spectrogram, or sensors.
MOST_CHANNELS = 8
#: In hertz. Slower signals are a sensor's.
LEAST_RATE, MOST_RATE = 4000, 768_000

_RATE_NAMES = {"sample_rate", "sampling_rate", "samplerate", "frame_rate", "framerate", "rate", "sr", "fs"}
_USUAL_RATES = (8000, 11_025, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000, 96_000)


def rate_columns(columns: Mapping[str, Array]) -> list[str]:
    """The columns that hold sampling rates of audio, going by their names or, as in a tuple, by their values."""

    def holds_rates(name: str, values: Array) -> bool:
        if values.ndim != 1 or values.dtype.kind not in "iuf":
            return False
        if name.rpartition(".")[2].lower() in _RATE_NAMES:
            return bool(LEAST_RATE <= np.median(values) <= MOST_RATE)
        return bool(np.isin(values, _USUAL_RATES).all())

    return [name for name, values in columns.items() if holds_rates(name, values)]


def holds_samples(dtype: np.dtype[np.generic]) -> bool:
    return dtype.kind == "f" or dtype in (np.int16, np.int32)


def excerpts(clip: Array) -> Array:
    """A clip with at most `MOST_FRAMES` along its longest axis. Any other array is returned as it is."""
    frames = max(clip.shape)
    if frames <= MOST_FRAMES or clip.size > MOST_CHANNELS * frames or not holds_samples(clip.dtype):
        return clip
    starts = np.linspace(0, frames - EXCERPT_FRAMES, MOST_FRAMES // EXCERPT_FRAMES).astype(np.intp)
    kept = clip.take((starts[:, None] + np.arange(EXCERPT_FRAMES)).ravel(), clip.shape.index(frames))
    if np.isfinite(kept).all() and not np.isfinite(clip).all():
        # A single NaN spoils a model, so it must not be missed.
        kept.flat[0] = np.nan
    return kept


def excerpted(column: Array) -> tuple[Array, Array]:
    """A column of one or two axes with its long clips as excerpts, and each row's real shape."""
    rows, shapes = [excerpts(row) for row in column], np.array([row.shape for row in column], np.int64)
    return blocks.ragged(rows) if blocks.is_ragged(column) else np.array(rows), shapes
