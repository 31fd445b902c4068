"""A few rows of a column, shown as what they are. A kind that is not known here is shown by its rows' shape."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...schema.blocks import Array
from ..base.field import Field
from ..base.kind import Kind
from ..base.table import Table
from ..image.kinds.image import ImageKind
from ..image.pixel_layout import layout_of
from ..signal.kinds.signal import Signal
from ..tabular.kinds.identifier import Identifier
from .views import Lines, Origin, Sheet, Texts, Tile, View

_LINES, _TEXTS, _MOST_CHARACTERS, _MOST_VALUES = 4, 3, 240, 48
# Fewer values along an axis than this are read more easily than plotted.
_LEAST_POINTS = 16


class Examples(NamedTuple):
    table: Table
    captions: list[str]


def examples_view(name: str, kind: Kind, examples: Mapping[Origin, Examples]) -> View:
    fields = {origin: each.table.field(name) for origin, each in examples.items()}
    captions = {origin: each.captions for origin, each in examples.items()}
    if isinstance(kind, ImageKind):
        return sheet_of({origin: list(kind.pixels(field)) for origin, field in fields.items()}, captions)
    if isinstance(kind, Signal):
        return Lines(
            "", {origin: _signals(field, kind.time_axis, captions[origin]) for origin, field in fields.items()}
        )
    twin = fields["twin"]
    if not twin.single and twin.column.dtype.kind in "biuf":
        sides = np.sort(twin.shapes.max(axis=0))
        if len(sides) > 1 and sides[-2] >= _LEAST_POINTS and (layout := layout_of(twin)):
            rows = {origin: [layout.pixels(row) for row in field.values] for origin, field in fields.items()}
            return sheet_of(rows, captions)
        if len(sides) <= 2 and sides[-1] >= _LEAST_POINTS and twin.column.dtype.kind == "f":
            time_axis = int(twin.shapes.max(axis=0).argmax())
            return Lines("", {origin: _signals(field, time_axis, captions[origin]) for origin, field in fields.items()})
    if isinstance(kind, Identifier):
        # A key tells nothing of the label.
        captions = {origin: [""] * len(field) for origin, field in fields.items()}
    return Texts("", {origin: _texts(field, captions[origin]) for origin, field in fields.items()})


def sheet_of(pictures: Mapping[Origin, list[Array]], captions: Mapping[Origin, list[str]]) -> Sheet:
    """Pictures by height, width and channels. All get the twin's scale, so that a changed one shows."""
    finite = np.concatenate([each[np.isfinite(each)][:100_000] for each in pictures["twin"]] + [np.zeros(1)])
    low, high = finite.min(), finite.max()
    if low == 0:
        high = 1 if high <= 1 else 255 if 32 < high <= 255 else high

    def shown(picture: Array) -> Array:
        if not picture.size:
            return np.zeros((1, 1, 3), np.uint8)
        channels = picture[..., :3] if picture.shape[2] >= 3 else picture[..., :1].repeat(3, axis=2)
        pixels: Array = np.rint(np.nan_to_num((channels - low) * (255 / (high - low))).clip(0, 255)).astype(np.uint8)
        return pixels

    return Sheet("", {origin: list(map(Tile, map(shown, rows), captions[origin])) for origin, rows in pictures.items()})


def _signals(field: Field, time_axis: int, captions: list[str]) -> list[tuple[Array, str]]:
    rows = [np.moveaxis(row, time_axis, 0).astype(np.float64) for row in field.values[:_LINES]]
    return [
        (row.reshape(len(row), math.prod(row.shape[1:])), caption) for row, caption in zip(rows, captions, strict=False)
    ]


def _texts(field: Field, captions: list[str]) -> list[tuple[str, str]]:
    texts = []
    for row, missing, caption in zip(field.values[:_TEXTS], field.missing, captions, strict=False):
        text = "(no value)" if missing else str(row)
        if not field.single:
            text = " ".join(np.array2string(row, precision=3, threshold=_MOST_VALUES, edgeitems=12).split())
        texts.append((text[:_MOST_CHARACTERS] + ("…" if len(text) > _MOST_CHARACTERS else ""), caption))
    return texts
