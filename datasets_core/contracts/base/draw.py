"""`Draw`: some rows of a twin, as kinds, rules and steps see them. `twin_draw.py` makes the fields."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TypeVar

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from ...schema.spec import Column
from .column_model import ColumnModel
from .field import axis_name
from .table import Table

T = TypeVar("T")


class Draw(Table):
    """Each field is made when it is first asked for.

    All randomness is a hash of the seed, the split, a field's name and a row's entry in `indices`.
    """

    def __init__(self, kinds: Mapping[str, ColumnModel], seed: int, split: str, indices: Array) -> None:
        super().__init__({}, kinds, len(indices))
        self.split, self.indices, self._seed = split, indices, seed
        self._row_keys = hashing.mix(indices, hashing.key(seed, split))
        #: The rows' own numbers. A row that is drawn again has another entry in `indices`, but keeps its place.
        self.places = indices
        #: Where the rows stand in the twin. That is not their place if it is sorted, or leaves out repeated keys.
        self.positions = indices
        #: Codes that the outcome must have, and NaN where it is free, shape (rows,).
        self.forced: Array | None = None
        #: Given a field's name, its drawn codes and this draw: the codes with the corner cases. See `Planting`.
        self.plant: Callable[[str, Array, Draw], Array] | None = None
        #: The rows that get none, shape (rows,), and each field's codes as they were before.
        self.plain: Array | None = None
        self.unplanted_codes: dict[str, Array] = {}
        #: By the name of a parent: the number of the entity that each row belongs to, shape (rows,).
        self.entity_numbers: dict[str, Array] = {}
        #: Whether `unit` gives evenly spaced values, so that few rows show a distribution well. Only for fitting.
        self.stratified = False

    @property
    def is_training_split(self) -> bool:
        return self.split.rpartition("/")[2] == "train"

    @property
    def groups(self) -> Array | None:
        """`Recording.groups`, for these rows."""
        raise NotImplementedError

    @property
    def periods(self) -> Array:
        """In a panel: each row's time, counted from 0, shape (rows,)."""
        raise NotImplementedError

    def key(self, name: str, stream: str = "") -> int:
        return hashing.key(self._seed, self.split, name, stream)

    def key_of_all_splits(self, name: str, stream: str = "") -> int:
        """For what the training and the test split must agree on."""
        return hashing.key(self._seed, name, stream)

    def unit(self, name: str, stream: str = "") -> Array:
        """Uniform random values strictly between 0 and 1, shape (rows,)."""
        unit = _as_unit(hashing.mix(self._row_keys, _stream_key(name, stream)))
        if self.stratified:
            unit[np.argsort(unit)] = (np.arange(len(self)) + 0.5) / len(self)
        return unit

    def units(self, name: str, count: int, stream: str = "") -> Array:
        """Uniform random values, shape (rows, count). The first are the same whatever the count."""
        return hashing.unit(self.key(name, stream), self.indices, count)

    def unit_by_value(self, name: str, stream: str, key: str) -> Array:
        """As `unit`, but the same for all rows, in any split, that have the same value of the field `key`."""
        codes = self.codes(key) + 0.0
        by_value = _as_unit(hashing.mix(hashing.mix(codes.view(np.uint64)), self.key_of_all_splits(name, stream)))
        return np.where(np.isnan(codes), self.unit(name, stream), by_value)

    def column(self, name: str) -> Column:
        """A field's recorded shape and type."""
        raise NotImplementedError

    def missing(self, name: str) -> Array:
        """A mask of the rows in which a field has no value."""
        raise NotImplementedError

    def is_in_a_rule(self, name: str) -> bool:
        """Whether changing a field's drawn values could break a rule."""
        raise NotImplementedError

    def decode(self, name: str, codes: Array) -> Array:
        """`Scalar.decode` by the kind of a single value."""
        raise NotImplementedError

    def shared(self, model: type[T]) -> T:
        """The part of the row model that the steps of several fields have in common, by its class."""
        raise NotImplementedError

    def shapes(self, name: str) -> Array:
        """Each row's shape, as an array of shape (rows, axes), for a kind whose parts include its `axis_lengths`."""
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


#: A target is cut into this many equally common groups, which stand in for classes.
TARGET_GROUPS = 8


def groups_of(table: Table, outcome: str) -> Array:
    """Each row's class, or the group of its target, shape (rows,). -1 where it has none."""
    kind, codes = table.scalar(outcome), table.codes(outcome)
    groups = codes if kind.unordered else (kind.scale.histogram.rank(codes) * TARGET_GROUPS).clip(0, TARGET_GROUPS - 1)
    return np.where(np.isnan(codes), -1, groups).astype(np.int64)


@lru_cache(maxsize=4096)
def _stream_key(name: str, stream: str) -> int:
    return hashing.key(name, stream)


def _as_unit(words: Array) -> Array:
    return ((words >> np.uint64(12)).astype(np.float64) + 0.5) * 2.0**-52
