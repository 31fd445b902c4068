"""In a series: a column that follows from the time, as an hour or a season does, or that is periodic in the rows."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, ClassVar, get_args

import numpy as np
from msgspec import Meta

from ....schema.blocks import Array
from ...base.column_model import ColumnModel, literals_at
from ...base.field import Field
from ...base.rule import Rule, rules
from ...tabular.kinds.number import Number
from ...tabular.kinds.time import Time
from ...tabular.rules.decides import minority_rows
from ..calendar import CYCLES, Part, part_of
from .clock import main_clock

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.rule_search import RuleSearch
    from ...base.table import Table

_NAMES: dict[Part, str] = {
    "year": "year|yr",
    "quarter": "quarter",
    "month": "month|mnth",
    "week": "week",
    "day": "day|mday",
    "day of the year": "day_?of_?year|doy|yday",
    "weekday": "weekday|day_?of_?week|dow|wday",
    "hour": "hour|hr",
    "minute": "minute",
}
# A column with a part's name is that part even if only this share of the rows agree, as across a change of zone.
_LEAST_AGREEMENT = 0.5
# A column must change this often to show that it keeps to a cycle. It must go round this often too.
_LEAST_CHANGES, _LONGEST_CYCLE = 6, 400


@rules.register
class Calendar(Rule, tag="calendar"):
    """The column is a part of the clock's time plus `offset` or, with `codes`, what those list for the part."""

    priority: ClassVar[int] = 190
    by_row: ClassVar[bool] = False
    exact: ClassVar[bool] = True

    column: str
    clock: str
    part: Part
    offset: int = 0
    codes: list[float] = []
    #: Whether some recorded rows differ, so that a check cannot insist.
    loosely: bool = False

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        table, clock = search.recording.table, main_clock(search.rules)
        kind = table.kinds[clock.column] if clock else None
        if clock is None or not isinstance(kind, Time) or kind.duration:
            return
        local = kind.local_time(table.field(clock.column))
        parts = {part: part_of(local, part) for part in get_args(Part)}
        for name in _candidates(search):
            found = (cls._between(search, name, clock.column, part, values) for part, values in parts.items())
            best = min(filter(None, found), key=lambda rule: (rule.loosely, bool(rule.codes)), default=None)
            if best:
                yield best

    @classmethod
    def _between(cls, search: RuleSearch, name: str, clock: str, part: Part, values: Array) -> Calendar | None:
        table = search.recording.table
        named = bool(re.search(rf"(^|[\W_])({_NAMES[part]})$", name, re.IGNORECASE))
        if not named and np.count_nonzero(np.diff(table.codes(name))) < _LEAST_CHANGES:
            return None
        rule, agreement = cls(name, clock, part, support=len(table)), 0.0
        if isinstance(table.kinds[name], Number):
            offsets = table.amounts(name) - values
            rule.offset = round(float(np.median(offsets)))
            agreement = float(np.mean(offsets == rule.offset)) if rule.offset in (-1, 0, 1) else 0.0
        if agreement < 1 and part in CYCLES:
            codes = _modal_codes(values, table.codes(name), CYCLES[part], search.recording.min_rows)
            if codes is not None and (share := float(np.mean(codes[values] == table.codes(name)))) > agreement + 0.05:
                rule.offset, rule.codes, agreement = 0, codes.tolist(), share
        rule.loosely = agreement < 1
        return rule if agreement == 1 or (named and agreement >= _LEAST_AGREEMENT) else None

    @property
    def inputs(self) -> list[str]:
        return [self.clock]

    @property
    def outputs(self) -> list[str]:
        return [self.column]

    @property
    def sentence(self) -> str:
        return f"{self.column!r} {'mostly ' if self.loosely else ''}follows from the {self.part} of {self.clock!r}."

    def literals(self, kinds: Mapping[str, ColumnModel]) -> dict[str, list[object]]:
        return {self.column: literals_at(kinds[self.column], self.codes)}

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        values = self._values(draw)
        if self.codes:
            return draw.decode(name, np.take(self.codes, values))
        return (values + self.offset).astype(draw.column(name).dtype)

    def violations(self, table: Table) -> Array:
        field, values = table.field(self.column), self._values(table)
        wrong = minority_rows(values, field.identities) if self.codes else field.values != values + self.offset
        broken: Array = wrong & ~field.missing & ~table.field(self.clock).missing & (not self.loosely)
        return broken

    def _values(self, table: Table) -> Array:
        kind = table.kinds[self.clock]
        if not isinstance(kind, Time):
            raise ValueError(f"{self.clock!r} is not a time")
        return part_of(np.nan_to_num(kind.local_time(table.field(self.clock))), self.part)


@rules.register
class Cycle(Rule, tag="cycle"):
    priority: ClassVar[int] = 180
    by_row: ClassVar[bool] = False
    exact: ClassVar[bool] = True

    column: str
    codes: Annotated[list[float], Meta(min_length=2)]

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        table = search.recording.table
        longest = min(len(table) // max(search.recording.min_rows, _LEAST_CHANGES), _LONGEST_CYCLE)
        for name in () if search.recording.exchangeable else _candidates(search):
            codes = table.codes(name)
            periods = np.flatnonzero(codes[1 : longest + 1] == codes[0]) + 1 if table.field(name).distinct > 1 else ()
            if period := next((each for each in periods if np.array_equal(codes[each:], codes[:-each])), 0):
                yield cls(name, codes[:period].tolist(), support=len(table))

    @property
    def inputs(self) -> list[str]:
        return []

    @property
    def outputs(self) -> list[str]:
        return [self.column]

    @property
    def sentence(self) -> str:
        return f"{self.column!r} repeats every {len(self.codes)} rows."

    def literals(self, kinds: Mapping[str, ColumnModel]) -> dict[str, list[object]]:
        return {self.column: literals_at(kinds[self.column], self.codes)}

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        codes = np.take(self.codes, draw.places.astype(np.int64) % len(self.codes))
        return draw.decode(name, codes)

    def violations(self, table: Table) -> Array:
        values, period = table.field(self.column).identities, len(self.codes)
        broken = np.zeros(len(table), bool)
        broken[period:] = values[period:] != values[: max(len(values) - period, 0)]
        return broken


def _candidates(search: RuleSearch) -> list[str]:
    """The fields that no rule computes yet, other than times and those with missing values."""
    table = search.recording.table
    names = [name for name in search.scalars if search.is_free(name) and not isinstance(table.kinds[name], Time)]
    return [name for name in names if np.isfinite(table.codes(name)).all()]


def _modal_codes(values: Array, codes: Array, size: int, min_rows: int) -> Array | None:
    """The most frequent of `codes` for each of `values`, shape (size,). Both inputs have shape (rows,).

    None if for some value that code has fewer than `min_rows` rows, or less than half of the value's.
    """
    seen, modes = np.unique(values), []
    for value in seen.tolist():
        distinct, counts = np.unique(codes[values == value], return_counts=True)
        if np.count_nonzero(codes == distinct[counts.argmax()]) < min_rows or 2 * counts.max() < counts.sum():
            return None
        modes.append(distinct[counts.argmax()])
    # A part that has not come round twice, as a month has not in half a year, only looks like the cause.
    if np.count_nonzero(np.diff(values)) < 2 * len(seen):
        return None
    filled: Array = np.take(modes, np.searchsorted(seen, np.arange(size)), mode="clip")
    return filled
