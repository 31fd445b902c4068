"""Keeping missing values missing when a column's type changes, or the value that stands for them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...schema.blocks import Array
from ...schema.missing import Marker, missing_in
from ...schema.spec import Column


def can_stand_in(marker: Marker, dtype: np.dtype[Any]) -> bool:
    """Whether a column of this type can have `marker` as its `missing`."""
    if isinstance(marker, str):
        return dtype.kind in "SU" and (not dtype.itemsize or _held(marker, dtype).itemsize <= dtype.itemsize)
    return marker is not None and dtype.kind in "iu" and np.iinfo(dtype).min <= marker <= np.iinfo(dtype).max


def marker_after_cast(marker: Marker, dtype: np.dtype[Any]) -> Marker:
    """The same marker if `dtype` holds it, and otherwise empty text or the integer furthest from 0."""
    if marker is None or can_stand_in(marker, dtype):
        return marker
    if dtype.kind in "iu":
        return int(np.iinfo(dtype).min or np.iinfo(dtype).max)
    return "" if dtype.kind in "SU" else None


def carried(values: Array, old: Column, new: Column, convert: Callable[[Array], Array]) -> Array:
    """`convert` of the values that are present, with the others missing in the way of `new`."""
    if old.missing is None and new.missing is None:
        return convert(values)
    absent = np.zeros(values.shape, bool) if old.missing is None else missing_in(values, old.missing)
    present = convert(values[~absent])
    if new.missing is not None and missing_in(present, new.missing).any():
        is_text = isinstance(new.missing, str)
        fix = "Name another text as the column's `missing`" if is_text else "Cast the column to a float or a wider type"
        raise ValueError(f"a real value equals {new.missing!r}, which stands for a missing one in the result. {fix}.")
    gap = _gap(new, present.dtype) if absent.any() else np.zeros((), present.dtype)
    result = np.full(values.shape, gap, np.result_type(present.dtype, gap.dtype))
    result[~absent] = present
    return result


def _gap(column: Column, dtype: np.dtype[Any]) -> Array:
    if column.missing is not None:
        return _held(column.missing, dtype)
    if dtype.kind == "b":
        raise ValueError("a value is missing, which a boolean cannot say. Cast to a float, or fill it with map.")
    return np.array("NaT" if dtype.kind in "mM" else np.nan, dtype)


def _held(marker: int | str, dtype: np.dtype[Any]) -> Array:
    if dtype.kind in "SU":
        return np.array(str(marker).encode() if dtype.kind == "S" else marker, dtype.kind)
    return np.array(marker, dtype)
