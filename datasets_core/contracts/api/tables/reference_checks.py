"""The tests of references: orphans, repeats, cycles and the numbers of children."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ....schema.blocks import Array
from ...base.findings import ROWS_NAMED, Finding
from ...base.row_hashing import are_repeats
from ...drift.significance import Shares, bonferroni_threshold, largest_change
from ...relational.tables.counts import children_of_parents
from ...relational.tables.graph import Graph, are_orphans, rows_in_cycles
from ...relational.tables.pairs import repeated_pairs
from ...relational.tables.schema import Reference, Schema

# Data has about the recorded groups if their number is within this share of it.
_SAME_SIZE = 0.1
# Rounding leaves this much of the distance that `Reference.slack` stores.
_ROUNDING = 0.005


def reference_findings(schema: Schema, graph: Graph) -> Iterator[Finding]:
    """Of the references that the graph has. One cause gives one finding."""
    threshold = bonferroni_threshold(len(schema.references))
    for each in schema.references:
        if each.name not in graph.entities:
            continue
        found = _of_orphans(schema, graph, each, threshold) or _of_rows(graph, each)
        if not found and not each.is_lookup and _has_all_children(schema, graph, each):
            recorded = children_of_parents(schema, each)
            found = _of_children(each, recorded, graph.children(each), each.slack, threshold)
        if found:
            yield found


def reference_changes(old: Schema, new: Schema) -> Iterator[Finding]:
    """The same for two contracts."""
    threshold = bonferroni_threshold(len(old.references))
    for each in new.references:
        if each.parent and (not (before := old.reference(each.table, each.column)) or before.target != each.target):
            yield _finding("reference_new", each)
    for before in old.references:
        now = new.reference(before.table, before.column)
        if now is None or now.target != before.target:
            if before.parent and before.table in new.by_name:
                yield _finding("reference_lost", before)
        elif found := _of_two_references(old, before, new, now, threshold):
            yield found


def _of_two_references(old: Schema, before: Reference, new: Schema, now: Reference, threshold: float) -> Finding | None:
    if now.orphans and not before.orphans:
        return _finding("orphans", before, offending=_counted(now.orphans))
    if change := largest_change(_orphan_share(old, before), _orphan_share(new, now), threshold):
        return _finding("orphan_share", before, change=change)
    if before.is_lookup or now.is_lookup:
        return None
    pairs = {frozenset((each.column, each.unique_with)) for each in new.references_of(now.table)}
    if before.unique_with and frozenset((before.column, before.unique_with)) not in pairs:
        return _finding("pair_repeats", before, other=before.unique_with, offending="some rows")
    recorded, found = children_of_parents(old, before), children_of_parents(new, now)
    return _of_children(before, recorded, found, before.slack + now.slack, threshold)


def _of_orphans(schema: Schema, graph: Graph, reference: Reference, threshold: float) -> Finding | None:
    entities = graph.entities[reference.name]
    is_orphan = are_orphans(entities)
    if not reference.orphans:
        return _offending("orphans", reference, is_orphan)
    # All the rows of one key are orphans or none are, so the evidence is in the keys.
    sizes = np.unique(entities, return_counts=True)[1]
    effective = len(entities) ** 2 / max(float(sizes @ sizes), 1)
    found = Shares.exactly(float(is_orphan.mean()), effective)
    change = largest_change(_orphan_share(schema, reference), found, threshold)
    return change and _finding("orphan_share", reference, change=change)


def _orphan_share(schema: Schema, reference: Reference) -> Shares:
    share = reference.orphans / schema.by_name[reference.table].rows
    return Shares.exactly(share, max(reference.parents + reference.orphan_keys, 1))


def _of_rows(graph: Graph, reference: Reference) -> Finding | None:
    entities = graph.entities[reference.name]
    if reference.is_one_to_one and (found := _offending("reference_repeats", reference, are_repeats(entities))):
        return found
    if reference.inner_nodes is not None and (found := _offending("cycle", reference, rows_in_cycles(entities))):
        return found
    if (partners := graph.entities.get(f"{reference.table}.{reference.unique_with}")) is not None:
        return _offending("pair_repeats", reference, repeated_pairs(partners, entities), other=reference.unique_with)
    return None


def _has_all_children(schema: Schema, graph: Graph, reference: Reference) -> bool:
    """Whether the numbers of children should be as recorded. In a part of the users, each film has fewer ratings."""
    if reference.column == schema.by_name[reference.table].group and not _is_referred_to(schema, reference.parent):
        return True
    for table in schema.tables:
        group = schema.group_of(table.name)
        if group is None and table.name in graph.splits:
            share = graph.rows(table.name) / table.rows
        elif group and group.parent is None and group.name in graph.entities:
            share = len(graph.children(group)) / group.parents
        else:
            continue
        if abs(share - 1) > _SAME_SIZE:
            return False
    return True


def _is_referred_to(schema: Schema, table: str | None) -> bool:
    """Whether a subset may hold a row of the table without its group, only because another row needs it."""
    return table is not None and any(
        each.column != schema.by_name[each.table].group or _is_referred_to(schema, each.table)
        for each in schema.references
        if each.parent == table
    )


def _of_children(reference: Reference, recorded: Array, found: Array, slack: float, threshold: float) -> Finding | None:
    """Compares the shares of parents with at most so many children, at each number."""
    if not len(found):
        return None
    values = np.union1d(recorded, found)
    before, now = (np.searchsorted(np.sort(each), values, "right") / len(each) for each in (recorded, found))
    change = largest_change(
        Shares.exactly(before, len(recorded), slack + _ROUNDING), Shares.exactly(now, len(found)), threshold
    )
    if change is None:
        return None
    most = int(values[change.position])
    parents = f"rows of {reference.parent!r}" if reference.parent else "values"
    return _finding("children", reference, parents=parents, most=f"at most {most:,}" if most else "none", change=change)


def _offending(code: str, reference: Reference, mask: Array, **values: object) -> Finding | None:
    rows = np.flatnonzero(mask)
    if not len(rows):
        return None
    values = {"target": reference.target, "offending": _counted(len(rows)), **values}
    named = tuple(rows[:ROWS_NAMED].tolist())
    return Finding(code, reference.column, values, table=reference.table, rows=named, count=len(rows))


def _finding(code: str, reference: Reference, **values: object) -> Finding:
    return Finding(code, reference.column, {"target": reference.target, **values}, table=reference.table)


def _counted(rows: int) -> str:
    return "1 row" if rows == 1 else f"{rows:,} rows"
