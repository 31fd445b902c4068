"""Rows that can be read by number."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ...engine.node import name_rows
from ...engine.request import Request
from ...engine.source import SourceNode
from ...errors import ArgumentError, OperationError
from ...pipeline.arrays import read_rows
from ...pipeline.dataset import Plan
from ...pipeline.pipeline import Pipeline
from ...schema import blocks
from ...schema.blocks import Array, Block
from ...schema.missing import missing_in
from ...schema.spec import Spec, without_width
from ...schema.tensors import to_numpy
from ..form import Form
from .flattener import Flattener
from .leaf import Leaf
from .ledger import changed
from .stream import EMPTY, Classes, StreamReader, kept, snapshot
from .structure import Positions, Record, Structure, children_of

_ROWS_PROBED = 32


class IndexedSource:
    """Saved iterator states hold this class's name."""

    def __init__(self, spec: Spec, length: int, read: Callable[[Array], Block]) -> None:
        self.spec, self._length, self._read = spec, length, read

    def __len__(self) -> int:
        return self._length

    def read(self, indices: Array) -> Block:
        return self._read(indices)


class IndexedIntake(StreamReader):
    """Rows that may be costly to make, and so are read only when they are wanted."""

    def __init__(
        self,
        rows: Any,
        describe: Callable[[Structure], Form],
        classes: Callable[[Structure], Classes] | None = None,
    ) -> None:
        super().__init__(lambda: (rows[i] for i in range(len(rows))), describe, length=len(rows), classes=classes)
        self._rows = rows

    def pipeline(self) -> Pipeline:
        length = len(self._rows)
        if not length:
            raise ArgumentError(EMPTY)
        count = min(length, _ROWS_PROBED)
        self._flatten(kept(self._rows[number * length // count] for number in range(count)))
        reader = _OnDemand(self._rows, self._flattener)
        return _pipeline(IndexedSource(Spec(self._flattener.spec | self.declared), length, reader))


def list_pipeline(rows: Sequence[Any]) -> tuple[Structure, Pipeline]:
    """Rows that are all in memory, so that all can be looked at. Their arrays are not copied."""
    if not rows:
        raise ArgumentError(EMPTY)
    flattener = Flattener(complete=True)
    block = flattener.flatten(rows)
    return flattener.structure, block_pipeline(block, Spec(flattener.spec))


def block_pipeline(block: Block, spec: Spec) -> Pipeline:
    """The rows of a block, whose spec is taken on trust."""
    return _pipeline(IndexedSource(spec, blocks.row_count(block), _InMemory(block, spec)))


class _InMemory:
    def __init__(self, block: Block, spec: Spec) -> None:
        self._block, self._spec = block, spec

    def __call__(self, indices: Array) -> Block:
        return read_rows(self._block, self._spec, indices)


class _OnDemand:
    def __init__(self, rows: Any, flattener: Flattener) -> None:
        self._rows, self._flattener = rows, flattener
        root = flattener.structure.root
        self._flat = isinstance(root, Record | Positions) and all(isinstance(item, Leaf) for item in children_of(root))
        self._unmarked = [name for name, column in flattener.spec.items() if column.missing is None]

    def __call__(self, indices: Array) -> Block:
        rows = [snapshot(self._rows[index])[0] for index in indices.tolist()]
        return self._plain(rows) or self._nested(rows)

    def _plain(self, rows: list[Any]) -> Block | None:
        """The quick way for the usual rows: flat, of numbers and arrays, and of the very types that were probed."""
        root, spec = self._flattener.structure.root, self._flattener.spec
        if not self._flat or not rows:
            return None
        if isinstance(root, Record):
            if any(type(row) is not dict or tuple(row) != root.keys for row in rows):
                return None
            rows = [tuple(row.values()) for row in rows]
        if any(not isinstance(row, tuple | list) or len(row) != len(spec) for row in rows):
            return None
        block = {}
        for (name, column), cells in zip(spec.items(), zip(*rows, strict=True), strict=True):
            if not all(isinstance(cell, int | float) or hasattr(cell, "dtype") for cell in cells):
                return None
            arrays = [to_numpy(cell) for cell in cells]
            if any(array.dtype != column.dtype or array.ndim != len(column.shape) for array in arrays):
                return None
            block[name] = blocks.pack(arrays)
        return block

    def _nested(self, rows: list[Any]) -> Block:
        block = self._flattener.flatten(rows)
        for name in self._unmarked:
            # The pipeline's spec is settled, so nothing would tell a new marker from a value.
            marker = self._flattener.spec[name].missing
            if marker is not None and any(missing_in(row, marker).any() for row in blocks.unpack(block[name])):
                raise changed(name, "is missing")
        return {name: blocks.tidy(column) for name, column in block.items()}


class _AnyLengths(SourceNode):
    """Lets through a rare row of a length that none of the probed ones had, for `padded_batch` to pad."""

    def fetch(self, request: Request) -> Block:
        try:
            block = self.source.read(request.positions)
            return {name: self._typed(name, column) for name, column in block.items()}
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
            raise OperationError(f"Reading {name_rows(request.positions)} of {self.label} failed: {problem}") from error

    def _typed(self, name: str, column: Array) -> Array:
        wanted = self.spec[name]
        for values in column if blocks.is_ragged(column) else [column]:
            if values.size and without_width(values.dtype) != wanted.dtype:
                raise TypeError(
                    f"column {name!r} is {values.dtype}, but other rows are {wanted.dtype}. Give it one type."
                )
        return blocks.ragged(blocks.unpack(column)) if wanted.variable else column


def _pipeline(source: IndexedSource) -> Pipeline:
    return Pipeline(Plan(_AnyLengths(source)))
