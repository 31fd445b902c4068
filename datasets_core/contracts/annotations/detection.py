"""Telling from the data which columns hold boxes, how they write them, and which columns go with them."""

from __future__ import annotations

import itertools
import math
import re
from typing import TYPE_CHECKING, NamedTuple, get_args

import numpy as np
from msgspec.structs import replace

from ...schema.blocks import Array
from ..base.field import Field
from ..image.kinds.image import ImageKind
from ..image.pixel_layout import looks_like_pictures
from .annotation import sizes_of, small_pictures
from .attribute import follows_areas
from .box_format import BoxFormat, Convention, slots_of
from .mask_format import looks_like_a_mask
from .placement import Objects
from .scene import Scene, contrast

if TYPE_CHECKING:
    from ..base.recording import Recording
    from ..base.table import Table

#: The numbers that a column may hold for each box: the outline of a face has 68 points.
MOST_VALUES_PER_BOX = 256
_BOX_WORDS = re.compile(r"box|(^|[\W_])(bb|rect(angle)?|roi|xyxy|xywh|cxcywh)s?($|[\W_])", re.IGNORECASE)
_CLASS_WORDS = re.compile(r"label|class|categor|(^|[\W_])(cls|name|type)s?$", re.IGNORECASE)
_FLAG_WORDS = re.compile(r"crowd|difficult|trunc|occlu|ignore|valid|mask|area|score|(^|[\W_])ids?$", re.IGNORECASE)
#: Real annotations have a few broken boxes. More than this share speaks against a notation.
DIRT = 0.02
# Boxes of which fewer than this share fit into a picture were not measured on it.
_INSIDE = 0.7
_ROWS_LOOKED_AT, _SIDE_LOOKED_AT, _MOST_CLASSES = 48, 32, 2048


class BoxReading(NamedTuple):
    notation: BoxFormat
    #: The column of pictures, or the columns of their width and height. Empty where nothing tells their size.
    frame: list[str]
    #: The share of boxes that have an area and lie inside.
    valid: float


def could_be_boxes(field: Field) -> bool:
    shape = field.column.shape
    return 1 <= len(shape) <= 2 and shape[-1] in (4, 5, 6) and field.column.dtype.kind in "iuf"


def holds_boxes(field: Field, recording: Recording) -> bool:
    role = recording.options.roles.get(field.name)
    if role is not None or not could_be_boxes(field):
        return role == "boxes"
    return recording.table.once(("holds boxes", field.name), lambda: _looks_like_boxes(field, recording))


def reading_of(field: Field, recording: Recording) -> BoxReading:
    return recording.table.once(("reading", field.name), lambda: _best_reading(field, recording))


def picture_columns(recording: Recording) -> list[str]:
    """Without asking for the kind of any column that may be a mask, which would ask for these."""
    roles, fields = recording.options.roles, recording.sample.fields
    names = [name for name in fields if roles.get(name) == "picture"]
    names += [
        name
        for name, field in fields.items()
        if name not in roles and looks_like_pictures(field) and not looks_like_a_mask(field, fields)
    ]
    return [name for name in names if isinstance(recording.kind_of(name), ImageKind)]


def frames_of(table: Table, frame: list[str]) -> Array:
    """Each row's width and height, from the columns of a `BoxReading`."""
    if len(frame) == 1:
        return sizes_of(table, frame[0])[:, ::-1].astype(np.float64)
    return np.stack([table.field(name).values for name in frame], axis=1).astype(np.float64)


def in_step(field: Field, boxes: Field, recording: Recording) -> bool:
    """Whether a column has a slot for each slot of a column of boxes."""
    shape = field.column.shape
    if field is boxes or not shape or len(boxes.column.shape) != 2 or (field.shapes[:, 0] != boxes.shapes[:, 0]).any():
        return False
    if not has_few_values_per_slot(field) or (not field.column.variable and looks_like_pictures(field)):
        return False
    if np.ptp(boxes.shapes[:, 0]) > 0 or _CLASS_WORDS.search(field.name) or _FLAG_WORDS.search(field.name):
        return True
    # The same fixed length may be chance, unless the same slots are empty.
    held = reading_of(boxes, recording).notation.read(boxes)[2]
    empty = slots_of(field)[1][~held]
    return len(np.unique(empty, axis=0)) == 1


def has_few_values_per_slot(field: Field) -> bool:
    rest = [axis if isinstance(axis, int) else 0 for axis in field.column.shape[1:]]
    return not field.single and field.column.dtype.kind in "biufSU" and 0 < math.prod(rest) <= MOST_VALUES_PER_BOX


def label_column(boxes: Field, recording: Recording, held: Array, areas: Array) -> str | None:
    """Of the columns in step, one that is named like a class, or else the first that looks like one."""
    found: list[tuple[bool, bool, int, str]] = []
    for name, field in recording.sample.fields.items():
        if recording.options.roles.get(name, "per_box") == "per_box" and in_step(field, boxes, recording):
            values, named = slots_of(field)[1][held], bool(_CLASS_WORDS.search(name.rpartition(".")[2]))
            other = _FLAG_WORDS.search(name) or follows_areas(values[:, 0], areas)
            if values.shape[1] == 1 and looks_like_classes(values[:, 0]) and (named or not other):
                found.append((not named, field.is_text, len(found), name))
    return min(found)[-1] if found else None


