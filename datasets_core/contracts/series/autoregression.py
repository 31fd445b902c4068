"""`VARModel`: how the numbers of a series follow from earlier rows. Statisticians call this a vector autoregression."""

from __future__ import annotations

from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from ...randomness import hashing
from ...schema.blocks import Array

#: The furthest that a number looks back, and that it looks either way at the state of a chain.
MOST_LAG, MOST_CHAIN_LAG = 400, 8
#: A shock's distribution is stored as its quantiles at these shares.
SHOCK_SHARES = np.array([0, 0.004, 0.015, 0.05, 0.13, 0.3, 0.5, 0.7, 0.87, 0.95, 0.985, 0.996, 1])

Index = Annotated[int, Meta(ge=0)]


class LagTerm(Struct, array_like=True):
    """A source's value some rows earlier, times a weight."""

    source: Index
    lag: Annotated[int, Meta(ge=1, le=MOST_LAG)]
    weight: float


class Push(Struct, array_like=True):
    """What is added if a chain was in a state some rows earlier or, with a negative lag, will be."""

    chain: Index
    state: Index
    lag: Annotated[int, Meta(ge=-MOST_CHAIN_LAG, le=MOST_CHAIN_LAG)]
    weight: float


class Source(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """One number that varies about 0: the sum of its echoes, its pushes and a shock."""

    #: The shock's share of the random values of the first sources, and last of this one's own.
    mix: Annotated[list[float], Meta(min_length=1)]
    echoes: list[LagTerm] = []
    pushes: list[Push] = []
    bias: float = 0.0
    #: The quantiles of its own random values, if they are not normal.
    quantiles: list[float] = []
    #: The size of the shock in even stretches of the series, and in each state of the chain that `VARModel` names.
    loudness: list[float] = []
    by_state: list[float] = []


class Surroundings(NamedTuple):
    """What sources depend on, for each row of a run."""

    rows: Array
    #: From 0 at the start of the recorded series to 1 at its end.
    progress: Array
    #: A column for each chain.
    states: Array


class VARModel(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    sources: list[Source] = []
    #: The chain on which the size of shocks depends.
    regime: Index | None = None

    def run(self, key: int, around: Surroundings) -> Array:
        """A column for each source, in a run of rows that starts from rest."""
        units = hashing.unit(key, around.rows, len(self.sources))
        randoms, shocks = hashing.normal_quantile(units), np.empty(units.shape)
        for number, source in enumerate(self.sources):
            if source.quantiles:
                randoms[:, number] = np.interp(units[:, number], SHOCK_SHARES, source.quantiles)
            shock = randoms[:, number] * source.mix[-1]
            for earlier, weight in enumerate(source.mix[:-1]):
                shock += randoms[:, earlier] * weight
            if count := len(source.loudness):
                shock *= np.interp(around.progress, (np.arange(count) + 0.5) / count, source.loudness)
            if source.by_state:
                shock *= np.take(source.by_state, around.states[:, self.regime])
            for push in source.pushes:
                shock += push.weight * (shifted(around.states[:, push.chain], push.lag) == push.state)
            shocks[:, number] = shock + source.bias
        return self.with_echoes(shocks)

    def with_echoes(self, shocks: Array) -> Array:
        owners, places, weights, reach = self._echoes
        if not reach:
            return shocks
        width = len(self.sources)
        flat = np.concatenate([np.zeros(reach), shocks.ravel()])
        # bincount adds in one order on every machine, which a matrix product does not.
        for start in range(0, shocks.size, width):
            flat[start + reach : start + reach + width] += np.bincount(owners, flat[start:][places] * weights, width)
        values: Array = flat[reach:].reshape(shocks.shape)
        return values

    @cached_property
    def _echoes(self) -> tuple[Array, Array, Array, int]:
        """For each echo its owner, its place among the last `reach` values of all sources, and its weight."""
        width = len(self.sources)
        found = [(owner, echo) for owner, source in enumerate(self.sources) for echo in source.echoes]
        if any(echo.source >= width for _, echo in found):
            raise ValueError("an echo names a source that is not there")
        reach = width * max((echo.lag for _, echo in found), default=0)
        places = [reach - echo.lag * width + echo.source for _, echo in found]
        owners, weights = [owner for owner, _ in found], [echo.weight for _, echo in found]
        return np.array(owners), np.array(places), np.array(weights), reach


def shifted(values: Array, lag: int) -> Array:
    """For each row the value `lag` rows earlier, or the nearest that there is."""
    earlier: Array = values.take(np.arange(len(values)) - lag, axis=0, mode="clip")
    return earlier
