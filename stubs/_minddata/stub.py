"""A replacement for the `MindData` stub of MindSpore's own test suite."""

from __future__ import annotations

import copy
import weakref
from collections.abc import Iterator, Sequence, Sized
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from datasets_core.errors import ArgumentError, StateError
from datasets_core.frameworks import Backend, get_backend
from datasets_core.frameworks.mindspore import sink
from datasets_core.frameworks.registry import backend_class
from datasets_core.host.extras import require
from datasets_core.pipeline.dataset import describe, own_attributes
from datasets_core.pipeline.device_queue import DeviceQueue
from datasets_core.schema import arguments
from datasets_core.schema.spec import positional_names

from .._columns.numbers import Integers
from .._columns.synthetic import SyntheticSource
from .iteration import SinkSource, StubIterator, as_tensor, as_tuple, fresh_pass, parcels


class MindData:
    """`size` batches of seeded values that any loss accepts: floats in [0, 1), and integers 0 or 1.

    `size` counts batches, repeats included, and `output_shapes` hold the batch axis. The original
    yields one batch too many; `extra_batch` restores that. Subclasses may override `__iter__`,
    `__next__` and `reset`: every iterator and the queue go through them.

    >>> stub = MindData(2, 4, np_types=("float32", "int32"), output_shapes=((4, 3), (4,)), backend="numpy")
    >>> [x.shape for x, label in stub]
    [(4, 3), (4, 3)]
    """

    def __init__(
        self,
        size: int = 1,
        batch_size: int | None = None,
        repeat_count: int = 1,
        np_types: Sequence[DTypeLike] | None = None,
        output_shapes: Sequence[Sequence[int]] | None = None,
        input_indexs: tuple[int, ...] = (),
        *,
        backend: str = "mindspore",
        seed: int = 0,
        extra_batch: bool = False,
    ) -> None:
        if not all(each is None or isinstance(each, Sized) for each in (np_types, output_shapes)):
            raise ArgumentError("np_types and output_shapes need an entry for each column, as in (np.float32,).")
        if np_types is not None and output_shapes is not None and len(np_types) != len(output_shapes):
            raise ArgumentError(f"There are {len(np_types)} np_types but {len(output_shapes)} output_shapes.")
        backend_class(backend)
        # Existing subclasses read and write these seven.
        self._size = arguments.integer("size", size, 0)
        self._batch_size = batch_size
        self._repeat_count = repeat_count
        self._np_types = np_types
        self._output_shapes = output_shapes
        self._input_indexs = input_indexs
        self._iter_num = 0
        self._backend_name, self._value_seed = backend, arguments.integer("seed", seed)
        self._extra_batch = arguments.flag("extra_batch", extra_batch)
        self._init_step = 0
        self._last_queue: weakref.ref[DeviceQueue] | None = None
        self._sending_queue: DeviceQueue | None = None
        self._values: tuple[str, SyntheticSource, Backend] | None = None

    def get_dataset_size(self) -> int:
        return self._size

    def get_batch_size(self) -> int:
        """What was passed. For None, which crashes `SummaryCollector`, the first shape's batch axis or 1."""
        if self._batch_size is not None:
            return self._batch_size
        return next((int(axis) for shape in (self._output_shapes or ())[:1] for axis in shape), 1)

    def get_repeat_count(self) -> int:
        return self._repeat_count

    def output_types(self) -> Sequence[DTypeLike] | None:
        return self._np_types

    def output_shapes(self) -> Sequence[Sequence[int]] | None:
        return self._output_shapes

    def get_col_names(self) -> list[str]:
        if self._np_types is not None:
            return positional_names(len(self._np_types))
        if type(self).__next__ is MindData.__next__ and type(self).__iter__ is MindData.__iter__:
            return []
        return positional_names(len(as_tuple(next(fresh_pass(copy.copy(self)), ()))))

    @property
    def input_indexs(self) -> tuple[int, ...]:
        return self._input_indexs

    @input_indexs.setter
    def input_indexs(self, value: tuple[int, ...]) -> None:
        self._input_indexs = value

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Any]:
        # At 0, a subclass that keeps a count of its own may be anywhere, and otherwise a reset changes nothing.
        if not 0 < self._iter_num < self._size + self._extra_batch:
            self.reset()
        return self

    def __next__(self) -> Any:
        if self._iter_num >= self._size + self._extra_batch:
            raise StopIteration
        source, backend = self._generator()
        block = source.read(np.array([self._iter_num]))
        self._iter_num += 1
        return tuple(as_tensor(backend, column[0, ...]) for column in block.values())

    def next(self) -> Any:
        return self.__next__()

    def reset(self) -> None:
        self._iter_num = 0

    def create_tuple_iterator(
        self,
        columns: list[str] | None = None,
        num_epochs: int = -1,
        output_numpy: bool = False,
        do_copy: bool = False,
    ) -> Iterator[Any]:
        """An iterator that starts each epoch with `reset()`, and goes on to the next by itself."""
        if columns is None:
            return StubIterator(self, num_epochs, output_numpy)
        names = self.get_col_names()
        chosen = [names.index(name) for name in arguments.column_names("columns", columns, names)]
        return StubIterator(self, num_epochs, output_numpy, chosen)

    def create_dict_iterator(
        self, num_epochs: int = -1, output_numpy: bool = False, do_copy: bool = False
    ) -> Iterator[Any]:
        return StubIterator(self, num_epochs, output_numpy, as_dict=True)

    def device_que(
        self,
        send_epoch_end: bool = True,
        create_data_info_queue: bool = False,
        queue_name: str = "",
        *,
        capacity: int = 4,
    ) -> DeviceQueue:
        """A real queue. Its thread reads a shallow copy of the stub, so the stub's own position stays put."""
        host_queue = partial(DeviceQueue, partial(parcels, copy.copy(self)), queue_name, capacity)
        queue: DeviceQueue
        if self._backend_name == "mindspore" and sink.wanted(None) and (names := self.get_col_names()):
            from datasets_core.frameworks.mindspore.sink_queue import SinkQueue

            source = SinkSource(self, self._size + self._extra_batch)
            converted = require("mindspore.dataset").GeneratorDataset(source, names, shuffle=False)
            queue = SinkQueue(self, converted, host_queue, send_epoch_end, create_data_info_queue, queue_name)
        else:
            queue = host_queue()
        self.queue_name, self.send_epoch_end = queue.queue_name, send_epoch_end
        # Weak, so that dropping the queue still ends its thread.
        self._last_queue = weakref.ref(queue)
        return queue

    # The original is its own queue, so old callers use these on the stub.

    def send(self, num_epochs: int = -1) -> None:
        self._sending_queue = self._current_queue() or self.device_que(queue_name=getattr(self, "queue_name", ""))
        self._sending_queue.send(num_epochs)

    def stop_send(self) -> None:
        if queue := self._current_queue():
            queue.stop_send()

    def continue_send(self) -> None:
        if queue := self._current_queue():
            queue.continue_send()

    def release(self) -> None:
        if queue := self._current_queue():
            queue.release()
        self._last_queue = self._sending_queue = None

    def get_data_info(self) -> tuple[Sequence[DTypeLike] | None, Sequence[Sequence[int]] | None]:
        return self.output_types(), self.output_shapes()

    def get_mbuf_queue_size(self) -> int:
        return queue.get_mbuf_queue_size() if (queue := self._current_queue()) else 0

    def get_send_info(self) -> list[list[float]]:
        return queue.get_send_info() if (queue := self._current_queue()) else []

    def get_init_step(self) -> int:
        return self._init_step

    def set_init_step(self, init_step: int) -> None:
        """Only remembered: every epoch of a stub is the same."""
        self._init_step = init_step

    @property
    def children(self) -> list[MindData]:
        return []

    def to_json(self, filename: str = "") -> dict[str, object]:
        return describe(self, filename)

    def __getstate__(self) -> dict[str, Any]:
        return {**own_attributes(self), "_last_queue": None, "_sending_queue": None}

    def _current_queue(self) -> DeviceQueue | None:
        return self._last_queue() if self._last_queue else None

    def _generator(self) -> tuple[SyntheticSource, Backend]:
        if self._np_types is None or self._output_shapes is None:
            raise StateError(
                "MindData needs np_types and output_shapes to make batches. Pass both, or override __next__."
            )
        # Subclasses may assign types and shapes at any time.
        wanted = repr((self._np_types, self._output_shapes))
        if self._values is None or self._values[0] != wanted:
            columns = [
                Integers(shape, dtype, 0, 2) if arguments.data_type(dtype).kind in "iu" else (shape, dtype)
                for shape, dtype in zip(self._output_shapes, self._np_types, strict=True)
            ]
            named = dict(zip(positional_names(len(columns)), columns, strict=True))
            self._values = (
                wanted,
                SyntheticSource(named, 2**62, self._value_seed, "train", {}),
                get_backend(self._backend_name),
            )
        return self._values[1:]
