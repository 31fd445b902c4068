"""`Batch`: the rows that are being checked, and what all the tests of a check need to know about them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ....schema.blocks import Array
from ...base.findings import ROWS_NAMED, Finding
from ...base.profile import DatasetProfile, Entry
from ...base.table import Table
from .significance import Share


class OffendingRows(NamedTuple):
    """Some offending rows."""

    #: The numbers of the first, their count, and the count of the rows that were looked at.
    first: tuple[int, ...]
    total: int
    among: int
    sampled: bool = False

    @staticmethod
    def where(offending: Array, row_numbers: Array, sampled: bool = False) -> OffendingRows:
        numbers = np.sort(row_numbers[offending])
        return OffendingRows(tuple(numbers[:ROWS_NAMED].tolist()), len(numbers), len(row_numbers), sampled)

    def joined(self, later: OffendingRows) -> OffendingRows:
        return OffendingRows(
            (self.first + later.first)[:ROWS_NAMED], self.total + later.total, self.among + later.among
        )

    def __str__(self) -> str:
        return f"{self.total:,} of {self.among:,} {'sampled ' if self.sampled else ''}rows"


@dataclass
class Batch:
    profile: DatasetProfile
    #: The columns that can be compared with the contract's, and their parts.
    table: Table
    #: Where each row stood in the data, and whether the data had others.
    row_numbers: Array
    sampled: bool
    #: The evidence that a finding needs.
    needed: float
    #: For a field: the rows that only an edit of the file lets pass. No other test may hold them against the data.
    excused: dict[str, Array] = field(default_factory=dict)
    #: As `Share.lost`.
    lost: float = 0.0

    def __len__(self) -> int:
        return len(self.row_numbers)

    def take(self, which: Array) -> Batch:
        excused = {name: rows[which] for name, rows in self.excused.items()}
        return replace(
            self, table=self.table.take(which), row_numbers=self.row_numbers[which], sampled=True, excused=excused
        )

    def counted(self, name: str) -> Array:
        """The rows that have a value of a field, and are not excused."""
        present: Array = ~self.table.field(name).missing
        return present & ~self.excused[name] if name in self.excused else present

    def rows(self, offending: Array) -> OffendingRows:
        return OffendingRows.where(offending, self.row_numbers, self.sampled)

    def share(self, entry: Entry, value: float | Array, rows: float, slack: float = 0.0) -> Share:
        """One that was recorded in `rows` rows of a field, with the tolerance that the file gives its column."""
        whole = self.profile.entries[self.profile.column_of(entry.name)]
        return Share(value, entry.independent(rows), slack + max(entry.tolerance, whole.tolerance), self.lost)

    def is_beyond_chance(self, entry: Entry, count: int, rows: int, recorded_rows: float) -> bool:
        """Whether `count` of `rows` rows are too many to do what none of the recorded ones did."""
        share = self.share(entry, 0.0, recorded_rows)
        return bool(count) and share.rise(count / rows, entry.independent(rows)) > self.needed

    def limits(self, share: Share, rows: float, needed: float | None = None) -> str:
        """The end of a sentence that has just given a share of `rows` independent rows."""
        low, high = share.accepted(rows, self.needed if needed is None else needed)
        accepted = f"{percent(low)} to {percent(high)}" if low else f"up to {percent(high)}"
        return f"but {percent(float(share.value))} in the contract (a check accepts {accepted})."

    def finding(self, name: str, words: str, rows: OffendingRows | None = None, summary: str | None = None) -> Finding:
        """About a column or a part of one. `words` follow "Column 'x'"."""
        column = self.profile.column_of(name)
        first, count = (rows.first, rows.total) if rows else ((), 0)
        return Finding(f"Column {name!r} {words}", column, None if name == column else name, summary, first, count)


def percent(share: float) -> str:
    return f"{share:.2%}" if 0 < min(share, 1 - share) < 0.005 else f"{share:.1%}"
