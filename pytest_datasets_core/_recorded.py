"""With --dataset-record: what was recorded, and what that changed."""

from __future__ import annotations

from typing import Any, NamedTuple

import pytest


class Outcome(NamedTuple):
    """Of recording one contract, or of storing one sample."""

    file: str
    summary: str
    changes: list[str]
    written: bool
    #: Of a sample, which a later test may enlarge.
    size: int = 0


class RecordedSummary:
    def __init__(self) -> None:
        self._outcomes: dict[str, Outcome] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        for outcome in map(Outcome._make, getattr(report, "dataset_recorded", ())):
            # A later xdist worker finds the file that an earlier one wrote, and so has less to tell.
            rivals = [self._outcomes.get(outcome.file, outcome), outcome]
            self._outcomes[outcome.file] = max(rivals, key=lambda each: (each.size, each.written, len(each.changes)))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._outcomes:
            terminalreporter.section("recorded contracts")
            for file, outcome in sorted(self._outcomes.items()):
                terminalreporter.line(f"{file}: {outcome.summary}")
                for change in outcome.changes:
                    terminalreporter.line(f"  - {change}")
