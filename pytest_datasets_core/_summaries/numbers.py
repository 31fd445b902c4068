"""The numbers that data tests give to `record_property`: the range on fake data beside that on real data."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterable, Iterator, Mapping

from .._runs import Result, Run


def ranges(results: Mapping[Run, Result]) -> Iterator[str]:
    for test, runs in by_test(results).items():
        if names := sorted(pooled(runs.values())):
            yield test
        modes = {mode: pooled(in_mode(runs, mode)) for mode in ("fake", "real")}
        for name in names:
            parts = (f"{mode} {value_range(numbers[name])}" for mode, numbers in modes.items() if name in numbers)
            yield f"  {printable(name)}: {' | '.join(parts)}"


def by_test(results: Mapping[Run, Result]) -> dict[str, dict[Run, Result]]:
    tests: dict[str, dict[Run, Result]] = {}
    for run in sorted(results, key=lambda run: run.test):
        tests.setdefault(run.test, {})[run] = results[run]
    return tests


def in_mode(results: Mapping[Run, Result], mode: str) -> list[Result]:
    return [result for run, result in results.items() if run.mode == mode]


def pooled(results: Iterable[Result]) -> dict[str, list[float]]:
    numbers: dict[str, list[float]] = {}
    for result in results:
        for name, values in result.numbers.items():
            numbers.setdefault(name, []).extend(values)
    return numbers


def printable(text: str) -> str:
    return text if text.isprintable() else ascii(text)


def value_range(values: list[float]) -> str:
    finite = [value for value in values if math.isfinite(value)]
    if len(values) == 1:
        return f"{values[0]:.4g}"
    if not finite:
        return f"not finite in all {len(values)}"
    low, high = min(finite), max(finite)
    text = f"{low:.4g} in all {len(finite)}"
    if low < high:
        text = f"{low:.4g} to {high:.4g} (median {statistics.median(finite):.4g} of {len(finite)})"
    return text if len(finite) == len(values) else f"{text}, and {len(values) - len(finite)} not finite"
