"""`Decomposition`: a number in a series, as a piecewise linear trend, Fourier seasonality, and residuals."""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct
from msgspec import field as stored

from ...schema.blocks import Array
from ..signal.spectra import settled
from ..stats.histogram import Histogram
from ..stats.quantile_mapping import CALIBRATION_STEPS, QuantileMap
from ..stats.quantization import Quantized
from .autoregression import shifted

# A steady trend goes on to this many times the recorded length. There it turns back, so that no value overflows.
_FURTHEST = 4


class Harmonic(Struct, array_like=True):
    #: In median intervals of the clock, or without one in rows.
    period: Annotated[float, Meta(ge=1)]
    cosine: float
    sine: float


class Decomposition(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """Its raw values have a mean of about 0 and a deviation of about 1."""

    field: str
    #: The level at even steps from the first recorded row to the last.
    trend: Annotated[list[float], Meta(min_length=1)]
    #: Whether the trend keeps one direction, so that it goes on beyond the last row.
    steady: bool = False
    harmonics: list[Harmonic] = stored(name="waves", default_factory=list)
    #: In a wide series: the weights of the first sources, which are common factors.
    loadings: list[float] = []
    #: The factor that gives the residuals their real deviation.
    gain: float = 1.0
    #: How far each value is pulled towards its neighbours. It is tuned until the twin is as hard to forecast.
    smoothing: float = 0.0
    #: How far a value moves when its row is drawn again for breaking a rule.
    jitter: float = 0.0
    #: The quantiles of the raw values, which then keep their ranks in the field's histogram.
    calibration: list[list[Any]] = []
    #: Without those, `centre + scale * raw` is squared this often, and kept within the bounds.
    squarings: Annotated[int, Meta(ge=0, le=3)] = 0
    centre: float = 0.0
    scale: float = 1.0
    bounds: tuple[float | None, float | None] = (None, None)

    def trend_and_seasonality(self, progress: Array, beats: Array) -> Array:
        """Trend plus seasonality, shape (rows,). `progress` is 0 at the first recorded row and 1 at the last."""
        slope = self.trend[-1] - self.trend[0] if self.steady else 0.0
        places = np.linspace(0, 1, len(self.trend))
        trend_and_seasonality: Array = np.interp(_triangle_wave(progress, 1), places, self.trend - slope * places)
        trend_and_seasonality += slope * _triangle_wave(progress, _FURTHEST)
        for harmonic in self.harmonics:
            cosines, sines = cosines_and_sines(beats, harmonic.period)
            trend_and_seasonality += harmonic.cosine * cosines + harmonic.sine * sines
        return trend_and_seasonality

    def codes(self, raw: Array, histogram: Histogram) -> Array:
        """The field's codes for `raw` values, by quantile mapping or by undoing the power transform."""
        if self.calibration:
            return QuantileMap(histogram, Quantized(self.calibration, CALIBRATION_STEPS + 1).values[0]).values(raw)
        values = self.centre + self.scale * raw
        for _ in range(self.squarings):
            values = np.square(values.clip(0))
        low, high = self.bounds
        values = values.clip(-np.inf if low is None else low, np.inf if high is None else high)
        return np.rint(values) if histogram.whole else values


def smoothed(values: Array, amount: float) -> Array:
    """With 1, the average of 1/4, 1/2 and 1/4 of three rows. A negative amount makes the values rougher."""
    return values + amount / 4 * (shifted(values, 1) + shifted(values, -1) - 2 * values) if amount else values


def _triangle_wave(progress: Array, end: float) -> Array:
    """Follows `progress` up to `end`, back to 0, and up again."""
    within: Array = end - np.abs(progress % (2 * end) - end)
    return within


def cosines_and_sines(beats: Array, period: float) -> tuple[Array, Array]:
    angles = beats % period * (2 * np.pi / period)
    return settled(np.cos(angles)), settled(np.sin(angles))
