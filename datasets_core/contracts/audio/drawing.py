"""Spectrograms as images, for the report and for the command `show`."""

from __future__ import annotations

import numpy as np

from ...formats.codecs.audio import decode_bytes
from ...forms.nested.audio import is_encoded
from ...schema.blocks import Array
from ..base.excerpts import LEAST_RATE, MOST_CHANNELS, excerpts, holds_samples
from .clips import Clip, are_audible, measure
from .detection import LEAST_SECONDS

# The logarithms of the amplitudes that are shown as black and as white.
_BLACK, _WHITE = -8, 2


def as_images(measures: Array) -> Array:
    """uint8 squares with time across and the low bands at the bottom, shape (rows, bands, bands)."""
    grids = np.where(are_audible(measures)[:, None, None], measures["grid"], _BLACK).swapaxes(1, 2)[:, ::-1]
    grey: Array = np.rint(255 * ((grids - _BLACK) / (_WHITE - _BLACK)).clip(0, 1)).astype(np.uint8)
    return grey.repeat(grey.shape[1] // grey.shape[2], axis=2)


def image_of(cell: Array, rate: float) -> Array | None:
    """The spectrogram of a file's bytes, or of samples at `rate`, which is 0 if unknown. None if it is no clip."""
    if cell.ndim == 1 and cell.dtype == np.uint8 and is_encoded(cell[:16].tobytes()):
        if (found := decode_bytes(cell.tobytes())) is None:
            return None
        cell, rate = found[0], found[1].rate
    elif not (rate >= LEAST_RATE and cell.ndim in (1, 2) and holds_samples(cell.dtype)):
        return None
    frames = max(cell.shape)
    if frames < LEAST_SECONDS * rate or not 0 < cell.size <= MOST_CHANNELS * frames:
        return None
    samples = np.atleast_2d(np.moveaxis(excerpts(cell), cell.shape.index(frames), -1))
    image: Array = as_images(measure([Clip(samples, frames, int(rate))], 1, int(rate)))[0]
    return image
