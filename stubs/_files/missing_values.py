"""Giving a twin's files missing values in just those columns in which the real files have some, however few.

One missing value changes the type that pandas gives a column, and breaks a loader that does not expect it.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from datasets_core.contracts.base.arrangement import Arrangement
from datasets_core.contracts.base.profile import DatasetProfile
from datasets_core.contracts.base.splits import MissingValues, Split
from datasets_core.contracts.base.twin import Twin
from datasets_core.contracts.tabular.kinds.vector import position_of
from datasets_core.engine.node import Elementwise, Node
from datasets_core.engine.request import Request
from datasets_core.formats.columns import rows_with_missing
from datasets_core.pipeline.dataset import node_of
from datasets_core.pipeline.pipeline import Pipeline, with_node
from datasets_core.randomness import hashing
from datasets_core.randomness.permutation import permute
from datasets_core.schema.blocks import Array, Block
from datasets_core.schema.spec import Column, Spec

from .._columns.synthetic import ColumnLike
from .._twins.twin import twin_rows

#: How far beyond the wanted rows a missing value is sought. A contract's sample has only 20,000 rows.
_FURTHER_ROWS = 100_000
_ROWS_PER_DRAW = 4096
#: At most one row in this many gives way to a row with a rare missing value.
_ROWS_PER_SWAP = 4


def rows_with_missing_values(
    profile: DatasetProfile, split: Split, size: int, seed: int, columns: Mapping[str, ColumnLike]
) -> Pipeline:
    """The twin of a split. Missing values that its model does not give are put into rows that the seed picks.

    The `columns` override the twin's, and stay as they are given.
    """
    numbers, lacking = _drawn_rows(profile, split.name, size, seed, split.complete)
    rows = twin_rows(profile, split.name, size, seed, columns, numbers)
    missing = {name: MissingValues(0.0, profile.spec[name].missing) for name in lacking} | split.gaps
    missing = {name: each for name, each in missing.items() if profile.column_of(name) not in columns}
    if not missing:
        return rows
    return with_node(rows, _WithMissingValues(node_of(rows), profile, missing, size, hashing.key(seed, split.name)))


def with_the_missing_values_of(
    split: Split, rows: Pipeline, profile: DatasetProfile, key: int, fixed: Collection[str]
) -> Pipeline:
    """For the rows of a related table, which cannot be exchanged for others. The `fixed` columns get none."""
    incomplete = [name for name in profile.spec if profile.entries[name].missing and not profile.spec[name].shape]
    sought = [name for name in incomplete if name not in split.complete]
    found = rows_with_missing(rows.project(sought)) if sought else {}
    lacking = [name for name in sought if not len(found.get(name, ()))]
    missing = {name: MissingValues(0.0, profile.spec[name].missing) for name in lacking} | split.gaps
    missing = {name: each for name, each in missing.items() if name not in fixed}
    return with_node(rows, _WithMissingValues(node_of(rows), profile, missing, len(rows), key)) if missing else rows


def _drawn_rows(
    profile: DatasetProfile, split: str, size: int, seed: int, complete: Collection[str]
) -> tuple[Array | None, list[str]]:
    """The twin's first rows that are whole in the `complete` columns, and the columns that still need a missing value.

    Where those rows lack no value in a column that should, a later row that does takes the place of one. The rows are
    given by their numbers, or as None if they are simply the first.
    """
    columns = profile.spec.items()
    incomplete = [name for name, column in columns if profile.entries[name].missing and not column.shape]
    if not incomplete or (profile.packing and profile.packing.samples > 1):
        return None, []
    twin, sought = Twin(profile, seed, split, size), [name for name in incomplete if name not in complete]
    arrangement = Arrangement(twin, size, sort=False)
    if not profile.row_model.are_rows_free:
        draw = arrangement.draw(np.arange(size))
        return None, [name for name in sought if not draw.missing(name).any()]
    allowed: list[int] = []
    first_missing: dict[str, int] = {}
    start, step = 0, min(size, _ROWS_PER_DRAW)
    while (len(allowed) < size or len(first_missing) < len(sought)) and start < 2 * size + _FURTHER_ROWS:
        numbers = _numbers(arrangement, size, start, start + step)
        draw, whole = twin.draw(numbers), np.ones(step, bool)
        for name in complete:
            whole &= ~draw.missing(name)
        allowed += numbers[whole].tolist()
        for name in sought:
            if name not in first_missing and (found := whole & draw.missing(name)).any():
                first_missing[name] = int(numbers[found][0])
        start, step = start + step, min(4 * step, _ROWS_PER_DRAW)
    if len(allowed) < size:
        return None, []
    needed = set(first_missing.values())
    needed -= set(sorted(needed.difference(allowed[:size]))[size // _ROWS_PER_SWAP :])
    kept = sorted([*needed, *(number for number in allowed[:size] if number not in needed)][:size])
    lacking = [name for name in sought if name not in first_missing]
    return np.array(kept), lacking


def _numbers(arrangement: Arrangement, size: int, start: int, end: int) -> Array:
    """The numbers of some rows: first those that a twin of this size has, and then those of later blocks."""
    later = np.arange(max(start, size), end) + -size % arrangement.twin.profile.row_model.block_rows
    return np.concatenate([arrangement.numbers(np.arange(start, min(end, size))), later])


class _WithMissingValues(Elementwise):
    """Empties a share of the cells of some columns or positions of vectors, and at least one of each."""

    def __init__(
        self, child: Node, profile: DatasetProfile, missing: Mapping[str, MissingValues], size: int, key: int
    ) -> None:
        super().__init__(child, "with_gaps()")
        self._profile, self._missing, self._size, self._key = profile, missing, size, key
        self._samples = profile.packing.samples if profile.packing else 1

    def make_spec(self) -> Spec:
        columns = dict(self.child.spec)
        for name, missing in self._missing.items():
            whole = self._profile.column_of(name)
            columns[whole] = _nullable(columns[whole], missing)
        return Spec(columns)

    def transform(self, block: Block, request: Request) -> Block:
        block, count = dict(block), self._size * self._samples
        samples = (request.positions[:, None] * self._samples + np.arange(self._samples)).ravel()
        for name, missing in self._missing.items():
            whole = self._profile.column_of(name)
            column = self.spec[whole]
            emptied = permute(samples, count, hashing.key(self._key, name)) < max(round(missing.share * count), 1)
            cells = np.zeros((len(samples), block[whole].size // max(len(samples), 1)), bool)
            cells[:, 0 if name == whole else position_of(name, self._profile.spec[whole])] = emptied
            block[whole] = _emptied(block[whole], cells.reshape(block[whole].shape), column)
        return block


def _nullable(column: Column, missing: MissingValues) -> Column:
    """As a reader gives it with missing values: whole numbers and booleans are floats, unless they have a marker."""
    kind, marker = column.dtype.kind, missing.missing_as
    if kind in "SU":
        marker = marker if isinstance(marker, str) else ""
        dtype = np.result_type(column.dtype, np.array(marker, kind)) if column.dtype.itemsize else column.dtype
        return replace(column, dtype=dtype, missing=marker)
    if kind in "iu" and isinstance(marker, int):
        return replace(column, missing=marker)
    return Column(column.shape, np.float64) if kind in "biu" else column


def _emptied(values: Array, cells: Array, column: Column) -> Array:
    marker = column.missing if column.missing is not None else "NaT" if column.dtype.kind in "mM" else np.nan
    dtype = column.dtype.kind if column.dtype.kind in "SU" else column.dtype
    return np.where(cells, np.array(marker, dtype), values.astype(dtype))
