"""A table that was parsed in chunks, as a pipeline."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..engine.source import BuiltinSource
from ..host.lazy_arrow import pa
from ..pipeline.arrays import read_rows
from ..pipeline.pipeline import Pipeline
from ..schema import blocks, exact
from ..schema.blocks import Array, Block
from ..schema.spec import Column, Spec
from .one_reading import Held, is_one_reading


class LongTexts(NamedTuple):
    """Texts that become NumPy's only when read, since that gives each four bytes for each character of the longest."""

    #: An Arrow array, or a NumPy array of Python's strings.
    values: Any
    #: None if a few are so long that only the rows that are read together are padded alike.
    dtype: np.dtype[Any] | None

    def take(self, indices: Array) -> Array:
        texts: Array = np.asarray(self.values.take(indices))
        return exact.texts(texts.tolist()) if self.dtype is None else texts.astype(self.dtype)


class ChunkedColumn(NamedTuple):
    column: Column
    chunks: Sequence[Held[Array | LongTexts]]

    def mapped(self, change: Callable[[Any], Array], column: Column) -> ChunkedColumn:
        return ChunkedColumn(column, [partial(lambda chunk: change(chunk()), chunk) for chunk in self.chunks])


def chunked_rows(columns: Mapping[str, ChunkedColumn], counts: Sequence[int]) -> Pipeline:
    """`counts` are the rows of each chunk. Within `one_reading` one chunk at a time is in memory, and otherwise all."""
    if not is_one_reading():
        columns, counts = {name: _joined(each) for name, each in columns.items()}, [sum(counts)]
    return Pipeline(_ChunkedSource(columns, counts))


def _joined(column: ChunkedColumn) -> ChunkedColumn:
    chunks: list[Any] = [chunk() for chunk in column.chunks]
    whole = chunks[0]
    if len(chunks) > 1 and isinstance(whole, LongTexts):
        join = np.concatenate if isinstance(whole.values, np.ndarray) else pa.concat_arrays
        whole = whole._replace(values=join([chunk.values for chunk in chunks]))
    elif len(chunks) > 1:
        whole = blocks.join(chunks)
    return ChunkedColumn(column.column, [lambda: whole])


class _ChunkedSource(BuiltinSource):
    def __init__(self, columns: Mapping[str, ChunkedColumn], counts: Sequence[int]) -> None:
        self.spec = Spec({name: each.column for name, each in columns.items()})
        self._columns, self._starts = columns, np.cumsum([0, *counts])
        self._loaded: tuple[int, dict[str, Array | LongTexts]] = -1, {}

    def __len__(self) -> int:
        return int(self._starts[-1])

    def read(self, indices: Array) -> Block:
        if len(self._starts) == 2 or not len(indices):
            return self._read_in(0, indices)
        owners = np.searchsorted(self._starts, indices, "right") - 1
        if (owners == owners[0]).all():
            return self._read_in(int(owners[0]), indices)
        joined = blocks.join_blocks([self._read_in(each, indices[owners == each]) for each in np.unique(owners)])
        return read_rows(joined, self.spec, np.argsort(np.argsort(owners, kind="stable")))

    def _read_in(self, number: int, indices: Array) -> Block:
        if self._loaded[0] != number:
            self._loaded = number, {name: each.chunks[number]() for name, each in self._columns.items()}
        chunk, own = self._loaded[1], indices - self._starts[number]
        arrays = read_rows({name: c for name, c in chunk.items() if isinstance(c, np.ndarray)}, self.spec, own)
        return {name: arrays[name] if name in arrays else values.take(own) for name, values in chunk.items()}
