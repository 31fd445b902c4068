"""The arithmetic of the migration from version 1, against references."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from datasets_core.contracts.api.migrations import version_1_relations as relations
from datasets_core.contracts.api.migrations.version_1_distributions import Cells, class_counts, knots_of
from datasets_core.contracts.api.migrations.version_1_file import Distribution, File
from datasets_core.contracts.stats.knots import Knots
from datasets_core.contracts.stats.mixture import Mixture

FILE = File(json.loads((Path(__file__).parents[1] / "version_1/version-1.json").read_bytes()))


def test_a_marginal_mixture_draws_the_same_cells_as_the_whole():
    cells, rows = Cells(FILE), np.arange(50)
    whole = Mixture(FILE.statistics.mixture, cells.width).sample(7, rows, rows % 2)
    some = [cells.width - 1, 0, 3]
    marginal = Mixture(cells.marginal_mixture(some), len(some)).sample(7, rows, rows % 2)
    for part, of_all in zip(marginal, whole, strict=True):
        np.testing.assert_array_equal(part, of_all[:, some])


def test_knots_and_class_counts_keep_the_distribution():
    values = np.repeat([0, 1, 3], [50, 30, 20])
    histogram = Distribution([0, 1, 3], [0, 0.5, 0.8], [0.5, 0.8, 1])
    assert class_counts(histogram, 5, 100) == np.bincount(values, minlength=5).tolist()
    knots = Knots(*knots_of(Distribution([0, 10, 30], histogram.below, histogram.up_to), np.dtype(int), step=10))
    assert knots.histogram.quantile((np.arange(100) + 0.5) / 100).tolist() == values.tolist()


def test_the_probe_has_the_weights_of_a_ridge_regression_on_standardised_features():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 500)
    values = (rng.normal(size=(500, 3)) + labels[:, None]) * [1, 10, 0.1]
    probe = relations._ridge(relations._Features([("x", n) for n in range(3)], values), labels, [0, 1], np.ones(3))
    ridge = Ridge(alpha=relations._RIDGE_PENALTY * 500).fit(values / values.std(axis=0), labels)
    assert np.array(probe["weights"])[:, 1] == pytest.approx(ridge.coef_ / values.std(axis=0), rel=0.05)
    strength = np.corrcoef(ridge.predict(values / values.std(axis=0)), labels)[0, 1]
    assert probe["strength"] == pytest.approx(strength, abs=0.01)
