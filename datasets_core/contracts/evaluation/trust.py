"""Reasons not to trust a twin whose score agrees with the real one, since that score shows nothing."""

from __future__ import annotations

from msgspec.structs import replace

from ..base.column_names import is_named_as_a_label
from ..base.findings import some
from ..base.ignored import Ignored
from ..base.profile import DatasetProfile
from ..base.table import Table


def doubt_an_empty_score(profile: DatasetProfile, real: Table) -> None:
    """If the score shows nothing, add to `profile.warnings` and mark `profile.fidelity` as not trusted."""
    fidelity, warnings = profile.fidelity, []
    is_constant = profile.outcome is not None and real.field(profile.outcome).distinct < 2
    if fidelity and (fidelity.chance >= 1 or is_constant):
        warnings.append(
            f"The twin could not be measured: at {fidelity.task}, the answer is the same in all or nearly all rows, "
            "so guessing cannot be beaten. Record rows that have other answers too, or name another label= or target=."
        )
    if names := _unscored_labels(profile, real):
        warnings.append(
            f"The name of {some(names)} is that of a label, but the twin was not measured by it and may give it at "
            "random. Name one value for each sample with label= or target=, or pass label=None if no test learns it."
        )
    profile.warnings += warnings
    if warnings and fidelity:
        profile.fidelity = replace(fidelity, trusted=False)


def _unscored_labels(profile: DatasetProfile, real: Table) -> list[str]:
    """The columns named as labels that no task scored. None count if the user has said what is predicted."""
    if profile.options.label is not True or profile.options.target:
        return []
    predicted = profile.target or profile.label
    has_a_label = predicted is not None and is_named_as_a_label(predicted)

    def is_scored(name: str) -> bool:
        field, kind = real.field(name), profile.kinds[name]
        if (has_a_label and (field.single or name.lower() == "y")) or (field.single and field.distinct < 2):
            # Beside the label, a coarser label or the axis y is scored as one of its features.
            return True
        # These are made in step with another column, and scored with it.
        is_tied = kind.annotates or any(rule.replaces for rule in profile.rules_of(name))
        # A kind's weakness has a warning of its own.
        return name == predicted or is_tied or isinstance(kind, Ignored) or bool(kind.weakness())

    return [name for name in profile.spec if is_named_as_a_label(name) and not is_scored(name)]
