"""A segmentation mask: a class for each pixel of an image, or the pixels of each of its boxes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, ClassVar

import msgspec
import numpy as np
from msgspec import Meta

from ....errors import ArgumentError, ContractError
from ....schema import blocks
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.downsampling import resize_nearest
from ...base.field import Field
from ...base.kind import Kind, axis_lengths, kinds
from ...base.violations import Violation
from ...image.kinds.image import MOST_PIXELS
from .. import detection
from ..annotation import ImageAnnotation, image_sizes
from ..box_masks import BoxMasks, instance
from ..classes import are_all_known, may_be_named
from ..mask_format import MOST_CLASSES, MaskFormat, codes_of, looks_like_a_mask, same_sizes
from ..placement import Objects
from ..regions import MOST_THICKNESS, Region, find_outline, outline_of
from ..scene import Scene, Shape, batches_by_shape, edges, grid_of, stack_by_shape
from .per_box import boxes_kind

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording
    from ...base.table import Table

_ROWS_TO_FIT, _ROWS_PER_CLASS = 200, 200
_MOST_VALUES = 16 * MOST_PIXELS


@kinds.register
class Mask(ImageAnnotation, tag="mask"):
    priority: ClassVar[int] = 76
    reviewed: ClassVar[tuple[str, ...]] = ("planes", "picture")

    planes: MaskFormat
    #: For each class, its value on each plane. The first is the background.
    values: Annotated[list[list[int | float]], Meta(max_length=MOST_CLASSES)] = []
    #: Whether a check may take those for all that there are.
    closed: bool = False
    #: Whether each row has the height and width of its image.
    same_size: bool = False
    #: How the mask follows a column of boxes, if it does.
    box_masks: BoxMasks | None = msgspec.field(name="filling", default=None)
    #: The classes that follow no boxes, the smallest first.
    regions: list[Region] = []
    #: The class that surrounds the others, and its thickness in cells.
    outline: tuple[Annotated[int, Meta(ge=1)], Annotated[int, Meta(ge=1, le=MOST_THICKNESS)]] | None = None

    @classmethod
    def accepts(cls, field: Field) -> bool:
        return MaskFormat.of(field) is not None

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        if not looks_like_a_mask(field, recording.sample.fields):
            return False
        return not _has_a_plane_per_instance(field) or any(_instance_plane_masks(field, recording))

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        planes, table = MaskFormat.of(field), recording.table
        assert planes is not None
        mask, images = cls(planes), detection.image_columns(recording)
        matching = [name for name in images if same_sizes(planes.sizes(field), image_sizes(table, name))]
        mask.image, mask.same_size = next(iter(matching + images), None), bool(matching)
        if _has_a_plane_per_instance(field):
            mask.box_masks = next(filter(None, _instance_plane_masks(field, recording)), None)
            if mask.box_masks is None:
                raise ArgumentError(
                    f"Column {field.name!r} has a varying number of planes, and no column has a box around each. "
                    "Add the boxes, or merge the planes into one mask."
                )
            mask.values = [[0], [max(each.max(initial=0).item() + 0 for each in planes.grids(field))]]
        else:
            mask._fit_classes(field, recording)
        classes = len(mask.values)
        if mask.box_masks:
            boxes = boxes_kind(table, mask.box_masks.boxes)
            if boxes.image == mask.image:
                # The mask tells more exactly where the objects are.
                boxes.appearance = None
            classes = len(boxes.placement.geometry_of) + 1 if mask._is_instance_mask else classes
        mask.fit_appearance(field.name, recording, classes)
        return mask

    def parts(self, field: Field) -> list[Field]:
        sizes = axis_lengths(field)
        if self.planes.axes == "encoded":
            sides = self.planes.sizes(field).T.astype(np.float64)
            sizes = list(map(Field.numbers, _side_names(field.name), sides))
        names = {self._share_name(field.name, each.number): each.number for each in self.regions}
        return sizes + [Field.numbers(name, self._shares(field)[:, number]) for name, number in names.items()]

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        values = np.array(self.values, None if self.planes.axes == "encoded" else column.dtype)
        made = np.empty(len(draw), object)
        for rows, size in batches_by_shape(self._drawn_sizes(name, draw).tolist()):
            if self._is_instance_mask:
                stack = self._drawn_instances(draw, rows, size, values)
            else:
                stack = list(values.take(self._drawn_classes(name, draw, rows, size), axis=0))
            for row, planes in zip(rows, stack, strict=True):
                made[row] = self.planes.write(planes)
        return blocks.ragged(list(made)) if column.variable else np.array(list(made))

    def bytes_per_row(self, name: str, column: Column, draw: Draw) -> float:
        planes = len(self.values[0])
        if self.box_masks and self.box_masks.style == "planes":
            planes = int(boxes_kind(draw, self.box_masks.boxes).slots(self.box_masks.boxes, draw).max(initial=1))
        return float(self._drawn_sizes(name, draw).prod(axis=1).mean()) * planes * 2 * column.dtype.itemsize

    def scene(self, name: str, table: Table, rows: Array, shape: Shape) -> Scene:
        field = table.field(name)
        if self.box_masks is None or not self._is_instance_mask:
            return Scene.of_classes(
                np.array([resize_nearest(each, shape) for each in self.classes(field)[rows]]).clip(0)
            )
        objects = boxes_kind(table, self.box_masks.boxes).objects(self.box_masks.boxes, table).of_rows(rows)
        classes, regions = np.zeros((2, len(rows), *shape), np.intp)
        grids = [resize_nearest(grid, shape) for grid in self.planes.grids(field)[rows]]
        for row, place, number in zip(objects.row_indices, objects.places, objects.classes, strict=True):
            cells = instance(grids[row], place, self.box_masks.style)
            classes[row][cells], regions[row][cells] = number + 1, place + 1
        return Scene.of_classes(regions)._replace(classes=classes)

    def classes(self, field: Field) -> Array:
        """For each row, a grid of class numbers with -1 for unknown values. An instance mask has 1 on every object."""

        def numbered() -> Array:
            grids, found = self.planes.grids(field), np.empty(len(field), object)
            for row, grid in enumerate(grids):
                found[row] = grid.any(axis=2).astype(np.int16) if self._is_instance_mask else self._class_numbers(grid)
            return found

        return field.once(("classes", self._is_instance_mask, str(self.values)), numbered)

    def summaries(self, field: Field) -> dict[str, Array]:
        titles = ["share of objects", "share of edges", "objects' place down", "objects' place across"]
        found = np.zeros((len(titles) + 1, len(field)))
        for rows, classes in stack_by_shape(self.classes(field)):
            cells = classes != 0
            found[:2, rows] = cells.mean(axis=(1, 2)), edges(cells).mean(axis=(1, 2))
            found[4, rows] = (classes < 0).mean(axis=(1, 2))
            for place, lines in ((2, cells.sum(axis=2)), (3, cells.sum(axis=1))):
                totals = np.where(lines.any(axis=1), lines.sum(axis=1), np.nan)
                found[place, rows] = lines @ (np.arange(lines.shape[1]) + 0.5) / lines.shape[1] / totals
        return dict(zip([*titles, "share of values that are no recorded class"], found.round(4), strict=True))

    def violations(self, field: Field) -> dict[Violation, Array]:
        if self.box_masks and self.box_masks.style == "planes":
            unknown = np.array([not np.isin(grid, self.values).all() for grid in self.planes.grids(field)])
        elif self.closed:
            unknown = self._shares(field)[:, -1] > 0
        else:
            unknown = np.array([not np.isfinite(grid).all() for grid in self.planes.grids(field)])
        return {Violation("unknown_class", "holds a value that is no recorded class"): unknown}

    def literals(self, column: Column) -> list[object]:
        return [each[0] if len(each) == 1 else each for each in self.values]

    @property
    def _is_instance_mask(self) -> bool:
        return self.box_masks is not None and self.box_masks.style != "classes"

    @cached_property
    def _codes(self) -> tuple[Array, Array]:
        codes = codes_of(np.array(self.values))
        return np.argsort(codes), np.sort(codes)

    def _class_numbers(self, grid: Array) -> Array:
        if grid.shape[2] != len(self.values[0]):
            return np.full(grid.shape[:2], -1, np.int16)
        (order, known), codes = self._codes, codes_of(grid)
        places = np.searchsorted(known[:-1], codes)
        return np.where(known[places] == codes, order[places], -1).astype(np.int16)

    def _shares(self, field: Field) -> Array:
        """Each class's share of a row and last that of unknown values, shape (rows, classes + 1). Rounded up."""

        def count() -> Array:
            size = len(self.values) + 1
            counts = np.array([np.bincount(each.ravel() % size, minlength=size) for each in self.classes(field)])
            shares: Array = np.ceil(counts / counts.sum(axis=1, keepdims=True) * 1e4) / 1e4
            return shares

        return field.once(("shares", self._is_instance_mask, str(self.values)), count)

    def _share_name(self, name: str, number: int) -> str:
        value = self.values[number]
        return f"{name}[share of {f'{value[0]:g}' if len(value) == 1 else f'class {number}'}]"

    def _fit_classes(self, field: Field, recording: Recording) -> None:
        """Decide how each class is drawn: in boxes, as an outline, or as a free region."""
        grids, table = self.planes.grids(field), recording.table
        self._fit_values(field.name, grids, recording.rows_for_enough_entities)
        masks = [each.clip(0).astype(np.intp) for each in self.classes(field)[:_ROWS_TO_FIT]]
        for name in _box_columns(recording):
            objects, some = boxes_kind(table, name).objects(name, table), grids[:_ROWS_TO_FIT]
            numbered = grids[0].shape[2] == 1 and np.max(self.values) > 1
            self.box_masks = self.box_masks or (
                BoxMasks.of_instances(name, objects, some, "numbers") if numbered else None
            )
            self.box_masks = self.box_masks or BoxMasks.of_classes(name, objects, masks, len(self.values))
        if self._is_instance_mask:
            self.closed = False
            return
        taken = {0, *(self.box_masks.classes if self.box_masks else [])}
        outline = find_outline(masks, len(self.values))
        if outline and outline[0] not in taken:
            self.outline, taken = outline, taken | {outline[0]}
        shares = self._shares(field)
        for number in np.argsort(shares[:, :-1].mean(axis=0), kind="stable").tolist():
            if number not in taken:
                rows = np.flatnonzero(shares[:, number])[:_ROWS_PER_CLASS]
                cells = [each == number for each in self.classes(field)[rows]]
                self.regions.append(Region.fit(number, cells, recording.rows_for_enough_entities))

    def _fit_values(self, name: str, grids: Array, min_rows: int) -> None:
        """Set `values` to the classes that may be stored, and `closed`."""
        rows: dict[tuple[int | float, ...], int] = {}
        for grid in grids:
            cells = grid.reshape(-1, grid.shape[2])
            for value in map(tuple, (cells[np.unique(codes_of(cells), return_index=True)[1]] + 0).tolist()):
                rows[value] = rows.get(value, 0) + 1
            if len(rows) > MOST_CLASSES or not np.isfinite(cells).all() or grid.shape[2] != grids[0].shape[2]:
                raise ArgumentError(
                    f"Column {name!r} was taken for a mask, but its values are not {MOST_CLASSES} classes or fewer. "
                    "Resize masks by the nearest pixel, or give it the role 'picture' in roles=."
                )
        counts, firsts = np.array(list(rows.values())), np.array([value[0] for value in rows], np.float64)
        named = may_be_named(firsts, counts, min_rows) if grids[0].shape[2] == 1 else counts >= min_rows
        # Black, and the planes of a one-hot mask, tell nothing about a row.
        named |= np.array([set(value) <= {0, 1} for value in rows])
        kept = [value for value, stays in zip(rows, named, strict=True) if stays]
        # The background is 0, black, or the first plane. An ignore value may be negative.
        kept.sort(key=lambda value: (min(value) < 0, value[::-1]))
        self.values = list(map(list, kept)) or [[0] * grids[0].shape[2]]
        self.closed = are_all_known(named, counts)

    def _drawn_sizes(self, name: str, draw: Draw) -> Array:
        if self.same_size and self.image:
            sizes: Array = image_sizes(draw, self.image)
        elif self.planes.axes == "encoded":
            sizes = np.stack([draw.field(side).values for side in _side_names(name)], axis=1).astype(np.int64).clip(1)
        else:
            sizes = self.planes.sides_of(draw.shapes(name)).clip(1)
        pixels = sizes.astype(np.float64).prod(axis=1).max()
        if pixels > MOST_PIXELS or pixels * len(self.values[0]) > _MOST_VALUES:
            raise ContractError(f"Column {name!r} has a mask too large for a twin. Record it at a smaller size.")
        return sizes

    def _drawn_classes(self, name: str, draw: Draw, rows: Array, size: Shape) -> Array:
        """The class numbers of a twin's `rows`, shape (rows, *size)."""
        grid = np.zeros((len(rows), *grid_of(size)), np.uint8)
        for region in self.regions:
            shares = draw.field(self._share_name(name, region.number)).values[rows]
            region.draw(grid, shares, draw.key(name, "regions"), draw.indices[rows])
        classes = objects = resize_nearest(grid, size, 1)
        if box_masks := self.box_masks:
            boxes, objects = _drawn_boxes(box_masks, draw, rows), np.zeros(classes.shape, np.uint8)
            for row, _, number, window, cells in box_masks.shapes(boxes, size):
                if shown := box_masks.classes[number]:
                    objects[row][window][cells] = shown
            classes = np.where(objects > 0, objects, classes)
        if self.outline:
            around = resize_nearest(
                outline_of(resize_nearest(objects, grid.shape[1:], 1) > 0, self.outline[1]), size, 1
            )
            classes = np.where(around & (objects == 0), self.outline[0], classes)
        return classes

    def _drawn_instances(self, draw: Draw, rows: Array, size: Shape, values: Array) -> list[Array]:
        """The instance masks of a twin's `rows`, each of shape (height, width, planes)."""
        assert self.box_masks is not None
        boxes, own = _drawn_boxes(self.box_masks, draw, rows), self.box_masks.style == "planes"
        masks = [np.zeros((count if own else 1, *size), values.dtype) for count in boxes.counts]
        for row, place, _, window, cells in self.box_masks.shapes(boxes, size):
            masks[row][place if own else 0][window][cells] = values[1, 0] if own else place + 1
        return [planes.transpose(1, 2, 0) for planes in masks]


def _drawn_boxes(box_masks: BoxMasks, draw: Draw, rows: Array) -> Objects:
    return boxes_kind(draw, box_masks.boxes).drawn(box_masks.boxes, draw)[0].of_rows(rows)


def _side_names(name: str) -> list[str]:
    return [f"{name}[height]", f"{name}[width]"]


def _has_a_plane_per_instance(field: Field) -> bool:
    planes = MaskFormat.of(field)
    return planes is not None and planes.axes == "CHW" and not isinstance(field.column.shape[0], int)


def _box_columns(recording: Recording) -> list[str]:
    names = [name for name, field in recording.sample.fields.items() if detection.holds_boxes(field, recording)]
    for name in names:
        recording.kind_of(name)
    return names


def _instance_plane_masks(field: Field, recording: Recording) -> Iterator[BoxMasks | None]:
    for name in _box_columns(recording):
        objects = boxes_kind(recording.table, name).objects(name, recording.table)
        if (objects.counts == field.shapes[:, 0]).all():
            yield BoxMasks.of_instances(name, objects, MaskFormat("CHW").grids(field)[:_ROWS_TO_FIT], "planes")
