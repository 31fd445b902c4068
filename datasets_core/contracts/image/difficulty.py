"""Calibrating an `ImageModel`: making its classes more or less alike, until they are as hard as the real ones."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
from msgspec.structs import replace

from ...schema.blocks import Array
from ..evaluation import learners
from ..evaluation.calibration import CrossValidator, Knob, calibrate
from ..evaluation.cross_validation import Learner
from ..stats.mixture_tuning import Document, scale_separation, shrink_covariance
from .features import learning_grid
from .fitting import calibrated
from .model import ImageModel
from .thumbnails import as_stacks, thumbnail_features

# The largest classes stand for all, so that each has rows enough to be learnt.
_MOST_CLASSES, _MOST_ROWS, _LEAST_ROWS = 40, 3600, 60
_TWIN_TEST_ROWS, _ROWS_AT_ONCE, _BISECTIONS = 800, 512, 4
_SEPARATION, _OWN_COVARIANCE = Knob(start=1.0, hardest=0.0, easiest=2.0), Knob(start=1.0, hardest=0.0, easiest=1.0)
# Gaps that are left as they are. A kernel suits Gaussians better than it suits photographs, where a convolutional
# network beats it, so a twin that is right for the network is somewhat too easy for the kernel.
_LINEAR_TOLERANCE, _KERNEL_TOLERANCE = 0.02, 0.1
# Where real images tell little, so must the twin's: no tolerance is more than this share of the lead over guessing.
_MOST_OF_THE_LEAD = 0.35

#: Gives a mixture at a setting of a knob.
Adjustment = Callable[[Document, float], Document]


def with_real_difficulty(
    model: ImageModel, thumbnails: Array, groups: Array, tuning: Array, dtype: np.dtype[Any]
) -> ImageModel:
    """The model on whose images quick learners score as on the real rows that the mask `tuning` marks."""
    classes, counts = np.unique(groups[tuning], return_counts=True)
    largest = classes[np.argsort(-counts, kind="stable")[:_MOST_CLASSES]]
    rows = np.flatnonzero(tuning & np.isin(groups, largest))[:_MOST_ROWS]
    if model.mixture is None or len(rows) < _LEAST_ROWS or len(set(model.cell_mixture.labels)) < 2:
        return model
    trial = _Trial(model, thumbnails[rows], groups[rows], dtype)
    cells = model.channels * math.prod(learning_grid(model.channels, *model.size))

    def linear_on_cells(features: Array, targets: Array, test_features: Array) -> Array:
        return learners.linear(features[:, :cells], targets, test_features[:, :cells])

    trial.turn(_SEPARATION, scale_separation, [linear_on_cells, learners.linear], _LINEAR_TOLERANCE)
    # Components and covariances differ between any two groups of few rows. This takes out what is only chance.
    trial.turn(_OWN_COVARIANCE, shrink_covariance, [learners.kernel_ridge], _KERNEL_TOLERANCE)
    return model if trial.model is model else calibrated(trial.model, groups)


class _Trial:
    """The features of real images and of a trial twin, which is always made from the same random numbers."""

    def __init__(self, model: ImageModel, thumbnails: Array, labels: Array, dtype: np.dtype[Any]) -> None:
        self.model, self._dtype = model, dtype
        self._classes, self._answers = np.unique(labels, return_inverse=True)
        self._twin_answers = self._answers[self._validator([]).trial_rows(_TWIN_TEST_ROWS)]
        self._real = thumbnail_features(thumbnails, model)
        self._twin = self._features(model)

    def turn(self, knob: Knob, adjust: Adjustment, models: list[Learner], tolerance: float) -> None:
        """Adjust `self.model` until the gap in the learners' mean accuracy is one that chance or `tolerance` allows."""
        validator = self._validator(models)
        real = float(validator.real_scores(self._real, self._answers).mean())
        lead = real - learners.chance("accuracy", self._answers)
        tolerance = max(min(tolerance, _MOST_OF_THE_LEAD * lead), validator.standard_error(real))

        @cache
        def slope_towards(end: float) -> Array:
            slope: Array = (self._features(self._adjusted(adjust, end)) - self._twin) / (end - knob.start)
            return slope

        def features_at(setting: float) -> Array:
            """Features are nearly linear in the setting, so interpolation saves making images for each."""
            if setting == knob.start:
                return self._twin
            end = knob.hardest if setting < knob.start else knob.easiest
            features: Array = self._twin + (setting - knob.start) * slope_towards(end)
            return features

        def twin_score(setting: float) -> float:
            return float(validator.twin_scores(features_at(setting), self._twin_answers).mean())

        setting = calibrate(knob, twin_score, real, steps=_BISECTIONS, tolerance=tolerance)
        if setting != knob.start:
            self.model, self._twin = self._adjusted(adjust, setting), features_at(setting)

    def _validator(self, models: list[Learner]) -> CrossValidator:
        return CrossValidator("accuracy", len(self._classes), len(self._answers), models)

    def _adjusted(self, adjust: Adjustment, setting: float) -> ImageModel:
        model = self.model
        assert model.mixture is not None and model.texture is not None
        return replace(model, mixture=adjust(model.mixture, setting), texture=adjust(model.texture, setting))

    def _features(self, model: ImageModel) -> Array:
        """Of the trial twin, shape (rows, features)."""
        labels = self._classes[self._twin_answers]
        pieces = np.split(np.arange(len(labels)), range(_ROWS_AT_ONCE, len(labels), _ROWS_AT_ONCE))
        made = (model.thumbnails(0, piece, labels[piece], self._dtype) for piece in pieces)
        return model.features(chain.from_iterable(map(as_stacks, made)))
