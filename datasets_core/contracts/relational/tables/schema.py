"""`Schema`: what a contract of related tables holds beside the profile of each table."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated

from msgspec import Meta, Struct

from ...stats.knots import Knots

Count = Annotated[int, Meta(ge=0, le=2**31)]


class TableInfo(Struct, omit_defaults=True, forbid_unknown_fields=True):
    name: str
    #: Each split with its rows, the one for training first. All else describes the splits end to end.
    split_rows: Annotated[list[tuple[str, Annotated[int, Meta(ge=1, le=2**31)]]], Meta(min_length=1)]
    #: The reference whose parents are the table's groups: a subset has all the rows of one, or none.
    group: str | None = None
    #: Whether the rows of a group stand together, and whether they lie in one split.
    is_sorted: bool = False
    splits_by_group: bool = False
    #: A small lookup table, which has all its rows at any size.
    is_whole: bool = False
    #: The keys that a DataFrame held as categoricals.
    categorical: list[str] = []

    @property
    def splits(self) -> dict[str, int]:
        return dict(self.split_rows)

    @property
    def rows(self) -> int:
        return sum(self.splits.values())


class Reference(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A foreign key. Without a `parent` its entities are implied, as users are where only their ratings are given."""

    table: str
    column: str
    parent: str | None = None
    key: str | None = None
    #: Whether the column is a category of its table, whose few values the parent lists. Nothing below is then set.
    is_lookup: bool = False
    #: The parents that have children, and how many they have.
    parents: Count = 0
    sizes: Knots | None = None
    #: The Kolmogorov-Smirnov distance by which a twin's numbers of children miss the real ones.
    slack: Annotated[float, Meta(ge=0, le=1)] = 0.0
    #: Of the normal scores of those numbers with the ones in the previous reference to the same parent.
    correlation: Annotated[float, Meta(ge=-1, le=1)] = 0.0
    #: The rows without a value, the rows whose value no parent has, and the different values among those.
    missing: Count = 0
    orphans: Count = 0
    orphan_keys: Count = 0
    is_one_to_one: bool = False
    #: An earlier reference of the table, with which no pair of values repeats, and one that it never equals.
    unique_with: str | None = None
    differs_from: str | None = None
    #: An earlier reference of the table, and one of that parent's, which together lead to the same row as this one.
    through: tuple[str, str] | None = None
    #: Of a table that refers to itself without cycles: the parents that have a parent, and the rows that are their own.
    inner_nodes: Count | None = None
    loops: Count = 0

    @property
    def name(self) -> str:
        return f"{self.table}.{self.column}"

    @property
    def target(self) -> str | None:
        return self.parent and f"{self.parent}.{self.key}"


class Schema(Struct, dict=True, forbid_unknown_fields=True):
    #: Parents stand before their children, as far as no references form a circle.
    tables: list[TableInfo]
    references: list[Reference]

    def validate(self) -> None:
        """Raise `ValueError` if the figures could not be those of any tables."""
        for each in self.references:
            if each.table not in self.by_name or each.parent not in (None, *self.by_name):
                raise ValueError(f"{each.name!r} names a table that was not recorded")
            too_many_parents = each.parent is not None and each.parents > self.by_name[each.parent].rows
            if not each.is_lookup and (too_many_parents or not 0 < each.parents <= self.children_in(each)):
                raise ValueError(f"the counts of {each.name!r} do not fit the rows of its tables")
        for place, table in enumerate(self.tables):
            earlier = [each.name for each in self.tables[:place]]
            if (group := self.group_of(table.name)) and group.parent not in (None, *earlier):
                raise ValueError(f"{table.name!r} stands before the table of its groups")

    @cached_property
    def by_name(self) -> dict[str, TableInfo]:
        return {each.name: each for each in self.tables}

    @property
    def largest(self) -> TableInfo:
        return max(reversed(self.tables), key=lambda each: each.rows)

    def reference(self, table: str, column: str | None) -> Reference | None:
        return next((each for each in self.references if (each.table, each.column) == (table, column)), None)

    def group_of(self, table: str) -> Reference | None:
        return self.reference(table, self.by_name[table].group)

    def references_of(self, table: str) -> list[Reference]:
        """Those of a table that are no lookups."""
        return [each for each in self.references if each.table == table and not each.is_lookup]

    def references_to(self, table: str) -> list[Reference]:
        """Those to a table that are no lookups."""
        return [each for each in self.references if each.parent == table and not each.is_lookup]

    def keys_of(self, table: str) -> list[str]:
        """The columns that other rows refer to."""
        return list(dict.fromkeys(str(each.key) for each in self.references if each.parent == table))

    def chain_from(self, reference: Reference) -> Iterator[Reference]:
        """The reference, then the one to its parent's groups, and so on: from a line to an invoice to a customer."""
        yield reference
        if reference.parent not in (None, reference.table) and (group := self.group_of(str(reference.parent))):
            yield from self.chain_from(group)

    def children_in(self, reference: Reference) -> int:
        """The rows that have another row for their parent."""
        return self.by_name[reference.table].rows - reference.missing - reference.orphans - reference.loops
