"""`Categorical`: the kinds whose values only name things, and `Frequencies`, by which a check compares them."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import ClassVar, NamedTuple

from ...schema.spec import Column
from .field import Field
from .kind import Scalar


class Frequencies(NamedTuple):
    """The sampled rows of each value."""

    #: Of the common values, in the order of their codes.
    counts: Sequence[int]
    #: Those values, and then any that were added by hand. Empty if they may not be stored.
    names: Sequence[Hashable]
    #: The rows that have a rare value, those that share it with no other, and a twin's stand-ins for them all.
    rare_rows: int = 0
    lone_rows: int = 0
    rare_values: int = 0
    #: The rows of the most frequent rare value, if they reach the threshold but belong to few entities.
    largest_rare: int = 0

    @property
    def total(self) -> int:
        return sum(self.counts) + self.rare_rows

    @property
    def by_name(self) -> dict[Hashable, int]:
        return dict(zip(self.names, self.counts, strict=False))

    def most_of_one_rare(self, min_rows: int) -> int:
        """The most rows that any one rare value had, if `min_rows` made a value common."""
        return min(self.largest_rare or min_rows - 1, self.rare_rows)


class Categorical(Scalar):
    unordered: ClassVar[bool] = True

    @property
    def frequencies(self) -> Frequencies:
        raise NotImplementedError

    @property
    def nameless(self) -> bool:
        """Whether no value is stored, so that new data can be encoded only by the rank of each value's frequency."""
        return not self.frequencies.names

    def names(self, field: Field) -> Sequence[Hashable]:
        """The present values, as `Frequencies.names` has them."""
        raise NotImplementedError

    def holds_twin_values(self, field: Field) -> bool:
        """Whether the field holds only values that a twin could."""
        raise NotImplementedError

    def with_unseen(self, stand_in: str | float) -> Categorical:
        """The same kind with one more code, after all others, which no draw gives."""
        raise NotImplementedError

    def added_values(self, column: Column) -> set[Hashable]:
        """Those that were added to the file by hand."""
        return set()
