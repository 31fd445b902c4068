"""`ImageModel`: what a contract keeps of a column's pixels, and the thumbnails that it draws from that.

An image is built as a Laplacian pyramid. A Gaussian mixture for each class gives the coarse grid of cells. A second
mixture gives the texture of each level, which is filled with noise. Quantile mapping then gives each channel its real
histogram.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct, field

from ...randomness import hashing
from ...schema.blocks import Array
from ..base.downsampling import THUMBNAIL_SIDE
from ..stats.grid import MOST_CELLS
from ..stats.mixture import Mixture
from ..stats.quantile_mapping import CALIBRATION_STEPS, QuantileMap
from ..stats.quantization import Quantized
from ..stats.values import Values
from .features import features_of
from .resizing import Size, averaged, upsample
from .texture import BANDS, texture_noise

#: Of an image that `roles=` names. One that is guessed has at most four.
MOST_CHANNELS = 16

Side = Annotated[int, Meta(ge=1, le=THUMBNAIL_SIDE)]

# Few enough for the work on them to stay in the processor's cache.
_VALUES_AT_ONCE = 200_000
# A mixture takes a step for each of its components, which many rows have to share.
_ROWS_PER_SAMPLE = 512
# No image's value is this many deviations from the mean, and the square of any lesser one fits into a float32.
_FURTHEST = 1e4


class ImageModel(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    size: tuple[Side, Side]
    #: The histogram of each channel.
    values: Annotated[list[Values], Meta(min_length=1, max_length=MOST_CHANNELS)]
    #: Of all pixels. The mixtures work on standardised values.
    mean: float = 0.0
    deviation: Annotated[float, Meta(gt=0)] = 1.0
    #: The mixture of the cells. None where there are too few rows, and pixels are then drawn one by one.
    mixture: dict[str, Any] | None = None
    #: The mixture of the texture: `BANDS` values for each of `layers`.
    texture: dict[str, Any] | None = field(name="grain", default=None)
    #: For each of `layers`, how its noise mixes the channels. Real detail is mostly a change of brightness.
    mixings: list[list[list[float]]] = []
    #: For each channel, the packed quantiles of `raw`.
    calibration: list[list[Any]] = []

    @property
    def channels(self) -> int:
        return len(self.values)

    @property
    def value_range(self) -> tuple[float, float]:
        """The least and the greatest value that any channel's histogram holds."""
        knots = [each.knots.values for each in self.values]
        return min(each[0] for each in knots), max(each[-1] for each in knots)

    @cached_property
    def layers(self) -> list[Size]:
        """The sizes of the pyramid's levels: that of the grid of cells, then twice as large each time, up to `size`."""
        side = max(self.size)
        while self.channels * min(self.size[0], side) * min(self.size[1], side) > MOST_CELLS:
            side -= 1
        sides = [side]
        while sides[-1] < max(self.size):
            sides.append(2 * sides[-1])
        return [(min(self.size[0], side), min(self.size[1], side)) for side in sides]

    def scaled(self, stack: Array) -> Array:
        """Values standardised by `mean` and `deviation`, as float32, and 0 where they are not finite."""
        if stack.dtype == np.uint8:
            return (stack - np.float32(self.mean)) / np.float32(self.deviation)
        scaled = (stack.astype(np.float64) - self.mean) / self.deviation
        scaled[~np.isfinite(scaled)] = 0
        return scaled.clip(-_FURTHEST, _FURTHEST).astype(np.float32)

    def cells(self, stack: Array) -> Array:
        """A stack, standardised and averaged onto the first of `layers`."""
        if stack.dtype == np.uint8:
            # Bytes are all finite, so the far fewer cells can be standardised in their place.
            return (averaged(stack, self.layers[0]) - np.float32(self.mean)) / np.float32(self.deviation)
        return averaged(self.scaled(stack), self.layers[0])

    def features(self, stacks: Iterable[Array]) -> Array:
        """What quick models learn from, for the rows of all the stacks. Shape (rows, features)."""
        return np.concatenate([features_of(self.scaled(stack)) for stack in stacks])

    def thumbnails(self, key: int, indices: Array, groups: Array | None, dtype: np.dtype[Any]) -> Array:
        """The twin's images for the row numbers `indices` and classes `groups`, shape (rows, *size, channels)."""
        pixels = np.empty((len(indices), *self.size, self.channels), dtype)
        step = max(_VALUES_AT_ONCE // math.prod(pixels.shape[1:]), 1)
        for rows in _runs(len(indices), _ROWS_PER_SAMPLE):
            numbers, labels = indices[rows], None if groups is None else groups[rows]
            sampled = None if self.mixture is None else self._sample(key, numbers, labels)
            for some in _runs(len(numbers), step):
                raw = sampled and self._with_texture(key, numbers[some], *(each[some] for each in sampled))
                self._fill(pixels[rows][some], key, numbers[some], raw)
        return pixels

    def raw(self, key: int, indices: Array, groups: Array | None) -> Array:
        """Standardised images before quantile mapping, shape (rows, channels, *size)."""
        return self._with_texture(key, indices, *self._sample(key, indices, groups))

    def _sample(self, key: int, indices: Array, groups: Array | None) -> tuple[Array, Array, Array]:
        """From the mixtures: the cells and their deviations, both (rows, cells), and the texture (rows, bands)."""
        texture, _ = self._texture_mixture.sample(hashing.key(key, "grain"), indices, groups)
        return *self.cell_mixture.sample(key, indices, groups), texture

    def _with_texture(self, key: int, indices: Array, cells: Array, deviations: Array, texture: Array) -> Array:
        shape = len(indices), self.channels, *self.layers[0]
        stack = cells.astype(np.float32).reshape(shape)
        # Detail belongs where the class's images vary, and not on a background that all of them share.
        envelope = deviations.reshape(shape).sum(axis=1, keepdims=True)
        envelope /= np.sqrt(np.square(envelope, dtype=np.float64).mean(axis=(1, 2, 3), keepdims=True)).astype(
            np.float32
        )
        for number, (size, mixing) in enumerate(zip(self.layers, self.mixings, strict=True)):
            stack, envelope = upsample(stack, size), upsample(envelope, size)
            bands = texture[:, number * BANDS : (number + 1) * BANDS]
            noise = texture_noise(bands, hashing.key(key, "layer", number), indices, mixing, size)
            noise *= envelope
            stack += noise
        return stack

    @cached_property
    def cell_mixture(self) -> Mixture:
        return Mixture(self.mixture or {}, self.channels * math.prod(self.layers[0]))

    @cached_property
    def _texture_mixture(self) -> Mixture:
        return Mixture(self.texture or {}, BANDS * len(self.layers))

    @cached_property
    def _quantile_maps(self) -> list[QuantileMap]:
        calibrations = Quantized(self.calibration, CALIBRATION_STEPS + 1).values
        return [
            QuantileMap(values.knots.histogram, each) for values, each in zip(self.values, calibrations, strict=True)
        ]

    def _fill(self, pixels: Array, key: int, indices: Array, raw: Array | None) -> None:
        """Write the `raw` images of `indices`, or else noise, into `pixels` (rows, *size, channels)."""
        dtype = pixels.dtype
        for channel, values in enumerate(self.values):
            own_key = hashing.key(key, "channel", channel)
            if raw is None:
                # All channels take the same quantile. Independent ones would turn grey images into coloured noise,
                # which loses a third of its contrast when it is written to a grey file.
                numbers = values.knots.histogram.quantile(hashing.unit(key, indices, math.prod(self.size)))
            else:
                table_type = dtype if dtype.kind in "iu" and dtype.itemsize < 8 else None
                numbers = self._quantile_maps[channel].pixels(raw[:, channel].reshape(len(indices), -1), table_type)
            finished = values.finished(numbers, dtype, hashing.key(own_key, "gaps"), indices)
            pixels[..., channel] = finished.reshape(pixels.shape[:3])


def _runs(count: int, length: int) -> list[slice]:
    return [slice(start, start + length) for start in range(0, count, length)]
