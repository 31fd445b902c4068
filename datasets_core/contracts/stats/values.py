"""The values of an array column taken together, whatever their position: one histogram, and the share of NaN."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from msgspec import Struct

from ...randomness import hashing
from ...randomness.letters import letters
from ...schema.blocks import Array
from .grid import from_numbers
from .knots import Knots, fit_knots, rounded
from .subsampling import subsample

_MOST_VALUES = 400_000
_NOT_FINITE = ("nan", "inf", "-inf")


class Values(Struct, frozen=True, omit_defaults=True):
    knots: Knots
    #: The shares of "nan", "inf" and "-inf".
    not_finite: dict[str, float] = {}

    @classmethod
    def fit(cls, numbers: Array, rows: int, min_rows: int, owners: Array | None = None) -> Values:
        """`numbers` holds the `as_numbers` of `rows` rows. Thresholds count `owners`, the entity of each."""
        numbers = subsample(numbers.ravel(), _MOST_VALUES)
        owners = None if owners is None else subsample(owners, _MOST_VALUES)[np.isfinite(numbers)]
        finite = numbers[np.isfinite(numbers)].astype(np.float64)
        found = (np.isnan(numbers), numbers == np.inf, numbers == -np.inf)
        shares = {
            name: float(f"{each.mean():.3g}") for name, each in zip(_NOT_FINITE, found, strict=True) if each.any()
        }
        # One row may repeat a value many times, so with fewer rows than `min_rows` no value counts as common.
        least = min_rows if rows >= min_rows else len(finite) + 1
        return cls(fit_knots(finite, bool((finite % 1 == 0).all()), least, 96, 256, owners), shares)

    @classmethod
    def fit_rows(cls, numbers: Array, min_rows: int) -> Values:
        """As `fit`, where the first axis counts rows. A value is common only if enough rows hold it, however often."""
        rows = numbers.reshape(len(numbers), -1)
        if rows.size > _MOST_VALUES:
            places = hashing.mix(np.arange(len(rows) * (_MOST_VALUES // len(rows) or 1))) % np.uint64(rows.shape[1])
            rows = np.take_along_axis(rows, places.astype(np.intp).reshape(len(rows), -1), axis=1)
        rows = np.sort(rows.astype(np.float64), axis=1)
        if limits := shared_range(rows, min_rows):
            finite, first = np.isfinite(rows), np.diff(rows, axis=1, prepend=np.nan) != 0
            values, holders = np.unique(rows[first & finite], return_counts=True)
            repeated = np.unique(rows[~first & finite])
            rare = np.isin(rows, np.intersect1d(repeated, values[holders < min_rows]))
            step = round_step(*limits, whole=bool((values % 1 == 0).all()))
            rows = np.where(finite, np.where(rare, np.rint(rows / step) * step, rows).clip(*limits), rows)
        return cls.fit(rows, len(rows), min_rows)

    def literals(self, dtype: np.dtype[Any]) -> list[object]:
        """The frequent numbers or dates. Of text, only the lengths are held."""
        if dtype.kind in "SU":
            return []
        frequent = self.knots.frequent
        return [*map(str, from_numbers(np.array(frequent, np.float64), dtype))] if dtype.kind in "mM" else [*frequent]

    def finished(self, numbers: Array, dtype: np.dtype[Any], key: int, indices: Array) -> Array:
        """Numbers of shape (rows, values) as `dtype`, with NaN and infinity put in. Text is letters that long."""
        if self.not_finite:
            unit, start = hashing.unit(key, indices, numbers.shape[1]), 0.0
            numbers = numbers.astype(np.float64)
            for name, share in sorted(self.not_finite.items()):
                numbers[(start <= unit) & (unit < start + share)] = float(name)
                start += share
        if dtype.kind in "SU":
            return letters(key, indices, numbers.astype(np.int64).clip(0, dtype.itemsize), dtype.kind).astype(dtype)
        return from_numbers(numbers.reshape(len(indices), -1, 2) if dtype.kind == "c" else numbers, dtype)


def shared_range(numbers: Array, min_rows: int) -> tuple[float, float] | None:
    """The least and the greatest value that `min_rows` rows reach, rounded unless that many hold it exactly.

    None if fewer rows have a finite value.
    """
    rows = numbers.reshape(len(numbers), -1)
    rows = np.where(np.isfinite(rows), rows, np.nan) if rows.dtype.kind == "f" else rows
    lows, highs = (np.sort(each.reduce(rows, axis=1).astype(np.float64)) for each in (np.fmin, np.fmax))
    lows, highs = lows[np.isfinite(lows)], highs[np.isfinite(highs)]
    if len(lows) < min_rows:
        return None
    low, high = sorted([float(lows[min_rows - 1]), float(highs[-min_rows])])
    step = round_step(low, high, whole=bool((lows % 1 == 0).all() and (highs % 1 == 0).all()))
    inner_low = low if (lows == low).sum() >= min_rows else rounded(low, step, direction=1)
    inner_high = high if (highs == high).sum() >= min_rows else rounded(high, step, direction=-1)
    return min(inner_low, inner_high), inner_high


def round_step(low: float, high: float, whole: bool) -> float:
    """A power of ten that cuts the range into 100 to 1,000 steps."""
    step = 10.0 ** math.floor(math.log10((high - low) / 100 or abs(high) / 100 or 1))
    return max(step, 1) if whole else step
