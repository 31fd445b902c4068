"""`BoxFormat`: how a column writes its boxes down."""

from __future__ import annotations

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from ...schema import blocks
from ...schema.blocks import Array
from ...schema.spec import Column
from ..base.field import Field

Convention = Literal["corners", "centre", "size"]
# Rounding may take a box this far beyond its picture: a pixel, or a hundredth where boxes are fractions.
_SLACK_IN_PIXELS, _SLACK_IN_FRACTIONS = 1.0, 0.01


class BoxFormat(Struct, omit_defaults=True, forbid_unknown_fields=True):
    #: Two corners, or the centre and the size, or the top left corner and the size.
    convention: Convention
    fractions: bool = False
    y_first: bool = False
    #: Where the four numbers start among a box's values.
    start: Annotated[int, Meta(ge=0, le=1)] = 0
    #: The values of a slot that holds no box. None among them is NaN.
    padding: list[float | None] | None = None
    whole: bool = False
    #: The pixels that whole boxes keep from the top and left, and from the bottom and right: 1 if they count from 1.
    margins: tuple[Annotated[int, Meta(ge=0, le=1)], Annotated[int, Meta(ge=0, le=1)]] = (0, 0)

    def read(self, field: Field) -> tuple[Array, Array, Array]:
        """The number of boxes in each row, the values of all boxes, and which of all slots hold them."""
        lengths, values = slots_of(field, 1 if len(field.column.shape) == 1 else None)
        values, held = values.astype(np.float64), np.ones(len(values), bool)
        if self.padding is not None:
            own = slice(self.start, self.start + 4)
            held = ~np.isclose(values[:, own], np.array(self.padding, np.float64)[own], 0, 0, True).all(axis=1)
        return np.bincount(np.repeat(np.arange(len(field)), lengths)[held], minlength=len(field)), values[held], held

    def corners(self, values: Array) -> Array:
        """Left, top, right and bottom, in the column's own unit."""
        first, second = (values[:, start : start + 2][:, self._order] for start in (self.start, self.start + 2))
        if self.convention == "centre":
            return np.hstack([first - second / 2, first + second / 2])
        return np.hstack([first, first + second if self.convention == "size" else second])

    def areas(self, values: Array) -> Array:
        corners = self.corners(values)
        areas: Array = (corners[:, 2:] - corners[:, :2]).prod(axis=1)
        return areas

    def outside(self, corners: Array, frames: Array) -> Array:
        """Which boxes leave their frame, a width and a height in the column's own unit."""
        slack = _SLACK_IN_FRACTIONS if self.fractions else _SLACK_IN_PIXELS
        beyond: Array = ((corners < -slack) | (corners > np.tile(frames, 2) + slack)).any(axis=1)
        return beyond

    def numbers(self, fractions: Array, frames: Array, column: Column) -> Array:
        """The four numbers of boxes that have an area and lie inside their frames, also once they have the type."""
        if self.whole:
            least, low, high = np.ones(frames.shape), np.full(frames.shape, self.margins[0]), frames - self.margins[1]
        else:
            least = frames * max(4 * float(np.finfo(column.dtype).eps), 1e-6)
            low = least * (self.convention == "centre")
            high = frames - least * (self.convention != "corners")
        corners = fractions * np.tile(frames, 2)
        corners = np.rint(corners) if self.whole else corners
        first = corners[:, :2].clip(low, np.maximum(high - least, low))
        sides = np.maximum(np.minimum(corners[:, 2:], high) - first, least)
        if self.convention == "centre":
            if self.whole:
                # A whole centre lies between whole edges only if the size is even.
                sides = np.maximum(sides - sides % 2, 2)
                first = np.minimum(first, high - sides)
            first = first + sides / 2
        second = np.minimum(first + sides, np.maximum(high, first + least)) if self.convention == "corners" else sides
        return np.hstack([first[:, self._order], second[:, self._order]])

    @property
    def _order(self) -> list[int]:
        return [1, 0] if self.y_first else [0, 1]


def slots_of(field: Field, length: int | None = None) -> tuple[Array, Array]:
    """The length of each row's first axis, and a matrix of what all rows hold along it."""
    width = int(np.prod(field.column.shape[length is None :], dtype=np.int64))  # type: ignore[arg-type]
    lengths = field.shapes[:, 0] if length is None else np.full(len(field), length)
    if not blocks.is_ragged(field.values):
        return lengths, field.values.reshape(-1, width)
    rows = [row.reshape(-1, width) for row in field.values if row.size]
    return lengths, np.concatenate(rows) if rows else np.empty((0, width), field.column.dtype)


def rows_of(values: Array, counts: Array, lengths: Array, padding: Array | None, column: Column) -> Array:
    """`Field.values` with `lengths` slots in each row, of which the first `counts` hold the next of `values`."""
    slots = np.zeros((lengths.sum(), values.shape[1]), values.dtype)
    if padding is not None:
        slots[:] = padding
    slots[np.arange(len(slots)) < np.repeat(lengths.cumsum() - lengths + counts, lengths)] = values
    if not column.variable:
        return slots.reshape(len(counts), *column.shape)
    rows = np.split(slots.reshape(len(slots), *column.shape[1:]), lengths.cumsum()[:-1])
    return blocks.ragged([row.copy() for row in rows])
