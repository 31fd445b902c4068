"""The fields of a list's records follow each one's role. The kind `Items` makes them so, and this rule checks it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....schema.blocks import Array
from ...base.rule import Rule, rules
from ..kinds.items import items_in, items_kind, list_model, list_models, roles_in
from ..nesting import have_equal_lengths
from ..shapes import NO_VALUE, has_content, is_structural, shapes_of

if TYPE_CHECKING:
    from ...base.rule_search import RuleSearch
    from ...base.table import Table


@rules.register
class FollowsRole(Rule, tag="follows_role"):
    """A record has a shape that its role had, and values that pass their kind's tests, such as being JSON."""

    exact: ClassVar[bool] = True

    leader: str
    columns: list[str]
    #: For an inner list, the columns that tell its length.
    nesting: tuple[str, ...] = ()

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        for records in list_models(search.table):
            leader, nesting = records.columns[0], tuple(records.inner.columns if records.inner else ())
            columns: list[str] = []
            for name in records.columns[1:] if records.roles else records.columns:
                if not cls(leader, [*columns, name], nesting).violations(search.table).any():
                    columns.append(name)
            if columns and roles_in(search.table, leader) is not None:
                yield cls(leader, columns, nesting, support=len(search.table))

    @property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys([*self.columns, self.leader, *self.nesting]))

    @property
    def outputs(self) -> list[str]:
        return []

    @property
    def sentence(self) -> str:
        names = ", ".join(map(repr, self.columns))
        like = "the recorded ones" if self.leader in self.columns else f"the recorded ones of its {self.leader!r}"
        return f"Each record is like {like} in what it has of {names}."

    def violations(self, table: Table) -> Array:
        aligned = have_equal_lengths(list(map(table.field, self.inputs)))
        if not aligned.all():
            return ~aligned
        if (roles := roles_in(table, self.leader)) is None:
            return ~aligned
        # For each record and each state, whether the record could be in it.
        fits = roles[:, None] == list_model(table, self.leader).role_of_state
        broken = np.zeros(len(roles), bool)
        for name in self.columns:
            kind, items = items_kind(table, name), items_in(table, name).values
            shapes = shapes_of(items, kind.marker)
            if kind.shapes:
                # An inner list may well be longer than any recorded one.
                most = NO_VALUE + 2 if is_structural(name) else None
                fits &= shapes.clip(0, most)[:, None] == np.clip(kind.shapes, 0, most)
            items = kind.marker.removed(items) if kind.marker else items
            for role, model in kind.models.items():
                if (chosen := (roles == role) & has_content(shapes)).any():
                    broken[chosen] |= model.violations(items.take(chosen))
        rows = items_in(table, self.leader).rows
        return np.bincount(rows[broken | ~fits.any(axis=1)], minlength=len(table)) > 0
