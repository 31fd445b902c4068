"""Missing values that appear, grow or go."""

from __future__ import annotations

from ..base.field import flag_of
from ..base.findings import Finding
from ..base.profile import DatasetProfile, Entry
from .comparison import Comparison
from .significance import ROWS_FOR_CERTAINTY, Shares

# The file holds two digits of the share, so one between 0.1 and 0.9 may be off by this much.
_ROUNDING = 0.005


def finding(comparison: Comparison, entry: Entry) -> Finding | None:
    profile, rows = comparison.profile, comparison.missing(entry)
    if rows is None:
        return None
    flag = profile.entries.get(flag_of(entry.name))
    if not entry.missing:
        is_certain = rows.total and (flag or is_complete(profile))
        if is_certain or comparison.is_beyond_chance(entry, rows.total, rows.among, profile.sampled):
            return comparison.finding("missing_appear", entry, rows)
        return None
    # A share that was raised by hand is a limit, and the recorded one stays as good.
    found, least = rows.total / rows.among, min(recorded_share(profile, entry), entry.missing)
    if least <= found <= entry.missing:
        return None
    slack = (flag.slack if flag else 0.0) + (_ROUNDING if 0.1 <= entry.missing <= 0.9 else 0.0)
    planted = profile.corners.planted_gaps if found > least else profile.corners.planted_present
    slack += planted(entry.name, rows.among)
    recorded = Shares.exactly(entry.missing if found > least else least, profile.sampled, slack)
    change = comparison.test(entry, recorded, Shares.exactly(found, rows.among))
    return (
        comparison.finding("missing_share", entry, rows if found > least else None, change=change) if change else None
    )


def is_complete(profile: DatasetProfile) -> bool:
    """Whether so many rows were recorded without a missing value in any column that even one is news."""
    has_missing = any(flag_of(name) in profile.entries for name in profile.entries)
    return profile.sampled >= ROWS_FOR_CERTAINTY and not has_missing


def recorded_share(profile: DatasetProfile, entry: Entry) -> float:
    """The share of the recorded rows without a value, whatever the file's line says now."""
    if flag_of(entry.name) not in profile.entries:
        return 0.0
    histogram = profile.scalar(flag_of(entry.name)).scale.histogram
    return float(1 - histogram.shares[1]) if histogram.values[0] == 0 else 1.0
