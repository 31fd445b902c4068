"""Fitting a `VARModel`: for each source, the few earlier values that predict it, and the shocks that remain."""

from __future__ import annotations

import math

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from ..evaluation.learners import ridge_weights
from .autoregression import MOST_CHAIN_LAG, Equation, LagTerm, StateTerm, VARModel, shifted
from .model import MOST_RUN_UP

# Each source may look this far back: at itself and others, and in a wide series at itself.
_LAGS, _LAGS_ALONE = 28, 6
_MOST_TERMS, _MOST_TERMS_ALONE, _MOST_STATES = 32, 4, 16
_CHAIN_LAGS = (-MOST_CHAIN_LAG, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 7, MOST_CHAIN_LAG)
# The squared t statistic that one of a source's own lags must reach. Other terms must reach twice the logarithm of
# their number (the risk inflation criterion), which the best of that many unrelated ones seldom does.
_OWN_LAG_PENALTY = 5
# With a larger share of missing values, a source is fitted to the rows that it has.
_FEW_MISSING = 0.02
# Weights are multiplied by these factors for each row of their lag, until an impulse decays to `_DECAYED` in time.
_DAMPINGS, _DECAYED = (1, 0.999, 0.998, 0.995, 0.99, 0.98, 0.95, 0.9, 0.7, 0), 2e-3
# Shocks differ in size between states if one's are this many times another's.
_LEAST_SCALE_RATIO = 1.5
# A ridge penalty that matters only for a source whose shocks are those of earlier ones.
_JITTER = 1e-6


