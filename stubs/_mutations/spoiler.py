"""`Spoiler`: one mutation, applied to data however it is held. The result is held in the same way."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

import datasets_core as dc
from datasets_core.contracts.api.contract import files_of, profile_of, tables_of
from datasets_core.contracts.api.tables.real import sources_of
from datasets_core.contracts.base.guidance import as_recorded
from datasets_core.contracts.base.profile import DatasetProfile
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.sidecars import copy_other_files
from datasets_core.formats.staging import staged
from datasets_core.forms.nested.indexed import block_pipeline
from datasets_core.forms.registry import rereadable, take_in
from datasets_core.forms.row_reader import RowReader, batched
from datasets_core.randomness import hashing
from datasets_core.schema import blocks
from datasets_core.schema.columns import describe
from datasets_core.schema.spec import Spec, without_width

from .rows import MUTATIONS
from .targets import Targets, targets_of, targets_of_spec

#: A mutation holds all rows of a split in memory.
MOST_BYTES = 1 << 30


def mutations_of(contract: dc.Contract | None) -> list[str]:
    """Those that suit some data. None stands for a dataset of the catalogue."""
    every = [Targets(labels=["label"])] if contract is None else [each for _, each in _targets_by_table(contract)]
    return [name for name, mutation in MUTATIONS.items() if any(map(mutation.applies, every))]


@dataclass(frozen=True)
class Spoiler:
    mutation: str
    seed: int

    def pipeline(self, data: dc.Pipeline, split: str, contract: dc.Contract | None = None) -> dc.Pipeline:
        reader = take_in(data)
        rows = self._rows(reader, split, targets_of(profile_of(contract)) if contract else None)
        return batched(rows, reader.batch_size)

    def data(self, data: Any, split: str, contract: dc.Contract) -> Any:
        """Of data in memory that is like the contract's, or of its related tables."""
        if not (related := tables_of(contract)):
            return self._in_its_form(data, split, profile_of(contract), targets_of(profile_of(contract)))
        spoilt = {
            name: self._in_its_form(data[name], f"{name}/{split}", related.tables[name].profile, targets)
            for name, targets in _targets_by_table(contract)
        }
        return {name: spoilt.get(name, table) for name, table in data.items()}

    def files(self, path: Path, folder: Path, contract: dc.Contract | None = None) -> None:
        """Write into `folder` all that `path` holds, or the file itself if it is one."""
        with staged(folder) as stage:
            if contract is None:
                self._write(data := DataFiles(path), stage, lambda split: None)
            elif related := tables_of(contract):
                sources = sources_of(related, path)
                for name, targets in _targets_by_table(contract):
                    self._write(data := sources[name], stage, lambda split, targets=targets: targets)  # type: ignore[misc]
            else:
                files = files_of(contract)
                assert files is not None
                data = DataFiles(path, files.format.name, files.reading_options(), files.first.options.keep)
                with as_recorded(files.first, files.layout, next(iter(files.splits))):
                    self._write(data, stage, lambda split: targets_of(files.twin_of(split)))
            copy_other_files(data, stage)

    def _write(self, data: DataFiles, folder: Path, targets: Callable[[str], Targets | None]) -> None:
        layout = data.layout()
        rows = {split: self._rows(take_in(data.open(split)), split, targets(split)) for split in layout.splits}
        data.format.write(rows, layout, folder)

    def _in_its_form(self, data: Any, split: str, profile: DatasetProfile, targets: Targets) -> Any:
        with as_recorded(profile):
            reader = take_in(rereadable(data), profile.options.ordered)
            rows = self._rows(reader, split, targets)
            return reader.form.rebuild(rows)

    def _rows(self, reader: RowReader, split: str, targets: Targets | None) -> dc.Pipeline:
        block = _whole(reader)
        spec = Spec({name: _column(name, values, reader.declared) for name, values in block.items()})
        targets, mutation = targets or targets_of_spec(spec), MUTATIONS[self.mutation]
        if mutation.applies(targets):
            mutation.spoil(block, targets, np.random.default_rng(hashing.key(self.mutation, self.seed, split)))
        return block_pipeline(block, spec)


def _targets_by_table(contract: dc.Contract) -> Iterator[tuple[str, Targets]]:
    if not (related := tables_of(contract)):
        yield "", targets_of(profile_of(contract))
        return
    for name, table in related.tables.items():
        foreign = [each.column for each in related.schema.references if each.table == name]
        yield name, targets_of(table.profile, [*foreign, *related.schema.keys_of(name)])


def _whole(reader: RowReader) -> blocks.Block:
    """A copy, which may be changed in place."""
    pieces, size = [], 0
    for block in reader.read():
        pieces.append({name: blocks.detach(values) for name, values in block.items()})
        if (size := size + blocks.size_in_bytes(block)) > MOST_BYTES:
            raise dc.ArgumentError(f"It has over {MOST_BYTES >> 20:,} MiB of rows. Give the fixture a smaller size=.")
    if not pieces:
        raise dc.ArgumentError("It has no rows.")
    return blocks.join_blocks(pieces)


def _column(name: str, values: blocks.Array, declared: Mapping[str, dc.Column]) -> dc.Column:
    column = declared.get(name) or describe(name, values)
    return replace(column, dtype=without_width(column.dtype))
