"""A point in time or a duration, also when it is formatted as text or as digits. Its unit is no part of its type."""

from __future__ import annotations

import datetime as dt
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
from msgspec import Meta

from ....forms.nested.times import zone_named
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.column_model import literals_at
from ...base.field import Field
from ...base.kind import Kind, Quantity, kinds
from ...base.violations import Violation
from ...stats.counting import entities_among
from ...stats.knots import Knots, fit_knots
from ...stats.limits import Range
from ..time_formats import DIGITS, EPOCH, FORMATS, detect_format, format_times, parse_time

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording

# Amounts are microseconds, which a float64 holds exactly for 285 years on either side of 1970.
SECOND = 1_000_000
DAY = 86_400 * SECOND
#: 1 January 1970 was a Thursday, and Monday is 0.
EPOCH_WEEKDAY = 3
# The first and the last microsecond that Python's dates hold, and that a count of nanoseconds does.
_YEARS_1_TO_9999 = (-62_135_596_800 * SECOND, 253_402_300_800 * SECOND - 1)
_NANOSECONDS = (-(2**63 // 1000), 2**63 // 1000)
# Over a longer span, the day and the time of day are recorded apart, so that nights stay quiet.
_DAYS_FOR_A_DAILY_CYCLE = 14
# Forty days drawn freely miss a given weekday once in 500 times. Six are all firsts once in 10^8 times.
_DAYS_FOR_WEEKDAYS, _DAYS_FOR_MONTHS = 40, 6


@kinds.register
class Time(Quantity, tag="time"):
    """The code counts months, allowed weekdays or steps, on the local clock."""

    priority: ClassVar[int] = 60
    reviewed: ClassVar[tuple[str, ...]] = ("spelling", "zone", "counts", "weekdays", "allowed")

    knots: Knots
    #: In microseconds.
    step: Annotated[int, Meta(ge=1)]
    #: "months", "days", or "steps". With the first two, the time of day is a part of its own.
    counts: str = "steps"
    #: From 0 for Monday, if some never occur.
    weekdays: list[Annotated[int, Meta(ge=0, le=6)]] = []
    #: For `strftime`, if the column is text or numbers such as 20240320.
    spelling: str | None = None
    zone: str | None = None
    duration: bool = False
    #: Whether months were named as "Jan" is. `strptime` reads "JAN" too, but code that compares the text does not.
    title_case: bool = False
    #: The earliest and the latest amount that a check accepts. A time with limits is not expected to move on.
    allowed: Range | None = None

    def __post_init__(self) -> None:
        if self.counts not in ("months", "days", "steps") or self.spelling not in (None, *FORMATS):
            raise ValueError(f"a time cannot count {self.counts!r} or be spelt {self.spelling!r}")

    @classmethod
    def accepts(cls, field: Field) -> bool:
        return field.single and (field.column.dtype.kind in "mM" or _detect_format(field) is not None)

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        return field.column.dtype.kind in "mM" or _detect_format(field, by_chance_too=False) is not None

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        time = cls(Knots([0], [0], [1], True), 1, spelling=_detect_format(field), zone=recording.zone_of(field.name))
        time.duration = field.column.dtype.kind == "m"
        time.title_case = "%b" in (time.spelling or "").lower() and all(text.istitle() for text in field.present)
        local = time.local_time(field)
        local = local[np.isfinite(local)].astype(np.int64)
        time.step = int(np.gcd.reduce(local, initial=DAY))
        if entities_among(~field.missing, field.entities) < recording.min_rows:
            time.step = next(step for step in (DAY, SECOND, 1) if time.step % step == 0)
        days = np.unique(local // DAY)
        if len(days) and not time.duration and (time.step == DAY or np.ptp(days) > _DAYS_FOR_A_DAILY_CYCLE):
            firsts = (days.astype("M8[D]").astype("M8[M]").astype("M8[D]").astype(np.int64) == days).all()
            enough = len(days) >= _DAYS_FOR_MONTHS or "%d" not in (time.spelling or "%d")
            time.counts = "months" if firsts and (enough or field.column.dtype == "M8[M]") else "days"
            weekdays = np.unique((days + EPOCH_WEEKDAY) % 7)
            if time.counts == "days" and len(weekdays) < 7 and len(days) >= _DAYS_FOR_WEEKDAYS * len(weekdays) / 6:
                time.weekdays = weekdays.tolist()
        codes = time.encode(field)
        known = np.isfinite(codes)
        time.knots = fit_knots(codes[known], True, recording.min_rows, *recording.detail, field.entities_of(known))
        return time

    @classmethod
    def with_format_of(cls, field: Field) -> Time:
        """Not fitted, but able to read the field's `amounts`."""
        return cls(Knots([0], [0], [1], True), 1, spelling=_detect_format(field))

    @property
    def distribution(self) -> Knots:
        return self.knots

    @property
    def family(self) -> str:
        return "duration" if self.duration else "time"

    @property
    def least_change(self) -> float:
        return self.step

    @property
    def _has_time_of_day(self) -> bool:
        return self.counts != "steps" and self.step < DAY

    def parts(self, field: Field) -> list[Field]:
        if not self._has_time_of_day:
            return []
        return [Field.numbers(f"{field.name}[seconds of the day]", self.local_time(field) % DAY / SECOND)]

    def encode(self, field: Field) -> Array:
        local = self.local_time(field)
        known = np.isfinite(local)
        days = np.where(known, local // DAY, 0).astype(np.int64)
        if self.counts == "months":
            codes = days.astype("M8[D]").astype("M8[M]").astype(np.int64)
        elif self.weekdays:
            codes = to_working_days(days, self.weekdays)
        else:
            codes = days if self.counts == "days" else np.rint(local / self.step)
        return np.where(known, codes, np.nan)

    def decode(self, codes: Array, name: str, column: Column, draw: Draw) -> Array:
        local = self.amounts_at(codes)
        if self._has_time_of_day:
            seconds = draw.field(f"{name}[seconds of the day]").values
            local += (np.rint(seconds * SECOND / self.step) * self.step).clip(0, DAY - self.step)
        return self._values(local - self._utc_offsets(local, from_local=True), column)

    def amounts(self, field: Field) -> Array:
        if field.column.dtype.kind not in "mM":
            texts = _texts(field.values)
            parsed = {text: parse_time(text, self.spelling or "") for text in set(texts)}
            return np.array([parsed[text] for text in texts], np.float64)
        ticks = field.values.astype(f"{field.column.dtype.kind}8[us]")
        return np.where(np.isnat(ticks), np.nan, ticks.astype(np.int64))

    def from_amounts(self, amounts: Array, column: Column) -> Array:
        local = np.rint((amounts + self._utc_offsets(amounts)) / self.step) * self.step
        return self._values(local - self._utc_offsets(local, from_local=True), column)

    def amounts_at(self, codes: Array) -> Array:
        """In local time, and without any time of day that is a part of its own."""
        whole = codes.astype(np.int64)
        if self.counts == "months":
            whole = whole.astype("M8[M]").astype("M8[D]").astype(np.int64)
        elif self.weekdays:
            whole = from_working_days(whole, self.weekdays)
        return whole * float(self.step if self.counts == "steps" else DAY)

    def format_amount(self, amount: float) -> str:
        if self.duration:
            return f"{amount / SECOND:,.9g} seconds"
        seconds = int(np.clip(amount / SECOND, -1e12, 1e12))
        return str(np.datetime64(seconds, "s")).removesuffix("T00:00:00")

    def literal(self, amount: float) -> object:
        return self.format_amount(amount)

    def literals(self, column: Column) -> list[object]:
        return literals_at(self, self.knots.frequent)

    @property
    def is_moving(self) -> bool:
        return not self.duration and self.allowed is None

    @property
    def limits(self) -> Range:
        return self.allowed or (None, None)

    def violations(self, field: Field) -> dict[Violation, Array]:
        amounts = self.amounts(field)
        misspelt = Violation("time_format", f"is not a time spelt {self.spelling!r}")
        of_text = {misspelt: ~field.missing & np.isnan(amounts)} if field.column.dtype.kind not in "mM" else {}
        return of_text | self.beyond_limits(amounts)

    def soft_violations(self, field: Field) -> dict[Violation, Array]:
        if not self.title_case or not field.is_text:
            return {}
        other_capitals = Violation("month_capitals", "names its month in other capitals")
        return {other_capitals: np.array([not text.istitle() for text in field.values])}

    def invariants(self) -> dict[str, object]:
        return {"spelling": self.spelling, "time zone": self.zone}

    def exactly(self, amounts: Array, column: Column, local: bool) -> Array:
        """The values of amounts, which are in UTC unless they are `local`. They are not moved onto the step."""
        return self._values(amounts - self._utc_offsets(amounts, from_local=True) if local else amounts, column)

    def local_time(self, field: Field) -> Array:
        """Local time in microseconds since 1970, and NaN where a row has none."""
        amounts = np.where(field.missing, np.nan, self.amounts(field))
        local: Array = amounts + self._utc_offsets(amounts)
        return local

    def _utc_offsets(self, amounts: Array, from_local: bool = False) -> Array | float:
        """How far the zone's clock is ahead of UTC. Zones change on a quarter of an hour."""
        if self.zone in (None, "UTC"):
            return 0.0
        zone = zone_named(str(self.zone))
        # A day within the calendar's ends, so that no offset leads out of it.
        within = np.nan_to_num(amounts).clip(_YEARS_1_TO_9999[0] + DAY, _YEARS_1_TO_9999[1] - DAY)
        quarters, places = np.unique(within // (900 * SECOND), return_inverse=True)
        moments = (EPOCH + dt.timedelta(minutes=15 * each) for each in quarters.tolist())
        aware = (
            each.replace(tzinfo=zone) if from_local else each.replace(tzinfo=dt.timezone.utc).astimezone(zone)
            for each in moments
        )
        offsets: Array = np.array([(each.utcoffset() or dt.timedelta()).total_seconds() for each in aware])[places]
        return offsets * SECOND

    def _values(self, amounts: Array, column: Column) -> Array:
        ticks = amounts.astype(np.int64)
        in_nanoseconds = column.dtype.kind in "mM" and np.datetime_data(column.dtype)[0] == "ns"
        if in_nanoseconds or not self.duration:
            first, last = _NANOSECONDS if in_nanoseconds else _YEARS_1_TO_9999
            ticks = ticks.clip(first + -first % self.step, last - last % self.step)
        if self.spelling is None:
            return ticks.astype(f"{column.dtype.kind}8[us]").astype(column.dtype)
        texts = format_times(ticks, self.spelling)
        return texts if column.dtype.kind in "SU" else texts.astype(np.int64).astype(column.dtype)


def to_working_days(days: Array, weekdays: list[int]) -> Array:
    """Days since 1970 as numbers in a calendar of only these `weekdays`. Any other day counts as the next such one."""
    weeks, weekday = np.divmod(days + EPOCH_WEEKDAY, 7)
    numbers: Array = weeks * len(weekdays) + np.searchsorted(weekdays, weekday)
    return numbers


def from_working_days(numbers: Array, weekdays: list[int]) -> Array:
    """The inverse of `to_working_days`."""
    weeks, place = np.divmod(numbers, len(weekdays))
    days: Array = weeks * 7 + np.array(weekdays)[place] - EPOCH_WEEKDAY
    return days


def _detect_format(field: Field, *, by_chance_too: bool = True) -> str | None:
    if field.is_text:
        return detect_format(field.present.tolist(), by_chance_too=by_chance_too)
    if field.column.dtype.kind not in "iuf" or field.column.classes:
        return None
    # Most columns are ruled out by the length of their first number, without trying each format on it.
    first = _texts(field.present[:1])
    if not (first and first[0].isdigit() and len(first[0]) in DIGITS.values() and detect_format(first)):
        return None
    return detect_format(_texts(np.unique(field.present)), by_chance_too=by_chance_too)


def _texts(values: Array) -> list[str]:
    """Texts as they are, and numbers in digits. Missing values make a column of whole numbers floats."""
    return [each if isinstance(each, str) else str(each).removesuffix(".0") for each in values.tolist()]
