"""Clips of audio: as samples beside a sampling rate, or as the bytes of their files."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, ClassVar

import msgspec
import numpy as np
from msgspec import Meta

from ....formats.codecs import audio as files
from ....randomness import hashing
from ....schema import blocks
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.excerpts import LEAST_RATE, MOST_FRAMES, MOST_RATE, excerpts
from ...base.field import Field
from ...base.kind import Kind, Task, axis_lengths, kinds
from ...base.violations import NOT_FINITE, Violation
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
_MEASURES, _FRAMES = "measures of clips", "frames of clips"

_SILENT = Violation("silent", "holds a silent clip")
_UNDECODABLE = Violation("undecodable", "holds bytes that are no audio")
_OTHER_ENCODING = Violation("other_encoding", "holds audio of another format, depth, rate or number of channels")
_LARGER_SCALE = Violation("larger_scale", "holds samples far beyond the recorded full scale")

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
    model: AudioModel = msgspec.field(default_factory=AudioModel)
    #: The share of the rows that are silent.
    silent: Share = 0.0
    #: The codes of the violations that recorded rows had, and which a check therefore does not report.
    tolerated: list[str] = []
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
        found = audio.violations(field) | audio.soft_violations(field)
        audio.tolerated = [violation.code for violation, rows in found.items() if rows.any()]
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
        peak = np.median(np.nan_to_num(_peaks(field)))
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
        key = _MEASURES, self.rate, self.time_axis, self.full_scale
        return field.once(key, lambda: measure(self.clips(field), len(field), self.rate))

    def parts(self, field: Field) -> list[Field]:
        if self.time_axis is not None:
            return axis_lengths(field)
        parts = {"length": self._frames(field)}
        if len(self.encodings) > 1:
            parts["encoding"] = self._encoding_numbers(field)
        return [Field.numbers(f"{field.name}[{part}]", values) for part, values in parts.items()]

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        rows = self._drawn_rows(name, draw)
        if column.variable:
            return blocks.ragged(list(rows))
        return np.fromiter(rows, (column.dtype, column.shape), len(draw))

    def bytes_per_row(self, name: str, column: Column, draw: Draw) -> float:
        samples = self._drawn_sizes(name, draw).astype(np.float64).prod(axis=1)
        return float(
            samples.mean() * max(column.dtype.itemsize, 4) + samples.max() * _BYTES_PER_SAMPLE_MADE / len(draw)
        )

    def preview(self, name: str, column: Column, draw: Draw) -> Field:
        """Clips no longer than a sample holds them, in a field that still reports their full lengths."""
        rows = list(self._drawn_rows(name, draw, MOST_FRAMES))
        field = Field.of(name, column, blocks.ragged(rows) if column.variable else np.array(rows))
        if self.time_axis is None:
            field.once(_FRAMES, lambda: self._drawn_sizes(name, draw)[:, 1].astype(np.float64))
        else:
            field.full_shapes = draw.shapes(name)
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

    def violations(self, field: Field) -> dict[Violation, Array]:
        if self.time_axis is None:
            found = {_UNDECODABLE: np.isnan(self._frames(field))}
        else:
            # Every row of a dataset may be tested, so this makes no spectrograms.
            peaks = _peaks(field)
            found = {NOT_FINITE: ~np.isfinite(peaks), _LARGER_SCALE: peaks > _OVERSHOOT * self.full_scale}
        return {violation: rows for violation, rows in found.items() if violation.code not in self.tolerated}

    def soft_violations(self, field: Field) -> dict[Violation, Array]:
        found = {} if self.silent else {_SILENT: self.measures(field)["level"] == SILENCE}
        if self.time_axis is None and _OTHER_ENCODING.code not in self.tolerated:
            found[_OTHER_ENCODING] = np.isnan(self._encoding_numbers(field)) & ~np.isnan(self._frames(field))
        return found

    def rates(self) -> dict[str, float]:
        return {_SILENT.words: self.silent}

    def invariants(self) -> dict[str, object]:
        return {"full scale": self.full_scale}

    def must_be_learnable(self, has_outcome: bool) -> bool:
        return has_outcome

    def literals(self, column: Column) -> list[object]:
        return list(dict.fromkeys([self.rate, *(int(each.split()[2]) for each in self.encodings)]))

    def weakness(self) -> str | None:
        return self.warning

    def _frames(self, field: Field) -> Array:
        """Of files, shape (rows,). NaN for one that cannot be decoded."""
        return field.once(_FRAMES, lambda: self.measures(field)["frames"].copy())

    def _encoding_numbers(self, field: Field) -> Array:
        """Each row's place in `encodings`, or NaN."""
        places = {encoding: float(place) for place, encoding in enumerate(self.encodings)}
        return np.array([places.get(each, np.nan) for each in self.measures(field)["encoding"]])

    def _drawn_encodings(self, name: str, draw: Draw) -> list[str]:
        places = draw.field(f"{name}[encoding]").values if len(self.encodings) > 1 else np.zeros(len(draw))
        return [self.encodings[int(place)] for place in places] if self.time_axis is None else []

    def _drawn_sizes(self, name: str, draw: Draw) -> Array:
        """Channels and frames, shape (rows, 2)."""
        if self.time_axis is None:
            channels = [int(each.split()[3]) for each in self._drawn_encodings(name, draw)]
            return np.column_stack([channels, draw.field(f"{name}[length]").values]).astype(np.int64).clip(1)
        shapes = draw.shapes(name)
        widths = shapes[:, 1 - self.time_axis].clip(1) if shapes.shape[1] > 1 else np.ones(len(draw), np.int64)
        return np.column_stack([widths, shapes[:, self.time_axis]])

    def _drawn_rows(self, name: str, draw: Draw, most_frames: int | None = None) -> Iterator[Array]:
        key, column, encodings = draw.key(name), draw.column(name), self._drawn_encodings(name, draw)
        if encodings:
            rates = [int(each.split()[2]) for each in encodings]
        else:
            rates = _as_rates(draw.field(self.rates_in).values).tolist() if self.rates_in else [self.rate] * len(draw)
        sizes, silent = self._drawn_sizes(name, draw), draw.unit(name, "silent") < self.silent
        cells = self.model.cells(key, draw.indices, draw.groups, sizes[:, 1])
        for row, (channels, frames) in enumerate(sizes.clip(0, most_frames).tolist()):
            own_key = hashing.key(key, int(draw.indices[row]))
            samples = self.model.samples(cells[row], channels, frames, rates[row], self.rate, own_key)
            samples *= 0 if silent[row] else self.full_scale
            if self.time_axis is None:
                format, subtype, *_ = encodings[row].split()
                yield np.frombuffer(files.encode(samples.T, rates[row], format, subtype), np.uint8).copy()
            else:
                samples = samples[0] if len(column.shape) == 1 else np.moveaxis(samples, -1, self.time_axis)
                samples = samples if column.dtype.kind == "f" else np.rint(samples, dtype=np.float64)
                yield np.ascontiguousarray(from_numbers(samples, column.dtype))


def _peaks(field: Field) -> Array:
    return np.array([np.abs(row, dtype=np.float64).max(initial=0) for row in field.values])


def _encoding(header: files.Header) -> str:
    # A twin's files have the plain header in place of the extensible one.
    return f"{header.format.replace('WAVEX', 'WAV')} {header.subtype} {header.rate} {header.channels}"


def _as_rates(values: Array) -> Array:
    rates: Array = np.nan_to_num(values.astype(np.float64)).clip(LEAST_RATE, MOST_RATE).astype(np.int64)
    return rates


def _share(rows: Array) -> float:
    return float(f"{rows.mean():.2g}")
