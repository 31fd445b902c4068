"""Measuring a twin's fidelity, with rows that it was not tuned on and above all with a learner that it was not."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from ..annotations.annotation import ImageAnnotation
from ..base.draw import groups_of
from ..base.fidelity import Fidelity
from ..base.kind import Scalar, Task
from ..base.profile import DatasetProfile
from ..base.recording import Recording
from ..base.table import Table
from ..tabular.joint.outcome import input_rows
from ..tabular.kinds.category import Category
from . import learners

MOST_TRAINING_ROWS, MOST_TEST_ROWS = 2400, 2000
#: A twin whose score is further than this from the real one is not trusted, unless chance explains it.
MOST_GAP = 0.05
# Chance explains a gap up to this many standard errors, but never one beyond the second figure.
_STANDARD_ERRORS, _GAP_BEYOND_DOUBT = 1.5, 0.08
LEAST_ROWS, _ROWS_TO_MEASURE, _FEW_TEST_ROWS = 100, 24, 500
_RESAMPLES, _MOST_CLASSES, _FEW_ENTITIES = 20, 200, 200
# A category is mostly rare if this share of the rows have values that a contract may not store.
_MOSTLY_RARE, _CLASSES_OF_A_HABIT = 0.2, 4
# Habits that correlate this well with the outcome could explain a gap.
_TELLING = 0.15


class Scores(NamedTuple):
    real: float
    twin: float
    transfer: float
    #: Of the difference between the real score and the twin's.
    error: float

    @property
    def gap(self) -> float:
        return abs(self.twin - self.real)

    @property
    def too_far(self) -> bool:
        return self.gap > max(MOST_GAP, min(_STANDARD_ERRORS * self.error, _GAP_BEYOND_DOUBT))


def judge(profile: DatasetProfile, recording: Recording, twin: Table) -> None:
    """Fills in `profile.fidelity`, and adds to its warnings."""
    if profile.sampled < LEAST_ROWS:
        profile.warnings.append(
            f"The data has {profile.sampled} rows, too few to tell what it is like. Record {LEAST_ROWS} or more."
        )
    training = np.flatnonzero(recording.tuning)[: min(MOST_TRAINING_ROWS, len(twin) * 3 // 4 + 1)]
    test = np.flatnonzero(~recording.tuning)[:MOST_TEST_ROWS]
    real = recording.table.take(np.concatenate([training, test]))
    if profile.outcome is None:
        # The first column that both can be judged by. Each one's own first may be another.
        pairs = ([profile.kinds[name].task(name, table) for table in (real, twin)] for name in profile.spec)
        real_task, twin_task = next(filter(all, pairs), [None, None])
    else:
        real_task, twin_task = (_task(profile, table, len(training)) for table in (real, twin))
    if real_task is None or twin_task is None or len(real) < _ROWS_TO_MEASURE:
        return
    if real_task.metric == "accuracy" and 1 - MOST_GAP <= learners.chance("accuracy", real_task.answers) < 1:
        # Guessing the commonest class comes so near to every other score that no twin could fail.
        real_task, twin_task = real_task._replace(metric="auc"), twin_task._replace(metric="auc")
    scores = _compared(profile, (real_task, twin_task), len(training), len(test))
    if scores is None:
        return
    profile.warnings += _gaps_beside_the_outcome(profile, (real, twin), len(training), len(test))
    metric = real_task.metric
    if scores.too_far:
        profile.warnings.append(_gap_warning(profile, real, real_task, scores))
    elif scores.error > MOST_GAP and profile.sampled >= LEAST_ROWS:
        profile.warnings.append(
            f"The rows are too few, or their classes or values too rare, to tell how true the twin is: its score at "
            f"{real_task.title} could be off by {2 * scores.error:.2f}. Record more rows."
        )
    chance = learners.chance(metric, _split(real_task, len(training))[1].answers)
    on_real, on_twin, transfer, chance = (round(each, 3) for each in (*scores[:3], chance))
    profile.fidelity = Fidelity(real_task.title, metric, on_real, on_twin, transfer, chance, not profile.warnings)


def _compared(profile: DatasetProfile, tasks: tuple[Task, Task], training_rows: int, test_rows: int) -> Scores | None:
    """Of the real task and the twin's. None where there is too little to learn from."""
    parts = [_split(task, training_rows) for task in tasks]
    if not all(len(each.answers) > 1 for pair in parts for each in pair):
        return None
    found = [_scores(learner, *parts[0], *parts[1]) for learner in (learners.forest, learners.linear)]
    if profile.row_model.exchangeable and test_rows < _FEW_TEST_ROWS:
        found = [
            _over_all_folds(each, learner, tasks, training_rows, test_rows) if each.too_far else each
            for each, learner in zip(found, (learners.forest, learners.linear), strict=True)
        ]
    # The better learner is the one that a user would have, unless the other shows that something is wrong.
    return max(found, key=lambda each: (each.too_far, each.real))


