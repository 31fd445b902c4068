"""The Gaussian mixture and its principal components, against scikit-learn and known moments."""

import numpy as np
import pytest
from sklearn.decomposition import PCA

from datasets_core.contracts.stats.mixture import Mixture
from datasets_core.contracts.stats.mixture_fitting import fit_mixture
from datasets_core.contracts.stats.mixture_tuning import scale_separation, scale_spread, shrink_covariance
from datasets_core.contracts.stats.principal_components import fit_basis

LABELS = np.arange(2000) % 2


@pytest.fixture(scope="module")
def cells():
    """Class 1 lies apart, and spreads twice as far."""
    rng = np.random.default_rng(0)
    return rng.normal(size=(2000, 3)) @ rng.normal(size=(3, 3)) * (1 + LABELS[:, None]) + 4 * LABELS[:, None]


def moments(rows):
    by_class = [rows[label::2] for label in (0, 1)]
    return np.array([each.mean(axis=0) for each in by_class]), np.array([np.cov(each.T) for each in by_class])


def drawn(document):
    return Mixture(document, 3).sample(0, np.arange(20_000), np.arange(20_000) % 2)[0]


def test_principal_components_are_scikit_learns(cells):
    basis, reference = fit_basis(cells, 2, 10), PCA(2).fit(cells)
    expected = reference.components_ * np.sqrt(reference.explained_variance_)[:, None]
    np.testing.assert_allclose(np.abs(basis.directions), np.abs(expected), rtol=1e-3)
    np.testing.assert_allclose(basis.reconstruct(cells), reference.inverse_transform(reference.transform(cells)))


@pytest.mark.parametrize("copies", [1, 4])
def test_a_few_rows_get_no_direction_of_their_own(copies):
    cells = np.random.default_rng(0).normal(size=(200, 50)) * (np.arange(50) > 0)
    cells[:copies, 0] = 100
    assert np.abs(fit_basis(cells, 5, 10).directions[:, 0]).max() < 1e-6


def test_each_class_keeps_its_mean_and_covariance(cells):
    for found, expected in zip(moments(drawn(fit_mixture(cells, LABELS, 10))), moments(cells), strict=True):
        np.testing.assert_allclose(found, expected, rtol=0.05, atol=0.1)


@pytest.mark.parametrize(("detailed", "least"), [(False, 15), (True, 10)])
def test_no_component_is_of_too_few_rows(cells, detailed, least):
    sizes = [
        rows for _, rows, _, _ in fit_mixture(cells[:230], np.arange(230) % 3, 10, detailed=detailed)["components"]
    ]
    assert sum(sizes) == 230 and len(sizes) > 3 and min(sizes) >= least


def test_the_knobs_move_the_means_or_the_covariances(cells):
    document = fit_mixture(cells, LABELS, 10)
    means, covariances = moments(drawn(document))
    halved = moments(drawn(scale_separation(document, 0.5)))[0]
    np.testing.assert_allclose(halved[1] - halved[0], (means[1] - means[0]) / 2, atol=0.05)
    alike = moments(drawn(shrink_covariance(document, 0)))[1]
    np.testing.assert_allclose(alike, [covariances.mean(axis=0)] * 2, rtol=0.1, atol=0.1)
    assert len(np.unique(drawn(scale_spread(document, 0)).round(2), axis=0)) == len(document["components"])
