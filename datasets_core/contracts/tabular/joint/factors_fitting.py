"""Fitting `Factors`: principal components, and a regression of each field's residual on a few neighbours."""

from __future__ import annotations

import math

import numpy as np

from ....randomness import hashing
from ....schema.blocks import Array
from ...base.table import Table
from ...evaluation.learners import ridge_weights
from ...stats.quantization import pack
from .factors import Factors, UniqueFactor

_MOST_FACTORS, _ROWS_PER_FACTOR = 40, 10
_MOST_NEIGHBOURS, _NEIGHBOURHOOD = 8, 512
# In standard errors. Among 512 unrelated fields, one reaches it once in 300 times.
_NEIGHBOUR_Z_SCORE = 4.5
_MOST_COMMUNALITY = 0.998


def principal_factors(table: Table, fields: list[str]) -> Array:
    """The principal components of the fields' normal scores that stand above noise, shape (factors, rows)."""
    from sklearn.utils.extmath import randomized_svd

    scores = _standard_scores(table, fields)
    most = min(_MOST_FACTORS, len(table) // _ROWS_PER_FACTOR, len(fields) // 3)
    if not most:
        return np.empty((0, len(table)))
    _, singular_values, directions = randomized_svd(scores, most, n_iter=4, random_state=0)
    # The largest singular value of noise is about the sum of the square roots of the two sides.
    above_noise = singular_values > 1.05 * (math.sqrt(len(table)) + math.sqrt(len(fields)))
    factors: Array = directions[above_noise].astype(np.float64) * math.sqrt(len(table))
    return factors


def fit_factors(table: Table, factors: list[str], fields: list[str]) -> Factors:
    scores = _standard_scores(table, fields)
    # Ties attenuate a correlation: the twin must start from a stronger one to end at the real one.
    attenuation = (
        np.sort(scores, axis=1) @ hashing.normal_quantile((np.arange(len(table)) + 0.5) / len(table)) / len(table)
    )
    loadings, communality = np.empty((0, len(fields))), np.zeros(len(fields))
    if factors:
        values = np.array([table.scores(name) for name in factors], np.float32)
        loadings = ridge_weights(values.T, scores.T, penalty=1)[0]
        scores -= loadings.T.astype(np.float32) @ values
        loadings /= attenuation.clip(0.3, 1)
        communality = (loadings * ((values @ values.T / len(table)) @ loadings)).sum(axis=0)
        loadings *= np.sqrt(np.minimum(1, _MOST_COMMUNALITY / np.maximum(communality, 1e-9)))
    scores /= np.maximum(scores.std(axis=1, keepdims=True), 1e-6)
    sizes = np.sqrt(1 - np.minimum(communality, _MOST_COMMUNALITY)).round(3).tolist()
    return Factors(
        factors, fields, pack(loadings) if factors else [], _unique_factors(scores, sizes, attenuation.clip(0.3, 1))
    )


def _unique_factors(residuals: Array, sizes: list[float], attenuation: Array) -> list[UniqueFactor]:
    """Regresses each of the standardised `residuals`, shape (fields, rows), on earlier, correlated ones."""
    own, rows = [], residuals.shape[1]
    for start in range(0, len(residuals), _NEIGHBOURHOOD):
        first = max(start - _NEIGHBOURHOOD, 0)
        near = residuals[first : start + _NEIGHBOURHOOD].astype(np.float64)
        correlations = near @ near.T / rows
        for number in range(start - first, len(near)):
            strength = np.abs(correlations[number, :number])
            chosen = np.flatnonzero(strength > _NEIGHBOUR_Z_SCORE / math.sqrt(rows))
            chosen = chosen[np.argsort(-strength[chosen], kind="stable")[:_MOST_NEIGHBOURS]]
            weights = ridge_weights(near[chosen].T, near[number, :, None], 1e-3 * rows)[0][:, 0]
            explained = float(weights @ correlations[number, chosen])
            correction = min(1 / attenuation[first + number] ** 2, math.sqrt(_MOST_COMMUNALITY / max(explained, 1e-9)))
            noise = round(math.sqrt(1 - explained * correction**2), 3)
            own.append(
                UniqueFactor(
                    sizes[first + number], (first + chosen).tolist(), (weights * correction).round(3).tolist(), noise
                )
            )
    return own


def _standard_scores(table: Table, fields: list[str]) -> Array:
    scores = np.empty((len(fields), len(table)), np.float32)
    for row, name in zip(scores, fields, strict=True):
        values = table.scalar(name).scale.scores(table.codes(name))
        row[:] = (values - values.mean()) / (values.std() or 1)
    return scores
