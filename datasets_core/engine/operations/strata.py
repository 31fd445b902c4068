"""Choosing rows so that every stratum gets its share, in little more memory than the chosen positions take."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from ...errors import ArgumentError
from ...randomness.permutation import permute
from ...schema import arguments
from ...schema.blocks import Array
from ..node import Node, scan
from .select import chunks, position_type


def read_strata(node: Node, name: str) -> Array:
    """Each element's stratum: the rank of its value among the column's distinct values."""
    arguments.one_of("column", name, node.names)
    if node.spec[name].shape != ():
        raise ArgumentError(
            f"stratify needs one value per element, but column {name!r} is {node.spec[name]}. Split before batch."
        )
    return _ranks((block[name] for _, block in scan(node, "split")), node.finite("split"))


def stratified(strata: Array, counts: Sequence[int], seed: int | None) -> list[Array]:
    """Positions for parts of the given sizes, each with every stratum in its share, to within a row."""
    length = len(strata)
    # Small unsigned numbers serve as they are: a stratum of no rows changes no quota.
    if strata.dtype.kind != "u" or strata.max(initial=0) >= length:
        strata = _ranks((strata[chunk] for chunk in chunks(length)), length)
    sizes = np.zeros(int(strata.max(initial=0)) + 1, np.int64)
    for chunk in chunks(length):
        np.add.at(sizes, strata[chunk], 1)
    members = _dealt(strata, _quotas(sizes, counts), seed)
    # A stratum's first rows are taken, which alone would leave rare strata at the ends of the parts.
    if seed is not None:
        for part in range(len(members)):
            members[part] = _mixed(members[part], seed + 1)
    return members


def _ranks(pieces: Iterable[Array], length: int) -> Array:
    """For each value in `pieces`, its rank among all the distinct ones, in the narrowest type."""
    coded = []
    for piece in pieces:
        values, codes = np.unique(piece, return_inverse=True)
        coded.append((values, codes.ravel().astype(np.min_scalar_type(len(values)))))
    distinct = np.unique(np.concatenate([values for values, _ in coded] or [np.empty(0)]))
    ranks, start = np.empty(length, np.min_scalar_type(len(distinct))), 0
    for values, codes in coded:
        ranks[start : start + len(codes)] = np.searchsorted(distinct, values)[codes]
        start += len(codes)
    return ranks


def _quotas(sizes: Array, counts: Sequence[int]) -> list[Array]:
    """For each part, its rows of each stratum: a share of those still left, rounded by largest remainder."""
    quotas = []
    for count in counts:
        quota, remainder = np.divmod(sizes * count, max(int(sizes.sum()), 1))
        quota[np.argsort(-remainder, kind="stable")[: count - quota.sum()]] += 1
        quotas.append(quota)
        sizes = sizes - quota
    return quotas


def _dealt(strata: Array, quotas: list[Array], seed: int | None) -> list[Array]:
    """Go through the rows in the seed's order, and give each to the first part that still wants its stratum."""
    length = len(strata)
    members = [np.empty(quota.sum(), position_type(length)) for quota in quotas]
    filled, met = [0] * len(members), np.zeros_like(quotas[0])
    for chunk in chunks(length):
        rows = chunk if seed is None else permute(chunk, length, seed)
        stratum = strata[rows]
        turn = met[stratum] + earlier_equals(stratum)
        np.add.at(met, stratum, 1)
        for part, quota in enumerate(quotas):
            wanted = quota[stratum]
            chosen = rows[(turn >= 0) & (turn < wanted)]
            members[part][filled[part] : filled[part] + len(chosen)] = chosen
            filled[part] += len(chosen)
            turn -= wanted
    return members


def earlier_equals(values: Array) -> Array:
    """For each value, how many before it are the same."""
    order = np.argsort(values, kind="stable")
    in_order = values[order]
    counts = np.empty_like(order)
    counts[order] = np.arange(len(values)) - np.searchsorted(in_order, in_order)
    return counts


def _mixed(positions: Array, seed: int) -> Array:
    mixed = np.empty_like(positions)
    for chunk in chunks(len(positions)):
        mixed[chunk] = positions[permute(chunk, len(positions), seed)]
    return mixed
