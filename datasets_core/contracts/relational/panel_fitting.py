"""Fitting a `Panel`: when its groups have their rows, and the course over time that they share."""

from __future__ import annotations

import numpy as np

from ...schema.blocks import Array
from ..base.field import Field
from ..base.hierarchy import PanelRows
from ..base.parent import Parent
from ..base.recording import Recording
from ..base.row_hashing import key_hashes
from ..base.table import Table
from ..series.decomposition import Decomposition
from ..series.trend_fitting import fit_trend_and_seasonality
from ..stats.counting import count_entities
from ..stats.knots import Knots, fit_knots, rounded
from .agreement import combined
from .panel import Cells, Panel
from .rules.panel_clock import PanelClock

# A course takes this many periods that enough groups share. Beyond the second figure, periods are too fine for one.
_LEAST_PERIODS, _MOST_PERIODS = 20, 100_000
_MOST_HARMONICS, _BACKFITTING_ROUNDS = 8, 3


def fit_panel(recording: Recording, rows: PanelRows, parent: Parent, clock: PanelClock | None) -> tuple[Panel, Cells]:
    """The panel, and where the sampled rows lie in it. Gives `parent` the groups of all rows, sampled or not."""
    every_row = Table(rows.fields, recording.kinds, len(rows.fields[rows.keys[0]]))
    groups = combined([rows.fields[name].identities for name in rows.keys])
    periods = clock.periods_of(every_row) if clock else _steps(groups, recording.sample.row_numbers)
    sizes, order = np.bincount(groups), np.lexsort((periods, groups))
    firsts, lasts = periods[order][sizes.cumsum() - sizes], periods[order][sizes.cumsum() - 1]
    # What all groups have alike is no group's own, however few they are.
    least = 1 if rows.public or not np.ptp(sizes) else recording.min_rows
    parent.count, parent.sizes = len(sizes), fit_knots(sizes, True, least)
    parent.sizes.values[:] = [max(each, 1) for each in parent.sizes.values]

    span = int(lasts.max()) + 1
    is_shared = np.count_nonzero(lasts == span - 1) >= least
    panel = Panel(span if is_shared else int(rounded(span, max(span / 10, 1), direction=1)), by_order=clock is None)
    if firsts.any():
        unused = span - (lasts - firsts + 1)
        panel.delays = fit_knots((firsts[unused > 0] / unused[unused > 0]).round(2), False, least)
    follows = np.diff(groups[order]) == 0
    if ((gaps := np.diff(periods[order])[follows]) > 1).any():
        owners = None if rows.public else groups[order][1:][follows]
        panel.gaps = _at_least_1(fit_knots(gaps, True, recording.min_rows, entities=owners))
    if rows.public:
        panel.keys = _codes_of_groups(recording, rows, order[sizes.cumsum() - 1], sizes, parent)
    sampled = combined([recording.table.field(name).identities for name in rows.keys])
    return panel, Cells(sampled, clock.periods_of(recording.table) if clock else periods)


def rows_of_each_group(recording: Recording, rows: PanelRows) -> Array:
    """For each sampled row, how many rows its group has in all the data."""
    hashes, sizes = np.unique(key_hashes(rows.fields[name] for name in rows.keys), return_counts=True)
    found: Array = sizes[np.searchsorted(hashes, key_hashes(map(recording.table.field, rows.keys)))]
    return found


def fit_course(name: str, table: Table, cells: Cells, span: int, min_groups: int) -> Decomposition | None:
    """The trend and seasonality of a field's normal scores that the groups share. None if there is neither."""
    known = ~table.field(name).missing
    groups, periods, scores = cells.groups[known], cells.periods[known], table.scores(name)[known]
    if span > _MOST_PERIODS or not known.any():
        return None
    groups, periods = groups[periods < span], periods[periods < span]
    scores = scores[cells.periods[known] < span]
    is_shared = count_entities(periods, groups, span) >= min_groups
    if is_shared.sum() < _LEAST_PERIODS:
        return None
    # Two-way fixed effects, by backfitting: a group that joins late would otherwise look like a trend.
    means = np.zeros(span)
    for _ in range(_BACKFITTING_ROUNDS):
        levels = _means(scores - means[periods], groups, 0)
        means = _means(scores - levels[groups], periods, span)
    if not (deviation := means[is_shared].std()):
        return None
    beats = np.arange(span, dtype=np.float64)
    values = np.interp(beats, beats[is_shared], (means[is_shared] - means[is_shared].mean()) / deviation)
    # Each period stands for enough groups already.
    course = fit_trend_and_seasonality(name, values, is_shared, beats, np.empty((span, 0)), _MOST_HARMONICS, 1)
    return course if course.harmonics or len(course.trend) > 1 else None


def _means(values: Array, bins: Array, size: int) -> Array:
    means: Array = np.bincount(bins, values, size) / np.maximum(np.bincount(bins, minlength=size), 1)
    return means


def _steps(groups: Array, row_numbers: Array) -> Array:
    """How many rows of its group stand before each row in the data."""
    order, sizes, steps = np.lexsort((row_numbers, groups)), np.bincount(groups), np.empty(len(groups), np.int64)
    steps[order] = np.arange(len(groups)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return steps


def _at_least_1(knots: Knots) -> Knots:
    return Knots([max(each, 1) for each in knots.values], knots.before, knots.on, True)


def _codes_of_groups(
    recording: Recording, rows: PanelRows, members: Array, sizes: Array, parent: Parent
) -> dict[str, list[float]]:
    """`Panel.keys`, from one row of each real group. The twin's largest group is the largest real one, and so on."""
    codes = {}
    for name in rows.keys:
        sampled: Field = recording.table.field(name)
        code_of = dict(zip(sampled.values.tolist(), recording.table.codes(name).tolist(), strict=True))
        codes[name] = np.array([code_of[value] for value in rows.fields[name].values[members].tolist()])
    real_order = np.lexsort((*codes.values(), sizes))
    ranks = np.argsort(np.argsort(parent.size_of(np.arange(parent.count)), kind="stable"))
    return {name: each[real_order[ranks]].tolist() for name, each in codes.items()}
