"""In a series without a clock: a number that stays near its last value, which shows that the rows are in order."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....schema.blocks import Array
from ...base.rule import Rule, rules
from .clock import main_clock

if TYPE_CHECKING:
    from ...base.rule_search import RuleSearch
    from ...base.table import Table

# In shuffled rows, the ranks of neighbours correlate by 0, give or take 1 / sqrt(rows): 0.12 for a window.
_WINDOW, _IN_ORDER, _SHUFFLED = 64, 0.5, 0.25


@rules.register
class Continuity(Rule, tag="continuity"):
    """The series itself keeps this rule, so it is only checked."""

    priority: ClassVar[int] = 170
    by_row: ClassVar[bool] = False
    replaces: ClassVar[bool] = False

    column: str

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        table = search.recording.table
        if search.recording.exchangeable or main_clock(search.rules) or len(table) < 2 * _WINDOW:
            return
        weakest = {
            name: min(map(_rank_autocorrelation, np.array_split(table.amounts(name), min(len(table) // _WINDOW, 64))))
            for name in search.quantities
            if search.is_free(name)
        }
        if weakest and max(weakest.values()) > _IN_ORDER:
            yield cls(max(weakest, key=weakest.__getitem__), support=len(table))

    @property
    def inputs(self) -> list[str]:
        return [self.column]

    @property
    def outputs(self) -> list[str]:
        return []

    @property
    def sentence(self) -> str:
        return f"The rows are in order: {self.column!r} follows on from each to the next."

    def violations(self, table: Table) -> Array:
        """All rows if they seem shuffled, and otherwise none."""
        amounts = table.amounts(self.column)
        enough = np.isfinite(amounts).sum() >= _WINDOW and np.nanmin(amounts) < np.nanmax(amounts)
        return np.full(len(table), enough and _rank_autocorrelation(amounts) < _SHUFFLED)


def _rank_autocorrelation(amounts: Array) -> float:
    """The lag-1 autocorrelation of the ranks of the finite `amounts`, shape (rows,)."""
    values = amounts[np.isfinite(amounts)]
    if len(values) < 3:
        return 0.0
    ordered = np.sort(values)
    ranks = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right") - float(len(values))
    return float(ranks[1:] @ ranks[:-1] / (ranks @ ranks or 1))
