"""A number of a series on its way in: the scale on which it is modelled, and its course on that scale."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from .autoregression import shifted
from .decomposition import Decomposition
from .markov_chain import carried_forward
from .trend_fitting import dominates, fit_course

if TYPE_CHECKING:
    from ..base.table import Table

# Three square roots are nearly a logarithm, and can be undone exactly on any machine.
_ROOTS = (0, 1, 3)
# Values are modelled by their ranks if this share of them is one value, or if their tails are this heavy.
_SPIKE, _KURTOSIS = 0.15, 9
# Ties are broken by the values about them, whose say halves with each of these many rows.
_HALF_LIFE, _REACH = 2, 24


class Fitted(NamedTuple):
    track: Decomposition
    #: What the course leaves, in each row. A row that is not `known` has that of the row before it.
    rest: Array
    known: Array
    #: Whether the twin's values should keep their ranks in the field's histogram. Those of a trend should not.
    ranked: bool


def fit_track(name: str, table: Table, beats: Array, others: Array, most_waves: int, min_rows: int) -> Fitted:
    histogram, known = table.scalar(name).scale.histogram, np.isfinite(table.codes(name))
    codes = carried_forward(table.codes(name), known)

    def on_scale(values: Array) -> Fitted:
        # Round figures, which tell nothing of one row.
        scale = float(f"{values[known].std():.3g}") or 1.0
        centre = round(float(values[known].mean()) / scale, 2) * scale
        standard = (values - centre) / scale
        track = fit_course(name, standard, known, beats, others, most_waves, min_rows)
        rest = standard - track.course(np.linspace(0, 1, len(values)), beats)
        track.centre, track.scale = centre, scale
        return Fitted(track, carried_forward(rest, known), known, not dominates(track))

    # One wild reading must not decide the model.
    low, high = np.quantile(codes[known], [0.01, 0.99])
    tame = codes.clip(low - (high - low), high + (high - low))
    deviations = (tame[known] - tame[known].mean()) / (tame[known].std() or 1)
    if histogram.masses.max() > _SPIKE or low == high:
        fitted = on_scale(_normal_scores(codes, known))
        return fitted._replace(ranked=True)
    roots = min(_ROOTS if tame.min() >= 0 else (0,), key=lambda each: _unevenness(tame ** (0.5**each)) + 0.05 * each)
    fitted = on_scale(tame ** (0.5**roots))
    if fitted.ranked:
        heavy = not roots and np.mean(deviations**4) > _KURTOSIS
        return on_scale(_normal_scores(codes, known))._replace(ranked=True) if heavy else fitted
    # A side on which all values stay, and an end on which many sit, hold in the twin too.
    first, last = (float(histogram.values[end]) if histogram.masses[end] > 0.01 else None for end in (0, -1))
    fitted.track.squarings = roots
    fitted.track.bounds = 0.0 if first is None and codes.min() >= 0 else first, last
    return fitted


def _unevenness(values: Array) -> float:
    """How much larger the steps from row to row are at high levels than at low ones, or smaller, as a logarithm."""
    steps = np.abs(np.diff(values))[np.argsort(values[1:] + values[:-1], kind="stable")]
    third = max(len(steps) // 3, 1)
    return abs(float(np.log((steps[-third:].mean() + 1e-12) / (steps[:third].mean() + 1e-12))))


def _normal_scores(codes: Array, known: Array) -> Array:
    """Among equal values, those rank higher that have higher ones near them: a dry hour between two showers."""
    ranks = np.searchsorted(np.sort(codes), codes) / len(codes)
    near = sum(shifted(ranks, lag) * 0.5 ** (abs(lag) / _HALF_LIFE) for lag in range(-_REACH, _REACH + 1))
    # Far from any other value, a slow random walk takes over, so that the order of the rows does not.
    luck = np.interp(
        np.arange(len(codes)) / _REACH, np.arange(len(codes)), hashing.unit(0, np.arange(len(codes)), 1)[:, 0]
    )
    order = np.lexsort((near + 1e-3 * luck, codes))
    scores = np.zeros(len(codes))
    scores[order[known[order]]] = hashing.normal_quantile((np.arange(known.sum()) + 0.5) / known.sum())
    return carried_forward(scores, known)
