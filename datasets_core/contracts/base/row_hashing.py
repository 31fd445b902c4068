"""What a pass over a dataset keeps: each column's type, the row count, a digest, and each row's sampling priority.

A priority is a hash of the row's content, so neither order nor batching changes a sample.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache, reduce
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ...engine.covering import content
from ...errors import ContractError
from ...randomness import hashing
from ...schema import blocks
from ...schema.blocks import Array, Block
from ...schema.spec import Column, Shape, common_shape, without_width
from .field import Field

_DUPLICATES_TRACKED = 100_000
# With this many slots for the tracked rows, about one new row in forty is taken for one of them.
_FILTER_SLOTS = 1 << 22
# Few enough for the work on them to stay in the processor's cache.
_BYTES_AT_ONCE = 1 << 18
_SHORT_TEXT = 15


class RowHasher:
    def __init__(self) -> None:
        self.rows = 0
        self._sums = np.zeros(2, np.uint64)
        self._copies: dict[int, int] = {}
        self._filter: Array | None = None

    def add(self, block: Block) -> Array:
        """Count a block's rows, and return their priorities. A fair sample is the rows with the lowest."""
        hashes = np.zeros(len(next(iter(block.values()))), np.uint64)
        for column in block.values():
            hashes = hashing.mix(hashes ^ column_hashes(column))
        self.rows += len(hashes)
        self._sums += np.array([hashing.mix(hashes, seed).sum(dtype=np.uint64) for seed in (1, 2)])
        return hashing.mix(hashes + self._copy_numbers(hashes), 3)

    @property
    def digest(self) -> str:
        return "".join(f"{total:016x}" for total in self._sums.tolist())

    def refuse_if_empty(self) -> None:
        if not self.rows:
            raise ContractError("The dataset is empty. A contract is recorded from, and checked against, rows.")

    def _copy_numbers(self, hashes: Array) -> Array:
        """How many equal rows came before each, so that frequent rows are not all kept or all dropped."""
        rows = np.arange(len(hashes)) if self._filter is None else np.flatnonzero(self._filter[_slots(hashes)])
        counts = []
        for each in hashes[rows].tolist():
            counts.append(seen := self._copies.get(each, 0))
            if seen or len(self._copies) < _DUPLICATES_TRACKED:
                self._copies[each] = seen + 1
        if self._filter is None and len(self._copies) == _DUPLICATES_TRACKED:
            # No further row will be tracked, so a Bloom filter can spare most of them the loop.
            self._filter = np.zeros(_FILTER_SLOTS, bool)
            self._filter[_slots(np.fromiter(self._copies, np.uint64))] = True
        numbers = np.zeros(len(hashes), np.uint64)
        numbers[rows] = counts
        return numbers


def _slots(hashes: Array) -> Array:
    return (hashes & np.uint64(_FILTER_SLOTS - 1)).astype(np.intp)


