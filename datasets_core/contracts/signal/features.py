"""What learners and checks see of signals. All are on a scale of about 1."""

from __future__ import annotations

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from ..base.field import Field
from .spectra import band_powers
from .waveforms import Waveforms, resampled

OUTLINE_POINTS, _STANDARD_ERRORS = 16, 3.5
_VIEW_POINTS, _VIEW_CELLS, _VIEW_BANDS = 64, 192, 32
_LEVEL_SHARES = np.array([0, 0.1, 0.3, 0.5, 0.7, 0.9, 1])
_LAGS, _STEPS_PER_ROW = 8, 4
# Beyond this many channels, a check looks at the averages of neighbouring ones.
_MOST_SUMMARISED = 12
# A signal predicts another array if it explains this share of its variance in rows that it has not seen.
_PREDICTIVE, _ROWS_TO_PREDICT = 0.3, 60


def outlines(runs: Waveforms, channels: int) -> Array:
    return runs.each(lambda stack: resampled(stack, OUTLINE_POINTS), channels, OUTLINE_POINTS)


def usual_outline(runs: Waveforms, channels: int) -> Array:
    """The average, less what is luck. The recorded rows would be more like that than any fresh ones."""
    shapes = outlines(runs, channels)
    shapes -= shapes.mean(axis=-1, keepdims=True)
    usual = np.zeros(shapes.shape[1:])
    # What is the same in both directions of time, and what turns round with it.
    for half in ((shapes + shapes[..., ::-1]) / 2, (shapes - shapes[..., ::-1]) / 2):
        mean = half.mean(axis=0)
        usual += np.where(np.abs(mean) > _STANDARD_ERRORS * half.std(axis=0) / np.sqrt(len(half)), mean, 0)
    return usual


def views(runs: Waveforms) -> list[Array]:
    """What a dense network sees, the shape in time, and what a convolution sees: powers by frequency, and levels."""
    channels = runs.stacks[0][1].shape[1]
    points, bands = (int(np.clip(_VIEW_CELLS // channels, 2, most)) for most in (_VIEW_POINTS, _VIEW_BANDS))
    edges = (np.arange(1, bands) / bands) ** 2.5
    shapes = runs.each(lambda stack: resampled(stack, points), channels, points)
    powers = runs.each(lambda stack: band_powers(stack, edges.tolist()), channels, bands)
    levels = runs.each(_levels, channels, len(_LEVEL_SHARES))
    pooled = np.concatenate([np.log(powers + 1e-4) / 2, levels], axis=-1)
    return [each.reshape(runs.count, -1) for each in (shapes, pooled)]


def _levels(stack: Array) -> Array:
    places = np.rint(_LEVEL_SHARES * (stack.shape[-1] - 1)).astype(np.intp)
    levels: Array = np.sort(stack, axis=-1).take(places, axis=-1)
    return levels


def next_steps(runs: Waveforms) -> tuple[Array, Array, Array]:
    """From a few places in each row: the last values of one channel, its next, and the row's number."""
    windows, rows = [np.empty((0, _LAGS + 1))], [np.empty(0, np.intp)]
    for which, stack in runs.stacks:
        if stack.shape[-1] > _LAGS:
            every = np.lib.stride_tricks.sliding_window_view(stack, _LAGS + 1, axis=-1)
            picks = (hashing.unit(0, which, _STEPS_PER_ROW) * every.shape[1] * every.shape[2]).astype(np.intp)
            chosen = every[(np.arange(len(which))[:, None], *np.divmod(picks, every.shape[2]))]
            windows.append(chosen.reshape(-1, _LAGS + 1))
            rows.append(which.repeat(_STEPS_PER_ROW))
    joined = np.concatenate(windows)
    return joined[:, :-1], joined[:, -1], np.concatenate(rows)


def summaries(runs: Waveforms, usual: Array) -> dict[str, Array]:
    """Under titles that complete "its ... has changed". `usual` is the recorded rows' average outline."""
    channels = len(usual)

    def by_channel(stack: Array) -> Array:
        steps = np.diff(stack, axis=-1) if stack.shape[-1] > 1 else np.zeros_like(stack)
        roughness = np.sqrt((steps**2).mean(axis=-1))
        # Many signals rise faster than they fall, or the reverse. Turning time round changes this measure's sign.
        skew = (steps * steps * steps).mean(axis=-1) / np.maximum(roughness, 1e-6) ** 3
        return np.stack([stack.mean(axis=-1), stack.std(axis=-1), roughness, skew], axis=1)

    found = runs.each(by_channel, 4, channels, empty=np.nan)
    titled = {}
    for group in np.array_split(np.arange(channels), min(channels, _MOST_SUMMARISED)):
        where = f" in channel {group[0]}" if len(group) == 1 else f" in channels {group[0]} to {group[-1]}"
        for number, title in enumerate(("level", "spread", "roughness")):
            titled[title + (where if channels > 1 else "")] = found[:, number, group].mean(axis=1)
    shapes = outlines(runs, channels)
    shapes -= shapes.mean(axis=-1, keepdims=True)
    titled["shape in time"] = (shapes * usual).mean(axis=(1, 2))
    titled["direction in time"] = (shapes * (usual - usual[:, ::-1])).mean(axis=(1, 2))
    titled["way of rising and falling"] = found[:, 3].mean(axis=1)
    # Or the rounding errors of rows that were normalised would be compared.
    return {title: values.round(3) for title, values in titled.items()}


def predicted_by(runs: Waveforms, others: list[Field]) -> str | None:
    """The first of some arrays of numbers that a linear model can tell from the signal."""
    from ..evaluation.learners import linear

    for other in others if runs.count >= _ROWS_TO_PREDICT else []:
        if other.single or other.column.variable or other.column.dtype.kind != "f" or not other.values.size:
            continue
        targets = np.nan_to_num(other.values.reshape(len(other), -1)[:, :_VIEW_CELLS].astype(np.float64))
        features, half = views(runs)[0], runs.count // 2
        errors = linear(features[:half], targets[:half], features[half:]) - targets[half:]
        if (errors**2).mean() < (1 - _PREDICTIVE) * targets.var(axis=0).mean():
            return other.name
    return None
