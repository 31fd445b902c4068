"""Missing values that appear, grow or go."""

from __future__ import annotations

from ...base.field import flag_of
from ...base.findings import Finding
from ...base.profile import DatasetProfile, Entry
from .batch import Batch, OffendingRows, percent
from .significance import ROWS_FOR_CERTAINTY


def finding(batch: Batch, entry: Entry, of_all_rows: OffendingRows | None) -> Finding | None:
    field, profile = batch.table.field(entry.name), batch.profile
    if not field.single or not field.own_missing:
        return None
    rows = of_all_rows or batch.rows(field.missing)
    if not entry.missing:
        if not rows.total and field.totals and field.totals.missing and is_complete(profile):
            # Of the positions of a vector, only the share of gaps is known beyond the sample.
            return batch.finding(entry.name, "has no value in some rows, but the contract has no missing values.")
        certain = rows.total and (is_complete(profile) or flag_of(entry.name) in profile.entries)
        if certain or batch.is_beyond_chance(entry, rows.total, rows.among, profile.sampled):
            return batch.finding(entry.name, f"has no value in {rows}, but the contract has no missing values.", rows)
        return None
    found, worth = rows.total / rows.among, entry.independent(rows.among)
    flag = profile.entries.get(flag_of(entry.name))
    # A share that was raised by hand is a limit, and the recorded one stays as good.
    least = min(recorded_share(profile, entry), entry.missing)
    if least <= found <= entry.missing:
        return None
    # The file holds two digits of the share.
    slack = (flag.slack if flag else 0.0) + 0.005 * (0.1 <= entry.missing <= 0.9)
    share = batch.share(entry, entry.missing if found > least else least, profile.sampled, slack)
    if share.evidence(found, worth) <= batch.needed:
        return None
    words = f"is {percent(found)} missing, {batch.limits(share, worth)}"
    return batch.finding(entry.name, words, rows if found > least else None)


def is_complete(profile: DatasetProfile) -> bool:
    """Whether so many rows were recorded without a gap in any column that even one is news."""
    has_gaps = any(flag_of(name) in profile.entries for name in profile.entries)
    return profile.sampled >= ROWS_FOR_CERTAINTY and not has_gaps


def recorded_share(profile: DatasetProfile, entry: Entry) -> float:
    """Of the rows without a value, whatever the file's line says now."""
    if flag_of(entry.name) not in profile.entries:
        return 0.0
    histogram = profile.scalar(flag_of(entry.name)).scale.histogram
    return float(1 - histogram.shares[1]) if histogram.values[0] == 0 else 1.0