class ColumnSeen:
    """The shape and type of a column's rows so far."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.shape: Shape | None = None
        self._dtype: np.dtype[Any] | None = None
        self._has_values = False

    @property
    def single_text(self) -> bool:
        return self.shape == () and self._dtype is not None and self._dtype.kind in "SU"

    def column(self, declared: Column | None) -> Column:
        """What was seen, with the classes and variable axes that were declared."""
        assert self.shape is not None and self._dtype is not None
        shape = self.shape
        if declared and len(declared.shape) == len(shape):
            shape = tuple(
                seen if isinstance(axis, int) else axis for axis, seen in zip(declared.shape, shape, strict=True)
            )
        classes = declared.classes if declared and self._dtype.kind in "iu" else None
        return Column(shape, self._dtype, classes, missing=declared.missing if declared else None)

    def note(self, rows: Array) -> None:
        shape = common_shape([rows.shape[1:], rows.shape[1:] if self.shape is None else self.shape])
        # An empty list has no type of its own, so only values count.
        dtype = rows.dtype if self._dtype is None or not self._has_values else self._dtype
        text = dtype.kind == rows.dtype.kind and dtype.kind in "SU"
        if shape is None or (rows.size and dtype != rows.dtype and not text):
            raise ContractError(
                f"Column {self._name!r} changes from {dtype} {self.shape} to {rows.dtype} {rows.shape[1:]} "
                "between rows. Give it one type and number of axes."
            )
        self.shape, self._dtype = shape, np.result_type(dtype, rows.dtype) if text else dtype
        self._has_values |= bool(rows.size)


def dense_parts(column: Array) -> list[Array]:
    """A dense column as it is, and a ragged one as a dense column for each row."""
    return [row[None] for row in column] if blocks.is_ragged(column) else [column]


def row_hashes(rows: Array, dtype: DTypeLike | None = None) -> Array:
    """A uint64 for the content of each row of a dense array or, with `dtype`, for that of its values as that type."""
    if rows.dtype.kind in "SU":
        return hashing.mix(content.column_hashes(rows), _shape_key(rows.shape[1:]))
    dtype = rows.dtype if dtype is None else np.dtype(dtype)
    if dtype.char in "gG":
        return np.array([hashing.key(blocks.content(row)) for row in blocks.unpack(rows)], np.uint64)
    hashes, row_bytes = np.empty(len(rows), np.uint64), math.prod(rows.shape[1:]) * dtype.itemsize
    step = max(_BYTES_AT_ONCE // max(row_bytes, 8), 1)
    for start in range(0, len(rows), step):
        words = _words(np.ascontiguousarray(rows[start : start + step], dtype), row_bytes)
        mixed = hashing.mix(words ^ _position_keys(1 << words.shape[1].bit_length())[: words.shape[1]])
        hashes[start : start + step] = mixed[:, 0] if words.shape[1] == 1 else mixed.sum(axis=1, dtype=np.uint64)
    hashes ^= np.uint64(_shape_key(rows.shape[1:]))
    return hashes


def _words(rows: Array, row_bytes: int) -> Array:
    """The bytes of each row as uint64, the last filled up with zeros."""
    raw = rows.reshape(-1).view(np.uint8).reshape(len(rows), row_bytes)
    if row_bytes in (1, 2, 4):
        return raw.view(f"<u{row_bytes}").astype(np.uint64)
    if row_bytes % 8:
        raw = np.hstack([raw, np.zeros((len(rows), -row_bytes % 8), np.uint8)])
    return raw.view(np.uint64)


@lru_cache(1024)
def _shape_key(shape: tuple[int, ...]) -> int:
    return hashing.key(str(shape))


@lru_cache(4)
def _position_keys(count: int) -> Array:
    """For a large image, making them is half the work of hashing it."""
    return hashing.mix(np.arange(count), 1)


def column_hashes(column: Array, dtype: DTypeLike | None = None) -> Array:
    """As `row_hashes`, of a dense or a ragged column."""
    if blocks.is_ragged(column) and all(not row.ndim and row.dtype.kind in "SU" for row in column):
        return hashing.mix(content.column_hashes(column), _shape_key(()))
    return np.concatenate([row_hashes(rows, dtype) for rows in dense_parts(column)])


def identities_of(field: Field) -> Array:
    """`Field.identities`, also of a field whose rows are arrays."""
    return field.identify() if field.single else np.unique(column_hashes(field.values), return_inverse=True)[1]


def hash_rows(identities: Iterable[Array]) -> Array:
    """A uint64 that is equal for the rows that agree in each of some `identities_of`, shape (rows,)."""
    return reduce(lambda hashes, each: hashing.mix(hashes ^ each.astype(np.uint64)), identities, np.zeros(1, np.uint64))


def key_hashes(fields: Iterable[Field]) -> Array:
    """A uint64 for each row's single values in some fields, shape (rows,). It is the same in any block of rows."""
    return hash_rows(map(_value_hashes, fields))


def _value_hashes(field: Field) -> Array:
    if not field.is_text:
        return row_hashes(field.values)
    # Texts of like length are stacked together, so that a long one does not pad all the others.
    sizes = np.frexp(np.fromiter(map(len, field.values), np.int64, len(field)) | _SHORT_TEXT)[1]
    hashes = np.empty(len(field), np.uint64)
    for size in np.flatnonzero(np.bincount(sizes)).tolist():
        hashes[sizes == size] = row_hashes(field.values[sizes == size].astype(f"U{2**size}"))
    return hashes


def are_repeats(values: Array) -> Array:
    """Which values equal an earlier one, shape (rows,)."""
    # Keys seldom repeat, and a plain sort shows that in a fraction of the time.
    if values.dtype.kind in "iu" and np.diff(np.sort(values)).all():
        return np.zeros(len(values), bool)
    repeats = np.ones(len(values), bool)
    repeats[np.unique(values, return_index=True)[1]] = False
    return repeats


def gathered(pieces: Iterable[Block]) -> Iterator[Block]:
    """Small blocks joined into ones that are worth a vectorised pass. Types are never mixed, so none is hidden."""
    held: list[Block] = []
    size = 0
    for block in pieces:
        if held and list(block) != list(held[0]):
            raise ContractError(f"The dataset's columns change from {list(held[0])} to {list(block)} between rows.")
        if held and (size > _block_bytes(block) or any(_type(block[name]) != _type(held[0][name]) for name in block)):
            yield {name: blocks.join([each[name] for each in held]) for name in block}
            held, size = [], 0
        if len(next(iter(block.values()))):
            held.append(block)
            size += blocks.size_in_bytes(block) + 256 * len(block)
    if held:
        yield {name: blocks.join([each[name] for each in held]) for name in held[0]}


def _block_bytes(block: Block) -> int:
    """Each column costs a fixed time in each block, so a wide table needs larger blocks."""
    return max(1 << 20, min(len(block) << 18, 1 << 23), len(block) << 14)


def _type(column: Array) -> object:
    return without_width(column.dtype)
