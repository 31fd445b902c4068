"""What learners and checks see of signals. All are on a scale of about 1."""

from __future__ import annotations

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from ..base.field import Field
from ..evaluation.learners import linear
from .spectra import band_powers
from .waveforms import Waveforms, resampled

OUTLINE_POINTS, _STANDARD_ERRORS = 16, 3.5
_FEATURE_POINTS, _FEATURE_CELLS, _FEATURE_BANDS = 64, 192, 32
_QUANTILES = np.array([0, 0.1, 0.3, 0.5, 0.7, 0.9, 1])
_LAGS, _STEPS_PER_ROW = 8, 4
# Beyond this many channels, a check looks at the averages of neighbouring ones.
_MOST_SUMMARISED = 12
# A signal predicts another array if it explains this share of its variance in rows that it has not seen.
_PREDICTIVE, _ROWS_TO_PREDICT = 0.3, 60


def outlines(waves: Waveforms, channels: int) -> Array:
    """Each row at a low resolution, shape (rows, channels, OUTLINE_POINTS)."""
    return waves.per_row(lambda stack: resampled(stack, OUTLINE_POINTS), channels, OUTLINE_POINTS)


def usual_outline(waves: Waveforms, channels: int) -> Array:
    """The mean outline, and 0 where it is not significant. Recorded rows would fit that part better than new ones."""
    shapes = outlines(waves, channels)
    shapes -= shapes.mean(axis=-1, keepdims=True)
    usual = np.zeros(shapes.shape[1:])
    # The even and the odd part in time.
    for half in ((shapes + shapes[..., ::-1]) / 2, (shapes - shapes[..., ::-1]) / 2):
        mean = half.mean(axis=0)
        usual += np.where(np.abs(mean) > _STANDARD_ERRORS * half.std(axis=0) / np.sqrt(len(half)), mean, 0)
    return usual


def shape_and_spectrum(waves: Waveforms) -> list[Array]:
    """Two matrices of shape (rows, features): the values in time, and the log spectrum with some quantiles."""
    channels = waves.channels
    points, bands = (int(np.clip(_FEATURE_CELLS // channels, 2, most)) for most in (_FEATURE_POINTS, _FEATURE_BANDS))
    edges = (np.arange(1, bands) / bands) ** 2.5
    shapes = waves.per_row(lambda stack: resampled(stack, points), channels, points)
    powers = waves.per_row(lambda stack: band_powers(stack, edges.tolist()), channels, bands)
    quantiles = waves.per_row(_quantiles, channels, len(_QUANTILES))
    pooled = np.concatenate([np.log(powers + 1e-4) / 2, quantiles], axis=-1)
    return [each.reshape(waves.count, -1) for each in (shapes, pooled)]


def _quantiles(stack: Array) -> Array:
    places = np.rint(_QUANTILES * (stack.shape[-1] - 1)).astype(np.intp)
    quantiles: Array = np.sort(stack, axis=-1).take(places, axis=-1)
    return quantiles


def next_steps(waves: Waveforms) -> tuple[Array, Array, Array]:
    """Examples from a few places in each row: lagged values (examples, lags), the next value, and the row."""
    windows, rows = [np.empty((0, _LAGS + 1))], [np.empty(0, np.intp)]
    for which, stack in waves.stacks:
        if stack.shape[-1] > _LAGS:
            every = np.lib.stride_tricks.sliding_window_view(stack, _LAGS + 1, axis=-1)
            picks = (hashing.unit(0, which, _STEPS_PER_ROW) * every.shape[1] * every.shape[2]).astype(np.intp)
            chosen = every[(np.arange(len(which))[:, None], *np.divmod(picks, every.shape[2]))]
            windows.append(chosen.reshape(-1, _LAGS + 1))
            rows.append(which.repeat(_STEPS_PER_ROW))
    joined = np.concatenate(windows)
    return joined[:, :-1], joined[:, -1], np.concatenate(rows)


def summaries(waves: Waveforms, usual: Array) -> dict[str, Array]:
    """Under titles that complete "its ... has changed". `usual` is the recorded rows' average outline."""
    channels = len(usual)

    def by_channel(stack: Array) -> Array:
        steps = np.diff(stack, axis=-1) if stack.shape[-1] > 1 else np.zeros_like(stack)
        roughness = np.sqrt((steps**2).mean(axis=-1))
        # Many signals rise faster than they fall, or the reverse. Turning time round changes this measure's sign.
        skew = (steps * steps * steps).mean(axis=-1) / np.maximum(roughness, 1e-6) ** 3
        return np.stack([stack.mean(axis=-1), stack.std(axis=-1), roughness, skew], axis=1)

    found = waves.per_row(by_channel, 4, channels, empty=np.nan)
    titled = {}
    for group in np.array_split(np.arange(channels), min(channels, _MOST_SUMMARISED)):
        where = f" in channel {group[0]}" if len(group) == 1 else f" in channels {group[0]} to {group[-1]}"
        for number, title in enumerate(("level", "spread", "roughness")):
            titled[title + (where if channels > 1 else "")] = found[:, number, group].mean(axis=1)
    shapes = outlines(waves, channels)
    shapes -= shapes.mean(axis=-1, keepdims=True)
    titled["shape in time"] = (shapes * usual).mean(axis=(1, 2))
    titled["direction in time"] = (shapes * (usual - usual[:, ::-1])).mean(axis=(1, 2))
    titled["way of rising and falling"] = found[:, 3].mean(axis=1)
    # Or the rounding errors of rows that were normalised would be compared.
    return {title: values.round(3) for title, values in titled.items()}


def predicted_by(waves: Waveforms, others: list[Field]) -> str | None:
    """The first of some arrays of numbers that a linear model can tell from the signal."""
    for other in others if waves.count >= _ROWS_TO_PREDICT else []:
        if other.single or other.column.variable or other.column.dtype.kind != "f" or not other.values.size:
            continue
        targets = np.nan_to_num(other.values.reshape(len(other), -1)[:, :_FEATURE_CELLS].astype(np.float64))
        features, half = shape_and_spectrum(waves)[0], waves.count // 2
        errors = linear(features[:half], targets[:half], features[half:]) - targets[half:]
        if (errors**2).mean() < (1 - _PREDICTIVE) * targets.var(axis=0).mean():
            return other.name
    return None
