"""Finding a track's course: its trend, and the waves that keep time."""

from __future__ import annotations

import math

import numpy as np

from ...schema.blocks import Array
from .decomposition import Decomposition, Wave, cosines_and_sines

#: A trend has at most this many straight pieces. Each piece, and each wave, takes twice `min_class_rows` rows.
MOST_PIECES = 12
# A trend must explain this many times what its pieces would explain of noise.
_TREND_EVIDENCE = 3
# A trend is steady if a straight line explains this share of it, and it this share of the values.
_STRAIGHT, _DOMINANT = 0.7, 0.5
# The median of a few neighbours is itself uncertain.
_MARGIN = 1.2
_LEAST_ROUNDS, _NEIGHBOURS, _PADDING, _MOST_BINS = 2.8, 16, 8, 1 << 17
# Periods that calendars give, in rows. A wave that is nearly a whole part of one is taken to be exactly that.
_USUAL_PERIODS = (12, 7, 5, 24, 48, 96, 168, 144, 288, 336, 672, 1440, 365.25)


def pieces_for(rows: int, min_rows: int) -> int:
    return min(rows // (2 * max(min_rows, 5)), MOST_PIECES)


def fit_course(
    name: str, values: Array, known: Array, beats: Array, others: Array, most_waves: int, min_rows: int
) -> Decomposition:
    """`values` have a deviation of 1, and no gaps. `others` has a column for each cause that is no part of a trend."""
    count, progress = int(known.sum()), np.linspace(0, 1, len(values))
    periods = _periods(values, beats, min(most_waves, count // (2 * max(min_rows, 5))))
    waves = [each for period in periods for each in cosines_and_sines(beats, period)]

    def fitted(pieces: int) -> tuple[Array, float]:
        hats = [np.interp(progress, np.linspace(0, 1, pieces + 1), knot) for knot in np.eye(pieces + 1)]
        features = np.column_stack([*hats, *waves, others])[known]
        # A penalty on bends carries the trend across a long gap, and leaves to a slow wave what that can explain.
        bends = np.diff(np.eye(features.shape[1])[: pieces + 1], 2, axis=0)
        penalty = bends.T @ bends * (count / 5000) + 1e-3 * np.eye(features.shape[1])
        # What a cause and the trend could both explain goes to the trend.
        penalty += np.diag(np.pad(others.var(axis=0) * count / 50, (features.shape[1] - others.shape[1], 0)))
        weights = np.linalg.solve(features.T @ features + penalty, features.T @ values[known])
        return weights, float(np.sum((values[known] - features @ weights) ** 2))

    # Rows that a long gap leaves alone in their piece would be the only ones to place it.
    pieces = pieces_for(count, min_rows)
    while pieces and _has_a_lonely_knot(progress[known], pieces, min_rows):
        pieces -= 1
    (weights, error), (level_weights, level_error) = fitted(pieces), fitted(0)
    if level_error - error < _TREND_EVIDENCE * pieces * error / count:
        pieces, weights = 0, level_weights
    trend, amplitudes = weights[: pieces + 1], weights[pieces + 1 :][: len(waves)].reshape(-1, 2).round(4).tolist()
    track = Decomposition(name, trend.round(3).tolist())
    track.waves = [Wave(period, *pair) for period, pair in zip(periods, amplitudes, strict=True)]
    track.steady = dominates(track) and np.corrcoef(trend, np.arange(len(trend)))[0, 1].item() ** 2 > _STRAIGHT
    return track


def dominates(track: Decomposition) -> bool:
    """Whether the trend is most of what there is to the values."""
    levels = np.interp(np.linspace(0, 1, 100), np.linspace(0, 1, len(track.trend)), track.trend)
    return bool(levels.var() > _DOMINANT)


def is_of_the_calendar(period: float) -> bool:
    """Whether a wave goes round once or a few times in a day, a week or a year."""
    return any(math.isclose(period * rounds, usual) for usual in _USUAL_PERIODS for rounds in (1, 2, 3, 4))


def _has_a_lonely_knot(progress: Array, pieces: int, min_rows: int) -> bool:
    near = np.bincount(np.rint(progress * pieces).astype(np.intp), minlength=pieces + 1)
    return bool(((near > 0) & (near < min_rows)).any())


def _periods(values: Array, beats: Array, most: int) -> list[float]:
    """Those at which the spectrum has a peak that stands far above its neighbours, the strongest first."""
    places = np.rint(beats - beats.min()).astype(np.int64)
    length = int(places.max()) + 1
    if not most or not 4 * _LEAST_ROUNDS < length <= _MOST_BINS:
        return []
    order = np.argsort(places, kind="stable")
    even = np.interp(np.arange(length), places[order], values[order] - values.mean())
    # Slow changes would tower over everything. What each value adds to the one before has none.
    kept = max(float(even[1:] @ even[:-1] / (even @ even or 1)), 0)
    news = even[1:] - kept * even[:-1]
    size = _PADDING * 2 ** math.ceil(math.log2(length))
    powers = np.abs(np.fft.rfft((news - news.mean()) * np.hanning(len(news)), size)) ** 2 + 1e-12
    width = size / length
    peaks = np.flatnonzero((powers > np.roll(powers, 1)) & (powers >= np.append(powers[1:], 0)))
    peaks = peaks[peaks >= _LEAST_ROUNDS * width]

    def around(offsets: Array) -> Array:
        """The spectrum is its own mirror image at both ends."""
        bins = np.abs(peaks[:, None] + np.rint(offsets * width).astype(np.intp))
        found: Array = powers[size // 2 - np.abs(size // 2 - bins)]
        return found

    # Of noise, a power exceeds x times the median once in 2**x times. A false peak is then rare.
    high = powers[peaks] > _MARGIN * math.log2(10 * length) * np.median(
        around(np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1)), axis=1
    )
    peaks = peaks[high & (powers[peaks] >= around(np.linspace(-2.5, 2.5, 11)).max(axis=1))]
    before, top, after = np.log(around(np.array([-1, 0, 1]) / width)).T
    frequencies = (peaks + (before - after) / (2 * np.minimum(before - 2 * top + after, -1e-12))) / size
    strengths = powers[peaks] / np.abs(1 - kept * np.exp(-2j * np.pi * frequencies)) ** 2
    found = [_usual(float(each), length) for each in frequencies[np.argsort(-strengths, kind="stable")[:most]]]
    return list(dict.fromkeys(found))


def _usual(frequency: float, length: int) -> float:
    """The period. It moves to a usual one if that shifts the wave by under a fifth of a round in the whole series."""
    for period in _USUAL_PERIODS:
        rounds = round(frequency * period)
        if rounds and period <= length / 2 and abs(frequency - rounds / period) * length < 0.2:
            return period / rounds
    return float(f"{1 / frequency:.8g}")
