"""A dataset's corner cases: the sorts of row on which code that handles data tends to break."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..randomness import hashing
from ..schema import blocks
from ..schema.blocks import Array, Block
from ..schema.missing import missing_in
from ..schema.spec import Column
from .covering.candidates import Candidates, CandidatesByValue
from .covering.content import alike, column_hashes, value_hashes, width_class
from .covering.texts import WORD_UNITS, Texts

#: Every sort of corner with its phrase, the most important first. The comments say what a corner's `value` is.
SORTS = {
    "class": "a class of {}",  # its number
    "stored": "{value}",  # a phrase for what only the files show, such as an image's mode
    "missing": "a missing value in {}",
    "empty": "an empty string in {}",
    "empty_list": "an empty list in {}",
    "spelling": "{value} in {}",  # a phrase for a way of writing a value that makes readers guess another type
    "infinite": "an infinite value in {}",
    "blank": "a blank string in {}",
    "uniform": "an array of one value in {}",
    "negative": "a negative value in {}",
    "zero": "a zero in {}",
    "non_ascii": "text that is not ASCII in {}",
    "category": "a rare category of {}",  # the category
    "longest": "the longest row of {}",  # the axis, None for the characters of a text, or what else is counted
    "shortest": "the shortest row of {}",
    "largest": "the largest value of {}",
    "smallest": "the smallest value of {}",
    "missing_pattern": "a pattern of missing values",  # the columns that are missing together
    "fraction": "a number that is not whole in {}",
    "padded": "text with a space at one end in {}",
    "character": "text with {value} in {}",  # the name of a character that files must quote or escape
    "copy": "two rows that are equal",  # 0 and 1 are the two. Only a `Chooser`, which hashes whole rows, finds them
    "repeat": "a repeated value of {}",  # 0 and 1 are the two rows
    "initial": "text that starts with {value} in {}",  # the name of a class of characters
}
_RANKS = {sort: rank for rank, sort in enumerate(SORTS)}

#: A column with more distinct values than this has no categories. Arrays of integers may be masks of many classes.
_MOST_TEXTS, _MOST_NUMBERS, _MOST_IN_ARRAYS, _MOST_PATTERNS = 256, 24, 160, 256
#: For a larger sample, as many texts and patterns are told apart as it has rows, up to this.
_MOST_ROOM = 2048
#: A column is a key if this share of its first rows differ. Repeats are sought among so many values of all keys.
_KEY_SHARE, _KEY_TRIAL_ROWS, _MOST_KEY_VALUES = 0.9, 4096, 1 << 23


class Corner(NamedTuple):
    """One corner case. `sort` is a key of `SORTS`, and `column` is empty where it is of no one column."""

    column: str
    sort: str
    value: Hashable = None

    @property
    def rank(self) -> int:
        """The more important, the lower."""
        return _RANKS[self.sort]

    @property
    def phrase(self) -> str:
        """For messages. It shows no value of any row."""
        return SORTS[self.sort].format(repr(self.column), value=self.value)


def find_corners(blocks: Iterable[Block], spec: Mapping[str, Column]) -> dict[Corner, Array]:
    """The corners of some rows, the most important first, each with the numbers of up to 16 rows that have it.

    A corner is listed however many rows have it, so that two datasets can be compared by their keys. `spec` tells the
    classes and the markers of missing values, and need not have every column.

    >>> found = find_corners([{"age": np.array([31.0, np.nan, 0.0])}], {})
    >>> [(corner.phrase, rows.tolist()) for corner, rows in found.items()][:2]
    [("a missing value in 'age'", [1]), ("a zero in 'age'", [2])]
    """
    finder = CornerFinder()
    for block in blocks:
        count = len(next(iter(block.values())))
        finder.add(block, spec, hashing.mix(np.arange(finder.rows, finder.rows + count)))
    return finder.corners()


def by_importance(corners: Mapping[Corner, Array]) -> dict[Corner, Array]:
    return dict(sorted(corners.items(), key=lambda item: item[0].rank))


class CornerFinder:
    """`find_corners`, a block at a time. Of the rows that have a corner, it keeps those with the lowest tickets.

    `room` is the rows of a sample to come, which can hold at least as many categories or patterns.
    """

    def __init__(self, room: int = 0) -> None:
        self.rows, self._most_texts = 0, max(_MOST_TEXTS, min(room, _MOST_ROOM))
        self._columns: dict[str, _ColumnCorners] = {}
        self._patterns = CandidatesByValue(max(_MOST_PATTERNS, min(room, _MOST_ROOM)))

    def add(
        self, block: Block, spec: Mapping[str, Column], tickets: Array, hashes: Mapping[str, Array] | None = None
    ) -> None:
        """`hashes` saves making the `column_hashes` of text again."""
        if not len(tickets):
            return
        rows, missing = np.arange(self.rows, self.rows + len(tickets)), {}
        self.rows += len(rows)
        for name, values in block.items():
            if name not in self._columns:
                self._columns[name] = _ColumnCorners(name, self._most_texts, _MOST_KEY_VALUES // len(block))
            gaps = self._columns[name].add(values, spec.get(name), rows, tickets, (hashes or {}).get(name))
            if gaps.any():
                missing[name] = gaps
        if not self._patterns.is_full:
            keys = np.zeros(len(rows), np.uint64)
            for name, gaps in missing.items():
                keys[gaps] += np.uint64(hashing.key(name))
            self._patterns.add(keys, rows, tickets, lambda row: tuple(name for name in missing if missing[name][row]))

    def corners(self) -> dict[Corner, Array]:
        found = {corner: rows for column in self._columns.values() for corner, rows in column.corners()}
        if len(self._patterns) > 1:
            found |= {Corner("", "missing_pattern", names): rows for names, rows in self._patterns.items()}
        return by_importance(found)


class _Cells(NamedTuple):
    """Single values, each with the number and the ticket of its row."""

    values: Array
    rows: Array
    tickets: Array

    def at(self, which: Array | slice) -> _Cells:
        return _Cells(self.values[which], self.rows[which], self.tickets[which])


class _ColumnCorners:
    def __init__(self, name: str, most_texts: int, most_key_values: int) -> None:
        self._name, self._most_texts, self._most_key_values = name, most_texts, most_key_values
        self._column: Column | None = None
        self._found: dict[tuple[str, Hashable], Candidates] = defaultdict(Candidates)
        #: The least and the greatest value so far, by the pair of sorts that they have and those corners' value.
        self._bounds: dict[tuple[str | None, str, Hashable], list[Any]] = {}
        self._categories: CandidatesByValue | None = None
        self._cells = 0
        #: Of the texts that were looked at, those that spell a number less those that do not.
        self._surplus_of_numbers = 0
        #: The hashes of the values and their rows, for as long as the column may be a key.
        self._keys: list[tuple[Array, Array]] | None = []

    def add(self, values: Array, column: Column | None, rows: Array, tickets: Array, hashes: Array | None) -> Array:
        """Returns which rows have a missing value."""
        self._column = column
        if values.ndim == 1 and not blocks.is_ragged(values):
            gaps = self._add_single(_Cells(values, rows, tickets), hashes)
        else:
            gaps = np.zeros(len(values), bool)
            for slots in alike(values, width_class) if blocks.is_ragged(values) else [slice(None)]:
                cells = _Cells(values[slots], rows[slots], tickets[slots])
                if np.ndim(cells.values[0]):
                    gaps[slots] = self._add_arrays(cells)
                else:
                    gaps[slots] = self._add_single(cells._replace(values=np.array(list(cells.values))), None)
        self._note("missing", _Cells(values, rows, tickets), gaps)
        return gaps

    def corners(self) -> Iterator[tuple[Corner, Array]]:
        constant = {
            (sort, value) for (*sorts, value), ends in self._bounds.items() if ends[0] == ends[1] for sort in sorts
        }
        for (sort, value), candidates in self._found.items():
            if (sort, value) not in constant and (sort != "spelling" or self._surplus_of_numbers > 0):
                yield Corner(self._name, sort, value), candidates.rows
        has_classes = bool(self._column and self._column.classes)
        # Values that hardly repeat are names or measurements.
        if self._categories and (has_classes or 2 * len(self._categories) <= self._cells):
            for value, holders in self._categories.items():
                yield Corner(self._name, "class" if has_classes else "category", value), holders
        elif self._is_key():
            keys, holders = map(np.concatenate, zip(*self._keys or (), strict=True))
            in_order = np.sort(keys)
            for key in in_order[1:][in_order[1:] == in_order[:-1]][:1]:
                for turn in (0, 1):
                    yield Corner(self._name, "repeat", turn), holders[keys == key][turn : turn + 1]

    def _add_single(self, cells: _Cells, hashes: Array | None) -> Array:
        gaps, kind = self._gaps(cells.values), cells.values.dtype.kind
        present = np.flatnonzero(~gaps) if gaps.any() else slice(None)
        cells = cells.at(present)
        if kind in "SU":
            keys = column_hashes(cells.values) if hashes is None else hashes[present]
        else:
            keys = value_hashes(cells.values)
        if kind in "SUiu" and self._keys is not None and self._cells < self._most_key_values:
            self._keys.append((keys.copy(), cells.rows))
            if self._cells < _KEY_TRIAL_ROWS <= self._cells + len(keys) and not self._is_key():
                self._keys = None
        self._add_values(cells, keys, self._most_texts if kind in "SU" else _MOST_NUMBERS if kind in "biuf" else 0)
        return gaps

    def _add_arrays(self, cells: _Cells) -> Array:
        if blocks.is_ragged(cells.values):
            shapes = np.array([row.shape for row in cells.values])
            flat = np.concatenate([row.ravel() for row in cells.values])
        else:
            shapes, flat = np.tile(cells.values.shape[1:], (len(cells.values), 1)), cells.values.reshape(-1)
        for axis, lengths in enumerate(shapes.T):
            self._note_ends("shortest", "longest", axis, cells._replace(values=lengths))
        sizes, gaps = shapes.prod(axis=1), np.zeros(len(shapes), bool)
        self._note("empty_list", cells, sizes == 0)
        if not len(flat):
            return gaps
        ends, kind = sizes.cumsum(), flat.dtype.kind
        if (absent := self._gaps(flat)).any():
            gaps[np.searchsorted(ends, np.flatnonzero(absent), side="right")] = True
        if kind in "SU" or (kind in "biu" and not (self._categories is not None and self._categories.is_full)):
            # One value of each run is enough, and a mask has few runs.
            starts_run = np.append(True, flat[1:] != flat[:-1])
            starts_run[ends[ends < len(flat)]] = True
            places = np.flatnonzero(starts_run & ~absent)
            owners = np.searchsorted(ends, places, side="right")
            elements = _Cells(flat[places], cells.rows[owners], cells.tickets[owners])
            most = self._most_texts if kind in "SU" else _MOST_IN_ARRAYS
            self._add_categories(elements, value_hashes(elements.values), most)
            if kind in "SU":
                self._add_texts(elements)
        if kind in "biuf":
            filled, starts = cells.at(sizes > 0), (ends - sizes)[sizes > 0]
            lows, highs = np.fmin.reduceat(flat, starts), np.fmax.reduceat(flat, starts)
            self._note("uniform", filled, (lows == highs) & (sizes[sizes > 0] > 1))
            for each in (lows, highs):
                self._add_numbers(filled._replace(values=each).at(~self._gaps(each)))
        return gaps

    def _add_values(self, cells: _Cells, keys: Array, most_categories: int) -> None:
        # What follows depends on the value alone, so a category's other rows can add nothing to its candidates.
        cells = cells.at(self._add_categories(cells, keys, most_categories))
        if cells.values.dtype.kind in "SU":
            self._add_texts(cells)
        elif cells.values.dtype.kind in "iufmM":
            self._add_numbers(cells)

    def _add_categories(self, cells: _Cells, keys: Array, most: int) -> Array | slice:
        self._cells += len(keys)
        if self._categories is None:
            classes = self._column.classes if self._column else None
            # Beside its classes, a column may hold an index to ignore.
            self._categories = CandidatesByValue(len(classes) + most if classes else most)
        if self._categories.is_full:
            return slice(None)
        return self._categories.add(keys, cells.rows, cells.tickets, lambda place: cells.values[place].item())

    def _add_numbers(self, cells: _Cells) -> None:
        values, kind = cells.values, cells.values.dtype.kind
        if kind == "b" or (self._column and self._column.classes):
            return
        if kind != "M":
            self._note("zero", cells, values == values.dtype.type(0))
            self._note("negative", cells, values < values.dtype.type(0))
        if kind == "f":
            self._note("fraction", cells, values != np.floor(values))
            if (infinite := np.isinf(values)).any():
                self._note("infinite", cells, infinite)
                cells = cells.at(~infinite)
        self._note_ends("smallest", "largest", None, cells)

    def _add_texts(self, cells: _Cells) -> None:
        if not len(cells.values):
            return
        texts = Texts(cells.values)
        self._note("empty", cells, texts.lengths == 0)
        self._note_ends("shortest", "longest", None, cells._replace(values=texts.lengths).at(texts.lengths > 0))
        if not texts.lengths.any():
            return
        for sort, value, which in texts.corners():
            self._note(sort, cells, which, value)
        self._surplus_of_numbers += 2 * np.count_nonzero(texts.is_number) - np.count_nonzero(texts.lengths)
        for unit in WORD_UNITS:
            # Once the counts are known to vary, only a text that is long enough to have the most so far matters.
            fewest, most = self._bounds.get((None, "longest", unit), [0, 0])
            rows = np.flatnonzero(texts.lengths >= (2 * most - 1 if fewest < most else 1))
            counts = _Cells(texts.count(unit, rows), cells.rows[rows], cells.tickets[rows])
            self._note_ends(None, "longest", unit, counts)

    def _gaps(self, values: Array) -> Array:
        return missing_in(values, self._column.missing if self._column else None)

    def _is_key(self) -> bool:
        first = np.concatenate([keys for keys, _ in self._keys])[:_KEY_TRIAL_ROWS] if self._keys else ()
        return len(first) > 0 and len(np.unique(first)) >= _KEY_SHARE * len(first)

    def _note(self, sort: str, cells: _Cells, which: Array, value: Hashable = None) -> None:
        if which.any():
            self._found[sort, value].add(cells.rows, cells.tickets, which)

    def _note_ends(self, lowest: str | None, highest: str, value: Hashable, cells: _Cells) -> None:
        if not len(cells.values):
            return
        low, high = cells.values.min(), cells.values.max()
        bounds = self._bounds.setdefault((lowest, highest, value), [low, high])
        for side, (sort, end, is_beyond) in enumerate(
            [(lowest, low, low < bounds[0]), (highest, high, high > bounds[1])]
        ):
            if is_beyond:
                bounds[side] = end
            if sort and end == bounds[side]:
                if is_beyond:
                    del self._found[sort, value]
                self._note(sort, cells, cells.values == end, value)
