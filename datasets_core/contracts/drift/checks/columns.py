"""Each column by itself. Its tests run from the most telling to the least, and the first that fails is its finding."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...base.baseline import HAS_NO_VALUE, IS_UNLISTED, key_of
from ...base.findings import Finding, some
from ...base.kind import Quantity
from ...base.profile import Entry
from ...tabular.kinds.category import Category
from ...tabular.kinds.identifier import Identifier
from ...tabular.kinds.number import Number, spelt
from . import categories, missing_values, quantities
from .batch import Batch, OffendingRows
from .row_violations import RowViolations, is_a_finding, was_tested_in_full


def findings(batch: Batch, names: list[str], ledger: RowViolations | None = None) -> dict[str, list[Finding]]:
    """For each of the named columns that has any. One with faults in many parts has one finding for them all."""
    found: dict[str, list[Finding]] = {}
    faulty_parts: dict[str, list[str]] = {}
    wanted = set(names)
    # A column stands before its parts.
    for name in batch.table.fields:
        entry, column = batch.profile.entries[name], batch.profile.column_of(name)
        if entry.place == "hidden" or column not in wanted:
            continue
        if own := list(_of_field(batch, entry, ledger.of_field(name) if ledger else {})):
            if column in found:
                faulty_parts.setdefault(column, []).append(name)
            found.setdefault(column, own)
    for column, parts in faulty_parts.items():
        first = found[column][0]
        if first.part:
            also = f" Other parts differ too: {some(parts, 3)}."
            found[column][0] = replace(first, statement=first.statement + also)
    return found


def _of_field(batch: Batch, entry: Entry, of_all_rows: dict[str, OffendingRows]) -> Iterator[Finding]:
    if missing := missing_values.finding(batch, entry, of_all_rows.get(HAS_NO_VALUE)):
        yield missing
    found = _offence(batch, entry, of_all_rows)
    # Values seldom go missing at random, so that those which are left say nothing sure.
    if not found and not missing:
        found = _oddity(batch, entry) or _drift(batch, entry) or _unlisted(batch, entry, of_all_rows)
    if found:
        yield replace(found, statement=found.statement + quantities.hint_at_a_unit(batch, entry))


def _offence(batch: Batch, entry: Entry, of_all_rows: dict[str, OffendingRows]) -> Finding | None:
    field, kind = batch.table.field(entry.name), entry.kind
    # Limits and keys are judgements. Any other fact was seen only in the recording's sample, unless all was tested.
    is_firm = isinstance(kind, Number | Identifier) or was_tested_in_full(batch.profile)
    broken = []
    for words, offending in kind.violations(field).items():
        rows = of_all_rows.get(words) or batch.rows(offending)
        if is_a_finding(batch, key_of(entry.name, words), rows, is_firm or bool(offending.any())):
            broken.append((words, rows))
    if broken:
        statement = ", and ".join(f"{words} in {rows}" for words, rows in broken)
        return batch.finding(
            entry.name, f"{statement}.", max((rows for _, rows in broken), key=lambda rows: rows.total)
        )
    if isinstance(kind, Number) and field.totals and batch.sampled and not of_all_rows:
        # Of the positions of a vector, only the extremes are known beyond the sample.
        ends = np.array([field.totals.low, field.totals.high]).astype(field.values.dtype)
        for words, beyond in kind.violations(replace(field, values=ends, missing=np.isnan(ends))).items():
            if beyond.any():
                return batch.finding(entry.name, f"{words}: it reaches {spelt(float(ends[beyond][0]))}.")
    return None


def _unlisted(batch: Batch, entry: Entry, of_all_rows: dict[str, OffendingRows]) -> Finding | None:
    """A new category that so few rows have that the sample may have none of them."""
    rows, kind = of_all_rows.get(IS_UNLISTED), entry.kind
    if not rows or not isinstance(kind, Category) or not categories.is_certain(batch, entry, kind):
        return None
    if not is_a_finding(batch, key_of(entry.name, IS_UNLISTED), rows, was_tested_in_full(batch.profile)):
        return None
    return batch.finding(entry.name, f"{IS_UNLISTED} in {rows}.", rows)


def _oddity(batch: Batch, entry: Entry) -> Finding | None:
    counted, profile = batch.counted(entry.name), batch.profile
    recorded = profile.sampled * (1 - missing_values.recorded_share(profile, entry))
    if isinstance(entry.kind, Identifier):
        # It takes two rows to repeat a key, and more rows make more pairs than were recorded.
        recorded *= min(recorded / len(batch), 1)
    for words, rows in entry.kind.soft_violations(batch.table.field(entry.name)).items():
        rows = rows & counted
        if batch.is_beyond_chance(entry, int(rows.sum()), int(counted.sum()), recorded):
            return batch.finding(
                entry.name, f"{words} in {batch.rows(rows)}, which no recorded row did.", batch.rows(rows)
            )
    return None


def _drift(batch: Batch, entry: Entry) -> Finding | None:
    found = None
    if isinstance(entry.kind, Category):
        found = categories.finding(batch, entry, entry.kind)
    elif isinstance(entry.kind, Quantity):
        found = quantities.finding(batch, entry, entry.kind)
    return found or quantities.of_summaries(batch, entry)
