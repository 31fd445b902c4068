"""Whether two values of one row have more in common than those of different rows have."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from ...schema.blocks import Array

T = TypeVar("T")

# The share of the rows in which they must have.
_LEAST_BEYOND_CHANCE = 0.7


def shared_beyond_chance(
    shared: Callable[[T, T], int], firsts: Sequence[T], seconds: Sequence[T]
) -> tuple[Array, Array] | None:
    """What each first value shares with its own second, and with another row's. None if the two are about as much.

    >>> shared_beyond_chance(min, [1, 1], [1, 1]) is None
    True
    """
    half = len(seconds) // 2
    others = [*seconds[half:], *seconds[:half]]
    own, other = (np.array(list(map(shared, firsts, each))) for each in (seconds, others))
    return (own, other) if np.mean(own > other) >= _LEAST_BEYOND_CHANCE else None
