"""A column that repeats another, and missing values that go together."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....randomness import hashing
from ....schema import blocks
from ....schema.blocks import Array
from ...base.field import Field, axis_name, flag_of
from ...base.row_hashing import column_hashes, row_hashes
from ...base.rule import ROWS_OF_A_CERTAIN_RULE, Rule, rules
from ..kinds.identifier import Identifier
from ..kinds.vector import Vector

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.rule_search import RuleSearch
    from ...base.table import Table

# Two columns that are constant but for fewer rows than this may agree by chance.
_LEAST_UNUSUAL_ROWS = 3


@rules.register
class Copy(Rule, tag="copy"):
    priority: ClassVar[int] = 90
    exact: ClassVar[bool] = True
    needs_evidence: ClassVar[bool] = False

    copy: str
    original: str

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        def is_key(name: str) -> bool:
            return isinstance(search.table.kinds[name], Identifier)

        for original, copy in _lengths_of_one_axis(search):
            yield cls(copy, original, support=len(search.recording.table))
        if not search.has_evidence:
            return
        # A vector's positions are compared one by one.
        names = [name for name in search.names if not isinstance(search.table.kinds[name], Vector)]
        if len(arrays := [name for name in names if not search.table.field(name).single]) == 1:
            names.remove(arrays[0])
        for original, copy in _equal_pairs(search, names):
            if copy.endswith(".present") and not original.endswith(".present"):
                # A value that is 1 wherever its list is there follows the list, and not the other way round.
                continue
            rule = cls(copy, original, support=len(search.table.field(copy).present))
            # A twin's numbers repeat, and so would a key that copied one. To be unique matters more.
            if is_key(copy) == is_key(original):
                yield rule
            else:
                search.passed_over.append(rule)

    @property
    def inputs(self) -> list[str]:
        return [self.original]

    @property
    def outputs(self) -> list[str]:
        return [self.copy]

    @property
    def sentence(self) -> str:
        return f"{self.copy!r} is a copy of {self.original!r}."

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        original, dtype = draw.field(self.original), draw.column(name).dtype
        if original.single and original.is_text:
            return original.values
        return blocks.apply(lambda values: values.astype(dtype), original.values)

    def is_certain(self, table: Table) -> bool:
        """Arrays and their lengths are not equal by coincidence. Two flags that are seldom set may be."""
        original = table.field(self.original)
        if not original.single or not original.own_missing:
            return True
        return self.support >= ROWS_OF_A_CERTAIN_RULE and original.distinct > 2

    def violations(self, table: Table) -> Array:
        copy, original = table.field(self.copy), table.field(self.original)
        differs = copy.values != original.values if copy.single else _value_hashes(copy) != _value_hashes(original)
        broken: Array = differs & ~copy.missing & ~original.missing
        return broken


@rules.register
class MissingTogether(Rule, tag="missing_together"):
    priority: ClassVar[int] = 95
    exact: ClassVar[bool] = True

    follower: str
    leader: str

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        owners = {flag: name for name, flag in search.flags.items()}
        for leader, follower in _equal_pairs(search, list(owners)):
            yield cls(owners[follower], owners[leader], support=len(search.table))

    @property
    def inputs(self) -> list[str]:
        return [flag_of(self.leader)]

    @property
    def outputs(self) -> list[str]:
        return [flag_of(self.follower)]

    @property
    def sentence(self) -> str:
        return f"{self.follower!r} is missing exactly where {self.leader!r} is."

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        return draw.field(flag_of(self.leader)).values

    def is_certain(self, table: Table) -> bool:
        return False

    def violations(self, table: Table) -> Array:
        broken: Array = table.field(self.follower).missing != table.field(self.leader).missing
        return broken


def _lengths_of_one_axis(search: RuleSearch) -> Iterator[tuple[str, str]]:
    """Pairs of length fields that are equal because their columns share a named axis, as in a list of records."""
    firsts: dict[tuple[int, str], str] = {}
    table = search.recording.table
    for name, column in search.recording.sample.spec.items():
        for place, axis in enumerate(column.shape):
            if isinstance(axis, str) and (length := axis_name(name, column, place)) in search.scalars:
                first = firsts.setdefault((place, axis), length)
                if first != length and np.array_equal(table.field(first).values, table.field(length).values):
                    yield first, length


def _equal_pairs(search: RuleSearch, names: list[str]) -> Iterator[tuple[str, str]]:
    """Pairs of an original and its copy. The outcome is preferred as the original, and next a part such as a length."""
    entries = search.recording.entries
    originals: dict[int, str] = {}
    for name in sorted(names, key=lambda name: (name != search.recording.outcome, entries[name].place != "part")):
        hashes = _value_hashes(search.table.field(name))
        original = originals.setdefault(hashing.key(hashes.tobytes()), name)
        if original != name and len(hashes) - np.unique(hashes, return_counts=True)[1].max() >= _LEAST_UNUSUAL_ROWS:
            yield original, name


def _value_hashes(field: Field) -> Array:
    """A hash for each row. Numbers of different types hash alike if they are equal."""
    values, kind = field.values, field.column.dtype.kind
    if not field.single:
        return column_hashes(values, np.int64 if kind in "iu" else None)
    if field.is_text:
        hashes = np.array([hash(text) for text in values], np.int64)
    elif kind in "mM":
        hashes = values.astype(f"{kind}8[us]").view(np.int64)
    elif kind in "iu" and np.abs(values.astype(np.float64)).max() > 2**53:
        hashes = values.astype(np.int64)
    else:
        hashes = row_hashes(values.astype(np.complex128 if kind == "c" else np.float64)).view(np.int64)
    return np.where(field.missing, -1, hashes)
