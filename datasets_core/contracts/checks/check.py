"""A whole check: the schema, each column, repeated rows, and what ties the columns together. One cause, one finding."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ...forms.intake import Intake
from ..description import Description
from ..findings import Finding, some
from ..kinds.category import Category
from ..kinds.identifier import Identifier
from ..kinds.ignored import Ignored
from ..kinds.number import Number
from ..sample import Sample
from ..table import Table
from . import categories, columns, relations, schema
from .batch import Batch
from .chance import evidence_needed
from .ledger import Ledger
from .repeats import Repeats

# Fewer rows, or a smaller part of them, would pass for lack of evidence and not because the cause is gone.
_LEAST_ROWS_TO_EXPLAIN, _LEAST_PART_TO_EXPLAIN = 50, 0.1
_MOST_CAUSES_TRIED, _ECHOES_NAMED = 4, 5
_A_FEW = 0.01

_ByColumn = dict[str, list[Finding]]


class Reading(Sample):
    """A sample for a check, with the ledger of all the rows that were read."""

    def __init__(self, description: Description, intake: Intake, max_rows: int | None = None) -> None:
        self.ledger = Ledger(description, intake)
        super().__init__(intake, ordered=description.options.ordered, max_rows=max_rows, watch=self.ledger.add)
        self.form = intake.form


def differences(description: Description, sample: Sample, ignore: Collection[str]) -> list[Finding]:
    ignored = {*ignore, *description.ignored}
    ignored |= {name for name in description.spec if isinstance(description.kinds[name], Ignored)}
    with np.errstate(all="ignore"):
        batch = _batch(description, sample)
        ledger = sample.ledger if isinstance(sample, Reading) and sample.ledger.description is description else None
        names = [name for name in description.spec if name in sample.spec and name not in ignored]
        found = columns.findings(batch, names, ledger)
        batch, found, copies = _with_repeats(batch, names, found, ledger)
        unsound = ignored | {name for name in found if not _excuse_a_few(batch, name, found[name])}
        batch, found = _without_echoes(batch, found)
        shifted = [name for name in _shifted(found) if not isinstance(description.kinds[name], Category)]
        broken = list(relations.findings(batch, unsound, shifted))
        found = {
            name: each for name, each in found.items() if name not in shifted or all(name != f.column for f in broken)
        }
        _add_types(description, sample, names, found)
        return [
            *schema.of_names(description.spec, sample.spec, ignored),
            *(schema.of_index(description.form, sample.form) if isinstance(sample, Reading) else ()),
            *copies,
            *(finding for name in names for finding in found.get(name, [])),
            *broken,
        ]


def _batch(description: Description, sample: Sample) -> Batch:
    table = Table({}, description.kinds, len(sample))
    for name in description.spec:
        if name in sample.fields and (field := schema.comparable(description.entries[name], sample.fields[name])):
            table.add(field)
    shown = [entry for entry in description.entries.values() if entry.place != "hidden"]
    subjects = sum(max(len(entry.summaries), 1) for entry in shown)
    # A rule or a link is one test, where a distribution is eight.
    subjects += (len(description.rules) + len(description.baseline.links)) // 8 + 1
    batch = Batch(description, table, sample.row_numbers, sample.rows > len(sample), evidence_needed(subjects))
    columns.excuse(batch)
    return batch


def _with_repeats(
    batch: Batch, names: list[str], found: _ByColumn, ledger: Ledger | None
) -> tuple[Batch, _ByColumn, list[Finding]]:
    """Copies repeat keys and make chance look like change, so the columns are judged again without them."""
    repeats = Repeats(batch)
    if not (copies := repeats.finding()) or (found and repeats.are_few_rows_many_times()):
        return batch, found, []
    originals = batch.take(repeats.originals)
    left = columns.findings(originals, list(found))
    if (left or len(names) < len(batch.description.spec)) and repeats.are_coincidences():
        return batch, found, []
    # A row that the ledger found need not be in the sample.
    keys = {name for name in found if isinstance(batch.description.kinds[name], Identifier)}
    kept = {
        name: each
        for name, each in found.items()
        if name in left or (ledger and batch.sampled and each[0].count and name not in keys)
    }
    return originals, kept, [copies]


def _without_echoes(batch: Batch, found: _ByColumn) -> tuple[Batch, _ByColumn]:
    """When the shares of a category move, so do all columns that go with it. Its finding names them, if that is all."""
    description = batch.description
    causes = [name for name in _shifted(found) if isinstance(description.kinds[name], Category)]
    best: tuple[Batch, _ByColumn] = batch, found
    for cause in sorted(causes, key=lambda name: name != description.outcome)[:_MOST_CAUSES_TRIED]:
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
    entry = batch.description.entries[cause]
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
    kind = batch.description.kinds[name]
    if not isinstance(kind, Number) or len(found) > 1:
        return False
    rows = np.any([np.zeros(len(batch), bool), *kind.offences(batch.table.field(name)).values()], axis=0)
    if not 0 < rows.sum() < _A_FEW * len(batch):
        return False
    batch.excused[name] = rows | batch.excused.get(name, False)
    return True


def _is_firm(found: list[Finding], rows: int) -> bool:
    """Whether so few rows offend that they could be lost with those that are taken out."""
    return any(0 < each.count < _LEAST_PART_TO_EXPLAIN * rows for each in found)


def _add_types(description: Description, sample: Sample, names: list[str], found: _ByColumn) -> None:
    """A changed type and changed values have one cause as a rule, so they are one finding."""
    for name in names:
        if changed := schema.of_type(description, description.entries[name], sample.fields[name]):
            if name in found:
                first = found[name][0]
                rest = first.statement.replace(f"Column {name!r}", "It", 1)
                found[name][0] = replace(first, statement=f"{changed.statement} {rest}")
            else:
                found[name] = [changed]
