"""Quick models and their scores, for calibrating a twin and for evaluating it. Only recording calls these.

`linear`, `boosted`, `forest`, `random_forest`, `neighbours` and `kernel_ridge` are each a `cross_validation.Learner`.
"""

from __future__ import annotations

import numpy as np

from ...schema.blocks import Array

# Ridge penalties to choose from, as multiples of the mean eigenvalue of the features' scatter matrix.
_PENALTIES = np.array([1e-4, 1e-3, 1e-2, 0.03, 0.1, 0.3, 1, 3, 10, 100])
# Generalised cross-validation is unreliable where the degrees of freedom exceed this share of the rows.
_MOST_FREEDOM = 0.8
_MOST_LINEAR_FEATURES, _MOST_TREE_FEATURES, _MOST_FOREST_FEATURES = 1024, 48, 256
_SHARED_TREES, _SHARED_RATE = 12, 0.3
# A kernel model's time grows with the cube of its rows.
_MOST_KERNEL_ROWS = 1000


def as_targets(metric: str, answers: Array, classes: int) -> Array:
    """Answers of shape (rows,) as a matrix: shape (rows, 1) for "r2", and otherwise one-hot, shape (rows, classes)."""
    return answers[:, None].astype(np.float64) if metric == "r2" else np.eye(classes)[answers]


def score(metric: str, answers: Array, predictions: Array) -> float:
    """R² (0 at worst), accuracy or AUC, from answers of shape (rows,) and predictions shaped like `as_targets`."""
    from sklearn.metrics import r2_score

    if metric == "r2":
        return max(float(r2_score(answers, predictions[:, 0])), 0) if answers.var() > 0 else 0
    if metric == "accuracy":
        return float(np.mean(predictions.argmax(axis=1) == answers))
    return _weighted_auc(answers, predictions)


def _weighted_auc(answers: Array, predictions: Array) -> float:
    """The one-vs-rest AUC, weighted by class size, as a Mann-Whitney statistic. Classes without rows are left out.

    `roc_auc_score` gives the same, but takes five times as long, and calibration needs hundreds of scores.
    """
    from scipy.stats import rankdata

    sizes = np.bincount(answers, minlength=predictions.shape[1])[: predictions.shape[1]]
    classes = np.flatnonzero((sizes > 0) & (sizes < len(answers)))
    if not len(classes):
        return 0.5
    if predictions.shape[1] == 2:
        classes = classes[-1:]
    sizes = sizes[classes]
    rank_sums = (rankdata(predictions[:, classes], axis=0) * (answers[:, None] == classes)).sum(axis=0)
    areas = (rank_sums - sizes * (sizes + 1) / 2) / (sizes * (len(answers) - sizes))
    return float(np.average(areas, weights=sizes))


def chance(metric: str, answers: Array) -> float:
    """The score of the best guess that ignores the features."""
    if metric == "accuracy":
        return float(np.bincount(answers).max() / len(answers))
    return 0.5 if metric == "auc" else 0.0


def select_features(features: Array, targets: Array, count: int) -> Array:
    """The indices, in rising order, of the `count` features that correlate most with some column of `targets`."""
    if features.shape[1] <= count:
        return np.arange(features.shape[1])
    centred = (targets - targets.mean(axis=0)).astype(features.dtype)
    pieces = np.split(features, range(_MOST_LINEAR_FEATURES, features.shape[1], _MOST_LINEAR_FEATURES), axis=1)
    deviations = np.concatenate([each.std(axis=0) for each in pieces])
    strength = np.abs(features.T @ centred).max(axis=1) / np.maximum(deviations, 1e-9)
    return np.sort(np.argsort(-strength, kind="stable")[:count])


def ridge_weights(features: Array, targets: Array, penalty: float | None = None) -> tuple[Array, float]:
    """Ridge weights, shape (features, outputs), and the penalty: if none is given, by generalised cross-validation.

    One eigendecomposition serves all penalties. On 2,400 rows of 1,024 features, `RidgeCV` takes six times as long.
    """
    rows = len(features)
    centred, targets = features - features.mean(axis=0), targets - targets.mean(axis=0)
    eigenvalues, eigenvectors = np.linalg.eigh((centred.T @ centred).astype(np.float64))
    eigenvalues = eigenvalues.clip(0)[:, None]
    projections = eigenvectors.T @ (centred.T @ targets)
    penalties = _PENALTIES * max(float(eigenvalues.mean()), 1e-9 * rows) if penalty is None else np.array([penalty])

    # Each of these has one value for each penalty.
    explained = (projections**2).sum(axis=1) @ ((eigenvalues + 2 * penalties) / (eigenvalues + penalties) ** 2)
    freedom = (eigenvalues / (eigenvalues + penalties)).sum(axis=0) + 1
    errors = ((targets**2).sum() - explained).clip(1e-9) / (1 - freedom / rows).clip(1e-3) ** 2
    errors[freedom >= _MOST_FREEDOM * rows] = np.inf

    penalty = float(penalties[errors.argmin() if rows > 2 else -1])
    return eigenvectors @ (projections / (eigenvalues + penalty)), penalty


