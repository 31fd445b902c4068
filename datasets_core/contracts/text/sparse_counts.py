"""`SparseCounts`: a table of counts as a contract stores it."""

from __future__ import annotations

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from ...schema.blocks import Array

MAX_CELLS = 6000

Count = Annotated[int, Meta(ge=0, le=2**40)]
Probability = Annotated[float, Meta(ge=0, le=1)]


class SparseCounts(Struct, array_like=True):
    """A sparse matrix in coordinate (COO) format."""

    rows: Annotated[list[Count], Meta(max_length=MAX_CELLS)] = []
    columns: list[Count] = []
    counts: list[Count] = []

    def __post_init__(self) -> None:
        if not len(self.rows) == len(self.columns) == len(self.counts):
            raise ValueError("a table of counts has lists of different lengths")

    @classmethod
    def top(cls, cells: Array, counts: Array, width: int, limit: int, by: Array | None = None) -> SparseCounts:
        """The `limit` cells with the largest counts, or the largest values of `by`.

        The arrays have the shape (cells,). A cell's number is `row * width + column`.
        """
        kept = np.sort(np.argsort(-(counts if by is None else by), kind="stable")[:limit])
        rows, columns = np.divmod(cells[kept], width)
        return cls(rows.tolist(), columns.tolist(), counts[kept].tolist())

    def arrays(self) -> tuple[Array, Array, Array]:
        """The rows, the columns and the counts, each of shape (cells,)."""
        return np.array(self.rows, np.int64), np.array(self.columns, np.int64), np.array(self.counts, np.float64)

    def dense(self, height: int, width: int) -> Array:
        rows, columns, counts = self.arrays()
        table = np.zeros((height, width))
        table[rows, columns] = counts
        return table

    def fits(self, height: int, width: int) -> bool:
        return max(self.rows, default=-1) < height and max(self.columns, default=-1) < width
