"""`RelatedTwin`: the twin of each table, with its keys and its given fields taken from one `Graph`."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import ClassVar

import numpy as np
from msgspec import structs

from ....randomness import hashing
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.draw import Draw
from ...base.field import Field, flag_of
from ...base.kind import Kind
from ...base.parent import Parent
from ...base.profile import DatasetProfile
from ...base.row_model import Step
from ...base.twin import Twin
from ...tabular.kinds.category import Category
from ..row_model import RowsOfParents
from .graph import MISSING, Graph
from .levels import Level, as_input, count_fields, count_names, joined, levels_of, sizes_of
from .schema import Reference, Schema
from .subset import chosen_rows
from .twin_graph import twin_graph
from .twin_keys import TwinKeys


class RelatedTwin:
    """A twin of any size is cut from the same endless one, just as a subset is from real tables.

    Args:
        profiles: For each table, all that its splits are drawn from. Children see a parent as the first makes it.
        size: About the rows of the first split of the largest table.
    """

    def __init__(
        self, schema: Schema, profiles: Mapping[str, Sequence[DatasetProfile]], seed: int, split: str, size: int
    ) -> None:
        self._schema, self._profiles, self._seed, self._split = schema, profiles, seed, split
        blocks = -(-size // next(iter(schema.largest.splits.values())))
        self.graph = twin_graph(schema, hashing.key(seed, split), blocks)
        self._keys = TwinKeys(schema, self.graph, profiles, seed, split)
        #: The numbers of each table's rows.
        self.rows = chosen_rows(schema, self.graph, size, self._keys.listed_rows)
        self._drawn: dict[str, Draw] = {}
        # Keeping a composite key takes the draws of all earlier rows, and so their parents too.
        draws_all = any(
            each.distinct and not self._is_unique_already(table, each.distinct)
            for table in profiles
            for each in profiles[table]
            if schema.references_of(table)
        )
        self._known = {name: np.arange(self.graph.rows(name)) for name in self.rows} if draws_all else self.rows
        # A whole table is the same at any size, so it counts only its children in the first block.
        self._first_block = Graph(
            {name: each[: schema.by_name[name].rows] for name, each in self.graph.splits.items()},
            {name: each[: self._rows_of_block(name)] for name, each in self.graph.entities.items()},
        )

    def linked(self, table: str, profile: DatasetProfile, rows: Array | None = None) -> DatasetProfile:
        """A copy of one of a table's profiles, whose twin has the right values in the `rows` of this one.

        Its corner cases are in the first of the given `rows`, such as those of one split.
        """
        row_model, kinds = copy.copy(profile.row_model), dict(profile.kinds)
        row_model.__dict__.pop("parent_of", None)
        given: dict[str, Callable[[Draw], Field]] = {}
        for key in self._schema.keys_of(table):
            kinds[key] = _Keys(partial(self._keys.of_rows, table, key), self._keys.width(table, key))
        for reference in self._schema.references_to(table):
            for place, name in enumerate(count_names(reference)):
                given[name] = partial(self._count, reference, place)
        for reference in self._schema.references:
            if reference.table == table and isinstance(kind := kinds.get(reference.column), Category):
                kinds[reference.column] = self._keys.listed_category(reference, kind) if reference.is_lookup else kind
        levels = {each.name: each for each in levels_of(self._schema, table)}
        for level in levels.values():
            reference = level.reference
            for name in self._profiles[reference.parent][0].entries if reference.parent else ():
                given[level.joined_name(name)] = partial(self._joined, level, name)
            if level.child is None:
                given[flag_of(reference.column)] = partial(_is_missing, flag_of(reference.column))
                width = self._keys.width(reference.parent or table, reference.key or reference.column)
                kinds[reference.column] = _Keys(partial(self._keys.of_entities, reference), width)
        row_model.steps = {
            name: _Given(given[name]) if name in given else each for name, each in row_model.steps.items()
        }
        if isinstance(row_model, RowsOfParents):
            row_model.parents = [self._parent(each, levels.get(each.name)) for each in row_model.parents]
        entries = {name: dataclasses.replace(entry, kind=kinds[name]) for name, entry in profile.entries.items()}
        rules = [each for each in profile.rules if not self._is_unique_already(table, each.distinct)]
        return dataclasses.replace(
            profile,
            entries=entries,
            kinds=kinds,
            rules=rules,
            row_model=row_model,
            is_linked=True,
            first_rows=self.rows[table] if rows is None else rows,
        )

    def _is_unique_already(self, table: str, columns: list[str]) -> bool:
        """Whether some columns hold a pair of references that the graph never repeats."""
        return any({each.column, each.unique_with} <= set(columns) for each in self._schema.references_of(table))

    def _rows_of_block(self, reference: str) -> int:
        return next(self._schema.by_name[each.table].rows for each in self._schema.references if each.name == reference)

    def _graph_of_counts(self, reference: Reference) -> Graph:
        is_whole = reference.parent and self._schema.by_name[reference.parent].is_whole
        return self._first_block if is_whole else self.graph

    def _parent(self, parent: Parent, level: Level | None) -> Parent:
        if level is None:
            return parent
        return _ReferredParent(
            **structs.asdict(structs.replace(parent, closed=False)),
            parents_of=partial(self.graph.parents_of, level.reference),
            sizes_of=partial(sizes_of, self._graph_of_counts(level.reference), level.reference),
        )

    def _count(self, reference: Reference, place: int, draw: Draw) -> Field:
        children = self._graph_of_counts(reference).children(reference)
        return count_fields(reference, children.take(draw.places.astype(np.int64), mode="clip"))[place]

    def _joined(self, level: Level, name: str, draw: Draw) -> Field:
        """Of a draw of a level's entities."""
        parent = str(level.reference.parent)
        places = np.searchsorted(self._known[parent], draw.places)
        return joined(as_input(self._parent_rows(parent), name), level.joined_name(name), places)

    def _parent_rows(self, table: str) -> Draw:
        if table not in self._drawn:
            profile = self.linked(table, self._profiles[table][0])
            self._drawn[table] = Twin(profile, self._seed, f"{table}/{self._split}", 1).draw(self._known[table])
        return self._drawn[table]


class _ReferredParent(Parent, kw_only=True):
    """Its entities are those of the graph, also for a row that is drawn again."""

    parents_of: Callable[[Array], Array]
    sizes_of: Callable[[Array], Array]

    def entities(self, places: Array, attempts: Array, seed: int) -> Array:
        return self.parents_of(places.astype(np.int64))

    def size_of(self, entities: Array) -> Array:
        return self.sizes_of(entities)


class _Given(Step):
    can_be_set: ClassVar[bool] = False

    field_of: Callable[[Draw], Field]

    def codes(self, name: str, draw: Draw) -> Array:
        return draw.scalar(name).encode(self.field_of(draw))


class _Keys(Kind):
    #: Given the numbers of rows, or of the entities that they refer to.
    values_of: Callable[[Array], Array]
    #: The longest text, if they are text.
    width: int

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        keys = self.values_of(draw.places.astype(np.int64))
        return keys if column.dtype.kind in "SU" else keys.astype(column.dtype)

    def widened(self, name: str, column: Column, size: int) -> Column:
        if column.dtype.kind not in "SU":
            return column
        return dataclasses.replace(column, dtype=np.result_type(column.dtype, f"{column.dtype.kind}{self.width}"))


def _is_missing(flag: str, draw: Draw) -> Field:
    return Field.numbers(flag, draw.places >= MISSING)
