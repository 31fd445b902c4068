"""Synthetic columns that follow a version 1 contract."""

from __future__ import annotations

import math

import numpy as np

from datasets_core.contracts.api.version_1.profile import Feature, Version1Profile
from datasets_core.contracts.api.version_1.synthesis import Smooth
from datasets_core.contracts.base.file_errors import wrap_errors
from datasets_core.contracts.base.memory_limits import BYTES_PER_VALUE, check_memory
from datasets_core.contracts.stats.grid import MOST_CELLS, from_numbers, nearest_cells, number_shape
from datasets_core.randomness import hashing
from datasets_core.randomness.letters import letters
from datasets_core.schema import blocks
from datasets_core.schema.blocks import Array

from .._columns.generator import ColumnGenerator, Lengths, Rows
from .._columns.labels import Labels, draw_classes
from .._columns.numbers import Length
from .._columns.synthetic import as_generator


class ProfileColumns:
    """The generators and axes of one contract. All of them draw on one sample of its mixture."""

    def __init__(self, profile: Version1Profile) -> None:
        self.profile = profile
        self._synthesis = profile.synthesis if profile.features else None
        self._features = {feature[:2]: feature for feature in profile.features}

    def generators(self) -> dict[str, ColumnGenerator]:
        made = {name: self._generator(name) for name in self.profile.spec}
        if self.profile.file is None:
            return made
        return {
            name: each if isinstance(each, Length) else _FromAFile(self.profile, each) for name, each in made.items()
        }

    def axes(self) -> dict[str, Lengths]:
        """Each recorded axis under every name that a column may know it by."""
        axes: dict[str, Lengths] = {}
        for name, axis in self.profile.axes.items():
            for column, number in axis.members:
                alias = self.profile.spec[column].shape[number] or f"{column}[{number}]"
                axes[str(alias)] = axes[name] = _RecordedLengths(self, name)
        return axes

    def labels(self, rows: Rows) -> Array | None:
        """The labels that the other columns follow: those of the label column, even an overridden one."""
        name = self.profile.label
        if name is None:
            return None
        labels = rows.column(name)
        labels = labels.argmax(axis=1) if name in self.profile.one_hot and labels.ndim == 2 else labels
        return labels if labels.ndim == 1 and labels.dtype.kind in "biu" else self.own_labels(rows.named(name))

    def own_labels(self, rows: Rows) -> Array:
        values, counts = zip(*self.profile.label_counts.items(), strict=True)
        drawn: Array = np.array(values)[draw_classes(rows.key(), rows.indices, np.array(counts, np.float64))[:, 0]]
        return drawn

    def values(self, rows: Rows, name: str, is_axis: bool, dtype: np.dtype[np.generic] | None = None) -> Array:
        feature, spread = self._features[name, is_axis], None
        assert self._synthesis is not None
        if feature.scaling and math.prod(shape := number_shape(self.profile.spec[name])) > MOST_CELLS:
            spread = nearest_cells(shape)
        key = rows.named(name).key("axis noise" if is_axis else "noise")
        return self._synthesis.values(feature, self._smooth(rows), key, rows.indices, spread, dtype)

    def feature(self, name: str, is_axis: bool = False) -> Feature | None:
        return self._features.get((name, is_axis))

    def _smooth(self, rows: Rows) -> Smooth:
        mixture = self.profile.mixture
        assert mixture is not None
        return rows.once(
            "mixture", lambda: mixture.sample(rows.named("").key("mixture"), rows.indices, self.labels(rows))
        )

    def _generator(self, name: str) -> ColumnGenerator:
        profile, column = self.profile, self.profile.spec[name]
        if name in profile.length_of:
            return Length(profile.length_of[name], column.dtype)
        if name == profile.label:
            return _Label(self, name)
        if name in profile.texts:
            return _ListedText(self, name)
        if name in profile.sequences:
            return _Sequence(self, name)
        if name in profile.one_hot and not self.feature(name):
            return Labels(number_shape(column)[0], dtype=column.dtype, one_hot=True)
        return _Fixed(self, name) if self.feature(name) else as_generator(name, column)


