"""The scores of quick learners at one task, on real rows and on twins."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from ..base.kind import Task
from . import learners
from .cross_validation import Fold, HeldOut, Learner, cross_validate

#: A twin whose score is further than this from the real one is not trusted, unless chance explains it.
MOST_GAP = 0.05
# Chance explains a gap up to this many standard errors, but never one beyond the second figure.
_STANDARD_ERRORS, GAP_BEYOND_DOUBT = 1.5, 0.08
_BOOTSTRAP_SAMPLES = 20
# Beyond this score of a linear model, trees have nothing to gain.
_NOTHING_TO_GAIN = 0.97
_LEARNERS: dict[Learner, str] = {learners.forest: "a forest of extra trees", learners.linear: "a linear model"}

#: From the row of each example of a task, shape (examples,): folds of those examples.
Splitter = Callable[[Array], list[Fold]]


class Tasks(NamedTuple):
    """One task, set on the real rows and on one or more twins."""

    real: Task
    twins: list[Task]


class Scores(NamedTuple):
    real: float
    twin: float
    #: Trained on the twin and tested on real rows.
    transfer: float
    chance: float
    #: The standard error of the difference between the real score and the twin's.
    error: float
    #: In words.
    learner: str

    @property
    def gap(self) -> float:
        return abs(self.twin - self.real)

    @property
    def largest_gap(self) -> float:
        """That which another test of the same kind may well find."""
        return self.gap + _STANDARD_ERRORS * self.error

    @property
    def too_far(self) -> bool:
        return self.gap > max(MOST_GAP, min(_STANDARD_ERRORS * self.error, GAP_BEYOND_DOUBT))


def score_tasks(tasks: Tasks, split: Splitter, retest: Splitter | None = None) -> Scores | None:
    """The scores of the learner that a user would have. None if some task has too few examples.

    Args:
        retest: More folds, on which a gap that seems too large is measured again.
    """
    if not all(_usable_folds(task, split) for task in (tasks.real, *tasks.twins)):
        return None
    if len(tasks.twins) > 1:
        return _scores_of_the_better_learner(tasks, split)
    found = []
    for learner in _LEARNERS:
        scores = _scores(learner, tasks, split)
        if retest and scores.too_far:
            # Transfer counts only on the first folds' test rows, which the twin was not calibrated on.
            scores = _scores(learner, tasks, retest)._replace(transfer=scores.transfer, chance=scores.chance)
        found.append(scores)
    # The better learner, unless the other shows that something is wrong.
    return max(found, key=lambda each: (each.too_far, each.real))


def _scores_of_the_better_learner(tasks: Tasks, split: Splitter) -> Scores:
    """Trees are too slow for many twins and folds, so they are used only where they win, and then on two twins."""
    by_a_line = _scores(learners.linear, tasks, split)
    if by_a_line.real >= _NOTHING_TO_GAIN:
        return by_a_line
    real, folds = tasks.real, _usable_folds(tasks.real, split)

    def real_score(learner: Learner, folds: list[Fold]) -> float:
        return _score(real, cross_validate(learner, real.features, _targets(real, tasks), folds))

    if real_score(learners.forest, folds[:1]) <= real_score(learners.linear, folds[:1]):
        return by_a_line
    by_trees = _scores(learners.forest, Tasks(real, tasks.twins[:2]), split)
    return by_trees if by_trees.real > by_a_line.real else by_a_line


def _scores(learner: Learner, tasks: Tasks, split: Splitter) -> Scores:
    real, (twin, *more_twins) = tasks

    def held_out(task: Task) -> HeldOut:
        return cross_validate(learner, task.features, _targets(task, tasks), _usable_folds(task, split))

    on_real = held_out(real)
    on_twin, transferred = _held_out_and_transferred(learner, tasks, split)
    twin_scores = [_score(twin, on_twin), *(_score(each, held_out(each)) for each in more_twins)]
    if more_twins:
        error = float(np.std(twin_scores, ddof=1))
    else:
        error = math.hypot(_standard_error(real, on_real), _standard_error(twin, on_twin))
    chance = learners.chance(real.metric, real.answers[on_real.rows])
    scores = _score(real, on_real), float(np.mean(twin_scores)), _score(real, transferred)
    return Scores(*scores, chance, error, _LEARNERS[learner])


def _held_out_and_transferred(learner: Learner, tasks: Tasks, split: Splitter) -> tuple[HeldOut, HeldOut]:
    """Predictions for the first twin's test rows and for the real ones, by the same models, trained on that twin."""
    real, twin = tasks.real, tasks.twins[0]
    first_real = len(twin.answers)
    pairs = zip(_usable_folds(twin, split), _usable_folds(real, split), strict=False)
    folds = [Fold(own.train, np.concatenate([own.test, first_real + other.test])) for own, other in pairs]
    rows, predictions = cross_validate(learner, twin.features, _targets(twin, tasks), folds, real.features)
    is_real = rows >= first_real
    return HeldOut(rows[~is_real], predictions[~is_real]), HeldOut(rows[is_real] - first_real, predictions[is_real])


def _usable_folds(task: Task, split: Splitter) -> list[Fold]:
    return [fold for fold in split(task.rows) if len(fold.train) > 1 and len(fold.test) > 1]


def _targets(task: Task, tasks: Tasks) -> Array:
    """With a column for each class that the real rows or any twin has."""
    if task.metric == "r2":
        return learners.as_targets(task.metric, task.answers, 0)
    last_class = max(int(each.answers.max()) for each in (tasks.real, *tasks.twins))
    return learners.as_targets(task.metric, task.answers, max(last_class + 1, 2))


def _score(task: Task, held_out: HeldOut) -> float:
    return learners.score(task.metric, task.answers[held_out.rows], held_out.predictions)


def _standard_error(task: Task, held_out: HeldOut) -> float:
    """By the cluster bootstrap: the examples of one row, such as the cells of an image, are resampled together."""
    rows, clusters = np.unique(task.rows[held_out.rows], return_inverse=True)
    scores = []
    for picks in (hashing.unit(0, np.arange(_BOOTSTRAP_SAMPLES), len(rows)) * len(rows)).astype(np.intp):
        sample = np.repeat(np.arange(len(clusters)), np.bincount(picks, minlength=len(rows))[clusters])
        scores.append(_score(task, HeldOut(held_out.rows[sample], held_out.predictions[sample])))
    return float(np.std(scores))
