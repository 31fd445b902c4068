"""`ZoneValues`: what a column holds in each zone of its tokens, such as 1 on a token and 0 on padding."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from ...schema.blocks import Array
from .special_tokens import TokenZones, Zone

#: A number stands for itself. "copy" is the token, and "free" any token.
Entry = int | float | Literal["copy", "free"]
ZoneNumber = Annotated[int, Meta(ge=0, lt=len(Zone))]


class ZoneValues(Struct, dict=True, array_like=True):
    """A cell's entry depends on its own zone and on a second one, such as that of the next cell.

    Pairs of zones that too few rows have are not listed. A check leaves them out, and a twin treats them as the
    most common listed pair that has the same second zone, if the stencil copies, or else the same own zone.
    """

    #: The most common first.
    entries: Annotated[list[tuple[ZoneNumber, ZoneNumber, Entry]], Meta(min_length=1, max_length=len(Zone) ** 2)]

    @classmethod
    def fit(
        cls, layout: TokenZones, seconds: Array, entry_of: Callable[[Array], Entry], by_batch: bool, min_rows: int
    ) -> ZoneValues | None:
        """`entry_of` gets the numbers of the cells that have one pair of zones."""
        pairs, entries = layout.zones * len(Zone) + seconds, []
        counts = np.bincount(pairs, minlength=len(Zone) ** 2)
        for pair in np.argsort(-counts, kind="stable").tolist():
            (own, second), at = divmod(pair, len(Zone)), np.flatnonzero(pairs == pair)
            # Where batches pad a twin's rows, those cannot know what will stand at the edge of an array or of padding.
            edge = second == Zone.OUTSIDE or (own == Zone.PADDING and second != Zone.PADDING)
            if np.count_nonzero(layout.cells.count(at)) >= min_rows and not (by_batch and edge):
                entries.append((own, second, entry_of(at)))
        return cls(entries) if entries else None

    def listed(self, owns: Array, seconds: Array) -> Array:
        listed: Array = self._tables[0][owns, seconds]
        return listed

    def where(self, entry: Entry, owns: Array, seconds: Array) -> Array:
        found: Array = np.array([each == entry for _, _, each in self.entries])[self._tables[1][owns, seconds]]
        return found

    def numbers(self, owns: Array, seconds: Array) -> Array:
        """0 where the entry is no number."""
        numbers = np.array([0 if isinstance(entry, str) else entry for _, _, entry in self.entries])
        found: Array = numbers[self._tables[1][owns, seconds]]
        return found

    @cached_property
    def _tables(self) -> tuple[Array, Array]:
        """For each pair of zones: whether it is listed, and the place of the entry that it gets."""
        listed, places = np.zeros((len(Zone), len(Zone)), bool), np.zeros((len(Zone), len(Zone)), np.intp)
        copies = any(entry == "copy" for _, _, entry in self.entries)
        for place, (own, _, _) in reversed(list(enumerate(self.entries))):
            places[own] = place
        for place, (own, second, _) in reversed(list(enumerate(self.entries))) if copies else ():
            if own != Zone.PADDING:
                places[Zone.PADDING + 1 :, second] = place
        for place, (own, second, _) in enumerate(self.entries):
            listed[own, second], places[own, second] = True, place
        return listed, places
