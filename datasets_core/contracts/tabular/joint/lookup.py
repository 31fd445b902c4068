"""A conditional frequency table, for exact values that go with one or two earlier fields: a route's distance."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Annotated

import numpy as np
from msgspec import Meta, Struct

from ....schema.blocks import Array
from ...stats.knots import Knots
from ...stats.scale import MOST_LEVELS

if TYPE_CHECKING:
    from ...base.column_model import ScalarModel
    from ...base.table import Table

#: No field has more levels.
LEVELS = MOST_LEVELS + 2
Count = Annotated[int, Meta(ge=1, le=2**40)]


class LookupCell(Struct, array_like=True):
    """The rows that have one combination of the keys' levels."""

    number: Annotated[int, Meta(ge=0, lt=LEVELS**2)]
    rows: Count
    #: The listed values, as places among the field's common ones, and the rows that had each.
    places: list[Annotated[int, Meta(ge=0, lt=MOST_LEVELS)]]
    counts: list[Count]

    def __post_init__(self) -> None:
        if len(self.places) != len(self.counts) or sum(self.counts) > self.rows:
            raise ValueError("a cell needs one count for each place, and no more in all than it has rows")


class Lookup(Struct, dict=True):
    keys: Annotated[list[str], Meta(min_length=1, max_length=2)]
    #: In the order of their numbers.
    cells: Annotated[list[LookupCell], Meta(min_length=1)]
    #: All that were recorded, in a cell or not.
    rows: Count

    def places(self, table: Table, unit: Array) -> Array:
        """For each row one of its cell's places, or -1 where the row is to be drawn in the usual way."""
        ends, places = self._intervals
        drawn: Array = places[ends.searchsorted(cells_of(table, self.keys) + unit, side="right")]
        return drawn

    def rest(self, kind: ScalarModel) -> Knots:
        """The distribution of the rows that have no listed value."""
        knots = kind.distribution
        on, parts_per_row = np.array(knots.on, np.float64), (sum(knots.on) + sum(knots.before)) / self.rows
        for cell in self.cells:
            on[kind.scale.common[cell.places]] -= np.array(cell.counts) * parts_per_row
        left = np.rint(on).clip(0).astype(np.int64).tolist()
        return Knots(knots.values, knots.before, left, knots.whole) if any(left) or any(knots.before) else knots

    @cached_property
    def _intervals(self) -> tuple[Array, Array]:
        """For inverse transform sampling: the ends of intervals, and their places. Cell n shares out n to n + 1."""
        ends, places = [], []
        for cell in self.cells:
            ends += [cell.number, *(cell.number + np.cumsum(cell.counts) / cell.rows)]
            places += [-1, *cell.places]
        return np.array(ends), np.array([*places, -1])


def cells_of(table: Table, keys: list[str]) -> Array:
    cells = table.levels(keys[0])
    return cells if len(keys) == 1 else cells * LEVELS + table.levels(keys[1])
