"""`Leaf`: a field that is one column. It knows each type of value both ways."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal
from uuid import UUID

import msgspec
import numpy as np
from msgspec.structs import replace

from ...host.extras import require
from ...schema import blocks, exact
from ...schema.blocks import Array
from ...schema.tensors import to_numpy
from ..form import Part
from . import audio, images, times
from .tensors import Library, library_of, to_library

#: "nothing" is a field in which no value was seen, "scalar" a NumPy scalar, and "buffer" bytes kept as uint8.
Plain = Literal["nothing", "bool", "int", "float", "complex", "str", "bytes", "scalar", "decimal", "path"]
Time = Literal["date", "datetime", "timestamp", "timedelta", "time"]
Holds = Literal[Plain, Time, Library, "picture", "buffer"]

TENSORS = ("array", "torch", "mindspore", "jax")
_NUMBERS: tuple[Holds, ...] = ("bool", "int", "float", "complex")
_MOST_PLACES = 100

# A subclass comes before its base.
_TYPES: list[tuple[Any, Holds]] = [
    (str | UUID, "str"),
    (bytes | bytearray, "bytes"),
    (np.generic, "scalar"),
    (bool, "bool"),
    (int, "int"),
    (float, "float"),
    (complex, "complex"),
    (Decimal, "decimal"),
    (PurePath, "path"),
    (dt.datetime, "datetime"),
    (dt.date, "date"),
    (dt.timedelta, "timedelta"),
    (dt.time, "time"),
]


class Leaf(Part, frozen=True, tag_field="is", tag="leaf"):
    column: Annotated[str, msgspec.Meta(min_length=1)]
    holds: Holds
    #: Of images.
    modes: tuple[images.Mode, ...] = ()
    #: Of times that have one. The column is in UTC.
    zone: times.Zone | None = None
    #: Of decimals, the most digits after the point.
    places: Annotated[int, msgspec.Meta(ge=0, le=_MOST_PLACES)] = 0

    @property
    def single(self) -> bool:
        """Whether a value is known to have no axes."""
        return self.holds not in (*TENSORS, "picture", "buffer")

    def widened(self, values: Sequence[Any]) -> Leaf:
        """The leaf that covers these values too."""
        found = {_holds(kind) for kind in set(map(type, values))}
        if "bytes" in found and (self.holds == "buffer" or any(map(_needs_buffer, values))):
            found = found - {"bytes"} | {"buffer"}
        leaf = replace(self, holds=_common(found | {self.holds}))
        if leaf.holds == "picture":
            return replace(leaf, modes=images.modes_of(values, self.modes))
        if leaf.holds in ("datetime", "timestamp") and self.zone is None:
            zones = {times.zone_name(zone) for zone in {id(v.tzinfo): v.tzinfo for v in values}.values() if zone}
            return replace(leaf, zone="UTC" if len(zones) > 1 else next(iter(zones), None))
        if leaf.holds == "decimal":
            finite = [value for value in values if isinstance(value, Decimal) and value.is_finite()]
            places = [-int(value.as_tuple().exponent) for value in finite]
            return replace(leaf, places=min(max([self.places, *places]), _MOST_PLACES))
        return leaf

    def flatten(self, values: Sequence[Any]) -> Array:
        """A column. Arrays are not copied, and so come ragged whatever their shapes."""
        match self.holds:
            case "array" | "torch" | "mindspore" | "jax":
                return blocks.ragged([to_numpy(value) for value in values])
            case "picture":
                return blocks.ragged(images.pixels(values, self.modes))
            case "buffer":
                return blocks.ragged([np.frombuffer(value, np.uint8) for value in values])
            case "str" | "path":
                return exact.texts([value if isinstance(value, str) else str(value) for value in values])
            case "bytes":
                return exact.texts(list(map(bytes, values)))
            case "decimal":
                return np.array(values, np.float64)
            case "date":
                return np.array(values, "M8[D]").astype("M8[s]")
            case "datetime" | "timestamp":
                return times.instants(values, nanoseconds=False)
            case "timedelta":
                return np.array(values, "m8[us]")
            case "time":
                return times.since_midnight(values)
        return exact.numbers(values)

    def build(self, column: Array) -> list[Any]:
        """The values of a column. One that has another type than was recorded gives that type's plain values."""
        if self.holds in TENSORS:
            return [to_library(self.holds, row) for row in blocks.unpack(column)]  # type: ignore[arg-type]
        if column.ndim == 1 and not blocks.is_ragged(column):
            return self._singles(column)
        return [self._singles(row[None])[0] if row.ndim == 0 else self._with_axes(row) for row in column]

    def _with_axes(self, row: Array) -> Any:
        if self.holds == "picture":
            return images.to_picture(row, self.modes)
        return row.tobytes() if self.holds == "buffer" and row.dtype == np.uint8 else row.copy()

    def _singles(self, column: Array) -> list[Any]:
        match self.holds, column.dtype.kind:
            case "scalar", _:
                return list(column)
            case (("bool" | "int"), "f") if is_whole(column, self.holds == "bool"):
                convert = bool if self.holds == "bool" else int
                return [value if value != value else convert(value) for value in column.tolist()]
            case "decimal", ("f" | "i" | "u"):
                return [_decimal(value, self.places) for value in column.tolist()]
            case "path", "U":
                return list(map(Path, column.tolist()))
            case "date", "M":
                return list(column.astype("M8[D]").tolist())
            case "timestamp", "M":
                index = require("pandas").DatetimeIndex(column)
                return list(times.in_zone(index, self.zone) if self.zone else index)
            case _, "M":
                return times.to_datetimes(column, self.zone)
            case "time", "m":
                return times.to_times_of_day(column)
            case _, "m":
                return list(column.astype("m8[us]").tolist())
        return list(column.tolist())


