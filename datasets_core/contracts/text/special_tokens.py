"""`SpecialTokens`: the tokens around a row's own, and `TokenZones`: where each of them stands in some rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from ...schema.blocks import Array
from .ragged import Ragged

MOST_FRAME_TOKENS, MOST_DOUBT = 256, 32

Id = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
Ids = Annotated[list[Id], Meta(max_length=MOST_FRAME_TOKENS)]


class Zone(IntEnum):
    """Without a separator, the whole body of a row is its first part."""

    PADDING = 0
    START = 1
    FIRST = 2
    SEPARATOR = 3
    SECOND = 4
    END = 5
    #: What lies next to the first and the last cell of an array.
    OUTSIDE = 6


@dataclass(eq=False)
class TokenZones:
    #: Whole rows, padding included, and the zone of each cell.
    cells: Ragged
    zones: Array

    @cached_property
    def in_body(self) -> Array:
        found: Array = (self.zones == Zone.FIRST) | (self.zones == Zone.SECOND)
        return found

    @cached_property
    def body(self) -> Ragged:
        return self.cells.where(self.in_body)

    @cached_property
    def lengths(self) -> Array:
        """The tokens of each row, but for its padding."""
        return self.cells.count(self.zones != Zone.PADDING)

    def count(self, *zones: Zone) -> Array:
        return self.cells.count(np.isin(self.zones, zones))

    def shifted(self, shift: int) -> TokenZones:
        """What stands `shift` cells further on."""
        inside = (self.cells.places >= -shift) & (self.cells.remaining >= shift)
        zones = np.where(inside, np.roll(self.zones, -shift), Zone.OUTSIDE)
        return TokenZones(self.cells.holding(np.roll(self.cells.items, -shift)), zones)

    def divided(self, firsts: Array) -> TokenZones:
        """With the first `firsts` tokens of each body for its first part, and the others for its second."""
        zones = self.zones.copy()
        zones[self.in_body] = np.where(self.body.places < firsts[self.body.rows], Zone.FIRST, Zone.SECOND)
        return TokenZones(self.cells, zones)


class SpecialTokens(Struct, omit_defaults=True, forbid_unknown_fields=True):
    padding: Id | None = None
    #: Whether the padding stands before the tokens.
    left: bool = False
    start: Ids = []
    #: What stands once in each row, as between a question and its answer.
    separator: Ids = []
    end: Ids = []
    #: Whether a row that fills its array, or has the length `cut_at`, has lost its end.
    cut: bool = False
    cut_at: Annotated[int, Meta(ge=1)] | None = None
    #: Where the padding is a token too: how many of those next to a row's tokens may belong to them.
    doubt: Annotated[int, Meta(ge=0, le=MOST_DOUBT)] = 0

    def read(self, cells: Ragged, spare: int = 0) -> TokenZones:
        """`spare` cells of what looks like padding are taken for tokens."""
        lengths = self.lengths(cells, spare)
        places = cells.places - ((cells.lengths - lengths)[cells.rows] if self.left else 0)
        remaining = lengths[cells.rows] - 1 - places
        zones = np.where((places < 0) | (remaining < 0), Zone.PADDING, Zone.FIRST).astype(np.int8)
        for zone, tokens, distances in ((Zone.START, self.start, places), (Zone.END, self.end[::-1], remaining)):
            at = np.flatnonzero((zones == Zone.FIRST) & (distances < len(tokens)))
            at = at[cells.items[at] == np.array(tokens, np.int64)[distances[at]]]
            zones[at[cells.count(at)[cells.rows[at]] == len(tokens)]] = zone
        if self.separator:
            self._separate(cells, zones)
        return TokenZones(cells, zones)

    def lengths(self, cells: Ragged, spare: int = 0) -> Array:
        if self.padding is None:
            return cells.lengths
        run = (cells.leading if self.left else cells.trailing)(cells.items == self.padding)
        # Some tokenizers pad with their end token, whose first copy then belongs to the row.
        outermost = self.start[:1] if self.left else self.end[-1:]
        lengths: Array = cells.lengths - (run - spare - (outermost == [self.padding])).clip(0)
        return lengths

    def broken(self, cells: Ragged, test: Callable[[TokenZones, Array], Array]) -> Array:
        """The rows that fail `test` however their padding is read. It gets some rows' layout, and their numbers."""
        rows = np.arange(len(cells))
        for spare in range(self.doubt + 1):
            if len(rows):
                rows = rows[test(self.read(cells.take(rows), spare), rows)]
        broken = np.zeros(len(cells), bool)
        broken[rows] = True
        return broken

    def body_lengths(self, lengths: Array) -> Array:
        """Of rows that have `lengths` tokens in all."""
        bodies: Array = lengths - len(self.start) - len(self.separator) - self._end_lengths(lengths)
        return bodies

    def around(self, bodies: Ragged, firsts: Array, lengths: Array, widths: Array) -> Ragged:
        """The inverse of `read`. `firsts` tokens of each body stand before the separator."""
        padding, never = widths - lengths, np.zeros(len(bodies), np.int64)
        sizes = [
            (Zone.PADDING, padding if self.left else never),
            (Zone.START, never + len(self.start)),
            (Zone.FIRST, firsts),
            (Zone.SEPARATOR, never + len(self.separator)),
            (Zone.FIRST, bodies.lengths - firsts),
            (Zone.END, self._end_lengths(lengths)),
            (Zone.PADDING, never if self.left else padding),
        ]
        zones = np.tile([zone for zone, _ in sizes], len(bodies)).repeat(np.array([n for _, n in sizes]).T.ravel())
        items = np.full(len(zones), self.padding or 0, np.int64)
        items[zones == Zone.FIRST] = bodies.items
        for zone, tokens in ((Zone.START, self.start), (Zone.SEPARATOR, self.separator), (Zone.END, self.end)):
            at = np.flatnonzero(zones == zone)
            items[at] = np.array(tokens, np.int64)[np.arange(len(at)) % max(len(tokens), 1)]
        return Ragged(items, widths)

    def _end_lengths(self, lengths: Array) -> Array:
        return np.where(lengths == (self.cut_at if self.cut else -1), 0, len(self.end))

    def _separate(self, cells: Ragged, zones: Array) -> None:
        size = len(self.separator)
        at = np.flatnonzero((zones == Zone.FIRST) & (cells.remaining >= size - 1))
        for offset, token in enumerate(self.separator):
            at = at[(cells.items[at + offset] == token) & (zones[at + offset] == Zone.FIRST)]
        found = np.zeros(len(zones), bool)
        found[at] = True
        beyond = cells.places - cells.leading(~found)[cells.rows]
        zones[(zones == Zone.FIRST) & (beyond >= size)] = Zone.SECOND
        zones[(beyond >= 0) & (beyond < size)] = Zone.SEPARATOR