def _gaps_beside_the_outcome(
    profile: DatasetProfile, tables: tuple[Table, Table], training_rows: int, test_rows: int
) -> Iterator[str]:
    """A row's label does not make its mask or its boxes less of a thing to predict."""
    for name in profile.spec if profile.outcome else ():
        if isinstance(kind := profile.kinds[name], ImageAnnotation):
            real, twin = (kind.task(name, table) for table in tables)
            scores = real and twin and _compared(profile, (real, twin), training_rows, test_rows)
            if real and scores and scores.too_far:
                yield _gap_warning(profile, tables[0], real, scores)


def _task(profile: DatasetProfile, table: Table, training_rows: int) -> Task | None:
    outcome = profile.outcome
    assert outcome is not None
    names = [name for name in profile.entries if name in table.fields and profile.is_feature(name)]
    scalars = [input_rows(table, name).T for name in names if isinstance(profile.kinds[name], Scalar)]
    found = (profile.kinds[name].features(table.field(name)) for name in names)
    arrays = [each for each in found if each is not None]
    if not scalars and not arrays and not any(_is_mostly_rare(profile, name) for name in names):
        return None
    rows = np.flatnonzero(np.isfinite(table.codes(outcome)))
    habits = [_habits(table, name, outcome, training_rows) for name in names if _is_mostly_rare(profile, name)]
    features = np.concatenate(scalars + arrays + habits, axis=1, dtype=np.float32)[rows]
    title = f"predicting {profile.target or profile.label!r}"
    if profile.target is not None:
        return Task(title, "r2", features, table.standardised(outcome)[rows], rows)
    # The rarest of very many classes count as one.
    answers = (
        groups_of(table, outcome)
        if profile.scalar(outcome).scale.histogram.values[-1] < _MOST_CLASSES
        else table.levels(outcome)
    )
    # A table stays one if it has some text beside its numbers and categories.
    columns = [name for name in names if name in profile.spec]
    is_table = all(table.field(name).single for name in columns)
    is_table &= any(isinstance(profile.kinds[name], Scalar) for name in columns)
    return Task(title, "accuracy" if arrays and not is_table else "auc", features, answers[rows], rows)


def _is_mostly_rare(profile: DatasetProfile, name: str) -> bool:
    kind = profile.kinds[name]
    if any(parent.key == name for parent in profile.parent_of.values()):
        return True
    return isinstance(kind, Category) and kind.rare_rows > _MOSTLY_RARE * profile.sampled


def _habits(table: Table, name: str, outcome: str, training_rows: int) -> Array:
    """For each row, the mean outcome of the earlier training rows that have its value of a category.

    A user's model can learn each customer's habit, though a contract stores no customer. This is how the judge does.
    """
    if table.scalar(outcome).unordered:
        answers = (table.levels(outcome)[:, None] == 2 + np.arange(_CLASSES_OF_A_HABIT)).astype(np.float64)
    else:
        answers = table.standardised(outcome)[:, None]
    values, teaches = table.field(name).identities + 1, np.isfinite(table.codes(outcome))
    teaches[training_rows:] = False
    answers = answers - answers[teaches].sum(axis=0) / max(teaches.sum(), 1)
    sums, counts = np.zeros((values.max() + 1, answers.shape[1])), np.zeros(values.max() + 1)
    habits: Array = np.empty_like(answers)
    for row, value in enumerate(values.tolist()):
        habits[row] = sums[value] / (counts[value] + 1)
        if teaches[row]:
            sums[value] += answers[row]
            counts[value] += 1
    return habits


def _tells_by_rare_values(profile: DatasetProfile, real: Table, name: str) -> bool:
    outcome = profile.outcome
    if outcome is None or not profile.is_feature(name) or not _is_mostly_rare(profile, name):
        return False
    answers = real.levels(outcome) == 2 if real.scalar(outcome).unordered else real.standardised(outcome)
    if name in profile.parent_of:
        return False
    return bool(np.corrcoef(_habits(real, name, outcome, len(real))[:, 0], answers)[0, 1] > _TELLING)


