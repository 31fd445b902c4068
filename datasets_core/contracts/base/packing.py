"""`Packing`: how the samples that a contract describes lie in the rows of the data.

A label of shape (1,) is a single value in an array. A row with a label of shape (1000,) and features of shape
(39000,) is 1,000 samples. Recording and checks unpack such rows, and a twin packs its samples again.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from ...schema import blocks
from ...schema.blocks import Array, Block
from ...schema.spec import Column, Spec
from .field import Field, Totals

MOST_SAMPLES = 1 << 20
Length = Annotated[int, Meta(ge=1, le=1 << 30)]


class Packing(Struct, frozen=True, forbid_unknown_fields=True):
    #: The samples in one row.
    samples: Annotated[int, Meta(ge=1, le=MOST_SAMPLES)] = 1
    #: The shape of one row, for each column that is packed.
    shapes: dict[str, tuple[Length, ...]] = {}

    def __post_init__(self) -> None:
        if not all(self.can_hold(shape, self.samples) for shape in self.shapes.values()):
            raise ValueError(f"a packed column's shape does not hold {self.samples} samples")

    @staticmethod
    def can_hold(shape: tuple[int, ...], samples: int) -> bool:
        """Whether a row of this shape is so many samples: one after another, or along its first axis."""
        return bool(shape) and all(shape) and (shape[0] % samples == 0 if len(shape) == 1 else shape[0] == samples)

    def sample_shape(self, name: str) -> tuple[int, ...]:
        first, *others = self.shapes[name]
        shape = tuple(others) or (first // self.samples,)
        return () if math.prod(shape) == 1 else shape

    def packed_spec(self, spec: Mapping[str, Column]) -> Spec:
        """The columns of a row, from those of a sample. A `ValueError` if this is not their packing."""
        fits = all(name in spec and spec[name].shape == self.sample_shape(name) for name in self.shapes)
        if not fits or (self.samples > 1 and len(self.shapes) < len(spec)):
            raise ValueError("its packing does not fit its columns")
        return Spec({name: replace(each, shape=self.shapes.get(name, each.shape)) for name, each in spec.items()})

    def packed(self, name: str, samples: Array) -> Array:
        """A column of rows, from the column of their samples."""
        return samples.reshape(-1, *self.shapes[name]) if name in self.shapes else samples

    def unpacked(self, block: Block) -> Block:
        """The block of the samples in a block of rows. A column that is not packed as recorded is left out."""
        samples = {}
        for name, rows in block.items():
            if name not in self.shapes and self.samples == 1:
                samples[name] = rows
            elif name in self.shapes and blocks.tidy(rows).shape[1:] == self.shapes[name]:
                samples[name] = blocks.tidy(rows).reshape(-1, *self.sample_shape(name))
        return samples

    def unpacked_field(self, field: Field, which: Array) -> Field:
        """The samples that have the numbers `which`. A column that is not packed gives each its row's value."""
        if field.column.shape != self.shapes.get(field.name):
            return field if self.samples == 1 else field.take(which // self.samples)
        shape = self.sample_shape(field.name)
        values = field.values.reshape(-1, *shape)[which]
        return Field.of(field.name, replace(field.column, shape=shape), values, self._totals(field.totals, shape))

    def _totals(self, totals: Totals | None, shape: tuple[int, ...]) -> Totals | None:
        if totals is None or (shape and not totals.low.ndim):
            return None
        low, high, missing = (np.reshape(each, (-1, *shape)) for each in totals)
        return Totals(np.fmin.reduce(low), np.fmax.reduce(high), missing.sum(axis=0) / self.samples)
