"""Calibrating an `Outcome`: its noise and its trees' weight, until the twin is as hard to learn as the real rows."""

from __future__ import annotations

import math
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ....schema.blocks import Array
from ...base.draw import Draw
from ...evaluation import learners
from ...evaluation.calibration import CrossValidator, Knob, calibrate
from ...stats.quantile_mapping import fit_calibration
from ...stats.quantization import pack
from .outcome import Outcome

_TREE_WEIGHTS = (1.0, 0.0, 0.5, 1.5, 2.2)
# The trees as they were fitted teach most about the real rows, so each unit of change in their weight costs this much.
_COST_OF_REWEIGHTING = 0.004
_LOG_NOISE, _BISECTIONS = Knob(start=math.log(0.77), hardest=math.log(30), easiest=math.log(0.02)), 7
_ROUNDS, _CLOSE_ENOUGH = 3, 0.008
# What a learner is taken to score where there is no noise at all, until it has done better.
_NOISELESS_SCORE = 0.985
_PROXY_FEATURES, _PROXY_BINS = 64, 64


class _Setting(NamedTuple):
    #: How far the estimated scores are from the real ones.
    miss: float
    tree_weight: float
    noise: float


class _Measurement(NamedTuple):
    """The scores at one setting, each of shape (learners,)."""

    tree_weight: float
    proxy_scores: Array
    scores: Array


class OutcomeCalibrator:
    """Training the learners is slow, so the search uses cheap proxy scores, and a few real ones to correct those.

    Args:
        trial: A trial twin of the outcome's inputs.
        features: What the learners see of it, shape (rows, features).
        unseen: The inputs that a learner cannot see, shape (inputs, rows).
    """

    def __init__(
        self, outcome: Outcome, name: str, trial: Draw, validator: CrossValidator, features: Array, unseen: Array
    ) -> None:
        self._outcome, self._validator, self._features = outcome, validator, features
        self._linear, self._trees = outcome.predictions(trial)
        self._noise = outcome.noise_of(name, trial, self._linear + self._trees)
        scale = trial.scalar(name).scale
        codes = scale.histogram.quantile((np.arange(len(trial)) + 0.5) / len(trial))
        self._sorted_answers = scale.standardised(codes)
        self._counts = np.bincount(codes.astype(np.intp), minlength=len(outcome.classes)) if outcome.classes else None
        self._biases = np.zeros((len(self._linear), 1))
        centred = unseen.T - unseen.mean(axis=1)
        self._seen_linear = learners.residuals(centred, self._linear.T).T
        self._seen_trees = learners.residuals(centred, self._trees.T).T
        kept = learners.select_features(features, (self._linear + self._trees).T, _PROXY_FEATURES)
        self._design = np.hstack([np.ones((len(trial), 1)), self._seen_linear.T, features[:, kept]])
        self._inverse_gram = np.linalg.pinv(self._design.T @ self._design, 1e-9, hermitian=True)
        self._measured: list[_Measurement] = []

    def run(self, real_scores: Array) -> None:
        """Set the outcome's knobs so that the learners score `real_scores`, shape (learners,)."""
        weights = _TREE_WEIGHTS if self._outcome.questions and len(real_scores) > 1 else (1.0,)
        for _ in range(_ROUNDS):
            _, weight, noise = min(self._best_noise(each, real_scores) for each in weights)
            answers = self._answers(weight, noise)
            scores = self._validator.twin_scores(self._features, answers)
            self._measured.append(_Measurement(weight, self._proxy_scores(weight, answers), scores))
            if np.abs(scores - real_scores).max() < _CLOSE_ENOUGH:
                break
        else:
            measured_weights = {each.tree_weight for each in self._measured}
            _, weight, noise = min(self._best_noise(each, real_scores) for each in measured_weights)
        self._store(weight, noise)

    def _best_noise(self, weight: float, real_scores: Array) -> _Setting:
        alike = [each for each in self._measured if each.tree_weight == weight] or self._measured[-1:]

        @cache
        def estimates(log_noise: float) -> Array:
            proxies = self._proxy_scores(weight, self._answers(weight, math.exp(log_noise)))
            return np.array([self._estimate(proxies, learner, alike) for learner in range(len(real_scores))])

        log_noise = calibrate(_LOG_NOISE, lambda each: estimates(each).mean(), real_scores.mean(), steps=_BISECTIONS)
        miss = float(np.abs(estimates(log_noise) - real_scores).max()) + _COST_OF_REWEIGHTING * abs(weight - 1)
        return _Setting(miss, weight, round(math.exp(log_noise), 4))

    def _estimate(self, proxies: Array, learner: int, measured: list[_Measurement]) -> float:
        """A learner's score from its proxy, interpolated between chance, the measurements and a noiseless score."""
        chance = 0.0 if self._counts is None else 0.5
        points = sorted((each.proxy_scores[learner], each.scores[learner]) for each in measured)
        best = max([_NOISELESS_SCORE, *(score for _, score in points)])
        known_proxies, known_scores = np.array([(chance, chance), *points, (1, best)]).T
        return float(np.interp(proxies[learner], known_proxies, known_scores))

    def _raw(self, weight: float, noise: float) -> Array:
        """The outcome's outputs before they become answers, shape (outputs, rows)."""
        raw: Array = self._linear + weight * self._trees + noise * self._noise
        return raw

    def _answers(self, weight: float, noise: float, passes: int = 1) -> Array:
        """The trial's answers, with the real distribution, shape (rows,). For classes, this updates the biases."""
        raw = self._raw(weight, noise)
        if self._counts is None:
            answers = np.empty(raw.shape[1])
            answers[np.argsort(raw[0])] = self._sorted_answers
            return answers
        for _ in range(passes * (1 if len(raw) == 2 else 2)):
            for number, count in enumerate(self._counts.tolist()):
                # The bias with which exactly `count` rows prefer this class to every other.
                self._biases[number] = -np.inf
                shortfalls = np.partition((raw + self._biases).max(axis=0) - raw[number], min(count, raw.shape[1] - 1))
                self._biases[number] = shortfalls[min(count, raw.shape[1] - 1)] - 1e-9
        return np.asarray((raw + self._biases).argmax(axis=0))

    def _proxy_scores(self, weight: float, answers: Array) -> Array:
        """For the linear learner, a least-squares fit to all rows. For the trees, the model that drew the answers."""
        score, targets = partial(learners.score, self._validator.metric, answers), self._validator.targets(answers)
        fitted = self._design @ (self._inverse_gram @ (self._design.T @ targets))
        truth = self._seen_linear + weight * self._seen_trees
        if self._counts is not None:
            truth = truth + self._biases
            runner_up, leader = np.sort(truth, axis=0)[-2:]
            margins = truth - np.where(truth == leader, runner_up, leader)
            return np.array([score(fitted), score(margins.T)])
        order, means = np.argsort(truth[0]), np.empty(len(answers))
        for rows in np.array_split(order, _PROXY_BINS):
            means[rows] = answers[rows].mean()
        return np.array([score(fitted), score(means[:, None])])

    def _store(self, weight: float, noise: float) -> None:
        self._outcome.tree_weight, self._outcome.noise = weight, noise
        if self._counts is None:
            self._outcome.calibration = pack(fit_calibration(self._raw(weight, noise)), 2)
        else:
            self._answers(weight, noise, passes=6)
            self._outcome.biases = self._biases[:, 0].round(4).tolist()
