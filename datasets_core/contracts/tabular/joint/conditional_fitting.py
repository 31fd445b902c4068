"""Fitting a `Conditional` to the real rows, and calibrating it on a trial twin."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ....randomness import hashing
from ....schema.blocks import Array
from ...base.column_model import ScalarModel
from ...base.kind import Quantity
from ...stats.counting import entities_among
from ...stats.knots import fit_knots
from ...stats.quantile_mapping import fit_calibration
from ...stats.quantization import pack
from .conditional import Conditional, ContinuousModel, DiscreteModel, PartialCopy, residual_quantiles
from .lookup_fitting import find_lookup
from .predictor import MOST_LEAVES
from .predictor_fitting import PredictorFitter

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.table import Table

_MOST_CATEGORIES, _FEW_VALUES = 40, 8
# A spike holds at least this share of the rows, and four times that of the values on either side of it.
_SPIKE, _SPIKE_HEIGHT = 0.04, 4
# A number partly copies another if they are equal in this share of the rows, and five times as often as by chance.
_COPIED_SHARE, _COPIED_LIFT = 0.1, 5
_MOST_COUNTS, _MOST_CONTINUOUS_LEAVES = 900, 36
# A tree that tells these bins of the residuals apart sees a change in their spread as well as in their level.
_RESIDUAL_BINS = (0.05, 0.2, 0.4, 0.6, 0.8, 0.95)
_ROWS_TO_CALIBRATE = 50
# A sum comes no closer to an exact value than this share of the spread, once it is bent to the histogram.
_LEAST_SPREAD = 0.05


def fit_conditional(
    name: str, inputs: list[str], real: Table, trial: Draw, min_rows: int, keyed_by: str | None
) -> Conditional:
    """The distribution of the field `name` given `inputs`. With `keyed_by`, a draw depends on that field alone."""
    kind, known = real.scalar(name), np.isfinite(real.codes(name))
    conditional, entities = Conditional(keyed_by=keyed_by), real.field(name).entities
    if not inputs or not _are_enough(known, entities, min_rows) or np.ptp(real.codes(name)[known]) == 0:
        return conditional
    conditional.partial_copy = None if keyed_by else _fit_partial_copy(name, inputs, real, min_rows)
    if conditional.partial_copy:
        differs = real.amounts(name) != real.amounts(conditional.partial_copy.field)
        known &= differs
        codes = real.codes(name)[known]
        owners = real.field(name).entities_of(known)
        conditional.partial_copy.rest = fit_knots(codes, kind.scale.histogram.whole, min_rows, entities=owners)
        if not _are_enough(known, entities, min_rows):
            return conditional
    common = 0 if conditional.partial_copy else _values_to_choose(kind)
    picks = real.levels(name) - 2
    picks = np.where((picks < 0) | (picks >= common), common, picks)
    gain = 0.0

    def discrete_among(rows: Array) -> DiscreteModel:
        target = real.scores(name)[rows] if common > 1 else picks[rows].astype(float)
        return _fit_discrete(PredictorFitter(real, inputs, rows, min_rows, entities), picks[rows], common, target)

    if common:
        conditional.discrete = discrete_among(known)
        gain += _leave_one_out_gain(np.array(conditional.discrete.counts))
    rest = known & (picks == common)
    if not kind.unordered and _are_enough(rest, entities, min_rows) and np.ptp(real.codes(name)[rest]) > 0:
        conditional.continuous, continuous_gain = _fit_continuous(
            PredictorFitter(real, inputs, rest, min_rows, entities),
            real.scores(name)[rest],
            real.standardised(name)[rest],
        )
        gain += continuous_gain * rest.sum() / known.sum()
    found = None if conditional.partial_copy or keyed_by else find_lookup(name, inputs, real, min_rows)
    if found and found.beats(gain):
        # The continuous model stays: it only ranks the rows, and does that best for having seen all of them.
        conditional.lookup, unlisted = found.lookup, known & ~found.listed
        conditional.discrete = (
            discrete_among(unlisted) if common and _are_enough(unlisted, entities, min_rows) else None
        )
    if conditional.continuous:
        _calibrate(conditional, conditional.continuous, name, trial)
    elif conditional.discrete and not conditional.discrete.predictor.splits:
        conditional.discrete = None
    return conditional


def _are_enough(rows: Array, entities: Array | None, min_rows: int) -> bool:
    """Whether the mask `rows` holds enough to fit a model to: the rows of two leaves, and the entities of one."""
    return bool(rows.sum() >= 2 * min_rows) and entities_among(rows, entities) >= min_rows


def _leave_one_out_gain(counts: Array) -> float:
    """The mean log-likelihood ratio of a tree against a single leaf, leaving each row out.

    `counts` has shape (leaves, values).
    """
    shares = counts.sum(axis=0) / counts.sum()
    in_leaf = (counts - 1 + shares) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    leaves, picks = np.nonzero(counts)
    return float(counts[leaves, picks] @ np.log(in_leaf[leaves, picks] / shares[picks]) / counts.sum())


def _values_to_choose(kind: ScalarModel) -> int:
    """How many of the most common values are picked one by one: all of a category, few of a number, or none."""
    masses = kind.scale.histogram.masses[kind.scale.common]
    if kind.unordered:
        return min(len(masses), _MOST_CATEGORIES)
    if masses[:_FEW_VALUES].sum() > 0.99 and len(masses) <= 2 * _FEW_VALUES:
        return min(len(masses), _FEW_VALUES)
    histogram, tallest = kind.scale.histogram, kind.scale.common[:_FEW_VALUES]
    beside = histogram.values[tallest] + np.array([[-1], [1]])
    neighbours = np.where(np.isin(beside, histogram.values), np.interp(beside, histogram.values, histogram.masses), 0)
    is_spike = masses[:_FEW_VALUES] > np.maximum(_SPIKE, _SPIKE_HEIGHT * neighbours.max(axis=0) * histogram.whole)
    return int(np.argmin([*is_spike, False]))


def _fit_partial_copy(name: str, inputs: list[str], real: Table, min_rows: int) -> PartialCopy | None:
    """The earlier number that this one often equals, as a renovation's year does the year of building."""
    kind, best = real.scalar(name), (0.0, "")
    if not isinstance(kind, Quantity) or kind.family != "number" or real.field(name).distinct <= 2 * _FEW_VALUES:
        return None
    own = real.amounts(name)
    for other in inputs:
        if isinstance(real.kinds[other], Quantity) and real.quantity(other).family == "number":
            share = float(np.mean(own == real.amounts(other)))
            if share > max(_COPIED_SHARE, _COPIED_LIFT * float(np.mean(own == np.roll(real.amounts(other), 1)))):
                best = max(best, (share, other))
    if not best[1]:
        return None
    rows = np.isfinite(own) & np.isfinite(real.amounts(best[1]))
    differs = (own != real.amounts(best[1]))[rows].astype(np.intp)
    fitter = PredictorFitter(real, inputs, rows, min_rows, real.field(name).entities)
    return PartialCopy(best[1], _fit_discrete(fitter, differs, 1, differs.astype(float)))


