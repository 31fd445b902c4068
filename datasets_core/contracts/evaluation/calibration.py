"""Calibration: setting a model's knob so that quick learners score on a trial twin what they score on real rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ...schema.blocks import Array
from . import learners
from .cross_validation import Fold, Learner, cross_validate, training_windows

_MOST_TRAINING_ROWS, _ROWS_TO_SCORE, _MOST_FOLDS = 2400, 2400, 4
_MOST_CLASSES_FOR_TREES = 12
# In standard errors: chance exceeds it once in 200 times.
_SIGNIFICANT = 2.6


class Knob(NamedTuple):
    """A parameter of a model that makes its twin easier or harder to learn."""

    #: The setting of the model as it was fitted.
    start: float
    hardest: float
    easiest: float


def calibrate(
    knob: Knob,
    twin_score: Callable[[float], float],
    real_score: float,
    *,
    steps: int,
    tolerance: float = 0.0,
    precision: float = 0.0,
) -> float:
    """The setting of `knob` at which the twin's score meets the real one, found by bisection.

    Args:
        twin_score: The score of a trial twin at a setting. It is called with `knob.start` first.
        steps: How many other settings may be tried.
        tolerance: A gap that is acceptable. The knob moves only as far as it takes to bring the gap down to this.
        precision: The search stops early once the score is this near its aim.

    >>> calibrate(Knob(start=1, hardest=0, easiest=2), lambda setting: setting / 2, 0.25, steps=4)
    0.5
    """
    score = twin_score(knob.start)
    if abs(score - real_score) <= tolerance + precision:
        return knob.start
    too_easy = score > real_score
    aim = real_score + tolerance if too_easy else real_score - tolerance
    near, far = knob.start, knob.hardest if too_easy else knob.easiest
    best, best_miss = knob.start, abs(score - aim)
    for _ in range(steps if near != far else 0):
        setting = (near + far) / 2
        score = twin_score(setting)
        if abs(score - aim) <= best_miss:
            best, best_miss = setting, abs(score - aim)
        if best_miss <= precision:
            break
        if (score > aim) == too_easy:
            near = setting
        else:
            far = setting
    return best


class CrossValidator:
    """Scores the same learners on real rows and on a trial twin, with equally many training rows.

    Args:
        metric: "auc", "accuracy" or "r2".
        classes: How many the answers have. It means nothing for "r2".
        rows: How many real rows there are.
        models: The learners. By default ridge regression and, unless there are many classes, boosted trees.
        second_metric: Another metric, to be averaged with the first.
        twin_folds: The most folds to score a twin on.
    """

    def __init__(
        self,
        metric: str,
        classes: int,
        rows: int,
        models: Sequence[Learner] = (),
        *,
        second_metric: str | None = None,
        twin_folds: int = 2,
    ) -> None:
        self.metric, self._classes, self._rows = metric, classes, rows
        self._metrics = [metric, second_metric] if second_metric else [metric]
        self._test_rows = min(max(rows // _MOST_FOLDS, rows - _MOST_TRAINING_ROWS), _ROWS_TO_SCORE)
        self._training_rows = min(rows - self._test_rows, _MOST_TRAINING_ROWS)
        self._real_folds = min(_MOST_FOLDS, math.ceil(_ROWS_TO_SCORE / self._test_rows))
        self._twin_folds = min(twin_folds, self._real_folds)
        with_trees = metric == "r2" or classes <= _MOST_CLASSES_FOR_TREES
        self._models = models or ([learners.linear, learners.boosted] if with_trees else [learners.linear])

    def targets(self, answers: Array) -> Array:
        return learners.as_targets(self.metric, answers, self._classes)

    def trial_rows(self, test_rows: int) -> Array:
        """For each row of a trial twin with at least `test_rows` to test on, the real row whose class it takes."""
        return np.arange(self._training_rows + max(test_rows, self._test_rows)) % self._rows

    def real_scores(self, features: Array, answers: Array) -> Array:
        """Each learner's score, from features of shape (rows, features) and answers of shape (rows,)."""
        orders = (np.roll(np.arange(self._rows), -fold * self._test_rows) for fold in range(self._real_folds))
        folds = [Fold(order[self._test_rows :][: self._training_rows], order[: self._test_rows]) for order in orders]
        return self._scores(features, answers, folds)

    def twin_scores(self, features: Array, answers: Array) -> Array:
        """As `real_scores`, for a trial twin of any size."""
        training_rows = min(self._training_rows, len(answers) * 3 // 4)
        return self._scores(features, answers, training_windows(len(answers), training_rows, self._twin_folds))

    def standard_error(self, real_score: float) -> float:
        """Of a score on the real rows, taken as a binomial proportion."""
        return math.sqrt(real_score * (1 - real_score) / self._rows)

    def beats_chance(self, scores: Array, answers: Array) -> bool:
        """Whether the best of the `real_scores` is significantly better than guessing."""
        scored = min(self._real_folds * self._test_rows, len(answers))
        if self.metric == "r2":
            return bool(scores.max() > _SIGNIFICANT**2 / scored)
        commonest = np.bincount(answers).max() / len(answers)
        if self.metric == "accuracy":
            return bool(scores.max() > commonest + _SIGNIFICANT * self.standard_error(commonest))
        minority, majority = sorted([commonest, 1 - commonest])
        # The standard error of an AUC of one half. Cross-validation varies about half as much again.
        error = 1.5 / math.sqrt(12 * scored * max(minority, 1 / scored) * majority)
        return bool(scores.max() > 0.5 + _SIGNIFICANT * error)

    def _scores(self, features: Array, answers: Array, folds: list[Fold]) -> Array:
        scores = []
        for model in self._models:
            learner = partial(_centred, model) if self.metric == "auc" else model
            rows, predictions = cross_validate(learner, features, self.targets(answers), folds)
            scores.append(np.mean([learners.score(metric, answers[rows], predictions) for metric in self._metrics]))
        return np.array(scores)


def _centred(learner: Learner, features: Array, targets: Array, test_features: Array) -> Array:
    """Predictions around their mean. In an AUC over all folds, each fold's class shares would otherwise rank rows."""
    predictions = learner(features, targets, test_features)
    centred: Array = predictions - predictions.mean(axis=0)
    return centred
