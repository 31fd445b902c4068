"""Gaussian random fields: every cell is standard normal, and near cells are correlated."""

from __future__ import annotations

import math
from functools import cache, lru_cache

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from ..stats.quantile_mapping import byte_noise
from .scene import Shape


def normals(key: int, indices: Array, *shape: int) -> Array:
    """Standard normal float32 values, shape (rows, *shape). A row's first values are the same whatever the shape."""
    return byte_noise(key, indices, math.prod(shape)).reshape(len(indices), *shape)


def value_noise(key: int, indices: Array, layers: int, shape: Shape, spacings: Shape) -> Array:
    """Value noise of shape (rows, layers, *shape), interpolated between independent values `spacings` cells apart."""
    if max(spacings) == 1:
        return normals(key, indices, layers, *shape)
    points = [(cells - 1) // spacing + 3 for cells, spacing in zip(shape, spacings, strict=True)]
    field = normals(key, indices, layers, *points).reshape(-1, *points)
    # Each layer's lattice lies at random, so that no place in an image is special.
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
def autocorrelation(spacing: int, lag: int) -> float:
    """The correlation of cells of `value_noise` that lie `lag` apart along one axis."""
    if spacing == 1:
        return float(not lag)
    point, before, after = _interpolation(lag, spacing)
    weights, cells = np.zeros((len(point), point[-1] + 2)), np.arange(len(point))
    weights[cells, point], weights[cells, point + 1] = before, after
    return float((weights[lag:] * weights[:spacing]).sum(axis=1).mean())


@lru_cache(maxsize=512)
def _interpolation(cells: int, spacing: int) -> tuple[Array, Array, Array]:
    """Three arrays of shape (cells + spacing,): the lattice point before each cell, its weight, and the next one's.

    The squares of the two weights sum to 1, which keeps the variance.
    """
    point, along = np.divmod(np.arange(cells + spacing) / spacing, 1)
    length = np.sqrt(along**2 + (1 - along) ** 2)
    return point.astype(np.intp), ((1 - along) / length).astype(np.float32), (along / length).astype(np.float32)
