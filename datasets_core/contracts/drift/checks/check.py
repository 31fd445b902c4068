"""A whole check: the schema, each column, repeated rows, and what ties the columns together. One cause, one finding."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ....schema.spec import Shape
from ...base.findings import Finding, some
from ...base.ignored import Ignored
from ...base.profile import DatasetProfile
from ...base.sample import Sample
from ...base.table import Table
from ...privacy.class_names import too_many_classes, with_real_classes
from ...tabular.kinds.category import Category
from ...tabular.kinds.identifier import Identifier
from ...tabular.kinds.number import Number
from . import categories, columns, excuses, relations, schema
from .batch import Batch
from .duplicates import Duplicates
from .row_violations import RowViolations
from .significance import evidence_needed

# Fewer rows, or a smaller part of them, would pass for lack of evidence and not because the cause is gone.
_LEAST_ROWS_TO_EXPLAIN, _LEAST_PART_TO_EXPLAIN = 50, 0.1
_MOST_CAUSES_TRIED, _ECHOES_NAMED = 4, 5
_A_FEW = 0.01

_ByColumn = dict[str, list[Finding]]


def differences(
    profile: DatasetProfile, sample: Sample, ignore: Collection[str], ledger: RowViolations
) -> list[Finding]:
    """Of a sample that is unpacked, and of the ledger of the rows that it was drawn from."""
    paired, unpaired = with_real_classes(profile, sample.spec)
    ignored = {*_ignored(profile, ignore), *unpaired}
    repacked = [
        Finding(f"Column {name!r} has the shape {found}, but the contract has {wanted}.", name)
        for name, (found, wanted) in _repacked(profile, sample).items()
        if name not in ignored
    ]
    names = schema.of_names(profile.spec, sample.spec, ignored)
    classes = too_many_classes(paired, [sample.fields[name] for name in unpaired if name not in ignore])
    return [*names, *repacked, *classes, *of_rows(profile, sample, ignore, ledger, with_types=True)]


def of_rows(
    profile: DatasetProfile,
    sample: Sample,
    ignore: Collection[str],
    ledger: RowViolations | None = None,
    *,
    further: float = 0.0,
    with_types: bool = False,
) -> list[Finding]:
    """The findings about the values of the columns that the sample has. Each needs `further` evidence than usual."""
    profile, unpaired = with_real_classes(profile, sample.spec)
    ignored = {*_ignored(profile, ignore), *unpaired, *_repacked(profile, sample)}
    with np.errstate(all="ignore"):
        batch = batch_of(profile, sample)
        batch.needed += further
        names = [name for name in profile.spec if name in sample.spec and name not in ignored]
        found = columns.findings(batch, names, ledger)
        batch, found, copies = _with_repeats(batch, names, found, ledger)
        unsound = ignored | {name for name in found if not _excuse_a_few(batch, name, found[name])}
        batch, found = _without_echoes(batch, found)
        shifted = [name for name in _shifted(found) if not isinstance(profile.kinds[name], Category)]
        broken = list(relations.findings(batch, unsound, shifted, None if sample.is_whole else ledger))
        found = {
            name: each for name, each in found.items() if name not in shifted or all(name != f.column for f in broken)
        }
        if with_types:
            _add_types(profile, sample, names, found)
        return [*copies, *(finding for name in names for finding in found.get(name, [])), *broken]


def batch_of(profile: DatasetProfile, sample: Sample) -> Batch:
    table = Table({}, profile.kinds, len(sample))
    for name in profile.spec:
        if name in sample.fields and (field := schema.comparable(profile.entries[name], sample.fields[name])):
            table.add(field)
    shown = [entry for entry in profile.entries.values() if entry.place != "hidden"]
    subjects = sum(max(len(entry.summaries), 1) for entry in shown)
    # A rule, a link or a pattern of gaps is one test, where a distribution is eight.
    baseline = profile.baseline
    subjects += (len(profile.rules) + len(baseline.links) + len(baseline.gap_patterns)) // 8 + 1
    batch = Batch(profile, table, sample.row_numbers, not sample.is_whole, evidence_needed(subjects))
    excuses.excuse(batch)
    return batch


def _ignored(profile: DatasetProfile, ignore: Collection[str]) -> set[str]:
    by_role = (name for name in profile.spec if isinstance(profile.kinds[name], Ignored))
    return {*ignore, *profile.ignored, *by_role}


def _repacked(profile: DatasetProfile, sample: Sample) -> dict[str, tuple[Shape, Shape]]:
    """The packed columns whose rows have another shape now: that shape, and the recorded one."""
    recorded = profile.packing.shapes if profile.packing else {}
    found = {name: column.shape for name, column in sample.stored_spec.items() if name in recorded}
    return {name: (shape, recorded[name]) for name, shape in found.items() if shape != recorded[name]}


def _with_repeats(
    batch: Batch, names: list[str], found: _ByColumn, ledger: RowViolations | None
) -> tuple[Batch, _ByColumn, list[Finding]]:
    """Copies repeat keys and make chance look like change, so the columns are judged again without them."""
    repeats = Duplicates(batch)
    if not (copies := repeats.finding()) or (found and repeats.are_few_rows_many_times()):
        return batch, found, []
    originals = batch.take(repeats.originals)
    left = columns.findings(originals, list(found))
    if (left or len(names) < len(batch.profile.spec)) and repeats.are_coincidences():
        return batch, found, []
    # A row that the ledger found need not be in the sample.
    keys = {name for name in found if isinstance(batch.profile.kinds[name], Identifier)}
    kept = {
        name: each
        for name, each in found.items()
        if name in left or (ledger and batch.sampled and each[0].count and name not in keys)
    }
    return originals, kept, [copies]


def _without_echoes(batch: Batch, found: _ByColumn) -> tuple[Batch, _ByColumn]:
    """When the shares of a category move, so do all columns that go with it. Its finding names them, if that is all."""
    profile = batch.profile
    causes = [name for name in _shifted(found) if isinstance(profile.kinds[name], Category)]
    best: tuple[Batch, _ByColumn] = batch, found
    for cause in sorted(causes, key=lambda name: name != profile.outcome)[:_MOST_CAUSES_TRIED]:
        if len(found) == 1 or (undone := _undone(batch, cause)) is None:
            continue
        others = [name for name in found if name != cause and not _is_firm(found[name], len(batch))]
        still = columns.findings(undone, others)
        echoes = [name for name in others if name not in still]
        if len(found) - len(echoes) < len(best[1]):
            left = {name: each for name, each in found.items() if name not in echoes}
            first, *rest = left[cause]
            also = f" That may be why {some(echoes, _ECHOES_NAMED)} moved too."
            best = undone, left | {cause: [replace(first, statement=first.statement + also), *rest]}
    return best


def _undone(batch: Batch, cause: str) -> Batch | None:
    """The batch as if a category had its recorded shares. Rows that are gone cannot be put back, only allowed for."""
    entry = batch.profile.entries[cause]
    assert isinstance(entry.kind, Category)
    if not batch.counted(cause).any():
        return None
    if lost := categories.lost_share(batch, entry, entry.kind):
        return replace(batch, lost=lost)
    rows = categories.rows_that_restore_the_shares(batch, entry, entry.kind)
    if rows is None or len(rows) < max(_LEAST_ROWS_TO_EXPLAIN, _LEAST_PART_TO_EXPLAIN * len(batch)):
        return None
    return batch.take(rows)


def _shifted(found: _ByColumn) -> list[str]:
    """The columns in which no row can be blamed."""
    return [name for name, each in found.items() if not any(finding.count for finding in each)]


def _excuse_a_few(batch: Batch, name: str, found: list[Finding]) -> bool:
    """Whether a column's only fault is a few values beyond its limits. The other rows can then still break a rule."""
    kind = batch.profile.kinds[name]
    if not isinstance(kind, Number) or len(found) > 1:
        return False
    rows = np.any([np.zeros(len(batch), bool), *kind.violations(batch.table.field(name)).values()], axis=0)
    if not 0 < rows.sum() < _A_FEW * len(batch):
        return False
    batch.excused[name] = rows | batch.excused.get(name, False)
    return True


def _is_firm(found: list[Finding], rows: int) -> bool:
    """Whether so few rows offend that they could be lost with those that are taken out."""
    return any(0 < each.count < _LEAST_PART_TO_EXPLAIN * rows for each in found)


def _add_types(profile: DatasetProfile, sample: Sample, names: list[str], found: _ByColumn) -> None:
    """A changed type and changed values have one cause as a rule, so they are one finding."""
    for name in names:
        if changed := schema.of_type(profile, profile.entries[name], sample.fields[name]):
            if name in found:
                first = found[name][0]
                rest = first.statement.replace(f"Column {name!r}", "It", 1)
                found[name][0] = replace(first, statement=f"{changed.statement} {rest}")
            else:
                found[name] = [changed]
