"""The files of one split as a table: its rows, and how to store other rows likewise."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from ...errors import ArgumentError
from ...forms.tables.arrow import storage_schema
from ...host.extras import require
from ...pipeline.pipeline import Pipeline
from ...schema import arguments
from ...schema.blocks import Block
from ...schema.spec import Column, Spec
from ..disk_names import check_disk_takes
from ..layout import check_name
from ..parts import ParsedSource, columns_of, naming_file
from .classes import Classes, renumbered, used_classes
from .columns import Field, flatten_column
from .metadata import Metadata
from .partitions import FolderNames, partition_values
from .reading import Codec, Options, opened_file, read_joined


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
            require("pyarrow.parquet").write_table(part, path, compression=self.codec)

    def arrow_table(self, rows: Pipeline, file: Path, first_row: int = 0) -> Any:
        pa, spec = require("pyarrow"), dict(rows.spec)
        block = columns_of(rows, [name for field in self.fields for name in field.columns], file.name)
        arrays, fields = [], []
        for field in self.fields:
            name = field.name
            if field.own_classes and (used := used_classes(block[name], spec[name])):
                block[name], spec[name] = renumbered(block[name], spec[name], used)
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
    table, codec = read_joined(files, root, options)
    found, rows = flattened(table, files[0], options, classes)
    found = replace(found, codec=codec)
    if partitions := tuple(name for name in partition_values(files[0], root) if name in table.column_names):
        with opened_file(files[0]) as first:
            found = replace(found, partitions=partitions, folders=FolderNames.of(files, root, first.schema_arrow.names))
    return found, rows


def flattened(table: Any, file: Path, options: Options, classes: Mapping[str, Classes]) -> tuple[Table, Pipeline]:
    """An Arrow table as flat columns. `file` is for messages."""
    metadata = Metadata.of(table.schema.metadata or {}, table.column_names)
    fields: list[Field] = []
    block: Block = {}
    spec: dict[str, Column] = {}
    with naming_file(file, "To leave a column out, name the others with columns=."):
        arguments.column_names("The file", table.column_names)
        for arrow_field, values in zip(storage_schema(table.schema), table.columns, strict=True):
            name = arrow_field.name
            field, flat, columns = flatten_column(arrow_field, values, metadata.classes(name), options.byte_arrays)
            if name in classes and name in columns and columns[name].classes not in (None, classes[name]):
                flat[name], columns[name] = renumbered(flat[name], columns[name], classes[name])
                field = replace(field, own_classes=True)
            if twice := flat.keys() & block.keys():
                raise ArgumentError(f"Two fields would both become the column {min(twice)!r}.")
            fields.append(field)
            block |= flat
            spec |= columns
    metadata = metadata.without_values([name for name, column in spec.items() if column.classes])
    return Table(tuple(fields), metadata), Pipeline(ParsedSource(Spec(spec), block))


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
