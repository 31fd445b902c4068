"""Telling from the data which columns hold boxes, how they write them, and which columns go with them."""

from __future__ import annotations

import itertools
import math
import re
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

import numpy as np
from msgspec.structs import replace

from ...forms.nested.guide import current_hints
from ...schema.blocks import Array
from ..base.field import Field
from ..image.kinds.image import ImageKind
from ..image.pixel_layout import looks_like_images
from .annotation import downsampled_images, image_sizes
from .attribute import correlates_with_area
from .box_format import BoxFormat, Convention, slots_of
from .mask_format import looks_like_a_mask
from .placement import Objects
from .scene import Scene, explained_variance

if TYPE_CHECKING:
    from ..base.recording import Recording
    from ..base.table import Table

#: The numbers that a column may hold for each box: the outline of a face has 68 points.
MOST_VALUES_PER_BOX = 256
_BOX_WORDS = re.compile(r"box|(^|[\W_])(bb|rect(angle)?|roi|xyxy|xywh|cxcywh)s?($|[\W_])", re.IGNORECASE)
_CLASS_WORDS = re.compile(r"label|class|categor|(^|[\W_])(cls|name|type)s?$", re.IGNORECASE)
_FLAG_WORDS = re.compile(r"crowd|difficult|trunc|occlu|ignore|valid|mask|area|score|(^|[\W_])ids?$", re.IGNORECASE)
#: Real annotations have a few broken boxes. More than this share speaks against a notation.
MOST_BROKEN = 0.02
# Boxes of which fewer than this share fit into an image were not measured on it.
_LEAST_INSIDE = 0.7
_ROWS_INSPECTED, _SIDE_INSPECTED, _MOST_CLASSES = 48, 32, 2048


class BoxGuess(NamedTuple):
    box_format: BoxFormat
    #: The column of images, or the columns of their width and height. Empty where nothing tells their size.
    frame: list[str]
    #: The share of boxes that have an area and lie inside.
    valid: float


def could_be_boxes(field: Field) -> bool:
    shape = field.column.shape
    return 1 <= len(shape) <= 2 and shape[-1] in (4, 5, 6) and field.column.dtype.kind in "iuf"


def is_a_list_of_boxes(field: Field) -> bool:
    """Going by its name and shape alone."""
    return could_be_boxes(field) and field.column.variable and bool(_BOX_WORDS.search(field.name))


def holds_boxes(field: Field, recording: Recording) -> bool:
    role = recording.options.roles.get(field.name)
    if role is not None or not could_be_boxes(field):
        return role == "boxes"
    return recording.table.once(("holds boxes", field.name), lambda: _looks_like_boxes(field, recording))


def guess_box_format(field: Field, recording: Recording) -> BoxGuess:
    return recording.table.once(("reading", field.name), lambda: _best_guess(field, recording))


def image_columns(recording: Recording) -> list[str]:
    """The names of the image columns. It fits no column that may be a mask, since a mask's fit calls this."""
    roles, fields = recording.options.roles, recording.sample.fields
    names = [name for name in fields if roles.get(name) == "picture"]
    names += [
        name
        for name, field in fields.items()
        if name not in roles and looks_like_images(field) and not looks_like_a_mask(field, fields)
    ]
    return [name for name in names if isinstance(recording.kind_of(name), ImageKind)]


def frames_of(table: Table, frame: list[str]) -> Array:
    """Each row's width and height, shape (rows, 2), from the columns in a `BoxGuess.frame`."""
    if len(frame) == 1:
        return image_sizes(table, frame[0])[:, ::-1].astype(np.float64)
    return np.stack([table.field(name).values for name in frame], axis=1).astype(np.float64)


