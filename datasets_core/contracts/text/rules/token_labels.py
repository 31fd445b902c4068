"""The labels of a language model: its tokens again, as they stand or shifted, with the ignore index in places."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np
from msgspec import field
from msgspec.structs import replace

from ....schema.blocks import Array
from ...base.column_model import ColumnModel
from ...base.field import Field
from ...base.rule import Rule, rules
from ..kinds.tokens import as_column, tokens_kind, zones_in
from ..lexicon import IdLexicon
from ..ragged import Ragged, mode
from ..sparse_counts import Probability
from ..special_tokens import Id, TokenZones, Zone
from ._aligned_columns import (
    AlignedColumn,
    numeric_cells,
    prompt_lengths,
    prompt_shares,
    shifted_in_twin,
    unexplained_columns,
    violating_rows,
)
from ._zone_values import ZoneValue, ZoneValues

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.rule_search import RuleSearch
    from ...base.table import Table

Shift = Literal[-1, 0, 1]

_SHIFTS: dict[Shift, str] = {0: "", 1: ", one step ahead", -1: ", one step behind"}
# Labels repeat at least this share of the tokens, and this many distinct ones.
_MIN_COPIED_SHARE, _MIN_DISTINCT_COPIED = 0.01, 3
# A label with no token to copy is a constant if this share of such cells agree. Otherwise it is the token before which
# the row was truncated.
_MIN_CONSTANT_SHARE = 0.7
# A candidate is tried on a few rows first, since most fail there.
_QUICK_TRIAL_ROWS = 50


@rules.register
class TokenLabels(Rule, tag="token_labels"):
    """A cell's context is the zone of the token that it would copy."""

    priority: ClassVar[int] = 98
    exact: ClassVar[bool] = True

    labels: str
    tokens: str
    shift: Shift
    zone_values: ZoneValues = field(name="stencil")
    #: The ignore index of the loss.
    ignored: Id | None = None
    #: Which copies the ignore index replaces: a row's first, or several stretches such as a user's turns.
    masked: Literal["prompt", "stretches"] | None = field(name="hides", default=None)
    #: A column that gives the length of the prompt, and the offset from it to the number of ignored cells.
    prompt: tuple[str, int] | None = None
    #: The two-state Markov chain that draws the stretches. See `_fit_stretches`.
    stretches: tuple[Probability, Probability, Probability] = (0.0, 0.0, 0.0)

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        for column in unexplained_columns(search):
            if not isinstance(column.tokens.lexicon, IdLexicon) or column.values.dtype.kind != "i":
                continue
            trials = column.table.take(slice(_QUICK_TRIAL_ROWS)), search.table
            for rule in (rule for shift in _SHIFTS for rule in cls._candidates(column, shift, search)):
                if search.allows(rule) and not any(rule.violations(rows).any() for rows in trials):
                    column.kind.leave_to_a_rule(rule.ignored if rule.masked else None)
                    yield rule
                    break

    @classmethod
    def _candidates(cls, column: AlignedColumn, shift: Shift, search: RuleSearch) -> Iterator[TokenLabels]:
        """The rules with this shift that might hold, the strictest first."""
        zoned, values, source = column.zoned, column.values, column.zoned.shifted(shift)
        same, inner = values == source.cells.items, zoned.in_body & source.in_body
        # No cell is inner if every body is a single token.
        if len(np.unique(values[same & inner])) < _MIN_DISTINCT_COPIED or np.mean(same[inner]) < _MIN_COPIED_SHARE:
            return
        ignored = mode(values[inner & ~same]) if (inner & ~same).any() else column.kind.ignored

        def value_of(at: Array) -> ZoneValue:
            usual = mode(values[at])
            usual_share = np.mean(values[at] == usual)
            if source.zones[at[0]] in (Zone.PADDING, Zone.OUTSIDE):
                return int(usual) if usual_share > _MIN_CONSTANT_SHARE else "free"
            always_ignored = usual == ignored and usual_share == 1
            copied_or_ignored = np.mean(same[at] | (values[at] == ignored))
            return "copy" if same[at].any() and copied_or_ignored >= usual_share and not always_ignored else int(usual)

        by_batch, min_rows = column.tokens.widths.by_batch, search.recording.min_rows
        zone_values = ZoneValues.fit(zoned, source.zones, value_of, by_batch, min_rows)
        if zone_values is None or not zone_values.copies:
            return
        plain = cls(column.name, column.kind.tokens, shift, zone_values, ignored, support=len(search.table))
        yield plain
        if ignored is None:
            return
        is_ignored = plain._ignored_copies(zoned, values)
        prompt_ends = plain._first_copies(zoned) + is_ignored.leading(is_ignored.items)
        for name in search.quantities:
            lengths = column.table.field(name)
            if name in search.recording.sample.fields and lengths.column.dtype.kind in "iu" and lengths.distinct > 2:
                offset = int(mode(prompt_ends - lengths.values.astype(np.int64)))
                yield replace(plain, masked="prompt", prompt=(name, offset))
        yield replace(plain, masked="prompt")
        yield replace(plain, masked="stretches", stretches=_fit_stretches(is_ignored))

    @property
    def inputs(self) -> list[str]:
        if self.masked != "prompt":
            return [self.tokens]
        return [self.tokens, self.prompt[0] if self.prompt else self._part]

    @property
    def outputs(self) -> list[str]:
        return [self.labels]

    @property
    def sentence(self) -> str:
        values = {(zone, context): value for zone, context, value in self.zone_values.entries}
        on_padding, on_first = (values.get((zone, zone)) for zone in (Zone.PADDING, Zone.FIRST))
        prompt = f"a prompt as long as {self.prompt[0]!r} says" if self.prompt else "a prompt"
        places = [(on_first, "the first part"), (on_padding, "padding")]
        if self.masked:
            places.insert(0, (self.ignored, prompt if self.masked == "prompt" else "some stretches"))
        but = " and ".join(f"{value} on {place}" for value, place in places if isinstance(value, int))
        return f"{self.labels!r} repeats {self.tokens!r}{_SHIFTS[self.shift]}{f', with {but}' if but else ''}."

    def parts(self, table: Table) -> list[Field]:
        if self.masked != "prompt" or self.prompt:
            return []
        ignored = self._ignored_copies(zones_in(table, self.tokens), numeric_cells(table, self.labels).items)
        return [Field.numbers(self._part, prompt_shares(ignored.leading(ignored.items), ignored.lengths))]

    def literals(self, kinds: Mapping[str, ColumnModel]) -> dict[str, list[object]]:
        return {} if self.ignored is None else {self.labels: [self.ignored]}

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        column, zoned = draw.column(name), zones_in(draw, self.tokens)
        cells, source = zoned.cells, shifted_in_twin(draw, self.tokens, zoned, self.shift)
        copied, free = (self.zone_values.equals(value, zoned.zones, source.zones) for value in ("copy", "free"))
        # A pair of zones that no recorded row had may have nothing to copy.
        no_source = copied & (source.zones == Zone.OUTSIDE)
        copied, free = copied & ~no_source, np.flatnonzero(free | no_source)
        labels = np.where(copied, source.cells.items, self.zone_values.constants(zoned.zones, source.zones))
        bits = cells.bits(draw.key(name), draw.indices)[free]
        groups = None if draw.groups is None else draw.groups[cells.rows[free]]
        labels[free] = tokens_kind(draw, self.tokens).draw_next(cells.items[free], bits, groups, column)
        if self.masked:
            labels[np.flatnonzero(copied)[self._draw_ignored(zoned, copied, draw)]] = self.ignored
        return as_column(cells.with_items(labels), column)

    def violations(self, table: Table) -> Array:
        def wrong_cells(zoned: TokenZones, columns: list[Array], rows: Array) -> Array:
            labels, source = columns[0], zoned.shifted(self.shift)
            keys = zoned.zones, source.zones
            copied = self.zone_values.equals("copy", *keys)
            wrong: Array = labels != np.where(copied, source.cells.items, self.zone_values.constants(*keys))
            excused = self.zone_values.equals("free", *keys) | ~self.zone_values.is_listed(*keys)
            if self.masked == "stretches":
                excused |= copied & (labels == self.ignored)
            elif self.masked and self.prompt:
                in_prompt = copied & self._in_prompt(zoned, table.field(self.prompt[0]).values[rows])
                wrong = np.where(in_prompt, labels != self.ignored, wrong)
            elif self.masked:
                ignored = self._ignored_copies(zoned, labels)
                excused[self._is_copy(zoned)] |= ignored.positions < ignored.leading(ignored.items)[ignored.rows]
            return wrong & ~excused

        return violating_rows(table, self.tokens, [self.labels], wrong_cells)

    @property
    def _part(self) -> str:
        return f"{self.labels}[prompt]"

    def _is_copy(self, zoned: TokenZones) -> Array:
        """A mask, shape (cells,), of the labels that copy a token unless they are ignored."""
        context = zoned.shifted(self.shift).zones
        copied: Array = self.zone_values.equals("copy", zoned.zones, context) & (context != Zone.OUTSIDE)
        copied &= ~zoned.is_padding | self.zone_values.is_listed(zoned.zones, context)
        return copied

    def _ignored_copies(self, zoned: TokenZones, labels: Array) -> Ragged:
        """For each cell of `_is_copy`, whether its label is the ignore index. `labels` has the shape (cells,)."""
        return zoned.cells.with_items(labels == self.ignored).where(self._is_copy(zoned))

    def _first_copies(self, zoned: TokenZones) -> Array:
        """For each row, how many tokens stand before its first cell of `_is_copy`."""
        return zoned.cells.where(~zoned.is_padding).leading(~self._is_copy(zoned)[~zoned.is_padding])

    def _in_prompt(self, zoned: TokenZones, lengths: Array) -> Array:
        """A mask of shape (cells,), from the values of the `prompt` column, shape (rows,)."""
        assert self.prompt is not None
        ends = zoned.cells.leading(zoned.is_padding) + lengths.astype(np.int64) + self.prompt[1]
        inside: Array = zoned.cells.positions < ends[zoned.cells.rows]
        return inside

    def _draw_ignored(self, zoned: TokenZones, copied: Array, draw: Draw) -> Array:
        """For each cell where the mask `copied` is true, whether a twin has the ignore index there."""
        copies = zoned.cells.where(copied)
        if self.prompt:
            ignored: Array = self._in_prompt(zoned, draw.field(self.prompt[0]).values)[copied]
        elif self.masked == "prompt":
            ignored = copies.positions < prompt_lengths(draw.field(self._part).values, copies.lengths)[copies.rows]
        else:
            stationary, initial, redraw = self.stretches
            is_first = copies.positions == 0
            is_redrawn = is_first | (copies.uniforms(draw.key(self.labels, "afresh"), draw.indices) < redraw)
            states = copies.uniforms(draw.key(self.labels, "hidden"), draw.indices)
            states = states < np.where(is_first, initial, stationary)
            last_redrawn = np.maximum.accumulate(np.where(is_redrawn, np.arange(len(states)), 0))
            ignored = states[last_redrawn]
        return ignored


def _fit_stretches(ignored: Ragged) -> tuple[float, float, float]:
    """A two-state Markov chain for rows of booleans, in a form that can be drawn without a loop.

    Returns the stationary probability of true, its probability at a row's start, and the probability that an item is
    redrawn from the stationary distribution. Any other item repeats the one before it.
    """
    at = np.flatnonzero(ignored.positions > 0)
    before, after = ignored.items[at - 1], ignored.items[at]
    enter, leave = (float(changes.mean()) if len(changes) else 0.0 for changes in (after[~before], ~after[before]))
    initial = float(ignored.items[ignored.positions == 0].mean())
    return round(enter / (enter + leave or 1), 3), round(initial, 3), round(min(enter + leave, 1), 4)
