"""`Scene`: the objects of some images of one shape, rasterised on a grid that is coarse enough to be quick.

A stack here has the shape (rows, height, width), and one of pixels has channels last.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...schema.blocks import Array
from .placement import Objects

Shape = tuple[int, int]
Window = tuple[slice, slice]

#: The cells along an image's longer side. A smaller image has one for each pixel.
SIDE = 128
# Each square of a grid over a box, or over the image, is a zone. So is each distance from a mask's edge.
_SQUARES, _DEPTHS = 12, 4
ZONES = _SQUARES**2 + _DEPTHS
# Few enough for the work on them to stay in the processor's cache.
_CELLS_AT_ONCE = 40_000


class Scene(NamedTuple):
    """Three stacks: each cell's class, the object that it belongs to, and its zone. The background is 0 in the first
    two.
    """

    classes: Array
    regions: Array
    zones: Array

    @property
    def shape(self) -> Shape:
        return self.classes.shape[1], self.classes.shape[2]

    @staticmethod
    def of_classes(classes: Array) -> Scene:
        """From a stack of class numbers. All cells of a class count as one region."""
        near, depths = edges(classes), np.zeros(classes.shape, np.uint8)
        for _ in range(_DEPTHS - 1):
            depths += ~near
            near = dilated(near)
        return Scene(classes, classes, np.where(near, depths + np.uint8(_SQUARES**2), _grid_zones(*classes.shape[1:])))

    @staticmethod
    def of_boxes(objects: Objects, shape: Shape) -> Scene:
        """Each box is one region. Small boxes lie on top."""
        scene = Scene(*np.zeros((3, len(objects.counts), *shape), np.intp))
        scene.zones[:] = _grid_zones(*shape)
        for row, place, number, window in windows(objects, shape):
            scene.classes[row][window], scene.regions[row][window] = number + 1, place + 1
            zones = scene.zones[row][window]
            zones[:] = _grid_zones(*zones.shape)
        return scene


def windows(objects: Objects, shape: Shape) -> Iterator[tuple[int, int, int, Window]]:
    """For each box, the largest first: its row, its place in the row, its class, and its slices of the grid."""
    cells = np.array(shape[::-1])
    starts = np.rint(objects.corners[:, :2] * cells).clip(0, cells - 1)
    ends = np.rint(objects.corners[:, 2:] * cells).clip(starts + 1, cells)
    facts = np.column_stack([objects.row_indices, objects.places, objects.classes, starts, ends]).astype(np.intp)
    order = np.argsort(-(objects.corners[:, 2:] - objects.corners[:, :2]).prod(axis=1), kind="stable")
    for row, place, number, left, top, right, bottom in facts[order].tolist():
        yield row, place, number, (slice(top, bottom), slice(left, right))


def grid_of(size: Sequence[int], side: int = SIDE) -> Shape:
    """The grid, of at most `side` cells a side, for an image whose `size` starts with its height and width."""
    scale = min(1.0, side / max(size[0], size[1], 1))
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def batches_by_shape(shapes: Iterable[Sequence[int]]) -> Iterator[tuple[Array, Shape]]:
    """Small batches of the numbers of rows that have the same height and width, each with that shape."""
    groups: dict[Shape, list[int]] = {}
    for row, shape in enumerate(shapes):
        groups.setdefault((shape[0], shape[1]), []).append(row)
    for (height, width), rows in groups.items():
        step = max(_CELLS_AT_ONCE // max(height * width, 1), 1)
        for start in range(0, len(rows), step):
            yield np.array(rows[start : start + step]), (height, width)


def stack_by_shape(arrays: Sequence[Array] | Array) -> Iterator[tuple[Array, Array]]:
    """As `batches_by_shape`, with a stack of each batch's arrays in place of their shape."""
    return (
        (rows, np.array([arrays[row] for row in rows])) for rows, _ in batches_by_shape(each.shape for each in arrays)
    )


def edges(classes: Array) -> Array:
    """The cells that have a neighbour of another class, along the last two axes."""
    found = np.zeros(classes.shape, bool)
    for cells, marks in ((classes, found), (classes.swapaxes(-1, -2), found.swapaxes(-1, -2))):
        differs = cells[..., 1:] != cells[..., :-1]
        marks[..., 1:] |= differs
        marks[..., :-1] |= differs
    return found


def dilated(cells: Array) -> Array:
    """The binary dilation of a mask by one cell, along the last two axes."""
    more: Array = cells | edges(cells)
    return more


def explained_variance(pixels: Array, classes: Array) -> Array:
    """The share of the variance of each image's `pixels` that the stack `classes` explains (eta squared), shape
    (rows,).
    """
    centred = pixels - pixels.mean(axis=(1, 2), keepdims=True)
    rows, count = len(classes), int(classes.max()) + 1
    # One group for each class of each image.
    groups = (classes + count * np.arange(rows)[:, None, None]).ravel()
    sizes = np.bincount(groups, minlength=rows * count)
    sums = np.array([np.bincount(groups, channel, rows * count) for channel in centred.reshape(len(groups), -1).T])
    explained = (sums**2 / sizes.clip(1)).sum(axis=0).reshape(rows, count).sum(axis=1)
    shares: Array = explained / (centred**2).sum(axis=(1, 2, 3)).clip(1e-12)
    return shares


@lru_cache(maxsize=2048)
def _grid_zones(height: int, width: int) -> Array:
    """The number of the square of a regular grid in which each cell lies, shape (height, width)."""
    down, across = ((2 * np.arange(cells) + 1) * _SQUARES // (2 * cells) for cells in (height, width))
    squares: Array = (down[:, None] * _SQUARES + across).astype(np.uint8)
    return squares