def is_aligned(field: Field, boxes: Field, recording: Recording) -> bool:
    """Whether a column has a slot for each slot of a column of boxes."""
    shape = field.column.shape
    if field is boxes or not shape or len(boxes.column.shape) != 2 or (field.shapes[:, 0] != boxes.shapes[:, 0]).any():
        return False
    if not has_few_values_per_slot(field) or (not field.column.variable and looks_like_images(field)):
        return False
    if np.ptp(boxes.shapes[:, 0]) > 0 or _CLASS_WORDS.search(field.name) or _FLAG_WORDS.search(field.name):
        return True
    # The same fixed length may be chance, unless the same slots are empty.
    held = guess_box_format(boxes, recording).box_format.read(boxes)[2]
    empty = slots_of(field)[1][~held]
    return len(np.unique(empty, axis=0)) == 1


def has_few_values_per_slot(field: Field) -> bool:
    rest = [axis if isinstance(axis, int) else 0 for axis in field.column.shape[1:]]
    return not field.single and field.column.dtype.kind in "biufSU" and 0 < math.prod(rest) <= MOST_VALUES_PER_BOX


def label_column(boxes: Field, recording: Recording, held: Array, areas: Array) -> str | None:
    """The column of the boxes' classes: of the aligned ones, one that is named so, or else the first that looks so.

    `held` (slots,) marks the slots that hold a box, and `areas` has the shape (boxes,).
    """
    found: list[tuple[bool, bool, int, str]] = []
    for name, field in recording.sample.fields.items():
        if recording.options.roles.get(name, "per_box") == "per_box" and is_aligned(field, boxes, recording):
            values, named = slots_of(field)[1][held], bool(_CLASS_WORDS.search(name.rpartition(".")[2]))
            other = _FLAG_WORDS.search(name) or correlates_with_area(values[:, 0], areas)
            if values.shape[1] == 1 and looks_like_classes(values[:, 0]) and (named or not other):
                found.append((not named, field.is_text, len(found), name))
    return min(found)[-1] if found else None


