"""MindRecord rows on demand, through MindSpore's own reader."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import DamagedFileError
from ...host.extras import require
from ...schema import blocks
from ...schema.blocks import Array, Block
from ...schema.spec import Column, Spec, common_shape
from ..foreign import GET_AGAIN
from ..parts import not_one_dataset
from ..source import FileSource
from .header import Field, Header, checked_header, index_of

#: Nearly every schema says -1 for an axis that never varies. So many rows, spread evenly, tell which do.
ROWS_PROBED = 1024
# Each holds files open, and a process may commonly have 1,024.
_MOST_OPEN_SHARDS = 128


class MindRecordSource(FileSource):
    def __init__(self, files: Sequence[Path], varying: tuple[str, ...], probed: int | None = None) -> None:
        super().__init__([*files, *map(index_of, files)], files, varying, probed)
        headers = checked_headers(files)
        self.fields = shared_fields(headers)
        # MindSpore logs a warning for each shard without rows.
        self._files = [file for file, header in zip(files, headers, strict=True) if header.rows]
        if not self._files:
            raise DamagedFileError(f"{files[0]} holds no rows.")
        self._ends = np.cumsum([header.rows for header in headers if header.rows])
        self._process, self._readers, self._lock = os.getpid(), dict[int, Any](), threading.Lock()
        self.spec = self._probed_spec(varying, probed or ROWS_PROBED)

    def __len__(self) -> int:
        return int(self._ends[-1])

    def read(self, indices: Array) -> Block:
        rows = [self._row(index) for index in indices.tolist()]
        return {name: self._stacked(name, [row[name] for row in rows], indices) for name in self.spec}

    def __str__(self) -> str:
        return f"mindrecord[{len(self)} rows]"

    def _stacked(self, name: str, cells: list[Array], indices: Array) -> Array:
        column = self.spec[name]
        if column.variable:
            return blocks.ragged(cells)
        for index, cell in zip(indices, cells, strict=True):
            if cell.shape != column.shape:
                raise DamagedFileError(
                    f"In row {index} of {self._files[0]}, {name!r} has the shape {cell.shape}, but it was "
                    f"{column.shape} in the {ROWS_PROBED:,} rows that were probed. Pass varying=[{name!r}]."
                )
        return np.array(cells, column.dtype).reshape(len(cells), *column.shape)

    def _row(self, index: int) -> Block:
        shard = int(np.searchsorted(self._ends, index, "right"))
        within = index - (int(self._ends[shard - 1]) if shard else 0)
        if self._process != os.getpid():
            # A forked worker must not share its parent's place in the open files.
            self._process, self._readers, self._lock = os.getpid(), {}, threading.Lock()
        try:
            with self._lock:
                values = self._reader(shard)[within]
        except (RuntimeError, UnicodeError) as error:
            raise DamagedFileError(
                f"MindSpore cannot read row {within} of {self._files[shard]} ({gist(error)}). {GET_AGAIN}"
            ) from error
        return {name: _cell(field, value) for (name, field), value in zip(self.fields.items(), values, strict=True)}

    def _reader(self, shard: int) -> Any:
        if shard not in self._readers:
            if len(self._readers) == _MOST_OPEN_SHARDS:
                del self._readers[next(iter(self._readers))]
            self._readers[shard] = require("mindspore.dataset").MindDataset(
                [str(self._files[shard])], list(self.fields), num_parallel_workers=1, shuffle=False
            )
        return self._readers[shard]

    def _probed_spec(self, varying: tuple[str, ...], most: int) -> Spec:
        open_ended = [name for name, field in self.fields.items() if -1 in (field.shape or ()) and name not in varying]
        count = min(len(self), most) if open_ended else 1
        shapes: dict[str, set[tuple[int, ...]]] = {name: set() for name in open_ended}
        # A small file may have a length of its own, and lie between two of the rows that are spread evenly.
        starts = self._ends[:-1].tolist() if open_ended else []
        for index in sorted({*(number * len(self) // count for number in range(count)), *starts}):
            row = self._row(index)
            for name, seen in shapes.items():
                seen.add(row[name].shape)
        columns = {name: declared_column(field) for name, field in self.fields.items()}
        probed = {name: Column(common_shape(seen) or (), columns[name].dtype) for name, seen in shapes.items()}
        return Spec(columns | probed)


def checked_headers(files: Sequence[Path]) -> list[Header]:
    headers: list[Header] = []
    for file in files:
        header = checked_header(file)
        for shard in map(file.with_name, header.shards):
            if shard not in files:
                raise DamagedFileError(f"{shard} is missing, but was written as one set with {file.name}. {GET_AGAIN}")
        if headers and _types(header) != _types(headers[0]):
            raise not_one_dataset(files[0], file, "their schemas differ")
        headers.append(header)
    return headers


def shared_fields(headers: Sequence[Header]) -> dict[str, Field]:
    """The schema that covers those of all files, with -1 for an axis whose length they declare differently."""
    fields = {}
    for name, field in headers[0].fields.items():
        axes = common_shape(header.fields[name].shape or () for header in headers) or ()
        shape = tuple(axis if isinstance(axis, int) else -1 for axis in axes)
        fields[name] = field if field.shape is None else Field(field.type, shape)
    return fields


def _types(header: Header) -> dict[str, tuple[str, int | None]]:
    """Each field's type and number of axes."""
    return {name: (each.type, None if each.shape is None else len(each.shape)) for name, each in header.fields.items()}


def declared_column(field: Field) -> Column:
    """Bytes, such as an encoded image, are a uint8 vector."""
    if field.type == "bytes":
        return Column((None,), "uint8")
    shape = [None if axis == -1 else axis for axis in field.shape or ()]
    return Column(shape, "U" if field.type == "string" else field.type)


def gist(error: Exception) -> str:
    """The sentence of a MindSpore error that says what happened, without its frame and call stack."""
    lines = [line.strip() for line in str(error).splitlines()]
    return next((line for line in lines if line and not line.startswith(("-", "Exception thrown"))), repr(error))


def _cell(field: Field, value: Array) -> Array:
    if field.type == "bytes":
        content = value.tobytes()
        # NumPy has no string of no bytes, and gives one NUL for it.
        return np.frombuffer(b"" if content == b"\0" else content, np.uint8).copy()
    if field.shape and not value.ndim:
        # For an array without values, MindSpore gives a scalar of whatever was in memory.
        return np.empty([max(axis, 0) for axis in field.shape], field.type)
    return np.array(value)
