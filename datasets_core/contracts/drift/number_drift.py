"""Distributions of numbers and times, and of the summaries by which a kind describes each image, signal or text."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...schema.blocks import Array
from ..base.baseline import Extent
from ..base.findings import Finding
from ..base.kind import Quantity, is_number
from ..base.profile import DatasetProfile, Entry
from ..stats.histogram import Histogram
from .cdf import Cdf
from .comparison import Comparison
from .significance import Shares

# No value counts as stuck before it has this share of the rows.
_LEAST_STUCK = 0.02
# A key can be seen to be stuck if fewer rows than this ever shared one.
_LEAST_SHARED = 5
# Numbers that differ by the first part of themselves differ by rounding alone. A float32 is exact to the second.
_ROUNDING, _FLOAT32_PRECISION = 1e-6, 1e-7
# Times move on, but one that lies this many recorded spans, and years, before the first is a placeholder such as 1970.
_SPANS_BACK = 10
# In the microseconds of `Quantity.amounts`.
_SECOND, _YEAR = 10**6, 365 * 86_400 * 10**6
_PLACEHOLDERS, _ROWS_TO_KNOW_A_SIGN = np.array([-9999.0, -999, -99, -9, -1]), 30
# A tail of small whole numbers reaches 0 before -1. So many rows at -1 with none at 0 are no tail.
_ROWS_OF_A_LEAP = 4
# A unit is suspected if these quantiles of enough values have all grown or shrunk by the factor or more.
_QUANTILES, _LEAST_FACTOR, _VALUES_FOR_A_FACTOR = np.array([0.4, 0.65, 0.9]), 1.5, 10
# They must agree on it to within this ratio, times this power of the factor: the larger it is, the less that matters.
_ALIKE, _ALIKE_POWER = 1.25, 0.1


def of_quantity(comparison: Comparison, entry: Entry) -> Finding | None:
    kind, baseline = entry.kind, comparison.profile.baseline.of_field(entry.name)
    if not isinstance(kind, Quantity) or not (extent := baseline.extent) or not (amounts := comparison.amounts(entry)):
        return None
    slack = entry.slack + comparison.profile.corners.planted_values(entry.name, comparison.size)
    recorded = _Recorded(comparison, entry, kind.scale.histogram, extent, kind.format_amount, slack)
    low, high = kind.usual_range(baseline)
    if kind.family == "time" and kind.is_moving:
        found = recorded.out_of_range(amounts, low - _SPANS_BACK * max(high - low, _YEAR), math.inf)
        # Rows of one day may well share their date, but not their second. A histogram does not show seconds.
        can_stick = comparison.has_rows and kind.least_change <= _SECOND
        return found or (recorded.stuck(amounts) if can_stick else None)
    codes = comparison.codes(entry)
    in_codes = replace(recorded, spell=kind.format_code)
    if kind.is_moving:
        found = recorded.out_of_range(amounts, min(low, 0), math.inf)
        can_stick = extent.largest_tie < _LEAST_SHARED and not recorded.histogram.masses.any()
        return found or (in_codes.stuck(codes) if codes and can_stick else None)
    in_amounts = replace(recorded, to_amounts=kind.amounts_at)
    return (
        _placeholders(recorded, amounts, low)
        or recorded.out_of_range(amounts, low, high)
        or (in_codes.moved(codes) if codes else in_amounts.moved(amounts))
        or _infinite(recorded, kind.infinite_share)
    )


def of_summaries(comparison: Comparison, entry: Entry) -> Finding | None:
    """Rows pass if they are like the real ones, or like the twin's. Rows unlike any recorded one say most."""
    extents = comparison.profile.baseline.of_field(entry.name).summaries
    out_of_range: dict[str, Finding] = {}
    moved: dict[str, Finding] = {}
    for title, cdf in comparison.summaries(entry).items() if extents else ():
        if title in extents and title in entry.summaries:
            extent, summary = extents[title], entry.summaries[title]
            real = _Recorded(comparison, entry, summary.real.histogram, extent, "{:.4g}".format)
            if found := real.out_of_range(cdf, extent.low, extent.high):
                out_of_range[title] = found
            elif (found := real.moved(cdf)) and replace(real, histogram=summary.twin.histogram).moved(cdf):
                moved[title] = found
    if not out_of_range and not moved:
        return None
    (title, found), *others = (out_of_range | moved).items()
    found = replace(found, code=f"summary_{found.code}", summary=title)
    return found.with_remark("other_summaries", titles=[each for each, _ in others]) if others else found


