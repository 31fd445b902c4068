"""The formats in which a time may be spelt as text or as digits."""

from __future__ import annotations

import datetime as dt
import math
from collections.abc import Sequence

import numpy as np

from ...formats.time_spelling import DATES, patterns_like
from ...schema.blocks import Array

EPOCH = dt.datetime(1970, 1, 1)
#: The formats that a whole number can have, each with its digits.
DIGITS = {"%Y%m%d": 8, "%Y%m%d%H%M%S": 14, "%Y%m%d%H%M": 12, "%Y%m": 6}
_YEARS_IN_DIGITS = range(1800, 2200)
# One number in eight that starts with a year ends in a month. So many different ones all do once in 300,000 times.
_VALUES_FOR_DIGITS = 6

_TIMES_OF_DAY = ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f")
FORMATS = (
    *DATES,
    *(f"{date} {clock}" for date in DATES for clock in _TIMES_OF_DAY),
    *(f"%Y-%m-%dT{clock}{zone}" for clock in _TIMES_OF_DAY for zone in ("", "Z", "+00:00")),
    *(f"%Y-%m-%d {clock}{zone}" for clock in _TIMES_OF_DAY for zone in ("+00:00", " UTC")),
    "%Y-%m",
    "%b-%Y",
    "%b %Y",
    *_TIMES_OF_DAY,
    *DIGITS,
)


def detect_format(texts: Sequence[str], *, by_chance_too: bool = True) -> str | None:
    """The first format that parses every text. `by_chance_too` lets even a few numbers pass for dates in digits."""
    if not len(texts) or not any(map(str.isdigit, texts[0][:12])):
        return None
    fitting = [each for each in patterns_like(texts[0], FORMATS) if not math.isnan(parse_time(texts[0], each))]
    distinct = set(texts) if fitting else set()
    if not by_chance_too and len(distinct) < _VALUES_FOR_DIGITS:
        fitting = [each for each in fitting if each not in DIGITS]
    return next((each for each in fitting if not any(math.isnan(parse_time(text, each)) for text in distinct)), None)


def parse_time(text: str, time_format: str) -> float:
    """Microseconds since 1970, or NaN if the text is not in the format."""
    try:
        time = dt.datetime.strptime(text, time_format)
    except ValueError:
        return math.nan
    if time_format in DIGITS and (len(text) != DIGITS[time_format] or time.year not in _YEARS_IN_DIGITS):
        return math.nan
    return (time - EPOCH) / dt.timedelta(microseconds=1)


def format_times(microseconds: Array, time_format: str) -> Array:
    """The inverse of `parse_time`, as an array of objects."""
    distinct, places = np.unique(microseconds, return_inverse=True)
    texts: Array = np.array([each.strftime(time_format) for each in distinct.astype("M8[us]").tolist()], object)
    return texts.take(places)
