"""Calibrating a `BigramModel`, until its classes are as hard to tell apart as the real ones."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec.structs import replace

from ...schema.blocks import Array
from ..base.recording import Recording
from ..evaluation.calibration import CrossValidator, Knob, calibrate
from .bigram_model import MAX_CLASS_CONTRAST, MOST_GROUPS, BigramModel, DrawnSymbols
from .ragged import Ragged

_LEAST_ROWS, _MOST_ROWS, _MOST_WORDS, _TWIN_TEST_ROWS = 60, 3000, 250_000, 1500
# The knob is the square root of the sharpness, so that bisection takes finer steps near the fitted value of 1.
_ROOT_OF_CLASS_CONTRAST = Knob(start=1.0, hardest=0.0, easiest=MAX_CLASS_CONTRAST**0.5)
_BISECTIONS, _PRECISION = 5, 0.005
# Beyond this many classes, one exact solution is quicker than an iterative one for each.
_CLASSES_SOLVED_APART = 24


def with_real_difficulty(
    model: BigramModel, words: Ragged, recording: Recording, spell: Callable[[DrawnSymbols], Array]
) -> BigramModel:
    """The model with the sharpness at which ridge regression on TF-IDF scores on its rows as on the real ones.

    Args:
        words: The words of the sample's first rows. Only the recording's tuning rows among them are used.
        spell: For drawn words, values that are equal where the twin's words would be.
    """
    if recording.groups is None:
        return model
    usable = (recording.tuning & (recording.groups >= 0))[: len(words)] & (words.lengths > 0)
    rows = np.flatnonzero(usable)[:_MOST_ROWS]
    rows = rows[words.lengths[rows].cumsum() <= _MOST_WORDS]
    if len(rows) < _LEAST_ROWS or len(model.groups) < 2:
        return model
    groups, lengths = recording.groups[rows], words.lengths[rows]
    answers = np.unique(groups, return_inverse=True)[1].clip(0, MOST_GROUPS)
    # Accuracy alone would be blind where one class has nearly all rows.
    metric, second = ("accuracy", "auc") if recording.choice.target is None else ("r2", None)
    validator = CrossValidator(metric, int(answers.max()) + 1, len(rows), [_ridge], second_metric=second, twin_folds=1)
    trial = validator.trial_rows(min(_TWIN_TEST_ROWS, 4 * len(rows)))

    def model_at(setting: float) -> BigramModel:
        return replace(model, class_contrast=round(setting**2, 3))

    def twin_score(setting: float) -> float:
        drawn = model_at(setting).draw(0, np.arange(len(trial)), lengths[trial], groups[trial])
        return float(validator.twin_scores(_tf_idf(drawn.symbols.with_items(spell(drawn))), answers[trial])[0])

    real_score = validator.real_scores(_tf_idf(words.take(rows)), answers)[0]
    return model_at(calibrate(_ROOT_OF_CLASS_CONTRAST, twin_score, real_score, steps=_BISECTIONS, precision=_PRECISION))


def _tf_idf(words: Ragged) -> Any:
    """A sparse matrix of shape (rows, different words)."""
    from scipy.sparse import csr_matrix
    from sklearn.feature_extraction.text import TfidfTransformer

    columns = np.unique(words.items, return_inverse=True)[1]
    counts = csr_matrix((np.ones(len(columns)), (words.rows, columns)))
    return TfidfTransformer(sublinear_tf=True).fit_transform(counts)


def _ridge(features: Array, targets: Array, test_features: Array) -> Array:
    """A `Learner` for sparse features."""
    from sklearn.linear_model import Ridge

    solver = "sparse_cg" if targets.shape[1] <= _CLASSES_SOLVED_APART else "cholesky"
    mean = targets.mean(axis=0)
    model = Ridge(solver=solver, tol=1e-3, fit_intercept=False).fit(features, targets - mean)
    predictions: Array = model.predict(test_features).reshape(-1, len(mean)) + mean
    return predictions
