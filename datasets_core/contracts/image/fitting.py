"""Fitting a `ImageModel` to real pictures. Only recording imports this."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from ...schema.blocks import Array
from ..stats.mixture_fitting import fit_mixture
from ..stats.quantile_mapping import fit_calibration
from ..stats.quantization import pack
from ..stats.values import Values, shared_range
from .model import ImageModel
from .resizing import Size, averaged, stretched
from .texture import grain_of, mixing_of
from .thumbnails import stacks

_ROWS_FOR_VALUES, _ROWS_FOR_CALIBRATION = 1024, 384
_VALUES_FOR_THE_SCALE, _ROWS_AT_ONCE = 500_000, 32


def fit_look(glances: Array, size: Size, channels: int, groups: Array | None, min_rows: int) -> ImageModel:
    some = np.concatenate(list(stacks(glances[: max(_ROWS_FOR_VALUES, 4 * min_rows)], size, channels)))
    look = ImageModel(size, [Values.fit_rows(some[:, channel], min_rows) for channel in range(channels)])
    limits = shared_range(some, min_rows)
    if limits is None or len(glances) < max(min_rows, 2):
        return look
    picks = some.ravel()[:: some.size // _VALUES_FOR_THE_SCALE | 1]
    finite = np.append(picks[np.isfinite(picks)].astype(np.float64).clip(*limits), limits)
    look.mean, look.deviation = float(f"{finite.mean():.6g}"), float(f"{finite.std():.4g}") or 1.0
    low, high = look.scaled(np.array(limits))

    def scaled_stacks() -> Iterator[Array]:
        return (look.scaled(stack).clip(low, high) for stack in stacks(glances, size, channels))

    cells, grains = [], []
    for stack in scaled_stacks():
        coarse, details = _taken_apart(stack, look.layers)
        cells.append(coarse)
        grains.append(np.hstack([np.empty((len(stack), 0)), *map(grain_of, details)]))
        look.mixings = look.mixings or list(map(mixing_of, details))
    grids = np.concatenate(cells)
    look.mixture = fit_mixture(grids.reshape(len(grids), -1), groups, min_rows)
    missed = look.cell_mixture.residuals(grids.reshape(len(grids), -1)).reshape(grids.shape)
    look.mixings = [mixing_of(missed[:_ROWS_FOR_VALUES]), *look.mixings]
    look.grain = fit_mixture(np.hstack([grain_of(missed), np.concatenate(grains)]), groups, min_rows)
    return calibrated(look, groups)


def calibrated(look: ImageModel, groups: Array | None) -> ImageModel:
    """The look, with what it takes to give its pixels the real distribution."""
    pieces = np.arange(_ROWS_FOR_CALIBRATION).reshape(-1, _ROWS_AT_ONCE)
    raw = np.concatenate([look.raw(0, rows, None if groups is None else groups[rows % len(groups)]) for rows in pieces])
    return replace(look, calibration=pack(np.array(list(map(fit_calibration, raw.swapaxes(0, 1)))), 2))


def _taken_apart(stack: Array, layers: list[Size]) -> tuple[Array, list[Array]]:
    """The stack at the first size, and what each further size adds to the one before it."""
    levels = [averaged(stack, size) for size in layers]
    return levels[0], [
        finer - stretched(coarser, size) for coarser, finer, size in zip(levels, levels[1:], layers[1:], strict=False)
    ]
