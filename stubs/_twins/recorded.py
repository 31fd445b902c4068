"""Synthetic columns that follow a contract."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping

import numpy as np

from datasets_core.contracts.base.arrangement import Arrangement
from datasets_core.contracts.base.draw import Draw
from datasets_core.contracts.base.memory_limits import check_memory
from datasets_core.contracts.base.packing import Packing
from datasets_core.contracts.base.profile import DatasetProfile
from datasets_core.contracts.base.twin import Twin
from datasets_core.errors import TwinWarning
from datasets_core.schema import blocks
from datasets_core.schema.blocks import Array, Block

from .._columns.computed import Computed
from .._columns.generator import ColumnGenerator, Lengths, Rows

# Of rows that pack many samples, about this many samples are drawn at a time.
_SAMPLES_PER_DRAW = 16_384


class RecordedColumns:
    """The generators and axes of one twin. All of them read one draw."""

    def __init__(
        self, profile: DatasetProfile, size: int, overrides: Mapping[str, object], chosen: Array | None = None
    ) -> None:
        """`chosen` is as for an `Arrangement`."""
        self.profile, self.packing = profile, profile.packing or Packing()
        self._size = size * self.packing.samples
        self._chosen, self._arrangements = chosen, dict[tuple[int, str], Arrangement]()
        self._sample_spec = Twin(profile, 0, "", self._size if chosen is None else int(chosen.max()) + 1).spec
        self.spec = self.packing.packed_spec(self._sample_spec)
        # The other columns follow an overridden label, unless it is computed from them.
        label = overrides.get(profile.label or "") if profile.target is None else None
        self._follows_the_label = label is not None and not isinstance(label, Computed)
        self._is_sorted = not self._follows_the_label and not any(key.column in overrides for key in profile.sorted_by)

    def generators(self) -> dict[str, ColumnGenerator]:
        return {name: _Recorded(self, name) for name in self.spec}

    def axes(self) -> dict[str, Lengths]:
        """Each recorded axis under the name that a column knows it by, for overrides that must match its length."""
        return {
            str(axis or f"{name}[{number}]"): _RecordedLengths(self, name, number)
            for name, column in self.spec.items()
            for number, axis in enumerate(column.shape)
            if not isinstance(axis, int)
        }

    def draw(self, rows: Rows) -> tuple[Twin, Draw]:
        """Of rows that are one sample each."""

        def draw() -> tuple[Twin, Draw]:
            arrangement = self._arrangement(rows)
            return arrangement.twin, arrangement.draw(rows.indices, self._labels(rows))

        return rows.once("draw", draw)

    def column(self, rows: Rows, name: str) -> Array:
        if self.packing.samples > 1:
            return self.packing.packed(name, rows.once("samples", lambda: self._samples(rows))[name])
        twin, draw = self.draw(rows)
        return self.packing.packed(name, twin.column(draw, name))

    def _samples(self, rows: Rows) -> Block:
        """Sample `j` of row `i` is the twin's sample number `i * samples + j`."""
        twin, labels, count = self._arrangement(rows).twin, self._labels(rows), self.packing.samples
        for name, shape in self.packing.shapes.items():
            check_memory(name, len(rows), math.prod(shape) * self.spec[name].dtype.itemsize)
        numbers = (rows.indices[:, None].astype(np.int64) * count + np.arange(count)).ravel()
        runs = [slice(start, start + _SAMPLES_PER_DRAW) for start in range(0, len(numbers) or 1, _SAMPLES_PER_DRAW)]
        return blocks.join_blocks([twin.read(numbers[run], None if labels is None else labels[run]) for run in runs])

    def _arrangement(self, rows: Rows) -> Arrangement:
        """One serves all batches, since it remembers the order of the rows and which keys are taken."""
        if (key := (rows.seed, rows.split)) not in self._arrangements:
            twin = Twin(self.profile, rows.seed, rows.split, self._size, self._sample_spec)
            self._arrangements[key] = Arrangement(twin, self._size, self._chosen, sort=self._is_sorted)
        arrangement = self._arrangements[key]
        wanted = (int(rows.indices.max(initial=-1)) + 1) * self.packing.samples
        if (room := arrangement.twin.distinct_among(wanted)) < wanted:
            warnings.warn(
                f"The columns {self.profile.distinct} are a key, but have only about {room:,} combinations, so later "
                "rows of the twin repeat some. Ask for no more rows than that.",
                TwinWarning,
                stacklevel=1,
            )
        return arrangement

    def _labels(self, rows: Rows) -> Array | None:
        """One for each sample, where the other columns follow an overridden label."""
        if not self._follows_the_label:
            return None
        labels = rows.column(name := str(self.profile.label))
        if name not in self.packing.shapes:
            return labels
        return labels.ravel() if labels.size == len(rows) * self.packing.samples else None


class _Recorded(ColumnGenerator):
    def __init__(self, columns: RecordedColumns, name: str) -> None:
        self._columns, self._name, self.column = columns, name, columns.spec[name]

    def generate(self, rows: Rows) -> Array:
        return self._columns.column(rows, self._name)


class _RecordedLengths(Lengths):
    def __init__(self, columns: RecordedColumns, name: str, axis: int) -> None:
        super().__init__(0, columns.profile.longest(name, axis))
        self._columns, self._name, self._axis = columns, name, axis

    def draw(self, rows: Rows, axis: str) -> Array:
        return self._columns.draw(rows)[1].field(self._name).shapes[:, self._axis].clip(0, self.longest)
