"""Greedy set cover: which rows, or which groups of rows, a sample must hold to have the corners that fit."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from ...schema.blocks import Array
from ..corners import SORTS, Corner

#: Outliers, which only their corners brought in, may be so much of a sample. The rest stays a fair draw, or a wide
#: table's sample would be nothing but outliers, and a model would score otherwise on it.
_OUTLIER_SHARE = 1 / 3
#: A small sample is of little use for training, so it may have this many all the same.
_LEAST_OUTLIERS = 40
#: The row of a rare category is ordinary in other ways, so it counts as this much of an outlier.
_CATEGORY_WEIGHT = 1 / 2
#: Of any sample, corners that are not essential take at most so much.
_COVERING_SHARE = 3 / 4
#: These sorts break loaders, so they may take any row, and a row of another class.
_ESSENTIAL = ("class", "stored", "missing")
#: A column's categories, or the patterns of missing values, come last if they are more than this share of the rows.
#: Otherwise they might leave no room for any other corner.
_FEW_VALUES = 1 / 4


@dataclass
class Coverage:
    """The corners that some samples hold, and those that did not fit."""

    #: Of samples of files.
    rows: int = 0
    held: list[Corner] = field(default_factory=list)
    left_out: list[Corner] = field(default_factory=list)


def cover(
    corners: Mapping[Corner, Array],
    drawn: Collection[int],
    count: int,
    cost: Callable[[int], int],
    admit: Callable[[int, bool], bool],
) -> list[int]:
    """The units to keep whatever else goes. A unit is a row or a group.

    Args:
        corners: For each, some units that have it, the one with the lowest ticket first.
        drawn: The units of the fair draw, which cost nothing.
        count: The rows of the sample.
        cost: A unit's rows.
        admit: Reserves room for a unit, or returns False. It is also told whether the unit is essential.
    """
    holders = {corner: units.tolist() for corner, units in corners.items()}
    corners_of: dict[int, set[Corner]] = defaultdict(set)
    for corner, units in holders.items():
        for unit in units:
            corners_of[unit].add(corner)
    wanted = set(holders)
    scarce = {corner for corner, units in holders.items() if not any(unit in drawn for unit in units)}
    kept, room, outliers = [], _COVERING_SHARE * count, max(_OUTLIER_SHARE * count, _LEAST_OUTLIERS)

    def preference(unit: int) -> tuple[bool, int, int]:
        return unit not in drawn, -len(corners_of[unit] & scarce), -len(corners_of[unit] & wanted)

    for corner in _in_turn(corners, count):
        if corner not in wanted:
            continue
        is_essential = corner.sort in _ESSENTIAL
        weight = _CATEGORY_WEIGHT if corner.sort in ("class", "category") else 1
        for unit in sorted(holders[corner], key=preference):
            rows = 0 if unit in drawn else cost(unit)
            fits = not rows or (rows <= room and weight * rows <= outliers)
            if (is_essential or fits) and admit(unit, is_essential):
                kept.append(unit)
                room, outliers = room - rows, outliers - weight * rows
                wanted -= corners_of[unit]
                scarce -= corners_of[unit]
                break
    return kept


def _in_turn(corners: Mapping[Corner, Array], count: int) -> list[Corner]:
    """Within a sort the rarest go first, since their rows may hold the others."""
    alike = Counter((corner.column, corner.sort) for corner in corners)

    def rank(corner: Corner) -> float:
        others = alike[corner.column, corner.sort]
        # So many classes may take every row, so the other essential sorts go first.
        if corner.sort == "class" and others > count:
            return Corner("", "empty_list").rank + 0.5
        if corner.sort in ("category", "missing_pattern") and others > _FEW_VALUES * count:
            return len(SORTS)
        # The values of a count or a grade matter less than its two ends.
        is_number = corner.sort == "category" and type(corner.value) in (int, float)
        return Corner("", "missing_pattern").rank + 0.5 if is_number else corner.rank

    return sorted(corners, key=lambda corner: (rank(corner), len(corners[corner])))
