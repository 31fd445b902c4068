"""Whether chance explains a difference: a likelihood-ratio test of two shares, and a z-test of two correlations.

Both give a score that is about minus the logarithm of a p-value, so one threshold serves for all tests.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...schema.blocks import Array
from ..base.messages import percent

#: The share of checks of unchanged data that may find something, however many columns there are.
FALSE_ALARMS = 0.01
#: A fact that held in this many rows is taken for certain, where its sort seldom has exceptions.
ROWS_FOR_CERTAINTY = 1000
#: The tests of one distribution: its two ends, its commonest value, its missing values, and a scan that counts as four.
TESTS_PER_DISTRIBUTION = 8
# A share may move by this much, or by a third of itself if that is less, however many rows show it.
_LEAST_CHANGE, _LEAST_PART = 0.015, 1 / 3
# A share whose bounds are closer than this is given as one figure.
_AS_GOOD_AS_EXACT = 0.002
_GRID = np.linspace(0, 1, 4001)


class Shares(NamedTuple):
    """Some shares of rows, each known within bounds: a contract stores no count of rare values, or between knots."""

    #: Shape (shares,), or single numbers.
    least: float | Array
    most: float | Array
    #: The rows that they were measured in.
    rows: float
    #: How far each may be off besides chance: since the twin is, or since the file says so.
    slack: float = 0.0
    #: The share of those rows that are of a sort which the other side lacks. They may have been any of them.
    lost: float = 0.0

    @staticmethod
    def exactly(shares: float | Array, rows: float, slack: float = 0.0) -> Shares:
        return Shares(shares, shares, rows, slack)


class Bound(NamedTuple):
    """The end of a share's bounds that lies nearest to the share that it is compared with."""

    value: float
    #: "at least ", "at most ", or nothing if the share is known exactly.
    qualifier: str

    def __str__(self) -> str:
        return self.qualifier + percent(self.value)


class Interval(NamedTuple):
    low: float
    high: float

    def __str__(self) -> str:
        return f"{percent(self.low)} to {percent(self.high)}" if self.low else f"up to {percent(self.high)}"


class ShareChange(NamedTuple):
    """The largest significant change among some shares."""

    position: int
    recorded: Bound
    found: Bound
    #: The shares that would not have been significant.
    accepted: Interval
    #: The positions of all shares that have changed significantly.
    significant: tuple[int, ...]

    @property
    def size(self) -> float:
        return abs(self.found.value - self.recorded.value)


def bonferroni_threshold(distributions: int) -> float:
    """The score that any one test needs, if so many distributions are compared."""
    return math.log(TESTS_PER_DISTRIBUTION * max(distributions, 1) / FALSE_ALARMS)


def log_likelihood_ratio(recorded: Shares, found: Shares) -> Array:
    """Of two binomial shares against one pooled share, shape (shares,). This is half the statistic of a G-test.

    It compares the nearest bounds, less the changes that are allowed anyway. So it never overstates a difference.
    """
    before, now = _nearest(recorded, found)
    leeway = recorded.slack + found.slack + np.minimum(_LEAST_CHANGE, _LEAST_PART * np.minimum(before, 1 - before))
    odds_of_loss = recorded.lost / max(1 - recorded.lost, 1e-9)
    now = now - np.clip(now - before, -leeway - odds_of_loss * (1 - before), leeway + odds_of_loss * before)
    pooled = (now * found.rows + before * recorded.rows) / max(found.rows + recorded.rows, 1e-9)
    return np.asarray(found.rows * _kl_divergence(now, pooled) + recorded.rows * _kl_divergence(before, pooled))


def largest_change(
    recorded: Shares, found: Shares, threshold: float | Array, rises_only: bool = False
) -> ShareChange | None:
    """Among the shares whose log-likelihood ratio passes `threshold`, which may have shape (shares,)."""
    before, now = _nearest(recorded, found)
    is_significant = log_likelihood_ratio(recorded, found) > threshold
    if rises_only:
        is_significant &= now > before
    if not is_significant.any():
        return None
    old_widths, new_widths = (np.broadcast_to(each.most - each.least, now.shape) for each in (recorded, found))
    # Of equally large changes, one that is known exactly reads best.
    sizes = np.abs(now - before) - 1e-9 * (old_widths + new_widths)
    position = int(np.where(is_significant, sizes, -1).argmax())
    was, has_risen = float(before[position]), bool(now[position] > before[position])
    grid = np.union1d(_GRID, was)
    scores = log_likelihood_ratio(recorded._replace(least=was, most=was), found._replace(least=grid, most=grid))
    accepted = grid[scores <= np.broadcast_to(threshold, now.shape)[position]]
    return ShareChange(
        position,
        _bound(was, old_widths[position], not has_risen),
        _bound(float(now[position]), new_widths[position], has_risen),
        Interval(float(accepted[0]), float(accepted[-1])),
        tuple(np.flatnonzero(is_significant).tolist()),
    )


def correlation_drop(found: float, rows: float, recorded: float, recorded_rows: float) -> float:
    """Minus the logarithm of a one-sided p-value. A correlation's standard error is at most 1 / sqrt(rows)."""
    if min(rows, recorded_rows) < 2 or found >= recorded:
        return 0.0
    z_score = (recorded - found) / math.sqrt(1 / rows + 1 / recorded_rows)
    return -math.log(max(math.erfc(z_score / math.sqrt(2)) / 2, 1e-300))


def _nearest(recorded: Shares, found: Shares) -> tuple[Array, Array]:
    """The recorded and the found shares, within their bounds, that differ least."""
    now = np.atleast_1d(np.clip(recorded.most, found.least, found.most))
    return np.clip(now, recorded.least, recorded.most).clip(0, 1), now.clip(0, 1)


def _bound(value: float, width: float, is_the_larger: bool) -> Bound:
    if width < _AS_GOOD_AS_EXACT:
        return Bound(value, "")
    return Bound(value, "at least " if is_the_larger else "at most ")


def _kl_divergence(share: Array, from_share: Array) -> Array:
    """The Kullback-Leibler divergence of two Bernoulli distributions."""
    total = np.zeros(np.broadcast(share, from_share).shape)
    for one, other in ((share, from_share), (1 - share, 1 - from_share)):
        total += one * np.log(np.maximum(one, 1e-300) / np.maximum(other, 1e-300))
    return total
