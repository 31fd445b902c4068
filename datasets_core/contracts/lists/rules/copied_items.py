"""Texts that repeat those in a list of records: a prompt that is the first turn, or the id of a call in its reply."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations, product
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....schema.blocks import Array
from ...base.field import Field
from ...base.kind import Scalar
from ...base.rule import Rule, rules
from ...text.ragged import Ragged
from ..kinds.items import items_in, list_model, list_models, roles_in
from ..nesting import as_rows, have_equal_lengths

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.rule_search import RuleSearch
    from ...base.table import Table

_PLACES = {0: "first", -1: "last", 1: "second", -2: "last but one"}
# With fewer different values, two columns may agree by chance.
_LEAST_DISTINCT = 3


@rules.register
class CopyOfItem(Rule, tag="copy_of_item"):
    """A single text is the item at one place of a list, or at one place among its records of one role."""

    priority: ClassVar[int] = 87
    exact: ClassVar[bool] = True

    copy: str
    original: str
    #: The column of the list's roles.
    leader: str
    place: int = 0
    role: int | None = None

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        table = search.table
        singles = [name for name in search.varying(_single_texts(search)) if not isinstance(table.kinds[name], Scalar)]
        for copy, original in product(singles, _listed_texts(table)):
            records, values = list_model(table, original), table.field(copy).present
            if records.inner or not search.is_free(copy) or values[0] not in items_in(table, original).values.values:
                continue
            roles = range(len(records.roles)) if roles_in(table, original) is not None else ()
            for role, place in product([None, *roles], _PLACES):
                rule = cls(copy, original, records.columns[0], place, role, support=len(values))
                if not rule.violations(table).any():
                    yield rule
                    break

    @property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys([self.original, self.leader]))

    @property
    def outputs(self) -> list[str]:
        return [self.copy]

    @property
    def sentence(self) -> str:
        among = "" if self.role is None else f" among those of one {self.leader!r}"
        return f"{self.copy!r} is a copy of the {_PLACES.get(self.place)} {self.original!r}{among}."

    def _picked(self, table: Table) -> Array | None:
        """Each row's item, or the empty text if it has none. None if the roles cannot be told."""
        values, lists, _ = items_in(table, self.original)
        texts = lists.with_items(np.where(values.missing, "", values.values))
        if self.role is not None:
            if (roles := roles_in(table, self.original)) is None or len(roles) != len(values):
                return None
            texts = texts.where(roles == self.role)
        picked = np.full(len(table), "", object)
        chosen = texts.positions == self.place if self.place >= 0 else texts.remaining == -1 - self.place
        picked[texts.rows[chosen]] = texts.items[chosen]
        return picked

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        picked = self._picked(draw)
        assert picked is not None
        return picked

    def violations(self, table: Table) -> Array:
        copy, picked = table.field(self.copy), self._picked(table)
        return np.zeros(len(table), bool) if picked is None else (copy.values != picked) & ~copy.missing


@rules.register
class SameItems(Rule, tag="same_items"):
    """Those of a list's records that have the field `copy` repeat, in order, the values that the row has of another."""

    priority: ClassVar[int] = 86
    exact: ClassVar[bool] = True
    replaces: ClassVar[bool] = False

    copy: str
    original: str
    #: If `original` lies in an inner list, the columns that tell its length.
    nesting: tuple[str, ...] = ()

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        table = search.table
        for original, copy in permutations(_listed_texts(table), 2):
            records, inner = list_model(table, copy), list_model(table, original).inner
            # Other fields follow the role, so it cannot be replaced.
            is_role = bool(records.roles) and copy == records.columns[0]
            is_taken = any(copy in rule.outputs for rule in search.rules)
            if records.inner or is_role or is_taken or items_in(table, copy).values.distinct < _LEAST_DISTINCT:
                continue
            rule = cls(copy, original, tuple(inner.columns if inner else ()), support=len(table))
            are_as_many = len(_present(table, copy).items) == len(_present(table, original).items)
            if are_as_many and not rule.violations(table).any():
                yield rule

    @property
    def inputs(self) -> list[str]:
        return [self.original, *self.nesting]

    @property
    def outputs(self) -> list[str]:
        return [self.copy]

    @property
    def sentence(self) -> str:
        return f"The values of {self.copy!r} are those of {self.original!r}, in their order."

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        assert drawn is not None
        rows = []
        for row, originals in zip(drawn.values, _present(draw, self.original).split(), strict=True):
            texts = row.astype(object)
            places = np.flatnonzero((texts != drawn.column.missing) & (texts != ""))[: len(originals)]
            texts[places] = originals[: len(places)]
            rows.append(texts.astype(str))
        return as_rows(rows, drawn.column)

    def violations(self, table: Table) -> Array:
        aligned = have_equal_lengths(list(map(table.field, self.inputs)))
        if not aligned.all():
            return ~aligned
        copies, originals = _present(table, self.copy).split(), _present(table, self.original).split()
        return np.array([not np.array_equal(*pair) for pair in zip(copies, originals, strict=True)], bool)


def _single_texts(search: RuleSearch) -> list[str]:
    return [each.name for each in map(search.table.field, search.names) if each.single and each.is_text]


def _listed_texts(table: Table) -> list[str]:
    names = [name for records in list_models(table) for name in records.columns]
    return [name for name in names if table.field(name).column.dtype.kind == "U"]


def _present(table: Table, name: str) -> Ragged:
    """Each row's values of a field, from all its lists. An empty text is none."""
    items = items_in(table, name)
    present = ~items.values.missing & (items.values.values != "")
    return Ragged(items.values.values[present], np.bincount(items.rows[present], minlength=len(table)))
