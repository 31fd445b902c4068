"""`Hierarchy`: which entity each sampled row belongs to, and which entity each field describes."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...schema.blocks import Array
from ..base.parent import Parent, child_of
from ..stats.counting import bounded_rows
from ..stats.knots import fit_knots
from .entities import Grouping


class Hierarchy:
    """Every grouping decides what thresholds count. Those that a twin models get a `Parent` as well."""

    def __init__(self, groupings: list[Grouping], rows: int, min_entities: int, *, modelled: bool) -> None:
        self.groupings = [each for grouping in groupings for each in grouping.with_ancestors()]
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
        if _is_worth_modelling(grouping, sizes, self._min_entities):
            name = f"[entity {len(self.parents) + 1}]"
            knots = fit_knots(sizes, True, self._min_entities)
            knots.values[:] = [max(each, 1) for each in knots.values]
            child = Parent(name, len(sizes), knots, grouping.key, child.name if child else None)
            self.parents.append(child)
            self._grouping_of[name] = grouping
            self._firsts[name] = np.sort(np.unique(grouping.numbers, return_index=True)[1])
        for parent in grouping.parents:
            self._add(parent, child)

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
            return bounded_rows(entities, self._min_entities)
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
                columns = ", ".join(map(repr, each.attributes[:4])) + (", ..." if each.attributes[4:] else "")
                told = (
                    f"by {each.key!r}" if each.key else f"by their values of {columns}" if columns else "as duplicates"
                )
                yield (
                    f"The rows repeat {len(each.sizes):,} entities, told {told}. Nothing of a single one is stored. "
                    "To change that guess, pass group=."
                )


def _is_worth_modelling(grouping: Grouping, sizes: Array, min_entities: int) -> bool:
    """A few repeats need only be counted. So do nameless tuples that mostly occur once, which may be coincidences."""
    is_doubtful = grouping.key is None and not grouping.personal and np.mean(sizes == 1) > 0.5
    repeats = sizes.mean() > 1.25 or 2 * sizes.max() > min_entities
    return bool(grouping.attributes and repeats and not is_doubtful)
