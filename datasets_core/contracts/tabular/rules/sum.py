"""A column that is the sum of two others."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....schema.blocks import Array
from ...base.field import Field
from ...base.rule import ROWS_OF_A_CERTAIN_RULE, Rule, rules

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.rule_search import RuleSearch
    from ...base.table import Table

_PROBE_ROWS = 16
_LEAST_ROWS_WITH_EACH_PART = 5
# Of the total, and then of the parts in alphabetical order.
_FAMILIES = {("number", "number", "number"), ("duration", "duration", "duration"), ("time", "duration", "time")}


@rules.register
class Sum(Rule, tag="sum"):
    priority: ClassVar[int] = 70

    total: str
    first: str
    second: str
    #: Whether the total is the floating-point sum to the last bit, and so is not rounded to its decimal places.
    bitwise: bool = False

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        table = search.table
        for names in search.windows([name for name in search.varying(search.quantities) if search.is_free(name)]):
            amounts = np.array([table.amounts(name) for name in names])
            for number, total in enumerate(names):
                for first, second in _likely_parts(amounts, number, _precision(table, names)):
                    rule = cls(total, names[first], names[second])
                    if search.allows(rule) and rule._holds(table):
                        yield rule

    def _holds(self, table: Table) -> bool:
        """Whether the sum holds in every row, and is not trivial. If so, this fills in `support` and `bitwise`."""
        total, *parts = (table.quantity(name).family for name in (self.total, *self.inputs))
        if (total, *sorted(parts)) not in _FAMILIES or self.violations(table).any():
            return False
        fields = [table.field(name) for name in (self.total, *self.inputs)]
        complete = ~np.any([field.missing for field in fields], axis=0)
        if min(np.count_nonzero(table.amounts(name)[complete]) for name in self.inputs) < _LEAST_ROWS_WITH_EACH_PART:
            return False
        self.support = int(complete.sum())
        if fields[0].column.dtype.kind == "f":
            self.bitwise = bool((fields[0].values == fields[1].values + fields[2].values)[complete].all())
        return True

    @property
    def inputs(self) -> list[str]:
        return [self.first, self.second]

    @property
    def outputs(self) -> list[str]:
        return [self.total]

    @property
    def sentence(self) -> str:
        return f"{self.total!r} is {self.first!r} plus {self.second!r}."

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        if self.bitwise:
            total: Array = draw.field(self.first).values + draw.field(self.second).values
            return total.astype(draw.column(name).dtype)
        first, second = (draw.quantity(each).amounts(draw.field(each)) for each in self.inputs)
        return draw.quantity(name).from_amounts(first + second, draw.column(name))

    def is_certain(self, table: Table) -> bool:
        return self.support >= ROWS_OF_A_CERTAIN_RULE

    def violations(self, table: Table) -> Array:
        names = [self.total, *self.inputs]
        total, first, second = map(table.amounts, names)
        with np.errstate(invalid="ignore"):
            broken: Array = np.abs(first + second - total) > _precision(table, names) * (np.abs(first) + np.abs(second))
        return broken


def _precision(table: Table, names: list[str]) -> float:
    """The relative error that rounding alone explains: that of a float32, or of a float64 written as text."""
    dtypes = [table.field(name).column.dtype for name in names]
    return max((max(4 * float(np.finfo(dtype).eps), 1e-13) for dtype in dtypes if dtype.kind == "f"), default=0.0)


def _likely_parts(amounts: Array, total: int, precision: float) -> list[list[int]]:
    """The pairs of fields that add up to field `total` in a few rows where that is not 0.

    `amounts` has shape (fields, rows), and a field is given by its index.
    """
    probe = amounts[:, np.flatnonzero(np.abs(amounts[total]) > 0)[:_PROBE_ROWS]]
    first, second = np.triu_indices(len(amounts), 1)
    others = (first != total) & (second != total)
    first, second, agreed = first[others], second[others], np.zeros(others.sum(), bool)
    with np.errstate(invalid="ignore"):
        for row in probe.T:
            error = np.abs(row[first] + row[second] - row[total])
            possible = ~(error > precision * (np.abs(row[first]) + np.abs(row[second])))
            first, second, agreed = first[possible], second[possible], (agreed | ~np.isnan(error))[possible]
            if not len(first):
                break
    pairs: list[list[int]] = np.stack([first[agreed], second[agreed]], axis=1).tolist()
    return pairs
