"""The one cross-validation routine, against scikit-learn's."""

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from datasets_core.contracts.evaluation.cross_validation import Fold, cross_validate, k_folds, training_windows

RNG = np.random.default_rng(0)
FEATURES, TARGETS = RNG.normal(size=(50, 4)), RNG.normal(size=(50, 2))


def ridge(features, targets, test_features):
    return Ridge().fit(features, targets).predict(test_features)


def test_predictions_are_those_of_scikit_learn_in_the_order_of_the_rows():
    held_out = cross_validate(ridge, FEATURES, TARGETS, k_folds(50, 4))
    expected = cross_val_predict(Ridge(), FEATURES, TARGETS, cv=PredefinedSplit(np.arange(50) % 4))
    assert held_out.rows.tolist() == list(range(50))
    np.testing.assert_allclose(held_out.predictions, expected)


def test_the_test_rows_may_be_of_another_dataset():
    folds = [Fold(train, np.concatenate([test, test + 50])) for train, test in k_folds(50, 4)]
    held_out = cross_validate(lambda _, __, tested: tested, FEATURES, TARGETS, folds, FEATURES + 1)
    np.testing.assert_array_equal(held_out.predictions, np.concatenate([FEATURES, FEATURES + 1]))


def test_training_windows_train_on_a_fixed_number_of_rows_and_test_on_the_others():
    folds = training_windows(10, 4, 2)
    assert [fold.train.tolist() for fold in folds] == [[0, 1, 2, 3], [5, 6, 7, 8]]
    assert all(sorted([*fold.train, *fold.test]) == list(range(10)) for fold in folds)
