"""Who reads a map-style dataset, and so whether an index may mean another row in each epoch.

The indices alone cannot tell: a `Subset` of the first rows, or a sampler that happens to draw 0,
asks just as a plain loader does. The loader is on the call stack, though. A forked worker inherits
that stack, and a spawned one gets a dataset that was pickled beneath it.
"""

from __future__ import annotations

from enum import Enum, auto
from typing import Any

from ...host.extras import require

data: Any = require("torch.utils.data")


class Reader(Enum):
    #: A loader that takes every row in order, straight from the dataset.
    PLAIN = auto()
    #: The same through another dataset, which may or may not care what an index means.
    WRAPPER = auto()
    #: A loader that shuffles by itself, and treats all rows alike.
    RANDOM = auto()
    #: A loader with some other sampler, or over a part of the rows.
    SELECTING = auto()
    #: No loader: `dataset[index]`.
    INDEXING = auto()


def reader_of(dataset: Any, loader: Any) -> Reader:
    if loader is None:
        return Reader.INDEXING
    sampler = _sampler(loader)
    if isinstance(sampler, data.RandomSampler) or (isinstance(sampler, data.DistributedSampler) and sampler.shuffle):
        return Reader.RANDOM
    if type(sampler) is not data.SequentialSampler or len(sampler) < len(dataset):
        return Reader.SELECTING
    if loader._dataset is dataset:
        return Reader.PLAIN
    return Reader.SELECTING if isinstance(loader._dataset, data.Subset) else Reader.WRAPPER


def workers_read_wrapper(dataset: Any, loader: Any) -> bool:
    """Whether workers take rows in order through another dataset. This asks no dataset for its length."""
    if loader is None or not loader._num_workers or type(_sampler(loader)) is not data.SequentialSampler:
        return False
    return loader._dataset is not dataset and not isinstance(loader._dataset, data.Subset)


def _sampler(loader: Any) -> Any:
    sampler = loader._index_sampler
    return sampler.sampler if type(sampler) is data.BatchSampler else sampler
