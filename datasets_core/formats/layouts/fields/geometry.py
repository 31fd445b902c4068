"""Boxes, outlines and keypoints. A row holds a box for each object, and the rest is drawn inside it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from statistics import median_low
from typing import Annotated, Any, ClassVar, Literal, TypeGuard

import msgspec
import numpy as np

from ....randomness import hashing
from ...codecs.record_codec import Record
from . import outlines
from .derived import Derived, Keys, Writing, is_number

FLAT_BOX, BOX_OUTSIDE, CROWD, SEVERAL_POLYGONS = "flat box", "box outside", "crowd", "several polygons"
Convention = Literal["corners", "size", "centre"]
#: An outline as x, y, x, y; as pairs; or in COCO's way, which is a list of the first sort or a mask's run lengths.
Form = Literal["flat", "pairs", "coco"]
RunLengths = Literal["never", "crowds", "always"]
Count = Annotated[int, msgspec.Meta(ge=1, le=1024)]

_BOX, _POINTS, _MARKED = "bbox", "points", "num_keypoints"
_BOX_KEY = re.compile(r"b?box(es)?|bounding_box|rect", re.IGNORECASE)
_OUTLINE_KEY = re.compile(r"segmentation|points|poly(gon)?|quad", re.IGNORECASE)
_FOUR_FIELDS: dict[tuple[str, ...], Convention] = {
    ("xmin", "ymin", "xmax", "ymax"): "corners",
    ("x1", "y1", "x2", "y2"): "corners",
    ("x0", "y0", "x1", "y1"): "corners",
    ("left", "top", "right", "bottom"): "corners",
    ("xcenter", "ycenter", "width", "height"): "centre",
    ("cx", "cy", "w", "h"): "centre",
    ("x", "y", "w", "h"): "size",
    ("x", "y", "width", "height"): "size",
    ("left", "top", "width", "height"): "size",
}
_EIGHT_FIELDS = (("x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4"), tuple(f"column{number}" for number in range(8)))
#: Rounding may take a fraction this far beyond its image.
_SLACK = 0.01


class Packed(Derived, frozen=True, tag="packed"):
    """Several fields, such as xmin, ymin, xmax and ymax, as one list."""

    has_traits: ClassVar[bool] = True

    keys: tuple[str, ...]

    def strip(self, holder: Record) -> None:
        values = [holder.pop(key, None) for key in self.keys]
        holder[self.key] = [value if is_number(value) else math.nan for value in values]

    def restore(self, holder: Record, sample: Writing) -> None:
        holder.update(zip(self.keys, holder.pop(self.key, None) or (), strict=False))


class Box(Derived, frozen=True, tag="box"):
    """It stays in the row. A twin's gets the real precision, and now and then a real fault."""

    has_traits: ClassVar[bool] = True

    convention: Convention
    #: Whether the format or the names of the fields tell that, and not only the numbers.
    declared: bool = False
    fractions: bool = False
    places: Annotated[int, msgspec.Meta(ge=0, le=17)] | None = None

    def traits(self, holder: Record) -> Iterable[str]:
        if not _is_box(box := holder.get(self.key)):
            return ()
        left, top, right, bottom = corners_of(box, self.convention)
        found = [FLAT_BOX] if right <= left or bottom <= top else []
        is_outside = self.fractions and (min(left, top) < -_SLACK or max(right, bottom) > 1 + _SLACK)
        return [*found, BOX_OUTSIDE] if is_outside else found

    def strip(self, holder: Record) -> None:
        pass

    def restore(self, holder: Record, sample: Writing) -> None:
        if not _is_box(box := holder.get(self.key)):
            return
        if self.places is not None:
            # Downwards, so that it stays inside its image.
            box = [math.floor(each * 10**self.places) / 10**self.places for each in box]
        if sample.takes(FLAT_BOX):
            box[2] = box[0] if self.convention == "corners" else 0 * box[2]
        elif sample.takes(BOX_OUTSIDE):
            box[2] = 1 + 2 * _SLACK if self.convention != "centre" else 2 * (1 + 2 * _SLACK - box[0])
        holder[self.key] = box


