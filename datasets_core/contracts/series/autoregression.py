"""`VARModel`: a sparse vector autoregression of a series' numbers, with Markov chains as exogenous inputs."""

from __future__ import annotations

from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct, field

from ...randomness import hashing
from ...schema.blocks import Array

#: The furthest that a number of a stored contract looks back, and that it looks either way at the state of a chain.
MOST_LAG, MOST_CHAIN_LAG = 400, 8

Index = Annotated[int, Meta(ge=0)]


class LagTerm(Struct, array_like=True):
    """A source's value some rows earlier, times a weight."""

    source: Index
    lag: Annotated[int, Meta(ge=1, le=MOST_LAG)]
    weight: float


class StateTerm(Struct, array_like=True):
    """A weight that is added if a chain was in a state `lag` rows earlier or, with a negative lag, will be."""

    chain: Index
    state: Index
    lag: Annotated[int, Meta(ge=-MOST_CHAIN_LAG, le=MOST_CHAIN_LAG)]
    weight: float


class Equation(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """The equation of one variable with a mean of 0: the sum of its lag terms, its state terms and a normal shock."""

    #: Its row of the Cholesky factor of the shocks' covariance. The last weight is of its own innovation.
    mix: Annotated[list[float], Meta(min_length=1)]
    lag_terms: list[LagTerm] = field(name="echoes", default_factory=list)
    state_terms: list[StateTerm] = field(name="pushes", default_factory=list)
    bias: float = 0.0
    #: The factor on the shock in each state of the chain that `VARModel.regime` names.
    scale_by_state: list[float] = field(name="by_state", default_factory=list)


class VARModel(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    sources: list[Equation] = []
    #: The chain on which the size of shocks depends.
    regime: Index | None = None

    def run(self, key: int, rows: Array, states: Array) -> Array:
        """Simulates consecutive `rows`, starting from 0. Returns shape (rows, sources).

        `states` holds those of the Markov chains, shape (rows, chains).
        """
        innovations = hashing.normal_quantile(hashing.unit(key, rows, len(self.sources)))
        shocks = np.empty(innovations.shape)
        for number, source in enumerate(self.sources):
            shock = innovations[:, number] * source.mix[-1]
            for earlier, weight in enumerate(source.mix[:-1]):
                shock += innovations[:, earlier] * weight
            if source.scale_by_state:
                shock *= np.take(source.scale_by_state, states[:, self.regime])
            for term in source.state_terms:
                shock += term.weight * (shifted(states[:, term.chain], term.lag) == term.state)
            shocks[:, number] = shock + source.bias
        return self.filter(shocks)

    def filter(self, shocks: Array) -> Array:
        """Applies the autoregression to `shocks`, shape (rows, sources), as a recursive filter."""
        targets, places, weights, reach = self._sparse_coefficients
        if not reach:
            return shocks
        width = len(self.sources)
        flat = np.concatenate([np.zeros(reach), shocks.ravel()])
        # bincount adds in one order on every machine, which a matrix product does not.
        for start in range(0, shocks.size, width):
            flat[start + reach : start + reach + width] += np.bincount(targets, flat[start:][places] * weights, width)
        values: Array = flat[reach:].reshape(shocks.shape)
        return values

    @cached_property
    def _sparse_coefficients(self) -> tuple[Array, Array, Array, int]:
        """For each lag term: the source that it adds to, its place in the last `reach` flat values, its weight."""
        width = len(self.sources)
        found = [(target, term) for target, source in enumerate(self.sources) for term in source.lag_terms]
        if any(term.source >= width for _, term in found):
            raise ValueError("a lag term names a source that is not there")
        reach = width * max((term.lag for _, term in found), default=0)
        places = [reach - term.lag * width + term.source for _, term in found]
        targets, weights = [target for target, _ in found], [term.weight for _, term in found]
        return np.array(targets), np.array(places), np.array(weights), reach


def shifted(values: Array, lag: int) -> Array:
    """For each row the value `lag` rows earlier, or the nearest that there is."""
    earlier: Array = values.take(np.arange(len(values)) - lag, axis=0, mode="clip")
    return earlier
