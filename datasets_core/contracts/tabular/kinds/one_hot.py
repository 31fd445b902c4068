"""A class, given as a vector with a single 1."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.field import Field
from ...base.kind import Kind, kinds
from ...base.violations import Violation

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording


@kinds.register
class OneHot(Kind, tag="one_hot"):
    priority: ClassVar[int] = 90
    made_of_parts: ClassVar[bool] = True

    @classmethod
    def accepts(cls, field: Field) -> bool:
        column = field.column
        if len(column.shape) != 1 or column.variable or column.dtype.kind not in "biuf":
            return False
        return field.values.shape[1] > 1 and bool(_one_hot(field.values[:16]).all() and _one_hot(field.values).all())

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        return cls()

    def parts(self, field: Field) -> list[Field]:
        return [Field.numbers(class_of(field.name), field.values.argmax(axis=1), field.values.shape[1])]

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        hot: Array = draw.field(class_of(name)).values[:, None] == np.arange(int(column.shape[0] or 0))
        return hot.astype(column.dtype)

    def violations(self, field: Field) -> dict[Violation, Array]:
        return {Violation("not_one_hot", "is not one-hot"): ~_one_hot(field.values)}


def class_of(name: str) -> str:
    return f"{name}[class]"


def _one_hot(rows: Array) -> Array:
    found: Array = ((rows == 1).sum(axis=1) == 1) & ((rows != 0).sum(axis=1) == 1)
    return found
