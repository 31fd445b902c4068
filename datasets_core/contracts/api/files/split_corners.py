"""The `Corners` of a split other than the first: which of the first's it has, and which only it has."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ....schema.blocks import Array
from ...base.corners import Corners, FieldCorners
from ...base.field import Field
from ...base.kind import Key, Scalar
from ...base.profile import DatasetProfile
from ...base.sample import Sample
from ...base.table import Table
from ...tabular.kinds.category import Category
from ...tabular.kinds.number import Number
from ...text.encoding import text_width
from ...text.kinds.text import Text
from ..corner_search import (
    MOST_TAKEN_OUT,
    can_plant,
    corners_of,
    limit_beyond,
    plant_through_keys,
    settable,
    stored_codes,
)

#: Up to this share of a split's values can be missing or far out, while its twin is otherwise like the first's.
FEW_ODD_ROWS = 0.05
#: Given a column of categories: its different values in a split, with declared classes as their names.
Values = Callable[[str], set[object]]


def corners_of_split(first: DatasetProfile, sample: Sample, values: Values, first_values: Values) -> Corners:
    """For a twin that is drawn from the first split's model. It may plant more stand-ins in that split's twin."""
    table = Table({}, first.kinds, len(sample))
    for name, field in sample.fields.items():
        if name in first.spec and _is_alike(first, field):
            table.add(field)
    corners = corners_of(first, [table], is_whole=sample.is_whole)
    corners.fields |= {name: each for name, each in first.corners.fields.items() if name not in table.fields}
    for name in filter(table.fields.__contains__, settable(first)):
        kind = first.kinds[name]
        if isinstance(kind, Category) and name in first.spec:
            _note_categories(corners, first, name, values(name), first_values)
        elif isinstance(kind, Category) and name in first.corners.fields:
            corners.fields[name] = first.corners.fields[name]
        elif isinstance(kind, Number) and name in corners.fields:
            _note_reach(corners, kind, name, table.amounts(name))
    plant_through_keys(corners, first, table)
    for name in filter(table.fields.__contains__, first.spec):
        if isinstance(first.kinds[name], Text) and table.field(name).single:
            longest = max(map(len, table.field(name).present), default=0)
            if longest > text_width(first.spec[name]):
                corners.widths[name] = 2 ** math.ceil(math.log2(longest))
    return corners


def note_unseen_categories(own: DatasetProfile, first: DatasetProfile, like_first: Corners) -> None:
    """Make a twin of a split's own have a value that the first's lacks in just the columns where the real split has."""
    for name in filter(first.spec.__contains__, settable(own)):
        kind, other, corners = own.kinds[name], first.kinds[name], own.corners.fields.get(name)
        if not isinstance(kind, Category) or not isinstance(other, Category) or not corners or not kind.rare_values:
            continue
        if name in like_first.unseen and (stand_in := _stand_in(own, name, kind, other.size)) is not None:
            own.corners.unseen[name] = stand_in
            corners.planted.insert(0, kind.size)
        elif name not in like_first.unseen and kind.counts and not other.rare_values:
            own.corners.fields[name] = FieldCorners(stored_codes(kind, 0), high=len(kind.counts) - 1)


def _is_alike(first: DatasetProfile, field: Field) -> bool:
    """Whether the first split's kind can read the field. Missing values turn whole numbers into floats."""
    column, own = first.spec[field.name], field.column
    types = {column.dtype.kind, own.dtype.kind}
    has_its_shape = len(own.shape) == len(column.shape) and all(
        length == other or not isinstance(length, int) for length, other in zip(column.shape, own.shape, strict=True)
    )
    return has_its_shape and (len(types) == 1 or types <= set("biuf"))


def _note_categories(
    corners: Corners, first: DatasetProfile, name: str, found: set[object], first_values: Values
) -> None:
    kind = first.kinds[name]
    assert isinstance(kind, Category)
    stored = kind.codes_of_real_values()
    present, others = {float(stored[each]) for each in found & stored.keys()}, found - stored.keys()
    unseen = others - first_values(name) if others and kind.rare_values else others
    stand_in = _stand_in(first, name, kind, is_empty="" in unseen) if unseen else None
    own = FieldCorners()
    if name != first.outcome and can_plant(first, name):
        stand_ins = _stand_ins_shared(first, name, kind) if others - unseen else 0
        # A declared class may have rows in this split alone.
        codes = [*(each for each in sorted(present) if not kind.counts[int(each)]), *stored_codes(kind, stand_ins)]
        own.planted = [each for each in codes if each in present or each >= len(kind.counts)]
        if own.planted and name not in first.parent_of:
            absent = {float(code): rows for code, rows in enumerate(kind.counts) if rows and code not in present}
            own.never = list(absent) if sum(absent.values()) <= MOST_TAKEN_OUT * kind.frequencies.total else []
            own.high = len(kind.counts) + stand_ins - 1 if kind.rare_values and stand_in is None else None
    if stand_in is not None:
        corners.unseen[name], own.planted = stand_in, [float(kind.size), *own.planted]
    if own != FieldCorners():
        corners.fields[name] = own


def _stand_ins_shared(first: DatasetProfile, name: str, kind: Category) -> int:
    """Plants in the first split's twin as many stand-ins as leave each of them rare, if they take all rare rows."""
    count = min(math.ceil(kind.rare_rows / max(first.options.min_class_rows - 1, 1)), kind.rare_values)
    first.corners.fields[name] = FieldCorners(stored_codes(kind, count))
    return count


def _stand_in(
    profile: DatasetProfile, name: str, kind: Category, after: int = 0, *, is_empty: bool = False
) -> str | int | float | None:
    """For a value that the first split lacks. None where the twin has no room for one."""
    has_only_single_values = all(isinstance(profile.kinds[each], Scalar | Key) for each in profile.spec)
    if kind.classes or not can_plant(profile, name) or (name == profile.outcome and not has_only_single_values):
        return None
    if is_empty and kind.blank is None:
        return ""
    stand_in, dtype = kind.further_stand_in(after), profile.spec[name].dtype
    return stand_in if isinstance(stand_in, str) or dtype.kind == "f" or stand_in <= np.iinfo(dtype).max else None


def _note_reach(corners: Corners, kind: Number, name: str, real: Array) -> None:
    """Where a few values lie beyond the first split's usual range, a check of this split must allow them."""
    least, most = kind.usual or (-math.inf, math.inf)
    if np.mean((real < least) | (real > most)) > FEW_ODD_ROWS:
        # That is another distribution, and no corner.
        del corners.fields[name]
        return
    amounts = kind.amounts_at(np.array(corners.fields[name].planted or [0.0]))
    ends = zip((-1, 1), (amounts.min(), amounts.max()), (least, most), strict=True)
    low, high = (
        float(kind.amounts_at(np.array([limit_beyond(kind, sign, end)]))[0]) if sign * end > sign * usual else None
        for sign, end, usual in ends
    )
    if corners.fields[name].planted and (low, high) != (None, None):
        corners.reach[name] = low, high
