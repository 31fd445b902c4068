"""Position ids: a column that counts along its tokens."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....schema.blocks import Array
from ...base.field import Field
from ...base.rule import Rule, rules
from .. import aligned_columns
from ..kinds.tokens import as_column, tokens_kind
from ..ragged import mode
from ..special_tokens import Id, TokenZones, Zone

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.rule_search import RuleSearch
    from ...base.table import Table


@rules.register
class TokenPositions(Rule, tag="token_positions"):
    priority: ClassVar[int] = 96
    exact: ClassVar[bool] = True

    positions: str
    tokens: str
    first: Id
    #: What stands on padding. None if that is counted too. A check looks only at the tokens.
    on_padding: Id | None = None

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        for each in aligned_columns.companions(search):
            padding = each.values[each.layout.zones == Zone.PADDING]
            on_padding = int(padding[0]) if len(padding) and np.ptp(padding) == 0 else None
            rule = cls(each.name, each.kind.tokens, 0, on_padding, support=len(search.table))
            rule.first = int(mode((each.values - rule._positions(each.layout))[each.layout.zones != Zone.PADDING]))
            if (
                search.allows(rule)
                and not rule.violations(each.table).any()
                and not rule.violations(search.table).any()
            ):
                each.kind.leave_to_a_rule()
                yield rule

    @property
    def inputs(self) -> list[str]:
        return [self.tokens]

    @property
    def outputs(self) -> list[str]:
        return [self.positions]

    @property
    def sentence(self) -> str:
        return f"{self.positions!r} numbers the tokens of {self.tokens!r} from {self.first}."

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        layout = tokens_kind(draw, self.tokens).layout(draw.field(self.tokens))
        return as_column(layout.cells.holding(self._positions(layout)), draw.column(name))

    def violations(self, table: Table) -> Array:
        def fails(layout: TokenZones, columns: list[Array], rows: Array) -> Array:
            return layout.cells.count((columns[0] != self._positions(layout)) & (layout.zones != Zone.PADDING)) > 0

        return aligned_columns.broken(table, self.tokens, [self.positions], fails)

    def _positions(self, layout: TokenZones) -> Array:
        cells, padding = layout.cells, layout.zones == Zone.PADDING
        if self.on_padding is None:
            return cells.places + self.first
        return np.where(padding, self.on_padding, cells.places - cells.leading(padding)[cells.rows] + self.first)