class Outline(Derived, frozen=True, tag="outline"):
    """A polygon. Where the file has no box beside it, the row gets the one around it."""

    has_traits: ClassVar[bool] = True

    box: str | None
    convention: Convention
    form: Form
    #: 0 where the files leave outlines empty.
    points: Annotated[int, msgspec.Meta(ge=0, le=1024)]
    whole: bool = False
    run_lengths: RunLengths = "never"
    compressed: bool = False

    def traits(self, holder: Record) -> Iterable[str]:
        value = holder.get(self.key)
        if holder.get("iscrowd"):
            return [CROWD]
        return [SEVERAL_POLYGONS] if self.form == "coco" and isinstance(value, list) and len(value) > 1 else ()

    def strip(self, holder: Record) -> None:
        value = holder.pop(self.key, None)
        if self.box is None:
            numbers = _numbers_in(value) or [math.nan] * 2
            holder[_BOX] = [extreme(numbers[axis::2], default=math.nan) for extreme in (min, max) for axis in (0, 1)]

    def restore(self, holder: Record, sample: Writing) -> None:
        box = holder.pop(_BOX, None) if self.box is None else holder.get(self.box)
        if not _is_box(box) or not (self.points or self.run_lengths != "never"):
            holder[self.key] = []
            return
        left, top, right, bottom = corners = corners_of(box, self.convention)
        if "iscrowd" in holder and sample.takes(CROWD):
            holder["iscrowd"] = 1
        if self.run_lengths == "always" or (self.run_lengths == "crowds" and holder.get("iscrowd")):
            size = next(iter(sample.measures.values()))
            holder[self.key], area = outlines.mask_of(corners, int(size["height"]), int(size["width"]), self.compressed)
        else:
            stated, whole_box = holder.get("area"), (right - left) * (bottom - top)
            filled = stated / whole_box if is_number(stated) and whole_box > 0 else math.pi / 4
            polygon = outlines.polygon_in(corners, self.points, filled).round(0 if self.whole else _places(right))
            area, polygon = outlines.area_of(polygon), polygon.astype(int) if self.whole else polygon
            pieces = outlines.halves(polygon) if sample.takes(SEVERAL_POLYGONS) else [polygon]
            forms = {"pairs": polygon, "flat": polygon.ravel()}
            flat = [each.ravel().tolist() for each in pieces]
            holder[self.key] = flat if self.form == "coco" else forms[self.form].tolist()
        if self.form == "coco" and is_number(holder.get("area")):
            holder["area"] = type(holder["area"])(round(area, 4))


class Keypoints(Derived, frozen=True, tag="keypoints"):
    """x, y and visibility of each point, in one list. One that is not marked is three zeros."""

    box: str
    convention: Convention
    count: Count
    marked: Annotated[float, msgspec.Meta(ge=0, le=1)]
    whole: bool = False
    #: Whether an object says how many of its points are marked.
    counted: bool = False

    def strip(self, holder: Record) -> None:
        holder.pop(self.key, None)
        holder.pop(_MARKED, None)

    def restore(self, holder: Record, sample: Writing) -> None:
        corners = corners_of(box, self.convention) if _is_box(box := holder.get(self.box)) else (0, 0, 0, 0)
        units = hashing.unit(hashing.key(*map(str, corners)), np.arange(self.count), 3)
        places = corners[:2] + units[:, :2] * np.subtract(corners[2:], corners[:2])
        points = np.column_stack([places, np.full(self.count, 2)]) * (units[:, 2:] < self.marked)
        holder[self.key] = (np.rint(points).astype(int) if self.whole else points.round(6)).ravel().tolist()
        if self.counted:
            holder[_MARKED] = int(np.count_nonzero(points[:, 2]))


Shape = Packed | Box | Outline | Keypoints


def corners_of(box: Sequence[float], convention: Convention) -> tuple[float, float, float, float]:
    x, y, third, fourth = box
    if convention == "centre":
        return x - third / 2, y - fourth / 2, x + third / 2, y + fourth / 2
    return (x, y, x + third, y + fourth) if convention == "size" else (x, y, third, fourth)


