"""Fitting a `VARModel`: for each source, the few earlier values that predict it, and the shocks that remain."""

from __future__ import annotations

import math

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from .autoregression import MOST_CHAIN_LAG, MOST_LAG, SHOCK_SHARES, LagTerm, Push, Source, VARModel, shifted
from .model import MOST_RUN_UP

# Each source may look this far back without special reason: at itself and others, and in a wide series at itself.
_NEAR_LAGS, _NEAR_LAGS_ALONE, _FAR_LAGS = 28, 6, 2
_MOST_TERMS, _MOST_TERMS_ALONE, _MOST_STATES = 32, 4, 16
_CHAIN_LAGS = (-MOST_CHAIN_LAG, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 7, MOST_CHAIN_LAG)
# Squared standard errors that one of a source's own lags must reach. Others must reach twice the logarithm of their
# number, which the best of that many unrelated ones seldom does.
_OWN_EVIDENCE = 5
# With more gaps than this, a source is fitted to the rows that it has.
_FEW_GAPS = 0.02
# Echoes fade by these factors for each row that they look back, until a start is forgotten in time.
_DAMPINGS, _FORGOTTEN = (1, 0.999, 0.998, 0.995, 0.99, 0.98, 0.95, 0.9, 0.7, 0), 2e-3
# Shocks differ in size between stretches or states if one's are this many times another's.
_LOUDER = 1.5


