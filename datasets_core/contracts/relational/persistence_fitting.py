"""Calibrating a field's `Persistence`, until the twin's rows are as like their neighbours as real rows are.

Likeness is measured by the variogram: the mean squared difference of two rows of one group, by their distance in time.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...schema.blocks import Array
from ..base.draw import Draw
from ..base.row_model import Step
from ..base.table import Table
from ..series.persistence import Persistence
from .panel import Cells, Panel

# A row is paired with those that lie so many rows later in its group.
_NEIGHBOURS = (1, 2, 3, 5, 8, 12, 20)
# Distances are binned at these multiples of the usual one.
_BIN_EDGES = np.array([1.5, 2.5, 4.5, 8.5, 16.5, 32.5])
# The correlations of the noise at which the twin's variogram is measured. Between them it is interpolated.
_CORRELATIONS = (0.0, 0.6, 0.9, 1.0)
_LEAST_PAIRS, _STANDARD_ERRORS = 30, 2.5


class Pairs(NamedTuple):
    """Pairs of rows of one group. Each array has shape (pairs,)."""

    earlier: Array
    later: Array
    distances: Array
    bins: Array

    @classmethod
    def of(cls, cells: Cells, usual_gap: float) -> Pairs:
        order = np.lexsort((cells.periods, cells.groups))
        earlier = np.concatenate([order[:-each] for each in _NEIGHBOURS])
        later = np.concatenate([order[each:] for each in _NEIGHBOURS])
        distances = cells.periods[later] - cells.periods[earlier]
        bins = np.searchsorted(_BIN_EDGES * usual_gap, distances)
        kept = (cells.groups[earlier] == cells.groups[later]) & (distances > 0) & (bins < len(_BIN_EDGES))
        return cls(earlier[kept], later[kept], distances[kept], bins[kept])

    def means(self, values: Array) -> tuple[Array, Array]:
        """For each bin: the mean of the pairs' finite `values`, and their number."""
        known = np.isfinite(values)
        counts = np.bincount(self.bins[known], minlength=len(_BIN_EDGES))
        return np.bincount(self.bins[known], values[known], len(_BIN_EDGES)) / np.maximum(counts, 1), counts

    def variogram(self, table: Table, name: str, codes: Array) -> tuple[Array, Array]:
        """As `means`, of the differences in a field's normal scores. Two categories differ by 1 or by 0."""
        kind, known = table.scalar(name), np.isfinite(codes)
        values = codes if kind.unordered else kind.scale.scores(codes)
        differences = values[self.earlier] - values[self.later]
        squares = differences != 0 if kind.unordered else differences**2
        return self.means(np.where(known[self.earlier] & known[self.later], squares, np.nan))


def fit_persistence(
    panel: Panel, name: str, step: Step, real: Table, real_pairs: Pairs, trial: Draw, trial_pairs: Pairs
) -> None:
    """Gives a field its entry in `panel.persistence`, unless what it is drawn from explains all that it keeps."""

    def on_trial(correlation: float) -> tuple[Array, Array]:
        panel.persistence[name] = Persistence(constant=correlation)
        codes = np.where(trial.missing(name), np.nan, step.codes(name, trial))
        del panel.persistence[name]
        return trial_pairs.variogram(trial, name, codes)

    wanted, counts = real_pairs.variogram(real, name, real.codes(name))
    independent, trial_counts = on_trial(0.0)
    bins = np.flatnonzero(np.minimum(counts, trial_counts) >= _LEAST_PAIRS)
    if not len(bins):
        return
    # A squared difference of normal values deviates by the square root of 2 times its mean.
    error = np.sqrt(2 / counts[bins[0]])
    if wanted[bins[0]] >= independent[bins[0]] * (1 - _STANDARD_ERRORS * error):
        return
    reached = np.minimum.accumulate([independent, *(on_trial(each)[0] for each in _CORRELATIONS[1:])])
    correlations = np.array([np.interp(-wanted[each], -reached[:, each], _CORRELATIONS) for each in bins])
    lags = real_pairs.means(real_pairs.distances.astype(np.float64))[0][bins]
    # Cressie's weights make the misses relative, and the nearest rows matter most to a lagged feature.
    weights = counts[bins] / np.maximum(wanted[bins], 1e-6) ** 2 / lags
    panel.persistence[name] = Persistence.fit(lags, correlations, weights)
