"""`Ticks`: a series' sampling grid. It numbers the times at which a row could stand, and gives a twin's rows theirs."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct, field

from ...randomness import hashing
from ...schema.blocks import Array
from ..stats.knots import Knots, fit_knots
from ..tabular.kinds.time import DAY, EPOCH_WEEKDAY, SECOND, from_working_days, to_working_days

# Each block of this many rows has the same intervals, in an order of its own. So a row needs no earlier block.
_BLOCK = 1024
# It takes this many weeks to show that a weekday is left out, and as many days to show that the night is.
_CYCLES_FOR_A_PAUSE = 3
_DURATIONS = {
    "week": 7 * DAY,
    "day": DAY,
    "hour": 3600 * SECOND,
    "minute": 60 * SECOND,
    "second": SECOND,
    "millisecond": 1000,
    "microsecond": 1,
}
# A twin starts on a multiple of one of these, in months or in microseconds.
_ROUND_MONTHS, _ROUND_TIMES = (1, 12, 120, 1200), (1000, SECOND, 60 * SECOND, 3600 * SECOND, DAY)
_MONTH = 31 * DAY

DayOfMonth = Literal["last", "first weekday", "last weekday"]


class Ticks(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    """Amounts are numbers, or for a time microseconds since 1970."""

    unit: Literal["number", "time", "month"]
    step: Annotated[float, Meta(gt=0)]
    #: What is left of an amount, or of a month's number, when whole steps are taken from it.
    phase: float = 0.0
    #: The tick of a twin's first row. It is a round one, since the real first moment is one row's own.
    start: int = 0
    #: The ticks from one row to the next, unless that is always 1.
    intervals: Knots | None = field(name="gaps", default=None)
    #: Whether the newest row comes first.
    backwards: bool = False
    #: For a clock that pauses: its weekdays, from 0 for Monday, and its ticks on each, of which `phase` is the first.
    weekdays: list[Annotated[int, Meta(ge=0, le=6)]] = []
    per_day: Annotated[int, Meta(ge=1)] = 1
    #: For months: the day, and the time on it.
    day: Annotated[int, Meta(ge=1, le=28)] | DayOfMonth = 1
    time_of_day: float = 0.0

    def of_rows(self, rows: Array, key: int) -> Array:
        """The tick of each row of a twin."""
        elapsed = rows.astype(np.int64)
        if self.intervals is not None:
            blocks, places = np.divmod(elapsed, _BLOCK)
            distinct, which = np.unique(blocks, return_inverse=True)
            intervals = self._block_intervals[hashing.words(key, distinct, _BLOCK).argsort(axis=1, kind="stable")]
            elapsed = blocks * self._block_intervals.sum() + (intervals.cumsum(axis=1) - intervals)[which, places]
        return self.start + (-elapsed if self.backwards else elapsed)

    def of_amounts(self, amounts: Array) -> Array:
        """The nearest ticks."""
        if self.unit == "month":
            amounts = _months_of(amounts)
        if not self.weekdays:
            return np.rint((amounts - self.phase) / self.step).astype(np.int64)
        days, times = np.divmod(amounts, DAY)
        open_days = to_working_days(days.astype(np.int64), self.weekdays)
        ticks: Array = open_days * self.per_day + np.rint((times - self.phase) / self.step).astype(np.int64)
        return ticks

    def amounts(self, ticks: Array) -> Array:
        if self.unit == "month":
            months = (ticks * self.step + self.phase).astype(np.int64)
            return _days_in(months, self.day) * float(DAY) + self.time_of_day
        if not self.weekdays:
            return ticks * self.step + self.phase
        open_days, places = np.divmod(ticks, self.per_day)
        days = from_working_days(open_days, self.weekdays)
        amounts: Array = days * float(DAY) + places * self.step + self.phase
        return amounts

    def steps_between(self, amounts: Array) -> Array:
        """For each row but the first: the ticks since the one before, which are negative in the wrong direction."""
        steps = np.rint(np.diff(amounts) / self.step) if self.unit == "number" else np.diff(self.of_amounts(amounts))
        return -steps if self.backwards else steps

    def beats(self, ticks: Array) -> Array:
        """The time since `start`, in median intervals. By this, seasonality keeps its phase across skipped rows."""
        return (ticks - self.start) / (max(self.usual_gap, 1) * (-1 if self.backwards else 1))

    @property
    def usual_gap(self) -> int:
        """The median interval between rows, in ticks."""
        return 1 if self.intervals is None else int(self._block_intervals[_BLOCK // 2])

    @property
    def share_of_usual_intervals(self) -> float:
        return 1.0 if self.intervals is None else float(np.mean(self._block_intervals == self.usual_gap))

    @property
    def repeats(self) -> bool:
        """Whether two rows can stand at one moment."""
        return self.intervals is not None and self.intervals.values[0] <= 0

    @property
    def step_in_words(self) -> str:
        amount = self.step * max(self.usual_gap, 1)
        if self.unit == "number":
            return f"{amount:.6g}"
        units = {"year": 12, "month": 1} if self.unit == "month" else _DURATIONS
        name = next(name for name, size in units.items() if amount % size == 0)
        count = int(amount // units[name])
        if name == "day" and 0 < len(self.weekdays) < 7:
            name = "working day"
        return f"{count} {name}{'' if count == 1 else 's'}"

    @cached_property
    def _block_intervals(self) -> Array:
        assert self.intervals is not None
        return self.intervals.histogram.quantile((np.arange(_BLOCK) + 0.5) / _BLOCK).astype(np.int64).clip(0)


def even_numbers(amounts: Array) -> Ticks | None:
    """The clock of numbers that lie on a straight line, as years and their fractions do."""
    slope = float(amounts[-1] - amounts[0]) / (len(amounts) - 1)
    if not slope or np.abs(amounts - amounts[0] - slope * np.arange(len(amounts))).max() > 0.05 * abs(slope):
        return None
    step = abs(slope)
    # The rounded digits of 1/12 would drift.
    for exact in (float(f"{step:.3g}"), 1 / max(round(1 / step), 1)):
        if abs(exact - step) * len(amounts) < 0.05 * step:
            step = exact
    phase = round(float(amounts[0]) / step % 1, 2) % 1 * step
    return Ticks("number", step, phase, backwards=slope < 0)


def whole_steps(amounts: Array, unit: Literal["number", "time"], least: float) -> Ticks:
    """The clock of amounts that are all multiples of `least`, with the longest step that reaches each of them."""
    multiples = np.rint(amounts / least).astype(np.int64)
    step = int(np.gcd.reduce(np.diff(multiples)))
    backwards = bool((np.diff(multiples) < 0).sum() > (np.diff(multiples) > 0).sum())
    return Ticks(unit, step * least, int(multiples[0]) % step * least, backwards=backwards)


def calendar_steps(amounts: Array) -> Ticks:
    """The grid of times: months if all are on one day of the month. It skips weekdays and hours that never occur."""
    ticks = whole_steps(amounts, "time", 1.0)
    days, times = np.divmod(amounts, DAY)
    months = _months_of(amounts)
    if np.ptp(times) == 0 and np.ptp(months) >= 2:
        first = int(days[0] - _days_in(months[:1], 1)[0]) + 1
        candidates: tuple[int | DayOfMonth, ...] = (min(first, 28), "last", "first weekday", "last weekday")
        for day in candidates:
            if (_days_in(months, day) == days).all():
                ticks = whole_steps(months, "time", 1.0)
                ticks.unit, ticks.day, ticks.time_of_day = "month", day, float(times[0])
                return ticks
    if DAY % ticks.step == 0 and len(np.unique(days)) >= _CYCLES_FOR_A_PAUSE:
        weekdays = np.unique((days.astype(np.int64) + EPOCH_WEEKDAY) % 7).tolist()
        skips_weekdays = len(weekdays) < 7 and np.ptp(days) >= 7 * _CYCLES_FOR_A_PAUSE
        opens, closes = _open_hours(days, times, ticks.step)
        if skips_weekdays or closes - opens + ticks.step < DAY:
            ticks.weekdays, ticks.phase = weekdays if skips_weekdays else list(range(7)), opens
            ticks.per_day = int((closes - opens) / ticks.step) + 1
    return ticks


def fit_start_and_intervals(ticks: Ticks, amounts: Array, min_rows: int) -> Ticks:
    """Fills in `ticks.start` and `ticks.intervals` from the recorded `amounts`, shape (rows,), and returns `ticks`."""
    intervals = ticks.steps_between(amounts)
    intervals = intervals[intervals >= 0]
    if (intervals != 1).any():
        ticks.intervals = fit_knots(intervals, True, min_rows, 24, 24)
    first = float(amounts[0])
    # The least stretch of time that holds enough rows.
    span = abs(float(amounts[-1]) - first) / len(amounts) * min_rows or ticks.step
    if ticks.unit == "number":
        coarse = 10.0 ** math.ceil(math.log10(span))
        start = first if first in (0, 1) else first // coarse * coarse
    elif span <= DAY:
        start = first - first % next(each for each in _ROUND_TIMES if each >= span)
    else:
        month = _months_of(amounts[:1])
        month -= month % next((each for each in _ROUND_MONTHS if each * _MONTH >= span), _ROUND_MONTHS[-1])
        start = float(_days_in(month, 1)[0]) * DAY
    nearest = ticks.of_amounts(np.array([start + (ticks.phase if ticks.weekdays and start % DAY == 0 else 0)]))
    ticks.start = int(nearest[0]) + int(ticks.amounts(nearest)[0] < start - ticks.step / 100)
    return ticks


def _open_hours(days: Array, times: Array, step: float) -> tuple[float, float]:
    """The first and the last time of day if most days have a row at both, and otherwise those of the whole day."""
    ends = float(times.min()), float(times.max())
    if all(len(np.unique(days[times == end])) > len(np.unique(days)) / 2 for end in ends):
        return ends
    return ends[0] % step, ends[0] % step + DAY - step


def _months_of(amounts: Array) -> Array:
    return (amounts // DAY).astype(np.int64).astype("M8[D]").astype("M8[M]").astype(np.int64)


def _days_in(months: Array, day: int | DayOfMonth) -> Array:
    """That day of each month, counted from 1970."""
    if day in ("last", "last weekday"):
        days = (months + 1).astype("M8[M]").astype("M8[D]") - np.timedelta64(1, "D")
    else:
        days = months.astype("M8[M]").astype("M8[D]") + np.timedelta64(day - 1 if isinstance(day, int) else 0, "D")
    if day in ("first weekday", "last weekday"):
        days = np.busday_offset(days, 0, "forward" if day == "first weekday" else "backward")
    numbers: Array = days.astype(np.int64)
    return numbers
