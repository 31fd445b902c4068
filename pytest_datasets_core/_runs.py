"""`RunLog`: what came of each run of each data test. The summaries are made from it."""

from __future__ import annotations

import operator
import re
from collections.abc import Generator
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple

import pytest

from ._served import SERVED
from ._variants import Variant, variant_of

#: From the best to the worst. Of a run on spoilt data, "error" is any exception but a failed assertion.
VERDICTS = ("passed", "xpassed", "skipped", "xfailed", "failed", "error")

#: The properties of a test's earlier attempts. pytest keeps them in the list when a plugin runs the test again.
_COUNTED = pytest.StashKey[list[tuple[str, object]]]()


class Run(NamedTuple):
    #: The id that the test would have with one mode, one seed and no mutation.
    test: str
    mode: str
    #: None without --dataset-seeds.
    seed: int | None
    mutation: str | None = None


@dataclass
class Result:
    verdict: str = "passed"
    #: What the test gave to `record_property`.
    numbers: dict[str, list[float]] = field(default_factory=dict)
    #: The stand-in of each recorded contract that it used, by file.
    contracts: dict[str, str] = field(default_factory=dict)
    #: Those that suit its data. Empty if it was not collected to be mutated.
    mutations: list[str] = field(default_factory=list)
    #: If it failed while recording: how each contract's stand-in and real rows differ.
    differences: dict[str, list[str]] = field(default_factory=dict)
    #: On spoilt data: the exception with which it crashed, or why the data could not be spoilt.
    obstacle: str = ""


def uses_data(item: pytest.Item) -> bool:
    return "_datasets_core" in getattr(item, "fixturenames", ())


def run_of(item: pytest.Item, default_mode: str) -> Run:
    parameters, variant = getattr(getattr(item, "callspec", None), "params", {}), variant_of(item)
    mode, seed = parameters.get("dataset_mode"), parameters.get("_datasets_core")
    ids = [mode, None if seed is None else f"seed{seed}"]
    if "_dataset_variant" in parameters:
        ids.append(variant.mutation or ("real" if variant.proves else "(?:fake|sound)"))
    name, _, rest = item.name.partition("[")
    rest = rest[:-1]
    for ours in filter(None, ids):
        rest = re.sub(rf"^{ours}(-|$)|-{ours}(?=-|$)", "", rest, count=1)
    test = f"{item.nodeid.partition(item.name)[0]}{name}" + (f"[{rest}]" if rest else "")
    follows_mode = "dataset_mode" in getattr(item, "fixturenames", ())
    mode = "real" if variant.proves else str(mode or default_mode) if follows_mode else "fake"
    return Run(test, mode, seed, variant.mutation)


class RunLog:
    """A result travels as plain attributes of the reports, which pytest-xdist carries from its workers."""

    def __init__(self, mode: str, explains_failures: bool) -> None:
        self._mode, self._explains_failures = mode, explains_failures
        self.results: dict[Run, Result] = {}

    def on_sound_data(self) -> dict[Run, Result]:
        return {run: result for run, result in self.results.items() if not run.mutation}

    def usual_run_of(self, item: pytest.Item) -> Result | None:
        """The result of the run that `item` is a variant of, if this process has it."""
        run = run_of(item, self._mode)
        return self.results.get(run._replace(mode="fake" if variant_of(item).proves else run.mode, mutation=None))

    @staticmethod
    def run_in(report: object) -> Run | None:
        return Run(*report.dataset_run) if hasattr(report, "dataset_run") else None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        if not uses_data(item):
            return report
        if hasattr(item.config, "workerinput"):
            # A worker of pytest-xdist dies on a value that is not plain Python, as most accuracies are not.
            report.user_properties = [(name, _plain(value)) for name, value in report.user_properties]
        run, served = run_of(item, self._mode), item.stash.get(SERVED, [])
        recorded = {each.contract: each for each in served if each.contract}
        result = Result(_verdict(report), contracts={file: each.stand_in for file, each in recorded.items()})
        if "_dataset_variant" in getattr(getattr(item, "callspec", None), "params", {}):
            result.mutations = [name for each in served for name in each.mutations]
        if report.failed and self._explains_failures and variant_of(item) in (Variant(), Variant(proves=True)):
            result.differences = {file: each.differences() for file, each in recorded.items()}
        # Each phase's report repeats the properties of those before it.
        if report.when == "teardown":
            result.numbers = _new_numbers(item)
        report.dataset_run, report.dataset_result = list(run), vars(result)
        return report

    def pytest_runtest_logreport(self, report: Any) -> None:
        if run := self.run_in(report):
            result, new = self.results.setdefault(run, Result()), Result(**report.dataset_result)
            # A plugin that runs a failed test again gives the first attempt an outcome of its own.
            if report.outcome in VERDICTS:
                result.verdict = max(result.verdict, new.verdict, key=VERDICTS.index)
            for name, values in new.numbers.items():
                result.numbers.setdefault(name, []).extend(values)
            result.contracts |= new.contracts
            result.differences |= new.differences
            result.mutations = new.mutations or result.mutations
            result.obstacle = result.obstacle or new.obstacle


def _verdict(report: pytest.TestReport) -> str:
    if hasattr(report, "wasxfail"):
        return "xpassed" if report.passed else "xfailed"
    return "error" if report.failed and report.when != "call" else report.outcome


def _new_numbers(item: pytest.Item) -> dict[str, list[float]]:
    counted, given = item.stash.get(_COUNTED, []), list(item.user_properties)
    item.stash[_COUNTED] = given
    is_continued = len(counted) <= len(given) and all(map(operator.is_, counted, given))
    numbers: dict[str, list[float]] = {}
    for name, value in given[len(counted) :] if is_continued else given:
        if isinstance(plain := _plain(value), Real) and not isinstance(plain, bool):
            numbers.setdefault(str(name), []).append(float(plain))
    return numbers


def _plain(value: Any) -> object:
    """A NumPy scalar, or any framework's tensor of no dimensions, as the Python value that it holds."""
    return value.item() if getattr(value, "shape", None) == () and hasattr(value, "item") else value
