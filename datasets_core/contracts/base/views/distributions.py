"""Recorded, twin and new values side by side: as a histogram, or as bars for named values."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Mapping

import numpy as np

from ....schema.blocks import Array
from ...stats.histogram import Histogram
from .types import Bar, BarsView, HistogramView, Origin

_MOST_STEPPED_BINS, _CONTINUOUS_BINS, _QUANTILES = 40, 29, 4000
# Of a few values all get a bar. Of more, the most common do, and some that only new data has.
_FEW_VALUES, _COMMON_VALUES, _NEW_VALUES = 10, 7, 3
# The axis leaves out this share of rows at each end, or a heavy tail would squeeze all others into one bin.
_TAIL = 0.005
# Numbers that differ by a smaller share of their size cannot be cut into bins as float64.
_FINEST = 1e-13
# Values are clipped to this, so that the width of the axis does not overflow.
_LARGEST = np.finfo(np.float64).max / 1e3


def even_quantiles(histogram: Histogram, count: int = _QUANTILES) -> Array:
    """Values spread exactly as the histogram says, so that it can be counted as rows are. Shape (count,)."""
    return histogram.quantile((np.arange(count) + 0.5) / count)


def format_numbers(numbers: Array) -> list[str]:
    """With the fewest digits that keep them apart."""
    for digits in range(4, 17):
        texts = [
            f"{each:,.0f}" if 1e4 <= abs(each) < 1e8 and not each % 1 else f"{each:.{digits}g}" for each in numbers
        ]
        if len(set(texts)) == len(texts):
            break
    return texts


def histogram_view(
    values: Mapping[Origin, Array], format_ticks: Callable[[Array], list[str]] = format_numbers, step: float = 0.0
) -> HistogramView:
    """The values of each origin, shape (rows,), in the same bins.

    `step` is the distance between the values that the recorded ones can take, if they have one.
    """
    finite = {origin: each[np.isfinite(each)].astype(np.float64) for origin, each in values.items()}
    finite = {origin: each.clip(-_LARGEST, _LARGEST) for origin, each in finite.items() if len(each)}
    ends = np.array([np.quantile(each, [_TAIL, 1 - _TAIL], method="nearest") for each in finite.values()] or [0.0])
    low, high = float(ends.min()), float(ends.max())
    integer = max(-low, high) < 2**50 and not any((each % 1).any() for each in finite.values())
    step = step or float(integer)
    if step > _FINEST * max(-low, high):
        edges = _stepped_edges(low, high, step, anchor=float(finite.get("recorded", [low])[0]))
    else:
        margin = 0.0 if high - low > _FINEST * abs(high) else abs(high) / 10 or 1.0
        edges = np.linspace(low - margin, high + margin, _CONTINUOUS_BINS + 1)
    shares = {
        origin: np.histogram(each.clip(edges[0], edges[-1]), edges)[0] / len(each) for origin, each in finite.items()
    }
    return HistogramView(edges, shares, integer, format_ticks)


def _stepped_edges(low: float, high: float, step: float, anchor: float) -> Array:
    """Edges halfway between the values `anchor + n * step`.

    Each bin holds equally many steps, or a flat distribution would look jagged.
    """
    start = anchor + (round((low - anchor) / step) - 0.5) * step
    width = step * _round_up((high - start) / step / _MOST_STEPPED_BINS)
    return start + width * np.arange(math.floor((high - start) / width) + 2)


def _round_up(steps: float) -> int:
    """The first of 1, 2, 5, 10, 20 and so on that is no less. Real values heap on such numbers."""
    power: int = 10 ** max(math.floor(math.log10(steps or 1)), 0)
    return next(each * power for each in (1, 2, 5, 10) if each * power >= steps)


def bars_view(counts: Mapping[Origin, Mapping[str | None, float]]) -> BarsView:
    """The most common values of any origin. Those counted under None have no name, and join "all others"."""
    totals = {origin: total for origin, each in counts.items() if (total := sum(each.values()))}
    shares = {
        origin: Counter({name: n / total for name, n in counts[origin].items()}) for origin, total in totals.items()
    }
    names = [name for name in dict.fromkeys(name for each in shares.values() for name in each) if name is not None]
    names.sort(key=lambda name: -max(each[name] for each in shares.values()))
    # A value that only new data has is what the reader looks for, however rare it is.
    only_new = [name for name in names if name not in counts["recorded"] and name in counts.get("new", ())]
    shown = dict.fromkeys(names if len(names) <= _FEW_VALUES else names[:_COMMON_VALUES] + only_new[:_NEW_VALUES])
    bars = [Bar(name, {origin: each[name] for origin, each in shares.items()}) for name in shown]
    rest: dict[Origin, float] = {
        origin: sum(share for name, share in each.items() if name not in shown) for origin, each in shares.items()
    }
    if any(rest.values()):
        bars.append(Bar("all others", rest, is_value=False))
    return BarsView(bars)
