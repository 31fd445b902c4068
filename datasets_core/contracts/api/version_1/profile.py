"""A version 1 document, parsed: what checking and twins work from."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ....randomness import hashing
from ....schema.blocks import Array
from ....schema.spec import Column, Spec
from ...stats.grid import grid, number_shape
from ...stats.histogram import Histogram
from ...stats.mixture import Mixture
from ...stats.quantile_mapping import CALIBRATION_STEPS
from ...stats.quantization import Quantized

if TYPE_CHECKING:
    from .survey import Survey
    from .synthesis import Synthesis

LENGTH_TYPE = np.dtype(np.int64)


class Bounds(NamedTuple):
    low: float
    high: float
    #: What a check accepts: the same where many rows sit on a bound, wider where the data has a tail.
    lowest: float
    highest: float

    @classmethod
    def parse(cls, document: Mapping[str, Any]) -> Bounds:
        return cls(*map(float, document["range"]), *map(float, document["allowed"]))


class VariableAxis(NamedTuple):
    #: The columns and axis numbers that have this length in every row.
    members: list[tuple[str, int]]
    bounds: Bounds


class Feature(NamedTuple):
    """Neighbouring cells of the mixture: a column of fixed shape, or the length of a variable axis."""

    name: str
    is_axis: bool
    cells: slice
    #: One for each cell, or a single one that the cells of an image share.
    histograms: list[Histogram]
    #: For shared histograms: the offset and the factor that bring values to the mixture's scale.
    scaling: tuple[float, float] | None

    @property
    def title(self) -> str:
        return f"The length of {self.name}" if self.is_axis else f"Column {self.name!r}"


class Version1Profile:
    #: A version 1 contract does not know how its data was held.
    form = None
    #: The file that it was loaded from, for messages.
    file: str | None = None

    def __init__(self, document: Mapping[str, Any]) -> None:
        self.spec = Spec(
            (each["name"], Column(each["shape"], each["dtype"], each.get("classes"))) for each in document["schema"]
        )
        provenance, constraints = document["provenance"], document["constraints"]
        self.rows, self.digest = int(provenance["rows"]), str(provenance["digest"])
        self.batch_size = None if provenance["batch_size"] is None else int(provenance["batch_size"])
        self.drop_remainder = bool(provenance["drop_remainder"])

        columns = {name: constraints["columns"][name] for name in self.spec}
        self.bounds = {name: Bounds.parse(each) for name, each in columns.items() if "range" in each}
        self.not_finite = {
            name: {kind: float(each["not_finite"].get(kind, 0)) for kind in ("nan", "inf", "-inf")}
            for name, each in columns.items()
        }
        self.steps = {name: max(float(each["step"]), 1) for name, each in columns.items() if "step" in each}
        self.one_hot = {name for name, each in columns.items() if each.get("one_hot")}
        self.texts: dict[str, dict[str, int]] = {
            name: {text: int(count) for text, count in each["texts"].items()}
            for name, each in columns.items()
            if "texts" in each
        }
        self.axes = {
            name: VariableAxis([(column, int(number)) for column, number in each["members"]], Bounds.parse(each))
            for name, each in constraints["axes"].items()
        }
        self.length_of: dict[str, str] = {
            name: each["length_of"] for name, each in columns.items() if "length_of" in each
        }
        varying = {
            (name, n)
            for name, each in self.spec.items()
            for n, axis in enumerate(each.shape)
            if not isinstance(axis, int)
        }
        described = {member for axis in self.axes.values() for member in axis.members}
        if varying != described or not set(self.length_of.values()) <= set(self.axes):
            raise ValueError("the variable axes do not match the schema")

        label = constraints["label"] or {"column": None, "values": [], "counts": []}
        self.label: str | None = label["column"]
        self.label_counts = dict(zip(map(int, label["values"]), map(int, label["counts"]), strict=True))
        if self.label is not None and (self.label not in self.spec or min(self.label_counts.values()) < 1):
            raise ValueError("the label is no column, or has no rows")

        statistics = document["statistics"]
        self.has_statistics = statistics is not None
        statistics = statistics or {"rows": 0, "features": [], "sequences": {}}
        self.sampled = int(statistics["rows"])
        self.features: list[Feature] = []
        for each in statistics["features"]:
            self.features.append(self._feature(each, self.width))
        #: For each variable-length column, the histogram of its values: under None of all rows, and by label.
        self.sequences = {
            name: {each["label"]: Histogram(each, self.spec[name].dtype) for each in histograms}
            for name, histograms in statistics["sequences"].items()
        }
        self.mixture = Mixture(statistics["mixture"], self.width) if "mixture" in statistics else None
        if "calibration" in statistics:
            self.calibration: Array = Quantized(statistics["calibration"], CALIBRATION_STEPS + 1).values
        self.expected: Mapping[str, Any] = statistics.get("expected", {})

    @cached_property
    def synthesis(self) -> Synthesis:
        from .synthesis import Synthesis

        return Synthesis(self)

    @property
    def width(self) -> int:
        return self.features[-1].cells.stop if self.features else 0

    def _feature(self, document: Mapping[str, Any], start: int) -> Feature:
        is_axis = "axis" in document
        name = document["axis" if is_axis else "column"]
        single = is_axis or name in self.one_hot
        width = 1 if single else math.prod(grid(number_shape(self.spec[name])))
        histograms = [
            Histogram(each, LENGTH_TYPE if single else self.spec[name].dtype) for each in document["histograms"]
        ]
        offset, factor = document.get("scaling") or (0, 0)
        if len(histograms) != (1 if factor else width) or (is_axis and name not in self.axes):
            raise ValueError(f"the histograms of {name!r} do not match its shape")
        return Feature(
            name,
            is_axis,
            slice(start, start + width),
            histograms,
            (float(offset), float(factor)) if factor else None,
        )

    def cells(self, survey: Survey, name: str, is_axis: bool = False) -> Array:
        """The sampled cells of a column, or the sampled lengths of an axis."""
        if is_axis:
            column, number = self.axes[name].members[0]
            return survey.sample[column].shapes[:, number, None]
        cells = survey.sample[name].cells
        return cells.argmax(axis=1)[:, None] if name in self.one_hot else cells

    def labels(self, survey: Survey) -> Array | None:
        return None if self.label is None else self.cells(survey, self.label)[:, 0]

    def feature_cells(self, survey: Survey) -> list[Array]:
        return [self.cells(survey, feature.name, feature.is_axis) for feature in self.features]

    def scaled(self, cells: list[Array]) -> Array:
        """The features' cells side by side, as the mixture sees them: images scaled, all else as normal scores."""
        out = np.empty((len(cells[0]), self.width), np.float32)
        for feature, values in zip(self.features, cells, strict=True):
            part = out[:, feature.cells]
            if feature.scaling:
                for start in range(0, len(part), 2048):
                    rows = (values[start : start + 2048] - np.float64(feature.scaling[0])) * feature.scaling[1]
                    part[start : start + 2048] = np.where(np.isfinite(rows), rows, 0).clip(-1e4, 1e4)
            else:
                part[:] = hashing.normal_quantile(ranks(feature, values).clip(1e-4, 1 - 1e-4))
        return out


def ranks(feature: Feature, cells: Array) -> Array:
    return np.stack([each.rank(lane) for each, lane in zip(feature.histograms, cells.T, strict=True)], axis=1)
