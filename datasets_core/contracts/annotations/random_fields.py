"""Random fields in which every cell is standard normal, and near cells are alike."""

from __future__ import annotations

import math
from functools import cache, lru_cache

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from .scene import Shape

_NORMAL_BITS = 12


def normals(key: int, indices: Array, *shape: int) -> Array:
    """float32 values of that shape for each row. The first are the same whatever the shape."""
    count = math.prod(shape)
    quarters = hashing.words(key, indices, -(-count // 4)).view(np.uint16)
    values: Array = _normal_table().take(quarters[:, :count] >> (16 - _NORMAL_BITS))
    return values.reshape(len(indices), *shape)


def smooth(key: int, indices: Array, layers: int, shape: Shape, spacings: Shape) -> Array:
    """By row, layer, height and width. It is interpolated between independent values, `spacings` cells apart."""
    if max(spacings) == 1:
        return normals(key, indices, layers, *shape)
    points = [(cells - 1) // spacing + 3 for cells, spacing in zip(shape, spacings, strict=True)]
    field = normals(key, indices, layers, *points).reshape(-1, *points)
    # Each layer's lattice lies at random, so that no place in a picture is special.
    shifts = (hashing.unit(key ^ 1, indices, 2 * layers).reshape(-1, 2) * spacings).astype(np.intp)
    for axis in (1, 0):
        lines = np.ascontiguousarray(field.swapaxes(1, 2))
        cells = shifts[:, axis, None] + np.arange(shape[axis])
        point, before, after = (each.take(cells) for each in _interpolation(shape[axis], spacings[axis]))
        point = point + lines.shape[1] * np.arange(len(lines))[:, None]
        lines = lines.reshape(-1, lines.shape[2])
        field = lines.take(point, 0) * before[..., None] + lines.take(point + 1, 0) * after[..., None]
    return field.reshape(len(indices), layers, *shape)


@cache
def correlation(spacing: int, lag: int) -> float:
    """Between the cells of a `smooth` field that are `lag` apart."""
    if spacing == 1:
        return float(not lag)
    point, before, after = _interpolation(lag, spacing)
    weights, cells = np.zeros((len(point), point[-1] + 2)), np.arange(len(point))
    weights[cells, point], weights[cells, point + 1] = before, after
    return float((weights[lag:] * weights[:spacing]).sum(axis=1).mean())


@lru_cache(maxsize=512)
def _interpolation(cells: int, spacing: int) -> tuple[Array, Array, Array]:
    """For each cell and `spacing` more, the point before it, and weights for it and the next that keep the variance."""
    point, along = np.divmod(np.arange(cells + spacing) / spacing, 1)
    length = np.sqrt(along**2 + (1 - along) ** 2)
    return point.astype(np.intp), ((1 - along) / length).astype(np.float32), (along / length).astype(np.float32)


@cache
def _normal_table() -> Array:
    return hashing.normal_quantile((np.arange(2**_NORMAL_BITS) + 0.5) / 2**_NORMAL_BITS).astype(np.float32)
