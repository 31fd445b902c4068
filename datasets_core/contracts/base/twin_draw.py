"""`TwinDraw`: the `Draw` that makes each field, from its rules, its step in the row model and its kind."""

from __future__ import annotations

from typing import TypeVar

import numpy as np

from ...schema.blocks import Array
from ...schema.spec import Column
from .draw import Draw, groups_of
from .field import Field, flag_of
from .kind import Scalar
from .memory_limits import check_memory
from .row_model import RowModel
from .table_model import TableModel

T = TypeVar("T")


class TwinDraw(Draw):
    def __init__(self, model: TableModel, row_model: RowModel, seed: int, split: str, indices: Array) -> None:
        super().__init__(model.kinds, seed, split, indices)
        self._model, self._row_model = model, row_model

    @property
    def groups(self) -> Array | None:
        outcome = self._model.outcome
        if outcome is None or not self._has(outcome):
            return None
        return self.once("groups", lambda: groups_of(self, outcome))

    def column(self, name: str) -> Column:
        return self._model.entries[name].column

    def missing(self, name: str) -> Array:
        flags = [flag_of(name)] if flag_of(name) in self.kinds else self._model.entries[name].missing_flags
        # All fields without missing values share one mask.
        missing: Array = self.once("none missing", lambda: np.zeros(len(self), bool))
        for flag in filter(self._has, flags):
            missing = missing | self.field(flag).values
        return missing

    def is_in_a_rule(self, name: str) -> bool:
        return any(name in rule.inputs + rule.outputs for rule in self._model.rules)

    def decode(self, name: str, codes: Array) -> Array:
        kind = self._model.kinds[name]
        if not isinstance(kind, Scalar):
            raise TypeError(f"{name!r} is not a single number, category or time")
        return kind.decode(codes, name, self.column(name), self)

    def shared(self, model: type[T]) -> T:
        if (part := self._row_model.shared(model)) is None:
            raise ValueError(f"a step follows the {model.__name__.lower()} of the row model, which has none")
        return part

    def field(self, name: str) -> Field:
        if name not in self.fields:
            self.fields[name] = self._make(name)
        return self.fields[name]

    def _has(self, name: str) -> bool:
        """Whether these rows have a field. A draw of entities lacks those of their children."""
        return True

    def _make(self, name: str) -> Field:
        kind, column, missing = self._model.kinds[name], self.column(name), self.missing(name)
        rules = self._model.rules_of(name)
        if rules and rules[0].replaces:
            return Field(name, column, rules[0].enforce(name, None, self), missing)
        if isinstance(kind, Scalar):
            codes = self._draw_codes(name)
            field = Field(name, column, self.decode(name, codes), missing)
            if not rules:
                codes = np.where(missing, np.nan, codes) if missing.any() else codes
                self._memo["codes", name] = np.asarray(codes, np.float64)
        else:
            check_memory(name, len(self), kind.bytes_per_row(name, column, self))
            field = Field(name, column, kind.generate(name, column, self), missing)
        for rule in rules:
            field = Field(name, column, rule.enforce(name, field, self), missing)
        return field

    def _draw_codes(self, name: str) -> Array:
        codes = self._row_model.steps[name].codes(name, self)
        if self.plant:
            self.unplanted_codes[name], codes = codes, self.plant(name, codes, self)
        if self.forced is not None and name == self._model.outcome:
            codes = np.where(np.isnan(self.forced), codes, self.forced)
        return codes
