"""The tests whose verdict depends on the mode or on the seed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from .._runs import VERDICTS, Result, Run
from .numbers import by_test, in_mode

_SEEDS_NAMED = 8


def by_mode(results: Mapping[Run, Result]) -> Iterator[str]:
    for test, runs in by_test(results).items():
        fake, real = (any_of(in_mode(runs, mode)) for mode in ("fake", "real"))
        # A test without a recorded contract is not run on real rows while recording.
        has_nothing_to_prove = real == "skipped" and not any(each.contracts for each in runs.values())
        if fake and real and fake != real and not has_nothing_to_prove:
            yield f"{test}: {fake} on fake, {real} on real"


def by_seed(results: Mapping[Run, Result]) -> Iterator[str]:
    for test, runs in by_test(results).items():
        for mode in ("fake", "real"):
            seeds = {run.seed or 0: result for run, result in runs.items() if run.mode == mode}
            if len(verdicts := _distinct(seeds.values())) > 1:
                yield f"{test} on {mode}: {'; '.join(_with_its_seeds(each, seeds) for each in verdicts)}"


def any_of(results: Iterable[Result]) -> str:
    return " or ".join(_distinct(results))


def _distinct(results: Iterable[Result]) -> list[str]:
    return sorted({result.verdict for result in results}, key=VERDICTS.index)


def _with_its_seeds(verdict: str, seeds: Mapping[int, Result]) -> str:
    """As in "failed with 2 of 5 seeds (1, 4)"."""
    which = sorted(seed for seed, each in seeds.items() if each.verdict == verdict)
    named = ", ".join(map(str, which[:_SEEDS_NAMED])) + (", ..." if len(which) > _SEEDS_NAMED else "")
    phrase = f"{verdict} with {len(which)} of {len(seeds)} seeds"
    return phrase if verdict == "passed" else f"{phrase} ({named})"
