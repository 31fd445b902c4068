"""Real pictures at one small size, from which everything is measured."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...formats.pictures import glance_at
from ...schema.blocks import Array
from ..base.downsampling import THUMBNAIL_SIDE
from .pixel_layout import USUAL_CHANNELS, PixelLayout
from .resizing import Size, picked

#: A contract keeps no detail finer than this many pixels a side would show.
MINIATURE_SIDE = THUMBNAIL_SIDE
_ROWS_AT_ONCE = 128


class Thumbnail(NamedTuple):
    """What recording needs of one picture."""

    #: By height, width and channels, at most `MINIATURE_SIDE` a side if it had to be decoded.
    pixels: Array
    #: Of an encoded picture: its real height and width, and Pillow's names for its format and mode.
    size: Size = (0, 0)
    format: str = ""
    mode: str = ""

    @property
    def encoding(self) -> str:
        """As in "JPEG RGB"."""
        return f"{self.format} {self.mode}".strip()


def glance(row: Array, layout: PixelLayout) -> Thumbnail | None:
    """None for a file that cannot be decoded."""
    if layout.axes != "encoded":
        return Thumbnail(layout.pixels(row))
    found = glance_at(row.tobytes(), MINIATURE_SIDE, layout.deep)
    if found is None:
        return None
    small = picked(found.pixels, miniature_size(*found.pixels.shape[:2]))
    return Thumbnail(small, (found.height, found.width), found.format, found.mode)


def miniature_size(height: float, width: float) -> Size:
    return int(min(height, MINIATURE_SIDE)), int(min(width, MINIATURE_SIDE))


def stacks(glances: Array, size: Size, channels: int) -> Iterator[Array]:
    """The pictures, some at a time, with the axes row, channel, height and width. One that is missing is zeros."""
    for start in range(0, len(glances), _ROWS_AT_ONCE):
        some = glances[start : start + _ROWS_AT_ONCE]
        dtype = np.result_type(*{each.pixels.dtype for each in some if each} or {np.uint8})
        stack = np.zeros((len(some), channels, *size), dtype)
        for place, each in zip(stack, some, strict=True):
            if each and each.pixels.size:
                place[:] = with_channels(picked(each.pixels, size), channels).transpose(2, 0, 1)
        yield stack


def with_channels(pixels: Array, channels: int) -> Array:
    """Grey as three equal channels, colour as its green, and alpha dropped or made opaque."""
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
