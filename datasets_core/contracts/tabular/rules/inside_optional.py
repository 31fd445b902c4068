"""A field inside an optional list or dict is missing, or 0, in the rows that lack the list or dict."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....schema.blocks import Array
from ...base.field import Field, flag_of
from ...base.rule import Rule, rules

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.rule_search import RuleSearch
    from ...base.table import Table

_PRESENT = ".present"
# The positions of a longer vector are left to the joint model.
_MOST_FIELDS = 64


@rules.register
class InsideOptional(Rule, tag="inside_optional"):
    """Where the column `present` is false, `field` holds `blank`."""

    priority: ClassVar[int] = 88
    needs_evidence: ClassVar[bool] = False

    field: str
    present: str
    #: Whether it is blank in no other row.
    only_there: bool = False

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        table = search.recording.table
        flags = [name for name in search.scalars if name.endswith(_PRESENT) and table.field(name).values.dtype == bool]
        numbers = [name for name in search.scalars if table.field(name).values.dtype.kind in "biuf"]
        # The innermost first, since it tells most about a field.
        for present in sorted(flags, key=len, reverse=True):
            whole, absent = present.removesuffix(_PRESENT), ~table.field(present).values
            inside = [
                name for name in [*search.flags.values(), *numbers] if name.startswith((f"{whole}.", f"{whole}["))
            ]
            for name in inside[:_MOST_FIELDS]:
                rule = cls(name, present, support=max(int(absent.sum()), 1))
                blank = table.field(name).values == rule.blank
                if name != present and absent.any() and blank[absent].all():
                    rule.only_there = not blank[~absent].any()
                    yield rule

    @property
    def blank(self) -> bool:
        """True for a field that marks missing values, and False, which equals 0, for any other."""
        return self.field.endswith(flag_of(""))

    @property
    def inputs(self) -> list[str]:
        return [self.present]

    @property
    def outputs(self) -> list[str]:
        return [self.field]

    @property
    def replaces(self) -> bool:
        return self.blank and self.only_there

    @property
    def sentence(self) -> str:
        what = f"{self.field.removesuffix(flag_of(''))!r} is missing" if self.blank else f"{self.field!r} is 0"
        return f"{what} {'exactly ' if self.only_there else ''}where {self.present.removesuffix(_PRESENT)!r} is absent."

    def is_certain(self, table: Table) -> bool:
        return False

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        absent: Array = draw.field(self.present).values == 0
        return absent if drawn is None else np.where(absent, self.blank, drawn.values).astype(drawn.values.dtype)

    def violations(self, table: Table) -> Array:
        absent, blank = table.field(self.present).values == 0, table.field(self.field).values == self.blank
        broken: Array = absent != blank if self.only_there else absent & ~blank
        return broken
