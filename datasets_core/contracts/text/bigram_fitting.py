"""Fitting a `BigramModel`. No bigram, and no group's count, is stored that fewer than `min_rows` entities share."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from ...schema.blocks import Array
from .bigram_model import MAX_BOILERPLATE, MAX_POOL_SIZE, MOST_GROUPS, PER_MILLE, BigramModel, skewed
from .features import MIN_SENTENCE_WORDS
from .ragged import Ragged, frequent_values, most_frequent
from .sparse_counts import MAX_CELLS, SparseCounts
from .word_classes import WordClasses

if TYPE_CHECKING:
    from ..base.recording import Recording

# Further words add time to a recording, and little else.
_MAX_ITEMS, _MAX_ITEMS_FOR_BOILERPLATE, _MIN_ROWS_TO_COUNT = 1_000_000, 250_000, 100
_MAX_GROUP_COUNTS = 5000
# This many columns of text may each fill the largest tables. More share that space, so that the contract stays small.
_FULL_SIZE_COLUMNS = 3
# A group's count of a word is stored if it is this many standard errors from the expected one.
_GROUP_COUNT_Z = 2
# Bigrams are stored if word order shows by this many standard errors, which chance exceeds once in 700 times.
_ORDER_Z = 3
# A word is boilerplate of a group if more real rows have it than drawn ones: by this share, plus 3 standard errors.
_MIN_SHORTFALL, _SHORTFALL_Z = 0.05, 3
# A pool is large enough once it gives this share of the real number of distinct words.
_ENOUGH_DISTINCT = 0.97


def rows_to_count(words: Ragged) -> Array:
    """The rows to fit a model to. Copies of a sentence count once, but those of a title such as "nurse" all do."""
    rows = np.union1d(words.distinct_rows(), np.flatnonzero(words.lengths < MIN_SENTENCE_WORDS))
    return rows[: max(int(np.searchsorted(words.lengths[rows].cumsum(), _MAX_ITEMS)), _MIN_ROWS_TO_COUNT)]


def column_budget(recording: Recording) -> float:
    """The share of the largest table sizes that one column of text or tokens may use."""
    long_columns = sum(
        (field.single and field.is_text and field.column.dtype.itemsize > 256)
        or (len(field.column.shape) == 1 and field.column.dtype.kind in "iuSU" and field.shapes.max(initial=0) > 8)
        for field in recording.sample.fields.values()
    )
    return min(1, _FULL_SIZE_COLUMNS / max(int(long_columns), 1))


def fit_unigram_model(symbols: Ragged, size: int, groups: Array | None, min_rows: int, budget: float) -> BigramModel:
    """A model whose symbols, all below `size`, depend on the row's group alone. `groups` has the shape (rows,)."""
    counts, starts = np.bincount(symbols.items, minlength=size), int(np.count_nonzero(symbols.lengths))
    model = BigramModel(counts.tolist(), WordClasses(1, [], [], SparseCounts()), starts=starts)
    if groups is None:
        return model
    entities = np.arange(len(groups)) if symbols.entities is None else symbols.entities
    model.groups = sorted(most_frequent(groups[groups >= 0], entities[groups >= 0], min_rows, MOST_GROUPS).tolist())
    item_groups = model.group_indices(groups, len(groups))[symbols.rows]
    group_sizes = np.bincount(item_groups, minlength=len(model.groups) + 1)
    cells, observed = frequent_values(item_groups * size + symbols.items, symbols.item_entities, min_rows)
    # A binomial z-test of each count against the group's share of all symbols.
    shares = group_sizes[cells // size] / max(len(item_groups), 1)
    expected = shares * counts[cells % size]
    z = np.abs(observed - expected) / np.sqrt(expected * (1 - shares) + 1e-9)
    kept = z > _GROUP_COUNT_Z
    model.group_sizes = group_sizes.tolist()
    model.group_counts = SparseCounts.top(cells[kept], observed[kept], size, int(_MAX_GROUP_COUNTS * budget), z[kept])
    return model


def fit_bigram_model(
    words: Ragged, symbols: Array, common: int, pools: int, groups: Array | None, min_rows: int, budget: float
) -> BigramModel:
    """A model with `common` common words and `pools` pools of rare ones.

    `words` holds integers that are equal where the words are, and `symbols`, shape (items,), the symbol of each.
    """
    rows, size = words.with_items(symbols), common + pools
    model = fit_unigram_model(rows, size, groups, min_rows, budget)
    previous = np.where(rows.positions == 0, size, np.roll(symbols, 1))
    cells = previous * size + symbols
    if _order_matters(previous, rows, size):
        frequent, counts = frequent_values(cells, rows.item_entities, min_rows)
        model.bigrams = SparseCounts.top(frequent, counts, size, int(MAX_CELLS * budget))
    firsts, seconds, _ = model.bigrams.arrays()
    backs_off = ~np.isin(cells, firsts * size + seconds)
    model.word_classes = WordClasses.fit(previous[backs_off], rows.where(backs_off), size, min_rows)
    # A rare word counts once in a row, since repeats within a row help no learner with the next row.
    rare = np.flatnonzero(symbols >= common)
    codes = np.unique(words.items[rare], return_inverse=True)[1]
    first_uses = np.unique(codes * len(words) + words.rows[rare], return_index=True)[1]
    rare, codes = rare[first_uses], codes[first_uses]
    uses_by_pool = (codes[symbols[rare] == symbol] for symbol in range(common, size))
    model.pools = [pool_size(len(np.unique(uses)), len(uses)) for uses in uses_by_pool]
    if groups is None:
        return model
    model.class_specificity = class_specificity(codes, groups[words.rows[rare]])
    return replace(model, boilerplate=_boilerplate(model, rows, groups, min_rows))


def class_specificity(words: Array, classes: Array) -> float:
    """The probability that a word is used in a class of its own, if otherwise it is used in any. Shapes (uses,).

    Two uses of one word then agree in their class by design with the square of that probability. So this is the root
    of their agreement corrected for chance, as in Fleiss's kappa.
    """
    words, classes = (np.unique(each, return_inverse=True)[1] for each in (words, classes))

    def equal_pairs(values: Array) -> int:
        counts = np.unique(values, return_counts=True)[1]
        return int((counts * (counts - 1)).sum())

    if not equal_pairs(words) or not classes.any():
        return 0.0
    agreement = equal_pairs(words * (classes.max() + 1) + classes) / equal_pairs(words)
    by_chance = equal_pairs(classes) / len(classes) ** 2
    return round(math.sqrt(max(agreement - by_chance, 0) / (1 - by_chance)), 2)


def pool_size(distinct: int, uses: int) -> int:
    """The size of a pool from which `uses` draws give about `distinct` different stand-ins."""
    # The pool is cut into 16 equally likely parts. n draws from m equally likely words give m(1 - exp(-n/m)) distinct.
    part_shares = np.diff(skewed(np.linspace(0, 1, 17)))
    size = max(distinct, 1.0)
    while size < MAX_POOL_SIZE:
        words = size * part_shares
        if -(words * np.expm1(-uses / len(words) / words)).sum() >= _ENOUGH_DISTINCT * distinct:
            break
        size *= 1.1
    return min(round(size), MAX_POOL_SIZE)


def _order_matters(previous: Array, symbols: Ragged, size: int) -> bool:
    """Whether two halves of the rows favour the same bigrams. If not, the frequent ones are frequent by luck."""
    cells, in_first_half = previous * size + symbols.items, symbols.rows % 2 == 0
    found, counts = np.unique(cells[in_first_half], return_counts=True)
    second_half = np.sort(cells[~in_first_half])
    if not len(found) or not len(second_half):
        return False
    as_first, as_second = np.bincount(previous), np.bincount(symbols.items)
    expected = as_first[found // size] * as_second[found % size] * (counts.sum() / len(cells) ** 2)
    counts_again = np.searchsorted(second_half, found, "right") - np.searchsorted(second_half, found)
    # The first half's observed over expected counts, averaged over the second half. Without order that is about 1.
    lift = (counts * counts_again / expected).sum() / len(second_half)
    possible_bigrams = np.count_nonzero(as_first) * np.count_nonzero(as_second)
    standard_error = math.sqrt(possible_bigrams / (counts.sum() * len(second_half)))
    return bool(lift - 1 > _ORDER_Z * standard_error)


def _boilerplate(model: BigramModel, symbols: Ragged, groups: Array, min_rows: int) -> SparseCounts:
    """Compares each group's document frequency of each common word in the real rows and in drawn ones."""
    if len(model.groups) < 2:
        return SparseCounts()
    rows = np.flatnonzero(symbols.lengths.cumsum() <= _MAX_ITEMS_FOR_BOILERPLATE)
    real, size, group_count = symbols.take(rows), len(model.counts), len(model.groups) + 1
    row_groups = model.group_indices(groups[rows], len(rows))

    def document_frequencies(texts: Ragged) -> Array:
        """Shape (groups * symbols,)."""
        row, symbol = np.divmod(np.unique(texts.rows * size + texts.items), size)
        return np.bincount(row_groups[row] * size + symbol, minlength=group_count * size)

    cells, _ = frequent_values(row_groups[real.rows] * size + real.items, real.item_entities, min_rows)
    cells = cells[cells % size < model.common]
    drawn = document_frequencies(model.draw(0, rows, real.lengths, groups[rows]).symbols)[cells]
    shortfall = document_frequencies(real)[cells] - drawn
    group_rows = np.bincount(row_groups)[cells // size]
    # A binomial count of n rows has a standard error of at most half the root of n.
    kept = shortfall > _MIN_SHORTFALL * group_rows + _SHORTFALL_Z * np.sqrt(group_rows) / 2
    per_mille = np.rint(PER_MILLE * shortfall[kept] / (group_rows - drawn)[kept]).astype(np.int64)
    return SparseCounts.top(cells[kept], per_mille, size, MAX_BOILERPLATE)
