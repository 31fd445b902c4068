"""The `Graph` of a twin: blocks that each have the recorded rows of every table, and that refer to no other block.

A block is a function of the schema, the seed and its number, so no row depends on how many are asked for.
"""

from __future__ import annotations

import math

import numpy as np

from ....randomness import hashing
from ....randomness.permutation import permute
from ....schema.blocks import Array
from ...base.memory_limits import check_memory
from .counts import children_of_parents
from .graph import MISSING, ORPHAN, Graph, are_orphans
from .pairs import without_clashes
from .schema import Reference, Schema, TableInfo

# Laying out a reference holds about ten arrays of 64-bit numbers.
_BYTES_PER_ROW = 80


def twin_graph(schema: Schema, seed: int, blocks: int) -> Graph:
    """A table that `is_whole` has only the rows of the first block, and all blocks refer to those."""
    for table in schema.tables:
        check_memory(table.name, table.rows * blocks, _BYTES_PER_ROW)
    made = [_Block(schema, hashing.key(seed, number)).graph for number in range(blocks)]
    graph = Graph({})
    for table in schema.tables:
        own = made[:1] if table.is_whole else made
        graph.splits[table.name] = np.concatenate([each.splits[table.name] for each in own])
        for reference in schema.references_of(table.name):
            pieces = (_in_block(schema, reference, each, number) for number, each in enumerate(own))
            graph.entities[reference.name] = np.concatenate(list(pieces))
    return graph


def _in_block(schema: Schema, reference: Reference, block: Graph, number: int) -> Array:
    """A block's entities, numbered after those of the blocks before it."""
    entities = block.entities[reference.name]
    parents = reference.parents
    if reference.parent:
        parent = schema.by_name[reference.parent]
        parents = 0 if parent.is_whole else parent.rows
    strides = np.select([entities < ORPHAN, are_orphans(entities)], [parents, reference.orphan_keys], len(entities))
    moved: Array = entities + number * strides
    return moved


class _Block:
    def __init__(self, schema: Schema, seed: int) -> None:
        self._schema, self._seed = schema, seed
        self.graph = Graph({})
        for table in schema.tables:
            for reference in schema.references_of(table.name):
                self.graph.entities[reference.name] = self._entities(table, reference)
            self.graph.splits[table.name] = self._splits(table)

    def _entities(self, table: TableInfo, reference: Reference) -> Array:
        if reference.through:
            first = self._schema.reference(table.name, reference.through[0])
            onward = first and self._schema.reference(str(first.parent), reference.through[1])
            if first and onward and onward.name in self.graph.entities:
                return self.graph.parents_of(onward, self.graph.entities[first.name])
        sizes = self._sizes(reference)
        orphans = ORPHAN + np.arange(reference.orphans) % max(reference.orphan_keys, 1)
        parentless = np.concatenate([np.sort(orphans), MISSING + np.arange(reference.missing)])
        if reference.parent == table.name:
            return self._own_rows(reference, sizes, parentless)
        entities: Array = np.concatenate([np.repeat(np.arange(len(sizes)), sizes), parentless])
        if not (table.is_sorted and reference.column == table.group):
            entities = self._shuffled(entities, reference.name)
        if not (reference.unique_with or reference.differs_from):
            return entities
        unique_with, differs_from = (
            self.graph.entities[f"{table.name}.{column}"] if column else None
            for column in (reference.unique_with, reference.differs_from)
        )
        return without_clashes(entities, unique_with, differs_from, hashing.key(self._seed, reference.name))

    def _sizes(self, reference: Reference) -> Array:
        """Each parent's children. A Gaussian copula makes a user of many orders write many reviews too."""
        sizes = children_of_parents(self._schema, reference)
        scores = np.zeros(len(sizes))
        for each in self._schema.references_to(reference.parent) if reference.parent else [reference]:
            units = hashing.unit(hashing.key(self._seed, each.name, "sizes"), np.arange(len(sizes)), 1)[:, 0]
            scores = each.correlation * scores + math.sqrt(1 - each.correlation**2) * hashing.normal_quantile(units)
            if each is reference:
                break
        dealt = np.empty_like(sizes)
        dealt[np.argsort(scores, kind="stable")] = sizes
        return dealt

    def _own_rows(self, reference: Reference, sizes: Array, parentless: Array) -> Array:
        """The parents in a table that refers to itself."""
        rows = self._shuffled(np.arange(len(sizes)), reference.name)
        roots = len(parentless) + reference.loops
        if reference.inner_nodes is not None:
            # Breadth first: the roots, the other parents, and the leaves. Each row's parent then stands before it.
            parents, leaves = rows[sizes[rows] > 0], rows[sizes[rows] == 0]
            top = max(len(parents) - reference.inner_nodes, 1)
            rows = np.concatenate([parents[:top], leaves[: roots - top], parents[top:], leaves[roots - top :]])
        above = np.repeat(rows, sizes[rows])
        if reference.inner_nodes is None:
            above = without_clashes(self._shuffled(above, "cycles"), None, rows[roots:], self._seed)
        entities = np.empty_like(rows)
        entities[rows] = np.concatenate([parentless, rows[len(parentless) : roots], above])
        return entities

    def _splits(self, table: TableInfo) -> Array:
        splits = np.repeat(np.arange(len(table.splits)), list(table.splits.values()))
        group = self._schema.group_of(table.name)
        if group is None or not table.splits_by_group:
            return self._shuffled(splits, table.name) if len(table.splits) > 1 else splits
        entities = self.graph.entities[group.name]
        # The groups stand in a random order, and each takes the split in which its first row falls.
        hashes = hashing.mix(entities, hashing.key(self._seed, table.name))
        dealt: Array = splits[np.searchsorted(np.sort(hashes), hashes)]
        if group.parent and list(self._schema.by_name[group.parent].splits) == list(table.splits):
            return np.where(entities < ORPHAN, self.graph.splits[group.parent].take(entities, mode="clip"), dealt)
        return dealt

    def _shuffled(self, values: Array, name: str) -> Array:
        return values[permute(np.arange(len(values)), max(len(values), 1), hashing.key(self._seed, name))]
