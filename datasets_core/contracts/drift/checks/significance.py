"""What chance explains, and how one rate of false alarms is shared out among all the tests of a check.

Every test measures its *evidence*: chance alone gives a value above `x` about once in `exp(x)` times, or less often.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ....schema.blocks import Array

#: The share of checks of unchanged data that may find something, however many columns there are.
FALSE_ALARMS = 0.01
#: A fact that held in this many rows is taken for certain, where its sort seldom has exceptions.
ROWS_FOR_CERTAINTY = 1000
# The tests of one distribution: its two ends, its commonest value, its gaps, and a scan that counts as four.
_TESTS_PER_SUBJECT = 8
# A share may move by this much, or by a third of itself if that is less, however many rows show it.
_LEAST_CHANGE, _LEAST_PART = 0.015, 1 / 3
_GRID = np.linspace(0, 1, 4001)


def evidence_needed(subjects: int) -> float:
    """For a finding about any one of so many distributions, rules and links. This is Bonferroni's correction."""
    return math.log(_TESTS_PER_SUBJECT * max(subjects, 1) / FALSE_ALARMS)


class Share(NamedTuple):
    """A recorded share of rows, or an array of them."""

    value: float | Array
    #: The independent rows that it was measured in.
    rows: float
    #: How far it may move besides: since the twin does, or since the file says so.
    slack: float = 0.0
    #: The share of the recorded rows that are of a sort which the data lacks. They may have been any of them.
    lost: float = 0.0

    def evidence(self, found: float | Array, rows: float) -> Array:
        """That the share `found` in `rows` other rows is not this one: the log-likelihood ratio of two shares."""
        recorded = np.clip(self.value, 0.0, 1.0)
        leeway = self.slack + np.minimum(_LEAST_CHANGE, _LEAST_PART * np.minimum(recorded, 1 - recorded))
        odds = self.lost / max(1 - self.lost, 1e-9)
        moved = found - np.clip(found - recorded, -leeway - odds * (1 - recorded), leeway + odds * recorded)
        pooled = (moved * rows + recorded * self.rows) / max(rows + self.rows, 1e-9)
        return np.asarray(rows * _divergence(moved, pooled) + self.rows * _divergence(recorded, pooled))

    def rise(self, found: float, rows: float) -> float:
        """The evidence, if the share has grown."""
        return float(self.evidence(found, rows)) if found > self.value else 0.0

    def accepted(self, rows: float, needed: float) -> tuple[float, float]:
        """The least and the greatest share in `rows` rows whose evidence is not more than `needed`."""
        grid = np.union1d(_GRID, np.clip(self.value, 0.0, 1.0))
        within = grid[self.evidence(grid, rows) <= needed]
        return float(within[0]), float(within[-1])


def weakening(found: float, rows: float, recorded: float, recorded_rows: float) -> float:
    """The evidence that a correlation has fallen. Its standard error is at most one over the root of the rows."""
    if min(rows, recorded_rows) < 2 or found >= recorded:
        return 0.0
    errors = (recorded - found) / math.sqrt(1 / rows + 1 / recorded_rows)
    return -math.log(max(math.erfc(errors / math.sqrt(2)) / 2, 1e-300))


def _divergence(share: Array, from_share: Array) -> Array:
    total = np.zeros(np.broadcast(share, from_share).shape)
    for one, other in ((share, from_share), (1 - share, 1 - from_share)):
        total += one * np.log(np.maximum(one, 1e-300) / np.maximum(other, 1e-300))
    return total
