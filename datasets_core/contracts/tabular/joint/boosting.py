"""Gradient boosting of oblivious trees. These have one split for each level, so a contract stores them in few bytes."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ....randomness import hashing
from ....schema.blocks import Array
from ...stats.counting import count_entities
from .outcome import DEPTH

_MOST_TREES, _PATIENCE, _LEARNING_RATE = 100, 10, 0.2
_LEAST_GAIN = 1e-4
_BINS, _MOST_INPUTS, _INPUTS_PER_TREE = 24, 96, 20
# A leaf's value is that of its rows and of this many more that need no correction.
_SHRINKAGE = 5
# Every fifth row is held out for early stopping.
_HOLD_OUT = 5

#: From predictions, shape (outputs, rows): the negative gradient and the Hessian's diagonal alike, and each row's loss.
Loss = Callable[[Array], tuple[Array, Array, Array]]


class ObliviousTrees(NamedTuple):
    #: For each tree and level, an input and its threshold.
    splits: list[tuple[int, int]]
    #: Shape (outputs, leaves of all trees).
    leaves: Array


def boost(inputs: Array, start: Array, loss: Loss, min_rows: int, entities: Array | None) -> ObliviousTrees:
    """Trees that improve on the predictions `start`, shape (outputs, rows).

    `inputs` holds whole numbers, shape (inputs, rows). A leaf of fewer than `min_rows` entities predicts 0.
    """
    predictions, held_out = start.copy(), np.arange(start.shape[1]) % _HOLD_OUT == 0
    fitted = np.flatnonzero(~held_out)
    residuals, hessian, losses = loss(predictions)
    useful = _screen_inputs(inputs, residuals)
    edges = np.rint(np.quantile(inputs[useful], np.arange(1, _BINS) / _BINS, axis=1, method="lower")).T
    bins = np.array([np.searchsorted(each, row) for each, row in zip(edges, inputs[useful], strict=True)])
    fitted_bins, gains = bins[:, fitted], np.full(len(useful), np.inf)
    splits, places, history = [], [], [losses[held_out].mean()]
    # What a tree must save to be worth its bytes, as a share of the loss of knowing nothing.
    penalty = _LEAST_GAIN * loss(np.broadcast_to(start.mean(axis=1, keepdims=True), start.shape))[2].mean()
    while len(history) <= _MOST_TREES and len(history) - np.argmin(history) <= _PATIENCE:
        # The inputs that promised most when last tried, and a few at random.
        is_explored = hashing.unit(len(history), np.arange(len(useful)), 1)[:, 0] < 0.2 * _INPUTS_PER_TREE / len(useful)
        tried = np.argsort(-np.where(is_explored, np.inf, gains), kind="stable")[:_INPUTS_PER_TREE]
        # The outputs take turns to choose the splits.
        residual, leaf_of_row = residuals[len(history) % len(start), fitted], np.zeros(start.shape[1], np.intp)
        gains[tried] = 0
        for level in range(DEPTH):
            found = _split_gains(fitted_bins[tried], leaf_of_row[fitted], residual, 2**level)
            gains[tried] = np.maximum(gains[tried], found.max(axis=1))
            choice, edge = np.unravel_index(found.argmax(), found.shape)
            splits.append((int(useful[tried[choice]]), int(edges[tried[choice], edge])))
            leaf_of_row += (bins[tried[choice]] > edge) << level
        places.append(leaf_of_row)
        large = (
            count_entities(leaf_of_row[fitted], None if entities is None else entities[fitted], 2**DEPTH) >= min_rows
        )
        predictions += _newton_step(leaf_of_row[fitted], residuals[:, fitted], hessian[:, fitted], large)[
            :, leaf_of_row
        ]
        residuals, hessian, losses = loss(predictions)
        history.append(losses[held_out].mean() + penalty * len(history))
    # With the trees and their number settled, the rows that were held out teach the leaves too.
    count, predictions, leaves = int(np.argmin(history)), start.copy(), [np.empty((len(start), 0))]
    for leaf_of_row in places[:count]:
        leaves.append(
            _newton_step(
                leaf_of_row, *loss(predictions)[:2], count_entities(leaf_of_row, entities, 2**DEPTH) >= min_rows
            )
        )
        predictions += leaves[-1][:, leaf_of_row]
    return ObliviousTrees(splits[: count * DEPTH], np.concatenate(leaves, axis=1))


def _newton_step(leaf_of_row: Array, residuals: Array, hessian: Array, large: Array) -> Array:
    """Each leaf's correction, shape (outputs, leaves). It is 0 for a leaf that is not `large`."""
    weights = _by_leaf(leaf_of_row, hessian) + _SHRINKAGE * hessian.mean() + 1e-9
    values: Array = _LEARNING_RATE * _by_leaf(leaf_of_row, residuals) / weights
    values[:, ~large] = 0
    return values


def _by_leaf(leaf_of_row: Array, values: Array) -> Array:
    return np.array([np.bincount(leaf_of_row, row, 2**DEPTH) for row in values])


def _split_gains(bins: Array, leaf_of_row: Array, residual: Array, leaves: int) -> Array:
    """The squared error that splitting all `leaves` at an edge would remove, shape (inputs, edges).

    `bins` has shape (inputs, rows), and `leaf_of_row` and `residual` have shape (rows,).
    """
    slots = (bins + (np.arange(len(bins))[:, None] * leaves + leaf_of_row) * _BINS).ravel()
    shape = (len(bins), leaves, _BINS)
    counts = np.bincount(slots, minlength=np.prod(shape)).reshape(shape).cumsum(axis=2)
    sums = np.bincount(slots, np.tile(residual, len(bins)), np.prod(shape)).reshape(shape).cumsum(axis=2)
    below = sums**2 / (counts + _SHRINKAGE)
    above = (sums[..., -1:] - sums) ** 2 / (counts[..., -1:] - counts + _SHRINKAGE)
    gains: Array = (below + above - below[..., -1:]).sum(axis=1)[:, :-1]
    return gains


def _screen_inputs(inputs: Array, residuals: Array) -> Array:
    """The indices of the inputs that vary. Of many, those that correlate most with the residuals, in value or size."""
    varying = np.flatnonzero(np.ptp(inputs, axis=1) > 0)
    if len(varying) <= _MOST_INPUTS:
        return varying if len(varying) else np.zeros(1, np.intp)
    targets = _standardised(np.concatenate([residuals, np.abs(residuals)]))
    values = _standardised(inputs[varying])
    strength = np.maximum(*(np.abs(each @ targets.T).max(axis=1) for each in (values, _standardised(np.abs(values)))))
    useful: Array = varying[np.argsort(-strength, kind="stable")[:_MOST_INPUTS]]
    return useful


def _standardised(rows: Array) -> Array:
    centred = rows.astype(np.float32) - rows.mean(axis=1, keepdims=True).astype(np.float32)
    standard: Array = centred / np.maximum(centred.std(axis=1, keepdims=True), 1e-9)
    return standard
