"""Resizing images. A stack is an array of shape (rows, channels, height, width)."""

from __future__ import annotations

from functools import lru_cache
from typing import Literal

import numpy as np

from ...schema.blocks import Array

Size = tuple[int, int]
#: Pillow's names.
Filter = Literal["BICUBIC", "BILINEAR", "LANCZOS", "BOX", "HAMMING", "NEAREST"]


def resize_bilinear(pixels: Array, size: Size) -> Array:
    return resize(pixels, size, "BILINEAR")


def resize(pixels: Array, size: Size, filter: Filter) -> Array:
    """One image of shape (height, width, channels) at `size`, with its type kept."""
    from PIL import Image

    if pixels.shape[:2] == size:
        return pixels

    def resized(plane: Array) -> Array:
        return np.asarray(Image.fromarray(plane).resize(size[::-1], Image.Resampling[filter]))

    if pixels.dtype == np.uint8 and pixels.shape[2] == 3:
        return resized(pixels)
    planes = np.moveaxis(pixels if pixels.dtype == np.uint8 else pixels.astype(np.float32), 2, 0)
    result = np.stack([resized(plane) for plane in planes], axis=2)
    if result.dtype != pixels.dtype and pixels.dtype.kind != "f":
        # Some filters overshoot, and integers would wrap round.
        np.rint(result.clip(pixels.min(), pixels.max()), out=result)
    return result.astype(pixels.dtype, copy=False)


def averaged(stack: Array, size: Size) -> Array:
    """Area resampling of a stack to a smaller `size`, as float32: each cell is the mean of the area it covers."""
    stack = stack.astype(np.float32, copy=False)
    if stack.shape[2:] == size:
        return stack
    if stack.shape[2:] == (2 * size[0], 2 * size[1]):
        lines = (stack[:, :, ::2] + stack[:, :, 1::2]).ravel()
        halved: Array = (lines[::2] + lines[1::2]).reshape(*stack.shape[:2], *size) * np.float32(0.25)
        return halved
    # One large product is several times as fast as one for each image.
    narrow = stack.reshape(-1, stack.shape[3]) @ _shares(stack.shape[3], size[1]).T
    smaller: Array = _shares(stack.shape[2], size[0]) @ narrow.reshape(*stack.shape[:3], size[1])
    return smaller


def upsample(stack: Array, size: Size) -> Array:
    """Bilinear upsampling of a float32 stack. It uses no matrix product, so no row affects another's rounding."""
    for axis, new in ((3, size[1]), (2, size[0])):
        old = stack.shape[axis]
        if old != new:
            before, after, weights = _neighbours(old, new)
            first, second = stack.take(before, axis, mode="clip"), stack.take(after, axis, mode="clip")
            second -= first
            second *= weights.reshape(-1, *[1] * (3 - axis))
            second += first
            stack = second
    return stack


@lru_cache(64)
def _neighbours(old: int, new: int) -> tuple[Array, Array, Array]:
    """For each new cell: the old cells on either side of it, and the weight of the second."""
    places = ((np.arange(new) + 0.5) * old / new - 0.5).clip(0, old - 1)
    before = places.astype(np.intp)
    return before, np.minimum(before + 1, old - 1), (places - before).astype(np.float32)


@lru_cache(64)
def _shares(old: int, new: int) -> Array:
    """The share of each new cell that each old cell covers, shape (new, old)."""
    edges, starts = np.arange(new + 1)[:, None] * old / new, np.arange(old)
    overlaps = np.minimum(edges[1:], starts + 1) - np.maximum(edges[:-1], starts)
    shares: Array = (overlaps.clip(0) * new / old).astype(np.float32)
    return shares
