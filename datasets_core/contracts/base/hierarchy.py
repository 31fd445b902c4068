"""`Hierarchy`: which entity each sampled row belongs to, and which entity each field describes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...schema.blocks import Array
from ..stats.counting import bounded_rows, repeated_pairs
from ..stats.knots import fit_knots
from .field import Field
from .parent import Parent, child_of

# A twin models entities that have more children than this on average.
_LEAST_MEAN_SIZE = 1.25
# Among more than so many entities, a few dominate if two random rows have the same one this often.
_MANY_ENTITIES, _DOMINATED = 50, 0.1
_ATTRIBUTES_SHOWN = 4


@dataclass
class PanelRows:
    """The columns that lay rows out as a panel."""

    keys: list[str]
    #: The coarsest first. Empty where only the order of a group's rows tells their time.
    clock: list[str]
    #: Both sorts, in all rows of the data if those could be read, and otherwise in the sampled ones.
    fields: dict[str, Field]
    #: Whether the groups are things such as towns, which thresholds do not count.
    public: bool = False


@dataclass(eq=False)
class Grouping:
    """One sort of entity, in the sampled rows."""

    #: Each row's entity, counted from 0, shape (rows,).
    numbers: Array
    #: The columns that are constant within an entity, the key among them.
    attributes: list[str]
    #: The column that names the entity. None where only its attributes tell it from others.
    key: str | None = None
    #: Whether its columns' names or values are those of people.
    personal: bool = False
    #: The entities that these repeat in turn, as pupils do their schools.
    parents: list[Grouping] = field(default_factory=list)
    #: Set if each entity has a series.
    panel: PanelRows | None = None

    @property
    def is_public(self) -> bool:
        return bool(self.panel and self.panel.public)

    @cached_property
    def sizes(self) -> Array:
        """The rows of each entity, shape (entities,)."""
        return np.bincount(self.numbers)

    @property
    def first_rows(self) -> Array:
        """Each entity's first row, shape (entities,)."""
        firsts: Array = np.unique(self.numbers, return_index=True)[1]
        return firsts

    @property
    def has_regulars(self) -> bool:
        """Whether a few of many entities hold much of the data, and have nothing but their key, as travel agents do.

        New rows will be of the same ones again. They are counted, but neither modelled nor expected to change.
        """
        chance_of_the_same = float(np.square(self.sizes / len(self.numbers)).sum())
        is_dominated = len(self.sizes) > _MANY_ENTITIES and chance_of_the_same > _DOMINATED
        return is_dominated and self.attributes == [self.key] and not self.panel

    def with_ancestors(self) -> Iterator[Grouping]:
        yield self
        for parent in self.parents:
            yield from parent.with_ancestors()


