"""`Draw`: some rows of a twin. Each field is made when it is first asked for."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from ...randomness import hashing
from ...randomness.permutation import permute
from ...schema.blocks import Array
from ...schema.spec import Column
from .field import Field, flag_of
from .kind import Scalar, axis_name
from .memory_limits import check_memory
from .parent import Parent, child_of, is_within
from .table import Table

if TYPE_CHECKING:
    from .profile import DatasetProfile


class Draw(Table):
    """All randomness is a hash of the seed, the split, a field's name and a row's entry in `indices`."""

    def __init__(
        self, profile: DatasetProfile, seed: int, split: str, indices: Array, parent: Parent | None = None
    ) -> None:
        """With a `parent`, the rows are its entities, and only its own fields and its ancestors' can be asked for."""
        super().__init__({}, profile.kinds, len(indices))
        self.parent = parent
        self.profile, self.split, self.indices, self._seed = profile, split, indices, seed
        self._row_keys = hashing.mix(indices, hashing.key(seed, split))
        #: The rows' own numbers. A row that is drawn again has another entry in `indices`, but keeps its place.
        self.places = indices
        #: Codes that the outcome must have, and NaN where it is free.
        self.forced: Array | None = None
        #: `entities`, by the parent's name.
        self.entity_numbers: dict[str, Array] = {}

    @property
    def is_training_split(self) -> bool:
        return self.split.rpartition("/")[2] == "train"

    @property
    def groups(self) -> Array | None:
        """`Recording.groups`, for these rows."""
        outcome = self.profile.outcome
        return (
            None if outcome is None or not self._has(outcome) else self.once("groups", lambda: groups_of(self, outcome))
        )

    def key(self, name: str, stream: str = "") -> int:
        return hashing.key(self._seed, self.split, name, stream)

    def key_of_all_splits(self, name: str, stream: str = "") -> int:
        """For what the training and the test split must agree on."""
        return hashing.key(self._seed, name, stream)

    def unit(self, name: str, stream: str = "") -> Array:
        """One value for each row, strictly between 0 and 1."""
        return _as_unit(hashing.mix(self._row_keys, _stream_key(name, stream)))

    def units(self, name: str, count: int, stream: str = "") -> Array:
        """`count` such values for each row. The first are the same whatever the count."""
        return hashing.unit(self.key(name, stream), self.indices, count)

    def unit_by_value(self, name: str, stream: str, key: str) -> Array:
        """As `unit`, but the same for all rows, in any split, that have the same value of the field `key`."""
        codes = self.codes(key) + 0.0
        by_value = _as_unit(hashing.mix(hashing.mix(codes.view(np.uint64)), self.key_of_all_splits(name, stream)))
        return np.where(np.isnan(codes), self.unit(name, stream), by_value)

    def column(self, name: str) -> Column:
        return self.profile.entries[name].column

    def gaps(self, name: str) -> Array:
        """Where a field has no value."""
        gaps = np.zeros(len(self), bool)
        for flag in [flag_of(name)] if flag_of(name) in self.kinds else self.profile.entries[name].gaps_of:
            gaps |= self._has(flag) and self.field(flag).values
        return gaps

    def shapes(self, name: str) -> Array:
        """Each row's shape, for a kind whose parts include its `axis_lengths`."""
        column = self.column(name)
        lengths = [
            np.full(len(self), length) if isinstance(length, int) else self.field(axis_name(name, column, axis)).values
            for axis, length in enumerate(column.shape)
        ]
        shapes: Array = np.stack(lengths, axis=1).astype(np.int64).clip(0)
        return shapes

    def largest(self, part: str) -> float:
        """The greatest value that these rows have in a part such as a length, and 1 if there is no such part."""
        return float(np.nan_to_num(self.field(part).values).max(initial=1)) if part in self.kinds else 1.0

    def field(self, name: str) -> Field:
        if name not in self.fields:
            self.fields[name] = self._make(name)
        return self.fields[name]

    def entities(self, parent: Parent) -> Array:
        """The number of the entity that each row belongs to."""
        if parent.name not in self.entity_numbers:
            children = self._of_entities(child_of(parent, self.profile.joint.parents))
            self.entity_numbers[parent.name] = parent.entities(
                children.places, children.indices, children.key(parent.name)
            )
        return self.entity_numbers[parent.name]

    def _of_entities(self, parent: Parent | None) -> Draw:
        """For each of these rows, its entity's."""
        if parent is None or parent is self.parent:
            return self
        split = "train" if parent.closed else self.split
        return self.once(parent.name, lambda: _Entities(self.profile, self._seed, split, self.entities(parent), parent))

    def _has(self, name: str) -> bool:
        return is_within(self.parent, self.profile.parent_of.get(name), self.profile.joint.parents)

    def _make(self, name: str) -> Field:
        kind, column, gaps = self.kinds[name], self.column(name), self.gaps(name)
        if (owner := self._of_entities(self.profile.parent_of.get(name))) is not self:
            return Field(name, column, owner.field(name).values, gaps)
        rules = self.profile.rules_of(name)
        if rules and rules[0].replaces:
            return Field(name, column, rules[0].enforce(name, None, self), gaps)
        if not isinstance(kind, Scalar):
            check_memory(name, len(self), kind.bytes_per_row(name, column, self))
            field = Field(name, column, kind.generate(name, column, self), gaps)
        else:
            step = self.profile.joint.steps[name]
            codes = step.codes(name, self)
            if not getattr(step, "echo", None):
                codes = kind.dequantize(codes, lambda: step.unit(name, self, "polish"))
            if self.forced is not None and name == self.profile.outcome:
                codes = np.where(np.isnan(self.forced), codes, self.forced)
            field = Field(name, column, kind.decode(codes, name, column, self), gaps)
            if not rules:
                self._memo["codes", name] = np.where(gaps, np.nan, codes)
        for rule in rules:
            field = Field(name, column, rule.enforce(name, field, self), gaps)
        return field


