"""`TwinKeys`: the values of a twin's keys, which a parent and its children must spell alike."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence

import numpy as np

from ....errors import ArgumentError
from ....schema.blocks import Array
from ...base.draw import Draw
from ...base.profile import DatasetProfile
from ...tabular.kinds.category import Category
from .graph import MISSING, ORPHAN, Graph
from .schema import Reference, Schema


class TwinKeys:
    """The parent's own kind makes them. In each block, some keys after those of its rows are left for orphans."""

    def __init__(
        self, schema: Schema, graph: Graph, profiles: Mapping[str, Sequence[DatasetProfile]], seed: int, split: str
    ) -> None:
        self._schema, self._graph, self._profiles, self._seed, self._split = schema, graph, profiles, seed, split
        self._blocks = graph.rows(schema.largest.name) // schema.largest.rows
        self._made: dict[tuple[str, str], Array] = {}
        #: For each table that is looked up, the first rows, whose keys are the values of its children's categories.
        self.listed_rows = {
            str(each.parent): len(self._listed(str(each.parent), str(each.key)))
            for each in schema.references
            if each.is_lookup
        }

    def of_rows(self, table: str, key: str, rows: Array) -> Array:
        if reference := self._schema.reference(table, key):
            return self.of_entities(reference, self._graph.parents_of(reference, rows))
        blocks, places = np.divmod(rows, self._schema.by_name[table].rows)
        keys: Array = self._all(table, key).take(blocks * self._stride(table, key) + places, mode="clip")
        return keys

    def of_entities(self, reference: Reference, entities: Array) -> Array:
        """Any value stands for a missing one."""
        entities = np.where(entities < MISSING, entities, 0)
        if reference.parent is None:
            return self._all(reference.table, reference.column).take(entities, mode="clip")
        table, key = reference.parent, str(reference.key)
        keys = self.of_rows(table, key, np.where(entities < ORPHAN, entities, 0))
        table, key = self._origin(table, key)
        blocks, places = np.divmod(entities - ORPHAN, max(reference.orphan_keys, 1))
        stride = self._stride(table, key)
        unlisted = self._all(table, key).take((blocks + 1) * stride - 1 - places, mode="clip")
        return np.where(entities < ORPHAN, keys, unlisted)

    def listed_category(self, reference: Reference, category: Category) -> Category:
        """The kind of a lookup. It may have more stand-ins for rare values than the parent has rows to list."""
        listed, fitting = self._listed(str(reference.parent), str(reference.key)), copy.copy(category)
        fitting.__dict__["spellings"] = np.array(
            [each if each in listed else listed[-1] for each in category.spellings], object
        )
        return fitting

    def width(self, table: str, key: str) -> int:
        """The length of the longest key. 0 for numbers."""
        keys = self._all(*self._origin(table, key))
        return max(map(len, keys)) if isinstance(keys[0], str) else 0

    def _origin(self, table: str, key: str) -> tuple[str, str]:
        """The column that makes a key's values. One table's key may refer to another's."""
        reference = self._schema.reference(table, key)
        return self._origin(reference.parent, str(reference.key)) if reference and reference.parent else (table, key)

    def _stride(self, table: str, key: str) -> int:
        """The keys of one block."""
        if implied := self._schema.reference(table, key):
            return implied.parents
        references = (each for each in self._schema.references if each.parent)
        orphans = (each.orphan_keys for each in references if self._origin(each.table, each.column) == (table, key))
        return self._schema.by_name[table].rows + max(orphans, default=0)

    def _listed(self, table: str, key: str) -> list[object]:
        lookups = [each for each in self._schema.references if each.is_lookup and each.target == f"{table}.{key}"]
        kinds = [profile.kinds.get(each.column) for each in lookups for profile in self._profiles[each.table]]
        categories = [each for each in kinds if isinstance(each, Category)]
        common = [value for each in categories for value in each.spellings[: len(each.counts)]]
        values = dict.fromkeys([*common, *(value for each in categories for value in each.spellings)])
        return list(values)[: self._schema.by_name[table].rows]

    def _all(self, table: str, key: str) -> Array:
        if (table, key) not in self._made:
            self._made[table, key] = self._make_all(table, key)
        return self._made[table, key]

    def _make_all(self, table: str, key: str) -> Array:
        profile, listed = self._profiles[table][0], self._listed(table, key)
        kind, column = profile.kinds[key], profile.entries[key].column
        count = self._blocks * self._stride(table, key)
        draw = Draw(profile.kinds, self._seed, f"{table}/{self._split}", np.arange(count + len(listed)))
        made = kind.generate(key, kind.widened(key, column, count), draw)
        if listed:
            taken = set(listed)
            made = np.array([*sorted(listed, key=_in_order), *(each for each in made if each not in taken)], made.dtype)
        if len(set(made[:count].tolist())) < count:
            raise ArgumentError(f"The type of {table}.{key} has no room for {count:,} keys. Ask for fewer rows.")
        return made[:count]


def _in_order(key: object) -> tuple[float, str]:
    return (0, key) if isinstance(key, str) else (float(str(key)), "")
