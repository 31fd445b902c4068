"""Numbers and times, and the numbers by which a kind sums up each picture, signal or text."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ....schema.blocks import Array
from ...base.baseline import FieldBaseline
from ...base.findings import Finding
from ...base.kind import Quantity
from ...base.profile import Entry
from ...tabular.kinds.number import Number, spelt
from ...tabular.kinds.time import SECOND
from .batch import Batch, percent
from .distributions import Departure, Spread

# A unit is suspected if three quantiles have all grown or shrunk by this factor or more, and alike to this part.
_QUANTILES, _LEAST_FACTOR, _ALIKE = np.array([0.4, 0.65, 0.9]), 1.5, 0.25
# Times move on, but one that lies this many recorded spans, and years, before the first is a placeholder such as 1970.
_SPANS_BACK, _YEAR = 10, 365 * 86_400 * SECOND
_PLACEHOLDERS, _ROWS_TO_KNOW_A_SIGN = (-1, -9, -99, -999, -9999), 30
# A tail of small whole numbers reaches 0 before -1. So many rows at -1 with none at 0 are no tail.
_ROWS_OF_A_LEAP = 4
# A key or a timestamp can be seen to be stuck if fewer rows than this ever shared one.
_LEAST_SHARED = 5
_TITLES_NAMED = 3


def usual_range(kind: Number, marks: FieldBaseline) -> tuple[float, float]:
    """The file's, stretched to any limit that was edited."""
    low, high = kind.usual or (-np.inf, np.inf)
    (least, greatest), (recorded_least, recorded_greatest) = kind.allowed, marks.allowed
    if least != recorded_least:
        low = -np.inf if least is None else min(low, least)
    if greatest != recorded_greatest:
        high = np.inf if greatest is None else max(high, greatest)
    return low, high


def excused(batch: Batch, entry: Entry, kind: Number) -> Array:
    """The rows beyond the recorded range, where an edit has widened that."""
    marks, amounts = batch.profile.baseline.marks(entry.name), batch.table.amounts(entry.name)
    if marks.extent is None:
        return np.zeros(len(batch), bool)
    low, high = usual_range(kind, marks)
    rows: Array = ((low <= amounts) & (amounts < marks.extent.low)) | (
        (marks.extent.high < amounts) & (amounts <= high)
    )
    return rows


def finding(batch: Batch, entry: Entry, kind: Quantity) -> Finding | None:
    marks, counted = batch.profile.baseline.marks(entry.name), batch.counted(entry.name)
    if marks.extent is None:
        return None
    codes, amounts = (np.where(counted, each(entry.name), np.nan) for each in (batch.table.codes, batch.table.amounts))
    amounts[np.isinf(amounts)] = np.nan
    spread = Spread(batch, entry, kind.scale.histogram, marks.extent, kind.format_code, entry.slack)
    low, high = usual_range(kind, marks) if isinstance(kind, Number) else (marks.extent.low, marks.extent.high)
    if kind.family == "time":
        found = spread.strays(amounts, low - _SPANS_BACK * max(high - low, _YEAR), np.inf, kind.spelt)
        # Rows of one day may well share their date, but not their second.
        if not found and kind.least_change <= SECOND:
            found = replace(spread, spell=kind.spelt).stuck(amounts)
    elif kind.is_moving:
        found = spread.strays(amounts, min(low, 0), np.inf, kind.spelt)
        if not found and marks.extent.pile < _LEAST_SHARED and not spread.histogram.masses.any():
            found = spread.stuck(codes)
    else:
        found = _placeholders(spread, kind, amounts, low) or spread.strays(amounts, low, high, kind.spelt)
        found = found or _moved(spread, codes) or _infinite(spread, kind)
    if found is None:
        return None
    words = found.words if found.rows is not None else f"is distributed differently: it {found.words}"
    return batch.finding(entry.name, words, None if found.rows is None else batch.rows(found.rows))


