"""Iterating a `MindData` stub through the methods that its subclasses override."""

from __future__ import annotations

import copy
import sys
from collections.abc import Iterator
from functools import partial
from itertools import repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from datasets_core.frameworks import Backend, get_backend
from datasets_core.frameworks.backend import within
from datasets_core.pipeline.device_queue import Parcel
from datasets_core.pipeline.epochs import EpochBudget
from datasets_core.schema.spec import positional_names
from datasets_core.schema.tensors import to_numpy

if TYPE_CHECKING:
    from .stub import MindData


class StubIterator:
    def __init__(
        self,
        stub: MindData,
        num_epochs: int,
        output_numpy: bool,
        chosen: list[int] | None = None,
        as_dict: bool = False,
    ) -> None:
        self._stub, self._budget = stub, EpochBudget(num_epochs)
        self._output_numpy, self._chosen, self._as_dict = output_numpy, chosen, as_dict
        self._pass: Iterator[Any] = iter(())
        self._between_passes = True

    def __iter__(self) -> StubIterator:
        return self

    def __next__(self) -> Any:
        if self._between_passes and not self._budget.spent:
            self._pass, self._between_passes = fresh_pass(self._stub), False
        try:
            item = next(self._pass)
        except StopIteration:
            # The original has no limit on epochs, and MindSpore's tests read on after reset(). A subclass's
            # reset need not call ours, so only a further item shows that there was one.
            if self._between_passes:
                self._budget.check()
            self._between_passes = True
            self._budget.used += 1
            raise
        self._between_passes = False
        values = [self._converted(value) for value in as_tuple(item)]
        if self._as_dict:
            return dict(zip(positional_names(len(values)), values, strict=True))
        return tuple(values if self._chosen is None else [values[number] for number in self._chosen])

    def _converted(self, value: Any) -> Any:
        if self._output_numpy:
            return to_numpy(value)
        return (
            as_tensor(get_backend(self._stub._backend_name), value.copy()) if isinstance(value, np.ndarray) else value
        )


class SinkSource:
    """The items of a stub, unchanged, for MindSpore's `GeneratorDataset`."""

    def __init__(self, stub: MindData, length: int) -> None:
        self._stub, self._length = copy.copy(stub), length

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Any]:
        yield from StubIterator(copy.copy(self._stub), 1, output_numpy=True)


def as_tensor(backend: Backend, array: Any) -> Any:
    return backend.convert(array.astype(backend.dtype(array.dtype), copy=False))


def as_tuple(item: Any) -> tuple[Any, ...]:
    return tuple(item) if isinstance(item, tuple | list) else (item,)


def fresh_pass(stub: MindData) -> Iterator[Any]:
    stub.reset()
    return iter(stub)


def parcels(stub: MindData) -> Iterator[Iterator[Parcel]]:
    # A framework that was never imported has no settings, and a subclass may do without it.
    loaded = stub._backend_name in sys.modules
    consumers_settings = get_backend(stub._backend_name if loaded else "numpy").thread_settings()

    def one_epoch(own: MindData) -> Iterator[Parcel]:
        for item in within(consumers_settings, StubIterator(own, 1, output_numpy=False)):
            info = [to_numpy(value).dtype for value in item], [list(np.shape(value)) for value in item]
            yield Parcel(partial(tuple, item), (), info)
        yield Parcel(None)

    return map(one_epoch, repeat(copy.copy(stub)))
