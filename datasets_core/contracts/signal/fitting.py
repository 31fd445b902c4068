"""Fitting a `SignalModel`, and calibrating it until quick learners score on it what they score on real rows."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from ...schema.blocks import Array
from ..evaluation import learners
from ..evaluation.calibration import CrossValidator, Knob, calibrate
from ..evaluation.cross_validation import Learner
from ..stats.mixture_fitting import fit_mixture
from ..stats.mixture_tuning import scale_separation, scale_spread
from ..stats.principal_components import Basis, fit_basis
from ..stats.quantization import pack
from .features import shape_and_spectrum
from .model import SignalModel
from .spectra import band_edges, band_powers
from .waveforms import Waveforms, resampled

# With these, a model stays under about 300 KB.
_OUTLINE_POINTS, _MOST_SHAPE_CELLS, _MOST_BANDS, _MOST_LOUDNESS_CELLS = 256, 1536, 64, 384
_MOST_SHAPE_RANK, _MOST_LOUDNESS_RANK = 36, 12
# The noise of up to this many channels is correlated, if two correlate by more than the second figure.
_MOST_MIXED, _CORRELATED = 64, 0.1
# In units of a channel's deviation: quieter noise counts as this loud.
_SILENCE = 1e-3
_LEAST_ROWS_TO_CALIBRATE, _MOST_ROWS_TO_CALIBRATE, _TWIN_TEST_ROWS, _TRIAL_VALUES = 40, 800, 600, 1_500_000
# Above 1, the knob draws each component's rows closer together. Below 1, it moves the classes' means together.
_SEPARATION, _BISECTIONS, _PRECISION = Knob(start=1.0, hardest=0.0, easiest=2.0), 5, 0.005
# Classes with equal means still differ in their components and variances. So below this separation, labels get noise.
_NOISY_BELOW = 0.5


def fit_signal_model(waves: Waveforms, groups: Array | None, used: Array, min_rows: int) -> SignalModel:
    """A model of signals that are on a scale of about 1, and have no empty row.

    Args:
        groups: Each row's class, shape (rows,).
        used: The numbers of the rows that are in some `large_groups`.
    """
    channels, length = waves.channels, int(np.median(waves.lengths))
    # Fine detail that keeps its place can be kept only whole. Of a longer row, the outline is enough.
    is_short = length * channels <= _MOST_SHAPE_CELLS
    points = length if is_short else min(_OUTLINE_POINTS, _MOST_SHAPE_CELLS // channels, length)
    bands = _MOST_BANDS if length > _MOST_SHAPE_CELLS else _MOST_BANDS // 2
    edges = band_edges(length, min(bands, max(_MOST_LOUDNESS_CELLS // channels, 2)))

    cells = waves.per_row(lambda stack: resampled(stack, points), channels, points).reshape(waves.count, -1)
    shape_basis = _basis(cells[used], _MOST_SHAPE_RANK, min_rows)
    shape_cells = shape_basis.as_stored().reconstruct(cells)
    shapes = shape_cells.reshape(waves.count, channels, points)
    stacks = [(rows, stack - resampled(shapes[rows], stack.shape[-1])) for rows, stack in waves.stacks]
    noise = Waveforms(waves.count, stacks)
    powers = noise.per_row(lambda stack: band_powers(stack, edges), channels, len(edges) + 1)
    loudness = np.log(powers + _SILENCE**2).reshape(waves.count, -1) / 2

    basis = shape_basis.beside(_basis(loudness[used], _MOST_LOUDNESS_RANK, min_rows))
    mixture = fit_mixture(np.hstack([shape_cells, loudness]), groups, min_rows, basis=basis, detailed=True)
    return SignalModel(channels, points, edges, mixture, _mixing(noise))


def calibrated(model: SignalModel, waves: Waveforms, groups: Array, rows: Array, metric: str) -> SignalModel:
    """The model on which ridge regression and nearest neighbours score as on the real rows with the numbers `rows`."""
    affordable = max(int(_TRIAL_VALUES / (waves.lengths.mean() * waves.channels)), 2 * _LEAST_ROWS_TO_CALIBRATE)
    rows = rows[: min(affordable, _MOST_ROWS_TO_CALIBRATE)]
    classes, answers = np.unique(groups[rows], return_inverse=True)
    if len(rows) < _LEAST_ROWS_TO_CALIBRATE or len(classes) < 2:
        return model
    shapes, spectra = shape_and_spectrum(waves)
    halves = slice(shapes.shape[1]), slice(shapes.shape[1], None)
    models = [partial(_on_columns, each, half) for each in (learners.linear, learners.neighbours) for half in halves]
    validator = CrossValidator(metric, len(classes), len(rows), models)
    trial = validator.trial_rows(min(_TWIN_TEST_ROWS, affordable - len(rows)))

    def model_at(separation: float) -> SignalModel:
        if separation >= 1:
            return replace(model, mixture=scale_spread(model.mixture, 1 / separation))
        label_noise = round(max(1 - separation / _NOISY_BELOW, 0), 3)
        return replace(model, mixture=scale_separation(model.mixture, separation), label_noise=label_noise)

    def twin_score(separation: float) -> float:
        twin = model_at(separation).sample(0, np.arange(len(trial)), groups[rows][trial], waves.lengths[rows][trial])
        return float(validator.twin_scores(np.hstack(shape_and_spectrum(twin)), answers[trial]).mean())

    features = np.hstack([shapes, spectra])[rows]
    real_scores = validator.real_scores(features, answers)
    if not validator.beats_chance(real_scores, answers):
        # Accuracy is blind to a rare class, which the AUC may still show.
        by_rank = CrossValidator("auc" if metric == "accuracy" else metric, len(classes), len(rows), models)
        if not by_rank.beats_chance(by_rank.real_scores(features, answers), answers):
            return model_at(_SEPARATION.hardest)
    real = float(real_scores.mean())
    chance_gap = validator.standard_error(real)
    setting = calibrate(_SEPARATION, twin_score, real, steps=_BISECTIONS, tolerance=chance_gap, precision=_PRECISION)
    return model_at(setting)


def _on_columns(learner: Learner, columns: slice, features: Array, targets: Array, test_features: Array) -> Array:
    return learner(features[:, columns], targets, test_features[:, columns])


def _basis(cells: Array, most_rank: int, min_rows: int) -> Basis:
    """It leaves out a quarter of the directions or more, so that short rows have some noise too."""
    return fit_basis(cells, min(most_rank, cells.shape[1] * 3 // 4), min_rows)


def _mixing(noise: Waveforms) -> list[list[Any]]:
    """The Cholesky factor of the correlations between the channels' noise. Nothing if they hardly correlate."""
    if not 1 < noise.channels <= _MOST_MIXED:
        return []
    pooled = noise.map(lambda stack: stack / (stack.std(axis=-1, keepdims=True) + _SILENCE)).pooled()
    products = pooled @ pooled.T / pooled.shape[1] + 1e-3 * np.eye(noise.channels)
    correlations = products / np.sqrt(np.outer(products.diagonal(), products.diagonal()))
    return pack(np.linalg.cholesky(correlations)) if np.abs(np.tril(correlations, -1)).max() > _CORRELATED else []
