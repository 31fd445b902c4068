"""Counting a `BigramModel`, and tuning it until its classes are as hard to tell apart as the real ones."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ...schema.blocks import Array
from .bigram_model import (
    LARGEST_POOL,
    MOST_GROUPS,
    MOST_LEANINGS,
    MOST_PAIRS,
    MOST_STAPLES,
    PER_MILLE,
    BigramModel,
    Counts,
    uneven,
)
from .features import WORDS_OF_A_SENTENCE
from .ragged import Ragged, most_common, positions, shared
from .word_classes import fit_sorts, order_matters

if TYPE_CHECKING:
    from ..base.recording import Recording

#: Further rows add time to a recording, and little else.
MOST_ITEMS = 1_000_000
# A class leans towards a word, or away from it, if its count is this many standard errors from the expected one.
_STANDARD_ERRORS = 2
# A word is a staple of a class if this share more of its real rows have it, beyond what chance explains.
_LEAST_SHORTFALL = 0.05
_MOST_ITEMS_TO_TUNE = 250_000


def rows_to_count(runs: Ragged) -> Array:
    """Ten copies of one sentence are not ten rows that share its words. Ten rows that say "nurse" are."""
    rows = np.union1d(runs.first_copies(), np.flatnonzero(runs.lengths < WORDS_OF_A_SENTENCE))
    return rows[: max(int(np.searchsorted(runs.lengths[rows].cumsum(), MOST_ITEMS)), 100)]


def room_for_one(recording: Recording) -> float:
    """The share of the largest tables that one column may fill, so that a contract with many stays small."""
    long = [
        field
        for field in recording.sample.fields.values()
        if (field.single and field.is_text and field.column.dtype.itemsize > 256)
        or (len(field.column.shape) == 1 and field.column.dtype.kind in "iuSU" and field.shapes.max(initial=0) > 8)
    ]
    return min(1, 3 / max(len(long), 1))


def fit_chain(symbols: Ragged, size: int, groups: Array | None, min_rows: int, room: float = 1) -> BigramModel:
    """Of symbols below `size`. No pair, and no class's count, is kept that fewer than `min_rows` rows share."""
    previous = np.where(symbols.places == 0, size, np.roll(symbols.items, 1))
    pairs, counts = shared(previous * size + symbols.items, symbols.owners, min_rows)
    listed = largest(
        pairs, counts, counts, size, int(MOST_PAIRS * room) if order_matters(previous, symbols, size) else 0
    )
    unlisted = ~np.isin(previous * size + symbols.items, np.array(listed.rows, np.int64) * size + listed.columns)
    sorts = fit_sorts(previous[unlisted], symbols.where(unlisted), size, min_rows)
    counts, starts = np.bincount(symbols.items, minlength=size), int(np.count_nonzero(symbols.lengths))
    chain = BigramModel(counts.tolist(), sorts, pairs=listed, starts=starts)
    if groups is None:
        return chain
    owners = np.arange(len(groups)) if symbols.entities is None else symbols.entities
    large = np.sort(most_common(groups[groups >= 0], owners[groups >= 0], min_rows, MOST_GROUPS))
    lanes = positions(groups, large)[symbols.rows] % (len(large) + 1)
    sizes = np.bincount(lanes, minlength=len(large) + 1)
    cells, counts = shared(lanes * size + symbols.items, symbols.owners, min_rows)
    share = sizes[cells // size] / max(len(lanes), 1)
    expected = share * np.array(chain.counts)[cells % size]
    surprise = np.abs(counts - expected) / np.sqrt(expected * (1 - share) + 1e-9)
    telling = surprise > _STANDARD_ERRORS
    chain.groups, chain.sizes = large.tolist(), sizes.tolist()
    chain.leanings = largest(cells[telling], counts[telling], surprise[telling], size, int(MOST_LEANINGS * room))
    return chain


def fit_staples(chain: BigramModel, symbols: Ragged, groups: Array | None, min_rows: int) -> None:
    """Compare how many rows of each class have each common symbol with how many of the chain's own rows do."""
    if groups is None or len(chain.groups) < 2:
        return
    rows = np.flatnonzero(symbols.lengths.cumsum() <= _MOST_ITEMS_TO_TUNE)
    size, real, groups = len(chain.counts), symbols.take(rows), groups[rows]
    lanes = positions(groups, np.array(chain.groups)) % (len(chain.groups) + 1)

    def rows_with(runs: Ragged) -> Array:
        row, symbol = np.divmod(np.unique(runs.rows * size + runs.items), size)
        return np.bincount(lanes[row] * size + symbol, minlength=(len(chain.groups) + 1) * size)

    wanted, found = rows_with(real), rows_with(chain.draw(0, rows, real.lengths, groups).symbols)
    members = np.bincount(lanes, minlength=len(chain.groups) + 1).repeat(size).clip(1)
    # Half the root of a class's rows is the greatest standard error of a count of them.
    short = wanted - found > _LEAST_SHORTFALL * members + 1.5 * np.sqrt(members)
    short &= np.isin(np.arange(len(short)), shared(lanes[real.rows] * size + real.items, real.owners, min_rows)[0])
    cells = np.flatnonzero(short & (np.arange(len(short)) % size < chain.common))
    chances = np.rint(PER_MILLE * (wanted - found)[cells] / (members - found)[cells]).astype(np.int64)
    chain.staples = largest(cells, chances, chances, size, MOST_STAPLES)


def fit_rare_words(chain: BigramModel, words: Ragged, symbols: Array, common: int, groups: Array | None) -> None:
    """Size the pools of the symbols from `common` on, and measure how far rare words keep to one class."""
    # A word counts once in a row: what repeats within a row helps no model with the next row.
    rare = np.flatnonzero(symbols >= common)
    numbers = np.unique(words.items[rare], return_inverse=True)[1]
    once = np.unique(numbers * len(words) + words.rows[rare], return_index=True)[1]
    rare, numbers = rare[once], numbers[once]
    bands = (numbers[symbols[rare] == band] for band in range(common, len(chain.counts)))
    chain.pools = [_pool(len(np.unique(band)), len(band)) for band in bands]
    if groups is not None:
        chain.loyalty = loyalty(numbers, groups[words.rows[rare]])


def loyalty(words: Array, classes: Array) -> float:
    """The chance that a word is used in its own class, if it is otherwise used in any.

    Two uses of one word then agree with the square of that chance, or else as often as any two uses do.
    """
    words, classes = (np.unique(each, return_inverse=True)[1] for each in (words, classes))

    def pairs(values: Array) -> int:
        counts = np.unique(values, return_counts=True)[1]
        return int((counts * (counts - 1)).sum())

    if not pairs(words) or not classes.any():
        return 0.0
    agree, by_chance = pairs(words * (classes.max() + 1) + classes) / pairs(words), pairs(classes) / len(classes) ** 2
    return round(math.sqrt(max(agree - by_chance, 0) / (1 - by_chance)), 2)


def largest(cells: Array, counts: Array, ranks: Array, width: int, most: int) -> Counts:
    kept = np.sort(np.argsort(-ranks, kind="stable")[:most])
    return Counts((cells[kept] // width).tolist(), (cells[kept] % width).tolist(), counts[kept].tolist())


def _pool(distinct: int, uses: int) -> int:
    """The size of a pool from which `uses` draws give about `distinct` different stand-ins."""
    widths = np.diff(uneven(np.linspace(0, 1, 17)))
    pool = max(distinct, 1.0)
    while (
        pool < LARGEST_POOL
        and -(pool * widths * np.expm1(-uses / len(widths) / (pool * widths))).sum() < 0.97 * distinct
    ):
        pool *= 1.1
    return min(round(pool), LARGEST_POOL)
