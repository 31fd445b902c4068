"""Real tables, read as a contract's were: to check them, and to cut them to a size."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ....errors import ArgumentTypeError
from ....formats.opening import DataFiles
from ....formats.parts import PartsFormat
from ....formats.sidecars import copy_other_files
from ....formats.staging import staged
from ....formats.subsets import Choice
from ....forms.tables.series import rows_at
from ....pipeline.dataset import node_of
from ....pipeline.pipeline import Pipeline
from ....schema.blocks import Array
from ...base.guidance import as_recorded
from ...relational.tables.covering import covering_rows
from ...relational.tables.fitting import split_numbers
from ...relational.tables.graph import Graph
from ...relational.tables.schema import Schema
from ..data_paths import is_path
from .reading import ReadTable, Source, are_frames, open_splits, read_table, without_categoricals
from .stored import RelatedTables


def sources_of(related: RelatedTables, data: Any) -> dict[str, Source]:
    """Every table of a dict of DataFrames or of a folder, whether it was recorded or not."""
    if are_frames(data):
        infos = related.schema.by_name
        return {
            name: without_categoricals(each, infos[name].categorical if name in infos else ())
            for name, each in data.items()
        }
    if not is_path(data) or not Path(data).expanduser().is_dir():
        raise ArgumentTypeError(
            f"The contract is of the tables {', '.join(map(repr, related.tables))}, so pass a dict of DataFrames or "
            f"their folder, and not {data if is_path(data) else type(data).__name__}."
        )
    files = related.tables[related.main].files
    folder = DataFiles(data, files.format.name if files else None, keep=related.options.keep)
    sources = {}
    for name in folder.named_tables:
        own = related.tables[name].files if name in related.tables else None
        source = folder.of_table(name, own.first.options.keep if own else None)
        sources[name] = source.with_options(own.subset_options()) if own else source
    return sources


def read_keys(related: RelatedTables, name: str, source: Source) -> ReadTable:
    """The columns of one table that refer to others, or that others refer to."""
    schema = related.schema
    keys = {*schema.keys_of(name), *(each.column for each in schema.references if each.table == name)}
    with _as_recorded(related, name):
        return read_table(source, keys)


class LinkedTables(NamedTuple):
    """Real tables, with the row that each of their rows refers to."""

    schema: Schema
    sources: Mapping[str, Source]
    #: The columns of single values, of which the keys are enough.
    tables: Mapping[str, ReadTable]
    graph: Graph
    #: A context in which to read a table.
    guide: Callable[[str], AbstractContextManager[None]]


def linked_tables(related: RelatedTables, data: Any) -> LinkedTables:
    """Of tables that pass the check."""
    sources = sources_of(related, data)
    tables = {name: read_keys(related, name, sources[name]) for name in related.tables}
    graph = Graph({name: split_numbers(each.splits.values()) for name, each in tables.items()})
    graph.link(related.schema.references, {name: each.columns for name, each in tables.items()})
    return LinkedTables(related.schema, sources, tables, graph, partial(_as_recorded, related))


def cut_linked_frames(linked: LinkedTables, frames: Mapping[str, Any], size: int, choice: Choice) -> dict[str, Any]:
    """Whole groups, and all that they refer to."""
    rows = _chosen(linked, size, choice)
    return {name: rows_at(frame, np.concatenate(list(rows[name].values()))) for name, frame in frames.items()}


def write_linked_tables(linked: LinkedTables, folder: Path, size: int, choice: Choice) -> None:
    """As `cut_linked_frames`, for a folder. The rows are copied as their files store them."""
    with staged(folder) as stage:
        for name, splits in _chosen(linked, size, choice).items():
            data = linked.sources[name]
            assert isinstance(data.format, PartsFormat)
            for split, numbers in splits.items():
                format = data.format.with_splits({split: data.files(split)})
                format.write_subset(data.path, _Rows(rows=choice.counted(numbers)), len(numbers), stage, **data.options)
        copy_other_files(linked.sources[linked.schema.tables[0].name], stage)


@dataclass(frozen=True)
class _Rows(Choice):
    rows: Array = field(default_factory=lambda: np.empty(0, np.int64))

    def numbers(self, rows: Pipeline, count: int, more: object = ()) -> Array:
        return self.rows


def _as_recorded(related: RelatedTables, name: str) -> AbstractContextManager[None]:
    table, first_split = related.tables[name], next(iter(related.schema.by_name[name].splits))
    return as_recorded(table.profile, table.files.layout if table.files else None, first_split)


def _chosen(linked: LinkedTables, size: int, choice: Choice) -> dict[str, dict[str, Array]]:
    """For each split of each table, the numbers of the rows to keep."""
    splits = {}
    for name in linked.tables:
        with linked.guide(name):
            splits[name] = list(map(node_of, open_splits(linked.sources[name]).values()))
    chosen: dict[str, dict[str, Array]] = {}
    for name, rows in covering_rows(linked.schema, linked.graph, splits, size, choice).items():
        names, places = linked.tables[name].splits, linked.graph.splits[name][rows]
        starts = np.cumsum([0, *names.values()])
        chosen[name] = {split: rows[places == place] - starts[place] for place, split in enumerate(names)}
    return chosen
