"""A list begins with the records of another, as the two conversations of a preference pair do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import permutations, takewhile
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta

from ....schema.blocks import Array
from ...base.field import Field
from ...base.rule import Rule, rules
from ...stats.pairing import shared_beyond_chance
from ..kinds.items import list_model, list_models
from ..nesting import as_rows, stacked

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.rule_search import RuleSearch
    from ...base.table import Table

Count = Annotated[int, Meta(ge=0, le=2**24)]


@rules.register
class SharedRecords(Rule, tag="shared_records"):
    """A twin's list is the original without its last records, and then the last ones that were drawn for it."""

    #: Before copies, since the roles of the two lists are often equal throughout.
    priority: ClassVar[int] = 92
    exact: ClassVar[bool] = True
    replaces: ClassVar[bool] = False

    path: str
    original_path: str
    #: The fields that both lists have, such as ".content".
    fields: tuple[str, ...]
    #: The usual number of records after the shared ones, in the original and in this list.
    dropped: Count = 0
    added: Count = 0
    #: Whether no row drops more. Otherwise a check asks only that the first record be shared.
    always: bool = True

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        table, fields_of = search.table, dict[str, list[str]]()
        for records in list_models(table):
            path = list_model(table, records.outer).path if records.outer else records.path
            fields_of.setdefault(path, []).extend(name.removeprefix(path) for name in records.columns)
        found = []
        for original, path in permutations(fields_of, 2):
            if set(fields_of[path]) == set(fields_of[original]):
                rule = cls(path, original, tuple(fields_of[path]), support=len(table))
                if rule._measure(table) and not rule.violations(table).any():
                    found.append(rule)
        # Two lists that go on from a third follow that, and not each other.
        taken: set[str] = set()
        for rule in sorted(found, key=lambda rule: rule.dropped):
            if rule.path not in taken and search.allows(rule):
                taken.add(rule.path)
                yield rule

    def _measure(self, table: Table) -> bool:
        """Sets how much the lists share. False if that is no more than those of different rows do."""
        originals, lists = self._records(table, self.original_path), self._records(table, self.path)
        if (found := shared_beyond_chance(_shared, originals, lists)) is None:
            return False
        shared = found[0]
        dropped, added = (np.array(list(map(len, each))) - shared for each in (originals, lists))
        self.dropped, self.added = Counter(zip(dropped.tolist(), added.tolist(), strict=True)).most_common(1)[0][0]
        self.always = bool(dropped.max() <= self.dropped)
        return True

    def _records(self, table: Table, path: str) -> list[list[tuple[Any, ...]]]:
        """Each row's records, without their inner lists. Each column may mark a missing value in its own way."""
        fields = [each for name in self.fields if len((each := table.field(path + name)).column.shape) == 1]

        def plain(row: Array, field: Field) -> list[Any]:
            return [None if value != value or value == field.column.missing else value for value in row.tolist()]

        columns = [[plain(row, field) for row in field.values] for field in fields]
        return [list(zip(*row, strict=False)) for row in zip(*columns, strict=True)]

    @property
    def inputs(self) -> list[str]:
        return [self.original_path + name for name in self.fields]

    @property
    def outputs(self) -> list[str]:
        return [self.path + name for name in self.fields]

    def sources_of(self, name: str) -> list[str]:
        return [self.original_path + name.removeprefix(self.path)]

    @property
    def sentence(self) -> str:
        if not self.always:
            return f"{self.path!r} begins with the same record as {self.original_path!r}."
        but = f" but for its last {self.dropped}" if self.dropped else ""
        return f"{self.path!r} begins with the records of {self.original_path!r}{but}."

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        assert drawn is not None
        original, column, rows = draw.field(self.sources_of(name)[0]), drawn.column, []
        for first, second in zip(original.values, drawn.values, strict=True):
            shared = first[: max(len(first) - self.dropped, 1)]
            if original.column.missing is not None and column.missing is not None:
                shared = np.where(shared == original.column.missing, column.missing, shared)
            own = second[max(len(second) - self.added, 0) :]
            rows.append(stacked([*shared, *own], column) if shared.ndim == 2 else np.concatenate([shared, own]))
        return as_rows(rows, column)

    def violations(self, table: Table) -> Array:
        originals, lists = self._records(table, self.original_path), self._records(table, self.path)
        lengths = np.array(list(map(len, originals)))
        least = lengths - self.dropped if self.always else lengths.clip(max=1)
        broken: Array = np.array(list(map(_shared, originals, lists))) < least
        return broken


def _shared(first: list[Any], second: list[Any]) -> int:
    """The number of records with which both lists begin."""
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))))
