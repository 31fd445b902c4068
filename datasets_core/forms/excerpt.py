"""`Excerpt`: which rows are left when data is cut to a size."""

from __future__ import annotations

import heapq
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Generic, TypeVar

import numpy as np

from ..engine.groups import whole_groups
from ..errors import ArgumentError
from ..pipeline.pipeline import Pipeline
from ..randomness import hashing
from ..randomness.permutation import permute
from ..schema import blocks
from ..schema.blocks import Array, Block
from ..schema.columns import describe
from ..schema.spec import Spec, without_width
from .nested.indexed import block_pipeline
from .nested.stream import EMPTY
from .row_reader import RowReader

T = TypeVar("T")


@dataclass(frozen=True)
class Excerpt:
    """At most `size` rows: a shuffled sample that `seed` picks or, if the rows are `ordered`, the first ones."""

    size: int
    seed: int = 0
    ordered: bool = False
    #: Whether the sample keeps the order that its rows have in the data.
    in_order: bool = False
    #: In place of a sample: the positions of the rows, in the order in which the data is read.
    chosen: tuple[int, ...] | None = None

    def in_groups(self, reader: RowReader, columns: Sequence[str]) -> Excerpt:
        """An excerpt of whole groups, which `columns` name. Of batches it is this one, since they stay whole."""
        pieces = [{name: block[name] for name in columns if name in block} for block in reader.blocks()]
        keys = blocks.join_blocks(pieces)
        if reader.batch_size or len(keys) < len(columns):
            return self
        chosen = whole_groups(list(keys.values()), self.size, self._key)
        chosen = chosen if self.in_order else chosen[permute(np.arange(len(chosen)), len(chosen), self._key)]
        return replace(self, size=len(chosen), chosen=tuple(chosen.tolist()))

    def positions(self, length: int) -> Array:
        """Of rows that can be read by number."""
        if self.chosen is not None:
            return np.array(self.chosen, np.int64)
        first = np.arange(min(self.size, length))
        if self.ordered or not length:
            return first
        sample = permute(first, length, self._key).astype(np.int64)
        return np.sort(sample) if self.in_order else sample

    def of(self, items: Iterable[T]) -> list[T]:
        """Of rows that can only be iterated."""
        if self.ordered:
            return list(islice(items, self.size))
        if self.chosen is not None:
            wanted = set(self.chosen)
            found = {position: item for position, item in enumerate(items) if position in wanted}
            return [found[position] for position in self.chosen if position in found]
        sample: _Reservoir[T] = _Reservoir(self.size, self._key, self.in_order)
        for item in items:
            sample.offer(item)
        return sample.items()

    def rows(self, reader: RowReader) -> Pipeline:
        """Of flat columns. Batches that were each padded to a width of their own are kept whole."""
        block = self._first_rows(reader) if self.ordered else self._sampled_rows(reader)
        if not block:
            raise ArgumentError(EMPTY)
        block = {name: column[: self.size] for name, column in block.items()}
        spec, declared = {}, reader.declared
        for name, values in block.items():
            seen = describe(name, values)
            spec[name] = replace(declared.get(name, seen), shape=seen.shape, dtype=without_width(seen.dtype))
        # Not an ArrayDataset, which would refuse a class column that was padded with an ignore index.
        return block_pipeline(block, Spec(spec))

    @property
    def _key(self) -> int:
        return hashing.key("excerpt", self.seed)

    def _first_rows(self, reader: RowReader) -> Block:
        pieces, count = [], 0
        for block in reader.read():
            pieces.append(block)
            count += blocks.row_count(block)
            if count >= self.size:
                break
        return blocks.join_blocks(pieces)

    def _sampled_rows(self, reader: RowReader) -> Block:
        if self.chosen is not None:
            return blocks.join_blocks(self.of(_single_rows(reader)))
        # Only the end of the pass tells whether the batches differ in width, so both samples are drawn.
        rows: _Reservoir[Block] = _Reservoir(self.size, self._key, self.in_order)
        batches: _Reservoir[Block] = _Reservoir(-(-self.size // (reader.batch_size or 1)), self._key, self.in_order)
        short, widths = [], set()
        for block in reader.read():
            for slot in range(blocks.row_count(block)):
                if rows.wants_next():
                    rows.keep({name: blocks.detach(column[slot : slot + 1]) for name, column in block.items()})
            if reader.batch_size:
                widths.add(tuple(column.shape[1:] for column in block.values()))
                if blocks.row_count(block) == reader.batch_size:
                    batches.offer(block)
                else:
                    short.append(block)
        return blocks.join_blocks([*batches.items(), *short] if len(widths) > 1 else rows.items())


def _single_rows(reader: RowReader) -> Iterator[Block]:
    for block in reader.read():
        for slot in range(blocks.row_count(block)):
            yield {name: blocks.detach(column[slot : slot + 1]) for name, column in block.items()}


class _Reservoir(Generic[T]):
    """Each item draws a random ticket, and the `size` items with the highest tickets stay."""

    def __init__(self, size: int, seed: int, in_order: bool) -> None:
        self._size, self._draw, self._in_order = size, random.Random(seed).random, in_order
        self._heap: list[tuple[tuple[float, int], T]] = []
        self._ticket = (0.0, 0)

    def wants_next(self) -> bool:
        self._ticket = (self._draw(), self._ticket[1] + 1)
        return len(self._heap) < self._size or self._ticket > self._heap[0][0]

    def keep(self, item: T) -> None:
        push = heapq.heappush if len(self._heap) < self._size else heapq.heapreplace
        push(self._heap, (self._ticket, item))

    def offer(self, item: T) -> None:
        if self.wants_next():
            self.keep(item)

    def items(self) -> list[T]:
        """By their tickets, or `in_order` as they came."""
        kept = sorted(self._heap, key=lambda each: each[0][1]) if self._in_order else sorted(self._heap, reverse=True)
        return [item for _, item in kept]
