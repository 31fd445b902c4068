"""`Comparison`: a contract, statistics of new data, and the one test that tells whether the two differ."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np

from ...schema.blocks import Array
from ..base.baseline import Correlation, Probe
from ..base.categorical import Categorical
from ..base.field import flag_of
from ..base.findings import ROWS_NAMED, Finding
from ..base.ignored import Ignored
from ..base.profile import DatasetProfile, Entry
from ..base.rule import Rule
from ..base.table import Table
from .category_counts import CategoryCounts
from .cdf import Cdf
from .significance import TESTS_PER_DISTRIBUTION, ShareChange, Shares, largest_change


class RowCount(NamedTuple):
    """How many of some rows offend."""

    total: int
    among: int
    #: The numbers of the first of them, if there are rows to name.
    first: tuple[int, ...] = ()
    #: Whether the data has other rows too, and whether more than `total` may offend.
    sampled: bool = False
    is_lower_bound: bool = False

    @staticmethod
    def where(offending: Array, row_numbers: Array, sampled: bool = False) -> RowCount:
        """Both arrays have shape (rows,)."""
        numbers = np.sort(row_numbers[offending])
        return RowCount(len(numbers), len(row_numbers), tuple(numbers[:ROWS_NAMED].tolist()), sampled)

    def joined(self, later: RowCount) -> RowCount:
        return RowCount(self.total + later.total, self.among + later.among, (self.first + later.first)[:ROWS_NAMED])

    def __str__(self) -> str:
        count = f"{self.total:,} of {self.among:,} {'sampled ' if self.sampled else ''}rows"
        return f"at least {count}" if self.is_lower_bound else count


@dataclass
class Comparison(ABC):
    """A subclass gives the statistics of the new data. Each is None where the field has none that can be compared."""

    #: Whether `table` holds the data's own rows, and not a twin's.
    has_rows: ClassVar[bool]
    #: A correlation has weakened once it is less than this part of the recorded one, and chance does not explain it.
    kept_part: ClassVar[float]

    profile: DatasetProfile
    #: The score that a test needs to make a finding.
    threshold: float
    #: As `Shares.lost`, of the recorded rows.
    lost: float = field(default=0.0, kw_only=True)

    @property
    @abstractmethod
    def size(self) -> int:
        """The rows that the statistics come from."""

    @property
    @abstractmethod
    def fields(self) -> Collection[str]:
        """The fields that can be compared. A column stands before its parts."""

    @property
    @abstractmethod
    def table(self) -> Table:
        """Rows in which to measure relations, with the contract's kinds."""

    def excused(self, name: str) -> Array:
        """The rows of `table` whose value only an edit of the file lets pass. No test holds them against the data."""
        return np.zeros(len(self.table), bool)

    def counted(self, name: str) -> Array:
        """The rows of `table` that have a value of a field and are not excused, shape (rows,)."""
        counted: Array = ~self.table.field(name).missing & ~self.excused(name)
        return counted

    @abstractmethod
    def offending(self, rows: Array, count: float) -> RowCount:
        """The marked `rows`, shape (rows,). Without rows of the data, the least `count` of them that is known."""

    @abstractmethod
    def missing(self, entry: Entry) -> RowCount | None:
        """The rows without a value."""

    @abstractmethod
    def infinite(self, entry: Entry) -> RowCount | None:
        """The infinite values of a number, among all its values."""

    @abstractmethod
    def amounts(self, entry: Entry) -> Cdf | None:
        """The distribution of `Quantity.amounts`."""

    def codes(self, entry: Entry) -> Cdf | None:
        """The same, as the recorded kind encodes it. That matches the recorded knots exactly, but needs rows."""
        return None

    @abstractmethod
    def summaries(self, entry: Entry) -> dict[str, Cdf]:
        """The distributions of the recorded kind's `summaries`."""

    @abstractmethod
    def categories(self, entry: Entry, kind: Categorical) -> CategoryCounts | None: ...

    @abstractmethod
    def violation(self, entry: Entry) -> Finding | None:
        """A broken limit, or another fact that needs no statistics."""

    @abstractmethod
    def soft_violation(self, entry: Entry) -> Finding | None:
        """What sound data does now and then, if it is more common than chance explains."""

    def unsampled_violation(self, entry: Entry) -> Finding | None:
        """What so few rows do that the statistics have missed it."""
        return None

    @abstractmethod
    def broken_rule(self, rule: Rule) -> Finding | None: ...

    def can_measure(self, relation: Correlation | Probe) -> bool:
        """Whether `table` would show the relation, if the data has it."""
        return True

    def effective_rows(self, entry: Entry, rows: float) -> float:
        """The effective sample size of so many of the new rows."""
        return entry.independent(rows)

    @property
    def row_weight(self) -> float:
        """How many of the data's rows one row of `table` stands for."""
        return 1.0

    def tolerance(self, entry: Entry) -> float:
        """What the file allows the field, or its column."""
        return max(entry.tolerance, self.profile.entries[self.profile.column_of(entry.name)].tolerance)

    def test(
        self, entry: Entry, recorded: Shares, found: Shares, *, penalty: float | Array = 0.0, rises_only: bool = False
    ) -> ShareChange | None:
        """The largest change of some shares of a field that neither chance nor the file's tolerance explains.

        `penalty` adds to the threshold. It is the logarithm of how many more tests this one stands for.
        """
        slack = recorded.slack + self.tolerance(entry)
        recorded = recorded._replace(rows=entry.independent(recorded.rows), slack=slack, lost=self.lost)
        found = found._replace(rows=self.effective_rows(entry, found.rows))
        return largest_change(recorded, found, self.threshold + penalty, rises_only)

    def is_beyond_chance(self, entry: Entry, count: float, rows: float, recorded_rows: float) -> bool:
        """Whether `count` of `rows` rows are too many to do what none of the recorded ones did."""
        never = Shares.exactly(0.0, recorded_rows)
        return count > 0 and self.test(entry, never, Shares.exactly(count / rows, rows)) is not None

    def finding(self, code: str, entry: Entry, offending: RowCount | None = None, **values: object) -> Finding:
        """About a column or a part of one."""
        column = self.profile.column_of(entry.name)
        part = None if entry.name == column else entry.name
        if offending is None:
            return Finding(code, column, values, part)
        return Finding(
            code, column, {"offending": offending, **values}, part, rows=offending.first, count=offending.total
        )

    def relation_finding(self, code: str, names: list[str], offending: RowCount | None, **values: object) -> Finding:
        """About several fields, the likeliest cause first. Which is at fault is decided once all are known."""
        related = tuple(dict.fromkeys(map(self.profile.column_of, names)))
        first, count = (offending.first, offending.total) if offending else ((), 0)
        return Finding(code, None, {"offending": offending, **values}, related=related, rows=first, count=count)


