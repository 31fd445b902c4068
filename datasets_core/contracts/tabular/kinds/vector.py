"""A vector of features, or a small array: each position is a column of its own."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.field import Field, Totals
from ...base.kind import Kind, kinds
from ...base.sample import WIDEST_VECTOR
from ...stats.grid import as_numbers, from_numbers, number_shape

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording

# An array of several axes and more values than this is taken for an image.
_SMALL_ARRAY = 16


@kinds.register
class Vector(Kind, tag="features"):
    priority: ClassVar[int] = 8
    made_of_parts: ClassVar[bool] = True

    @classmethod
    def accepts(cls, field: Field) -> bool:
        several = not field.single or field.column.dtype.kind == "c"
        return several and not field.column.variable and math.prod(number_shape(field.column)) <= WIDEST_VECTOR

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        return len(field.column.shape) <= 1 or math.prod(number_shape(field.column)) <= _SMALL_ARRAY

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        return cls()

    def parts(self, field: Field) -> list[Field]:
        values = as_numbers(field.values) if field.column.dtype.kind == "c" else field.values
        names = _names(field.name, field.column)
        positions = np.ascontiguousarray(values.reshape(len(field), len(names)).T)
        column = Column((), values.dtype, field.column.classes, missing=field.column.missing)
        totals = field.totals if field.totals and field.totals.low.shape == (len(names),) else None
        return [
            Field.of(name, column, position, totals and Totals(*(each[number] for each in totals)))
            for number, (name, position) in enumerate(zip(names, positions, strict=True))
        ]

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        positions = [draw.field(each).stored() for each in _names(name, column)]
        values = np.array(positions).T.reshape(len(draw), *number_shape(column))
        return from_numbers(values, column.dtype) if column.dtype.kind == "c" else values.astype(column.dtype, "C")


def position_of(part: str, column: Column) -> int:
    """The place in a flattened row of a part such as `x[3]`."""
    return _names(part.rpartition("[")[0], column).index(part)


def _names(name: str, column: Column) -> list[str]:
    if math.prod(number_shape(column)) > WIDEST_VECTOR:
        raise ValueError(f"a vector has at most {WIDEST_VECTOR} positions")
    return [f"{name}[{', '.join(map(str, place))}]" for place in np.ndindex(number_shape(column))]
