"""One epoch of a node as a stream of items."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat

import numpy as np

from ..schema import blocks
from ..schema.blocks import Array
from .late_scaling import put_off_scaling
from .node import EarlyEnd, Node
from .request import Receipt, Request

#: Column names, one array for each, and what to call when the consumer takes the item.
Item = tuple[Sequence[str], tuple[Array, ...], Sequence[Receipt]]

# Large enough to spread the cost of a read, small enough that its memory is reused and stays in cache.
_BYTES_PER_READ = 1 << 21
_ITEMS_PER_READ = 1024


def read_epoch(node: Node, epoch: int, start: int = 0) -> Iterator[Item]:
    """The items from `start` on. A pure node is read several items at a time, the first read being one."""
    return chain.from_iterable(_reads(node, epoch, start))


def _reads(node: Node, epoch: int, start: int) -> Iterator[Iterator[Item]]:
    end = sys.maxsize if node.length is None else node.length
    step, most = 1, _ITEMS_PER_READ if node.pure else 1
    node, scalers = put_off_scaling(node) if node.pure else (node, {})
    while start < end:
        request = Request.of(np.arange(start, min(start + step, end)), epoch)
        try:
            block = node.read(request)
        except EarlyEnd:
            return
        except Exception:
            if step == 1:
                raise
            # The items before the bad one must still arrive first.
            step = most = 1
            continue
        columns: dict[str, Iterable[Array]] = {name: blocks.unpack(column) for name, column in block.items()}
        for name, scale in scalers.items():
            columns[name] = map(scale, columns[name])
        yield zip(repeat(tuple(block)), zip(*columns.values(), strict=True), repeat(request.receipts))
        start += step
        if step < most:
            most = min(most, max(step, node.elements_that_fit(_BYTES_PER_READ, block, step)))
            step = min(4 * step, most)
        # Freed before the next read, which then gets the same memory while it is still in the cache.
        del block, columns
