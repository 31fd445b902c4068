"""Fitting a `Decomposition`: choosing a variance-stabilising transform, and decomposing the transformed values."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from .autoregression import shifted
from .decomposition import Decomposition
from .markov_chain import forward_fill
from .trend_fitting import fit_trend_and_seasonality, is_mostly_trend

if TYPE_CHECKING:
    from ..base.table import Table

# Three square roots are nearly a logarithm, and can be undone exactly on any machine.
_ROOTS = (0, 1, 3)
# What each root must take off the heteroscedasticity.
_ROOT_PENALTY = 0.05
# Values are modelled by their ranks if this share of them is one value, or if their tails are this heavy.
_SPIKE, _KURTOSIS = 0.15, 9
# Ties are broken by an exponentially weighted mean of the neighbours, with this half-life and reach in rows.
_HALF_LIFE, _REACH = 2, 24


class DecompositionFit(NamedTuple):
    track: Decomposition
    #: The residuals, shape (rows,). A row that is not `known` has that of the row before it.
    rest: Array
    known: Array
    #: Whether the twin's values should keep their ranks in the field's histogram. Those of a trend should not.
    ranked: bool


def fit_decomposition(
    name: str, table: Table, beats: Array, covariates: Array, most_harmonics: int, min_rows: int
) -> DecompositionFit:
    """Decomposes the field `name`. `beats` is each row's time, and `covariates` has shape (rows, covariates)."""
    histogram, known = table.scalar(name).scale.histogram, np.isfinite(table.codes(name))
    codes = forward_fill(table.codes(name), known)

    def decompose(values: Array) -> DecompositionFit:
        # Round figures, which tell nothing of one row.
        scale = float(f"{values[known].std():.3g}") or 1.0
        centre = round(float(values[known].mean()) / scale, 2) * scale
        standard = (values - centre) / scale
        track = fit_trend_and_seasonality(name, standard, known, beats, covariates, most_harmonics, min_rows)
        rest = standard - track.trend_and_seasonality(np.linspace(0, 1, len(values)), beats)
        track.centre, track.scale = centre, scale
        return DecompositionFit(track, forward_fill(rest, known), known, not is_mostly_trend(track))

    # One outlier must not decide the model.
    low, high = np.quantile(codes[known], [0.01, 0.99])
    clipped = codes.clip(low - (high - low), high + (high - low))
    deviations = (clipped[known] - clipped[known].mean()) / (clipped[known].std() or 1)
    if histogram.masses.max() > _SPIKE or low == high:
        fitted = decompose(_normal_scores(codes, known))
        return fitted._replace(ranked=True)
    possible = _ROOTS if clipped.min() >= 0 else (0,)
    roots = min(possible, key=lambda each: _heteroscedasticity(clipped ** (0.5**each)) + _ROOT_PENALTY * each)
    fitted = decompose(clipped ** (0.5**roots))
    if fitted.ranked:
        heavy = not roots and np.mean(deviations**4) > _KURTOSIS
        return decompose(_normal_scores(codes, known))._replace(ranked=True) if heavy else fitted
    # A side on which all values stay, and an end on which many sit, hold in the twin too.
    first, last = (float(histogram.values[end]) if histogram.masses[end] > 0.01 else None for end in (0, -1))
    fitted.track.squarings = roots
    fitted.track.bounds = 0.0 if first is None and codes.min() >= 0 else first, last
    return fitted


def _heteroscedasticity(values: Array) -> float:
    """The absolute log ratio of the mean step from row to row in the highest third of the values and in the lowest."""
    steps = np.abs(np.diff(values))[np.argsort(values[1:] + values[:-1], kind="stable")]
    third = max(len(steps) // 3, 1)
    return abs(float(np.log((steps[-third:].mean() + 1e-12) / (steps[:third].mean() + 1e-12))))


def _normal_scores(codes: Array, known: Array) -> Array:
    """Normal scores, shape (rows,). A tie goes to the row with higher neighbours, as a dry hour between showers."""
    ranks = np.searchsorted(np.sort(codes), codes) / len(codes)
    near = sum(shifted(ranks, lag) * 0.5 ** (abs(lag) / _HALF_LIFE) for lag in range(-_REACH, _REACH + 1))
    # Far from any other value, a slow random walk takes over, so that the order of the rows does not.
    tie_breaker = np.interp(
        np.arange(len(codes)) / _REACH, np.arange(len(codes)), hashing.unit(0, np.arange(len(codes)), 1)[:, 0]
    )
    order = np.lexsort((near + 1e-3 * tie_breaker, codes))
    scores = np.zeros(len(codes))
    scores[order[known[order]]] = hashing.normal_quantile((np.arange(known.sum()) + 0.5) / known.sum())
    return forward_fill(scores, known)
