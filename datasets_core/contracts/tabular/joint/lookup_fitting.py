"""Finding a `Lookup`, by the leave-one-out likelihood of each row's exact value."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ....schema.blocks import Array
from ...stats.counting import count_entities
from .lookup import LEVELS, Lookup, LookupCell, cells_of

if TYPE_CHECKING:
    from ...base.table import Table

# A value is listed for a cell if this many of the cell's rows have it. All the data has it in min_class_rows or more.
_ROWS_TO_LIST, _MOST_LISTED = 3, 400
# Trees do as well on a field with fewer common values, or on one whose rows mostly have uncommon ones.
_LEAST_COMMON_VALUES, _LEAST_COMMON_SHARE = 6, 0.15
_MOST_KEYS_TRIED, _MOST_SECOND_KEYS = 40, 6
# The log-likelihood for each row that a lookup must add to the other models, and a second key to the first.
_LEAST_GAIN = 0.05
# The other models are scored on the rows that chose their splits, so their gain is discounted by this factor.
_OPTIMISM = 0.85


class LookupFit(NamedTuple):
    lookup: Lookup
    #: Where a row has a listed value.
    listed: Array
    #: The mean log-likelihood ratio of the lookup against the field's histogram.
    gain: float

    def beats(self, usual_gain: float) -> bool:
        """Whether it adds enough to the gain of the other models, which go on serving the rows that are not listed."""
        return self.gain > _OPTIMISM * usual_gain * float(self.listed.sum()) / self.lookup.rows + _LEAST_GAIN


def find_lookup(name: str, inputs: list[str], real: Table, min_rows: int) -> LookupFit | None:
    if len(real.scalar(name).scale.common) < _LEAST_COMMON_VALUES or not _is_often_common(real, name):
        return None
    search = _LookupSearch(name, real, min_rows)
    keys = [key for key in inputs if _is_often_common(real, key)][:_MOST_KEYS_TRIED]
    singles = sorted(((search.gain([key]), [key]) for key in keys), reverse=True)
    if not singles or singles[0][0] < _LEAST_GAIN:
        return None
    pairs = [[*singles[0][1], *second] for _, second in singles[1 : 1 + _MOST_SECOND_KEYS]]
    gain, best = max([singles[0], *((search.gain(pair) - _LEAST_GAIN, pair) for pair in pairs)])
    return search.fit(best, gain)


def _is_often_common(real: Table, name: str) -> bool:
    return real.once(("often common", name), lambda: bool((real.levels(name) >= 2).mean() >= _LEAST_COMMON_SHARE))


class _LookupSearch:
    def __init__(self, name: str, real: Table, min_rows: int) -> None:
        self._real, self._min_rows, self._known = real, min_rows, real.levels(name) > 0
        self._levels = real.levels(name)[self._known]
        self._shares = np.bincount(self._levels) / len(self._levels)
        self._entities = real.field(name).entities_of(self._known)

    def gain(self, keys: list[str]) -> float:
        """The mean log-likelihood ratio of a lookup by `keys` against the histogram, leaving each row out."""
        cells, levels, counts, rows = self._count(keys)
        listable = (levels >= 2) & (rows >= self._min_rows) & self._are_shared(keys)
        is_listed = listable & (counts >= _ROWS_TO_LIST)
        unlisted = rows - np.bincount(cells, counts * is_listed)[cells]
        # Without its own row, a value may drop off the list. Half a row is always left for what is not listed.
        own = np.where(listable & (counts > _ROWS_TO_LIST), counts - 1, 0)
        unlisted = unlisted + np.where(own, 0, np.where(is_listed, counts, 0) - 1) + 0.5
        likelihood_ratios = (own / self._shares[levels] + unlisted) / (rows - 0.5)
        return float(counts @ np.log(likelihood_ratios)) / len(self._levels)

    def fit(self, keys: list[str], gain: float) -> LookupFit | None:
        cells, levels, counts, rows = self._count(keys)
        listable = (levels >= 2) & (rows >= self._min_rows) & self._are_shared(keys)
        candidates = np.flatnonzero(listable & (counts >= _ROWS_TO_LIST))
        chosen = np.sort(candidates[np.argsort(-counts[candidates], kind="stable")[:_MOST_LISTED]])
        if not len(chosen):
            return None
        groups = np.split(chosen, np.flatnonzero(np.diff(cells[chosen])) + 1)
        made = [
            LookupCell(int(cells[group[0]]), int(rows[group[0]]), (levels[group] - 2).tolist(), counts[group].tolist())
            for group in groups
        ]
        listed = self._known.copy()
        listed[self._known] = np.isin(self._pairs(keys), (cells * LEVELS + levels)[chosen])
        return LookupFit(Lookup(keys, made, len(self._levels)), listed, gain)

    def _are_shared(self, keys: list[str]) -> Array | bool:
        """For each pair of `_count`, whether entities reach the thresholds that are set for rows."""
        if self._entities is None:
            return True
        pairs, of_rows = np.unique(self._pairs(keys), return_inverse=True)
        cells = np.unique(pairs // LEVELS, return_inverse=True)[1]
        in_cell = count_entities(cells[of_rows], self._entities)[cells]
        shared: Array = (in_cell >= self._min_rows) & (count_entities(of_rows, self._entities) >= _ROWS_TO_LIST)
        return shared

    def _pairs(self, keys: list[str]) -> Array:
        pairs: Array = cells_of(self._real, keys)[self._known] * LEVELS + self._levels
        return pairs

    def _count(self, keys: list[str]) -> tuple[Array, Array, Array, Array]:
        """For each pair of a cell and a level that occurs: the two, its rows, and the cell's rows."""
        pairs, counts = np.unique(self._pairs(keys), return_counts=True)
        cells, levels = np.divmod(pairs, LEVELS)
        return cells, levels, counts, np.bincount(cells, counts)[cells]
