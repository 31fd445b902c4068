"""`Excerpt`: which rows are left when data is cut to a size."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np

from ..engine.covering.chooser import Choice, Chooser
from ..engine.covering.content import column_hashes, combined
from ..engine.covering.numbered import choose, reading
from ..engine.node import Node
from ..errors import ArgumentError, ArgumentTypeError
from ..pipeline.dataset import node_of
from ..pipeline.pipeline import Pipeline
from ..schema import blocks
from ..schema.blocks import Array, Block
from ..schema.columns import describe
from ..schema.spec import Column, Spec, without_width
from .form import Form
from .nested.flattener import Flattener
from .nested.indexed import block_pipeline
from .nested.stream import EMPTY, StreamReader, snapshot
from .row_reader import RowReader

T = TypeVar("T")

#: Of rows that can only be iterated, so many bytes are held before those that can no longer be chosen are let go.
_HELD_BYTES = 1 << 26
_BLOCK_ROWS, _BLOCK_BYTES = 1024, 1 << 22


@dataclass(frozen=True)
class Excerpt:
    """At most `size` rows: a shuffled covering sample or, of a series, the first ones. Whole groups come to more."""

    size: int
    choice: Choice
    #: Whether the sample keeps the order that its rows have in the data.
    in_order: bool = False
    #: Whether a loader that shuffles its rows on each pass goes on doing so.
    reshuffles: bool = True

    @property
    def ordered(self) -> bool:
        return self.choice.ordered and not self.choice.group

    def positions_in(self, node: Node) -> Array:
        """Of a pipeline's rows."""
        return self._arranged(choose(self.choice, self.size, node.finite("Drawing a sample"), reading(node)))

    def positions(self, length: int, flatten: Callable[[], RowReader]) -> Array:
        """Of rows that are all in memory."""
        if self.ordered or not length:
            return np.arange(min(self.size, length))
        return self.positions_in(node_of(flatten().pipeline()))

    def positions_among(self, length: int, flatten: Callable[[Array], RowReader], labels: Array | None = None) -> Array:
        """Of rows that are made when they are asked for. `flatten` reads those of some numbers."""
        chosen = choose(self.choice, self.size, length, lambda numbers: _blocks(flatten(numbers)), labels=labels)
        return self._arranged(chosen)

    def of(self, items: Callable[[], Iterable[T]]) -> dict[int, T]:
        """Copies of rows that can only be iterated, by their positions. Only whole groups take a second pass."""
        if self.ordered:
            return dict(enumerate(snapshot(item)[0] for item in islice(items(), self.size)))
        chooser, held, count, total = Chooser(self.choice, self.size), dict[int, tuple[T, int]](), 0, 0

        def holding() -> Iterator[T]:
            nonlocal count, total
            for item in items():
                held[count] = snapshot(item)
                count, total = count + 1, total + held[count][1]
                yield item

        limit = _HELD_BYTES
        for block, spec in _blocks(reader_of(holding())):
            chooser.add(block, spec)
            if chooser.has_groups:
                held.clear()
            elif total > limit:
                seen = np.array([number for number in held if number < len(chooser)])
                for number in np.setdiff1d(seen, chooser.contenders(seen)).tolist():
                    total -= held.pop(number)[1]
                limit = total + max(total, _HELD_BYTES)
        if not count:
            return {}
        chosen = self._arranged(chooser.rows(eligible=np.array(list(held), np.int64))).tolist()
        if chooser.has_groups:
            wanted = set(chosen)
            held = {number: snapshot(item) for number, item in enumerate(items()) if number in wanted}
        return {number: held[number][0] for number in chosen if number in held}

    def rows(self, reader: RowReader) -> Pipeline:
        """Of flat columns. Batches that were each padded to a width of their own are kept whole."""
        block = self._first_rows(reader) if self.ordered else self._sampled_rows(reader)
        if not block:
            raise ArgumentError(EMPTY)
        spec, declared = {}, reader.declared
        for name, values in block.items():
            seen = describe(name, values)
            spec[name] = replace(declared.get(name, seen), shape=seen.shape, dtype=without_width(seen.dtype))
        # Not an ArrayDataset, which would refuse a class column that was padded with an ignore index.
        return block_pipeline(block, Spec(spec))

    def _arranged(self, positions: Array) -> Array:
        return np.sort(positions) if self.in_order or self.choice.ordered else positions

    def _first_rows(self, reader: RowReader) -> Block:
        pieces, count = [], 0
        for block in reader.read():
            pieces.append(block)
            count += blocks.row_count(block)
            if count >= self.size:
                break
        return _at(blocks.join_blocks(pieces), slice(self.size))

    def _sampled_rows(self, reader: RowReader) -> Block:
        # Only the end of the pass tells whether the batches differ in width, so both samples are drawn.
        batches, held, total, limit = _Batches(self), list[tuple[Array, Block]](), 0, _HELD_BYTES
        chooser: Chooser | None = None
        for block, spec in _blocks(reader, batches.offer):
            if chooser is None:
                chooser = Chooser(replace(self.choice, group=()) if reader.batch_size else self.choice, self.size)
            if not chooser.has_groups:
                held.append((np.arange(blocks.row_count(block)) + len(chooser), block))
                total += blocks.size_in_bytes(block)
            chooser.add(block, spec)
            if total > limit:
                held = [_rows_among(held, chooser.contenders(np.concatenate([each for each, _ in held])))]
                total = blocks.size_in_bytes(held[0][1])
                limit = total + max(total, _HELD_BYTES)
        if chooser is None or batches.differ_in_width:
            return _at(blocks.join_blocks(batches.chosen()), slice(self.size))
        eligible = np.concatenate([each for each, _ in held]) if held else None
        chosen = self._arranged(chooser.rows(eligible=eligible))
        numbers, block = _rows_among(_numbered(reader) if chooser.has_groups else held, chosen)
        return _at(block, np.searchsorted(numbers, chosen))


