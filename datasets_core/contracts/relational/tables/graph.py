"""`Graph`: which row each row refers to. Real tables and twins both have one, so that they are cut alike."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ....schema.blocks import Array
from ...base.field import Field
from .schema import Reference

#: Entities are numbered by the parent's rows. From here on they are keys that no parent has,
ORPHAN = 2**40
#: and from here on rows without a value, each of which is an entity by itself.
MISSING = 2**41

#: The single-valued columns of a table, with all its splits end to end.
Columns = Mapping[str, Field]


@dataclass
class Graph:
    #: For each table, the place of each row's split among the table's, shape (rows,).
    splits: dict[str, Array]
    #: By the name of a reference: the entity of each row of its table, shape (rows,).
    entities: dict[str, Array] = field(default_factory=dict)
    _children: dict[str, Array] = field(default_factory=dict)

    def rows(self, table: str) -> int:
        return len(self.splits[table])

    def link(self, references: Iterable[Reference], tables: Mapping[str, Columns]) -> None:
        """Add references of real tables."""
        for each in references:
            keys = None if each.parent is None else tables[each.parent][str(each.key)]
            self.entities[each.name] = entities_of(tables[each.table][each.column], keys)

    def parents_of(self, reference: Reference, rows: Array) -> Array:
        """The entities of some rows. An orphan among the rows, which has no parent to look up, stands for its own."""
        return np.where(rows < ORPHAN, self.entities[reference.name].take(rows, mode="clip"), rows)

    def children(self, reference: Reference) -> Array:
        """The number of children of each parent, shape (parents,). A row is not its own child."""
        if reference.name not in self._children:
            self._children[reference.name] = self._count_children(reference)
        return self._children[reference.name]

    def _count_children(self, reference: Reference) -> Array:
        entities = self.entities[reference.name]
        has_parent = entities < ORPHAN
        if reference.parent == reference.table:
            has_parent &= entities != np.arange(len(entities))
        return np.bincount(entities[has_parent], minlength=self.rows(reference.parent) if reference.parent else 0)


def row_by_value(column: Field) -> dict[object, int]:
    """The first row that has each value. A whole float finds the integer that it equals."""
    rows = np.flatnonzero(~column.missing)[::-1]
    return dict(zip(column.values[rows].tolist(), rows.tolist(), strict=True))


def entities_of(column: Field, keys: Field | None) -> Array:
    """The entity of each row of a foreign key, shape (rows,). Without `keys`, each value is one."""
    numbers = np.arange(column.distinct)
    if keys is not None:
        values = np.empty(column.distinct, object)
        values[column.identities[~column.missing]] = column.present
        row_of = row_by_value(keys)
        numbers = np.array([row_of.get(value, ORPHAN + number) for number, value in enumerate(values.tolist())], int)
    entities = MISSING + np.arange(len(column))
    entities[~column.missing] = numbers[column.identities[~column.missing]]
    return entities


def are_orphans(entities: Array) -> Array:
    return (entities >= ORPHAN) & (entities < MISSING)


def rows_in_cycles(parents: Array) -> Array:
    """Of a table that refers to itself: a mask of the rows whose ancestors never end. Its own parent is a root."""
    rows = len(parents)
    # Pointer jumping. Roots lead to one more row, which leads to itself.
    ancestors = np.append(np.where((parents >= ORPHAN) | (parents == np.arange(rows)), rows, parents), rows)
    for _ in range(rows.bit_length()):
        ancestors = ancestors[ancestors]
    endless: Array = ancestors[:rows] != rows
    return endless
