"""Dates and times as text: the patterns that are recognised, and how a column of a file spells them."""

from __future__ import annotations

import datetime as dt
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import Annotated, Any

import msgspec
import numpy as np

from ..errors import ArgumentError
from ..host.lazy_arrow import pa, pc
from ..schema.blocks import Array

_OFFSET = r" ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)"
_TIME = re.compile(
    r"(?P<date>\d{1,4}[-/.]\d\d?(?:[-/.]\d{1,4})?|\d\d?[- ][A-Za-z]{3,9}[- ]\d{2,4}|[A-Za-z]{3,9} \d\d?,? \d{4})?"
    r"(?:(?P<gap>^|T|,? )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.(?P<fraction>\d{1,9}))?)?"
    rf"(?P<half> ?[AP]M)?(?P<offset>{_OFFSET})?)?",
    re.ASCII,
)
_ISO_DATE = "%Y-%m-%d"
_YEAR_FIRST = (_ISO_DATE, "%Y/%m/%d", "%Y.%m.%d", "%Y-%m")
_MONTH_NAMED = ("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y")
_DAY_FIRST = tuple(f"%d{mark}%m{mark}{year}" for mark in "/.-" for year in ("%Y", "%y"))
# Nobody writes the month first between dots, so 01.02.2024 is never in doubt.
_MONTH_FIRST = tuple(f"%m{mark}%d{mark}{year}" for mark in "/-" for year in ("%Y", "%y"))
_ALL_DATES = (*_YEAR_FIRST, *_MONTH_NAMED, *_MONTH_FIRST, *_DAY_FIRST)
# These need two digits for each part: 1.2.10 is a version, 3-1-12 a score and 2024-7 a serial number.
_ONLY_IF_PADDED = ("%d.%m.%y", "%d-%m-%y", "%m-%d-%y", "%Y-%m")
#: The patterns of `strftime` in which a date is recognised, whether the fifth is 5 or 05.
DATES = tuple(each for each in _ALL_DATES if each not in _ONLY_IF_PADDED)
_EPOCH = np.datetime64("1970-01-01")
# The days on either side of it that a count of nanoseconds holds.
_DAYS_IN_NANOSECONDS = 106_749
# Summer's and winter's.
_MOST_OFFSETS = 2
# A wrong pattern mostly fails within so many texts.
_FIRST_LOOK = 50

Pattern = Annotated[str, msgspec.Meta(pattern=r"^(%[YymdbBHIMSp]|[-/.:, T]){0,24}$")]
Offset = Annotated[str, msgspec.Meta(pattern=f"^{_OFFSET}$")]


