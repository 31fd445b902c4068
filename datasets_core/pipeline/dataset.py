"""The consuming half of a pipeline: the `Dataset` protocol, and the rest that MindSpore calls."""

from __future__ import annotations

import json
import warnings
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..engine.node import Node
from ..engine.operations.batch import widths
from ..engine.operations.columns import Project
from ..engine.request import Request
from ..frameworks import Backend, Converter, get_backend
from ..frameworks.mindspore import sink
from ..schema import arguments
from ..schema.spec import Spec, class_count
from .epochs import Progress
from .iterator import PipelineIterator

if TYPE_CHECKING:
    from ..frameworks.mindspore.dataset import PipelineDataset as MindSporeDataset
    from ..frameworks.torch.dataset import PipelineDataset as TorchDataset
    from .device_queue import DeviceQueue


class Plan(NamedTuple):
    """All that a pipeline is made of, less its place in the epochs.

    Other packages of this project take a pipeline apart with `plan_of`, and build one with `Pipeline(plan)`.
    """

    node: Node
    backend: Backend | None = None
    prefetch: int = 0
    input_indexs: tuple[int, ...] = ()


class NodeDataset:
    """A `Dataset` that reads a node. `Pipeline` adds the operations."""

    def __init__(self, plan: Plan) -> None:
        self._node, self._backend, self._prefetch, self.input_indexs = plan
        self._progress = Progress()
        self._init_step = 0
        self._assigned_size: int | None = None

    @property
    def spec(self) -> Spec:
        """The columns of one item, with the batch axis after `batch`."""
        return self._node.spec

    def __len__(self) -> int:
        return self._node.finite("len()")

    def __iter__(self) -> PipelineIterator:
        return self._iterator(self._node, self._progress, self._backend)

    def epoch(self, number: int) -> PipelineIterator:
        """Iterate one particular epoch. The pipeline's own count stays as it is."""
        return self._iterator(self._node, Progress(arguments.integer("The epoch", number, 0)), self._backend)

    def create_tuple_iterator(
        self,
        columns: list[str] | None = None,
        num_epochs: int = -1,
        output_numpy: bool = False,
        do_copy: bool = False,
    ) -> PipelineIterator:
        """Tuples of MindSpore tensors, unless `output_numpy` or `to` says otherwise.

        When an epoch ends, the iterator goes on to the next by itself. `do_copy` has no effect.
        """
        node = self._node if columns is None else Project(self._node, columns)
        return self._iterator(node, self._progress, self._tensors(output_numpy), num_epochs=num_epochs)

    def create_dict_iterator(
        self, num_epochs: int = -1, output_numpy: bool = False, do_copy: bool = False
    ) -> PipelineIterator:
        """As `create_tuple_iterator`, with items keyed by column name."""
        backend = self._tensors(output_numpy)
        return self._iterator(self._node, self._progress, backend, num_epochs=num_epochs, as_dict=True)

    def device_que(
        self,
        send_epoch_end: bool = True,
        create_data_info_queue: bool = False,
        queue_name: str = "",
        *,
        capacity: int = 4,
    ) -> DeviceQueue:
        """A queue that a thread keeps filled with up to `capacity` items for the backend and device.

        Where MindSpore targets Ascend or a GPU, this is MindSpore's own queue, as sink mode needs,
        until `with`, `for` or `next` shows that Python is to read it.

        There, enter `with` before you call `send`, or the first items go to the device as well; `to("numpy")` avoids
        MindSpore's queue. An error in the thread arrives after the items before it. The thread takes on JAX's
        `enable_x64` and `default_device` as they stand at `send`.
        """
        from .device_queue import DeviceQueue, parcels

        epochs = partial(parcels, self._node, self._progress, self._backend)
        host_queue = partial(DeviceQueue, epochs, queue_name, arguments.integer("capacity", capacity, 1))
        if not sink.wanted(self._backend) or self.dataset_size is None:
            return host_queue()
        from ..frameworks.mindspore.sink_queue import SinkQueue

        return SinkQueue(self, self.to_mindspore(), host_queue, send_epoch_end, create_data_info_queue, queue_name)

    def to_mindspore(self) -> MindSporeDataset:
        """The same items as a `mindspore.dataset.GeneratorDataset`, which goes on from where this pipeline is.

        An iterator's passes are successive epochs. To a sampler, an index or `split`, a `shuffle` in the pipeline keeps
        the order of epoch 0, so let the sampler shuffle. To resume, call `set_init_step` on the pipeline, the result
        or a MindSpore operation after it. Sink mode rounds the step down to a whole number of sinks.
        """
        from ..frameworks.mindspore.dataset import PipelineDataset

        # Epochs that were simply read are no steps to MindSpore, which counts those after its own operations.
        still_to_resume = self.get_init_step() == self._init_step
        converted = PipelineDataset(self._node, self._progress.epoch, self._init_step if still_to_resume else 0)
        converted.dataset_size = self._assigned_size
        return converted

    def to_torch(self) -> TorchDataset:
        """The same items as a map-style `torch.utils.data.Dataset`, which has `set_epoch`.

        The epoch advances after each complete pass in order or, once `set_epoch` has been called, only by that. For a
        batched pipeline, give the loader `batch_size=None`.

        A `shuffle` in the pipeline changes which row an index means. So it takes effect only for a loader that reads
        every row in order. Samplers, `Subset` and `random_split` get the order of epoch 0. A wrapper dataset that picks
        rows by index gets the wrong ones, with a warning. Behind a wrapper with workers, only `set_epoch` advances the
        epoch.
        """
        from ..frameworks.torch.dataset import PipelineDataset

        if self._progress.position:
            warnings.warn(
                f"to_torch() starts at the beginning of epoch {self._progress.epoch}, not {self._progress.position} "
                "steps into it: the DataLoader chooses the indices. To resume within an epoch, iterate to('torch').",
                stacklevel=2,
            )
        return PipelineDataset(self._node, self._progress.epoch)

    @property
    def dataset_size(self) -> int | None:
        """What `get_dataset_size` reports. As in MindSpore, assigning it changes the report and not the items."""
        return self._node.length if self._assigned_size is None else self._assigned_size

    @dataset_size.setter
    def dataset_size(self, size: int | None) -> None:
        self._assigned_size = None if size is None else arguments.integer("dataset_size", size, 0)

    def get_dataset_size(self) -> int:
        return len(self) if self._assigned_size is None else self._assigned_size

    def get_batch_size(self) -> int:
        return self._node.batch_size

    def get_repeat_count(self) -> int:
        return self._node.repeat_count

    def get_col_names(self) -> list[str]:
        return self._node.names

    def output_types(self) -> list[np.dtype[Any]]:
        backend = self._backend or get_backend("numpy")
        return [backend.column_dtype(column) for column in self.spec.values()]

    def output_shapes(self, estimate: bool = False) -> list[list[int]]:
        """The shape of each column, with -1 for an axis that varies. A last batch may be shorter."""
        shapes = [[axis if isinstance(axis, int) else -1 for axis in each.shape] for each in self.spec.values()]
        node = self._node
        if node.short and node.length == 1 and node.batch_axes == 1:
            rows = int(widths(node, Request.of([0]))[0])
            # A per_batch_map may have given a column some other first axis, or none.
            return [[rows, *shape[1:]] if shape and rows < shape[0] <= node.batch_size else shape for shape in shapes]
        return shapes

    def num_classes(self) -> int | None:
        """The number of classes of the label column, or None if no column declares any."""
        return class_count(self.spec)

    def reset(self) -> None:
        """Called by MindSpore after each epoch. There is nothing to rewind: every pass starts afresh."""
        self._node.on_reset()

    def get_init_step(self) -> int:
        return self._progress.epoch * (self._node.length or 0) + self._progress.position

    def set_init_step(self, init_step: int) -> None:
        """Start the next pass where `init_step` steps of training would have left off."""
        self._init_step = step = arguments.integer("init_step", init_step, 0)
        self._progress.move_to(*(divmod(step, self._node.length) if self._node.length else (0, step)))

    @property
    def children(self) -> list[NodeDataset]:
        """Empty: `SummaryCollector` walks this in search of MindSpore's own file readers."""
        return []

    def to_json(self, filename: str = "") -> dict[str, object]:
        """A description for `SummaryCollector`. It cannot be turned back into a dataset."""
        return describe(self, filename)

    def __repr__(self) -> str:
        prefetch = f".prefetch({self._prefetch})" if self._prefetch else ""
        backend = f".to({self._backend})" if self._backend else ""
        try:
            spec = repr(self.spec)
        except Exception as error:
            spec = f"no spec ({error})"
        return f"<Pipeline {self._node}{prefetch}{backend} -> {spec}>"

    def __getstate__(self) -> dict[str, Any]:
        return own_attributes(self)

    def _tensors(self, output_numpy: bool) -> Backend | None:
        return None if output_numpy else self._backend or get_backend("mindspore")

    def _iterator(self, node: Node, progress: Progress, backend: Backend | None, **options: Any) -> PipelineIterator:
        return PipelineIterator(node, progress, Converter(backend, node), self._prefetch, **options)


def plan_of(dataset: NodeDataset) -> Plan:
    return Plan(dataset._node, dataset._backend, dataset._prefetch, dataset.input_indexs)


def node_of(dataset: NodeDataset) -> Node:
    return dataset._node


def own_attributes(dataset: object) -> dict[str, Any]:
    """A dataset's attributes, less those with which MindSpore ties it to one model."""
    return {
        name: value
        for name, value in vars(dataset).items()
        if not name.startswith("__") and name not in {"_dataset_helper", "_warmup_epoch"}
    }


def describe(dataset: object, filename: str) -> dict[str, object]:
    """What `to_json` returns, and writes to `filename` if one is given."""
    description: dict[str, object] = {"op_type": type(dataset).__name__, "description": repr(dataset), "children": []}
    if filename:
        from ..host import atomic

        atomic.refuse_another_file(Path(filename), "a dataset's description", lambda start: b'"op_type":' in start)
        with atomic.replacing(Path(filename)) as file:
            file.write(json.dumps(description).encode())
    return description
