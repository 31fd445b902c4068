"""`Parent`: the entity that several rows of a twin belong to, and whose attributes are drawn once for them all."""

from __future__ import annotations

from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from ...randomness.permutation import permute
from ...schema.blocks import Array
from ..stats.knots import Knots


class Parent(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    """A twin's rows come in blocks about as long as the recorded sample, and each block has `count` entities.

    Prefix sums of the entities' sizes lead from a place in the block to its entity, so a row needs no other row.
    """

    #: Also the name of the hidden field that holds an entity's size.
    name: str
    #: The entities that were recorded, and how many children each had.
    count: Annotated[int, Meta(ge=1, le=2**20)]
    sizes: Knots
    key: str | None = None
    #: The parent whose entities are this one's children, as pupils are a school's. None stands for the rows.
    child: str | None = None
    #: Whether all blocks and splits have the same entities, since the key has no room for more.
    closed: bool = False
    #: The attributes, their parts and hidden fields.
    fields: list[str] = []
    #: For a split that has the entities of another: that split, and in a panel the rows that each has in this one.
    home: str | None = None
    each: Annotated[int, Meta(ge=1, le=2**20)] | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.sizes.values[0] <= self.sizes.values[-1] <= 2**20:
            raise ValueError("an entity has from 1 to 2**20 children")

    def entities(self, places: Array, attempts: Array, seed: int) -> Array:
        """The number of each child's entity.

        Args:
            places: The children's own numbers, which decide the block, shape (children,).
            attempts: `Draw.indices`. A child that is drawn again may get another entity of its block.
            seed: Scatters an entity's children over the block, so that the first rows are like a random sample.
        """
        blocks = 0 if self.closed else places.astype(np.int64) // self.children
        numbers: Array = blocks * self.count + self.members_at(self.slots(attempts, seed))[0]
        return numbers

    @property
    def children(self) -> int:
        """The length of a block."""
        return int(self._ends[-1])

    @property
    def siblings(self) -> float:
        """The size of a child's entity, as a mean over the children."""
        sizes = self.children_of(np.arange(self.count))
        return float(np.average(sizes, weights=sizes))

    def slots(self, attempts: Array, seed: int) -> Array:
        """Where each child would stand in its block, if those of each entity stood together."""
        return permute((attempts.astype(np.uint64) % np.uint64(self.children)).astype(np.int64), self.children, seed)

    def members_at(self, slots: Array) -> tuple[Array, Array]:
        """For each slot: its entity's number within the block, and how many children of that stand before it."""
        members = np.searchsorted(self._ends, slots, "right")
        return members, slots - self._ends[members] + self.children_of(members)

    def children_of(self, entities: Array) -> Array:
        """In this split. `size_of` is what the entities' attributes depend on, in any split."""
        return np.full(len(entities), self.each) if self.each else self.size_of(entities)

    def size_of(self, entities: Array) -> Array:
        sizes: Array = self._sizes[entities % self.count]
        return sizes

    def entities_within(self, children: int) -> int:
        """The most entities that the first `children` can have, as the end of their numbers."""
        return self.count * (1 if self.closed else -(-children // self.children))

    @cached_property
    def _sizes(self) -> Array:
        """Evenly spaced quantiles, in an order that has nothing to do with the key."""
        ranks = permute(np.arange(self.count), self.count, 0)
        return self.sizes.histogram.quantile((ranks + 0.5) / self.count).astype(np.int64)

    @cached_property
    def _ends(self) -> Array:
        return self.children_of(np.arange(self.count)).cumsum()


def is_within(inner: Parent | None, outer: Parent | None, parents: list[Parent]) -> bool:
    """Whether each entity of `inner` lies within one of `outer`. None stands for the rows."""
    while outer is not inner and outer is not None:
        outer = child_of(outer, parents)
    return outer is inner


def child_of(parent: Parent, parents: list[Parent]) -> Parent | None:
    """It stands before its parent in the list, so that no file can make a circle of them."""
    return next((each for each in parents[: parents.index(parent)] if each.name == parent.child), None)
