"""Clips of audio: as samples beside a sampling rate, or as the bytes of their files."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
from msgspec import Meta

from ....formats.codecs import audio as files
from ....randomness import hashing
from ....schema import blocks
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.excerpts import LEAST_RATE, MOST_FRAMES, MOST_RATE, excerpts
from ...base.field import Field
from ...base.kind import Kind, Task, kinds
from ...stats.counting import count_entities
from ...stats.grid import from_numbers
from ..clips import SILENCE, Clip, are_audible, cells_of, features_of, measure, summaries_of
from ..detection import holds_files, looks_like_samples, rate_beside, time_axis_of
from ..model import AudioModel

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording
    from ...base.table import Table

# For samples that `roles=` calls audio, with no rate beside them.
_DEFAULT_RATE = 16_000
# Lossy codecs and filters overshoot the full scale, but not by this factor.
_OVERSHOOT = 2
_ROWS_COMPARED = 32
# While a clip is made, it is held a few times over as float32.
_BYTES_PER_SAMPLE_MADE = 16
_MEASURES = "measures of clips"

Share = Annotated[float, Meta(ge=0, le=1)]


@kinds.register
class AudioKind(Kind, tag="audio"):
    priority: ClassVar[int] = 32
    extra_twin_rows: ClassVar[int] = 300
    length_follows_label: ClassVar[bool] = True
    costly_to_summarise: ClassVar[bool] = True
    reviewed: ClassVar[tuple[str, ...]] = ("rate", "full_scale", "encodings")

    #: The usual sampling rate, in hertz. The model's bands reach to half of it.
    rate: Annotated[int, Meta(ge=1, le=MOST_RATE)]
    #: None if the rows are files.
    time_axis: Annotated[int, Meta(ge=0, le=1)] | None = None
    #: The column that has each row's rate, if they differ.
    rates_in: str | None = None
    #: The value of the loudest possible sample.
    full_scale: Annotated[float, Meta(gt=0, le=2**31)] = 1.0
    #: Of files: each format, subtype, rate and number of channels, as in "WAV PCM_16 8000 1", the most common first.
    encodings: list[Annotated[str, Meta(pattern=r"^\w+ \w+ [1-9]\d{0,5} [1-9]\d{0,2}$")]] = []
    model: AudioModel | None = None
    #: The shares of the rows that are silent, and that do what `violations` would report.
    silent: Share = 0.0
    flawed: dict[str, Share] = {}
    warning: str | None = None

    @classmethod
    def accepts(cls, field: Field) -> bool:
        if holds_files(field):
            return any(files.decode_bytes(row.tobytes()) for row in field.values)
        return time_axis_of(field) is not None

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        return holds_files(field) or looks_like_samples(field, recording)

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        from ..fitting import fit_audio_model
        from ..weaknesses import are_copies, weaknesses_of

        audio = cls._of_files(field, recording) if holds_files(field) else cls._of_samples(field, recording)
        measures = audio.measures(field)
        if audio.rates_in:
            clips = audio.clips(field, recording.sample.fields[audio.rates_in].values)
            measures = measure(clips, len(field), audio.rate)
        audio.model = fit_audio_model(measures, field.entities, recording)
        audio.silent = _share(measures["level"] == SILENCE)
        audio.flawed = {flaw: _share(rows) for flaw, rows in audio.violations(field).items() if rows.any()}
        weaknesses = list(weaknesses_of(audio.model, _share(np.isnan(measures["frames"])), recording))
        first = slice(_ROWS_COMPARED)
        weaknesses += [
            f"has the same sound as {name!r}, but in the twin the two have only their length and class in common. "
            "Record one of them, and make the other from it in your test"
            for name, kind in recording.kinds.items()
            if isinstance(kind, AudioKind)
            and are_copies(audio.clips(field.take(first)), kind.clips(recording.sample.fields[name].take(first)))
        ]
        audio.warning = ". It also ".join(weaknesses) or None
        return audio

    @classmethod
    def _of_files(cls, field: Field, recording: Recording) -> AudioKind:
        headers = [files.header_of_bytes(row.tobytes()) for row in field.values]
        rows = np.flatnonzero([each is not None for each in headers])
        found, places = np.unique([_encoding(each) for each in headers if each], return_inverse=True)
        order = np.argsort(-np.bincount(places), kind="stable")
        shared = count_entities(places, field.entities_of(rows)) >= recording.min_rows
        encodings = [str(found[each]) for each in order if shared[each] or each == order[0]]
        return cls(int(encodings[0].split()[2]), encodings=encodings)

    @classmethod
    def _of_samples(cls, field: Field, recording: Recording) -> AudioKind:
        audio, dtype = cls(_DEFAULT_RATE, time_axis_of(field)), field.column.dtype
        if (name := rate_beside(field.name, recording)) is not None:
            rates, counts = np.unique(_as_rates(recording.sample.fields[name].values), return_counts=True)
            audio.rate, audio.rates_in = int(rates[counts.argmax()]), name if len(rates) > 1 else None
        peak = np.median([np.abs(np.nan_to_num(row), dtype=np.float64).max(initial=0) for row in field.values])
        if dtype.kind != "f" or peak > _OVERSHOOT:
            audio.full_scale = 2.0**15 if dtype == np.int16 or peak <= 2**15 else 2.0**31
        return audio

    def clips(self, field: Field, rates: Array | None = None) -> Iterator[Clip | None]:
        """None for a file that cannot be decoded. Without `rates` (rows,), samples are taken to have the usual one."""
        rates = np.full(len(field), self.rate) if rates is None else _as_rates(rates)
        for row, shape, rate in zip(field.values, field.shapes.tolist(), rates.tolist(), strict=True):
            if self.time_axis is not None:
                samples = np.atleast_2d(np.moveaxis(excerpts(row), self.time_axis, -1))
                yield Clip(samples / np.float64(self.full_scale), shape[self.time_axis], rate)
            elif found := files.decode_bytes(row.tobytes()):
                samples, header = found
                yield Clip(excerpts(samples).T, len(samples), header.rate, _encoding(header))
            else:
                yield None

    def measures(self, field: Field) -> Array:
        """The `MEASURES` of each row."""
        return field.once(self._key, lambda: measure(self.clips(field), len(field), self.rate))

    def parts(self, field: Field) -> list[Field]:
        if self.time_axis is not None:
            parts = {part: np.array(field.shapes[:, axis]) for axis, part in self._axis_parts(field.column).items()}
        else:
            parts = {"length": self.measures(field)["frames"].copy()}
            if len(self.encodings) > 1:
                parts["encoding"] = self._encoding_numbers(field)
        return [Field.numbers(f"{field.name}[{part}]", values) for part, values in parts.items()]

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        rows = (self._row(clip, column) for clip in self._drawn_clips(name, draw))
        if column.variable:
            return blocks.ragged(list(rows))
        return np.fromiter(rows, (column.dtype, column.shape), len(draw))

    def bytes_per_row(self, name: str, column: Column, draw: Draw) -> float:
        samples = self._drawn_sizes(name, draw).astype(np.float64).prod(axis=1)
        return float(
            samples.mean() * max(column.dtype.itemsize, 4) + samples.max() * _BYTES_PER_SAMPLE_MADE / len(draw)
        )

    def preview(self, name: str, column: Column, draw: Draw) -> Field:
        """A field with the measures and the shapes of the twin's clips, but no samples."""
        sizes = self._drawn_sizes(name, draw)
        clips = self._drawn_clips(name, draw, MOST_FRAMES)
        if self.time_axis is not None:
            clips = (clip._replace(rate=self.rate) for clip in clips)
        empty = np.zeros((len(draw), *[1] * len(column.shape)), column.dtype)
        field = Field.of(name, column, empty)
        field.once(self._key, lambda: measure(clips, len(draw), self.rate))
        if self.time_axis is not None:
            field.full_shapes = (sizes if self.time_axis else sizes[:, ::-1])[:, : len(column.shape)]
        return field

    def features(self, field: Field) -> Array:
        return features_of(cells_of(self.measures(field)))

    def task(self, name: str, table: Table) -> Task | None:
        measures = self.measures(table.field(name))
        rows = np.flatnonzero(are_audible(measures))
        grids = measures["grid"][rows]
        middle = grids.shape[1] // 2
        # Two steps either side are left out, since the windows of a short clip reach into them.
        around = np.hstack([grids[:, middle - 3], grids[:, middle + 3]])
        return (
            Task(f"filling gaps in {name!r}", "r2", around, grids[:, middle].mean(axis=1), rows) if len(rows) else None
        )

    def summaries(self, field: Field) -> dict[str, Array]:
        return summaries_of(self.measures(field))

    def violations(self, field: Field) -> dict[str, Array]:
        if self.time_axis is None:
            found = {"holds bytes that are no audio": np.isnan(self.measures(field)["frames"])}
        else:
            # Every row of a dataset may be tested, so this makes no spectrograms.
            peaks = np.array([np.abs(row, dtype=np.float64).max(initial=0) for row in field.values])
            found = {
                "holds NaN or infinity": ~np.isfinite(peaks),
                f"holds samples far beyond the full scale of {self.full_scale:g}": peaks > _OVERSHOOT * self.full_scale,
            }
        return {flaw: rows for flaw, rows in found.items() if flaw not in self.flawed}

    def soft_violations(self, field: Field) -> dict[str, Array]:
        measures = self.measures(field)
        found = {} if self.silent else {"holds a silent clip": measures["level"] == SILENCE}
        if self.time_axis is None and not self.flawed:
            strange = np.isnan(self._encoding_numbers(field)) & ~np.isnan(measures["frames"])
            found["holds audio of another format, depth, rate or number of channels"] = strange
        return found

    def rates(self) -> dict[str, float]:
        return {"holds a silent clip": self.silent}

    def invariants(self) -> dict[str, object]:
        return {"full scale": self.full_scale}

    def must_be_learnable(self, has_outcome: bool) -> bool:
        return has_outcome

    def literals(self, column: Column) -> list[object]:
        return list(dict.fromkeys([self.rate, *(int(each.split()[2]) for each in self.encodings)]))

    def weakness(self) -> str | None:
        return self.warning

    @property
    def _key(self) -> object:
        return _MEASURES, self.rate, self.time_axis, self.full_scale

    def _axis_parts(self, column: Column) -> dict[int, str]:
        varying = (axis for axis, length in enumerate(column.shape) if not isinstance(length, int))
        return {axis: "length" if axis == self.time_axis else "channels" for axis in varying}

    def _encoding_numbers(self, field: Field) -> Array:
        """Each row's place in `encodings`, or NaN."""
        places = {encoding: float(place) for place, encoding in enumerate(self.encodings)}
        return np.array([places.get(each, np.nan) for each in self.measures(field)["encoding"]])

    def _drawn_encodings(self, name: str, draw: Draw) -> list[str]:
        places = draw.field(f"{name}[encoding]").values if len(self.encodings) > 1 else np.zeros(len(draw))
        return [self.encodings[int(place)] for place in places]

    def _drawn_sizes(self, name: str, draw: Draw) -> Array:
        """Channels and frames, shape (rows, 2)."""
        if self.time_axis is None:
            channels = [int(each.split()[3]) for each in self._drawn_encodings(name, draw)]
            return np.column_stack([channels, draw.field(f"{name}[length]").values]).astype(np.int64).clip(1)
        column = draw.column(name)
        drawn = {axis: draw.field(f"{name}[{part}]").values for axis, part in self._axis_parts(column).items()}
        lengths = [drawn[axis] if axis in drawn else np.full(len(draw), each) for axis, each in enumerate(column.shape)]
        frames = lengths.pop(self.time_axis)
        return np.column_stack([*(lengths or [np.ones(len(draw))]), frames]).astype(np.int64).clip([1, 0])

    def _drawn_clips(self, name: str, draw: Draw, most_frames: int | None = None) -> Iterator[Clip]:
        model, key = self.model or AudioModel(), draw.key(name)
        if self.time_axis is None:
            encodings = self._drawn_encodings(name, draw)
            rates = [int(each.split()[2]) for each in encodings]
        else:
            encodings = [""] * len(draw)
            rates = _as_rates(draw.field(self.rates_in).values).tolist() if self.rates_in else [self.rate] * len(draw)
        sizes, silent = self._drawn_sizes(name, draw), draw.unit(name, "silent") < self.silent
        cells = model.cells(key, draw.indices, draw.groups, sizes[:, 1])
        for row, (channels, frames) in enumerate(sizes.tolist()):
            made, own_key = min(frames, most_frames or frames), hashing.key(key, int(draw.indices[row]))
            samples = model.samples(cells[row], channels, made, rates[row], self.rate, own_key)
            yield Clip(np.zeros_like(samples) if silent[row] else samples, frames, rates[row], encodings[row])

    def _row(self, clip: Clip, column: Column) -> Array:
        if self.time_axis is None:
            format, subtype, *_ = clip.encoding.split()
            return np.frombuffer(files.encode(clip.samples.T, clip.rate, format, subtype), np.uint8).copy()
        samples = clip.samples[0] if len(column.shape) == 1 else np.moveaxis(clip.samples, -1, self.time_axis)
        scaled = samples * self.full_scale
        return np.ascontiguousarray(from_numbers(scaled if column.dtype.kind == "f" else np.rint(scaled), column.dtype))


def _encoding(header: files.Header) -> str:
    # A twin's files have the plain header in place of the extensible one.
    return f"{header.format.replace('WAVEX', 'WAV')} {header.subtype} {header.rate} {header.channels}"


def _as_rates(values: Array) -> Array:
    rates: Array = np.nan_to_num(values.astype(np.float64)).clip(LEAST_RATE, MOST_RATE).astype(np.int64)
    return rates


def _share(rows: Array) -> float:
    return float(f"{rows.mean():.2g}")
