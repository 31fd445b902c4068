"""The files of one split as a table: its rows, and how to store other rows likewise."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from ...errors import ArgumentError, DamagedFileError
from ...forms.tables.arrow import storage_schema
from ...host.lazy_arrow import pa, pq
from ...pipeline.pipeline import Pipeline
from ...schema import arguments
from .. import one_reading
from ..chunked_rows import ChunkedColumn, chunked_rows
from ..disk_names import check_disk_takes
from ..layout import check_name
from ..one_reading import Spool
from ..parts import columns_of, naming_file
from .classes import Classes, renumbering, used_classes
from .columns import Field, FieldReader
from .metadata import Metadata
from .partitions import FolderNames, partition_values
from .reading import Codec, Options, codec_of, opened_file, read_parts


class Table(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    fields: Annotated[tuple[Field, ...], msgspec.Meta(min_length=1)]
    metadata: Metadata = Metadata()
    codec: Codec = "snappy"
    #: The columns whose values name folders.
    partitions: tuple[str, ...] = ()
    folders: FolderNames = FolderNames()

    def __post_init__(self) -> None:
        for name in self.partitions:
            check_name(name)

    def write(self, rows: Pipeline, file: Path, first_row: int = 0) -> None:
        """`first_row` is the place of these rows in their split."""
        table = self.arrow_table(rows, file, first_row)
        parts = list(self.folders.divide(table, self.partitions, file.parent)) if self.partitions else [(file, table)]
        if self.partitions:
            file.parent.mkdir(parents=True, exist_ok=True)
            check_disk_takes([path.parent.relative_to(file.parent).as_posix() for path, _ in parts], file.parent)
        for path, part in parts:
            path.parent.mkdir(parents=True, exist_ok=True)
            pq.write_table(part, path, compression=self.codec)

    def arrow_table(self, rows: Pipeline, file: Path, first_row: int = 0) -> Any:
        spec = dict(rows.spec)
        block = columns_of(rows, [name for field in self.fields for name in field.columns], file.name)
        arrays, fields = [], []
        for field in self.fields:
            name = field.name
            if field.own_classes and (used := used_classes(block[name], spec[name])):
                renumber, spec[name] = renumbering(spec[name], used)
                block[name] = renumber(block[name])
            try:
                arrays.append(field.build(block, spec))
            except (pa.ArrowException, OverflowError, ValueError, TypeError) as error:
                raise ArgumentError(f"Column {name!r} does not fit its type in {file.name}: {error}") from error
            fields.append(field.type.field(name).with_type(arrays[-1].type).with_nullable(field.nullable))
        labels = {name: column.classes for name, column in spec.items() if column.classes}
        return pa.Table.from_arrays(
            arrays, schema=pa.schema(fields, self.metadata.stored(labels, first_row, len(rows)))
        )


def read_table(
    files: Sequence[Path], root: Path, options: Options, classes: Mapping[str, Classes]
) -> tuple[Table, Pipeline]:
    """`root` is the folder below which the names of folders may hold values. `classes` are those of all splits."""
    schema, tables = read_parts(files, root, options)
    found, rows = flattened(schema, tables, files[0], options, classes)
    with opened_file(files[0]) as first:
        found = replace(found, codec=codec_of(first))
        if partitions := tuple(name for name in partition_values(files[0], root) if name in schema.names):
            found = replace(found, partitions=partitions, folders=FolderNames.of(files, root, first.schema_arrow.names))
    return found, rows


def flattened(
    schema: Any, tables: Iterable[Any], file: Path, options: Options, classes: Mapping[str, Classes]
) -> tuple[Table, Pipeline]:
    """Arrow tables of one schema as flat columns. `file` is for messages."""
    metadata, spool, counts = Metadata.of(schema.metadata or {}, schema.names), Spool(), list[int]()
    advice = "To leave a column out, name the others with columns=."
    with naming_file(file, advice):
        arguments.column_names("The file", schema.names)
    readers = [
        FieldReader(each, metadata.classes(each.name), options.byte_arrays, spool) for each in storage_schema(schema)
    ]
    for chunk in _chunks(tables):
        counts.append(len(chunk))
        for reader, values in zip(readers, chunk.columns, strict=True):
            reader.add(values)
    if not counts:
        raise DamagedFileError(f"{file} holds no rows.")
    fields, columns = list[Field](), dict[str, ChunkedColumn]()
    with naming_file(file, advice):
        for name, reader in zip(schema.names, readers, strict=True):
            field, flat = reader.finished()
            if name in classes and name in flat and flat[name].column.classes not in (None, classes[name]):
                renumber, column = renumbering(flat[name].column, classes[name])
                flat[name], field = flat[name].mapped(renumber, column), replace(field, own_classes=True)
            if twice := flat.keys() & columns.keys():
                raise ArgumentError(f"Two fields would both become the column {min(twice)!r}.")
            fields.append(field)
            columns |= flat
    metadata = metadata.without_values([name for name, each in columns.items() if each.column.classes])
    return Table(tuple(fields), metadata), chunked_rows(columns, counts)


def _chunks(tables: Iterable[Any]) -> Iterator[Any]:
    """Small tables, joined into ones that are worth a vectorised pass."""
    held, size = list[Any](), 0
    for table in filter(len, tables):
        if held and (size >= one_reading.CHUNK_BYTES or table.schema != held[0].schema):
            yield pa.concat_tables(held)
            held, size = [], 0
        held.append(table)
        size += table.get_total_buffer_size()
    if held:
        yield pa.concat_tables(held)


def byte_arrays(*tables: Table) -> tuple[str, ...]:
    """The binary columns that any of the tables holds as uint8 vectors."""
    return tuple(sorted({name for table in tables for field in table.fields for name in field.byte_arrays}))


def held_alike(read: Callable[[str, Options], Table], splits: Iterable[str], options: Options) -> dict[str, Table]:
    """The table of each split. What one holds in uint8 vectors, `reading_options` has all of them hold so."""
    tables = {split: read(split, options) for split in splits}
    alike = replace(options, byte_arrays=byte_arrays(*tables.values()))
    return {
        split: table if byte_arrays(table) == alike.byte_arrays else read(split, alike)
        for split, table in tables.items()
    }
