"""Writing MindRecord files that are no larger than their rows need."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ...errors import ArgumentError
from ...host.extras import require
from ...schema import blocks
from ...schema.blocks import Array, Block
from ...schema.spec import Column
from .header import LARGEST_PAGE, SMALLEST_HEADER, SMALLEST_PAGE, Field
from .source import gist

# Generous bounds on what MindSpore adds: to each value in a row, and to the header for each page, field or shard.
_BYTES_PER_VALUE = 32
_BYTES_PER_ENTRY = 320
# Pages grow so that there are about this many at most.
_PAGES_WANTED = 32
# An indexed field takes two columns of an SQLite table, which has at most 2,000.
_MOST_INDEXED = 900

Row = dict[str, Any]


def usual_field(name: str, column: Column) -> Field:
    """The field that holds a column without loss."""
    kind, size = column.dtype.kind, column.dtype.itemsize
    fits = name.isascii() and name.replace("_", "a").isalnum() and sum(not isinstance(a, int) for a in column.shape) < 2
    shape = tuple(axis if isinstance(axis, int) else -1 for axis in column.shape) or None
    if fits and column.dtype == np.uint8 and shape == (-1,):
        return Field("bytes")
    if fits and kind == "U" and not shape:
        return Field("string")
    if fits and kind in "biu" and np.can_cast(column.dtype, np.int64):
        return Field("int32" if np.can_cast(column.dtype, np.int32) else "int64", shape)
    if fits and kind == "f":
        return Field("float32" if size <= 4 else "float64", shape)
    raise ArgumentError(
        f"Column {name!r} ({column}) cannot go into a MindRecord, which holds text, bytes, and numbers with at most "
        "one axis that varies, under names of letters, digits and '_'. Rename it, cast it or leave it out."
    )


def write_shards(stem: Path, shards: int, fields: Mapping[str, Field], indexed: Sequence[str], block: Block) -> None:
    """With MindSpore's own page and header sizes, the smallest file takes 48 MiB."""
    elements = list(blocks.elements(block, fields)) if block else []
    sizes = [
        sum(cell.size * max(cell.itemsize, 8 if cell.dtype != np.uint8 else 1) for cell in row) for row in elements
    ]
    # Compression can make an array of integers a little larger.
    sizes = [size * 5 // 4 + sum(len(name) + _BYTES_PER_VALUE for name in fields) for size in sizes]
    page = min(_power_of_two(max(SMALLEST_PAGE, sum(sizes) // shards // _PAGES_WANTED, *sizes)), LARGEST_PAGE)
    # A page may be half empty, and each has a second beside it for the scalars.
    entries = 4 * (sum(sizes) // page + 1) + len(fields) + shards
    rows = [{name: _value(fields[name], cell) for name, cell in zip(fields, row, strict=True)} for row in elements]

    _refuse_what_is_lost(fields, rows)
    indexed = _index_for(fields, indexed, rows)

    stem.parent.mkdir(parents=True, exist_ok=True)
    writer = require("mindspore.mindrecord").FileWriter(str(stem), shards)
    writer.set_page_size(page)
    writer.set_header_size(_power_of_two(max(SMALLEST_HEADER, entries * _BYTES_PER_ENTRY)))
    try:
        writer.add_schema(msgspec.json.decode(msgspec.json.encode(fields)))
        if indexed:
            writer.add_index(indexed)
        if rows:
            writer.write_raw_data(rows)
        writer.commit()
    except RuntimeError as error:
        raise ArgumentError(
            f"MindSpore cannot write the columns {list(fields)} to {stem.name} ({gist(error)}). Choose another layout."
        ) from error
    # The writer takes a row that does not fit the schema out of the list, and only logs that.
    if len(rows) != len(elements):
        raise ArgumentError(f"{len(elements) - len(rows)} rows do not fit the schema of {stem.name}: {dict(fields)}.")


def _refuse_what_is_lost(fields: Mapping[str, Field], rows: Sequence[Row]) -> None:
    """Raise for the values that MindSpore cannot write, or would not read back."""
    arrays = [name for name, field in fields.items() if not _is_scalar(field)]
    if len(arrays) == 1 and not all(memoryview(row[arrays[0]]).nbytes for row in rows):
        raise ArgumentError(
            f"Column {arrays[0]!r} is empty in some rows, and a MindRecord cannot hold a row whose only array is "
            "empty. Pad the column, or choose another layout."
        )
    for name, field in fields.items():
        if field.type == "string" and any(re.search("[\0\ud800-\udfff]", row[name]) for row in rows):
            raise ArgumentError(
                f"Column {name!r} has text with a NUL or a lone surrogate, which a MindRecord cannot hold. Store it as "
                "bytes, or choose another layout."
            )


def _index_for(fields: Mapping[str, Field], wanted: Sequence[str], rows: Sequence[Row]) -> list[str]:
    """Those of `wanted` that MindSpore can index. Failing that, all that it can, which is what it tries by itself.

    Its index is an SQLite table, whose names ignore case. NaN or infinity in it aborts the process.
    """
    scalars = [name for name, field in fields.items() if _is_scalar(field)]
    usable: dict[str, str] = {}
    for name in sorted(scalars, key=lambda name: name not in wanted):
        is_finite = not fields[name].type.startswith("float") or np.isfinite([row[name] for row in rows]).all()
        # The table has columns of its own, called INC_0 and so on.
        if is_finite and not name[0].isdigit() and name.lower() != "inc":
            usable.setdefault(name.lower(), name)
    if scalars and not usable:
        raise ArgumentError(
            f"A MindRecord must index one of its columns of single values, but each of {scalars} has NaN or infinity, "
            "or a name that its index cannot take. Add one such as a row number, or choose another layout."
        )
    return [name for name in wanted if name in usable.values()] or list(usable.values())[:_MOST_INDEXED]


def _is_scalar(field: Field) -> bool:
    return field.shape is None and field.type != "bytes"


def _value(field: Field, cell: Array) -> object:
    if field.type == "bytes":
        return cell.tobytes()
    if field.type == "string":
        return str(cell)
    return np.ascontiguousarray(cell, field.type) if field.shape is not None else cell.astype(field.type).item()


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()
