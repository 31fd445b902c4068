"""The draw of what is predicted, from all other single values: a linear model, boosted trees, and noise."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ....randomness import hashing
from ....schema.blocks import Array
from ...base.design_matrix import ONE_HOT_LEVELS, input_rows
from ...base.row_model import Step, steps
from ...stats.quantile_mapping import CALIBRATION_STEPS, QuantileMap
from ...stats.quantization import Quantized
from .conditional import RESIDUAL_SHARES, residuals_at

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.table import Table

#: The levels of every tree. The trees are oblivious: all nodes of a level share one split.
DEPTH = 5
#: Inputs are rounded to this many steps for each deviation. Their sums are then exact, whatever the batch.
STEPS = 256


@steps.register
class Outcome(Step, tag="outcome"):
    """The model has one output for a number, and one for each class."""

    follows_features: ClassVar[bool] = True

    inputs: list[str]
    #: Shape (outputs, `linear_inputs`).
    weights: list[list[Any]]
    #: Whether numbers, the target among them, count as their normal scores and not as their values.
    by_rank: bool = False
    #: For each tree and level, a row of `tree_inputs` and the value above which a row goes right.
    questions: list[tuple[int, int]] = []
    #: Shape (outputs, leaves of all trees).
    leaves: list[list[Any]] = []
    #: The two parameters that are tuned until the twin is as hard as the real data.
    tree_weight: float = 1.0
    noise: float = 1.0
    #: For classes: their codes, and what brings each to its real share.
    classes: list[float] = []
    biases: list[float] = []
    #: For a number: the predictions between bins, the residuals in each bin, and the quantiles of their sum.
    edges: list[float] = []
    residuals: list[list[Any]] = []
    calibration: list[list[Any]] = []

    def codes(self, name: str, draw: Draw) -> Array:
        linear, trees = self.predictions(draw)
        raw = linear + self.tree_weight * trees + self.noise * self.noise_of(name, draw, linear + trees)
        if self.classes:
            return np.asarray(np.take(self.classes, (raw + np.array(self.biases)[:, None]).argmax(axis=0)))
        quantiles = Quantized(self.calibration, CALIBRATION_STEPS + 1).values[0]
        return QuantileMap(draw.scalar(name).scale.histogram, quantiles).values(raw[0])

    def predictions(self, table: Table) -> tuple[Array, Array]:
        """Those of the linear model and those of the trees, each of shape (outputs, rows)."""
        inputs = linear_inputs(table, self.inputs, self.by_rank)
        weights = Quantized(self.weights, len(inputs))
        linear = weights.integers @ inputs * (weights.scales[:, None] / STEPS)
        if not self.questions:
            return linear, np.zeros_like(linear)
        rows, thresholds = np.array(self.questions).T
        above = tree_inputs(table, self.inputs, inputs, linear).astype(np.float32)[rows] > thresholds[:, None]
        turns = above.view(np.uint8).reshape(-1, DEPTH, len(table))
        cells = np.arange(len(turns))[:, None] * 2**DEPTH + sum(turns[:, level] << level for level in range(DEPTH))
        sums = np.array([values.take(cells).sum(axis=0) for values in self._leaves.integers])
        return linear, sums * self._leaves.scales[:, None]

    def noise_of(self, name: str, draw: Draw, predictions: Array) -> Array:
        """Unscaled noise for `predictions`, shape (outputs, rows): normal for classes, and residuals for a number."""
        if self.classes:
            return hashing.normal_quantile(draw.units(name, len(self.classes))).T
        quantiles = Quantized(self.residuals, len(RESIDUAL_SHARES)).values
        return residuals_at(quantiles, np.searchsorted(self.edges, predictions[0]), draw.unit(name))[None]

    @cached_property
    def _leaves(self) -> Quantized:
        return Quantized(self.leaves, len(self.questions) // DEPTH * 2**DEPTH)


def linear_inputs(table: Table, names: list[str], by_rank: bool) -> Array:
    """The `input_rows` of all fields, as whole numbers of `STEPS`, shape (features, rows)."""
    inputs = np.concatenate([input_rows(table, name, by_rank) for name in names], dtype=np.float64)
    inputs *= STEPS
    rounded: Array = np.rint(inputs, out=inputs)
    return rounded


def tree_inputs(table: Table, names: list[str], inputs: Array, linear: Array) -> Array:
    """The `linear` predictions and the `inputs`, shape (outputs + features, rows).

    Numbers are replaced by their normal scores, which keep detail beside a long tail.
    """
    rows, start = [np.rint(linear * STEPS)], 0
    for name in names:
        kind = table.scalar(name)
        end = start + (min(kind.scale.level_count, ONE_HOT_LEVELS) if kind.unordered else 1)
        rows.append(inputs[start:end] if kind.unordered else np.rint(table.scores(name) * STEPS)[None])
        start = end
    return np.concatenate(rows)
