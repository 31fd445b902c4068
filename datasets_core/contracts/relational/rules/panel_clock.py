"""In a panel: the columns that tell the time. No group skips a period, unless a recorded one did."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
from msgspec import Meta, Struct

from ....schema.blocks import Array
from ...base.column_model import ColumnModel, QuantityModel
from ...base.field import Field
from ...base.row_hashing import key_hashes
from ...base.rule import AcrossRows, Rule, rules
from ...base.table import Table
from ...series.rules.clock import Clock

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.rule_search import RuleSearch

_MONTHS_TO_1970 = 1970 * 12


class Division(Struct, array_like=True):
    """A column that divides each step of the one before it into `count`, as a month does a year."""

    column: str
    first: int
    step: Annotated[int, Meta(ge=1)]
    #: None for the day of a month.
    count: Annotated[int, Meta(ge=1)] | None

    @classmethod
    def fit(cls, column: str, values: Array, *, is_a_day: bool) -> Division:
        """From whole `values`, shape (rows,). Those that could be no day of a month are not taken for one."""
        distinct = np.unique(values).astype(np.int64)
        first, last, step = int(distinct[0]), int(distinct[-1]), int(np.gcd.reduce(np.diff(distinct)))
        if is_a_day and first == step == 1 and 28 <= last <= 31:
            return cls(column, 1, 1, None)
        return cls(column, first, step, (last - first) // step + 1)

    def joined(self, coarse: Array, values: Array) -> Array:
        """The ticks of the finer clock. All three arrays have shape (rows,)."""
        parts = np.rint((values - self.first) / self.step).astype(np.int64)
        ticks: Array = (_first_days(coarse) if self.count is None else coarse * self.count) + parts
        return ticks

    def split(self, ticks: Array) -> tuple[Array, Array]:
        """The inverse of `joined`."""
        if self.count is None:
            coarse = ticks.astype("M8[D]").astype("M8[M]").astype(np.int64) + _MONTHS_TO_1970
            return coarse, self.first + ticks - _first_days(coarse)
        return ticks // self.count, self.first + ticks % self.count * self.step


@rules.register
class PanelClock(Clock, AcrossRows, tag="panel_clock", kw_only=True):
    """`column` is the coarsest column of the clock, and `ticks` its grid. All other ticks here are of the finest."""

    needs_evidence: ClassVar[bool] = False
    needs_all_rows: ClassVar[bool] = True

    groups: list[str]
    divisions: list[Division] = []
    #: The tick of period 0.
    first: int = 0
    #: Where all groups skip the same ticks, as markets do on holidays: the ticks from each period to the next.
    calendar: list[Annotated[int, Meta(ge=1)]] = []
    #: Columns that restate the time, as `2015.25` does: each one's value at period 0, and its rise with each tick.
    restated: dict[str, tuple[float, float]] = {}
    #: Whether recorded groups skipped periods.
    has_holes: bool = False

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        recording, panel = search.recording, search.recording.hierarchy.panel
        if panel is None or not panel.clock:
            return
        # Making a twin should not wait for the code that fits it.
        from ..clock_fitting import fit_calendar, fit_grid, straight_line

        column, *finer = panel.clock
        rows = Table(panel.fields, recording.kinds, len(panel.fields[column]))
        grid, local = fit_grid(rows.quantity(column), rows.field(column))
        rule = cls(column, grid, local, groups=panel.keys, support=len(recording.table))
        rule.part = next((part.name for part in rows.kinds[column].parts(recording.table.field(column))), None)
        for name in finer:
            follows_months = grid.step == 1 and [each.count for each in rule.divisions] == [12]
            rule.divisions.append(Division.fit(name, rows.amounts(name), is_a_day=follows_months))
        marks = rule.marks(rows)
        least = 1 if panel.public else recording.min_rows
        rule.first, rule.calendar = fit_calendar(marks[:, 1], len(np.unique(marks[:, 0])), least)
        rule.has_holes = bool(rule.violations_among(marks).any())
        elapsed = rule.ticks_of(recording.table) - rule.first
        for name in search.quantities:
            is_free = search.is_free(name) and name not in (*rule.outputs, recording.outcome)
            is_number = is_free and recording.table.quantity(name).family == "number"
            if is_number and (line := straight_line(recording.table.amounts(name), elapsed)):
                rule.restated[name] = line
        yield rule

    @property
    def inputs(self) -> list[str]:
        return self.groups

    @property
    def outputs(self) -> list[str]:
        return [*super().outputs, *(each.column for each in self.divisions), *self.restated]

    @property
    def sentence(self) -> str:
        group = " and ".join(map(repr, self.groups))
        clock = " and ".join(map(repr, [self.column, *(each.column for each in self.divisions)]))
        return f"Each {group} is a series over {clock}{'' if self.has_holes else ', with no holes'}."

    def ticks_of(self, table: Table) -> Array:
        ticks = self.ticks.of_amounts(np.nan_to_num(self.amounts(table)))
        for division in self.divisions:
            ticks = division.joined(ticks, np.nan_to_num(table.amounts(division.column)))
        return ticks

    def periods_of(self, table: Table) -> Array:
        """Of recorded rows, shape (rows,)."""
        elapsed = self.ticks_of(table) - self.first
        return np.searchsorted(np.cumsum([0, *self.calendar]), elapsed) if self.calendar else elapsed.clip(0)

    def literals(self, kinds: Mapping[str, ColumnModel]) -> dict[str, list[object]]:
        kind, ticks = kinds[self.column], self._by_column(self.first + np.cumsum([0, *self.calendar]))[self.column]
        amounts = self.ticks.amounts(np.unique(ticks)).tolist()
        return {self.column: [kind.literal(each) if isinstance(kind, QuantityModel) else each for each in amounts]}

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        if name in (self.column, self.part):
            return super().enforce(name, drawn, draw)
        if name in self.restated:
            start, slope = self.restated[name]
            amounts = start + slope * self._elapsed(draw)
        else:
            amounts = self._by_column(self.first + self._elapsed(draw))[name].astype(np.float64)
        return draw.quantity(name).from_amounts(amounts, draw.column(name))

    def marks(self, table: Table) -> Array:
        groups = key_hashes(table.field(name) for name in self.groups)
        return np.column_stack([groups.view(np.int64), self.ticks_of(table)])

    def violations_among(self, marks: Array) -> Array:
        """The rows that follow a hole. Later data has holidays of its own, so with a calendar its ticks count."""
        groups, ticks = marks.T
        periods = np.unique(ticks, return_inverse=True)[1] if self.calendar else ticks
        order, broken = np.lexsort((periods, groups)), np.zeros(len(marks), bool)
        broken[order[1:]] = (np.diff(groups[order]) == 0) & (np.diff(periods[order]) > 1) & (not self.has_holes)
        return broken

    def violations(self, table: Table) -> Array:
        return self.violations_among(self.marks(table))

    def _ticks_in(self, draw: Draw) -> Array:
        return self._by_column(self.first + self._elapsed(draw))[self.column]

    def _elapsed(self, draw: Draw) -> Array:
        """The ticks since period 0. At its end the calendar starts again."""
        periods = draw.periods
        if not self.calendar:
            return periods
        ends, (rounds, places) = np.cumsum([0, *self.calendar]), np.divmod(periods, len(self.calendar))
        elapsed: Array = rounds * ends[-1] + ends[places]
        return elapsed

    def _by_column(self, ticks: Array) -> dict[str, Array]:
        """The values of each division, and the ticks of `column`."""
        found = {}
        for division in reversed(self.divisions):
            ticks, found[division.column] = division.split(ticks)
        return found | {self.column: ticks}


def _first_days(months: Array) -> Array:
    """The days from 1970 to the start of months that are counted from the year 0."""
    return (months - _MONTHS_TO_1970).astype("M8[M]").astype("M8[D]").astype(np.int64)
