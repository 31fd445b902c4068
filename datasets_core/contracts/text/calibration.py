"""Calibrating a `BigramModel`, until its classes are as hard to tell apart as the real ones."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from ...schema.blocks import Array
from ..evaluation import learners
from .bigram_model import (
    MOST_GROUPS,
    MOST_SHARPNESS,
    BigramModel,
    Drawn,
)
from .ragged import Ragged

if TYPE_CHECKING:
    from ..base.recording import Recording

_LEAST_ROWS_TO_TUNE, _MOST_ROWS_TO_TUNE, _MOST_ITEMS_TO_TUNE, _TWIN_TEST_ROWS = 60, 3000, 250_000, 1500
_FOLDS, _HALVINGS, _NEAR_ENOUGH = 5, 6, 0.005
# Beyond this many classes, one exact solution is quicker than an iterative one for each.
_CLASSES_SOLVED_APART = 24


def tuned(chain: BigramModel, words: Ragged, recording: Recording, spell: Callable[[Drawn], Array]) -> BigramModel:
    """With the sharpness at which a linear model scores on drawn rows what it does on the tuning rows of `words`.

    `words` holds the sample's first rows. `spell` gives values that are equal where the twin's words would be.
    """
    if recording.groups is None:
        return chain
    usable = (recording.tuning & (recording.groups >= 0))[: len(words)] & (words.lengths > 0)
    rows = np.flatnonzero(usable)[:_MOST_ROWS_TO_TUNE]
    rows = rows[words.lengths[rows].cumsum() <= _MOST_ITEMS_TO_TUNE]
    if len(rows) < _LEAST_ROWS_TO_TUNE or len(chain.groups) < 2:
        return chain
    groups, is_number = recording.groups[rows], recording.choice.target is not None
    folds = np.arange(len(rows)) % _FOLDS
    wanted = _score(words.take(rows), groups, [folds == fold for fold in range(_FOLDS)], is_number)
    # As many rows to learn from as a fold has, and more to be scored on.
    training = np.flatnonzero(folds != 0)
    like = np.concatenate([training, np.arange(min(_TWIN_TEST_ROWS, 4 * len(rows))) % len(rows)])
    numbers = np.arange(len(like))
    low, high, sharpness, tried = 0.0, MOST_SHARPNESS, 1.0, []
    for _ in range(_HALVINGS):
        drawn = replace(chain, sharpness=sharpness).draw(0, numbers, words.lengths[rows][like], groups[like])
        gap = _score(drawn.symbols.holding(spell(drawn)), groups[like], [numbers >= len(training)], is_number) - wanted
        tried.append((abs(gap), sharpness))
        if abs(gap) < _NEAR_ENOUGH:
            break
        low, high = (low, sharpness) if gap > 0 else (sharpness, high)
        sharpness = round(min((low + high) / 2, 1.5 * sharpness), 3)
    return replace(chain, sharpness=min(tried)[1])


def _score(words: Ragged, groups: Array, tests: list[Array], is_number: bool) -> float:
    """Of ridge regression on TF-IDF. Accuracy alone would be blind where one class has nearly all rows."""
    from scipy.sparse import csr_matrix
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.linear_model import Ridge

    columns = np.unique(words.items, return_inverse=True)[1]
    features = TfidfTransformer(sublinear_tf=True).fit_transform(
        csr_matrix((np.ones(len(columns)), (words.rows, columns)))
    )
    classes, answers = np.unique(groups, return_inverse=True)
    answers = answers if is_number else answers.clip(0, MOST_GROUPS)
    targets = learners.as_targets("r2" if is_number else "auc", answers, int(answers.max()) + 1)
    solver = "sparse_cg" if len(classes) <= _CLASSES_SOLVED_APART else "cholesky"
    predictions = np.zeros(targets.shape)
    for test in tests:
        model = Ridge(solver=solver, tol=1e-3, fit_intercept=False)
        mean = targets[~test].mean(axis=0)
        found = model.fit(features[~test], targets[~test] - mean).predict(features[test])
        predictions[test] = found.reshape(-1, len(mean)) + mean
    scored, metrics = np.any(tests, axis=0), ["r2"] if is_number else ["accuracy", "auc"]
    return float(np.mean([learners.score(metric, answers[scored], predictions[scored]) for metric in metrics]))
