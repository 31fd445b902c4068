"""The further runs of a data test: on real rows, to prove a recording, and on spoilt data, to prove the test."""

from __future__ import annotations

from collections.abc import Generator
from typing import TYPE_CHECKING, Any, NamedTuple

import pytest

from ._served import SERVED

if TYPE_CHECKING:
    from ._runs import RunLog

#: Those of `stubs._mutations`, which collecting tests must not import.
MUTATIONS = ("shuffled_labels", "noise", "swapped_annotations", "shuffled_time")
#: The fixtures that record contracts.
_RECORDING = {"dataset_path", "dataset_lookalike", "dataset_contract"}
#: What pytest shows for each verdict on spoilt data, and in which colour.
_SHOWN = {
    "failed": ("caught", "c", "green"),
    "error": ("crashed", "!", "yellow"),
    "passed": ("survived", "?", "yellow"),
    "skipped": ("inapplicable", "-", "light"),
}


class Variant(NamedTuple):
    #: Whether recorded contracts serve real rows, though the mode is fake.
    proves: bool = False
    mutation: str | None = None


_IN_ORDER = [Variant(), Variant(proves=True), *(Variant(mutation=name) for name in MUTATIONS)]


def variants_of(metafunc: pytest.Metafunc, proves: bool, mutates: bool) -> dict[str, Variant]:
    """By their ids. Empty if the test has only its usual run."""
    further = {"real": Variant(proves=True)} if proves and _RECORDING.intersection(metafunc.fixturenames) else {}
    if mutates and not metafunc.definition.get_closest_marker("no_mutation"):
        further |= {name: Variant(mutation=name) for name in MUTATIONS}
    return further and {"fake" if "real" in further else "sound": Variant(), **further}


def variant_of(item: pytest.Item) -> Variant:
    variant: Variant = getattr(getattr(item, "callspec", None), "params", {}).get("_dataset_variant", Variant())
    return variant


class Variants:
    """Skips the runs that would tell nothing. A failure on spoilt data is what is hoped for, and so is none."""

    def __init__(self, log: RunLog) -> None:
        self._log = log

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, Any, Any]:
        """The usual runs come first, however pytest and other plugins have ordered the tests."""
        result = yield
        items.sort(key=lambda item: _IN_ORDER.index(variant_of(item)))
        return result

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        """Under pytest-xdist the usual run may be another worker's. Then this one is made, and judged afterwards."""
        variant = variant_of(item)
        if variant != Variant() and (usual := self._log.usual_run_of(item)):
            if variant.mutation and usual.verdict != "passed":
                pytest.skip(_NOTHING_TO_TELL)
            reason = _why_pointless(variant, bool(usual.contracts), usual.mutations)
            if reason and usual.verdict == "passed":
                pytest.skip(reason)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        variant, served = variant_of(item), item.stash.get(SERVED, [])
        if variant == Variant():
            return report
        result = report.dataset_result
        mutations = [name for each in served for name in each.mutations]
        reason = _why_pointless(variant, any(each.contract for each in served), mutations)
        if report.when == "call" and report.passed and reason:
            result["verdict"] = _skip(report, reason)
        elif variant.mutation and report.skipped and not hasattr(report, "wasxfail"):
            result["obstacle"] = _obstacle(report.longrepr[2])
        elif variant.mutation and report.failed:
            error = call.excinfo.value if call.excinfo else AssertionError()
            is_verdict = isinstance(error, AssertionError | pytest.fail.Exception)
            result["verdict"] = "failed" if is_verdict else "error"
            result["obstacle"] = "" if is_verdict else f"{type(error).__name__}: {error}".splitlines()[0]
            report.outcome, report.longrepr = "passed", None
            if report.when == "setup":
                _skip(report, "a fixture failed on the spoilt data")
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: Any) -> tuple[str, str, tuple[str, dict[str, bool]]] | None:
        run = self._log.run_in(report)
        if not run or not run.mutation or (report.when != "call" and report.passed):
            return None
        category, letter, colour = _SHOWN.get(report.dataset_result["verdict"], _SHOWN["skipped"])
        return category, letter, (category.upper(), {colour: True})


_NOTHING_TO_TELL = "it does not pass on sound data"
#: How a fixture's reason to skip a mutation starts.
CANNOT_SPOIL = "The data cannot be spoilt."


def _why_pointless(variant: Variant, uses_a_contract: bool, mutations: list[str]) -> str | None:
    if variant.proves and not uses_a_contract:
        return "it uses no recorded contract, so there is no stand-in to prove"
    if variant.mutation and variant.mutation not in mutations:
        return f"{variant.mutation} does not apply to its data"
    return None


def _skip(report: Any, reason: str) -> str:
    report.outcome, report.longrepr = "skipped", (report.location[0], (report.location[1] or 0) + 1, reason)
    return "skipped"


def _obstacle(reason: str) -> str:
    return "".join(reason.partition(CANNOT_SPOIL)[1:])
