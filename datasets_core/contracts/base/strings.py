"""Many texts as Python's strings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable
from itertools import count
from typing import TypeVar

import numpy as np

from ...engine.covering.content import value_hashes
from ...schema.blocks import Array

K = TypeVar("K", bound=Hashable)

# Repeats are looked for among at least so many texts of at most so many bytes, in a table of so many bits.
_LEAST_TO_SHARE, _WIDEST_TO_SHARE, _SLOT_BITS = 4096, 96, 16


def as_strings(texts: Array) -> Array:
    """A column of single texts, dense or ragged, as an object array of `str`."""
    if texts.dtype.kind == "U":
        may_repeat = texts.ndim == 1 and len(texts) >= _LEAST_TO_SHARE and texts.itemsize <= _WIDEST_TO_SHARE
        return _shared_strings(texts) if may_repeat else texts.astype(object)
    items = [each.item() if isinstance(each, np.ndarray) else each for each in texts.tolist()]
    strings = np.empty(len(items), object)
    strings[:] = [each.decode("latin-1") if isinstance(each, bytes) else each for each in items]
    return strings


def factorize(keys: Collection[K]) -> tuple[Array, list[K]]:
    """As `pandas.factorize`: a code for each key, and the distinct keys in order of first appearance."""
    seen: dict[K, int] = defaultdict(count().__next__)
    return np.fromiter(map(seen.__getitem__, keys), np.int64, len(keys)), list(seen)


def _shared_strings(texts: Array) -> Array:
    """Equal texts get one `str`, which is made, hashed and freed once. A text whose slot is taken gets its own."""
    rows, slots = np.arange(len(texts)), (value_hashes(texts) >> np.uint64(64 - _SLOT_BITS)).astype(np.intp)
    holders = np.empty(1 << _SLOT_BITS, np.intp)
    holders[slots] = rows
    makers = np.where(texts.take(holders[slots]) == texts, holders[slots], rows)
    strings, own = np.empty(len(texts), object), np.flatnonzero(makers == rows)
    strings[own] = texts.take(own).astype(object)
    shared: Array = strings.take(makers)
    return shared
