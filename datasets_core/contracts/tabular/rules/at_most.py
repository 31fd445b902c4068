"""A column that never exceeds another."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from msgspec import field

from ....schema.blocks import Array
from ...base.field import Field
from ...base.rule import ROWS_OF_A_CERTAIN_RULE, Rule, rules
from ...base.rule_search import EVIDENCE
from ..kinds.time import DAY

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.rule_search import RuleSearch
    from ...base.table import Table

_PROBE_ROWS = 128
# The twin draws the difference if it varies less than half as much as either column, as a stay does beside its dates.
_NARROW_DIFFERENCE = 0.5
# If the columns are equal in a smaller share of the rows, a twin's value is reflected at the bound and not clipped.
_SELDOM_EQUAL = 0.05


@rules.register
class AtMost(Rule, tag="at_most"):
    priority: ClassVar[int] = 30

    low: str
    high: str
    #: Whether the two are never equal.
    strict: bool
    #: Which of the two the twin moves. With None it draws the row again.
    moved: str | None = None
    #: Whether the twin draws `high - low`, and computes the moved column from that.
    by_difference: bool = field(name="by_gap", default=False)
    often_equal: bool = field(name="often_level", default=False)
    #: Whether `high` is a date that stands for its whole day, as a due date does for the times of handing in.
    whole_day: bool = False

    def __post_init__(self) -> None:
        if self.moved not in (None, self.low, self.high):
            raise ValueError("a rule moves a column that it is not about")

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        table = search.table
        for names in search.windows(search.varying(search.quantities)):
            probe = np.array([table.amounts(name)[:_PROBE_ROWS] for name in names])
            are_times = np.array([table.quantity(name).family == "time" for name in names])
            exceeds = (probe[:, None] > probe + DAY * are_times[:, None]).any(axis=2)
            # Two copies of a third field are equal already, as the lengths of a list's fields are.
            decided = np.array([not search.is_free(name) for name in names])
            are_copies = ~exceeds & ~exceeds.T & decided & decided[:, None]
            pairs = [(names[a], names[b]) for a, b in np.argwhere(~exceeds & ~are_copies) if a != b]
            found = [(_expected_violations(table, *pair), *pair) for pair in pairs if not search.linked(*pair)]
            for expected, low, high in sorted(found, reverse=True):
                if expected > EVIDENCE:
                    yield cls._with_enforcement(search, low, high)

    @classmethod
    def _with_enforcement(cls, search: RuleSearch, low: str, high: str) -> Rule:
        """The rule, with the first method of enforcing it that the rules found so far allow."""
        grace = _grace(search.table, low, high)
        below, above = search.table.amounts(low), search.table.amounts(high) + grace
        both = np.isfinite(below) & np.isfinite(above)
        differences = above[both] - below[both]
        equal_share = float(np.mean(differences == 0))
        narrow = (
            0 < differences.std() < _NARROW_DIFFERENCE * min(below[both].std(), above[both].std())
            or not differences.std()
        )
        # The later column gives way, and what is predicted comes last of all.
        outcome = search.recording.outcome
        ends = sorted((low, high), key=lambda name: (name == outcome, search.names.index(name)), reverse=True)
        methods: list[tuple[str | None, bool]] = []
        if narrow and outcome not in ends:
            methods += [(name, True) for name in ends if _covers(search.table, name, both)]
        methods += [(name, False) for name in (*ends, None)]
        for moved, by_difference in methods:
            rule = cls(
                low, high, not equal_share, moved, by_difference, equal_share > _SELDOM_EQUAL, support=int(both.sum())
            )
            rule.whole_day = bool(grace)
            if search.allows(rule):
                break
        return rule

    @property
    def inputs(self) -> list[str]:
        ends = [name for name in (self.low, self.high) if name != self.moved]
        return [*ends, self._difference] if self.by_difference else ends

    @property
    def outputs(self) -> list[str]:
        return [self.moved] if self.moved else []

    @property
    def replaces(self) -> bool:
        return self.by_difference

    @property
    def sentence(self) -> str:
        if self.whole_day:
            return f"{self.low!r} is never after the day of {self.high!r}."
        return f"{self.low!r} is {'always less than' if self.strict else 'never more than'} {self.high!r}."

    @property
    def _difference(self) -> str:
        return f"{self.high}[less {self.low}]"

    def parts(self, table: Table) -> list[Field]:
        if not self.by_difference:
            return []
        differences = table.amounts(self.high) - table.amounts(self.low)
        # The subtraction leaves noise far below the ends' last decimal place, which would hide the result's.
        stepped = all(table.quantity(name).least_change for name in (self.low, self.high))
        return [Field.numbers(self._difference, differences.round(9) if stepped else differences)]

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        kind, other, direction = draw.quantity(name), self.inputs[0], 1 if name == self.high else -1
        if drawn is None:
            bound = draw.quantity(other).amounts(draw.field(other))
            return kind.from_amounts(bound + direction * draw.field(self._difference).values, draw.column(name))
        bound = draw.amounts(other) - direction * DAY * self.whole_day
        excess = direction * (bound - kind.amounts(drawn))
        wrong = np.flatnonzero(excess >= 0 if self.strict else excess > 0)
        if not len(wrong):
            return drawn.values
        distance = np.maximum(0 if self.often_equal else excess[wrong] / 2, kind.least_change if self.strict else 0)
        values = drawn.values.copy()
        values[wrong] = kind.from_amounts(bound[wrong] + direction * distance, drawn.column)
        return values

    def is_certain(self, table: Table) -> bool:
        """An order of two numbers is often a coincidence, but an end before its start is an error."""
        return table.quantity(self.low).family == "time" and self.support >= ROWS_OF_A_CERTAIN_RULE

    def violations(self, table: Table) -> Array:
        below, above = table.amounts(self.low), table.amounts(self.high) + DAY * self.whole_day
        return below >= above if self.strict else below > above


def _grace(table: Table, low: str, high: str) -> float:
    """A day, if `high` is a date and `low` a time that may lie on that day but never after it. Otherwise 0."""
    time, date = table.quantity(low), table.quantity(high)
    if not time.family == date.family == "time" or not time.least_change < date.least_change == DAY:
        return 0
    latest = np.nanmax(table.amounts(low) - table.amounts(high), initial=0)
    return DAY if 0 < latest < DAY else 0


def _expected_violations(table: Table, low: str, high: str) -> float:
    """How many rows would break the rule if the two columns were independent. 0 if any row does break it."""
    below, above = table.amounts(low), table.amounts(high) + _grace(table, low, high)
    if table.quantity(low).family != table.quantity(high).family or (below > above).any():
        return 0
    both = np.isfinite(below) & np.isfinite(above)
    if not both.any() or below[both].max() <= above[both].min():
        return 0
    return float(np.searchsorted(np.sort(above[both]), below[both]).mean())


def _covers(table: Table, name: str, both: Array) -> bool:
    """Whether the other end has a value wherever this one has."""
    return bool((both | table.field(name).missing).all())
