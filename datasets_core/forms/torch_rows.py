"""Rows in PyTorch's own classes. Importing this imports PyTorch."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from ..host.extras import require
from .nested.built import BuiltRows, collate
from .nested.structure import Structure
from .torch_labels import real_attributes

data: Any = require("torch.utils.data")

_LOADER_OPTIONS = (
    "collate_fn",
    "generator",
    "multiprocessing_context",
    "num_workers",
    "persistent_workers",
    "pin_memory",
    "prefetch_factor",
    "timeout",
    "worker_init_fn",
)


class RowsDataset(data.Dataset):  # type: ignore[misc]
    def __init__(self, rows: BuiltRows | list[Any]) -> None:
        self._rows = rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> Any:
        return self._rows[index]


class RowsStream(data.IterableDataset):  # type: ignore[misc]
    def __init__(self, rows: BuiltRows | list[Any]) -> None:
        self._rows = rows

    def __iter__(self) -> Iterator[Any]:
        """Each of a loader's workers yields its own share of the rows."""
        worker = data.get_worker_info()
        first, step = (worker.id, worker.num_workers) if worker else (0, 1)
        return (self._rows[index] for index in range(first, len(self._rows), step))


class SizedRowsStream(RowsStream):
    def __len__(self) -> int:
        return len(self._rows)


def dataset_of(rows: BuiltRows | list[Any], iterable: bool, sized: bool, attributes: dict[str, Any]) -> Any:
    stream = SizedRowsStream if sized else RowsStream
    dataset: Any = stream(rows) if iterable else RowsDataset(rows)
    vars(dataset).update(attributes)
    return dataset


def subset_of(dataset: Any, indices: list[Any]) -> Any:
    subset = data.Subset(dataset, indices)
    vars(subset).update(real_attributes(dataset, indices))
    return subset


def loader_of(dataset: Any, batch: Structure, batch_size: int | None, drop_last: bool) -> Any:
    if batch_size is None:
        return data.DataLoader(dataset, None, collate_fn=_unchanged)
    return data.DataLoader(dataset, batch_size, drop_last=drop_last, collate_fn=partial(collate, batch.root))


def loader_like(loader: Any, dataset: Any, batches: list[list[int]] | None = None, may_shuffle: bool = True) -> Any:
    """A loader with the options of `loader`, over another dataset or over just these batches of indices."""
    options = {name: getattr(loader, name) for name in _LOADER_OPTIONS}
    if batches is not None:
        return data.DataLoader(dataset, batch_sampler=batches, **options)
    shuffle = isinstance(loader.sampler, data.RandomSampler | data.SubsetRandomSampler | data.WeightedRandomSampler)
    return data.DataLoader(dataset, loader.batch_size, shuffle and may_shuffle, drop_last=loader.drop_last, **options)


def _unchanged(row: Any) -> Any:
    return row
