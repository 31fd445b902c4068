"""`ObjectAppearance`: the colours, the pattern and the grain of each class of object, and of the background.

A cell gets one normal score for each direction in which colours vary, from its zone and from smooth noise. A palette
turns scores into the real colours of the class, in their real shares. So classes are as easy to confuse as the real
ones, and a cell's neighbours help as much.
"""

from __future__ import annotations

from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from ...schema.blocks import Array
from ..image.pixel_layout import MOST_CHANNELS
from ..stats.quantization import Quantized
from .random_fields import normals, value_noise
from .scene import ZONES, Scene

#: The normal scores at which the quantiles along a direction are recorded.
SCORES = np.linspace(-2.4, 2.4, 13)
#: Later directions have their own quantiles for cells near each of these scores on the first, and on the second.
FIRST_BANDS, SECOND_BANDS = np.linspace(-1.6, 1.6, 5), np.linspace(-1, 1, 3)
#: The spacings, in cells, of the fields that add up to a grain. Two more terms are those of a region and an image.
SPACINGS = (1, 2, 4, 8, 20)
MOST_PALETTES = 64
# Painting blends neighbouring bands in this many steps.
_BLENDS = 4

Matrix = Annotated[list[list[Any]], Meta(min_length=1, max_length=MOST_PALETTES)]


class _Tables(NamedTuple):
    """With the palette in the last axis, so that a cell's values are quick to look up."""

    means: Array
    directions: Array
    quantiles: list[Array]
    pattern: Array
    grain: Array


class ObjectAppearance(Struct, dict=True, forbid_unknown_fields=True):
    """The matrices are packed, with one row for each palette."""

    channels: Annotated[int, Meta(ge=1, le=MOST_CHANNELS)]
    #: For each class of a scene. Rare classes share one.
    palette_of: Annotated[list[Annotated[int, Meta(ge=0)]], Meta(min_length=1)]
    #: The mean colour, and what a step along each direction adds to it.
    means: Matrix
    directions: Matrix
    #: For each direction and each of its `bands_of`, the steps at `SCORES`.
    quantiles: Matrix
    #: In each zone, the mean score on each direction, and last the deviation of the score on the first.
    pattern: Matrix
    #: For each direction, the weights of the fields.
    grain: Matrix

    def colours(self, scene: Scene, key: int, indices: Array) -> Array:
        """A stack of float32 pixels."""
        tables, palettes = self._tables, np.array(self.palette_of).take(scene.classes, mode="clip")
        scores, zones = self._noise(scene, palettes, key, indices), palettes * ZONES + scene.zones
        scores[0] *= tables.pattern[-1].take(zones)
        scores += tables.pattern[:-1].take(zones, 1)
        colours, bands = tables.means.take(palettes, 1), palettes
        for number, (score, quantiles) in enumerate(zip(scores, tables.quantiles, strict=True)):
            place = _place(score, SCORES, 1).clip(0, len(SCORES) - 1.001)
            whole = np.floor(place)
            below = bands * len(SCORES) + whole.astype(np.intp)
            steps = quantiles.take(below) * (1 + whole - place) + quantiles.take(below + 1) * (place - whole)
            colours += tables.directions[number].take(palettes, 1) * steps
            if number < 2:
                centres = (FIRST_BANDS, SECOND_BANDS)[number]
                last = (len(centres) - 1) * _BLENDS
                bands = bands * (last + 1) + np.rint(_place(score, centres, _BLENDS).clip(0, last)).astype(np.intp)
        return np.moveaxis(colours, 0, -1)

    def _noise(self, scene: Scene, palettes: Array, key: int, indices: Array) -> Array:
        """A stack for each direction."""
        weights, rows = self._tables.grain, np.arange(len(indices))[:, None, None]
        by_region = normals(key, indices, int(scene.regions.max()) + 1, self.channels)
        places = scene.regions + rows * by_region.shape[1]
        noise: Array = by_region.reshape(-1, self.channels).T.take(places, 1) * weights[-2].take(palettes, 1)
        noise += normals(key ^ 1, indices, self.channels).T[..., None, None] * weights[-1].take(palettes, 1)
        for spacing, weight in zip(SPACINGS, weights, strict=False):
            field = value_noise(key ^ (spacing << 1), indices, self.channels, scene.shape, (spacing, spacing))
            noise += field.swapaxes(0, 1) * weight.take(palettes, 1)
        return noise

    @cached_property
    def _tables(self) -> _Tables:
        channels, palettes = self.channels, len(self.means)

        def unpacked(rows: list[list[Any]], *shape: int) -> Array:
            values = Quantized(rows, int(np.prod(shape))).values.reshape(palettes, *shape)
            return np.ascontiguousarray(np.moveaxis(values, 0, -1), np.float32)

        sizes = [int(np.prod(bands_of(number))) * len(SCORES) for number in range(channels)]
        quantiles = []
        for number, each in enumerate(np.split(unpacked(self.quantiles, sum(sizes)), np.cumsum(sizes)[:-1])):
            table = each.T.reshape(palettes, *bands_of(number), len(SCORES))
            quantiles.append(_blended(_blended(table, 1), 2).astype(np.float32).ravel())
        if max(self.palette_of) >= palettes:
            raise ValueError("a class of object has no palette")
        pattern = unpacked(self.pattern, channels + 1, ZONES).swapaxes(1, 2).reshape(channels + 1, -1)
        means, directions = unpacked(self.means, channels), unpacked(self.directions, channels, channels)
        return _Tables(means, directions, quantiles, pattern, unpacked(self.grain, len(SPACINGS) + 2, channels))


def bands_of(direction: int) -> tuple[int, int]:
    """How many bands of the first direction, and of the second, have their own quantiles for this one."""
    return len(FIRST_BANDS) if direction > 0 else 1, len(SECOND_BANDS) if direction > 1 else 1


def _place(scores: Array, knots: Array, steps: int) -> Array:
    """How far along evenly spaced knots the scores lie, with `steps` from each to the next."""
    places: Array = (scores - np.float32(knots[0])) * np.float32(steps / (knots[1] - knots[0]))
    return places


def _blended(table: Array, axis: int) -> Array:
    last = table.shape[axis] - 1
    band, share = np.divmod(np.arange(last * _BLENDS + 1), _BLENDS)
    share = share.reshape(-1, *[1] * (table.ndim - axis - 1)) / _BLENDS
    mixed: Array = table.take(band, axis) * (1 - share) + table.take(np.minimum(band + 1, last), axis) * share
    return mixed
