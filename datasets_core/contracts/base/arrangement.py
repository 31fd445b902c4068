"""`Arrangement`: which of a twin's rows make up a dataset of some size, and in which order they stand.

A `Twin`'s first rows are like a random sample. Users get whole groups, sorted as the real rows were.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ...engine.groups import LEAST_GROUPS
from ...schema.blocks import Array
from .column_model import ColumnModel, QuantityModel
from .draw import Draw
from .field import Field
from .file_errors import wrap_errors
from .memory_limits import check_memory
from .twin import Twin

#: Sorting draws the single values of all rows. A longer twin is sorted in runs of this many, each when it is read.
SORTED_RUN = 2**20
_ROWS_PER_DRAW, _BYTES_TO_PLACE_A_ROW = 16_384, 48


class Arrangement:
    def __init__(self, twin: Twin, size: int, chosen: Array | None = None, *, sort: bool = True) -> None:
        """`chosen` holds the numbers of the `size` rows, if the caller has picked them."""
        self.twin, self._size, self._chosen = twin, size, chosen
        self._keys = twin.profile.sorted_by if sort else []
        self._sorted_runs: dict[int, Array] = {}

    def numbers(self, positions: Array) -> Array:
        """The numbers in the `Twin` of the rows that stand at some positions, shape (rows,)."""
        with wrap_errors(self.twin.profile.file, "putting its twin in order"):
            # A `Computed` column learns its shape from more rows than a small twin has.
            return self._sorted(positions.astype(np.int64) % max(self._size, 1))

    def _sorted(self, positions: Array) -> Array:
        if not self._keys and not self.twin.profile.row_model.groups_are_in_order:
            return self._unsorted(positions)
        numbers, (runs, places) = positions.copy(), np.divmod(positions, SORTED_RUN)
        for run in np.unique(runs).tolist():
            if run not in self._sorted_runs:
                self._sorted_runs[run] = self._sorted_run(run)
            numbers[runs == run] = self._sorted_runs[run][places[runs == run]]
        return numbers

    def draw(self, positions: Array, labels: Array | None = None) -> Draw:
        """As `Twin.draw`, of the rows that stand at some positions."""
        draw = self.twin.draw(self.numbers(positions), labels)
        draw.positions = positions
        return draw

    def _unsorted(self, positions: Array) -> Array:
        if self._chosen is not None:
            chosen: Array = self._chosen[positions]
            return chosen
        numbers, in_last_block = positions.copy(), positions - (self._size - len(self._last_block))
        numbers[in_last_block >= 0] = self._last_block[in_last_block[in_last_block >= 0]]
        return numbers

    @cached_property
    def _last_block(self) -> Array:
        """The rows of the first groups of a block that the size cuts short. The last group may lack its end."""
        row_model = self.twin.profile.row_model
        if row_model.main_parent is None or not (count := self._size % row_model.block_rows):
            return np.empty(0, np.int64)
        check_memory("[order]", row_model.block_rows, _BYTES_TO_PLACE_A_ROW)
        block = self._size - count + np.arange(row_model.block_rows)
        entities, steps = self.twin.entities_of(row_model.main_parent, block)
        # The rows that give a twin each of its classes come first. Of long groups, several give their first rows.
        is_ordinary, is_late = ~self.twin.are_first_of_their_class(block), steps >= self._size / LEAST_GROUPS
        return np.sort(block[np.lexsort((steps, entities, is_late, is_ordinary))[:count]])

    def _sorted_run(self, run: int) -> Array:
        profile = self.twin.profile
        numbers = self._unsorted(np.arange(run * SORTED_RUN, min((run + 1) * SORTED_RUN, self._size)))
        if profile.row_model.groups_are_in_order and (parent := profile.row_model.main_parent):
            numbers = numbers[np.lexsort(self.twin.entities_of(parent, numbers)[::-1])]
        if not self._keys:
            return numbers
        pieces = []
        for start in range(0, len(numbers), _ROWS_PER_DRAW):
            draw = self.twin.draw(numbers[start : start + _ROWS_PER_DRAW])
            pieces.append([draw.field(key.column) for key in self._keys])
        fields = (Field.joined(list(each)) for each in zip(*pieces, strict=True))
        ranks = [
            key.ranks(field, sort_values(profile.kinds[key.column], field))
            for key, field in zip(self._keys, fields, strict=True)
        ]
        in_order: Array = numbers[np.lexsort(ranks[::-1])]
        return in_order


def sort_values(kind: ColumnModel, field: Field) -> Array:
    """What a field of single values is sorted by: its values, or the moments that its texts stand for."""
    if field.is_text:
        return kind.amounts(field) if isinstance(kind, QuantityModel) else field.values.astype(str)
    return field.values
