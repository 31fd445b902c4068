"""The joint model of a wide table: a Gaussian copula with common factors, whose residuals follow a few neighbours.

The factors are hidden fields, drawn like any other. So the cost grows with the number of fields, not with its square.
"""

from __future__ import annotations

import math
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct

from ....randomness import hashing
from ....schema.blocks import Array
from ...base.row_model import Step, steps
from ...stats.quantization import Quantized, pack

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.table import Table

_MOST_FACTORS, _ROWS_PER_FACTOR = 40, 10
_MOST_NEIGHBOURS, _NEIGHBOURHOOD = 8, 512
# In standard errors. Among 512 unrelated fields, one reaches it once in 300 times.
_NEIGHBOUR_Z_SCORE = 4.5
_MOST_COMMUNALITY = 0.998
# Factors are rounded to this grid, so that their products are exact and a row does not depend on the others.
_FACTOR_STEPS = 2.0**16


class UniqueFactor(Struct, array_like=True):
    """A field's residual after the common factors: its deviation, and its regression on earlier fields' residuals."""

    size: float
    neighbours: list[int]
    weights: list[float]
    noise: float


class Factors(Struct, dict=True):
    factors: list[str]
    fields: list[str]
    #: Shape (factors, fields).
    loadings: list[list[Any]]
    own: list[UniqueFactor]

    def normal(self, name: str, draw: Draw) -> Array:
        """About standard normal values for one of the fields."""
        values: Array = draw.once("factors", lambda: self._all(draw))[self._numbers[name]]
        return values

    def _all(self, draw: Draw) -> Array:
        """The values of all fields, shape (fields, rows)."""
        own = np.ascontiguousarray(hashing.normal_quantile(draw.units("", len(self.fields), "factors")).T)
        for row, each in zip(own, self.own, strict=True):
            row *= each.noise
            for neighbour, weight in zip(each.neighbours, each.weights, strict=True):
                row += weight * own[neighbour]
        own *= np.array([[each.size] for each in self.own])
        if self.factors:
            factors = np.array([draw.scores(name) for name in self.factors]) * self._loadings.scales[:, None]
            own += self._loadings.integers.T @ np.rint(factors * _FACTOR_STEPS**2) / _FACTOR_STEPS**2
        return own

    @cached_property
    def _loadings(self) -> Quantized:
        return Quantized(self.loadings, len(self.fields))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.fields)}


@steps.register
class Factored(Step, tag="factored"):
    def codes(self, name: str, draw: Draw) -> Array:
        factors = draw.shared(Factors)
        return draw.scalar(name).scale.histogram.quantile(np.interp(factors.normal(name, draw), *_normal_shares()))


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
        loadings = np.linalg.solve(values @ values.T + np.eye(len(factors)), values @ scores.T)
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
        near = residuals[first : start + _NEIGHBOURHOOD]
        correlations = (near @ near.T / rows).astype(np.float64)
        for number in range(start - first, len(near)):
            strength = np.abs(correlations[number, :number])
            chosen = np.flatnonzero(strength > _NEIGHBOUR_Z_SCORE / math.sqrt(rows))
            chosen = chosen[np.argsort(-strength[chosen], kind="stable")[:_MOST_NEIGHBOURS]]
            among = correlations[np.ix_(chosen, chosen)] + 1e-3 * np.eye(len(chosen))
            weights = np.linalg.solve(among, correlations[number, chosen])
            explained = float(weights @ among @ weights)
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


@cache
def _normal_shares() -> tuple[Array, Array]:
    """Points of the standard normal's distribution function, closer together in the tails."""
    tail = 0.5 * (np.arange(1, 129) / 128) ** 3
    shares = np.concatenate([tail, 1 - tail[-2::-1]]).round(12)
    return hashing.normal_quantile(shares), shares
