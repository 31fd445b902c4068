"""Exact facts about one column, gathered block by block."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np

from ....schema.blocks import Array
from ...base.row_hashing import ColumnSeen
from ...stats.grid import MOST_CELLS, as_numbers

_MOST_LABELS = 1 << 16
_MOST_TEXTS = 1024


class Tally(ColumnSeen):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.low, self.high = np.inf, -np.inf
        self.value_count = 0
        self.not_finite = {"nan": 0, "inf": 0, "-inf": 0}
        self.shortest: Array | None = None
        self.longest: Array | None = None
        #: How often each value occurs, for single integers and for text. None once there are too many.
        self.counts: Counter[Any] | None = Counter()
        #: How often each position is the hot one, for as long as every row is one-hot.
        self.hot: Counter[int] | None = Counter()

    def add(self, rows: Array) -> Array:
        """Count a dense array of rows, and return them as numbers."""
        self.note(rows)
        lengths = np.array(rows.shape[1:], np.int64)
        self.shortest = lengths if self.shortest is None else np.minimum(self.shortest, lengths)
        self.longest = lengths if self.longest is None else np.maximum(self.longest, lengths)
        finite = numbers = as_numbers(rows)
        self.value_count += numbers.size
        if numbers.dtype.kind == "f" and not np.isfinite(numbers).all():
            for kind, test in (("nan", np.isnan), ("inf", np.isposinf), ("-inf", np.isneginf)):
                self.not_finite[kind] += int(np.count_nonzero(test(numbers)))
            finite = numbers[np.isfinite(numbers)]
        if finite.size:
            self.low, self.high = min(self.low, float(finite.min())), max(self.high, float(finite.max()))
        self._count(rows, numbers)
        return numbers

    def _count(self, rows: Array, numbers: Array) -> None:
        text = rows.dtype.kind == "U"
        if self.counts is not None and (text or (rows.ndim == 1 and rows.dtype.kind in "biu")):
            values, counts = np.unique(rows if text else numbers, return_counts=True)
            self.counts.update(dict(zip(values.tolist(), counts.tolist(), strict=True)))
        else:
            self.counts = None
        if self.counts and len(self.counts) > (_MOST_TEXTS if text else _MOST_LABELS):
            self.counts = None
        vectors = rows.ndim == 2 and self.shape == rows.shape[1:] and 1 < rows.shape[1] <= MOST_CELLS
        if self.hot is not None and vectors and rows.dtype.kind in "biuf" and _one_hot(numbers):
            self.hot.update(numbers.argmax(axis=1).tolist())
        else:
            self.hot = None


def _one_hot(numbers: Array) -> bool:
    return bool((np.count_nonzero(numbers, axis=1) == 1).all() and (numbers.max(axis=1) == 1).all())
