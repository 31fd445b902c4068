"""Parquet files as Arrow tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from ...errors import ArgumentError, DamagedFileError, DatasetError
from ...host.extras import require
from ..allowance import Allowance
from ..foreign import GET_AGAIN, refuse_foreign
from ..parts import RowOptions, not_one_dataset
from .metadata import is_spelt_out_range
from .partitions import partition_values

Codec = Literal["none", "snappy", "gzip", "brotli", "lz4", "zstd"]

_CODECS: dict[str, Codec] = {"UNCOMPRESSED": "none", "GZIP": "gzip", "BROTLI": "brotli", "LZ4": "lz4", "ZSTD": "zstd"}
# A run of equal values takes no room in a file, and this much for each of them in memory.
_BYTES_PER_VALUE = 8
_ROWS_IN_BATCH = 4096


class Options(RowOptions, frozen=True):
    #: The columns to read. The others are left out.
    columns: tuple[str, ...] | None = None
    #: The binary columns that are uint8 vectors whatever they hold. By default those of a fixed size.
    byte_arrays: tuple[str, ...] | None = None


def read_joined(files: Sequence[Path], root: Path, options: Options) -> tuple[Any, Codec]:
    """The parts as one table, with a column for each key in the names of the folders below `root`."""
    pa, allowance = require("pyarrow"), Allowance()
    from_folders: set[str] = set()
    tables: list[Any] = []
    wanted = options.nrows
    for file in files:
        table, codec = read_file(file, options.columns, wanted, allowance)
        for name, value in partition_values(file, root).items():
            if name not in table.column_names and (options.columns is None or name in options.columns):
                table = table.append_column(name, pa.array([value] * len(table), pa.string()))
                from_folders.add(name)
        if tables and set(table.column_names) != set(tables[0].column_names):
            difference = f"their columns are {table.column_names} and {tables[0].column_names}"
            raise not_one_dataset(files[0], file, difference)
        tables.append(table)
        if wanted is not None and not (wanted := wanted - len(table)):
            break
    try:
        whole = pa.concat_tables(tables, promote_options="permissive") if len(tables) > 1 else tables[0]
    except pa.ArrowException as error:
        other = next(file for file, table in zip(files, tables, strict=False) if table.schema != tables[0].schema)
        raise not_one_dataset(files[0], other, str(error)) from error
    if not len(whole):
        raise DamagedFileError(f"{files[0]} holds no rows.")
    for name in from_folders:
        # As in pyarrow, names that are all whole numbers stand for numbers.
        with suppress(pa.ArrowException):
            whole = whole.set_column(whole.column_names.index(name), name, whole[name].cast(pa.int32()))
    return whole, codec


def read_file(
    file: Path, columns: Sequence[str] | None, most_rows: int | None, allowance: Allowance
) -> tuple[Any, Codec]:
    with opened_file(file) as parquet:
        schema = parquet.schema_arrow
        names = [each.name for each in schema if not is_spelt_out_range(each)]
        names = names if columns is None else [name for name in names if name in columns]
        if not names:
            raise ArgumentError(f"{file} has the columns {schema.names}, and none of columns={columns}.")
        groups = [parquet.metadata.row_group(number) for number in range(parquet.num_row_groups)]
        chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
        if most_rows is None and columns is None:
            allowance.check(sum(max(c.total_uncompressed_size, c.num_values * _BYTES_PER_VALUE) for c in chunks), file)
        # A name that occurs twice, or that has a dot, would select more than its own column.
        chosen = None if names == schema.names else names
        batches, count = [], 0
        for batch in parquet.iter_batches(min(most_rows or _ROWS_IN_BATCH, _ROWS_IN_BATCH), columns=chosen):
            allowance.spend(max(batch.nbytes, len(batch) * batch.num_columns * _BYTES_PER_VALUE), file)
            batch.validate(full=True)
            batches.append(batch)
            if (count := count + len(batch)) >= (most_rows or count + 1):
                break
        table = require("pyarrow").Table.from_batches(batches) if batches else schema.empty_table().select(names)
        return table.slice(0, most_rows).replace_schema_metadata(schema.metadata), codec_of(parquet)


def codec_of(parquet: Any) -> Codec:
    """The compression of an opened file's first column."""
    stored = parquet.metadata.row_group(0).column(0).compression if parquet.num_row_groups else ""
    return _CODECS.get(stored, "snappy")


@contextmanager
def opened_file(file: Path) -> Iterator[Any]:
    pa, parquet = require("pyarrow"), require("pyarrow.parquet")
    refuse_foreign(file)
    try:
        with parquet.ParquetFile(file, page_checksum_verification=True) as opened:
            yield opened
    except DatasetError:
        raise
    except (pa.ArrowException, OSError, UnicodeError) as error:
        with file.open("rb") as stream:
            starts_well = stream.read(4) == b"PAR1"
        ends_early = "magic bytes" in str(error) or "file size is" in str(error)
        fault = "no Parquet file" if not starts_well else "truncated" if ends_early else "damaged"
        raise DamagedFileError(f"{file} is {fault} ({str(error).strip()}). {GET_AGAIN}") from error
