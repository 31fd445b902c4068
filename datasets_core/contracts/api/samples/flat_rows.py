"""Data in memory as one MessagePack document: flat columns of plain values, and the form that they were held in."""

from __future__ import annotations

from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Struct

from ....errors import ArgumentError
from ....forms.nested.guide import Guide, guided
from ....forms.nested.indexed import block_pipeline
from ....forms.registry import parse_form, take_in
from ....host import settings
from ....pipeline.pipeline import Pipeline
from ....schema import blocks
from ....schema.blocks import Array
from ....schema.columns import describe
from ....schema.spec import Column, Spec, without_width
from .manifest import MOST_BYTES, too_large

#: Numbers, booleans, times and text. No type of objects, which NumPy would take for pointers.
Dtype = Annotated[str, Meta(pattern=r"^[<|]([biufc]\d{1,2}|[mM]8(\[\d*[A-Za-z]{1,2}\])?|[SU]0)\Z")]


class _Values(Struct, array_like=True, forbid_unknown_fields=True):
    dtype: Dtype
    shape: tuple[Annotated[int, Meta(ge=0, le=2**31)], ...]
    #: Little-endian, or each text by itself, in UTF-8.
    data: list[bytes]

    @classmethod
    def of(cls, array: Array) -> _Values:
        dtype = _little_endian(array.dtype)
        if dtype.kind not in "SU":
            return cls(dtype.str, array.shape, [array.astype(dtype).tobytes()])
        texts = array.ravel().tolist()
        return cls(dtype.str, array.shape, texts if dtype.kind == "S" else [_encoded(text) for text in texts])

    def array(self) -> Array:
        dtype = np.dtype(self.dtype)
        if dtype.kind not in "SU":
            return blocks.detach(np.frombuffer(b"".join(self.data), dtype).reshape(self.shape))
        if 4 * len(self.data) * max(map(len, self.data), default=0) > settings.max_bytes():
            raise ValueError("its text needs more memory than DATASETS_CORE_MAX_BYTES allows")
        texts = self.data if dtype.kind == "S" else [each.decode("utf-8", "surrogatepass") for each in self.data]
        return np.array(texts, dtype.kind).reshape(self.shape)


class _Column(Struct, forbid_unknown_fields=True):
    name: str
    shape: tuple[int | str | None, ...]
    dtype: Dtype
    classes: tuple[str, ...] | None
    missing: int | str | None
    #: All rows in one array or, if they differ in shape, each in its own.
    is_ragged: bool
    values: list[_Values]

    def array(self) -> Array:
        arrays = [each.array() for each in self.values]
        return blocks.ragged(arrays) if self.is_ragged else arrays[0]


class FlatRows(Struct, forbid_unknown_fields=True):
    """One table, or any other data."""

    #: As JSON, in which a contract holds it too.
    form: bytes
    columns: Annotated[list[_Column], Meta(min_length=1)]

    @classmethod
    def of(cls, data: Any, size: int) -> FlatRows:
        """With its real class names, keys and index, where a contract would leave out or replace the rare ones.

        `size` is the rows that were asked for. Reading stops once they are sure to be too large to store.
        """
        with guided(Guide(min_rows=1)):
            reader = take_in(data, ordered=True)
            pieces, rows, total = [], 0, 0
            for piece in reader.read():
                pieces.append(piece)
                rows += blocks.row_count(piece)
                total += blocks.size_in_bytes({name: each for name, each in piece.items() if not _is_text(each)})
                if total > MOST_BYTES:
                    raise too_large(total * max(size, rows) / rows, size)
            if not rows:
                raise ArgumentError(f"A sample of {size} rows has no whole batch. Ask for more rows.")
            form, declared = reader.form, reader.declared
        block, columns = blocks.join_blocks(pieces), []
        for name, values in block.items():
            seen, is_ragged = describe(name, values), blocks.is_ragged(values)
            column = declared.get(name, seen)
            shape = [own if isinstance(axis, int) else axis for axis, own in zip(column.shape, seen.shape, strict=True)]
            stored = [_Values.of(each) for each in (values if is_ragged else [values])]
            dtype = _little_endian(seen.dtype).str
            columns.append(_Column(name, tuple(shape), dtype, column.classes, column.missing, is_ragged, stored))
        return cls(msgspec.json.encode(form), columns)

    @property
    def tag(self) -> str:
        return str(msgspec.json.decode(self.form)["form"])

    def pipeline(self) -> Pipeline:
        """The flat columns."""
        block = {each.name: each.array() for each in self.columns}
        if len({len(column) for column in block.values()}) != 1:
            raise ValueError("its columns differ in length")
        spec = {
            each.name: Column(each.shape, np.dtype(each.dtype).newbyteorder("="), each.classes, missing=each.missing)
            for each in self.columns
        }
        return block_pipeline(block, Spec(spec))

    def rebuild(self) -> Any:
        return parse_form(msgspec.json.decode(self.form)).rebuild(self.pipeline())


def encode(tables: dict[str, FlatRows]) -> bytes:
    return msgspec.msgpack.encode(tables)


def decode(content: bytes) -> dict[str, FlatRows]:
    return msgspec.msgpack.decode(content, type=dict[str, FlatRows])


def _little_endian(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return without_width(dtype).newbyteorder("<")


def _is_text(column: Array) -> bool:
    return blocks.dtype_of(column).kind in "SU"


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")
