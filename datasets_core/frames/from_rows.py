"""Rows and datasets as frames."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import count, islice
from typing import Any

import numpy as np
import pandas as pd

from ..errors import ArgumentTypeError, OperationError
from ..forms.registry import take_in
from ..forms.row_reader import row_spec
from ..forms.tables.dtypes import as_it_is
from ..pipeline.dataset import node_of
from ..pipeline.pipeline import Pipeline
from ..schema import arguments, blocks
from ..schema.blocks import Array, Block
from ..schema.missing import missing_in
from ..schema.protocols import Dataset
from ..schema.spec import Column
from ..schema.tensors import to_numpy
from .joining import check_columns, cut
from .passes import Passes
from .pipe import FramePipe


def to_frames(rows: Any, size: int = 10, columns: Sequence[Hashable] | None = None) -> FramePipe:
    """Rows (tuples, dicts or scalars), a `Dataset` or one DataFrame, as a pipe of frames of `size` rows.

    `columns` names the values of tuples and scalars, and picks among those that have names. Of a dataset,
    batches are taken apart, class columns become categoricals, and tensors become one array in each cell.
    """
    size = arguments.integer("size", size, 1)
    if isinstance(columns, str):
        columns = [columns]
    if isinstance(rows, pd.DataFrame):
        return FramePipe(partial(cut, rows if columns is None else rows[list(columns)], size))
    if isinstance(rows, Mapping):
        raise ArgumentTypeError("to_frames takes rows, but got one dict. For columns, use pandas.DataFrame(columns).")
    if isinstance(rows, Dataset):
        known = rows.get_col_names()
        names = known if columns is None else arguments.column_names("columns", columns, known)
        return FramePipe(partial(_dataset_frames, rows, size, names))
    return FramePipe(partial(_row_frames, Passes(rows), size, None if columns is None else list(columns)))


def _row_frames(rows: Iterable[Any], size: int, columns: list[Any] | None) -> Iterator[pd.DataFrame]:
    remaining, numbers, chosen = iter(rows), count(), columns is not None
    while group := list(islice(remaining, size)):
        table = []
        for row, number in zip(group, numbers, strict=False):
            values = _values(row)
            if columns is None:
                columns = (
                    list(values) if isinstance(values, Mapping) else list(getattr(row, "_fields", range(len(values))))
                )
            if isinstance(values, Mapping):
                if values.keys() != set(columns):
                    check_columns(f"Row {number}", [name for name in values if not chosen or name in columns], columns)
                values = [values[name] for name in columns]
            if len(values) != len(columns):
                raise OperationError(f"Row {number} has {len(values)} values, but the columns are {columns}.")
            table.append([_cell(value) for value in values])
        yield pd.DataFrame(table, columns=columns)


def _values(row: Any) -> Mapping[Any, Any] | Sequence[Any]:
    if isinstance(row, pd.Series):
        return row.to_dict()
    if isinstance(row, Mapping | tuple | list):
        return row
    row = _cell(row)
    return list(row) if isinstance(row, np.ndarray) else [row]


def _cell(value: Any) -> Any:
    """A framework's tensor as a NumPy array, or as a scalar if it has no axes."""
    return to_numpy(value)[()] if hasattr(value, "__array__") and np.asarray(value).dtype != object else value


def _dataset_frames(dataset: Dataset, size: int, names: list[str]) -> Iterator[pd.DataFrame]:
    rows = (row for block in _one_pass(dataset) for row in blocks.elements(block, names))
    while group := list(islice(rows, size)):
        spec = row_spec(dataset) if isinstance(dataset, Pipeline) else {}
        columns = zip(names, zip(*group, strict=True), strict=True)
        yield pd.DataFrame({name: _series(name, cells, spec.get(name)) for name, cells in columns})


def _one_pass(dataset: Dataset) -> Iterator[Block]:
    if not isinstance(dataset, Pipeline):
        yield from take_in(dataset).blocks()
        return
    # Through its iterator, so that it may be endless and each pass is its next epoch.
    for item in dataset.create_dict_iterator(num_epochs=1, output_numpy=True):
        yield item if node_of(dataset).batch_axes else {name: value[None] for name, value in item.items()}


def _series(name: str, cells: Sequence[Array], declared: Column | None) -> Any:
    if cells[0].ndim:
        return blocks.ragged(cells)
    values = blocks.tidy(blocks.ragged(cells))
    column = declared or Column((), cells[0].dtype)
    if not column.classes:
        return as_it_is(values, column)
    classes, gaps = column.classes, missing_in(values, column.missing)
    if ((values < 0) | (values >= len(classes)))[~gaps].any() or len(set(classes)) < len(classes):
        raise OperationError(
            f"Column {name!r} cannot become a categorical: it needs distinct class names, and labels from 0 to "
            f"{len(classes) - 1}. Cast it to a float type to keep the numbers."
        )
    return pd.Categorical.from_codes(np.where(gaps, -1, values.astype(np.int64)), pd.Index(classes))
