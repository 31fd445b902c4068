"""The index of a table. Its levels are recorded as columns and put back, unless it is an even grid of times."""

from __future__ import annotations

from contextlib import suppress
from typing import Annotated, Any, Literal

import msgspec

from ...host.extras import require
from ..form import Part
from ..nested import times
from .labels import Unit

_OF_TIMES = ("datetime64", "period", "timedelta64", "date", "datetime")


class Level(Part, frozen=True):
    #: The flat column that holds it.
    column: str
    name: str | int | None = None
    #: Whether it knew its own step, as `freq`.
    has_frequency: bool = False

    def index(self, values: Any) -> Any:
        pd = require("pandas")
        index = pd.Index(values).rename(self.name)
        if self.has_frequency and isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex):
            # Fewer than three rows have no step to infer.
            with suppress(ValueError):
                return type(index)(index, freq="infer")
        return index


class Grid(Part, frozen=True):
    """Evenly spaced times, of rows that were not recorded as a series."""

    holds: Literal["times", "periods", "durations"]
    frequency: Annotated[str, msgspec.Meta(pattern=r"^-?\d*[A-Za-z]+(-\w+)?$")]
    #: In the month of the real start, and in step with the real times. Durations start from 0.
    start: str = "0"
    name: str | int | None = None
    unit: Unit = "ns"
    zone: times.Zone | None = None
    #: Whether it knew its own step, as `freq`.
    has_frequency: bool = True

    @staticmethod
    def of(index: Any, frequency: str | None) -> Grid | None:
        """None without a `frequency`, and for an index of anything else."""
        pd = require("pandas")
        if frequency is None or not _holds_times(index):
            return None
        name = _name(index.name)
        if isinstance(index, pd.PeriodIndex):
            return Grid("periods", frequency, _start(index[0].start_time, frequency), name)
        knows = index.freq is not None
        if isinstance(index, pd.TimedeltaIndex):
            return Grid("durations", frequency, "0", name, index.unit, None, knows)
        zone = times.zone_name(index.tz) if index.tz else None
        return Grid("times", frequency, _start(index[0].tz_localize(None), frequency), name, index.unit, zone, knows)

    def index(self, rows: int) -> Any:
        pd = require("pandas")
        common = {"periods": rows, "freq": self.frequency, "name": self.name}
        if self.holds == "periods":
            return pd.period_range(self.start, **common)
        if self.holds == "durations":
            index = pd.timedelta_range(pd.Timedelta(0), unit=self.unit, **common)
        else:
            try:
                index = pd.date_range(self.start, tz=self.zone, unit=self.unit, **common)
            except pd.errors.OutOfBoundsDatetime:
                # Nanoseconds end in 2262, which a few hundred yearly rows pass.
                index = pd.date_range(self.start, tz=self.zone, unit="s", **common)
        return index if self.has_frequency else type(index)(index, freq=None)


def frequency_of(index: Any) -> str | None:
    """The step of an index of evenly spaced times, whether or not it knows it."""
    pd = require("pandas")
    if not _holds_times(index):
        return None
    if isinstance(index, pd.PeriodIndex):
        return str(index.freqstr) if index.equals(pd.period_range(index[0], periods=len(index))) else None
    frequency: str | None = index.freqstr or index.inferred_freq
    # An offset such as DateOffset(days=2) has a description in place of a name.
    return index.inferred_freq if frequency and frequency.startswith("<") else frequency


def is_a_clock(index: Any) -> bool:
    """Whether it holds times, or sorted numbers with a name."""
    is_sorted = index.dtype.kind in "iuf" and index.name is not None and index.is_monotonic_increasing
    return bool(is_sorted or index.inferred_type in _OF_TIMES)


def only_numbers_rows(index: Any) -> bool:
    return index.name is None and index.dtype.kind in "iu"


def order_of(index: Any) -> Literal["rising", "falling"] | None:
    if len(index) < 2:
        return None
    return "rising" if index.is_monotonic_increasing else "falling" if index.is_monotonic_decreasing else None


def levels_of(index: Any, taken: list[str]) -> list[Level]:
    """Each with a column that is none of the `taken` ones."""
    levels: list[Level] = []
    for number, name in enumerate(index.names):
        unnamed = "index" if index.nlevels == 1 else f"level_{number}"
        column = unnamed if name in (None, "") else str(name)
        while column in taken or any(column == level.column for level in levels):
            column += "_"
        levels.append(Level(column, _name(name), getattr(index, "freq", None) is not None))
    return levels


def _holds_times(index: Any) -> bool:
    pd = require("pandas")
    of_times = isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex | pd.PeriodIndex)
    return of_times and len(index) > 0 and not index.hasnans


def _name(name: object) -> str | int | None:
    return name if name is None or isinstance(name, int) else str(name)


def _start(first: Any, frequency: str) -> str:
    pd = require("pandas")
    time_of_day = first - first.normalize()
    # A period's frequency may be no offset, and an offset such as a month has no fixed length.
    with suppress(ValueError):
        time_of_day %= pd.Timedelta(pd.tseries.frequencies.to_offset(frequency.lstrip("-")).nanos)
    return str(first.normalize().replace(day=1) + time_of_day)
