"""Thumbnails: real images at one small size, from which everything is measured."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...formats.codecs.image import decode_thumbnail
from ...schema.blocks import Array
from ..base.downsampling import THUMBNAIL_SIDE, resize_nearest
from .pixel_layout import USUAL_CHANNELS, PixelLayout
from .resizing import Size

# Few enough for the work on a stack to stay in the processor's cache.
_VALUES_AT_ONCE = 200_000


class Thumbnail(NamedTuple):
    """What recording needs of one image."""

    #: Shape (height, width, channels). At most `THUMBNAIL_SIDE` a side if it had to be decoded.
    pixels: Array
    #: Of an encoded image: its real height and width, and Pillow's names for its format and mode.
    size: Size = (0, 0)
    format: str = ""
    mode: str = ""

    @property
    def encoding(self) -> str:
        """As in "JPEG RGB"."""
        return f"{self.format} {self.mode}".strip()


def thumbnail_of(row: Array, layout: PixelLayout) -> Thumbnail | None:
    """The thumbnail of one row, or None for a file that cannot be decoded."""
    if layout.axes != "encoded":
        return Thumbnail(layout.pixels(row))
    found = decode_thumbnail(row.tobytes(), THUMBNAIL_SIDE, layout.deep)
    if found is None:
        return None
    small = resize_nearest(found.pixels, thumbnail_size(*found.pixels.shape[:2]))
    return Thumbnail(small, (found.height, found.width), found.format, found.mode)


def thumbnail_size(height: float, width: float) -> Size:
    return int(min(height, THUMBNAIL_SIDE)), int(min(width, THUMBNAIL_SIDE))


def stacks(thumbnails: Array, size: Size, channels: int) -> Iterator[Array]:
    """An object array of thumbnails as stacks of shape (rows, channels, *size). None gives an image of zeros."""
    step = _rows_at_once(channels * size[0] * size[1])
    for start in range(0, len(thumbnails), step):
        some = thumbnails[start : start + step]
        dtype = np.result_type(*{each.pixels.dtype for each in some if each} or {np.uint8})
        stack = np.zeros((len(some), channels, *size), dtype)
        for place, each in zip(stack, some, strict=True):
            if each and each.pixels.size:
                place[:] = with_channels(resize_nearest(each.pixels, size), channels).transpose(2, 0, 1)
        yield stack


def as_stacks(images: Array) -> Iterator[Array]:
    """An array of shape (rows, height, width, channels) as `stacks` would give it."""
    step = _rows_at_once(images[0].size)
    for start in range(0, len(images), step):
        yield np.ascontiguousarray(np.moveaxis(images[start : start + step], 3, 1))


def _rows_at_once(values_per_row: int) -> int:
    return max(_VALUES_AT_ONCE // values_per_row, 1)


def with_channels(pixels: Array, channels: int) -> Array:
    """An image of shape (height, width, any) with that many channels.

    Grey becomes three equal channels and colour becomes its green. Alpha is dropped, or added as opaque.
    """
    has = pixels.shape[2]
    if has == channels:
        return pixels
    if max(has, channels) > USUAL_CHANNELS:
        return pixels[:, :, np.arange(channels) % has]
    colours = pixels[:, :, [0, 1, 2] if has >= 3 else [0, 0, 0]]
    shown = colours if channels >= 3 else colours[:, :, 1:2]
    if channels % 2:
        return shown
    opaque = np.full_like(pixels[:, :, :1], 255 if pixels.dtype == np.uint8 else 1)
    return np.concatenate([shown, opaque if has % 2 else pixels[:, :, -1:]], axis=2)
