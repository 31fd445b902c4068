"""`Sample`: one pass over a dataset in bounded memory. It keeps whole rows, picked fairly, and exact totals."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...engine.request import Request
from ...errors import ArgumentError
from ...forms.nested.leaf import is_file
from ...forms.row_reader import ColumnReader, RowReader
from ...host import progress
from ...pipeline.dataset import node_of
from ...randomness.permutation import permute
from ...schema import blocks
from ...schema.blocks import Array, Block
from ...schema.missing import missing_in
from ...schema.spec import Column, Spec
from . import downsampling
from .excerpts import excerpted, rate_columns
from .field import Field, Totals
from .packing import Packing
from .row_hashing import ColumnSeen, RowHasher, dense_parts, gathered
from .strings import as_strings

MOST_ROWS = 20_000
#: A longer vector is not taken for a row of features.
WIDEST_VECTOR = 8192
#: Columns, with each position of a vector counted as one.
MOST_FIELDS = 20_000
# Large rows are sampled until they fill this many bytes, but never fewer than the least.
_MOST_BYTES, _LEAST_ROWS = 400_000_000, 200
# Recording holds each number of a table several times over.
_BYTES_PER_FEATURE = 32
_ROWS_PER_READ = 256
# After a column's name, the key under which the real shapes of its downsampled rows are held.
_SHAPES = "\0shapes"


class _HeldRows(NamedTuple):
    block: Block
    priorities: Array
    row_numbers: Array
    sizes: Array


class Sample:
    """The rows stand in an order that only their content decides, or if `ordered` are the first ones as they came."""

    def __init__(
        self,
        reader: RowReader,
        *,
        ordered: bool = False,
        max_rows: int | None = None,
        watch: Callable[[Block, Array], None] | None = None,
    ) -> None:
        """`watch` is shown every block that is read, with the numbers of its rows."""
        self._seen: dict[str, ColumnSeen] = {}
        self._tallies: dict[str, _Tally] = {}
        self._held: list[_HeldRows] = []
        self._has_clips: bool | None = None
        self._cutoff = np.uint64(2**64 - 1)
        hasher, expected = RowHasher(), min(filter(None, (reader.length, max_rows)), default=None)
        with progress.bar("Reading", "row", expected) as advance:
            for block, row_numbers in _numbered_blocks(reader, ordered, max_rows):
                priorities = hasher.add(block)
                self._note(block, reader.declared)
                if watch:
                    watch(block, row_numbers)
                self._hold(block, row_numbers.astype(np.uint64) if ordered else priorities, row_numbers)
                advance(len(priorities))
        hasher.refuse_if_empty()
        kept = self._compact()
        #: The rows that were read, and a hash of them that ignores their order.
        self.rows, self.digest = hasher.rows, hasher.digest
        #: The rows of the dataset as far as is known, and whether the sample holds all of them.
        self.available = max(self.rows, reader.length or 0)
        self.is_whole = self.available == len(kept.row_numbers)
        #: Where each sampled row stood in the dataset.
        self.row_numbers = kept.row_numbers
        columns = {name: seen.column(reader.declared.get(name)) for name, seen in self._seen.items()}
        self.spec = Spec({name: _of_any_length_if_files(each, kept.block[name]) for name, each in columns.items()})
        #: The columns as the data holds them, also after `unpack`.
        self.stored_spec = self.spec
        self.fields = {
            name: Field.of(name, column, kept.block[name], self._tallies[name].totals(self.rows))
            for name, column in self.spec.items()
        }
        for name, field in self.fields.items():
            field.full_shapes = kept.block.get(name + _SHAPES)

    def __len__(self) -> int:
        return len(self.row_numbers)

    def unpack(self, packing: Packing | None) -> None:
        """Hold the samples that the rows pack in place of those rows. Each keeps the number of its row."""
        if packing is None:
            return
        count = len(self) * packing.samples
        which = np.arange(count) if packing.samples == 1 else permute(np.arange(min(count, MOST_ROWS)), count, 0)
        self.fields = {name: packing.unpacked_field(field, which) for name, field in self.fields.items()}
        self.spec = Spec({name: field.column for name, field in self.fields.items()})
        self.row_numbers = self.row_numbers[which // packing.samples]
        self.is_whole &= len(which) == count

    def take(self, rows: Array) -> Sample:
        """Some of the sampled rows, as if the data had had only as large a part of its own."""
        part = copy.copy(self)
        part.rows, part.row_numbers = self.rows * len(rows) // len(self), self.row_numbers[rows]
        part.fields = {name: field.take(rows) for name, field in self.fields.items()}
        return part

    def _note(self, block: Block, declared: dict[str, Column]) -> None:
        for name, column in block.items():
            if name not in self._seen:
                self._seen[name], self._tallies[name] = ColumnSeen(name), _Tally()
            for rows in dense_parts(column):
                self._seen[name].note(rows)
                self._tallies[name].add(rows, declared.get(name))

    def _hold(self, block: Block, priorities: Array, row_numbers: Array) -> None:
        wanted = np.flatnonzero(priorities <= self._cutoff)
        if not len(wanted):
            return
        block = {name: column[wanted] for name, column in block.items()}
        block |= {name: as_strings(column) for name, column in block.items() if self._seen[name].single_text}
        side, shapes = downsampling.side_for(len(seen.shape or ()) for seen in self._seen.values()), {}
        for name in [name for name, seen in self._seen.items() if len(seen.shape or ()) in (2, 3)]:
            block[name], shapes[name + _SHAPES] = downsampling.downsampled(block[name], side)
        if self._has_clips is None:
            self._has_clips = bool(rate_columns(block))
        for name in [name for name, seen in self._seen.items() if self._has_clips and len(seen.shape or ()) in (1, 2)]:
            block[name], own_shapes = excerpted(block[name])
            shapes.setdefault(name + _SHAPES, own_shapes)
        sizes = np.sum([_sizes(column) for column in block.values()], axis=0)
        block |= shapes
        self._held.append(_HeldRows(block, priorities[wanted], row_numbers[wanted], sizes))
        rows, size = sum(len(each.sizes) for each in self._held), sum(each.sizes.sum() for each in self._held)
        if rows > 1.25 * MOST_ROWS or (size > 1.25 * _MOST_BYTES and rows > 1.25 * _LEAST_ROWS):
            self._compact()

    def _compact(self) -> _HeldRows:
        pieces, priorities, row_numbers, sizes = zip(*self._held, strict=True)
        self._held.clear()
        held = _HeldRows({}, *map(np.concatenate, (priorities, row_numbers, sizes)))
        order = np.argsort(held.priorities, kind="stable")
        affordable = int(np.searchsorted(held.sizes[order].cumsum(), _MOST_BYTES, "right"))
        count = min(MOST_ROWS, max(_LEAST_ROWS, affordable))
        if count < len(order):
            self._cutoff = held.priorities[order[count]] - np.uint64(1)
        kept = order[:count]
        block = {name: _rows_of([piece.pop(name) for piece in pieces], kept) for name in list(pieces[0])}
        self._held.append(_HeldRows(block, held.priorities[kept], held.row_numbers[kept], held.sizes[kept]))
        return self._held[0]


class _Tally:
    def __init__(self) -> None:
        self._found: Totals | None = None

    def add(self, rows: Array, declared: Column | None) -> None:
        if not rows.size:
            return
        is_missing = missing_in(rows, declared.missing if declared else None)
        axes = 0 if rows.ndim <= 2 else None
        missing = np.asarray(is_missing.sum(axis=axes))
        low = high = np.full(missing.shape, np.nan)
        if rows.dtype.kind in "biuf":
            unusable = ~np.isfinite(rows) if rows.dtype.kind == "f" else is_missing
            numbers = np.where(unusable, np.nan, rows) if unusable.any() else rows
            low, high = (np.asarray(each.reduce(numbers, axis=axes), np.float64) for each in (np.fmin, np.fmax))
        new, old = Totals(low, high, missing), self._found
        if old is not None:
            if old.low.shape != low.shape:
                new, old = _overall(new), _overall(old)
            new = Totals(np.fmin(old.low, new.low), np.fmax(old.high, new.high), old.missing + new.missing)
        self._found = new

    def totals(self, rows: int) -> Totals | None:
        return None if self._found is None else self._found._replace(missing=self._found.missing / rows)


def _rows_of(pieces: list[Array], rows: Array) -> Array:
    """`blocks.join(pieces)[rows]`, for rows that all differ. Images of one size are copied only once."""
    if pieces[0].ndim < 3 or len({(each.dtype, each.shape[1:]) for each in pieces}) > 1:
        joined: Array = blocks.join(pieces)[rows]
        return joined
    taken, ends = np.empty((len(rows), *pieces[0].shape[1:]), pieces[0].dtype), np.cumsum(list(map(len, pieces)))
    places = np.full(ends[-1], -1)
    places[rows] = np.arange(len(rows))
    for piece, own in zip(pieces, np.split(places, ends[:-1]), strict=True):
        taken[own[own >= 0]] = piece[own >= 0]
    return taken


def _of_any_length_if_files(column: Column, rows: Array) -> Column:
    """Where the files of images or clips all have one length, that is by chance, and a twin's need not."""
    is_bytes = len(column.shape) == 1 and column.dtype == np.uint8 and not column.variable
    return Column((None,), column.dtype) if is_bytes and all(is_file(row[:16].tobytes()) for row in rows) else column


