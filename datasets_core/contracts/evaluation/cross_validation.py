"""Cross-validation: ways to split rows into folds, and a learner's predictions for the held-out rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ...schema.blocks import Array

#: Takes training features (rows, features), their targets (rows, outputs) and test features (test rows, features).
#: Returns predictions, shape (test rows, outputs), and changes none of its arguments.
Learner = Callable[[Array, Array, Array], Array]


class Fold(NamedTuple):
    """The numbers of the rows to train on, and of those to test on."""

    train: Array
    test: Array


class HeldOut(NamedTuple):
    """Predictions for rows that the learner was not trained on."""

    #: In rising order, shape (tests,). A row appears once for each fold that tests it.
    rows: Array
    #: Shape (tests, outputs).
    predictions: Array


def predefined_folds(fold_numbers: Array) -> list[Fold]:
    """A fold for each value of `fold_numbers`, shape (rows,). It tests the rows with that value."""
    tested = (fold_numbers == number for number in np.unique(fold_numbers))
    return [Fold(np.flatnonzero(~is_test), np.flatnonzero(is_test)) for is_test in tested]


def k_folds(rows: int, count: int) -> list[Fold]:
    """K-fold cross-validation, with the rows dealt to the folds in turn."""
    return predefined_folds(np.arange(rows) % count)


def training_windows(rows: int, train_rows: int, count: int) -> list[Fold]:
    """Folds that each train on another run of `train_rows` rows, and test on all the others.

    A twin has rows to spare. These folds score it precisely, with as many training rows as a real fold has.
    """
    orders = (np.roll(np.arange(rows), -(number * rows // count)) for number in range(count))
    return [Fold(order[:train_rows], order[train_rows:]) for order in orders]


def cross_validate(
    learner: Learner, features: Array, targets: Array, folds: Iterable[Fold], further: Array | None = None
) -> HeldOut:
    """Train `learner` on each fold's training rows, and predict its test rows.

    If the folds test each row once, as `k_folds` do, the predictions are in the order of the rows.

    Args:
        features: Shape (rows, features). It may be a sparse matrix, if the learner takes one.
        targets: Shape (rows, outputs).
        further: Features of other rows to test on, which the folds number on from the last of `features`.
    """
    rows, predictions = [], []
    for train, test in folds:
        rows.append(test)
        tested = _rows(features, test) if further is None else _rows_of_both(features, further, test)
        predictions.append(learner(_rows(features, train), targets[train], tested))
        del tested
    order = np.argsort(np.concatenate(rows), kind="stable")
    return HeldOut(np.concatenate(rows)[order], np.concatenate(predictions)[order])


def _rows(features: Array, rows: Array) -> Array:
    """`features[rows]`, and no copy if they are a run."""
    is_a_run = len(rows) and (np.diff(rows) == 1).all()
    return features[rows[0] : rows[-1] + 1] if is_a_run else features[rows]


def _rows_of_both(first: Array, second: Array, rows: Array) -> Array:
    """`np.concatenate([first, second])[rows]`, without a copy of all."""
    taken: Array = first[np.minimum(rows, len(first) - 1)].astype(np.result_type(first, second), copy=False)
    taken[rows >= len(first)] = second[rows[rows >= len(first)] - len(first)]
    return taken
