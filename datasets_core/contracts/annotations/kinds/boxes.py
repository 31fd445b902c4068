"""Bounding boxes: one in each row, any number, or padded to a fixed number."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, ClassVar

import msgspec
import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.draw import Draw, groups_of
from ...base.field import Field
from ...base.kind import Kind, axis_lengths, kinds
from ...base.violations import Violation
from ...stats.grid import from_numbers
from ...stats.knots import fit_knots
from .. import detection
from ..annotation import ImageAnnotation
from ..attribute import BoxAttribute, frequency_ranks
from ..box_format import BoxFormat, rows_of, slots_of
from ..placement import MOST_BOXES, BoxPlacement, Objects
from ..scene import Scene, Shape

if TYPE_CHECKING:
    from ...base.recording import Recording
    from ...base.table import Table

Length = Annotated[float, Meta(gt=0, le=1e9)]

_MOST_GROUPS = 32
# With fewer valid boxes than this share, the twin's are too tidy to stand for them.
_LEAST_VALID = 0.9


@kinds.register
class Boxes(ImageAnnotation, tag="boxes"):
    priority: ClassVar[int] = 78
    reviewed: ClassVar[tuple[str, ...]] = ("notation", "picture", "labels")

    notation: BoxFormat
    placement: BoxPlacement = msgspec.field(name="layout")
    #: The columns that tell each image's size. Without any, all have the width and height `extent`.
    frame: Annotated[list[str], Meta(max_length=2)] = []
    extent: tuple[Length, Length] = (1, 1)
    #: The column of each box's class, and its values. Without one, `label` is the first of the `extras`, if any.
    labels: str | None = None
    label: BoxAttribute | None = None
    #: A box's values besides its four numbers.
    extras: list[BoxAttribute] = []
    #: Where a box has the class of its row, the field that holds that.
    row_label: str | None = None
    #: The codes of the violations that recorded rows commit too.
    tolerated: list[str] = []
    valid: Annotated[float, Meta(ge=0, le=1)] = 1.0

    @classmethod
    def accepts(cls, field: Field) -> bool:
        return detection.could_be_boxes(field)

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        return detection.holds_boxes(field, recording)

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        notation, frame, valid = detection.guess_box_format(field, recording)
        boxes = cls(replace(notation), BoxPlacement([], [], []), frame, valid=round(valid, 2))
        boxes.image = frame[0] if len(frame) == 1 else None
        boxes._fit_frame(field, recording)
        table, min_rows = recording.table, recording.rows_for_enough_entities
        objects = boxes._unlabelled_objects(field.name, table)
        objects = objects._replace(classes=boxes._fit_classes(field, recording, objects))
        areas = boxes.areas(field)
        boxes.extras = [BoxAttribute.fit(each, objects, areas, False, min_rows) for each in boxes._extra_values(field)]
        classes = int(objects.classes.max(initial=0)) + 1
        groups = recording.groups if recording.groups is not None and recording.groups.max() < _MOST_GROUPS else None
        boxes.placement = BoxPlacement.fit(objects.where(_has_area(objects.corners)), classes, groups, min_rows)
        boxes.tolerated = [each.code for each, rows in boxes.violations(field).items() if rows.any()]
        boxes.fit_appearance(field.name, recording, classes + 1)
        return boxes

    def parts(self, field: Field) -> list[Field]:
        padded = self.notation.padding is not None
        counts = [Field.numbers(count_of(field.name), self.notation.read(field)[0])] if padded else []
        return axis_lengths(field) + counts

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        objects, numbers, areas = self.drawn(name, draw)
        extras = [
            extra.drawn(objects, areas, draw.key(name, f"value {number}"), draw.indices, column.dtype)
            for number, extra in enumerate(self.extras)
        ]
        values = np.column_stack([*extras[: self.notation.start], numbers, *extras[self.notation.start :]])
        padding = None if self.notation.padding is None else np.array(self.notation.padding, np.float64)
        return rows_of(from_numbers(values, column.dtype), objects.counts, self.slots(name, draw), padding, column)

    def slots(self, name: str, draw: Draw) -> Array:
        """The length of each of a twin's rows, with its padding."""
        single = len(draw.column(name).shape) == 1
        return np.ones(len(draw), np.int64) if single else draw.shapes(name)[:, 0].clip(0, MOST_BOXES)

    def drawn(self, name: str, draw: Draw) -> tuple[Objects, Array, Array]:
        """A twin's boxes, their numbers in the column's format (boxes, 4), and their areas in its unit (boxes,)."""

        def make() -> tuple[Objects, Array, Array]:
            counts, column = self.slots(name, draw), draw.column(name)
            if self.notation.padding is not None:
                counts = draw.field(count_of(name)).values.astype(np.int64).clip(0, counts)
            objects = self.placement.draw(counts, draw.groups, draw.key(name, "layout"), draw.indices)
            frames = self.frames(draw)[objects.row_indices]
            numbers = from_numbers(self.notation.numbers(objects.corners, frames, column), column.dtype)
            notation, exact = replace(self.notation, start=0), numbers.astype(np.float64)
            placed = objects._replace(corners=notation.corners(exact) / np.tile(frames, 2))
            return placed, numbers, notation.areas(exact)

        return draw.once(("boxes", name), make)

    def objects(self, name: str, table: Table) -> Objects:
        """The boxes that a table holds. One of a class that is not known has class 0."""

        def read() -> Objects:
            objects, field = self._unlabelled_objects(name, table), table.field(name)
            classes = objects.classes
            if self.row_label:
                classes = groups_of(table, self.row_label)[objects.row_indices]
            elif self.label is not None:
                values = self.values_beside(field, table.field(self.labels)) if self.labels else None
                classes = self.label.classes(self._extra_values(field)[0] if values is None else values[:, 0])
            return objects._replace(classes=classes.clip(0, len(self.placement.geometry_of) - 1))

        return table.once(("objects", name), read)

    def values_beside(self, boxes: Field, other: Field) -> Array:
        """What the aligned column `other` holds for each box, shape (boxes, values)."""
        return slots_of(other)[1][self.notation.read(boxes)[2]]

    def areas(self, field: Field) -> Array:
        return self.notation.areas(self.notation.read(field)[1])

    def frames(self, table: Table) -> Array:
        """Each image's width and height in the column's own unit, shape (rows, 2)."""
        if self.frame and not self.notation.fractions:
            return np.nan_to_num(detection.frames_of(table, self.frame), nan=1).clip(1)
        return np.tile(np.array(self.extent, np.float64), (len(table), 1))

    def scene(self, name: str, table: Table, rows: Array, shape: Shape) -> Scene:
        return Scene.of_boxes(self.objects(name, table).of_rows(rows), shape)

    def features(self, field: Field) -> Array | None:
        """Beside an image, boxes are what a model predicts, and no input."""
        if self.image:
            return None
        features: Array = np.nan_to_num(np.array(list(self.summaries(field).values())).T / max(self.extent))
        return features

    def summaries(self, field: Field) -> dict[str, Array]:
        counts, values, _ = self.notation.read(field)
        corners = self.notation.corners(values)
        across, down = (corners[:, :2] + corners[:, 2:]).T / 2
        width, height = (corners[:, 2:] - corners[:, :2]).T
        measures = {"width": width, "height": height, "place across": across, "place down": down}
        measures["excess of width over height"] = width - height
        measures["distance from the diagonal"] = across - down
        if self.label is not None and self.labels is None:
            measures["class"] = self._extra_values(field)[0]
        return {f"boxes' {title}": row_means(each, counts) for title, each in measures.items()}

    def violations(self, field: Field) -> dict[Violation, Array]:
        counts, values, _ = self.notation.read(field)
        corners = self.notation.corners(values)
        sides = corners[:, 2:] - corners[:, :2]
        # Boxes in pixels are held against their image's size by the rule `BoxesInside`.
        limits = np.full((1, 2), 1.0 if self.notation.fractions else np.inf)
        found = {
            Violation("box_inside_out", "has a box that is inside out"): (sides < 0).any(axis=1),
            Violation("box_without_area", "has a box with no area"): (sides == 0).any(axis=1),
            Violation("box_not_finite", "has a box that is not finite"): ~np.isfinite(corners).all(axis=1),
            Violation("box_outside", "has a box outside its image"): self.notation.outside(corners, limits),
        }
        if self.label is not None and self.labels is None:
            unknown = Violation("unknown_class", "has a box of a class that was not recorded")
            found[unknown] = self.label.unknown(self._extra_values(field)[0])
        return {each: row_means(boxes, counts) > 0 for each, boxes in found.items() if each.code not in self.tolerated}

    def rates(self) -> dict[str, float]:
        return {"has boxes that are inside out or leave their image": 1 - self.valid}

    def invariants(self) -> dict[str, object]:
        return {"notation": self.notation.convention, "unit": "fractions" if self.notation.fractions else "pixels"}

    def literals(self, column: Column) -> list[object]:
        return [value for each in (*self.extras, self.label) if each is not None for value in each.literals()]

    def weakness(self) -> str | None:
        if self.valid >= _LEAST_VALID:
            return None
        return (
            f"has {1 - self.valid:.0%} of boxes that are inside out or leave their image, and the twin has none. "
            "Correct or clip them, or keep tests of such boxes to real data"
        )

    def _unlabelled_objects(self, name: str, table: Table) -> Objects:
        """The boxes that a table holds, all with class 0."""
        counts, values, _ = self.notation.read(table.field(name))
        corners = self.notation.corners(values) / np.tile(np.repeat(self.frames(table), counts, axis=0), 2)
        return Objects(counts, np.nan_to_num(corners).clip(0, 1), np.zeros(len(corners), np.intp))

    def _extra_values(self, field: Field) -> Array:
        """The values besides the four numbers, shape (extras, boxes)."""
        return np.delete(self.notation.read(field)[1], range(self.notation.start, self.notation.start + 4), axis=1).T

    def _fit_frame(self, field: Field, recording: Recording) -> None:
        """Set `extent` where no column tells the images' size, and the margins of whole boxes."""
        counts, values, _ = self.notation.read(field)
        corners = self.notation.corners(values)
        valid = _has_area(corners)
        if self.notation.fractions or not valid.any():
            return
        if not self.frame:
            furthest = np.zeros((len(field), 2))
            np.maximum.at(furthest, np.repeat(np.arange(len(field)), counts)[valid], corners[valid, 2:])
            ends = (
                fit_knots(each, self.notation.whole, recording.rows_for_enough_entities).values[-1]
                for each in furthest.T
            )
            width, height = (min(max(float(end), 1.0), 1e9) for end in ends)
            self.extent = width, height
        room = np.repeat(self.frames(recording.table), counts, axis=0) - corners[:, 2:]
        if self.notation.whole:
            self.notation.margins = int(corners[valid, :2].min() >= 1), int(room[valid].min() >= 1)

    def _fit_classes(self, field: Field, recording: Recording, objects: Objects) -> Array:
        """Find where the boxes' classes are stored. Returns each box's class, shape (boxes,)."""
        self.labels = detection.label_column(field, recording, self.notation.read(field)[2], self.areas(field))
        values = next(iter(self._extra_values(field)), None)
        if values is not None and detection.looks_like_classes(values):
            self.labels = None
        elif self.labels:
            values = self.values_beside(field, recording.sample.fields[self.labels])[:, 0]
        elif recording.choice.target is None and recording.groups is not None and recording.groups.max() < _MOST_GROUPS:
            self.row_label = recording.outcome
            return recording.groups[objects.row_indices].clip(0)
        else:
            return objects.classes
        classes = frequency_ranks(values)
        keeps_text = recording.keeps_text(self.labels or field.name)
        self.label = BoxAttribute.fit(
            values, objects._replace(classes=classes), values, keeps_text, recording.rows_for_enough_entities
        )
        return classes


def count_of(name: str) -> str:
    return f"{name}[count]"


def row_means(values: Array, counts: Array) -> Array:
    """The mean of `values` (boxes,) in each row, which has `counts` (rows,) boxes. NaN for a row with none."""
    sums = np.bincount(np.repeat(np.arange(len(counts)), counts), values, len(counts))
    return np.where(counts > 0, sums / counts.clip(1), np.nan)


def _has_area(corners: Array) -> Array:
    valid: Array = (corners[:, 2:] > corners[:, :2]).all(axis=1) & np.isfinite(corners).all(axis=1)
    return valid