def reader_of(rows: Iterable[Any]) -> RowReader:
    """For one pass. Beneath a loader's `collate_fn`, rows may be any objects, which only their turn tells apart."""
    rest = iter(rows)
    first = list(islice(rest, 1))
    items: Iterable[Any] = chain(first, rest)
    try:
        Flattener(complete=True).flatten(first or [0])
    except (ArgumentError, ArgumentTypeError):
        items = (f"{turn:020}" for turn, _ in enumerate(items))
    return StreamReader(lambda: items, lambda _: Form())


class _Batches:
    """The full batches with the lowest tickets, and the short ones."""

    def __init__(self, excerpt: Excerpt) -> None:
        self._excerpt, self._count = excerpt, 0
        self._full: list[tuple[int, int, Block]] = []
        self._short: list[Block] = []
        self._widths: set[object] = set()

    @property
    def differ_in_width(self) -> bool:
        return len(self._widths) > 1

    def offer(self, batch: Block, batch_size: int) -> None:
        self._widths.add(tuple(column.shape[1:] for column in batch.values()))
        self._count += 1
        if blocks.row_count(batch) != batch_size:
            self._short.append(batch)
            return
        ticket = self._excerpt.choice.tickets(combined(column_hashes(column[:1]) for column in batch.values()))
        self._full = sorted([*self._full, (int(ticket[0]), self._count, batch)])[: -(-self._excerpt.size // batch_size)]

    def chosen(self) -> list[Block]:
        full = sorted(self._full, key=lambda each: each[1]) if self._excerpt.in_order else self._full
        return [*(batch for _, _, batch in full), *self._short]


def _blocks(
    reader: RowReader, on_batch: Callable[[Block, int], None] | None = None
) -> Iterator[tuple[Block, Mapping[str, Column]]]:
    """A reader's blocks, joined until they are worth a vectorised pass."""
    pieces, rows, size = list[Block](), 0, 0
    for block in reader.read():
        if on_batch and reader.batch_size:
            on_batch(block, reader.batch_size)
        pieces.append(block)
        rows, size = rows + blocks.row_count(block), size + blocks.size_in_bytes(block)
        if rows >= _BLOCK_ROWS or size >= _BLOCK_BYTES:
            yield blocks.join_blocks(pieces), reader.declared
            pieces, rows, size = [], 0, 0
    if rows:
        yield blocks.join_blocks(pieces), reader.declared


def _numbered(reader: RowReader) -> Iterator[tuple[Array, Block]]:
    start = 0
    for block in reader.read():
        yield np.arange(start, start := start + blocks.row_count(block)), block


def _rows_among(pieces: Iterable[tuple[Array, Block]], wanted: Array) -> tuple[Array, Block]:
    """The wanted rows of some numbered blocks, in their order."""
    found = [
        (numbers[slots], _at(block, slots)) for numbers, block in pieces if (slots := np.isin(numbers, wanted)).any()
    ]
    return np.concatenate([numbers for numbers, _ in found]), blocks.join_blocks([block for _, block in found])


def _at(block: Block, which: Array | slice) -> Block:
    return {name: column[which] for name, column in block.items()}
