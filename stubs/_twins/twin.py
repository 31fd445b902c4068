"""Twins: fakes with a real dataset's spec and, where it has been recorded, its statistics."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

import datasets_core as dc
from datasets_core.catalogue.load import LoadArguments, substituted
from datasets_core.catalogue.registry import entries
from datasets_core.engine.node import Elementwise, Node
from datasets_core.engine.request import Request
from datasets_core.pipeline.dataset import node_of
from datasets_core.pipeline.pipeline import Pipeline, with_node
from datasets_core.randomness import hashing
from datasets_core.schema import arguments
from datasets_core.schema.blocks import Array, Block
from datasets_core.schema.spec import Spec

from .._columns.computed import Computed
from .._columns.labels import Labels
from .._columns.numbers import Distribution
from .._columns.synthetic import DEFAULT_SIZE, ColumnLike, SyntheticSource, as_generator
from .glyphs import Glyphs
from .superclasses import Superclasses

if TYPE_CHECKING:
    from datasets_core.contracts.api.tables.stored import RelatedTables
    from datasets_core.contracts.base.kind import Kind
    from datasets_core.contracts.base.profile import DatasetProfile
    from datasets_core.forms.wrap import DatasetLike
    from datasets_core.host.paths import PathLike

    from .related import TableTwins

    ContractLike: TypeAlias = dc.Contract | PathLike | DatasetLike

#: The catalogue names that have a recorded contract, and which one.
RECORDED = {name: name for name in ("mnist", "fashion-mnist", "cifar10")} | {"fashion-mnist-mini": "fashion-mnist"}


def twin(
    source: ContractLike | Spec,
    split: str = "train",
    *,
    size: int = DEFAULT_SIZE,
    seed: int = 0,
    columns: Mapping[str, ColumnLike] | None = None,
) -> Pipeline:
    """A pipeline of fake rows that are like real ones. If those came in batches, so do these.

    Args:
        source: A catalogue name, a contract or its path, a `Spec`, or a dataset or its path, which is recorded first.
        split: Any name. Another one gives other rows.
        size: The number of rows.
        seed: Another seed gives other rows.
        columns: Generators such as `Fake` that replace single columns.

    >>> twin("fashion-mnist", size=512).spec == dc.load("fashion-mnist-mini").spec
    True
    """
    if isinstance(source, str) and not names_a_contract(source):
        return catalogue_twin(LoadArguments.checked(source, split, size, seed), columns or {})
    if isinstance(source, Spec):
        return _from_spec(source, size, seed, split, columns or {})
    from datasets_core.contracts.api.contract import tables_of

    contract = as_contract(source)
    if tables_of(contract):
        raise dc.ArgumentError("Related tables are not one pipeline. Use lookalike, which gives a dict of them.")
    profile = _profile_of_split(contract, split)
    return _batched_alike(profile, profile.drop_remainder, split, size, seed, columns or {})


def lookalike(
    source: ContractLike,
    split: str = "train",
    *,
    size: int = DEFAULT_SIZE,
    seed: int = 0,
    columns: Mapping[str, ColumnLike] | None = None,
) -> Any:
    """The twin, held as the recorded data was: a DataFrame, a dict of arrays, a list of rows, a PyTorch dataset...

    The arguments are those of `twin`. A catalogue name, and a contract that release 1 recorded, give a pipeline.
    Related tables give a dict. `size` is then about the rows of the largest, and `columns` takes "table.column".

    >>> real = {"age": np.arange(200) % 60 + 20, "income": np.arange(200) * 10.5}
    >>> fake = lookalike(real, size=5)
    >>> list(fake), fake["age"].shape
    (['age', 'income'], (5,))
    """
    if isinstance(source, Spec) or (isinstance(source, str) and not names_a_contract(source)):
        return twin(source, split, size=size, seed=seed, columns=columns)
    from datasets_core.contracts.api.contract import tables_of
    from datasets_core.contracts.base.file_errors import wrap_errors

    contract = as_contract(source)
    profile = _profile_of_split(contract, split)
    if related := tables_of(contract):
        with wrap_errors(None if columns else profile.file, "making its lookalike"):
            return table_twins(related, split, size, seed, columns or {}).lookalike()
    # Batches that were all full may have been so by chance, and then the form knows better.
    drops = profile.drop_remainder and profile.form.drops_remainder is not False
    rows = _batched_alike(profile, drops, split, size, seed, columns or {})
    with wrap_errors(None if columns else profile.file, "making its lookalike"):
        return profile.form.rebuild(rows)


def _profile_of_split(contract: dc.Contract, split: str) -> DatasetProfile:
    """A split that was recorded from files has its own corner cases in memory too."""
    from datasets_core.contracts.api.contract import files_of, profile_of

    files = files_of(contract)
    return files.like_the_first(split) if files and split in files.splits else profile_of(contract)


def as_contract(source: ContractLike) -> dc.Contract:
    if isinstance(source, str | os.PathLike) and not _holds_data(Path(source).expanduser()):
        return dc.Contract.load(source)
    return source if isinstance(source, dc.Contract) else dc.Contract.record(source)


def _holds_data(path: Path) -> bool:
    """A .json file is a contract, and so is any file that no format claims."""
    if path.suffix.lower() == ".json" or not path.exists():
        return False
    from datasets_core.formats.registry import formats

    return path.is_dir() or any(each.claims(path) for each in formats().values())


def twin_rows(
    profile: DatasetProfile,
    split: str,
    size: int,
    seed: int,
    columns: Mapping[str, ColumnLike] | None = None,
    chosen: Array | None = None,
) -> Pipeline:
    """Unbatched, however the recorded rows came. `chosen` is as for an `Arrangement`."""
    return _from_contract(profile, size, seed, split, columns or {}, chosen)


def table_twins(
    related: RelatedTables, split: str, size: int, seed: int, columns: Mapping[str, ColumnLike]
) -> TableTwins:
    from .related import TableTwins

    return TableTwins(related, _from_contract, split, size, seed, columns)


def fake_datasets(*, size: int = DEFAULT_SIZE, seed: int = 0) -> AbstractContextManager[None]:
    """Within the block, `datasets_core.load` and `datasets_core.mnist` give twins, in every thread.

    A twin has `size` rows, or as many as the real split if that has fewer. A call to `load` may ask for
    another size, and is refused if the real split could not give it.
    """
    size, seed = arguments.integer("size", size, 1), arguments.integer("seed", seed)

    def substitute(asked: LoadArguments, loader: object) -> Pipeline:
        both = hashing.key(seed, asked.seed) if asked.seed else seed
        return catalogue_twin(asked._replace(size=asked.fake_size(size), seed=both))

    return substituted(substitute)


def names_a_contract(name: str) -> bool:
    return name not in entries and (name.lower().endswith(".json") or os.sep in name or os.path.lexists(name))


def catalogue_twin(asked: LoadArguments, columns: Mapping[str, Any] | None = None) -> Pipeline:
    entry, columns = asked.entry, columns or {}
    spec = entry.spec(extra_columns=asked.extra_columns)
    if entry.name in RECORDED:
        from .shipped import shipped_columns

        made = shipped_columns(RECORDED[entry.name], spec, columns.get("label"))
    else:
        made = {"image": Glyphs(spec["image"], "label")}
    if asked.extra_columns and entry.superclasses:
        made[entry.label_fields[0]] = Superclasses(spec[entry.label_fields[0]], entry)
    generators, size = _overridden({**spec, **made}, columns), asked.size or DEFAULT_SIZE
    source = SyntheticSource(generators, size, asked.seed, asked.split, {}, title=f"twin of {entry.name}")
    source.varies_by_release = entry.name in RECORDED
    rows = Pipeline(source)
    return with_node(rows, _AsStored(node_of(rows), asked)) if asked.as_stored else rows


def _from_contract(
    profile: DatasetProfile,
    size: int,
    seed: int,
    split: str,
    columns: Mapping[str, ColumnLike],
    chosen: Array | None = None,
) -> Pipeline:
    from .recorded import RecordedColumns

    recorded = RecordedColumns(profile, arguments.integer("size", size, 0), columns, chosen)
    generators = _overridden(recorded.generators(), columns)
    source = SyntheticSource(generators, size, seed, split, recorded.axes(), title="twin")
    source.varies_by_release = True
    return Pipeline(source)


def _batched_alike(
    profile: DatasetProfile,
    drops: bool,
    split: str,
    size: int,
    seed: int,
    columns: Mapping[str, ColumnLike],
) -> Pipeline:
    rows = _from_contract(profile, size, seed, split, columns)
    if profile.batch_size is None:
        return rows
    drop_remainder = drops and size >= profile.batch_size
    if not any(column.variable for column in rows.spec.values()):
        return rows.batch(profile.batch_size, drop_remainder)
    return _padded(rows, profile.batch_size, drop_remainder, profile.kinds, columns)


def _padded(
    rows: Pipeline, batch_size: int, drop_remainder: bool, kinds: Mapping[str, Kind], overrides: Mapping[str, Any]
) -> Pipeline:
    """Batches in which each recorded column has its own padding, on its own side."""
    from datasets_core.contracts.base.kind import Padded
    from datasets_core.engine.operations.padded_batch import PaddedBatch

    recorded = [name for name in rows.spec if name in kinds and name not in overrides]
    padded = {name: kind.batch_padding() for name in recorded if isinstance(kind := kinds[name], Padded)}
    paddings = {name: padding for name, padding in padded.items() if padding}
    pad_info = {name: (None, padding.value) for name, padding in paddings.items()}
    left = [name for name, padding in paddings.items() if padding.left]
    return with_node(rows, PaddedBatch(node_of(rows), batch_size, drop_remainder, pad_info, left))


def _from_spec(spec: Spec, size: int, seed: int, split: str, columns: Mapping[str, Any]) -> Pipeline:
    generators = _overridden(spec, columns)
    label = spec.label if spec.label and spec[spec.label].shape == () else None
    target = generators[label] if label else None
    learnable = (
        isinstance(target, Labels)
        and target.scalar
        and any(isinstance(each, Distribution) for each in generators.values())
    )
    return Pipeline(SyntheticSource(generators, size, seed, split, {}, str(label) if learnable else False, "twin"))


def _overridden(generators: Mapping[str, Any], columns: Mapping[str, Any]) -> dict[str, Any]:
    for name in columns:
        arguments.one_of("column", name, generators)
    made = {name: as_generator(name, column) for name, column in generators.items()}
    for name, column in columns.items():
        made[name] = column.in_place_of(made[name]) if isinstance(column, Computed) else as_generator(name, column)
    return made


class _AsStored(Elementwise):
    """Puts back the quirks of a dataset's files, which `load` otherwise takes out."""

    def __init__(self, child: Node, asked: LoadArguments) -> None:
        super().__init__(child, "as_stored()")
        self._asked = asked

    def make_spec(self) -> Spec:
        return self._asked.entry.spec(True, self._asked.extra_columns)

    def transform(self, block: Block, request: Request) -> Block:
        entry = self._asked.entry
        images = np.ascontiguousarray(block["image"].swapaxes(1, 2)) if entry.transposed else block["image"]
        return {**block, "image": images, "label": block["label"] + np.int32(entry.first_label)}
