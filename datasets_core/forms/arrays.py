"""A dict with all the rows of one column under each key."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any, Literal, get_args

import numpy as np

from ..errors import ArgumentError
from ..host.extras import require
from ..pipeline.arrays import ArrayDataset
from ..pipeline.pipeline import Pipeline
from ..schema import arguments, blocks
from ..schema.blocks import Array, Block
from ..schema.columns import as_column, naming
from ..schema.missing import Filled, missing_in
from ..schema.spec import Column
from ..schema.tensors import to_numpy
from .excerpt import Excerpt
from .form import Part
from .nested.cells import flatten_cells
from .nested.leaf import Leaf, is_whole
from .nested.structure import Structure
from .nested.tensors import Library, library_of, to_library
from .readable import ReadableForm
from .row_reader import ColumnReader, RowReader, all_rows, row_spec
from .tables.dtypes import AnyDtype, Category
from .tables.labels import Intervals, Labels, Levels, Number, labels_of
from .tables.series import flatten_series, rows_at


class Whole(Part, frozen=True, tag_field="is", tag="whole"):
    """One array or tensor."""

    key: str
    library: Library = "array"

    def build(self, block: Block, spec: Mapping[str, Column]) -> Any:
        column = block[self.key]
        if blocks.is_ragged(column):
            column = blocks.tidy(column)
        return _objects(column) if blocks.is_ragged(column) else to_library(self.library, column)


class Masked(Part, frozen=True, tag_field="is", tag="masked"):
    """A masked array. `integers` is its type, if that had to become float64 to hold the gaps."""

    key: str
    integers: Literal["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"] | None = None

    def build(self, block: Block, spec: Mapping[str, Column]) -> Any:
        column = block[self.key]
        gaps = missing_in(column, spec[self.key].missing)
        if self.integers and column.dtype.kind == "f" and is_whole(column, self.integers == "?"):
            column = np.where(gaps, 0, column).astype(self.integers)
        masked_array: Any = np.ma.MaskedArray
        return masked_array(column, gaps)


class Cells(Part, frozen=True, tag_field="is", tag="cells"):
    """Python objects, one for each row."""

    key: str
    cell: Structure
    container: Literal["list", "tuple", "array"] = "list"

    def build(self, block: Block, spec: Mapping[str, Column]) -> Any:
        cells = self.cell.build({name: block[name] for name in self.cell.columns if name in block}, spec)
        if self.container == "array":
            return blocks.ragged(cells)
        return tuple(cells) if self.container == "tuple" else cells


class Series(Part, frozen=True, tag_field="is", tag="series"):
    """A pandas Series. A categorical one is flattened to its values, as NumPy would, and not to its codes."""

    key: str
    dtype: AnyDtype
    category: Category | None = None

    def build(self, block: Block, spec: Mapping[str, Column]) -> Any:
        series = require("pandas").Series(self.dtype.build(block, spec), name=self.key)
        if self.category and series.dropna().isin(self.category.dtype.categories).all():
            return series.astype(self.category.dtype)
        return series


class Table(Part, frozen=True, tag_field="is", tag="table"):
    """A DataFrame of features, which is one column with an axis, as NumPy would have it."""

    key: str
    labels: Labels
    #: Of its columns. None is any other type, which comes back as the flat column has it.
    dtypes: tuple[Number | None, ...]

    def build(self, block: Block, spec: Mapping[str, Column]) -> Any:
        matrix = block[self.key]
        if matrix.shape[1:] != (len(self.labels),):
            return Whole(self.key).build(block, spec)
        columns = zip(matrix.T, self.dtypes, strict=True)
        frame = require("pandas").DataFrame(dict(enumerate(_narrowed(values, dtype) for values, dtype in columns)))
        return frame.set_axis(self.labels.index(), axis="columns")


Entry = Whole | Masked | Cells | Series | Table


class ArraysForm(ReadableForm, frozen=True, tag="arrays"):
    entries: tuple[Entry, ...]

    def __post_init__(self) -> None:
        arguments.column_names("The dict", [name for entry in self.entries for name in _columns(entry)])

    @classmethod
    def claims(cls, data: object) -> bool:
        return isinstance(data, Mapping)

    @classmethod
    def flatten(cls, data: Mapping[str, Any]) -> RowReader:
        return ColumnReader(partial(converted_arrays, data))

    def rebuild(self, pipeline: Pipeline) -> dict[str, Any]:
        block, spec = all_rows(pipeline), row_spec(pipeline)
        known = {name for entry in self.entries for name in _columns(entry)}
        entries = [entry for entry in self.entries if block.keys() >= set(_columns(entry))]
        entries += [Whole(name) for name in block if name not in known]
        return {entry.key: entry.build(block, spec) for entry in entries}

    @classmethod
    def cut(cls, data: Mapping[str, Any], excerpt: Excerpt) -> dict[str, Any]:
        positions = excerpt.positions(min(map(len, data.values()), default=0), partial(cls.flatten, data))
        return {key: _rows_at(values, positions) for key, values in data.items()}

    def literals(self) -> dict[str, tuple[str, ...]]:
        return {each.key: each.category.names for each in self.entries if isinstance(each, Series) and each.category}


def _columns(entry: Entry) -> list[str]:
    if isinstance(entry, Series):
        return entry.dtype.columns
    return entry.cell.columns if isinstance(entry, Cells) else [entry.key]


def converted_arrays(data: Mapping[str, Any]) -> tuple[ArraysForm, Pipeline]:
    if not data:
        raise ArgumentError("A dataset needs at least one column, but got none.")
    entries, columns = [], {}
    for key in arguments.column_names("Each key", list(data)):
        entry, filled = _entry(key, data[key])
        entries.append(entry)
        columns.update(filled)
    missing = {name: column.missing for name, column in columns.items()}
    return ArraysForm(tuple(entries)), ArrayDataset({name: c.values for name, c in columns.items()}, missing=missing)


def _entry(key: str, values: Any) -> tuple[Entry, dict[str, Filled]]:
    if isinstance(values, np.ma.MaskedArray):
        integers: Any = {"b": "?", "i": f"i{values.itemsize}", "u": f"u{values.itemsize}"}.get(values.dtype.kind)
        return Masked(key, integers), {key: as_column(key, values)}
    if (library := library_of(type(values))) != "array":
        with naming(key):
            return Whole(key, library), {key: as_column(key, to_numpy(values))}
    if hasattr(values, "iloc") and values.ndim == 2:
        dtypes = tuple(dtype if dtype in get_args(Number) else None for dtype in map(str, values.dtypes))
        return Table(key, labels_of(values.columns), dtypes), {key: as_column(key, values)}  # type: ignore[arg-type]
    if hasattr(values, "features") and hasattr(values, "column_names"):
        raise ArgumentError(f"{key!r} is a whole dataset, and not a column. Pass one split, as in data[{key!r}].")
    if hasattr(values, "iloc"):
        return _series_entry(key, values)
    dtype = getattr(values, "dtype", None)
    objects = dtype is not None and np.ndim(values) == 1 and (not isinstance(dtype, np.dtype) or dtype.kind == "O")
    if not (objects or isinstance(values, list | tuple | range)) or not len(values):
        return Whole(key), {key: as_column(key, values)}
    cell, columns = flatten_cells(key, list(values))
    return Cells(key, cell, "array" if objects else "tuple" if isinstance(values, tuple) else "list"), columns


def _series_entry(key: str, series: Any) -> tuple[Entry, dict[str, Filled]]:
    flat = flatten_series(key, series)
    if not isinstance(flat.dtype, Category):
        return Series(key, flat.dtype), flat.columns
    if isinstance(flat.dtype.categories, Intervals | Levels):
        # No column holds such values, so these keep their codes.
        return Series(key, flat.dtype, flat.dtype), flat.columns
    values = flatten_series(key, require("pandas").Series(np.asarray(series)))
    return Series(key, values.dtype, flat.dtype), values.columns


def _rows_at(values: Any, positions: Array) -> Any:
    if hasattr(values, "iloc"):
        return rows_at(values, positions)
    if library_of(type(values)) == "mindspore":
        return to_library("mindspore", to_numpy(values)[positions])
    if hasattr(values, "dtype"):
        return values[positions]
    rows = [values[position] for position in positions.tolist()]
    return tuple(rows) if isinstance(values, tuple) else rows


def _narrowed(values: Array, dtype: Number | None) -> Array:
    """The values in their column's own type, unless integers or booleans could not hold them."""
    whole = values.dtype.kind != "f" or (is_whole(values, dtype == "bool") and not np.isnan(values).any())
    return values.astype(dtype) if dtype and (whole or dtype.startswith("float")) else values


def _objects(column: Array) -> Array:
    return blocks.ragged(Leaf("value", "nothing").build(column))