def geometry_in(within: Keys, objects: Sequence[Record], usual: Convention | None) -> Iterator[Shape]:
    """The fields of some objects' shapes. The caller strips each from the objects before it asks for the next.

    `usual` is the convention of the file's format, if that has one.
    """
    plain = {re.sub(r"^b?box|[\W_]", "", key.lower()): key for key in objects[0]}
    for names, convention in {**dict.fromkeys(_EIGHT_FIELDS), **_FOUR_FIELDS}.items():
        keys = tuple(plain.get(name, "") for name in names)
        if all(keys) and any(all(is_number(each.get(key)) for key in keys) for each in objects):
            usual = convention
            yield Packed(within, _BOX if convention else _POINTS, keys)
            break
    box = next((key for key in objects[0] if _BOX_KEY.fullmatch(key) and _is_box(objects[0][key])), None)
    boxes = [each[box] for each in objects if box and _is_box(each.get(box))]
    are_corners = all(each[2] >= each[0] and each[3] >= each[1] for each in boxes)
    convention = "corners" if box is None else usual or ("corners" if are_corners else "size")
    is_declared = box is None or usual is not None
    if outline := _outline(within, objects, box, convention):
        yield outline
        box, boxes = box or _BOX, boxes or [each[_BOX] for each in objects]
    if box is None:
        return
    if marked := [each["keypoints"] for each in objects if _are_keypoints(each.get("keypoints"))]:
        share = round(float(np.mean([each > 0 for points in marked for each in points[2::3]])), 1)
        count, counted = len(marked[0]) // 3, _MARKED in objects[0]
        yield Keypoints(within, "keypoints", box, convention, count, share, _are_whole(marked), counted)
    digits = [len(repr(number).partition(".")[2]) for each in boxes for number in each if isinstance(number, float)]
    fractions = bool(digits) and median_low(max(each) for each in boxes) <= 1
    places = max(digits) if digits and not fractions and max(digits) < 7 else None
    yield Box(within, box, convention, is_declared, fractions, places)


def _outline(within: Keys, objects: Sequence[Record], box: str | None, convention: Convention) -> Outline | None:
    key = next((key for key in objects[0] if _OUTLINE_KEY.fullmatch(key)), None)
    values = [each.get(key) for each in objects] if key else [None]
    masks = [each for each in values if isinstance(each, dict) and each]
    lists = [each for each in values if isinstance(each, list) and each]
    if key is None or not all(isinstance(each, dict | list) for each in values) or (box is None and not lists):
        return None
    first = lists[0][0] if lists else []
    form: Form = "flat" if not isinstance(first, list) else "pairs" if len(first) == 2 else "coco"
    counts = [len(_numbers_in(each[0] if form == "coco" else each)) // 2 for each in lists]
    run_lengths: RunLengths = "crowds" if lists and "iscrowd" in objects[0] else "always" if masks else "never"
    compressed = any(isinstance(each.get("counts"), str) for each in masks)
    points = min(median_low(counts), 1024) if counts else 0
    whole = _are_whole([lists, [each.get(box or "") for each in objects]])
    return Outline(within, key, box, convention, form, points, whole, run_lengths, compressed)


def _numbers_in(value: Any) -> list[float]:
    if isinstance(value, list):
        return [number for item in value for number in _numbers_in(item)]
    return [value] if is_number(value) else []


def _are_whole(value: list[Any]) -> bool:
    return all(isinstance(number, int) for number in _numbers_in(value))


def _is_box(value: object) -> TypeGuard[list[float]]:
    if not isinstance(value, list) or len(value) != 4:
        return False
    return {int, float}.issuperset(map(type, value)) and math.isfinite(sum(value))


def _are_keypoints(value: object) -> bool:
    return isinstance(value, list) and 0 < len(value) <= 3 * 1024 and len(value) % 3 == 0 and all(map(is_number, value))


def _places(right: float) -> int:
    """Fractions need more digits than pixels."""
    return 6 if right <= 1 + 2 * _SLACK else 2