def of_summaries(batch: Batch, entry: Entry) -> Finding | None:
    """Rows pass if they are like the real ones, or like the twin's. Rows unlike any recorded one say most."""
    extents = batch.profile.baseline.marks(entry.name).summaries
    strays: dict[str, Departure] = {}
    shifts: dict[str, Departure] = {}
    for title, numbers in entry.kind.summaries(batch.table.field(entry.name)).items() if extents else ():
        if title in extents and title in entry.summaries:
            extent, summary = extents[title], entry.summaries[title]
            numbers = np.where(np.isfinite(numbers), numbers, np.nan)
            real, twin = (Spread(batch, entry, each.histogram, extent, _short) for each in (summary.real, summary.twin))
            if found := real.strays(numbers, extent.low, extent.high, _short):
                strays[title] = found
            elif (found := _moved(real, numbers)) and _moved(twin, numbers):
                shifts[title] = found
    if not strays and not shifts:
        return None
    title, found = next(iter((strays or shifts).items()))
    words = f"is distributed differently: its {title} {found.words.replace('of its values', 'of the rows')}"
    if others := [each for each in [*strays, *shifts] if each != title]:
        words += f" Also changed: {', '.join(others[:_TITLES_NAMED])}{' and more' if others[_TITLES_NAMED:] else ''}."
    return batch.finding(entry.name, words, None if found.rows is None else batch.rows(found.rows), title)


def hint_at_a_unit(batch: Batch, entry: Entry) -> str:
    """A sentence to add to a finding, if all values seem to have been multiplied alike."""
    kind = entry.kind
    if not isinstance(kind, Number):
        return ""
    amounts = batch.table.amounts(entry.name)
    amounts, recorded = amounts[np.isfinite(amounts)], kind.amounts_at(kind.scale.histogram.quantile(_QUANTILES))
    if len(amounts) < 10 or not recorded.all() or recorded[0] == recorded[-1]:
        return ""
    factors = np.quantile(amounts, _QUANTILES) / recorded
    factor = float(np.median(factors))
    if factor <= 0 or 1 / _LEAST_FACTOR < factor < _LEAST_FACTOR or np.abs(factors / factor - 1).max() > _ALIKE:
        return ""
    return f" Its values are about {spelt(float(f'{factor:.2g}'))} times the recorded ones: has the unit changed?"


def _placeholders(spread: Spread, kind: Quantity, amounts: Array, low: float) -> Departure | None:
    """Even one row with exactly -1 or -999 is no chance, unless the values are small whole numbers near zero."""
    if (
        not isinstance(kind, Number)
        or low < 0
        or spread.rows < _ROWS_TO_KNOW_A_SIGN
        or spread.entry.effective_ratio < 1
    ):
        return None
    is_a_small_count = kind.decimals == 0 and low < 5 and spread.extent.high < 1000
    rows = np.isin(amounts, _PLACEHOLDERS)
    leaps_over_zero = rows.sum() >= _ROWS_OF_A_LEAP and not (amounts == 0).any()
    if (is_a_small_count and not leaps_over_zero) or not rows.any() or (amounts[~rows] < 0).any():
        return None
    values = " or ".join(map(spelt, np.unique(amounts[rows]).tolist()))
    return Departure(f"is {values} in {spread.batch.rows(rows)}, but its usual range starts at {spelt(low)}.", rows)


def _moved(spread: Spread, numbers: Array) -> Departure | None:
    """A stuck value is the cause only if the other rows are as they were."""
    stuck, shifted = spread.stuck(numbers), spread.shifted(numbers)
    if stuck and shifted and stuck.rows is not None:
        rest = numbers[~stuck.rows]
        is_rare = not spread.histogram.masses[spread.histogram.values == numbers[stuck.rows][0]].any()
        if is_rare or len(rest) < len(numbers) / 2 or not spread.shifted(rest):
            return stuck
    return shifted or stuck


def _infinite(spread: Spread, kind: Quantity) -> Departure | None:
    """Infinity where the recording had none is an offence. This is where it had some."""
    batch, entry = spread.batch, spread.entry
    if not isinstance(kind, Number) or not any(kind.infinite) or not (rows := int(batch.counted(entry.name).sum())):
        return None
    infinite, worth = np.isinf(batch.table.amounts(entry.name)), entry.independent(rows)
    share = batch.share(entry, sum(kind.infinite), spread.rows)
    if share.rise(infinite.sum() / rows, worth) <= batch.needed:
        return None
    return Departure(
        f"is infinite in {percent(infinite.sum() / rows)} of its values, {batch.limits(share, worth)}", infinite
    )


def _short(number: float) -> str:
    return f"{number:.4g}"
