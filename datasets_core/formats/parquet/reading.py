"""Parquet files as Arrow tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ...errors import ArgumentError, DamagedFileError, DatasetError
from ...host import progress
from ...host.lazy_arrow import pa, pc, pq
from .. import one_reading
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
    #: See `_repeating_texts`.
    coded: list[str] | None


def read_parts(files: Sequence[Path], root: Path, options: Options) -> tuple[Any, Iterator[Any]]:
    """The schema of all parts, and their rows as tables of that schema.

    There is a column for each key in the names of the folders below `root`. Text may come as dictionaries.
    """
    parts, wanted = {}, options.nrows
    for file in files:
        with opened_file(file) as parquet:
            empty, count = _empty_table(file, parquet, options.columns), parquet.metadata.num_rows
            coded = None if wanted else _repeating_texts(parquet, empty.schema)
        values = partition_values(file, root)
        added = {name: values[name] for name in values if name in (options.columns or values)}
        added = {name: added[name] for name in added if name not in empty.column_names}
        parts[file] = _Part(empty, added, wanted, coded)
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

    def tables(file: Path, part: _Part) -> Iterator[Any]:
        # Arrow cannot promote a dictionary to another part's type.
        is_alike = joined(file, None, part.empty).schema == whole.schema
        for table in read_file(file, options.columns, part.most_rows, allowance, part.coded if is_alike else None):
            yield joined(file, None if is_alike else whole, table)

    return whole.schema, (table for file, part in parts.items() for table in tables(file, part))


def read_file(
    file: Path, columns: Sequence[str] | None, most_rows: int | None, allowance: Allowance, coded: list[str] | None
) -> Iterator[Any]:
    """Tables of some rows each. `coded` is None or the file's `_repeating_texts`, which then come as dictionaries."""
    with (
        opened_file(file, coded) as parquet,
        progress.bar(f"Reading {file.name}", "row", parquet.metadata.num_rows) as advance,
    ):
        if most_rows is None and columns is None:
            sizes = (max(each.total_uncompressed_size, each.num_values * _BYTES_PER_VALUE) for each in _stored(parquet))
            allowance.check(sum(sizes), file)
        # A name that occurs twice, or that has a dot, would select more than its own column.
        names = _empty_table(file, parquet, columns).column_names
        chosen, count = None if names == parquet.schema_arrow.names else names, 0
        # A batch is counted only once it is in memory. So it may be large only where no value can be.
        fitting = 0 if coded is None else 2 * one_reading.CHUNK_BYTES // (len(names) * _BYTES_PER_VALUE)
        size = max(min(most_rows or _ROWS_IN_BATCH, _ROWS_IN_BATCH), fitting)
        for batch in parquet.iter_batches(size, columns=chosen, use_threads=False):
            batch.validate(full=True)
            texts = sum(_text_bytes(batch[name]) for name in coded or ())
            allowance.spend(
                max(batch.get_total_buffer_size() + texts, len(batch) * len(names) * _BYTES_PER_VALUE), file
            )
            yield pa.Table.from_batches([batch]).select(chosen or range(len(names)))[: most_rows and most_rows - count]
            advance(len(batch))
            if (count := count + len(batch)) >= (most_rows or count + 1):
                return


def _repeating_texts(parquet: Any, schema: Any) -> list[str] | None:
    """The columns of text, if the file stores each as codes into a few values and all others have a fixed width."""
    variable = [each for each in schema if not pa.types.is_primitive(each.type)]
    names = [each.name for each in variable if each.type in (pa.string(), pa.large_string())]
    # A text that is spelt out takes four bytes for its length alone.
    spelt_out = {each.path_in_schema for each in _stored(parquet) if each.total_uncompressed_size > 4 * each.num_values}
    return names if len(names) == len(variable) and spelt_out.isdisjoint(names) else None


def _stored(parquet: Any) -> list[Any]:
    """The metadata of each column in each row group."""
    groups = [parquet.metadata.row_group(number) for number in range(parquet.num_row_groups)]
    return [group.column(number) for group in groups for number in range(group.num_columns)]


def _text_bytes(coded: Any) -> int:
    return int(pc.sum(pc.binary_length(coded.dictionary).take(coded.indices)).as_py() or 0)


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
def opened_file(file: Path, as_dictionaries: list[str] | None = None) -> Iterator[Any]:
    refuse_foreign(file)
    try:
        # Without a buffer, a whole row group is read at once, which may be the whole file.
        with pq.ParquetFile(
            file,
            read_dictionary=as_dictionaries,
            page_checksum_verification=True,
            buffer_size=1 << 16,
            pre_buffer=False,
        ) as opened:
            yield opened
    except DatasetError:
        raise
    except (pa.ArrowException, OSError, UnicodeError) as error:
        with file.open("rb") as stream:
            starts_well = stream.read(4) == b"PAR1"
        ends_early = "magic bytes" in str(error) or "file size is" in str(error)
        fault = "no Parquet file" if not starts_well else "truncated" if ends_early else "damaged"
        raise DamagedFileError(f"{file} is {fault} ({str(error).strip()}). {GET_AGAIN}") from error
