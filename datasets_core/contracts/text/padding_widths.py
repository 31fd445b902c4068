"""`PaddingWidths`: how far rows of tokens are padded, where not all to one width."""

from __future__ import annotations

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from ...schema.blocks import Array
from ...schema.spec import Column
from .ragged import most_common
from .special_tokens import TokenZones

_MOST_WIDTHS = 64

Width = Annotated[int, Meta(ge=1, le=1 << 22)]


class PaddingWidths(Struct, omit_defaults=True, forbid_unknown_fields=True):
    #: Whether a row is padded to the longest of its batch. A twin's is then left to its own batch to pad.
    by_batch: bool = False
    #: Every width is a multiple of this.
    step: Width = 1
    #: Without batches: the common widths, rising, and whether a row has the least of them that holds it.
    usual: Annotated[list[Width], Meta(max_length=_MOST_WIDTHS)] = []
    snug: bool = False

    @classmethod
    def fit(cls, layout: TokenZones, column: Column, batched: bool, min_rows: int) -> PaddingWidths:
        widths = layout.cells.lengths
        if not column.variable or (layout.lengths == widths).all():
            return cls()
        # A few widths share a factor by chance, but then no row fills its array, as the longest of a batch does.
        step = int(np.gcd.reduce(widths))
        rounded_up = len(set(widths.tolist())) > 1 and not set(widths.tolist()) <= set(layout.lengths.tolist())
        found = cls(batched, step if rounded_up or len(set(widths.tolist())) > 4 else 1)
        if not batched:
            found.usual = sorted(
                most_common(widths[widths > 0], np.flatnonzero(widths), min_rows, _MOST_WIDTHS).tolist()
            )
            found.snug = bool(np.mean(found.draw(layout.lengths, column, np.zeros(len(widths))) == widths) > 0.9)
        return found

    def draw(self, lengths: Array, column: Column, units: Array) -> Array:
        if isinstance(column.shape[0], int):
            return np.full(len(lengths), column.shape[0])
        least = np.searchsorted(self.usual, lengths)
        chosen = least if self.snug else least + (units * (len(self.usual) - least)).astype(np.intp)
        widths: Array = np.maximum(np.array([*self.usual, 0])[chosen], -(-lengths // self.step) * self.step)
        return widths
