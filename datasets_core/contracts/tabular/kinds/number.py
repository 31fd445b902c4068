"""A number or a boolean: its decimal places, its step and its limits."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta, structs

from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.baseline import FieldBaseline
from ...base.field import Field
from ...base.kind import Kind, Quantity, kinds
from ...base.violations import Violation
from ...stats.counting import first_of_each_entity
from ...stats.grid import from_numbers
from ...stats.knots import Knots, fit_knots
from ...stats.limits import Range, allowed_range

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording

_MOST_DECIMALS = 9
# Whole numbers up to here are exact as float64, with room for a sum.
_EXACT = 2**52
# Ten values share a step of 2 by chance once in 500 times.
_VALUES_FOR_A_STEP = 10
# Sixty values that are not clock times all end in 00 to 59 once in 10^13 times.
_VALUES_FOR_A_CLOCK = 60
# The names of numbers that tell the time, each with the range that its values must have.
_CALENDAR = (
    (r"(^|_)(year|yr)$|(^|_)date(_|$)", 1900, 2200),
    (r"(?<!per)(^|_)(month|quarter|week|day)$", 0, 366),
    (r"(^|_)(date|time|timestamp|ts|at|epoch|created|updated)(_|$)", 1e7, math.inf),
)
_VALUES_OF_A_KEY = 20
_FRACTION = Violation("fraction", "is not a whole number")


@kinds.register
class Number(Quantity, tag="number"):
    """With `decimals`, the code counts steps: the value is `(origin + code * step) / 10**decimals`."""

    priority: ClassVar[int] = 10
    reviewed: ClassVar[tuple[str, ...]] = ("usual", "allowed", "whole", "moves_on", "decimals", "step", "clock")
    editable: ClassVar[tuple[str, ...]] = ("usual", "allowed", "whole", "moves_on")

    knots: Knots
    #: The least and the greatest value that a check accepts in any row. None is no limit.
    allowed: Range
    decimals: Annotated[int, Meta(ge=0, le=_MOST_DECIMALS)] | None = None
    step: Annotated[int, Meta(ge=1)] = 1
    origin: int = 0
    #: Whether values are times of day such as 1745. The code is then the minute of the day.
    clock: bool = False
    #: The shares of minus and plus infinity.
    infinite: tuple[float, float] = (0.0, 0.0)
    #: Round numbers about all recorded values. A check accepts as many rows beyond them as chance explains.
    usual: tuple[float, float] | None = None
    #: Whether a check expects whole numbers.
    whole: bool = False
    #: Whether it is a time or a key, whose distribution a check does not compare.
    moves_on: bool = False

    def __post_init__(self) -> None:
        for key, (low, high) in (("allowed", self.allowed), ("usual", self.usual or (None, None))):
            if low is not None and high is not None and low > high:
                raise ValueError(f'"{key}" must give the least value first, but is [{low:.15g}, {high:.15g}]')

    @classmethod
    def accepts(cls, field: Field) -> bool:
        return field.single and field.column.dtype.kind in "biuf"

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        finite = field.present[np.isfinite(field.present)]
        moves_on = field.name != recording.choice.target and _is_time_or_key(field.name, finite)
        allowed = _allowed_range(field, finite, moves_on or not recording.exchangeable)
        number = cls(Knots([0], [0], [1], True), allowed, _decimals(finite), moves_on=moves_on)
        number.whole = number.decimals == 0 and len(finite) > 0 and finite.dtype.kind != "b"
        if number.decimals is not None and len(finite):
            once_each = first_of_each_entity(field.values, field.entities)
            own = field.take(once_each).present
            number._find_step(own[np.isfinite(own)], recording.min_rows)
        codes = number.encode(field)
        steps, most_exact = recording.detail
        # That a column has missing values is stored anyway, and its twin must have some however few there are.
        is_presence = field.name.endswith(".present") and finite.dtype == bool
        min_rows = 1 if is_presence or field.name in recording.flags.values() else recording.min_rows
        known, whole = np.isfinite(codes), number.decimals is not None
        number.knots = fit_knots(codes[known], whole, min_rows, steps, most_exact, field.entities_of(known))
        if len(finite) < len(field.present):
            below, above = (float(f"{np.mean(field.present == end):.3g}") for end in (-np.inf, np.inf))
            number.infinite = below, above
        return number

    def _find_step(self, finite: Array, min_rows: int) -> None:
        """Sets `step`, `origin` and `clock` from the `finite` values, shape (values,)."""
        units = finite if finite.dtype.kind in "iu" else np.rint(finite * np.float64(10.0 ** (self.decimals or 0)))
        distinct, counts = np.unique(units, return_counts=True)
        whole = [int(each) for each in distinct.tolist()]
        low, span = whole[0], whole[-1] - whole[0]
        if len(whole) >= _VALUES_FOR_A_STEP or np.count_nonzero(counts >= min_rows) >= 3:
            self.step = math.gcd(*(each - low for each in whole))
        if max(-low, whole[-1]) > _EXACT and span < _EXACT:
            coarse = 10 ** len(str(span)) if len(finite) >= min_rows else 10**15
            self.origin = low - low % coarse
        self.origin += (low - self.origin) % self.step
        minutes = self.decimals == 0 and self.step <= 5 and low >= 0 and 1200 <= whole[-1] <= 2400
        if minutes and len(whole) >= _VALUES_FOR_A_CLOCK and all(each % 100 < 60 for each in whole):
            self.clock = not self.origin and 60 % self.step == 100 % self.step == 0

    @property
    def distribution(self) -> Knots:
        return self.knots

    @property
    def family(self) -> str:
        return "number"

    @property
    def least_change(self) -> float:
        return 0.0 if self.decimals is None else self.step / 10.0**self.decimals

    def encode(self, field: Field) -> Array:
        if self.decimals is None:
            codes = field.values.astype(np.float64)
        elif abs(self.origin) > _EXACT and field.values.dtype.kind in "iu":
            codes = (field.values.astype(object) - self.origin).astype(np.float64) / self.step
        else:
            codes = self._steps(self.amounts(field))
        return np.where(field.missing | ~np.isfinite(codes), np.nan, codes)

    def decode(self, codes: Array, name: str, column: Column, draw: Draw) -> Array:
        values = self._values(
            np.nan_to_num(codes, nan=np.nan, posinf=0, neginf=0) if any(self.infinite) else codes, column
        )
        if any(self.infinite):
            unit = draw.unit(name, "infinite")
            values[unit < self.infinite[0]], values[1 - unit < self.infinite[1]] = -np.inf, np.inf
            values[np.isinf(codes)] = codes[np.isinf(codes)]
        return values

    def amounts(self, field: Field) -> Array:
        return field.values.astype(np.float64)

    def from_amounts(self, amounts: Array, column: Column) -> Array:
        return self._values(amounts if self.decimals is None else self._steps(amounts), column)

    def amounts_at(self, codes: Array) -> Array:
        return self._values(codes, Column((), "float64"))

    def format_amount(self, amount: float) -> str:
        return format_amount(amount)

    @property
    def is_moving(self) -> bool:
        return self.moves_on

    @property
    def limits(self) -> Range:
        return self.allowed

    @property
    def is_whole(self) -> bool:
        return self.decimals == 0

    @property
    def infinite_share(self) -> float:
        return sum(self.infinite)

    def adopt(self, baseline: FieldBaseline) -> None:
        self.usual = (baseline.extent.low, baseline.extent.high) if baseline.extent else None
        baseline.allowed = self.allowed

    def usual_range(self, baseline: FieldBaseline) -> tuple[float, float]:
        """The file's, stretched to any limit that was edited."""
        low, high = self.usual or (-np.inf, np.inf)
        (least, greatest), (recorded_least, recorded_greatest) = self.allowed, baseline.allowed
        if least != recorded_least:
            low = -np.inf if least is None else min(low, least)
        if greatest != recorded_greatest:
            high = np.inf if greatest is None else max(high, greatest)
        return low, high

    def reaching(self, ends: Range) -> Number:
        def widened(limits: Range) -> Any:
            pairs = zip((min, max), limits, ends, strict=True)
            return tuple(
                limit if limit is None or end is None else further(limit, end) for further, limit, end in pairs
            )

        return structs.replace(self, allowed=widened(self.allowed), usual=self.usual and widened(self.usual))

    def _steps(self, amounts: Array) -> Array:
        with np.errstate(invalid="ignore", over="ignore"):
            units = amounts // 100 * 60 + amounts % 100 if self.clock else amounts * 10.0 ** (self.decimals or 0)
            steps: Array = np.rint((units - self.origin) / self.step)
        return steps

    def _values(self, codes: Array, column: Column) -> Array:
        if self.decimals is None:
            largest = float(np.finfo(column.dtype).max)
            return codes.clip(-largest, largest).astype(column.dtype)
        if abs(self.origin) > _EXACT and column.dtype.kind in "iu":
            limits = np.iinfo(column.dtype)
            exact = [self.origin + int(code) * self.step for code in codes.tolist()]
            return np.array([min(max(each, limits.min), limits.max) for each in exact], column.dtype)
        units = codes * self.step + self.origin
        if self.clock:
            units = units // 60 * 100 + units % 60
        if column.dtype.kind == "b":
            return units > 0
        return from_numbers(units / 10.0**self.decimals, column.dtype)

    def violations(self, field: Field) -> dict[Violation, Array]:
        amounts = self.amounts(field)
        usable = ~field.missing & np.isfinite(amounts)
        # A limit is stored in its shortest form, which a float32 misses by its own rounding.
        rounding = float(np.finfo(field.column.dtype).eps) if field.column.dtype.kind == "f" else 0.0
        violations = self.beyond_limits(np.where(usable, amounts, np.nan), rounding)
        if not any(self.infinite):
            violations[Violation("infinite", "is infinite")] = np.isinf(amounts)
        return violations

    def soft_violations(self, field: Field) -> dict[Violation, Array]:
        if not self.whole or field.column.dtype.kind != "f":
            return {}
        with np.errstate(invalid="ignore"):
            return {_FRACTION: np.abs(field.values - np.rint(field.values)) > 1e-6}

    def literal(self, amount: float) -> object:
        return int(amount) if self.decimals == 0 else amount

    def literals(self, column: Column) -> list[object]:
        codes = np.array(self.knots.frequent, np.float64)
        values: list[object] = self._values(codes, Column((), "int64" if self.decimals == 0 else "float64")).tolist()
        return values