def looks_like_classes(values: Array) -> bool:
    whole = values.dtype.kind != "f" or bool((values % 1 == 0).all())
    return whole and 0 < len(np.unique(values)) <= min(_MOST_CLASSES, max(len(values) // 2, 2))


def _looks_like_boxes(field: Field, recording: Recording) -> bool:
    """Four numbers may as well be features, a signal or points, so without a telling name they must prove it."""
    named, single = bool(_BOX_WORDS.search(field.name)), len(field.column.shape) == 1
    if not named and single and not image_columns(recording):
        return False
    box_format, frame, valid = guess_box_format(field, recording)
    counts, values, _ = box_format.read(field)
    if named or len(values) < 2 * recording.min_rows:
        return named and valid > _LEAST_INSIDE
    corners, own = box_format.corners(values), values[:, box_format.start : box_format.start + 4]
    if valid < 1 - MOST_BROKEN or not (frame or box_format.fractions or box_format.convention == "corners"):
        return False
    if np.ptp(own.sum(axis=1)) < 0.01 or not np.isfinite(own).all():
        return False
    extent = corners[:, 2:].max(axis=0)
    size = np.median(frames_of(recording.table, frame), axis=0) if frame else extent
    size = 1 if box_format.fractions else size
    reach_both_ends = (corners[:, :2].min(axis=0) < 0.25 * size).all() and (extent > 0.75 * size).all()
    same_row = np.diff(np.repeat(np.arange(len(counts)), counts)) == 0
    steps = (np.diff(own, axis=0)[same_row] ** 2).mean(axis=0) if same_row.any() else np.inf
    # Independent boxes differ by twice their variance, and a signal's neighbours by far less.
    jumps = bool((steps > 0.5 * own.var(axis=0)).any())
    interleaved = (corners[:, :2].max(axis=0) > corners[:, 2:].min(axis=0)).all()
    return bool(reach_both_ends and jumps and (interleaved or bool(frame)))


def _best_guess(field: Field, recording: Recording) -> BoxGuess:
    """The format and frame under which most boxes are valid."""
    base = _base_format(field)
    counts, values, _ = base.read(field)
    row_indices = np.repeat(np.arange(len(field)), counts)
    declared: Any = current_hints().box_conventions.get(field.name)
    for frame in [*([name] for name in image_columns(recording)), *_size_columns(recording), []]:
        frames = frames_of(recording.table, frame) if frame else np.full((len(field), 2), np.inf)
        frames = np.ones_like(frames) if base.fractions else frames
        guesses = []
        # Without a frame, nothing tells x from y.
        orders = (False, True) if frame and not declared else (False,)
        for y_first, convention in itertools.product(orders, [declared] if declared else get_args(Convention)):
            box_format = replace(base, convention=convention, y_first=y_first)
            corners = box_format.corners(values)
            valid = (corners[:, 2:] > corners[:, :2]).all(axis=1) & ~box_format.outside(corners, frames[row_indices])
            guesses.append(BoxGuess(box_format, frame, float(valid.mean()) if len(valid) else 1.0))
        best = max(each.valid for each in guesses)
        if best >= _LEAST_INSIDE:
            break
    close = [each for each in guesses if each.valid >= best - MOST_BROKEN]
    fits = np.zeros(len(close))
    if len(close) > 1 and len(frame) == 1:
        rows = np.flatnonzero(counts)[:_ROWS_INSPECTED]
        for some, pixels in downsampled_images(recording.table, frame[0], rows, _SIDE_INSPECTED):
            for number, guess in enumerate(close):
                corners = np.nan_to_num(guess.box_format.corners(values) / np.tile(frames[row_indices], 2)).clip(0, 1)
                objects = Objects(counts, corners, np.zeros(len(corners), np.intp)).of_rows(some)
                scene = Scene.of_boxes(objects, (pixels.shape[1], pixels.shape[2]))
                fits[number] += float(explained_variance(pixels, scene.classes).sum()) / len(rows)
    # Where several fit, the images decide, and failing that the stricter and more usual format, which is first.
    scores = [4 * each.valid + fits[number] - 0.005 * number for number, each in enumerate(close)]
    return close[int(np.argmax(scores))]


def _base_format(field: Field) -> BoxFormat:
    """The start, padding and unit of a column's boxes. Its convention and order of axes are still to be chosen."""
    lengths, values = slots_of(field, 1 if len(field.column.shape) == 1 else None)
    first, last = values[:, 0], values[:, -1]
    leads = values.shape[1] > 4 and looks_like_classes(first[np.isfinite(first)])
    leads = leads and (len(np.unique(first)) < len(np.unique(values[:, 4])) or not looks_like_classes(last))
    box_format = BoxFormat("corners", start=int(leads))
    ends = values[lengths.cumsum()[lengths > 0] - 1].astype(np.float64)
    own = ends[:, box_format.start : box_format.start + 4]
    blank = ends[((own == own[:, :1]).all(axis=1) & (own[:, 0] <= 0)) | np.isnan(own).all(axis=1)]
    if len(blank):
        box_format.padding = [None if np.isnan(each) else each for each in np.median(blank, axis=0).tolist()]
    own = box_format.read(field)[1][:, box_format.start : box_format.start + 4]
    own = own[np.isfinite(own)]
    box_format.whole = bool((own % 1 == 0).all()) and (field.column.dtype.kind != "f" or bool((own > 1).any()))
    box_format.fractions = not box_format.whole and bool((own <= 1.5).all())
    return box_format


def _size_columns(recording: Recording) -> list[list[str]]:
    """Pairs of columns that are named as a width and its height."""
    numbers = {
        name.lower(): name
        for name, field in recording.sample.fields.items()
        if field.single and field.column.dtype.kind in "iuf" and (field.values > 0).all()
        if recording.options.roles.get(name, "number") == "number"
    }
    widths = [name for name in numbers if name.endswith("width") and f"{name[:-5]}height" in numbers]
    return [[numbers[name], numbers[f"{name[:-5]}height"]] for name in widths]
