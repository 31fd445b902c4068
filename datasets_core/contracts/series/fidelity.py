"""Measuring the fidelity of a series' twin: by its label, or else by forecasts of the next row."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ...schema.blocks import Array
from ..base.draw import groups_of
from ..base.fidelity import Fidelity
from ..base.findings import some
from ..base.ignored import Ignored
from ..base.kind import Quantity, Scalar, Task
from ..base.table import Table
from ..base.twin import Twin
from ..evaluation import learners
from ..evaluation.fidelity import LEAST_ROWS, Scores
from ..tabular.joint.outcome import input_rows
from ..tabular.kinds.one_hot import OneHot
from ..tabular.kinds.time import Time
from ..tabular.kinds.vector import Vector
from .autoregression import shifted
from .markov_chain import carried_forward
from .model import Series
from .row_model import RowsInTime
from .rules.clock import main_clock

if TYPE_CHECKING:
    from ..base.profile import DatasetProfile
    from ..base.recording import Recording

# A forecast sees this many values of its own column, and this many rows of at most so many others.
_LAGS, _LAGS_OF_OTHERS, _MOST_OTHERS = 12, 2, 24
_MOST_FORECASTS, _MOST_TRAINING_ROWS, _FOLDS, _STRETCHES = 6, 1200, 4, 16
# One twin of a short series says little, so from two to six are judged, until they have this many rows together.
_ROWS_OF_TWINS, _TWINS = 12_000, (2, 6)
_NOTHING_TO_GAIN = 0.97
_ONE_OF_SEVERAL = "Record one series alone, or give each series a column of its own."


def judge_series(profile: DatasetProfile, recording: Recording) -> bool:
    """Fills in `profile.fidelity` and adds to its warnings, unless the rows hold nothing to forecast."""
    if not isinstance(profile.row_model, RowsInTime):
        return False
    profile.warnings += _doubts(profile, profile.row_model.series is not None)
    series, real = profile.row_model.series, recording.table
    if series is None or (profile.label and _arrays(profile)):
        return False
    rows = np.arange(len(real))
    count = int(np.clip(_ROWS_OF_TWINS // len(real), *_TWINS))
    twins = [Twin(profile, seed, "judge", 1).draw(rows) for seed in range(count)]
    judged: list[tuple[Task, Scores]] = []
    for name in _predicted(profile, series):
        task, *of_twins = (_task(profile, series, name, table) for table in (real, *twins))
        if all(len(np.unique(_fold(each, len(real)))) == _FOLDS for each in (task, *of_twins)):
            judged.append((task, _scores(task, of_twins, len(real))))
    if not judged:
        return False
    if len(real) < LEAST_ROWS:
        profile.warnings.append(
            f"The series has {len(real)} rows, too few to tell what it is like. Record {LEAST_ROWS} or more."
        )
    if missed := [(task, scores) for task, scores in judged if scores.too_far]:
        profile.warnings.append(_gap_warning(missed))
    # The first is the label or the target, if there is one. Otherwise the worst speaks for all that can be forecast.
    task, scores = judged[0] if profile.outcome else max(judged, key=lambda each: _rank(*each))
    on_real, on_twin, transfer = (round(each, 3) for each in scores[:3])
    chance = round(learners.chance(task.metric, task.answers), 3)
    profile.fidelity = Fidelity(task.title, task.metric, on_real, on_twin, transfer, chance, not profile.warnings)
    return True


def _rank(task: Task, scores: Scores) -> tuple[bool, bool, float]:
    return scores.too_far, scores.real > learners.chance(task.metric, task.answers) + 0.1, scores.gap


def _doubts(profile: DatasetProfile, has_series: bool) -> Iterator[str]:
    clock = main_clock(profile.rules)
    times = [name for name in profile.spec if isinstance(kind := profile.kinds[name], Time) and not kind.duration]
    if clock and clock.restarts:
        yield (
            f"The rows are not one series: {clock.column!r} goes back in {clock.restarts} of them, and never does in "
            f"the twin. {_ONE_OF_SEVERAL}"
        )
    elif clock and not clock.ticks.usual_gap:
        yield (
            f"Most rows share their {clock.column!r} with another. If they are several series, the twin mixes those "
            f"up. {_ONE_OF_SEVERAL}"
        )
    elif times and has_series and (clock is None or clock.column not in times):
        yield (
            f"The rows are not in the order of {some(times)}, or it has gaps, so the twin has no clock. Sort the rows "
            "by their time and drop those without one, or leave out ordered=True."
        )
    if arrays := _arrays(profile):
        profile.notes.append(f"In the twin, each row's {some(arrays)} is drawn without regard to the row before.")
    if profile.rows > profile.sampled:
        profile.notes.append(f"The twin follows the first {profile.sampled:,} rows of the series.")


def _arrays(profile: DatasetProfile) -> list[str]:
    kinds = profile.kinds
    shaped = [name for name, column in profile.spec.items() if column.shape]
    return [name for name in shaped if not isinstance(kinds[name], Vector | OneHot | Ignored)]


def _predicted(profile: DatasetProfile, series: Series) -> list[str]:
    if profile.outcome:
        return [profile.outcome]
    shown = [track.field for track in series.tracks if profile.entries[track.field].place != "hidden"]
    times = [name for name in profile.spec if isinstance(profile.kinds[name], Time)]
    shown = [name for name in shown if name.removesuffix("[seconds of the day]") not in times]
    shown = shown or [chain.field for chain in series.chains if profile.entries[chain.field].place != "hidden"]
    return shown[:: -(-len(shown) // _MOST_FORECASTS) or 1]


def _task(profile: DatasetProfile, series: Series, name: str, table: Table) -> Task:
    is_outcome = name == profile.outcome
    names = profile.row_model.order if is_outcome else [track.field for track in series.tracks]
    names = [each for each in names if each != name and profile.is_feature(each)][:_MOST_OTHERS]
    others = [_columns(table, each) for each in names if isinstance(profile.kinds[each], Scalar)]
    own, lags = _columns(table, name), range(0 if is_outcome else 1, _LAGS_OF_OTHERS + 1)
    features = [shifted(each, lag) for each in others for lag in lags]
    rows = np.flatnonzero(np.isfinite(table.codes(name)))
    rows = rows[rows >= min(_LAGS, len(table) // 10)]
    title = f"predicting {profile.target or profile.label!r}" if is_outcome else f"forecasting {name!r}"
    if is_outcome and profile.target is None and others:
        # How much each column has lately moved, which is what tells walking from standing.
        changes = np.abs(np.diff(np.hstack(others), axis=0, prepend=0))
        features.append(np.mean([shifted(changes, lag) for lag in range(_LAGS)], axis=0))
    else:
        features += [shifted(own, lag + 1) for lag in range(min(_LAGS, len(table) // 10) if own.shape[1] == 1 else 1)]
    matrix = np.hstack(features).astype(np.float32)[rows]
    if table.scalar(name).unordered:
        answers = groups_of(table, name) if is_outcome else table.levels(name)
        return Task(title, "auc", matrix, answers[rows].clip(0, 199), rows)
    return Task(title, "r2", matrix, own[rows, 0], rows)


def _columns(table: Table, name: str) -> Array:
    """A field as a model sees it. A trend runs beyond its histogram's ends, so those do not limit it."""
    kind, codes = table.scalar(name), table.codes(name)
    if not isinstance(kind, Quantity):
        return input_rows(table, name).T.astype(np.float64)
    low, middle, high = kind.scale.histogram.quantile(np.array([0.02, 0.5, 0.98]))
    reach = high - low or np.ptp(kind.scale.histogram.values) or 1.0
    values = np.nan_to_num(carried_forward(codes, np.isfinite(codes)) - middle) / reach
    scaled: Array = 4 * values[:, None]
    return scaled


