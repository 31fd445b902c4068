"""Categories: new ones, vanished ones, and shares that have moved.

They are compared by name. Where the contract holds no names, they are paired off by their order instead.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....randomness import hashing
from ....schema.blocks import Array
from ...base.baseline import IS_UNLISTED, key_of
from ...base.field import Field
from ...base.findings import Finding, some
from ...base.profile import DatasetProfile, Entry
from ...tabular.kinds.category import Category
from .batch import Batch, percent
from .significance import ROWS_FOR_CERTAINTY, Share

# A set of values is closed if its rarest has this many rows. A label's counts as such from the second figure.
_RAREST_OF_A_CLOSED_SET, _ROWS_FOR_A_CLOSED_LABEL = 20, 200
# A value with fewer rows may have come by chance in place of another, and would spoil an alphabetical pairing.
_ROWS_TO_PAIR_BY_ALPHABET = 5
# Values that no other row has may grow by this share of the rows, since few of them say how many there will be.
_SLACK_OF_LONE_VALUES = 0.03
_NAMED = 3


def spelling(text: str) -> str:
    """All that a contract without `text_values` knows of how a category is written.

    >>> spelling("Web"), spelling("web ")
    ('3 mixed', '4 lower')
    """
    case = "lower" if text == text.lower() else "upper" if text == text.upper() else "mixed"
    return f"{len(text)} {case}"


def excused(batch: Batch, entry: Entry, kind: Category) -> Array:
    """The rows whose values were added to the file by hand."""
    added = {*kind.values[len(kind.counts) :], *(entry.column.classes or ())} - {*kind.classes}
    field, rows = batch.table.field(entry.name), np.zeros(len(batch), bool)
    if kind.classes or len(kind.values) > len(kind.counts):
        rows[~field.missing] = [name in added for name in kind.names(field)]
    return rows


def unlisted_rows(field: Field, entry: Entry, kind: Category) -> Array:
    """Of a category that has names: the rows whose value was neither recorded nor added to the file."""
    listed, rows = {*kind.values, *kind.classes, *(entry.column.classes or ())}, np.zeros(len(field), bool)
    rows[~field.missing] = [name not in listed for name in kind.names(field)]
    return rows


def is_certain(batch: Batch, entry: Entry, kind: Category) -> bool:
    """Whether one row with a new value is news: of a label, or in a table that has no rare value anywhere."""
    profile, recorded_rows = batch.profile, sum(kind.counts) + kind.rare_rows
    if not is_closed(kind) or batch.share(entry, 0.0, recorded_rows).slack or entry.effective_ratio < 1:
        return False
    if entry.name == profile.outcome:
        return recorded_rows >= _ROWS_FOR_A_CLOSED_LABEL
    shown = (each.kind for each in profile.entries.values() if each.place != "hidden")
    return recorded_rows >= ROWS_FOR_CERTAINTY and all(is_closed(each) for each in shown if isinstance(each, Category))


def finding(batch: Batch, entry: Entry, kind: Category) -> Finding | None:
    if not batch.counted(entry.name).any() or not (sum(kind.counts) + kind.rare_rows):
        return None
    values = _Values(batch, entry, kind)
    return (
        values.respelt()
        or values.unlisted()
        or values.vanished()
        or values.moved()
        or values.moved_spellings()
        or values.lone()
    )


def rows_that_restore_the_shares(batch: Batch, entry: Entry, kind: Category) -> Array | None:
    """As many of the rows as can be, among which the values that they have are in their recorded proportions."""
    values = _Values(batch, entry, kind)
    ratios = {name: count / values.found[name] for name, count in values.listed.items() if values.found[name] and count}
    if not ratios:
        return None
    chances = np.array([ratios.get(name, 0.0) for name in values.names]) / max(ratios.values())
    return np.asarray(values.rows[hashing.unit(0, values.rows, 1)[:, 0] < chances])


def lost_share(batch: Batch, entry: Entry, kind: Category) -> float:
    """Of the recorded rows, whose values have vanished. Nameless ones may have been the commonest."""
    values = _Values(batch, entry, kind)
    counts = [values.listed[name] for name in values.gone]
    if kind.nameless:
        counts = sorted(kind.counts, reverse=True)[: len(counts)]
    return sum(counts) / (sum(kind.counts) + kind.rare_rows)


def is_closed(kind: Category) -> bool:
    return not kind.rare_rows and min(filter(None, kind.counts), default=0) >= _RAREST_OF_A_CLOSED_SET


def unlisted_share(listed: Collection[int], rows: int, min_rows: int) -> float:
    """The share of fresh rows that will have no listed value.

    It is more than the recording's, since values that only just made the list are matched by others that only just
    missed it. This is the Good-Turing estimate.
    """
    rare = rows - sum(listed)
    borderline = sum(min_rows <= count <= min_rows + 1 for count in listed)
    return min((rare + min_rows * borderline) / rows, 1.0) if rare else 0.0


@dataclass
class _Values:
    batch: Batch
    entry: Entry
    kind: Category

    def __post_init__(self) -> None:
        field, counted = self.batch.table.field(self.entry.name), self.batch.counted(self.entry.name)
        #: The rows that count, and the value of each.
        self.rows = np.flatnonzero(counted)
        self.names: list[Hashable] = [
            name for name, keep in zip(self.kind.names(field), counted[~field.missing], strict=True) if keep
        ]
        self.found = Counter(self.names)
        self._worth = self.entry.independent(len(self.names))
        self._recorded_rows = sum(self.kind.counts) + self.kind.rare_rows
        self._min_rows = self.batch.profile.options.min_class_rows
        self._marks = self.batch.profile.baseline.marks(self.entry.name)
        self._is_twin = self.kind.nameless and self.kind.is_spelt_as_a_twin(field)

    @cached_property
    def listed(self) -> dict[Hashable, int]:
        """The recorded rows of each value. A nameless one goes by its partner here, or else by its code in a tuple."""
        if not self.kind.nameless:
            return dict(zip(self.kind.classes or self.kind.values, self.kind.counts, strict=False))
        if self._pairs_by_alphabet:
            places = zip(sorted(self.found, key=str), self._marks.alphabetical, strict=True)
            return {name: self.kind.counts[min(code, len(self.kind.counts) - 1)] for name, code in places}
        ranked: list[Hashable] = [name for name, _ in self.found.most_common(len(self.kind.counts))]
        ranked += [(code,) for code in range(len(ranked), len(self.kind.counts))]
        return dict(zip(ranked, self.kind.counts, strict=True))

    @cached_property
    def _pairs_by_alphabet(self) -> bool:
        all_there = len(self.found) == len(self._marks.alphabetical) == len(self.kind.counts)
        return all_there and not self._is_twin and min(self.found.values()) >= _ROWS_TO_PAIR_BY_ALPHABET

    def respelt(self) -> Finding | None:
        """A value that is written otherwise than any recorded one."""
        if not self.kind.nameless:
            known = {_plain(name): name for name in self.listed if isinstance(name, str)}
            new: list[Hashable] = [name for name in self._new if isinstance(name, str) and _plain(name) in known]
            if not new or self.kind.rare_rows or self._recorded_rows < ROWS_FOR_CERTAINTY:
                return None
            return self._holding(new, f"where the contract has {some([known[_plain(name)] for name in new], _NAMED)}")
        recorded = self._marks.spellings
        if self._is_twin or not recorded:
            return None
        new = [name for name, _ in self.found.most_common() if spelling(str(name)) not in recorded]
        if new and self._too_many(new, unlisted_share(recorded.values(), self._recorded_rows, self._min_rows)):
            return self._holding(new, "unlike the recorded values in length or capitals")
        return None

    def unlisted(self) -> Finding | None:
        if not (new := self._new):
            return None
        expected = unlisted_share(self.listed.values(), self._recorded_rows, self._min_rows)
        if not self.kind.rare_rows:
            if not self._too_many(new, 0.0):
                return None
            if self.kind.nameless:
                values = some([name for name, _ in self.found.most_common()])
                words = (
                    f"has {len(self.found):,} different values, but the contract has {len(self.listed):,}: {values}."
                )
                return self.batch.finding(self.entry.name, words)
            gone = [name for name, count in self.listed.items() if count and not self.found[name]]
            hint = f" It never holds {some(gone, _NAMED)}." if gone and self.vanished() else ""
            return self._holding(new, "which the contract does not list", hint)
        # No value that went unlisted had as many rows as a listed one.
        largest = self.kind.largest_rare or self._min_rows - 1
        most = self._share(min(largest, self.kind.rare_rows) / self._recorded_rows)
        commonest = self.found[new[0]] / len(self.names)
        if most.rise(commonest, self._worth) + math.log(commonest) > self.batch.needed:
            rarer = f"though any value that the contract does not list had at most {percent(float(most.value))}"
            return self._holding(new[:1], rarer)
        if not self._too_many(new, expected):
            return None
        found = sum(map(self.found.__getitem__, new)) / len(self.names)
        limits = self.batch.limits(self._rare_share(expected), self._worth)
        words = f"holds rare or new values, such as {some(new[:_NAMED])}, in {percent(found)} of its values, {limits}"
        return self.batch.finding(self.entry.name, words, self.batch.rows(self._having(new)))

    def vanished(self) -> Finding | None:
        if not (gone := self.gone):
            return None
        share = percent(sum(map(self.listed.__getitem__, gone)) / self._recorded_rows)
        if self.kind.nameless:
            values = some([name for name, _ in self.found.most_common()])
            words = f"holds only {values}, but the contract has {len(self.listed):,} different values."
            return self.batch.finding(self.entry.name, words)
        return self.batch.finding(self.entry.name, f"never holds {some(gone)}, which had {share} in the contract.")

    def moved(self) -> Finding | None:
        changed = [name for name, sure in zip(self.listed, self._changed, strict=True) if sure]
        if not changed:
            return None
        rows = len(self.names)
        name = max(changed, key=lambda each: abs(self.found[each] / rows - self.listed[each] / self._recorded_rows))
        share = self._share(self.listed[name] / self._recorded_rows, self._slack)
        limits = self.batch.limits(share, self._worth, self._needed_for_each)
        value = repr(name)
        if self.kind.nameless and not self._pairs_by_alphabet:
            # The contract knows only what the value of that rank had.
            value = f"its value of rank {list(self.listed).index(name) + 1}, now {name!r},"
        words = f"is distributed differently: {value} has {percent(self.found[name] / rows)} of the rows, {limits}"
        return self.batch.finding(self.entry.name, words)

    def moved_spellings(self) -> Finding | None:
        """What shows it when two nameless values have changed places, and their ranks hide that."""
        if self._is_twin or not self._marks.spellings:
            return None
        alike: dict[str, list[Hashable]] = {each: [] for each in self._marks.spellings}
        for name, _ in self.found.most_common():
            alike.get(spelling(str(name)), []).append(name)
        found = np.array([sum(map(self.found.__getitem__, names)) for names in alike.values()]) / len(self.names)
        recorded = np.array(list(self._marks.spellings.values())) / self._recorded_rows
        evidence = self._share(recorded).evidence(found, self._worth)
        worst, needed = int(evidence.argmax()), self.batch.needed + math.log(len(alike))
        if evidence[worst] <= needed:
            return None
        key, names = list(alike.items())[worst]
        which = f"values of {key.replace(' ', ' characters in ')} case" + (f", such as {names[0]!r}," if names else "")
        limits = self.batch.limits(self._share(float(recorded[worst])), self._worth, needed)
        words = f"is distributed differently: {which} have {percent(found[worst])} of the rows, {limits}"
        return self.batch.finding(self.entry.name, words)

    def lone(self) -> Finding | None:
        """Values that only one row has are how new ones show among rare ones, whose names no contract holds."""
        kind, part = self.kind, len(self.names) / self._recorded_rows
        if not kind.rare_rows:
            return None
        lone = [name for name, count in self.found.items() if count == 1]
        # In fewer rows than were recorded, more values are alone.
        real = kind.lone_rows + (kind.rare_rows - kind.lone_rows) * max(1 - part, 0)
        twin = kind.rare_rows * math.exp(-part * kind.rare_rows / max(kind.rare_values, 1))
        common = sum(count * math.exp(-part * count / 2) for count in kind.counts)
        share = self._rare_share((max(real, twin) + common) / self._recorded_rows, _SLACK_OF_LONE_VALUES)
        found = len(lone) / len(self.names)
        if share.rise(found, self._worth) <= self.batch.needed:
            return None
        words = f"has a value of its own in {percent(found)} of the rows, {self.batch.limits(share, self._worth)}"
        return self.batch.finding(self.entry.name, words, self.batch.rows(self._having(lone)))

    @cached_property
    def gone(self) -> list[Hashable]:
        """The listed values that are absent, and not by chance."""
        return [name for name, sure in zip(self.listed, self._changed, strict=True) if sure and not self.found[name]]

    @cached_property
    def _new(self) -> list[Hashable]:
        return [name for name, _ in self.found.most_common() if name not in self.listed]

    @cached_property
    def _changed(self) -> Array:
        """For each listed value, whether its share has changed beyond doubt."""
        counts = np.array([self.found[name] for name in self.listed], np.float64)
        recorded = np.array(list(self.listed.values())) / self._recorded_rows
        evidence = self._share(recorded, self._slack).evidence(counts / len(self.names), self._worth)
        return evidence > self._needed_for_each

    @property
    def _needed_for_each(self) -> float:
        return self.batch.needed + math.log(max(len(self.listed) / 4, 1))

    @property
    def _slack(self) -> float:
        return self.entry.slack + tilt(self.batch.profile, len(self.batch))

    def _too_many(self, new: list[Hashable], expected: float) -> bool:
        has_exceptions = key_of(self.entry.name, IS_UNLISTED) in self.batch.profile.baseline.exceptions
        if not expected and not has_exceptions and is_certain(self.batch, self.entry, self.kind):
            return True
        found = sum(map(self.found.__getitem__, new)) / len(self.names)
        share = self._rare_share(expected, self._slack) if expected else self._share(0.0)
        return share.rise(found, self._worth) > self.batch.needed

    def _share(self, value: float | Array, slack: float = 0.0) -> Share:
        return self.batch.share(self.entry, value, self._recorded_rows, slack)

    def _rare_share(self, value: float, slack: float = 0.0) -> Share:
        """Rare values cross the line of being listed with all their rows at once, so each row tells less."""
        return self.batch.share(self.entry, min(value, 1.0), self._recorded_rows / 3, slack)

    def _having(self, values: list[Hashable]) -> Array:
        rows, wanted = np.zeros(len(self.batch), bool), set(values)
        rows[self.rows] = [name in wanted for name in self.names]
        return rows

    def _holding(self, values: list[Hashable], why: str, hint: str = "") -> Finding:
        rows = self.batch.rows(self._having(values))
        return self.batch.finding(self.entry.name, f"holds {some(values, _NAMED * 2)} in {rows}, {why}.{hint}", rows)


def tilt(profile: DatasetProfile, rows: int) -> float:
    """A small twin holds each class once, which moves at most this share of its rows towards the rare ones."""
    kind = profile.kinds.get(profile.outcome or "")
    if not isinstance(kind, Category) or not any(kind.counts):
        return 0.0
    shares = np.array([count for count in kind.counts if count]) / sum(kind.counts)
    return float(np.abs(shares - 1 / len(shares)).sum() / 2 * min(len(shares) / rows, 1))


def _plain(name: object) -> str:
    return "".join(str(name).casefold().replace("_", " ").split())
