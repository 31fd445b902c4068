"""`RowReader`: data on its way in, as flat columns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..engine.node import scan
from ..engine.operations.batch import Batch
from ..engine.request import Request
from ..pipeline.dataset import node_of
from ..pipeline.pipeline import Pipeline
from ..schema import blocks
from ..schema.blocks import Array, Block
from ..schema.spec import Column
from .form import Form


class RowReader(ABC):
    """One reading of some data, by `blocks` or by `pipeline`. Nothing is read until one of them is called.

    `form`, `declared` and `batch_size` are valid once a block has been read. Where rows arrive one by one, a later
    row may add to the first two: a first missing value, say. The names and types of the columns never change.
    """

    #: After the pass: whether every batch was full. False for data that is not batched.
    drop_remainder = True

    @property
    @abstractmethod
    def form(self) -> Form: ...

    @property
    @abstractmethod
    def declared(self) -> dict[str, Column]:
        """One row's `Column`, for the columns that declare classes, variable axes or a missing value, or for all."""

    @property
    @abstractmethod
    def batch_size(self) -> int | None:
        """The size of the batches, or None if the data yields rows."""

    @property
    @abstractmethod
    def length(self) -> int | None:
        """The number of rows, or None if only a pass can tell."""

    @abstractmethod
    def pipeline(self) -> Pipeline:
        """All the data as a pipeline, batched as it was."""

    @abstractmethod
    def read(self) -> Iterator[Block]:
        """One pass, as blocks of rows: one for each batch, if there are batches."""

    def blocks(self) -> Iterator[Block]:
        """One pass in bounded memory, as blocks of rows in which a column of single values is always dense."""
        for block in self.read():
            self.drop_remainder &= blocks.row_count(block) == self.batch_size
            if blocks.row_count(block):
                yield from _with_dense_text(block)


class ColumnReader(RowReader):
    """Data that is held column by column. `convert` gives its form and its pipeline."""

    def __init__(self, convert: Callable[[], tuple[Form, Pipeline]], length: int | None = None) -> None:
        self._convert, self._length = convert, length

    @cached_property
    def _converted(self) -> tuple[Form, Pipeline]:
        return self._convert()

    @property
    def form(self) -> Form:
        return self._converted[0]

    @cached_property
    def declared(self) -> dict[str, Column]:
        return {} if node_of(self.pipeline()).length == 0 else row_spec(self.pipeline())

    @property
    def batch_size(self) -> int | None:
        node = node_of(self.pipeline())
        return node.batch_size if node.batch_axes else None

    @property
    def length(self) -> int | None:
        if self._length is not None:
            return self._length
        node = node_of(self.pipeline())
        if not node.batch_axes or node.length is None:
            return node.length
        if not node.short:
            return node.length * node.batch_size
        return node.child.length if isinstance(node, Batch) else None

    def pipeline(self) -> Pipeline:
        return self._converted[1]

    def read(self) -> Iterator[Block]:
        return read_pipeline(self.pipeline())


def row_spec(pipeline: Pipeline) -> dict[str, Column]:
    """A pipeline's columns, less the batch axis."""
    if not node_of(pipeline).batch_axes:
        return dict(pipeline.spec)
    return {name: replace(column, shape=column.shape[1:]) for name, column in pipeline.spec.items()}


def read_pipeline(pipeline: Pipeline) -> Iterator[Block]:
    """Epoch 0 as blocks of rows, one for each batch if there are batches. The pipeline does not advance."""
    node = node_of(pipeline)
    for _, block in scan(node, "Reading every row"):
        if node.batch_axes:
            yield from (dict(zip(block, batch, strict=True)) for batch in blocks.elements(block))
        else:
            yield block


def all_rows(pipeline: Pipeline) -> Block:
    """Epoch 0 as one block of rows."""
    node = node_of(pipeline)
    length = node.finite("Reading every row")
    if not length:
        return {name: _no_rows(column) for name, column in row_spec(pipeline).items()}
    if not node.batch_axes:
        return node.read(Request.of(np.arange(length)))
    return blocks.join_blocks(list(read_pipeline(pipeline)))


def batched(pipeline: Pipeline, batch_size: int | None, drop_remainder: bool = False) -> Pipeline:
    """The pipeline in batches, unless it has them already or there is no `batch_size`."""
    if batch_size is None or node_of(pipeline).batch_axes:
        return pipeline
    return pipeline.padded_batch(batch_size, drop_remainder)


def _no_rows(column: Column) -> Array:
    return np.empty((0, *(axis if isinstance(axis, int) else 0 for axis in column.shape)), column.dtype)


def _with_dense_text(block: Block) -> Iterator[Block]:
    """The block, halved until the few long texts that keep a column ragged have little company."""
    loose = [name for name, column in block.items() if _ragged_text(column)]
    block = block | {name: blocks.tidy(block[name]) for name in loose}
    if not any(blocks.is_ragged(block[name]) for name in loose):
        yield block
        return
    middle = blocks.row_count(block) // 2
    for half in (slice(middle), slice(middle, None)):
        yield from _with_dense_text({name: column[half] for name, column in block.items()})


def _ragged_text(column: Array) -> bool:
    return blocks.is_ragged(column) and column[0].ndim == 0 and column[0].dtype.kind in "SU"
