"""Version 1's histograms and mixture, in the shapes in which version 2 stores them."""

from __future__ import annotations

import base64
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ....schema.spec import Column
from ...stats.grid import grid, number_shape
from ...stats.knots import PARTS
from ...stats.quantization import Quantized
from .version_1_file import Distribution, Feature, File


class Quantiles(NamedTuple):
    """At each value, the parts of `PARTS` that lie since the last value, and on this one."""

    values: list[float]
    before: list[int]
    on: list[int]
    whole: bool


class Cell(NamedTuple):
    """One histogram of a feature, with its row of the calibration and the first cell of the mixture that it is for."""

    histogram: Distribution
    calibration: tuple[float, str]
    number: int


class Cells:
    """The features of a file, each under its column and its axis, of which one is None."""

    def __init__(self, file: File) -> None:
        self.of: dict[tuple[str | None, str | None], list[Cell]] = {}
        self.scalings: dict[str | None, tuple[float, float]] = {}
        self.width = 0
        self._mixture, self._codes = file.statistics.mixture, label_codes(file)
        calibrations = list(file.statistics.calibration)
        for feature in file.statistics.features:
            width = _width(file, feature)
            if not len(calibrations) >= len(feature.histograms) == (1 if feature.scaling else width):
                raise ValueError(f"the histograms of {feature.column or feature.axis!r} do not match its shape")
            self.of[feature.column, feature.axis] = [
                Cell(histogram, calibrations.pop(0), self.width + place)
                for place, histogram in enumerate(feature.histograms)
            ]
            if feature.scaling:
                self.scalings[feature.column] = feature.scaling
            self.width += width

    def marginal_mixture(self, cells: Sequence[int]) -> dict[str, Any]:
        """The mixture of some cells. Its latent variables stay, so samples of two such with one key belong together."""
        if self._mixture is None:
            raise KeyError("mixture")
        marginal: dict[str, Any] = {key: self._mixture[key] for key in ("means", "factors")}
        for key in ("centre", "basis", "noise"):
            matrix = Quantized(self._mixture[key], self.width)
            rows = (base64.b64encode(row.tobytes()).decode() for row in matrix.narrow[:, list(cells)])
            marginal[key] = [[scale, row] for scale, row in zip(matrix.scales.tolist(), rows, strict=True)]
        marginal["components"] = [
            [None if label is None else self._codes[label], *rest] for label, *rest in self._mixture["components"]
        ]
        return marginal


def label_codes(file: File) -> dict[int, int]:
    """For each value of the label, its number among the categories of version 2."""
    if file.label is None:
        return {}
    values = [int(value) for value in file.label.values]
    if class_count(file, file.label.column):
        return {value: value for value in values}
    return {value: code for code, value in enumerate(values)}


def class_count(file: File, name: str) -> int:
    """How many classes a column declares or is one-hot among. 0 if it has none, or has values beyond them."""
    column, limits = file.columns[name], file.limits[name]
    if limits.one_hot:
        return number_shape(column)[0]
    low, high = limits.range or (0, 0)
    return len(column.classes) if column.classes and 0 <= low <= high < len(column.classes) else 0


def knots_of(histogram: Distribution, dtype: np.dtype[Any], step: float | None) -> Quantiles:
    """With a `step`, the knots are whole and count steps."""
    if step:
        values = [math.ceil(round(value / step, 6)) for value in histogram.values]
    else:
        # A float32 was stored in its shortest form, and has to become the same number again.
        values = np.array(histogram.values).astype(np.finfo(dtype).dtype).astype(np.float64).tolist()
    # Knots that have come to share a value become one.
    bounds: dict[float, list[int]] = {}
    for value, below, up_to in zip(values, histogram.below, histogram.up_to, strict=True):
        bounds.setdefault(value, [round(below * PARTS), 0])[1] = round(up_to * PARTS)
    parts = np.diff(np.ravel(list(bounds.values())), prepend=0)
    return Quantiles(list(bounds), parts[::2].tolist(), parts[1::2].tolist(), bool(step))


def class_counts(histogram: Distribution, classes: int, rows: int) -> list[int]:
    """The rows of each class, from a histogram of class numbers."""
    edges = (np.array(histogram.values)[:, None] + [-0.499, 0.499]).ravel()
    shares = np.array([histogram.below, histogram.up_to]).T.ravel()
    cumulative = np.interp(np.arange(classes + 1) - 0.5, edges, shares)
    counts: list[int] = np.rint(np.diff(cumulative) * rows).astype(int).tolist()
    return counts


def uniform(low: float, high: float) -> Distribution:
    return Distribution([low, high], [0, 1], [0, 1])


def placeholder(column: Column) -> Distribution:
    """For a column of which the file has no statistics."""
    if column.dtype.kind in "SU":
        return uniform(1, max(column.dtype.itemsize // np.dtype(f"{column.dtype.kind}1").itemsize, 1))
    if column.classes:
        return uniform(0, len(column.classes) - 1)
    return uniform(0, 1 if column.dtype.kind in "bfc" else 100)


def _width(file: File, feature: Feature) -> int:
    if feature.column is None or file.limits[feature.column].one_hot:
        return 1
    return math.prod(grid(number_shape(file.columns[feature.column])))
