"""Replacing the trend and seasonality of a smooth series by surrogates. The real ones would tell what each row holds.

The seed comes from the real rows, of which a contract holds too little to compute it again and undo this.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from .decomposition import Decomposition, Harmonic
from .trend_fitting import MOST_PIECES, is_calendar_period, is_mostly_trend

#: A number is smooth if the noise of a single row is less than this share of its deviation.
_SMOOTH_BELOW = 0.04
# A new trend must lie this many of its deviations from the real one. Most draws do, and the furthest is taken if none.
_LEAST_DISTANCE, _MOST_DRAWS = 0.3, 40
# Two trends count as equally steep if the logarithm of the ratio of their total variations is within this.
_AS_STEEP = 0.1
# The logarithms of the factors on a new trend's steps: their deviation, and the range of their slope in time.
_SCATTER, _TILT = 0.35, (0.4, 0.8)
# A trend that correlates this well with that of a smooth number would give it away.
_CORRELATED = 0.9
# In cycles of the strongest harmonic: how far the seasonality is shifted, and how far if it follows the calendar.
_SHIFT, _SHIFT_ON_THE_CALENDAR = (0.25, 0.5), (0.05, 0.08)

_KNOTS = np.linspace(0, 1, MOST_PIECES + 1)


class _Surrogate(NamedTuple):
    """A random change that is applied to every trend alike, so that numbers which moved together still do."""

    #: The phase shift of each frequency in a trend's steps.
    angles: Array
    #: For each piece: the factor of its step.
    speeds: Array

    @classmethod
    def drawn(cls, key: int, number: int) -> _Surrogate:
        angles, scatter, (side, tilt, *_) = hashing.unit(hashing.key(key, number), np.arange(3), MOST_PIECES)
        slope = np.sign(side - 0.5) * np.interp(tilt, [0, 1], _TILT) * np.linspace(-1, 1, MOST_PIECES)
        speeds = np.exp(slope + _SCATTER * hashing.normal_quantile(scatter))
        return cls(2 * np.pi * angles[: (MOST_PIECES - 1) // 2], speeds)

    def applied(self, trend: Array) -> Array:
        """A trend with the same mean and deviation, whose steps are a phase-randomised surrogate of the real ones."""
        steps = np.diff(trend)
        spectrum = np.fft.rfft(steps)
        spectrum[1 : 1 + len(self.angles)] *= np.exp(1j * self.angles)
        shuffled_steps = np.fft.irfft(spectrum, len(steps))
        if (steps >= 0).all() or (steps <= 0).all():
            # What only ever rose, as a running total does, still must. So the real steps come in the new order.
            shuffled_steps = np.sort(steps)[shuffled_steps.argsort().argsort()]
        new = np.cumsum(np.append(0, shuffled_steps * self.speeds))
        changed: Array = trend.mean() + (new - new.mean()) * trend.std() / (new.std() or 1)
        return changed


def is_smooth(residuals: Array) -> bool:
    """Whether a single row has almost no noise. `residuals` are of standardised values, shape (rows,).

    The difference of two neighbours has twice the variance of that noise.
    """
    return bool(np.diff(residuals).std() / np.sqrt(2) < _SMOOTH_BELOW)


def secret_of(values: Array) -> int:
    """A seed that only those can know who have the values."""
    return hashing.key("course", np.ascontiguousarray(values, np.float64).tobytes())


def disguise(
    decompositions: Sequence[Decomposition], smooth: Sequence[Decomposition], key: int, has_a_calendar: bool
) -> list[Decomposition]:
    """Changes the `smooth` decompositions, and those that resemble them, in place. Returns those with a new trend."""
    _shift_seasonality(decompositions, smooth, key, has_a_calendar)
    trends = {each.field: _resampled_trend(each) for each in decompositions if np.ptp(each.trend)}
    own = [trends[each.field] for each in smooth if each.field in trends]
    changed = [
        decomposition
        for decomposition in decompositions
        if decomposition.field in trends
        and any(abs(np.corrcoef(trends[decomposition.field], each)[0, 1]) > _CORRELATED for each in own)
    ]
    if not changed:
        return []

    def score(surrogate: _Surrogate) -> tuple[float, float]:
        """First that it leads far enough from the real trends, and then that it leaves them as steep."""
        pairs = [(surrogate.applied(each), each) for each in own]
        distance = min((new - real).std() / real.std() for new, real in pairs)
        steeper = max(abs(np.log(np.abs(np.diff(new)).sum() / np.abs(np.diff(real)).sum())) for new, real in pairs)
        return min(distance, _LEAST_DISTANCE), -max(steeper, _AS_STEEP)

    surrogate = max((_Surrogate.drawn(key, number) for number in range(_MOST_DRAWS)), key=score)
    for decomposition in changed:
        decomposition.trend = surrogate.applied(trends[decomposition.field]).round(3).tolist()
    return changed


def redistributed(values: Array, key: int) -> Array:
    """As many values over the same range, but distributed otherwise.

    The quantiles of a number that only rises are its values at known rows.
    """
    bounds = np.cumsum(np.append(0, _Surrogate.drawn(key, _MOST_DRAWS).speeds))
    shares = np.interp(np.linspace(0, 1, len(values)), _KNOTS, bounds / bounds[-1])
    return np.interp(shares, np.linspace(0, 1, len(values)), np.sort(values))


def _resampled_trend(decomposition: Decomposition) -> Array:
    return np.interp(_KNOTS, np.linspace(0, 1, len(decomposition.trend)), decomposition.trend)


def _shift_seasonality(
    decompositions: Sequence[Decomposition], smooth: Sequence[Decomposition], key: int, has_a_calendar: bool
) -> None:
    """If a smooth number is mostly seasonal, delays all harmonics by one time, which keeps their shapes and lags."""
    harmonics = [
        harmonic
        for decomposition in smooth
        if not is_mostly_trend(decomposition)
        for harmonic in decomposition.harmonics
    ]
    if not harmonics:
        return
    period = max(harmonics, key=lambda harmonic: harmonic.cosine**2 + harmonic.sine**2).period
    ((side, far),) = hashing.unit(hashing.key(key, "waves"), np.arange(1), 2)
    cycles = np.interp(far, [0, 1], _SHIFT_ON_THE_CALENDAR if has_a_calendar and is_calendar_period(period) else _SHIFT)
    delay = float(np.sign(side - 0.5) * cycles * period)
    for decomposition in decompositions:
        decomposition.harmonics = [_delayed(harmonic, delay) for harmonic in decomposition.harmonics]


def _delayed(harmonic: Harmonic, delay: float) -> Harmonic:
    phasor = complex(harmonic.cosine, harmonic.sine) * complex(np.exp(2j * np.pi * delay / harmonic.period))
    return Harmonic(harmonic.period, round(phasor.real, 4), round(phasor.imag, 4))
