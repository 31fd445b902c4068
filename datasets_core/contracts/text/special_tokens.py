"""`SpecialTokens`: the padding, start, separator and end tokens of a column. `TokenZones`: where they stand.

A *cell* is one entry of a row's array, padding included. The *body* of a row is its tokens without the special ones.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct, field

from ...schema.blocks import Array
from .ragged import Ragged

MAX_SPECIAL_TOKENS, MAX_AMBIGUOUS_PADDING = 256, 32

Id = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
_Ids = Annotated[list[Id], Meta(max_length=MAX_SPECIAL_TOKENS)]


class Zone(IntEnum):
    """The part of a row that a cell belongs to. Without a separator, the whole body is `FIRST`."""

    PADDING = 0
    START = 1
    FIRST = 2
    SEPARATOR = 3
    SECOND = 4
    END = 5
    #: Before the first cell, or after the last. Only `TokenZones.shifted` gives it.
    OUTSIDE = 6


@dataclass(eq=False)
class TokenZones:
    cells: Ragged
    #: The `Zone` of each cell, shape (cells,).
    zones: Array

    @cached_property
    def in_body(self) -> Array:
        """A mask of shape (cells,)."""
        found: Array = (self.zones == Zone.FIRST) | (self.zones == Zone.SECOND)
        return found

    @cached_property
    def is_padding(self) -> Array:
        """A mask of shape (cells,)."""
        found: Array = self.zones == Zone.PADDING
        return found

    @cached_property
    def body(self) -> Ragged:
        return self.cells.where(self.in_body)

    @cached_property
    def lengths(self) -> Array:
        """The length of each row without its padding."""
        return self.cells.count(~self.is_padding)

    def count(self, zone: Zone) -> Array:
        """For each row, its number of cells in the zone."""
        return self.cells.count(self.zones == zone)

    def shifted(self, shift: int) -> TokenZones:
        """For each cell, the token and the zone that stand `shift` cells further on."""
        inside = (self.cells.positions >= -shift) & (self.cells.remaining >= shift)
        zones = np.where(inside, np.roll(self.zones, -shift), Zone.OUTSIDE)
        return TokenZones(self.cells.with_items(np.roll(self.cells.items, -shift)), zones)

    def divided(self, first_lengths: Array) -> TokenZones:
        """With each body divided anew into `FIRST` and `SECOND`, after `first_lengths` tokens, shape (rows,)."""
        zones = self.zones.copy()
        zones[self.in_body] = np.where(self.body.positions < first_lengths[self.body.rows], Zone.FIRST, Zone.SECOND)
        return TokenZones(self.cells, zones)


class SpecialTokens(Struct, omit_defaults=True, forbid_unknown_fields=True):
    padding: Id | None = None
    #: Whether the padding stands before the tokens.
    left: bool = False
    start: _Ids = []
    #: What stands once in each row, as between a question and its answer.
    separator: _Ids = []
    end: _Ids = []
    #: Whether a row that fills its array, or has the length `truncated_at`, lacks the end tokens.
    truncated: bool = field(name="cut", default=False)
    truncated_at: Annotated[int, Meta(ge=1)] | None = field(name="cut_at", default=None)
    #: If the padding id also occurs in bodies: how many cells of what looks like padding may be the row's own tokens.
    ambiguous_padding: Annotated[int, Meta(ge=0, le=MAX_AMBIGUOUS_PADDING)] = field(name="doubt", default=0)

    @property
    def ids(self) -> list[int]:
        """The distinct special ids, rising."""
        padding = [] if self.padding is None else [self.padding]
        return sorted({*padding, *self.start, *self.separator, *self.end})

    def read(self, cells: Ragged, spare: int = 0) -> TokenZones:
        """Find the zone of each cell. The innermost `spare` cells of each row's padding are taken for tokens."""
        lengths = self.lengths(cells, spare)
        from_start = cells.positions - ((cells.lengths - lengths)[cells.rows] if self.left else 0)
        from_end = lengths[cells.rows] - 1 - from_start
        zones = np.where((from_start < 0) | (from_end < 0), Zone.PADDING, Zone.FIRST).astype(np.int8)
        for zone, tokens, distances in ((Zone.START, self.start, from_start), (Zone.END, self.end[::-1], from_end)):
            near = np.flatnonzero((zones == Zone.FIRST) & (distances < len(tokens)))
            matching = near[cells.items[near] == np.array(tokens, np.int64)[distances[near]]]
            row_has_all = cells.count(matching) == len(tokens)
            zones[matching[row_has_all[cells.rows[matching]]]] = zone
        if self.separator:
            self._mark_separator(cells, zones)
        return TokenZones(cells, zones)

    def lengths(self, cells: Ragged, spare: int = 0) -> Array:
        """The length of each row without its padding. `spare` is as in `read`."""
        if self.padding is None:
            return cells.lengths
        run = (cells.leading if self.left else cells.trailing)(cells.items == self.padding)
        # Some tokenizers pad with their end token, whose first copy then belongs to the row.
        outermost = self.start[:1] if self.left else self.end[-1:]
        if outermost == [self.padding]:
            spare += 1
        lengths: Array = cells.lengths - (run - spare).clip(0)
        return lengths

    def is_full(self, zoned: TokenZones) -> Array:
        """Whether each row is so long that it may have been truncated."""
        fills_its_array = (zoned.lengths == zoned.cells.lengths) & (self.padding is not None)
        full: Array = fills_its_array | (zoned.lengths == self.truncated_at)
        return full

    def failing_rows(self, cells: Ragged, fails: Callable[[TokenZones, Array], Array]) -> Array:
        """A mask of the rows that fail a test under every reading of their ambiguous padding.

        `fails` gets the zones of some rows and those rows' indices, and returns a mask of them.
        """
        rows = np.arange(len(cells))
        for spare in range(self.ambiguous_padding + 1):
            if len(rows):
                rows = rows[fails(self.read(cells.take(rows), spare), rows)]
        return np.isin(np.arange(len(cells)), rows)

    def body_lengths(self, lengths: Array) -> Array:
        """The body's length in rows that have `lengths` tokens without padding."""
        bodies: Array = lengths - len(self.start) - len(self.separator) - self._end_lengths(lengths)
        return bodies

    def add_to(self, bodies: Ragged, first_lengths: Array, lengths: Array, widths: Array) -> Ragged:
        """The inverse of `read`: the cells of rows with these bodies.

        The arrays have the shape (rows,), and count the body's tokens before the separator, all tokens, and all cells.
        """
        padding, zeros = widths - lengths, np.zeros(len(bodies), np.int64)
        runs = [
            (Zone.PADDING, padding if self.left else zeros),
            (Zone.START, zeros + len(self.start)),
            (Zone.FIRST, first_lengths),
            (Zone.SEPARATOR, zeros + len(self.separator)),
            (Zone.FIRST, bodies.lengths - first_lengths),
            (Zone.END, self._end_lengths(lengths)),
            (Zone.PADDING, zeros if self.left else padding),
        ]
        run_lengths = np.column_stack([counts for _, counts in runs])
        zones = np.tile([zone for zone, _ in runs], len(bodies)).repeat(run_lengths.ravel())
        items = np.full(len(zones), self.padding or 0, np.int64)
        items[zones == Zone.FIRST] = bodies.items
        for zone, tokens in ((Zone.START, self.start), (Zone.SEPARATOR, self.separator), (Zone.END, self.end)):
            at = np.flatnonzero(zones == zone)
            items[at] = np.array(tokens, np.int64)[np.arange(len(at)) % max(len(tokens), 1)]
        return Ragged(items, widths)

    def _end_lengths(self, lengths: Array) -> Array:
        return np.where(lengths == (self.truncated_at if self.truncated else -1), 0, len(self.end))

    def _mark_separator(self, cells: Ragged, zones: Array) -> None:
        """In place: the first match of the separator in each body becomes `SEPARATOR`, and what follows `SECOND`."""
        size = len(self.separator)
        matches = np.flatnonzero((zones == Zone.FIRST) & (cells.remaining >= size - 1))
        for offset, token in enumerate(self.separator):
            matches = matches[(cells.items[matches + offset] == token) & (zones[matches + offset] == Zone.FIRST)]
        is_match = np.zeros(len(zones), bool)
        is_match[matches] = True
        offsets = cells.positions - cells.leading(~is_match)[cells.rows]
        zones[(zones == Zone.FIRST) & (offsets >= size)] = Zone.SECOND
        zones[(offsets >= 0) & (offsets < size)] = Zone.SEPARATOR