class Times(msgspec.Struct, frozen=True, tag="times", omit_defaults=True, forbid_unknown_fields=True):
    """How a column spells instants or, without a `date`, times of day. The patterns are those of `strftime`."""

    date: Pattern = ""
    clock: Pattern = ""
    fraction_digits: Annotated[int, msgspec.Meta(ge=0, le=9)] = 0
    #: Rows take these in turn. Instants that have an offset are held in UTC.
    offsets: tuple[Offset, ...] = ()
    #: Whether the fifth is 05.
    padded_date: bool = True
    padded_hour: bool = True

    @property
    def dayfirst(self) -> bool | None:
        """None unless the order of day and month could be in doubt."""
        return True if self.date in _DAY_FIRST else False if self.date in _MONTH_FIRST else None

    def parse(self, texts: Any) -> Any:
        """Arrow texts that `find_times` gave this spelling for, as Arrow times. Raises ValueError for a 30 February."""
        unit = "ns" if self.fraction_digits > 6 else "us"
        if self.date == _ISO_DATE:
            with suppress(ValueError):
                return texts.cast(pa.timestamp(unit, "UTC" if self.offsets else None)).cast(pa.timestamp(unit))
        parts = pc.extract_regex(texts.drop_null(), f"^{_TIME.pattern}$")
        days = _of_each(parts.field("date"), lambda date: _days(date, self.date))
        hours, minutes, seconds = (
            _of_each(parts.field(n), lambda x: int(x or 0)) for n in ("hour", "minute", "second")
        )
        if "%p" in self.clock:
            is_afternoon = _of_each(parts.field("half"), lambda half: "P" in half)
            hours = np.where((hours < 1) | (hours > 12), 24, hours % 12 + 12 * is_afternoon)
        beyond = unit == "ns" and (abs(days) > _DAYS_IN_NANOSECONDS).any()
        if beyond or ((hours > 23) | (minutes > 59) | (seconds > 59)).any():
            raise ValueError("no such time")
        minutes += (24 * days + hours) * 60 - _of_each(parts.field("offset"), _minutes)
        digits = 9 if unit == "ns" else 6
        fractions = pc.ascii_rpad(parts.field("fraction"), digits, "0").cast("int64").to_numpy()
        kind = pa.timestamp(unit) if self.date else pa.duration(unit)
        ticks = pa.array((60 * minutes + seconds) * 10**digits + fractions)
        return pc.replace_with_mask(pa.nulls(len(texts), "int64"), texts.is_valid(), ticks).cast(kind)

    def spell(self, values: Array) -> list[str]:
        instants = values + _EPOCH if values.dtype.kind == "m" else values
        offsets, seconds = np.resize(np.array(self.offsets or [""]), len(values)).tolist(), instants.astype("M8[s]")
        nanoseconds = (instants - seconds).astype("m8[ns]").astype(np.int64)
        local = seconds + np.array(list(map(_minutes, offsets)), "m8[m]")
        local = local.clip(np.datetime64(dt.datetime.min, "s"), np.datetime64(dt.datetime.max, "s"))
        return list(map(self._spell_one, local.tolist(), nanoseconds.tolist(), offsets))

    def _spell_one(self, local: dt.datetime, nanoseconds: int, offset: str) -> str:
        date = self.date.replace("%Y", f"{local.year:04}")
        clock = self.clock
        if not self.padded_date:
            date = date.replace("%d", str(local.day)).replace("%m", str(local.month))
        if not self.padded_hour:
            clock = clock.replace("%H", str(local.hour)).replace("%I", str(local.hour % 12 or 12))
        fraction = f".{nanoseconds:09}"[: self.fraction_digits + 1] if self.fraction_digits else ""
        return local.strftime(date + clock) + fraction + offset


def looks_like_time(text: str) -> bool:
    return bool(text and _TIME.fullmatch(text))


def patterns_like(text: str, patterns: Iterable[str]) -> list[str]:
    """Those that have the text's punctuation. `strptime` is slow to refuse the others."""
    marks = re.sub(r"[\w\s]", "", text)
    return [each for each in patterns if _punctuation(each) == marks]


def find_times(patterns: Sequence[str], chunks: Callable[[], Iterable[Any]]) -> list[Times]:
    """The spellings by which all texts are times: none, one, or two if day and month could be exchanged.

    Args:
        patterns: The texts' `digit_patterns`.
        chunks: Gives the texts, in Arrow arrays.
    """
    matches = [match for pattern in patterns if pattern and (match := _TIME.fullmatch(pattern))]
    if len(matches) < len(patterns) or len({(bool(match["date"]), bool(match["offset"])) for match in matches}) != 1:
        return []
    clock = _clock(matches, chunks)
    padded = not any(re.search(r"\b\d\b", date) for date in {match["date"] or "" for match in matches})
    dates = patterns_like(matches[0]["date"], _ALL_DATES if padded else DATES) if matches[0]["date"] else [""]
    forms = {(each["gap"], bool(each["second"]), bool(each["fraction"]), len(each["half"] or "")) for each in matches}
    if len(forms) > 1:
        # Only ISO 8601 may vary in precision from row to row.
        is_iso = clock.padded_hour and not any(each["half"] or each["gap"] == ", " for each in matches)
        dates = [date for date in dates if date == _ISO_DATE and is_iso]
    candidates = [msgspec.structs.replace(clock, date=date, padded_date=padded) for date in dates]
    fitting = [each for each in candidates if all(_parses(each, texts) for texts in chunks())]
    # "May" is both a short name and a long one.
    return fitting if fitting and fitting[0].dayfirst is not None else fitting[:1]


