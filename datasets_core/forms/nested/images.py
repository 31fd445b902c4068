"""PIL images as arrays of pixels, and encoded images told from other bytes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from ...schema.blocks import Array

Mode = Literal["1", "L", "P", "I", "I;16", "F", "LA", "PA", "RGB", "YCbCr", "HSV", "LAB", "RGBA", "RGBX", "CMYK"]

# The type and number of a pixel's values. Of modes that agree in both, the most usual comes first.
_PIXELS: dict[Mode, tuple[str, int]] = {
    "L": ("uint8", 1),
    "P": ("uint8", 1),
    "1": ("uint8", 1),
    "I": ("int32", 1),
    "I;16": ("uint16", 1),
    "F": ("float32", 1),
    "LA": ("uint8", 2),
    "PA": ("uint8", 2),
    "RGB": ("uint8", 3),
    "YCbCr": ("uint8", 3),
    "HSV": ("uint8", 3),
    "LAB": ("uint8", 3),
    "RGBA": ("uint8", 4),
    "RGBX": ("uint8", 4),
    "CMYK": ("uint8", 4),
}

# How JPEG, PNG, GIF, WebP, TIFF and BMP files begin.
_SIGNATURE = re.compile(rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|BM....\0\0\0\0", re.DOTALL)


def is_picture(kind: type) -> bool:
    return any(base.__module__ == "PIL.Image" and base.__name__ == "Image" for base in kind.__mro__)


def is_encoded(value: bytes) -> bool:
    return _SIGNATURE.match(value) is not None


def modes_of(images: Sequence[Any], known: Sequence[Mode]) -> tuple[Mode, ...]:
    modes = {image.mode for image in images} | set(known)
    if unknown := modes - set(_PIXELS):
        raise ValueError(f"it holds an image of mode {min(unknown)!r}. Convert it to one of {', '.join(_PIXELS)}.")
    return tuple(mode for mode in _PIXELS if mode in modes)


def pixels(images: Sequence[Any], modes: Sequence[Mode]) -> list[Array]:
    """Height by width, and by channels too unless all `modes` have just one. Mode "1" gives 0 and 1."""
    arrays = [np.asarray(image).astype(_PIXELS[image.mode][0], copy=False) for image in images]
    return [np.atleast_3d(array) for array in arrays] if any(_PIXELS[mode][1] > 1 for mode in modes) else arrays


def to_picture(array: Array, modes: Sequence[Mode]) -> Any:
    """An image in the first of `modes`, or else of all modes, that fits the array. If none does, the array."""
    from PIL import Image

    pixel = (array.dtype.name, array.shape[2] if array.ndim == 3 else 1)
    mode = next((mode for mode in (*modes, *_PIXELS) if _PIXELS[mode] == pixel), None)
    if mode is None or array.ndim not in (2, 3):
        return array.copy()
    if mode == "1":
        return Image.fromarray(array.reshape(array.shape[:2]) > 0)
    picture = Image.frombytes(mode, (array.shape[1], array.shape[0]), array.tobytes())
    if mode in ("P", "PA"):
        # The real palette belongs to the rows. Without any, converting the image would turn it black.
        picture.putpalette(np.arange(256, dtype=np.uint8).repeat(3).tobytes())
    return picture
