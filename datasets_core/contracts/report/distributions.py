"""Recorded, twin and new values side by side: as a histogram, or as the shares of named values."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Mapping

import numpy as np

from ...schema.blocks import Array
from ..stats.histogram import Histogram
from .views import Bins, Origin, Share, Shares

_BINS, _EVEN_VALUES = 40, 4000
# Of a few values all are named, and of more only the most common.
_FEW_VALUES, _VALUES_NAMED = 10, 7
# The axis leaves out this share of rows at each end, or a heavy tail would squeeze all others into one bin.
_TAIL = 0.005
# Numbers that differ by a smaller share of their size cannot be cut into bins as float64.
_FINEST = 1e-13


def values_like(histogram: Histogram, count: int = _EVEN_VALUES) -> Array:
    """Values spread exactly as the histogram says, so that it can be counted as rows are."""
    return histogram.quantile((np.arange(count) + 0.5) / count)


def spelt(numbers: Array) -> list[str]:
    """With the fewest digits that keep them apart."""
    for digits in range(4, 17):
        texts = [
            f"{each:,.0f}" if 1e4 <= abs(each) < 1e8 and not each % 1 else f"{each:.{digits}g}" for each in numbers
        ]
        if len(set(texts)) == len(texts):
            break
    return texts


def bins_of(
    title: str, values: Mapping[Origin, Array], spell: Callable[[Array], list[str]] = spelt, step: float = 0.0
) -> Bins:
    """`step` is the distance between the values that the recorded ones can take, if they have one."""
    # This leaves room for the width of the axis.
    largest = np.finfo(np.float64).max / 1e3
    finite = {origin: each[np.isfinite(each)].astype(np.float64) for origin, each in values.items()}
    finite = {origin: each.clip(-largest, largest) for origin, each in finite.items() if len(each)}
    ends = np.array([np.quantile(each, [_TAIL, 1 - _TAIL], method="nearest") for each in finite.values()] or [0.0])
    low, high = float(ends.min()), float(ends.max())
    whole = max(-low, high) < 2**50 and not any((each % 1).any() for each in finite.values())
    step = step or float(whole)
    if step > _FINEST * max(-low, high):
        # Each bin holds equally many steps, or a flat distribution would look jagged.
        anchor = float(finite.get("recorded", [low])[0])
        start = anchor + (round((low - anchor) / step) - 0.5) * step
        width = step * _round_up((high - start) / step / _BINS)
        edges = start + width * np.arange(math.floor((high - start) / width) + 2)
    else:
        margin = 0.0 if high - low > _FINEST * abs(high) else abs(high) / 10 or 1.0
        edges = np.linspace(low - margin, high + margin, _BINS * 3 // 4)
    shares = {
        origin: np.histogram(each.clip(edges[0], edges[-1]), edges)[0] / len(each) for origin, each in finite.items()
    }
    return Bins(title, edges, shares, whole, spell)


def _round_up(steps: float) -> int:
    """The first of 1, 2, 5, 10, 20 and so on that is no less. Real values heap on such numbers."""
    power: int = 10 ** max(math.floor(math.log10(steps or 1)), 0)
    return next(each * power for each in (1, 2, 5, 10) if each * power >= steps)


def shares_of(title: str, counts: Mapping[Origin, Mapping[str | None, float]]) -> Shares:
    """The most common values of any origin. Those counted under None have no name."""
    totals = {origin: total for origin, each in counts.items() if (total := sum(each.values()))}
    shares = {
        origin: Counter({name: n / total for name, n in counts[origin].items()}) for origin, total in totals.items()
    }
    names = [name for name in dict.fromkeys(name for each in shares.values() for name in each) if name is not None]
    names.sort(key=lambda name: -max(each[name] for each in shares.values()))
    # A value that only new data has is what the reader looks for, however rare it is.
    unknown = [name for name in names if name not in counts["recorded"] and name in counts.get("new", ())]
    shown = dict.fromkeys(names if len(names) <= _FEW_VALUES else names[:_VALUES_NAMED] + unknown[:3])
    lines = [Share(name, {origin: each[name] for origin, each in shares.items()}) for name in shown]
    rest: dict[Origin, float] = {
        origin: sum(share for name, share in each.items() if name not in shown) for origin, each in shares.items()
    }
    return Shares(title, [*lines, Share("all others", rest, False)] if any(rest.values()) else lines)
