"""The last resort for rows that differ in shape: the real shapes, and values drawn one by one for each class."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ...schema import blocks
from ...schema.blocks import Array
from ...schema.spec import Column
from ..distributions.cells import as_numbers, thinned
from ..distributions.values import Values
from ..field import Field
from ..privacy.counting import count_entities
from .kind import Kind, axis_lengths, kinds

if TYPE_CHECKING:
    from ..draw import Draw
    from ..recording import Recording

_MOST_GROUPS = 16
_VALUES_PER_ROW = 256
_QUANTILES = (0, 0.25, 0.5, 0.75, 1)


@kinds.register
class Sequence(Kind, tag="sequence"):
    priority: ClassVar[int] = 1

    values: Values
    by_group: dict[int, Values] = {}

    @classmethod
    def accepts(cls, field: Field) -> bool:
        return not field.single

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        rows = blocks.ragged([_some(row) for row in field.values])

        entities = np.arange(len(field)) if field.entities is None else field.entities
        # The entity of each value: the person that it describes, or else its row's.
        owners = blocks.ragged([np.full(len(row), entity) for row, entity in zip(rows, entities, strict=True)])
        if (people := recording.people_in_lists.get(field.name)) is not None:
            owners = blocks.ragged(list(map(_some, np.split(people, field.shapes[:-1, 0].cumsum()))))

        def values_of(chosen: Array | slice) -> Values:
            numbers, own = (np.concatenate(list(each[chosen])) for each in (rows, owners))
            return Values.fit(numbers, len(rows[chosen]), recording.min_rows, own.astype(np.int64))

        sequence = cls(values_of(slice(None)))
        if recording.groups is not None:
            groups, places = np.unique(recording.groups, return_inverse=True)
            counts = count_entities(places, field.entities)
            if len(groups) <= _MOST_GROUPS:
                large = groups[counts >= recording.min_rows].tolist()
                sequence.by_group = {group: values_of(recording.groups == group) for group in large}
        return sequence

    def parts(self, field: Field) -> list[Field]:
        return axis_lengths(field)

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        shapes = draw.shapes(name)
        sizes = shapes.prod(axis=1)
        # A row's values are the start of its own stream, so the longest row in a read changes no other.
        unit = draw.units(name, max(int(sizes.max()), 1) * (2 if column.dtype.kind == "c" else 1))
        numbers = self.values.knots.histogram.quantile(unit)
        for group, values in self.by_group.items():
            numbers[draw.groups == group] = values.knots.histogram.quantile(unit[draw.groups == group])
        streams = self.values.finished(numbers, column.dtype, draw.key(name, "gaps"), draw.indices)
        rows = [row[:size].reshape(shape).copy() for row, size, shape in zip(streams, sizes, shapes, strict=True)]
        return blocks.ragged(rows) if column.variable else np.array(rows)

    def features(self, field: Field) -> Array | None:
        features = np.zeros((len(field), len(_QUANTILES)))
        for number, row in enumerate(field.values):
            ranks = np.sort(self.values.knots.histogram.rank(_some(row)))
            if len(ranks):
                features[number] = ranks[[round(share * (len(ranks) - 1)) for share in _QUANTILES]]
        return features

    def summaries(self, field: Field) -> dict[str, Array]:
        picked = [thinned(as_numbers(row).reshape(1, -1))[0, 0] for row in field.values]
        return {"first values": np.array(picked)}

    def weakness(self) -> str | None:
        return "keeps only its shapes and values, not their order. Name its kind in roles=, or 'ignore' it there"


def _some(row: Array) -> Array:
    numbers = as_numbers(row).ravel()
    if len(numbers) > _VALUES_PER_ROW:
        # An uneven stride, which cannot fall on one channel alone.
        numbers = numbers[(np.arange(_VALUES_PER_ROW) * 0.6180339887 % 1 * len(numbers)).astype(np.intp)]
    return numbers.astype(np.float64)
