"""`PaddingWidths`: the widths to which rows of tokens are padded, if not all to one."""

from __future__ import annotations

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct, field

from ...schema.blocks import Array
from ...schema.spec import Column
from .ragged import most_frequent
from .special_tokens import TokenZones

_MAX_BUCKETS = 64

Width = Annotated[int, Meta(ge=1, le=1 << 22)]


class PaddingWidths(Struct, omit_defaults=True, forbid_unknown_fields=True):
    #: Whether a row is padded to the longest of its batch. A twin's row is then left for its own batch to pad.
    by_batch: bool = False
    multiple_of: Width = field(name="step", default=1)
    #: Without batches: the frequent widths, rising, and whether a row gets the smallest of them that holds it.
    buckets: Annotated[list[Width], Meta(max_length=_MAX_BUCKETS)] = field(name="usual", default_factory=list)
    smallest_bucket: bool = field(name="snug", default=False)

    @classmethod
    def fit(cls, zoned: TokenZones, column: Column, batched: bool, min_rows: int) -> PaddingWidths:
        widths = zoned.cells.lengths
        if not column.variable or (zoned.lengths == widths).all():
            return cls()
        # A few widths may share a factor by chance. It counts if some width is no row's length, and so was rounded up.
        distinct = set(widths.tolist())
        rounded_up = len(distinct) > 1 and not distinct <= set(zoned.lengths.tolist())
        found = cls(batched, int(np.gcd.reduce(widths)) if rounded_up or len(distinct) > 4 else 1)
        if not batched:
            rows = np.flatnonzero(widths)
            found.buckets = sorted(most_frequent(widths[rows], rows, min_rows, _MAX_BUCKETS).tolist())
            smallest = found.draw(zoned.lengths, column, np.zeros(len(widths)))
            found.smallest_bucket = bool(np.mean(smallest == widths) > 0.9)
        return found

    def draw(self, lengths: Array, column: Column, uniforms: Array) -> Array:
        """A width for each row of `lengths` tokens. All arrays have the shape (rows,)."""
        if isinstance(column.shape[0], int):
            return np.full(len(lengths), column.shape[0])
        bucket = np.searchsorted(self.buckets, lengths)
        if not self.smallest_bucket:
            bucket = bucket + (uniforms * (len(self.buckets) - bucket)).astype(np.intp)
        rounded_up = -(-lengths // self.multiple_of) * self.multiple_of
        widths: Array = np.maximum(np.array([*self.buckets, 0])[bucket], rounded_up)
        return widths
