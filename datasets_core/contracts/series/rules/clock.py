"""In a series: a column that tells the time, or counts the rows."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....errors import ArgumentError
from ....schema.blocks import Array
from ...base.column_model import ColumnModel, QuantityModel
from ...base.field import Field
from ...base.rule import Rule, rules
from ...tabular.kinds.number import Number
from ...tabular.kinds.time import DAY, SECOND, Time
from .. import ticks as clocks
from ..model import series_key
from ..ticks import Ticks

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.rule_search import RuleSearch
    from ...base.table import Table

# A number whose steps differ is a clock only by its name: a population rises too.
_NAME = re.compile(r"(^|[\W_])(t|ts|time|timestamp|epoch|step|tick|frame|date|day|year|ms|seconds?)$", re.IGNORECASE)
# Time may go back in this share of the rows, as it does where one series follows another.
_MOST_RESTARTS = 0.05
# A number that does so more often is the day of a month, or the like.
_MOST_RESTARTS_OF_A_NUMBER = 0.002
# A check insists on the median interval if this share of the recorded ones are that.
_MOSTLY = 0.8
# What the types of time can hold, in microseconds: nanoseconds from 1678 to 2262, and otherwise the years 1 to 9999.
_RANGE_OF_NANOSECONDS, _RANGE_OF_DATES = (-9.2e15, 9.2e15), (-6.2135e16, 2.534e17)


@rules.register
class Clock(Rule, tag="clock"):
    priority: ClassVar[int] = 200
    by_row: ClassVar[bool] = False
    exact: ClassVar[bool] = True

    column: str
    ticks: Ticks
    #: Whether the steps are even on the local clock, as days are, and not in UTC, as hours are.
    local: bool = False
    #: The column's part for the time of day, if it has one.
    part: str | None = None
    #: How often the recorded time went back.
    restarts: int = 0

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        if search.recording.exchangeable:
            return
        table, predicted = search.recording.table, search.recording.outcome
        names = [
            name for name in search.varying(search.quantities) if name != predicted and not _is_a_part(search, name)
        ]
        names = [name for name in names if np.isfinite(table.amounts(name)).all()]
        has_main = False
        # Times first, and of those the finest. One clock may have uneven steps, which a second would not share.
        for name in sorted(
            names, key=lambda name: (isinstance(table.kinds[name], Number), -table.field(name).distinct)
        ):
            clock = cls._of(name, table, search.recording.min_rows)
            if clock and not (has_main and clock.ticks.intervals):
                has_main = True
                yield clock

    @classmethod
    def _of(cls, name: str, table: Table, min_rows: int) -> Clock | None:
        kind, clock = table.quantity(name), cls(name, Ticks("number", 1), support=len(table) - 1)
        amounts = clock.amounts(table)
        steps = np.diff(amounts)
        clock.restarts = int(min((steps < 0).sum(), (steps > 0).sum()))
        if clock.restarts > _MOST_RESTARTS * np.count_nonzero(steps):
            return None
        if isinstance(kind, Time):
            clock.part = next((part.name for part in kind.parts(table.field(name))), None)
            clock.ticks = clocks.whole_steps(amounts, "time", 1.0)
            if not kind.duration:
                clock._fit_calendar(kind, table, min_rows)
                return clock
        elif even := clocks.even_numbers(amounts):
            clock.ticks = even
        elif (
            _NAME.search(name)
            and np.mean(steps == 0) < 0.5
            and clock.restarts <= _MOST_RESTARTS_OF_A_NUMBER * len(steps)
        ):
            least = kind.least_change or 10 ** np.floor(np.log10(np.median(np.abs(steps))) - 2)
            clock.ticks = clocks.whole_steps(amounts, "number", float(least))
        else:
            return None
        clocks.fit_start_and_intervals(clock.ticks, amounts, min_rows)
        return clock

    def _fit_calendar(self, kind: Time, table: Table, min_rows: int) -> None:
        """Sets `ticks` in UTC or, if the steps are at least as even there, in local time."""

        def fit(amounts: Array) -> Ticks:
            return clocks.fit_start_and_intervals(clocks.calendar_steps(amounts), amounts, min_rows)

        self.ticks = fit(self.amounts(table))
        if kind.zone:
            local = fit(kind.local_time(table.field(self.column)))
            if local.share_of_usual_intervals >= self.ticks.share_of_usual_intervals and _skips_nights(local):
                self.ticks, self.local = local, True

    @property
    def inputs(self) -> list[str]:
        return []

    @property
    def outputs(self) -> list[str]:
        return [self.column, self.part] if self.part else [self.column]

    @property
    def sentence(self) -> str:
        goes, step = "goes back" if self.ticks.backwards else "advances", self.ticks.step_in_words
        if self.ticks.intervals is None:
            return f"{self.column!r} {goes} by {step} from each row to the next."
        if self.ticks.usual_gap and self.ticks.share_of_usual_intervals >= _MOSTLY:
            return f"{self.column!r} {goes} from each row to the next, mostly by {step}."
        return f"{self.column!r} {goes} from each row to the next{', or stays' if self.ticks.repeats else ''}."

    def amounts(self, table: Table) -> Array:
        """The column's values, as `ticks` takes them."""
        kind = table.quantity(self.column)
        if not isinstance(kind, Time):
            return table.amounts(self.column)
        amounts = kind.local_time(table.field(self.column)) if self.local else table.amounts(self.column)
        if kind.spelling and "%y" not in kind.spelling.lower():
            # A time of day starts again at midnight.
            amounts = amounts + DAY * np.cumsum(np.diff(amounts, prepend=amounts[:1]) < -DAY / 2)
        return amounts

    def literals(self, kinds: Mapping[str, ColumnModel]) -> dict[str, list[object]]:
        kind = kinds[self.column]
        start = float(self.ticks.amounts(np.array([self.ticks.start]))[0])
        return {self.column: [kind.literal(start) if isinstance(kind, QuantityModel) else start]}

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        kind, column = draw.quantity(self.column), draw.column(self.column)
        if name != self.column:
            return next(part.values for part in kind.parts(draw.field(self.column)))
        amounts = self.ticks.amounts(self._ticks_in(draw))
        low, high = _RANGE_OF_NANOSECONDS if column.dtype.str.endswith("[ns]") else _RANGE_OF_DATES
        if isinstance(kind, Number):
            limits = np.iinfo(column.dtype) if column.dtype.kind in "iu" else np.finfo(column.dtype)
            low, high = float(limits.min), float(limits.max)
        if (beyond := (amounts < low) | (amounts > high)).any():
            raise ArgumentError(
                f"Column {name!r} is a clock of type {column.dtype}, which has no room for row "
                f"{draw.places[beyond].min()}. Ask for fewer rows, or record it with a wider type."
            )
        return (
            kind.exactly(amounts, column, self.local) if isinstance(kind, Time) else kind.from_amounts(amounts, column)
        )

    def _ticks_in(self, draw: Draw) -> Array:
        return self.ticks.of_rows(draw.places, series_key(draw))

    def violations(self, table: Table) -> Array:
        amounts = self.amounts(table)
        known = np.flatnonzero(np.isfinite(amounts))
        steps, ticks = self.ticks.steps_between(amounts[known]), self.ticks
        goes_back, stays = (steps < 0) & (not self.restarts), (steps == 0) & (not ticks.repeats)
        wrong = goes_back | stays
        unusual = (steps != ticks.usual_gap) & (steps >= 0)
        if ticks.intervals is None or (ticks.share_of_usual_intervals >= _MOSTLY and 2 * unusual.sum() > len(steps)):
            wrong |= unusual
        if 4 * (steps < 0).sum() > len(steps):
            wrong |= steps < 0
        broken = np.zeros(len(table), bool)
        broken[known[1:]] = wrong
        return broken


def main_clock(found: Iterable[object]) -> Clock | None:
    """The clock that a series' seasonality follows."""
    return next((rule for rule in found if isinstance(rule, Clock)), None)


def _is_a_part(search: RuleSearch, name: str) -> bool:
    return name.endswith("[seconds of the day]") and search.recording.entries[name].place != "column"


def _skips_nights(ticks: Ticks) -> bool:
    """Whether there is no tick in the small hours, when daylight saving time starts and ends."""
    pauses = bool(ticks.weekdays) and ticks.per_day * ticks.step < DAY
    return ticks.unit == "month" or ticks.step >= 3 * 3600 * SECOND or pauses
