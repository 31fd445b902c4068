"""Position ids: a column that counts along its tokens."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....schema.blocks import Array
from ...base.field import Field
from ...base.rule import Rule, rules
from ..kinds.tokens import as_column, zones_in
from ..ragged import mode
from ..special_tokens import Id, TokenZones
from ._aligned_columns import unexplained_columns, violating_rows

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
    #: The position id of a row's first token.
    first: Id
    #: What stands on padding. None if that is counted too. A check looks only at the tokens.
    on_padding: Id | None = None

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        for column in unexplained_columns(search):
            zoned, padding = column.zoned, column.values[column.zoned.is_padding]
            on_padding = int(padding[0]) if len(padding) and np.ptp(padding) == 0 else None
            rule = cls(column.name, column.kind.tokens, 0, on_padding, support=len(search.table))
            rule.first = int(mode((column.values - rule._position_ids(zoned))[~zoned.is_padding]))
            if search.allows(rule) and not any(rule.violations(rows).any() for rows in (column.table, search.table)):
                column.kind.leave_to_a_rule()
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
        zoned = zones_in(draw, self.tokens)
        return as_column(zoned.cells.with_items(self._position_ids(zoned)), draw.column(name))

    def violations(self, table: Table) -> Array:
        def wrong_cells(zoned: TokenZones, columns: list[Array], rows: Array) -> Array:
            wrong: Array = (columns[0] != self._position_ids(zoned)) & ~zoned.is_padding
            return wrong

        return violating_rows(table, self.tokens, [self.positions], wrong_cells)

    def _position_ids(self, zoned: TokenZones) -> Array:
        """Shape (cells,)."""
        cells = zoned.cells
        if self.on_padding is None:
            return cells.positions + self.first
        left_padding = cells.leading(zoned.is_padding)[cells.rows]
        return np.where(zoned.is_padding, self.on_padding, cells.positions - left_padding + self.first)
