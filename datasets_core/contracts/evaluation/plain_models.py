"""A table's twin scored as a user's test scores it: by plain models, on as many rows as the real table has.

The quick learners see the contract's encoding of a row, which tames long tails and knows the entities. That can hide
a gap which a model of the bare columns has. And in a small table, the rows that were set aside are too few to show one.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ...randomness.permutation import permute
from ...schema.blocks import Array
from ..base.draw import groups_of
from ..base.kind import Key, Quantity, Task
from ..base.profile import DatasetProfile
from ..base.table import Table
from ..base.twin import Twin
from . import learners
from .cross_validation import Learner, predefined_folds
from .scoring import GAP_BEYOND_DOUBT, Scores

_LEARNERS: dict[Learner, str] = {learners.linear: "a linear model", learners.random_forest: "a random forest"}
_FOLDS, _MOST_COLUMNS, _MOST_CLASSES = 3, 128, 32
# A category gets a feature for each of its commonest values that has enough rows.
_MOST_LEVELS, _ROWS_OF_A_LEVEL = 32, 10
# Twins are scored until the verdict is this far from turning, or they have this many rows together.
_LEAST_TWINS, _MOST_TWINS, _CLEAR, _ROWS_OF_TWINS = 2, 5, 0.025, 8000
# Plain models cannot read free text. If that costs them this much of the score, they say nothing of the task.
_IN_THE_TEXT = 0.1


def plain_scores(profile: DatasetProfile, real: Table, quick: Scores) -> Scores | None:
    """Those of the model whose gap may be largest, with the transfer of the `quick` ones. None if this is no table."""
    names = _feature_names(profile, real)
    if (on_real := _task(profile, real, names)) is None:
        return None
    real_scores, twin_scores, worst = [_fold_scores(on_real, seed=0)], [], None
    if profile.has_media and real_scores[0].mean(axis=1).max() < quick.real - _IN_THE_TEXT:
        return None
    rows = np.arange(profile.row_model.rows_like_recorded(len(real)))
    for seed in range(int(np.clip(_ROWS_OF_TWINS // len(real), _LEAST_TWINS, _MOST_TWINS))):
        if (on_twin := _task(profile, Twin(profile, seed, "judge", 1).draw(rows), names)) is None:
            return None
        twin_scores.append(_fold_scores(on_twin, seed))
        if len(twin_scores) == _LEAST_TWINS + 1:
            real_scores.append(_fold_scores(on_real, seed))
        if len(twin_scores) >= _LEAST_TWINS:
            worst = max(_scores(np.array(real_scores), np.array(twin_scores), quick), key=lambda each: each.largest_gap)
            if abs(worst.largest_gap - GAP_BEYOND_DOUBT) > _CLEAR:
                break
    return worst


def _scores(real: Array, twins: Array, quick: Scores) -> Iterator[Scores]:
    """For each learner, from arrays of shape (repeats, learners, folds). The error is that of one twin's score."""
    for number, learner in enumerate(_LEARNERS.values()):
        on_real, on_twins = real[:, number], twins[:, number]
        # A few twins may agree by chance, and their folds may agree where twins with other entities would not.
        between_folds = math.sqrt(np.concatenate([on_real, on_twins]).var(axis=1, ddof=1).mean() / _FOLDS)
        error = max(between_folds, float(on_twins.mean(axis=1).std(ddof=1)))
        yield quick._replace(real=float(on_real.mean()), twin=float(on_twins.mean()), error=error, learner=learner)


def _fold_scores(task: Task, seed: int) -> Array:
    """Shape (learners, folds). Each fold is scored alone, so that an outlier weighs as in `cross_val_score`."""
    rows = len(task.answers)
    targets = learners.as_targets(task.metric, task.answers, max(int(task.answers.max()) + 1, 2))
    folds = predefined_folds(permute(np.arange(rows), rows, seed) % _FOLDS)

    def score(learner: Learner, train: Array, test: Array) -> float:
        predictions = learner(task.features[train], targets[train], task.features[test])
        return learners.score(task.metric, task.answers[test], predictions)

    return np.array([[score(learner, *fold) for fold in folds] for learner in _LEARNERS])


def _feature_names(profile: DatasetProfile, real: Table) -> list[str]:
    """The columns and the positions of vectors, but no free text or key of a row. Empty beside arrays, or if many."""
    keys = {each.key for each in profile.parent_of.values()}
    names = []
    for column in filter(profile.is_feature, profile.spec):
        kind = profile.kinds[column]
        if kind.made_of_parts:
            names += [each.name for each in kind.parts(real.field(column)) if profile.is_feature(each.name)]
        elif profile.spec[column].shape:
            return []
        elif column in keys or not (kind.is_media or isinstance(kind, Key)):
            names.append(column)
    return names if len(names) <= _MOST_COLUMNS else []


def _task(profile: DatasetProfile, table: Table, names: list[str]) -> Task | None:
    """None if there is too little to learn from, or too many classes for a forest."""
    assert profile.outcome is not None
    rows = np.flatnonzero(np.isfinite(table.codes(profile.outcome)))
    features = [each[rows] for name in names for each in _features(table, name)]
    if not features or len(rows) < _FOLDS * _ROWS_OF_A_LEVEL:
        return None
    matrix = np.array(features, np.float32).T
    if profile.target is not None:
        return Task("", "r2", matrix, _standardised(table.codes(profile.outcome)[rows]), rows)
    answers = np.unique(groups_of(table, profile.outcome)[rows], return_inverse=True)[1]
    return Task("", "auc", matrix, answers, rows) if answers.max() < _MOST_CLASSES else None


def _features(table: Table, name: str) -> list[Array]:
    """A number standardised, with whether it is missing. Text and declared classes one-hot."""
    field = table.field(name)
    if isinstance(table.kinds[name], Quantity):
        numbers = table.amounts(name)
    elif field.column.dtype.kind in "biuf" and not field.column.classes:
        numbers = np.where(field.missing, np.nan, field.values.astype(np.float64))
    else:
        values = field.identities + 1
        counts = np.bincount(values)
        commonest = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
        return [values == each for each in commonest if counts[each] >= _ROWS_OF_A_LEVEL]
    missing = ~np.isfinite(numbers)
    return [_standardised(numbers), missing] if missing.any() else [_standardised(numbers)]


def _standardised(numbers: Array) -> Array:
    """0 for what is not finite."""
    known = numbers[np.isfinite(numbers)]
    if not len(known):
        return np.zeros(len(numbers))
    standardised: Array = np.nan_to_num((numbers - known.mean()) / known.std(), posinf=0, neginf=0)
    return standardised
