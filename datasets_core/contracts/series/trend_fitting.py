"""Fitting a piecewise linear trend and Fourier seasonality by penalised least squares."""

from __future__ import annotations

import math

import numpy as np

from ...schema.blocks import Array
from .decomposition import Decomposition, Harmonic, cosines_and_sines

#: A trend has at most this many straight pieces. Each piece, and each harmonic, takes twice `min_class_rows` rows.
MOST_PIECES = 12
# A trend must explain this many times what its pieces would explain of noise.
_TREND_F_STATISTIC = 3
# A trend is steady if a straight line explains this share of it, and it this share of the values.
_STRAIGHT, _DOMINANT = 0.7, 0.5
# The median of a few neighbours is itself uncertain.
_MARGIN = 1.2
_LEAST_CYCLES, _NEIGHBOURS, _PADDING, _MOST_BINS = 2.8, 16, 8, 1 << 17
# Periods that calendars give, in rows. A period that is nearly a whole part of one is taken to be exactly that.
_CALENDAR_PERIODS = (12, 7, 5, 24, 48, 96, 168, 144, 288, 336, 672, 1440, 365.25)


def _most_pieces(rows: int, min_rows: int) -> int:
    return min(rows // (2 * max(min_rows, 5)), MOST_PIECES)


def fit_trend_and_seasonality(
    name: str, values: Array, known: Array, beats: Array, covariates: Array, most_harmonics: int, min_rows: int
) -> Decomposition:
    """Decomposes standardised `values` at the times `beats`, in the rows that are `known`. All have shape (rows,).

    What `covariates`, shape (rows, covariates), explain is no part of the trend.
    """
    count, progress = int(known.sum()), np.linspace(0, 1, len(values))
    periods = _periods(values, beats, min(most_harmonics, count // (2 * max(min_rows, 5))))
    harmonics = [each for period in periods for each in cosines_and_sines(beats, period)]

    def fitted(pieces: int) -> tuple[Array, float]:
        basis = [np.interp(progress, np.linspace(0, 1, pieces + 1), knot) for knot in np.eye(pieces + 1)]
        features = np.column_stack([*basis, *harmonics, covariates])[known]
        # Each penalty is a few more rows, whose target is 0.
        each_weight = np.eye(features.shape[1])
        # One on roughness carries the trend across missing rows, and leaves to a slow harmonic what that explains.
        roughness = np.diff(each_weight[: pieces + 1], 2, axis=0) * math.sqrt(count / 5000)
        # What a covariate and the trend could both explain goes to the trend.
        sizes = each_weight[len(basis) + len(harmonics) :] * covariates.std(axis=0)[:, None] * math.sqrt(count / 50)
        penalties = np.vstack([roughness, sizes, 0.03 * each_weight])
        targets = np.pad(values[known], (0, len(penalties)))
        weights = np.linalg.lstsq(np.vstack([features, penalties]), targets, rcond=None)[0]
        return weights, float(np.sum((values[known] - features @ weights) ** 2))

    # A knot that few known rows are near would reveal their values.
    pieces = _most_pieces(count, min_rows)
    while pieces and _has_a_sparse_knot(progress[known], pieces, min_rows):
        pieces -= 1
    (weights, error), (level_weights, level_error) = fitted(pieces), fitted(0)
    if level_error - error < _TREND_F_STATISTIC * pieces * error / count:
        pieces, weights = 0, level_weights
    trend, amplitudes = weights[: pieces + 1], weights[pieces + 1 :][: len(harmonics)].reshape(-1, 2).round(4).tolist()
    decomposition = Decomposition(name, trend.round(3).tolist())
    decomposition.harmonics = [Harmonic(period, *pair) for period, pair in zip(periods, amplitudes, strict=True)]
    decomposition.steady = (
        is_mostly_trend(decomposition) and np.corrcoef(trend, np.arange(len(trend)))[0, 1].item() ** 2 > _STRAIGHT
    )
    return decomposition


def is_mostly_trend(decomposition: Decomposition) -> bool:
    """Whether the trend explains most of the variance."""
    levels = np.interp(np.linspace(0, 1, 100), np.linspace(0, 1, len(decomposition.trend)), decomposition.trend)
    return bool(levels.var() > _DOMINANT)


def is_calendar_period(period: float) -> bool:
    """Whether a period goes once or a few times into a day, a week or a year."""
    return any(math.isclose(period * cycles, usual) for usual in _CALENDAR_PERIODS for cycles in (1, 2, 3, 4))


def _has_a_sparse_knot(progress: Array, pieces: int, min_rows: int) -> bool:
    near = np.bincount(np.rint(progress * pieces).astype(np.intp), minlength=pieces + 1)
    return bool(((near > 0) & (near < min_rows)).any())


def _periods(values: Array, beats: Array, most: int) -> list[float]:
    """The periods of at most `most` significant peaks in the periodogram, the strongest first."""
    places = np.rint(beats - beats.min()).astype(np.int64)
    length = int(places.max()) + 1
    if not most or not 4 * _LEAST_CYCLES < length <= _MOST_BINS:
        return []
    order = np.argsort(places, kind="stable")
    resampled = np.interp(np.arange(length), places[order], values[order] - values.mean())
    # AR(1) prewhitening, since slow changes would dominate the periodogram.
    autocorrelation = max(float(resampled[1:] @ resampled[:-1] / (resampled @ resampled or 1)), 0)
    prewhitened = resampled[1:] - autocorrelation * resampled[:-1]
    size = _PADDING * 2 ** math.ceil(math.log2(length))
    powers = np.abs(np.fft.rfft((prewhitened - prewhitened.mean()) * np.hanning(len(prewhitened)), size)) ** 2 + 1e-12
    width = size / length
    peaks = np.flatnonzero((powers > np.roll(powers, 1)) & (powers >= np.append(powers[1:], 0)))
    peaks = peaks[peaks >= _LEAST_CYCLES * width]

    def around(offsets: Array) -> Array:
        """The spectrum is its own mirror image at both ends."""
        bins = np.abs(peaks[:, None] + np.rint(offsets * width).astype(np.intp))
        found: Array = powers[size // 2 - np.abs(size // 2 - bins)]
        return found

    # Of noise, a power exceeds x times the median once in 2**x times. A false peak is then rare.
    background = np.median(around(np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1)), axis=1)
    is_significant = powers[peaks] > _MARGIN * math.log2(10 * length) * background
    is_main_lobe = powers[peaks] >= around(np.linspace(-2.5, 2.5, 11)).max(axis=1)
    peaks = peaks[is_significant & is_main_lobe]
    # A parabola through three log powers places a peak between the bins.
    before, top, after = np.log(around(np.array([-1, 0, 1]) / width)).T
    frequencies = (peaks + (before - after) / (2 * np.minimum(before - 2 * top + after, -1e-12))) / size
    strengths = powers[peaks] / np.abs(1 - autocorrelation * np.exp(-2j * np.pi * frequencies)) ** 2
    found = [_snapped_period(float(each), length) for each in frequencies[np.argsort(-strengths, kind="stable")[:most]]]
    return list(dict.fromkeys(found))


def _snapped_period(frequency: float, length: int) -> float:
    """The period, or a calendar's if that shifts the phase by under a fifth of a cycle in the whole series."""
    for period in _CALENDAR_PERIODS:
        cycles = round(frequency * period)
        if cycles and period <= length / 2 and abs(frequency - cycles / period) * length < 0.2:
            return period / cycles
    return float(f"{1 / frequency:.8g}")