def _split(task: Task, training_rows: int) -> tuple[Task, Task]:
    """The examples of the first rows, and of the others."""
    first, second = (
        task._replace(features=task.features[chosen], answers=task.answers[chosen], rows=task.rows[chosen])
        for chosen in (task.rows < training_rows, task.rows >= training_rows)
    )
    return first, second


def _scores(learner: learners.Learner, training: Task, test: Task, twin_training: Task, twin_test: Task) -> Scores:
    metric = test.metric
    classes = (
        0 if metric == "r2" else 1 + max(int(each.answers.max()) for each in (training, test, twin_training, twin_test))
    )

    def predict(taught: Task, features: Array) -> Array:
        return learner(taught.features, learners.as_targets(metric, taught.answers, max(classes, 2)), features)

    on_real = predict(training, test.features)
    from_twin = predict(twin_training, np.concatenate([test.features, twin_test.features]))
    transferred, on_twin = np.split(from_twin, [len(test.answers)])
    return Scores(
        learners.score(metric, test.answers, on_real),
        learners.score(metric, twin_test.answers, on_twin),
        learners.score(metric, test.answers, transferred),
        math.hypot(_standard_error(test, on_real), _standard_error(twin_test, on_twin)),
    )


def _over_all_folds(
    first: Scores, learner: learners.Learner, tasks: tuple[Task, Task], training_rows: int, test_rows: int
) -> Scores:
    """A gap among few test rows may be chance, so it is measured again with each other part of the rows as the test."""
    folds = [first]
    for shift in range(test_rows, training_rows + 1, test_rows):
        real, twin = (
            _split(task._replace(rows=(task.rows + shift) % (task.rows.max() + 1)), training_rows) for task in tasks
        )
        if all(len(each.answers) > 1 for each in (*real, *twin)):
            folds.append(_scores(learner, *real, *twin))
    mean = Scores(*np.mean(folds, axis=0).tolist())
    # Transfer counts only on rows that the twin was not tuned on.
    return mean._replace(transfer=first.transfer, error=mean.error / math.sqrt(len(folds)))


def _standard_error(test: Task, predictions: Array) -> float:
    """By the bootstrap. The examples of one row, such as the cells of a picture, are alike and are picked together."""
    rows = np.unique(test.rows, return_inverse=True)[1]
    count = int(rows.max()) + 1
    picks = (hashing.unit(0, np.arange(_RESAMPLES), count) * count).astype(np.intp)
    samples = (np.repeat(np.arange(len(rows)), np.bincount(each, minlength=count)[rows]) for each in picks)
    return float(np.std([learners.score(test.metric, test.answers[each], predictions[each]) for each in samples]))


def _drawn_from_the_outcome(profile: DatasetProfile, real: Table) -> list[str]:
    """The texts, signals and the like that stand beside other features."""
    names = [name for name in profile.spec if profile.is_feature(name)]
    if profile.outcome is None or len(names) < 2:
        return []
    return [name for name in names if profile.kinds[name].features(real.field(name)) is not None]


def _gap_warning(profile: DatasetProfile, real: Table, task: Task, scores: Scores) -> str:
    if scores.twin > scores.real:
        effect = "easier than the real data, so a test may pass on it and fail on real rows"
    else:
        effect = "harder than the real data, so sound code may fail on it"
    rare = [name for name in profile.spec if _tells_by_rare_values(profile, real, name)]
    if rare and scores.twin < scores.real:
        advice = f"Most of what {rare[0]!r} tells lies in values too rare to store: lower min_class_rows"
    elif scores.twin > scores.real and (echoes := _drawn_from_the_outcome(profile, real)):
        advice = (
            f"The twin draws {echoes[0]!r} from what is predicted alone, so it tells anew what other columns tell "
            "already: give it the role 'ignore' if your model does not use it"
        )
    elif profile.parent_of and profile.audit and profile.audit.entities < _FEW_ENTITIES:
        advice = f"There are only {profile.audit.entities} entities to learn from: record more"
    elif profile.sampled < 1000:
        advice = f"There are only {profile.sampled} rows to learn from: record more"
    else:
        advice = "Check the kind that each column was given, and correct it with roles="
    return (
        f"The twin is {effect}: at {task.title}, a quick model scores {scores.real:.2f} on real rows and "
        f"{scores.twin:.2f} on the twin. {advice}, or keep tests of the score to real data."
    )
