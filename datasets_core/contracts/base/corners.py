"""`Corners`: which sorts of rare case a split has and lacks. It holds no value of any real row."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from ...schema.spec import Column
from ..stats.limits import Range

#: The names are those of `engine.corners`: its sorts, and the characters of its sort "character".
TextSort = Literal[
    "empty", "blank", "non_ascii", "padded", "a line break", "a tab", "a comma", "a quote", "a backslash"
]


def _with_inner(character: str) -> Callable[[str], str]:
    """Puts a character in place of another, so that the text stays as long. The first and the last stay if they can."""
    return lambda text: text[: len(text) // 2] + character + text[len(text) // 2 + 1 :]


#: What turns an ordinary text into one of each sort.
TEXT_EDITS: dict[TextSort, Callable[[str], str]] = {
    "empty": lambda text: "",
    "blank": lambda text: " ",
    "non_ascii": _with_inner("é"),
    "padded": lambda text: f"{text[:-1] or text} ",
    "a line break": _with_inner("\n"),
    "a tab": _with_inner("\t"),
    "a comma": _with_inner(","),
    "a quote": _with_inner('"'),
    "a backslash": _with_inner("\\"),
}


class FieldCorners(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """Of one single value, in its codes."""

    #: Each is given to one of a twin's first rows, the most important first.
    planted: Annotated[list[float], Meta(max_length=2**16)] = []
    #: So is an infinite value with each of these signs.
    infinite: list[Literal[-1, 1]] = []
    #: No row has a code below or above these, or one of `never`.
    low: float | None = None
    high: float | None = None
    never: list[float] = []


class Corners(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A twin also has each class and a missing value of each field that has any, which need no entry here."""

    fields: dict[str, FieldCorners] = {}
    #: Fields that lack a value in the same row, while all others have one.
    missing_patterns: list[list[str]] = []
    texts: dict[str, list[TextSort]] = {}
    #: By category: the stand-in for the values that this split has and the first has not.
    unseen: dict[str, str | int | float] = {}
    #: By number: round amounts about this split's values, at the ends where they leave the first split's range.
    reach: dict[str, Range] = {}
    #: By text: a power of two that holds this split's longest, where the first split's type does not.
    widths: dict[str, Annotated[int, Meta(ge=1, le=2**28)]] = {}

    def planted_values(self, name: str, rows: int) -> float:
        """The share of a twin's `rows` rows whose value of a field is planted, but for one. A check allows for them."""
        return min(max(len(self.fields[name].planted) - 1, 0) / rows, 1) if name in self.fields else 0.0

    def planted_gaps(self, name: str, rows: int) -> float:
        """The same for the rows in which the field is made to lack a value."""
        return min(max(sum(name in each for each in self.missing_patterns) - 1, 0) / rows, 1)

    def planted_present(self, name: str, rows: int) -> float:
        """The same for the rows in which it is made to have one."""
        own = self.fields.get(name, FieldCorners())
        count = len(own.planted) + len(own.infinite) + len(self.texts.get(name, ()))
        return min(max(count + sum(name not in each for each in self.missing_patterns) - 1, 0) / rows, 1)


class MissingValues(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """Those of a field that has none in the first split."""

    #: Of the split's rows.
    share: Annotated[float, Meta(ge=0, le=1)]
    #: What stands in a row without a value, if not NaN or NaT.
    missing_as: int | str | None = None

    def nullable(self, column: Column) -> Column:
        """As a reader gives it with missing values: whole numbers and booleans without a marker are floats."""
        kind, marker = column.dtype.kind, self.missing_as
        if kind in "SU":
            marker = marker if isinstance(marker, str) else ""
            dtype = np.result_type(column.dtype, np.array(marker, kind)) if column.dtype.itemsize else column.dtype
            return replace(column, dtype=dtype, missing=marker)
        if kind in "iu" and isinstance(marker, int):
            return replace(column, missing=marker)
        return Column(column.shape, np.float64) if kind in "biu" else column
