"""`Ledger`: what is known of each flat column, so that every block gives it the same type and missing value."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...errors import ArgumentError
from ...schema import blocks
from ...schema.blocks import Array, Block
from ...schema.columns import describe
from ...schema.missing import MISSING_TEXT, Marker, fits_floats, missing_in, with_gaps
from ...schema.spec import Column, common_shape, without_width
from .leaf import Leaf


def changed(name: str, how: str) -> ArgumentError:
    return ArgumentError(
        f"Field {name!r} {how} in a later row, unlike in the rows from which the columns were learnt. "
        "Make the rows alike, or pass list(dataset), so that all of them are seen first."
    )


class Ledger:
    """A column is built from the inside out, and `lists` says how many lists still enclose its elements."""

    def __init__(self, complete: bool, recorded: Mapping[str, Column]) -> None:
        """The `recorded` columns settle what the rows leave open, such as the type of a field without any value."""
        self.spec: dict[str, Column] = {}
        #: The columns in which the lists of one row are padded to one length.
        self.padded: set[str] = set()
        self._recorded = recorded
        self._complete = complete
        self._markers: dict[str, Marker] = {}
        self._axes: dict[tuple[str, int], str] = {}
        self._open: set[tuple[str, int]] = set()

    @property
    def settled(self) -> bool:
        return bool(self.spec)

    def settle(self, block: Block) -> None:
        """Take note of a finished block."""
        for name, values in block.items():
            known = self.spec.get(name)
            if known and not len(values):
                continue
            column = describe(name, values, missing=self._markers.get(name))
            shape = common_shape([column.shape, known.shape]) if known else column.shape
            if shape is None:
                raise ArgumentError(f"The rows of column {name!r} differ in their number of axes. Reshape them.")
            axes = [
                axis if isinstance(axis, int) and (name, at) not in self._open else self._axes.get((name, at))
                for at, axis in enumerate(shape)
            ]
            self.spec[name] = replace(column, shape=tuple(axes), dtype=without_width((known or column).dtype))

    def conform(self, leaf: Leaf, lists: int, values: Array, as_recorded: bool = False) -> Array:
        """A leaf's values, in the type that its column has so far if that changes none of them.

        `as_recorded` says that the recorded rows had the same leaf.
        """
        name, known = leaf.column, self.spec.get(leaf.column)
        if leaf.holds == "buffer":
            self._open.add((name, lists))
        if not leaf.single:
            return self._without_loose_types(name, values, lists)
        if known is None:
            return self._as_recorded(leaf, values) if as_recorded and name in self._recorded else values
        if not len(values):
            return np.empty(0, known.dtype)
        if known.missing is not None and missing_in(values, known.missing).any():
            raise changed(name, f"is {known.missing!r}, which stands for a missing value,")
        dtype = without_width(blocks.dtype_of(values))
        if dtype == known.dtype or (leaf.holds == "scalar" and dtype.kind == known.dtype.kind):
            return values
        if _holds_all(known.dtype, values):
            return values.astype(known.dtype)
        raise changed(name, f"is {dtype} and not {known.dtype}")

    def _as_recorded(self, leaf: Leaf, values: Array) -> Array:
        """With the room for gaps that the recorded column has, though these values may need none."""
        column = self._recorded[leaf.column]
        if isinstance(column.missing, str) and not missing_in(values, column.missing).any():
            self._markers[leaf.column] = column.missing
        if not len(values):
            return np.empty(0, column.dtype)
        became_floats = leaf.holds in ("int", "bool") and column.dtype == np.float64 and fits_floats(values)
        return values.astype(np.float64) if became_floats else values

    def spread(self, name: str, lists: int, values: Array, present: Array) -> Array:
        """The column of a field that only the rows marked in `present` have."""
        if present.all():
            return values
        shape, dtype = self._element(name, values, lists)
        if shape:
            # These values may agree in shape by chance, where others of the column do not.
            other = self.spec.get(name) or self._recorded.get(name)
            if other and len(other.shape) == lists + len(shape):
                shape = [
                    axis if isinstance(known, int) else 0
                    for axis, known in zip(shape, other.shape[lists:], strict=True)
                ]
            blank = np.zeros([axis or 0 for axis in shape], dtype)
            if dtype.kind == "M":
                # Zero would be a day in 1970.
                blank[...] = "NaT"
            column = blocks.ragged([blank] * len(present))
            column[present] = blocks.ragged(list(values))
            return column
        if blocks.is_ragged(values) and dtype.kind not in "SU":
            values = np.array(list(values), dtype)
        if dtype.kind == "b" and name.endswith(".present"):
            column = np.zeros(len(present), bool)
            column[present] = values
            return column
        filled = with_gaps(values, present, self._marker(name, values, dtype))
        self._markers[name] = filled.missing
        return filled.values

    def group(self, name: str, lists: int, items: Array, lengths: Sequence[int], axis: str | None) -> Array:
        """The column of a list, from that of its items. `axis` names the length, if several columns share it."""
        if axis:
            self._axes[name, lists] = axis
        if not blocks.is_ragged(items) and len(set(lengths)) == 1:
            return items.reshape(len(lengths), lengths[0], *items.shape[1:])
        shape, dtype = self._element(name, items, lists + 1)
        empty = np.empty([0, *(each or 0 for each in shape)], without_width(dtype))
        if not len(lengths):
            known = self.spec.get(name) or self._recorded_with_axes(name, lists + 1)
            length = known.shape[lists] if known else 0
            return np.empty((0, length if isinstance(length, int) else 0, *empty.shape[1:]), dtype)
        rows = np.split(items, np.cumsum(lengths)[:-1])
        if name in self.padded:
            rows = list(map(_padded, rows))
        return blocks.ragged([_stacked(name, row) if len(row) else empty for row in rows])

    def _element(self, name: str, values: Array, lists: int) -> tuple[list[int | None], np.dtype[Any]]:
        """The shape and type of one of the values. If there are none, earlier blocks tell."""
        known = self.spec.get(name) or self._recorded_with_axes(name, lists)
        column = describe(name, values) if len(values) or not known else replace(known, shape=known.shape[lists:])
        return [axis if isinstance(axis, int) else None for axis in column.shape], column.dtype

    def _recorded_with_axes(self, name: str, lists: int) -> Column | None:
        """Unless it had fewer axes than there are lists around it now."""
        column = self._recorded.get(name)
        return column if column and len(column.shape) >= lists else None

    def _without_loose_types(self, name: str, values: Array, lists: int) -> Array:
        """Arrays, with the type and number of axes of the others given to each that is just an empty list."""
        known = self.spec.get(name) or self._recorded_with_axes(name, lists)
        if not len(values):
            return np.empty((0, *(0 for _ in known.shape[lists:])), known.dtype) if known else np.empty(0)
        if not blocks.is_ragged(values) or all(value.shape != (0,) for value in values):
            return values
        others = [value for value in values if value.shape != (0,)]
        if not others and not known:
            return values
        shape, dtype = self._element(name, blocks.ragged(others), lists)
        if not shape:
            return values
        empty = np.empty([0, *(axis or 0 for axis in shape[1:])], dtype)
        return blocks.ragged([empty if value.shape == (0,) else value for value in values])

    def _marker(self, name: str, values: Array, dtype: np.dtype[Any]) -> Marker:
        """Where rows are still to come, a marker that they are unlikely to hold. None leaves the choice open."""
        if (marker := self._markers.get(name)) is not None or self._complete:
            return marker
        if dtype.kind in "SU":
            marker = MISSING_TEXT
        elif self.settled and dtype.kind in "iu":
            marker = np.iinfo(dtype).min or np.iinfo(dtype).max
        if (self.settled and dtype.kind == "b") or (marker is not None and missing_in(values, marker).any()):
            raise changed(name, "is missing")
        return marker


def _holds_all(dtype: np.dtype[Any], values: Array) -> bool:
    if values.dtype.kind in "biu" and dtype.kind in "fc":
        return dtype.itemsize >= 8 and fits_floats(values)
    if values.dtype.kind in "biu" and dtype.kind in "iu":
        return np.iinfo(dtype).min <= int(values.min()) and int(values.max()) <= np.iinfo(dtype).max
    return values.dtype.kind == dtype.kind and np.can_cast(values.dtype, dtype)


def _padded(items: Array) -> Array:
    """Arrays in one shape. They are padded with their own values, so that the column gains none that the data lacks."""
    if not blocks.is_ragged(items) or not len(items) or not items[0].ndim:
        return items
    shape, largest = np.max([item.shape for item in items], axis=0), max(items, key=np.size)
    if not largest.size:
        return blocks.ragged([np.zeros(shape, largest.dtype)] * len(items))
    filled = [item if item.size else largest for item in items]
    return blocks.ragged([np.pad(item, [(0, more) for more in shape - item.shape], "wrap") for item in filled])


def _stacked(name: str, items: Array) -> Array:
    if not blocks.is_ragged(items):
        return items
    stacked = blocks.pack(list(items))
    if blocks.is_ragged(stacked):
        shapes = sorted({item.shape for item in items})
        raise ArgumentError(
            f"Column {name!r} cannot be converted: in one row its items differ in shape, such as {shapes[0]} and "
            f"{shapes[1]}. Pad them to one shape, or leave the field out."
        )
    return stacked
