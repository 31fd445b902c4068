"""`format_images`: scaling pixels and arranging their axes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from ...errors import ArgumentError
from ...schema import arguments, blocks
from ...schema.blocks import Array, Block
from ...schema.missing import Marker
from ...schema.spec import Column, Shape, Spec
from ..node import Elementwise, Node
from ..request import Request

_CHANNEL_COUNTS = (1, 3, 4)


class FormatImages(Elementwise):
    def __init__(self, child: Node, scale: str | None, layout: str, columns: str | Sequence[str] | None) -> None:
        arguments.one_of("scale", scale, (None, "unit", "symmetric"))
        arguments.one_of("layout", layout, ("hwc", "chw", "hw", "flat"))
        names = arguments.column_names("columns", columns or _image_column(child), child.names)
        chosen = f", columns={names}" if columns else ""
        super().__init__(child, f"format_images(scale={scale!r}, layout={layout!r}{chosen})")
        self._scale, self._layout = scale, layout
        self._stored = {name: stored_layout(child.spec[name].shape[child.batch_axes :]) for name in names}
        self.spec = self.make_spec()

    def make_spec(self) -> Spec:
        return Spec({**self.child.spec, **{name: self._column(name) for name in self._stored}})

    def transform(self, block: Block, request: Request) -> Block:
        for name, stored in self._stored.items():
            block[name] = blocks.apply(partial(self._format, stored, self.child.spec[name].missing), block[name])
        return block

    def unscaled(self) -> FormatImages:
        """This operation without its `scalers`."""
        return FormatImages(self.child, None, self._layout, list(self._stored))

    def scalers(self) -> dict[str, Callable[[Array], Array]]:
        """For each column that is scaled, the function that does it."""
        if self._scale is None:
            return {}
        columns = {name: self.child.spec[name] for name in self._stored}
        return {name: _scaler(self._scale, each.missing, each.dtype.itemsize) for name, each in columns.items()}

    def _column(self, name: str) -> Column:
        column, stored = self.child.spec[name], self._stored[name]
        leading, row = column.shape[: self.batch_axes], column.shape[self.batch_axes :]
        if not stored or (stored == "f" and self._layout != "flat"):
            raise ArgumentError(f"Column {name!r} is {column}, but an image has two or three axes in each row.")
        if self._scale and column.dtype.kind != "u":
            raise ArgumentError(
                f"scale={self._scale!r} needs unsigned pixels, but column {name!r} is {column.dtype}. "
                "If it is already scaled, leave scale out."
            )
        lengths = {"c": 1, **dict(zip(stored, row, strict=True))}
        if self._layout == "hw" and lengths["c"] != 1:
            raise ArgumentError(f"layout='hw' needs one channel, but column {name!r} is {column}. Use 'hwc' or 'chw'.")
        if self._layout == "flat":
            row = (None if column.variable else math.prod(axis for axis in row if isinstance(axis, int)),)
        else:
            row = tuple(lengths[axis] for axis in self._layout)
        return Column(
            (*leading, *row),
            np.float32 if self._scale else column.dtype,
            missing=None if self._scale else column.missing,
        )

    def _format(self, stored: str, missing: Marker, pixels: Array) -> Array:
        split = pixels.ndim - len(stored)
        if self._layout == "flat":
            pixels = pixels.reshape(*pixels.shape[:split], math.prod(pixels.shape[split:]))
        elif self._layout != stored:
            pixels = pixels[..., None] if stored == "hw" else pixels
            if (stored == "chw") != (self._layout == "chw"):
                pixels = pixels.transpose(*range(split), *((-2, -1, -3) if stored == "chw" else (-1, -3, -2)))
            pixels = pixels[..., 0] if self._layout == "hw" else pixels
        return _scaler(self._scale, missing, pixels.itemsize)(pixels) if self._scale else np.ascontiguousarray(pixels)


@cache
def _scaler(scale: str, missing: Marker, itemsize: int) -> Callable[[Array], Array]:
    """It is called for every batch, so all that can be settled before is."""
    top, is_symmetric, float32 = 256.0**itemsize - 1, scale == "symmetric", np.dtype(np.float32)
    # Multiplying by the reciprocal would give another last bit than `pixels / 255` for half of all values.
    divisor = np.array(top / 2 if is_symmetric else top, float32)

    def scaled(pixels: Array) -> Array:
        values = pixels.astype(float32, "C")
        values /= divisor
        if is_symmetric:
            values -= 1
        if missing is not None:
            values[pixels == missing] = np.nan
        return values

    return scaled


def stored_layout(row: Shape) -> str:
    """One letter for each axis of an image, or "" if it cannot be one.

    Three axes are height, width and channels, unless only the first can be a channel count.
    """
    if len(row) == 3:
        return "chw" if row[0] in _CHANNEL_COUNTS and row[2] not in _CHANNEL_COUNTS else "hwc"
    return {1: "f", 2: "hw"}.get(len(row), "")


def _image_column(node: Node) -> str:
    if "image" in node.names:
        return "image"
    found = [name for name, column in node.spec.items() if len(column.shape) - node.batch_axes in (2, 3)]
    if len(found) != 1:
        raise ArgumentError(f"format_images cannot tell which column of {node.spec} is the image. Pass columns=.")
    return found[0]
