"""The numerical code of tables, against SciPy, scikit-learn, NumPy or a brute-force formula."""

import numpy as np
import pandas as pd
import pytest
from scipy import interpolate, stats
from sklearn.tree import DecisionTreeClassifier

from datasets_core.contracts.tabular.joint import boosting, conditional_fitting, factors_fitting, predictor_fitting
from datasets_core.contracts.tabular.joint.conditional import RESIDUAL_SHARES, residuals_at
from datasets_core.contracts.tabular.joint.outcome import DEPTH
from datasets_core.contracts.tabular.joint.predictor import Predictor, RegressionTerm, spline_knots
from datasets_core.contracts.tabular.kinds.time import from_working_days, to_working_days
from datasets_core.contracts.tabular.rules.decides import minority_rows
from datasets_core.contracts.tabular.rules.missing_follows import _threshold_errors


@pytest.fixture
def rng():
    return np.random.default_rng(0)


class Scores(pd.DataFrame):
    """As much of a `Table` as a predictor of normal scores reads."""

    def scores(self, name):
        return self[name].to_numpy()


def test_a_stored_tree_groups_rows_as_scikit_learns_does(rng):
    features = rng.integers(-20, 20, (600, 3)).astype(float)
    classes = (features[:, 0] * features[:, 1] > 0) + (features[:, 2] > 5).astype(int)
    tree = DecisionTreeClassifier(max_leaf_nodes=20, random_state=0).fit(features, classes)
    predictor = Predictor(split_features=[RegressionTerm(name, "scores", [1.0]) for name in "ab"])
    predictor_fitting._add_splits(tree.tree_, np.ones(tree.tree_.node_count, bool), 0, 0, predictor.splits)
    leaves = predictor.leaf(Scores(features[:, 1:], columns=["a", "b"]), features[:, 0])
    assert len(set(leaves)) == len(set(zip(leaves, tree.apply(features), strict=True))) == tree.get_n_leaves() > 5


def test_a_spline_is_the_penalised_least_squares_fit_of_its_b_splines(rng):
    knots, scores = spline_knots(9), rng.normal(size=400).clip(-3, 3)
    target = np.sin(2 * scores) + rng.normal(0, 0.2, 400)
    basis = interpolate.BSpline.design_matrix(scores, np.r_[knots[0], knots, knots[-1]], 1).toarray()
    penalty = np.sqrt(0.5) * np.diff(np.eye(9), axis=0)
    expected = np.linalg.lstsq(np.vstack([basis, penalty]), np.r_[target, np.zeros(8)], rcond=None)[0]
    assert predictor_fitting._LinearSpline(scores, 9).fit(target)[0] == pytest.approx(expected)


def test_residuals_are_interpolated_between_their_quantiles(rng):
    quantiles = np.sort(rng.normal(size=(3, len(RESIDUAL_SHARES))))
    rows, unit = rng.integers(0, 3, 50), np.r_[0, 1, rng.random(48)]
    expected = [np.interp(share, RESIDUAL_SHARES, quantiles[row]) for row, share in zip(rows, unit, strict=True)]
    assert residuals_at(quantiles, rows, unit) == pytest.approx(expected)


def test_the_gain_of_a_tree_leaves_each_row_out(rng):
    counts = rng.integers(0, 9, (4, 3))
    shares, ratios = counts.sum(axis=0) / counts.sum(), []
    for (leaf, value), rows in np.ndenumerate(counts):
        others = counts[leaf] - np.eye(3)[value]
        ratios += rows * [(others[value] + shares[value]) / (others.sum() + 1) / shares[value]]
    assert conditional_fitting._leave_one_out_gain(counts) == pytest.approx(np.log(ratios).mean())


def test_the_correlation_of_normal_scores_gives_ties_their_mean_rank(rng):
    scores = rng.normal(size=300)
    predictions = np.rint(scores + rng.normal(size=300))
    expected = stats.pearsonr(stats.norm.ppf((stats.rankdata(predictions) - 0.5) / 300), scores).statistic
    assert conditional_fitting.normal_score_correlation(predictions, scores) == pytest.approx(expected, abs=1e-4)


def test_the_gain_of_each_split_is_that_of_trying_it(rng):
    bins, leaves, residual = rng.integers(0, 24, (2, 200)), rng.integers(0, 2, 200), rng.normal(size=200)

    def explained(groups):
        return sum(each.sum() ** 2 / (len(each) + 5) for _, each in pd.Series(residual).groupby(groups))

    expected = [[explained(2 * leaves + (row > edge)) - explained(leaves) for edge in range(23)] for row in bins]
    assert boosting._split_gains(bins, leaves, residual, 2) == pytest.approx(np.array(expected))


def test_boosted_trees_learn_an_interaction_from_their_stored_splits(rng):
    inputs = rng.integers(-50, 50, (3, 1500))
    truth = np.where(inputs[0] > 0, 1.0, -0.5) * (inputs[1] > 0)
    target = truth + rng.normal(0, 0.3, 1500)

    def squared_loss(predictions):
        return target - predictions, np.ones_like(predictions), (target - predictions[0]) ** 2

    trees = boosting.boost(inputs, np.zeros((1, 1500)), squared_loss, 10, None)
    predicted = np.zeros(1500)
    for number, values in enumerate(trees.leaves.reshape(-1, 2**DEPTH)):
        splits = trees.splits[number * DEPTH : (number + 1) * DEPTH]
        predicted += values[sum((inputs[row] > edge) * 2**level for level, (row, edge) in enumerate(splits))]
    assert np.mean((predicted - truth) ** 2) < 0.1 * truth.var()


def test_a_unique_factor_is_the_regression_on_its_correlated_neighbours(rng):
    first, second, unrelated, noise = rng.normal(size=(4, 2000))
    residuals = stats.zscore([first, unrelated, second, 0.7 * first - 0.4 * second + 0.5 * noise], axis=1)
    last = factors_fitting._unique_factors(residuals, [1.0] * 4, np.ones(4))[-1]
    weights, (error,), *_ = np.linalg.lstsq(residuals[[0, 2]].T, residuals[3], rcond=None)
    assert last.neighbours == [0, 2]
    assert [*last.weights, last.noise] == pytest.approx([*weights, np.sqrt(error / 2000)], abs=0.003)


def test_working_days_are_counted_as_numpy_counts_them():
    days = np.arange("1969-11-01", "1970-03-01", dtype="M8[D]")
    days = days[np.is_busday(days, "1101010")]
    numbers = to_working_days(days.astype(int), [0, 1, 3, 5])
    assert (numbers - numbers[0]).tolist() == np.busday_count(days[0], days, "1101010").tolist()
    assert from_working_days(numbers, [0, 1, 3, 5]).tolist() == days.astype(int).tolist()


def test_minority_rows_differ_from_the_mode_of_their_key(rng):
    keys = rng.integers(-1, 5, 400)
    values = np.where(rng.random(400) < 0.3, rng.integers(-1, 5, 400), keys * 2 % 5)
    expected = (values != keys * 2 % 5) & (keys >= 0) & (values >= 0)
    assert expected.any() and minority_rows(keys, values).tolist() == expected.tolist()


@pytest.mark.parametrize("sign", [1, -1])
def test_the_best_threshold_is_that_of_trying_each(rng, sign):
    codes = rng.integers(0, 30, 200)
    missing = sign * (codes - 12 + rng.normal(0, 4, 200)) > 0
    errors = [np.count_nonzero(missing != side) for cut in range(30) for side in (codes > cut, codes <= cut)]
    assert _threshold_errors(codes, missing) == min(errors)
