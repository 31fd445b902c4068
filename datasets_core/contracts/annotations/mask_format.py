"""`MaskFormat`: how a column's rows hold a mask. A class is one value, or one value for each plane."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from ...formats.codecs import image as files
from ...randomness import hashing
from ...schema import blocks
from ...schema.blocks import Array
from ..base.downsampling import resize_nearest
from ..base.field import Field
from ..image.pixel_layout import Axes, PixelLayout, layout_of, looks_like_images
from .scene import edges, grid_of

MOST_CLASSES = 256
MASK_WORDS = re.compile(r"mask|seg|label|annot|trimap|target|(^|[\W_])(gt|y)$", re.IGNORECASE)
# With more values than this, a mask must have patches: most cells of its objects lie away from any edge.
_FEW_VALUES, _MOST_ON_EDGES = 8, 0.75
_ROWS_INSPECTED, _LEAST_SIDE = 32, 8


class MaskFormat(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    axes: Axes
    #: Of files, Pillow's names for their format and mode.
    encoding: Annotated[str, Meta(pattern=r"^(\w+ [\w;]+)?$")] = ""

    @classmethod
    def of(cls, field: Field) -> MaskFormat | None:
        shape = field.column.shape
        if field.column.dtype.kind not in "biuf" or not 1 <= len(shape) <= 3:
            return None
        if len(shape) == 1:
            layout = layout_of(field) if field.column.dtype == np.uint8 else None
            found = (files.decode_thumbnail(row.tobytes(), 1) for row in field.values)
            first = next(filter(None, found), None) if layout and layout.axes == "encoded" else None
            return first and cls("encoded", f"{first.format} {first.mode}")
        if len(shape) == 2:
            return cls("HW") if field.shapes.all() else None
        planes, _, width = np.median(field.shapes, axis=0)
        if width <= planes and isinstance(shape[2], int) and field.shapes.all():
            return cls("HWC")
        return cls("CHW") if field.shapes[:, 1:].any() else None

    def read(self, field: Field) -> Iterator[Array]:
        """Each row with shape (height, width, planes). A file that cannot be decoded is one pixel of NaN."""
        for row in field.values:
            if self.axes == "encoded":
                found = files.stored_values(row.tobytes())
                yield np.full((1, 1, 1), np.nan) if found is None else np.atleast_3d(found)
            else:
                yield PixelLayout(self.axes).pixels(row)

    def write(self, cells: Array) -> Array:
        """The inverse of `read`, for one row."""
        if self.axes == "encoded":
            format, mode = self.encoding.split()
            return np.frombuffer(files.encode_values(cells, format, mode), np.uint8).copy()
        return PixelLayout(self.axes).row(cells)

    def sizes(self, field: Field) -> Array:
        """Each row's height and width, also where it is held at a smaller size."""
        if self.axes != "encoded":
            return self.sides_of(field.shapes)
        return field.once(("sizes", self), lambda: np.array([each.shape[:2] for each in self.read(field)]))

    def sides_of(self, shapes: Array) -> Array:
        """The height and width of arrays of these shapes."""
        return shapes[:, 1:] if self.axes == "CHW" else shapes[:, :2]

    def grids(self, field: Field) -> Array:
        """As `read`, on the grid of a scene."""

        def small(cells: Array) -> Array:
            return resize_nearest(cells, grid_of(cells.shape)) if all(cells.shape[:2]) else np.zeros((1, 1, 0))

        return field.once(("grids", self), lambda: blocks.ragged(list(map(small, self.read(field)))))


def codes_of(cells: Array) -> Array:
    """A hash of the values along the last axis, with the shape of the other axes."""
    bits: Array = (cells.astype(np.float32, order="C") + np.float32(0)).view(np.uint32)
    if cells.shape[-1] == 1:
        return bits[..., 0]
    codes: Array = (bits * (hashing.mix(np.arange(cells.shape[-1]), 1) | np.uint64(1))).sum(axis=-1, dtype=np.uint64)
    return codes


def looks_like_a_mask(field: Field, fields: Mapping[str, Field]) -> bool:
    """Whether it has few values in patches, and lies beside an image: one of its size, unless its name tells."""
    own = _mask_score(field) if sum(not each.single for each in fields.values()) > 1 else None
    if own is None:
        return False
    for other in fields.values():
        planes = MaskFormat.of(other) if other is not field and looks_like_images(other) else None
        if planes and own > (_mask_score(other) or (False, -np.inf)):
            some, others = (each.take(slice(_ROWS_INSPECTED)) for each in (field, other))
            mine = MaskFormat.of(field)
            if mine and (own[0] or same_sizes(mine.sizes(some), planes.sizes(others))):
                return True
    return False


def same_sizes(mask: Array, image: Array) -> bool:
    """Whether heights and widths, shape (rows, 2), agree. A row with no instances may be empty in any shape."""
    return bool(((mask == image) | (mask == 0)).all())


def _mask_score(field: Field) -> tuple[bool, float] | None:
    """Whether the name suits a mask, and minus the number of values. None for a column that is no mask.

    Of two columns, the one with the higher score is the likelier mask.
    """

    def for_each_row() -> Array:
        rows = np.empty(len(field), object)
        rows.fill(_measure_mask_score(field))
        return rows

    found: tuple[bool, float] | None = field.once("mask score", for_each_row)[0]
    return found


def _measure_mask_score(field: Field) -> tuple[bool, float] | None:
    planes, some = MaskFormat.of(field), field.take(slice(_ROWS_INSPECTED))
    if planes is None or np.median(planes.sizes(some).min(axis=1)) < _LEAST_SIDE:
        return None
    grids = list(planes.grids(some))
    if len({each.shape[2] for each in grids}) > 1:
        grids = [each.max(axis=2, keepdims=True, initial=0) for each in grids]
    codes = list(map(codes_of, grids))
    values, counts = np.unique(np.concatenate(codes, axis=None), return_counts=True)
    if len(values) > MOST_CLASSES or not all(np.isfinite(each).all() for each in grids):
        return None
    named = bool(MASK_WORDS.search(field.name.rpartition(".")[2]))
    on_edges = sum(int((edges(each) & (each != values[counts.argmax()])).sum()) for each in codes)
    patchy = on_edges <= _MOST_ON_EDGES * (counts.sum() - counts.max())
    whole = field.column.dtype.kind != "f" or all((each % 1 == 0).all() for each in grids)
    few = len(values) <= (MOST_CLASSES // 4 if named and whole else _FEW_VALUES)
    # A smooth grey image has patches too, but most of its values in every row.
    sparse = np.median([len(np.unique(each)) for each in codes]) <= MOST_CLASSES // 8
    return (named, -len(values)) if few or (patchy and sparse) else None
