"""What a report states, in the terminal and on the page alike."""

from __future__ import annotations

from ..base.profile import Audit, DatasetProfile
from .content import NewData, Report


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """With a decimal place where a whole number would be too coarse, or would round to all or none."""
    if 0 < share < 0.001:
        return "<0.1%"
    return f"{share:.1%}" if 0 < share < 0.0995 or 0.995 <= share < 1 else f"{share:.0%}"


def extent_of(profile: DatasetProfile) -> str:
    roles = {"label": profile.label, "target": profile.target}
    named = [f"{role} {name!r}" for role, name in roles.items() if name is not None]
    return ", ".join([counted(profile.rows, "row"), counted(len(profile.stored_spec), "column"), *named])


def rules_of(profile: DatasetProfile) -> list[str]:
    unchecked = " (Not checked: it was deleted from the file.)"
    return [rule.sentence + (unchecked if rule.id in profile.unchecked else "") for rule in profile.rules if rule.kept]


def privacy_of(profile: DatasetProfile) -> str:
    """The entities that recording found, and the result of its audit."""
    audit = profile.audit
    if audit is None:
        reason = "record the contract again to get one" if profile.row_model.exchangeable else "it covers no series"
        return f"There was no audit: {reason}."
    entities = f"Each of {counted(audit.entities, 'sampled row')} counts as an entity"
    if audit.entities < profile.sampled:
        keys = [each.key for each in profile.parent_of.values() if each.key and each.count == audit.entities]
        named = f" ({keys[0]!r})" if keys else ""
        noun = "entity" if audit.entities == 1 else "entities"
        entities = f"{profile.sampled:,} sampled rows belong to {audit.entities:,} {noun}{named}"
    return f"{entities}, and the threshold for storing a value is {audit.threshold:,}. {_result_of(audit)}"


def _result_of(audit: Audit) -> str:
    if audit.threshold == 1:
        return "So the values of a single one may be stored, and there was no audit."
    if audit.matches is None:
        return "The audit called for no trial on held-out entities."
    recorded, held_out = audit.matches
    return (
        f"The audit {'passed' if audit.passed else 'FAILED'}: a twin of half the entities matched those "
        f"{counted(recorded, 'time')}, and the held-out ones {counted(held_out, 'time')}."
    )


def literals_of(report: Report) -> dict[str, str]:
    """Under each column's name in quotes, and last the names of fields and files under their titles in brackets."""
    listed = {}
    for name, values in report.literals.items():
        is_title = name.startswith("[") and name not in report.profile.stored_spec
        listed[name if is_title else repr(name)] = ", ".join(map(repr, values))
    return listed


def outcome_of(new: NewData) -> str:
    if not new.findings:
        return f"{new.title} meets the contract"
    return f"{new.title} differs from the contract in {counted(len(new.findings), 'way')}"
