"""`ListModel`: which records a list has, and in which order.

A record's *role* is its value of one field, such as "user". Its *shape* tells for each field whether it has a value,
and the like: see `shapes.py`. A state of the Markov chain has one role and one shape.
"""

from __future__ import annotations

from functools import cached_property
from itertools import permutations
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from ...schema.blocks import Array
from ..base.draw import Draw
from ..base.field import Field
from ..text.ragged import Ragged
from .markov_chain import MarkovChain, transitions
from .nesting import InnerList

# Real roles are paired with stand-ins by trying every pairing. The best must be this many nats likelier than the next.
_MOST_ROLES_TO_PAIR, _CLEAR_PAIRING = 6, 10.0
# In a pairing, the chance of a transition that was never recorded.
_UNSEEN = 1e-3


class DrawnLists(NamedTuple):
    #: The state of each record.
    states: Ragged
    #: For each record: a number that no other in the twin has, and its row's class.
    indices: Array
    groups: Array | None


class ListModel(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    path: str
    #: The first holds the roles, if there are any.
    columns: Annotated[list[str], Meta(min_length=1)]
    chain: MarkovChain
    #: For each state, an index into `roles`. The one after the last is any rare role.
    role_of_state: list[Annotated[int, Meta(ge=0, le=1000)]]
    #: A power of two that no list is longer than.
    longest: Annotated[int, Meta(ge=1, le=2**24)]
    roles: list[str] = []
    #: Whether `roles` are stand-ins, and whether the chain knows their order.
    stand_ins: bool = False
    ordered: bool = True
    #: For a list within each record of another: the first column of that, and how it tells their lengths.
    outer: str | None = None
    inner: InnerList | None = None
    #: A column of the list that has another kind and decides the length, as spans do.
    sized_by: str | None = None

    def __post_init__(self) -> None:
        if len(self.role_of_state) != len(self.chain.counts) - 1 or max(self.role_of_state) > len(self.roles):
            raise ValueError("each state needs one of the roles")

    @cached_property
    def role_counts(self) -> Array:
        """As the chain's counts, between roles: a row for each of `roles`, for the rare ones, and for the start."""
        roles = np.eye(len(self.roles) + 2)[[*self.role_of_state, -1]]
        counts: Array = roles.T @ self.chain.matrix @ roles
        return counts

    def spelt_roles(self, states: Array) -> Array:
        spelt: Array = np.array([*self.roles, f"value_{len(self.roles) + 1}"], object)[self.role_of_state][states]
        return spelt

    def role_codes(self, values: Field, lists: Ragged) -> Array | None:
        """The role of each record, from the first column's items. None if they cannot be paired with stand-ins."""
        if not self.roles:
            return np.zeros(len(values), np.int64)
        found = list(dict.fromkeys(values.values.tolist()))
        place_of = {name: place for place, name in enumerate(found)}
        places = np.array([place_of[name] for name in values.values.tolist()], np.int64)
        if self.stand_ins and not set(found) <= set(self.spelt_roles(np.arange(len(self.role_of_state)))):
            pairing = self._likeliest_pairing(lists.with_items(places), len(found))
            return None if pairing is None else pairing[places]
        codes = [self.roles.index(name) if name in self.roles else len(self.roles) for name in found]
        return np.array(codes, np.int64)[places]

    def _likeliest_pairing(self, places: Ragged, found: int) -> Array | None:
        if not found <= len(self.roles) <= _MOST_ROLES_TO_PAIR:
            return None
        counts = np.bincount(transitions(places, found).items, minlength=(found + 1) ** 2).reshape(found + 1, -1)
        log_chances = np.log((self.role_counts / self.role_counts.sum(axis=1, keepdims=True).clip(1)).clip(_UNSEEN))
        pairings = list(permutations(range(len(self.roles)), found))
        scores = np.array([(counts * log_chances[np.ix_([*each, -1], [*each, -1])]).sum() for each in pairings])
        is_clear = np.count_nonzero(scores > scores.max() - _CLEAR_PAIRING) == 1
        return np.array(pairings[scores.argmax()], np.int64) if is_clear else None

    def draw(self, draw: Draw, outer: DrawnLists | None) -> DrawnLists:
        """The lists of a twin's rows, or of the records `outer`."""
        leader = self.columns[0]
        indices, groups = (draw.indices, draw.groups) if outer is None else (outer.indices, outer.groups)
        slots = Ragged.zeros(self._lengths(draw, len(indices)))
        states = self.chain.draw(slots.with_items(slots.uniforms(draw.key(leader, "states"), indices)), groups)
        numbers = indices.astype(np.int64)[slots.rows] * self.longest + slots.positions
        return DrawnLists(slots.with_items(states), numbers, None if groups is None else groups[slots.rows])

    def _lengths(self, draw: Draw, count: int) -> Array:
        shape = draw.column(self.columns[0]).shape
        if self.inner:
            return self.inner.lengths_in(draw, np.full(count, shape[1] if isinstance(shape[1], int) else self.longest))
        if self.sized_by:
            return np.array(draw.field(self.sized_by).shapes[:, 0])
        lengths = draw.shapes(self.columns[0])[:, 0]
        return lengths if isinstance(shape[0], int) else self.chain.possible_lengths(lengths.clip(max=self.longest))
