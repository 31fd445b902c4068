"""`BoxMasks`: a mask that follows the boxes beside it. Each box is filled with a superellipse."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from ...schema.blocks import Array
from .placement import Objects
from .scene import SIDE, Scene, Shape, Window, batches_by_shape, dilated, stack_by_shape, windows

#: A class of a mask belongs to the boxes if this share of its cells lies in them.
_LEAST_INSIDE = 0.95
# And a class of box shows in the mask if it is filled this far.
_LEAST_FILL = 0.15
# The superellipse |x|^p + |y|^p <= 1 is a diamond at 1, an ellipse at 2, and all of the box at the last.
_EXPONENTS = (0.7, 0.85, 1.0, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0, 6.0, 1000.0)

Style = Literal["classes", "numbers", "planes"]


class BoxMasks(Struct, omit_defaults=True, forbid_unknown_fields=True):
    boxes: str
    #: A box is filled with its class's value, or with its number counted from 1, or on a plane of its own.
    style: Style
    #: By class of box: the exponent of its superellipse, and in the first style its class in the mask (0: none).
    powers: list[Annotated[float, Meta(gt=0, le=max(_EXPONENTS))]]
    classes: list[Annotated[int, Meta(ge=0)]] = []

    @classmethod
    def of_classes(cls, boxes: str, objects: Objects, masks: list[Array], classes: int) -> BoxMasks | None:
        """For a semantic mask, or None if no class of it fills the boxes.

        `masks` are grids of class numbers below `classes`, for the first rows of `objects`.
        """
        box_classes = int(objects.classes.max(initial=0)) + 1
        confusion, inside = np.zeros((box_classes + 1, classes)), np.zeros((2, classes))
        for rows, stack in stack_by_shape(masks):
            boxed = Scene.of_boxes(objects.of_rows(rows), (stack.shape[1], stack.shape[2])).classes
            confusion += np.bincount((boxed * classes + stack).ravel(), minlength=confusion.size).reshape(-1, classes)
            inside += np.bincount((dilated(boxed > 0) * classes + stack).ravel(), None, inside.size).reshape(2, -1)
        belongs = (inside[1] >= _LEAST_INSIDE * inside.sum(axis=0)) & (np.arange(classes) > 0)
        fills = confusion[1:] / confusion[1:].sum(axis=1, keepdims=True).clip(1) * belongs
        shown = np.where(fills.max(axis=1) >= _LEAST_FILL, fills.argmax(axis=1), 0)
        return (
            cls(boxes, "classes", list(map(_exponent_for, fills.max(axis=1))), shown.tolist()) if shown.any() else None
        )

    @classmethod
    def of_instances(cls, boxes: str, objects: Objects, grids: Array, style: Style) -> BoxMasks | None:
        """For an instance mask, or None if it does not fill the boxes. Each grid has shape (height, width, planes)."""
        box_classes = int(objects.classes.max(initial=0)) + 1
        filled, room, inside = np.zeros(box_classes), np.zeros(box_classes), 0
        for rows, shape in batches_by_shape(grid.shape for grid in grids):
            for row, place, number, window in windows(objects.of_rows(rows), shape):
                grid = grids[rows[row]]
                own = instance(grid[window], place, style)
                filled[number] += own.sum()
                room[number] += own.size
                inside += int(instance(grid[_widened(window)], place, style).sum())
        cells = sum(np.count_nonzero(grid) for grid in grids)
        if not cells or inside < _LEAST_INSIDE * cells or filled.sum() < _LEAST_FILL * room.sum():
            return None
        return cls(boxes, style, list(map(_exponent_for, np.where(room > 0, filled / room.clip(1), math.pi / 4))))

    def shapes(self, objects: Objects, size: Shape) -> Iterator[tuple[int, int, int, Window, Array]]:
        """As `windows`, and last a boolean mask of the cells that each box fills in its window."""
        for row, place, number, (down, across) in windows(objects, size):
            height, width = down.stop - down.start, across.stop - across.start
            power = self.powers[min(number, len(self.powers) - 1)]
            cells = (_small_superellipse if max(height, width) <= SIDE else _superellipse)(height, width, power)
            yield row, place, number, (down, across), cells


def instance(grid: Array, place: int, style: Style) -> Array:
    """The boolean mask, of shape (height, width), of the row's box number `place`."""
    cells: Array = grid[:, :, place : place + 1].any(axis=2) if style == "planes" else grid[:, :, 0] == place + 1
    return cells


def _superellipse(height: int, width: int, power: float) -> Array:
    if power == max(_EXPONENTS):
        return np.ones((height, width), bool)
    # Measured from the middle cells, so that the shape touches all four sides of its box.
    down, across = (np.abs(2 * np.arange(cells) + 1 - cells) // 2 * 2 / cells for cells in (height, width))
    cells: Array = down[:, None] ** power + across**power <= 1
    return cells


_small_superellipse = lru_cache(maxsize=1024)(_superellipse)


def _widened(window: Window) -> Window:
    """The window grown by one cell, which rounding may add to an object."""
    down, across = (slice(max(span.start - 1, 0), span.stop + 1) for span in window)
    return down, across


def _exponent_for(fill: float) -> float:
    """The exponent whose superellipse covers most nearly the share `fill` of its box."""
    return min(_EXPONENTS, key=lambda power: abs(math.gamma(1 + 1 / power) ** 2 / math.gamma(1 + 2 / power) - fill))
