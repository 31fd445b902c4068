"""The sides of large images are multiples of the factor by which they are resized, since they were cropped so."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....schema.blocks import Array
from ...base.rule import Rule, rules
from .resized import Resized, Side

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.field import Field
    from ...base.rule_search import RuleSearch
    from ...base.table import Table


@rules.register
class Divisible(Rule, tag="divisible"):
    """A number's kind finds such a step by itself only among many different values."""

    priority: ClassVar[int] = Resized.priority - 1
    exact: ClassVar[bool] = True

    side: str
    divisor: Side

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        divisors: dict[str, int] = {}
        resized = [rule for rule in search.rules if isinstance(rule, Resized)]
        for side, factor in ((side, rule.factor or 1) for rule in resized for side in rule.large_sides):
            if not cls(side, factor).violations(search.table).any():
                divisors[side] = math.lcm(divisors.get(side, 1), factor)
        return (cls(side, divisor, support=len(search.table)) for side, divisor in divisors.items())

    @property
    def inputs(self) -> list[str]:
        return []

    @property
    def outputs(self) -> list[str]:
        return [self.side]

    @property
    def replaces(self) -> bool:
        return False

    @property
    def sentence(self) -> str:
        return f"{self.side!r} is a multiple of {self.divisor}."

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        assert drawn is not None
        nearest: Array = np.rint(drawn.values / self.divisor).clip(1) * self.divisor
        return nearest.astype(drawn.values.dtype)

    def violations(self, table: Table) -> Array:
        broken: Array = table.field(self.side).values % self.divisor > 0
        return broken