class _FromAFile(ColumnGenerator):
    """Another generator, which works from values that anyone may have edited."""

    def __init__(self, profile: Version1Profile, generator: ColumnGenerator) -> None:
        self._profile, self._generator, self.column = profile, generator, generator.column

    def generate(self, rows: Rows) -> Array:
        if self._profile.label not in (None, rows.name):
            # It may be the user's own generator, whose errors are not the file's.
            rows.column(str(self._profile.label))
        with wrap_errors(self._profile.file, f"making the twin's column {rows.name!r}"):
            check_memory(rows.name, len(rows), self._bytes_per_row(rows))
            return self._generator.generate(rows)

    def _bytes_per_row(self, rows: Rows) -> float:
        shape, dtype = rows.shape, self.column.dtype
        if isinstance(self._generator, _Sequence):
            shape = tuple(each if isinstance(each, int) else int(rows.length(each).max()) for each in rows.row_axes())
        in_tiles = isinstance(self._generator, _Fixed) and dtype.kind in "iu" and dtype.itemsize < 8
        return math.prod(max(float(each), 1) for each in shape) * (
            2 * dtype.itemsize + BYTES_PER_VALUE * (not in_tiles)
        )


class _RecordedLengths(Lengths):
    def __init__(self, columns: ProfileColumns, name: str) -> None:
        bounds = columns.profile.axes[name].bounds
        super().__init__(int(bounds.low), int(bounds.high))
        self._columns, self._name = columns, name

    def draw(self, rows: Rows, axis: str) -> Array:
        if not self._columns.feature(self._name, True):
            return super().draw(rows, self._name)
        return self._columns.values(rows, self._name, True)[:, 0].clip(self.shortest, self.longest).astype(np.int64)


class _Recorded(ColumnGenerator):
    def __init__(self, columns: ProfileColumns, name: str) -> None:
        self._columns, self._profile, self._name = columns, columns.profile, name
        self.column = self._profile.spec[name]

    def _encoded(self, numbers: Array) -> Array:
        return (
            numbers[:, None] == np.arange(number_shape(self.column)[0])
            if self._name in self._profile.one_hot
            else numbers
        )

    def _finished(self, numbers: Array, rows: Rows) -> Array:
        """Numbers, one row of them for each index, as the column's values, with its share of NaN and infinity."""
        dtype, start = self.column.dtype, 0.0
        if (bounds := self._profile.bounds.get(self._name)) and numbers.dtype.kind == "f":
            numbers = numbers.clip(bounds.lowest, bounds.highest)
        if step := self._profile.steps.get(self._name):
            numbers = np.rint(numbers / step) * step
        if any((shares := self._profile.not_finite[self._name]).values()):
            unit = hashing.unit(rows.key("not finite"), rows.indices, numbers.shape[1])
            for kind, share in shares.items():
                numbers[(start <= unit) & (unit < start + share)] = float(kind)
                start += share
        if dtype.kind in "SU":
            return letters(rows.key(), rows.indices, numbers.astype(np.int64), dtype.kind).astype(dtype)
        return from_numbers(numbers.reshape(len(rows), -1, 2) if dtype.kind == "c" else numbers, dtype)


class _Label(_Recorded):
    def generate(self, rows: Rows) -> Array:
        return self._encoded(self._columns.own_labels(rows))


class _Fixed(_Recorded):
    def generate(self, rows: Rows) -> Array:
        small = self.column.dtype if self.column.dtype.kind in "iu" and self.column.dtype.itemsize < 8 else None
        numbers = self._columns.values(rows, self._name, False, small)
        if self._name in self._profile.one_hot:
            return self._encoded(numbers[:, 0])
        return self._finished(numbers, rows).reshape(len(rows), *rows.shape)


class _ListedText(_Recorded):
    def generate(self, rows: Rows) -> Array:
        texts, counts = zip(*self._profile.texts[self._name].items(), strict=True)
        bounds = np.cumsum(counts)
        drawn: Array = np.array(texts, self.column.dtype)[
            np.searchsorted(bounds[:-1], rows.unit() * bounds[-1], side="right")
        ]
        return drawn


class _Sequence(_Recorded):
    """Values drawn one by one from the histogram of their row's class."""

    def generate(self, rows: Rows) -> Array:
        lengths = [np.full(len(rows), axis) if isinstance(axis, int) else rows.length(axis) for axis in rows.row_axes()]
        sizes = np.prod(lengths, axis=0)
        # A row's values are the start of its own stream, so the longest row in a read changes no other.
        numbers = hashing.unit(
            rows.key("values"), rows.indices, max(sizes.max(), 1) * (1 + (self.column.dtype.kind == "c"))
        )
        histograms, labels = self._profile.sequences[self._name], self._columns.labels(rows)
        groups = (
            [None] * len(rows) if labels is None else [each if each in histograms else None for each in labels.tolist()]
        )
        for group in set(groups):
            chosen = np.array([each == group for each in groups])
            numbers[chosen] = histograms[group].quantile(numbers[chosen])
        rows_of_values = zip(self._finished(numbers, rows), sizes, np.transpose(lengths), strict=True)
        return blocks.ragged([values[:size].reshape(shape).copy() for values, size, shape in rows_of_values])
