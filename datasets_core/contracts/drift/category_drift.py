"""Categories: new ones, vanished ones, and shares that have moved.

They are compared by name. Where either side has no names, they are paired off by the alphabet or by rank.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable
from functools import cached_property

import numpy as np

from ...schema.blocks import Array
from ..base.categorical import Categorical, Frequencies
from ..base.findings import Finding
from ..base.profile import DatasetProfile, Entry
from ..base.violations import UNLISTED
from .category_counts import CategoryCounts, Unnamed
from .comparison import Comparison, RowCount
from .significance import ROWS_FOR_CERTAINTY, ShareChange, Shares

# A set of values is closed if its rarest has this many rows. A label's counts as such from the second figure.
_RAREST_OF_A_CLOSED_SET, _ROWS_FOR_A_CLOSED_LABEL = 20, 200
# Values that no other row has may grow by this share of the rows, since few of them say how many there will be.
_SLACK_OF_SINGLETONS = 0.03
# Rare values cross the line of being listed with all their rows at once, so this many rows tell as much as one.
_ROWS_PER_RARE_ROW = 3
_EXAMPLES = 3


def finding(comparison: Comparison, entry: Entry) -> Finding | None:
    if not (paired := pair(comparison, entry)):
        return None
    return (
        paired.respelt()
        or paired.unlisted()
        or paired.vanished()
        or paired.moved()
        or paired.moved_spellings()
        or paired.singletons()
    )


def pair(comparison: Comparison, entry: Entry) -> PairedCategories | None:
    """None unless the field is a category that has values on both sides."""
    kind = entry.kind
    if not isinstance(kind, Categorical) or not kind.frequencies.total:
        return None
    found = comparison.categories(entry, kind)
    return PairedCategories(comparison, entry, kind.frequencies, found) if found and found.total else None


def is_closed(recorded: Frequencies) -> bool:
    """Whether every value was so common that there can hardly be another."""
    return not recorded.rare_rows and min(filter(None, recorded.counts), default=0) >= _RAREST_OF_A_CLOSED_SET


def is_certain(comparison: Comparison, entry: Entry, recorded: Frequencies) -> bool:
    """Whether one row with a new value is news: of a label, or in a table that has no rare value anywhere."""
    if not is_closed(recorded) or comparison.tolerance(entry) or entry.effective_ratio < 1:
        return False
    if entry.name == comparison.profile.outcome:
        return recorded.total >= _ROWS_FOR_A_CLOSED_LABEL
    shown = (each.kind for each in comparison.profile.entries.values() if each.place != "hidden")
    others = (each.frequencies for each in shown if isinstance(each, Categorical))
    return recorded.total >= ROWS_FOR_CERTAINTY and all(map(is_closed, others))


class PairedCategories:
    """The recorded and the new values of a category, and the tests of them from the most telling to the least."""

    def __init__(self, comparison: Comparison, entry: Entry, recorded: Frequencies, found: CategoryCounts) -> None:
        self._comparison, self._entry, self.recorded, self.found = comparison, entry, recorded, found
        self._baseline = comparison.profile.baseline.of_field(entry.name)
        self._min_rows = comparison.profile.options.min_class_rows
        planted = comparison.profile.corners.planted_values(entry.name, comparison.size)
        commonest = max(recorded.counts, default=0) / recorded.total
        self._slack = entry.slack + max(_class_balancing(comparison.profile, comparison.size), planted * commonest)
        self._total = recorded.total
        self._by_name = bool(recorded.names) and found.is_named
        codes = self._baseline.alphabetical
        self._by_alphabet = not self._by_name and 0 < len(codes) == len(recorded.counts) == len(found.alphabetical)
        #: The recorded rows of each listed value. An unnamed one goes by its partner in the new data, if it has one.
        self.listed: dict[Hashable, int]
        if self._by_name:
            self.listed = recorded.by_name
        elif self._by_alphabet:
            counts = [recorded.counts[min(code, len(codes) - 1)] for code in codes]
            self.listed = dict(zip(found.alphabetical, counts, strict=True))
        else:
            partners = found.ranked + [
                Unnamed.of_rank(place) for place in range(len(found.ranked), len(recorded.counts))
            ]
            self.listed = dict(zip(partners, sorted(recorded.counts, reverse=True), strict=False))
        self._new = [value for value in found.ranked if value not in self.listed]

    def respelt(self) -> Finding | None:
        """A value that is written otherwise than any recorded one."""
        if self._by_name:
            known = {_normalised(value): value for value in self.listed if isinstance(value, str)}
            new: list[Hashable] = [each for each in self._new if isinstance(each, str) and _normalised(each) in known]
            if not new or self.recorded.rare_rows or self._total < ROWS_FOR_CERTAINTY:
                return None
            return self._holding("category_respelt", new, recorded=[known[_normalised(value)] for value in new])
        recorded = self._baseline.spellings
        if self.found.is_twin or not recorded:
            return None
        unknown = {key: rows for key, rows in self.found.spellings.items() if key not in recorded}
        rows = sum(unknown.values())
        if not rows or not self._are_too_many(rows, self._expected_unlisted(recorded.values())):
            return None
        values = self.found.spelt_as(unknown) or list(map(Unnamed.of_spelling, unknown))
        return self._finding("category_spelling", self._rows(values, rows), values=values)

    def unlisted(self) -> Finding | None:
        found, recorded, new = self.found, self.recorded, self._new
        # What a later contract does not list may be recorded values that have become rare.
        absent = sum(not found.counts[value] for value in self.listed)
        rows = sum(found.counts[value] for value in new) + max(found.rare_rows - absent * found.largest_rare, 0)
        if not rows:
            return None
        if new and recorded.rare_rows:
            # No value that went unlisted had as many rows as a listed one.
            most = recorded.most_of_one_rare(self._min_rows) / self._total
            penalty = math.log(found.total / found.counts[new[0]])
            if self._test(Shares.exactly(most, self._total), found.shares(new[:1]), penalty, rises_only=True):
                return self._holding("category_new_and_common", new[:1], most=most)
        expected = self._expected_unlisted(self.listed.values())
        if not self._are_too_many(rows, expected):
            return None
        if change := self._rare_rise(rows, expected) if recorded.rare_rows or found.rare_rows else None:
            examples = new[:_EXAMPLES] if found.is_named else []
            return self._finding("category_rare", self._rows(new, rows), examples=examples, change=change)
        if found.rare_rows and not (new and self._by_name):
            return self._finding("violations", self._rows(new, rows), violations={UNLISTED: self._rows(new, rows)})
        if not self._by_name:
            return self._other_count("category_more")
        result = self._holding("category_new", new)
        return result.with_remark("never_holds", values=self.gone) if self.gone else result

    def vanished(self) -> Finding | None:
        if not self.gone:
            return None
        if not self._by_name:
            return self._other_count("category_fewer")
        share = sum(self.listed[value] for value in self.gone) / self._total
        return self._finding("category_gone", values=self.gone, share=share)

    def moved(self) -> Finding | None:
        if not (change := self._share_change):
            return None
        by_rank = self.found.is_named and not self._by_name and not self._by_alphabet
        value, code = list(self.listed)[change.position], "category_rank_share" if by_rank else "category_share"
        return self._finding(code, value=value, rank=change.position + 1, change=change)

    def moved_spellings(self) -> Finding | None:
        """What shows it when two unnamed values have changed places, and their ranks hide that."""
        found, spellings = self.found, self._baseline.spellings
        if found.is_twin or not spellings:
            return None
        recorded = Shares.exactly(np.array(list(spellings.values())) / self._total, self._total)
        least = np.array([found.spellings[key] for key in spellings]) / found.total
        unknown = max(1 - found.spellings.total() / found.total, 0)
        change = self._test(recorded, Shares(least, least + unknown, found.total), math.log(len(spellings)))
        if not change:
            return None
        key = list(spellings)[change.position]
        examples = found.spelt_as([key])[:1]
        return self._finding(
            "category_spelling_share", spelling=Unnamed.of_spelling(key), examples=examples, change=change
        )

    def singletons(self) -> Finding | None:
        """Values that only one row has are how new ones show among rare ones, whose names no contract holds."""
        recorded, size_ratio = self.recorded, self.found.total / self._total
        if not recorded.rare_rows:
            return None
        # In fewer rows than were recorded, more values are alone.
        in_real_rows = recorded.lone_rows + (recorded.rare_rows - recorded.lone_rows) * max(1 - size_ratio, 0)
        in_the_twin = recorded.rare_rows * math.exp(-size_ratio * recorded.rare_rows / max(recorded.rare_values, 1))
        of_listed_values = sum(count * math.exp(-size_ratio * count / 2) for count in recorded.counts)
        expected = (max(in_real_rows, in_the_twin) + of_listed_values) / self._total
        values = [value for value, count in self.found.counts.items() if count == 1]
        rows = len(values) + self.found.rare_singletons
        change = self._rare_rise(rows, expected, _SLACK_OF_SINGLETONS)
        return self._finding("category_singletons", self._rows(values, rows), change=change) if change else None

    @cached_property
    def gone(self) -> list[Hashable]:
        """The listed values that are absent, and not by chance."""
        if not self._share_change or self.found.rare_rows:
            return []
        values = list(self.listed)
        return [values[each] for each in self._share_change.significant if not self.found.counts[values[each]]]

    @cached_property
    def _share_change(self) -> ShareChange | None:
        shares: Array = np.array(list(self.listed.values())) / self._total
        # The threshold already allows for four shares.
        penalty = math.log(max(len(shares) / 4, 1))
        return self._test(Shares.exactly(shares, self._total, self._slack), self.found.shares(self.listed), penalty)

    def _expected_unlisted(self, listed: Collection[int]) -> float:
        """The Good-Turing estimate of the share of fresh rows that will have none of the listed values.

        It is more than the recording's, since values that only just made the list are matched by others that only
        just missed it.
        """
        rare = self._total - sum(listed)
        borderline = sum(self._min_rows <= count <= self._min_rows + 1 for count in listed)
        return min((rare + self._min_rows * borderline) / self._total, 1.0) if rare else 0.0

    def _are_too_many(self, rows: int, expected: float) -> bool:
        """Whether so many rows with unlisted values are more than the `expected` share and chance explain."""
        comparison, entry = self._comparison, self._entry
        if expected:
            return self._rare_rise(rows, expected, self._slack) is not None
        has_exceptions = UNLISTED.id_in(entry.name) in comparison.profile.baseline.exceptions
        if not has_exceptions and is_certain(comparison, entry, self.recorded):
            return True
        return comparison.is_beyond_chance(entry, rows, self.found.total, self._total)

    def _rare_rise(self, rows: int, expected: float, slack: float = 0.0) -> ShareChange | None:
        recorded = Shares.exactly(min(expected, 1.0), self._total / _ROWS_PER_RARE_ROW, slack)
        return self._test(recorded, Shares.exactly(rows / self.found.total, self.found.total), 0.0, rises_only=True)

    def _test(self, recorded: Shares, found: Shares, penalty: float, rises_only: bool = False) -> ShareChange | None:
        return self._comparison.test(self._entry, recorded, found, penalty=penalty, rises_only=rises_only)

    def _rows(self, values: Collection[Hashable], count: int) -> RowCount:
        return self._comparison.offending(self.found.rows_of(values), count)

    def _finding(self, code: str, offending: RowCount | None = None, **values: object) -> Finding:
        return self._comparison.finding(code, self._entry, offending, **values)

    def _holding(self, code: str, values: list[Hashable], **others: object) -> Finding:
        offending = self._rows(values, sum(self.found.counts[value] for value in values))
        return self._finding(code, offending, values=values, **others)

    def _other_count(self, code: str) -> Finding:
        """Unnamed values cannot be told apart, but their number has changed."""
        code, values = code if self.found.is_named else "category_count", self.found.ranked
        return self._finding(code, values=values, found=len(values), recorded=len(self.listed))


def _class_balancing(profile: DatasetProfile, rows: int) -> float:
    """A small twin holds each class once, which moves at most this share of its rows towards the rare ones."""
    kind = profile.kinds.get(profile.outcome or "")
    counts = [count for count in kind.frequencies.counts if count] if isinstance(kind, Categorical) else []
    if not counts:
        return 0.0
    shares = np.array(counts) / sum(counts)
    return float(np.abs(shares - 1 / len(shares)).sum() / 2 * min(len(shares) / rows, 1))


def _normalised(value: object) -> str:
    return "".join(str(value).casefold().replace("_", " ").split())
