"""What a table's profile takes from the other tables, under names that recording and the twin agree on.

Each reference is a `Parent` of the table's row model, and so are the groups above it. What another table decides is a
hidden field: an attribute of a parent, or a row's own number of children. The profile models those fields too, so it
has a twin by itself, which recording evaluates and audits. Among related tables they are given instead.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ....schema.blocks import Array
from ...base.field import Field
from ...base.table import Table
from .graph import ORPHAN, Graph
from .schema import Reference, Schema

# Rarer values of a parent's category count as one. A tree could not tell more apart.
_MOST_LEVELS = 40


class Level(NamedTuple):
    """One sort of entity above a table's rows."""

    #: That of its `Parent`, and of the level whose entities are its children. None stands for the rows.
    name: str
    child: str | None
    #: From the children to these entities.
    reference: Reference

    def joined_name(self, field: str) -> str:
        return f"{self.name}[its {field}]"


def levels_of(schema: Schema, table: str) -> Iterator[Level]:
    """Each stands after its child."""
    for reference in schema.references_of(table):
        child = None
        for each in schema.chain_from(reference):
            name = f"{child or ''}[{each.column}]"
            yield Level(name, child, each)
            child = name


def count_names(reference: Reference) -> tuple[str, str]:
    return f"[children in {reference.name}]", f"[childless in {reference.name}]"


def count_fields(reference: Reference, children: Array) -> list[Field]:
    """A parent's number of children, and whether it has none. Those without are seldom just like those with few."""
    count, is_childless = count_names(reference)
    return [Field.numbers(count, children), Field.numbers(is_childless, children == 0)]


def sizes_of(graph: Graph, reference: Reference, entities: Array) -> Array:
    """The children of some entities. One that is no parent's row counts as having one."""
    sizes: Array = np.where(entities < ORPHAN, graph.children(reference).take(entities, mode="clip"), 1)
    return sizes.clip(1)


def as_input(parents: Table, name: str) -> Field:
    """A parent's single value as its children see it: a numbered level, or a standardised number.

    Those are the same for real rows and a twin's, whatever stand-ins it has. Both are 0 where there is no value.
    """
    if parents.scalar(name).unordered:
        count = min(parents.scalar(name).scale.level_count, _MOST_LEVELS)
        levels = parents.levels(name)
        return Field.numbers(name, np.where(levels < count, levels, 1), count)
    return Field.numbers(name, parents.standardised(name).round(2))


def joined(inputs: Field, name: str, rows: Array) -> Field:
    """Some rows of `as_input`. A number beyond them stands for no parent."""
    values = np.where(rows < len(inputs), inputs.values.take(rows, mode="clip"), 0)
    return Field(name, inputs.column, values, np.zeros(len(rows), bool), own_missing=False)
