"""Rows that repeat others. Keys are left out, since a copy is often given a new one."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ....randomness import hashing
from ....schema.blocks import Array
from ...base.findings import Finding
from ...base.ignored import Ignored
from ...base.profile import DatasetProfile
from ...base.row_hashing import dense_parts, row_hashes
from ...base.table import Table
from ...tabular.kinds.identifier import Identifier
from .batch import Batch, percent
from .significance import Share

# Rows that agree by chance may be this many times as common as were recorded.
_MARGIN = 1.25


def columns_of(profile: DatasetProfile) -> list[str]:
    return [name for name in profile.spec if not isinstance(profile.kinds[name], Identifier | Ignored)]


def contents(table: Table, names: Iterable[str], shuffled: bool = False) -> Array:
    """A hash of each row. With `shuffled`, of rows that are put together from the values of different ones."""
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
    def __init__(self, batch: Batch) -> None:
        self._batch, self._names = batch, columns_of(batch.profile)
        self._hashes = np.arange(len(batch))
        if self._names and all(name in batch.table.fields for name in self._names):
            self._hashes = contents(batch.table, self._names)
        in_order = np.argsort(batch.row_numbers)
        #: The rows that no earlier one equals.
        self.originals = np.sort(in_order[np.unique(self._hashes[in_order], return_index=True)[1]])

    def finding(self) -> Finding | None:
        batch, rows = self._batch, len(self._batch)
        found = 1 - len(self.originals) / rows
        shares = [self._expected(*each) for each in batch.profile.baseline.repeats]
        if not shares or min(share.rise(found, self._worth(share, rows)) for share in shares) <= batch.needed:
            return None
        copies = np.ones(rows, bool)
        copies[self.originals] = False
        offending = batch.rows(copies)
        most = max(share.accepted(self._worth(share, rows), batch.needed)[1] for share in shares)
        statement = f"The data has duplicates: {offending} repeat an earlier one, and chance explains {percent(most)}."
        return Finding(statement, rows=offending.first, count=offending.total)

    def are_few_rows_many_times(self) -> bool:
        """As blank pictures are. They are then a fault of a column, and no fault of copying."""
        sizes = np.unique(self._hashes, return_counts=True)[1]
        return bool(np.count_nonzero(sizes > 1) < max(len(sizes) / 2, 2) and sizes[sizes > 1].mean() >= 4)

    def are_coincidences(self) -> bool:
        """Whether the columns now have so few values that rows agree about as often when each column is shuffled."""
        return 3 * count(contents(self._batch.table, self._names, shuffled=True)) > count(self._hashes)

    def _expected(self, repeats: int, rows: int) -> Share:
        """Twice the rows make four times the pairs that can agree, and so up to twice the share of repeats."""
        growth = max(len(self._batch) / max(rows, 1), 1)
        share = Share(min(_MARGIN * growth * repeats / max(rows, 1), 1.0), rows / growth)
        return share._replace(rows=self._worth(share, share.rows))

    def _worth(self, share: Share, rows: float) -> float:
        """In a series, rows that agree at all do so in runs."""
        entries = self._batch.profile.entries
        return min(entries[name].independent(rows) for name in self._names) if share.value else rows
