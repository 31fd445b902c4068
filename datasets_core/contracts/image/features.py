"""Numbers that describe one picture: some for a check to compare, and more for a quick model to learn from."""

from __future__ import annotations

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from .resizing import Size, averaged
from .texture import grain_of

# Keeps the ratios of a blank picture finite. Cells are in units of the pixels' deviation.
_TINY = 1e-3
# Between neighbouring cells of any real picture.
_LEAST_CORRELATION = 0.2
_MOST_CELLS_TO_LEARN_FROM = 256
# The grain's logarithms vary less than cells do, and a few of them have to be heard beside hundreds of those.
_GRAIN_WEIGHT = 3
# The gaps that a model learns to fill in all pictures together, and how many cells away it may look.
_GAPS, _REACH = 8000, 2


def traits_of(cells: Array) -> dict[str, Array]:
    """From a stack of scaled cells. They are chosen so that each usual fault of a loader moves one of them."""
    grey = cells.mean(axis=1)
    height, width = grey.shape[1:]
    traits = {"brightness": grey.mean(axis=(1, 2)), "contrast": contrast_of(cells)}
    means = cells.mean(axis=(2, 3))
    for first, second in ((0, 2), (0, 1), (1, 2)) if cells.shape[1] >= 3 else ():
        traits[f"balance of channels {first} and {second}"] = means[:, first] - means[:, second]
    if min(height, width) >= 4:
        down, across = (np.abs(np.diff(grey, axis=axis)).mean(axis=(1, 2)) for axis in (1, 2))
        traits["direction of edges"] = (down - across) / (down + across + _TINY)
        traits["balance of top and bottom"] = _halves(grey.mean(axis=2))
        traits["balance of left and right"] = _halves(grey.mean(axis=1))
    return {title: values.astype(np.float64).round(3) for title, values in traits.items()}


def contrast_of(cells: Array) -> Array:
    """The deviation within a channel, which is 0 in a picture of any one colour."""
    contrast: Array = cells.std(axis=(2, 3)).mean(axis=1)
    return contrast


def is_noise(cells: Array) -> bool:
    centred = cells - cells.mean(axis=(2, 3), keepdims=True)
    return bool(np.sum(centred[..., 1:] * centred[..., :-1]) < _LEAST_CORRELATION * np.sum(centred**2))


def features_of(stack: Array) -> Array:
    """From a scaled stack: a coarse grid, and the grain at every size, which is what a convolution sees first."""
    features = [averaged(stack, learning_grid(*stack.shape[1:])).reshape(len(stack), -1)]
    while min(stack.shape[2:]) >= 4:
        features.append(_GRAIN_WEIGHT * grain_of(stack)[:, 1:])
        stack = averaged(stack, (stack.shape[2] // 2, stack.shape[3] // 2))
    return np.concatenate(features, axis=1, dtype=np.float32)


def learning_grid(channels: int, height: int, width: int) -> Size:
    side = int((_MOST_CELLS_TO_LEARN_FROM / channels) ** 0.5)
    return min(height, side), min(width, side)


def gaps_to_fill(cells: Array) -> tuple[Array, Array, Array] | None:
    """Some cells' surroundings, their own brightness, and their rows. None if the pictures are too small or blank."""
    grey = cells.mean(axis=1)
    count, height, width = grey.shape
    if min(height, width) <= 2 * _REACH or not grey.std() > _TINY:
        return None
    rows = np.arange(count).repeat(max(_GAPS // count, 1))
    places = hashing.unit(0, np.arange(len(rows)), 2) * [height - 2 * _REACH, width - 2 * _REACH] + _REACH
    down, across = places.astype(np.intp).T
    steps = [(one, other) for one in (-_REACH, 0, _REACH) for other in (-_REACH, 0, _REACH) if one or other]
    around = np.stack([grey[rows, down + one, across + other] for one, other in steps], axis=1)
    return around, grey[rows, down, across], rows


def _halves(lines: Array) -> Array:
    half = lines.shape[1] // 2
    difference: Array = lines[:, :half].mean(axis=1) - lines[:, -half:].mean(axis=1)
    return difference
