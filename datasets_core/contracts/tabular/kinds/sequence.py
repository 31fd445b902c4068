"""The last resort for rows that differ in shape: the real shapes, and values drawn one by one for each class."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from ....forms.nested.maps import entry_part
from ....schema import blocks
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.field import Field
from ...base.kind import Kind, Padding, axis_lengths, kinds
from ...base.violations import Violation
from ...stats.counting import count_entities
from ...stats.grid import as_numbers, thinned
from ...stats.limits import Range
from ...stats.values import Values
from ..array_limits import beyond_limits, sampled_values

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording

_MOST_GROUPS = 16
_VALUES_PER_ROW = 256
# In batches of two, nearly half of the rows are padded. In larger ones, more are.
_LEAST_PADDED = 0.15
_QUANTILES = (0, 0.25, 0.5, 0.75, 1)


@kinds.register
class Sequence(Kind, tag="sequence"):
    priority: ClassVar[int] = 1
    reviewed: ClassVar[tuple[str, ...]] = ("allowed",)

    values: Values
    by_group: dict[int, Values] = {}
    #: What filled each row up to the largest of its batch, and on which side. A twin's batches do the same.
    padding: float | Literal["nan"] | None = None
    left: bool = False
    #: Whether these are the values of a map, whose order means nothing.
    of_map: bool = False
    #: The least and the greatest value that a check accepts at any position.
    allowed: Range | None = None

    @classmethod
    def accepts(cls, field: Field) -> bool:
        return not field.single

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        padding, left = _padding(field, recording.min_rows) if recording.is_batched(field) else (None, False)
        rows = blocks.ragged([_subsample(row) for row in _unpadded(field, padding, left).values])

        entities = np.arange(len(field)) if field.entities is None else field.entities
        # The entity of each value: the person that it describes, or else its row's.
        owners = blocks.ragged([np.full(len(row), entity) for row, entity in zip(rows, entities, strict=True)])
        if (people := recording.people_in_lists.get(field.name)) is not None:
            of_rows = np.split(people, field.shapes[:-1, 0].cumsum())
            owners = blocks.ragged(
                [np.resize(_subsample(each), len(row)) for each, row in zip(of_rows, rows, strict=True)]
            )

        def values_of(chosen: Array | slice) -> Values:
            numbers, own = (np.concatenate(list(each[chosen])) for each in (rows, owners))
            return Values.fit(numbers, len(rows[chosen]), recording.min_rows, own.astype(np.int64))

        sequence = cls(values_of(slice(None)), padding=padding, left=left, of_map=entry_part(field.name) is not None)
        if recording.groups is not None:
            groups, places = np.unique(recording.groups, return_inverse=True)
            counts = count_entities(places, field.entities)
            if len(groups) <= _MOST_GROUPS:
                large = groups[counts >= recording.min_rows].tolist()
                sequence.by_group = {group: values_of(recording.groups == group) for group in large}
        return sequence

    def parts(self, field: Field) -> list[Field]:
        return axis_lengths(_unpadded(field, self.padding, self.left))

    def batch_padding(self) -> Padding | None:
        return None if self.padding is None else Padding(float(self.padding) or None, self.left)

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
        if self.padding is not None:
            for row in rows:
                self._avoid_padding_at_end(row)
        return blocks.ragged(rows) if column.variable else np.array(rows)

    def _avoid_padding_at_end(self, row: Array) -> None:
        """Change a last value that would be taken for padding."""
        knots, end = self.values.knots.histogram.values, 0 if self.left else -1
        others = knots[knots != float(self.padding or 0)]
        if row.size and len(others) and _is_padding(row.flat[end], self.padding):
            row.flat[end] = others[len(others) // 2]

    def features(self, field: Field) -> Array | None:
        features = np.zeros((len(field), len(_QUANTILES)))
        for number, row in enumerate(_unpadded(field, self.padding, self.left).values):
            ranks = np.sort(self.values.knots.histogram.rank(_subsample(row)))
            if len(ranks):
                features[number] = ranks[[round(share * (len(ranks) - 1)) for share in _QUANTILES]]
        return features

    def summaries(self, field: Field) -> dict[str, Array]:
        rows = _unpadded(field, self.padding, self.left).values
        picked = [thinned(as_numbers(row).reshape(1, -1))[0, 0] for row in rows]
        return {"first values": np.array(picked)} | sampled_values(field, self.allowed)

    def violations(self, field: Field) -> dict[Violation, Array]:
        return beyond_limits(field, self.allowed)

    def literals(self, column: Column) -> list[object]:
        return [each for values in (self.values, *self.by_group.values()) for each in values.literals(column.dtype)]

    def weakness(self) -> str | None:
        if self.of_map:
            return None
        return "keeps only its shapes and values, not their order. Name its kind in roles=, or 'ignore' it there"


def _padding(field: Field, min_rows: int) -> tuple[float | Literal["nan"] | None, bool]:
    """The value with which far more rows end than begin, or the reverse, and whether it is the reverse."""
    rows = [row for row in field.values if row.size]
    if field.column.dtype.kind not in "biuf" or not rows:
        return None, False
    firsts, lasts = (np.array([row.flat[end] for row in rows], np.float64) for end in (0, -1))
    found = []
    for left, outer, inner in ((False, lasts, firsts), (True, firsts, lasts)):
        values, counts = np.unique(outer[~np.isinf(outer)], return_counts=True)
        for value, count in zip(values[counts >= min_rows].tolist(), counts[counts >= min_rows].tolist(), strict=True):
            found.append((count - int(_is_padding(inner, value).sum()), value, left))
    excess, value, left = max(found, key=lambda each: each[0], default=(0, 0.0, False))
    if excess < _LEAST_PADDED * len(rows):
        return None, False
    return "nan" if np.isnan(value) else value, left


def _is_padding(values: Array, padding: float | str | None) -> Array:
    number = float(padding or 0)
    return np.asarray(np.isnan(values) if np.isnan(number) else values == number)


def _unpadded(field: Field, padding: float | str | None, left: bool) -> Field:
    """The field with the padding cut from each row's variable axes."""
    if padding is None or field.column.dtype.kind not in "biuf":
        return field
    rows = []
    for row in field.values:
        own = np.nonzero(~_is_padding(row, padding))
        cuts = [
            slice(places.min(initial=size), None) if left else slice(places.max(initial=-1) + 1)
            for places, size in zip(own, row.shape, strict=True)
        ]
        fixed = (isinstance(axis, int) for axis in field.column.shape)
        rows.append(row[tuple(slice(None) if stays else cut for stays, cut in zip(fixed, cuts, strict=True))])
    # Large rows are held at a smaller size, and the same share of their real size is their own.
    before, after = (np.array([row.shape for row in each]) for each in (field.values, rows))
    shapes = np.rint(field.shapes * after / before.clip(1)).astype(np.int64)
    return replace(field, values=blocks.ragged(rows), full_shapes=shapes)


def _subsample(row: Array) -> Array:
    """At most `_VALUES_PER_ROW` of the row's values, as a flat float64 array."""
    numbers = as_numbers(row).ravel()
    if len(numbers) > _VALUES_PER_ROW:
        # Steps of the golden ratio cannot fall on one channel alone, as an even stride can.
        numbers = numbers[(np.arange(_VALUES_PER_ROW) * 0.6180339887 % 1 * len(numbers)).astype(np.intp)]
    return numbers.astype(np.float64)
