"""Scores and ridge regression, against scikit-learn."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.metrics import roc_auc_score

from datasets_core.contracts.evaluation import learners


@pytest.mark.parametrize("classes", [2, 5])
def test_auc_is_scikit_learns_weighted_one_vs_rest_also_with_ties(classes):
    rng = np.random.default_rng(0)
    answers = rng.integers(0, classes, 200)
    predictions = (np.eye(classes)[answers] + rng.normal(size=(200, classes))).round(1)
    if classes == 2:
        expected = roc_auc_score(answers, predictions[:, 1])
    else:
        expected = roc_auc_score(np.eye(classes)[answers], predictions, average="weighted")
    assert learners.score("auc", answers, predictions) == pytest.approx(expected)


def test_auc_leaves_out_classes_without_rows():
    answers = np.array([0, 0, 2, 2])
    assert learners.score("auc", answers, np.eye(3)[answers]) == 1
    assert learners.score("auc", answers[:2], np.eye(3)[answers[:2]]) == 0.5


@pytest.mark.parametrize("noise", [0.3, 3, 20])
def test_ridge_has_scikit_learns_weights_and_a_penalty_near_that_of_leave_one_out(noise):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(300, 30))
    targets = features @ rng.normal(size=(30, 2)) + noise * rng.normal(size=(300, 2))
    weights, penalty = learners.ridge_weights(features, targets)
    np.testing.assert_allclose(weights, Ridge(penalty).fit(features, targets).coef_.T)
    assert 0.1 < penalty / RidgeCV(np.logspace(-2, 5, 50)).fit(features, targets).alpha_ < 10
