"""Choosing the states of a list's Markov chain: the finest that enough entities share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...schema.blocks import Array
from ..stats.counting import count_entities
from ..text.ragged import Ragged
from .markov_chain import MarkovChain, transitions

_MOST_STATES = 48
# What is too rare to store is left out of the twin. A finer model may lose this much more than a coarser one.
_AFFORDABLE_LOSS = 0.05
# If more of the lists than this take a step that is too rare to store, the order of the records is not modelled.
_MOST_LISTS_LOST = 0.25
# Longer runs of one role are not counted down.
_LONGEST_RUN = 4


class States(NamedTuple):
    chain: MarkovChain
    #: For each state, a record that is in it.
    examples: Array
    #: The columns whose shape the states tell.
    tracked: list[str]
    ordered: bool


def fit_states(
    roles: Ragged, shapes: Mapping[str, Array], marked: list[Array], groups: Array | None, min_rows: int
) -> States:
    """The states of lists whose records have these `roles`.

    Args:
        shapes: The shapes of each column's items.
        marked: For each column with a marker, a mask of the items that have it.
        groups: The class of each list.
    """

    def share_that_is_common(codes: Array) -> float:
        return float(np.mean(count_entities(codes, roles.item_entities)[codes] >= min_rows))

    sorts, tracked = _combined(roles.items), list[str]()
    for name, own in shapes.items():
        finer = _combined(sorts, own)
        if share_that_is_common(finer) >= share_that_is_common(sorts) - _AFFORDABLE_LOSS:
            sorts, tracked = finer, [*tracked, name]

    # What a state must remember: whether the marker has been, and how many more records of this role follow, as the
    # replies to several calls of tools do.
    states, kept = sorts, _lists_of_common_steps(roles.with_items(sorts), min_rows)
    memories = [_count_so_far(roles, each).clip(max=2) for each in marked]
    for memory in [*memories, _rest_of_run(roles)] if roles.items.any() else memories:
        finer = _combined(states, memory)
        still_kept = _lists_of_common_steps(roles.with_items(finer), min_rows)
        if len(still_kept) >= (1 - _AFFORDABLE_LOSS) * len(kept):
            states, kept = finer, still_kept

    if len(kept) >= (1 - _MOST_LISTS_LOST) * np.count_nonzero(roles.lengths):
        items = roles.with_items(np.arange(len(states))).take(kept)
        _, firsts, codes = np.unique(states[items.items], return_index=True, return_inverse=True)
        kept_groups = None if groups is None else groups[kept]
        chain = MarkovChain.fit(items.with_items(codes), len(firsts), kept_groups, min_rows)
        return States(chain, items.items[firsts], tracked, ordered=True)

    counts = np.bincount(sorts) * (count_entities(sorts, roles.item_entities) >= min_rows)
    common = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_STATES)]
    if not len(common):
        return States(MarkovChain.without_order([1]), np.zeros(1, np.int64), [], ordered=False)
    examples = np.unique(sorts, return_index=True)[1][common]
    return States(MarkovChain.without_order(counts[common].tolist()), examples, tracked, ordered=False)


def _combined(*columns: Array) -> Array:
    """A code from 0 for each different combination."""
    codes: Array = np.unique(np.stack(columns, axis=1), axis=0, return_inverse=True)[1].ravel()
    return codes


def _lists_of_common_steps(states: Ragged, min_rows: int) -> Array:
    """The lists all of whose transitions occur in those of `min_rows` entities. None if their states are too many."""
    steps = transitions(states, int(states.items.max()) + 1)
    steps = steps.with_items(np.unique(steps.items, return_inverse=True)[1])
    kept = np.flatnonzero(states.lengths)
    while len(kept):
        own = steps.take(kept)
        has_rare = own.count(count_entities(own.items, own.item_entities)[own.items] < min_rows) > 0
        if not has_rare.any():
            break
        kept = kept[~has_rare]
    return kept if len(np.unique(states.take(kept).items)) <= _MOST_STATES else kept[:0]


def _count_so_far(lists: Ragged, found: Array) -> Array:
    """For each item, how many of its list's items up to it are `found`."""
    totals = found.cumsum()
    counts: Array = totals - (totals - found)[lists.starts[lists.rows]]
    return counts


def _rest_of_run(roles: Ragged) -> Array:
    """For each record, how many of the same role come right after it."""
    run_starts = np.flatnonzero((roles.positions == 0) | (roles.items != np.roll(roles.items, 1)))
    return Ragged.zeros(np.diff(run_starts, append=len(roles.items))).remaining.clip(max=_LONGEST_RUN)
