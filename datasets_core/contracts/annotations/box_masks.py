"""`BoxMasks`: how a mask shows the boxes beside it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from ...schema.blocks import Array
from .placement import Objects
from .scene import SIDE, Scene, Shape, Window, alike, grown, stacks, windows

#: A class of a mask belongs to the boxes if this share of its cells lies in them.
INSIDE = 0.95
# And a class of box shows in the mask if it is filled this far.
_LEAST_FILL = 0.15
# The shape |x|^p + |y|^p <= 1 is a diamond at 1, an ellipse at 2, and all of the box at the last.
_POWERS = (0.7, 0.85, 1.0, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0, 6.0, 1000.0)

Style = Literal["classes", "numbers", "planes"]


class BoxMasks(Struct, omit_defaults=True, forbid_unknown_fields=True):
    boxes: str
    #: A box is filled with its class's value, or with its number counted from 1, or on a plane of its own.
    style: Style
    #: For each class of box: the power of its shape, and in the first style its class in the mask, or 0 for none.
    powers: list[Annotated[float, Meta(gt=0, le=max(_POWERS))]]
    classes: list[Annotated[int, Meta(ge=0)]] = []

    @classmethod
    def of_classes(cls, boxes: str, objects: Objects, masks: list[Array], classes: int) -> BoxMasks | None:
        """`masks` hold numbers below `classes`, for the first rows of `objects`."""
        kinds = int(objects.classes.max(initial=0)) + 1
        together, inside = np.zeros((kinds + 1, classes)), np.zeros((2, classes))
        for rows, stack in stacks(masks):
            boxed = Scene.of_boxes(objects.of_rows(rows), (stack.shape[1], stack.shape[2])).classes
            together += np.bincount((boxed * classes + stack).ravel(), minlength=together.size).reshape(-1, classes)
            inside += np.bincount((grown(boxed > 0) * classes + stack).ravel(), None, inside.size).reshape(2, -1)
        belongs = (inside[1] >= INSIDE * inside.sum(axis=0)) & (np.arange(classes) > 0)
        fills = together[1:] / together[1:].sum(axis=1, keepdims=True).clip(1) * belongs
        shown = np.where(fills.max(axis=1) >= _LEAST_FILL, fills.argmax(axis=1), 0)
        return cls(boxes, "classes", list(map(_power, fills.max(axis=1))), shown.tolist()) if shown.any() else None

    @classmethod
    def of_instances(cls, boxes: str, objects: Objects, grids: Array, style: Style) -> BoxMasks | None:
        """`grids` are by height, width and planes."""
        kinds = int(objects.classes.max(initial=0)) + 1
        filled, room, inside = np.zeros(kinds), np.zeros(kinds), 0
        for rows, shape in alike(grid.shape for grid in grids):
            for row, place, number, window in windows(objects.of_rows(rows), shape):
                grid = grids[rows[row]]
                own = instance(grid[window], place, style)
                filled[number] += own.sum()
                room[number] += own.size
                inside += int(instance(grid[_widened(window)], place, style).sum())
        cells = sum(np.count_nonzero(grid) for grid in grids)
        if not cells or inside < INSIDE * cells or filled.sum() < _LEAST_FILL * room.sum():
            return None
        return cls(boxes, style, list(map(_power, np.where(room > 0, filled / room.clip(1), math.pi / 4))))

    def shapes(self, objects: Objects, size: Shape) -> Iterator[tuple[int, int, int, Window, Array]]:
        """As `windows`, and the cells that each box fills in its own."""
        for row, place, number, (down, across) in windows(objects, size):
            height, width = down.stop - down.start, across.stop - across.start
            power = self.powers[min(number, len(self.powers) - 1)]
            cells = (_small_shape if max(height, width) <= SIDE else _shape)(height, width, power)
            yield row, place, number, (down, across), cells


def instance(grid: Array, place: int, style: Style) -> Array:
    """The cells of one of a row's boxes."""
    cells: Array = grid[:, :, place : place + 1].any(axis=2) if style == "planes" else grid[:, :, 0] == place + 1
    return cells


def _shape(height: int, width: int, power: float) -> Array:
    if power == max(_POWERS):
        return np.ones((height, width), bool)
    # Measured from the middle cells, so that the shape touches all four sides of its box.
    down, across = (np.abs(2 * np.arange(cells) + 1 - cells) // 2 * 2 / cells for cells in (height, width))
    cells: Array = down[:, None] ** power + across**power <= 1
    return cells


_small_shape = lru_cache(maxsize=1024)(_shape)


def _widened(window: Window) -> Window:
    """By a cell, which rounding may add to an object."""
    down, across = (slice(max(span.start - 1, 0), span.stop + 1) for span in window)
    return down, across


def _power(fill: float) -> float:
    return min(_POWERS, key=lambda power: abs(math.gamma(1 + 1 / power) ** 2 / math.gamma(1 + 2 / power) - fill))
