"""`CategoryCounts`: the rows of each value of a category in new data, counted in rows or read from a contract."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...schema.blocks import Array
from ..base.categorical import Frequencies
from ..base.profile import DatasetProfile, Entry
from .significance import Shares

#: A value with fewer rows may have come by chance in place of another, and would spoil an alphabetical pairing.
ROWS_TO_PAIR_BY_ALPHABET = 5


def spelling(text: str) -> str:
    """All that a contract without `text_values` knows of how a category is written.

    >>> spelling("Web"), spelling("web ")
    ('3 mixed', '4 lower')
    """
    case = "lower" if text == text.lower() else "upper" if text == text.upper() else "mixed"
    return f"{len(text)} {case}"


@dataclass(frozen=True, repr=False)
class Unnamed:
    """Stands for values whose text is not known."""

    description: str

    @staticmethod
    def of_rank(place: int) -> Unnamed:
        return Unnamed(f"its value of rank {place + 1}")

    @staticmethod
    def of_spelling(key: str) -> Unnamed:
        """The values with a `spelling`."""
        length, _, case = key.partition(" ")
        return Unnamed(f"values of {length} characters in {case} case")

    def __repr__(self) -> str:
        return self.description


@dataclass
class CategoryCounts:
    #: The rows of each known value. If the text is not stored, the values are `Unnamed` and in alphabetical order
    #: where that is known.
    counts: Counter[Hashable]
    #: The rows of values that a contract does not list: in all, of any one at most, and of those that occur once.
    rare_rows: int = 0
    largest_rare: int = 0
    rare_singletons: int = 0
    #: Of unnamed values: the rows of each `spelling`, and whether `counts` is in alphabetical order.
    stored_spellings: dict[str, int] | None = None
    has_alphabet: bool = True
    #: Whether the values are a twin's stand-ins.
    is_twin: bool = False
    #: Each row's value or None, if there are rows.
    values: list[Hashable] = field(default_factory=list)

    @staticmethod
    def of_contract(profile: DatasetProfile, entry: Entry, recorded: Frequencies) -> CategoryCounts:
        baseline = profile.baseline.of_field(entry.name)
        largest = recorded.most_of_one_rare(profile.options.min_class_rows)
        found = CategoryCounts(Counter(), recorded.rare_rows, largest, recorded.lone_rows)
        if recorded.names:
            found.counts.update({value: rows for value, rows in recorded.by_name.items() if rows})
            return found
        found.stored_spellings = baseline.spellings
        found.has_alphabet = bool(baseline.alphabetical) and min(recorded.counts, default=0) >= ROWS_TO_PAIR_BY_ALPHABET
        for place, code in enumerate(baseline.alphabetical if found.has_alphabet else range(len(recorded.counts))):
            by_alphabet = Unnamed(f"its value number {place + 1} in alphabetical order")
            found.counts[by_alphabet if found.has_alphabet else Unnamed.of_rank(place)] = recorded.counts[code]
        return found

    @property
    def is_named(self) -> bool:
        return self.stored_spellings is None

    @cached_property
    def total(self) -> int:
        return self.counts.total() + self.rare_rows

    @cached_property
    def ranked(self) -> list[Hashable]:
        """The values, the commonest first."""
        return [value for value, _ in self.counts.most_common()]

    @property
    def alphabetical(self) -> list[Hashable]:
        """All values in that order. Empty if it is not known, or if some value may have come by chance."""
        if self.is_twin or self.rare_rows or min(self.counts.values(), default=0) < ROWS_TO_PAIR_BY_ALPHABET:
            return []
        if self.is_named:
            return sorted(self.counts, key=str)
        return list(self.counts) if self.has_alphabet else []

    @cached_property
    def spellings(self) -> Counter[str]:
        """The rows that are known to have each `spelling`."""
        rows = Counter(self.stored_spellings)
        for value, count in self.counts.items() if self.is_named else ():
            rows[spelling(str(value))] += count
        return rows

    def spelt_as(self, keys: Collection[str]) -> list[Hashable]:
        """The values that have one of these spellings, the commonest first. Empty if the values are unnamed."""
        return [value for value in self.ranked if spelling(str(value)) in keys] if self.is_named else []

    def shares(self, values: Collection[Hashable]) -> Shares:
        """Of each value. One that is not listed may be among the rare ones."""
        least = np.array([self.counts[value] for value in values], np.float64)
        return Shares(least / self.total, np.where(least > 0, least, self.largest_rare) / self.total, self.total)

    def rows_of(self, values: Collection[Hashable]) -> Array:
        """Which rows have one of the values, shape (rows,)."""
        wanted = set(values)
        return np.array([value in wanted for value in self.values], bool)
