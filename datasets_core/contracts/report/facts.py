"""What a report states, and the report as plain text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...display.text import one_line
from ..api.contract import Contract, profile_of
from ..base.profile import DatasetProfile
from .new_data import NewData
from .verdict import verdict_on


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    return (
        "<0.1%" if 0 < share < 0.001 else f"{share:.1%}" if 0 < share < 0.0995 or 0.995 <= share < 1 else f"{share:.0%}"
    )


def extent_of(contract: Contract) -> str:
    roles = (("label", contract.label), ("target", contract.target))
    named = [f"{role} {name!r}" for role, name in roles if name is not None]
    return ", ".join([counted(contract.rows, "row"), counted(len(contract.spec), "column"), *named])


def rules_of(contract: Contract) -> list[str]:
    held = profile_of(contract)
    if not isinstance(held, DatasetProfile):
        return []
    sentences = [rule.sentence for rule in held.rules if rule.kept]
    return [
        f"{each} (Not checked: it was deleted from the file.)" if each in held.unchecked else each for each in sentences
    ]


def literals_of(contract: Contract) -> dict[str, str]:
    """Under each column's name in quotes, and last the names of fields and files under their titles in brackets."""
    found = contract.literals()
    titles = {name: name if name.startswith("[") and name not in contract.spec else repr(name) for name in found}
    return {titles[name]: ", ".join(map(repr, values)) for name, values in found.items()}


def outcome_of(new: NewData) -> str:
    if not new.findings:
        return f"{new.title} meets the contract"
    return f"{new.title} differs from the contract in {counted(len(new.findings), 'way')}"


def as_text(contract: Contract, title: str, new: NewData | None, brief: bool = False) -> str:
    """If `brief`, only the verdict, the warnings and the findings."""
    verdict = verdict_on(contract)
    lines = [f"{title}: {extent_of(contract)}", f"{verdict.headline}. {verdict.reason}"]
    lines += _section("Warnings", contract.warnings)
    if new:
        lines += ["", outcome_of(new), *(f"  {finding.sentence}" for finding in new.findings)]
    if not brief:
        scores = [f"{score.title:<9}{score.value:6.3f}  {score.meaning}" for score in verdict.scores]
        literals = [f"{name}: {values}" for name, values in literals_of(contract).items()]
        lines += _section(f"Fidelity: {verdict.measure}", scores)
        lines += _section("Rules", rules_of(contract) or ["none"])
        lines += _section("Notes", contract.notes)
        lines += _section("Stored word for word", literals)
    return "\n".join(map(one_line, lines))


def _section(title: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield from ("", title, *(f"  {line}" for line in lines))
