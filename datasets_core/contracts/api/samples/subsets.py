"""Real rows that are chosen and ordered as a contract's twin is, in the data's own form or layout."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ....formats.one_reading import one_reading
from ....formats.opening import DataFiles
from ....formats.subsets import Choice
from ....formats.writing import write_chosen
from ....forms.excerpt import Excerpt
from ....forms.pipeline import subset_pipeline
from ....forms.registry import cut, form_of
from ....pipeline.dataset import node_of
from ....pipeline.pipeline import Pipeline
from ....schema import arguments
from ...base.guidance import as_recorded
from ...base.row_model import RowModel
from ..contract import Contract, files_of, profile_of, tables_of
from ..tables.real import cut_linked_frames, linked_tables, write_linked_tables


def real_subset(contract: Contract, data: Any, size: int | None, seed: int) -> Any:
    """About `size` rows of data in memory that passes the check, held as it is. With None, all of it."""
    if size is None:
        return data if tables_of(contract) else cut(data, None)
    return chosen_data(contract, data, size, choice_of(contract, size, seed))


def real_pipeline(contract: Contract, data: Pipeline, size: int | None, seed: int) -> Pipeline:
    """As `real_subset`. Independent rows are numbered from 0 as a twin's are, and of batches the first are taken."""
    profile = profile_of(contract)
    if size is None:
        return data
    choice = choice_of(contract, size, seed)
    if (choice.group or choice.ordered) and not node_of(data).batch_axes:
        some: Pipeline = chosen_data(contract, data, size, choice)
        return some
    return subset_pipeline(data, size, seed, label=contract.label, in_order=bool(profile.sorted_by))


def write_real_subset(contract: Contract, path: Path, folder: Path, size: int | Mapping[str, int], seed: int) -> Path:
    """Write about `size` rows of each split of files that pass the check. Returns what stands for `path`.

    Given each split's size, all get the largest, or are written whole if they have fewer rows.
    """
    size = max(size.values()) if isinstance(size, Mapping) else size
    return write_chosen_files(contract, path, folder, size, choice_of(contract, size, seed))


def choice_of(contract: Contract, size: int, seed: int) -> Choice:
    if tables_of(contract):
        return Choice(arguments.integer("seed", seed), contract.label)
    return choice_by(profile_of(contract).row_model, contract.label, size, seed)


def choice_by(rows: RowModel, label: str | None, size: int, seed: int) -> Choice:
    group = tuple(rows.groups_within(arguments.integer("size", size, 1)))
    return Choice(arguments.integer("seed", seed), label, not rows.exchangeable, group)


def chosen_data(contract: Contract, data: Any, size: int, choice: Choice, *, reshuffles: bool = True) -> Any:
    if related := tables_of(contract):
        return cut_linked_frames(linked_tables(related, data), data, size, choice)
    profile = profile_of(contract)
    in_order = bool(profile.sorted_by) or profile.row_model.groups_are_in_order
    with as_recorded(profile):
        return form_of(data).cut(data, Excerpt(size, choice, in_order, reshuffles))


@one_reading()
def write_chosen_files(contract: Contract, path: Path, folder: Path, size: int, choice: Choice) -> Path:
    if related := tables_of(contract):
        write_linked_tables(linked_tables(related, path), folder, size, choice)
        return folder
    return write_chosen(recorded_files(contract, path), folder, size, choice)


def recorded_files(contract: Contract, path: Path) -> DataFiles:
    """A path, to be read as the contract's was."""
    if (files := files_of(contract)) is None:
        return DataFiles(path)
    return DataFiles(path, files.format.name, files.subset_options(), files.first.options.keep)
