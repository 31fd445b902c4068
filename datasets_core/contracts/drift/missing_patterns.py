"""Missing values that mostly follow another column: a mark that nearly all of one class lack, and few of the others."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...schema.blocks import Array
from ..base.baseline import MissingPattern
from ..base.categorical import Categorical
from ..base.field import flag_of
from ..base.findings import Finding
from ..base.table import Table
from ..evaluation.cross_validation import Fold, cross_validate, k_folds
from ..stats.counting import count_entities
from . import correlations, missing_values
from .comparison import Comparison, most_autocorrelated
from .significance import Shares

# A pattern is recorded if it correlates this well with the missing values, and by this many standard errors.
_LEAST_STRENGTH, _LEAST_ERRORS = 0.3, 6
_MOST_FIELDS, _ROWS_TO_SEARCH = 100, 4000
# The file holds two digits of a column's missing share. One that is higher by more than this was edited.
_ROUNDING = 0.01


def discover(real: Table, twin: Table, names: Sequence[str], min_rows: int) -> list[MissingPattern]:
    """For each of the single values `names` that has missing values, the other one that tells best where they are."""
    followers = [name for name in names if flag_of(name) in real.fields and real.field(name).missing.any()]
    leaders = [name for name in names if real.field(name).distinct > 1 or name in followers] if followers else []
    cells = {name: _cells(real, name) for name in leaders[:_MOST_FIELDS]}
    found, some, halves = [], slice(_ROWS_TO_SEARCH), k_folds(min(len(real), _ROWS_TO_SEARCH), 2)
    for follower in followers[:_MOST_FIELDS]:
        missing = real.field(follower).missing
        strengths = {
            name: correlations.correlation(missing[some], _held_out(each[some], missing[some], min_rows, halves))
            for name, each in cells.items()
            if name != follower
        }
        leader = max(strengths, key=strengths.__getitem__, default=None)
        if leader and strengths[leader] > max(_LEAST_STRENGTH, _LEAST_ERRORS / math.sqrt(len(missing[some]))):
            holders = count_entities(cells[leader], real.field(follower).entities)
            usual = [
                each for each in _usual_cells(cells[leader], missing, min_rows).tolist() if holders[each] >= min_rows
            ]
            in_real = np.mean(missing != _held_out(cells[leader], missing, min_rows, k_folds(len(real), 2)))
            in_twin = np.mean(twin.field(follower).missing != np.isin(_cells(twin, leader), usual))
            # Without an exception, it is a rule.
            if exceptions := max(in_real, in_twin):
                found.append(MissingPattern(follower, leader, usual, math.ceil(exceptions * 1000) / 1000))
    return found


def finding(comparison: Comparison, pattern: MissingPattern) -> Finding | None:
    profile, table, names = comparison.profile, comparison.table, [pattern.follower, pattern.leader]
    entry, leader, counted = profile.entries[names[0]], profile.kinds[names[1]], ~comparison.excused(pattern.leader)
    if entry.missing > missing_values.recorded_share(profile, entry) + _ROUNDING or not counted.any():
        return None
    missing, cells = table.field(pattern.follower).missing, _cells(table, pattern.leader)
    departs = missing != np.isin(cells, pattern.cells)
    if isinstance(leader, Categorical) and leader.nameless:
        # Its values are known by their ranks, which may have changed places. So each gets the benefit of the doubt.
        departs = missing != (2 * np.bincount(cells, missing) > np.bincount(cells))[cells]
    recorded = Shares.exactly(pattern.exceptions, profile.sampled, entry.tolerance)
    found = Shares.exactly(float(departs[counted].mean()), int(counted.sum()))
    if not (change := comparison.test(most_autocorrelated(profile, names), recorded, found, rises_only=True)):
        return None
    offending = comparison.offending(departs & counted, np.sum(departs & counted))
    return comparison.relation_finding(
        "missing_pattern", names, offending, follower=pattern.follower, leader=pattern.leader, change=change
    )


def _cells(table: Table, name: str) -> Array:
    """For each row, the number of its category, or of its step of the histogram. 0 where it has no value."""
    kind, codes = table.scalar(name), table.codes(name)
    if kind.unordered:
        return table.levels(name)
    knots = kind.scale.histogram.values
    # A value that many rows have is a cell by itself.
    is_common = np.isin(codes, knots[kind.scale.histogram.masses > 0])
    return np.where(np.isnan(codes), 0, 1 + 2 * np.searchsorted(knots, codes) + is_common)


def _usual_cells(cells: Array, missing: Array, min_rows: int) -> Array:
    """The cells of at least `min_rows` rows whose missing share is nearer to the highest share than to the lowest."""
    sizes = np.bincount(cells)
    large = np.flatnonzero(sizes >= min_rows)
    shares = np.bincount(cells, missing)[large] / sizes[large]
    usual: Array = large[shares > (shares.max(initial=0) + shares.min(initial=1)) / 2]
    return usual


def _held_out(cells: Array, missing: Array, min_rows: int, halves: list[Fold]) -> Array:
    """Where a missing value is expected, judged for each half of the rows by the other half."""

    def learner(train_cells: Array, train_missing: Array, test_cells: Array) -> Array:
        return np.isin(test_cells, _usual_cells(train_cells, train_missing, min_rows))

    return cross_validate(learner, cells, missing, halves).predictions
