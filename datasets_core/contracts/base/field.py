"""`Field`: the values of one column, or of one part of a column, in some rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...schema import blocks
from ...schema.blocks import Array
from ...schema.missing import missing_in
from ...schema.spec import Column
from .strings import as_strings, factorize


class Totals(NamedTuple):
    """What is known of all rows, sampled or not. For a vector, each holds one figure for every position."""

    #: The extremes of the finite numbers. NaN if there are none.
    low: Array
    high: Array
    #: The share of rows without a value.
    missing: Array


@dataclass(eq=False)
class Field:
    """`values` is ragged exactly if the column is variable. Single texts are Python strings, bytes read as Latin-1.

    Only a single value can be `missing`, and what `values` holds there means nothing.
    """

    name: str
    column: Column
    values: Array
    missing: Array
    totals: Totals | None = None
    #: False for a part that lacks a value only where its whole does, so that it needs no record of that.
    own_missing: bool = True
    #: Each row's real shape, where `values` may hold a large image at a smaller size. See `downsampling`.
    full_shapes: Array | None = None
    #: While recording: the entity that each row belongs to, which is what thresholds count. See `stats.counting`.
    entities: Array | None = None
    #: For a part: the tag of the kind that its whole asks for.
    role: str | None = None
    #: For a part: whether it is a piece of a name or an address, however harmless it looks alone.
    personal: bool = False

    @staticmethod
    def of(name: str, column: Column, stored: Array, totals: Totals | None = None) -> Field:
        """The field of a block's column."""
        if column.shape:
            values = blocks.ragged(list(stored)) if column.variable and not blocks.is_ragged(stored) else stored
            return Field(name, column, values, np.zeros(len(stored), bool), totals)
        if column.dtype.kind not in "SU":
            return Field(name, column, stored, missing_in(stored, column.missing), totals)
        texts = as_strings(stored)
        missing = np.zeros(len(texts), bool) if column.missing is None else texts == np.array(column.missing, object)
        return Field(name, column, texts, missing, totals)

    @staticmethod
    def numbers(name: str, values: Array, classes: int | None = None) -> Field:
        """A part that is one number for each row, and NaN where its whole has no value."""
        return Field(name, Column((), values.dtype, classes), values, missing_in(values), own_missing=False)

    def stored(self) -> Array:
        """The inverse of `of`."""
        column = self.column
        if column.shape:
            return self.values
        values = self.values
        if self.missing.any():
            values = values.copy()
            values[self.missing] = missing_marker(column)
        if column.dtype.kind == "S":
            return np.array([text.encode("latin-1", "replace") for text in values], column.dtype)
        return values.astype(column.dtype)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, which: Array | slice) -> Field:
        taken = replace(self, values=self.values[which], missing=self.missing[which])
        taken.full_shapes = None if self.full_shapes is None else self.full_shapes[which]
        taken.entities = None if self.entities is None else self.entities[which]
        taken._derived.update({key: rows[which] for key, rows in self._derived.items()})
        return taken

    @staticmethod
    def joined(pieces: list[Field]) -> Field:
        """The rows of several fields of one column, one after another."""
        values, missing = (
            blocks.join([each.values for each in pieces]),
            np.concatenate([each.missing for each in pieces]),
        )
        whole = replace(pieces[0], values=values, missing=missing)
        if whole.full_shapes is not None:
            whole.full_shapes = np.concatenate([each.shapes for each in pieces])
        for key in pieces[0]._derived:
            whole._derived[key] = np.concatenate([each._derived[key] for each in pieces])
        return whole

    def once(self, key: object, compute: Callable[[], Array]) -> Array:
        """`compute()`, which gives something for each row. It is called only once, also for rows that are taken."""
        if key not in self._derived:
            self._derived[key] = compute()
        return self._derived[key]

    @cached_property
    def _derived(self) -> dict[object, Array]:
        return {}

    def entities_of(self, rows: Array) -> Array | None:
        """`entities`, for some of the rows."""
        return None if self.entities is None else self.entities[rows]

    @property
    def single(self) -> bool:
        """Whether each row is one value."""
        return not self.column.shape

    @property
    def is_text(self) -> bool:
        return self.column.dtype.kind in "SU"

    @cached_property
    def present(self) -> Array:
        present: Array = self.values[~self.missing] if self.missing.any() else self.values
        return present

    @cached_property
    def identities(self) -> Array:
        """Numbers from 0 that are equal exactly where single values are, and -1 where there is none."""
        return self.identify()

    def identify(self) -> Array:
        """`identities`, without keeping them: for a pass over all columns of a wide table."""
        if "identities" in vars(self):
            return self.identities
        identities = np.full(len(self), -1)
        if self.is_text:
            identities[~self.missing] = factorize(self.present.tolist())[0]
        else:
            identities[~self.missing] = np.unique(self.present, return_inverse=True)[1]
        return identities

    @cached_property
    def distinct(self) -> int:
        return int(self.identities.max(initial=-1)) + 1 if self.is_text else len(np.unique(self.present))

    @cached_property
    def shapes(self) -> Array:
        """Each row's shape, as a row of a matrix."""
        if self.full_shapes is not None:
            return self.full_shapes
        if not self.column.variable:
            return np.broadcast_to(np.array(self.values.shape[1:], np.int64), (len(self), self.values.ndim - 1))
        return np.array([row.shape for row in self.values], np.int64).reshape(len(self), len(self.column.shape))


def flag_of(name: str) -> str:
    """The name of the hidden field that is true where the field `name` has no value."""
    return f"{name}[missing]"


def axis_name(name: str, column: Column, axis: int) -> str:
    """The name of the part that holds the length of a variable axis."""
    variable = sum(not isinstance(each, int) for each in column.shape)
    return f"{name}[length]" if variable == 1 else f"{name}[length of axis {axis}]"


def missing_marker(column: Column) -> Any:
    if column.missing is not None:
        return column.missing
    return "NaT" if column.dtype.kind in "mM" else np.nan
