"""A pipeline as a `torch.utils.data.Dataset`. Importing this imports PyTorch."""

from __future__ import annotations

import operator
import warnings
from collections.abc import Sequence
from multiprocessing.context import get_spawning_popen
from typing import Any, SupportsIndex
from weakref import WeakKeyDictionary

import numpy as np

from ...engine.node import Node
from ...engine.request import Request
from ...host.extras import require
from ...schema import arguments, blocks
from .. import Converter, get_backend
from ..call_stack import torch_loader, within_torch_subset
from .readers import Reader, reader_of, workers_read_wrapper
from .shared_epoch import SharedEpoch

data: Any = require("torch.utils.data")

_SAFE_FORM = (
    "Leave shuffle() out of the pipeline, pass shuffle=True or a sampler to the DataLoader, "
    "and call set_epoch(n) for new augmentations."
)
_HELD = "Under a sampler, a Subset or plain indexing, the pipeline's shuffle() keeps the order of its first epoch."
_AMBIGUOUS = (
    "The pipeline's shuffle() changes which row an index means in each epoch, and another dataset wraps it. "
    "If that one picks rows or labels by index, they will be the wrong ones."
)
_STUCK = "Behind a wrapper dataset, workers cannot tell where an epoch ends, so the pipeline's shuffle() stops."


class PipelineDataset(data.Dataset):  # type: ignore[misc]
    """Map-style, so a `DataLoader` delivers exactly its `len()` with any number of workers.

    Each complete pass in order moves on to the next epoch. With a sampler that has an order of its
    own (`shuffle=True`, `DistributedSampler`), the epoch stays put unless you call `set_epoch`.
    A `shuffle` in the pipeline follows the epoch only for a loader that takes every row in order.
    To a sampler, a `Subset` and `dataset[index]`, an index always means the same row.
    Items are tuples of CPU tensors, with text as `str`.
    """

    def __init__(self, node: Node, epoch: int) -> None:
        self._node, self._length = node, node.finite("to_torch")
        self._convert = Converter(get_backend("torch"), node)
        self._epoch = SharedEpoch(epoch, self._length)
        self._spawned_for: Reader | None = None
        # For each plain loader's iterator: the epoch of its pass, and the last position that it took.
        self._passes: WeakKeyDictionary[object, tuple[int, int]] = WeakKeyDictionary()
        self._warned: set[str] = set()

    def set_epoch(self, epoch: int) -> None:
        """Serve this epoch from now on, in workers too, and no longer advance it automatically."""
        self._epoch.set(arguments.integer("epoch", epoch, 0))

    def __len__(self) -> int:
        # Most wrappers ask this in the main process, where a warning is seen better than in a worker.
        if self._node.reshuffles and not self._epoch.fixed and workers_read_wrapper(self, torch_loader()):
            self._warn(_STUCK)
        return self._length

    def __getitem__(self, index: SupportsIndex) -> tuple[Any, ...]:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Sequence[SupportsIndex]) -> list[tuple[Any, ...]]:
        positions = [range(self._length)[operator.index(index)] for index in indices]
        worker = data.get_worker_info()
        epoch = self._epoch.serve(positions, *((worker.id, worker.num_workers) if worker else (0, 1)))
        request = self._shuffled(positions, epoch) if self._node.reshuffles else Request.of(positions, epoch)
        if self._node.pure:
            return self._read(request)
        # What a user's function sees must not depend on how the loader groups its requests.
        return [item for slot in range(len(request)) for item in self._read(request.select(slice(slot, slot + 1)))]

    def __getstate__(self) -> dict[str, object]:
        spawning = get_spawning_popen() is not None and self._node.reshuffles
        return {**vars(self), "_passes": None, "_spawned_for": reader_of(self, torch_loader()) if spawning else None}

    def __setstate__(self, state: dict[str, object]) -> None:
        self.__dict__.update(state, _passes=WeakKeyDictionary())

    def _shuffled(self, positions: list[int], epoch: int) -> Request:
        """The request, in the order of its epoch if the reader can bear that, and otherwise of the first."""
        loader, in_worker = torch_loader(), data.get_worker_info() is not None
        reader = self._spawned_for if loader is None and self._spawned_for else reader_of(self, loader)
        if reader is Reader.PLAIN:
            return Request.of(positions, self._epoch_of_pass(self if loader is None else loader, positions, epoch))
        if reader is Reader.WRAPPER and not within_torch_subset():
            self._warn(_STUCK if in_worker and not self._epoch.fixed else _AMBIGUOUS)
            return Request.of(positions, epoch)
        # A loader that shuffles, or a look at a few rows, loses nothing by the order that is held.
        expects_new_order = self._epoch.complete if reader is Reader.INDEXING else reader is not Reader.RANDOM
        if epoch and expects_new_order:
            self._warn(_HELD)
        return Request.of(positions, epoch).in_first_epoch_order()

    def _epoch_of_pass(self, loader: object, positions: list[int], epoch: int) -> int:
        """A pass ends in the epoch in which it began, even if another loader has completed one meanwhile."""
        began_in, last = self._passes.get(loader, (epoch, self._length))
        if positions[0] > last and not self._epoch.fixed:
            epoch = began_in
        self._passes[loader] = epoch, positions[-1]
        return epoch

    def _warn(self, problem: str) -> None:
        if problem not in self._warned:
            warnings.warn(f"{problem} {_SAFE_FORM}", stacklevel=2)
            self._warned.add(problem)

    def _read(self, request: Request) -> list[tuple[Any, ...]]:
        block = self._node.read(request)
        while request.receipts:
            request.receipts.pop(0)()
        items = blocks.elements(block)
        return [
            tuple(
                value.tolist() if isinstance(value, np.ndarray) else value for value in self._convert(list(block), item)
            )
            for item in items
        ]
