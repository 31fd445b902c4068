"""Fitting an `Outcome` to the real rows."""

from __future__ import annotations

import warnings
from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np

from ....schema.blocks import Array
from ...base.design_matrix import design_matrix
from ...evaluation import learners
from ...evaluation.calibration import CrossValidator
from ...stats.counting import entities_among
from ...stats.quantization import pack
from .boosting import boost
from .conditional import Conditional, residual_quantiles
from .conditional_fitting import normal_score_correlation
from .outcome import STEPS, Outcome, linear_inputs, tree_inputs
from .outcome_tuning import OutcomeCalibrator

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.table import Table

#: A label with more classes is drawn first, and the other fields given it.
MOST_CLASSES = 32
_MOST_INPUTS, _MOST_BINS, _ROWS_PER_BIN = 768, 8, 100


def fit_outcome(
    name: str,
    inputs: list[str],
    visible: list[str],
    real: Table,
    trial: Draw,
    min_rows: int,
    intercepts: Collection[str],
) -> Outcome | Conditional:
    """`visible` names the inputs that a user's model would see. If none of them tells anything, the twin's do not."""
    kind, known = real.scalar(name), np.isfinite(real.codes(name))
    too_few = known.sum() < 4 * min_rows or entities_among(known, real.field(name).entities) < min_rows
    if not visible or too_few or np.ptp(real.codes(name)[known]) == 0:
        return Conditional()
    real = real if known.all() else real.take(np.flatnonzero(known))
    classes, numbers = np.unique(real.codes(name), return_inverse=True)
    if kind.unordered:
        # Every class that the histogram has must be drawn, also one that these rows lack.
        classes = np.arange(kind.scale.histogram.values[-1] + 1)
        numbers = real.codes(name).astype(np.intp)
    metric, answers = ("auc", numbers) if kind.unordered else ("r2", real.standardised(name))
    validator = CrossValidator(metric, len(classes), len(real))
    wanted = validator.real_scores(design_matrix(real, visible), answers)
    if not validator.beats_chance(wanted, answers):
        return Conditional()
    inputs = _screen_inputs(real, inputs, validator.targets(answers))
    by_rank = _ranks_do_better(real, inputs, name, validator, answers)
    training_answers = real.scores(name) if by_rank and metric == "r2" else answers
    outcome = _fit(inputs, by_rank, real, validator, training_answers, min_rows, real.field(name).entities)
    outcome.classes = classes.tolist() if kind.unordered else []
    unseen = np.array([trial.scores(each) for each in inputs if each in intercepts]).reshape(-1, len(trial))
    OutcomeCalibrator(outcome, name, trial, validator, design_matrix(trial, visible), unseen).run(wanted)
    return outcome


def _screen_inputs(table: Table, names: list[str], targets: Array) -> list[str]:
    if len(names) <= _MOST_INPUTS:
        return list(names)
    numbers = [name for name in names if not table.scalar(name).unordered]
    dropped = set(numbers) - {
        numbers[each] for each in learners.select_features(design_matrix(table, numbers), targets, _MOST_INPUTS)
    }
    return [name for name in names if name not in dropped]


def _ranks_do_better(real: Table, names: list[str], name: str, validator: CrossValidator, answers: Array) -> bool:
    """Whether a linear model orders the rows better from normal scores, as it does where effects multiply."""
    scores = []
    for by_rank in (False, True):
        features = linear_inputs(real, names, by_rank).T.astype(np.float32) / STEPS
        targets = real.scores(name)[:, None] if by_rank and validator.metric == "r2" else validator.targets(answers)
        fitted = features @ learners.ridge_weights(features, targets)[0]
        if validator.metric == "r2":
            scores.append(normal_score_correlation(fitted[:, 0], real.scores(name)))
        else:
            scores.append(learners.score("auc", answers, fitted))
    return scores[1] > scores[0] + 0.002


def _fit(
    names: list[str],
    by_rank: bool,
    real: Table,
    validator: CrossValidator,
    answers: Array,
    min_rows: int,
    entities: Array | None,
) -> Outcome:
    """A linear model of `answers`, shape (rows,), and boosted trees on top of it. The noise is not tuned yet."""
    inputs, targets = linear_inputs(real, names, by_rank), validator.targets(answers).T
    # A level that few entities have gets no weight of its own.
    scales = np.array([entities_among(each != 0, entities) >= min_rows for each in inputs]) / STEPS
    features = inputs.T * scales
    weights, penalty = learners.ridge_weights(features, targets.T)
    is_number = validator.metric == "r2"
    weights = weights.T if is_number else _logistic(features, answers, len(targets), penalty)
    outcome = Outcome(names, pack(weights, 2), by_rank)
    linear, _ = outcome.predictions(real)

    def squared(predictions: Array) -> tuple[Array, Array, Array]:
        return targets - predictions, np.ones_like(targets), (targets - predictions)[0] ** 2

    def cross_entropy(predictions: Array) -> tuple[Array, Array, Array]:
        probabilities = np.exp(predictions - predictions.max(axis=0))
        probabilities /= probabilities.sum(axis=0)
        losses = -np.log((probabilities * targets).sum(axis=0) + 1e-9)
        return targets - probabilities, 2 * probabilities * (1 - probabilities), losses

    loss, start = squared if is_number else cross_entropy, linear.copy()
    # Newton steps for the intercepts, which the twin gets from its calibration instead.
    for _ in range(1 if is_number else 25):
        residuals, hessian, _ = loss(start)
        steps = residuals.sum(axis=1, keepdims=True) / (hessian.sum(axis=1, keepdims=True) + 1e-9)
        start += steps if is_number else steps.clip(-2, 2)
    trees = boost(tree_inputs(real, names, inputs, linear), start, loss, min_rows, entities)
    if trees.splits:
        outcome.questions, outcome.leaves = trees.splits, pack(trees.leaves)
    if is_number:
        _add_residuals(outcome, np.sum(outcome.predictions(real), axis=0)[0], answers)
    return outcome


def _logistic(features: Array, answers: Array, classes: int, penalty: float) -> Array:
    """The weights of a logistic regression, shape (classes, features). `features` has shape (rows, features)."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    # The logistic loss curves about a tenth as much as the squared one, and so needs less penalty.
    model, inverse_penalty = LogisticRegression(max_iter=60), min(10 / penalty, 3)
    # scikit-learn 1.10 replaced C by its inverse, and warns of the old name.
    model.set_params(**{"alpha": 1 / inverse_penalty} if "alpha" in model.get_params() else {"C": inverse_penalty})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(features, answers)
    weights = np.zeros((classes, features.shape[1]))
    weights[model.classes_[-len(model.coef_) :]] = model.coef_
    return weights


def _add_residuals(outcome: Outcome, predictions: Array, answers: Array) -> None:
    """Stores the quantiles of the residuals in bins of the `predictions`. Both arrays have shape (rows,)."""
    count = min(_MOST_BINS, max(len(answers) // _ROWS_PER_BIN, 1))
    outcome.edges = np.quantile(predictions, np.arange(1, count) / count).round(3).tolist()
    bins, residuals = np.searchsorted(outcome.edges, predictions), answers - predictions
    residuals -= residuals.mean()
    groups = [residuals[bins == number] for number in range(count)]
    quantiles = np.array([residual_quantiles(each if len(each) >= 20 else residuals) for each in groups])
    # Never quite none, so that tuning the noise always has an effect.
    outcome.residuals = pack(quantiles + np.linspace(-5e-3, 5e-3, quantiles.shape[1]), 2)
