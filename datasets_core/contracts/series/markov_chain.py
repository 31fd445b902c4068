"""`MarkovChain`: a first-order Markov chain for a field of few values in a series."""

from __future__ import annotations

from bisect import bisect
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

import msgspec
import numpy as np
from msgspec import Meta, Struct

from ...schema.blocks import Array
from .calendar import Part

if TYPE_CHECKING:
    from ..base.table import Table

Count = Annotated[int, Meta(ge=0, le=2**40)]

# The most common values are a state each, and all others are one more.
_MOST_COMMON = 31
_MOST_COUNTS, _MOST_SEGMENTS = 1200, 6


class MarkovChain(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    field: str
    #: The rows in each state.
    rows: list[Count]
    #: For each context and state: how often each state came next. If empty, the counts of all contexts serve.
    counts: list[list[list[Count]]] = []
    #: What else the next state depends on: a part of the row's time, or the number of an earlier chain.
    context: Part | Annotated[int, Meta(ge=0)] | None = None
    #: In place of `counts`, for a field that changes only a few times: the round row from which it has each state.
    segments: list[tuple[Count, Count]] = msgspec.field(name="eras", default_factory=list)

    def in_segments(self, rows: Array) -> Array:
        starts, states = np.array(self.segments).T
        found: Array = states[np.searchsorted(starts[1:], rows, "right")]
        return found

    def walk(self, contexts: Array, units: Array) -> Array:
        """The states of a run of rows, from a random value for each."""
        bounds, state, states = self._bounds, bisect(_cumulative_shares(self.rows), units[0]), []
        for context, unit in zip(contexts.tolist(), units.tolist(), strict=True):
            state = bisect(bounds[context][state], unit)
            states.append(state)
        return np.array(states)

    @cached_property
    def _bounds(self) -> list[list[list[float]]]:
        """The first table is that of all contexts together, and the others follow it."""
        overall = [counts or self.rows for counts in self.counts[0]]
        tables = self.counts[1:] or self.counts
        return [
            [_cumulative_shares(own or wider) for own, wider in zip(table, overall, strict=True)] for table in tables
        ]


def _cumulative_shares(counts: list[int]) -> list[float]:
    bounds: list[float] = (np.cumsum(counts)[:-1] / sum(counts)).tolist()
    return bounds


def common_states(table: Table, name: str) -> int:
    return min(len(table.scalar(name).scale.common), _MOST_COMMON)


def states_of(table: Table, name: str) -> Array:
    """Each row's state. A row without a value has that of the row before it."""
    levels, common = table.levels(name), common_states(table, name)
    return forward_fill(np.where(levels >= 2, np.minimum(levels - 2, common), common), levels > 0)


def forward_fill(values: Array, known: Array) -> Array:
    """Forward filling: the last `known` value in each row, or the first in the rows before that."""
    places = np.maximum.accumulate(np.where(known, np.arange(len(known)), known.argmax()))
    return values.take(places)


def fit_chain(name: str, states: Array, contexts: dict[Part | int, tuple[Array, int]], min_rows: int) -> MarkovChain:
    """A chain for `states`, shape (rows,), with the context that the Bayesian information criterion prefers, if any.

    `contexts` holds, for each candidate, its value in each row and an exclusive upper bound of these.
    """
    size, starts = int(states.max()) + 1, np.flatnonzero(np.diff(states, prepend=-1))
    if len(starts) <= _MOST_SEGMENTS and np.diff(starts, append=len(states)).min() >= min_rows:
        segments = [(start - start % min_rows, int(states[start])) for start in starts.tolist()]
        return MarkovChain(name, np.bincount(states).tolist(), segments=segments)

    def transitions(values: Array, count: int) -> Array:
        cells = (values[1:] * size + states[:-1]) * size + states[1:]
        return np.bincount(cells, minlength=count * size * size).reshape(count, size, size)

    overall = transitions(np.zeros_like(states), 1)
    chain, best, tables = MarkovChain(name, np.bincount(states).tolist()), _bic_score(overall), overall
    for context, (values, count) in contexts.items():
        if count * size * size <= _MOST_COUNTS and (score := _bic_score(found := transitions(values, count))) > best:
            chain.context, best, tables = context, score, np.concatenate([overall, found])
    chain.counts = [[row.tolist() if row.sum() >= min_rows else [] for row in table] for table in tables]
    return chain


def _bic_score(counts: Array) -> float:
    """Minus half the Bayesian information criterion of transition `counts`, shape (contexts, states, states)."""
    totals = counts.sum(axis=-1, keepdims=True)
    likelihood = (counts * np.log(np.maximum(counts, 1) / np.maximum(totals, 1))).sum()
    return float(likelihood - np.count_nonzero(counts) * np.log(counts.sum()) / 2)
