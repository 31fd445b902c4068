"""The keys and types of a version 1 file. Errors name the key at fault as it stands in that file."""

from __future__ import annotations

import math
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from ....schema.spec import Column
from ...base import memory_limits
from ...base.locations import BadValueError, at

Count = Annotated[int, Meta(ge=1, le=2**62)]
Share = Annotated[float, Meta(ge=0, le=1)]
Length = Annotated[float, Meta(ge=0, le=memory_limits.MOST_ROW_BYTES)]
#: A matrix as `stats.quantization` stores it.
Matrix = list[tuple[float, str]]


class ColumnLine(Struct):
    name: str
    dtype: str
    shape: list[Annotated[int, Meta(ge=0)] | str | None]
    classes: list[Any] | int | None = None


class Provenance(Struct):
    rows: Count
    digest: str
    batch_size: Count | None
    drop_remainder: bool


class Limits(Struct):
    """Of one column. Text counts as its length, and a time in the unit of its type."""

    #: The shares of "nan", "inf" and "-inf" among all its values.
    not_finite: dict[str, Share] = {}
    #: The extremes that were seen, and those that a check accepts.
    range: tuple[float, float] | None = None
    allowed: tuple[float, float] = (-math.inf, math.inf)
    #: All values are multiples of this.
    step: Annotated[float, Meta(le=2.0**64)] | None = None
    one_hot: bool = False
    texts: Annotated[dict[str, Count], Meta(min_length=1)] | None = None
    #: The variable axis whose length the column holds.
    length_of: str | None = None


class Axis(Struct):
    #: The columns and axis numbers that have this length in every row.
    members: Annotated[list[tuple[str, int]], Meta(min_length=1)]
    range: tuple[Length, Length]
    allowed: tuple[float, float]


class Label(Struct):
    column: str
    values: Annotated[list[int | bool], Meta(min_length=1)]
    counts: list[Count]


class Distribution(Struct):
    """For each knot, the share of values that are less than it, and the share that are at most it."""

    values: Annotated[list[float], Meta(min_length=1)]
    below: list[Share]
    up_to: list[Share]
    #: Of a column of variable shape: the class that it describes, or None for all rows.
    label: int | bool | None = None


class Feature(Struct):
    """Neighbouring cells of the mixture: a column of fixed shape, or the length of a variable axis."""

    #: One for each cell, or with a `scaling` a single one that all cells share.
    histograms: list[Distribution]
    column: str | None = None
    axis: str | None = None
    #: The offset and the factor that bring values to the mixture's scale.
    scaling: tuple[float, float] | None = None


class Expected(Struct):
    #: Under "real" and "twin": the lower triangle of the rank correlations of some cells.
    correlations: dict[str, Matrix] | None = None
    #: For each class: its label, the share of held-out rows that the mixture classified rightly, and their number.
    recognition: list[tuple[int | bool, Share, Count]] = []


class Statistics(Struct):
    rows: Count
    features: list[Feature] = []
    sequences: dict[str, list[Distribution]] = {}
    mixture: dict[str, list[Any]] | None = None
    #: A row for each histogram of the features.
    calibration: Matrix = []
    expected: Expected = msgspec.field(default_factory=Expected)


class _Constraints(Struct):
    columns: dict[str, dict[str, Any]]
    axes: dict[str, dict[str, Any]]
    label: Label | None


class _Top(Struct):
    schema: list[dict[str, Any]]
    provenance: Provenance
    constraints: _Constraints
    #: None if there were too few rows.
    statistics: Statistics | None


class File:
    def __init__(self, content: dict[str, Any]) -> None:
        top = msgspec.convert(content, _Top, strict=False)
        self.provenance, self.label = top.provenance, top.constraints.label
        self.has_statistics = top.statistics is not None
        self.statistics = top.statistics or Statistics(top.provenance.rows)
        self.columns = _columns(top.schema)
        self.limits: dict[str, Limits] = {}
        for name in self.columns:
            with at("constraints.columns"):
                line = top.constraints.columns[name]
            with at(f"constraints.columns[{name!r}]"):
                self.limits[name] = msgspec.convert(line, Limits, strict=False)
                _refuse_reversed_ranges(self.limits[name])
        self.axes: dict[str, Axis] = {}
        for name, line in top.constraints.axes.items():
            with at(f"constraints.axes[{name!r}]"):
                self.axes[name] = msgspec.convert(line, Axis, strict=False)
                _refuse_reversed_ranges(self.axes[name])


def _columns(lines: list[dict[str, Any]]) -> dict[str, Column]:
    columns, numbered_classes, most = {}, 0, memory_limits.MOST_NUMBERED_CLASSES
    for number, content in enumerate(lines):
        with at(f"schema[{content.get('name', number)!r}]"):
            line = msgspec.convert(content, ColumnLine)
            numbered_classes += max(line.classes, 0) if isinstance(line.classes, int) else 0
            if numbered_classes > most:
                raise BadValueError("classes", f"a contract numbers at most {most:,} classes")
            with at("dtype"):
                dtype = Column((), line.dtype).dtype
            memory_limits.refuse_a_huge_row(line.shape, dtype.itemsize)
            with at("classes"):
                columns[line.name] = Column(line.shape, dtype, line.classes)
    return columns


def _refuse_reversed_ranges(limits: Limits | Axis) -> None:
    for key, pair in (("range", limits.range), ("allowed", limits.allowed)):
        if pair and not pair[0] <= pair[1]:
            raise BadValueError(key, "it needs the least value, and then the greatest")
