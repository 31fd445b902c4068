"""Missing values that follow from another column: from its own missing values, its categories, or a threshold."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....schema.blocks import Array
from ...base.column_model import ColumnModel, literals_at
from ...base.field import Field, flag_of
from ...base.rule import Rule, rules
from ...base.rule_search import EVIDENCE
from ..kinds.category import Category

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.rule_search import RuleSearch
    from ...base.table import Table

#: The least and the greatest code, both included. None is no limit.
CodeRange = tuple[float | None, float | None]

# A rule must account for at least this share of the missing values, or of the present ones.
_LEAST_COVERAGE = 0.5
# All missing values and all present ones, but for rounding.
_FULL_COVERAGE = 1.99
_MOST_RULES_FOR_A_COLUMN = 2
# A threshold nearly decides what is missing if it makes at most this share of the errors of a constant guess.
_NEARLY_DECIDED = 0.25


@rules.register
class MissingWith(Rule, tag="missing_with"):
    """Where `leader` has no value, `follower` has none either or, if `exclusive`, always has one."""

    priority: ClassVar[int] = 84
    replaces: ClassVar[bool] = False

    follower: str
    leader: str
    exclusive: bool = False

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        table = search.table
        for names in search.windows([name for name, flag in search.flags.items() if search.is_free(flag)]):
            missing = {name: table.field(name).missing for name in names}
            names = sorted(names, key=lambda name: missing[name].sum())
            for number, follower in enumerate(names):
                share, covered = missing[follower].mean(), np.zeros(len(table), bool)
                # The leaders with most missing values come first, since their rules may imply those of the others.
                for leader in reversed(names[:number]):
                    rows, shared = int(missing[leader].sum()), int((missing[leader] & missing[follower]).sum())
                    if shared == rows and -rows * math.log(share) > EVIDENCE and (missing[leader] & ~covered).any():
                        covered |= missing[leader]
                        yield cls(follower, leader, support=rows)
                    elif not shared and -rows * math.log1p(-share) > EVIDENCE:
                        yield cls(follower, leader, True, support=rows)

    @property
    def inputs(self) -> list[str]:
        return [flag_of(self.leader)]

    @property
    def outputs(self) -> list[str]:
        return [flag_of(self.follower)]

    @property
    def sentence(self) -> str:
        return f"{self.follower!r} is {'never' if self.exclusive else 'always'} missing where {self.leader!r} is."

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        assert drawn is not None
        return np.where(draw.field(flag_of(self.leader)).values, not self.exclusive, drawn.values)

    def is_certain(self, table: Table) -> bool:
        return False

    def violations(self, table: Table) -> Array:
        broken: Array = table.field(self.leader).missing & (table.field(self.follower).missing == self.exclusive)
        return broken


@rules.register
class MissingFollows(Rule, tag="missing_follows"):
    """`follower` is missing where the leader's code is in a range of `always`, and present in those of `never`."""

    priority: ClassVar[int] = 82
    replaces: ClassVar[bool] = False

    follower: str
    leader: str
    always: list[CodeRange]
    never: list[CodeRange]

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        for names in search.windows(search.names):
            leaders = search.varying(name for name in names if name in search.scalars) if search.flags else []
            for follower in names:
                if follower in search.flags and search.is_free(search.flags[follower]):
                    found = [cls._between(search, follower, leader) for leader in leaders if leader != follower]
                    ranked = sorted(found, key=lambda each: -each[0])[:_MOST_RULES_FOR_A_COLUMN]
                    for coverage, rule in ranked:
                        if coverage >= _LEAST_COVERAGE:
                            yield rule
                        if coverage > _FULL_COVERAGE:
                            break
                    _draw_after_a_threshold(search, follower, leaders)

    @classmethod
    def _between(cls, search: RuleSearch, follower: str, leader: str) -> tuple[float, Rule]:
        """The rule's coverage and the rule. Coverage adds the shares of missing and of present values explained."""
        table, kind = search.table, search.table.scalar(leader)
        codes, missing = table.codes(leader), table.field(follower).missing
        missing, codes = missing[np.isfinite(codes)], codes[np.isfinite(codes)]
        rule = cls(follower, leader, [], [])
        if missing.all() or not missing.any():
            return 0, rule
        for ranges, wanted in ((rule.always, missing), (rule.never, ~missing)):
            least = max(search.recording.min_rows, EVIDENCE / -math.log(wanted.mean()))
            # Where the leader tells of every row, no single value has to be convincing alone.
            ranges += _pure_values(codes, wanted, search.recording.min_rows, least)
            if not kind.unordered:
                ends = _pure_ends(codes, wanted, kind.scale.histogram.values, least)
                ranges[:] = ends + [each for each in ranges if not _within(np.array(each[:1]), ends).all()]
        always, never = _within(codes, rule.always), _within(codes, rule.never)
        rule.support = max(int((always | never).sum()), 1)
        explained, excluded = always.sum() / missing.sum(), never.sum() / (~missing).sum()
        # That a value is never missing in just half of the rows is too weak a fact to promise.
        return float(explained + (excluded if explained or never.mean() > 0.75 else 0)), rule

    @property
    def inputs(self) -> list[str]:
        return [self.leader]

    @property
    def outputs(self) -> list[str]:
        return [flag_of(self.follower)]

    @property
    def sentence(self) -> str:
        return f"Whether {self.follower!r} is missing follows from {self.leader!r}."

    def literals(self, kinds: Mapping[str, ColumnModel]) -> dict[str, list[object]]:
        ends = [end for ends in (*self.always, *self.never) for end in ends]
        return {self.leader: literals_at(kinds[self.leader], ends)}

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        assert drawn is not None
        codes = draw.codes(self.leader)
        missing: Array = (drawn.values | _within(codes, self.always)) & ~_within(codes, self.never)
        return missing

    def is_certain(self, table: Table) -> bool:
        return False

    @property
    def fixed_to(self) -> str | None:
        return self.leader

    def violations(self, table: Table) -> Array:
        codes, missing, kind = table.codes(self.leader), table.field(self.follower).missing, table.kinds[self.leader]
        broken: Array = np.where(missing, _within(codes, self.never), _within(codes, self.always))
        if isinstance(kind, Category) and kind.nameless and not kind.holds_twin_values(table.field(self.leader)):
            # Ranks may have changed places, so a category counts only if most of its rows do as the rule says.
            groups = table.field(self.leader).identities + 1
            broken &= (np.bincount(groups, broken) < np.bincount(groups) / 2)[groups]
        return broken


