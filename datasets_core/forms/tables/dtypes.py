"""The types of a DataFrame's columns, and the way from a flat column back to each.

Where the flat column no longer fits the type, because an override gave it another, it comes back as it is.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from ...host.extras import require
from ...host.lazy_arrow import pa
from ...schema import blocks
from ...schema.blocks import Array, Block
from ...schema.missing import missing_in
from ...schema.spec import Column
from ..form import Part
from ..nested import times
from ..nested.leaf import is_whole
from ..nested.structure import Structure
from .arrow import ArrowType
from .labels import Labels, Nullable, Unit

Columns = Mapping[str, Column]


class Dtype(Part, frozen=True, tag_field="is"):
    name: str

    @property
    def columns(self) -> list[str]:
        """The flat columns that hold the values."""
        return [self.name]

    def build(self, block: Block, spec: Columns) -> Any:
        values, column = block[self.name], spec[self.name]
        built = None if column.shape else self.restore(values, column)
        return as_it_is(values, column) if built is None else built

    def restore(self, values: Array, column: Column) -> Any:
        """Single values as an array of this type, or None if they do not fit it."""
        return None


class Plain(Dtype, frozen=True, tag="plain"):
    """NumPy's numbers and booleans, which are their own flat column."""

    def restore(self, values: Array, column: Column) -> Any:
        return values if column.missing is None and values.dtype.kind in "biufc" else None


class Sparse(Dtype, frozen=True, tag="sparse"):
    fills_with_zero: bool = False

    def restore(self, values: Array, column: Column) -> Any:
        fill = values.dtype.type(0).item() if self.fills_with_zero and values.dtype.kind in "biuf" else np.nan
        return require("pandas").arrays.SparseArray(as_it_is(values, column), fill_value=fill)


class Masked(Dtype, frozen=True, tag="nullable"):
    dtype: Nullable

    def restore(self, values: Array, column: Column) -> Any:
        plain = np.dtype("bool" if self.dtype == "boolean" else self.dtype.lower())
        gaps = missing_in(values, column.missing)
        numbers = _as_type(values, gaps, plain)
        return None if numbers is None else _nullable(numbers, gaps)


class Time(Dtype, frozen=True, tag="time"):
    """Datetimes or timedeltas. With a zone, the flat column is in UTC."""

    unit: Unit
    zone: times.Zone | None = None

    def restore(self, values: Array, column: Column) -> Any:
        if values.dtype.kind not in "mM":
            return None
        values = values.astype(f"{values.dtype.kind}8[{self.unit}]", copy=False)
        if self.zone is None or values.dtype.kind == "m":
            return values
        return times.in_zone(require("pandas").array(values), self.zone)


class Period(Dtype, frozen=True, tag="period"):
    """The flat column holds each period's start."""

    frequency: Annotated[str, msgspec.Meta(pattern=r"^\d{0,6}[A-Za-z]{1,3}(-[A-Z]{3})?$")]

    def restore(self, values: Array, column: Column) -> Any:
        return (
            require("pandas").DatetimeIndex(values).to_period(self.frequency).array
            if values.dtype.kind == "M"
            else None
        )


class Text(Dtype, frozen=True, tag="text"):
    """ "str" is the default text of pandas 3, for which pandas 2 has objects. The others are missing as NA."""

    storage: Literal["str", "python", "pyarrow"] = "str"

    def restore(self, values: Array, column: Column) -> Any:
        if self.storage == "str" or column.dtype.kind != "U":
            return None
        pd = require("pandas")
        return pd.array(_objects(values, column), pd.StringDtype(self.storage))


class Category(Dtype, frozen=True, tag="category"):
    categories: Labels
    ordered: bool = False

    @property
    def dtype(self) -> Any:
        return _categories(self, repr(self.categories))[0]

    @property
    def names(self) -> tuple[str, ...]:
        return _categories(self, repr(self.categories))[1]

    def restore(self, values: Array, column: Column) -> Any:
        pd = require("pandas")
        dtype, names = _categories(self, repr(self.categories))
        if column.dtype.kind == "U":
            texts = _objects(values, column)
            if set(texts.tolist()) - {None} <= set(names):
                return pd.Categorical.from_codes(pd.Index(names, object).get_indexer(texts), dtype=dtype)
        if values.dtype.kind not in "iuf" or (values.dtype.kind == "f" and not is_whole(values)):
            return None
        gaps = missing_in(values, column.missing)
        if column.classes and column.classes not in (names, tuple(map(str, range(len(names))))):
            dtype = pd.CategoricalDtype(list(dict.fromkeys(column.classes)), self.ordered)
        if ((values < 0) | (values >= len(dtype.categories)))[~gaps].any():
            return None
        return pd.Categorical.from_codes(np.where(gaps, -1, values).astype(np.int64), dtype=dtype, validate=False)