def _decimals(finite: Array) -> int | None:
    """The fewest decimal places that write every value exactly. None if the values use the type's full precision."""
    if finite.dtype.kind != "f" or not len(finite):
        return 0
    numbers, precision = finite.astype(np.float64), max(float(np.finfo(finite.dtype).eps), 2.0**-52)
    largest = float(np.abs(numbers).max())
    for decimals in range(_MOST_DECIMALS + 1):
        # What the type's own rounding, or a sum's, can move a value by, in units of the last place.
        noise = 4 * precision * largest * 10.0**decimals
        if largest * 10.0**decimals > _EXACT or (decimals and noise > 0.25):
            break
        for rows in (numbers[:64], numbers):
            units = rows * 10.0**decimals
            if np.abs(units - np.rint(units)).max() > min(noise, 0.25 if decimals else 1e-6):
                break
        else:
            return decimals
    return None


def _allowed_range(field: Field, finite: Array, may_grow: bool) -> Range:
    if not len(finite) or finite.dtype.kind == "b":
        return None, None
    ordered = np.sort(finite.astype(np.float64))
    low, high = (field.totals.low, field.totals.high) if field.totals else (ordered[0], ordered[-1])
    return allowed_range(ordered, float(low), float(high), may_grow)


def _is_time_or_key(name: str, finite: Array) -> bool:
    """Whether the name and the values are those of a time or of another table's key."""
    if not len(finite):
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).lower()
    low, high = float(finite.min()), float(finite.max())
    if re.search(r"(^|_)(id|key)$", words):
        return bool((finite % 1 == 0).all()) and len(np.unique(finite)) >= _VALUES_OF_A_KEY
    return any(re.search(named, words) and least <= low <= high <= most for named, least, most in _CALENDAR)


def format_amount(number: float) -> str:
    return f"{number + 0.0:,.15g}" if abs(number) >= 1e4 else f"{number + 0.0:.7g}"
