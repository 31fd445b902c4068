"""Images for people to look at: as text, and as a contact sheet."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..engine.operations.images import stored_layout
from ..errors import ArgumentError
from ..host import atomic
from ..schema import arguments
from ..schema.blocks import Array
from ..schema.tensors import to_numpy

#: An image and its caption.
Sample = tuple[Array, str]

_CELL, _GAP, _LINE = 84, 6, 18


def draw(image: Any, width: int | None = None) -> str:
    """A picture as text: a line for each row of pixels, a space for 0, and a shade for each quarter of the range.

    Integers range from 0 to 255. Floats range from 0 to 1, unless their values reach below 0 or
    above 1. A flat image is taken to be square unless `width` is given.

    >>> draw(np.array([[0, 1, 64, 128, 255]], "uint8"))
    ' ░▒▓█'
    """
    pixels = _grey(to_numpy(image), width)
    shades = np.where(pixels > 0, pixels // 64 + 1, 0).astype(int)
    return "\n".join("".join(row) for row in np.array(list(" ░▒▓█"))[shades])


def write_sheet(path: Path, sections: Sequence[tuple[str, Sequence[Sample]]], per_row: int = 10) -> None:
    """A PNG with a title and rows of captioned images for each section. It replaces only another such sheet."""
    from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

    atomic.refuse_another_file(path, "a contact sheet", lambda start: b"tEXtSoftware\0datasets-core" in start[:100])
    signature = PngImagePlugin.PngInfo()
    signature.add_text("Software", "datasets-core")
    heights = [_LINE + _GAP + math.ceil(len(samples) / per_row) * (_CELL + _LINE + _GAP) for _, samples in sections]
    across = min(per_row, max(3, *(len(samples) for _, samples in sections)))
    mode = "RGB" if any(_is_colour(image) for _, samples in sections for image, _ in samples) else "L"
    sheet = Image.new(mode, (across * (_CELL + _GAP) + _GAP, sum(heights) + _GAP), "white")
    pen, top = ImageDraw.Draw(sheet), _GAP
    for (title, samples), height in zip(sections, heights, strict=True):
        pen.text((_GAP, top), title, "black", ImageFont.load_default(15))
        for number, (image, caption) in enumerate(samples):
            row, column = divmod(number, per_row)
            x, y = _GAP + column * (_CELL + _GAP), top + _LINE + _GAP + row * (_CELL + _LINE + _GAP)
            picture = Image.fromarray(image if _is_colour(image) else _grey(image, None).astype(np.uint8))
            size = tuple(max(1, side * _CELL // max(picture.size)) for side in picture.size)
            resampling = Image.Resampling.BOX if max(picture.size) > _CELL else Image.Resampling.NEAREST
            sheet.paste(picture.resize((size[0], size[1]), resampling), (x, y))
            pen.text((x, y + _CELL + 2), caption[:14], "black", ImageFont.load_default(12))
        top += height
    with atomic.replacing(path) as file:
        sheet.save(file, "PNG", optimize=True, pnginfo=signature)


def _is_colour(image: Array) -> bool:
    return image.dtype == np.uint8 and stored_layout(image.shape) == "hwc" and image.shape[2] == 3


def _grey(image: Array, width: int | None) -> Array:
    """An image of any layout as rows of values from 0 to 255."""
    layout = stored_layout(image.shape)
    if not layout or not image.size or image.dtype.kind not in "biuf":
        raise ArgumentError(f"Cannot draw {image.dtype} {image.shape}. Pass one image, of one to three axes.")
    pixels = np.nan_to_num(image.astype(np.float64))
    if layout == "f":
        across = math.isqrt(image.size) if width is None else arguments.integer("width", width, 1)
        if image.size % across or (width is None and across**2 != image.size):
            raise ArgumentError(f"{image.size} pixels do not make rows of {across}. Pass the right width.")
        pixels = pixels.reshape(-1, across)
    elif layout != "hw":
        pixels = pixels.mean(axis=layout.index("c"))
    if image.dtype.kind in "bf" and pixels.min() < 0:
        pixels = (pixels - min(pixels.min(), -1)) * 255 / (max(pixels.max(), 1) - min(pixels.min(), -1))
    elif image.dtype.kind in "bf" and pixels.max() <= 1:
        pixels = pixels * 255
    # Rounded, so that a pixel keeps its shade when it has been scaled to a float and back.
    return np.clip(pixels.round(3), 0, 255)
