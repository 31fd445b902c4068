"""`Counts`: the rows of each value of a category, and how two sets of them differ."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...base.findings import some
from ..checks.categories import unlisted_share
from .shares import Shares, for_each_of, widest_gap

_NAMED = 6
# A value with fewer rows may have come by chance in place of another, and would spoil an alphabetical pairing.
_ROWS_TO_PAIR_BY_ALPHABET = 5


@dataclass(frozen=True)
class Counts:
    listed: Mapping[Any, int]
    #: The rows that have a value, and the independent rows that they are worth.
    total: int
    rows: float
    #: A value that is not listed had fewer rows than this.
    min_rows: int = 1
    slack: float = 0.0
    #: Whether `listed` holds codes, since the text is not stored. What is known of it then follows.
    nameless: bool = False
    alphabetical: list[int] = field(default_factory=list)
    spellings: Counts | None = None

    @property
    def rare_rows(self) -> int:
        return max(self.total - sum(self.listed.values()), 0)

    def shares(self, counts: Sequence[int | None]) -> Shares:
        """None stands for a value that is not listed."""
        most_of_a_rare_one = min(self.min_rows - 1, self.rare_rows)
        least = np.array([each or 0 for each in counts], np.float64)
        most = np.array([most_of_a_rare_one if each is None else each for each in counts], np.float64)
        return Shares(least / self.total, most / self.total, self.rows, self.slack)


def change(old: Counts, new: Counts, needed: float) -> str | None:
    """Words that follow the name of what has changed. None if only chance separates the two."""
    if not old.total or not new.total:
        return None
    if not old.nameless and not new.nameless:
        return _by_name(old, new, needed) or _rare_values(old, new, needed)
    return _by_place(old, new, needed) or _by_spelling(old, new, needed) or _rare_values(old, new, needed)


def _by_name(old: Counts, new: Counts, needed: float) -> str | None:
    names = list({**old.listed, **new.listed})
    needed = for_each_of(len(names), needed)

    def share_of(counts: Counts, some_names: list[Hashable]) -> Shares:
        return counts.shares(list(map(counts.listed.get, some_names)))

    if not names or not (gap := widest_gap(share_of(old, names), share_of(new, names), needed)):
        return None

    def only_in(counts: Counts, other: Counts) -> list[Hashable]:
        own = [name for name in counts.listed if not other.listed.get(name)]
        sure = [name for name in own if widest_gap(share_of(old, [name]), share_of(new, [name]), needed)]
        return sorted(sure, key=lambda name: -counts.listed[name])

    came, gone = only_in(new, old), only_in(old, new)
    if not came and not gone:
        return f"is {names[gap.place]!r} in {gap.now} of its values, but was in {gap.before}."
    words = []
    for verb, own, counts in (("now holds", came, new), ("hardly holds" if new.rare_rows else "lacks", gone, old)):
        if own:
            share = counts.shares([sum(map(counts.listed.__getitem__, own))]).in_words(0, True)
            words.append(f"{verb} {some(own, _NAMED)} ({share} of its {'' if counts is new else 'old '}values)")
    return ", and ".join(words) + "."


def _by_place(old: Counts, new: Counts, needed: float) -> str | None:
    """Without names, values are paired off by the alphabet where both sides have all of them, and else by rank."""
    sides = [sorted(filter(None, each.listed.values()), reverse=True) for each in (old, new)]
    counts, order = list(map(len, sides)), "commonest"
    rarest = min(old.alphabetical + new.alphabetical, default=0)
    if len(old.alphabetical) == len(new.alphabetical) and rarest >= _ROWS_TO_PAIR_BY_ALPHABET:
        sides, order = [old.alphabetical, new.alphabetical], "alphabetical"
    before, now = ([*each, *[None] * (max(counts) - len(each))] for each in sides)
    if not before or not (gap := widest_gap(old.shares(before), new.shares(now), for_each_of(len(now), needed))):
        return None
    if counts[0] != counts[1] and not old.rare_rows and not new.rare_rows:
        return f"has {counts[1]:,} different values, but had {counts[0]:,}."
    which = f"of rank {gap.place + 1}" if order == "commonest" else f"number {gap.place + 1} in alphabetical order"
    return f"has its value {which} in {gap.now} of the rows, but had it in {gap.before}."


def _by_spelling(old: Counts, new: Counts, needed: float) -> str | None:
    if old.spellings is None or new.spellings is None:
        return None
    names = list({**old.spellings.listed, **new.spellings.listed})
    before, now = (each.shares(list(map(each.listed.get, names))) for each in (old.spellings, new.spellings))
    if not names or not (gap := widest_gap(before, now, for_each_of(len(names), needed))):
        return None
    which = str(names[gap.place]).replace(" ", " characters in ")
    return f"has a value of {which} case in {gap.now} of the rows, but had one in {gap.before}."


def _rare_values(old: Counts, new: Counts, needed: float) -> str | None:
    """Many values may come that are each too rare to list. In fewer rows, more of the old ones are that rare too."""
    fading = [count for count in old.listed.values() if count * new.total / old.total < 3 * new.min_rows]
    expected = unlisted_share(old.listed.values(), old.total, old.min_rows) + sum(fading) / old.total
    # Rare values cross the line of being listed with all their rows at once, so each row tells less.
    before = Shares(np.zeros(1), np.array([min(expected, 1.0)]), old.rows / 3, old.slack)
    gap = widest_gap(before, Shares.exactly(new.rare_rows / new.total, new.rows / 3), needed)
    return gap and f"has rare values in {gap.now} of the rows, but {gap.before} was to be expected."
