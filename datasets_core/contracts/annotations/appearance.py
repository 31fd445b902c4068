"""`ObjectAppearance`: the colours, the pattern and the texture of each class of object, and of the background.

It is a Gaussian random field. Each cell gets a standard score for each direction in which colours vary: the mean of its
zone, plus spatially correlated noise. A class's palette gives those scores the mean and covariance of its real colours.
So classes are about as easy to confuse as the real ones, and a cell's neighbours help as much.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
from msgspec import Meta, Struct, field

from ...schema.blocks import Array
from ..image.model import MOST_CHANNELS
from ..stats.quantization import Quantized
from .random_fields import normals, value_noise
from .scene import ZONES, Scene

#: The spacings, in cells, of the octaves of value noise that add up to a texture.
SPACINGS = (1, 2, 4, 8, 20)
MOST_PALETTES = 64

Matrix = Annotated[list[list[Any]], Meta(min_length=1, max_length=MOST_PALETTES)]


class _PaletteArrays(NamedTuple):
    """The unpacked matrices, with the palette in the last axis so that a cell's values are quick to look up."""

    means: Array
    directions: Array
    pattern: Array
    texture: Array


class ObjectAppearance(Struct, dict=True, forbid_unknown_fields=True):
    """The matrices are packed, with one row for each palette. There are as many directions as channels."""

    channels: Annotated[int, Meta(ge=1, le=MOST_CHANNELS)]
    #: The palette of each class of a scene. Rare classes share one.
    palette_of: Annotated[list[Annotated[int, Meta(ge=0)]], Meta(min_length=1)]
    #: The mean colour (channels,), and what a score of 1 in each direction adds to it (directions, channels).
    means: Matrix
    directions: Matrix
    #: The mean score in each zone, shape (directions, ZONES).
    pattern: Matrix
    #: The weight of each octave, and last of an offset that a whole region shares. Shape (octaves + 1, directions).
    texture: Matrix = field(name="grain")

    def colours(self, scene: Scene, key: int, indices: Array) -> Array:
        """The float32 pixels of the scene of the twin's rows `indices`, shape (rows, height, width, channels)."""
        arrays, palettes = self._arrays, np.array(self.palette_of).take(scene.classes, mode="clip")
        scores = self._noise(scene, palettes, key, indices)
        zone_and_palette = scene.zones.astype(np.intp) * len(self.means) + palettes
        scores += arrays.pattern.reshape(self.channels, -1).take(zone_and_palette, 1)
        colours = arrays.means.take(palettes, 1)
        for score, direction in zip(scores, arrays.directions, strict=True):
            colours += direction.take(palettes, 1) * score
        return np.moveaxis(colours, 0, -1)

    def _noise(self, scene: Scene, palettes: Array, key: int, indices: Array) -> Array:
        """Shape (directions, rows, height, width)."""
        *octave_weights, region_weights = self._arrays.texture
        regions = int(scene.regions.max()) + 1
        offsets = normals(key, indices, regions, self.channels).reshape(-1, self.channels).T
        region_of_cell = scene.regions + regions * np.arange(len(indices))[:, None, None]
        noise: Array = offsets.take(region_of_cell, 1) * region_weights.take(palettes, 1)
        for spacing, weights in zip(SPACINGS, octave_weights, strict=True):
            octave = value_noise(key ^ (spacing << 1), indices, self.channels, scene.shape, (spacing, spacing))
            noise += octave.swapaxes(0, 1) * weights.take(palettes, 1)
        return noise

    @cached_property
    def _arrays(self) -> _PaletteArrays:
        channels, palettes = self.channels, len(self.means)
        if max(self.palette_of) >= palettes:
            raise ValueError("a class of object has no palette")

        def unpacked(rows: list[list[Any]], *shape: int) -> Array:
            values = Quantized(rows, math.prod(shape)).values.reshape(palettes, *shape)
            return np.ascontiguousarray(np.moveaxis(values, 0, -1), np.float32)

        return _PaletteArrays(
            unpacked(self.means, channels),
            unpacked(self.directions, channels, channels),
            unpacked(self.pattern, channels, ZONES),
            unpacked(self.texture, len(SPACINGS) + 1, channels),
        )
