"""The twin of related tables, as a pipeline for each split of each table."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from datasets_core.contracts.api.tables.stored import RelatedTables
from datasets_core.contracts.base.profile import DatasetProfile
from datasets_core.contracts.relational.tables.finding import split_name
from datasets_core.contracts.relational.tables.twin import RelatedTwin
from datasets_core.errors import ArgumentError
from datasets_core.pipeline.pipeline import Pipeline
from datasets_core.randomness import hashing
from datasets_core.schema import arguments
from datasets_core.schema.blocks import Array

from .._columns.synthetic import ColumnLike

#: Makes one profile's twin, given the size, the seed, the split, the overrides and chosen rows.
MakeRows = Callable[[DatasetProfile, int, int, str, Mapping[str, ColumnLike], Array | None], Pipeline]


class TableTwins:
    def __init__(
        self,
        related: RelatedTables,
        make: MakeRows,
        split: str,
        size: int,
        seed: int,
        columns: Mapping[str, ColumnLike],
    ) -> None:
        self._related, self._make, self._split, self._seed = related, make, split, arguments.integer("seed", seed)
        self._columns: dict[str, dict[str, ColumnLike]] = {name: {} for name in related.tables}
        keys = {name for each in related.schema.references for name in (each.name, each.target)}
        for name, column in columns.items():
            table, own = split_name(name, related.tables, "columns=")
            if name in keys:
                raise ArgumentError(f"{name!r} is a key, and the tables would not join if columns= replaced it.")
            self._columns[table][own] = column
        profiles = {name: each.profiles for name, each in related.tables.items()}
        self._twin = RelatedTwin(related.schema, profiles, self._seed, split, arguments.integer("size", size, 1))

    def rows(self, table: str, split: str | None = None) -> Pipeline:
        """Those of one split of the table's files, or all."""
        stored, numbers = self._related.tables[table], self._twin.rows[table]
        profile = stored.profile
        if split is not None and stored.files:
            place = list(self._related.schema.by_name[table].splits).index(split)
            profile, numbers = stored.files.twin_of(split), numbers[self._twin.graph.splits[table][numbers] == place]
        columns = {name: each for name, each in self._columns[table].items() if split is None or name in profile.spec}
        schema, linked = self._related.schema, self._twin.linked(table, profile, numbers)
        if not schema.references_of(table) and not schema.keys_of(table):
            # It only looks values up, and so may choose its own rows, as a panel must.
            free, seed = replace(linked, is_linked=False, first_rows=None), hashing.key(self._seed, table) >> 1
            return self._make(free, len(numbers), seed, split or self._split, columns, None)
        return self._make(linked, len(numbers), self._seed, f"{table}/{self._split}", columns, numbers)

    def lookalike(self) -> dict[str, Any]:
        """Each table as it was held."""
        held = {}
        for name, table in self._related.tables.items():
            held[name] = table.profile.form.rebuild(self.rows(name))
            if categorical := self._related.schema.by_name[name].categorical:
                held[name] = held[name].astype(dict.fromkeys(categorical, "category"))
        return held