def fit_equations(values: Array, known: Array, states: Array, regime: int | None, min_rows: int) -> list[Equation]:
    """The equations of a vector autoregression.

    `values` and the mask `known` have shape (rows, sources), and `states` has shape (rows, chains). The size of
    shocks may depend on the state of the chain with the index `regime`.
    """
    rows, count = values.shape
    reach = max(min(_LAGS, rows // 8), 1)
    lag_terms = [(source, lag) for source in range(count) for lag in range(1, reach + 1)]
    state_terms = [(chain, state, lag) for chain, state in _large_states(states, min_rows) for lag in _CHAIN_LAGS]
    features = np.empty((rows, len(lag_terms) + len(state_terms)), order="F")
    for place, (number, lag) in enumerate(lag_terms):
        features[:, place] = shifted(values[:, number], lag)
    for place, (chain, state, lag) in enumerate(state_terms, len(lag_terms)):
        features[:, place] = shifted(states[:, chain], lag) == state
    means = features.mean(axis=0)
    features -= means
    # The first rows have no past.
    features, values, known, states = (each[reach:] for each in (features, values, known, states))
    gram = features.T @ features

    sources, shocks = [], np.zeros(values.shape)
    for number in range(count):
        used = known[:, number] if known[:, number].mean() < 1 - _FEW_MISSING else np.ones(len(values), bool)
        own = gram if used.all() else gram - features[~used].T @ features[~used]
        penalties = np.full(len(means), 2 * math.log(len(means)) + 2)
        penalties[: len(lag_terms)][[source == number for source, _ in lag_terms]] = _OWN_LAG_PENALTY
        penalties[lag_terms.index((number, 1))] = 1
        target = np.where(used, values[:, number], 0)
        most = min(_MOST_TERMS, int(used.sum()) // max(min_rows, 5))
        chosen, weights = _forward_selection(
            own, target @ features, float(target @ target), int(used.sum()), penalties, most
        )
        shocks[:, number] = np.where(used, target - features[:, chosen] @ weights, 0)
        source = Equation([1.0])
        for place, weight in zip(chosen, weights.round(5).tolist(), strict=True):
            if place < len(lag_terms):
                source.lag_terms.append(LagTerm(*lag_terms[place], weight))
            else:
                source.state_terms.append(StateTerm(*state_terms[place - len(lag_terms)], weight))
                source.bias = round(source.bias - weight * float(means[place]), 5)
        if regime is not None:
            source.scale_by_state = _standardise_by_group(shocks[:, number], used, states[:, regime], min_rows)
        known[:, number] = used
        sources.append(source)
    _fit_covariance(sources, shocks, known)
    return sources


def fit_univariate(number: int, values: Array, min_rows: int) -> Equation:
    """A univariate autoregression of `values`, shape (rows,), as the source with the index `number`."""
    features = np.column_stack([shifted(values, lag) for lag in range(1, _LAGS_ALONE + 1)])
    penalties, most = (
        np.full(_LAGS_ALONE, _OWN_LAG_PENALTY),
        min(_MOST_TERMS_ALONE, len(values) // max(min_rows, 5)),
    )
    chosen, weights = _forward_selection(
        features.T @ features, values @ features, float(values @ values), len(values), penalties, most
    )
    lag_terms = [
        LagTerm(number, place + 1, weight) for place, weight in zip(chosen, weights.round(3).tolist(), strict=True)
    ]
    return Equation([_three_digits(float((values - features[:, chosen] @ weights).std()))], lag_terms)


def stabilise(model: VARModel) -> tuple[VARModel, int]:
    """The model, damped until it is stable, and the rows that its impulse response takes to die away."""
    reach = max((term.lag for source in model.sources for term in source.lag_terms), default=0)
    recorded = [(term, term.weight) for source in model.sources for term in source.lag_terms]
    impulse = hashing.normal_quantile(hashing.unit(0, np.arange(1), len(model.sources)))
    for damping in _DAMPINGS if reach else ():
        for term, weight in recorded:
            term.weight = round(weight * damping**term.lag, 5)
        model = VARModel(model.sources, model.regime)
        for length in (MOST_RUN_UP // 8, MOST_RUN_UP):
            sizes = np.abs(model.filter(np.pad(impulse, ((0, length + reach), (0, 0))))).max(axis=1)
            if np.isfinite(sizes).all() and (last := np.flatnonzero(sizes > _DECAYED * sizes.max())[-1]) < length:
                return model, int(last) + 1
    return model, 1


def _forward_selection(
    gram: Array, with_target: Array, total: float, rows: int, penalties: Array, most: int
) -> tuple[list[int], Array]:
    """Forward stepwise regression: the indices of at most `most` features, and their least-squares weights.

    For features X and a target y of `rows` rows, `gram` is X'X, `with_target` is X'y and `total` is y'y. A feature
    enters if its squared t statistic reaches its entry in `penalties`, shape (features,).
    """
    chosen: list[int] = []
    # What is left of each feature's square, and of its product with the answers, beside those that were chosen.
    squares, left, directions = gram.diagonal().copy(), with_target.copy(), np.empty((0, len(penalties)))
    while len(chosen) < most and total > 1e-9 * rows:
        gains = np.where(squares > 1e-7 * gram.diagonal() + 1e-9, left**2 / np.maximum(squares, 1e-12), 0)
        best = int((gains / penalties).argmax())
        if gains[best] < penalties[best] * (total - gains[best]) / rows:
            break
        direction = (gram[best] - directions[:, best] @ directions) / math.sqrt(squares[best])
        left -= direction * (left[best] / math.sqrt(squares[best]))
        squares -= direction**2
        total, directions = total - gains[best], np.vstack([directions, direction])
        chosen.append(best)
    return chosen, np.linalg.solve(gram[np.ix_(chosen, chosen)], with_target[chosen])


def _large_states(states: Array, min_rows: int) -> list[tuple[int, int]]:
    """Chains and states with the most rows. A chain's first state is left out, since the others tell of it."""
    found = [
        (-rows, chain, state)
        for chain, column in enumerate(states.T)
        for state, rows in enumerate(np.bincount(column).tolist())
        if state and rows >= min_rows
    ]
    return [(chain, state) for _, chain, state in sorted(found)[:_MOST_STATES]]


def _standardise_by_group(shocks: Array, used: Array, groups: Array, min_rows: int) -> list[float]:
    """The relative deviation of the `shocks` in each group, by which they are divided in place. Empty if all are alike.

    All three arrays have shape (rows,).
    """
    rows = np.bincount(groups, used)
    overall = (shocks**2).sum() / used.sum()
    if not overall:
        return []
    # As if each group had two more rows of the usual size.
    squares = (np.bincount(groups, shocks**2) / overall + 2) / (rows + 2)
    sizes = np.sqrt(np.where(rows >= min_rows, squares, 1)).clip(0.01).round(2)
    if sizes.max() < _LEAST_SCALE_RATIO * sizes.min():
        return []
    shocks /= sizes[groups]
    found: list[float] = sizes.tolist()
    return found


def _fit_covariance(sources: list[Equation], shocks: Array, known: Array) -> None:
    """Sets each source's `mix`, by Gram-Schmidt on `shocks`, shape (rows, sources), in the rows that are `known`."""
    innovations = np.zeros(shocks.shape)
    for number, source in enumerate(sources):
        used = known[:, number]
        earlier, shock = innovations[used, :number], shocks[used, number] - shocks[used, number].mean()
        weights = ridge_weights(earlier, shock[:, None], _JITTER)[0][:, 0]
        own = shock - earlier @ weights
        source.mix = [*map(_three_digits, weights.tolist()), _three_digits(float(own.std()))]
        if own.std() > 1e-9:
            innovations[used, number] = own / own.std()


def _three_digits(value: float) -> float:
    return float(f"{value:.3g}")
