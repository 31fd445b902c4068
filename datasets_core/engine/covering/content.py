"""Hashes of what rows hold. They depend neither on a row's place or block, nor on the width of its text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import lru_cache

import numpy as np

from ...randomness import hashing
from ...schema import blocks
from ...schema.blocks import Array

_ODD, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


def value_hashes(values: Array) -> Array:
    """A uint64 for each of some single values, shape (values,). Different values all but surely differ in it."""
    if values.dtype.kind in "SU":
        return _weighted_sums(characters(values))
    if values.dtype.kind in "fc":
        return (values.real.astype(np.float64) + 0.0).view(np.uint64)
    return values.astype(np.int64, copy=False).view(np.uint64)


def column_hashes(column: Array) -> Array:
    """A uint64 for each row of a dense or a ragged column."""
    if blocks.is_ragged(column):
        hashes = np.empty(len(column), np.uint64)
        for slots in alike(column, lambda row: (row.shape, width_class(row))):
            hashes[slots] = column_hashes(np.array(list(column[slots])))
        return hashes
    if column.ndim == 1:
        # One missing value makes floats of a column's integers.
        return value_hashes(column.astype(np.float64) if column.dtype.kind in "biu" else column)
    flat = np.ascontiguousarray(column).reshape(-1)
    flat = value_hashes(flat) if flat.dtype.kind in "SU" or flat.dtype.char in "gG" else flat
    octets = flat.view(np.uint8).reshape(len(column), flat.nbytes // max(len(column), 1))
    whole = octets.shape[1] // 4 * 4
    words = _weighted_sums(np.ascontiguousarray(octets[:, :whole]).view(np.uint32))
    return combined([words, _weighted_sums(octets[:, whole:]) + np.uint64(octets.shape[1])])


def combined(hashes: Iterable[Array]) -> Array:
    """One hash for each row, from one for each of its columns."""
    first, *others = hashes
    total: Array = first * _ODD
    for each in others:
        total ^= total >> _HALF
        total += each
        total *= _ODD
    return total


def characters(texts: Array) -> Array:
    """The code points of some texts, or their bytes, padded with zeros: shape (texts, width)."""
    unit = np.dtype(np.uint32 if texts.dtype.kind == "U" else np.uint8)
    return np.ascontiguousarray(texts).view(unit).reshape(len(texts), texts.itemsize // unit.itemsize)


def width_class(row: Array) -> Hashable:
    """Equal for rows that can be stacked without changing a type, or padding text to over twice its width."""
    return row.dtype.char, row.itemsize.bit_length()


def alike(column: Array, key: Callable[[Array], Hashable]) -> Iterator[Array]:
    """The slots of a ragged column, grouped by a key of their rows."""
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for slot, row in enumerate(column):
        groups[key(row)].append(slot)
    return map(np.array, groups.values())


def _weighted_sums(words: Array) -> Array:
    """A multilinear hash of each row, to which trailing zeros add nothing."""
    weights = _weights(1 << words.shape[1].bit_length())[: words.shape[1]]
    sums: Array = np.einsum("ij,j->i", words, weights, dtype=np.uint64)
    return sums


@lru_cache(16)
def _weights(count: int) -> Array:
    return hashing.mix(np.arange(1, count + 1)) | np.uint64(1)
