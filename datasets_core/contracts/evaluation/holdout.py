"""The evaluation of a twin row by row, on the real rows that its calibration held out."""

from __future__ import annotations

from functools import partial

import numpy as np

from ...forms.nested.guide import current_hints
from ...schema.blocks import Array
from ..base.design_matrix import design_matrix
from ..base.draw import groups_of
from ..base.kind import Scalar, Task
from ..base.profile import DatasetProfile
from ..base.recording import Recording
from ..base.table import Table
from .cross_validation import Fold
from .fidelity import Evaluation
from .plain_models import plain_scores
from .scoring import Scores, Tasks

MOST_TRAINING_ROWS, MOST_TEST_ROWS = 2400, 2000
_ROWS_TO_MEASURE, _FEW_TEST_ROWS, _FEW_ROWS, _FEW_ENTITIES, _MOST_CLASSES = 24, 500, 1000, 200, 200
# A category is mostly rare if this share of the rows have values that a contract may not store.
_MOSTLY_RARE, _ENCODED_CLASSES = 0.2, 4
# A target encoding that correlates this well with the outcome could explain a gap.
_TELLING = 0.15
# `Table.levels` gives this to the commonest value.
_COMMONEST = 2

USE_A_SAMPLE = "If a few real files may be committed, use a sample of them with sample=True"


