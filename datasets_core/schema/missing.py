"""Missing values. Floats have NaN and times NaT; integers and text have the marker that `Column.missing` names."""

from __future__ import annotations

from itertools import chain, count
from typing import NamedTuple

import numpy as np

from . import blocks
from .blocks import Array

Marker = int | str | None

NO_CLASS = -1
MISSING_TEXT = "<missing>"


class Filled(NamedTuple):
    """A column, and the marker that stands in it for no value."""

    values: Array
    missing: Marker = None


def is_missing(value: object) -> bool:
    """Whether one Python object is None, NaN, a masked element, or pandas' NA or NaT."""
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant")


def missing_in(column: Array, missing: Marker = None) -> Array:
    """Where a dense column, or a ragged one of single values, has no value."""
    if blocks.is_ragged(column):
        return np.array([missing_in(value, missing) for value in column], bool)
    kind = column.dtype.kind
    if kind in "fcmM":
        return np.asarray(np.isnan(column))
    if missing is None or isinstance(missing, str) != (kind in "SU"):
        return np.zeros(column.shape, bool)
    return np.asarray(column == (str(missing).encode() if kind == "S" else missing))


def with_gaps(values: Array, present: Array, marker: Marker = None) -> Filled:
    """A column of the shape of `present`, with the single `values` where that is true and no value elsewhere.

    Unless `marker` is given, integers and booleans become float64 where that changes none of them, and text is
    marked by the empty string where that is not among the values.
    """
    if present.all():
        return Filled(values.reshape(present.shape))
    dtype = blocks.dtype_of(values)
    if dtype.kind in "SU":
        marker = _unused_text(values) if marker is None else marker
        gap = np.array(marker, dtype.kind)
    elif dtype.kind in "iu" and (marker is not None or not fits_floats(values)):
        marker = _unused_integer(values) if marker is None else marker
        gap = np.array(marker, np.int64 if dtype.kind == "u" and int(marker) < 0 else dtype)
        values = values.astype(gap.dtype)
    else:
        marker = None
        gap = np.array("NaT" if dtype.kind in "mM" else np.nan, np.float64 if dtype.kind in "biu" else dtype)
    if blocks.is_ragged(values):
        column = blocks.ragged([gap] * len(present))
    else:
        column = np.full(present.shape, gap, np.result_type(values, gap.dtype))
    column[present] = values
    return Filled(column, marker)


def fits_floats(integers: Array) -> bool:
    """Whether float64 holds each of the integers exactly."""
    large = integers[(integers > 2**53) | (integers < -(2**53))] if integers.itemsize == 8 else integers[:0]
    return all(float(each) == each for each in large.tolist())


def _unused_text(values: Array) -> str:
    candidates = chain(["", MISSING_TEXT], (f"<missing {number}>" for number in count(2)))
    return next(marker for marker in candidates if not missing_in(values, marker).any())


def _unused_integer(values: Array) -> int:
    """The first that is free, counting inwards from the end of the type's range that data is least likely to use."""
    bounds = np.iinfo(values.dtype)
    candidates = count(bounds.min) if bounds.min else count(bounds.max, -1)
    taken = set(values.tolist())
    return next(marker for marker in candidates if marker not in taken)
