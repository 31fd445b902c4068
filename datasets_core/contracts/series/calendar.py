"""The parts of a moment, such as its hour, as whole numbers."""

from __future__ import annotations

from typing import Literal

import numpy as np

from ...schema.blocks import Array
from ..tabular.kinds.time import DAY, EPOCH_WEEKDAY, SECOND

Part = Literal["quarter", "weekday", "month", "hour", "day", "minute", "week", "day of the year", "year"]

#: The periodic parts, each with an exclusive upper bound of its values. The coarsest come first.
CYCLES: dict[Part, int] = {"quarter": 5, "weekday": 7, "month": 13, "hour": 24, "day": 32, "minute": 60}


def part_of(amounts: Array, part: Part) -> Array:
    """A part of each of `amounts`, in microseconds since 1970. Monday is weekday 0, and weeks follow ISO 8601."""
    if part == "hour":
        return (amounts // (3600 * SECOND) % 24).astype(np.int64)
    if part == "minute":
        return (amounts // (60 * SECOND) % 60).astype(np.int64)
    days = (amounts // DAY).astype(np.int64)
    weekday: Array = (days + EPOCH_WEEKDAY) % 7
    if part == "weekday":
        return weekday
    if part == "week":
        return (part_of((days - weekday + EPOCH_WEEKDAY) * float(DAY), "day of the year") - 1) // 7 + 1
    dates = days.astype("M8[D]")
    if part in ("day", "day of the year"):
        since: Array = (dates - dates.astype("M8[M]" if part == "day" else "M8[Y]")).astype(np.int64)
        return since + 1
    months = dates.astype("M8[M]").astype(np.int64)
    return {"year": months // 12 + 1970, "month": months % 12 + 1, "quarter": months % 12 // 3 + 1}[part]
