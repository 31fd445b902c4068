"""Whether the label or the target still follows from the other columns, as a small linear model sees it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...schema.blocks import Array
from ..base.baseline import Probe
from ..base.categorical import Categorical
from ..base.kind import Scalar
from ..base.profile import DatasetProfile
from ..base.table import Table
from ..evaluation.cross_validation import cross_validate, k_folds
from ..evaluation.learners import ridge_weights
from .correlations import correlation, correlation_ratio, informative_rows

MOST_ROWS = 3000
_LEAST_ROWS, _FOLDS = 30, 4
_FEATURES_SCREENED, _MOST_FEATURES, _ROWS_PER_FEATURE = 300, 32, 12
_MOST_CLASSES, _MOST_LEVELS, _MOST_FIELDS = 20, 24, 2000
# The ridge penalty, as a share of a feature's own variance.
_PENALTY = 0.05
# A stored model is of no use if the twin bears out less than this part of its strength.
_PART_IN_THE_TWIN = 0.4
#: A score from cross-validation varies as if it came from this many times fewer rows.
NOISE_OF_LEARNING = 2.5


class Strength(NamedTuple):
    """A correlation in new rows and in the recording, each with the rows that it was measured in."""

    found: float
    rows: float
    recorded: float
    recorded_rows: float
    #: The code of the class that it is about, or None for all.
    code: float | None = None


def fit(profile: DatasetProfile, real: Table, twin: Table, names: list[str]) -> Probe | None:
    """From the features among `names`. A nameless category is none, since its values cannot be told apart later."""
    outcome = str(profile.outcome)
    names = [name for name in names if profile.is_feature(name) and not _is_nameless(real, name)][:_MOST_FIELDS]
    blocks = {name: each for name in names if (each := _features(real, name)) is not None}
    rows, kind = _labelled_rows(real, outcome), real.scalar(outcome)
    classes = _classes(real.codes(outcome)[rows], profile.options.min_class_rows) if kind.unordered else []
    if not blocks or len(rows) < _LEAST_ROWS or (kind.unordered and len(classes) < 2):
        return None
    features, targets = _joined(list(blocks.values()), rows), _targets(real, outcome, classes)[rows]
    predicted = _cross_validated(features, targets)
    strength = _rounded(correlation(predicted, targets))
    probe = Probe(list(blocks), informative_rows(real.field(outcome).identities[rows]), strength, 0.0, classes=classes)
    if strength <= 0:
        return probe
    if not any(real.kinds[name].gains_from_text() for name in blocks):
        chosen, weights = _learn(features, targets)
        places = [(place, number) for place, each in enumerate(blocks.values()) for number in range(each.shape[1])]
        probe.features = [places[each] for each in chosen.tolist()]
        probe.weights = [[float(f"{weight:.2g}") for weight in each] for each in weights.tolist()]
        in_twin = _stored_strengths(probe, twin, outcome, _labelled_rows(twin, outcome))
        if in_twin and in_twin[0] >= _PART_IN_THE_TWIN * strength:
            each_class = [correlation(*pair) for pair in zip(predicted.T, targets.T, strict=True)]
            probe.strength = _rounded(min(strength, in_twin[0]))
            probe.class_strengths = [_rounded(min(pair)) for pair in zip(each_class, in_twin[1:], strict=False)]
            return probe
        probe.features, probe.weights = [], []
    size = len(rows)
    while size >= 2 * _LEAST_ROWS:
        learnt = [
            _learnt_strength(probe, table, outcome, _labelled_rows(table, outcome)[:size]) for table in (real, twin)
        ]
        probe.learnt.append((int(size * 0.85), _rounded(min(learnt))))
        size //= 2
    return probe


def fields_read(probe: Probe) -> list[str]:
    """Those of the stored features, or all if the model is learnt afresh."""
    return [probe.fields[place] for place, _ in probe.features] or probe.fields


def strengths(probe: Probe, table: Table, outcome: str, rows: Array) -> Iterator[Strength]:
    """How well the given rows bear the probe out: in all, and then class by class."""
    rows = rows[:MOST_ROWS]
    # Features are made for a whole table, and those of text are slow.
    table = table.take(slice(int(rows.max(initial=0)) + 1))
    informative = informative_rows(table.field(outcome).identities[rows])
    # More rows than a model was recorded with can only teach it more.
    if recorded := next((each for each in probe.learnt if each[0] <= len(rows)), None):
        found, part = _learnt_strength(probe, table, outcome, rows), informative / len(rows) / NOISE_OF_LEARNING
        yield Strength(found, len(rows) * part, recorded[1], recorded[0] * part)
    if stored := _stored_strengths(probe, table, outcome, rows):
        yield Strength(stored[0], informative, probe.strength, probe.rows)
        for code, found, was in zip(probe.classes, stored[1:], probe.class_strengths, strict=False):
            part = informative_rows((table.codes(outcome)[rows] == code).astype(np.intp)) / len(rows)
            yield Strength(found, len(rows) * part, was, probe.rows * part, code)


def _stored_strengths(probe: Probe, table: Table, outcome: str, rows: Array) -> list[float]:
    """In all, and for each of more than two named classes. Nothing if the features cannot be had."""
    blocks = {place: _features(table, probe.fields[place]) for place in {place for place, _ in probe.features}}
    columns = []
    for place, number in probe.features:
        if (block := blocks[place]) is None or number >= block.shape[1]:
            return []
        columns.append(block[:, number, None])
    if not columns or len(rows) < 2:
        return []
    predicted = _joined(columns, rows) @ np.array(probe.weights)
    if _is_nameless(table, outcome):
        return [correlation_ratio(predicted, table.field(outcome).identities[rows])]
    targets = _targets(table, outcome, probe.classes)[rows]
    each_class = [correlation(*pair) for pair in zip(predicted.T, targets.T, strict=True)]
    return [correlation(predicted, targets), *(each_class if len(each_class) > 2 else [])]


def _learnt_strength(probe: Probe, table: Table, outcome: str, rows: Array) -> float:
    blocks = [each for name in probe.fields if (each := _features(table, name)) is not None]
    if not blocks:
        return 1.0
    targets = _targets(table, outcome, probe.classes)[rows]
    return correlation(_cross_validated(_joined(blocks, rows), targets), targets)


def _features(table: Table, name: str) -> Array | None:
    found: Array | None = table.once(("features", name), lambda: _made_features(table, name))
    return found


def _made_features(table: Table, name: str) -> Array | None:
    """Of a number, its normal score and the size of that, so that a curve shows too."""
    kind = table.kinds[name]
    if not isinstance(kind, Scalar):
        own: Array | None = kind.features(table.field(name))
        return own
    if kind.unordered:
        return np.asarray(table.levels(name)[:, None] == np.arange(2, min(kind.scale.level_count, _MOST_LEVELS)))
    scores = table.scores(name).astype(np.float32)
    both: Array = np.stack([scores, np.abs(scores)], axis=1)
    return both


def _joined(blocks: list[Array], rows: Array) -> Array:
    return np.nan_to_num(np.concatenate([each[rows] for each in blocks], axis=1, dtype=np.float32), posinf=0, neginf=0)


def _labelled_rows(table: Table, outcome: str) -> Array:
    return np.flatnonzero(np.isfinite(table.codes(outcome)))[:MOST_ROWS]


def _targets(table: Table, outcome: str, classes: list[float]) -> Array:
    targets = table.codes(outcome)[:, None] == classes if classes else table.scores(outcome)[:, None]
    return np.asarray(targets, np.float32)


def _classes(codes: Array, min_rows: int) -> list[float]:
    values, counts = np.unique(codes, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:_MOST_CLASSES]
    return sorted(values[commonest[counts[commonest] >= min_rows]].tolist())


def _cross_validated(features: Array, targets: Array) -> Array:
    """For each row, the prediction of a model that did not see it. Shape (rows, outputs), as `targets`."""
    means = features.mean(axis=0)

    def learner(train_features: Array, train_targets: Array, test_features: Array) -> Array:
        chosen, weights = _learn(train_features, train_targets)
        return np.asarray((test_features[:, chosen] - means[chosen]) @ weights)

    return cross_validate(learner, features, targets, k_folds(len(targets), _FOLDS)).predictions


def _learn(features: Array, targets: Array) -> tuple[Array, Array]:
    """Ridge regression with forward selection, of `targets` (rows, outputs) on `features` (rows, features).

    Returns the numbers of the chosen features, and their weights, shape (chosen, outputs).
    """
    centred = features - features.mean(axis=0)
    # A feature that only a few rows have is not blown up to the size of the others.
    sizes = np.sqrt(np.einsum("ij,ij->j", centred, centred) + np.abs(centred).max(axis=0) ** 2) + 1e-9
    covariances = (centred.T @ (targets - targets.mean(axis=0)) / sizes[:, None]).astype(np.float64)
    screened = np.argsort(-(covariances**2).sum(axis=1).round(9), kind="stable")[:_FEATURES_SCREENED]
    count = min(_MOST_FEATURES, max(len(features) // _ROWS_PER_FEATURE, 1), len(screened))
    chosen = screened[_forward_selection(centred[:, screened] / sizes[screened], covariances[screened], count)]
    weights, _ = ridge_weights(centred[:, chosen] / sizes[chosen], targets, _PENALTY)
    return chosen, weights / sizes[chosen, None]


def _forward_selection(features: Array, covariances: Array, count: int) -> list[int]:
    """The `count` centred features, of shape (rows, features), that each add most to a ridge fit of those before.

    `covariances` holds their products with the targets, shape (features, outputs).
    """
    products = (features.T @ features).astype(np.float64) + _PENALTY * np.eye(features.shape[1])
    chosen: list[int] = []
    for _ in range(count):
        gains = (covariances**2).sum(axis=1) / np.maximum(products.diagonal(), _PENALTY)
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        # What the chosen feature explains is taken out of the targets and of the other features.
        along = products[:, best] / products[best, best]
        covariances = covariances - np.outer(along, covariances[best])
        products = products - np.outer(along, products[best])
    return chosen


def _is_nameless(table: Table, name: str) -> bool:
    kind = table.kinds[name]
    return isinstance(kind, Categorical) and kind.nameless


def _rounded(strength: float) -> float:
    return math.trunc(strength * 100) / 100
