"""Any column as a matrix of real numbers, with a bounded number of cells for each row."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from ...schema.spec import Column

MOST_CELLS = 1024
#: Cells kept from a row of a variable-length column. Shorter rows are padded with NaN.
VARIABLE_CELLS = 64


def as_numbers(values: Array) -> Array:
    """Text as its length, times as counts (NaT as NaN), and complex numbers as a last axis of two."""
    kind = values.dtype.kind
    if kind in "SU":
        return np.asarray(np.char.str_len(values))
    if kind in "mM":
        return np.where(np.isnat(values), np.nan, values.astype(np.int64))
    if kind == "c":
        return as_numbers(np.stack([values.real, values.imag], axis=-1))
    return values.astype({"?": np.uint8, "g": np.float64}.get(values.dtype.char, values.dtype), copy=False)


def from_numbers(numbers: Array, dtype: np.dtype[np.generic]) -> Array:
    """The inverse of `as_numbers`, for all but text."""
    if dtype.kind == "c":
        return np.ascontiguousarray(numbers, np.finfo(dtype).dtype).view(dtype)[..., 0]  # type: ignore[arg-type]
    if dtype.kind in "mM":
        counts = from_numbers(np.nan_to_num(numbers), np.dtype(np.int64))
        return np.where(np.isnan(numbers), np.iinfo(np.int64).min, counts).view(dtype)
    if dtype.kind in "iu" and numbers.dtype.kind == "f":
        limits = np.iinfo(dtype)  # type: ignore[type-var]
        # The largest 64-bit integers round up when they become floats, and would overflow on the way back.
        numbers = np.clip(numbers, limits.min, limits.max if dtype.itemsize < 8 else np.nextafter(float(limits.max), 0))
    return numbers.astype(dtype, copy=False)


def number_shape(column: Column) -> tuple[int, ...]:
    """The shape of `as_numbers` of one row of a fixed-shape column."""
    shape = tuple(axis for axis in column.shape if isinstance(axis, int))
    return (*shape, 2) if column.dtype.kind == "c" else shape


@lru_cache(maxsize=256)
def grid(shape: tuple[int, ...]) -> tuple[int, ...]:
    """The shape of an even grid of at most `MOST_CELLS` points over an array. Short axes stay whole."""
    if math.prod(shape) <= MOST_CELLS:
        return shape
    side = MOST_CELLS
    while math.prod(min(axis, side) for axis in shape) > MOST_CELLS:
        side -= 1
    return tuple(min(axis, side) for axis in shape)


def cells_of(numbers: Array) -> Array:
    """The values at the grid's points, for each row."""
    shape = numbers.shape[1:]
    for axis, (length, points) in enumerate(zip(shape, grid(shape), strict=True), 1):
        if points < length:
            numbers = numbers.take((2 * np.arange(points) + 1) * length // (2 * points), axis)
    return numbers.reshape(len(numbers), math.prod(grid(shape)))


@lru_cache(maxsize=16)
def nearest_cells(shape: tuple[int, ...]) -> Array:
    """For each position of an array, in C order, the grid cell that it lies in."""
    axes = [np.arange(length) * points // length for length, points in zip(shape, grid(shape), strict=True)]
    return np.ravel_multi_index(np.ix_(*axes), grid(shape)).ravel()


def thinned(cells: Array) -> Array:
    """Cells of a variable-length column, at one width whatever the rows' length."""
    count = min(cells.shape[1], VARIABLE_CELLS)
    out = np.full((len(cells), VARIABLE_CELLS), np.nan)
    if count:
        # One from each stretch, at a place that varies: an even stride could see one coordinate of boxes alone.
        edges = np.arange(count + 1) * cells.shape[1] // count
        places = hashing.mix(np.arange(count)) % np.diff(edges).astype(np.uint64)
        out[:, :count] = cells[:, edges[:-1] + places.astype(np.int64)]
    return out
