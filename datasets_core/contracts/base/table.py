"""`Table`: some rows as fields, real or drawn, and the numbers that the row model sees of them."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import numpy as np

from ...schema.blocks import Array
from .column_model import ColumnModel, QuantityModel, ScalarModel
from .field import Field, flag_of

T = TypeVar("T")

# Enough for all encodings of an ordinary table. Those of thousands of columns would take ten times the table's room.
_MOST_ENCODINGS_KEPT = 512


class Table:
    def __init__(self, fields: dict[str, Field], kinds: Mapping[str, ColumnModel], rows: int) -> None:
        self.fields, self.kinds, self.rows = fields, kinds, rows
        self._memo: dict[object, Any] = {}
        self._encodings: OrderedDict[tuple[str, str], Array] = OrderedDict()

    def __len__(self) -> int:
        return self.rows

    def field(self, name: str) -> Field:
        return self.fields[name]

    def scalar(self, name: str) -> ScalarModel:
        kind = self.kinds[name]
        if not isinstance(kind, ScalarModel):
            raise TypeError(f"{name!r} is not a single number, category or time")
        return kind

    def quantity(self, name: str) -> QuantityModel:
        kind = self.kinds[name]
        if not isinstance(kind, QuantityModel):
            raise TypeError(f"{name!r} is not a number or a time")
        return kind

    def codes(self, name: str) -> Array:
        """`ScalarModel.encode` of a field, shape (rows,)."""
        cached = self._encoding if self._codes_follow_from_values(name) else self.once
        return cached(("codes", name), lambda: self.scalar(name).encode(self.field(name)))

    def amounts(self, name: str) -> Array:
        """`QuantityModel.amounts` of a field, shape (rows,), and NaN where it has no value."""
        field = self.field(name)
        return self._encoding(
            ("amounts", name), lambda: np.where(field.missing, np.nan, self.quantity(name).amounts(field))
        )

    def scores(self, name: str) -> Array:
        """A field's normal scores, shape (rows,)."""
        return self._encoding(("scores", name), lambda: self.scalar(name).scale.scores(self.codes(name)))

    def standardised(self, name: str) -> Array:
        """A field's codes as standard deviations from their mean, shape (rows,)."""
        return self._encoding(("standardised", name), lambda: self.scalar(name).scale.standardised(self.codes(name)))

    def levels(self, name: str) -> Array:
        """A field's codes as a few numbered bins, shape (rows,). See `Scale.levels`."""
        return self._encoding(("levels", name), lambda: self.scalar(name).scale.levels(self.codes(name)))

    def once(self, key: object, compute: Callable[[], T]) -> T:
        """`compute()`, called only once for these rows."""
        if key not in self._memo:
            self._memo[key] = compute()
        result: T = self._memo[key]
        return result

    def _encoding(self, key: tuple[str, str], compute: Callable[[], Array]) -> Array:
        """As `once`, but only the latest results are kept."""
        if (found := self._encodings.get(key)) is None:
            found = self._encodings[key] = compute()
            if len(self._encodings) > _MOST_ENCODINGS_KEPT:
                self._encodings.popitem(last=False)
        return found

    def _codes_follow_from_values(self, name: str) -> bool:
        """Row by row. A category's depend on the other rows, and a draw has those from which it made its values."""
        return isinstance(self.kinds[name], QuantityModel) and ("codes", name) not in self._memo

    def take(self, which: Array | slice, names: Iterable[str] | None = None) -> Table:
        """Some of the rows, with the codes that they have among all: a nameless category is coded by its rank.

        With `names`, of those fields only.
        """
        fields = {name: self.fields[name].take(which) for name in (self.fields if names is None else names)}
        taken = Table(fields, self.kinds, len(np.arange(self.rows)[which]))
        for name in fields:
            if isinstance(self.kinds[name], ScalarModel) and not self._codes_follow_from_values(name):
                taken._memo["codes", name] = self.codes(name)[which]
        return taken

    def add(self, field: Field) -> None:
        """Add a field that a contract describes, with those of its parts that it describes too."""
        self.fields[field.name] = field
        if flag_of(field.name) in self.kinds:
            self.add(Field.numbers(flag_of(field.name), field.missing))
        for part in self.kinds[field.name].parts(field):
            self.add(part)
