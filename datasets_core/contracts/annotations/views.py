"""How the report shows boxes and masks: drawn over the images that they belong to."""

from __future__ import annotations

import numpy as np

from ...schema.blocks import Array
from ..base.table import Table
from ..base.views.dispatch import views_of
from ..base.views.examples import images_view
from ..base.views.rows import PlottedRows
from ..base.views.types import View
from ..image.kinds.image import ImageKind
from .annotation import ImageAnnotation
from .kinds.boxes import Boxes
from .kinds.mask import Mask

# The longer side of the black ground that stands in where there is no image.
_BLANK_SIDE = 96


@views_of.register
def _boxes(kind: Boxes, name: str, rows: PlottedRows) -> list[View]:
    # Boxes cannot be placed in new data that lacks the columns which tell their images' sizes.
    needed = set(kind.frame)
    examples = {origin: each for origin, each in rows.examples(name).items() if needed <= each.table.fields.keys()}
    images = {
        origin: _images(kind, table) or _blanks(kind.frames(table)[:, ::-1]) for origin, (table, _) in examples.items()
    }
    view = images_view(images, examples)
    for origin, tiles in view.rows.items():
        boxes = _corners(kind, name, examples[origin].table)
        tiles[:] = [tile._replace(boxes=each) for tile, each in zip(tiles, boxes, strict=True)]
    return [view]


@views_of.register
def _masks(kind: Mask, name: str, rows: PlottedRows) -> list[View]:
    examples = rows.examples(name)
    images = {
        origin: _images(kind, table) or _blanks(kind.planes.sizes(table.field(name)))
        for origin, (table, _) in examples.items()
    }
    view = images_view(images, examples)
    for origin, tiles in view.rows.items():
        masks = kind.classes(examples[origin].table.field(name))
        tiles[:] = [tile._replace(mask=each) for tile, each in zip(tiles, masks, strict=True)]
    return [view]


def _images(kind: ImageAnnotation, table: Table) -> list[Array]:
    """The images that the rows annotate, of shape (height, width, channels). Empty if the table has none."""
    name = kind.image or ""
    image = table.kinds.get(name)
    return list(image.pixels(table.field(name))) if isinstance(image, ImageKind) and name in table.fields else []


def _blanks(sizes: Array) -> list[Array]:
    """Black images in the proportions of `sizes`: heights and widths, shape (rows, 2)."""
    sizes = sizes.clip(1e-9)
    shapes = np.ceil(_BLANK_SIDE * sizes / sizes.max(axis=1, keepdims=True)).astype(int)
    return [np.zeros((height, width, 1)) for height, width in shapes.tolist()]


def _corners(kind: Boxes, name: str, table: Table) -> list[Array]:
    """Each row's `Tile.boxes`. A box that is inside out, or leaves the image, stays as it is."""
    counts, values, _ = kind.notation.read(table.field(name))
    sizes = np.repeat(kind.frames(table), counts, axis=0)
    corners = kind.notation.corners(values) / np.tile(sizes, 2)
    return np.split(corners, counts.cumsum()[:-1])
