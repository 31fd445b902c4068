"""Real tables, read as a contract's were: to check them, and to cut them to a size."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ....errors import ArgumentTypeError
from ....formats.opening import DataFiles
from ....formats.parts import PartsFormat
from ....formats.sidecars import copy_other_files
from ....formats.staging import staged
from ....formats.subsets import Choice
from ....forms.tables.series import rows_at
from ....pipeline.pipeline import Pipeline
from ....schema.blocks import Array
from ...base.guidance import as_recorded
from ...relational.tables.fitting import split_numbers
from ...relational.tables.graph import Graph
from ...relational.tables.subset import chosen_rows
from ..data_paths import is_path
from .reading import ReadTable, Source, are_frames, read_table, without_categoricals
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
    table, schema = related.tables[name], related.schema
    keys = {*schema.keys_of(name), *(each.column for each in schema.references if each.table == name)}
    with as_recorded(
        table.profile, table.files.layout if table.files else None, next(iter(schema.by_name[name].splits))
    ):
        return read_table(source, keys)


def cut_frames(related: RelatedTables, frames: Mapping[str, Any], size: int, seed: int) -> dict[str, Any]:
    """Whole groups of tables that pass the check, and all that they refer to."""
    rows = _chosen(related, sources_of(related, frames), size, seed)
    return {name: rows_at(frame, np.concatenate(list(rows[name].values()))) for name, frame in frames.items()}


def write_subset(related: RelatedTables, path: Path, folder: Path, size: int, seed: int) -> None:
    """As `cut_frames`, for a folder. The rows are copied as their files store them."""
    sources = sources_of(related, path)
    with staged(folder) as stage:
        for name, splits in _chosen(related, sources, size, seed).items():
            data = sources[name]
            assert isinstance(data.format, PartsFormat)
            for split, numbers in splits.items():
                format = data.format.with_splits({split: data.files(split)})
                format.write_subset(data.path, _Rows(rows=numbers), len(numbers), stage, **data.options)
        copy_other_files(sources[related.schema.tables[0].name], stage)


@dataclass(frozen=True)
class _Rows(Choice):
    rows: Array = field(default_factory=lambda: np.empty(0, np.int64))

    def numbers(self, rows: Pipeline, count: int, groups: object = ()) -> Array:
        return self.rows


def _chosen(related: RelatedTables, sources: Mapping[str, Source], size: int, seed: int) -> dict[str, dict[str, Array]]:
    """For each split of each table, the numbers of the rows to keep."""
    tables = {name: read_keys(related, name, sources[name]) for name in related.tables}
    graph = Graph({name: split_numbers(each.splits.values()) for name, each in tables.items()})
    graph.link(related.schema.references, {name: each.columns for name, each in tables.items()})
    chosen: dict[str, dict[str, Array]] = {}
    for name, rows in chosen_rows(related.schema, graph, size, seed).items():
        starts = np.cumsum([0, *tables[name].splits.values()])
        splits = graph.splits[name][rows]
        chosen[name] = {split: rows[splits == place] - starts[place] for place, split in enumerate(tables[name].splits)}
    return chosen
