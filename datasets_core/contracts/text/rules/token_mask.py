"""A column that marks the zones of its tokens: an attention mask, token type ids, or a mask for the loss."""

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
from ..special_tokens import TokenZones, Zone
from ..zone_values import ZoneValues
from .token_labels import TokenLabels

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.rule_search import RuleSearch
    from ...base.table import Table

_PLACES = {
    Zone.START: "start tokens",
    Zone.FIRST: "first part",
    Zone.SEPARATOR: "separator",
    Zone.SECOND: "second part",
    Zone.END: "end tokens",
    Zone.PADDING: "padding",
}


@rules.register
class TokenMask(Rule, tag="token_mask"):
    """The stencil's second zone is that of the next cell, since a mask for shifted labels leaves out the last token."""

    priority: ClassVar[int] = 97
    exact: ClassVar[bool] = True

    mask: str
    tokens: str
    stencil: ZoneValues
    #: A column of labels and its ignore index. The second zone is then FIRST where that stands, and otherwise SECOND.
    labels: tuple[str, int] | None = None
    #: Where nothing but the mask shows how far a row's first part goes: its value there.
    prompt: int | float | None = None

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        for each in aligned_columns.companions(search):
            body = each.layout.body.holding(each.values[each.layout.in_body])
            if len(np.unique(each.values)) > len(Zone) or not len(body.items):
                continue
            variants: list[tuple[tuple[str, int] | None, float | None]] = [(None, None)]
            for rule in search.rules:
                if isinstance(rule, TokenLabels) and rule.tokens == each.kind.tokens and rule.ignored is not None:
                    variants.append(((rule.labels, rule.ignored), None))
            variants.append((None, mode(body.items[body.places == 0])))
            for labels, prompt in variants:
                found = cls(each.name, each.kind.tokens, ZoneValues([]), labels, prompt, support=len(search.table))
                if found._learns(each, search) and not found.violations(search.table).any() and search.allows(found):
                    each.kind.leave_to_a_rule(None if prompt is None else int(prompt))
                    yield found
                    break

    def _learns(self, each: aligned_columns.Companion, search: RuleSearch) -> bool:
        columns = [aligned_columns.values_of(each.table, name).items for name in self._compared]
        layout, seconds = self._zones(each.layout, columns)
        by_batch = each.tokens.widths.by_batch and not self.labels
        stencil = ZoneValues.fit(layout, seconds, lambda at: mode(each.values[at]), by_batch, search.recording.min_rows)
        self.stencil = stencil or self.stencil
        return stencil is not None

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
        by_zone = {own: entry for own, _, entry in reversed(self.stencil.entries)}
        inside = {entry for zone, entry in by_zone.items() if zone != Zone.PADDING}
        if len(inside) == 1:
            on_padding = f", and {by_zone[Zone.PADDING]} on its padding" if Zone.PADDING in by_zone else ""
            return f"{self.mask!r} is {inside.pop()} on the tokens of {self.tokens!r}{on_padding}."
        places = ", ".join(f"{by_zone[zone]} on its {words}" for zone, words in _PLACES.items() if zone in by_zone)
        return f"{self.mask!r} follows {self.tokens!r}: it is {places}."

    def parts(self, table: Table) -> list[Field]:
        if self.prompt is None:
            return []
        layout = tokens_kind(table, self.tokens).layout(table.field(self.tokens))
        lengths = self._prompts(layout, aligned_columns.values_of(table, self.mask).items)
        return [Field.numbers(self._part, aligned_columns.prompt_shares(lengths, layout.body.lengths))]

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        layout = tokens_kind(draw, self.tokens).layout(draw.field(self.tokens))
        if self.prompt is not None:
            layout = layout.divided(aligned_columns.prompt_lengths(draw.field(self._part).values, layout.body.lengths))
        if self.labels:
            seconds = self._zones(layout, [aligned_columns.values_of(draw, self.labels[0]).items])[1]
        else:
            seconds = aligned_columns.drawn_neighbours(draw, self.tokens, layout, 1).zones
        return as_column(layout.cells.holding(self.stencil.numbers(layout.zones, seconds)), draw.column(name))

    def violations(self, table: Table) -> Array:
        def fails(layout: TokenZones, columns: list[Array], rows: Array) -> Array:
            layout, seconds = self._zones(layout, columns)
            wrong = columns[0] != self.stencil.numbers(layout.zones, seconds)
            return layout.cells.count(wrong & self.stencil.listed(layout.zones, seconds)) > 0

        return aligned_columns.broken(table, self.tokens, self._compared, fails)

    @property
    def _compared(self) -> list[str]:
        return [self.mask, self.labels[0]] if self.labels else [self.mask]

    @property
    def _part(self) -> str:
        return f"{self.mask}[prompt]"

    def _prompts(self, layout: TokenZones, mask: Array) -> Array:
        return layout.body.leading(mask[layout.in_body] == self.prompt)

    def _zones(self, layout: TokenZones, columns: list[Array]) -> tuple[TokenZones, Array]:
        if self.labels:
            return layout, np.where(columns[-1] == self.labels[1], Zone.FIRST, Zone.SECOND)
        if self.prompt is not None:
            layout = layout.divided(self._prompts(layout, columns[0]))
        return layout, layout.shifted(1).zones
