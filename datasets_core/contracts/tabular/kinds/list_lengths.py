"""The lengths of the lists that lie within one row's map or list, which are padded to the longest of them."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from ....forms.nested.maps import holds_lengths
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.field import Field
from ...base.kind import Kind, kinds
from .sequence import Sequence

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording


@kinds.register
class ListLengths(Sequence, tag="list_lengths"):
    priority: ClassVar[int] = 65

    #: A column that holds the lists' items.
    items: str | None = None

    @classmethod
    def accepts(cls, field: Field) -> bool:
        return not field.single and field.column.dtype.kind in "iuf"

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        return holds_lengths(field.name)

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        kind = super().fit(field, recording)
        assert isinstance(kind, ListLengths)
        lists, axes = field.name.rpartition(".")[0], len(field.column.shape)
        inside = (each for each in recording.sample.fields.values() if f"{each.name}.".startswith(f"{lists}."))
        kind.of_map, kind.items = True, next((each.name for each in inside if len(each.column.shape) > axes), None)
        return kind

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        rows = super().generate(name, column, draw)
        if self.items:
            for row, longest in zip(rows, draw.field(self.items).shapes[:, len(column.shape)], strict=True):
                if row.size:
                    row.flat[row.argmax()] = longest
                    row.clip(max=longest, out=row)
        return rows
