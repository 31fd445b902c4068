"""`write_files`: a twin as the files that were recorded."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import datasets_core as dc
from datasets_core.catalogue.layouts import LAYOUTS, usual_splits
from datasets_core.catalogue.registry import lookup
from datasets_core.contracts.api.contract import files_of, profile_of, tables_of
from datasets_core.contracts.base.file_errors import wrap_errors
from datasets_core.contracts.base.row_hashing import column_hashes
from datasets_core.formats.columns import whole_columns
from datasets_core.formats.disk_names import check_disk_takes
from datasets_core.formats.layout import Layout
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.registry import format_for, format_named, formats
from datasets_core.formats.staging import staged
from datasets_core.formats.writing import write_drawn
from datasets_core.host.paths import PathLike
from datasets_core.pipeline.pipeline import Pipeline
from datasets_core.schema import arguments

from .._columns.synthetic import DEFAULT_SIZE, ColumnLike
from .._twins.twin import as_contract, names_a_contract, table_twins, twin, twin_rows
from .damage import damage_splits
from .folder import write_catalogue_twin
from .related import write_tables

if TYPE_CHECKING:
    from .._twins.twin import ContractLike

#: Given a split and a number, that many of its twin's rows.
_Rows = Callable[[str, int], Pipeline]
#: What rows that came from no files are written as.
_USUAL_SPLITS = ("train", "test")


def write_files(
    source: ContractLike,
    folder: PathLike,
    *,
    size: int | Mapping[str, int] = DEFAULT_SIZE,
    seed: int = 0,
    layout: str | None = None,
    damage: str | None = None,
    columns: Mapping[str, ColumnLike] | None = None,
) -> Path:
    """Write a twin in the format, and under the names, of the files that were recorded. Nothing is written over.

    Returns what stands for the recorded path: `folder`, or the file in it if one file was recorded.

    Args:
        source: A catalogue name, a contract or its path, or data or its path, which is recorded first.
        folder: Where to write. All the files appear, or none.
        size: The rows of each split, or a number for each by its name. Files of a fixed length get more.
            Of related tables, about the rows of the largest.
        seed: Another seed gives other rows.
        layout: A format's name, for plain files of it. For a catalogue name also "mindspore" or "torchvision".
        damage: Breaks every split in this way, as `damage` does.
        columns: Generators such as `Computed` that replace single columns, as for `twin`.
    """
    folder, seed = Path(folder).expanduser(), arguments.integer("seed", seed)
    if not isinstance(columns := columns or {}, Mapping):
        raise dc.ArgumentTypeError(f"columns must map names to generators such as Computed, but got {columns!r}.")
    name = source if isinstance(source, str) and not names_a_contract(source) else None
    if layout is not None:
        arguments.one_of("layout", layout, [*formats(), *(LAYOUTS if name else ())])
    if name is not None and layout not in formats():
        format = format_named(lookup(name).format)
        with staged(folder) as stage:
            write_catalogue_twin(name, stage, arguments.integer("size", size, 1), seed, layout, columns)
            _damage(DataFiles(stage, format.name), damage)
        return folder
    contract = None if name else as_contract(source)
    if contract and (related := tables_of(contract)):
        return write_tables(related, folder, size, seed, layout, damage, columns)
    if contract:
        rows, files = _contract_rows(contract, seed, layout, columns)
    else:
        rows, files = _catalogue_rows(str(name), seed, str(layout), columns)
    if isinstance(size, Mapping) and size.keys() != files.splits.keys():
        raise dc.ArgumentError(f"size needs a number for each of the splits {list(files.splits)}, but got {size!r}.")
    kept = profile_of(contract).kept if contract and layout is None else []
    blamed = profile_of(contract).file if contract and not columns else None
    with staged(folder) as stage, wrap_errors(blamed, "writing its twin"):
        check_disk_takes([*files.paths(), *(each.path for each in kept)], stage)
        _damage(DataFiles(write_drawn(rows, size, files, stage), format_for(files).name), damage)
        for each in kept:
            each.write(stage)
    return files.path_in(folder)


def digest_of_overrides(
    contract: dc.Contract, size: int | Mapping[str, int], seed: int, columns: Mapping[str, ColumnLike]
) -> str:
    """A hash of the values that `write_files` would write for the `columns`.

    Only those tell two functions apart: the same code gives other values with another closure, global or import.
    """
    digest = hashlib.sha256()
    for prefix, rows in _written_rows(contract, size, seed, columns):
        for name in (name for name in rows.spec if prefix + name in columns and len(rows)):
            digest.update(repr((prefix, name, rows.spec[name])).encode())
            digest.update(column_hashes(whole_columns(rows.project(name))[name]).tobytes())
    return digest.hexdigest()


def _written_rows(
    contract: dc.Contract, size: int | Mapping[str, int], seed: int, columns: Mapping[str, ColumnLike]
) -> Iterator[tuple[str, Pipeline]]:
    """The rows of each split, with what stands before their columns' names in `columns`."""
    if related := tables_of(contract):
        twins = table_twins(related, "train", arguments.integer("size", size, 1), seed, columns)
        for name, table in related.tables.items():
            yield from ((f"{name}.", twins.rows(name, split)) for split in (table.files.splits if table.files else ()))
        return
    rows, layout = _contract_rows(contract, seed, None, columns)
    for split in layout.splits:
        wanted = size[split] if isinstance(size, Mapping) else size
        yield "", format_for(layout).rows_to_write(partial(rows, split), wanted, split, layout)


def _damage(data: DataFiles, kind: str | None) -> None:
    """Before the files are in their folder, so that no others can come to harm."""
    if kind is not None:
        damage_splits(data, kind)


def _catalogue_rows(name: str, seed: int, format: str, columns: Mapping[str, ColumnLike]) -> tuple[_Rows, Layout]:
    entry = lookup(name)
    layout = format_named(format).usual_layout(entry.spec(), usual_splits(entry))
    return lambda split, size: twin(name, split, size=size, seed=seed, columns=columns), layout


def _contract_rows(
    contract: dc.Contract, seed: int, format: str | None, columns: Mapping[str, ColumnLike]
) -> tuple[_Rows, Layout]:
    files, profile = files_of(contract), profile_of(contract)
    if format is not None:
        spec, splits = (
            twin_rows(profile, "train", 1, seed, columns).spec,
            list(files.splits if files else _USUAL_SPLITS),
        )
        layout = format_named(format).usual_layout(spec, splits)
        return lambda split, size: twin_rows(profile, split, size, seed, columns), layout
    if files is None:
        raise dc.ArgumentError(
            "The contract was not recorded from a path, so it knows no files. Record it from their path, or name a "
            f"format with layout=: {', '.join(formats())}."
        )

    for name in columns:
        arguments.one_of("column", name, {each: None for split in files.splits for each in files.twin_of(split).spec})

    def rows(split: str, size: int) -> Pipeline:
        own = files.twin_of(split)
        overrides = {name: column for name, column in columns.items() if name in own.spec}
        return twin_rows(own, split, size, seed, overrides)

    return rows, files.layout