class _Entities(Draw):
    """A Latin hypercube sample: even a dozen entities have the recorded shares of each attribute."""

    def unit(self, name: str, stream: str = "") -> Array:
        assert self.parent is not None
        count, key = self.parent.count, self.key(name, stream)
        blocks, places = np.divmod(self.indices, count)
        turns = (hashing.mix(blocks, key) % np.uint64(count)).astype(np.int64)
        unit: Array = (permute((places + turns) % count, count, key) + super().unit(name, stream)) / count
        return unit.clip(max=1 - 2.0**-53)


class Trial(Draw):
    """A draw whose `unit` values are spread evenly, so that few rows show a distribution well."""

    def __init__(self, profile: DatasetProfile, rows: int, parent: Parent | None = None) -> None:
        super().__init__(profile, 0, "trial", np.arange(rows), parent)

    def unit(self, name: str, stream: str = "") -> Array:
        even = np.empty(len(self))
        even[np.argsort(super().unit(name, stream))] = (np.arange(len(self)) + 0.5) / len(self)
        return even


#: A target is cut into this many equally common groups, which stand in for classes.
TARGET_GROUPS = 8


def groups_of(table: Table, outcome: str) -> Array:
    """Each row's class, or the group of its target. -1 where it has none."""
    kind, codes = table.scalar(outcome), table.codes(outcome)
    groups = codes if kind.unordered else (kind.scale.histogram.rank(codes) * TARGET_GROUPS).clip(0, TARGET_GROUPS - 1)
    return np.where(np.isnan(codes), -1, groups).astype(np.int64)


@lru_cache(maxsize=4096)
def _stream_key(name: str, stream: str) -> int:
    return hashing.key(name, stream)


def _as_unit(words: Array) -> Array:
    return ((words >> np.uint64(12)).astype(np.float64) + 0.5) * 2.0**-52
