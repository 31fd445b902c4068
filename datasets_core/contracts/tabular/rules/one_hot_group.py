"""Columns of 0 and 1 of which exactly one, or at most one, is set in each row."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....schema.blocks import Array
from ...base.field import Field
from ...base.rule import ROWS_OF_A_CERTAIN_RULE, Rule, rules
from ...base.rule_search import EVIDENCE

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.rule_search import RuleSearch
    from ...base.table import Table


@rules.register
class OneHotGroup(Rule, tag="one_hot_group"):
    priority: ClassVar[int] = 92
    exact: ClassVar[bool] = True

    members: list[str]
    #: False where a row may have none set, as after `get_dummies(drop_first=True)`.
    complete: bool

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        table = search.table
        binary = [name for name in search.quantities if name != search.recording.outcome and _is_binary(table, name)]
        ones = {name: table.amounts(name) == 1 for name in binary}
        # Complete groups first: those that stand side by side, and then those that are scattered.
        for complete, scattered in ((True, False), (True, True), (False, False)):
            for names in search.windows(binary) if scattered else [binary]:
                free = [name for name in names if search.is_free(name)]
                free.sort(key=lambda name: -ones[name].sum() if scattered else 0)
                for start, name in enumerate(free):
                    members = _exclusive(free[start:], ones, scattered) if search.is_free(name) else []
                    shares = np.array([ones[each].mean() for each in members])
                    # How often two members would be set in one row if they were independent.
                    expected_overlaps = len(table) * (shares.sum() ** 2 - (shares**2).sum()) / 2
                    is_complete = bool(np.isclose(shares.sum(), 1, rtol=0, atol=0.1 / len(table)))
                    if len(members) > 1 and (is_complete if complete else expected_overlaps > EVIDENCE):
                        yield cls(sorted(members, key=binary.index), is_complete, support=len(table))

    @property
    def inputs(self) -> list[str]:
        return [f"{self.members[0]}[which of its group]"]

    @property
    def outputs(self) -> list[str]:
        return self.members

    @property
    def sentence(self) -> str:
        return f"{'Exactly' if self.complete else 'At most'} one of {', '.join(map(repr, self.members))} is 1."

    def parts(self, table: Table) -> list[Field]:
        ones = np.array([table.amounts(name) == 1 for name in self.members])
        which = np.where(ones.any(axis=0), ones.argmax(axis=0), len(ones))
        return [Field.numbers(self.inputs[0], which, len(ones) + 1)]

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        chosen: Array = draw.field(self.inputs[0]).values == self.members.index(name)
        return chosen.astype(draw.column(name).dtype)

    def is_certain(self, table: Table) -> bool:
        return self.complete and self.support >= ROWS_OF_A_CERTAIN_RULE

    def violations(self, table: Table) -> Array:
        ones: Array = np.sum([table.amounts(name) == 1 for name in self.members], axis=0)
        return np.asarray(ones != 1) if self.complete else ones > 1


def _is_binary(table: Table, name: str) -> bool:
    field = table.field(name)
    if field.column.dtype.kind not in "biuf" or field.missing.any():
        return False
    return field.distinct == 2 and bool(field.values.min() == 0 and field.values.max() == 1)


def _exclusive(names: list[str], ones: dict[str, Array], scattered: bool) -> list[str]:
    """The first column, and those after it that are never set with any so far."""
    members, taken = [names[0]], ones[names[0]].copy()
    for name in names[1:]:
        if not (taken & ones[name]).any():
            members.append(name)
            taken |= ones[name]
        elif not scattered:
            break
    return members
