"""What one row looks like."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..errors import ArgumentError, ArgumentTypeError
from . import arguments

Axis = int | str | None
Shape = tuple[Axis, ...]

LABEL_NAMES = ("class", "label", "labels", "target", "y")


@dataclass(frozen=True, init=False, repr=False)
class Column:
    """The shape and type of one column in one row.

    An axis is a length, or varies from row to row: `None`, or a name that columns of equal length share.
    `classes` (names, or a count) marks integers as class labels, so that `classes[label]` is a row's class.
    `missing` is the integer or text that stands where a row has no value, as NaN and NaT do in floats and times.

    >>> Column(("n", 4), "float32")
    Column(('n', 4), float32)
    >>> Column((), "int32", classes=3).classes
    ('0', '1', '2')
    """

    shape: Shape
    dtype: np.dtype[Any]
    classes: tuple[str, ...] | None
    missing: int | str | None

    def __init__(
        self,
        shape: Iterable[Axis] | int,
        dtype: DTypeLike,
        classes: Iterable[object] | int | None = None,
        *,
        missing: int | str | None = None,
    ) -> None:
        dtype = arguments.data_type(dtype)
        if dtype.kind in "OV":
            raise ArgumentTypeError(f"A column holds numbers, booleans, text or times, not {dtype}.")
        object.__setattr__(self, "shape", as_shape(shape))
        object.__setattr__(self, "dtype", dtype)
        object.__setattr__(self, "classes", None if classes is None else _class_names(classes, dtype))
        object.__setattr__(self, "missing", None if missing is None else _marker(missing, dtype))

    @property
    def variable(self) -> bool:
        """Whether rows differ in shape."""
        return not all(isinstance(axis, int) for axis in self.shape)

    def __str__(self) -> str:
        return f"{self.dtype} {self.shape}" + (f" in {len(self.classes)} classes" if self.classes else "")

    def __repr__(self) -> str:
        classes = f", classes={len(self.classes)}" if self.classes else ""
        missing = "" if self.missing is None else f", missing={self.missing!r}"
        return f"Column({self.shape}, {self.dtype}{classes}{missing})"


class Spec(Mapping[str, Column]):
    """An ordered mapping of column name to `Column`. A `(shape, dtype)` pair stands for a column.

    >>> Spec(x=((3,), "float32"), y=Column((), "int32", classes=2))
    Spec(x: float32 (3,), y: int32 () in 2 classes)
    """

    def __init__(self, columns: Mapping[str, Any] | Iterable[tuple[str, Any]] = (), /, **more: Any) -> None:
        given = {**dict(columns), **more}
        if not given:
            raise ArgumentError("A dataset needs at least one column, but got none.")
        arguments.column_names("Each key", list(given))
        self._columns = {name: _as_column(name, column) for name, column in given.items()}

    @property
    def label(self) -> str | None:
        """The column that declares classes. Of several, one with a label's usual name, or else the last."""
        return likeliest_label([name for name, column in self.items() if column.classes])

    def __getitem__(self, name: str) -> Column:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mapping) and list(self.items()) == list(other.items())

    def __hash__(self) -> int:
        return hash(tuple(self.items()))

    def __repr__(self) -> str:
        return f"Spec({', '.join(f'{name}: {column}' for name, column in self.items())})"


def class_count(spec: Spec) -> int | None:
    """The number of classes of the label column, or None if no column declares any."""
    return None if spec.label is None else len(spec[spec.label].classes or ())


def label_name(spec: Mapping[str, Column]) -> str | None:
    """The column that declares classes or, since most files declare none, one of whole numbers called "label"."""
    declared = likeliest_label([name for name, column in spec.items() if column.classes])
    name = declared or ("label" if "label" in spec and spec["label"].dtype.kind in "iu" else None)
    return name if name and not spec[name].shape else None


def likeliest_label(names: list[str]) -> str | None:
    usual = [name for name in names if name.lower() in LABEL_NAMES]
    return (usual or names)[-1] if names else None


def as_shape(shape: Iterable[Axis] | int) -> Shape:
    axes = shape if isinstance(shape, Iterable) and not isinstance(shape, str) else (shape,)
    return tuple(
        axis if axis is None or isinstance(axis, str) else arguments.integer("An axis of a shape", axis, 0)
        for axis in axes
    )


def without_width(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type, less its width if it is text: text of any width counts as one type."""
    return np.dtype(dtype.kind) if dtype.kind in "SU" else dtype


def common_shape(shapes: Iterable[Shape]) -> Shape | None:
    """The shape that covers all of `shapes`, with `None` where they differ. `None` if their ranks differ."""
    distinct = set(shapes)
    if len({len(shape) for shape in distinct}) != 1:
        return None
    return tuple(axes[0] if len(set(axes)) == 1 else None for axes in zip(*distinct, strict=True))


def _as_column(name: str, column: object) -> Column:
    if isinstance(column, Column):
        return column
    if isinstance(column, tuple | list) and len(column) == 2 and not isinstance(column[1], int):
        return Column(*column)
    raise ArgumentTypeError(f"Column {name!r} must be a Column or a (shape, dtype) pair, but got {column!r}.")


def _class_names(classes: Iterable[object] | int, dtype: np.dtype[Any]) -> tuple[str, ...]:
    if isinstance(classes, str) or not isinstance(classes, Iterable):
        classes = range(arguments.integer("The number of classes", classes, 1))
    names = tuple(map(str, classes))
    if not names:
        raise ArgumentError("classes is empty. Pass the class names, or their count.")
    if dtype.kind not in "iu" or np.iinfo(dtype).max < len(names) - 1:
        raise ArgumentError(f"{dtype} cannot number {len(names)} classes. Use an integer type such as int32.")
    return names


def _marker(missing: object, dtype: np.dtype[Any]) -> int | str:
    if dtype.kind in "SU" and isinstance(missing, str):
        return str(missing)
    held = range(np.iinfo(dtype).min, np.iinfo(dtype).max + 1) if dtype.kind in "iu" else range(0)
    if isinstance(missing, int | np.integer) and int(missing) in held:
        return int(missing)
    raise ArgumentError(
        f"{missing!r} cannot stand for a missing value among {dtype}. "
        "Integers take an integer that they can hold, and text a text. Floats have NaN, and times NaT."
    )


def positional_names(count: int) -> list[str]:
    """The names of columns that have none of their own."""
    return [f"column_{number}" for number in range(count)]
