"""The labels of a language model: its tokens again, as they stand or shifted, with the ignore index in places."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np
from msgspec.structs import replace

from ....schema.blocks import Array
from ...base.field import Field
from ...base.rule import Rule, rules
from .. import aligned_columns
from ..bigram_model import Share
from ..kinds.tokens import as_column, tokens_kind
from ..lexicon import Ids
from ..ragged import Ragged, mode
from ..special_tokens import Id, TokenZones, Zone
from ..zone_values import Entry, ZoneValues

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.rule_search import RuleSearch
    from ...base.table import Table

_SHIFTS = {0: "", 1: ", one step ahead", -1: ", one step behind"}
# Labels repeat at least this share of the tokens, and this many different ones.
_LEAST_COPIED, _LEAST_DIFFERENT = 0.01, 3
# Beyond the tokens, a value that fewer of the cells have is no constant but the token that the row was cut before.
_CONSTANT = 0.7


@rules.register
class TokenLabels(Rule, tag="token_labels"):
    """The stencil's second zone is that of the token which is copied."""

    priority: ClassVar[int] = 98
    exact: ClassVar[bool] = True

    labels: str
    tokens: str
    shift: Literal[-1, 0, 1]
    stencil: ZoneValues
    ignored: Id | None = None
    #: Where else the ignore index stands: on a row's first tokens, or on several stretches such as a user's turns.
    hides: Literal["prompt", "stretches"] | None = None
    #: A column that gives the length of the prompt, and what must be added to it to count the ignored cells.
    prompt: tuple[str, int] | None = None
    #: Of stretches: the share of the labels that they hide, of first labels, and how often the next is chosen afresh.
    stretches: tuple[Share, Share, Share] = (0.0, 0.0, 0.0)

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        for each in aligned_columns.companions(search):
            if isinstance(each.tokens.lexicon, Ids) and each.values.dtype.kind == "i":
                found = (rule for shift in (0, 1, -1) for rule in cls._candidates(each, shift, search))
                rule = next((rule for rule in found if search.allows(rule) and rule._holds(each, search)), None)
                if rule is not None:
                    each.kind.leave_to_a_rule(rule.ignored if rule.hides else None)
                    yield rule

    @classmethod
    def _candidates(
        cls, each: aligned_columns.Companion, shift: Literal[-1, 0, 1], search: RuleSearch
    ) -> Iterator[TokenLabels]:
        layout, values, source = each.layout, each.values, each.layout.shifted(shift)
        same, inner = values == source.cells.items, layout.in_body & source.in_body
        if np.mean(same[inner]) < _LEAST_COPIED or len(np.unique(values[same & inner])) < _LEAST_DIFFERENT:
            return
        ignored = mode(values[inner & ~same]) if (inner & ~same).any() else each.kind.ignored

        def entry_of(at: Array) -> Entry:
            usual = mode(values[at])
            constant = np.mean(values[at] == usual)
            if source.zones[at[0]] in (Zone.PADDING, Zone.OUTSIDE):
                return int(usual) if constant > _CONSTANT else "free"
            hidden_copies = same[at].any() and np.mean(same[at] | (values[at] == ignored)) >= constant
            return "copy" if hidden_copies and not (usual == ignored and constant == 1) else int(usual)

        stencil = ZoneValues.fit(layout, source.zones, entry_of, each.tokens.widths.by_batch, search.recording.min_rows)
        if stencil is None or not any(entry == "copy" for _, _, entry in stencil.entries):
            return
        plain = cls(each.name, each.kind.tokens, shift, stencil, ignored, support=len(search.table))
        yield plain
        if ignored is not None:
            hidden = plain._hidden(layout, values)
            reach = plain._reach(layout, hidden.leading(hidden.items))
            for name in search.quantities:
                field = each.table.field(name)
                if name in search.recording.sample.fields and field.column.dtype.kind in "iu" and field.distinct > 2:
                    yield replace(
                        plain, hides="prompt", prompt=(name, int(mode(reach - field.values.astype(np.int64))))
                    )
            yield replace(plain, hides="prompt")
            yield replace(plain, hides="stretches", stretches=_stretches(hidden))

    def _holds(self, each: aligned_columns.Companion, search: RuleSearch) -> bool:
        return not any(self.violations(table).any() for table in (each.table.take(slice(50)), search.table))

    @property
    def inputs(self) -> list[str]:
        return [self.tokens, self.prompt[0] if self.prompt else self._part][: 2 if self.hides == "prompt" else 1]

    @property
    def outputs(self) -> list[str]:
        return [self.labels]

    @property
    def sentence(self) -> str:
        entries = {(own, second): entry for own, second, entry in self.stencil.entries}
        on_padding, on_first = (entries.get((zone, zone)) for zone in (Zone.PADDING, Zone.FIRST))
        prompt = f"a prompt as long as {self.prompt[0]!r} says" if self.prompt else "a prompt"
        places = [(on_first, "the first part"), (on_padding, "padding")]
        if self.hides:
            places.insert(0, (self.ignored, prompt if self.hides == "prompt" else "some stretches"))
        but = " and ".join(f"{entry} on {place}" for entry, place in places if isinstance(entry, int))
        return f"{self.labels!r} repeats {self.tokens!r}{_SHIFTS[self.shift]}{f', with {but}' if but else ''}."

    def parts(self, table: Table) -> list[Field]:
        if self.hides != "prompt" or self.prompt:
            return []
        layout = tokens_kind(table, self.tokens).layout(table.field(self.tokens))
        hidden = self._hidden(layout, aligned_columns.values_of(table, self.labels).items)
        return [Field.numbers(self._part, aligned_columns.prompt_shares(hidden.leading(hidden.items), hidden.lengths))]

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        kind, column = tokens_kind(draw, self.tokens), draw.column(name)
        layout = kind.layout(draw.field(self.tokens))
        cells, source = layout.cells, aligned_columns.drawn_neighbours(draw, self.tokens, layout, self.shift)
        copied, free = (self.stencil.where(entry, layout.zones, source.zones) for entry in ("copy", "free"))
        # A pair of zones that no recorded row had may have nothing to copy.
        nothing = copied & (source.zones == Zone.OUTSIDE)
        copied, free = copied & ~nothing, np.flatnonzero(free | nothing)
        labels = np.where(copied, source.cells.items, self.stencil.numbers(layout.zones, source.zones))
        bits = cells.bits(draw.key(name), draw.indices)[free]
        groups = None if draw.groups is None else draw.groups[cells.rows[free]]
        labels[free] = kind.following(cells.items[free], bits, groups, column)
        if self.hides:
            labels[np.flatnonzero(copied)[self._drawn_hidden(layout, copied, draw)]] = self.ignored
        return as_column(cells.holding(labels), column)

    def violations(self, table: Table) -> Array:
        def fails(layout: TokenZones, columns: list[Array], rows: Array) -> Array:
            labels, source = columns[0], layout.shifted(self.shift)
            zones = layout.zones, source.zones
            copied = self.stencil.where("copy", *zones)
            wrong = labels != np.where(copied, source.cells.items, self.stencil.numbers(*zones))
            excused = self.stencil.where("free", *zones) | ~self.stencil.listed(*zones)
            if self.hides == "stretches":
                excused |= copied & (labels == self.ignored)
            elif self.hides and self.prompt:
                prompt = copied & self._within(layout, table.field(self.prompt[0]).values[rows])
                wrong = np.where(prompt, labels != self.ignored, wrong)
            elif self.hides:
                hidden = self._hidden(layout, labels)
                excused[self._copied(layout)] |= hidden.places < hidden.leading(hidden.items)[hidden.rows]
            return layout.cells.count(wrong & ~excused) > 0

        return aligned_columns.broken(table, self.tokens, [self.labels], fails)

    @property
    def _part(self) -> str:
        return f"{self.labels}[prompt]"

    def _copied(self, layout: TokenZones) -> Array:
        seconds = layout.shifted(self.shift).zones
        copied: Array = self.stencil.where("copy", layout.zones, seconds) & (seconds != Zone.OUTSIDE)
        copied &= (layout.zones != Zone.PADDING) | self.stencil.listed(layout.zones, seconds)
        return copied

    def _hidden(self, layout: TokenZones, labels: Array) -> Ragged:
        """For each cell that could hold a copy, whether it holds the ignore index."""
        return layout.cells.holding(labels == self.ignored).where(self._copied(layout))

    def _reach(self, layout: TokenZones, hidden: Array) -> Array:
        """How many of a row's tokens lie up to the last of its first `hidden` copies."""
        tokens = layout.zones != Zone.PADDING
        reach: Array = layout.cells.where(tokens).leading(~self._copied(layout)[tokens]) + hidden
        return reach

    def _within(self, layout: TokenZones, lengths: Array) -> Array:
        assert self.prompt is not None
        before = layout.cells.leading(layout.zones == Zone.PADDING) + lengths.astype(np.int64) + self.prompt[1]
        within: Array = layout.cells.places < before[layout.cells.rows]
        return within

    def _drawn_hidden(self, layout: TokenZones, copied: Array, draw: Draw) -> Array:
        copies = layout.cells.where(copied)
        if self.prompt:
            hidden: Array = self._within(layout, draw.field(self.prompt[0]).values)[copied]
        elif self.hides == "prompt":
            hidden = (
                copies.places
                < aligned_columns.prompt_lengths(draw.field(self._part).values, copies.lengths)[copies.rows]
            )
        else:
            usual, first, afresh = self.stretches
            chosen, choice = (copies.units(draw.key(self.labels, each), draw.indices) for each in ("afresh", "hidden"))
            fresh = (chosen < afresh) | (copies.places == 0)
            latest = np.maximum.accumulate(np.where(fresh, np.arange(len(fresh)), 0))
            hidden = (choice < np.where(copies.places == 0, first, usual))[latest]
        return hidden


def _stretches(hidden: Ragged) -> tuple[float, float, float]:
    """A label that is chosen afresh is hidden with the usual chance, and any other is as the one before it."""
    at = np.flatnonzero(hidden.places > 0)
    before, after = hidden.items[at - 1], hidden.items[at]
    begin, end = (float(each.mean()) if len(each) else 0.0 for each in (after[~before], ~after[before]))
    first = float(hidden.items[hidden.places == 0].mean())
    return round(begin / (begin + end or 1), 3), round(first, 3), round(min(begin + end, 1), 4)
