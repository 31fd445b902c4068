"""A column with a value, or a few, for each box of another: labels, areas, flags."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....errors import ArgumentError
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.field import Field
from ...base.kind import Kind, axis_lengths, kinds
from ...base.strings import as_strings
from ...base.violations import Violation
from .. import detection
from ..attribute import BoxAttribute
from ..box_format import rows_of, slots_of
from .boxes import Boxes, count_of, row_means

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording
    from ...base.table import Table


@kinds.register
class PerBox(Kind, tag="per_box"):
    priority: ClassVar[int] = 74
    annotates: ClassVar[bool] = True
    reviewed: ClassVar[tuple[str, ...]] = ("boxes",)

    boxes: str
    #: For each of a box's values.
    attributes: list[BoxAttribute]
    #: What stands in the slots that hold no box. None among them is NaN.
    padding: list[int | float | str | None] = []
    #: Whether no box has those values, so that the column tells their number by itself.
    counts_itself: bool = False

    @classmethod
    def accepts(cls, field: Field) -> bool:
        return detection.has_few_values_per_slot(field)

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        return _aligned_boxes(field, recording) is not None

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        name = _aligned_boxes(field, recording)
        if name is None:
            raise ArgumentError(
                f"Column {field.name!r} has the role 'per_box', but no column of boxes has its length in every row. "
                "Give the boxes the role 'boxes'."
            )
        recording.kind_of(name)
        boxes, source = boxes_kind(recording.table, name), recording.table.field(name)
        held, slots = boxes.notation.read(source)[2], slots_of(field)[1]
        objects, areas = boxes.objects(name, recording.table), boxes.areas(source)
        keeps_text = recording.keeps_text(field.name)
        attributes = [
            BoxAttribute.fit(each, objects, areas, keeps_text, recording.rows_for_enough_entities)
            for each in slots[held].T
        ]
        per_box = cls(name, [boxes.label] if boxes.labels == field.name and boxes.label else attributes)
        if not held.all():
            blank = np.sort(slots[~held], axis=0)[np.count_nonzero(~held) // 2]
            shown = as_strings(blank) if field.is_text else blank + 0
            per_box.padding = [None if each != each else each for each in shown.tolist()]
            if field.is_text and not keeps_text:
                per_box.padding = [""] * len(blank)
            per_box.counts_itself = bool((per_box._held(slots) == held).all())
        return per_box

    def parts(self, field: Field) -> list[Field]:
        counts = [Field.numbers(count_of(field.name), self._read(field)[0])] if self.counts_itself else []
        return axis_lengths(field) + counts

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        boxes, dtype = boxes_kind(draw, self.boxes), self.widened(name, column, 0).dtype
        objects, _, areas = boxes.drawn(self.boxes, draw)
        columns = [
            attribute.drawn(objects, areas, draw.key(name, f"value {number}"), draw.indices, dtype).astype(dtype)
            for number, attribute in enumerate(self.attributes)
        ]
        padding = np.array(self.padding, dtype) if self.padding else None
        return rows_of(np.stack(columns, axis=1), objects.counts, boxes.slots(self.boxes, draw), padding, column)

    def widened(self, name: str, column: Column, size: int) -> Column:
        if column.dtype.kind not in "SU":
            return column
        longest = max((len(str(value)) for each in self.attributes for value in each.values), default=1)
        return replace(column, dtype=np.result_type(column.dtype, np.dtype(f"{column.dtype.kind}{longest}")))

    def summaries(self, field: Field) -> dict[str, Array]:
        if field.is_text or self.attributes[0].follows == "serial":
            return {}
        counts, values = self._read(field)
        return {"average value": row_means(values.astype(np.float64).mean(axis=1), counts)}

    def violations(self, field: Field) -> dict[Violation, Array]:
        counts, values = self._read(field)
        unknown = np.any([each.unknown(column) for each, column in zip(self.attributes, values.T, strict=True)], axis=0)
        return {Violation("unknown_value", "holds a value that no recorded box has"): row_means(unknown, counts) > 0}

    def literals(self, column: Column) -> list[object]:
        values = [value for each in self.attributes for value in each.literals()]
        return [*values, *(each for each in self.padding if each is not None)]

    def gains_from_text(self) -> bool:
        return any(not each.real and any(isinstance(value, str) for value in each.values) for each in self.attributes)

    def weakness(self) -> str | None:
        if sum(each.follows == "nothing" for each in self.attributes) < 2:
            return None
        return "has several values for each box, which the twin draws one by one: points do not lie in their box"

    def _read(self, field: Field) -> tuple[Array, Array]:
        """How many slots of each row are not blank, and their values."""
        lengths, slots = slots_of(field)
        held = self._held(slots)
        return np.bincount(np.repeat(np.arange(len(field)), lengths)[held], minlength=len(field)), slots[held]

    def _held(self, slots: Array) -> Array:
        if not self.padding:
            return np.ones(len(slots), bool)
        blank = np.array(self.padding, slots.dtype.kind if slots.dtype.kind in "SU" else np.float64)
        held: Array = ((slots != blank) & ((slots == slots) | (blank == blank))).any(axis=1)
        return held


def boxes_kind(table: Table, name: str) -> Boxes:
    kind = table.kinds.get(name)
    if not isinstance(kind, Boxes):
        raise TypeError(f"{name!r} is not a column of boxes")
    return kind


def _aligned_boxes(field: Field, recording: Recording) -> str | None:
    others = (other for other in recording.sample.fields.values() if detection.could_be_boxes(other))
    is_aligned = (other for other in others if detection.is_aligned(field, other, recording))
    return next((other.name for other in is_aligned if detection.holds_boxes(other, recording)), None)
