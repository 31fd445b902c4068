"""Sorting words by what stands before and after them, as far as rows that were held back bear that out."""

from __future__ import annotations

import math

import numpy as np

from ...schema.blocks import Array
from .bigram_model import MOST_SORTS, Counts, WordClasses
from .ragged import Ragged, shared

_COUNTS_TRIED, _ROUNDS, _MOST_PAIRS = (4, 8, 16, MOST_SORTS), 6, 200_000
_HELD_BACK, _SYMBOLS_FOR_A_SORT = 4, 3
# In standard errors: chance beats it once in 700 times.
_EVIDENCE = 3


def order_matters(previous: Array, symbols: Ragged, size: int) -> bool:
    """Whether two halves of the rows favour the same pairs. If not, the common ones are common by luck."""
    pairs, first_half = previous * size + symbols.items, symbols.rows % 2 == 0
    (found, seen), others = np.unique(pairs[first_half], return_counts=True), pairs[~first_half]
    if not len(found) or not len(others):
        return False
    before, after = np.bincount(previous), np.bincount(symbols.items)
    expected = before[found // size] * after[found % size] * (seen.sum() / len(pairs) ** 2)
    others = np.sort(others)
    seen_again = np.searchsorted(others, found, "right") - np.searchsorted(others, found)
    # Without order this is 1, give or take the root of the number of possible pairs over the halves' sizes.
    lift = (seen * seen_again / expected).sum() / len(others)
    error = math.sqrt(np.count_nonzero(before) * np.count_nonzero(after) / (seen.sum() * len(others)))
    return bool(lift - 1 > _EVIDENCE * error)


def fit_sorts(previous: Array, symbols: Ragged, size: int, min_rows: int) -> WordClasses:
    """Of the pairs that a chain does not list. The start of a row is the symbol `size`."""
    inner = np.flatnonzero(previous < size)[:_MOST_PAIRS]
    firsts, seconds, held_back = previous[inner], symbols.items[inner], symbols.rows[inner] % _HELD_BACK == 0
    count, best = 1, 0.0
    for tried in (each for each in _COUNTS_TRIED if each * _SYMBOLS_FOR_A_SORT <= size and held_back.any()):
        as_first, as_second = _sorted(firsts[~held_back], seconds[~held_back], size, tried)
        table = _table(as_first[firsts[~held_back]], as_second[seconds[~held_back]], tried, tried) + 1
        lifts = table * table.sum() / table.sum(axis=0) / table.sum(axis=1, keepdims=True)
        # Half of the way, since sorts always fit their own rows too well.
        gain = np.log((1 + lifts) / 2)[as_first[firsts[held_back]], as_second[seconds[held_back]]].sum()
        if gain > best + _EVIDENCE:
            count, best = tried, gain
    as_first, as_second = _sorted(firsts, seconds, size, count)
    cells = np.append(as_first, count)[previous] * (count + 1) + as_second[symbols.items]
    listed = np.isin(cells, shared(cells, symbols.owners, min_rows)[0])
    found, seen = np.unique(np.where(listed, cells, cells - cells % (count + 1) + count), return_counts=True)
    pairs = Counts((found // (count + 1)).tolist(), (found % (count + 1)).tolist(), seen.tolist())
    return (
        WordClasses(count, as_first.tolist(), as_second.tolist(), pairs) if count > 1 else WordClasses(1, [], [], pairs)
    )


def _sorted(firsts: Array, seconds: Array, size: int, count: int) -> tuple[Array, Array]:
    """In turn, each symbol joins the sort whose neighbours are most like its own: as a first, and as a second."""

    def at_first(symbols: Array) -> Array:
        """The most frequent have a sort each, and all others share the last."""
        return np.argsort(np.argsort(-np.bincount(symbols, minlength=size), kind="stable")).clip(max=count - 1)

    def joined(symbols: Array, sorts: Array, neighbours: Array) -> Array:
        table = _table(sorts[symbols], neighbours, count, count) + 0.5
        likelihoods = _table(symbols, neighbours, size, count) @ np.log(table / table.sum(axis=1, keepdims=True)).T
        return np.asarray(likelihoods.round(6).argmax(axis=1))

    as_first, as_second = at_first(firsts), at_first(seconds)
    for _ in range(_ROUNDS if count > 1 else 0):
        as_first = joined(firsts, as_first, as_second[seconds])
        as_second = joined(seconds, as_second, as_first[firsts])
    return as_first, as_second


def _table(rows: Array, columns: Array, height: int, width: int) -> Array:
    return np.bincount(rows * width + columns, minlength=height * width).reshape(height, width).astype(np.float64)
