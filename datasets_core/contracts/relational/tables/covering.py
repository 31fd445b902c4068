"""A covering sample of real related tables. A row that has a corner brings its whole group forward."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ....engine.corners import Corner, CornerFinder, by_importance
from ....engine.covering.chooser import Choice, distinct_tickets, lowest
from ....engine.covering.content import column_hashes, combined
from ....engine.covering.numbered import reading
from ....engine.covering.set_cover import cover
from ....engine.node import Node
from ....schema.blocks import Array, Block, row_count
from ....schema.spec import Column
from .graph import MISSING, Graph, are_orphans
from .schema import Schema
from .subset import rows_up_to, turns_of


def covering_rows(
    schema: Schema, graph: Graph, splits: Mapping[str, Sequence[Node]], size: int, choice: Choice
) -> dict[str, Array]:
    """As `chosen_rows`. `splits` are the rows of each table, and `choice.label` is spelt "table.column"."""
    own = {name: _own_turns(schema, graph, name, each, choice) for name, each in splits.items()}
    turns, corners = turns_of(schema, graph, own), dict[Corner, tuple[str, Array]]()
    for name, each in splits.items():
        corners |= {corner: (name, rows) for corner, rows in _corners(schema, graph, name, each, turns[name], choice)}
    # Rows with one turn are one group, in whichever tables they are.
    groups = np.unique(np.concatenate(list(turns.values())))
    group_of = {name: np.searchsorted(groups, each) for name, each in turns.items()}
    largest = schema.largest.name
    sizes = np.bincount(group_of[largest][graph.splits[largest] == 0], minlength=len(groups))
    drawn, room = set(np.flatnonzero(sizes.cumsum() <= size).tolist()), size

    def admit(group: int, is_essential: bool) -> bool:
        nonlocal room
        fits = bool(sizes[group] <= room)
        room -= sizes[group] if fits else 0
        return fits

    holders = {
        corner: group_of[name][rows] for corner, (name, rows) in corners.items() if not schema.by_name[name].is_whole
    }
    if size < sizes.sum():
        forward = cover(by_importance(holders), drawn, size, lambda group: max(int(sizes[group]), 1), admit)
        turns = {name: np.where(np.isin(group_of[name], forward), -1.0, each) for name, each in turns.items()}
    kept = rows_up_to(schema, graph, turns, size)
    for corner, (name, rows) in corners.items():
        (choice.coverage.held if np.isin(rows, kept[name]).any() else choice.coverage.left_out).append(corner)
    return kept


def _blocks(splits: Sequence[Node]) -> Iterator[tuple[Block, Mapping[str, Column]]]:
    for node in splits:
        yield from reading(node)(np.arange(node.finite("Drawing a sample")))


def _own_turns(schema: Schema, graph: Graph, table: str, splits: Sequence[Node], choice: Choice) -> Array:
    """A hash of the key of a row's group, or else of its own key or its content, between 0 and 1."""
    group = schema.group_of(table)
    keys = [group.column] if group else schema.keys_of(table)[:1]
    hashes = np.concatenate(
        [
            combined(column_hashes(block[name]) for name in (keys if keys and keys[0] in block else block))
            for block, _ in _blocks(splits)
        ]
    )
    tickets = choice.tickets(hashes ^ column_hashes(np.array([table]))[0])
    is_alone = graph.entities[group.name] >= MISSING if group else np.ones(len(tickets), bool)
    tickets[is_alone] = distinct_tickets(tickets[is_alone])[0]
    turns: Array = tickets / 2.0**64
    return turns


def _corners(
    schema: Schema, graph: Graph, table: str, splits: Sequence[Node], turns: Array, choice: Choice
) -> Iterator[tuple[Corner, Array]]:
    """Those of a table's rows and of its links. The value of a key is no corner."""
    references, finder = schema.references_of(table), CornerFinder()
    keys, tickets = {*schema.keys_of(table), *(each.column for each in references)}, turns.view(np.uint64)
    for block, spec in _blocks(splits):
        finder.add(block, spec, tickets[finder.rows : finder.rows + row_count(block)])
    for corner, rows in finder.corners().items():
        if corner.column not in keys or corner.sort == "missing":
            name = f"{table}.{corner.column}"
            is_class = name == choice.label and corner.sort == "category"
            yield Corner(name, "class" if is_class else corner.sort, corner.value), rows
    masks = {
        f"a row of {each.name!r} that refers to no row": are_orphans(graph.entities[each.name]) for each in references
    }
    masks |= {
        f"a row that no {each.name!r} refers to": graph.children(each) == 0 for each in schema.references_to(table)
    }
    for phrase, mask in masks.items():
        if mask.any():
            yield Corner(table, "stored", phrase), lowest(tickets, np.flatnonzero(mask))
