"""Fitting an `ImageModel` to real images. Only recording imports this."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from ...schema.blocks import Array
from ..stats.counting import bounded_rows
from ..stats.mixture_fitting import fit_mixture
from ..stats.quantile_mapping import fit_calibration
from ..stats.quantization import pack
from ..stats.values import Values, shared_range
from .model import ImageModel
from .resizing import Size, averaged, upsample
from .texture import channel_mixing, texture_of
from .thumbnails import stacks

_ROWS_FOR_VALUES, _ROWS_FOR_CALIBRATION, _ROWS_FOR_MIXING = 1024, 384, 128
_VALUES_FOR_THE_SCALE, _ROWS_AT_ONCE = 500_000, 32
# The pixels' values in all classes together, and for each class the rows and the multiples of the privacy threshold.
_VALUES_FOR_TEXTURE, _LEAST_ROWS_FOR_TEXTURE, _LEAST_GROUPS_FOR_TEXTURE = 30_000_000, 200, 12


def fit_image_model(
    thumbnails: Array,
    cells_of: Callable[[ImageModel], Array],
    size: Size,
    channels: int,
    groups: Array | None,
    min_rows: int,
) -> ImageModel:
    """`thumbnails` is an object array of `Thumbnail`, and `groups` holds their classes. Both have shape (rows,).

    `cells_of` gives a new array with the `ImageModel.cells` of the same rows.
    """
    some = np.concatenate(list(stacks(thumbnails[: max(_ROWS_FOR_VALUES, 4 * min_rows)], size, channels)))
    model = ImageModel(size, [Values.fit_rows(some[:, channel], min_rows) for channel in range(channels)])
    limits = shared_range(some, min_rows)
    if limits is None or len(thumbnails) < max(min_rows, 2):
        return model
    # An odd stride, so that the picks do not all fall in the same columns of pixels.
    picks = some.ravel()[:: some.size // _VALUES_FOR_THE_SCALE | 1]
    finite = np.append(picks[np.isfinite(picks)].astype(np.float64).clip(*limits), limits)
    model.mean, model.deviation = float(f"{finite.mean():.6g}"), float(f"{finite.std():.4g}") or 1.0
    low, high = model.scaled(np.array(limits))

    rows = _rows_for_texture(len(thumbnails), channels * math.prod(size), groups, min_rows)
    cells, textures = [], []
    first_details: list[list[Array]] = []
    for stack in stacks(thumbnails[rows], size, channels):
        coarse, details = _laplacian_pyramid(model.scaled(stack).clip(low, high), model.layers)
        cells.append(coarse)
        textures.append(np.hstack([np.empty((len(stack), 0)), *map(texture_of, details)]))
        if sum(map(len, cells[:-1])) < _ROWS_FOR_MIXING:
            first_details.append(details)
    grids = cells_of(model)
    grids.clip(low, high, out=grids)
    grids[rows] = np.concatenate(cells)
    model.mixture = fit_mixture(grids.reshape(len(grids), -1), groups, min_rows)
    residuals = model.cell_mixture.residuals(grids[rows].reshape(len(rows), -1)).reshape(len(rows), *grids.shape[1:])
    layers = [residuals[:_ROWS_FOR_VALUES], *map(np.concatenate, zip(*first_details, strict=True))]
    model.mixings = list(map(channel_mixing, layers))
    texture = np.hstack([texture_of(residuals), np.concatenate(textures)])
    model.texture = fit_mixture(texture, None if groups is None else groups[rows], min_rows)
    return calibrated(model, groups)


def _rows_for_texture(count: int, values_per_row: int, groups: Array | None, min_rows: int) -> Array:
    """The first rows of each class. A texture is a few numbers, but finding them takes many passes over the pixels."""
    classes = np.zeros(count, np.intp) if groups is None else np.unique(groups, return_inverse=True)[1]
    affordable = _VALUES_FOR_TEXTURE // values_per_row // (int(classes.max()) + 1)
    return bounded_rows(classes, max(affordable, _LEAST_GROUPS_FOR_TEXTURE * min_rows, _LEAST_ROWS_FOR_TEXTURE))


def calibrated(model: ImageModel, groups: Array | None) -> ImageModel:
    """The model with a fresh `calibration`, which every change to its mixtures needs."""
    pieces = np.arange(_ROWS_FOR_CALIBRATION).reshape(-1, _ROWS_AT_ONCE)
    labels = None if groups is None else np.resize(groups, _ROWS_FOR_CALIBRATION)
    raw = np.concatenate([model.raw(0, rows, None if labels is None else labels[rows]) for rows in pieces])
    quantiles = [fit_calibration(channel) for channel in raw.swapaxes(0, 1)]
    return replace(model, calibration=pack(np.array(quantiles), 2))


def _laplacian_pyramid(stack: Array, layers: list[Size]) -> tuple[Array, list[Array]]:
    """The stack at the first of `layers`, and what each further size adds to the one before it."""
    levels = [averaged(stack, size) for size in layers]
    details = [
        finer - upsample(coarser, size) for (coarser, finer), size in zip(pairwise(levels), layers[1:], strict=True)
    ]
    return levels[0], details
