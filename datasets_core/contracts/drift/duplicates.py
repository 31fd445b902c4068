"""Rows that repeat others. Keys are left out, since a copy is often given a new one."""

from __future__ import annotations

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from ..base.field import Field
from ..base.findings import Finding
from ..base.ignored import Ignored
from ..base.kind import Key
from ..base.profile import DatasetProfile
from ..base.row_hashing import are_repeats, hash_rows, identities_of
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


class Duplicates:
    """Which rows of a table are duplicates. None are, if it lacks a column."""

    def __init__(self, profile: DatasetProfile, table: Table) -> None:
        names = columns_of(profile)
        is_whole = names and all(name in table.fields for name in names)
        row_numbers = Field.numbers("", np.arange(len(table)))
        self._fields = [table.field(name) for name in names] if is_whole else [row_numbers]
        self._hashes = hash_rows(map(identities_of, self._fields))

    @property
    def count(self) -> int:
        return int(are_repeats(self._hashes).sum())

    def copies(self, row_numbers: Array) -> Array:
        """The rows that equal one with a lower number. Both arrays have shape (rows,)."""
        in_order, copies = np.argsort(row_numbers), np.empty(len(row_numbers), bool)
        copies[in_order] = are_repeats(self._hashes[in_order])
        return copies

    def are_few_rows_many_times(self) -> bool:
        """As blank images are. They are then a fault of a column, and no fault of copying."""
        sizes = np.unique(self._hashes, return_counts=True)[1]
        return bool(np.count_nonzero(sizes > 1) < max(len(sizes) / 2, 2) and sizes[sizes > 1].mean() >= 4)

    def are_coincidences(self) -> bool:
        """Whether the columns now have so few values that rows agree about as often when each column is shuffled."""
        rows = np.arange(len(self._hashes))
        columns = map(identities_of, self._fields)
        shuffled = (each[np.argsort(hashing.mix(rows, seed))] for seed, each in enumerate(columns))
        return bool(3 * are_repeats(hash_rows(shuffled)).sum() > self.count)
