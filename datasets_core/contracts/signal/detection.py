"""Telling a signal from other arrays: it is autocorrelated along its time axis, and only along that."""

from __future__ import annotations

import math

import numpy as np

from ...schema.blocks import Array
from ..base.field import Field
from ..base.sample import WIDEST_VECTOR

MOST_CHANNELS = 256
# A shorter vector is a row of features. Beside channels, or with a length that varies, less will do.
_LEAST_LENGTH, _LEAST_LENGTH_WITH_CHANNELS = 16, 8
_ROWS, _STEPS = 256, 1024
# A tone can be unrelated to its next value, but not to all of the next three.
_NEAR = (1, 2, 3)
# Near values correlate by this much more than far ones. Unrelated ones never do in a few thousand pairs.
_LEAST_EXCESS = 0.2
# Masks, classes and one-hot vectors have fewer values than this.
_LEAST_VALUES = 17
# An array that is autocorrelated along both axes is an image, unless one is this many times as long as the other.
_IMAGE_ASPECT, _IMAGE_SIDE = 4, 8


def long_axes(field: Field) -> list[int]:
    """The axes that could be time: the one that varies, or else all but those of length 1, the longest first."""
    shape = field.column.shape
    axes = [axis for axis, length in enumerate(shape) if length != 1]
    varying = [axis for axis in axes if not isinstance(shape[axis], int)]
    if field.column.dtype.kind not in "iuf" or len(axes) > 2 or len(varying) > 1 or 0 in shape:
        return []
    ordered = varying or sorted(axes, key=lambda axis: (shape[axis], axis), reverse=True)
    return [axis for axis in ordered if channels_of(shape, axis) <= MOST_CHANNELS]


def channels_of(shape: tuple[object, ...], time: int) -> int:
    return math.prod(each for axis, each in enumerate(shape) if axis != time and isinstance(each, int))


def as_channels(row: Array, time: int) -> Array:
    """A matrix of channels and time."""
    moved = row.swapaxes(time, -1)
    return moved.reshape(math.prod(moved.shape[:-1]), moved.shape[-1])


def time_axis(field: Field) -> int:
    """The longer axis, unless values are autocorrelated only along the other."""
    axes = long_axes(field)
    return next((axis for axis in axes if _is_autocorrelated(field, axis)), axes[0])


def looks_like_a_signal(field: Field) -> bool:
    axes = [axis for axis in long_axes(field) if _is_autocorrelated(field, axis)]
    axes = axes or [axis for axis in long_axes(field)[:1] if _can_only_be_a_signal(field, axis)]
    if not axes or field.column.classes:
        return False
    rows = [as_channels(row, axes[0]) for row in field.values[:_ROWS]]
    if len(np.unique(np.concatenate([_middle(row).ravel() for row in rows]))) < _LEAST_VALUES:
        return False
    channels, length = rows[0].shape
    if field.column.variable:
        return True
    if channels == 1:
        return not _is_a_flat_image(_standardised(field, axes[0]))
    is_image = channels >= _IMAGE_SIDE and (len(axes) == 2 or field.column.dtype == np.uint8)
    return not is_image or bool(length >= _IMAGE_ASPECT * channels)


def _can_only_be_a_signal(field: Field, time: int) -> bool:
    """Too long for features, as noise may be, or a varying number of wide frames, as a spectrogram has."""
    shape, dtype = field.column.shape, field.column.dtype
    channels, length = channels_of(shape, time), shape[time]
    if isinstance(length, int):
        return channels <= 2 and length > WIDEST_VECTOR and (dtype.kind == "f" or dtype == np.int16)
    return dtype.kind == "f" and channels >= _LEAST_LENGTH


def _middle(row: Array) -> Array:
    """The middle steps of a row of shape (channels, time), since a recording often starts in silence."""
    return row[:, max((row.shape[1] - _STEPS) // 2, 0) :][:, :_STEPS]


def _is_autocorrelated(field: Field, time: int) -> bool:
    values = _standardised(field, time)
    channels, length = values.shape[1:]
    if length < (_LEAST_LENGTH if channels == 1 and not field.column.variable else _LEAST_LENGTH_WITH_CHANNELS):
        return False
    far = np.median([_correlation(values, lag) for lag in np.linspace(length / 4, length / 2, 5).astype(int)])
    # Features that share a cause correlate at any distance. In a signal, distance counts.
    near, doubt = np.array([_correlation(values, lag) for lag in _NEAR]), 3 / math.sqrt(values.size)
    # Where rows lie on very different levels, all correlations are nearly 1. What they lack of 1 still tells.
    return bool(np.abs(near - far).max() > _LEAST_EXCESS + doubt or 1 - near[0] < (0.4 - 3 * doubt) * (1 - far) - 1e-9)


def _standardised(field: Field, time: int) -> Array:
    """Shape (rows, channels, time), with NaN beyond a row's end and in its padding."""
    rows = [_middle(as_channels(row, time)) for row in field.values[:_ROWS]]
    values = np.full((len(rows), len(rows[0]), int(np.median([row.shape[1] for row in rows]))), np.nan)
    for place, row in zip(values, rows, strict=True):
        place[:, : row.shape[1]] = row[:, : place.shape[1]]
    if field.column.dtype.kind != "f":
        # Padding would make any tokens look alike.
        for run in (values, values[..., ::-1]):
            run[np.logical_and.accumulate(run == run[..., :1], axis=-1)] = np.nan
    known = np.isfinite(values)
    values[~known] = 0
    # One channel of one length may be features, each with its own level and scale.
    axes = (0,) if values.shape[1] == 1 and not field.column.variable and len(rows) >= _LEAST_VALUES else (0, 2)
    counts = np.maximum(known.sum(axes, keepdims=True), 1)
    centred = np.where(known, values - values.sum(axes, keepdims=True) / counts, 0)
    return np.where(known, centred / np.sqrt((centred**2).sum(axes, keepdims=True) / counts), np.nan)


def _correlation(values: Array, lag: int) -> float:
    """The autocorrelation at `lag`, as a median over time: a few related features do not make a signal."""
    first, second = values[..., :-lag], values[..., lag:]
    products = first * second
    squares = np.where(np.isnan(products), 0, first**2 + second**2).sum(axis=(0, 1)) / 2
    usable = squares > 0
    return float(np.median(np.nansum(products, axis=(0, 1))[usable] / squares[usable])) if usable.any() else 0.0


def _is_a_flat_image(values: Array) -> bool:
    """In a square image, the pixel below is a neighbour too, though a whole line lies between."""
    for colours in (1, 3):
        side = math.isqrt(values.shape[-1] // colours)
        if side >= _IMAGE_SIDE and side**2 * colours == values.shape[-1]:
            return any(
                _correlation(values, lag) > _correlation(values, lag // 2) + 0.3 for lag in (side, side * colours)
            )
    return False
