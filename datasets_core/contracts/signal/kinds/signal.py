"""A signal of one or several channels: audio, a sensor's readings, an outline. Its length may vary."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import numpy as np
from msgspec import Meta, Struct

from ....randomness import hashing
from ....schema import blocks
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.field import Field
from ...base.kind import Kind, Task, kinds
from ...base.violations import NOT_FINITE, Violation
from ...stats.counting import bounded_contributions
from ...stats.grid import from_numbers
from ...stats.knots import Knots, fit_knots
from ...stats.mixture_fitting import large_groups
from ...stats.quantile_mapping import CALIBRATION_STEPS, QuantileMap, fit_calibration
from ...stats.quantization import Quantized, pack
from ...stats.subsampling import subsample
from .. import features
from ..detection import MOST_CHANNELS, as_channels, channels_of, long_axes, looks_like_a_signal, time_axis
from ..model import SignalModel
from ..waveforms import Waveforms, interpolate_missing

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording
    from ...base.table import Table

# A model is fitted to at most this many values, and its channels' histograms share this many knots.
_MOST_VALUES, _LEAST_ROWS, _CALIBRATION_VALUES, _KNOTS = 6_000_000, 200, 400_000, 1024
# Values beyond this many usual deviations are pulled in, so that a few spikes do not decide the model.
_KNEE = 4
# Rows are padded if this share of them ends in zeros, or in NaN.
_PADDED_SHARE = 0.4
_NORMALISED_WITHIN, _LONGEST_WINDOW = 0.01, 100


class Channel(Struct, array_like=True):
    centre: float
    scale: Annotated[float, Meta(gt=0)]
    knots: Knots
    #: The share of values that are NaN.
    missing: Annotated[float, Meta(ge=0, le=1)]


@kinds.register
class Signal(Kind, tag="signal"):
    """The model's values are quantile-mapped to each channel's histogram. Without a model they are white noise."""

    priority: ClassVar[int] = 9
    costly_to_summarise: ClassVar[bool] = True
    extra_twin_rows: ClassVar[int] = 250
    length_follows_label: ClassVar[bool] = True
    reviewed: ClassVar[tuple[str, ...]] = ("time_axis", "padding")

    time_axis: Annotated[int, Meta(ge=0)]
    channels: list[Channel]
    #: What follows the end of a row that is shorter than its array.
    padding: Literal["zeros", "nan"] | None = None
    #: Where each channel of each row has a mean of 0: its deviation, which they all share.
    normalised: float | None = None
    model: SignalModel | None = None
    #: For each channel: the quantiles of the model's raw values, which a `QuantileMap` needs.
    calibration: list[list[Any]] = []
    #: The average row, against which a check sees whether rows run backwards.
    usual: list[list[Any]] = []
    #: Another array of the same rows that the signal predicts, and to which the twin's is unrelated.
    predicts: str | None = None

    @classmethod
    def accepts(cls, field: Field) -> bool:
        return bool(long_axes(field)) and bool(field.shapes.prod(axis=1).any())

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        shape = field.column.shape
        if len(shape) == 1 and isinstance(shape[0], int):
            # A row of a series is one moment, of many sensors. A short window tells what follows it value by value,
            # which only a table's model can keep.
            if not recording.exchangeable and shape[0] <= MOST_CHANNELS:
                return False
            if shape[0] <= _LONGEST_WINDOW and _is_continued(field, recording):
                return False
        return looks_like_a_signal(field)

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        from ..fitting import calibrated, fit_signal_model

        signal = cls(time_axis(field), [])
        signal.padding = signal._padding_of(field)
        rows = np.flatnonzero(signal._lengths(field))
        classes = None if recording.groups is None else recording.groups[rows]
        kept, min_rows = bounded_contributions(recording.min_rows, field.entities_of(rows), classes, len(rows))
        rows = rows[kept]
        rows = rows[: max(np.searchsorted(field.shapes.prod(axis=1)[rows].cumsum(), _MOST_VALUES), _LEAST_ROWS)]
        raw = signal._waveforms(field.take(rows))
        pooled = raw.pooled()
        shared = (raw.shared_values(number, min_rows) for number in range(len(pooled)))
        signal.channels = [_fit_channel(each, len(pooled), len(rows), min_rows) for each in shared]
        if len(rows) < max(min_rows, 2):
            return signal
        signal.normalised = _shared_deviation(raw, len(pooled))
        waves, groups = raw.map(signal._scaled), None if recording.groups is None else recording.groups[rows]
        used = np.sort(np.concatenate(list(large_groups(len(rows), groups, min_rows).values())))
        signal.model = fit_signal_model(waves, groups, used, min_rows)
        if groups is not None:
            tuning = used[recording.tuning[rows][used] & (groups[used] >= 0)]
            metric = "accuracy" if recording.choice.target is None else "r2"
            signal.model = calibrated(signal.model, waves, groups, tuning, metric)
        signal.calibration = _raw_quantiles(signal.model, waves, groups)
        modelled = signal._waveforms(field.take(rows[used])).map(signal._scaled)
        signal.usual = pack(features.usual_outline(modelled, len(pooled)))
        others = [each.take(rows) for each in recording.sample.fields.values() if each is not field]
        others = [each for each in others if recording.options.roles.get(each.name) != "ignore"]
        signal.predicts = features.predicted_by(waves, [each for each in others if each.name != recording.choice.label])
        return signal

    def parts(self, field: Field) -> list[Field]:
        if not field.column.variable and not self.padding:
            return []
        return [Field.numbers(f"{field.name}[length]", self._lengths(field))]

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        full, count = column.shape[self.time_axis], len(self.channels)
        varies = column.variable or self.padding
        lengths = draw.field(f"{name}[length]").values.astype(np.int64) if varies else np.full(len(draw), full)
        lengths = lengths.clip(0, full if isinstance(full, int) else None)
        stacks = [(rows, from_numbers(stack, column.dtype)) for rows, stack in self._values(name, draw, lengths).stacks]
        others = [each if isinstance(each, int) else 1 for each in column.shape]
        others[self.time_axis] = others[-1]

        def laid_out(values: Array) -> Array:
            shaped = values.reshape(len(values), *others[:-1], values.shape[-1])
            return np.ascontiguousarray(shaped.swapaxes(self.time_axis + 1, -1))

        if isinstance(full, int):
            values = np.full((len(draw), count, full), np.nan if self.padding == "nan" else 0, column.dtype)
            for rows, stack in stacks:
                values[rows, :, : stack.shape[-1]] = stack
            return laid_out(values)
        ragged = list(laid_out(np.zeros((len(draw), count, 0), column.dtype)))
        for rows, stack in stacks:
            for row, each in zip(rows.tolist(), laid_out(stack), strict=True):
                ragged[row] = each
        return blocks.ragged(ragged)

    def _values(self, name: str, draw: Draw, lengths: Array) -> Waveforms:
        count = len(self.channels)

        def units(stream: str, rows: Array, length: int) -> Array:
            return hashing.unit(draw.key(name, stream), draw.indices[rows], count * length).reshape(-1, count, length)

        if self.model is None:
            waves = Waveforms.of([np.zeros((count, length)) for length in lengths.tolist()])
        else:
            waves = self.model.sample(draw.key(name), draw.indices, draw.groups, lengths)
        for rows, stack in waves.stacks:
            if self.model is None:
                stack[:] = units("values", rows, stack.shape[-1])
            for number, channel in enumerate(self.channels):
                to_values = self._quantile_maps[number].values if self.model else channel.knots.histogram.quantile
                stack[:, number] = to_values(stack[:, number])
            if self.normalised:
                stack -= stack.mean(axis=-1, keepdims=True)
                stack *= self.normalised / np.maximum(stack.std(axis=-1, keepdims=True), 1e-12)
            if any(each.missing for each in self.channels):
                stack[units("gaps", rows, stack.shape[-1]) < [[each.missing] for each in self.channels]] = np.nan
        return waves

    def features(self, field: Field) -> Array | None:
        waves = self._waveforms(field).map(self._scaled)
        return np.hstack(features.shape_and_spectrum(waves)) if waves.stacks else None

    def task(self, name: str, table: Table) -> Task | None:
        lags, answers, rows = features.next_steps(self._waveforms(table.field(name)).map(self._scaled))
        return Task(f"predicting the next step of {name!r}", "r2", lags, answers, rows) if len(rows) else None

    def summaries(self, field: Field) -> dict[str, Array]:
        if not self.usual:
            return {}
        usual = Quantized(self.usual, features.OUTLINE_POINTS).values
        return features.summaries(self._waveforms(field).map(self._scaled), usual)

    def average_row(self, field: Field | None) -> Array:
        """By channel and time, on the model's scale: of the recorded rows, or of those of `field`."""
        if field is None:
            return Quantized(self.usual, features.OUTLINE_POINTS).values
        average: Array = features.outlines(self._waveforms(field).map(self._scaled), len(self.channels)).mean(axis=0)
        return average

    def violations(self, field: Field) -> dict[Violation, Array]:
        if field.column.dtype.kind != "f" or any(each.missing for each in self.channels):
            return {}
        return {NOT_FINITE: self._waveforms(field).per_row(lambda stack: (~np.isfinite(stack)).any((1, 2))) > 0}

    def must_be_learnable(self, has_outcome: bool) -> bool:
        return has_outcome

    def literals(self, column: Column) -> list[object]:
        return [value for channel in self.channels for value in channel.knots.frequent]

    def weakness(self) -> str | None:
        if self.predicts is None:
            return None
        return (
            f"tells much about {self.predicts!r}, but in the twin the two have at most their class in common. Record "
            "them as one signal or, if they are windows of one series, record that series with ordered=True"
        )

    def _waveforms(self, field: Field) -> Waveforms:
        if field.column.variable or self.padding:
            pairs = zip(field.values, self._lengths(field).tolist(), strict=True)
            return Waveforms.of([as_channels(row, self.time_axis)[:, :length] for row, length in pairs])
        shape = len(field), channels_of(field.column.shape, self.time_axis), field.values.shape[self.time_axis + 1]
        stack = field.values.swapaxes(self.time_axis + 1, -1).reshape(shape).astype(np.float64, "C")
        return Waveforms(len(field), [(np.arange(len(field)), stack)])

    def _lengths(self, field: Field) -> Array:
        if self.padding is None:
            return np.array(field.shapes[:, self.time_axis])
        rows = (as_channels(row, self.time_axis) for row in field.values)
        used = ((~np.isnan(row) if self.padding == "nan" else row != 0).any(axis=0) for row in rows)
        return np.array([np.flatnonzero(each).max(initial=-1) + 1 for each in used], np.int64)

    def _padding_of(self, field: Field) -> Literal["zeros", "nan"] | None:
        full = field.shapes[:, self.time_axis]
        for padding in ("zeros", "nan"):
            lengths = Signal(self.time_axis, [], padding)._lengths(field)
            if lengths.any() and np.mean(lengths < full - 1) >= _PADDED_SHARE:
                return padding
        return None

    def _scaled(self, stack: Array) -> Array:
        """Values of shape (rows, channels, time) on the model's scale: standardised, with the tails pulled in."""
        centres, scales = np.array([[each.centre, each.scale] for each in self.channels]).T[..., None]
        return interpolate_missing(_KNEE * np.arcsinh((stack - centres) / (scales * _KNEE)))

    @cached_property
    def _quantile_maps(self) -> list[QuantileMap]:
        calibrations = Quantized(self.calibration, CALIBRATION_STEPS + 1).values
        return [
            QuantileMap(each.knots.histogram, found) for each, found in zip(self.channels, calibrations, strict=True)
        ]


