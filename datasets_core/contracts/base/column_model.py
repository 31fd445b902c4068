"""`ColumnModel`: what a fitted kind can say about values without seeing any other column.

A `Table` needs no more of a kind than this. `kind.py` adds fitting and generating, which do see the other columns.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import ClassVar

import numpy as np
from msgspec import Struct

from ...schema.blocks import Array
from ...schema.spec import Column
from ..stats.histogram import Histogram
from ..stats.knots import Knots
from ..stats.limits import Range
from ..stats.scale import Scale
from .baseline import FieldBaseline
from .field import Field
from .violations import Violation


class ColumnModel(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True, tag_field="kind"):
    """Subclass `Kind`, not this."""

    #: The fields that people read. They stand at the top of the file, so they are few and round.
    reviewed: ClassVar[tuple[str, ...]] = ()
    #: Those of them that may be edited there, and the lists that may be added to. Loading refuses any other change.
    editable: ClassVar[tuple[str, ...]] = ("allowed",)
    extendable: ClassVar[tuple[str, ...]] = ("values",)

    def parts(self, field: Field) -> list[Field]:
        """Single values that describe each row, such as its length, named as in `tokens[length]`.

        Each gets a kind of its own and joins the rules and the row model. `Kind.generate` asks the draw for them.
        """
        return []

    @property
    def bytes_held(self) -> int:
        """The memory that a twin keeps for the kind, where a number in the file decides that."""
        return 0

    def widened(self, name: str, column: Column, size: int) -> Column:
        """The column of a twin of `size` rows, where its values need more room than the recorded ones."""
        return column

    def features(self, field: Field) -> Array | None:
        """What a quick model learns from, shape (rows, features). Computed alike for real rows and a twin's."""
        return None

    def summaries(self, field: Field) -> dict[str, Array]:
        """Numbers whose distributions a check compares, shape (rows,), under titles such as "brightness"."""
        return {}

    def violations(self, field: Field) -> dict[Violation, Array]:
        """Masks of the rows that break what held for every recorded one, shape (rows,)."""
        return {}

    def soft_violations(self, field: Field) -> dict[Violation, Array]:
        """As `violations`, for what sound data does now and then. A check allows as many as chance explains."""
        return {}

    def rates(self) -> dict[str, float]:
        """The shares of the recorded rows that do something, under a `Violation`'s words. Checks allow as many."""
        return {}

    def invariants(self) -> dict[str, object]:
        """For `compare`: what any rows of the same data would show alike, under words that complete "has the ..."."""
        return {}

    def literals(self, column: Column) -> list[object]:
        """Every word, number and date of the data that the kind holds exactly. The report lists them."""
        return []

    def gains_from_text(self) -> bool:
        """Whether the twin has stand-ins where `text_values=True` would give it real text."""
        return False

    def weakness(self) -> str | None:
        """What a twin of this column loses and what to try, if that is reason to distrust it."""
        return None


class ScalarModel(ColumnModel):
    """A single value, which the row model draws as a code: one number that follows `distribution`."""

    #: Whether the codes only name things, so that their order means nothing.
    unordered: ClassVar[bool] = False

    @property
    def distribution(self) -> Knots:
        raise NotImplementedError

    @cached_property
    def scale(self) -> Scale:
        return Scale(self.distribution.histogram)

    def histogram_of_the_rest(self, common: int) -> Histogram:
        """The distribution of the rows that have none of the `common` most common codes."""
        known: dict[int, Histogram] = self.__dict__.setdefault("rests", {})
        if common not in known:
            known[common] = self.distribution.without(self.scale.common[:common]).histogram
        return known[common]

    def encode(self, field: Field) -> Array:
        """float64 codes, shape (rows,). NaN where a row has no value or one that this kind cannot place."""
        raise NotImplementedError


class QuantityModel(ScalarModel):
    """A single value that can be compared with others, and added to them."""

    @property
    def family(self) -> str:
        """Only quantities of one family are compared: "number", "time" or "duration"."""
        raise NotImplementedError

    @property
    def least_change(self) -> float:
        """The step between amounts, or 0 if they have none."""
        raise NotImplementedError

    def amounts(self, field: Field) -> Array:
        """float64 values, in a unit that the whole family shares: microseconds, unless they are numbers."""
        raise NotImplementedError

    def from_amounts(self, amounts: Array, column: Column) -> Array:
        """The nearest values that lie on the step."""
        raise NotImplementedError

    def amounts_at(self, codes: Array) -> Array:
        """The amounts that codes stand for."""
        raise NotImplementedError

    def format_amount(self, amount: float) -> str:
        """An amount, as a finding gives it."""
        raise NotImplementedError

    def literal(self, amount: float) -> object:
        """An amount, as `literals` lists it."""
        return amount

    def format_code(self, code: float) -> str:
        return self.format_amount(float(self.amounts_at(np.array([code], np.float64))[0]))

    @property
    def is_moving(self) -> bool:
        """Whether later data is expected to have later values."""
        return self.family == "time"

    @property
    def limits(self) -> Range:
        """The least and the greatest amount that a check accepts in any row. None is no limit."""
        return None, None

    @property
    def is_whole(self) -> bool:
        """Whether it is a number, and no recorded one had a fraction."""
        return False

    @property
    def infinite_share(self) -> float:
        """Of the recorded values."""
        return 0.0

    def adopt(self, baseline: FieldBaseline) -> None:
        """Once recording has measured the field's extent: take over any part of it that people may edit."""

    def usual_range(self, baseline: FieldBaseline) -> tuple[float, float]:
        """The amounts beyond which a check accepts only as many rows as chance explains."""
        return (baseline.extent.low, baseline.extent.high) if baseline.extent else (-np.inf, np.inf)

    def beyond_limits(self, amounts: Array, rounding: float = 0.0) -> dict[Violation, Array]:
        """The `violations` of the limits. An amount may miss one by the part `rounding` of it, and NaN breaks none."""
        (low, high), found = self.limits, {}
        if low is not None:
            below = Violation("below_limit", f"is below its limit of {self.format_amount(low)}")
            found[below] = amounts < low - rounding * abs(low)
        if high is not None:
            above = Violation("above_limit", f"is above its limit of {self.format_amount(high)}")
            found[above] = amounts > high + rounding * abs(high)
        return found


def literals_at(kind: ColumnModel, codes: Iterable[float | None]) -> list[object]:
    """The numbers or dates that codes stand for. Nothing for a category, which lists all its values itself."""
    if not isinstance(kind, QuantityModel):
        return []
    amounts = kind.amounts_at(np.array([code for code in codes if code is not None], np.float64))
    return list(map(kind.literal, amounts.tolist()))