def is_whole(floats: Array, boolean: bool = False) -> bool:
    """Whether floats, NaN aside, could be integers or booleans that became floats to make room for a gap."""
    values = floats[~np.isnan(floats)]
    return bool(((values == 0) | (values == 1) if boolean else np.isfinite(values) & (values == np.rint(values))).all())


def _decimal(value: float, places: int) -> Decimal:
    """From the float's shortest spelling, since its further digits are noise."""
    return Decimal(f"{Decimal(repr(value)):.{places}f}")


def _needs_buffer(value: object) -> bool:
    """NumPy's bytes would drop a last NUL, and MindSpore's decoders take uint8."""
    return isinstance(value, bytes | bytearray) and (value.endswith(b"\0") or is_file(bytes(value[:16])))


def is_file(head: bytes) -> bool:
    """Whether an image's file or a clip's starts so."""
    return images.is_encoded(head) or audio.is_encoded(head)


def _holds(kind: type) -> Holds:
    if kind.__name__ == "Timestamp" and issubclass(kind, dt.datetime):
        return "timestamp"
    for base, holds in _TYPES:
        if issubclass(kind, base) and not issubclass(kind, np.void):
            return holds
    if images.is_picture(kind):
        return "picture"
    if any(hasattr(kind, method) for method in ("__array__", "asnumpy", "buffer_info")) or issubclass(kind, Sequence):
        return library_of(kind)
    raise TypeError(
        f"it holds a {kind.__name__}. A field may be a number, text, bytes, a time, an array, a tensor, an image or "
        "None, or a dict, tuple or list of them. Convert it, or leave it out."
    )


def _common(found: set[Holds]) -> Holds:
    found = found - {"nothing"}
    if len(found) <= 1:
        return next(iter(found), "nothing")
    if found <= set(_NUMBERS):
        return max(found, key=_NUMBERS.index)
    covering: dict[Holds, set[str]] = {
        "scalar": {*_NUMBERS},
        "decimal": {"int"},
        "timestamp": {"datetime"},
        "buffer": {"bytes"},
        "str": {"path"},
    }
    for holds, covered in covering.items():
        if found - covered == {holds}:
            return holds
    if found & set(TENSORS) and found <= {*TENSORS, *_NUMBERS, "scalar"}:
        return min(found & set(TENSORS))
    raise TypeError(f"{exact.MIXED} It mixes {' and '.join(sorted(found))}.")
