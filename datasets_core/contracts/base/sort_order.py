"""How the rows of a dataset are sorted, and finding that out from a sample."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from msgspec import Struct

from ...schema.blocks import Array
from .field import Field
from .row_hashing import key_hashes

# Minus the logarithm of the chance that shuffled rows are so sorted. Among a thousand columns none reaches it.
_LEAST_EVIDENCE = 20
_MOST_KEYS, _MOST_COLUMNS = 4, 200


class SortKey(Struct, frozen=True, array_like=True):
    column: str
    #: "grouped" if equal values stand together, but in no order.
    order: Literal["rising", "falling", "grouped"]

    def ranks(self, field: Field, values: Array) -> Array:
        """Numbers to sort the rows by, shape (rows,). `values` are the field's `sort_values`."""
        ranks = np.unique(key_hashes([field]) if self.order == "grouped" else values, return_inverse=True)[1]
        # Missing values come last, as pandas puts them.
        return np.where(field.missing, len(field), -ranks if self.order == "falling" else ranks)


def find_sort_keys(columns: Mapping[str, tuple[Field, Array]], first: str | None) -> list[SortKey]:
    """The keys by which some rows are sorted: each later one among the rows that agree in those before it.

    Args:
        columns: Each field with its rows as they stood in the data, and the values by which it would be sorted.
        first: A column that is preferred, such as the label. Of the others, the one that tells most is.
    """
    found: list[SortKey] = []
    ranks = {name: SortKey(name, "rising").ranks(*columns[name]) for name in list(columns)[:_MOST_COLUMNS]}
    runs = np.zeros(len(next(iter(ranks.values()), ())), np.int64)
    while len(found) < _MOST_KEYS:
        sorted_by = [(name, *each) for name in ranks if (each := _order(ranks[name], columns[name][0].missing, runs))]
        if not sorted_by:
            break
        name, order, _ = max(sorted_by, key=lambda each: (each[0] == first, each[1] != "grouped", each[2]))
        found.append(SortKey(name, order))
        runs = _runs_within(runs, ranks.pop(name))
    return found


def _order(ranks: Array, missing: Array, runs: Array) -> tuple[Literal["rising", "falling", "grouped"], float] | None:
    """How a column is sorted within each run of rows, and the evidence of that. None if chance explains it."""
    finer = _runs_within(runs, ranks)
    # The first rows of equal values that stand together.
    starts = np.flatnonzero(np.diff(finer, prepend=-1))
    evidence = _log_factorials(np.bincount(runs)) - _log_factorials(np.bincount(finer))
    steps = np.diff(ranks)[(np.diff(runs) == 0) & ~missing[1:]]
    if evidence <= _LEAST_EVIDENCE or len(np.unique(runs[starts] * (len(runs) + 1) + ranks[starts])) < len(starts):
        return None
    if (steps >= 0).all():
        return "rising", evidence
    if (steps <= 0).all():
        return "falling", evidence
    evidence -= _log_factorials(np.bincount(runs[starts]))
    return ("grouped", evidence) if evidence > _LEAST_EVIDENCE else None


def _runs_within(runs: Array, ranks: Array) -> Array:
    """Numbers from 0 that rise wherever the run or the rank changes."""
    return np.concatenate([[0], np.cumsum((np.diff(runs) != 0) | (np.diff(ranks) != 0))])


def _log_factorials(counts: Array) -> float:
    """The logarithm of the number of ways to arrange the members of some sets, each among themselves."""
    sizes, times = np.unique(counts, return_counts=True)
    return float(np.dot([math.lgamma(size + 1) for size in sizes.tolist()], times))


def sentence_of(keys: Sequence[SortKey]) -> str:
    words = {"rising": "sorted by {!r}", "falling": "sorted by {!r}, falling", "grouped": "grouped by {!r}"}
    return f"The rows are {', then '.join(words[key.order].format(key.column) for key in keys)}, and so is the twin."
