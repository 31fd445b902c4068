"""Numbers that describe each image: summaries for a check to compare, and features for a quick model.

`cells` is a coarse, standardised stack of shape (rows, channels, height, width).
"""

from __future__ import annotations

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from .resizing import Size, averaged
from .texture import texture_of

# Keeps the ratios of a blank image finite. Cells are in units of the pixels' deviation.
_TINY = 1e-3
# Neighbouring cells of any real image correlate at least this much.
_LEAST_CORRELATION = 0.2
_MOST_CELLS_TO_LEARN_FROM = 256
_ROWS_AT_ONCE, _ROWS_FOR_NOISE = 256, 2000
# The few texture features vary less than the hundreds of cells do, and would count for nothing without a weight.
_TEXTURE_WEIGHT = 3
# The cells that a model learns to inpaint, in all images together, and how many cells away it may look.
_INPAINTED_CELLS, _REACH = 8000, 2


def summaries_of(cells: Array) -> dict[str, Array]:
    """Named summaries, each of shape (rows,), chosen so that every usual fault of a loader moves one of them."""
    grey = cells.mean(axis=1)
    height, width = grey.shape[1:]
    traits = {"brightness": grey.mean(axis=(1, 2)), "contrast": contrast_of(cells)}
    means = cells.mean(axis=(2, 3))
    for first, second in ((0, 2), (0, 1), (1, 2)) if cells.shape[1] >= 3 else ():
        traits[f"balance of channels {first} and {second}"] = means[:, first] - means[:, second]
    if min(height, width) >= 4:
        down, across = (np.abs(np.diff(grey, axis=axis)).mean(axis=(1, 2)) for axis in (1, 2))
        traits["direction of edges"] = (down - across) / (down + across + _TINY)
        traits["balance of top and bottom"] = _difference_of_halves(grey.mean(axis=2))
        traits["balance of left and right"] = _difference_of_halves(grey.mean(axis=1))
    return {title: values.astype(np.float64).round(3) for title, values in traits.items()}


def contrast_of(cells: Array) -> Array:
    """The mean standard deviation within a channel, shape (rows,). It is 0 for an image of one colour."""
    pieces = np.split(cells, range(_ROWS_AT_ONCE, len(cells), _ROWS_AT_ONCE))
    return np.concatenate([each.std(axis=(2, 3)).mean(axis=1) for each in pieces])


def is_noise(cells: Array) -> bool:
    """Whether horizontal neighbours are nearly uncorrelated, over the first rows together."""
    cells = cells[:_ROWS_FOR_NOISE]
    centred = cells - cells.mean(axis=(2, 3), keepdims=True)
    return bool(np.sum(centred[..., 1:] * centred[..., :-1]) < _LEAST_CORRELATION * np.sum(centred**2))


def features_of(stack: Array) -> Array:
    """Features of a standardised stack, shape (rows, features): a coarse grid, and the texture at each scale."""
    features = [averaged(stack, learning_grid(*stack.shape[1:])).reshape(len(stack), -1)]
    while min(stack.shape[2:]) >= 4:
        features.append(_TEXTURE_WEIGHT * texture_of(stack)[:, 1:])
        stack = averaged(stack, (stack.shape[2] // 2, stack.shape[3] // 2))
    return np.concatenate(features, axis=1, dtype=np.float32)


def learning_grid(channels: int, height: int, width: int) -> Size:
    """The height and width of the coarse grid in `features_of`."""
    side = int((_MOST_CELLS_TO_LEARN_FROM / channels) ** 0.5)
    return min(height, side), min(width, side)


def inpainting_examples(cells: Array) -> tuple[Array, Array, Array] | None:
    """Examples for predicting a cell's brightness from eight cells around it.

    Returns the features (examples, 8), the answers (examples,) and the row of each example (examples,), or None if the
    images are too small or blank.
    """
    grey = cells.mean(axis=1)
    count, height, width = grey.shape
    if min(height, width) <= 2 * _REACH or not grey.std() > _TINY:
        return None
    rows = np.arange(count).repeat(max(_INPAINTED_CELLS // count, 1))
    places = hashing.unit(0, np.arange(len(rows)), 2) * [height - 2 * _REACH, width - 2 * _REACH] + _REACH
    down, across = places.astype(np.intp).T
    steps = [(one, other) for one in (-_REACH, 0, _REACH) for other in (-_REACH, 0, _REACH) if one or other]
    around = np.stack([grey[rows, down + one, across + other] for one, other in steps], axis=1)
    return around, grey[rows, down, across], rows


def _difference_of_halves(lines: Array) -> Array:
    """For `lines` of shape (rows, length): the mean of the first half less that of the second."""
    half = lines.shape[1] // 2
    difference: Array = lines[:, :half].mean(axis=1) - lines[:, -half:].mean(axis=1)
    return difference
