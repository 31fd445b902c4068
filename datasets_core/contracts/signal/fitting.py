"""Fitting a signal's `SignalModel`, and tuning it until quick learners score on it what they score on real rows."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from ...schema.blocks import Array
from ..evaluation import learners
from ..stats.mixture_fitting import large_groups
from ..stats.quantization import Quantized, pack
from .model import ENVELOPE_POINTS, SignalModel
from .spectra import band_edges, band_powers
from .waveforms import Waveforms, resampled

# With these, a model stays under about 300 KB. With ten rows for each direction, none is one row's own.
_OUTLINE, _MOST_SHAPE_CELLS, _MOST_BANDS, _MOST_LOUDNESS_CELLS = 256, 1536, 64, 384
_MOST_SHAPE_RANK, _MOST_LOUDNESS_RANK, _ROWS_PER_RANK, _MOST_FACTORS = 36, 12, 10, 64
_MOST_STYLES, _ROWS_FOR_A_COVARIANCE = 8, 30
# The leverage of a row is the share of its own values in what the directions give back of it.
_MOST_LEVERAGE = 0.7
# A variance is that of its own rows, and of this many more that have the wider group's.
_SHRINKAGE = 2
# The noise of up to this many channels is related, if two correlate by more than the second figure.
_MOST_MIXED, _RELATED = 64, 0.1
# In units of a channel's deviation: quieter noise counts as this loud.
_SILENCE = 1e-3
_FOLDS, _TEST_ROWS, _MOST_TRAINING_ROWS, _TRIAL_VALUES = 4, 600, 600, 1_500_000
_LEAST_ROWS_TO_TUNE, _CLOSE_ENOUGH = 40, 0.025
# Tuning turns one knob at a time by this factor, for as long as that helps, and makes at most so many trial twins.
_TURN, _MOST_TURNS_UP, _MOST_TRIALS = 0.75, 2, 16
# Knobs and directions, in the order in which they are tried. A whole turn can move a score by 0.1, so halves follow.
_WHOLE_TURNS = [(0, 1), (1, -1), (2, 1), (0, -1), (1, 1)]
_TURNS = [*_WHOLE_TURNS, *_WHOLE_TURNS, *((knob, direction / 2) for knob, direction in _WHOLE_TURNS)]


#: From signals: matrices of features, each of which shows a learner another side of them.
Views = Callable[[Waveforms], list[Array]]


class Fitting:
    def __init__(self, runs: Waveforms, groups: Array | None, min_rows: int) -> None:
        """`runs` is on a scale of about 1, and has no empty row."""
        self._runs, self._groups = runs, groups
        self.lengths = runs.each(lambda stack: np.array(stack.shape[-1])).astype(np.int64)
        channels, length = runs.stacks[0][1].shape[1], int(np.median(self.lengths))
        # Fine detail that keeps its place can be kept only whole. Of a longer row, the outline is enough.
        points = (
            length if length * channels <= _MOST_SHAPE_CELLS else min(_OUTLINE, _MOST_SHAPE_CELLS // channels, length)
        )
        edges = band_edges(
            length,
            min(
                _MOST_BANDS if length > _MOST_SHAPE_CELLS else _MOST_BANDS // 2,
                max(_MOST_LOUDNESS_CELLS // channels, 2),
            ),
        )
        self._members = large_groups(runs.count, groups, min_rows)
        #: Rows left out of the groups are left out of all averages, or subtraction would give them back.
        self.used = np.concatenate(list(self._members.values()))

        cells = runs.each(lambda stack: resampled(stack, points), channels, points).reshape(runs.count, -1)
        shape_centre, shape_basis, shape_scores = self._components(cells, _MOST_SHAPE_RANK)
        shapes = (shape_centre + shape_scores @ shape_basis).reshape(runs.count, channels, points)
        rest = Waveforms(
            runs.count, [(rows, each - resampled(shapes[rows], each.shape[-1])) for rows, each in runs.stacks]
        )
        powers = rest.each(lambda stack: band_powers(stack, edges), channels, len(edges) + 1)
        loudness = np.log(powers + _SILENCE**2).reshape(runs.count, -1) / 2
        centre, basis, scores = self._components(loudness, _MOST_LOUDNESS_RANK)

        self._latent, self._shape_rank = np.hstack([shape_scores, scores]), len(shape_basis)
        # Styles are told apart by their shapes, and less so by their noise.
        weights = np.concatenate([np.linalg.norm(shape_basis, axis=1), np.zeros(len(basis))])
        self._styles = {
            label: [rows[each] for each in _styles(self._latent[rows] * weights, self._most_styles, min_rows)]
            for label, rows in self._members.items()
        }
        self._fixed = {
            "centre": pack(np.concatenate([shape_centre, centre]), 2),
            "basis": pack(
                np.vstack(
                    [np.pad(shape_basis, ((0, 0), (0, len(centre)))), np.pad(basis, ((0, 0), (cells.shape[1], 0)))]
                )
            ),
            "noise": pack(np.pad((loudness - centre - scores @ basis)[self.used].std(axis=0), (cells.shape[1], 0))),
        }
        limits = np.quantile(loudness[self.used], [0.01, 0.99], axis=0)
        self._layout = channels, points, edges
        self._envelope, self._limits = pack(self._envelope_of(rest, channels, points)), pack(limits)
        self._mixing = _mixing_of(rest, channels)

    @property
    def _most_styles(self) -> int:
        return min(_MOST_STYLES, max(_MOST_FACTORS // len(self._members), 1))

    def model(self, shapes_apart: float = 1.0, noises_apart: float = 1.0, scatter: float = 1.0) -> SignalModel:
        """The knobs: how far apart the classes lie, in shape and in noise, and how widely a style's rows scatter."""
        apart = np.where(np.arange(self._latent.shape[1]) < self._shape_rank, shapes_apart, noises_apart)
        latent, centre = self._latent, self._latent[self.used].mean(axis=0)
        pooled = _within(latent, list(itertools.chain(*self._styles.values())))
        own_factors = len(self._members) <= _MOST_FACTORS
        components: list[list[Any]] = []
        means, covariances = [], [] if own_factors else [pooled]
        for label, styles in self._styles.items():
            rows = self._members[label]
            trust = len(rows) / (len(rows) + len(centre)) if len(rows) >= _ROWS_FOR_A_COVARIANCE else 0
            of_class = _rescaled(trust * _within(latent, styles) + (1 - trust) * pooled, _within(latent, styles), rows)
            for style in styles:
                components.append([label, len(style), len(covariances) if own_factors else 0, 0])
                means.append(latent[style].mean(axis=0) + (apart - 1) * (latent[rows].mean(axis=0) - centre))
                if own_factors:
                    covariances.append(_rescaled(of_class, _within(latent, [style]), style))
        lower = np.tril_indices(len(centre))
        factors = np.array([np.linalg.cholesky(each + 1e-6 * np.eye(len(centre)))[lower] for each in covariances])
        drawn = {"components": components, "means": pack(np.array(means)), "factors": pack(factors * scatter)}
        return SignalModel(*self._layout, self._fixed | drawn, self._envelope, self._limits, self._mixing)

    def tuned(self, views: Views, tuning: Array, ordered_groups: bool) -> SignalModel:
        """The model on which learners score most nearly as on the `tuning` rows. A target's groups are ordered."""
        if self._groups is None or len(self._members) < 2:
            return self.model()
        values = self.lengths.mean() * self._layout[0]
        affordable = max(int(_TRIAL_VALUES / values), 2 * _LEAST_ROWS_TO_TUNE)
        rows = np.intersect1d(np.flatnonzero(tuning & (self._groups >= 0)), self.used)
        rows = rows[: min(affordable, _MOST_TRAINING_ROWS * _FOLDS // (_FOLDS - 1))]
        if len(rows) < _LEAST_ROWS_TO_TUNE:
            return self.model()
        contest = _Contest(self._groups[rows], ordered_groups)
        wanted = contest.cross_validated([view[rows] for view in views(self._runs)])
        like = np.resize(np.arange(len(rows)), min(len(rows) + _TEST_ROWS, affordable))

        def scores(model: SignalModel) -> Array:
            trial = model.sample(0, np.arange(len(like)), contest.groups[like], self.lengths[rows][like])
            return contest.on_a_twin(views(trial), like)

        tried: dict[tuple[float, ...], tuple[float, SignalModel]] = {}

        def miss(turns: tuple[float, ...]) -> float:
            if turns not in tried and len(tried) < _MOST_TRIALS and min(turns) >= -_MOST_TURNS_UP:
                model = self.model(*(_TURN**each for each in turns))
                found, model.strays = _strays_for(scores(model), wanted, contest.chance)
                # The model as it was fitted is the truest in other ways, so another has to earn its place.
                tried[turns] = found + 0.004 * sum(map(abs, turns)), model
            return tried[turns][0] if turns in tried else np.inf

        best: tuple[float, ...] = (0, 0, 0)
        for knob, direction in _TURNS:
            while miss(best) > _CLOSE_ENOUGH:
                turned = tuple(each + direction * (number == knob) for number, each in enumerate(best))
                if miss(turned) >= miss(best):
                    break
                best = turned
        return tried[best][1]

    def _components(self, cells: Array, most: int) -> tuple[Array, Array, Array]:
        """The centre, the leading directions as they are stored, and each row's place along them."""
        from sklearn.utils.extmath import randomized_svd

        rows, rank = self.used, max(min(most, cells.shape[1] * 3 // 4, len(self.used) // _ROWS_PER_RANK), 1)
        while True:
            centre = cells[rows].mean(axis=0)
            places, lengths, directions = randomized_svd(cells[rows] - centre, rank, n_iter=4, random_state=0)
            # A row that is unlike all others would get a direction to itself, which would be that row.
            shares_them = (places**2).sum(axis=1) < _MOST_LEVERAGE
            if shares_them.all() or shares_them.sum() < max(len(self.used) / 2, 2):
                break
            rows = rows[shares_them]
        scaled = directions * np.maximum(lengths / np.sqrt(len(rows)), 1e-4)[:, None]
        basis = Quantized(pack(scaled), cells.shape[1]).values
        return centre, basis, (cells - centre) @ np.linalg.pinv(basis)

    def _envelope_of(self, rest: Waveforms, channels: int, points: int) -> Array:
        count = min(points, ENVELOPE_POINTS)
        powers = rest.each(lambda stack: resampled(stack**2, count), channels, count)[self.used] + _SILENCE**2
        envelope: Array = np.sqrt((powers / powers.mean(axis=-1, keepdims=True)).mean(axis=0))
        return envelope


def _mixing_of(rest: Waveforms, channels: int) -> list[list[Any]]:
    """What makes unrelated noise as related between channels as the real noise is. Nothing if that hardly is."""
    if not 1 < channels <= _MOST_MIXED:
        return []
    pooled = rest.changed(lambda stack: stack / (stack.std(axis=-1, keepdims=True) + _SILENCE)).pooled()
    products = pooled @ pooled.T / pooled.shape[1] + 1e-3 * np.eye(channels)
    correlations = products / np.sqrt(np.outer(products.diagonal(), products.diagonal()))
    return pack(np.linalg.cholesky(correlations)) if np.abs(np.tril(correlations, -1)).max() > _RELATED else []


class _Contest:
    """A linear learner and nearest neighbours on each view, trained on as many rows of the real data and of a twin."""

    def __init__(self, groups: Array, ordered: bool) -> None:
        self.groups, self._metric = groups, "r2" if ordered else "accuracy"
        classes, self._answers = np.unique(groups, return_inverse=True)
        self._targets = learners.as_targets(self._metric, self._answers, len(classes))
        self.chance = learners.chance(self._metric, self._answers)

    def cross_validated(self, views: list[Array]) -> Array:
        rows = np.arange(len(self.groups))
        return self._scores(views, rows, [rows % _FOLDS != fold for fold in range(_FOLDS)])

    def on_a_twin(self, views: list[Array], like: Array) -> Array:
        size, rows = min(len(self.groups), len(like)) * (_FOLDS - 1) // _FOLDS, np.arange(len(like))
        return self._scores(views, like, [rows // size == fold for fold in range(min(len(like) // size, _FOLDS))])

    def _scores(self, views: list[Array], like: Array, trainings: list[Array]) -> Array:
        answers, targets = np.concatenate([self._answers[like][~each] for each in trainings]), self._targets[like]
        scores = []
        pairs = [*itertools.product(views, (learners.linear, _neighbours)), (_ranked(np.hstack(views)), _kernel)]
        for view, learner in pairs:
            predictions = [learner(view[each], targets[each], view[~each]) for each in trainings]
            scores.append(learners.score(self._metric, answers, np.concatenate(predictions)))
        return np.array(scores)


def _neighbours(features: Array, targets: Array, others: Array) -> Array:
    """A vote of the three nearest rows, in which the nearer count for a little more."""
    distances = (features**2).sum(axis=1) - 2 * others @ features.T
    nearest = np.argpartition(distances, (0, 1, 2), axis=1)[:, :3]
    votes: Array = np.einsum("rnc,n->rc", targets[nearest], np.array([0.4, 0.33, 0.27]))
    return votes


def _ranked(features: Array) -> Array:
    """Each feature by its rank, which is how trees see it. Equal values share theirs."""
    ordered = np.sort(features, axis=0).T
    ranks = [
        np.searchsorted(each, own) + np.searchsorted(each, own, "right")
        for each, own in zip(ordered, features.T, strict=True)
    ]
    return np.array(ranks, np.float64).T / len(features)


def _kernel(features: Array, targets: Array, others: Array) -> Array:
    """Kernel ridge regression on the features that tell most. It scores much as trees do, at less cost."""
    centred = features - features.mean(axis=0)
    weights = np.abs(centred.T @ (targets - targets.mean(axis=0))).max(axis=1) ** 2
    both = np.vstack([features, others]) * weights
    squares = (both**2).sum(axis=1)
    distances = np.sqrt((squares[:, None] + squares[: len(features)] - 2 * both @ both[: len(features)].T).clip(0))
    near = np.exp(-distances / (np.median(distances) or 1))
    mean = targets.mean(axis=0)
    fitted = np.linalg.solve(near[: len(features)] + 0.05 * np.eye(len(features)), targets - mean)
    predictions: Array = near[len(features) :] @ fitted + mean
    return predictions


def _strays_for(found: Array, wanted: Array, chance: float) -> tuple[float, float]:
    """How far the scores still miss with the best share of strays, and that share."""
    shares = np.linspace(0, 1, 101)
    # A stray is lost as a test row, and misleads about a third as much again as a training row.
    expected = chance + np.outer((1 - shares) ** 1.35, found - chance)
    # A user may have any of the learners, but most likely the best. So it, and the worst miss, count once more.
    errors = (expected - wanted) ** 2
    misses = np.sqrt((errors.mean(axis=1) + errors.max(axis=1) + errors[:, wanted.argmax()]) / 3) + 0.05 * shares * (
        wanted.max() > chance + 0.1
    )
    return float(misses.min()), round(float(shares[misses.argmin()]), 2)


def _styles(points: Array, most: int, min_rows: int) -> list[Array]:
    """The rows, halved again and again where they lie furthest apart, into parts of at least `min_rows`."""
    styles, least = [np.arange(len(points))], max(min_rows, 5)
    while len(styles) < most and (large := [n for n, rows in enumerate(styles) if len(rows) >= 2 * least]):
        rows = styles.pop(max(large, key=lambda n: points[styles[n]].var(axis=0).sum() * len(styles[n])))
        centred = points[rows] - points[rows].mean(axis=0)
        along = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
        for _ in range(8):
            order, cut = np.argsort(along, kind="stable"), int(np.clip((along < 0).sum(), least, len(rows) - least))
            first, second = centred[order[:cut]].mean(axis=0), centred[order[cut:]].mean(axis=0)
            along = (centred - (first + second) / 2) @ (second - first)
        styles += sorted([np.sort(rows[order[:cut]]), np.sort(rows[order[cut:]])], key=lambda each: each[0])
    return styles


def _within(latent: Array, parts: list[Array]) -> Array:
    """The covariance of rows around the means of their own parts."""
    centred = np.concatenate([latent[rows] - latent[rows].mean(axis=0) for rows in parts])
    covariance: Array = centred.T @ centred / max(len(centred) - len(parts), 1)
    return covariance


def _rescaled(wider: Array, own: Array, rows: Array) -> Array:
    """The correlations of a wider group, with the rows' own variances. Their own correlations could give them away."""
    variances = (len(rows) * np.diag(own) + _SHRINKAGE * np.diag(wider)) / (len(rows) + _SHRINKAGE)
    ratios = np.sqrt(variances / np.maximum(np.diag(wider), 1e-12))
    rescaled: Array = wider * np.outer(ratios, ratios)
    return rescaled
