"""Fitting an `AudioModel`, and calibrating it until quick learners score on it what they score on real clips."""

from __future__ import annotations

import numpy as np
from msgspec.structs import replace

from ...schema.blocks import Array
from ..base.recording import Recording
from ..evaluation import learners
from ..evaluation.calibration import CrossValidator, Knob, calibrate
from ..stats.counting import bounded_contributions
from ..stats.mixture_fitting import fit_mixture, large_groups
from ..stats.mixture_tuning import scale_separation, scale_spread, shrink_covariance
from ..stats.principal_components import fit_basis
from .clips import LENGTH, LEVEL, are_audible, cells_of, features_of
from .model import AudioModel

_MOST_RANK = 46
_LEAST_ROWS_TO_CALIBRATE, _MOST_ROWS_TO_CALIBRATE, _TWIN_TEST_ROWS = 40, 1600, 800
# Above 1, the knob draws each component's rows closer together. Below 1, it makes the classes alike.
_SEPARATION, _BISECTIONS, _PRECISION = Knob(start=1.0, hardest=0.0, easiest=2.0), 5, 0.005


def fit_audio_model(measures: Array, entities: Array | None, recording: Recording) -> AudioModel:
    """From the `MEASURES` of the sampled clips and their entities, each of shape (rows,)."""
    rows = np.flatnonzero(are_audible(measures))
    owners = rows if entities is None else entities[rows]
    if len(np.unique(owners)) < max(recording.min_rows, 2):
        return AudioModel()
    groups = None if recording.groups is None else recording.groups[rows]
    kept, min_rows = bounded_contributions(
        recording.min_rows, np.unique(owners, return_inverse=True)[1], groups, len(rows)
    )
    rows, groups = rows[kept], None if groups is None else groups[kept]
    used = np.sort(np.concatenate(list(large_groups(len(rows), groups, min_rows).values())))
    cells = cells_of(measures[rows])
    basis = fit_basis(cells[used, :LEVEL], _MOST_RANK, min_rows).beside(fit_basis(cells[used, LEVEL:], 2, min_rows))
    mixture = fit_mixture(cells, groups, min_rows, basis=basis, detailed=True)

    levels, correlations = np.sort(cells[:, LEVEL]), measures["correlation"][rows]
    low, high = sorted(levels.take([min_rows - 1, max(len(levels) - min_rows, 0)], mode="clip").round(2).tolist())
    correlations = correlations[np.isfinite(correlations)]
    correlation = float(np.median(correlations).clip(0, 1).round(2)) if len(correlations) >= min_rows else 0.0
    model = AudioModel(mixture, (low, high), correlation)
    if groups is None:
        return model
    tuning = used[recording.tuning[rows][used] & (groups[used] >= 0)][:_MOST_ROWS_TO_CALIBRATE]
    return _calibrated(model, cells[tuning], groups[tuning], "accuracy" if recording.choice.target is None else "r2")


def _calibrated(model: AudioModel, cells: Array, groups: Array, metric: str) -> AudioModel:
    """The model on which ridge regression and a forest score as on the real `cells` (rows, cells)."""
    classes, answers = np.unique(groups, return_inverse=True)
    mixture = model.mixture
    if mixture is None or len(cells) < _LEAST_ROWS_TO_CALIBRATE or len(classes) < 2:
        return model
    models = [learners.linear, learners.forest]
    validator = CrossValidator(metric, len(classes), len(cells), models)
    trial = validator.trial_rows(_TWIN_TEST_ROWS)

    def model_at(separation: float) -> AudioModel:
        if separation >= 1:
            return replace(model, mixture=scale_spread(mixture, 1 / separation))
        return replace(model, mixture=scale_separation(shrink_covariance(mixture, separation), separation))

    def twin_score(separation: float) -> float:
        twin = model_at(separation).cells(0, np.arange(len(trial)), groups[trial], np.expm1(cells[trial, LENGTH]))
        return float(validator.twin_scores(features_of(twin), answers[trial]).mean())

    features = features_of(cells)
    # Accuracy is blind to a rare class, so the AUC decides whether there is anything to learn.
    by_rank = CrossValidator("auc" if metric == "accuracy" else metric, len(classes), len(cells), models)
    if not by_rank.beats_chance(by_rank.real_scores(features, answers), answers):
        return model_at(_SEPARATION.hardest)
    real = float(validator.real_scores(features, answers).mean())
    return model_at(calibrate(_SEPARATION, twin_score, real, steps=_BISECTIONS, precision=_PRECISION))
