"""The twin of related tables as files."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from datasets_core.contracts.api.tables.stored import RelatedTables
from datasets_core.contracts.base.file_errors import wrap_errors
from datasets_core.errors import ArgumentError
from datasets_core.formats.disk_names import check_disk_takes
from datasets_core.formats.layout import check_name
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.registry import format_for, format_named
from datasets_core.formats.staging import staged
from datasets_core.formats.table_folder import TABLE_FORMATS
from datasets_core.schema import arguments

from .._columns.synthetic import ColumnLike
from .._twins.twin import table_twins
from .damage import damage_splits


def write_tables(
    related: RelatedTables,
    folder: Path,
    size: object,
    seed: int,
    format: str | None,
    damage: str | None,
    columns: Mapping[str, ColumnLike],
) -> Path:
    """As `write_files`. With a `format`, each table is one file of it."""
    main = related.tables[related.main]
    if format is not None:
        arguments.one_of("format of related tables", format, TABLE_FORMATS)
    elif main.files is None:
        raise ArgumentError(
            "The tables were not recorded from a folder, so the contract knows no files. Record their folder, or name "
            f"a format with layout=: {', '.join(TABLE_FORMATS)}."
        )
    if isinstance(size, Mapping):
        raise ArgumentError(f"Of related tables, size is one number: about the rows of the largest. Got {size!r}.")
    twins = table_twins(related, "train", arguments.integer("size", size, 1), seed, columns)
    with staged(folder) as stage, wrap_errors(main.profile.file, "writing its twin"):
        for name, table in related.tables.items():
            if format is None and table.files:
                layout, rows = table.files.layout, {split: twins.rows(name, split) for split in table.files.splits}
            else:
                check_name(name)
                rows = {name: twins.rows(name)}
                layout = format_named(str(format)).usual_layout(rows[name].spec, [name])
            kept = table.profile.kept if format is None else []
            check_disk_takes([*layout.paths(), *(each.path for each in kept)], stage)
            format_for(layout).write(rows, layout, stage)
            for each in kept:
                each.write(stage)
        for name in related.tables if damage else ():
            damage_splits(DataFiles(stage, format_for(layout).name, keep=related.options.keep, table=name), str(damage))
    return folder