def with_unit_hint(found: Finding, comparison: Comparison, entry: Entry) -> Finding:
    """The finding, with a remark if all values of a number seem to have been multiplied alike."""
    kind = entry.kind
    if not is_number(kind):
        return found
    recorded, amounts = stored_amounts(comparison.profile, entry), comparison.amounts(entry)
    if not recorded or not amounts or amounts.count < _VALUES_FOR_A_FACTOR:
        return found
    before, now = recorded.quantiles(_QUANTILES), amounts.quantiles(_QUANTILES)
    if before[0] == before[-1] or not (before * now > 0).all():
        return found
    powers = np.log(now / before)
    power = float(np.median(powers))
    are_alike = np.abs(powers - power).max() <= math.log(_ALIKE) + _ALIKE_POWER * abs(power)
    if not are_alike or not math.log(_LEAST_FACTOR) <= abs(power) < math.log(1e300):
        return found
    digits = 1 if abs(power) > math.log(500) else 2
    medians = [kind.format_amount(float(f"{each.quantiles(np.array([0.5]))[0]:.3g}")) for each in (recorded, amounts)]
    return found.with_remark(
        "unit", factor=float(f"{math.exp(power):.{digits}g}"), recorded=medians[0], found=medians[1]
    )


def stored_amounts(profile: DatasetProfile, entry: Entry) -> Cdf | None:
    """What a contract knows of the distribution of a quantity."""
    kind, extent = entry.kind, profile.baseline.of_field(entry.name).extent
    if not isinstance(kind, Quantity) or extent is None:
        return None
    return stored_cdf(profile, kind.scale.histogram, extent, kind.amounts_at)


def stored_cdf(
    profile: DatasetProfile, histogram: Histogram, extent: Extent, to_amounts: Callable[[Array], Array] | None = None
) -> Cdf:
    """With `to_amounts` its knots are amounts, which may have been float32 in one recording and not in another."""
    knots, precision = (to_amounts(histogram.values), _FLOAT32_PRECISION) if to_amounts else (None, 0.0)
    cdf = Cdf.of_histogram(histogram, (extent.low, extent.high), extent.present * profile.sampled, knots)
    return replace(cdf, precision=precision)


def largest_tie(histogram: Histogram, numbers: Array) -> int:
    """`Extent.largest_tie` of some numbers, shape (rows,)."""
    values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    return int(counts[~np.isin(values, histogram.values[histogram.masses > 0])].max(initial=0))


