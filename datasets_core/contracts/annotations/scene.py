"""`Scene`: the objects of some pictures of one shape, on a grid that is coarse enough to be quick.

A stack has the axes row, height and width, and for pixels then channel.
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

#: The cells along a picture's longer side. A smaller picture has one for each pixel.
SIDE = 128
# Each square of a grid over a box, or over the picture, is a zone. So is each distance from a mask's edge.
_SQUARES, _DEPTHS = 12, 4
ZONES = _SQUARES**2 + _DEPTHS
# Few enough for the work on them to stay in the processor's cache.
_CELLS_AT_ONCE = 40_000


class Scene(NamedTuple):
    """Three stacks. The background is class 0 and region 0."""

    classes: Array
    regions: Array
    zones: Array

    @property
    def shape(self) -> Shape:
        return self.classes.shape[1], self.classes.shape[2]

    @staticmethod
    def of_classes(classes: Array) -> Scene:
        """Each class is one region."""
        near, depths = edges(classes), np.zeros(classes.shape, np.uint8)
        for _ in range(_DEPTHS - 1):
            depths += ~near
            near = grown(near)
        return Scene(classes, classes, np.where(near, depths + np.uint8(_SQUARES**2), _squares(*classes.shape[1:])))

    @staticmethod
    def of_boxes(objects: Objects, shape: Shape) -> Scene:
        """Each box is one region. Small boxes lie on top."""
        scene = Scene(*np.zeros((3, len(objects.counts), *shape), np.intp))
        scene.zones[:] = _squares(*shape)
        for row, place, number, window in windows(objects, shape):
            scene.classes[row][window], scene.regions[row][window] = number + 1, place + 1
            zones = scene.zones[row][window]
            zones[:] = _squares(*zones.shape)
        return scene


def windows(objects: Objects, shape: Shape) -> Iterator[tuple[int, int, int, Window]]:
    """Each box's row, its place there, its class, and its cells, at least one. The largest come first."""
    cells = np.array(shape[::-1])
    starts = np.rint(objects.corners[:, :2] * cells).clip(0, cells - 1)
    ends = np.rint(objects.corners[:, 2:] * cells).clip(starts + 1, cells)
    facts = np.column_stack([objects.owners, objects.places, objects.classes, starts, ends]).astype(np.intp)
    order = np.argsort(-(objects.corners[:, 2:] - objects.corners[:, :2]).prod(axis=1), kind="stable")
    for row, place, number, left, top, right, bottom in facts[order].tolist():
        yield row, place, number, (slice(top, bottom), slice(left, right))


def grid_of(size: Sequence[int], side: int = SIDE) -> Shape:
    """For a picture whose first two lengths are its height and width."""
    scale = min(1.0, side / max(size[0], size[1], 1))
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def alike(shapes: Iterable[Sequence[int]]) -> Iterator[tuple[Array, Shape]]:
    """The numbers of rows that have the same height and width, a few at a time, and that shape."""
    groups: dict[Shape, list[int]] = {}
    for row, shape in enumerate(shapes):
        groups.setdefault((shape[0], shape[1]), []).append(row)
    for (height, width), rows in groups.items():
        step = max(_CELLS_AT_ONCE // max(height * width, 1), 1)
        for start in range(0, len(rows), step):
            yield np.array(rows[start : start + step]), (height, width)


def stacks(arrays: Sequence[Array] | Array) -> Iterator[tuple[Array, Array]]:
    """As `alike`, with a stack of those rows."""
    return ((rows, np.array([arrays[row] for row in rows])) for rows, _ in alike(each.shape for each in arrays))


def resampled(array: Array, shape: Sequence[int], first_axis: int = 0) -> Array:
    """With two axes brought to `shape`, each place taking the nearest value."""
    for axis in (0, 1) if shape[0] < array.shape[first_axis] else (1, 0):
        old, new = array.shape[first_axis + axis], shape[axis]
        if old != new:
            array = array.take((2 * np.arange(new) + 1) * old // (2 * new), first_axis + axis)
    return array


def edges(classes: Array) -> Array:
    """The cells that have a neighbour of another class, along the last two axes."""
    found = np.zeros(classes.shape, bool)
    for cells, marks in ((classes, found), (classes.swapaxes(-1, -2), found.swapaxes(-1, -2))):
        differs = cells[..., 1:] != cells[..., :-1]
        marks[..., 1:] |= differs
        marks[..., :-1] |= differs
    return found


def grown(cells: Array) -> Array:
    """The marked cells and their neighbours."""
    more: Array = cells | edges(cells)
    return more


def blurred(pixels: Array, reach: int) -> Array:
    """For a stack, the mean of the square of cells within `reach` of each."""
    for _ in range(2):
        length = pixels.shape[1]
        sums = pixels[:, np.arange(-reach - 1, length + reach).clip(0, length - 1)].cumsum(1, np.float64)
        pixels = ((sums[:, 2 * reach + 1 :] - sums[:, : -2 * reach - 1]) / (2 * reach + 1)).swapaxes(1, 2)
    return pixels


def contrast(pixels: Array, classes: Array) -> Array:
    """For each picture of a stack, the share of the variance of its cells that their classes explain."""
    centred, count = pixels - pixels.mean(axis=(1, 2), keepdims=True), int(classes.max()) + 1
    groups, size = (classes + count * np.arange(len(classes))[:, None, None]).ravel(), count * len(classes)
    sums = np.array([np.bincount(groups, channel, size) for channel in centred.reshape(len(groups), -1).T])
    explained = (sums**2 / np.bincount(groups, None, size).clip(1)).sum(axis=0).reshape(-1, count).sum(axis=1)
    shares: Array = explained / (centred**2).sum(axis=(1, 2, 3)).clip(1e-12)
    return shares


@lru_cache(maxsize=2048)
def _squares(height: int, width: int) -> Array:
    down, across = ((2 * np.arange(cells) + 1) * _SQUARES // (2 * cells) for cells in (height, width))
    squares: Array = (down[:, None] * _SQUARES + across).astype(np.uint8)
    return squares