def _overall(totals: Totals) -> Totals:
    return Totals(np.fmin.reduce(totals.low, None), np.fmax.reduce(totals.high, None), totals.missing.sum())


def _sizes(column: Array) -> Array:
    """Roughly the bytes that recording needs for each row. They depend on the row alone, not on its block."""
    if isinstance(column[0], str):
        return np.fromiter(map(len, column), np.int64, len(column)) + _BYTES_PER_FEATURE
    if blocks.is_ragged(column):
        return np.array(list(map(_size, column)))
    return np.full(len(column), _size(column[0]))


def _size(row: Array) -> int:
    is_features = row.ndim <= 1 and row.size <= WIDEST_VECTOR and row.dtype != np.uint8
    return int(row.size * _BYTES_PER_FEATURE if is_features or row.dtype.kind in "SU" else row.nbytes)


def _numbered_blocks(reader: RowReader, ordered: bool, max_rows: int | None) -> Iterator[tuple[Block, Array]]:
    """At most `max_rows` rows: spread over the dataset where any row can be asked for, and otherwise the first."""
    picks = None
    if max_rows and not ordered and isinstance(reader, ColumnReader) and not reader.batch_size:
        length = reader.length or 0
        picks = np.sort(permute(np.arange(max_rows), length, 0)) if length > max_rows else None
    start = 0
    for block in gathered(_limited(reader.blocks() if picks is None else _picked(reader, picks), max_rows)):
        numbers = np.arange(start, start + blocks.row_count(block))
        yield block, numbers if picks is None else picks[numbers]
        start += len(numbers)


def _picked(reader: RowReader, picks: Array) -> Iterator[Block]:
    node = node_of(reader.pipeline())
    for start in range(0, len(picks), _ROWS_PER_READ):
        yield node.read(Request.of(picks[start : start + _ROWS_PER_READ]))


def _limited(pieces: Iterator[Block], max_rows: int | None) -> Iterator[Block]:
    rows = 0
    for block in pieces:
        if not rows:
            _refuse_too_wide(block)
        yield block if max_rows is None else {name: column[: max_rows - rows] for name, column in block.items()}
        rows += blocks.row_count(block)
        if max_rows is not None and rows >= max_rows:
            return


def _refuse_too_wide(block: Block) -> None:
    vectors = [column.shape[1] for column in block.values() if column.ndim == 2 and column.shape[1] <= WIDEST_VECTOR]
    fields = len(block) - len(vectors) + sum(vectors)
    if fields > MOST_FIELDS:
        raise ArgumentError(
            f"The data has {fields:,} columns, counting each position of a vector, and a contract holds at most "
            f"{MOST_FIELDS:,}. Keep only the columns that your tests use."
        )