@dataclass
class _Recorded:
    """A recorded distribution, and the three ways in which another can depart from it."""

    comparison: Comparison
    entry: Entry
    histogram: Histogram
    extent: Extent
    #: Formats a number on the scale of the other distribution.
    spell: Callable[[float], str]
    slack: float = 0.0
    #: Converts the histogram's knots to that scale, if it is not their own.
    to_amounts: Callable[[Array], Array] | None = None

    @property
    def count(self) -> float:
        return self.extent.present * self.comparison.profile.sampled

    @property
    def cdf(self) -> Cdf:
        cdf = stored_cdf(self.comparison.profile, self.histogram, self.extent, self.to_amounts)
        # The extent may be on another scale than the knots, and `out_of_range` tests it.
        return replace(cdf, knots=np.r_[-np.inf, cdf.knots[1:-1], np.inf], slack=self.slack)

    def out_of_range(self, found: Cdf, low: float, high: float) -> Finding | None:
        """Too many values beyond the range that held all recorded ones."""
        size = max((abs(end) for end in (low, high) if math.isfinite(end)), default=0.0)
        margin = _ROUNDING * min(size, high - low or math.inf)
        for side, end, limit in (("below", low, low - margin), ("above", high, high + margin)):
            if not math.isfinite(limit) or not np.any((beyond := found.beyond(limit, side)).least):
                continue
            if change := self.comparison.test(self.entry, Shares.exactly(0.0, self.count), beyond):
                rows = found.numbers < limit if side == "below" else found.numbers > limit
                offending = self.comparison.offending(rows, change.found.value * found.count)
                return self.comparison.finding("out_of_range", self.entry, offending, side=side, end=self.spell(end))
        return None

    def moved(self, found: Cdf) -> Finding | None:
        """A stuck value shifts the distribution too. It is taken for the cause if it explains half of the shift."""
        stuck, shifted = self.stuck(found), self._shifted(found)
        if not (stuck and shifted):
            return stuck or shifted
        rise, masses = stuck.values["change"].size, self.histogram.masses
        # A recorded spike that is gone has only moved, along with all other values.
        vacated = masses[found.mass(self.cdf.knots[1:-1]).most == 0].max(initial=0)
        return shifted if 2 * rise <= shifted.values["change"].size or 2 * vacated > rise else stuck

    def stuck(self, found: Cdf) -> Finding | None:
        """One value that far more rows have than did before."""
        is_common = found.least[1::2] - found.most[::2] >= max(_LEAST_STUCK, 1.5 / found.count)
        if not len(values := found.knots[is_common]):
            return None
        shares, cdf = found.mass(values), self.cdf
        # Only a knot has a count, and no other value had more rows than the largest tie.
        listed = np.isclose(values[:, None], cdf.knots[1:-1], rtol=cdf.precision, atol=0) @ self.histogram.masses
        recorded = Shares(listed, np.maximum(listed, self.extent.largest_tie / self.count), self.count, self.slack)
        # Any of the values that could have such a share might have been the one.
        penalty = -np.log(np.maximum(shares.least, _LEAST_STUCK))
        if not (change := self.comparison.test(self.entry, recorded, shares, penalty=penalty, rises_only=True)):
            return None
        value = values[change.position]
        offending = self.comparison.offending(found.numbers == value, change.found.value * found.count)
        return self.comparison.finding("stuck_value", self.entry, offending, value=self.spell(value), change=change)

    def _shifted(self, found: Cdf) -> Finding | None:
        """The share of the values up to some knot has moved. This is a scan like that of Kolmogorov and Smirnov."""
        recorded = self.cdf
        # Between the recorded knots, only the knots of another histogram can show more.
        knots = recorded.knots[1:-1] if self.comparison.has_rows else np.union1d(recorded.knots, found.knots)
        points = knots[np.isfinite(knots)].repeat(2)
        inclusive = np.arange(len(points)) % 2 == 1
        change = self.comparison.test(self.entry, *(each.cumulative(points, inclusive) for each in (recorded, found)))
        if not change:
            return None
        relation, value = "at most" if inclusive[change.position] else "below", self.spell(points[change.position])
        return self.comparison.finding("shift", self.entry, relation=relation, value=value, change=change)


def _placeholders(recorded: _Recorded, found: Cdf, low: float) -> Finding | None:
    """Even one row with exactly -1 or -999 is no chance, unless the values are small whole numbers near zero."""
    entry, kind = recorded.entry, recorded.entry.kind
    if not is_number(kind) or low < 0 or recorded.count < _ROWS_TO_KNOW_A_SIGN or entry.effective_ratio < 1:
        return None
    counts = np.rint(found.mass(_PLACEHOLDERS).least * found.count)
    has_other_negatives = np.any(found.beyond(0, "below").least * found.count > counts.sum() + 0.5)
    is_a_small_count = kind.is_whole and low < 5 and recorded.extent.high < 1000
    leaps_over_zero = counts.sum() >= _ROWS_OF_A_LEAP and not np.any(found.mass(np.zeros(1)).least)
    if not counts.any() or has_other_negatives or (is_a_small_count and not leaps_over_zero):
        return None
    offending = recorded.comparison.offending(np.isin(found.numbers, _PLACEHOLDERS), counts.sum())
    placeholders = " or ".join(map(kind.format_amount, _PLACEHOLDERS[counts > 0].tolist()))
    return recorded.comparison.finding(
        "placeholder", entry, offending, placeholders=placeholders, low=kind.format_amount(low)
    )


def _infinite(recorded: _Recorded, share: float) -> Finding | None:
    comparison, entry = recorded.comparison, recorded.entry
    if not (rows := comparison.infinite(entry)) or not rows.total:
        return None
    before, now = Shares.exactly(share, recorded.count), Shares.exactly(rows.total / rows.among, rows.among)
    change = comparison.test(entry, before, now, rises_only=True)
    return comparison.finding("infinite_share", entry, rows, change=change) if change else None
