"""The last resort for a single text: random letters of the real lengths."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....randomness.letters import letters
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.field import Field
from ...base.kind import Kind, kinds

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording


@kinds.register
class Letters(Kind, tag="letters"):
    priority: ClassVar[int] = 2

    @classmethod
    def accepts(cls, field: Field) -> bool:
        return field.single and field.is_text

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        return cls()

    def parts(self, field: Field) -> list[Field]:
        lengths = np.where(field.missing, np.nan, list(map(len, field.values)))
        return [Field.numbers(f"{field.name}[length]", lengths)]

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        lengths = (
            draw.field(f"{name}[length]").values.astype(np.int64).clip(int(column.missing == ""), column.dtype.itemsize)
        )
        return letters(draw.key(name), draw.indices, lengths[:, None])[:, 0].astype(object)

    def weakness(self) -> str | None:
        return "is random letters in the twin. Give it the role 'category', 'id' or 'ignore', or override it with Fake"
