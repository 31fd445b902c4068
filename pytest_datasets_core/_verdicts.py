"""With --dataset-mode both: the tests whose verdict depends on the data."""

from __future__ import annotations

import re
from collections.abc import Generator
from typing import Any

import pytest

_SEVERITY = ("passed", "xpassed", "skipped", "xfailed", "failed", "error")


class VerdictSummary:
    def __init__(self) -> None:
        self._verdicts: dict[str, dict[str, str]] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        if mode := getattr(getattr(item, "callspec", None), "params", {}).get("dataset_mode"):
            # A plain attribute, which pytest-xdist carries from its workers to this summary.
            report.dataset_run = [_without_mode(item, mode), mode]
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "dataset_run"):
            test, mode = report.dataset_run
            verdict: str = "error" if report.failed and report.when != "call" else report.outcome
            if hasattr(report, "wasxfail"):
                verdict = "xpassed" if report.passed else "xfailed"
            runs = self._verdicts.setdefault(test, {})
            if verdict in _SEVERITY:
                runs[mode] = max(verdict, runs.get(mode, "passed"), key=_SEVERITY.index)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        differing = {test: runs for test, runs in self._verdicts.items() if len(set(runs.values())) > 1}
        if differing:
            terminalreporter.section("fake and real verdicts differ", yellow=True)
            for test, runs in sorted(differing.items()):
                terminalreporter.line(f"{test}: {runs['fake']} on fake, {runs['real']} on real")


def _without_mode(item: pytest.Item, mode: str) -> str:
    """The id that the test would have in a single mode."""
    name, _, parameters = item.name.partition("[")
    rest = re.sub(rf"^{mode}(-|$)|-{mode}(?=-|$)", "", parameters[:-1], count=1)
    return f"{item.nodeid.partition(item.name)[0]}{name}" + (f"[{rest}]" if rest else "")
