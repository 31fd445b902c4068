"""Rows or batches that can only be iterated."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ...errors import ArgumentError
from ...host import settings
from ...pipeline.arrays import ArrayDataset
from ...pipeline.pipeline import Pipeline
from ...schema import blocks
from ...schema.blocks import Block
from ...schema.missing import NO_CLASS
from ...schema.spec import Column
from ..form import Form
from ..row_reader import RowReader, batched
from .flattener import Batching, Flattener
from .images import is_picture
from .leaf import Leaf
from .structure import Record, Repeated, Structure, walk

__all__ = ["EMPTY", "Batching", "Classes", "StreamReader"]

#: Class names by column.
Classes = Mapping[str, Sequence[str]]

EMPTY = "The dataset is empty, so its columns cannot be learnt."

_ROWS_IN_BLOCK, _BYTES_IN_BLOCK = 256, 1 << 23
# How far to read on before the first block, in search of a value for a field that so far was None or an empty list.
_BYTES_LOOKED_AHEAD = 1 << 26
# About what Python needs for any one value, which matters for an endless stream of scalars.
_BYTES_OF_A_VALUE = 256


class StreamReader(RowReader):
    """`items` opens the data, and `describe` gives the form for its rows. `classes` may name those of some columns."""

    def __init__(
        self,
        items: Callable[[], Iterable[Any]],
        describe: Callable[[Structure], Form],
        *,
        batching: Batching | None = None,
        length: int | None = None,
        classes: Callable[[Structure], Classes] | None = None,
    ) -> None:
        self._items, self._describe, self._batching = items, describe, batching
        self._length, self._classes = length, classes
        self._flattener = Flattener(complete=False, batching=batching)
        self._unlabelled: set[str] = set()

    @property
    def form(self) -> Form:
        if not self._flattener.spec:
            raise ArgumentError(EMPTY)
        return self._describe(self._flattener.structure)

    @property
    def declared(self) -> dict[str, Column]:
        spec = dict(self._flattener.spec)
        for name, names in self._labels.items():
            missing = NO_CLASS if spec[name].missing is None and name in self._unlabelled else spec[name].missing
            spec[name] = replace(spec[name], classes=tuple(names), missing=missing)
        return {name: each for name, each in spec.items() if each.classes or each.variable or each.missing is not None}

    @property
    def batch_size(self) -> int | None:
        """None too where a batch is a list of rows that were never stacked: batching those would pad them."""
        if self._batching is None:
            return None
        nodes = walk(self._flattener.structure.root) if self._flattener.spec else ()
        lists = [node.item for node in nodes if isinstance(node, Repeated) and node.batch]
        return self._batching.size if all(isinstance(item, Leaf) and item.single for item in lists) else None

    @property
    def length(self) -> int | None:
        return self._length

    def read(self) -> Iterator[Block]:
        items = map(snapshot, self._items())
        if self._batching:
            groups: Iterator[list[Any]] = ([batch] for batch, _ in items)
        else:
            groups = _groups(items)
        for group in groups:
            yield {name: blocks.tidy(column) for name, column in self._flatten(group).items()}

    def pipeline(self) -> Pipeline:
        if self._batching:
            pieces = _within_limit((block, blocks.size_in_bytes(block) + _BYTES_OF_A_VALUE) for block in self.read())
            block = blocks.join_blocks(pieces)
        else:
            self._flattener = Flattener(complete=True)
            block = self._flatten(kept(self._items()))
        missing = {name: column.missing for name, column in self.declared.items()}
        return batched(ArrayDataset(block, classes=self._labels, missing=missing), self.batch_size)

    def _flatten(self, items: Sequence[Any]) -> Block:
        block = self._flattener.flatten(items)
        for name in self._labels.keys() - self._unlabelled:
            if np.any(blocks.apply(lambda labels: np.asarray(NO_CLASS in labels), block[name])):
                self._unlabelled.add(name)
        return block

    @cached_property
    def _labels(self) -> Classes:
        spec, classes = self._flattener.spec, self._classes(self._flattener.structure) if self._classes else {}
        return {name: names for name, names in classes.items() if name in spec and spec[name].dtype.kind in "iu"}


def kept(rows: Iterable[Any]) -> list[Any]:
    """Copies of all the rows, unless they need more memory than the settings allow."""
    return _within_limit(map(snapshot, rows))


def snapshot(value: Any, depth: int = 64) -> tuple[Any, int]:
    """A copy of a row, since a generator may fill the same dict or array again, and about its size in bytes."""
    if value is None or isinstance(value, int | float) or not depth:
        return value, _BYTES_OF_A_VALUE
    if isinstance(value, str | bytes | bytearray):
        return value[:], _BYTES_OF_A_VALUE + len(value)
    if isinstance(value, Mapping | list | tuple):
        pairs = [snapshot(item, depth - 1) for item in (value.values() if isinstance(value, Mapping) else value)]
        items, size = [item for item, _ in pairs], sum(size for _, size in pairs) or _BYTES_OF_A_VALUE
        if isinstance(value, Mapping):
            return dict(zip(value, items, strict=True)), size
        return items if isinstance(value, list) else getattr(value, "_make", tuple)(items), size
    if isinstance(value, np.ndarray):
        value = value.copy()
    elif hasattr(value, "detach") and hasattr(value, "clone"):
        value = value.detach().clone()
    elif is_picture(type(value)):
        return value.copy(), _BYTES_OF_A_VALUE + value.width * value.height * len(value.getbands())
    return value, _BYTES_OF_A_VALUE + int(getattr(value, "nbytes", 0))


def _groups(rows: Iterator[tuple[Any, int]]) -> Iterator[list[Any]]:
    """Rows for one block at a time. The first block grows until it has shown the type of every field.

    It also grows while a key seems rare, which more rows may show to be a field.
    """
    group, size = [], 0
    most_rows, most_bytes, first = _ROWS_IN_BLOCK, _BYTES_IN_BLOCK, True
    for row, row_size in rows:
        group.append(row)
        size += row_size
        if len(group) < most_rows and size < most_bytes:
            continue
        if first and size < _BYTES_LOOKED_AHEAD and _is_in_doubt(group):
            most_rows, most_bytes = 2 * len(group), 2 * size
            continue
        yield group
        group, size = [], 0
        most_rows, most_bytes, first = _ROWS_IN_BLOCK, _BYTES_IN_BLOCK, False
    if group:
        yield group


def _is_in_doubt(rows: list[Any]) -> bool:
    trial = Flattener(complete=False)
    trial.flatten(rows)
    nodes = list(walk(trial.structure.root))
    untyped = any(isinstance(node, Leaf) and node.holds == "nothing" for node in nodes)
    return untyped or any(isinstance(node, Record) and node.entries for node in nodes)


def _within_limit(sized: Iterable[tuple[Any, int]]) -> list[Any]:
    items, total, limit = [], 0, settings.max_bytes()
    for item, size in sized:
        items.append(item)
        total += size
        if total > limit:
            raise ArgumentError(
                f"The dataset needs more than {limit:,} bytes of memory. "
                "Wrap a part of it, or raise DATASETS_CORE_MAX_BYTES."
            )
    if not items:
        raise ArgumentError(EMPTY)
    return items
