"""Whole columns of a pipeline, for writing them and for counting classes."""

from __future__ import annotations

from typing import Protocol, runtime_checkable

import numpy as np

from ..engine.node import scan
from ..engine.source import SourceNode
from ..errors import ArgumentError
from ..pipeline.dataset import node_of
from ..pipeline.pipeline import Pipeline
from ..schema import blocks
from ..schema.blocks import Array, Block
from ..schema.spec import label_name as label_name


@runtime_checkable
class KnowsLabels(Protocol):
    """A source that can give a label column without reading the images beside it."""

    def label_column(self, name: str) -> Array: ...


def whole_columns(rows: Pipeline) -> Block:
    pieces = [block for _, block in scan(node_of(rows), "write")]
    if not pieces:
        raise ArgumentError("There are no rows to write. Each split needs at least one.")
    return {name: blocks.join([piece[name] for piece in pieces]) for name in pieces[0]}


def knows_labels(rows: Pipeline) -> bool:
    node = node_of(rows)
    return isinstance(node, SourceNode) and isinstance(node.source, KnowsLabels)


def labels_of(rows: Pipeline, name: str) -> Array:
    node = node_of(rows)
    if isinstance(node, SourceNode) and isinstance(node.source, KnowsLabels):
        return node.source.label_column(name)
    return np.concatenate([block[name] for _, block in scan(node, "Counting classes")] or [np.empty(0, int)])
