"""Files that each hold rows of one shape, as sequences that are bucketed by length do, so that each can be batched."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, islice
from typing import Annotated

import msgspec
import numpy as np

from ...pipeline.pipeline import Pipeline
from ...schema import blocks
from ...schema.blocks import Array, Block
from ..parts import Count, columns_of
from ..subsets import picked
from .header import Field, FieldName

#: Rows of a bucket's shapes are sought among up to so many times as many as are wanted. Then others are resized.
_MOST_DRAWN = 16

#: For each axis its length, or None where that varies.
Shape = tuple[Count | None, ...]


class Bucket(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One set of shards, which as a rule is one file."""

    rows: Count
    #: Of the columns whose shape varies in the dataset, those in which it varies less here.
    shapes: dict[FieldName, Annotated[Shape, msgspec.Meta(min_length=1)]] = {}
    #: The fields that its own schema declares otherwise than the split's.
    fields: dict[FieldName, Field] = {}

    def __post_init__(self) -> None:
        for shape in self.shapes.values():
            # Rows are resized to it, so it is held to the size of a page as a declared shape is.
            Field("int32", tuple(axis or 1 for axis in shape))

    def shape_for(self, name: str, cell: Array) -> tuple[int, ...]:
        wanted = zip(self.shapes[name], cell.shape, strict=True)
        return tuple(own if axis is None else axis for axis, own in wanted)


def rows_for(buckets: Sequence[Bucket], rows: Callable[[int], Pipeline], size: int) -> Pipeline:
    """`size` of the rows that `rows(n)` gives, as far as can be with the shapes of each bucket in its share."""
    names, drawn = sorted({name for bucket in buckets for name in bucket.shapes}), size
    while names:
        plenty = rows(drawn)
        numbers, all_fit = _allotted(buckets, columns_of(plenty, names, "A MindRecord"), min(size, len(plenty)))
        if all_fit or len(plenty) < drawn or drawn >= _MOST_DRAWN * size:
            return picked(plenty, np.sort(np.concatenate(numbers)))
        drawn *= 4
    return rows(size)


def blocks_for(buckets: Sequence[Bucket], block: Block) -> list[Block]:
    """The rows of each bucket. One that fits none is cut, or padded with its last values."""
    parts = []
    for bucket, numbers in zip(buckets, _allotted(buckets, block, blocks.row_count(block))[0], strict=True):
        part = {name: column[numbers] for name, column in block.items()}
        for name in bucket.shapes:
            part[name] = blocks.ragged([_resized(cell, bucket.shape_for(name, cell)) for cell in part[name]])
        parts.append(part)
    return parts


def _allotted(buckets: Sequence[Bucket], block: Block, size: int) -> tuple[list[Array], bool]:
    """The numbers of each bucket's rows, `size` in all, and whether every row has the shapes of its bucket."""
    quotas, free = _quotas(buckets, size), list(range(blocks.row_count(block)))
    taken: list[list[int]] = [[] for _ in buckets]

    def misfit(bucket: Bucket, row: int) -> int:
        """How far the row's lengths are from the bucket's."""
        axes = (zip(shape, block[name][row].shape, strict=True) for name, shape in bucket.shapes.items())
        return sum(abs(wanted - own) for wanted, own in chain(*axes) if wanted is not None)

    # Buckets that take any row choose last.
    order = sorted(range(len(buckets)), key=lambda number: -len(buckets[number].shapes))
    for number in order:
        fitting = (row for row in free if not misfit(buckets[number], row))
        taken[number] = list(islice(fitting, quotas[number]))
        free = sorted(set(free).difference(taken[number]))
    all_fit = sum(map(len, taken)) == size
    for number in order:
        if lacking := quotas[number] - len(taken[number]):
            free.sort(key=partial(misfit, buckets[number]))
            taken[number], free = taken[number] + free[:lacking], free[lacking:]
    return [np.array(sorted(each), np.intp) for each in taken], all_fit


def _quotas(buckets: Sequence[Bucket], size: int) -> list[int]:
    """Rows in the real shares, with one at least for each bucket that had any, as far as they go round."""
    real = np.array([bucket.rows for bucket in buckets])
    first = (real > 0) & (np.cumsum(real > 0) <= size)
    weights = real - first if (real > first).any() else real
    ends = weights.cumsum() * (size - first.sum()) // weights.sum()
    quotas: list[int] = (first + np.diff(ends, prepend=0)).tolist()
    return quotas


def _resized(cell: Array, shape: tuple[int, ...]) -> Array:
    cell = cell[tuple(map(slice, shape))]
    padding = [(0, wanted - own) for wanted, own in zip(shape, cell.shape, strict=True)]
    return np.pad(cell, padding, "edge") if cell.size else np.zeros(shape, cell.dtype)
