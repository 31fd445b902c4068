"""Fitting an `ObjectAppearance` to real images. Only recording imports this."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np

from ...schema.blocks import Array
from ..stats.quantization import pack
from .appearance import MOST_PALETTES, SCORES, SPACINGS, ObjectAppearance
from .random_fields import autocorrelation
from .scene import ZONES, Scene

# Palettes times channels. It bounds the size of the file.
_MOST_PALETTE_CHANNELS = 192
_LAGS = (1, 2, 4, 8, 16, 32)
# Fewer cells, or pairs of cells, than this tell little but chance.
_LEAST_CELLS = 100
# A value is ranked among this many evenly spaced quantiles, which is far quicker than sorting all cells.
_RANKS = 512


class _Cells(NamedTuple):
    """The cells of all images, one after another."""

    colours: Array
    zones: Array
    images: Array


def fit_appearance(batches: list[tuple[Array, Scene]], classes: int, min_rows: int) -> ObjectAppearance | None:
    """From batches of pixels (rows, height, width, channels) and their scenes. `classes` counts the background too.

    Returns None if fewer than `min_rows` images show an object, or the background.
    """
    channels, scenes = batches[0][0].shape[3], [scene for _, scene in batches]
    rows = [row for scene in scenes for row in scene.classes]
    present = np.array([np.bincount(row.ravel(), minlength=classes) > 0 for row in rows])
    seen_in = present.sum(axis=0)
    if min(seen_in[0], present[:, 1:].any(axis=1).sum()) < min_rows:
        return None
    commonest = np.argsort(-seen_in[1:], kind="stable")[: min(_MOST_PALETTE_CHANNELS // channels, MOST_PALETTES) - 2]
    own = [0, *sorted(number for number in commonest + 1 if seen_in[number] >= min_rows)]
    palette_of = np.full(classes, len(own))
    palette_of[own] = np.arange(len(own))
    palettes = palette_of[np.concatenate(rows, axis=None)]
    cells = _Cells(
        np.concatenate([pixels.reshape(-1, channels) for pixels, _ in batches], dtype=np.float64),
        np.concatenate([scene.zones for scene in scenes], axis=None).astype(np.intp),
        np.repeat(np.arange(len(rows)), [row.size for row in rows]),
    )
    # All palettes start from the same axes, so that noise along one means about the same in each.
    axes = np.linalg.eigh(_covariance(cells.colours))[1][:, ::-1]
    noise, fitted = np.zeros(cells.colours.shape, np.float32), []
    for number in reversed(range(palette_of.max() + 1)):
        # Rare classes look like any object. Their palette comes first, so that the others' noise replaces its own.
        chosen = np.flatnonzero(palettes == number if number < len(own) else palettes > 0)
        some = _Cells(*(each[chosen] for each in cells))
        mean, directions, quantiles, scores = _palette(some.colours, axes)
        pattern = _pattern(scores, some, min_rows)
        noise[chosen] = scores - pattern[some.zones]
        fitted.append((mean, directions.ravel(), quantiles, pattern.T.ravel()))
    means, directions, quantiles, pattern = (np.array(each[::-1]) for each in zip(*fitted, strict=True))
    variances = _means(noise**2, palettes, len(means))
    texture = _texture(variances, *_variogram(noise, scenes, palette_of))
    matrices = pack(means, 2), pack(directions, 2), pack(quantiles, 2), pack(pattern), pack(texture)
    return ObjectAppearance(channels, palette_of.tolist(), *matrices)


def _palette(colours: Array, axes: Array) -> tuple[Array, Array, Array, Array]:
    """One palette's mean, directions and quantiles, and the normal scores of its `colours` (cells, channels).

    The directions whiten the colours, by a Cholesky factor in the basis of the principal `axes` (channels, channels).
    """
    from scipy.special import ndtr, ndtri

    mean, covariance = colours.mean(axis=0), axes.T @ _covariance(colours) @ axes
    jitter = np.eye(len(axes)) * (1e-7 * covariance.max() or 1e-24)
    directions = (axes @ np.linalg.cholesky(covariance + jitter)).T
    steps = ((colours - mean) @ np.linalg.inv(directions)).round(4)
    shares = (np.arange(_RANKS) + 0.5) / _RANKS
    scores, quantiles = np.zeros(colours.shape), []
    for number, along in enumerate(steps.T):
        knots = np.quantile(along[:: len(along) // 20_000 | 1], shares)
        quantiles.append(np.interp(ndtr(SCORES), shares, knots))
        # Tied values take the middle of their ranks.
        ranks = (knots.searchsorted(along) + knots.searchsorted(along, "right")) / 2
        scores[:, number] = ndtri((ranks + 0.25) / (_RANKS + 0.5))
    return mean, directions, np.concatenate(quantiles), scores


def _pattern(scores: Array, cells: _Cells, min_rows: int) -> Array:
    """The mean of `scores` (cells, directions) in each zone, shape (ZONES, directions)."""
    held = np.zeros((cells.images[-1] + 1, ZONES), bool)
    held[cells.images, cells.zones] = True
    images = held.sum(axis=0)
    # Shrunk as if `min_rows` more images had no pattern, which keeps chance and single rows out.
    shrinkage = np.where(images >= min_rows, images / (images + min_rows), 0)
    pattern: Array = _means(scores, cells.zones, ZONES) * shrinkage[:, None]
    return pattern


def _variogram(noise: Array, scenes: list[Scene], palette_of: Array) -> tuple[Array, Array]:
    """The semivariogram of `noise` (cells, directions) within regions.

    Returns the number of pairs of cells (palettes, lags), and half their mean squared difference (palettes, lags,
    directions).
    """
    count, channels = palette_of.max() + 1, noise.shape[1]
    pairs, squares = np.zeros((count, len(_LAGS))), np.zeros((count, len(_LAGS), channels))
    stack_by_shape = np.split(noise, np.cumsum([scene.classes.size for scene in scenes])[:-1])
    for (flat, scene), axis in itertools.product(zip(stack_by_shape, scenes, strict=True), (1, 2)):
        # Every third line is enough.
        values, regions, palettes = (
            each.swapaxes(1, axis)[:, :, ::3]
            for each in (flat.reshape(*scene.classes.shape, -1), scene.regions, palette_of[scene.classes])
        )
        for place, lag in enumerate(_LAGS):
            pair_palettes = np.where(regions[:, lag:] == regions[:, :-lag], palettes[:, lag:], count).ravel()
            pairs[:, place] += np.bincount(pair_palettes, minlength=count + 1)[:-1]
            for number, apart in enumerate(((values[:, lag:] - values[:, :-lag]) ** 2).reshape(-1, channels).T):
                squares[:, place, number] += np.bincount(pair_palettes, apart, count + 1)[:-1]
    return pairs, squares / pairs.clip(1)[..., None] / 2


def _texture(variances: Array, pairs: Array, variogram: Array) -> Array:
    """The weights of `ObjectAppearance.texture`, fitted to a `_variogram` by non-negative least squares.

    `variances` has the shape (palettes, directions). What the octaves leave of them goes to the regions' offsets.
    """
    from sklearn.linear_model import LinearRegression

    lags, spacings = np.array(_LAGS), np.array(SPACINGS)
    octave_variograms = np.array([[1 - autocorrelation(spacing, lag) for spacing in SPACINGS] for lag in _LAGS])
    shares = np.zeros((len(pairs), len(SPACINGS) + 1, variances.shape[1]))
    for palette, counts in enumerate(pairs):
        known = counts >= _LEAST_CELLS
        if known.any():
            # An octave that is much wider than the regions cannot be told from their offset.
            octaves = np.flatnonzero(spacings <= 2 * lags[known].max())
            weights = np.sqrt(counts[known]) / lags[known]
            solver = LinearRegression(positive=True, fit_intercept=False)
            solver.fit(octave_variograms[known][:, octaves], variogram[palette, known], weights)
            shares[palette, octaves] = solver.coef_.T
    shares[:, -1] = (variances - shares.sum(axis=1)).clip(0)
    shares *= (variances / shares.sum(axis=1).clip(1e-12))[:, None]
    return np.sqrt(shares).reshape(len(pairs), -1)


def _means(values: Array, groups: Array, count: int) -> Array:
    """The mean of `values` (n, width) in each of `count` groups, shape (count, width). An empty group has 0."""
    sums = np.array([np.bincount(groups, each, count) for each in values.T])
    means: Array = (sums / np.bincount(groups, minlength=count).clip(1)).T
    return means


def _covariance(colours: Array) -> Array:
    covariance: Array = np.atleast_2d(np.cov(colours.T, bias=True))
    return covariance
