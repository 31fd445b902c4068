"""Histograms, quantile maps and tests, against SciPy."""

import numpy as np
import pytest
from scipy import stats

from datasets_core.contracts.stats.histogram import distance
from datasets_core.contracts.stats.knots import fit_knots
from datasets_core.contracts.stats.likelihood_ratio import log_likelihood_ratio_of_shares
from datasets_core.contracts.stats.quantile_mapping import QuantileMap, fit_calibration
from datasets_core.contracts.stats.scale import Scale

VALUES = np.random.default_rng(0).gamma(2, size=5000)
HISTOGRAM = fit_knots(VALUES, False, 10).histogram


def test_the_log_likelihood_ratio_is_half_the_g_statistic():
    g = stats.chi2_contingency([[30, 70], [90, 110]], correction=False, lambda_="log-likelihood")[0]
    assert log_likelihood_ratio_of_shares(0.3, 100, 0.45, 200) == pytest.approx(g / 2)


def test_the_distance_to_a_histogram_is_the_kolmogorov_smirnov_statistic():
    assert distance(HISTOGRAM, VALUES * 1.3) == pytest.approx(stats.ks_2samp(VALUES, VALUES * 1.3)[0], abs=0.005)


def test_quantile_mapping_gives_normal_values_the_histograms_distribution():
    raw = np.random.default_rng(1).normal(size=5000)
    assert stats.ks_2samp(QuantileMap(HISTOGRAM, fit_calibration(raw)).values(raw), VALUES)[0] < 0.01


def test_normal_scores_are_the_normal_quantiles_of_the_ranks():
    expected = stats.norm.ppf((stats.rankdata(VALUES) - 0.5) / len(VALUES))
    assert np.abs(Scale(HISTOGRAM).scores(VALUES) - expected).mean() < 0.02
