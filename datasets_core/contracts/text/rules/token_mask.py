"""A column that marks the zones of its tokens: an attention mask, token type ids, or a mask for the loss."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from msgspec import field
from msgspec.structs import replace

from ....schema.blocks import Array
from ...base.field import Field
from ...base.rule import Rule, rules
from ..kinds.tokens import as_column, zones_in
from ..ragged import mode
from ..special_tokens import TokenZones, Zone
from ._aligned_columns import (
    AlignedColumn,
    numeric_cells,
    prompt_lengths,
    prompt_shares,
    shifted_in_twin,
    unexplained_columns,
    violating_rows,
)
from ._zone_values import ZoneValues
from .token_labels import TokenLabels

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.rule_search import RuleSearch
    from ...base.table import Table

_ZONE_NAMES = {
    Zone.START: "start tokens",
    Zone.FIRST: "first part",
    Zone.SEPARATOR: "separator",
    Zone.SECOND: "second part",
    Zone.END: "end tokens",
    Zone.PADDING: "padding",
}


@rules.register
class TokenMask(Rule, tag="token_mask"):
    """A cell's context is the zone of the next cell, since a mask for shifted labels leaves out the last token."""

    priority: ClassVar[int] = 97
    exact: ClassVar[bool] = True

    mask: str
    tokens: str
    zone_values: ZoneValues = field(name="stencil")
    #: A column of labels and its ignore index, if the mask follows those. The context is then `FIRST` where the label
    #: is ignored, and `SECOND` elsewhere.
    labels: tuple[str, int] | None = None
    #: The mask's value on the prompt, if nothing but the mask shows where the prompt ends.
    prompt: int | float | None = None

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        for column in unexplained_columns(search):
            if len(np.unique(column.values)) > len(Zone) or not column.zoned.in_body.any():
                continue
            for rule in cls._candidates(column, search):
                if rule._fit(column, search) and not rule.violations(search.table).any() and search.allows(rule):
                    column.kind.leave_to_a_rule(None if rule.prompt is None else int(rule.prompt))
                    yield rule
                    break

    @classmethod
    def _candidates(cls, column: AlignedColumn, search: RuleSearch) -> Iterator[TokenMask]:
        """The simplest first. Their `zone_values` are still to be fitted."""
        plain = cls(column.name, column.kind.tokens, ZoneValues([]), support=len(search.table))
        yield plain
        for rule in search.rules:
            if isinstance(rule, TokenLabels) and rule.tokens == plain.tokens and rule.ignored is not None:
                yield replace(plain, labels=(rule.labels, rule.ignored))
        first_values = column.values[column.zoned.in_body][column.zoned.body.positions == 0]
        yield replace(plain, prompt=mode(first_values))

    def _fit(self, column: AlignedColumn, search: RuleSearch) -> bool:
        """Set `zone_values`, and say whether there were enough rows for that."""
        columns = [numeric_cells(column.table, name).items for name in self._compared]
        zoned, context = self._zones_and_context(column.zoned, columns)
        by_batch = column.tokens.widths.by_batch and not self.labels
        found = ZoneValues.fit(zoned, context, lambda at: mode(column.values[at]), by_batch, search.recording.min_rows)
        self.zone_values = found or self.zone_values
        return found is not None

    @property
    def inputs(self) -> list[str]:
        return [self.tokens, *self._compared[1:], *([] if self.prompt is None else [self._part])]

    @property
    def outputs(self) -> list[str]:
        return [self.mask]

    @property
    def sentence(self) -> str:
        if self.labels:
            return f"{self.mask!r} marks where {self.labels[0]!r} is {self.labels[1]}."
        by_zone = {zone: value for zone, _, value in reversed(self.zone_values.entries)}
        inside = {value for zone, value in by_zone.items() if zone != Zone.PADDING}
        if len(inside) == 1:
            on_padding = f", and {by_zone[Zone.PADDING]} on its padding" if Zone.PADDING in by_zone else ""
            return f"{self.mask!r} is {inside.pop()} on the tokens of {self.tokens!r}{on_padding}."
        places = ", ".join(f"{by_zone[zone]} on its {words}" for zone, words in _ZONE_NAMES.items() if zone in by_zone)
        return f"{self.mask!r} follows {self.tokens!r}: it is {places}."

    def parts(self, table: Table) -> list[Field]:
        if self.prompt is None:
            return []
        zoned = zones_in(table, self.tokens)
        lengths = self._prompt_lengths(zoned, numeric_cells(table, self.mask).items)
        return [Field.numbers(self._part, prompt_shares(lengths, zoned.body.lengths))]

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        zoned = zones_in(draw, self.tokens)
        if self.prompt is not None:
            zoned = zoned.divided(prompt_lengths(draw.field(self._part).values, zoned.body.lengths))
        if self.labels:
            _, context = self._zones_and_context(zoned, [numeric_cells(draw, self.labels[0]).items])
        else:
            context = shifted_in_twin(draw, self.tokens, zoned, 1).zones
        return as_column(zoned.cells.with_items(self.zone_values.constants(zoned.zones, context)), draw.column(name))

    def violations(self, table: Table) -> Array:
        def wrong_cells(zoned: TokenZones, columns: list[Array], rows: Array) -> Array:
            zoned, context = self._zones_and_context(zoned, columns)
            wrong: Array = columns[0] != self.zone_values.constants(zoned.zones, context)
            return wrong & self.zone_values.is_listed(zoned.zones, context)

        return violating_rows(table, self.tokens, self._compared, wrong_cells)

    @property
    def _compared(self) -> list[str]:
        return [self.mask, self.labels[0]] if self.labels else [self.mask]

    @property
    def _part(self) -> str:
        return f"{self.mask}[prompt]"

    def _prompt_lengths(self, zoned: TokenZones, mask: Array) -> Array:
        return zoned.body.leading(mask[zoned.in_body] == self.prompt)

    def _zones_and_context(self, zoned: TokenZones, columns: list[Array]) -> tuple[TokenZones, Array]:
        """The keys into `zone_values`. `columns` holds the cells of the mask first, and of any labels last."""
        if self.labels:
            return zoned, np.where(columns[-1] == self.labels[1], Zone.FIRST, Zone.SECOND)
        if self.prompt is not None:
            zoned = zoned.divided(self._prompt_lengths(zoned, columns[0]))
        return zoned, zoned.shifted(1).zones
