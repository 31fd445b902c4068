"""`BoxFormat`: how a column stores its boxes. A slot is one entry along a row's first axis: a box, or padding."""

from __future__ import annotations

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from ...schema import blocks
from ...schema.blocks import Array
from ...schema.spec import Column
from ..base.field import Field

Convention = Literal["corners", "centre", "size"]
# Rounding may take a box this far beyond its image: a pixel, or a hundredth where boxes are fractions.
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
        """The boxes in each row (rows,), their values (boxes, values), and which slots hold a box (slots,)."""
        lengths, values = slots_of(field, 1 if len(field.column.shape) == 1 else None)
        values, held = values.astype(np.float64), np.ones(len(values), bool)
        if self.padding is not None:
            own = slice(self.start, self.start + 4)
            held = ~np.isclose(values[:, own], np.array(self.padding, np.float64)[own], 0, 0, True).all(axis=1)
        return np.bincount(np.repeat(np.arange(len(field)), lengths)[held], minlength=len(field)), values[held], held

    def corners(self, values: Array) -> Array:
        """Left, top, right and bottom of `values` (boxes, values) in the column's own unit, shape (boxes, 4)."""
        first, second = (values[:, start : start + 2][:, self._order] for start in (self.start, self.start + 2))
        if self.convention == "centre":
            return np.hstack([first - second / 2, first + second / 2])
        return np.hstack([first, first + second if self.convention == "size" else second])

    def areas(self, values: Array) -> Array:
        corners = self.corners(values)
        areas: Array = (corners[:, 2:] - corners[:, :2]).prod(axis=1)
        return areas

    def outside(self, corners: Array, frames: Array) -> Array:
        """Which `corners` (boxes, 4) leave `frames` (boxes, 2), the widths and heights in the column's own unit."""
        slack = _SLACK_IN_FRACTIONS if self.fractions else _SLACK_IN_PIXELS
        beyond: Array = ((corners < -slack) | (corners > np.tile(frames, 2) + slack)).any(axis=1)
        return beyond

    def numbers(self, fractions: Array, frames: Array, column: Column) -> Array:
        """Boxes in this format, shape (boxes, 4), from corners given as `fractions` of `frames` (boxes, 2).

        Each has an area and lies inside its frame, also after it is cast to the column's type.
        """
        if self.whole:
            least = np.ones(frames.shape)
            low, high = np.full(frames.shape, self.margins[0]), frames - self.margins[1]
        else:
            # A few rounding errors of the type, so that no side becomes 0 and no sum passes the edge.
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
    """The slots in each row (rows,), and their values (slots, values). With `length`, a row itself is one slot."""
    width = int(np.prod(field.column.shape[length is None :], dtype=np.int64))  # type: ignore[arg-type]
    lengths = field.shapes[:, 0] if length is None else np.full(len(field), length)
    if not blocks.is_ragged(field.values):
        return lengths, field.values.reshape(-1, width)
    rows = [row.reshape(-1, width) for row in field.values if row.size]
    return lengths, np.concatenate(rows) if rows else np.empty((0, width), field.column.dtype)


def rows_of(values: Array, counts: Array, lengths: Array, padding: Array | None, column: Column) -> Array:
    """The inverse of `slots_of`: rows of `lengths` slots, whose first `counts` take `values` (boxes, values)."""
    slots = np.zeros((lengths.sum(), values.shape[1]), values.dtype)
    if padding is not None:
        slots[:] = padding
    slots[np.arange(len(slots)) < np.repeat(lengths.cumsum() - lengths + counts, lengths)] = values
    if not column.variable:
        return slots.reshape(len(counts), *column.shape)
    rows = np.split(slots.reshape(len(slots), *column.shape[1:]), lengths.cumsum()[:-1])
    return blocks.ragged([row.copy() for row in rows])
