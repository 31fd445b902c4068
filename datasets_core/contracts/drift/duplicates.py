"""Rows that repeat others. Keys are left out, since a copy is often given a new one."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from ..base.findings import Finding
from ..base.ignored import Ignored
from ..base.kind import Key
from ..base.profile import DatasetProfile
from ..base.row_hashing import dense_parts, row_hashes
from ..base.table import Table
from .comparison import Comparison, RowCount, most_autocorrelated
from .significance import Shares, largest_change

# Rows that agree by chance may be this many times as common as were recorded.
_MARGIN = 1.25


def finding(comparison: Comparison, copies: RowCount) -> Finding | None:
    """If there are more `copies` than both the recorded rows and the twin lead one to expect."""
    profile, accepted = comparison.profile, []
    for repeats, rows in profile.baseline.duplicates if columns_of(profile) else ():
        # Twice the rows make four times the pairs that can agree, and so up to twice the share of repeats.
        growth = max(copies.among / max(rows, 1), 1)
        recorded = Shares.exactly(min(_MARGIN * growth * repeats / max(rows, 1), 1.0), rows / growth)
        found = Shares.exactly(copies.total / max(copies.among, 1), copies.among)
        if repeats:
            # In a series, rows that agree at all do so in runs.
            entry = most_autocorrelated(profile, columns_of(profile))
            recorded, found = (each._replace(rows=entry.independent(each.rows)) for each in (recorded, found))
        if not (change := largest_change(recorded, found, comparison.threshold, rises_only=True)):
            return None
        accepted.append(change.accepted.high)
    return comparison.relation_finding("duplicates", [], copies, most=max(accepted)) if accepted else None


def columns_of(profile: DatasetProfile) -> list[str]:
    """The columns in which a duplicate agrees with its original."""
    return [name for name in profile.spec if not isinstance(profile.kinds[name], Key | Ignored)]


def hash_rows(table: Table, names: Iterable[str], shuffled: bool = False) -> Array:
    """A hash of each row, shape (rows,). With `shuffled`, each column is first put in a random order of its own."""
    hashes = np.zeros(len(table), np.uint64)
    for number, field in enumerate(map(table.field, names)):
        own = field.identities if field.single else np.concatenate(list(map(row_hashes, dense_parts(field.values))))
        if shuffled:
            own = own[np.argsort(hashing.mix(np.arange(len(own)), number))]
        hashes = hashing.mix(hashes ^ own.astype(np.uint64))
    return hashes


def count(hashes: Array) -> int:
    return len(hashes) - len(np.unique(hashes))


class Duplicates:
    """Which of some rows are duplicates. None are, if the table lacks a column."""

    def __init__(self, profile: DatasetProfile, table: Table, row_numbers: Array) -> None:
        self._table, self._names = table, columns_of(profile)
        self._hashes = np.arange(len(table))
        if self._names and all(name in table.fields for name in self._names):
            self._hashes = hash_rows(table, self._names)
        in_order = np.argsort(row_numbers)
        #: The rows that equal an earlier one, shape (rows,).
        self.is_copy = np.ones(len(table), bool)
        self.is_copy[in_order[np.unique(self._hashes[in_order], return_index=True)[1]]] = False

    def are_few_rows_many_times(self) -> bool:
        """As blank images are. They are then a fault of a column, and no fault of copying."""
        sizes = np.unique(self._hashes, return_counts=True)[1]
        return bool(np.count_nonzero(sizes > 1) < max(len(sizes) / 2, 2) and sizes[sizes > 1].mean() >= 4)

    def are_coincidences(self) -> bool:
        """Whether the columns now have so few values that rows agree about as often when each column is shuffled."""
        return 3 * count(hash_rows(self._table, self._names, shuffled=True)) > count(self._hashes)
