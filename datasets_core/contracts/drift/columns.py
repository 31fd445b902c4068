"""Each column by itself. Its tests run from the most telling to the least, and the first that fails is its finding."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ..base.findings import Finding
from ..base.profile import Entry
from . import category_drift, missing_values, number_drift
from .comparison import Comparison

ByColumn = dict[str, list[Finding]]


def findings(comparison: Comparison, names: Collection[str]) -> ByColumn:
    """For each of the named columns that has any. One with faults in many parts has one finding for them all."""
    found: ByColumn = {}
    other_parts: dict[str, list[str]] = {}
    profile, wanted = comparison.profile, set(names)
    for name in comparison.fields:
        entry, column = profile.entries[name], profile.column_of(name)
        if entry.place != "hidden" and column in wanted and (own := list(_of_field(comparison, entry))):
            if column in found:
                other_parts.setdefault(column, []).append(name)
            found.setdefault(column, own)
    for column, parts in other_parts.items():
        if found[column][0].part:
            found[column][0] = found[column][0].with_remark("other_parts", parts=parts)
    return found


def _of_field(comparison: Comparison, entry: Entry) -> Iterator[Finding]:
    if missing := missing_values.finding(comparison, entry):
        yield missing
    found = comparison.violation(entry)
    # Values seldom go missing at random, so that those which are left say nothing sure.
    if not found and not missing:
        found = comparison.soft_violation(entry) or _drift(comparison, entry) or comparison.unsampled_violation(entry)
    if found:
        yield number_drift.with_unit_hint(found, comparison, entry)


def _drift(comparison: Comparison, entry: Entry) -> Finding | None:
    found = category_drift.finding(comparison, entry) or number_drift.of_quantity(comparison, entry)
    return found or number_drift.of_summaries(comparison, entry)
