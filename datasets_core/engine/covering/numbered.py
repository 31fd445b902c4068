"""Choosing among rows that can be read by number, without reading all of them where that would cost too much."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np

from ...host import progress
from ...randomness.permutation import permute
from ...schema import blocks
from ...schema.blocks import Array, Block
from ...schema.spec import Column
from ..corners import Corner
from ..node import Node
from ..request import Request
from .chooser import Choice, Chooser, lowest
from .content import column_hashes
from .draws import rows_by_class

#: Gives the rows of some ascending numbers in blocks, each with what is known of its columns.
Read = Callable[[Array], Iterable[tuple[Block, Mapping[str, Column]]]]

#: Of rows that hold arrays, so many bytes are looked at. But at least so many rows, and four times the sample.
_MOST_BYTES, _LEAST_ROWS = 1 << 28, 2000
_ROWS_PROBED = 8
_BLOCK_ROWS, _BLOCK_BYTES = 1 << 16, 1 << 24


def choose(
    choice: Choice, count: int, length: int, read: Read, more: Mapping[Corner, Array] = {}, labels: Array | None = None
) -> Array:
    """The numbers of a covering sample's rows, shuffled, or the first ones if they are a series.

    Args:
        choice: How to choose.
        count: The rows that are wanted.
        length: The rows that there are.
        read: Reads some of them.
        more: Corners that the rows do not show, each with all the rows that have it.
        labels: Every row's class, if that can be had without reading it.
    """
    if choice.ordered and not choice.group:
        return np.arange(min(count, length))
    if count >= length:
        return permute(np.arange(length), length, choice.seed % 2**32).astype(np.int64) if length else np.arange(0)
    probed = np.unique(np.linspace(0, length - 1, _ROWS_PROBED).astype(np.int64))
    first, again = (blocks.join_blocks([block for block, _ in read(probed)]) for _ in range(2))
    # A column that is augmented at random would give another sample each time.
    unsteady = {name for name in first if not np.array_equal(column_hashes(first[name]), column_hashes(again[name]))}
    numbers, most = np.arange(length), max(_LEAST_ROWS, 4 * count, _MOST_BYTES * len(probed) // _array_bytes(first))
    if length > most and not choice.group:
        numbers = _some(choice.tickets(numbers), most, more, labels)
        more = {corner: np.flatnonzero(np.isin(numbers, rows)) for corner, rows in more.items()}
    chooser = Chooser(choice, count)
    with progress.bar("Choosing rows", "row", len(numbers)) as advance:
        for block, spec in read(numbers):
            own = numbers[len(chooser) : len(chooser) + blocks.row_count(block)]
            steady = {name: column for name, column in block.items() if name not in unsteady}
            chooser.add(steady, spec, own if unsteady else None)
            advance(len(own))
    chosen: Array = numbers[chooser.rows(more)]
    return chosen


def reading(node: Node) -> Read:
    """Of a node's first epoch. Each column costs a fixed time in each block, so they are larger than `scan`'s."""

    def read(numbers: Array) -> Iterator[tuple[Block, Mapping[str, Column]]]:
        start, step = 0, _ROWS_PROBED
        while start < len(numbers):
            block = node.read(Request.of(numbers[start : start + step]))
            yield block, node.spec
            start += step
            # Texts that came each by itself may be padded to the longest in the next block.
            widest = sum(max(row.nbytes for row in each) for each in block.values() if blocks.is_ragged(each))
            fitting = min(node.elements_that_fit(_BLOCK_BYTES, block, step), _BLOCK_BYTES // max(widest, 1))
            step = max(1, min(64 * step, _BLOCK_ROWS, fitting))

    return read


def _array_bytes(block: Block) -> int:
    return max(1, blocks.size_in_bytes({name: column for name, column in block.items() if np.ndim(column[0])}))


def _some(tickets: Array, count: int, more: Mapping[Corner, Array], labels: Array | None) -> Array:
    """The rows to look at, ascending: a draw by position, and a few with each of `more`."""
    classes = np.zeros(len(tickets), np.int64) if labels is None else np.unique(labels, return_inverse=True)[1]
    holders = [lowest(tickets, rows) for rows in more.values()]
    numbers: Array = np.unique(np.concatenate([rows_by_class(tickets, classes, count, {}), *holders]))
    return numbers
