"""The check of a sample: its schema, each column, duplicates and relations. One cause gives one finding."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ...randomness import hashing
from ..base.categorical import Categorical
from ..base.findings import Finding
from ..base.kind import Key, is_number
from ..base.profile import DatasetProfile
from ..base.sample import Sample
from ..base.violations import any_of
from ..privacy.class_names import too_many_classes, with_real_classes
from . import category_drift, columns, duplicates, relations, schema
from .columns import ByColumn
from .comparison import ignored_columns
from .row_comparison import RowComparison
from .row_violations import RowViolations

# Fewer rows, or a smaller part of them, would pass for lack of evidence and not because the cause is gone.
_LEAST_ROWS_TO_EXPLAIN, _LEAST_PART_TO_EXPLAIN = 50, 0.1
_MOST_CAUSES_TRIED = 4
_A_FEW = 0.01


def differences(
    profile: DatasetProfile, sample: Sample, ignore: Collection[str], all_rows: RowViolations
) -> list[Finding]:
    """Of an unpacked sample, and of the violations in `all_rows` that it was drawn from."""
    paired, unpaired = with_real_classes(profile, sample.spec)
    ignored = {*ignore, *ignored_columns(profile), *unpaired}
    return [
        *schema.of_names(profile.spec, sample.spec, ignored),
        *(each for each in _repacked(profile, sample) if each.column not in ignored),
        *too_many_classes(paired, [sample.fields[name] for name in unpaired if name not in ignore]),
        *of_rows(profile, sample, ignore, all_rows, with_types=True),
    ]


def of_rows(
    profile: DatasetProfile,
    sample: Sample,
    ignore: Collection[str],
    all_rows: RowViolations | None = None,
    *,
    penalty: float = 0.0,
    with_types: bool = False,
) -> list[Finding]:
    """The findings about the values of the columns that the sample has. `penalty` adds to each test's threshold."""
    profile, unpaired = with_real_classes(profile, sample.spec)
    repacked = [str(each.column) for each in _repacked(profile, sample)]
    ignored = {*ignore, *ignored_columns(profile), *unpaired, *repacked}
    names = [name for name in profile.spec if name in sample.spec and name not in ignored]
    with np.errstate(all="ignore"):
        comparison = RowComparison.of(profile, sample, all_rows)
        comparison.threshold += penalty
        found = columns.findings(comparison, names)
        comparison, found, copies = _without_duplicates(comparison, names, found)
        unsound = ignored | {name for name in found if not _excuse_a_few(comparison, name, found[name])}
        comparison, found = _without_side_effects(comparison, found)
        shifted = [name for name in _shifted(found) if not isinstance(profile.kinds[name], Categorical)]
        comparison.all_rows = None if sample.is_whole else all_rows
        broken = list(relations.findings(comparison, unsound, shifted))
        explained = {each.column for each in broken if each.column in shifted}
        of_columns = []
        for name in names:
            own = [] if name in explained else found.get(name, [])
            if with_types:
                own = schema.with_type_change(profile, name, schema.FoundColumn.of(sample.fields[name]), own)
            of_columns += own
    return [*copies, *of_columns, *broken]


def _repacked(profile: DatasetProfile, sample: Sample) -> list[Finding]:
    """The packed columns whose rows have another shape now."""
    recorded = profile.packing.shapes if profile.packing else {}
    return [
        Finding("shape", name, {"found": column.shape, "recorded": recorded[name]})
        for name, column in sample.stored_spec.items()
        if name in recorded and column.shape != recorded[name]
    ]


def _without_duplicates(
    comparison: RowComparison, names: list[str], found: ByColumn
) -> tuple[RowComparison, ByColumn, list[Finding]]:
    """Duplicates repeat keys and make chance look like change, so the columns are judged again without them."""
    profile = comparison.profile
    repeats = duplicates.Duplicates(profile, comparison.table)
    is_copy = repeats.copies(comparison.row_numbers)
    copies = duplicates.finding(comparison, comparison.offending(is_copy))
    if not copies or (found and repeats.are_few_rows_many_times()):
        return comparison, found, []
    originals = comparison.take(np.flatnonzero(~is_copy))
    left = columns.findings(originals, found)
    if (left or len(names) < len(profile.spec)) and repeats.are_coincidences():
        return comparison, found, []

    def may_lie_beyond_the_sample(name: str) -> bool:
        is_key = isinstance(profile.kinds[name], Key)
        return bool(comparison.all_rows and comparison.sampled and found[name][0].count and not is_key)

    return originals, {name: found[name] for name in found if name in left or may_lie_beyond_the_sample(name)}, [copies]


def _without_side_effects(comparison: RowComparison, found: ByColumn) -> tuple[RowComparison, ByColumn]:
    """When the shares of a category move, so do all columns that go with it. Its finding names them, if that is all."""
    profile, best = comparison.profile, (comparison, found)
    causes = [name for name in _shifted(found) if isinstance(profile.kinds[name], Categorical)]
    for cause in sorted(causes, key=lambda name: name != profile.outcome)[:_MOST_CAUSES_TRIED]:
        if len(found) == 1 or (restored := _with_recorded_shares(comparison, cause)) is None:
            continue
        others = [name for name in found if name != cause and not _has_few_rows(found[name], comparison.size)]
        still = columns.findings(restored, others)
        effects = [name for name in others if name not in still]
        if len(found) - len(effects) < len(best[1]):
            left = {name: each for name, each in found.items() if name not in effects}
            first, *rest = left[cause]
            best = restored, left | {cause: [first.with_remark("side_effects", columns=effects), *rest]}
    return best


def _with_recorded_shares(comparison: RowComparison, cause: str) -> RowComparison | None:
    """As if a category had its recorded shares, by rejection sampling. Values that are gone can only be allowed for."""
    if not (paired := category_drift.pair(comparison, comparison.profile.entries[cause])):
        return None
    lost = [paired.listed[value] for value in paired.gone]
    if not paired.recorded.names:
        # The ones that are gone may have been the commonest.
        lost = sorted(paired.recorded.counts, reverse=True)[: len(lost)]
    if any(lost):
        return replace(comparison, lost=sum(lost) / paired.recorded.total, all_rows=None)
    counts = paired.found.counts
    weights = {value: recorded / counts[value] for value, recorded in paired.listed.items() if counts[value]}
    chances = np.array([weights.get(value, 0.0) for value in paired.found.values])
    rows = np.flatnonzero(hashing.unit(0, np.arange(len(chances)), 1)[:, 0] * chances.max() < chances)
    is_enough = len(rows) >= max(_LEAST_ROWS_TO_EXPLAIN, _LEAST_PART_TO_EXPLAIN * comparison.size)
    return comparison.take(rows) if is_enough else None


def _shifted(found: ByColumn) -> list[str]:
    """The columns in which no row can be blamed."""
    return [name for name, each in found.items() if not any(finding.count for finding in each)]


def _excuse_a_few(comparison: RowComparison, name: str, found: list[Finding]) -> bool:
    """Whether a column's only fault is a few values beyond its limits. The other rows can then still break a rule."""
    kind = comparison.profile.kinds[name]
    if not is_number(kind) or len(found) > 1:
        return False
    rows = any_of(kind.violations(comparison.table.field(name)), comparison.size)
    if not 0 < rows.sum() < _A_FEW * comparison.size:
        return False
    comparison.excuses[name] = rows | comparison.excused(name)
    return True


def _has_few_rows(found: list[Finding], rows: int) -> bool:
    """Whether so few rows offend that they could all be among those that are taken out."""
    return any(0 < each.count < _LEAST_PART_TO_EXPLAIN * rows for each in found)
