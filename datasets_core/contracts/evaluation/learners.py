"""Quick models and their scores, for tuning a twin and for judging it. Only recording imports this."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...schema.blocks import Array

#: From features, targets (`as_targets`) and the features of other rows: predictions shaped like those targets.
Learner = Callable[[Array, Array, Array], Array]

_PENALTIES = np.array([1e-4, 1e-3, 1e-2, 0.03, 0.1, 0.3, 1, 3, 10, 100])
_MOST_LINEAR_FEATURES, _MOST_TREE_FEATURES, _MOST_FOREST_FEATURES = 1024, 48, 256
_SHARED_TREES, _SHARED_RATE = 12, 0.3


def as_targets(metric: str, answers: Array, classes: int) -> Array:
    """A column for a number, and a column of 0 and 1 for each class."""
    return answers[:, None].astype(np.float64) if metric == "r2" else np.eye(classes)[answers]


def score(metric: str, answers: Array, predictions: Array) -> float:
    """R² (0 at worst), accuracy, or the AUC of each class against the rest, averaged by the classes' sizes."""
    if metric == "r2":
        return max(float(1 - np.mean((answers - predictions[:, 0]) ** 2) / answers.var()), 0) if answers.var() else 0
    if metric == "accuracy":
        return float(np.mean(predictions.argmax(axis=1) == answers))
    areas, sizes = [], []
    for number in range(1 if predictions.shape[1] == 2 else 0, predictions.shape[1]):
        members = answers == number
        if members.any() and not members.all():
            others, own = np.sort(predictions[~members, number]), predictions[members, number]
            beaten = np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")
            areas.append(beaten.mean() / (2 * len(others)))
            sizes.append(len(own))
    return float(np.average(areas, weights=sizes)) if areas else 0.5


def chance(metric: str, answers: Array) -> float:
    """What knowing nothing of the rows scores."""
    if metric == "accuracy":
        return float(np.bincount(answers).max() / len(answers))
    return 0.5 if metric == "auc" else 0.0


def strongest(features: Array, targets: Array, count: int) -> Array:
    """The numbers of the `count` features that correlate most with a target, in their own order."""
    if features.shape[1] <= count:
        return np.arange(features.shape[1])
    centred = (targets - targets.mean(axis=0)).astype(features.dtype)
    strength = np.abs(features.T @ centred).max(axis=1) / np.maximum(features.std(axis=0), 1e-9)
    return np.sort(np.argsort(-strength, kind="stable")[:count])


def ridge_weights(features: Array, targets: Array) -> tuple[Array, float]:
    """The weights of centred features, and the penalty that generalised cross-validation chose for them."""
    rows = len(features)
    centred, targets = features - features.mean(axis=0), targets - targets.mean(axis=0)
    variances, directions = np.linalg.eigh((centred.T @ centred).astype(np.float64))
    variances, along = variances.clip(0)[:, None], directions.T @ (centred.T @ targets)
    penalties = _PENALTIES * rows * max(float(variances.mean()) / rows, 1e-9)
    explained = ((along**2).sum(axis=1)[:, None] * (variances + 2 * penalties) / (variances + penalties) ** 2).sum(
        axis=0
    )
    freedom = (variances / (variances + penalties)).sum(axis=0) + 1
    errors = ((targets**2).sum() - explained).clip(1e-9) / (1 - freedom / rows).clip(1e-3) ** 2
    penalty = float(penalties[np.where(freedom < 0.8 * rows, errors, np.inf).argmin() if rows > 2 else -1])
    return directions @ (along / (variances + penalty)), penalty


def linear(features: Array, targets: Array, others: Array) -> Array:
    kept = strongest(features, targets, _MOST_LINEAR_FEATURES)
    weights, _ = ridge_weights(features[:, kept], targets)
    predictions: Array = (others[:, kept] - features[:, kept].mean(axis=0)) @ weights + targets.mean(axis=0)
    return predictions


def boosted(features: Array, targets: Array, others: Array) -> Array:
    from sklearn.ensemble import HistGradientBoostingRegressor

    kept = strongest(features, targets, _MOST_TREE_FEATURES)
    if targets.shape[1] > 2:
        return _boosted_together(features[:, kept], targets, others[:, kept])
    model = HistGradientBoostingRegressor(
        max_iter=30, learning_rate=0.2, max_leaf_nodes=12, max_bins=63, early_stopping=False, random_state=0
    )
    # The second of two classes tells all.
    predictions = model.fit(features[:, kept], targets[:, -1]).predict(others[:, kept])[:, None]
    return np.hstack([1 - predictions, predictions]) if targets.shape[1] == 2 else np.asarray(predictions)


def _boosted_together(features: Array, targets: Array, others: Array) -> Array:
    """Each tree serves all classes, where scikit-learn's boosting would grow one for each."""
    from sklearn.tree import DecisionTreeRegressor

    residuals, predictions = targets - targets.mean(axis=0), np.tile(targets.mean(axis=0), (len(others), 1))
    for seed in range(_SHARED_TREES):
        tree = DecisionTreeRegressor(max_leaf_nodes=24, min_samples_leaf=8, max_features=0.5, random_state=seed)
        residuals -= _SHARED_RATE * tree.fit(features, residuals).predict(features)
        predictions += _SHARED_RATE * tree.predict(others)
    return predictions


def forest(features: Array, targets: Array, others: Array) -> Array:
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

    kept = strongest(features, targets, _MOST_FOREST_FEATURES)
    options = {"n_estimators": 24, "min_samples_leaf": 3, "random_state": 0}
    if targets.shape[1] == 1:
        model = ExtraTreesRegressor(max_features=min(len(kept), 24), **options).fit(features[:, kept], targets[:, 0])
        return np.asarray(model.predict(others[:, kept]))[:, None]
    model = ExtraTreesClassifier(max_features=min(len(kept), 16), **options).fit(features[:, kept], targets.argmax(1))
    predictions = np.zeros((len(others), targets.shape[1]))
    predictions[:, model.classes_] = model.predict_proba(others[:, kept])
    return predictions