def looks_like_classes(values: Array) -> bool:
    whole = values.dtype.kind != "f" or bool((values % 1 == 0).all())
    return whole and 0 < len(np.unique(values)) <= min(_MOST_CLASSES, max(len(values) // 2, 2))


def _looks_like_boxes(field: Field, recording: Recording) -> bool:
    """Four numbers may as well be features, a signal or points, so without a telling name they must prove it."""
    named, single = bool(_BOX_WORDS.search(field.name)), len(field.column.shape) == 1
    if not named and single and not picture_columns(recording):
        return False
    notation, frame, valid = reading_of(field, recording)
    counts, values, _ = notation.read(field)
    if named or len(values) < 2 * recording.min_rows:
        return named and valid > _INSIDE
    corners, own = notation.corners(values), values[:, notation.start : notation.start + 4]
    if valid < 1 - DIRT or not (frame or notation.fractions or notation.convention == "corners"):
        return False
    if np.ptp(own.sum(axis=1)) < 0.01 or not np.isfinite(own).all():
        return False
    extent = corners[:, 2:].max(axis=0)
    whole = 1 if notation.fractions else np.median(frames_of(recording.table, frame), axis=0) if frame else extent
    reach_both_ends = (corners[:, :2].min(axis=0) < 0.25 * whole).all() and (extent > 0.75 * whole).all()
    same_row = np.diff(np.repeat(np.arange(len(counts)), counts)) == 0
    steps = (np.diff(own, axis=0)[same_row] ** 2).mean(axis=0) if same_row.any() else np.inf
    # Independent boxes differ by twice their variance, and a signal's neighbours by far less.
    jumps = bool((steps > 0.5 * own.var(axis=0)).any())
    interleaved = (corners[:, :2].max(axis=0) > corners[:, 2:].min(axis=0)).all()
    return bool(reach_both_ends and jumps and (interleaved or bool(frame)))


def _best_reading(field: Field, recording: Recording) -> BoxReading:
    base = _base_notation(field)
    counts, values, _ = base.read(field)
    owners = np.repeat(np.arange(len(field)), counts)
    for frame in [*([name] for name in picture_columns(recording)), *_size_columns(recording), []]:
        frames = frames_of(recording.table, frame) if frame else np.full((len(field), 2), np.inf)
        frames = np.ones_like(frames) if base.fractions else frames
        readings = []
        for y_first, convention in itertools.product((False, True)[: 1 + bool(frame)], get_args(Convention)):
            notation = replace(base, convention=convention, y_first=y_first)
            corners = notation.corners(values)
            valid = (corners[:, 2:] > corners[:, :2]).all(axis=1) & ~notation.outside(corners, frames[owners])
            readings.append(BoxReading(notation, frame, float(valid.mean()) if len(valid) else 1.0))
        best = max(each.valid for each in readings)
        if best >= _INSIDE:
            break
    close = [each for each in readings if each.valid >= best - DIRT]
    shown = [0.0] * len(close)
    if len(close) > 1 and len(frame) == 1:
        rows = np.flatnonzero(counts)[:_ROWS_LOOKED_AT]
        for some, pixels in small_pictures(recording.table, frame[0], rows, _SIDE_LOOKED_AT):
            for number, reading in enumerate(close):
                corners = np.nan_to_num(reading.notation.corners(values) / np.tile(frames[owners], 2)).clip(0, 1)
                objects = Objects(counts, corners, np.zeros(len(corners), np.intp)).of_rows(some)
                scene = Scene.of_boxes(objects, (pixels.shape[1], pixels.shape[2]))
                shown[number] += float(contrast(pixels, scene.classes).sum()) / len(rows)
    # Where several fit, the pictures decide, and failing that the stricter and more usual notation, which is first.
    merits = [4 * each.valid + shown[number] - 0.005 * number for number, each in enumerate(close)]
    return close[int(np.argmax(merits))]


def _base_notation(field: Field) -> BoxFormat:
    """All but the convention."""
    lengths, values = slots_of(field, 1 if len(field.column.shape) == 1 else None)
    first, last = values[:, 0], values[:, -1]
    leads = values.shape[1] > 4 and looks_like_classes(first[np.isfinite(first)])
    leads = leads and (len(np.unique(first)) < len(np.unique(values[:, 4])) or not looks_like_classes(last))
    notation = BoxFormat("corners", start=int(leads))
    ends = values[lengths.cumsum()[lengths > 0] - 1].astype(np.float64)
    own = ends[:, notation.start : notation.start + 4]
    blank = ends[((own == own[:, :1]).all(axis=1) & (own[:, 0] <= 0)) | np.isnan(own).all(axis=1)]
    if len(blank):
        notation.padding = [None if np.isnan(each) else each for each in np.median(blank, axis=0).tolist()]
    own = notation.read(field)[1][:, notation.start : notation.start + 4]
    own = own[np.isfinite(own)]
    notation.whole = bool((own % 1 == 0).all()) and (field.column.dtype.kind != "f" or bool((own > 1).any()))
    notation.fractions = not notation.whole and bool((own <= 1.5).all())
    return notation


def _size_columns(recording: Recording) -> list[list[str]]:
    numbers = {
        name.lower(): name
        for name, field in recording.sample.fields.items()
        if field.single and field.column.dtype.kind in "iuf" and (field.values > 0).all()
        if recording.options.roles.get(name, "number") == "number"
    }
    widths = [name for name in numbers if name.endswith("width") and f"{name[:-5]}height" in numbers]
    return [[numbers[name], numbers[f"{name[:-5]}height"]] for name in widths]