def holdout_evaluation(profile: DatasetProfile, recording: Recording, twin: Table) -> Evaluation:
    """Learners train on the tuning rows, and on as many of `twin`. They are tested on all other rows."""
    training = np.flatnonzero(recording.tuning)[: min(MOST_TRAINING_ROWS, len(twin) * 3 // 4 + 1)]
    test = np.flatnonzero(~recording.tuning)[:MOST_TEST_ROWS]
    # A copy of the rows, which is not kept while the learners run.
    real_rows = partial(recording.table.take, np.concatenate([training, test]))
    real = real_rows()

    def rotated_folds(shifts: range, rows: Array) -> list[Fold]:
        trained = ((rows + shift) % (rows.max(initial=0) + 1) < len(training) for shift in shifts)
        return [Fold(np.flatnonzero(each), np.flatnonzero(~each)) for each in trained]

    # A gap among few test rows may be chance, so each other part of the rows then takes its turn as the test.
    few_test_rows = _FEW_TEST_ROWS if profile.has_media else MOST_TEST_ROWS
    retests = profile.row_model.exchangeable and 0 < len(test) < few_test_rows
    tasks = _tasks(profile, real, twin, len(training)) if len(real) >= _ROWS_TO_MEASURE else []
    # A model of a related table sees what it joins, and not the bare columns.
    is_table = profile.outcome and tasks and tasks[0].real.metric != "accuracy" and not recording.given
    return Evaluation(
        tasks,
        split=partial(rotated_folds, range(1)),
        advice=lambda scores: _advice(profile, real_rows(), scores),
        retest=partial(rotated_folds, range(0, len(training) + 1, len(test))) if retests else None,
        plain=(lambda quick: plain_scores(profile, real_rows(), quick)) if is_table else None,
    )


def _tasks(profile: DatasetProfile, real: Table, twin: Table, training_rows: int) -> list[Tasks]:
    """The outcome and the columns that are always scored. Without an outcome, the first column that has a task."""
    tasks = []
    if profile.outcome:
        on_real, on_twin = (_outcome_task(profile, table, profile.outcome, training_rows) for table in (real, twin))
        if on_real is None or on_twin is None:
            return []
        tasks.append(Tasks(on_real, [on_twin]))
    for name in profile.spec:
        kind = profile.kinds[name]
        if kind.scored_beside_outcome if profile.outcome else not tasks:
            on_real, on_twin = kind.task(name, real), kind.task(name, twin)
            if on_real and on_twin:
                tasks.append(Tasks(on_real, [on_twin]))
    return tasks


def _outcome_task(profile: DatasetProfile, table: Table, outcome: str, training_rows: int) -> Task | None:
    """Predicting the label or the target from all else. None if there are no features."""
    names = [name for name in profile.entries if name in table.fields and profile.is_feature(name)]
    scalars = [name for name in names if isinstance(profile.kinds[name], Scalar)]
    arrays = [each for name in names if (each := profile.kinds[name].features(table.field(name))) is not None]
    encoded = [_target_encoding(table, name, outcome, training_rows) for name in names if _is_rare(profile, name)]
    if not (scalars or arrays or encoded):
        return None
    rows = np.flatnonzero(np.isfinite(table.codes(outcome)))
    features = np.concatenate([design_matrix(table, scalars), *arrays, *encoded], axis=1, dtype=np.float32)[rows]
    title = f"predicting {profile.target or profile.label!r}"
    inputs = columns_in_words(profile, names)
    if profile.target is not None:
        return Task(title, "r2", features, table.standardised(outcome)[rows], rows, inputs)
    # The rarest of very many classes count as one.
    has_many_classes = table.scalar(outcome).scale.histogram.values[-1] >= _MOST_CLASSES
    answers = table.levels(outcome) if has_many_classes else groups_of(table, outcome)
    # A table stays one if it has some text beside its numbers and categories.
    columns = [name for name in names if name in profile.spec]
    is_table = all(table.field(name).single for name in columns)
    is_table &= any(isinstance(profile.kinds[name], Scalar) for name in columns)
    return Task(title, "accuracy" if arrays and not is_table else "auc", features, answers[rows], rows, inputs)


def columns_in_words(profile: DatasetProfile, fields: list[str]) -> str:
    """The names of the columns that some fields belong to, or their number if they are many."""
    names = list(dict.fromkeys(map(profile.column_of, fields)))
    return " and ".join(map(repr, names)) if len(names) <= 2 else f"{len(names):,} columns"


def _is_rare(profile: DatasetProfile, name: str) -> bool:
    """Whether a field is an entity's key, or a category with many rows whose values are too rare to store."""
    if any(parent.key == name for parent in profile.parent_of.values()):
        return True
    kind = profile.kinds[name]
    if not isinstance(kind, Scalar) or not kind.unordered:
        return False
    rare_share = 1 - kind.scale.histogram.masses.sum()
    return bool(rare_share * (1 - profile.entries[name].missing) > _MOSTLY_RARE)


def _target_encoding(table: Table, name: str, outcome: str, training_rows: int) -> Array:
    """For each row, the mean outcome of the earlier training rows with its value of `name`, shape (rows, outputs).

    A user's model can learn what each customer tends to do, though a contract stores no customer. This ordered
    target encoding lets the quick learners do so too.
    """
    if table.scalar(outcome).unordered:
        answers = (table.levels(outcome)[:, None] == _COMMONEST + np.arange(_ENCODED_CLASSES)).astype(np.float64)
    else:
        answers = table.standardised(outcome)[:, None]
    values, is_training = table.field(name).identities + 1, np.isfinite(table.codes(outcome))
    is_training[training_rows:] = False
    answers = answers - answers[is_training].sum(axis=0) / max(is_training.sum(), 1)
    sums, counts = np.zeros((values.max() + 1, answers.shape[1])), np.zeros(values.max() + 1)
    encoding: Array = np.empty_like(answers)
    for row, value in enumerate(values.tolist()):
        encoding[row] = sums[value] / (counts[value] + 1)
        if is_training[row]:
            sums[value] += answers[row]
            counts[value] += 1
    return encoding


def _advice(profile: DatasetProfile, real: Table, scores: Scores) -> str:
    names = [name for name in profile.spec if profile.is_feature(name)]
    if profile.outcome and scores.twin < scores.real:
        for name in names:
            if _tells_by_rare_values(profile, real, name, profile.outcome):
                return f"Most of what {name!r} tells lies in values too rare to store: lower min_class_rows"
    elif profile.outcome and len(names) > 1 and not kinds_are_settled(profile):
        for name in names:
            if profile.kinds[name].features(real.field(name)) is not None:
                return (
                    f"The twin draws {name!r} from what is predicted alone, so it tells anew what other columns tell "
                    "already: give it the role 'ignore' if your model does not use it"
                )
    if profile.parent_of and profile.audit and profile.audit.entities < _FEW_ENTITIES:
        return f"There are only {profile.audit.entities} entities to learn from: record more"
    if profile.sampled < _FEW_ROWS:
        return f"There are only {profile.sampled} rows to learn from: record more"
    if kinds_are_settled(profile):
        return USE_A_SAMPLE
    return "Check the kind that each column was given, and correct it with roles="


def kinds_are_settled(profile: DatasetProfile) -> bool:
    """Whether every feature is decoded from a file or is a part of its name, so that `roles=` has nothing to mend."""
    hints = current_hints()
    return all(name in hints.decoded or name in hints.from_names for name in profile.spec if profile.is_feature(name))


def _tells_by_rare_values(profile: DatasetProfile, real: Table, name: str, outcome: str) -> bool:
    if not _is_rare(profile, name) or name in profile.parent_of:
        return False
    answers = real.levels(outcome) == _COMMONEST if real.scalar(outcome).unordered else real.standardised(outcome)
    return bool(np.corrcoef(_target_encoding(real, name, outcome, len(real))[:, 0], answers)[0, 1] > _TELLING)
