"""Greedy set cover: which rows, or which groups of rows, a sample must hold to have the corners that fit."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from ...schema.blocks import Array
from ..corners import SORTS, Corner

#: So much of a sample may be rows that only their corners brought in. The rest stays a fair draw, or a wide table's
#: sample would be nothing but outliers, and a model would score otherwise on it.
_COVERING_SHARE = 1 / 3
#: These sorts break loaders, so they may take any row, and a row of another class.
_ESSENTIAL = ("class", "stored", "missing")
#: A column's categories come last if they are more than this share of the rows, since only some of them would fit.
_FEW_CATEGORIES = 1 / 4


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
    kept, budget = [], _COVERING_SHARE * count
    for corner, is_essential in _in_turn(corners, count):
        if corner not in wanted:
            continue
        for unit in sorted(holders[corner], key=lambda unit: (unit not in drawn, -len(corners_of[unit] & scarce))):
            price = 0 if unit in drawn else cost(unit)
            if (is_essential or price <= max(budget, 0)) and admit(unit, is_essential):
                kept.append(unit)
                budget -= price
                wanted -= corners_of[unit]
                scarce -= corners_of[unit]
                break
    return kept


def _in_turn(corners: Mapping[Corner, Array], count: int) -> list[tuple[Corner, bool]]:
    """Each with whether it is essential. Within a sort the rarest go first, since their rows may hold the others."""
    alike = Counter((corner.column, corner.sort) for corner in corners)

    def rank(corner: Corner) -> float:
        others = alike[corner.column, corner.sort]
        if corner.sort in ("class", "category") and others > count * (1 if corner.sort == "class" else _FEW_CATEGORIES):
            return len(SORTS)
        # The values of a count or a grade matter less than its two ends.
        is_number = corner.sort == "category" and type(corner.value) in (int, float)
        return Corner("", "smallest").rank + 0.5 if is_number else corner.rank

    ordered = sorted(corners, key=lambda corner: (rank(corner), len(corners[corner])))
    return [(corner, corner.sort in _ESSENTIAL and rank(corner) < len(SORTS)) for corner in ordered]
