"""Making a look's classes more or less alike, until quick models find its pictures as hard as the real ones."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec.structs import replace

from ...schema.blocks import Array
from ..evaluation import learners
from ..stats.mixture_tuning import Document, with_character, with_separation
from .features import features_of, learning_grid
from .fitting import calibrated
from .model import ImageModel
from .thumbnails import stacks

# The largest classes stand for all, so that each has rows enough to be learnt.
_MOST_CLASSES, _MOST_ROWS, _LEAST_ROWS = 40, 3600, 60
_FOLDS, _FOLDS_OF_THE_TWIN, _LEAST_TWIN_TEST_ROWS, _ROWS_AT_ONCE = 4, 2, 800, 128
_WIDEST_SEPARATION, _BISECTIONS = 2.0, 4
# Gaps that are left as they are. A kernel suits Gaussians better than it suits photographs, where a convolutional
# network beats it, so a twin that is right for the network is somewhat too easy for the kernel.
_LINEAR_TOLERANCE, _KERNEL_TOLERANCE = 0.02, 0.1
# Where real pictures tell little, so must the twin's: no tolerance is more than this share of the lead over guessing.
_MOST_OF_THE_LEAD = 0.35
# A kernel model's time grows with the cube of its rows.
_MOST_KERNEL_ROWS = 1000

Knob = Callable[[Document, float], Document]


def tuned(look: ImageModel, glances: Array, groups: Array, tuning: Array, dtype: np.dtype[Any]) -> ImageModel:
    """`tuning` marks the rows whose scores the twin is to have."""
    classes, counts = np.unique(groups[tuning], return_counts=True)
    largest = classes[np.argsort(-counts, kind="stable")[:_MOST_CLASSES]]
    rows = np.flatnonzero(tuning & np.isin(groups, largest))[:_MOST_ROWS]
    if look.mixture is None or len(rows) < _LEAST_ROWS or len(set(look.cell_mixture.labels)) < 2:
        return look
    trial = _Trial(look, glances[rows], groups[rows], dtype)
    cells = look.channels * math.prod(learning_grid(look.channels, *look.size))

    def linear_on_cells(features: Array, targets: Array, others: Array) -> Array:
        return learners.linear(features[:, :cells], targets, others[:, :cells])

    trial.turn(with_separation, [linear_on_cells, learners.linear], _LINEAR_TOLERANCE, _WIDEST_SEPARATION)
    # Styles and covariances differ between any two groups of few rows. This takes out what is only chance.
    trial.turn(with_character, [_kernel_ridge], _KERNEL_TOLERANCE, 1.0)
    return look if trial.look is look else calibrated(trial.look, groups)


class _Trial:
    """Real pictures and a twin's, as features. The twin's are always made from the same random numbers."""

    def __init__(self, look: ImageModel, glances: Array, labels: Array, dtype: np.dtype[Any]) -> None:
        self.look, self._labels, self._dtype = look, labels, dtype
        self._training_rows = len(labels) - len(labels) // _FOLDS
        self._twin_labels = np.resize(labels, max(len(labels), self._training_rows + _LEAST_TWIN_TEST_ROWS))
        pieces = stacks(glances, look.size, look.channels)
        self._real = np.concatenate([features_of(look.scaled(stack)) for stack in pieces])
        self._twin = self._features(look)

    def turn(self, knob: Knob, models: list[learners.Learner], tolerance: float, most: float) -> None:
        """Turn a knob from 1 towards 0 or `most`, until the gap is one that chance or `tolerance` allows."""
        real = self._accuracy(models, self._real, self._labels, _FOLDS)

        def gap_of(features: Array) -> float:
            return self._accuracy(models, features, self._twin_labels, _FOLDS_OF_THE_TWIN) - real

        lead = real - np.unique(self._labels, return_counts=True)[1].max() / len(self._labels)
        allowed = max(min(tolerance, _MOST_OF_THE_LEAD * lead), math.sqrt(real * (1 - real) / len(self._labels)))
        gap = gap_of(self._twin)
        extreme = 0.0 if gap > 0 else most
        if abs(gap) <= allowed or extreme == 1:
            return
        # The features at any setting lie about on the line between those at two others, which saves making them.
        change = self._features(self._turned(knob, extreme)) - self._twin
        near, far = 0.0, 1.0
        for _ in range(_BISECTIONS):
            share = (near + far) / 2
            too_little = gap_of(self._twin + share * change) * np.sign(gap) > allowed
            near, far = (share, far) if too_little else (near, share)
        share = (near + far) / 2
        self.look, self._twin = self._turned(knob, 1 + (extreme - 1) * share), self._twin + share * change

    def _turned(self, knob: Knob, setting: float) -> ImageModel:
        assert self.look.mixture is not None and self.look.grain is not None
        return replace(self.look, mixture=knob(self.look.mixture, setting), grain=knob(self.look.grain, setting))

    def _features(self, look: ImageModel) -> Array:
        indices = np.arange(len(self._twin_labels))
        pieces = np.split(indices, range(_ROWS_AT_ONCE, len(indices), _ROWS_AT_ONCE))
        made = (look.miniatures(0, piece, self._twin_labels[piece], self._dtype) for piece in pieces)
        return np.concatenate([features_of(look.scaled(np.moveaxis(pixels, 3, 1))) for pixels in made])

    def _accuracy(self, models: list[learners.Learner], features: Array, labels: Array, folds: int) -> float:
        """Each fold learns from another run of rows, and is tested on all the others."""
        classes, answers = np.unique(labels, return_inverse=True)
        scores = []
        for fold in range(folds):
            rows = np.roll(np.arange(len(labels)), fold * len(labels) // folds)
            training, test = rows[: self._training_rows], rows[self._training_rows :]
            targets = learners.as_targets("accuracy", answers[training], len(classes))
            for model in models:
                predictions = model(features[training], targets, features[test])
                scores.append(learners.score("accuracy", answers[test], predictions))
        return float(np.mean(scores))


def _kernel_ridge(features: Array, targets: Array, others: Array) -> Array:
    from sklearn.kernel_ridge import KernelRidge

    features, targets = features[:_MOST_KERNEL_ROWS], targets[:_MOST_KERNEL_ROWS]
    model = KernelRidge(alpha=0.3, kernel="rbf", gamma=1 / max(float(features.var(axis=0).sum()), 1e-6))
    usual = targets.mean(axis=0)
    predictions: Array = model.fit(features, (targets - usual).astype(np.float32)).predict(others) + usual
    return predictions
