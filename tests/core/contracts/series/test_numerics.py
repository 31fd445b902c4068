"""The numerical code of series, against SciPy, pandas or a brute-force formula."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression

from datasets_core.contracts.series import autoregression_fitting, markov_chain
from datasets_core.contracts.series.autoregression import Equation, LagTerm, VARModel
from datasets_core.contracts.series.calendar import part_of
from datasets_core.contracts.series.rules.continuity import _rank_autocorrelation
from datasets_core.contracts.series.trend_fitting import fit_trend_and_seasonality


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_autoregression_is_scipys_recursive_filter(rng):
    shocks = rng.normal(size=(200, 2))
    leader, follower = Equation([1.0], [LagTerm(0, 1, 0.6), LagTerm(0, 3, -0.2)]), Equation([1.0], [LagTerm(0, 2, 0.5)])
    first = signal.lfilter([1], [1, -0.6, 0, 0.2], shocks[:, 0])
    second = shocks[:, 1] + signal.lfilter([0, 0, 0.5], [1], first)
    assert VARModel([leader, follower]).filter(shocks) == pytest.approx(np.c_[first, second])


def test_forward_selection_chooses_and_weighs_as_scikit_learn_does(rng):
    x = rng.normal(size=(300, 6)) @ (np.eye(6) + 0.3)
    y = x @ [0, 2, 0, -1, 0.5, 0] + rng.normal(size=300)
    chosen, weights = autoregression_fitting._forward_selection(x.T @ x, y @ x, y @ y, 300, np.ones(6), 3)
    model, all_rows = LinearRegression(fit_intercept=False), [(np.arange(300), np.arange(300))]
    selector = SequentialFeatureSelector(model, n_features_to_select=3, cv=all_rows).fit(x, y)
    assert sorted(chosen) == selector.get_support(indices=True).tolist()
    assert weights == pytest.approx(model.fit(x[:, chosen], y).coef_)


def test_the_mix_of_shocks_is_the_cholesky_factor_of_their_covariance(rng):
    shocks, sources = rng.normal(size=(500, 3)) @ rng.normal(size=(3, 3)), [Equation([1.0]) for _ in range(3)]
    autoregression_fitting._fit_covariance(sources, shocks, np.ones(shocks.shape, bool))
    expected = np.linalg.cholesky(np.cov(shocks.T, ddof=0))[np.tril_indices(3)]
    assert [weight for source in sources for weight in source.mix] == pytest.approx(expected, rel=0.01)


def test_an_explosive_autoregression_is_damped_until_it_is_stable():
    model, _ = autoregression_fitting.stabilise(VARModel([Equation([1.0], [LagTerm(0, 1, 0.7), LagTerm(0, 2, 0.31)])]))
    assert 0.98 < np.abs(np.roots([1, *(-term.weight for term in model.sources[0].lag_terms)])).max() < 1


def test_a_planted_trend_and_seasonality_are_recovered(rng):
    rows = np.arange(1200.0)
    truth = np.interp(rows, [0, 600, 1199], [-1, 1, 0]) + 0.8 * np.sin(2 * np.pi * rows / 24) + 0.4 * np.cos(rows / 6)
    values = truth + rng.normal(0, 0.2, 1200)
    found = fit_trend_and_seasonality("x", values, np.ones(1200, bool), rows, np.empty((1200, 0)), 24, 10)
    assert [each.period for each in found.harmonics] == [24, pytest.approx(12 * np.pi, rel=0.002)]
    assert (found.trend_and_seasonality(rows / 1199, rows) - truth).std() < 0.06


def test_a_chain_counts_transitions_and_walks_by_them(rng):
    states = np.cumsum(rng.choice(3, 3000, p=[0.7, 0.25, 0.05])) % 3
    chain = markov_chain.fit_chain("x", states, {"hour": (rng.integers(0, 4, 3000), 4)}, 10)
    assert chain.context is None and chain.counts == [pd.crosstab(states[:-1], states[1:]).to_numpy().tolist()]
    walked = chain.walk(np.zeros(20_000, int), rng.random(20_000))
    real, twin = (pd.crosstab(each[:-1], each[1:], normalize="index").to_numpy() for each in (states, walked))
    assert twin == pytest.approx(real, abs=0.02)


def test_the_parts_of_a_time_are_those_of_pandas(rng):
    seconds = rng.integers(-(10**9), 2 * 10**9, 3000)
    times = pd.to_datetime(seconds, unit="s")
    expected = {part: getattr(times, part) for part in ("year", "quarter", "month", "day", "weekday", "hour", "minute")}
    expected |= {"week": times.isocalendar().week, "day of the year": times.dayofyear}
    for part, values in expected.items():
        assert part_of(seconds * 1e6, part).tolist() == list(values), part


def test_the_autocorrelation_of_ranks_is_spearmans(rng):
    values = np.rint(signal.lfilter([1], [1, -0.7], rng.normal(size=2000)))
    assert _rank_autocorrelation(values) == pytest.approx(stats.spearmanr(values[1:], values[:-1]).statistic, abs=0.003)