def settle_order(found: Sequence[Times], dayfirst: bool | None, where: str, example: str) -> Times:
    """The one of `find_times`' spellings that is meant."""
    if len(found) == 1:
        return found[0]
    if dayfirst is None:
        raise ArgumentError(
            f"{where} holds dates such as {example!r}, and none tells whether the day or the month comes first. "
            "Pass dayfirst=True or dayfirst=False."
        )
    return next(each for each in found if each.dayfirst == dayfirst)


def order_told_by(columns: Iterable[Sequence[Times]]) -> bool | None:
    """Whether the day comes first, if those of a file's columns that leave no doubt agree on it."""
    told = {found[0].dayfirst for found in columns if len(found) == 1} - {None}
    return told.pop() if len(told) == 1 else None


def usual_times(dtype: np.dtype[Any]) -> Times:
    """ISO 8601, as precise as the type."""
    unit = np.datetime_data(dtype)[0]
    if dtype.kind == "M" and unit in ("Y", "M", "W", "D"):
        return Times(_ISO_DATE)
    digits = {"ms": 3, "us": 6, "ns": 9}.get(unit, 0)
    return Times(_ISO_DATE, " %H:%M:%S", digits)


def _clock(matches: Sequence[re.Match[str]], chunks: Callable[[], Iterable[Any]]) -> Times:
    timed = [match for match in matches if match["hour"]]
    if not timed:
        return Times()
    fullest = max(timed, key=lambda match: len(match["second"] or "") + len(match["fraction"] or ""))
    half = (fullest["half"] or "").replace("AM", "%p").replace("PM", "%p")
    offsets, longest = Counter[str](), max(len(match["offset"] or "") for match in timed)
    for texts in chunks() if longest else ():
        for end in pc.utf8_slice_codeunits(texts.drop_null(), -longest).value_counts().to_pylist():
            offsets[re.findall(f"{_OFFSET}$", end["values"])[0]] += end["counts"]
    return Times(
        clock=fullest["gap"] + ("%I:%M" if half else "%H:%M") + (":%S" if fullest["second"] else "") + half,
        fraction_digits=len(fullest["fraction"] or ""),
        offsets=tuple(sorted(offset for offset, _ in offsets.most_common(_MOST_OFFSETS))),
        padded_hour=all(len(match["hour"]) == 2 for match in timed),
    )


@cache
def _punctuation(pattern: str) -> str:
    return re.sub(r"[%\w\s]", "", pattern)


def _parses(spelling: Times, texts: Any) -> bool:
    try:
        spelling.parse(texts.slice(0, _FIRST_LOOK))
        spelling.parse(texts)
    except ValueError:
        return False
    return True


def _of_each(texts: Any, number: Callable[[str], int]) -> Array:
    """A whole number for each Arrow text. It is worked out once for each different one."""
    coded = texts.dictionary_encode()
    numbers: Array = np.array(list(map(number, coded.dictionary.to_pylist())), np.int64)[coded.indices.to_numpy()]
    return numbers


@lru_cache(1 << 15)
def _days(date: str, pattern: str) -> int:
    return (dt.datetime.strptime(date, pattern) - dt.datetime(1970, 1, 1)).days if pattern else 0


@lru_cache(256)
def _minutes(offset: str) -> int:
    digits = re.sub(r"\D", "", offset).ljust(4, "0")
    minutes = 60 * int(digits[:2]) + int(digits[2:])
    return -minutes if "-" in offset else minutes