class Hierarchy:
    """Every grouping decides what thresholds count. Those that a twin models get a `Parent` as well."""

    def __init__(self, groupings: list[Grouping], rows: int, min_entities: int, *, modelled: bool) -> None:
        self.groupings = [each for grouping in groupings for each in grouping.with_ancestors() if not each.is_public]
        #: A panel's groups are the entities of the first parent.
        self.panel = groupings[0].panel if groupings else None
        #: Each stands before its own parents.
        self.parents: list[Parent] = []
        #: For the fields that have been entered as attributes.
        self.parent_of: dict[str, Parent] = {}
        self._rows, self._min_entities = rows, min_entities
        self._grouping_of: dict[str, Grouping] = {}
        self._firsts: dict[str, Array] = {}
        for grouping in groupings if modelled else ():
            self._add(grouping, None)

    def _add(self, grouping: Grouping, child: Parent | None) -> None:
        sizes = np.bincount(grouping.numbers[self.rows_of(child)])
        if grouping.panel or _is_worth_modelling(grouping, sizes, self._min_entities):
            name = f"[entity {len(self.parents) + 1}]"
            knots = fit_knots(sizes, True, self._min_entities)
            knots.values[:] = [max(each, 1) for each in knots.values]
            child = Parent(name, len(sizes), knots, grouping.key, child.name if child else None)
            self.parents.append(child)
            self._grouping_of[name] = grouping
            self._firsts[name] = np.sort(grouping.first_rows)
        for parent in grouping.parents:
            self._add(parent, child)

    @property
    def protected_parents(self) -> list[Parent]:
        """Those whose entities a twin invents. The public groups of a panel are the real ones."""
        return [each for each in self.parents if not self._grouping_of[each.name].is_public]

    @property
    def main_parent(self) -> Parent | None:
        """The one by which users would group the rows: one that has a key, and is of people if any is."""
        keyed = [each for each in self.parents if each.key]
        return max(keyed, key=lambda each: self._grouping_of[each.name].personal, default=None)

    def parent_for(self, column: str) -> Parent | None:
        """The last parent within whose entities a column is constant."""
        owners = (each for each in reversed(self.parents) if column in self._grouping_of[each.name].attributes)
        return next(owners, None)

    def numbers_of(self, parent: Parent) -> Array:
        """Each row's entity, shape (rows,)."""
        return self._grouping_of[parent.name].numbers

    def rows_of(self, parent: Parent | None) -> Array:
        """One row for each of a parent's entities, or all rows."""
        return np.arange(self._rows) if parent is None else self._firsts[parent.name]

    def rows_to_fit(self, parent: Parent | None) -> Array:
        """As `rows_of`. An entity that has no parent to stand for it keeps few enough rows not to steer a model."""
        if not self.parents and (entities := self.counted_for("")) is not None:
            usual_size = len(entities) // (int(entities.max()) + 1)
            return bounded_rows(entities, self._min_entities * usual_size)
        return self.rows_of(parent)

    def sizes_of(self, parent: Parent) -> Array:
        """For each row, the number of children that its entity has."""
        child, numbers = child_of(parent, self.parents), self.numbers_of(parent)
        sizes: Array = np.bincount(numbers[self.rows_of(child)])[numbers]
        return sizes

    def counted_for(self, column: str) -> Array | None:
        """The `Field.entities` of a column or a parent: the people whom it describes, or else its own entities."""
        owners = (each for each in reversed(self.groupings) if column in each.attributes)
        owner = self._grouping_of.get(column) or next(owners, None)
        candidates = list(owner.with_ancestors()) if owner else self.groupings
        named = [each for each in candidates if each.personal and each.key]
        # Of a person's sessions and the person, the one with a key of its own is the person.
        chosen = named or [each for each in candidates if each.personal] or candidates
        return chosen[0].numbers if chosen else None

    def sentences(self) -> Iterator[str]:
        """For the contract's notes."""
        for each in self.groupings:
            if self._rows - len(each.sizes) >= self._min_entities:
                yield (
                    f"The rows repeat {len(each.sizes):,} entities, told {_told_apart(each)}. "
                    "Nothing of a single one is stored. To change that guess, pass group=."
                )


def is_constant(identities: Array, numbers: Array) -> bool:
    """Whether no two rows of one number differ. -1 stands for no value, and for no number."""
    later, earlier = identities[repeated_pairs(np.where(identities < 0, -1, numbers))]
    return bool((later == earlier).all())


def _told_apart(grouping: Grouping) -> str:
    if grouping.key:
        return f"by {grouping.key!r}"
    if not grouping.attributes:
        return "as duplicates"
    shown = ", ".join(map(repr, grouping.attributes[:_ATTRIBUTES_SHOWN]))
    more = ", ..." if len(grouping.attributes) > _ATTRIBUTES_SHOWN else ""
    return f"by their values of {shown}{more}"


def _is_worth_modelling(grouping: Grouping, sizes: Array, min_entities: int) -> bool:
    """A few repeats need only be counted. So do nameless tuples that mostly occur once, which may be coincidences."""
    mostly_single = np.mean(sizes == 1) > 0.5
    is_doubtful = grouping.key is None and not grouping.personal and mostly_single
    repeats = sizes.mean() > _LEAST_MEAN_SIZE or 2 * sizes.max() > min_entities
    return bool(grouping.attributes and repeats and not is_doubtful and not grouping.has_regulars)
