"""`Planting`: which of a twin's first rows gets which corner case.

A corner's code takes the place of the drawn one. The rules then act on it, and later fields are drawn given it.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from ...randomness import hashing
from ...randomness.permutation import permute
from ...schema.blocks import Array
from .corners import TEXT_EDITS, FieldCorners, TextSort
from .draw import Draw
from .field import flag_of, missing_marker
from .kind import Quantity
from .profile import DatasetProfile

# The corners share at most this many rows, unless one column alone has more. A row gets about so many, and never
# more than one for every so many fields, since two twins would then have nearly the same row.
_SHARED_ROWS, _CORNERS_PER_ROW, _FIELDS_PER_CORNER = 32, 4, 3
# Beyond this row, only every second one gets a category, so that the common ones stay common.
_DENSE_ROWS = 100
# A row keeps the draw that suits its corners best, of so many. One with a value of the target has the most.
_TRIES, MOST_TRIES = 24, 256
#: An extreme without a step is moved by up to this part of itself, so that no two twins have the same.
JITTER = 0.001


class _Corner(NamedTuple):
    #: The lower, the earlier its row.
    rank: float
    #: The fields that it is about, with their codes.
    codes: dict[str, float]
    #: The flags of missing values that must be false for it to show.
    flags: tuple[str, ...] = ()
    #: In place of codes, a change to a finished column: the field, and a sort of text or None for a missing value.
    edit: tuple[str, TextSort | None] | None = None

    @property
    def cells(self) -> dict[str, float]:
        return dict.fromkeys(self.flags, 0.0) | self.codes


class _Cells(NamedTuple):
    """Some values, each for the row or the entity with a number. The numbers are in rising order."""

    numbers: Array
    values: Array

    @staticmethod
    def of(cells: dict[int, float]) -> _Cells:
        return _Cells(np.array(sorted(cells), np.int64), np.array([cells[each] for each in sorted(cells)], np.float64))

    def at(self, numbers: Array) -> Array:
        """NaN for the numbers that have none."""
        places = self.numbers.searchsorted(numbers := numbers.astype(np.int64)).clip(max=len(self.numbers) - 1)
        return np.where(self.numbers[places] == numbers, self.values[places], np.nan)


class _Rows:
    """Which corners the rows have so far. Fields of one lane get one corner in a row at most."""

    def __init__(self, shared: int, later: int, lanes: dict[str, str]) -> None:
        """A corner that suits none of the first `shared` rows gets one from `later` on."""
        self._shared, self._lanes = shared, lanes
        self._taken: set[tuple[int, str]] = set()
        self._codes: dict[tuple[int, str], float] = {}
        self._later: dict[str, int] = defaultdict(lambda: later)

    def give(self, corner: _Corner, first: int) -> int:
        """The row that gets the corner: `first` if that suits it, or else the next that does."""
        names = [*corner.codes, *(corner.edit[:1] if corner.edit else ())]
        lanes = {self._lanes.get(name, name) for name in names}

        def suits(row: int) -> bool:
            is_free = not any((row, lane) in self._taken for lane in lanes)
            return is_free and all(self._codes.get((row, name), code) == code for name, code in corner.cells.items())

        row = next(filter(suits, chain(range(first, self._shared), range(first), count(self._later[names[0]]))))
        if row >= self._shared:
            self._later[names[0]] = row + (1 if row < _DENSE_ROWS else 2)
        self._taken |= {(row, lane) for lane in lanes}
        self._codes |= {(row, name): code for name, code in corner.cells.items()}
        return row


class Planting:
    """`first_rows(count)` gives the numbers of the rows that even the smallest twins have, in that order."""

    def __init__(self, profile: DatasetProfile, seed: int, split: str, first_rows: Callable[[int], Array]) -> None:
        self._profile, self._seed, self._key = profile, seed, hashing.key(seed, split)
        self._limits = {name: each for name, each in profile.corners.fields.items() if _limits(each)}
        self._lanes = _lanes(profile)
        #: For each column: its edits, each with its field and the number of its row.
        self._edits: dict[str, list[tuple[str, TextSort | None, int]]] = defaultdict(list)
        cells: dict[str, dict[int, float]] = defaultdict(dict)
        tries: dict[int, float] = {}
        by_parent: dict[str | None, list[_Corner]] = defaultdict(list)
        for corner in sorted(self._corners(), key=lambda each: each.rank):
            parent = profile.parent_of.get(next(iter(corner.codes), ""))
            by_parent[parent.name if parent else None].append(corner)
        classes = self._class_codes()
        # A label that follows its features is found by drawing the row again, which other corners would hinder.
        start = 0 if profile.can_set_label else len(classes)
        for level, corners in by_parent.items():
            places = self._places(corners, start=0 if level else start)
            numbers = np.arange(max(places) + 1) if level else first_rows(max(places) + 1)
            for corner, number in (
                (each, int(numbers[at])) for each, at in zip(corners, places, strict=True) if at < len(numbers)
            ):
                for name, code in corner.cells.items():
                    if profile.parent_of.get(name) is profile.parent_of.get(next(iter(corner.codes), "")):
                        cells[name][number] = code
                if corner.edit:
                    self._edits[profile.column_of(corner.edit[0])].append((*corner.edit, number))
                if not level:
                    tries[number] = max(tries.get(number, 1), self._tries_for(corner))
        self._cells = {name: _Cells.of(each) for name, each in cells.items()}
        self._tries = _Cells.of(tries or {0: 1})
        rows = np.arange(len(classes)) if profile.first_rows is None else profile.first_rows[: len(classes)]
        self._classes = _Cells.of(dict(zip(rows.tolist(), classes, strict=False)) or {0: math.nan})

    def classes(self, numbers: Array) -> Array:
        """The code of the class that each of some rows must have, or NaN. The first rows hold each class once."""
        return self._classes.at(numbers)

    def tries(self, numbers: Array) -> Array:
        """From how many draws each of some rows should keep the one with the least `misfit`."""
        return np.nan_to_num(self._tries.at(numbers), nan=1).astype(np.int64)

    def codes(self, name: str, drawn: Array, draw: Draw) -> Array:
        """A field's drawn codes without the corners that the split lacks, and with those that it has."""
        if limits := self._limits.get(name):
            drawn = self._within(limits, name, drawn, draw)
        wanted = self._wanted(name, draw)
        return drawn if wanted is None or not self._can_set(name) else np.where(np.isnan(wanted), drawn, wanted)

    def strays(self, draw: Draw) -> Array:
        """The rows to which a rule has given a corner that the split lacks."""
        strays = np.zeros(len(draw), bool)
        for name in filter(self._profile.rules_of, self._limits) if self._profile.row_model.are_rows_free else ():
            strays |= _outside(self._limits[name], draw.codes(name))
        return strays

    def misfit(self, draw: Draw) -> Array:
        """From 0 to 1 for each row: how far a rule has undone its corners, or its numbers are from what was drawn."""
        misfit = np.zeros(len(draw))
        for name in self._cells:
            if self._is_contested(name) and (wanted := self._wanted(name, draw)) is not None:
                rank = draw.scalar(name).scale.histogram.rank
                codes = draw.codes(name)
                distance = np.abs(rank(draw.unplanted_codes.get(name, codes)) - rank(wanted))
                misfit += np.where(np.isnan(wanted), 0, 2 * (codes != wanted) + distance)
        return misfit / (1 + misfit)

    def edited(self, name: str, values: Array, numbers: Array) -> Array:
        """A finished column of the rows `numbers`, with its odd texts and the missing values that its model lacks."""
        for field, sort, number in self._edits.get(name, ()):
            values = values.copy()
            if sort:
                for row in np.flatnonzero(numbers == number):
                    values[row] = _edited_text(values[row], sort)
                continue
            gaps = self._profile.gaps[field]
            column = gaps.nullable(self._profile.entries[name].column)
            values = values.astype(values.dtype if values.dtype.kind in "SU" else column.dtype)
            # Evenly spaced from the planted row on, at the split's share.
            emptied = (numbers.astype(np.int64) - number) * gaps.share % 1 < max(gaps.share, 1e-9)
            position = map(int, field[len(name) + 1 : -1].split(",")) if field != name else ()
            values[(emptied, *position)[: values.ndim]] = missing_marker(column)
        return values

    def _corners(self) -> Iterator[_Corner]:
        profile, corners = self._profile, self._profile.corners
        flags = [flag_of(name) for name in profile.entries if flag_of(name) in profile.entries]
        flags = [each for each in flags if each not in self._limits and self._can_set(each)]
        of_rows = [each for each in flags if each not in profile.parent_of]
        patterns = [{flag_of(name) for name in each} for each in corners.missing_patterns]
        patterns = [each for each in patterns if of_rows and each <= set(of_rows)]
        shown: set[str] = set()
        for pattern in sorted(patterns, key=len, reverse=True):
            yield _Corner(2 if pattern <= shown else -2, {each: float(each in pattern) for each in of_rows})
            shown |= pattern
        yield from (_Corner(-2, {each: 1.0}) for each in flags if each not in shown)
        yield from (_Corner(-2, {}, edit=(name, None)) for name in profile.gaps)
        for name, sorts in corners.texts.items():
            yield from (_Corner(rank - 1, {}, self._flags_of(name), (name, each)) for rank, each in enumerate(sorts))
        for name, own in corners.fields.items():
            codes = [*(sign * math.inf for sign in own.infinite), *own.planted]
            # Two splits may have the same entities.
            key = hashing.key(self._seed if name in profile.parent_of else self._key, name)
            knots, own_flags = profile.scalar(name).distribution, self._flags_of(name)
            for rank, code in enumerate(codes):
                unit = (key >> rank % 32) % 2**16 / 2**16
                moved = code if knots.whole or code in knots.values else code * (1 + JITTER * (unit - 0.5))
                yield _Corner(rank + unit, {name: moved}, own_flags)

    def _places(self, corners: list[_Corner], start: int) -> list[int]:
        """Deals the corners out to rows in turn, and those of numbers in a turn of their own.

        Two extremes in one row would spoil the correlation of their columns, so they meet only if the rows run out.
        """
        sorts = [self._sort_of(each) for each in corners]
        per_row = min(max(len(self._profile.row_model.order) // _FIELDS_PER_CORNER, 1), _CORNERS_PER_ROW)
        needed = max(math.ceil((len(sorts) - sorts.count("target")) / per_row), sorts.count("number"), 1)
        shared = min(needed, _SHARED_ROWS)
        # Each value of the target has a row of its own, after the shared ones.
        turns = {"number": count(), "other": count(sorts.count("number")), "target": count(shared)}
        rows, places = _Rows(shared, shared + sorts.count("target"), self._lanes), []
        for corner, sort in zip(corners, sorts, strict=True):
            turn = next(turns[sort])
            places.append(start + (turn if sort == "target" else rows.give(corner, turn % shared)))
        return places

    def _sort_of(self, corner: _Corner) -> str:
        if self._follows_features(corner):
            return "target"
        return "number" if any(isinstance(self._profile.kinds[name], Quantity) for name in corner.codes) else "other"

    def _class_codes(self) -> list[float]:
        profile = self._profile
        if profile.outcome is None or profile.target is not None or not profile.row_model.are_rows_free:
            return []
        histogram = profile.scalar(profile.outcome).scale.histogram
        classes = histogram.values[histogram.masses > 0]
        return list(classes[permute(np.arange(len(classes)), len(classes), self._key)]) if len(classes) else []

    def _flags_of(self, name: str) -> tuple[str, ...]:
        entries = self._profile.entries
        return (flag_of(name),) if flag_of(name) in entries else tuple(entries[name].missing_flags)

    def _can_set(self, name: str) -> bool:
        step = self._profile.row_model.steps.get(name)
        return step is not None and step.can_be_set

    def _follows_features(self, corner: _Corner) -> bool:
        target = self._profile.target or ""
        step = self._profile.row_model.steps.get(target)
        is_predicted = (step is not None and step.follows_features) or bool(self._profile.rules_of(target))
        return target in corner.codes and is_predicted and self._is_contested(target)

    def _is_contested(self, name: str) -> bool:
        """Whether some draws of a row suit a corner better: a rule may undo it, and a number goes with others."""
        profile = self._profile
        is_number = isinstance(profile.kinds[name], Quantity)
        return name not in profile.parent_of and (is_number or bool(profile.rules_of(name)))

    def _tries_for(self, corner: _Corner) -> int:
        # A row that is drawn again leaves its group or its series, unless other tables say where it belongs.
        profile = self._profile
        if not profile.row_model.are_rows_free or (profile.row_model.main_parent and not profile.is_linked):
            return 1
        if self._follows_features(corner):
            return MOST_TRIES
        return _TRIES if any(map(self._is_contested, (*corner.codes, *corner.flags))) else 1

    def _wanted(self, name: str, draw: Draw) -> Array | None:
        """A field's planted codes, and NaN in the other rows. None if these rows have none."""
        cells = self._cells.get(name)
        if cells is None or draw.once("first place", lambda: int(draw.places.min(initial=2**31))) > cells.numbers[-1]:
            return None
        wanted = cells.at(draw.places)
        return wanted if draw.plain is None else np.where(draw.plain, np.nan, wanted)

    def _within(self, limits: FieldCorners, name: str, codes: Array, draw: Draw) -> Array:
        """Allowed codes in place of the others. A category always gives way to the same other, as rules need."""
        kind, outside = self._profile.scalar(name), _outside(limits, codes)
        if not outside.any():
            return codes
        if kind.unordered:
            # A stand-in gives way to another, if the split has any.
            kept = [each for each in limits.planted if limits.high is None or each <= limits.high]
            rare = [each for each in kept if each not in kind.distribution.frequent] or kept or [0.0]
            others = np.where(
                np.isin(codes, limits.never), (kept or rare)[-1], np.take(rare, codes.astype(np.intp), mode="wrap")
            )
            return np.where(outside, others, codes)
        histogram, knots = kind.scale.histogram, kind.scale.histogram.values
        low, high = -np.inf if limits.low is None else limits.low, np.inf if limits.high is None else limits.high
        if not any(rule.keyed_by for rule in self._profile.rules_of(name)):
            # Clipping alone would pile the rows up on a limit.
            least, most = histogram.rank(np.array([low, high]).clip(knots[0] - 1, knots[-1] + 1))
            codes = np.where(outside, histogram.quantile(least + (most - least) * draw.unit(name, "limits")), codes)
        above = codes + 1 if kind.distribution.whole else knots.take(knots.searchsorted(codes, "right"), mode="clip")
        return np.where(np.isin(codes, limits.never), above, codes).clip(low, high)


def _edited_text(text: str | bytes, sort: TextSort) -> str | bytes:
    if isinstance(text, str):
        return TEXT_EDITS[sort](text)
    return TEXT_EDITS[sort](text.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def _limits(corners: FieldCorners) -> bool:
    return corners.low is not None or corners.high is not None or bool(corners.never)


def _outside(limits: FieldCorners, codes: Array) -> Array:
    outside = np.isin(codes, limits.never)
    if limits.low is not None:
        outside |= codes < limits.low
    if limits.high is not None:
        outside |= codes > limits.high
    return outside


def _lanes(profile: DatasetProfile) -> dict[str, str]:
    """One name for each set of fields that rules tie together, or that are parts of one text or array."""
    parts = (name for name, entry in profile.entries.items() if entry.place == "part")
    ties = [[name, whole] for name in parts if not profile.kinds[whole := profile.column_of(name)].made_of_parts]
    tied: dict[str, set[str]] = {}
    for names in ties + [rule.inputs + rule.outputs for rule in profile.rules if rule.outputs]:
        joined = set(names).union(*(tied.get(name, ()) for name in names))
        tied |= dict.fromkeys(joined, joined)
    return {name: min(joined) for name, joined in tied.items()}
