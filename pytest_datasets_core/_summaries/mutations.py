"""With --dataset-mutate: which passing tests fail on spoilt data, as a test of learning must."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .._runs import Result, Run
from .._variants import MUTATIONS
from .numbers import by_test, pooled, printable
from .thresholds import proposal

_WORDS = {"failed": "fails", "error": "crashes", "passed": "passes"}
_LONGEST_ERROR = 200


class _Trial(NamedTuple):
    """All runs of one test."""

    sound: dict[Run, Result]
    #: By mutation, the runs whose mode and seed pass on sound data.
    spoilt: dict[str, list[Result]]
    obstacles: list[str]

    @property
    def verdicts(self) -> set[str]:
        return {result.verdict for results in self.spoilt.values() for result in results}


def sections(results: Mapping[Run, Result]) -> Iterator[tuple[str, list[str], bool]]:
    trials = {test: trial for test, runs in by_test(results).items() if (trial := _trial(runs))}
    caught = {test: trial for test, trial in trials.items() if "failed" in trial.verdicts}
    crashing = {test: trial for test, trial in trials.items() if test not in caught and "error" in trial.verdicts}
    blind = {test: trial for test, trial in trials.items() if trial.verdicts == {"passed"}}
    untried = [f"{test}: {printable(each)}" for test, trial in trials.items() for each in trial.obstacles]
    yield "mutations that could not be made", untried, True
    yield "tests that fail on spoilt data", [line for each in caught.items() for line in _lines(*each)], False
    lines = [line for each in crashing.items() for line in _lines(*each)]
    advice = "A crash is no verdict on what was learnt. Assert on a score, or on the loss."
    yield "tests that mutations only crash", lines and [*lines, advice], True
    lines = [line for each in blind.items() for line in _lines(*each)]
    advice = "These pass whatever the data holds. Assert on a held-out score, or add @pytest.mark.no_mutation."
    yield "tests that no mutation fails", lines and [*lines, advice], True


def _trial(runs: Mapping[Run, Result]) -> _Trial | None:
    sound = {run: result for run, result in runs.items() if not run.mutation}
    trial = _Trial(sound, {}, [])
    for run, result in runs.items():
        usual = sound.get(run._replace(mutation=None))
        if not run.mutation or not usual or usual.verdict != "passed" or run.mutation not in usual.mutations:
            continue
        if result.verdict in _WORDS:
            trial.spoilt.setdefault(run.mutation, []).append(result)
        elif result.obstacle and result.obstacle not in trial.obstacles:
            trial.obstacles.append(result.obstacle)
    return trial if trial.spoilt or trial.obstacles else None


def _lines(test: str, trial: _Trial) -> Iterator[str]:
    yield test
    spoilt = {name: trial.spoilt[name] for name in MUTATIONS if name in trial.spoilt}
    yield "  " + "; ".join(f"{name}: {_tally(results)}" for name, results in spoilt.items())
    errors = (result.obstacle for results in spoilt.values() for result in results if result.verdict == "error")
    yield from (f"  {printable(error[:_LONGEST_ERROR])}" for error in list(dict.fromkeys(errors))[:1])
    if seeds := {run.seed for run in trial.sound} - {None}:
        numbers = {name: pooled(results) for name, results in spoilt.items()}
        for name, sound in sorted(pooled(trial.sound.values()).items()):
            by_mutation = {mutation: each[name] for mutation, each in numbers.items() if name in each}
            yield from (f"  {line}" for line in proposal(printable(name), sound, by_mutation, len(seeds)))


def _tally(results: list[Result]) -> str:
    """As in "fails 9 of 10, passes 1 of 10"."""
    counts = {word: sum(each.verdict == verdict for each in results) for verdict, word in _WORDS.items()}
    total = len(results)
    return ", ".join(f"{word} {count} of {total}" if total > 1 else word for word, count in counts.items() if count)