def fit_sources(
    values: Array, known: Array, states: Array, regime: int | None, pieces: int, min_rows: int
) -> list[Source]:
    """Sources that may follow each other. `values` and `known` have a column for each, and `states` for each chain."""
    rows, count = values.shape
    near = range(1, max(min(_NEAR_LAGS, rows // 8), 1) + 1)
    echoes = sorted({(source, lag) for source in range(count) for lag in near} | _far_echoes(values, near[-1]))
    pushes = [(chain, state, lag) for chain, state in _large_states(states, min_rows) for lag in _CHAIN_LAGS]
    features = np.empty((rows, len(echoes) + len(pushes)), order="F")
    for place, (number, lag) in enumerate(echoes):
        features[:, place] = shifted(values[:, number], lag)
    for place, (chain, state, lag) in enumerate(pushes, len(echoes)):
        features[:, place] = shifted(states[:, chain], lag) == state
    means = features.mean(axis=0)
    features -= means
    # The first rows have no past.
    features, values, known, states = (each[near[-1] :] for each in (features, values, known, states))
    products = features.T @ features

    sources, shocks = [], np.zeros(values.shape)
    for number in range(count):
        used = known[:, number] if known[:, number].mean() < 1 - _FEW_GAPS else np.ones(len(values), bool)
        own = products if used.all() else products - features[~used].T @ features[~used]
        prices = np.full(len(means), 2 * math.log(len(means)) + 2)
        prices[: len(echoes)][[source == number for source, _ in echoes]] = _OWN_EVIDENCE
        prices[echoes.index((number, 1))] = 1
        answers = np.where(used, values[:, number], 0)
        most = min(_MOST_TERMS, int(used.sum()) // max(min_rows, 5))
        chosen, weights = _choose(own, answers @ features, float(answers @ answers), int(used.sum()), prices, most)
        shocks[:, number] = np.where(used, answers - features[:, chosen] @ weights, 0)
        source = Source([1.0])
        for place, weight in zip(chosen, weights.round(5).tolist(), strict=True):
            if place < len(echoes):
                source.echoes.append(LagTerm(*echoes[place], weight))
            else:
                source.pushes.append(Push(*pushes[place - len(echoes)], weight))
                source.bias = round(source.bias - weight * float(means[place]), 5)
        stretches = np.arange(len(values)) * max(pieces, 1) // len(values)
        if regime is not None:
            source.by_state = _even_out(shocks[:, number], used, states[:, regime], min_rows)
        source.loudness = _even_out(shocks[:, number], used, stretches, min_rows)
        known[:, number] = used
        sources.append(source)
    _fit_shocks(sources, shocks, known, min_rows)
    return sources


def fit_lone_source(number: int, values: Array, min_rows: int) -> Source:
    """A source that follows only itself, and has normal shocks."""
    features = np.column_stack([shifted(values, lag) for lag in range(1, _NEAR_LAGS_ALONE + 1)])
    prices, most = np.full(_NEAR_LAGS_ALONE, _OWN_EVIDENCE), min(_MOST_TERMS_ALONE, len(values) // max(min_rows, 5))
    chosen, weights = _choose(
        features.T @ features, values @ features, float(values @ values), len(values), prices, most
    )
    echoes = [
        LagTerm(number, place + 1, weight) for place, weight in zip(chosen, weights.round(3).tolist(), strict=True)
    ]
    return Source([_short(float((values - features[:, chosen] @ weights).std()))], echoes)


def settle(memory: VARModel) -> tuple[VARModel, int]:
    """The memory, damped until it forgets, and the rows that this takes."""
    reach = max((echo.lag for source in memory.sources for echo in source.echoes), default=0)
    recorded = [(echo, echo.weight) for source in memory.sources for echo in source.echoes]
    kick = hashing.normal_quantile(hashing.unit(0, np.arange(1), len(memory.sources)))
    for damping in _DAMPINGS if reach else ():
        for echo, weight in recorded:
            echo.weight = round(weight * damping**echo.lag, 5)
        memory = VARModel(memory.sources, memory.regime)
        for length in (MOST_RUN_UP // 8, MOST_RUN_UP):
            sizes = np.abs(memory.with_echoes(np.pad(kick, ((0, length + reach), (0, 0))))).max(axis=1)
            if np.isfinite(sizes).all() and (last := np.flatnonzero(sizes > _FORGOTTEN * sizes.max())[-1]) < length:
                return memory, int(last) + 1
    return memory, 1


def _choose(
    products: Array, with_answers: Array, total: float, rows: int, prices: Array, most: int
) -> tuple[list[int], Array]:
    """Features, each the one that explains most of what the earlier ones leave, and their least-squares weights.

    `products` is of the features with each other, and `total` is the sum of the answers' squares.
    """
    chosen: list[int] = []
    # What is left of each feature's square, and of its product with the answers, beside those that were chosen.
    squares, left, directions = products.diagonal().copy(), with_answers.copy(), np.empty((0, len(prices)))
    while len(chosen) < most and total > 1e-9 * rows:
        gains = np.where(squares > 1e-7 * products.diagonal() + 1e-9, left**2 / np.maximum(squares, 1e-12), 0)
        best = int((gains / prices).argmax())
        if gains[best] < prices[best] * (total - gains[best]) / rows:
            break
        direction = (products[best] - directions[:, best] @ directions) / math.sqrt(squares[best])
        left -= direction * (left[best] / math.sqrt(squares[best]))
        squares -= direction**2
        total, directions = total - gains[best], np.vstack([directions, direction])
        chosen.append(best)
    return chosen, np.linalg.solve(products[np.ix_(chosen, chosen)], with_answers[chosen])


def _far_echoes(values: Array, nearest: int) -> set[tuple[int, int]]:
    """Sources and lags beyond the near ones, at which one source's news comes up again in any source."""
    furthest = min(MOST_LAG - 1, len(values) // 8)
    if furthest <= nearest:
        return set()
    kept = (values[1:] * values[:-1]).sum(axis=0) / np.maximum((values**2).sum(axis=0), 1e-12)
    news = values[1:] - kept * values[:-1]
    size = 2 ** (len(news) + furthest).bit_length()
    spectra, found = np.fft.rfft(news.T / np.maximum(news.std(axis=0), 1e-12)[:, None], size), set()
    for spectrum in spectra:
        # In standard errors, for each source and lag.
        links = np.abs(np.fft.irfft(spectrum * spectra.conj())[:, nearest + 1 : furthest + 1]) / math.sqrt(len(news))
        for place in np.argsort(-links, axis=None, kind="stable")[:_FAR_LAGS].tolist():
            source, lag = divmod(place, links.shape[1])
            if links[source, lag] > 4.5:
                found |= {(source, nearest + 1 + lag + beside) for beside in (-1, 0, 1)}
    return found


def _large_states(states: Array, min_rows: int) -> list[tuple[int, int]]:
    """Chains and states with the most rows. A chain's first state is left out, since the others tell of it."""
    found = [
        (-rows, chain, state)
        for chain, column in enumerate(states.T)
        for state, rows in enumerate(np.bincount(column).tolist())
        if state and rows >= min_rows
    ]
    return [(chain, state) for _, chain, state in sorted(found)[:_MOST_STATES]]


def _even_out(shocks: Array, used: Array, groups: Array, min_rows: int) -> list[float]:
    """The shocks' relative size in each group, by which they are divided in place. Nothing if the sizes are alike."""
    rows = np.bincount(groups, used)
    overall = (shocks**2).sum() / used.sum()
    if not overall:
        return []
    # As if each group had two more rows of the usual size.
    squares = (np.bincount(groups, shocks**2) / overall + 2) / (rows + 2)
    sizes = np.sqrt(np.where(rows >= min_rows, squares, 1)).clip(0.01).round(2)
    if sizes.max() < _LOUDER * sizes.min():
        return []
    shocks /= sizes[groups]
    found: list[float] = sizes.tolist()
    return found


def _fit_shocks(sources: list[Source], shocks: Array, known: Array, min_rows: int) -> None:
    """Each source's shock is a mix of earlier sources' random values, and the rest is its own."""
    randoms = np.zeros(shocks.shape)
    for number, source in enumerate(sources):
        used = known[:, number]
        earlier, shock = randoms[used, :number], shocks[used, number] - shocks[used, number].mean()
        weights = np.linalg.solve(earlier.T @ earlier + 1e-6 * np.eye(number), earlier.T @ shock)
        own = shock - earlier @ weights
        source.mix = [*map(_short, weights.tolist()), _short(float(own.std()))]
        if own.std() > 1e-9:
            randoms[used, number] = own / own.std()
            if len(own) >= 10 * min_rows:
                source.quantiles = _quantiles(own / own.std(), min_rows)


def _quantiles(randoms: Array, min_rows: int) -> list[float]:
    """With a mean of 0 and a deviation of 1. Beyond the last that enough rows lie outside of, they keep the mean."""
    least = min_rows / len(randoms)
    ordered = np.sort(randoms)
    quantiles = np.quantile(ordered, SHOCK_SHARES.clip(least, 1 - least))
    for sign, shares in ((1, SHOCK_SHARES), (-1, 1 - SHOCK_SHARES)):
        tail = max(least, SHOCK_SHARES[1])
        edge = np.quantile(sign * ordered, tail)
        reach = 2 * (edge - (sign * ordered)[sign * ordered <= edge].mean())
        quantiles = np.where(shares < tail, sign * (edge - reach * (1 - shares / tail)), quantiles)
    even = np.interp((np.arange(2000) + 0.5) / 2000, SHOCK_SHARES, quantiles)
    found: list[float] = ((quantiles - even.mean()) / (even.std() or 1)).round(2).tolist()
    return found


def _short(value: float) -> float:
    return float(f"{value:.3g}")
