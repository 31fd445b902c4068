"""Thumbnails: real images at one small size, from which everything is measured."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...formats.codecs.image import decode_thumbnail
from ...schema.blocks import Array
from ..base.downsampling import THUMBNAIL_SIDE, resize_nearest
from .model import ImageModel
from .pixel_layout import USUAL_CHANNELS, PixelLayout
from .resizing import Size

# Few enough for the work on a stack to stay in the processor's cache.
_VALUES_AT_ONCE = 200_000


@dataclass(slots=True, eq=False)
class Thumbnail:
    """What recording needs of one image."""

    #: Shape (height, width, channels). At most `THUMBNAIL_SIDE` a side if it had to be decoded.
    pixels: Array
    #: Of an encoded image: its real height and width, and Pillow's names for its format and mode.
    size: Size = (0, 0)
    format: str = ""
    mode: str = ""
    #: The latest result of `thumbnail_features`, after the settings of the model that it holds for.
    features: tuple[object, Array] | None = None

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


def thumbnail_features(thumbnails: Array, model: ImageModel) -> Array:
    """`ImageModel.features` of an object array of thumbnails. Each keeps its own, since several steps ask for them."""
    settings = model.size, model.channels, model.mean, model.deviation
    kept = (each.features if each else None for each in thumbnails)
    found = [each[1] if each and each[0] == settings else None for each in kept]
    if lacking := [number for number, each in enumerate(found) if each is None]:
        made = model.features(stacks(thumbnails[lacking], model.size, model.channels))
        for number, features in zip(lacking, made, strict=True):
            found[number] = features
            if thumbnails[number]:
                thumbnails[number].features = settings, features
    return np.array(found)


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
