"""Large images are held at a smaller size, so that a sample of fixed memory has thousands of them and not dozens."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from ...schema import blocks
from ...schema.blocks import Array

#: The side of a thumbnail, which is all that the model of an image sees of it.
THUMBNAIL_SIDE = 64
#: The shorter side of an image that has other arrays beside it. These may be boxes or masks, which need more detail.
SIDE_BESIDE_ARRAYS = 128
# An array without colours may be a signal of this many channels, and then needs all its values.
_LARGEST_SIGNAL = 256
_MOST_CHANNELS, _COLOURS = 4, 3


def side_for(ranks: Iterable[int]) -> int:
    """The shorter side at which to hold the images of data whose columns have these numbers of axes."""
    return SIDE_BESIDE_ARRAYS if sum(rank > 0 for rank in ranks) > 1 else THUMBNAIL_SIDE


def downsampled(column: Array, side: int) -> tuple[Array, Array]:
    """A column of two or three axes with its large images at the nearest pixels, and each row's real shape."""
    shapes = np.array([row.shape for row in column], np.int64)
    if blocks.is_ragged(column):
        return blocks.ragged([_downsampled(row, side) for row in column]), shapes
    if _smaller_size(column[0], side) is None:
        return column, shapes
    return np.array([_downsampled(row, side) for row in column]), shapes


def at_most(height: int, width: int, side: int) -> tuple[int, int]:
    """A size of the same proportions whose shorter side is no longer than `side`."""
    shorter = max(min(height, width), side)
    return height * side // shorter, width * side // shorter


def resize_nearest(array: Array, size: Sequence[int], first_axis: int = 0) -> Array:
    """Nearest-neighbour resizing of the axes `first_axis` and `first_axis + 1` to `size`, which adds no new value."""
    # Shrinking the outer axis first, or growing it last, copies the least.
    for axis in (0, 1) if size[0] < array.shape[first_axis] else (1, 0):
        old, new = array.shape[first_axis + axis], size[axis]
        if old != new:
            nearest = (2 * np.arange(new) + 1) * old // (2 * new)
            if array.flags.c_contiguous:
                array = array.take(nearest, first_axis + axis)
            else:
                # `take` would first copy all of a view.
                array = array[(slice(None),) * (first_axis + axis) + (nearest,)]
    return array


def _channels_come_first(row: Array) -> bool:
    return row.ndim == 3 and row.shape[0] < row.shape[2] and row.shape[0] < row.shape[1]


def _smaller_size(row: Array, side: int) -> tuple[int, int] | None:
    shape = (*row.shape[1:], row.shape[0]) if _channels_come_first(row) else (*row.shape, 1)[:3]
    height, width, channels = shape
    least = side if _COLOURS <= channels <= _MOST_CHANNELS else _LARGEST_SIGNAL
    return at_most(height, width, side) if row.dtype.kind in "biuf" and min(height, width) > least else None


def _downsampled(row: Array, side: int) -> Array:
    size = _smaller_size(row, side)
    if size is None:
        return row
    first = _channels_come_first(row)
    small = resize_nearest(np.moveaxis(row, 0, 2) if first else row, size)
    small = np.ascontiguousarray(np.moveaxis(small, 2, 0) if first else small)
    if row.dtype.kind == "f" and np.isfinite(small).all() and not np.isfinite(row).all():
        # A single NaN spoils a model, so it must not be missed.
        small.flat[0] = row[~np.isfinite(row)][0]
    return small
