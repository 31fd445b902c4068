"""Whether data is related tables. Any other is read as it would be without this module."""

from __future__ import annotations

from typing import NamedTuple

from ....errors import ArgumentError, DatasetError
from ....formats.opening import DataFiles
from ....forms.nested.guide import Guide, guided
from ...base.options import Options
from ...relational.tables.finding import find_references
from ...relational.tables.schema import Reference
from .reading import ReadTable, Source, are_frames, read_table


class FoundTables(NamedTuple):
    sources: dict[str, Source]
    tables: dict[str, ReadTable]
    references: list[Reference]


def find_tables(data: object, options: Options) -> FoundTables | None:
    """None unless keys link the tables. Frames of different lengths need no link, since they cannot be one table."""
    sources = _sources(data)
    if not sources and options.references:
        raise ArgumentError(
            "references= links tables, but the data is neither a dict of DataFrames nor a folder of tables with "
            "different columns. For one table that refers to itself, pass {'name': frame}."
        )
    tables, errors = {}, []
    with guided(Guide(options.min_class_rows)):
        for name, source in sources.items():
            try:
                tables[name] = _with_rows(name, read_table(source))
            except DatasetError as error:
                errors.append(error)
    if errors and options.references:
        raise errors[0]
    other_roles = {name for name, role in options.roles.items() if role not in ("id", "category")}
    candidates = {
        table: {name: each for name, each in read.columns.items() if f"{table}.{name}" not in other_roles}
        for table, read in tables.items()
    }
    references = find_references(candidates, options.references)
    if not references and not (are_frames(data) and len(set(map(len, data.values()))) > 1):
        return None
    if errors:
        raise errors[0]
    return FoundTables(sources, tables, references)


def _sources(data: object) -> dict[str, Source]:
    if isinstance(data, DataFiles):
        return {name: data.of_table(name) for name in data.tables}
    return dict(data) if are_frames(data) else {}


def _with_rows(name: str, table: ReadTable) -> ReadTable:
    if not all(table.splits.values()):
        raise ArgumentError(f"The table {name!r} has no rows. Leave it out, in a folder with keep=['!FILE'].")
    return table
