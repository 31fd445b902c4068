"""The likelihood-ratio test (G-test) of two proportions."""

from __future__ import annotations

import math


def log_likelihood_ratio_of_shares(share: float, rows: float, recorded: float, recorded_rows: float) -> float:
    """The log-likelihood ratio of two shares against one. Chance exceeds `x` with a probability below 2 exp(-x)."""
    pooled = (share * rows + recorded * recorded_rows) / (rows + recorded_rows)
    return rows * _divergence(share, pooled) + recorded_rows * _divergence(recorded, pooled)


def _divergence(share: float, from_share: float) -> float:
    """The Kullback-Leibler divergence of two Bernoulli distributions."""
    pairs = ((share, from_share), (1 - share, 1 - from_share))
    return sum(one * math.log(one / other) for one, other in pairs if one > 0 and other > 0)
