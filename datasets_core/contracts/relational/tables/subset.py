"""Cutting related tables to a size: whole groups, and all that they refer to."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ....randomness import hashing
from ....schema.blocks import Array
from .graph import ORPHAN, Graph
from .schema import Schema, TableInfo


def chosen_rows(schema: Schema, graph: Graph, size: int, needed: Mapping[str, int]) -> dict[str, Array]:
    """The rising numbers of the rows to keep of each table of a twin: its first groups, which are random already.

    Args:
        schema: Tells each table's groups.
        graph: Of all the rows.
        size: About the rows to keep of the first split of the largest table.
        needed: For some tables, how many of the first rows to keep in any case.
    """
    turns = turns_of(schema, graph, {table.name: _twin_turns(schema, graph, table) for table in schema.tables})
    return rows_up_to(schema, graph, turns, size, needed)


def turns_of(schema: Schema, graph: Graph, own: Mapping[str, Array]) -> dict[str, Array]:
    """For each row, the share of the data from which on it is kept: that of its group's parent, or else its `own`."""
    turns = {name: each.copy() for name, each in own.items()}
    for table in schema.tables:
        if (group := schema.group_of(table.name)) and group.parent:
            entities = graph.entities[group.name]
            turns[table.name][entities < ORPHAN] = turns[group.parent][entities[entities < ORPHAN]]
    return turns


def rows_up_to(
    schema: Schema, graph: Graph, turns: Mapping[str, Array], size: int, needed: Mapping[str, int] = {}
) -> dict[str, Array]:
    """As `chosen_rows`, by any turns. Every split of every table keeps some rows."""
    largest = schema.largest.name
    last = _last_turn(turns[largest][graph.splits[largest] == 0], size)
    firsts = [turns[name][splits == each].min() for name, splits in graph.splits.items() for each in np.unique(splits)]
    kept = {name: (each <= last) | np.isin(each, firsts) for name, each in turns.items()}
    for table in schema.tables:
        kept[table.name][: graph.rows(table.name) if table.is_whole else needed.get(table.name, 0)] = True
    _add_parents(schema, graph, kept)
    return {name: np.flatnonzero(each) for name, each in kept.items()}


def _twin_turns(schema: Schema, graph: Graph, table: TableInfo) -> Array:
    rows, group = np.arange(graph.rows(table.name)), schema.group_of(table.name)

    def of_entities(numbers: Array, recorded: int) -> Array:
        return np.asarray((numbers + hashing.unit(hashing.key(table.name), numbers, 1)[:, 0]) / recorded)

    if group is None:
        return of_entities(rows, table.rows)
    entities = graph.entities[group.name]
    turns: Array = hashing.unit(hashing.key(0, group.name), entities, 1)[:, 0] + rows // table.rows
    if not group.parent:
        turns[entities < ORPHAN] = of_entities(entities[entities < ORPHAN], group.parents)
    return turns


def _last_turn(turns: Array, size: int) -> float:
    """That of the group with which the rows come nearest to `size`."""
    if size == len(turns):
        # Childless parents may have later turns than any child.
        return float(np.ceil(turns.max()))
    values, counts = np.unique(turns, return_counts=True)
    return float(values[np.abs(counts.cumsum() - size).argmin()]) if size < len(turns) else np.inf


def _add_parents(schema: Schema, graph: Graph, kept: dict[str, Array]) -> None:
    references = [each for each in schema.references if each.parent and each.name in graph.entities]
    new = {name: np.flatnonzero(each) for name, each in kept.items()}
    while any(map(len, new.values())):
        added: dict[str, list[Array]] = {name: [np.empty(0, np.int64)] for name in kept}
        for reference in references:
            parents, parent = graph.entities[reference.name][new[reference.table]], str(reference.parent)
            parents = np.unique(parents[parents < ORPHAN])
            added[parent].append(parents[~kept[parent][parents]])
            kept[parent][parents] = True
        new = {name: np.concatenate(each) for name, each in added.items()}
