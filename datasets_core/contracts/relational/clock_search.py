"""The columns of a table that could tell a panel's time, alone or as a year does with a month."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from ..base import column_names
from ..base.field import Field
from ..series.ticks import even_numbers
from ..tabular.kinds.time import Time
from . import keys

_UNITS = {"yr": "year", "qtr": "quarter", "mnth": "month", "mon": "month", "wk": "week", "hr": "hour", "date": "day"}
#: The units that each is divided into.
_DIVISIONS = {"year": ("month", "quarter", "week", "day"), "month": ("day",), "week": ("day",), "day": ("hour",)}
_OTHER_WORDS = "t|ts|time|timestamp|minute|second|period|step|tick|frame|epoch|cycle|visit|wave|round|occasion|age"
_CLOCK_WORDS = {*_DIVISIONS, "quarter", "hour", *_OTHER_WORDS.split("|")}
_MOST_CLOCKS, _MOST_DECIMALS = 16, 3


def find_clocks(fields: Mapping[str, Field]) -> list[list[str]]:
    """Lists of columns, the coarsest first in each. The likeliest list comes first."""
    times = [each for each in fields.values() if Time.accepts(each) and _is_a_moment(each)]
    numbers = [each for each in fields.values() if each.column.dtype.kind in "iuf" and not each.column.classes]
    numbers = [each for each in numbers if np.isfinite(each.values).all()]
    named = [each for each in numbers if is_named_as_a_clock(each) and _has_a_step(each)]
    named.sort(key=lambda each: unit_of(each) != "year")
    whole = [each for each in named if keys.is_whole(each)]
    clocks = [clock for each in times + named for clock in _with_divisions([each], whole)]
    counters = [each for each in numbers if not is_named_as_a_clock(each) and not keys.could_be_a_key(each)]
    counters = [each for each in counters if keys.is_whole(each) and np.ptp(each.values) == each.distinct - 1]
    return (clocks + [[each.name] for each in counters if not column_names.names_a_thing(each.name)])[:_MOST_CLOCKS]


def is_named_as_a_clock(field: Field) -> bool:
    """True of any time, too."""
    return Time.accepts(field) or (not field.is_text and unit_of(field) is not None)


def unit_of(field: Field) -> str | None:
    """The first word of a field's name that tells of time. A date's unit is the day."""
    if Time.accepts(field):
        return "day"
    words = (word.removesuffix("s") if len(word) > 2 else word for word in column_names.words_of(field.name))
    return next((unit for word in words if (unit := _UNITS.get(word, word)) in _CLOCK_WORDS), None)


def _with_divisions(clock: list[Field], numbers: list[Field]) -> Iterator[list[str]]:
    yield [each.name for each in clock]
    for unit in _DIVISIONS.get(unit_of(clock[-1]) or "", ()):
        if division := next((each for each in numbers if unit_of(each) == unit), None):
            yield from _with_divisions([*clock, division], numbers)


def _is_a_moment(field: Field) -> bool:
    """A time of day alone starts again at midnight."""
    return "%y" in (Time.with_format_of(field).spelling or "%y").lower()


def _has_a_step(field: Field) -> bool:
    values = np.unique(field.values).astype(np.float64)
    return np.array_equal(values, values.round(_MOST_DECIMALS)) or even_numbers(values) is not None