def _draw_after_a_threshold(search: RuleSearch, follower: str, leaders: list[str]) -> None:
    """If a threshold on a number nearly decides what is missing, have the twin draw that number first.

    Drawn afterwards, it would blur the threshold.
    """
    table, flag = search.table, search.flags[follower]
    missing = table.field(follower).missing
    numbers = [name for name in leaders if name != follower and not table.scalar(name).unordered]
    errors = {name: _threshold_errors(table.codes(name), missing) for name in numbers}
    leader, baseline_errors = min(errors, key=errors.__getitem__, default=None), min(missing.sum(), (~missing).sum())
    if (
        leader is None
        or baseline_errors < search.recording.min_rows
        or errors[leader] > _NEARLY_DECIDED * baseline_errors
    ):
        return
    if flag not in search.recording.needed_for([leader]):
        search.recording.needs[flag].append(leader)


def _threshold_errors(codes: Array, missing: Array) -> int:
    """The fewest errors of a decision stump that predicts the mask `missing` from `codes`, both of shape (rows,)."""
    places = np.unique(codes, return_inverse=True)[1]
    errors = np.bincount(places, missing).cumsum() + ((~missing).sum() - np.bincount(places, ~missing).cumsum())
    return int(min(errors.min(), len(missing) - errors.max()))


def _within(codes: Array, ranges: list[CodeRange]) -> Array:
    single = np.sort([low for low, high in ranges if low is not None and low == high])
    inside: Array = np.append(single, np.nan)[np.searchsorted(single, codes)] == codes
    for low, high in ranges:
        if low != high:
            inside |= (codes >= (-np.inf if low is None else low)) & (codes <= (np.inf if high is None else high))
    return inside


def _pure_values(codes: Array, wanted: Array, min_rows: int, least: float) -> list[CodeRange]:
    """The common codes whose rows are all `wanted`, if each has `least` rows or together they hold nearly all such."""
    values, places, counts = np.unique(codes, return_inverse=True, return_counts=True)
    pure = (np.bincount(places, wanted) == counts) & (counts >= min_rows)
    if counts[pure].sum() < max(0.9 * wanted.sum(), least):
        pure &= counts >= least
    return [(value, value) for value in values[pure].tolist()]


def _pure_ends(codes: Array, wanted: Array, knots: Array, least: float) -> list[CodeRange]:
    """The ranges at either end with `least` rows or more, all `wanted`. A bound is a round number, or a knot."""
    ends: list[CodeRange] = []
    for sign in (1, -1):
        signed = sign * codes
        first_other = signed[~wanted].min()
        pure = signed[signed < first_other]
        if len(pure) >= least:
            bound = sign * _roundest(float(pure.max()), float(first_other), sign * knots)
            ends.append((None, bound) if sign == 1 else (bound, None))
    return ends


def _roundest(low: float, high: float, knots: Array) -> float:
    """A number from `low` up to but not including `high`, with as few digits as can be."""
    if low in knots and high in knots:
        return low
    for digits in range(-15, 16):
        if (candidate := math.ceil(low * 10.0**digits) / 10.0**digits) < high and candidate >= low:
            return candidate
    return low