def _fit_discrete(fitter: PredictorFitter, picks: Array, common: int, target: Array) -> DiscreteModel:
    """A tree for `picks`, which may also split on a linear prediction of `target`. Both have shape (rows,)."""
    most_leaves = min(MOST_LEAVES, _MOST_COUNTS // (common + 1))
    predictor, leaves = fitter.fit_tree(fitter.select_terms(target), picks, most_leaves)
    if not any(split.feature == 0 for split in predictor.splits):
        predictor.terms = []
    counts = np.bincount(leaves * (common + 1) + picks, minlength=predictor.leaves * (common + 1))
    return DiscreteModel(predictor, counts.reshape(predictor.leaves, -1).tolist())


def _fit_continuous(
    fitter: PredictorFitter, scores: Array, standardised: Array
) -> tuple[ContinuousModel | None, float]:
    """A model of the normal `scores` or, where that ranks the rows better, of the `standardised` values.

    Both have shape (rows,). With it comes its mean log-likelihood ratio against a model of no inputs.
    """
    target, terms = scores, fitter.select_terms(scores)
    if (reached := normal_score_correlation(fitter.linear(terms), scores)) > 0.5 and standardised.std():
        plain_terms = fitter.select_terms(standardised)
        if normal_score_correlation(fitter.linear(plain_terms), scores) > reached:
            target, terms = standardised, plain_terms
    residuals = target - fitter.linear(terms)
    bins = np.searchsorted(np.quantile(residuals, _RESIDUAL_BINS), residuals)
    predictor, leaves = fitter.fit_tree(terms, bins, _MOST_CONTINUOUS_LEAVES)
    if not terms and not predictor.splits:
        return None, 0
    groups = [residuals[leaves == leaf] for leaf in range(predictor.leaves)]
    quantiles = np.array([residual_quantiles(group if len(group) else residuals) for group in groups])
    spreads = np.array([group.std() if len(group) else 0 for group in groups]) / target.std()
    continuous_gain = -float(np.log(spreads.clip(_LEAST_SPREAD))[leaves].mean())
    # Never quite flat, or rows would tie and the histogram could not be followed.
    return ContinuousModel(
        predictor, pack(quantiles + np.linspace(-1e-3, 1e-3, quantiles.shape[1]), 2), []
    ), continuous_gain


def normal_score_correlation(predictions: Array, scores: Array) -> float:
    """The correlation of the normal scores of `predictions` with `scores`, both of shape (rows,)."""
    _, places, counts = np.unique(predictions, return_inverse=True, return_counts=True)
    if len(counts) < 2 or not scores.std():
        return 0
    predicted = hashing.normal_quantile((counts.cumsum() - counts / 2) / len(scores))[places]
    return float(np.corrcoef(predicted, scores)[0, 1])


def _calibrate(conditional: Conditional, continuous: ContinuousModel, name: str, trial: Draw) -> None:
    """Fits the quantile map on the trial's rows that take a continuous value. The others may differ in its inputs."""
    raw, used = continuous.raw(trial, conditional.unit(name, trial, "amount")), ~trial.missing(name)
    if partial_copy := conditional.partial_copy:
        used &= ~partial_copy.rows(name, trial)
    used &= conditional.places(name, trial) < 0
    continuous.calibration = pack(fit_calibration(raw[used] if used.sum() >= _ROWS_TO_CALIBRATE else raw), 2)
