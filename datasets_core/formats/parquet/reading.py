"""Parquet files as Arrow tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ...errors import ArgumentError, DamagedFileError, DatasetError
from ...host import progress
from ...host.lazy_arrow import pa, pq
from ..allowance import Allowance
from ..foreign import GET_AGAIN, refuse_foreign
from ..parts import RowOptions, not_one_dataset
from .metadata import is_spelt_out_range
from .partitions import partition_values

Codec = Literal["none", "snappy", "gzip", "brotli", "lz4", "zstd"]

_CODECS: dict[str, Codec] = {"UNCOMPRESSED": "none", "GZIP": "gzip", "BROTLI": "brotli", "LZ4": "lz4", "ZSTD": "zstd"}
# A run of equal values takes no room in a file, and this much for each of them in memory.
_BYTES_PER_VALUE = 8
_ROWS_IN_BATCH = 8192


class Options(RowOptions, frozen=True):
    #: The columns to read. The others are left out.
    columns: tuple[str, ...] | None = None
    #: The binary columns that are uint8 vectors whatever they hold. By default those of a fixed size.
    byte_arrays: tuple[str, ...] | None = None


class _Part(NamedTuple):
    #: A table with the file's columns.
    empty: Any
    #: The columns that only the names of its folders hold, with their values.
    added: dict[str, str | None]
    most_rows: int | None


def read_parts(files: Sequence[Path], root: Path, options: Options) -> tuple[Any, Iterator[Any]]:
    """The schema of all parts, and their rows as tables of that schema.

    There is a column for each key in the names of the folders below `root`.
    """
    parts, wanted = {}, options.nrows
    for file in files:
        with opened_file(file) as parquet:
            empty, count = _empty_table(file, parquet, options.columns), parquet.metadata.num_rows
        values = partition_values(file, root)
        added = {name: values[name] for name in values if name in (options.columns or values)}
        parts[file] = _Part(empty, {name: added[name] for name in added if name not in empty.column_names}, wanted)
        if wanted is not None and (wanted := wanted - count) <= 0:
            break
    keys = {name for part in parts.values() for name in part.added}
    kinds = {name: _type_of_names([part.added.get(name) for part in parts.values()]) for name in keys}

    def joined(file: Path, whole: Any, table: Any) -> Any:
        for name, value in parts[file].added.items():
            table = table.append_column(name, pa.repeat(pa.scalar(value, "string").cast(kinds[name]), len(table)))
        if whole is None or table.schema == whole.schema:
            return table
        if set(table.column_names) != set(whole.column_names):
            raise not_one_dataset(files[0], file, f"their columns are {table.column_names} and {whole.column_names}")
        try:
            return pa.concat_tables([whole, table], promote_options="permissive")
        except pa.ArrowException as error:
            raise not_one_dataset(files[0], file, str(error)) from error

    whole, allowance = None, Allowance()
    for file, part in parts.items():
        table = joined(file, whole, part.empty)
        whole = table if whole is None else table.replace_schema_metadata(whole.schema.metadata)
    assert whole is not None
    return whole.schema, (
        joined(file, whole, table)
        for file, part in parts.items()
        for table in read_file(file, options.columns, part.most_rows, allowance)
    )


def read_file(file: Path, columns: Sequence[str] | None, most_rows: int | None, allowance: Allowance) -> Iterator[Any]:
    """Tables of a few rows each."""
    with (
        opened_file(file) as parquet,
        progress.bar(f"Reading {file.name}", "row", parquet.metadata.num_rows) as advance,
    ):
        groups = [parquet.metadata.row_group(number) for number in range(parquet.num_row_groups)]
        chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
        if most_rows is None and columns is None:
            allowance.check(sum(max(c.total_uncompressed_size, c.num_values * _BYTES_PER_VALUE) for c in chunks), file)
        # A name that occurs twice, or that has a dot, would select more than its own column.
        names = _empty_table(file, parquet, columns).column_names
        chosen, count = None if names == parquet.schema_arrow.names else names, 0
        size = min(most_rows or _ROWS_IN_BATCH, _ROWS_IN_BATCH)
        for batch in parquet.iter_batches(size, columns=chosen, use_threads=False):
            allowance.spend(max(batch.get_total_buffer_size(), len(batch) * len(names) * _BYTES_PER_VALUE), file)
            batch.validate(full=True)
            yield pa.Table.from_batches([batch]).select(chosen or range(len(names)))[: most_rows and most_rows - count]
            advance(len(batch))
            if (count := count + len(batch)) >= (most_rows or count + 1):
                return


def _empty_table(file: Path, parquet: Any, columns: Sequence[str] | None) -> Any:
    """With those of the file's columns that are read."""
    schema = parquet.schema_arrow
    fields = [each for each in schema if not is_spelt_out_range(each) and (columns is None or each.name in columns)]
    if not fields:
        raise ArgumentError(f"{file} has the columns {schema.names}, and none of columns={columns}.")
    return pa.Table.from_batches([], pa.schema(fields, schema.metadata))


def _type_of_names(names: Sequence[str | None]) -> Any:
    """As in pyarrow, the names of folders stand for numbers if they are all whole numbers."""
    with suppress(pa.ArrowException):
        return pa.array(names, "string").cast("int32").type
    return pa.string()


def codec_of(parquet: Any) -> Codec:
    """The compression of an opened file's first column."""
    stored = parquet.metadata.row_group(0).column(0).compression if parquet.num_row_groups else ""
    return _CODECS.get(stored, "snappy")


@contextmanager
def opened_file(file: Path) -> Iterator[Any]:
    refuse_foreign(file)
    try:
        # Without a buffer, a whole row group is read at once, which may be the whole file.
        with pq.ParquetFile(file, page_checksum_verification=True, buffer_size=1 << 16, pre_buffer=False) as opened:
            yield opened
    except DatasetError:
        raise
    except (pa.ArrowException, OSError, UnicodeError) as error:
        with file.open("rb") as stream:
            starts_well = stream.read(4) == b"PAR1"
        ends_early = "magic bytes" in str(error) or "file size is" in str(error)
        fault = "no Parquet file" if not starts_well else "truncated" if ends_early else "damaged"
        raise DamagedFileError(f"{file} is {fault} ({str(error).strip()}). {GET_AGAIN}") from error
