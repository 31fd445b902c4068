"""Gradient boosting of trees that ask the same questions of every row, which a contract can store in a few bytes."""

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
# Every fifth row only tells when to stop.
_HOLD_OUT = 5

#: From predictions, with a row for each output: the residuals, the loss's curvature, and the loss of each row.
Loss = Callable[[Array], tuple[Array, Array, Array]]


class Trees(NamedTuple):
    questions: list[tuple[int, int]]
    #: A row for each output, over the leaves of all trees.
    leaves: Array


def boost(inputs: Array, start: Array, loss: Loss, min_rows: int, entities: Array | None) -> Trees:
    """Trees that improve on the predictions `start`. `inputs` holds a row of whole numbers for each input."""
    predictions, held_out = start.copy(), np.arange(start.shape[1]) % _HOLD_OUT == 0
    fitted = np.flatnonzero(~held_out)
    residuals, curvature, losses = loss(predictions)
    useful = _most_useful(inputs, residuals)
    edges = np.rint(np.quantile(inputs[useful], np.arange(1, _BINS) / _BINS, axis=1, method="lower")).T
    bins = np.array([np.searchsorted(each, row) for each, row in zip(edges, inputs[useful], strict=True)])
    fitted_bins, gains = bins[:, fitted], np.full(len(useful), np.inf)
    questions, places, history = [], [], [losses[held_out].mean()]
    # What a tree must save to be worth its bytes, as a share of the loss of knowing nothing.
    price = _LEAST_GAIN * loss(np.broadcast_to(start.mean(axis=1, keepdims=True), start.shape))[2].mean()
    while len(history) <= _MOST_TREES and len(history) - np.argmin(history) <= _PATIENCE:
        # The inputs that promised most when last tried, and a few at random.
        luck = hashing.unit(len(history), np.arange(len(useful)), 1)[:, 0] < 0.2 * _INPUTS_PER_TREE / len(useful)
        tried = np.argsort(-np.where(luck, np.inf, gains), kind="stable")[:_INPUTS_PER_TREE]
        # The outputs take turns to choose the questions.
        residual, cells = residuals[len(history) % len(start), fitted], np.zeros(start.shape[1], np.intp)
        gains[tried] = 0
        for level in range(DEPTH):
            found = _gains(fitted_bins[tried], cells[fitted], residual, 2**level)
            gains[tried] = np.maximum(gains[tried], found.max(axis=1))
            choice, edge = np.unravel_index(found.argmax(), found.shape)
            questions.append((int(useful[tried[choice]]), int(edges[tried[choice], edge])))
            cells += (bins[tried[choice]] > edge) << level
        places.append(cells)
        large = count_entities(cells[fitted], None if entities is None else entities[fitted], 2**DEPTH) >= min_rows
        predictions += _leaves(cells[fitted], residuals[:, fitted], curvature[:, fitted], large)[:, cells]
        residuals, curvature, losses = loss(predictions)
        history.append(losses[held_out].mean() + price * len(history))
    # With the trees and their number settled, the rows that were held out teach the leaves too.
    count, predictions, leaves = int(np.argmin(history)), start.copy(), [np.empty((len(start), 0))]
    for cells in places[:count]:
        leaves.append(_leaves(cells, *loss(predictions)[:2], count_entities(cells, entities, 2**DEPTH) >= min_rows))
        predictions += leaves[-1][:, cells]
    return Trees(questions[: count * DEPTH], np.concatenate(leaves, axis=1))


def _leaves(cells: Array, residuals: Array, curvature: Array, large: Array) -> Array:
    """Each leaf's correction, shape (outputs, leaves). It is 0 for a leaf that is not `large`."""
    weights = _by_leaf(cells, curvature) + _SHRINKAGE * curvature.mean() + 1e-9
    values: Array = _LEARNING_RATE * _by_leaf(cells, residuals) / weights
    values[:, ~large] = 0
    return values


def _by_leaf(cells: Array, values: Array) -> Array:
    return np.array([np.bincount(cells, row, 2**DEPTH) for row in values])


def _gains(bins: Array, cells: Array, residual: Array, leaves: int) -> Array:
    """For each input and edge, the squared error that splitting every leaf there would remove."""
    slots = (bins + (np.arange(len(bins))[:, None] * leaves + cells) * _BINS).ravel()
    shape = (len(bins), leaves, _BINS)
    counts = np.bincount(slots, minlength=np.prod(shape)).reshape(shape).cumsum(axis=2)
    sums = np.bincount(slots, np.tile(residual, len(bins)), np.prod(shape)).reshape(shape).cumsum(axis=2)
    below = sums**2 / (counts + _SHRINKAGE)
    above = (sums[..., -1:] - sums) ** 2 / (counts[..., -1:] - counts + _SHRINKAGE)
    gains: Array = (below + above - below[..., -1:]).sum(axis=1)[:, :-1]
    return gains


def _most_useful(inputs: Array, residuals: Array) -> Array:
    """The inputs that vary. Of many, those whose value or size goes most with the residuals or with their size."""
    varying = np.flatnonzero(np.ptp(inputs, axis=1) > 0)
    if len(varying) <= _MOST_INPUTS:
        return varying if len(varying) else np.zeros(1, np.intp)
    targets = _standard(np.concatenate([residuals, np.abs(residuals)]))
    values = _standard(inputs[varying])
    strength = np.maximum(*(np.abs(each @ targets.T).max(axis=1) for each in (values, _standard(np.abs(values)))))
    useful: Array = varying[np.argsort(-strength, kind="stable")[:_MOST_INPUTS]]
    return useful


def _standard(rows: Array) -> Array:
    centred = rows.astype(np.float32) - rows.mean(axis=1, keepdims=True).astype(np.float32)
    standard: Array = centred / np.maximum(centred.std(axis=1, keepdims=True), 1e-9)
    return standard
