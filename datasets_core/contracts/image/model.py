"""`ImageModel`: what a contract keeps of a column's pixels, and the miniatures that it makes from that.

A mixture of Gaussians for each class gives a coarse grid of cells. A second one gives each picture's grain: how strong
its finer detail is, at each size and in each direction. That detail is noise.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from ...randomness import hashing
from ...schema.blocks import Array
from ..stats.grid import MOST_CELLS
from ..stats.mixture import Mixture
from ..stats.quantile_mapping import CALIBRATION_STEPS, QuantileMap
from ..stats.quantization import Quantized
from ..stats.values import Values
from .pixel_layout import MOST_CHANNELS
from .resizing import Size, stretched
from .texture import BANDS, noise_with
from .thumbnails import MINIATURE_SIDE

Side = Annotated[int, Meta(ge=1, le=MINIATURE_SIDE)]

# Few enough for the work on them to stay in the processor's cache.
_VALUES_AT_ONCE = 200_000
# No picture's value is this many deviations from the mean, and the square of any lesser one fits into a float32.
_FURTHEST = 1e4


class ImageModel(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    size: tuple[Side, Side]
    #: For each channel.
    values: Annotated[list[Values], Meta(min_length=1, max_length=MOST_CHANNELS)]
    #: What brings cells to the mixture's scale.
    mean: float = 0.0
    deviation: Annotated[float, Meta(gt=0)] = 1.0
    #: None where there are too few rows. Values are then drawn one by one.
    mixture: dict[str, Any] | None = None
    grain: dict[str, Any] | None = None
    #: For each of `layers`, how its noise mixes the channels. Real detail is mostly a change of brightness.
    mixings: list[list[list[float]]] = []
    calibration: list[list[Any]] = []

    @property
    def channels(self) -> int:
        return len(self.values)

    @cached_property
    def layers(self) -> list[Size]:
        """The sizes at which noise is added: that of the grid of cells, then twice as large each time, up to `size`."""
        side = max(self.size)
        while self.channels * min(self.size[0], side) * min(self.size[1], side) > MOST_CELLS:
            side -= 1
        sides = [side]
        while sides[-1] < max(self.size):
            sides.append(2 * sides[-1])
        return [(min(self.size[0], side), min(self.size[1], side)) for side in sides]

    def scaled(self, stack: Array) -> Array:
        """Values as float32 deviations from the mean, and 0 where they are not finite."""
        if stack.dtype == np.uint8:
            return (stack - np.float32(self.mean)) / np.float32(self.deviation)
        scaled = (stack.astype(np.float64) - self.mean) / self.deviation
        scaled[~np.isfinite(scaled)] = 0
        return scaled.clip(-_FURTHEST, _FURTHEST).astype(np.float32)

    def miniatures(self, key: int, indices: Array, groups: Array | None, dtype: np.dtype[Any]) -> Array:
        """A twin's pictures at `size`, with the axes row, height, width and channel."""
        pixels = np.empty((len(indices), *self.size, self.channels), dtype)
        step = max(_VALUES_AT_ONCE // math.prod(pixels.shape[1:]), 1)
        for start in range(0, len(indices), step):
            some = slice(start, start + step)
            self._fill(pixels[some], key, indices[some], None if groups is None else groups[some])
        return pixels

    def raw(self, key: int, indices: Array, groups: Array | None) -> Array:
        """A stack at `size`, before its values are bent to follow the real ones."""
        shape = len(indices), self.channels, *self.layers[0]
        cells, deviations = self.cell_mixture.sample(key, indices, groups)
        grain = self._grain_mixture.sample(hashing.key(key, "grain"), indices, groups)[0]
        stack = cells.astype(np.float32).reshape(shape)
        # Detail belongs where the class's pictures vary, and not on a background that all of them share.
        where = sum(deviations.reshape(shape).swapaxes(0, 1))[:, None]  # type: ignore[index]
        where /= np.sqrt(np.square(where, dtype=np.float64).mean(axis=(1, 2, 3), keepdims=True)).astype(np.float32)
        for number, (size, mixing) in enumerate(zip(self.layers, self.mixings, strict=True)):
            bands = grain[:, number * BANDS : (number + 1) * BANDS]
            stack, where = stretched(stack, size), stretched(where, size)
            stack += where * noise_with(bands, hashing.key(key, "layer", number), indices, mixing, size)
        return stack

    @cached_property
    def cell_mixture(self) -> Mixture:
        return Mixture(self.mixture or {}, self.channels * math.prod(self.layers[0]))

    @cached_property
    def _grain_mixture(self) -> Mixture:
        return Mixture(self.grain or {}, BANDS * len(self.layers))

    @cached_property
    def _shapers(self) -> list[QuantileMap]:
        calibrations = Quantized(self.calibration, CALIBRATION_STEPS + 1).values
        return [
            QuantileMap(values.knots.histogram, each) for values, each in zip(self.values, calibrations, strict=True)
        ]

    def _fill(self, pixels: Array, key: int, indices: Array, groups: Array | None) -> None:
        dtype, raw = pixels.dtype, None if self.mixture is None else self.raw(key, indices, groups)
        for channel, values in enumerate(self.values):
            own_key = hashing.key(key, "channel", channel)
            if raw is None:
                # All channels take the same quantile. Independent ones would turn grey images into coloured noise,
                # which loses a third of its contrast when it is written to a grey file.
                numbers = values.knots.histogram.quantile(hashing.unit(key, indices, math.prod(self.size)))
            else:
                table_type = dtype if dtype.kind in "iu" and dtype.itemsize < 8 else None
                numbers = self._shapers[channel].pixels(raw[:, channel].reshape(len(indices), -1), table_type)
            finished = values.finished(numbers, dtype, hashing.key(own_key, "gaps"), indices)
            pixels[..., channel] = finished.reshape(pixels.shape[:3])
