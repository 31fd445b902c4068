"""Tuning an `Outcome` until quick learners score on a trial twin what they score on real rows."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ....schema.blocks import Array
from ...evaluation import learners
from ...stats.quantile_mapping import fit_calibration
from ...stats.quantization import pack
from .outcome import Outcome

if TYPE_CHECKING:
    from ...base.draw import Draw

_MOST_TRAINING_ROWS, _ROWS_TO_SCORE, _MOST_FOLDS = 2400, 2400, 4
_MOST_CLASSES_FOR_TREES = 12
_TREE_WEIGHTS, _LEAST_NOISE, _MOST_NOISE, _BISECTIONS = (1.0, 0.0, 0.5, 1.5, 2.2), 0.02, 30.0, 8
_ROUNDS, _CLOSE_ENOUGH = 3, 0.008
# What a learner is taken to score where there is no noise at all, until it has done better.
_REACH = 0.985
# In standard errors: chance beats it once in 200 times.
_EVIDENCE = 2.6


class CrossValidator:
    """The same two learners, trained on as many rows, for the real data and for the twin."""

    def __init__(self, metric: str, classes: int, rows: int) -> None:
        self.metric, self.classes = metric, classes
        self._test_rows = min(max(rows // _MOST_FOLDS, rows - _MOST_TRAINING_ROWS), _ROWS_TO_SCORE)
        self._training_rows = min(rows - self._test_rows, _MOST_TRAINING_ROWS)
        self._folds = min(_MOST_FOLDS, math.ceil(_ROWS_TO_SCORE / self._test_rows))
        with_trees = metric == "r2" or classes <= _MOST_CLASSES_FOR_TREES
        self.learners = [learners.linear, learners.boosted] if with_trees else [learners.linear]

    def targets(self, answers: Array) -> Array:
        return learners.as_targets(self.metric, answers, self.classes)

    def real_scores(self, features: Array, answers: Array) -> Array:
        folds = [np.roll(np.arange(len(answers)), -fold * self._test_rows) for fold in range(self._folds)]
        pairs = [(rows[self._test_rows :][: self._training_rows], rows[: self._test_rows]) for rows in folds]
        return self._scores(features, answers, pairs)

    def twin_scores(self, features: Array, answers: Array) -> Array:
        rows = np.arange(len(answers))
        size = min(self._training_rows, len(rows) * 2 // 3)
        starts = range(0, len(rows) - size, size)[: min(self._folds, 2)]
        return self._scores(
            features, answers, [(rows[at : at + size], np.delete(rows, rows[at : at + size])) for at in starts]
        )

    def beats_chance(self, scores: Array, answers: Array) -> bool:
        scored = min(self._folds * self._test_rows, len(answers))
        if self.metric == "r2":
            return bool(scores.max() > _EVIDENCE**2 / scored)
        share = np.bincount(answers).max() / len(answers)
        # The standard error of an AUC of one half. Cross-validation varies about half as much again.
        error = 1.5 / math.sqrt(12 * scored * max(min(share, 1 - share), 1 / scored) * max(share, 1 - share))
        return bool(scores.max() > 0.5 + _EVIDENCE * error)

    def _scores(self, features: Array, answers: Array, pairs: list[tuple[Array, Array]]) -> Array:
        tested = answers[np.concatenate([test for _, test in pairs])]
        scores = []
        for learner in self.learners:
            predictions = [learner(features[a], self.targets(answers[a]), features[b]) for a, b in pairs]
            if self.metric == "auc":
                # Or the folds' own shares of the classes would rank their rows.
                predictions = [each - each.mean(axis=0) for each in predictions]
            scores.append(learners.score(self.metric, tested, np.concatenate(predictions)))
        return np.array(scores)


class _Try(NamedTuple):
    weight: float
    cheap: Array
    #: What each learner scored.
    found: Array


def _without(predictions: Array, inputs: Array) -> Array:
    """What a linear model of `inputs`, shape (inputs, rows), leaves of predictions, shape (outputs, rows)."""
    if not len(inputs):
        return predictions
    centred = inputs - inputs.mean(axis=1, keepdims=True)
    residuals: Array = predictions - np.linalg.lstsq(centred.T, predictions.T, rcond=None)[0].T @ centred
    return residuals


class Tuning:
    """Searches the knobs with two scores that cost almost nothing, and corrects these by the real learners."""

    def __init__(
        self, outcome: Outcome, name: str, trial: Draw, contest: CrossValidator, features: Array, unseen: Array
    ) -> None:
        """`unseen` holds the inputs that are as good as noise to a learner, shape (inputs, rows)."""
        self._outcome, self._contest, self._features = outcome, contest, features
        self._linear, self._trees = outcome.predictions(trial)
        self._noise = outcome.noise_of(name, trial, self._linear + self._trees)
        scale = trial.scalar(name).scale
        codes = scale.histogram.quantile((np.arange(len(trial)) + 0.5) / len(trial))
        self._ranked = scale.standardised(codes)
        self._counts = np.bincount(codes.astype(np.intp), minlength=len(outcome.classes)) if outcome.classes else None
        self._biases = np.zeros((len(self._linear), 1))
        self._seen_linear, self._seen_trees = _without(self._linear, unseen), _without(self._trees, unseen)
        kept = learners.strongest(features, (self._linear + self._trees).T, 64)
        basis = np.hstack([np.ones((len(trial), 1)), self._seen_linear.T, features[:, kept]])
        self._basis, self._inverse = basis, np.linalg.pinv(basis.T @ basis, 1e-9, hermitian=True)

    def run(self, wanted: Array) -> None:
        weights = _TREE_WEIGHTS if self._outcome.questions and len(wanted) > 1 else (1.0,)
        tries: list[_Try] = []
        for _ in range(_ROUNDS):
            _, weight, noise = min(self._best_noise(weight, wanted, tries) for weight in weights)
            answers = self._answers(weight, noise)
            found = self._contest.twin_scores(self._features, answers)
            tries.append(_Try(weight, self._cheap_scores(weight, answers), found))
            if np.abs(found - wanted).max() < _CLOSE_ENOUGH:
                break
        else:
            _, weight, noise = min(self._best_noise(each, wanted, tries) for each in {each.weight for each in tries})
        self._settle(weight, noise)

    def _best_noise(self, weight: float, wanted: Array, tries: list[_Try]) -> tuple[float, float, float]:
        low, high = math.log(_LEAST_NOISE), math.log(_MOST_NOISE)
        alike = [each for each in tries if each.weight == weight] or tries[-1:]
        for _ in range(_BISECTIONS):
            noise = math.exp((low + high) / 2)
            cheap = self._cheap_scores(weight, self._answers(weight, noise))
            errors = np.array([self._foretold(cheap, number, alike) for number in range(len(wanted))]) - wanted
            low, high = (math.log(noise), high) if errors.sum() > 0 else (low, math.log(noise))
        # The trees as they were fitted teach most about the real rows, so another weight has to earn its place.
        return float(np.abs(errors).max()) + 0.004 * abs(weight - 1), weight, round(noise, 4)

    def _foretold(self, cheap: Array, learner: int, tries: list[_Try]) -> float:
        """A learner's score, on a line from chance through its earlier tries to nearly perfect."""
        chance = 0.0 if self._counts is None else 0.5
        points = sorted((each.cheap[learner], each.found[learner]) for each in tries)
        best = max([_REACH, *(found for _, found in points)])
        return float(np.interp(cheap[learner], *np.array([(chance, chance), *points, (1, best)]).T))

    def _raw(self, weight: float, noise: float) -> Array:
        raw: Array = self._linear + weight * self._trees + noise * self._noise
        return raw

    def _answers(self, weight: float, noise: float, passes: int = 1) -> Array:
        raw = self._raw(weight, noise)
        if self._counts is None:
            answers = np.empty(raw.shape[1])
            answers[np.argsort(raw[0])] = self._ranked
            return answers
        for _ in range(passes * (1 if len(raw) == 2 else 2)):
            for number, count in enumerate(self._counts.tolist()):
                # The bias with which exactly `count` rows prefer this class to every other.
                self._biases[number] = -np.inf
                shortfalls = np.partition((raw + self._biases).max(axis=0) - raw[number], min(count, raw.shape[1] - 1))
                self._biases[number] = shortfalls[min(count, raw.shape[1] - 1)] - 1e-9
        return np.asarray((raw + self._biases).argmax(axis=0))

    def _cheap_scores(self, weight: float, answers: Array) -> Array:
        """The score of the best linear fit to these very rows, and of the model that drew the answers."""
        score, targets = partial(learners.score, self._contest.metric, answers), self._contest.targets(answers)
        fitted = self._basis @ (self._inverse @ (self._basis.T @ targets))
        truth = self._seen_linear + weight * self._seen_trees
        if self._counts is not None:
            truth = truth + self._biases
            runner_up, leader = np.sort(truth, axis=0)[-2:]
            return np.array([score(fitted), score((truth - np.where(truth == leader, runner_up, leader)).T)])
        order, means = np.argsort(truth[0]), np.empty(len(answers))
        for rows in np.array_split(order, 64):
            means[rows] = answers[rows].mean()
        return np.array([score(fitted), score(means[:, None])])

    def _settle(self, weight: float, noise: float) -> None:
        self._outcome.tree_weight, self._outcome.noise = weight, noise
        if self._counts is None:
            self._outcome.calibration = pack(fit_calibration(self._raw(weight, noise)), 2)
        else:
            self._answers(weight, noise, passes=6)
            self._outcome.biases = self._biases[:, 0].round(4).tolist()
