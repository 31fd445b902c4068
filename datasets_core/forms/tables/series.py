"""One column of a DataFrame as its type and its flat columns."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...host.extras import require
from ...schema import exact
from ...schema.blocks import Array
from ...schema.columns import naming
from ...schema.missing import NO_CLASS, Filled, with_gaps
from ..excerpt import Excerpt
from ..nested import times
from ..nested.cells import flatten_cells
from ..row_reader import RowReader
from . import dtypes
from .arrow import describe_arrow
from .labels import labels_of
from .row_index import frequency_of, only_numbers_rows, order_of


class FlatSeries(NamedTuple):
    dtype: dtypes.AnyDtype
    columns: dict[str, Filled]
    classes: tuple[str, ...] = ()


def flatten_series(name: str, series: Any) -> FlatSeries:
    """A copy of the values."""
    pd, dtype = require("pandas"), series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        codes = np.array(series.cat.codes, np.int32)
        category = dtypes.Category(name, labels_of(dtype.categories), bool(dtype.ordered))
        filled = Filled(codes, NO_CLASS if (codes == NO_CLASS).any() else None)
        return FlatSeries(category, {name: filled}, tuple(map(str, dtype.categories)))
    if isinstance(dtype, pd.SparseDtype):
        dense = flatten_series(name, pd.Series(series.to_numpy()))
        return (
            dense._replace(dtype=dtypes.Sparse(name, bool(dtype.fill_value == 0))) if name in dense.columns else dense
        )
    with naming(name):
        found = _single_values(name, series)
    return _objects(name, series) if found is None else FlatSeries(found[0], {name: found[1]})


def rows_at(table: Any, positions: Array) -> Any:
    """Some rows of a DataFrame or Series. An index of integers without a name counts from 0 again, as a twin's does."""
    rows = table.take(positions)
    return rows.reset_index(drop=True) if only_numbers_rows(table.index) else rows


def cut_table(table: Any, excerpt: Excerpt, flatten: Callable[[Any], RowReader]) -> Any:
    """As `rows_at`, with an index like a twin's: a sorted one stays sorted, and evenly spaced times stay so."""
    if frequency_of(table.index):
        starts = np.arange(1 if excerpt.ordered else max(len(table) - excerpt.size, 0) + 1)
        start = int(excerpt.choice.tickets(starts).argmin())
        return table.iloc[start : start + excerpt.size].copy()
    positions = excerpt.positions(len(table), lambda: flatten(table))
    is_sorted = not only_numbers_rows(table.index) and order_of(table.index)
    return rows_at(table, np.sort(positions) if is_sorted else positions)


def _single_values(name: str, series: Any) -> tuple[dtypes.AnyDtype, Filled] | None:
    pd, dtype = require("pandas"), series.dtype
    if isinstance(dtype, pd.DatetimeTZDtype):
        return dtypes.Time(name, dtype.unit, times.zone_name(dtype.tz)), Filled(np.array(series.dt.tz_convert(None)))
    if isinstance(dtype, pd.PeriodDtype):
        return dtypes.Period(name, series.array.freqstr), Filled(np.array(series.dt.start_time))
    if isinstance(dtype, np.dtype):
        if dtype.kind in "mM":
            return dtypes.Time(name, series.dt.unit), Filled(np.array(series))
        return (dtypes.Plain(name), Filled(np.array(series))) if dtype.kind in "biufc" else None
    present = ~series.isna().to_numpy()
    if isinstance(dtype, pd.StringDtype):
        text = dtypes.Text(name, dtype.storage if dtype.na_value is pd.NA else "str")
        return text, with_gaps(exact.texts(series.array[present].to_numpy(object).tolist()), present)
    if dtype.kind not in "biufmM" or "date" in str(dtype):
        return None
    values = series[present]
    if getattr(getattr(dtype, "pyarrow_dtype", None), "tz", None):
        values = values.dt.tz_convert("UTC").dt.tz_localize(None)
    filled = with_gaps(np.array(values.to_numpy(dtype.numpy_dtype)), present)
    if isinstance(dtype, pd.ArrowDtype):
        return dtypes.Arrow(name, describe_arrow(dtype.pyarrow_dtype)), filled
    return dtypes.Masked(name, dtype.name), filled


def _objects(name: str, series: Any) -> FlatSeries:
    pd = require("pandas")
    arrow = describe_arrow(series.dtype.pyarrow_dtype) if isinstance(series.dtype, pd.ArrowDtype) else None
    cell, columns = flatten_cells(name, series.array.__arrow_array__().to_pylist() if arrow else series.tolist())
    if arrow is None and name in columns and columns[name].values.dtype.kind == "M" and columns[name].values.ndim == 1:
        # In the unit that pandas gives such objects, so that converting the column first changes nothing.
        unit = pd.to_datetime(series.dropna()[:1], utc=True).dt.unit
        columns[name] = Filled(_in_unit(columns[name].values, unit))
    return FlatSeries(dtypes.Objects(name, cell, arrow), columns)


def _in_unit(values: Any, unit: str) -> Any:
    """Unless that would change one, as nanoseconds do to a date before 1678."""
    converted = values.astype(f"M8[{unit}]")
    return converted if np.array_equal(converted.astype(values.dtype), values, equal_nan=True) else values
