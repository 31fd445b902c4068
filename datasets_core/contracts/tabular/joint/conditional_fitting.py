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
from .conditional import Amount, Choice, Conditional, CopyOf, residual_quantiles
from .lookup_fitting import find_lookup
from .predictor import MOST_LEAVES
from .predictor_fitting import Candidates

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.table import Table

_MOST_CATEGORIES, _FEW_VALUES = 40, 8
# A spike holds at least this share of the rows, and four times that of the values on either side of it.
_SPIKE, _SPIKE_HEIGHT = 0.04, 4
# A number echoes another if they are equal in this share of the rows, and five times as often as by chance.
_ECHO, _ECHO_HEIGHT = 0.1, 5
_MOST_COUNTS, _LEAVES_OF_AN_AMOUNT = 900, 36
# A tree that tells these bins of the residuals apart sees a change in their spread as well as in their level.
_RESIDUAL_BINS = (0.05, 0.2, 0.4, 0.6, 0.8, 0.95)
_ROWS_TO_CALIBRATE = 50
# A sum comes no closer to an exact value than this share of the spread, once it is bent to the histogram.
_LEAST_SPREAD = 0.05


def fit_conditional(
    name: str, inputs: list[str], real: Table, trial: Draw, min_rows: int, keyed_by: str | None
) -> Conditional:
    kind, known = real.scalar(name), np.isfinite(real.codes(name))
    conditional, entities = Conditional(keyed_by=keyed_by), real.field(name).entities
    if not inputs or not _are_enough(known, entities, min_rows) or np.ptp(real.codes(name)[known]) == 0:
        return conditional
    conditional.echo = None if keyed_by else _fit_echo(name, inputs, real, min_rows)
    if conditional.echo:
        differs = real.amounts(name) != real.amounts(conditional.echo.field)
        known &= differs
        codes = real.codes(name)[known]
        owners = real.field(name).entities_of(known)
        conditional.echo.rest = fit_knots(codes, kind.scale.histogram.whole, min_rows, entities=owners)
        if not _are_enough(known, entities, min_rows):
            return conditional
    common = 0 if conditional.echo else _values_to_choose(kind)
    picks = real.levels(name) - 2
    picks = np.where((picks < 0) | (picks >= common), common, picks)
    gain = 0.0

    def choice_among(rows: Array) -> Choice:
        target = real.scores(name)[rows] if common > 1 else picks[rows].astype(float)
        return _fit_choice(Candidates(real, inputs, rows, min_rows, entities), picks[rows], common, target)

    if common:
        conditional.choice = choice_among(known)
        gain += _gain_of_counts(np.array(conditional.choice.counts))
    rest = known & (picks == common)
    if not kind.unordered and _are_enough(rest, entities, min_rows) and np.ptp(real.codes(name)[rest]) > 0:
        conditional.amount, narrowing = _fit_amount(
            Candidates(real, inputs, rest, min_rows, entities), real.scores(name)[rest], real.standardised(name)[rest]
        )
        gain += narrowing * rest.sum() / known.sum()
    found = None if conditional.echo or keyed_by else find_lookup(name, inputs, real, min_rows)
    if found and found.beats(gain):
        # The amount stays: it only ranks the rows, and does that best for having seen all of them.
        conditional.lookup, unlisted = found.lookup, known & ~found.listed
        conditional.choice = choice_among(unlisted) if common and _are_enough(unlisted, entities, min_rows) else None
    if conditional.amount:
        _calibrate(conditional, conditional.amount, name, trial)
    elif conditional.choice and not conditional.choice.predictor.splits:
        conditional.choice = None
    return conditional


def _are_enough(rows: Array, entities: Array | None, min_rows: int) -> bool:
    """To fit a model to: the rows of two leaves, and the entities of one."""
    return bool(rows.sum() >= 2 * min_rows) and entities_among(rows, entities) >= min_rows


def _gain_of_counts(counts: Array) -> float:
    """In nats for each row, how much better the other rows of its leaf foretell its pick than all rows do."""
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


