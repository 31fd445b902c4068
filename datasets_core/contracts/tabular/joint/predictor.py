"""What the fields drawn so far say about the next: a weighted sum of them, and the leaf of a small tree."""

from __future__ import annotations

from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from ....randomness import hashing
from ....schema.blocks import Array

if TYPE_CHECKING:
    from ...base.table import Table

MOST_LEAVES = 48
View = Literal["scores", "standardised", "levels", "curve"]


class Term(Struct, array_like=True):
    field: str
    #: The method of `Table` that gives the field's numbers, or a curve over its scores.
    view: View
    #: One for each level or for each of the `curve_points`, or else a single factor.
    weights: list[float]

    def of(self, table: Table) -> Array:
        if self.view == "levels":
            return np.array(self.weights).take(table.levels(self.field))
        if self.view == "curve":
            return np.interp(table.scores(self.field), curve_points(len(self.weights)), self.weights)
        return (table.scores if self.view == "scores" else table.standardised)(self.field) * self.weights[0]


@lru_cache(maxsize=16)
def curve_points(count: int) -> Array:
    """Scores with equally many rows between them, and one far out at each end."""
    return hashing.normal_quantile((np.arange(count) / max(count - 1, 1)).clip(2e-4, 1 - 2e-4))


class TreeSplit(Struct, array_like=True):
    #: 0 for the weighted sum, and otherwise a term of `Predictor.questions`, counted from 1.
    question: int
    threshold: float
    #: The leaves to which a row can go if it lies at or below the threshold, and above it, as ranges that meet.
    first_leaf: int
    first_leaf_above: int
    end: int


class Predictor(Struct, dict=True, omit_defaults=True):
    terms: list[Term] = []
    questions: list[Term] = []
    splits: Annotated[list[TreeSplit], Meta(max_length=MOST_LEAVES)] = []

    @property
    def leaves(self) -> int:
        return len(self.splits) + 1

    def total(self, table: Table) -> Array:
        total = np.zeros(len(table))
        for term in self.terms:
            total += term.of(table)
        return total

    def leaf(self, table: Table, total: Array) -> Array:
        if not self.splits:
            return np.zeros(len(table), np.intp)
        questions, thresholds, signs, turns = self._paths
        above = np.array([total, *(term.of(table) for term in self.questions)])[questions] > thresholds
        # A row reaches the one leaf whose every turn it takes. The sums are small whole numbers, and so exact.
        leaves: Array = (above.T.astype(np.float32) @ signs - turns).argmax(axis=1)
        return leaves

    @cached_property
    def _paths(self) -> tuple[Array, Array, Array, Array]:
        signs = np.zeros((len(self.splits), self.leaves), np.float32)
        for row, split in zip(signs, self.splits, strict=True):
            row[split.first_leaf : split.first_leaf_above], row[split.first_leaf_above : split.end] = -1, 1
        questions = np.array([split.question for split in self.splits])
        return questions, np.array([[split.threshold] for split in self.splits]), signs, (signs > 0).sum(0, np.float32)