def _is_continued(field: Field, recording: Recording) -> bool:
    """Whether the window's last value tells much about the target, or about the start of another short vector."""
    for other in recording.sample.fields.values():
        is_window = other.values.ndim == 2 and 0 < other.values.shape[1] <= _LONGEST_WINDOW
        if other.name == recording.choice.target or (
            other is not field and is_window and other.column.dtype.kind == "f"
        ):
            pair = np.array([field.values[:, -1], other.values.reshape(len(other), -1)[:, 0]], np.float64)
            pair = pair[:, np.isfinite(pair).all(axis=0)]
            if pair.shape[1] > 2 and abs(np.corrcoef(pair)[0, 1]) > 0.5:
                return True
    return False


def _raw_quantiles(model: SignalModel, waves: Waveforms, groups: Array | None) -> list[list[Any]]:
    """`Signal.calibration`, from a trial twin with the classes and lengths of the real rows."""
    count = int(np.clip(_CALIBRATION_VALUES / (waves.lengths.mean() * waves.channels), 64, 2048))
    like = np.arange(count) % waves.count
    trial = model.sample(1, np.arange(count), None if groups is None else groups[like], waves.lengths[like])
    return pack(np.array([fit_calibration(each) for each in trial.pooled()]), 2)


def _fit_channel(values: Array, channels: int, rows: int, min_rows: int) -> Channel:
    """From all values of one of `channels` channels in `rows` rows."""
    missing = float(f"{np.mean(~np.isfinite(values)):.3g}")
    values = subsample(values, _CALIBRATION_VALUES)
    finite, steps = values[np.isfinite(values)], int(np.clip(_KNOTS // channels, 8, 64))
    # One row may repeat a value many times, so a value is common only if there are more than some rows could hold.
    least = max(min_rows, min(min_rows * len(finite) // rows, len(finite) // 50))
    if rows < min_rows:
        least = len(finite) + 1
    whole = bool((finite % 1 == 0).all())
    knots = fit_knots(finite, whole, least, steps, steps)
    low, lower, centre, upper, high = knots.histogram.quantile(np.array([0.1, 0.25, 0.5, 0.75, 0.9])).tolist()
    # Between these shares, a normal distribution spans 2.56 deviations.
    scale = (high - low) / 2.56 or float(np.ptp(knots.histogram.values)) / 10 or 1.0
    # Counts that are mostly small and sometimes huge are measured by the small ones, and so seen by their ratios.
    if knots.histogram.values[0] >= 0 and centre < scale / 4:
        scale = min(scale, max((upper - lower) / _KNEE, scale / 100))
    return Channel(centre, float(f"{scale:.3g}"), knots, missing)


def _shared_deviation(waves: Waveforms, channels: int) -> float | None:
    """The deviation that every channel of every row has, if all are standardised."""
    means = waves.per_row(lambda stack: stack.mean(axis=-1), channels)
    deviations = waves.per_row(lambda stack: stack.std(axis=-1), channels)
    usual = float(np.median(deviations))
    alike = (np.abs(means) < _NORMALISED_WITHIN * usual) & (np.abs(deviations - usual) < _NORMALISED_WITHIN * usual)
    return float(f"{usual:.5g}") if alike.all() else None
