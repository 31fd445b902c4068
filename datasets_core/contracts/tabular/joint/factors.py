"""The joint model of a wide table: a few shared factors, and for each field a few neighbours that add to them.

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
_NEIGHBOUR_EVIDENCE = 4.5
_MOST_SHARED = 0.998
# Factors are rounded to this grid, so that their products are exact and a row does not depend on the others.
_FACTOR_STEPS = 2.0**16


class Own(Struct, array_like=True):
    """What the factors leave of one field: its size, the earlier fields that it follows, and its noise."""

    size: float
    neighbours: list[int]
    weights: list[float]
    noise: float


class Factors(Struct, dict=True):
    factors: list[str]
    fields: list[str]
    #: A row for each factor.
    loadings: list[list[Any]]
    own: list[Own]

    def normal(self, name: str, draw: Draw) -> Array:
        """About standard normal values for one of the fields."""
        values: Array = draw.once("factors", lambda: self._all(draw))[self._numbers[name]]
        return values

    def _all(self, draw: Draw) -> Array:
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
    """A row of values for each direction in which the fields vary together more than unrelated ones would."""
    from sklearn.utils.extmath import randomized_svd

    scores = _standard_scores(table, fields)
    most = min(_MOST_FACTORS, len(table) // _ROWS_PER_FACTOR, len(fields) // 3)
    if not most:
        return np.empty((0, len(table)))
    _, lengths, directions = randomized_svd(scores, most, n_iter=4, random_state=0)
    # The largest singular value of noise is about the sum of the square roots of the two sides.
    real = lengths > 1.05 * (math.sqrt(len(table)) + math.sqrt(len(fields)))
    factors: Array = directions[real].astype(np.float64) * math.sqrt(len(table))
    return factors


def fit_factors(table: Table, factors: list[str], fields: list[str]) -> Factors:
    scores = _standard_scores(table, fields)
    # Few values hide part of a correlation: the twin must start from a stronger one to end at the real one.
    shown = np.sort(scores, axis=1) @ hashing.normal_quantile((np.arange(len(table)) + 0.5) / len(table)) / len(table)
    loadings, shared = np.empty((0, len(fields))), np.zeros(len(fields))
    if factors:
        values = np.array([table.scores(name) for name in factors], np.float32)
        loadings = np.linalg.solve(values @ values.T + np.eye(len(factors)), values @ scores.T)
        scores -= loadings.T.astype(np.float32) @ values
        loadings /= shown.clip(0.3, 1)
        shared = (loadings * ((values @ values.T / len(table)) @ loadings)).sum(axis=0)
        loadings *= np.sqrt(np.minimum(1, _MOST_SHARED / np.maximum(shared, 1e-9)))
    scores /= np.maximum(scores.std(axis=1, keepdims=True), 1e-6)
    sizes = np.sqrt(1 - np.minimum(shared, _MOST_SHARED)).round(3).tolist()
    return Factors(factors, fields, pack(loadings) if factors else [], _own_parts(scores, sizes, shown.clip(0.3, 1)))


def _own_parts(residuals: Array, sizes: list[float], shown: Array) -> list[Own]:
    own, rows = [], residuals.shape[1]
    for start in range(0, len(residuals), _NEIGHBOURHOOD):
        first = max(start - _NEIGHBOURHOOD, 0)
        near = residuals[first : start + _NEIGHBOURHOOD]
        correlations = (near @ near.T / rows).astype(np.float64)
        for number in range(start - first, len(near)):
            strength = np.abs(correlations[number, :number])
            chosen = np.flatnonzero(strength > _NEIGHBOUR_EVIDENCE / math.sqrt(rows))
            chosen = chosen[np.argsort(-strength[chosen], kind="stable")[:_MOST_NEIGHBOURS]]
            among = correlations[np.ix_(chosen, chosen)] + 1e-3 * np.eye(len(chosen))
            weights = np.linalg.solve(among, correlations[number, chosen])
            explained = float(weights @ among @ weights)
            boost = min(1 / shown[first + number] ** 2, math.sqrt(_MOST_SHARED / max(explained, 1e-9)))
            noise = round(math.sqrt(1 - explained * boost**2), 3)
            own.append(
                Own(sizes[first + number], (first + chosen).tolist(), (weights * boost).round(3).tolist(), noise)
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
