"""A column that is a product or a ratio of others, a multiple of one, or a weighted sum of several."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
from msgspec import Meta

from ....schema.blocks import Array
from ...base.column_model import ColumnModel
from ...base.field import Field
from ...base.rule import ROWS_OF_A_CERTAIN_RULE, Rule, rules
from ...base.rule_search import EVIDENCE
from ...stats.formulas import LEAST_VALUES, POWERS, Formula, precision_of, products, step_of, weighted_sums

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.rule_search import RuleSearch
    from ...base.table import Table

# The search for products grows as the cube of the columns, so it sees only so many: the last, where results stand.
_MOST_COLUMNS = 64


@rules.register
class Arithmetic(Rule, tag="formula"):
    priority: ClassVar[int] = 65

    result: str
    operands: list[str]
    #: These three are the `Formula`.
    weights: list[float]
    is_product: bool = False
    constant: float = 0.0
    #: What a product is rounded to, or 0.
    step: Annotated[float, Meta(ge=0)] = 0.0

    def __post_init__(self) -> None:
        if not self.operands or len(self.weights) != len(self.operands):
            raise ValueError("a formula needs one weight for each of its operands")
        if self.is_product and not set(self.weights) <= set(POWERS):
            raise ValueError("a product has a power that is not known")

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        table, names = search.table, search.varying(search.quantities)[-_MOST_COLUMNS:]
        if len(names) < 2:
            return
        columns = np.array([table.amounts(name) for name in names])
        for result, operands, formula in chain(weighted_sums(columns), products(columns, _precision(table, names))):
            step = step_of(table.amounts(names[result])) if formula.is_product else 0.0
            inputs = [names[each] for each in operands]
            rule = cls(names[result], inputs, list(formula.weights), formula.is_product, formula.constant, step)
            if search.allows(rule) and rule._holds(table):
                yield rule

    def _holds(self, table: Table) -> bool:
        """Whether it holds wherever the result has a value, and every operand matters. If so, fills in `support`."""
        rows = np.isfinite(table.amounts(self.result))
        result, *operands = (table.amounts(name)[rows] for name in (self.result, *self.operands))
        if not np.isfinite(self._formula(operands)).all() or self.violations(table).any():
            return False
        # A column of few values rather decides the flags that add up to it.
        if table.field(self.result).distinct < LEAST_VALUES:
            return False
        self.support, precision = int(rows.sum()), _precision(table, [self.result, *self.operands])
        for number, operand in enumerate(operands):
            moved = [*operands[:number], np.roll(operand, len(operand) // 2), *operands[number + 1 :]]
            if self._formula.misses(result, moved, self.step, precision).sum() < EVIDENCE:
                return False
        return True

    @property
    def _formula(self) -> Formula:
        return Formula(self.is_product, self.weights, self.constant)

    @property
    def inputs(self) -> list[str]:
        return self.operands

    @property
    def outputs(self) -> list[str]:
        return [self.result]

    @property
    def sentence(self) -> str:
        return f"{self.result!r} is {self._formula.words(list(map(repr, self.operands)))}."

    def literals(self, kinds: Mapping[str, ColumnModel]) -> dict[str, list[object]]:
        return {self.result: [self.constant]} if self.constant not in (0, 1) else {}

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        amounts = self._formula([draw.quantity(each).amounts(draw.field(each)) for each in self.operands])
        # A row that divides by zero breaks the rule, and so is drawn again.
        return draw.quantity(name).from_amounts(np.where(np.isfinite(amounts), amounts, 0), draw.column(name))

    def is_certain(self, table: Table) -> bool:
        """A factor is known only as exactly as the rounding shows it."""
        return not (self.is_product and self.constant != 1) and self.support >= ROWS_OF_A_CERTAIN_RULE

    def violations(self, table: Table) -> Array:
        result, *operands = map(table.amounts, (self.result, *self.operands))
        return self._formula.misses(result, operands, self.step, _precision(table, [self.result, *self.operands]))


def _precision(table: Table, names: list[str]) -> float:
    return precision_of([table.field(name).column.dtype for name in names])
