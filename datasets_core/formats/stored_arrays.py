"""What .npy and .npz share: arrays whose first axis counts the rows, read without unpickling."""

from __future__ import annotations

import io
import math
import re
import tokenize
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Annotated, Any

import msgspec
import numpy as np

from ..errors import ArgumentError, DamagedFileError
from ..pipeline.arrays import ArrayDataset
from ..pipeline.pipeline import Pipeline
from ..schema.blocks import Array, Block
from ..schema.spec import Column, Spec
from .foreign import GET_AGAIN
from .splits import SPLIT_NAMES

_SPLIT_WORD = re.compile(rf"(?<![a-z])({'|'.join(SPLIT_NAMES)})(?![a-z])", re.IGNORECASE)

# Text has no width here, so that a stand-in is never cut short.
TypeCode = Annotated[str, msgspec.Meta(pattern=r"^[<>|]([biufc]\d\d?|[SU]|[mM]8(\[\w{1,8}\])?)$")]


class ArrayOptions(msgspec.Struct):
    #: The arrays that hold rows, by their names less the split's. The others are left out.
    columns: tuple[str, ...] | None = None


class StoredArray(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How one array is made of columns. A structured array has one for each of its `fields`."""

    #: The type of each column that it holds.
    types: Annotated[dict[str, TypeCode], msgspec.Meta(min_length=1)]
    fields: tuple[str, ...] = ()
    fortran_order: bool = False

    def __post_init__(self) -> None:
        if len(self.types) != max(len(self.fields), 1):
            raise ArgumentError("An array needs one column, or one for each of its fields.")

    @classmethod
    def of(cls, name: str, array: Array) -> StoredArray:
        types = {column: _type_code(values.dtype) for column, values in columns_in(name, array).items()}
        return cls(types, array.dtype.names or (), np.isfortran(array))

    @classmethod
    def usual(cls, name: str, column: Column) -> StoredArray:
        if column.variable:
            raise ArgumentError(
                f"Column {name!r} ({column}) varies in shape, and NumPy could store it only as a pickle. "
                "Use Parquet, JSON Lines or MindRecord."
            )
        return cls({name: _type_code(column.dtype)})

    def made_of(self, block: Block) -> Array:
        columns = [block[name].astype(code) for name, code in self.types.items()]
        if not self.fields:
            return np.asfortranarray(columns[0]) if self.fortran_order else columns[0]
        fields = [(field, each.dtype, each.shape[1:]) for field, each in zip(self.fields, columns, strict=True)]
        array = np.empty(len(columns[0]), fields)
        for field, values in zip(self.fields, columns, strict=True):
            array[field] = values
        return array


def column_called(name: str) -> str:
    """`x_train` and `x_test` are the column `x`."""
    return re.sub(r"([-_. ])[-_. ]+", r"\1", _SPLIT_WORD.sub("", name)).strip("-_. ") or "value"


def columns_in(name: str, array: Array) -> dict[str, Array]:
    fields = array.dtype.names
    return {f"{name}.{field}": array[field] for field in fields} if fields else {name: array}


def check_claim(stream: IO[bytes], size: int, where: str) -> None:
    """Raise unless the .npy header at the start of `stream` claims plain values, and exactly `size` bytes."""
    npy: Any = np.lib.format
    try:
        read = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read(stream)
    except (ValueError, TypeError, SyntaxError, RecursionError, tokenize.TokenError) as error:
        raise DamagedFileError(f"{where} is no NumPy array, or has a damaged header ({error}). {GET_AGAIN}") from error
    if dtype.hasobject:
        raise DamagedFileError(
            f"{where} holds Python objects, as a pickle, and unpickling can run any code. "
            "Save arrays of numbers or text, or keep rows of varying length as Parquet or JSON Lines."
        )
    if any(each.base.kind == "V" for each in [dtype[field] for field in dtype.names or ()] or [dtype]):
        raise DamagedFileError(f"{where} is of the type {dtype}, which no column can hold. Save its fields apart.")
    needed = stream.tell() + math.prod(shape) * dtype.itemsize
    if needed != size or min(shape, default=0) < 0:
        fault = "is truncated" if needed > size else "has bytes after its array"
        raise DamagedFileError(
            f"{where} {fault}: it holds {size:,} bytes, and its header ({dtype} {shape}) needs {needed:,}. {GET_AGAIN}"
        )


def chosen(names: Sequence[str], options: ArrayOptions, where: Path) -> list[str]:
    """Those of a split's arrays that are read. One split may lack an array that another has."""
    wanted = [name for name in names if options.columns is None or name in options.columns]
    if not wanted:
        raise ArgumentError(f"{where} has the arrays {list(names)}, and none of columns={options.columns}.")
    return wanted


def side_by_side(arrays: Mapping[str, Sequence[Array]], where: Path) -> Pipeline:
    """The rows of arrays, each of which comes in one or more parts. Nothing is copied."""
    lengths = {name: sum(len(part) for part in parts) if parts[0].ndim else None for name, parts in arrays.items()}
    if len(set(lengths.values())) > 1 or not all(lengths.values()):
        raise ArgumentError(
            f"The arrays of {where} must have equally many rows, and at least one, but they have {lengths}. "
            "Name those that hold the rows with columns=."
        )
    first, *others = [_joined(name, parts, where) for name, parts in arrays.items()]
    return first.zip(others) if others else first


def joined_like(real: Array, pieces: Sequence[Array]) -> Array:
    """Runs of rows as one array, in the very type and memory order of `real`."""
    joined = np.zeros((sum(map(len, pieces)), *real.shape[1:]), real.dtype, "F" if np.isfortran(real) else "C")
    np.concatenate(pieces, out=joined)
    return joined


def _joined(name: str, parts: Sequence[Array], where: Path) -> Pipeline:
    first, *others = [ArrayDataset(columns_in(name, part)) for part in parts]
    for other in others:
        if _outline(other.spec) != _outline(first.spec):
            raise ArgumentError(
                f"The files at {where} cannot be parts of one dataset: {first.spec} and {other.spec} differ. "
                "Name one file, and not the folder."
            )
    return first.concat(others) if others else first


def _outline(spec: Spec) -> list[object]:
    return [(name, column.shape, _type_code(column.dtype)) for name, column in spec.items()]


def _type_code(dtype: np.dtype[Any]) -> str:
    return dtype.str[:2] if dtype.kind in "SU" else dtype.str


def pickled_array() -> bytes:
    """A .npy file of objects, for the damage of that name."""
    buffer = io.BytesIO()
    np.save(buffer, np.array([None]))
    return buffer.getvalue()


def huge_array() -> bytes:
    """A .npy file that claims 8 TiB."""
    buffer = io.BytesIO()
    npy: Any = np.lib.format
    npy.write_array_header_1_0(buffer, {"descr": "<f8", "fortran_order": False, "shape": (2**40,)})
    return buffer.getvalue()
