"""`WordClasses`: a class-based bigram model, for the bigrams that are too rare to store one by one.

The classes are much like parts of speech. They are found by two-sided exchange clustering, and their number by the
likelihood of held-out rows.
"""

from __future__ import annotations

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from ...schema.blocks import Array
from .ragged import Ragged, frequent_values
from .sparse_counts import SparseCounts

_MAX_CLASSES = 32
_COUNTS_TRIED, _MIN_SYMBOLS_PER_CLASS = (4, 8, 16, _MAX_CLASSES), 3
_ROUNDS, _MAX_BIGRAMS_TO_CLUSTER, _HOLD_OUT_EVERY = 6, 200_000, 4
# More classes must raise the held-out log-likelihood by this many nats, a likelihood ratio of 20.
_MIN_GAIN = 3


class WordClasses(Struct, array_like=True):
    count: Annotated[int, Meta(ge=1, le=_MAX_CLASSES)]
    #: Each symbol's class as the first of a bigram, and as the second. Empty if there is only one class.
    as_first: list[Annotated[int, Meta(ge=0)]]
    as_second: list[Annotated[int, Meta(ge=0)]]
    #: How often a class (the column) followed another (the row). The last row is for the start of a text, and the last
    #: column sums the transitions that too few entities share.
    transitions: SparseCounts

    def __post_init__(self) -> None:
        largest = max(self.as_first + self.as_second, default=0)
        if largest >= self.count or not self.transitions.fits(self.count + 1, self.count + 1):
            raise ValueError("a bigram model names a word class that it does not have")

    @classmethod
    def fit(cls, previous: Array, symbols: Ragged, size: int, min_rows: int) -> WordClasses:
        """`previous`, shape (items,), is the symbol before each of `symbols`, or `size` at the start of a row."""
        inner = np.flatnonzero(previous < size)[:_MAX_BIGRAMS_TO_CLUSTER]
        firsts, seconds = previous[inner], symbols.items[inner]
        count = _best_count(firsts, seconds, symbols.rows[inner] % _HOLD_OUT_EVERY == 0, size)
        as_first, as_second = _cluster(firsts, seconds, size, count)
        row_starts = np.append(as_first, count)[previous] * (count + 1)
        cells = row_starts + as_second[symbols.items]
        is_frequent = np.isin(cells, frequent_values(cells, symbols.item_entities, min_rows)[0])
        cells, counts = np.unique(np.where(is_frequent, cells, row_starts + count), return_counts=True)
        transitions = SparseCounts.top(cells, counts, count + 1, len(cells))
        if count == 1:
            return cls(1, [], [], transitions)
        return cls(count, as_first.tolist(), as_second.tolist(), transitions)

    def of_symbols(self, size: int) -> tuple[Array, Array]:
        """`as_first`, shape (size + 1,), which ends with the start of a row, and `as_second`, shape (size,)."""
        return np.array([*(self.as_first or [0] * size), self.count]), np.array(self.as_second or [0] * size)

    def transition_counts(self, class_sizes: Array) -> Array:
        """Shape (count + 1, count). A row's summed rest is spread over its other columns by `class_sizes`."""
        table = self.transitions.dense(self.count + 1, self.count + 1)
        stored, rest = table[:, :-1] * (class_sizes > 0), table[:, -1:] + 1e-9
        weights = class_sizes * np.where(stored > 0, 1e-9, 1)
        counts: Array = stored + rest * weights / weights.sum(axis=1, keepdims=True)
        return counts


def _best_count(firsts: Array, seconds: Array, held_out: Array, size: int) -> int:
    """The number of classes that predicts the `held_out` bigrams best. The arrays have the shape (bigrams,)."""
    best_count, best_gain, training = 1, 0.0, ~held_out
    for count in _COUNTS_TRIED:
        if count * _MIN_SYMBOLS_PER_CLASS > size or not held_out.any():
            break
        as_first, as_second = _cluster(firsts[training], seconds[training], size, count)
        table = _contingency_table(as_first[firsts[training]], as_second[seconds[training]], count, count) + 1
        lifts = table * table.sum() / table.sum(axis=0) / table.sum(axis=1, keepdims=True)
        # Interpolated with the unigram model, since classes always overfit their own rows.
        gain = np.log((1 + lifts) / 2)[as_first[firsts[held_out]], as_second[seconds[held_out]]].sum()
        if gain > best_gain + _MIN_GAIN:
            best_count, best_gain = count, gain
    return best_count


def _cluster(firsts: Array, seconds: Array, size: int, count: int) -> tuple[Array, Array]:
    """Each symbol's class as a first and as a second, both of shape (size,)."""

    def initial(symbols: Array) -> Array:
        """The most frequent symbols have a class each, and all others share the last."""
        ranks = np.argsort(np.argsort(-np.bincount(symbols, minlength=size), kind="stable"))
        return ranks.clip(max=count - 1)

    def reassigned(symbols: Array, classes: Array, neighbour_classes: Array) -> Array:
        """Each symbol joins the class under which its neighbours are likeliest."""
        table = _contingency_table(classes[symbols], neighbour_classes, count, count) + 0.5
        log_probabilities = np.log(table / table.sum(axis=1, keepdims=True))
        log_likelihoods = _contingency_table(symbols, neighbour_classes, size, count) @ log_probabilities.T
        return np.asarray(log_likelihoods.round(6).argmax(axis=1))

    as_first, as_second = initial(firsts), initial(seconds)
    for _ in range(_ROUNDS if count > 1 else 0):
        as_first = reassigned(firsts, as_first, as_second[seconds])
        as_second = reassigned(seconds, as_second, as_first[firsts])
    return as_first, as_second


def _contingency_table(rows: Array, columns: Array, height: int, width: int) -> Array:
    return np.bincount(rows * width + columns, minlength=height * width).reshape(height, width).astype(np.float64)
