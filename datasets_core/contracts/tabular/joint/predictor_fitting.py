"""Fitting a `Predictor`. Only significant terms and splits are kept, so that a twin invents no relation."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ....schema.blocks import Array
from ...stats.counting import count_entities, entities_among
from .predictor import Predictor, RegressionTerm, TreeSplit, View, spline_knots

if TYPE_CHECKING:
    from ...base.table import Table

_MOST_TERMS, _MOST_SPLIT_FEATURES = 16, 8
# The chi-squared that a term needs, besides twice the logarithm of the number of candidates. Chance gives one such
# term in about twenty fields.
_CHI_SQUARED_TO_ENTER = 3
# A level's effect is that of its rows and of this many more that have none.
_SHRINKAGE = 3
_SPLINE_TERMS, _SPLINE_KNOTS = 3, (9, 33, 129)
_SCORE_BINS = np.array([-1.5, -0.85, -0.4, -0.001, 0.001, 0.4, 0.85, 1.5])


class PredictorFitter:
    """Fits predictors from the fields `names`, in the rows of a table where the mask `rows` is true."""

    def __init__(self, table: Table, names: list[str], rows: Array, min_rows: int, entities: Array | None) -> None:
        """`entities` are those of all the table's rows. No weight and no leaf rests on fewer than `min_rows`."""
        self._table, self._names, self._rows, self._min_rows = table, names, rows, min_rows
        self._entities = None if entities is None else entities[rows]
        self.count, self._entity_count = int(rows.sum()), entities_among(rows, entities)
        self._levels = {name: table.levels(name)[rows] for name in names if table.scalar(name).unordered}
        views: tuple[View, ...] = ("scores", "standardised")
        self._numeric = [(name, view) for name in names if name not in self._levels for view in views]
        matrix = [self._values(RegressionTerm(name, view, [1.0])) for name, view in self._numeric]
        self._matrix = np.array(matrix, np.float32).reshape(len(matrix), self.count)
        self._splines: dict[tuple[str, int], _LinearSpline] = {}
        self._large: dict[str, Array] = {}
        self._matrix -= self._matrix.mean(axis=1, keepdims=True)

    def select_terms(self, target: Array) -> list[RegressionTerm]:
        """Forward stepwise regression of `target`, shape (rows,): each step adds the term that explains most."""
        residual = target - target.mean()
        chosen: list[RegressionTerm] = []
        basis = np.empty((0, self.count))
        lengths = (self._matrix**2).sum(axis=1, dtype=np.float64)
        unexplained, needed = lengths.copy(), _CHI_SQUARED_TO_ENTER + 2 * math.log(len(self._names) + 1)
        while len(chosen) < min(_MOST_TERMS, self.count // 5) and residual.var() > 1e-8 * target.var():
            gains = (self._matrix @ residual.astype(np.float32)) ** 2 / np.maximum(unexplained, 1e-4 * lengths + 1e-9)
            best = [self._target_encoding(name, residual) for name in self._levels]
            if len(gains):
                name, view = self._numeric[gains.argmax()]
                best.append((gains.max() / residual.var(), RegressionTerm(name, view, [1.0])))
            # A straight line comes first where it does nearly as well.
            best += [(score / 2, term) for score, term in self._spline_terms(chosen, residual)]
            score, term = max(best, key=lambda each: each[0], default=(0, None))
            if term is None or score < needed:
                break
            # Gram-Schmidt: only what the chosen terms do not span yet explains anything more.
            direction = self._values(term) - self._values(term).mean()
            direction -= basis.T @ (basis @ direction)
            direction /= np.linalg.norm(direction) or 1
            chosen.append(term)
            basis = np.vstack([basis, direction])
            residual -= direction * (direction @ residual)
            unexplained -= (self._matrix @ direction.astype(np.float32)) ** 2
        return self._refit(chosen, target)

    def linear(self, terms: list[RegressionTerm]) -> Array:
        return Predictor(terms).linear(self._table)[self._rows]

    def fit_tree(self, terms: list[RegressionTerm], classes: Array, most_leaves: int) -> tuple[Predictor, Array]:
        """A predictor with a classification tree for `classes`, shape (rows,), and the leaf of each row."""
        from sklearn.tree import DecisionTreeClassifier

        predictor, linear = Predictor(terms), self.linear(terms)
        classes = np.unique(classes, return_inverse=True)[1]
        split_features = self._split_features(classes)
        if classes.any() and (terms or split_features):
            degrees = int(classes.max())
            # A split's G statistic is twice its gain in nats. The best of many splits is far above a single one's.
            needed = degrees + 3 * math.sqrt(2 * degrees) + 7
            tree = DecisionTreeClassifier(
                criterion="entropy",
                max_leaf_nodes=most_leaves,
                min_samples_leaf=self._min_rows,
                min_impurity_decrease=needed / (2 * math.log(2) * self.count),
                random_state=0,
            )
            features = np.array([linear, *map(self._values, split_features)], np.float32).T.round(3)
            tree.fit(features, classes)
            _add_splits(tree.tree_, self._large_nodes(tree, features), 0, 0, predictor.splits)
            used = sorted({split.feature for split in predictor.splits} - {0})
            predictor.split_features = [split_features[number - 1] for number in used]
            for split in predictor.splits:
                split.feature = [0, *used].index(split.feature)
        return predictor, predictor.leaf(self._table, predictor.linear(self._table))[self._rows]

    def _large_nodes(self, tree: Any, features: Array) -> Array:
        """For each node of scikit-learn's tree, whether enough entities reach it."""
        if self._entities is None:
            return np.ones(tree.tree_.node_count, bool)
        rows, nodes = tree.decision_path(features).nonzero()
        return count_entities(nodes, self._entities[rows]) >= self._min_rows

    def _large_levels(self, name: str) -> Array:
        """For each level of a category, whether enough entities have it."""
        if name not in self._large:
            size = self._table.scalar(name).scale.level_count
            self._large[name] = count_entities(self._levels[name], self._entities, size) >= self._min_rows
        return self._large[name]

    def _values(self, term: RegressionTerm) -> Array:
        values: Array = term.evaluate(self._table)[self._rows]
        return values

    def _target_encoding(self, name: str, residual: Array) -> tuple[float, RegressionTerm]:
        """The score and the term of a category: the mean of `residual` in each level, shrunk towards 0."""
        levels, size = self._levels[name], self._table.scalar(name).scale.level_count
        counts = np.bincount(levels, minlength=size)
        sums = np.where(self._large_levels(name), np.bincount(levels, residual, size), 0)
        explained = (sums**2 / np.maximum(counts, 1)).sum() / residual.var()
        score = _excess_chi_squared(explained, np.count_nonzero(sums) - 1)
        return score, RegressionTerm(name, "levels", list(sums / (counts + _SHRINKAGE)))

    def _spline_terms(self, chosen: list[RegressionTerm], residual: Array) -> Iterator[tuple[float, RegressionTerm]]:
        """The scores and terms of coarse and fine splines of the numbers that were chosen first."""
        numbers = dict.fromkeys(term.field for term in chosen if term.view != "levels")
        for name in list(numbers)[:_SPLINE_TERMS]:
            scores = self._table.scores(name)[self._rows]
            for count in _SPLINE_KNOTS:
                if self._entity_count < 2 * self._min_rows * count or self._table.field(name).distinct < count / 2:
                    break
                if (name, count) not in self._splines:
                    self._splines[name, count] = _LinearSpline(scores, count)
                weights, explained = self._splines[name, count].fit(residual)
                yield (
                    _excess_chi_squared(explained / residual.var(), count - 1),
                    RegressionTerm(name, "curve", list(weights)),
                )

    def _refit(self, chosen: list[RegressionTerm], target: Array) -> list[RegressionTerm]:
        """The terms with their joint least-squares weights. Those of one field and view are merged."""
        if not chosen:
            return []
        matrix = np.array([self._values(term) for term in chosen]).T
        weights = np.linalg.lstsq(matrix - matrix.mean(axis=0), target - target.mean(), rcond=1e-6)[0]
        merged: dict[tuple[str, View, int], Any] = defaultdict(float)
        for term, weight in zip(chosen, weights, strict=True):
            merged[term.field, term.view, len(term.weights)] += weight * np.array(term.weights)
        return [
            RegressionTerm(name, view, each.round(3 if size > 1 else 5).tolist())
            for (name, view, size), each in merged.items()
        ]

    def _split_features(self, classes: Array) -> list[RegressionTerm]:
        """The fields with the highest G statistic against `classes`, shape (rows,). A category enters as rankings."""
        found, width = [], int(classes.max(initial=0)) + 1
        for name in self._names:
            if name in self._levels:
                bins, size = self._levels[name], self._table.scalar(name).scale.level_count
            else:
                all_bins = self._table.once(("bins", name), lambda: _SCORE_BINS.searchsorted(self._table.scores(name)))  # noqa: B023
                bins, size = all_bins[self._rows], len(_SCORE_BINS) + 1
            counts = np.bincount(bins * width + classes, minlength=size * width).reshape(size, width)
            expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / self.count
            statistic = 2 * (counts * np.log(np.maximum(counts, 1) / np.maximum(expected, 1e-9))).sum()
            degrees = (np.count_nonzero(counts.sum(axis=1)) - 1) * (width - 1)
            # A large table of counts is mostly empty, and has fewer degrees of freedom than cells.
            score = _excess_chi_squared(statistic, min(degrees, 2 * np.count_nonzero(counts)))
            if degrees and score > 0:
                found.append((score, name, counts))
        found.sort(key=lambda each: -each[0])
        return [
            feature
            for _, name, counts in found[:_MOST_SPLIT_FEATURES]
            for feature in (
                self._level_rankings(name, counts) if name in self._levels else [RegressionTerm(name, "scores", [1.0])]
            )
        ]

    def _level_rankings(self, name: str, counts: Array) -> list[RegressionTerm]:
        """A category's levels, ranked along the first two principal components of their class shares.

        `counts` has shape (levels, classes). One threshold on such a ranking splits the levels nearly optimally.
        """
        rows = counts.sum(axis=1, keepdims=True)
        large = self._large_levels(name)[:, None]
        shares = np.where(large, counts / np.maximum(rows, 1) - counts.sum(axis=0) / self.count, 0)
        directions = np.linalg.svd(shares * np.sqrt(rows), full_matrices=False)[2][: 1 if counts.shape[1] == 2 else 2]
        ranks = [np.unique((shares @ each).round(6), return_inverse=True)[1] for each in directions]
        return [RegressionTerm(name, "levels", each.tolist()) for each in ranks]


class _LinearSpline:
    """A penalised linear spline (P-spline) of `scores`, shape (rows,). The penalty on slopes bridges empty ranges."""

    def __init__(self, scores: Array, count: int) -> None:
        places = np.interp(scores, spline_knots(count), np.arange(count))
        self._lower = np.minimum(places.astype(np.intp), count - 2)
        self._upper_share, self._count = places - self._lower, count
        beside = np.bincount(self._lower, self._upper_share * (1 - self._upper_share), count - 1)
        normal = np.diag(self._basis_sums(np.ones(len(scores)), 2)) + np.diag(beside, 1) + np.diag(beside, -1)
        slopes = np.diff(np.eye(count), axis=0)
        self._inverse = np.linalg.inv(normal + 0.5 * slopes.T @ slopes)

    def fit(self, residual: Array) -> tuple[Array, float]:
        """The spline's values at its knots, and the sum of squares of `residual`, shape (rows,), that it explains."""
        sums = self._basis_sums(residual, 1)
        weights = self._inverse @ sums
        return weights, float(weights @ sums)

    def _basis_sums(self, values: Array, power: int) -> Array:
        """For each knot, the sum of `values` times that `power` of its basis function, shape (knots,)."""
        below = np.bincount(self._lower, values * (1 - self._upper_share) ** power, self._count)
        return below + np.bincount(self._lower + 1, values * self._upper_share**power, self._count)


def _excess_chi_squared(statistic: float, degrees: int) -> float:
    """A chi-squared statistic, less the mean and three deviations of what its degrees of freedom beyond one add."""
    extra = max(degrees - 1, 0)
    return float(statistic - extra - 3 * math.sqrt(2 * extra))


def _add_splits(tree: Any, large: Array, node: int, first_leaf: int, splits: list[TreeSplit]) -> int:
    """Describe scikit-learn's tree from `node` down, and return the number after its last leaf.

    A split is left out unless both its sides are `large`.
    """
    left, right = tree.children_left[node], tree.children_right[node]
    if left < 0 or not (large[left] and large[right]):
        return first_leaf + 1
    middle = _add_splits(tree, large, left, first_leaf, splits)
    end = _add_splits(tree, large, right, middle, splits)
    splits.append(TreeSplit(int(tree.feature[node]), round(float(tree.threshold[node]), 4), first_leaf, middle, end))
    return end
