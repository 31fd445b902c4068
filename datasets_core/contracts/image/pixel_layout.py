"""`PixelLayout`: how a column's rows hold their pixels, and how that is told from the data."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np
from msgspec import Struct

from ...forms.nested.images import is_encoded
from ...schema.blocks import Array
from ..base.field import Field
from .model import MOST_CHANNELS

#: Grey, grey and alpha, colour, colour and alpha. More channels are an image only if `roles=` says so.
USUAL_CHANNELS = 4
# Smaller arrays are seldom images, and smaller vectors are better taken as features.
_LEAST_SIDE, _LEAST_FLAT_SIDE = 8, 16
_ROWS_INSPECTED, _SIDE_INSPECTED = 64, 96
# In Fashion-MNIST, the most lopsided set that was tried, steps across are twice as rough as steps down.
_MOST_ANISOTROPY = 5
# Neighbours in noise differ as much as distant pixels. In images they differ by less than this share of that.
_SMOOTH = 0.6

Axes = Literal["HW", "HWC", "CHW", "encoded"]


class PixelLayout(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    axes: Axes
    #: Where a row is a flattened image, the image's shape.
    flattened: tuple[int, ...] = ()
    #: Whether the rows are files of grey with more than 8 bits.
    deep: bool = False

    def pixels(self, row: Array) -> Array:
        """A view, of shape (height, width, channels), of a row that is not encoded."""
        row = row.reshape(self.flattened) if self.flattened else row
        return row[:, :, None] if self.axes == "HW" else row.transpose(1, 2, 0) if self.axes == "CHW" else row

    def row(self, pixels: Array) -> Array:
        """The inverse of `pixels`, for one image or for several of one size."""
        row = pixels[..., 0] if self.axes == "HW" else np.moveaxis(pixels, -1, -3) if self.axes == "CHW" else pixels
        return np.ascontiguousarray(row.reshape(*pixels.shape[:-3], -1) if self.flattened else row)

    def dimensions(self, shapes: Array) -> Array:
        """The height, width and channels, shape (rows, 3), of rows whose shapes are `shapes` (rows, axes)."""
        if self.flattened:
            shapes = np.tile(self.flattened, (len(shapes), 1))
        if self.axes == "HW":
            return np.column_stack([shapes, np.ones(len(shapes), shapes.dtype)])
        return shapes[:, [1, 2, 0]] if self.axes == "CHW" else shapes


def layout_of(field: Field) -> PixelLayout | None:
    """The likeliest way in which the field could hold images, whether or not it looks as if it does."""
    shape = field.column.shape
    if field.column.dtype.kind not in "biuf" or not 1 <= len(shape) <= 3:
        return None
    if len(shape) == 1:
        if field.column.dtype == np.uint8 and _mostly_encoded(field):
            return PixelLayout("encoded")
        return min(_flat_layouts(shape[0]), key=lambda each: sum(_roughness(field, each, 1)), default=None)
    if not field.shapes.all():
        return None
    if len(shape) == 2:
        return PixelLayout("HW")
    first, _, last = field.shapes.max(axis=0)
    if min(first, last) > MOST_CHANNELS:
        return None
    return PixelLayout("HWC" if last <= max(first, 1) or last == 3 else "CHW")


def looks_like_images(field: Field) -> bool:
    """Whether the field is taken for images with no role given. A mask may look so too."""
    layout = layout_of(field)
    if layout is None or layout.axes == "encoded":
        return layout is not None
    dimensions = layout.dimensions(field.shapes)
    side = np.median(dimensions[:, :2].min(axis=1))
    if side < (_LEAST_FLAT_SIDE if layout.flattened else _LEAST_SIDE) or dimensions[:, 2].max() > USUAL_CHANNELS:
        return False
    if field.column.dtype == np.uint8 and not layout.flattened:
        return True
    # A signal of several channels is smooth along time alone, and an embedding not at all.
    near, far = _roughness(field, layout, 1), _roughness(field, layout, int(min(side, _SIDE_INSPECTED)) // 3)
    even = max(near) <= _MOST_ANISOTROPY * min(near)
    smooth = all(one < _SMOOTH * other for one, other in zip(near, far, strict=True))
    return even and (smooth or (layout.axes != "HW" and not layout.flattened))


def _mostly_encoded(field: Field) -> bool:
    rows = field.values[:_ROWS_INSPECTED]
    return 2 * sum(is_encoded(row[:16].tobytes()) for row in rows) > len(rows)


def _flat_layouts(length: object) -> list[PixelLayout]:
    """The layouts of a square image, grey or in colour, that has `length` values."""
    if not isinstance(length, int) or length < 4:
        return []
    grey, colour = math.isqrt(length), math.isqrt(length // 3)
    if grey**2 == length:
        return [PixelLayout("HW", (grey, grey))]
    if 3 * colour**2 == length:
        return [PixelLayout("HWC", (colour, colour, 3)), PixelLayout("CHW", (3, colour, colour))]
    return []


def _roughness(field: Field, layout: PixelLayout, step: int) -> tuple[float, float]:
    """The mean squared difference of pixels that lie `step` apart, down and across, in the middle of some images."""
    found = [(0.0, 0.0)]
    for row in field.values[:_ROWS_INSPECTED]:
        pixels = layout.pixels(row)
        top, left = (max(length - _SIDE_INSPECTED, 0) // 2 for length in pixels.shape[:2])
        middle = pixels[top : top + _SIDE_INSPECTED, left : left + _SIDE_INSPECTED].astype(np.float64)
        if min(middle.shape[:2]) > step and np.isfinite(middle).all():
            steps = middle[step:] - middle[:-step], middle[:, step:] - middle[:, :-step]
            # As shares of the image's own variance, so that no single image outweighs the others.
            down, across = (float(np.mean(each**2) / (middle.var() or 1)) for each in steps)
            found.append((down, across))
    down, across = np.mean(found, axis=0).tolist()
    return down, across
