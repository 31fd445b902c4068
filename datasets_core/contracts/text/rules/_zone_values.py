"""`ZoneValues`: what a column holds in each zone of its tokens, such as 1 on a token and 0 on padding."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from ....schema.blocks import Array
from ..special_tokens import TokenZones, Zone

#: A constant, "copy" for the token that a label repeats, or "free" for any token.
ZoneValue = int | float | Literal["copy", "free"]
_ZoneNumber = Annotated[int, Meta(ge=0, lt=len(Zone))]


class ZoneValues(Struct, dict=True, array_like=True):
    """A lookup table from a cell's zone and its context to its value.

    The context is a second zone that the rule chooses, such as that of the next cell. `zones` and `context` have the
    shape (cells,) throughout. Pairs that too few rows have are not listed, and a check skips them. A twin gives them
    the value of the most frequent pair with the same context, if the table copies tokens, or else with the same zone.
    """

    #: (zone, context, value), the most frequent first.
    entries: Annotated[list[tuple[_ZoneNumber, _ZoneNumber, ZoneValue]], Meta(min_length=1, max_length=len(Zone) ** 2)]

    @classmethod
    def fit(
        cls, zoned: TokenZones, context: Array, value_of: Callable[[Array], ZoneValue], by_batch: bool, min_rows: int
    ) -> ZoneValues | None:
        """`value_of` gets the indices of the cells of one pair. None if no pair is frequent enough."""
        pairs, entries = zoned.zones * len(Zone) + context, []
        counts = np.bincount(pairs, minlength=len(Zone) ** 2)
        for pair in np.argsort(-counts, kind="stable").tolist():
            zone, other = divmod(pair, len(Zone))
            at = np.flatnonzero(pairs == pair)
            # If batches pad a twin's rows later, a row cannot know where its array, or its padding, will end.
            at_an_edge = other == Zone.OUTSIDE or (zone == Zone.PADDING and other != Zone.PADDING)
            if np.count_nonzero(zoned.cells.count(at)) >= min_rows and not (by_batch and at_an_edge):
                entries.append((zone, other, value_of(at)))
        return cls(entries) if entries else None

    @property
    def copies(self) -> bool:
        return any(value == "copy" for _, _, value in self.entries)

    def is_listed(self, zones: Array, context: Array) -> Array:
        listed = np.zeros((len(Zone), len(Zone)), bool)
        for zone, other, _ in self.entries:
            listed[zone, other] = True
        found: Array = listed[zones, context]
        return found

    def equals(self, value: ZoneValue, zones: Array, context: Array) -> Array:
        """Whether each cell has this value."""
        found: Array = np.array([each == value for _, _, each in self.entries])[self._entry_indices[zones, context]]
        return found

    def constants(self, zones: Array, context: Array) -> Array:
        """Each cell's value, and 0 where that is no constant."""
        constants = np.array([0 if isinstance(value, str) else value for _, _, value in self.entries])
        found: Array = constants[self._entry_indices[zones, context]]
        return found

    @cached_property
    def _entry_indices(self) -> Array:
        """Shape (zones, zones). Each assignment overrides those before it, so the fallbacks come first."""
        indices = np.zeros((len(Zone), len(Zone)), np.intp)
        entries = list(enumerate(self.entries))
        for index, (zone, _, _) in reversed(entries):
            indices[zone] = index
        for index, (zone, other, _) in reversed(entries):
            if self.copies and zone != Zone.PADDING:
                indices[Zone.PADDING + 1 :, other] = index
        for index, (zone, other, _) in entries:
            indices[zone, other] = index
        return indices
