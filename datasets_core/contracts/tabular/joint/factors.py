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
_VALUES_AT_ONCE = 1 << 16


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

    def codes(self, name: str, draw: Draw) -> Array:
        """Of one of the fields, shape (rows,)."""
        codes: Array = draw.once("factors", lambda: self._all_codes(draw))[self._numbers[name]]
        return codes

    def _all_codes(self, draw: Draw) -> Array:
        """Shape (fields, rows). The steps work in place, since this is the largest array that a draw holds."""
        values = self._unique_factors(draw)
        if self.factors:
            factors = np.array([draw.scores(name) for name in self.factors]) * self._loadings.scales[:, None]
            rounded, loadings = np.rint(factors * _FACTOR_STEPS**2), self._loadings.integers.T
            for some in _runs(*values.shape):
                values[some] += loadings[some] @ rounded / _FACTOR_STEPS**2
        for row, name in zip(values, self.fields, strict=True):
            row[:] = draw.scalar(name).scale.histogram.quantile(np.interp(row, *_normal_shares()))
        return values

    def _unique_factors(self, draw: Draw) -> Array:
        own, key = np.empty((len(self.fields), len(draw))), draw.key("", "factors")
        for some in _runs(len(draw), len(own)):
            own[:, some] = hashing.normal_quantile(hashing.unit(key, draw.indices[some], len(own))).T
        for row, each in zip(own, self.own, strict=True):
            row *= each.noise
            for neighbour, weight in zip(each.neighbours, each.weights, strict=True):
                row += weight * own[neighbour]
        own *= np.array([[each.size] for each in self.own])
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
        return draw.shared(Factors).codes(name, draw)


def _runs(count: int, width: int) -> list[slice]:
    """Runs of `count` lines of `width` values each."""
    step = max(_VALUES_AT_ONCE // max(width, 1), 1)
    return [slice(start, start + step) for start in range(0, count, step)]


@cache
def _normal_shares() -> tuple[Array, Array]:
    """Points of the standard normal's distribution function, closer together in the tails."""
    tail = 0.5 * (np.arange(1, 129) / 128) ** 3
    shares = np.concatenate([tail, 1 - tail[-2::-1]]).round(12)
    return hashing.normal_quantile(shares), shares
