"""The checks on a loaded profile that parsing alone does not make, so that damage shows at once."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from ....schema.spec import Column
from ...base import memory_limits
from ...base.locations import BadValueError, at
from ...stats.quantization import Quantized
from . import relations
from .profile import Version1Profile
from .synthesis import Synthesis

Count = Annotated[int, Meta(ge=1, le=2**62)]
Share = Annotated[float, Meta(ge=0, le=1)]
Length = Annotated[float, Meta(ge=0, le=memory_limits.MOST_ROW_BYTES)]


class _Column(Struct):
    name: str
    dtype: str
    shape: list[Annotated[int, Meta(ge=0)] | str | None]
    classes: list[Any] | int | None = None


class _Provenance(Struct):
    rows: Count
    digest: str
    batch_size: Count | None
    drop_remainder: bool


class _Limits(Struct):
    not_finite: dict[str, Share]
    range: tuple[float, float] = (0, 0)
    allowed: tuple[float, float] = (0, 0)
    step: Annotated[float, Meta(le=2.0**64)] = 1
    texts: dict[str, Count] = {}
    length_of: str = ""


class _Axis(Struct):
    members: Annotated[list[tuple[str, int]], Meta(min_length=1)]
    range: tuple[Length, Length]
    allowed: tuple[float, float]


class _Label(Struct):
    column: str
    values: list[int | bool]
    counts: list[Count]


class _Constraints(Struct):
    columns: dict[str, dict[str, Any]]
    axes: dict[str, dict[str, Any]]
    label: _Label | None


class _Histogram(Struct):
    values: list[float]
    below: list[Share]
    up_to: list[Share]


class _Feature(Struct):
    histograms: list[_Histogram]
    scaling: tuple[float, float] | None = None


class _Statistics(Struct):
    rows: Count
    features: list[_Feature]
    sequences: dict[str, list[_Histogram]]


class _File(Struct):
    schema: list[dict[str, Any]]
    provenance: _Provenance
    constraints: _Constraints
    statistics: _Statistics | None


def validate_keys(document: Mapping[str, Any]) -> None:
    """Before the document is parsed: each value has its type, and none asks for much memory."""
    file, classes = msgspec.convert(document, _File, strict=False), 0
    for number, line in enumerate(file.schema):
        with at(f"schema[{line.get('name', number)!r}]"):
            column = msgspec.convert(line, _Column)
            classes += max(column.classes, 0) if isinstance(column.classes, int) else 0
            if classes > memory_limits.MOST_NUMBERED_CLASSES:
                raise BadValueError(
                    "classes", f"a contract numbers at most {memory_limits.MOST_NUMBERED_CLASSES:,} classes"
                )
            with at("dtype"):
                dtype = Column((), column.dtype).dtype
            memory_limits.refuse_a_huge_row(column.shape, dtype.itemsize)
            with at("classes"):
                Column((), dtype, column.classes)
        if column.name not in file.constraints.columns:
            raise BadValueError("constraints.columns", f"{column.name!r} is missing")
    for key, lines, layout in (("columns", file.constraints.columns, _Limits), ("axes", file.constraints.axes, _Axis)):
        for name, line in lines.items():
            with at(f"constraints.{key}[{name!r}]"):
                limits = msgspec.convert(line, layout, strict=False)
                for pair in ("range", "allowed"):
                    low, high = getattr(limits, pair)
                    if not low <= high or ("range" in line and pair not in line):
                        raise BadValueError(pair, "it needs the least value, and then the greatest")


def validate_profile(profile: Version1Profile) -> None:
    """Raise a ValueError, or whichever error a malformed part gives."""
    if not all(profile.texts.values()):
        raise ValueError("a list of texts is empty")
    if not profile.has_statistics:
        return
    described = {*profile.length_of, *profile.texts, profile.label}
    described |= {each.name for each in profile.features if not each.is_axis}
    for name, column in profile.spec.items():
        labels = profile.sequences.get(name, {})
        if column.variable and (None not in labels or not set(labels) <= {None, *profile.label_counts}):
            raise ValueError(f"the histograms of column {name!r} are incomplete")
        if not column.variable and name not in described and 0 not in column.shape:
            raise ValueError(f"column {name!r} has no statistics")
    if {each.name for each in profile.features if each.is_axis} != set(profile.axes):
        raise ValueError("a variable axis has no statistics")
    if not profile.features:
        return
    if profile.mixture is None:
        raise KeyError("mixture")
    Synthesis(profile)
    for feature in filter(lambda each: each.scaling, profile.features):
        picture = profile.expected["pictures"][feature.name]
        Quantized(picture["deviation"], feature.cells.stop - feature.cells.start)
        math.isfinite(picture["slack"])
    if correlations := profile.expected["correlations"]:
        for which in ("real", "twin"):
            Quantized(correlations[which], math.comb(len(relations.correlated_lanes(profile)), 2))
    if not all(
        label in profile.label_counts and 0 <= share <= 1 <= rows
        for label, share, rows in profile.expected["recognition"]
    ):
        raise ValueError("a class's recognition rate is out of range")
