"""A repeatable random subsample."""

from __future__ import annotations

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array


def subsample(values: Array, most: int) -> Array:
    """All of `values`, shape (values,), or `most` of them. Arrays of one length give up the same positions.

    They are picked by hash, since an even stride could fall on one colour channel alone.
    """
    if len(values) <= most:
        return values
    picked: Array = values[(hashing.mix(np.arange(most)) % np.uint64(len(values))).astype(np.intp)]
    return picked
