"""A column that `roles=` says to ignore: nothing of it is stored or checked, and a twin holds blanks there."""

from __future__ import annotations

import numpy as np

from ...schema import blocks
from ...schema.blocks import Array
from ...schema.spec import Column
from .draw import Draw
from .field import Field
from .kind import Kind, kinds
from .recording import Recording


@kinds.register
class Ignored(Kind, tag="ignore"):
    @classmethod
    def accepts(cls, field: Field) -> bool:
        return True

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        return False

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        return cls()

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        shape = (len(draw), *(axis if isinstance(axis, int) else 1 for axis in column.shape))
        blanks = np.full(shape, "-", column.dtype) if column.dtype.kind in "SU" else np.zeros(shape, column.dtype)
        return blocks.ragged(list(blanks)) if column.variable else Field.of(name, column, blanks).values
