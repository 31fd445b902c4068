"""A large array of one shape that is of no other kind, such as a video clip: a mixture of Gaussians for each class."""

from __future__ import annotations

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.field import Field
from ...base.kind import Kind, kinds
from ...base.violations import NOT_FINITE, Violation
from ...stats.counting import bounded_contributions
from ...stats.grid import MOST_CELLS, as_numbers, cells_of, nearest_cells, number_shape
from ...stats.limits import Range
from ...stats.mixture import Mixture
from ...stats.mixture_fitting import fit_mixture
from ...stats.quantile_mapping import CALIBRATION_STEPS, QuantileMap, fit_calibration, noisy_pixels
from ...stats.quantization import Quantized, pack
from ...stats.values import Values, shared_range
from ..array_limits import beyond_limits, sampled_values

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording

_ROWS_FOR_CALIBRATION = 2048
_MOST_COORDINATES, _POINTS_SEEN, _QUANTILES = 9, 512, (0.02, 0.25, 0.5, 0.75, 0.98)


@kinds.register
class Tensor(Kind, tag="tensor"):
    """The mixture is of the array downsampled to a grid. With too few rows for one, values are independent."""

    priority: ClassVar[int] = 4
    reviewed: ClassVar[tuple[str, ...]] = ("allowed",)

    values: Values
    width: int
    #: Cells are standardised with these before the mixture is fitted.
    mean: float = 0.0
    deviation: float = 1.0
    mixture: dict[str, Any] | None = None
    calibration: list[list[Any]] = []
    #: Whether the mixture has the same latent variables as the joint model's.
    joint: bool = False
    #: The least and the greatest value that a check accepts at any position.
    allowed: Range | None = None

    @classmethod
    def accepts(cls, field: Field) -> bool:
        return not field.single and not field.column.variable and bool(field.values.size)

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        rows, min_rows = bounded_contributions(recording.min_rows, field.entities, recording.groups, len(field))
        cells = cells_of(as_numbers(field.values))[rows]
        classes = None if recording.groups is None else recording.groups[rows]
        tensor = cls(Values.fit_rows(cells, min_rows), cells.shape[1])
        limits = shared_range(cells, min_rows)
        if len(cells) < 2 or limits is None:
            return tensor
        cells = np.where(np.isfinite(cells), cells.astype(np.float64).clip(*limits), np.nan)
        finite = cells[np.isfinite(cells)]
        tensor.mean = float(finite.mean(dtype=np.float64))
        tensor.deviation = float(f"{finite.std(dtype=np.float64):.4g}") or 1.0
        tensor.mixture = fit_mixture(tensor._scaled(cells), classes, min_rows)
        indices = np.arange(_ROWS_FOR_CALIBRATION)
        groups = None if classes is None else classes[indices % len(cells)]
        raw = noisy_pixels(*tensor._mixture.sample(0, indices, groups), 1, indices)
        tensor.calibration = pack(fit_calibration(raw), 2)
        return tensor

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        shape = number_shape(column)
        if self.mixture is None:
            numbers = self.values.knots.histogram.quantile(draw.units(name, math.prod(shape)))
        else:
            smooth = self._mixture.sample(draw.key("" if self.joint else name, "mixture"), draw.indices, draw.groups)
            spread = nearest_cells(shape) if math.prod(shape) > MOST_CELLS else None
            raw = noisy_pixels(*smooth, draw.key(name, "noise"), draw.indices, spread)
            numbers = self._quantile_map.pixels(
                raw, column.dtype if column.dtype.kind in "iu" and column.dtype.itemsize < 8 else None
            )
        values = self.values.finished(numbers, column.dtype, draw.key(name), draw.indices)
        return values.reshape(len(draw), *shape[: len(column.shape)])

    def must_be_learnable(self, has_outcome: bool) -> bool:
        return True

    def features(self, field: Field) -> Array | None:
        numbers = as_numbers(field.values)
        cells = self._scaled(cells_of(numbers))
        if numbers.ndim != 3 or numbers.shape[2] > _MOST_COORDINATES:
            return cells
        # Points may come in any order. So a point cloud is described by quantiles.
        points = self._scaled(numbers[:, :_POINTS_SEEN])
        distances = np.linalg.norm(points - points.mean(axis=1, keepdims=True), axis=2, keepdims=True)
        spread = np.quantile(np.concatenate([points, distances], axis=2), _QUANTILES, axis=1)
        return np.hstack([cells, *spread])

    def summaries(self, field: Field) -> dict[str, Array]:
        cells = cells_of(as_numbers(field.values)).astype(np.float64)
        cells[~np.isfinite(cells)] = self.mean
        moments = {"average value": cells.mean(axis=1), "spread of values": cells.std(axis=1)}
        return moments | sampled_values(field, self.allowed)

    def violations(self, field: Field) -> dict[Violation, Array]:
        limits = beyond_limits(field, self.allowed)
        if self.values.not_finite or field.column.dtype.kind not in "fc":
            return limits
        return limits | {NOT_FINITE: ~np.isfinite(field.values).reshape(len(field), -1).all(axis=1)}

    def literals(self, column: Column) -> list[object]:
        return self.values.literals(column.dtype)

    def _scaled(self, cells: Array) -> Array:
        scaled = ((cells - np.float64(self.mean)) / self.deviation).astype(np.float32)
        scaled[~np.isfinite(scaled)] = 0
        return scaled

    @cached_property
    def _mixture(self) -> Mixture:
        return Mixture(self.mixture or {}, self.width)

    @cached_property
    def _quantile_map(self) -> QuantileMap:
        return QuantileMap(self.values.knots.histogram, Quantized(self.calibration, CALIBRATION_STEPS + 1).values[0])
