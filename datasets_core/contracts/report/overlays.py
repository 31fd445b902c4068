"""Boxes and masks, drawn over the pictures that they belong to."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ...schema.blocks import Array
from ..annotations.kinds.boxes import Boxes
from ..annotations.kinds.mask import Mask
from ..base.table import Table
from ..image.kinds.image import ImageKind
from .examples import Examples, sheet_of
from .views import Origin, Sheet

# Of the black ground that stands in where there is no picture.
_BLANK_SIDE = 96


def overlay_view(name: str, kind: Boxes | Mask, examples: Mapping[Origin, Examples]) -> Sheet:
    # Boxes cannot be placed in new data that lacks the columns which tell their pictures' sizes.
    needed = set(kind.frame) if isinstance(kind, Boxes) else set()
    tables = {origin: each.table for origin, each in examples.items() if needed <= each.table.fields.keys()}
    pictures = {origin: _pictures(name, kind, table) for origin, table in tables.items()}
    sheet = sheet_of(pictures, {origin: examples[origin].captions for origin in tables})
    for origin, tiles in sheet.rows.items():
        if isinstance(kind, Boxes):
            tiles[:] = [
                tile._replace(boxes=each)
                for tile, each in zip(tiles, _corners(name, kind, tables[origin]), strict=True)
            ]
        else:
            masks = kind.classes(tables[origin].field(name))
            tiles[:] = [tile._replace(mask=each) for tile, each in zip(tiles, masks, strict=True)]
    return sheet


def _pictures(name: str, kind: Boxes | Mask, table: Table) -> list[Array]:
    picture = table.kinds.get(kind.picture or "")
    if isinstance(picture, ImageKind) and kind.picture in table.fields:
        return list(picture.pixels(table.field(str(kind.picture))))
    sizes = (kind.frames(table)[:, ::-1] if isinstance(kind, Boxes) else kind.planes.sizes(table.field(name))).clip(
        1e-9
    )
    shapes = np.ceil(_BLANK_SIDE * sizes / sizes.max(axis=1, keepdims=True)).astype(int)
    return [np.zeros((height, width, 1)) for height, width in shapes.tolist()]


def _corners(name: str, kind: Boxes, table: Table) -> list[Array]:
    """For each row, as shares of its picture. A box that is inside out, or leaves the picture, stays as it is."""
    counts, values, _ = kind.notation.read(table.field(name))
    corners = kind.notation.corners(values) / np.tile(np.repeat(kind.frames(table), counts, axis=0), 2)
    return np.split(corners, counts.cumsum()[:-1])