class Objects(Dtype, frozen=True, tag="objects"):
    """Python objects, which pandas holds as they are or, with `arrow`, in that type."""

    cell: Structure
    arrow: ArrowType | None = None

    @property
    def columns(self) -> list[str]:
        return self.cell.columns

    def build(self, block: Block, spec: Columns) -> Any:
        cells = self.cell.build({name: block[name] for name in self.columns}, spec)
        if self.arrow and (array := _arrow(cells, None, self.arrow)) is not None:
            return array
        objects = np.fromiter(cells, object, len(cells))
        # In a Series, or pandas would infer a type for text and times.
        return require("pandas").Series(objects, dtype=object, copy=False)


class Arrow(Dtype, frozen=True, tag="arrow"):
    """Arrow's numbers, booleans, timestamps and durations."""

    arrow: ArrowType

    def restore(self, values: Array, column: Column) -> Any:
        plain, gaps = require("pandas").ArrowDtype(self.arrow.make()).numpy_dtype, missing_in(values, column.missing)
        fitted = _as_type(values, gaps, plain)
        return None if fitted is None else _arrow(fitted, gaps, self.arrow)


AnyDtype = Plain | Sparse | Masked | Time | Period | Text | Category | Objects | Arrow


def as_it_is(values: Array, column: Column) -> Any:
    """A flat column in the type that pandas would choose, and with one array in each cell if it has axes."""
    if column.shape:
        return blocks.ragged(list(values))
    if column.dtype.kind in "SU":
        objects = _objects(values, column, np.nan)
        if column.dtype.kind == "U" and (text := _default_text()) is not None:
            return require("pandas").array(objects, text)
        return objects
    if column.missing is not None:
        return _nullable(values, missing_in(values, column.missing))
    return values


def _default_text() -> Any:
    """The type that pandas gives to text, or None if that is objects, as in pandas 2."""
    dtype = require("pandas").Index([""]).dtype
    return None if isinstance(dtype, np.dtype) else dtype


def _objects(texts: Array, column: Column, gap: object = None) -> Array:
    objects = np.array([text.item() for text in texts], object) if blocks.is_ragged(texts) else texts.astype(object)
    if column.missing is not None:
        objects[missing_in(texts, column.missing)] = gap
    return objects


def _as_type(values: Array, gaps: Array, plain: np.dtype[Any]) -> Array | None:
    """The values in the type that they had before they were flattened, or None if that would change them."""
    if values.dtype == plain or (plain.kind in "mM" and values.dtype.kind == plain.kind):
        return values.astype(plain, copy=False)
    if values.dtype.kind not in "biuf" or plain.kind not in "biuf":
        return None
    values = np.where(gaps, values.dtype.type(0), values)
    with np.errstate(invalid="ignore", over="ignore"):
        converted = values.astype(plain)
    return converted if (converted == values).all() else None


def _nullable(values: Array, gaps: Array) -> Any:
    arrays = require("pandas").arrays
    kinds = {"b": arrays.BooleanArray, "f": arrays.FloatingArray}
    return kinds.get(values.dtype.kind, arrays.IntegerArray)(values, gaps)


def _arrow(values: Any, gaps: Array | None, arrow: ArrowType) -> Any:
    with suppress(pa.ArrowException, OverflowError):
        return require("pandas").arrays.ArrowExtensionArray(pa.array(values, arrow.make(), mask=gaps))
    return None


@lru_cache(maxsize=1024)
def _categories(category: Category, spelling: str) -> tuple[Any, tuple[str, ...]]:
    """The pandas type, and the class names. `spelling` keeps apart categories that are equal, as 1 and True are."""
    index = category.categories.index()
    return require("pandas").CategoricalDtype(index, category.ordered), tuple(map(str, index))
