"""`Predictor`: an additive model of the fields drawn so far, and a small decision tree of them and its prediction."""

from __future__ import annotations

from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from msgspec import Meta, Struct
from msgspec import field as stored

from ....randomness import hashing
from ....schema.blocks import Array

if TYPE_CHECKING:
    from ...base.table import Table

MOST_LEAVES = 48
View = Literal["scores", "standardised", "levels", "curve"]


class RegressionTerm(Struct, array_like=True):
    field: str
    #: The method of `Table` that gives the field's numbers, or a linear spline of its normal scores.
    view: View
    #: One for each level or for each of the `spline_knots`, or else a single factor.
    weights: list[float]

    def evaluate(self, table: Table) -> Array:
        if self.view == "levels":
            return np.array(self.weights).take(table.levels(self.field))
        if self.view == "curve":
            return np.interp(table.scores(self.field), spline_knots(len(self.weights)), self.weights)
        return (table.scores if self.view == "scores" else table.standardised)(self.field) * self.weights[0]


@lru_cache(maxsize=16)
def spline_knots(count: int) -> Array:
    """Normal scores with equally many rows between them, and one far out at each end."""
    return hashing.normal_quantile((np.arange(count) / max(count - 1, 1)).clip(2e-4, 1 - 2e-4))


class TreeSplit(Struct, array_like=True):
    #: 0 for the linear prediction, and otherwise one of `Predictor.split_features`, counted from 1.
    feature: int
    threshold: float
    #: The leaves to which a row can go if it lies at or below the threshold, and above it, as ranges that meet.
    first_leaf: int
    first_leaf_above: int
    end: int


class Predictor(Struct, dict=True, omit_defaults=True):
    terms: list[RegressionTerm] = []
    split_features: list[RegressionTerm] = stored(name="questions", default_factory=list)
    splits: Annotated[list[TreeSplit], Meta(max_length=MOST_LEAVES)] = []

    @property
    def leaves(self) -> int:
        return len(self.splits) + 1

    def linear(self, table: Table) -> Array:
        """The sum of the terms, shape (rows,)."""
        linear = np.zeros(len(table))
        for term in self.terms:
            linear += term.evaluate(table)
        return linear

    def leaf(self, table: Table, linear: Array) -> Array:
        """The leaf of each row, shape (rows,), given its `linear` prediction."""
        if not self.splits:
            return np.zeros(len(table), np.intp)
        features, thresholds, signs, right_turns = self._paths
        above = np.array([linear, *(term.evaluate(table) for term in self.split_features)])[features] > thresholds
        # A row reaches the one leaf whose every turn it takes. The sums are small whole numbers, and so exact.
        leaves: Array = (above.T.astype(np.float32) @ signs - right_turns).argmax(axis=1)
        return leaves

    @cached_property
    def _paths(self) -> tuple[Array, Array, Array, Array]:
        """The tree as matrices, so that all rows are sent down it in one product.

        Each split's feature (splits,) and threshold (splits, 1); -1 or 1 for the leaves on its left or right
        (splits, leaves); and the right turns on the way to each leaf (leaves,).
        """
        signs = np.zeros((len(self.splits), self.leaves), np.float32)
        for row, split in zip(signs, self.splits, strict=True):
            row[split.first_leaf : split.first_leaf_above], row[split.first_leaf_above : split.end] = -1, 1
        features = np.array([split.feature for split in self.splits])
        thresholds = np.array([[split.threshold] for split in self.splits])
        return features, thresholds, signs, (signs > 0).sum(0, np.float32)