def _fit_echo(name: str, inputs: list[str], real: Table, min_rows: int) -> CopyOf | None:
    """The earlier number that this one often equals, as a renovation's year does the year of building."""
    kind, best = real.scalar(name), (0.0, "")
    if not isinstance(kind, Quantity) or kind.family != "number" or real.field(name).distinct <= 2 * _FEW_VALUES:
        return None
    own = real.amounts(name)
    for other in inputs:
        if isinstance(real.kinds[other], Quantity) and real.quantity(other).family == "number":
            share = float(np.mean(own == real.amounts(other)))
            if share > max(_ECHO, _ECHO_HEIGHT * float(np.mean(own == np.roll(real.amounts(other), 1)))):
                best = max(best, (share, other))
    if not best[1]:
        return None
    rows = np.isfinite(own) & np.isfinite(real.amounts(best[1]))
    differs = (own != real.amounts(best[1]))[rows].astype(np.intp)
    candidates = Candidates(real, inputs, rows, min_rows, real.field(name).entities)
    return CopyOf(best[1], _fit_choice(candidates, differs, 1, differs.astype(float)))


def _fit_choice(candidates: Candidates, picks: Array, common: int, target: Array) -> Choice:
    """The tree may also ask about a weighted sum, which predicts `target`."""
    most_leaves = min(MOST_LEAVES, _MOST_COUNTS // (common + 1))
    predictor, leaves = candidates.with_a_tree(candidates.terms(target), picks, most_leaves)
    if not any(split.question == 0 for split in predictor.splits):
        predictor.terms = []
    counts = np.bincount(leaves * (common + 1) + picks, minlength=predictor.leaves * (common + 1))
    return Choice(predictor, counts.reshape(predictor.leaves, -1).tolist())


def _fit_amount(candidates: Candidates, scores: Array, standardised: Array) -> tuple[Amount | None, float]:
    """The sum predicts the normal scores or, where that ranks the rows better, the values themselves.

    With it comes the logarithm of how many times narrower the residuals are than the target.
    """
    target, terms = scores, candidates.terms(scores)
    if (reached := agreement(candidates.total(terms), scores)) > 0.5 and standardised.std():
        plain_terms = candidates.terms(standardised)
        if agreement(candidates.total(plain_terms), scores) > reached:
            target, terms = standardised, plain_terms
    residuals = target - candidates.total(terms)
    bins = np.searchsorted(np.quantile(residuals, _RESIDUAL_BINS), residuals)
    predictor, leaves = candidates.with_a_tree(terms, bins, _LEAVES_OF_AN_AMOUNT)
    if not terms and not predictor.splits:
        return None, 0
    groups = [residuals[leaves == leaf] for leaf in range(predictor.leaves)]
    quantiles = np.array([residual_quantiles(group if len(group) else residuals) for group in groups])
    spreads = np.array([group.std() if len(group) else 0 for group in groups]) / target.std()
    narrowing = -float(np.log(spreads.clip(_LEAST_SPREAD))[leaves].mean())
    # Never quite flat, or rows would tie and the histogram could not be followed.
    return Amount(predictor, pack(quantiles + np.linspace(-1e-3, 1e-3, quantiles.shape[1]), 2), []), narrowing


def agreement(predictions: Array, scores: Array) -> float:
    """The correlation of the predictions' normal scores with the target's."""
    _, places, counts = np.unique(predictions, return_inverse=True, return_counts=True)
    if len(counts) < 2 or not scores.std():
        return 0
    predicted = hashing.normal_quantile((counts.cumsum() - counts / 2) / len(scores))[places]
    return float(np.corrcoef(predicted, scores)[0, 1])


def _calibrate(conditional: Conditional, amount: Amount, name: str, trial: Draw) -> None:
    """On the trial's rows that will take the amount, since the others may differ in what the amount depends on."""
    raw, used = amount.raw(trial, conditional.unit(name, trial, "amount")), ~trial.gaps(name)
    if echo := conditional.echo:
        used &= ~echo.rows(name, trial)
    used &= conditional.places(name, trial) < 0
    amount.calibration = pack(fit_calibration(raw[used] if used.sum() >= _ROWS_TO_CALIBRATE else raw), 2)
