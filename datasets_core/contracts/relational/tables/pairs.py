"""Making the pairs of a link table unique by edge swaps, which keep every parent's number of children."""

from __future__ import annotations

import numpy as np

from ....randomness import hashing
from ....schema.blocks import Array
from ...base.row_hashing import are_repeats
from .graph import MISSING

_ROUNDS = 60


def repeated_pairs(first: Array, second: Array) -> Array:
    """A mask of the rows whose two entities an earlier row has too."""
    return are_repeats(_pair_codes(first, second))


def without_clashes(entities: Array, unique_with: Array | None, differs_from: Array | None, seed: int) -> Array:
    """`entities`, rearranged so that no row repeats a pair with `unique_with`, or equals `differs_from`.

    All have shape (rows,).
    """
    entities, rows = entities.copy(), len(entities)
    # Without a partner, each row makes a pair of its own.
    partners = np.arange(rows) if unique_with is None else unique_with
    forbidden = np.full(rows, -1) if differs_from is None else np.where(differs_from < MISSING, differs_from, -1)
    for attempt in range(_ROUNDS + 1):
        codes = _pair_codes(partners, entities)
        clashing = np.flatnonzero(are_repeats(codes) | (entities == forbidden))
        if not len(clashing) or attempt == _ROUNDS:
            break
        others = (hashing.mix(clashing, hashing.key(seed, attempt)) % np.uint64(rows)).astype(np.int64)
        # A row takes part in one swap at a time.
        is_possible = ~are_repeats(others) & ~np.isin(others, clashing)
        taken = np.sort(codes)
        for receivers, givers in ((clashing, others), (others, clashing)):
            new = _pair_codes(partners[receivers], entities[givers])
            is_possible &= taken.take(np.searchsorted(taken, new), mode="clip") != new
            is_possible &= entities[givers] != forbidden[receivers]
        clashing, others = clashing[is_possible], others[is_possible]
        entities[clashing], entities[others] = entities[others], entities[clashing]
    _give_free_entities(entities, partners, forbidden, clashing, seed)
    return entities


def _give_free_entities(entities: Array, partners: Array, forbidden: Array, clashing: Array, seed: int) -> None:
    """Where nearly all pairs are taken, swaps seldom find the last gaps. This bends the counts a little."""
    pool = np.unique(entities[entities < MISSING])
    order = np.argsort(partners, kind="stable")
    ordered = partners[order]
    for partner in np.unique(partners[clashing]).tolist():
        group = order[np.searchsorted(ordered, partner) : np.searchsorted(ordered, partner, "right")]
        rows = np.intersect1d(group, clashing)
        free = np.setdiff1d(pool, np.concatenate([entities[group], forbidden[rows]]))
        free = free[np.argsort(hashing.mix(free, hashing.key(seed, partner)))][: len(rows)]
        entities[rows[: len(free)]] = free


def _pair_codes(first: Array, second: Array) -> Array:
    """64-bit hashes. Among a billion pairs, two are equal by chance once in 40 datasets."""
    return hashing.mix(hashing.mix(first) + second.astype(np.uint64))
