"""Pictures at other sizes. A stack has the axes row, channel, height and width."""

from __future__ import annotations

import numpy as np

from ...schema.blocks import Array
from ..base import downsampling

Size = tuple[int, int]
picked = downsampling.resize_nearest


def blended(pixels: Array, size: Size) -> Array:
    """One picture, resized bilinearly."""
    from PIL import Image

    if pixels.shape[:2] == size:
        return pixels

    def resized(plane: Array) -> Array:
        return np.asarray(Image.fromarray(plane).resize(size[::-1], Image.Resampling.BILINEAR))

    if pixels.dtype == np.uint8 and pixels.shape[2] == 3:
        return resized(pixels)
    planes = np.moveaxis(pixels if pixels.dtype == np.uint8 else pixels.astype(np.float32), 2, 0)
    result = np.stack([resized(plane) for plane in planes], axis=2)
    if result.dtype != pixels.dtype and pixels.dtype.kind != "f":
        np.rint(result, out=result)
    return result.astype(pixels.dtype, copy=False)


def averaged(stack: Array, size: Size) -> Array:
    """A stack at a smaller size, as float32: each cell is the average of the area that it covers."""
    stack = stack.astype(np.float32, copy=False)
    if stack.shape[2:] == size:
        return stack
    smaller: Array = _shares(stack.shape[2], size[0]) @ (stack @ _shares(stack.shape[3], size[1]).T)
    return smaller


def stretched(stack: Array, size: Size) -> Array:
    """A float32 stack at a larger size, bilinearly. With no matrix product, no row affects another's rounding."""
    for axis, new in ((3, size[1]), (2, size[0])):
        old = stack.shape[axis]
        if old != new:
            places = ((np.arange(new) + 0.5) * old / new - 0.5).clip(0, old - 1)
            before = places.astype(np.intp)
            first, second = stack.take(before, axis), stack.take(np.minimum(before + 1, old - 1), axis)
            second -= first
            second *= (places - before).astype(np.float32).reshape(-1, *[1] * (3 - axis))
            second += first
            stack = second
    return stack


def _shares(old: int, new: int) -> Array:
    """For each new cell, the share of it that each old one covers."""
    edges, starts = np.arange(new + 1)[:, None] * old / new, np.arange(old)
    overlaps = np.minimum(edges[1:], starts + 1) - np.maximum(edges[:-1], starts)
    shares: Array = (overlaps.clip(0) * new / old).astype(np.float32)
    return shares
