"""Giving a smooth series another course. Its own trend and waves would tell what every row holds.

The random values come from the real rows, of which a contract holds too little to draw them again and undo this.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from .decomposition import Decomposition, Wave
from .trend_fitting import MOST_PIECES, dominates, is_of_the_calendar

#: A number is smooth if the noise of a single row is less than this share of its deviation.
_SMOOTH_BELOW = 0.04
# A new trend must lie this many of its deviations from the real one. Most draws do, and the furthest is taken if none.
_LEAST_DISTANCE, _MOST_DRAWS = 0.3, 40
# Steps that are larger or smaller by this logarithm count as equal.
_AS_STEEP = 0.1
# How much faster or slower the pieces of a new trend are, as logarithms: each by chance, and the last than the middle.
_SCATTER, _TILT = 0.35, (0.4, 0.8)
# A trend that correlates this well with that of a smooth number would give it away.
_ALIKE = 0.9
# In rounds of the strongest wave: how far waves move, and how far if they keep to the calendar.
_SHIFT, _SHIFT_ON_THE_CALENDAR = (0.25, 0.5), (0.05, 0.08)

_PLACES = np.linspace(0, 1, MOST_PIECES + 1)


class _Change(NamedTuple):
    """What is done to every trend alike, so that numbers which moved together still do."""

    #: For each frequency in a trend's steps: the angle by which it is turned.
    angles: Array
    #: For each piece: the factor of its step.
    speeds: Array

    @classmethod
    def drawn(cls, key: int, number: int) -> _Change:
        angles, scatter, (side, tilt, *_) = hashing.unit(hashing.key(key, number), np.arange(3), MOST_PIECES)
        slope = np.sign(side - 0.5) * np.interp(tilt, [0, 1], _TILT) * np.linspace(-1, 1, MOST_PIECES)
        speeds = np.exp(slope + _SCATTER * hashing.normal_quantile(scatter))
        return cls(2 * np.pi * angles[: (MOST_PIECES - 1) // 2], speeds)

    def applied(self, trend: Array) -> Array:
        """A trend with the same mean and deviation, whose steps are a phase-randomised surrogate of the real ones."""
        steps = np.diff(trend)
        spectrum = np.fft.rfft(steps)
        spectrum[1 : 1 + len(self.angles)] *= np.exp(1j * self.angles)
        turned = np.fft.irfft(spectrum, len(steps))
        if (steps >= 0).all() or (steps <= 0).all():
            # What only ever rose, as a running total does, still must. So the real steps come in the new order.
            turned = np.sort(steps)[turned.argsort().argsort()]
        new = np.cumsum(np.append(0, turned * self.speeds))
        changed: Array = trend.mean() + (new - new.mean()) * trend.std() / (new.std() or 1)
        return changed


def is_smooth(rest: Array) -> bool:
    """`rest` is what a course leaves of values with a deviation of 1. Each step holds the noise of two rows."""
    return bool(np.diff(rest).std() / np.sqrt(2) < _SMOOTH_BELOW)


def secret_of(values: Array) -> int:
    """A seed that only those can know who have the values."""
    return hashing.key("course", np.ascontiguousarray(values, np.float64).tobytes())


def disguise(
    tracks: Sequence[Decomposition], smooth: Sequence[Decomposition], key: int, has_a_calendar: bool
) -> list[Decomposition]:
    """Changes the courses of the `smooth` ones among the tracks. Returns those whose trend is no longer the real."""
    _shift_waves(tracks, smooth, key, has_a_calendar)
    trends = {each.field: _on_even_pieces(each) for each in tracks if np.ptp(each.trend)}
    own = [trends[each.field] for each in smooth if each.field in trends]
    changed = [
        track
        for track in tracks
        if track.field in trends and any(abs(np.corrcoef(trends[track.field], each)[0, 1]) > _ALIKE for each in own)
    ]
    if not changed:
        return []

    def merit(change: _Change) -> tuple[float, float]:
        """First that it leads far enough from the real trends, and then that it leaves them as steep."""
        pairs = [(change.applied(each), each) for each in own]
        distance = min((new - real).std() / real.std() for new, real in pairs)
        steeper = max(abs(np.log(np.abs(np.diff(new)).sum() / np.abs(np.diff(real)).sum())) for new, real in pairs)
        return min(distance, _LEAST_DISTANCE), -max(steeper, _AS_STEEP)

    change = max((_Change.drawn(key, number) for number in range(_MOST_DRAWS)), key=merit)
    for track in changed:
        track.trend = change.applied(trends[track.field]).round(3).tolist()
    return changed


def redistributed(values: Array, key: int) -> Array:
    """As many values over the same range, but distributed otherwise.

    The quantiles of a number that only rises are its values at known rows.
    """
    bounds = np.cumsum(np.append(0, _Change.drawn(key, _MOST_DRAWS).speeds))
    shares = np.interp(np.linspace(0, 1, len(values)), _PLACES, bounds / bounds[-1])
    return np.interp(shares, np.linspace(0, 1, len(values)), np.sort(values))


def _on_even_pieces(track: Decomposition) -> Array:
    return np.interp(_PLACES, np.linspace(0, 1, len(track.trend)), track.trend)


def _shift_waves(
    tracks: Sequence[Decomposition], smooth: Sequence[Decomposition], key: int, has_a_calendar: bool
) -> None:
    """If waves are most of a smooth number, all waves move by the same time, which keeps their shapes and lags."""
    waves = [wave for track in smooth if not dominates(track) for wave in track.waves]
    if not waves:
        return
    period = max(waves, key=lambda wave: wave.cosine**2 + wave.sine**2).period
    ((side, far),) = hashing.unit(hashing.key(key, "waves"), np.arange(1), 2)
    rounds = np.interp(far, [0, 1], _SHIFT_ON_THE_CALENDAR if has_a_calendar and is_of_the_calendar(period) else _SHIFT)
    delay = float(np.sign(side - 0.5) * rounds * period)
    for track in tracks:
        track.waves = [_delayed(wave, delay) for wave in track.waves]


def _delayed(wave: Wave, delay: float) -> Wave:
    turned = complex(wave.cosine, wave.sine) * complex(np.exp(2j * np.pi * delay / wave.period))
    return Wave(wave.period, round(turned.real, 4), round(turned.imag, 4))
