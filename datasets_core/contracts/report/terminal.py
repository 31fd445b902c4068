"""The report as plain text."""

from __future__ import annotations

from collections.abc import Sequence

from ...display.text import one_line
from .content import Report
from .sentences import extent_of, literals_of, outcome_of, privacy_of, rules_of
from .verdict import verdict_on


def as_text(report: Report, brief: bool = False) -> str:
    """If `brief`, only the verdict, the warnings and the findings."""
    profile, new, verdict = report.profile, report.new, verdict_on(report.profile)
    lines = [f"{report.title}: {extent_of(profile)}", f"{verdict.headline}. {verdict.reason}"]
    lines += _section("Warnings", profile.warnings)
    if new:
        lines += ["", outcome_of(new), *(f"  {finding.sentence}" for finding in new.findings)]
    if not brief:
        scores = [f"{score.title:<9}{score.value:6.3f}  {score.meaning}" for score in verdict.scores]
        literals = [f"{name}: {values}" for name, values in literals_of(report).items()]
        lines += _section(f"Fidelity: {verdict.measure}", scores)
        lines += _section("Rules", rules_of(profile) or ["none"])
        lines += _section("Notes", profile.notes)
        lines += _section("Privacy", [privacy_of(profile)])
        lines += _section("Stored word for word", literals)
    return "\n".join(map(one_line, lines))


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return ["", title, *(f"  {line}" for line in lines)] if lines else []
