"""`Windows`: a series that is longer than a sample, cut into runs of rows that are each checked as the first is."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from ...forms.form import Form
from ...forms.row_reader import RowReader
from ...pipeline.pipeline import Pipeline
from ...schema import blocks
from ...schema.blocks import Array, Block
from ...schema.spec import Column
from ..base import sample as sampling
from ..base.sample import Sample

# A window of large rows ends at this size.
_MOST_BYTES = 50_000_000
# The last window reaches back until it has this share of a whole one. A few rows do not show a clock's usual step.
_LEAST_PART = 0.1


class Windows:
    """Takes the blocks of a series in order, and gives each window to `visit` once it is whole.

    A window starts with the last row of the one before, so that every step from row to row lies in one.
    """

    def __init__(self, reader: RowReader, visit: Callable[[Sample], None]) -> None:
        self._reader, self._visit = reader, visit
        self._held: list[Block] = []
        self._previous: Block = {}
        self._rows = self._bytes = self._end = 0

    def add(self, block: Block, row_numbers: Array) -> None:
        bytes_per_row = max(blocks.size_in_bytes(block) // len(row_numbers), 1)
        while rows := blocks.row_count(block):
            if self._room(bytes_per_row) < 1:
                self._flush()
            count = min(rows, max(self._room(bytes_per_row), 1))
            self._held.append(_cut(block, slice(count)))
            self._rows, self._bytes = self._rows + count, self._bytes + count * bytes_per_row
            block = _cut(block, slice(count, None))

    def finish(self, rows_seen: int) -> None:
        """After the last block. Nothing is visited that lies within the first `rows_seen` rows."""
        if self._end + self._rows > rows_seen:
            self._flush()

    def _room(self, bytes_per_row: int) -> int:
        most_rows = sampling.MOST_ROWS - bool(self._previous)
        return min(most_rows - self._rows, (_MOST_BYTES - self._bytes) // bytes_per_row)

    def _flush(self) -> None:
        if not self._held:
            return
        block, is_first = blocks.join_blocks(self._held), not self._previous
        window = [block]
        if not is_first:
            overlap = max(int(_LEAST_PART * blocks.row_count(self._previous)) - self._rows, 1)
            window.insert(0, _cut(self._previous, slice(-overlap, None)))
        self._end += self._rows
        self._held, self._previous, self._rows, self._bytes = [], block, 0, 0
        sample = Sample(_BlockReader(self._reader, window), ordered=True)
        sample.row_numbers = np.asarray(sample.row_numbers + self._end - sample.rows)
        self._visit(sample)


def _cut(block: Block, rows: slice) -> Block:
    return {name: column[rows] for name, column in block.items()}


class _BlockReader(RowReader):
    """Some blocks that were read from another reader."""

    def __init__(self, source: RowReader, pieces: list[Block]) -> None:
        self._source, self._pieces = source, pieces

    @property
    def form(self) -> Form:
        return self._source.form

    @property
    def declared(self) -> dict[str, Column]:
        return self._source.declared

    @property
    def batch_size(self) -> None:
        return None

    @property
    def length(self) -> int:
        return sum(map(blocks.row_count, self._pieces))

    def pipeline(self) -> Pipeline:
        raise TypeError("a window is only read block by block")

    def read(self) -> Iterator[Block]:
        return iter(self._pieces)
