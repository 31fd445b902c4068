"""With --dataset-record: whether each contract's tests gave the same verdict on the stand-in and on real rows."""

from __future__ import annotations

import statistics
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .._runs import Result, Run
from .numbers import by_test, in_mode, pooled, printable
from .verdicts import any_of


class _Comparison(NamedTuple):
    test: str
    fake: list[Result]
    real: list[Result]

    @property
    def agrees(self) -> bool:
        return any_of(self.fake) == any_of(self.real)

    @property
    def contracts(self) -> dict[str, str]:
        return {file: stand_in for each in (*self.fake, *self.real) for file, stand_in in each.contracts.items()}


def fails(results: Mapping[Run, Result]) -> bool:
    return not all(each.agrees for each in _comparisons(results))


def lines(results: Mapping[Run, Result]) -> Iterator[str]:
    by_contract: dict[tuple[str, str], list[_Comparison]] = {}
    for each in _comparisons(results):
        for contract in each.contracts.items():
            by_contract.setdefault(contract, []).append(each)
    for (file, stand_in), tests in sorted(by_contract.items()):
        agreeing = sum(each.agrees for each in tests)
        yield f"{file}: {agreeing} of {len(tests)} tests agreed on the {stand_in} and on real rows"
        for each in tests:
            fake, real = any_of(each.fake), any_of(each.real)
            verdicts = f"{fake} on both" if each.agrees else f"DISAGREED: {fake} on the {stand_in}, {real} on real rows"
            yield f"  {each.test}: {verdicts}"
            yield from _distances(each, stand_in)
        if agreeing < len(tests):
            yield from (f"  {sentence}" for sentence in _advice(file, stand_in, tests))


def _comparisons(results: Mapping[Run, Result]) -> Iterator[_Comparison]:
    """A test that skips itself in one mode has no verdict there."""
    for test, runs in by_test(results).items():
        fake, real = ([each for each in in_mode(runs, mode) if each.verdict != "skipped"] for mode in ("fake", "real"))
        if fake and real and (comparison := _Comparison(test, fake, real)).contracts:
            yield comparison


def _distances(comparison: _Comparison, stand_in: str) -> Iterator[str]:
    """Of the medians, where there are several seeds."""
    fake, real = pooled(comparison.fake), pooled(comparison.real)
    for name in sorted(fake.keys() & real.keys()):
        ours, theirs = statistics.median(fake[name]), statistics.median(real[name])
        apart = f"{abs(ours - theirs):.2g} apart"
        yield f"    {printable(name)}: {ours:.4g} on the {stand_in}, {theirs:.4g} on real rows ({apart})"


def _advice(file: str, stand_in: str, tests: list[_Comparison]) -> Iterator[str]:
    results = [result for each in tests if not each.agrees for result in (*each.fake, *each.real)]
    yield from dict.fromkeys(sentence for each in results for sentence in each.differences.get(file, ()))
    if any(each.verdict in ("failed", "error") for test in tests if not test.agrees for each in test.real):
        yield "A failure on real rows may be a fault in your code, which CI would then never see. Mend that first."
    if any(each.numbers for each in results):
        yield "If the numbers lie close together, move the threshold: --dataset-seeds 10 --dataset-mutate proposes one."
    if stand_in == "twin":
        yield "If a few real rows may be committed, pass sample=True to the fixture, and record again."
    else:
        yield "A larger size= makes the sample more like the rest of the data."
    yield "A test that only real data can decide takes @pytest.mark.real_dataset."
