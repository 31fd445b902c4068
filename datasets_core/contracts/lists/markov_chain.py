"""`MarkovChain`: the states of a list's records, drawn given the list's length so that it also ends as real ones do."""

from __future__ import annotations

from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from ...schema.blocks import Array
from ..stats.counting import count_entities
from ..text.ragged import Ragged, by_position

Counts = list[list[Annotated[int, Meta(ge=0, le=2**40)]]]

_MOST_GROUPS = 16
# The weight of all lists in the chain of one class, as a number of lists. It keeps every length possible.
_PRIOR_LISTS = 1.0
# Where a list must have a length that the chain cannot give, a transition that was never seen has this weight.
_UNSEEN = 1e-9


class MarkovChain(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    #: How often each state (column) follows each other (row). The last of both stands for the start and the end.
    counts: Counts
    #: The same for the rows of each class, without what too few entities share.
    by_group: dict[int, Counts] = {}

    def __post_init__(self) -> None:
        size = len(self.counts)
        tables = (self.counts, *self.by_group.values())
        if size < 2 or any(len(table) != size or {len(row) for row in table} != {size} for table in tables):
            raise ValueError("the transitions must be a square with a row for each state, and one for the start")

    @classmethod
    def fit(cls, states: Ragged, size: int, groups: Array | None, min_rows: int) -> MarkovChain:
        """`states` are below `size`, and `groups` has the shape (lists,)."""

        def counts_of(lists: Ragged) -> Counts:
            steps = transitions(lists, size)
            counts = np.bincount(steps.items, minlength=(size + 1) ** 2)
            counts[count_entities(steps.items, steps.item_entities, len(counts)) < min_rows] = 0
            table: Counts = counts.reshape(size + 1, -1).tolist()
            return table

        chain = cls(counts_of(states))
        if groups is not None and 1 < len(found := np.unique(groups)) <= _MOST_GROUPS:
            for group in found.tolist():
                chain.by_group[group] = counts_of(states.take(np.flatnonzero(groups == group)))
        return chain

    @classmethod
    def without_order(cls, counts: list[int]) -> MarkovChain:
        """The chain whose states are independent, and occur so often."""
        return cls([[*counts, 1] for _ in range(len(counts) + 1)])

    @cached_property
    def matrix(self) -> Array:
        return np.array(self.counts, np.float64)

    def possible_lengths(self, lengths: Array) -> Array:
        """For each length, the greatest up to it that a list can have, or else the least. 0 stays 0."""
        allowed, size = self.matrix > 0, len(self.matrix) - 1
        reached, possible = allowed[-1, :-1], []
        for length in range(1, int(lengths.max(initial=0)) + size + 1):
            if (reached & allowed[:-1, -1]).any():
                possible.append(length)
            reached = allowed[:-1, :-1][reached].any(axis=0)
        if not possible:
            return lengths
        nearest = np.array(possible)[(np.searchsorted(possible, lengths, "right") - 1).clip(0)]
        return np.where(lengths > 0, nearest, 0)

    def draw(self, uniforms: Ragged, groups: Array | None) -> Array:
        """A state for each of the lists' `uniforms`, shape (items,). `groups` has the shape (lists,)."""
        states = _draw(self.matrix, uniforms)
        prior = self.matrix * _PRIOR_LISTS / max(self.matrix[-1].sum(), 1)
        for group, counts in self.by_group.items() if groups is not None else ():
            chosen = np.asarray(groups == group)
            states[chosen[uniforms.rows]] = _draw(prior + counts, uniforms.take(np.flatnonzero(chosen)))
        return states


def transitions(states: Ragged, size: int) -> Ragged:
    """Each list's steps, from its start to its end, as indices into the flat counts. An empty list has none."""
    steps = Ragged.zeros(states.lengths + (states.lengths > 0))
    before, after = np.full((2, len(steps.items)), size)
    before[steps.positions > 0] = after[steps.remaining > 0] = states.items
    return Ragged(before * (size + 1) + after, steps.lengths, states.entities)


def _draw(counts: Array, uniforms: Ragged) -> Array:
    """Forward sampling, with each state weighted by its chance of reaching the end in the steps that remain."""
    chances = counts / counts.sum(axis=1, keepdims=True).clip(_UNSEEN)
    chances = chances + _UNSEEN * (chances == 0)
    endings = [chances[:-1, -1]]
    for _ in range(int(uniforms.lengths.max(initial=0))):
        ending = chances[:-1, :-1] @ endings[-1]
        endings.append(ending / ending.sum())
    by_remaining, states = np.array(endings), np.zeros(len(uniforms.items), np.int64)
    for position, items in enumerate(by_position(uniforms.starts, uniforms.lengths)):
        before = states[items - 1] if position else np.full(len(items), -1)
        weights = (chances[before, :-1] * by_remaining[uniforms.remaining[items]]).cumsum(axis=1)
        states[items] = (weights[:, :-1] <= uniforms.items[items, None] * weights[:, -1:]).sum(axis=1)
    return states
