"""`evaluate`: a twin's `Fidelity` and the warnings about it, from its scores at some tasks."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ..base.fidelity import Fidelity
from ..base.kind import Task
from ..base.profile import DatasetProfile
from . import learners
from .scoring import GAP_BEYOND_DOUBT, MOST_GAP, Scores, Splitter, Tasks, score_tasks

LEAST_ROWS = 100
# A task whose real score beats chance by this much is one that can be learnt.
_LEARNABLE = 0.1


class Evaluation(NamedTuple):
    """What a twin is to be scored by."""

    #: With a label or a target, the first is to predict that.
    tasks: list[Tasks]
    split: Splitter
    #: What to do about scores that are too far apart, as the start of a sentence.
    advice: Callable[[Scores], str]
    #: What warnings call the real rows.
    noun: str = "data"
    #: More folds, on which a gap that seems too large is measured again.
    retest: Splitter | None = None
    #: Given the quick learners' scores at the first task: those of plain models on all rows, if it has such.
    plain: Callable[[Scores], Scores | None] | None = None


class _Result(NamedTuple):
    task: Task
    scores: Scores


def evaluate(profile: DatasetProfile, evaluation: Evaluation) -> None:
    """Fill in `profile.fidelity`, if a task can be scored, and add to `profile.warnings`."""
    if profile.sampled < LEAST_ROWS:
        profile.warnings.append(
            f"The {evaluation.noun} has {profile.sampled} rows, too few to tell what it is like. "
            f"Record {LEAST_ROWS} or more."
        )
    results = []
    for tasks in map(_with_a_telling_metric, evaluation.tasks):
        if scores := score_tasks(tasks, evaluation.split, evaluation.retest):
            results.append(_Result(tasks.real, scores))
        elif profile.outcome and not results:
            return
    if not results:
        return
    task, scores = results[0] if profile.outcome else max(results, key=_badness)
    # The mean of several twins is surer than their spread suggests.
    is_unsure, doubt = scores.error > MOST_GAP and len(evaluation.tasks[0].twins) == 1, 2 * scores.error
    may_be_trusted = not profile.warnings and not scores.too_far
    if may_be_trusted and evaluation.plain and (plain := evaluation.plain(scores)):
        # Their scores are of all rows, so they are also the surer figures where few were set aside.
        is_off = plain.largest_gap > GAP_BEYOND_DOUBT
        scores = plain if is_off or is_unsure else scores
        results[0], is_unsure, doubt = _Result(task, scores), is_off, plain.largest_gap
    if missed := [each for each in results if each.scores.too_far]:
        profile.warnings.append(_gap_warning(missed, evaluation))
    if is_unsure and not scores.too_far and profile.sampled >= LEAST_ROWS:
        profile.warnings.append(
            f"The rows are too few, or their classes or values too rare, to tell how true the twin is: its score at "
            f"{task.title} could be off by {doubt:.2f}. Record more rows."
        )
    real, twin, transfer, chance = (
        round(each, 3) for each in (scores.real, scores.twin, scores.transfer, scores.chance)
    )
    profile.fidelity = Fidelity(
        task.title, task.metric, real, twin, transfer, chance, not profile.warnings, task.inputs, scores.learner
    )


def _with_a_telling_metric(tasks: Tasks) -> Tasks:
    """AUC in place of accuracy, where guessing the commonest class is so often right that no twin could fail."""
    real, twins = tasks
    if real.metric != "accuracy" or not len(real.answers):
        return tasks
    if not 1 - MOST_GAP <= learners.chance("accuracy", real.answers) < 1:
        return tasks
    return Tasks(real._replace(metric="auc"), [each._replace(metric="auc") for each in twins])


def _badness(result: _Result) -> tuple[bool, bool, float]:
    """Without a label or a target, the worst of the tasks that can be learnt is reported."""
    scores = result.scores
    return scores.too_far, scores.real > scores.chance + _LEARNABLE, scores.gap


def _gap_warning(missed: list[_Result], evaluation: Evaluation) -> str:
    (task, scores), *others = sorted(missed, key=lambda each: -each.scores.gap)
    if scores.twin > scores.real:
        effect = f"easier than the real {evaluation.noun}, so a test may pass on it and fail on real rows"
    else:
        effect = f"harder than the real {evaluation.noun}, so sound code may fail on it"
    also = f" It is also off at {' and '.join(each.task.title for each in others)}." if others else ""
    return (
        f"The twin is {effect}: at {task.title}, a quick model scores {scores.real:.2f} on real rows and "
        f"{scores.twin:.2f} on the twin.{also} {evaluation.advice(scores)}, or keep tests of the score to real data."
    )
