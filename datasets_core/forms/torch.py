"""A PyTorch `Dataset`, `IterableDataset` or `DataLoader`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np

from ..pipeline.pipeline import Pipeline
from ..schema.tensors import to_numpy
from .excerpt import Excerpt, reader_of
from .form import BatchSize, Form
from .nested.built import BuiltRows
from .nested.guide import current_guide
from .nested.indexed import IndexedIntake
from .nested.stream import Batching, StreamReader, snapshot
from .nested.structure import Structure
from .readable import ReadableForm
from .row_reader import RowReader
from .torch_labels import (
    ClassToIdx,
    Container,
    Targets,
    class_to_idx_of,
    classes_of,
    container_of,
    held_in,
    real_attributes,
    targets_of,
)

# So many rows tell which column `targets` repeats.
_ROWS_COMPARED = 64


class _OfDataset(ReadableForm, frozen=True, kw_only=True):
    """What a dataset tells of itself beside its rows."""

    row: Structure
    iterable: bool = False
    #: Whether an iterable one has a length.
    sized: bool = False
    #: The dataset's attributes of these names, which torchvision's have.
    classes: tuple[str | int, ...] = ()
    classes_container: Container = "list"
    class_to_idx: ClassToIdx = None
    targets: Targets | None = None

    def dataset(self, pipeline: Pipeline) -> Any:
        from .torch_rows import dataset_of

        rows, attributes = BuiltRows(self.row, pipeline), {}
        if self.classes:
            attributes["classes"] = held_in(self.classes_container, list(self.classes))
        in_order = [(name, label) for label, name in enumerate(self.classes)]
        if class_to_idx := dict(in_order if self.class_to_idx is None else self.class_to_idx):
            attributes["class_to_idx"] = class_to_idx
        if self.targets and self.targets.column in pipeline.spec:
            attributes["targets"] = self.targets.build(rows.column(self.targets.column))
        return dataset_of(rows, self.iterable, self.sized, attributes)

    def literals(self) -> dict[str, tuple[str, ...]]:
        names = (*map(str, self.classes), *(name for name, _ in self.class_to_idx or ()))
        return {"classes": tuple(dict.fromkeys(names))} if names else {}


class TorchDatasetForm(_OfDataset, frozen=True, kw_only=True, tag="torch_dataset"):
    @classmethod
    def claims(cls, data: object) -> bool:
        return _is(data, "Dataset")

    @classmethod
    def flatten(cls, data: Any) -> RowReader:
        told = cache(partial(_told_by, data))
        if not _indexable(data):
            return StreamReader(lambda: data, lambda row: cls(row=row, **told()))
        return IndexedIntake(data, lambda row: cls(row=row, **told()))

    def rebuild(self, pipeline: Pipeline) -> Any:
        return self.dataset(pipeline)

    @classmethod
    def cut(cls, data: Any, excerpt: Excerpt) -> Any:
        from .torch_rows import dataset_of, subset_of

        if _indexable(data):
            return subset_of(data, _chosen(data, range(len(data)), excerpt))
        numbered = excerpt.of(lambda: data)
        attributes, rows = real_attributes(data, list(numbered)), list(numbered.values())
        return dataset_of(rows, _is(data, "IterableDataset"), hasattr(data, "__len__"), attributes)


class TorchLoaderForm(_OfDataset, frozen=True, kw_only=True, tag="torch_loader"):
    """`row` describes what the loader yields. Its `collate_fn` is code, of which only the results are described."""

    batch_size: BatchSize | None = None
    drop_last: bool = False

    @classmethod
    def claims(cls, data: object) -> bool:
        return _is(data, "DataLoader")

    @classmethod
    def flatten(cls, data: Any) -> RowReader:
        size, batching = data.batch_size, None
        if size is not None:
            rows = len(data.sampler) if hasattr(data.sampler, "__len__") else size
            collated = data.collate_fn is sys.modules["torch.utils.data"].default_collate
            batching = Batching(size, min(size, rows), collated)
        told = cache(partial(_told_by, data.dataset))

        def describe(row: Structure) -> Form:
            return cls(row=row, batch_size=size, drop_last=data.drop_last, **told())

        return StreamReader(lambda: data, describe, batching=batching)

    @property
    def drops_remainder(self) -> bool:
        return self.drop_last

    def rebuild(self, pipeline: Pipeline) -> Any:
        from .torch_rows import loader_of

        return loader_of(self.dataset(pipeline), self.row, self.batch_size, self.drop_last)

    @classmethod
    def cut(cls, data: Any, excerpt: Excerpt) -> Any:
        """A loader with the same `collate_fn` and workers, over some of the rows that the sampler visits."""
        from .torch_rows import loader_like, subset_of

        if not _indexable(data.dataset):
            return loader_like(data, TorchDatasetForm.cut(data.dataset, excerpt))
        if data.batch_size is None and data.batch_sampler is not None:
            # Each of such a loader's batches is one row of its flat columns.
            return loader_like(data, data.dataset, list(excerpt.of(lambda: map(list, data.batch_sampler)).values()))
        # Sorted, so that a sampler that shuffles has no say in which rows are left.
        visited = list(data.sampler) if excerpt.ordered else sorted(data.sampler)
        return loader_like(
            data, subset_of(data.dataset, _chosen(data.dataset, visited, excerpt)), None, excerpt.reshuffles
        )


def _chosen(dataset: Any, indices: Sequence[Any], excerpt: Excerpt) -> list[Any]:
    """Some of the indices of a dataset."""
    targets = None if excerpt.ordered else real_attributes(dataset, list(indices)).get("targets")
    are_classes = targets is not None and all(np.ndim(each) == 0 for each in targets[:1])
    labels = to_numpy(targets) if are_classes else None
    positions = excerpt.positions_among(
        len(indices), lambda numbers: reader_of(dataset[indices[number]] for number in numbers.tolist()), labels
    )
    return [indices[position] for position in positions.tolist()]


def _is(data: object, name: str) -> bool:
    return "torch.utils.data" in sys.modules and isinstance(data, getattr(sys.modules["torch.utils.data"], name))


def _indexable(dataset: object) -> bool:
    """An `IterableDataset` inherits a `__getitem__` that only raises."""
    return hasattr(dataset, "__len__") and not _is(dataset, "IterableDataset")


def _told_by(dataset: Any) -> dict[str, Any]:
    """The fields of `_OfDataset`, but for `row`."""
    iterable, classes = _is(dataset, "IterableDataset"), classes_of(dataset)
    return {
        "iterable": iterable,
        "sized": iterable and hasattr(dataset, "__len__"),
        "classes": classes,
        "classes_container": container_of(dataset.classes) if classes else "list",
        "class_to_idx": class_to_idx_of(dataset),
        "targets": _targets(dataset),
    }


def _targets(dataset: Any) -> Targets | None:
    targets = targets_of(dataset)
    # Only a twin needs them, and they cost a second reading of some rows.
    if targets is None or current_guide() is None or hasattr(dataset, "__next__"):
        return None
    count = min(len(targets), _ROWS_COMPARED)
    if _indexable(dataset):
        positions = np.linspace(0, len(targets) - 1, count).astype(int).tolist()
        return Targets.of(targets, [snapshot(dataset[position])[0] for position in positions], positions)
    rows = [snapshot(row)[0] for row in islice(dataset, count)]
    return Targets.of(targets, rows, range(len(rows))) if rows else None