def _scores(real: Task, twins: list[Task], rows: int) -> Scores:
    """Of the learner that does better on the real series, which is the one that a user would have."""
    learner: learners.Learner = learners.linear
    on_real = _cross_validated(learner, real, real, rows)
    # Trees are slow, so one fold tells first whether they have a chance.
    if on_real < _NOTHING_TO_GAIN:
        by_trees, by_a_line = (_cross_validated(each, real, real, rows, 1) for each in (learners.forest, learner))
        if by_trees > by_a_line and (by_trees := _cross_validated(learners.forest, real, real, rows)) > on_real:
            learner, on_real, twins = learners.forest, by_trees, twins[:2]
    on_twins = [_cross_validated(learner, twin, twin, rows) for twin in twins]
    transfer = _cross_validated(learner, twins[0], real, rows)
    return Scores(on_real, float(np.mean(on_twins)), transfer, float(np.std(on_twins, ddof=1)))


def _cross_validated(learner: learners.Learner, taught: Task, tested: Task, rows: int, folds: int = _FOLDS) -> float:
    classes = 0 if tested.metric == "r2" else max(int(taught.answers.max()), int(tested.answers.max()), 1) + 1
    answers, predictions = [], []
    for fold in range(folds):
        training, test = np.flatnonzero(_fold(taught, rows) != fold), np.flatnonzero(_fold(tested, rows) == fold)
        training = training[np.linspace(0, len(training) - 1, min(len(training), _MOST_TRAINING_ROWS)).astype(np.intp)]
        targets = learners.as_targets(taught.metric, taught.answers[training], classes)
        predictions.append(learner(taught.features[training], targets, tested.features[test]))
        answers.append(tested.answers[test])
    return learners.score(tested.metric, np.concatenate(answers), np.concatenate(predictions))


def _fold(task: Task, rows: int) -> Array:
    """Stretches take turns, so that each fold has some of every part of a trend."""
    return task.rows * _STRETCHES // rows % _FOLDS


def _gap_warning(missed: list[tuple[Task, Scores]]) -> str:
    (task, scores), *others = sorted(missed, key=lambda each: -each[1].gap)
    if scores.twin > scores.real:
        effect = "easier than the real series, so a test may pass on it and fail on real rows"
    else:
        effect = "harder than the real series, so sound code may fail on it"
    also = f" It is also off at {' and '.join(each.title for each, _ in others)}." if others else ""
    return (
        f"The twin is {effect}: at {task.title}, a quick model scores {scores.real:.2f} on real rows and "
        f"{scores.twin:.2f} on the twin.{also} Record a longer stretch, name what your tests predict with target=, "
        "or keep tests of that score to real data."
    )
