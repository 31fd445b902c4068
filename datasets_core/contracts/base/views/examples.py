"""Views of a few rows: as text, as waveforms or as images."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from ....schema.blocks import Array
from ..field import Field
from .rows import Examples
from .types import ImagesView, Origin, TextsView, Tile, WaveformsView

_WAVEFORMS, _TEXTS = 4, 3
_MOST_CHARACTERS, _MOST_VALUES, _VALUES_AT_EACH_END = 240, 48, 12
_PIXELS_FOR_A_SCALE = 100_000
# Images whose values reach above this, but not above 255, are taken to have 8 bits.
_DARKEST_OF_8_BITS = 32


def texts_view(name: str, examples: Mapping[Origin, Examples]) -> TextsView:
    def texts(field: Field, captions: list[str]) -> list[tuple[str, str]]:
        return [(_as_text(field, row), caption) for row, caption in enumerate(captions[:_TEXTS])]

    return TextsView({origin: texts(table.field(name), captions) for origin, (table, captions) in examples.items()})


def waveforms_view(name: str, examples: Mapping[Origin, Examples], time_axis: int) -> WaveformsView:
    """`time_axis` is an axis of one row. The others are flattened into channels."""
    view = WaveformsView({origin: [] for origin in examples})
    for origin, (table, captions) in examples.items():
        for row, caption in zip(table.field(name).values[:_WAVEFORMS], captions, strict=False):
            by_time = np.moveaxis(row, time_axis, 0).astype(np.float64)
            view.rows[origin].append((by_time.reshape(len(by_time), math.prod(by_time.shape[1:])), caption))
    return view


def images_view(images: Mapping[Origin, Sequence[Array]], examples: Mapping[Origin, Examples]) -> ImagesView:
    """Each image has the shape (height, width, channels). All get the twin's scale, so that a changed one shows."""
    low, high = _black_and_white(images["twin"])
    view = ImagesView({})
    for origin, rows in images.items():
        captioned = zip(rows, examples[origin].captions, strict=True)
        view.rows[origin] = [Tile(_as_rgb(image, low, high), caption) for image, caption in captioned]
    return view


def _as_text(field: Field, row: int) -> str:
    if field.single:
        text = "(no value)" if field.missing[row] else str(field.values[row])
    else:
        lines = np.array2string(field.values[row], precision=3, threshold=_MOST_VALUES, edgeitems=_VALUES_AT_EACH_END)
        text = " ".join(lines.split())
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}…"


def _black_and_white(images: Sequence[Array]) -> tuple[float, float]:
    """The values to show as black and as white: 0 to 1 or 0 to 255 where the images fit that, or else their range."""
    finite = np.concatenate([*(each[np.isfinite(each)][:_PIXELS_FOR_A_SCALE] for each in images), np.zeros(1)])
    low, high = finite.min(), finite.max()
    if low == 0 and high <= 1:
        return low, 1
    if low == 0 and _DARKEST_OF_8_BITS < high <= 255:
        return low, 255
    return low, high


def _as_rgb(image: Array, low: float, high: float) -> Array:
    """uint8, shape (height, width, 3)."""
    if not image.size:
        return np.zeros((1, 1, 3), np.uint8)
    channels = image[..., :3] if image.shape[2] >= 3 else image[..., :1].repeat(3, axis=2)
    scaled = np.nan_to_num((channels - low) * (255 / (high - low)))
    pixels: Array = np.rint(scaled.clip(0, 255)).astype(np.uint8)
    return pixels
