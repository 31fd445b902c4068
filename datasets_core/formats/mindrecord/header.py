"""A shard's header, and whether the file and its index agree with it.

MindSpore's reader trusts the sizes and names that it finds there, so they are checked before it sees them.
"""

from __future__ import annotations

import math
import sqlite3
from contextlib import closing
from pathlib import Path, PurePath
from typing import Annotated, Literal

import msgspec

from ...errors import ArgumentError, DamagedFileError
from ..foreign import GET_AGAIN, refuse_foreign
from ..layout import check_name
from ..parts import Count

# The limits of MindSpore's own writer.
SMALLEST_HEADER, LARGEST_HEADER = 1 << 14, 1 << 27
SMALLEST_PAGE, LARGEST_PAGE = 1 << 15, 1 << 28
MOST_SHARDS = 1000

# A file starts with the length of its header, which is JSON.
_LENGTH_BYTES = 8

FieldName = Annotated[str, msgspec.Meta(pattern=r"^[0-9A-Za-z_]+$")]


class Field(msgspec.Struct, frozen=True, omit_defaults=True):
    """One entry of a schema. An axis of -1 takes its length from the row."""

    type: Literal["int32", "int64", "float32", "float64", "string", "bytes"]
    shape: tuple[Annotated[int, msgspec.Meta(ge=-1)], ...] | None = None

    def __post_init__(self) -> None:
        if math.prod(abs(axis) for axis in self.shape or ()) > LARGEST_PAGE:
            raise ArgumentError(f"A row of shape {self.shape} is larger than a page can be")


class _Schema(msgspec.Struct):
    schema: Annotated[dict[FieldName, Field], msgspec.Meta(min_length=1)]


class _Page(msgspec.Struct):
    page_id: Count
    page_size: Count
    page_type: str
    start_row_id: Count
    end_row_id: Count


class _IndexField(msgspec.Struct):
    index_field: FieldName


class Header(msgspec.Struct):
    header_size: Annotated[int, msgspec.Meta(ge=SMALLEST_HEADER, le=LARGEST_HEADER)]
    page_size: Annotated[int, msgspec.Meta(ge=SMALLEST_PAGE, le=LARGEST_PAGE)]
    schema: tuple[_Schema]
    #: The names of all the shards that were written together with this one.
    shard_addresses: Annotated[tuple[str, ...], msgspec.Meta(min_length=1, max_length=MOST_SHARDS)]
    page: list[_Page] | None = None
    index_fields: list[_IndexField] | None = None

    @property
    def fields(self) -> dict[str, Field]:
        return self.schema[0].schema

    @property
    def indexed(self) -> tuple[str, ...]:
        return tuple(each.index_field for each in self.index_fields or ())

    @property
    def shards(self) -> list[str]:
        # Early versions stored whole paths, of which MindSpore takes the last name.
        return [address.replace("\\", "/").rpartition("/")[2] for address in self.shard_addresses]

    @property
    def rows(self) -> int:
        return sum(page.end_row_id - page.start_row_id for page in self.page or () if page.page_type == "BLOB_DATA")


def index_of(file: Path) -> Path:
    return file.with_name(file.name + ".db")


def sqlite_uri(database: PurePath) -> str:
    """What opens a database for reading alone, without a lock."""
    uri = database.as_uri()
    # SQLite refuses a host in a URI, so the server of a UNC path goes into the path: file:////server/share.
    return (uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)) + "?immutable=1"


def read_header(file: Path) -> Header:
    refuse_foreign(file)
    with file.open("rb") as stream:
        length = int.from_bytes(stream.read(_LENGTH_BYTES), "little")
        if length > LARGEST_HEADER:
            raise DamagedFileError(
                f"{file} is encrypted, damaged or no MindRecord: it claims a header of {length:,} bytes, and the "
                f"limit is {LARGEST_HEADER:,}. {GET_AGAIN}"
            )
        _require_bytes(file, _LENGTH_BYTES + length)
        text = stream.read(length)
    try:
        header = msgspec.json.decode(text, type=Header)
        for name in header.shards:
            check_name(name)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise DamagedFileError(f"{file} has a damaged header ({error}). {GET_AGAIN}") from error
    return header


def checked_header(file: Path) -> Header:
    """The header of a shard that is whole, has its name, and has a fitting index."""
    header = read_header(file)
    for page in header.page or ():
        _require_bytes(file, header.header_size + page.page_id * header.page_size + page.page_size)
    if file.name not in header.shards:
        raise DamagedFileError(
            f"{file} has been renamed, and MindSpore then refuses it. Give it and its .db file back the name that "
            f"they were written under: {' or '.join(header.shards[:3])}."
        )
    _check_index(file, header)
    return header


def _require_bytes(file: Path, needed: int) -> None:
    if (size := file.stat().st_size) < needed:
        raise DamagedFileError(f"{file} is truncated: it holds {size:,} bytes and needs {needed:,}. {GET_AGAIN}")


def _check_index(file: Path, header: Header) -> None:
    index = index_of(file)
    if not index.is_file():
        raise DamagedFileError(f"{file} cannot be read without its index, {index.name}. Copy that beside it.")
    refuse_foreign(index)
    outside = " OR ".join(
        f"NOT (PAGE_ID_{part} BETWEEN 0 AND :last AND PAGE_OFFSET_{part} BETWEEN 0 AND PAGE_OFFSET_{part}_END "
        f"AND PAGE_OFFSET_{part}_END <= :size)"
        for part in ("RAW", "BLOB")
    )
    bounds = {"last": len(header.page or ()), "size": header.page_size}
    try:
        with closing(sqlite3.connect(sqlite_uri(index.absolute()), uri=True)) as database:
            names = database.execute("SELECT NAME FROM SHARD_NAME LIMIT 2").fetchall()
            rows, strays = database.execute(f"SELECT COUNT(*), TOTAL({outside}) FROM INDEXES", bounds).fetchone()
    except sqlite3.Error as error:
        raise DamagedFileError(f"{index} is damaged ({error}). {GET_AGAIN}") from error
    if names != [(file.name,)] or rows != header.rows or strays:
        raise DamagedFileError(
            f"{index} is damaged, or is the index of another file: it lists {rows:,} rows, {int(strays):,} of them "
            f"outside any page, and {file.name} has {header.rows:,}. Copy the two files together."
        )
