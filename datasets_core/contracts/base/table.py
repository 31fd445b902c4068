"""`Table`: some rows as fields, real or drawn, and the numbers that the row model sees of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from ...schema.blocks import Array
from .column_model import ColumnModel, QuantityModel, ScalarModel
from .field import Field, flag_of

T = TypeVar("T")


class Table:
    def __init__(self, fields: dict[str, Field], kinds: Mapping[str, ColumnModel], rows: int) -> None:
        self.fields, self.kinds, self.rows = fields, kinds, rows
        self._memo: dict[object, Any] = {}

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
        return self.once(("codes", name), lambda: self.scalar(name).encode(self.field(name)))

    def amounts(self, name: str) -> Array:
        """`QuantityModel.amounts` of a field, shape (rows,), and NaN where it has no value."""
        field = self.field(name)
        return self.once(("amounts", name), lambda: np.where(field.missing, np.nan, self.quantity(name).amounts(field)))

    def scores(self, name: str) -> Array:
        """A field's normal scores, shape (rows,)."""
        return self.once(("scores", name), lambda: self.scalar(name).scale.scores(self.codes(name)))

    def standardised(self, name: str) -> Array:
        """A field's codes as standard deviations from their mean, shape (rows,)."""
        return self.once(("standardised", name), lambda: self.scalar(name).scale.standardised(self.codes(name)))

    def levels(self, name: str) -> Array:
        """A field's codes as a few numbered bins, shape (rows,). See `Scale.levels`."""
        return self.once(("levels", name), lambda: self.scalar(name).scale.levels(self.codes(name)))

    def once(self, key: object, compute: Callable[[], T]) -> T:
        """`compute()`, called only once for these rows."""
        if key not in self._memo:
            self._memo[key] = compute()
        result: T = self._memo[key]
        return result

    def take(self, which: Array | slice) -> Table:
        """Some of the rows, with the codes that they have among all: a nameless category is coded by its rank."""
        fields = {name: field.take(which) for name, field in self.fields.items()}
        taken = Table(fields, self.kinds, len(np.arange(self.rows)[which]))
        for name in fields:
            if isinstance(self.kinds[name], ScalarModel):
                taken._memo["codes", name] = self.codes(name)[which]
        return taken

    def add(self, field: Field) -> None:
        """Add a field that a contract describes, with those of its parts that it describes too."""
        self.fields[field.name] = field
        if flag_of(field.name) in self.kinds:
            self.add(Field.numbers(flag_of(field.name), field.missing))
        for part in self.kinds[field.name].parts(field):
            self.add(part)