def count_distributions(profile: DatasetProfile) -> int:
    """What the false alarms are divided among. A rule, a correlation or a missing pattern is a single test."""
    shown = [entry for entry in profile.entries.values() if entry.place != "hidden"]
    relations = len(profile.rules) + len(profile.baseline.correlations) + len(profile.baseline.missing_patterns)
    return sum(max(len(entry.summaries), 1) for entry in shown) + relations // TESTS_PER_DISTRIBUTION + 1


def ignored_columns(profile: DatasetProfile) -> set[str]:
    """Those with the role "ignore", when recording or by an edit."""
    return {*profile.ignored, *(name for name in profile.spec if isinstance(profile.kinds[name], Ignored))}


def checked_rules(profile: DatasetProfile) -> list[Rule]:
    return [rule for rule in profile.rules if rule.kept and rule.id not in profile.unchecked]


def fields_of(profile: DatasetProfile, rule: Rule) -> list[str]:
    """The columns and the parts that a rule speaks of, its outputs first."""
    names = (name.removesuffix(flag_of("")) for name in rule.outputs + rule.inputs)
    return [name for name in names if profile.entries[name].place != "hidden"]


def most_autocorrelated(profile: DatasetProfile, names: Collection[str]) -> Entry:
    """The field whose rows tell least. Its effective sample size is that of any statistic of all the fields."""
    return min((profile.entries[name] for name in names), key=lambda entry: entry.effective_ratio)
