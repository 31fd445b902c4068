"""The joint model of a wide table: a Gaussian copula with common factors, whose residuals follow a few neighbours.

The factors are hidden fields, drawn like any other. So the cost grows with the number of fields, not with its square.
"""

from __future__ import annotations

from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct

from ....randomness import hashing
from ....schema.blocks import Array
from ...base.row_model import Step, steps
from ...stats.quantization import Quantized

if TYPE_CHECKING:
    from ...base.draw import Draw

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


@cache
def _normal_shares() -> tuple[Array, Array]:
    """Points of the standard normal's distribution function, closer together in the tails."""
    tail = 0.5 * (np.arange(1, 129) / 128) ** 3
    shares = np.concatenate([tail, 1 - tail[-2::-1]]).round(12)
    return hashing.normal_quantile(shares), shares