def residuals(features: Array, targets: Array) -> Array:
    """What least squares on `features` (rows, features) leaves of `targets` (rows, ...). It fits no intercept."""
    left: Array = targets - features @ np.linalg.lstsq(features, targets, rcond=None)[0]
    return left


def linear(features: Array, targets: Array, test_features: Array) -> Array:
    """Ridge regression."""
    kept = select_features(features, targets, _MOST_LINEAR_FEATURES)
    weights, _ = ridge_weights(features[:, kept], targets)
    predictions: Array = (test_features[:, kept] - features[:, kept].mean(axis=0)) @ weights + targets.mean(axis=0)
    return predictions


def boosted(features: Array, targets: Array, test_features: Array) -> Array:
    """Gradient-boosted trees."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    kept = select_features(features, targets, _MOST_TREE_FEATURES)
    if targets.shape[1] > 2:
        return _multi_output_boosted(features[:, kept], targets, test_features[:, kept])
    model = HistGradientBoostingRegressor(
        max_iter=30, learning_rate=0.2, max_leaf_nodes=12, max_bins=63, early_stopping=False, random_state=0
    )
    # Of two classes, one model is enough.
    predictions = model.fit(features[:, kept], targets[:, -1]).predict(test_features[:, kept])[:, None]
    return np.hstack([1 - predictions, predictions]) if targets.shape[1] == 2 else np.asarray(predictions)


def _multi_output_boosted(features: Array, targets: Array, test_features: Array) -> Array:
    """Each tree serves all classes, where scikit-learn's boosting would grow one for each."""
    from sklearn.tree import DecisionTreeRegressor

    errors, predictions = targets - targets.mean(axis=0), np.tile(targets.mean(axis=0), (len(test_features), 1))
    for seed in range(_SHARED_TREES):
        tree = DecisionTreeRegressor(max_leaf_nodes=24, min_samples_leaf=8, max_features=0.5, random_state=seed)
        errors -= _SHARED_RATE * tree.fit(features, errors).predict(features)
        predictions += _SHARED_RATE * tree.predict(test_features)
    return predictions


def forest(features: Array, targets: Array, test_features: Array) -> Array:
    """Extremely randomised trees."""
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

    kept = select_features(features, targets, _MOST_FOREST_FEATURES)
    options = {"n_estimators": 24, "min_samples_leaf": 3, "random_state": 0}
    if targets.shape[1] == 1:
        model = ExtraTreesRegressor(max_features=min(len(kept), 24), **options).fit(features[:, kept], targets[:, 0])
        return np.asarray(model.predict(test_features[:, kept]))[:, None]
    model = ExtraTreesClassifier(max_features=min(len(kept), 16), **options).fit(features[:, kept], targets.argmax(1))
    predictions = np.zeros((len(test_features), targets.shape[1]))
    predictions[:, model.classes_] = model.predict_proba(test_features[:, kept])
    return predictions


def random_forest(features: Array, targets: Array, test_features: Array) -> Array:
    """Breiman's forest: bagged trees that choose each split among a third of the features."""
    from sklearn.ensemble import RandomForestRegressor

    model = RandomForestRegressor(20, min_samples_leaf=2, max_features=1 / 3, random_state=0)
    # Of two classes, one output is enough.
    fitted = model.fit(features, targets if targets.shape[1] > 2 else targets[:, -1])
    predictions: Array = fitted.predict(test_features).reshape(len(test_features), -1)
    return np.hstack([1 - predictions, predictions]) if targets.shape[1] == 2 else predictions


def neighbours(features: Array, targets: Array, test_features: Array) -> Array:
    """The three nearest neighbours, weighted by their distance."""
    from sklearn.neighbors import KNeighborsRegressor

    model = KNeighborsRegressor(3, weights="distance", algorithm="brute")
    return np.asarray(model.fit(features, targets).predict(test_features))


def kernel_ridge(features: Array, targets: Array, test_features: Array) -> Array:
    """Kernel ridge regression with a Gaussian kernel as wide as the features' spread."""
    from sklearn.kernel_ridge import KernelRidge

    features, targets = features[:_MOST_KERNEL_ROWS], targets[:_MOST_KERNEL_ROWS]
    model = KernelRidge(alpha=0.3, kernel="rbf", gamma=1 / max(float(features.var(axis=0).sum()), 1e-6))
    mean = targets.mean(axis=0)
    predictions: Array = model.fit(features, (targets - mean).astype(np.float32)).predict(test_features) + mean
    return predictions
