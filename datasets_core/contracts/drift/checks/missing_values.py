"""Missing values that appear, grow or go."""

from __future__ import annotations

from ...base.field import flag_of
from ...base.findings import Finding
from ...base.profile import DatasetProfile, Entry
from .batch import Batch, OffendingRows, percent
from .significance import ROWS_FOR_CERTAINTY


def finding(batch: Batch, entry: Entry, of_all_rows: OffendingRows | None) -> Finding | None:
    field, description = batch.table.field(entry.name), batch.description
    if not field.single or not field.own_gaps:
        return None
    rows = of_all_rows or batch.rows(field.missing)
    if not entry.missing:
        if not rows.total and field.totals and field.totals.missing and is_complete(description):
            # Of the positions of a vector, only the share of gaps is known beyond the sample.
            return batch.finding(entry.name, "has no value in some rows, but the contract has no missing values.")
        certain = rows.total and (is_complete(description) or flag_of(entry.name) in description.entries)
        if certain or batch.is_beyond_chance(entry, rows.total, rows.among, description.sampled):
            return batch.finding(entry.name, f"has no value in {rows}, but the contract has no missing values.", rows)
        return None
    found, worth = rows.total / rows.among, entry.independent(rows.among)
    flag = description.entries.get(flag_of(entry.name))
    # A share that was raised by hand is a limit, and the recorded one stays as good.
    least = min(recorded_share(description, entry), entry.missing)
    if least <= found <= entry.missing:
        return None
    # The file holds two digits of the share.
    slack = (flag.slack if flag else 0.0) + 0.005 * (0.1 <= entry.missing <= 0.9)
    share = batch.share(entry, entry.missing if found > least else least, description.sampled, slack)
    if share.evidence(found, worth) <= batch.needed:
        return None
    words = f"is {percent(found)} missing, {batch.limits(share, worth)}"
    return batch.finding(entry.name, words, rows if found > least else None)


def is_complete(description: DatasetProfile) -> bool:
    """Whether so many rows were recorded without a gap in any column that even one is news."""
    has_gaps = any(flag_of(name) in description.entries for name in description.entries)
    return description.sampled >= ROWS_FOR_CERTAINTY and not has_gaps


def recorded_share(description: DatasetProfile, entry: Entry) -> float:
    """Of the rows without a value, whatever the file's line says now."""
    if flag_of(entry.name) not in description.entries:
        return 0.0
    histogram = description.scalar(flag_of(entry.name)).scale.histogram
    return float(1 - histogram.shares[1]) if histogram.values[0] == 0 else 1.0
