"""A pipeline as a `mindspore.dataset.Dataset`. Importing this imports MindSpore."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ...engine.node import Node
from ...host.extras import require
from ...schema import arguments
from ...schema.spec import class_count
from ..call_stack import for_mindspore_iterator, mindspore_datasets_in
from .sources import Passes, Rows, Start

_dataset: Any = require("mindspore.dataset")


class PipelineDataset(_dataset.GeneratorDataset):  # type: ignore[misc]
    """The first iterator made from this starts at the pipeline's epoch, and each later one an epoch further.

    MindSpore reads ahead, also to answer `output_shapes`. Counting the passes that it makes would
    therefore give an order that depends on timing, and shards on two machines would drift apart.

    After `set_init_step`, MindSpore skips the steps within the epoch, and this supplies the epoch.
    """

    #: All that MindSpore's private copies of this dataset share with it.
    source: Passes

    def __init__(self, node: Node, epoch: int, init_step: int = 0) -> None:
        super().__init__(Rows(node, Start(epoch, init_step), epoch), column_names=node.names, shuffle=False)
        self._has_sampler = False

    def add_sampler(self, new_sampler: object) -> None:
        """As MindSpore's. To a sampler, a `shuffle` in the pipeline keeps the order of its first epoch."""
        super().add_sampler(new_sampler)
        self._has_sampler = True

    def is_shuffled(self) -> bool:
        return self.source.node.reshuffles or bool(super().is_shuffled())

    def split(self, sizes: Sequence[float], randomize: bool = True) -> tuple[Any, ...]:
        """As MindSpore's. Its split by samplers is needed only to keep a `shuffle` from mixing the parts."""
        way = _dataset.MappableDataset if self.source.node.reshuffles else _dataset.Dataset
        return tuple(way.split(self, sizes, randomize))

    def get_init_step(self) -> int:
        start = self.source.start
        # Told the whole step, an iterator would take the epochs done off `num_epochs`, as a pipeline's does not.
        return start.steps_into_epoch if start.steps_into_epoch is not None and for_mindspore_iterator() else start.step

    def set_init_step(self, init_step: int) -> None:
        """Start the next iterator where `init_step` steps of training would have left off."""
        start = self.source.start
        start.epoch, start.step = 0, arguments.integer("init_step", init_step, 0)

    def parse_tree(self, getter_mode: bool = False) -> object:
        # MindSpore calls this on a private copy. get_dataset_size builds a tree just like an iterator's.
        node, start = self.source.node, self.source.start
        form = Rows if self._has_sampler else Passes
        if getter_mode or mindspore_datasets_in("get_dataset_size"):
            self.source = form(node, start, start.epoch)
        else:
            self.source = form(node, start, self._first_pass(start), counts=True)
        return super().parse_tree(getter_mode)

    def _first_pass(self, start: Start) -> int:
        """The epoch to read first, whatever MindSpore operations follow and whichever holds the step."""
        start.steps_into_epoch = None
        last = mindspore_datasets_in("create_ir_tree")[0]
        if not (step := last.get_init_step()):
            return start.epoch
        size = max(last.get_dataset_size(), 1)
        start.steps_into_epoch = start.step % size
        if last.get_init_step() >= size and not _dataset.config.get_fast_recovery():
            return 0  # MindSpore will read the epochs that are done, and drop them.
        repeats = [
            each.count for each in mindspore_datasets_in("parse_tree") if isinstance(each, _dataset.RepeatDataset)
        ]
        return int(step // size * math.prod(count for count in repeats if count > 0))

    def get_batch_size(self) -> int:
        return self.source.node.batch_size

    def get_repeat_count(self) -> int:
        return self.source.node.repeat_count

    def num_classes(self) -> int | None:
        return class_count(self.source.node.spec)
