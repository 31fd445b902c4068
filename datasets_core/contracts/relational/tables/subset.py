"""Cutting related tables to a size: whole groups, and all that they refer to."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ....randomness import hashing
from ....randomness.permutation import permute
from ....schema.blocks import Array
from .graph import ORPHAN, Graph
from .schema import Schema, TableInfo


def chosen_rows(
    schema: Schema, graph: Graph, size: int, seed: int | None, needed: Mapping[str, int] | None = None
) -> dict[str, Array]:
    """The rising numbers of the rows to keep of each table. Every split of every table keeps some.

    Args:
        schema: Tells each table's groups.
        graph: Of all the rows.
        size: About the rows to keep of the first split of the largest table.
        seed: Picks the groups. None takes the first, for a twin, whose blocks are random already.
        needed: For some tables, how many of the first rows to keep in any case.
    """
    turns: dict[str, Array] = {}
    for table in schema.tables:
        turns[table.name] = _turns(schema, graph, table, turns, seed)
    largest = schema.largest.name
    last = _last_turn(turns[largest][graph.splits[largest] == 0], size)
    firsts = [turns[name][splits == each].min() for name, splits in graph.splits.items() for each in np.unique(splits)]
    kept = {name: (each <= last) | np.isin(each, firsts) for name, each in turns.items()}
    for table in schema.tables:
        kept[table.name][: graph.rows(table.name) if table.is_whole else (needed or {}).get(table.name, 0)] = True
    _add_parents(schema, graph, kept)
    return {name: np.flatnonzero(each) for name, each in kept.items()}


def _turns(schema: Schema, graph: Graph, table: TableInfo, earlier: Mapping[str, Array], seed: int | None) -> Array:
    """For each row, the share of the data from which on it is kept, shape (rows,). It is the same within a group."""
    rows, group = np.arange(graph.rows(table.name)), schema.group_of(table.name)

    def of_entities(numbers: Array, count: int, recorded: int) -> Array:
        places = numbers if seed is None else permute(numbers, count, hashing.key(seed, table.name))
        jitter = hashing.unit(hashing.key(table.name), places, 1)[:, 0]
        return np.asarray((places + jitter) / (recorded if seed is None else count))

    if group is None:
        return of_entities(rows, len(rows), table.rows)
    entities = graph.entities[group.name]
    has_parent = entities < ORPHAN
    turns: Array = hashing.unit(hashing.key(seed or 0, group.name), entities, 1)[:, 0]
    if seed is None:
        turns += rows // table.rows
    parents = entities[has_parent]
    if group.parent:
        turns[has_parent] = earlier[group.parent][parents]
    else:
        turns[has_parent] = of_entities(parents, int(parents.max(initial=0)) + 1, group.parents)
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
