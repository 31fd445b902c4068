"""Rows that are built from flat columns when they are asked for."""

from __future__ import annotations

from collections.abc import Sequence
from operator import index as as_integer
from typing import Any

import numpy as np

from ...pipeline.pipeline import Pipeline
from ...schema import blocks
from ...schema.blocks import Array
from ...schema.missing import NO_CLASS
from ...schema.tensors import to_numpy
from ..row_reader import all_rows, row_spec
from .leaf import Leaf
from .structure import Maybe, Node, Record, Repeated, Structure
from .tensors import to_library


class BuiltRows:
    """Each row is new, so that a transform may change it in place."""

    def __init__(self, row: Structure, pipeline: Pipeline) -> None:
        self._row, self._block, self._spec = row, all_rows(pipeline), row_spec(pipeline)

    def __len__(self) -> int:
        return blocks.row_count(self._block)

    def __getitem__(self, index: int) -> Any:
        slot = range(len(self))[as_integer(index)]
        return self._row.build({name: column[slot : slot + 1] for name, column in self._block.items()}, self._spec)[0]

    def all(self) -> list[Any]:
        return self._row.build(self._block, self._spec)

    def column(self, name: str) -> Array:
        return self._block[name]

    @property
    def differ_in_shape(self) -> bool:
        return any(len({row.shape for row in each}) > 1 for each in self._block.values() if blocks.is_ragged(each))

    def holds_labels(self, name: str, count: int) -> bool:
        """Whether a column has a single integer in each row, and none is beyond `count` classes."""
        column = self._block.get(name, np.empty(0))
        return column.ndim == 1 and column.dtype.kind in "iu" and bool(((column >= NO_CLASS) & (column < count)).all())


def collate(node: Node, rows: Sequence[Any]) -> Any:
    """One batch, nested as the batches from which `node` was learnt."""
    if isinstance(node, Repeated):
        return node.of(list(rows))
    if isinstance(node, Maybe):
        return collate(node.item, rows)
    if isinstance(node, Leaf):
        return to_library(node.holds, _padded([to_numpy(row) for row in rows]))  # type: ignore[arg-type]
    keys: Sequence[Any] = node.keys if isinstance(node, Record) else range(len(node.items))
    return node.of(tuple(collate(item, [row[key] for row in rows]) for key, item in zip(keys, node.items, strict=True)))


def _padded(rows: list[Array]) -> Array:
    shape = np.max([row.shape for row in rows], axis=0)
    return np.array([np.pad(row, [(0, n) for n in shape - row.shape]) if row.ndim else row for row in rows])
