"""`DistinctRows`: which draws make up a twin in which no composite key repeats."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ...schema.blocks import Array
from .row_hashing import are_repeats

#: Given the numbers of some draws and a variant of each, the hashes of their keys. All have shape (rows,).
KeysOf = Callable[[Array, Array], Array]

# Draws are settled in runs, whose bounds do not depend on what is read. A run is as long as all before it.
_SHORTEST_RUN, _LONGEST_RUN = 1024, 65_536
_ROUNDS, _DRAWS_PER_ROUND = 10, 2048
# The columns have run out of combinations once a run finds new ones for less than this share of its draws.
_LEAST_YIELD = 0.05


def _nothing() -> Array:
    return np.empty(0, np.int64)


@dataclass(frozen=True)
class DistinctRows:
    """A draw whose key is taken is made again, as another variant. One that finds no free key is left out.

    So a row depends on those before it, but not on the twin's size or on what is read with it.
    """

    #: For each row so far: the number of its draw, and its variant.
    numbers: Array = field(default_factory=_nothing)
    variants: Array = field(default_factory=_nothing)
    #: The sorted hashes of their keys, and the draws that have been tried.
    taken: Array = field(default_factory=lambda: np.empty(0, np.uint64))
    tried: int = 0
    #: Whether there are no more keys, so that any further rows repeat some.
    exhausted: bool = False
    #: Whether such a draw stays all the same, since other tables know the rows by their numbers.
    keeps_all: bool = False

    def reaching(self, rows: int, keys_of: KeysOf) -> DistinctRows:
        """With at least so many rows, unless the keys run out."""
        found = self
        while len(found.numbers) < rows and not found.exhausted:
            found = found._with_next_run(keys_of)
        return found

    def draws_of(self, rows: Array) -> tuple[Array, Array]:
        """The number and the variant of each row's draw."""
        numbers, variants = rows - len(self.numbers) + self.tried, np.zeros(len(rows), np.int64)
        settled = rows < len(self.numbers)
        numbers[settled], variants[settled] = self.numbers[rows[settled]], self.variants[rows[settled]]
        return numbers, variants

    def _with_next_run(self, keys_of: KeysOf) -> DistinctRows:
        length = int(np.clip(self.tried, _SHORTEST_RUN, _LONGEST_RUN))
        variants, taken, first_variant = np.full(length, -1), self.taken, 0
        for number in range(_ROUNDS):
            pending = np.flatnonzero(variants < 0)
            if not len(pending):
                break
            tries = max(_DRAWS_PER_ROUND // len(pending), 1) if number else 1
            owners = np.repeat(pending, tries)
            offered = first_variant + np.tile(np.arange(tries), len(pending))
            keys = keys_of(self.tried + owners, offered)
            free = np.flatnonzero(~_are_among(keys, taken) & ~are_repeats(keys))
            chosen = free[~are_repeats(owners[free])]
            variants[owners[chosen]] = offered[chosen]
            taken = np.sort(np.concatenate([taken, keys[chosen]]), kind="stable")
            first_variant += tries
        variants = variants.clip(0) if self.keeps_all else variants
        kept = np.flatnonzero(variants >= 0)
        return DistinctRows(
            np.concatenate([self.numbers, self.tried + kept]),
            np.concatenate([self.variants, variants[kept]]),
            taken,
            self.tried + length,
            exhausted=len(kept) < _LEAST_YIELD * length,
            keeps_all=self.keeps_all,
        )


def _are_among(values: Array, ordered: Array) -> Array:
    found: Array = np.searchsorted(ordered, values, "right") > np.searchsorted(ordered, values)
    return found
