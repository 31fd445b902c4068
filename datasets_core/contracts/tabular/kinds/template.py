"""A string with a shape, such as `12 kg`, `Title (1995)` or JSON. Its slots are parts of the joint model."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
from msgspec import Meta

from ....randomness import hashing
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.field import Field
from ...base.kind import Kind, kinds
from ...base.memory_limits import BYTES_PER_VALUE
from ...base.violations import Violation
from ..templates.node import ENOUGH_SERIALS, Parsed, Part, Serials, Source
from ..templates.tree import AnyNode, Choice

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording

_LONGEST_OUTLINE = 80


@kinds.register
class Template(Kind, tag="template"):
    priority: ClassVar[int] = 55

    template: AnyNode
    #: Whether no two recorded values were alike, so that code may use them as keys.
    unique: bool = False
    #: The share of the recorded values whose shape was too rare to be stored. The twin has none like them.
    misfits: Annotated[float, Meta(ge=0, le=1)] = 0.0

    @classmethod
    def accepts(cls, field: Field) -> bool:
        if not field.single or not field.is_text:
            return False
        return field.column.dtype.kind == "U" or all(text.isascii() for text in field.present)

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        from ..templates.detection import needs_a_template

        return needs_a_template(field, recording)

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        from ..templates.detection import column_template

        kind = cls(column_template(field, recording), field.distinct == len(field.present))
        kind.misfits = float(f"{kind._misfits(field).sum() / max(len(field.present), 1):.2g}")
        return kind

    @cached_property
    def _parts(self) -> list[Part]:
        return [part for node in self.template.walk() for part in node.own_parts()]

    @cached_property
    def _optional(self) -> set[str]:
        """The parts that only some alternatives have."""
        options = (option for node in self.template.walk() if isinstance(node, Choice) for option in node.options)
        return {part.name for option in options for node in option.walk() for part in node.own_parts()}

    def _parse(self, field: Field) -> Array:
        """What each row holds, and None where it has no value or does not fit."""

        def read(text: str) -> Parsed | None:
            found: Parsed = {}
            return found if self.template.read(text, found) else None

        def read_all() -> Array:
            parsed = {text: read(text) for text in set(field.present)}
            rows = np.full(len(field), None, object)
            rows[~field.missing] = [parsed[text] for text in field.present]
            return rows

        return field.once(("template", repr(self.template)), read_all)

    def parts(self, field: Field) -> list[Field]:
        rows = [found or {} for found in self._parse(field)] if self._parts else []
        return [self._part(f"{field.name}[{part.name}]", part, rows) for part in self._parts]

    def _part(self, name: str, part: Part, rows: list[Parsed]) -> Field:
        if part.width:
            texts = np.array([found.get(part.name, "") for found in rows], object)
            field = Field(name, Column((), f"U{part.width}", missing=""), texts, texts == "")
        else:
            field = Field.numbers(name, np.array([found.get(part.name, np.nan) for found in rows], np.float64))
        field.role, field.personal, field.own_missing = part.role, part.personal, part.name in self._optional
        return field

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        def values_of(part: str) -> Array:
            return draw.field(f"{name}[{part}]").values

        def may_round(part: str) -> bool:
            return self.template.capacity() < ENOUGH_SERIALS and not draw.is_in_a_rule(f"{name}[{part}]")

        # Other splits count from far beyond the rows of any twin.
        start = 0 if draw.is_training_split else hashing.key(draw.split) % 2**40
        numbers = draw.indices.astype(np.uint64) % np.uint64(2**62) + np.uint64(start)
        serials = Serials(numbers, draw.key_of_all_splits(name), may_round) if self.unique else None
        return self.template.write(Source(draw.key(name), draw.indices, np.arange(len(draw)), values_of, serials))

    def bytes_per_row(self, name: str, column: Column, draw: Draw) -> float:
        return self.template.longest * BYTES_PER_VALUE

    def widened(self, name: str, column: Column, size: int) -> Column:
        needed = np.dtype(f"{column.dtype.kind}{self.template.longest}")
        return replace(column, dtype=np.result_type(column.dtype, needed))

    @cached_property
    def _misfit(self) -> Violation:
        outline = self.template.outline
        shown = outline if len(outline) <= _LONGEST_OUTLINE else f"{outline[:_LONGEST_OUTLINE]}..."
        return Violation("misfit", f"does not have the shape {shown!r}")

    def _misfits(self, field: Field) -> Array:
        misfits: Array = np.array([found is None for found in self._parse(field)], bool) & ~field.missing
        return misfits

    def soft_violations(self, field: Field) -> dict[Violation, Array]:
        return {self._misfit: self._misfits(field)}

    def rates(self) -> dict[str, float]:
        return {self._misfit.words: self.misfits}

    def literals(self, column: Column) -> list[object]:
        return self.template.literals()

    def gains_from_text(self) -> bool:
        return any(node.has_stand_ins for node in self.template.walk())
