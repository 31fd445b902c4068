"""The statistics of checks and comparisons, against SciPy, scikit-learn or a count by brute force."""

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import Ridge

from datasets_core.contracts.drift import correlations, probe
from datasets_core.contracts.drift.cdf import Cdf
from datasets_core.contracts.drift.significance import Shares, correlation_drop, largest_change, log_likelihood_ratio
from datasets_core.contracts.stats.knots import fit_knots


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_log_likelihood_ratio_is_half_the_g_statistic_beyond_the_allowed_change():
    # A share may move by 1.5 points anyway, so 51.5% is tested as 50%.
    (ratio,) = log_likelihood_ratio(Shares.exactly(0.3, 1000), Shares.exactly(0.515, 200))
    g_test = stats.chi2_contingency([[300, 700], [100, 100]], correction=False, lambda_="log-likelihood")
    assert ratio == pytest.approx(g_test[0] / 2)


def test_shares_within_bounds_are_compared_where_they_are_nearest():
    recorded = Shares(np.array([0.1, 0.1]), np.array([0.6, 0.3]), 1000)
    change = largest_change(recorded, Shares.exactly(np.array([0.5, 0.5]), 1000), threshold=8)
    assert (change.significant, str(change.recorded), str(change.found)) == ((1,), "at most 30.0%", "50.0%")


def test_a_drop_in_correlation_scores_as_a_one_sided_z_test():
    assert correlation_drop(0.2, 100, 0.6, 400) == pytest.approx(-stats.norm.logsf(0.4 / np.sqrt(1 / 100 + 1 / 400)))
    assert correlation_drop(0.7, 100, 0.6, 400) == 0


@pytest.mark.parametrize("seed", range(20))
def test_the_bounds_of_a_cdf_hold_the_true_share(seed):
    rng = np.random.default_rng(seed)
    whole, rows = bool(seed % 2), int(rng.integers(5, 900))
    numbers = np.where(rng.random(rows) < rng.random(), 3, rng.standard_cauchy(rows) * 9).round(0 if whole else 3)
    stored = Cdf.of_histogram(fit_knots(numbers, whole, 10).histogram, (numbers.min(), numbers.max()), rows)
    points, exact = np.r_[numbers, stored.knots, rng.normal(0, 30, 50)], Cdf.of_numbers(numbers)
    for share_in, compare in (
        (lambda cdf: cdf.cumulative(points, False), np.less),
        (lambda cdf: cdf.cumulative(points, True), np.less_equal),
        (lambda cdf: cdf.scaled(-1, 0).cumulative(-points, False), np.greater),
        (lambda cdf: cdf.mass(points), np.equal),
    ):
        true = compare(numbers, points[:, None]).mean(axis=1)
        assert (share_in(stored).least - 1e-4 <= true).all() and (true <= share_in(stored).most + 1e-4).all()
        assert np.allclose(share_in(exact).least, true) and np.allclose(share_in(exact).most, true)


def test_the_correlations_are_pearsons_and_the_correlation_ratio(rng):
    groups = rng.integers(0, 4, 300)
    numbers = rng.normal(groups % 3)
    assert correlations.correlation(numbers, groups) == pytest.approx(stats.pearsonr(numbers, groups)[0])
    f_statistic = stats.f_oneway(*(numbers[groups == each] for each in range(4)))[0]
    explained = 3 * f_statistic / (3 * f_statistic + 296)
    assert correlations.correlation_ratio(numbers[:, None], groups) == pytest.approx(np.sqrt(explained))


def test_the_probe_is_a_ridge_regression_on_the_features_that_tell_most(rng):
    features = rng.normal(size=(36, 10)) * np.arange(1, 11)
    targets = features[:, [2, 5, 7]] @ [[3.0], [-1.5], [1.0]] + rng.normal(size=(36, 1))
    chosen, weights = probe._learn(features, targets)
    assert sorted(chosen) == [2, 5, 7]
    centred = (features - features.mean(axis=0))[:, chosen]
    scales = np.sqrt((centred**2).sum(axis=0) + np.abs(centred).max(axis=0) ** 2)
    ridge = Ridge(alpha=0.05).fit(centred / scales, targets[:, 0])
    assert weights[:, 0] == pytest.approx(ridge.coef_ / scales)
