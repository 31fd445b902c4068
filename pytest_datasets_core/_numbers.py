"""The numbers that data tests give to `record_property`: the range on fake data beside that on real data."""

from __future__ import annotations

import math
import operator
from collections.abc import Generator
from numbers import Real
from typing import Any

import pytest

from ._runs import run_in, uses_data

#: The properties of a test's earlier attempts. pytest keeps them in the list when a plugin runs the test again.
_COUNTED = pytest.StashKey[list[tuple[str, object]]]()


class NumberSummary:
    def __init__(self) -> None:
        #: By test and property, then by mode.
        self._numbers: dict[tuple[str, str], dict[str, list[float]]] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        if uses_data(item) and hasattr(item.config, "workerinput"):
            # A worker of pytest-xdist dies on a value that is not plain Python, as most accuracies are not.
            report.user_properties = [(name, _plain(value)) for name, value in report.user_properties]
        # Each phase's report repeats the properties of those before it.
        if uses_data(item) and report.when == "teardown":
            counted, given = item.stash.get(_COUNTED, []), list(item.user_properties)
            item.stash[_COUNTED] = given
            is_continued = len(counted) <= len(given) and all(map(operator.is_, counted, given))
            fresh = [(str(name), _plain(value)) for name, value in (given[len(counted) :] if is_continued else given)]
            report.dataset_numbers = [
                (name, float(value)) for name, value in fresh if isinstance(value, Real) and not isinstance(value, bool)
            ]
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if run := run_in(report):
            for name, value in getattr(report, "dataset_numbers", ()):
                self._numbers.setdefault((run.test, name), {}).setdefault(run.mode, []).append(value)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self._numbers:
            return
        terminalreporter.section("recorded numbers")
        last = None
        for (test, name), modes in sorted(self._numbers.items()):
            if test != last:
                terminalreporter.line(last := test)
            ranges = " | ".join(f"{mode} {_range(values)}" for mode, values in sorted(modes.items()))
            terminalreporter.line(f"  {name if name.isprintable() else ascii(name)}: {ranges}")


def _plain(value: Any) -> object:
    """A NumPy scalar, or any framework's tensor of no dimensions, as the Python value that it holds."""
    return value.item() if getattr(value, "shape", None) == () and hasattr(value, "item") else value


def _range(values: list[float]) -> str:
    import statistics  # not at the top, where every pytest run would pay for it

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
