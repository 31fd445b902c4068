"""Fitting an `ObjectAppearance` to real images. Only recording imports this."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from ..stats.quantization import pack
from .appearance import FIRST_BANDS, MOST_PALETTES, SCORES, SECOND_BANDS, SPACINGS, ObjectAppearance, bands_of
from .random_fields import autocorrelation
from .scene import ZONES, Scene

# With this many palettes times channels, a look takes about 130 KB.
_MOST_PALETTE_CHANNELS = 192
_LAGS = (1, 2, 4, 8, 16, 32)
# Fewer cells, or pairs of cells, than this tell little but chance.
_LEAST_CELLS = 100
# A value is ranked among this many of the others.
_RANKS = 512
_RANK_SCORES = hashing.normal_quantile((np.arange(2 * _RANKS + 1) + 0.5) / (2 * _RANKS + 1))
_SHARES = np.interp(SCORES, _RANK_SCORES, np.linspace(0, 1, 2 * _RANKS + 1))


class _Cells(NamedTuple):
    """The cells of all images, one after another."""

    colours: Array
    zones: Array
    images: Array


def fit_appearance(scene_batches: list[tuple[Array, Scene]], classes: int, min_rows: int) -> ObjectAppearance | None:
    """`classes` counts the background too. None if too few images show an object, or the background."""
    channels, scenes = scene_batches[0][0].shape[3], [scene for _, scene in scene_batches]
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
        np.concatenate([pixels.reshape(-1, channels) for pixels, _ in scene_batches], dtype=np.float64),
        np.concatenate([scene.zones for scene in scenes], axis=None).astype(np.intp),
        np.repeat(np.arange(len(rows)), [row.size for row in rows]),
    )
    # Every palette starts from the same directions, so that an image's light can move them all alike.
    axes = np.linalg.eigh(_covariance(cells.colours))[1][:, ::-1]
    noise, fitted = np.zeros(cells.colours.shape, np.float32), []
    for number in reversed(range(palette_of.max() + 1)):
        # Rare classes look like any object. Their palette comes first, so that the others' noise replaces its own.
        chosen = np.flatnonzero(palettes == number if number < len(own) else palettes > 0)
        some = _Cells(*(each[chosen] for each in cells))
        mean, directions, quantiles, scores = _palette(some.colours, axes)
        pattern, noise[chosen] = _pattern(scores, some, min_rows)
        fitted.append((mean, directions.ravel(), quantiles, pattern.ravel()))
    means, directions, quantiles, pattern = (np.array(each[::-1]) for each in zip(*fitted, strict=True))
    grain = _grain(noise, palettes, cells.images, _differences(noise, scenes, palette_of))
    matrices = pack(means, 2), pack(directions, 2), pack(quantiles, 2), pack(pattern), pack(grain)
    return ObjectAppearance(channels, palette_of.tolist(), *matrices)


def _palette(colours: Array, axes: Array) -> tuple[Array, Array, Array, Array]:
    """The mean, the directions and the quantiles of an `ObjectAppearance`, and each cell's normal scores."""
    mean, covariance = colours.mean(axis=0), axes.T @ _covariance(colours) @ axes
    # Along these directions, the steps of the colours are uncorrelated.
    directions = (axes @ np.linalg.cholesky(covariance + np.eye(len(axes)) * (1e-7 * covariance.max() or 1e-24))).T
    steps = ((colours - mean) @ np.linalg.inv(directions)).round(4)
    scores, bands, quantiles = np.zeros(colours.shape), np.zeros(len(colours), np.intp), []
    for number, along in enumerate(steps.T):
        everywhere = _ranks(along)
        for band in range(int(np.prod(bands_of(number)))):
            chosen = np.flatnonzero(bands == band)
            own = along[chosen]
            ranks = _ranks(own) if len(own) >= _LEAST_CELLS else everywhere
            quantiles.append(np.interp(_SHARES, (np.arange(_RANKS) + 0.5) / _RANKS, ranks))
            scores[chosen, number] = _RANK_SCORES[ranks.searchsorted(own) + ranks.searchsorted(own, "right")]
        if number < 2:
            centres = (FIRST_BANDS, SECOND_BANDS)[number]
            bands = bands * len(centres) + np.searchsorted((centres[1:] + centres[:-1]) / 2, scores[:, number])
    return mean, directions, np.concatenate(quantiles), scores


def _ranks(values: Array) -> Array:
    """`_RANKS` of the values, evenly spaced in their order."""
    ordered = np.sort(values[:: len(values) // 20_000 | 1])
    spaced: Array = ordered[(2 * np.arange(_RANKS) + 1) * len(ordered) // (2 * _RANKS)]
    return spaced


def _pattern(scores: Array, cells: _Cells, min_rows: int) -> tuple[Array, Array]:
    """A `ObjectAppearance`'s pattern, and what it leaves of the scores."""
    held = np.zeros((cells.images[-1] + 1, ZONES), bool)
    held[cells.images, cells.zones] = True
    images = held.sum(axis=0)
    # As if `min_rows` more images had no pattern, which keeps chance and single rows out.
    trust = np.where(images >= min_rows, images / (images + min_rows), 0)
    means = _means(scores, cells.zones, ZONES) * trust[:, None]
    left = scores - means[cells.zones]
    squares = left[:, :1] ** 2
    deviations = np.sqrt(1 - trust + trust * _means(squares, cells.zones, ZONES)[:, 0] / max(squares.mean(), 1e-9))
    left[:, 0] /= deviations[cells.zones].clip(1e-3)
    return np.vstack([means.T, deviations]), left


def _differences(noise: Array, scenes: list[Scene], palette_of: Array) -> tuple[Array, Array]:
    """By palette and lag: the pairs of cells that share a region, and for each direction half their mean square gap."""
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
            row_indices = np.where(regions[:, lag:] == regions[:, :-lag], palettes[:, lag:], count).ravel()
            pairs[:, place] += np.bincount(row_indices, minlength=count + 1)[:-1]
            for number, apart in enumerate(((values[:, lag:] - values[:, :-lag]) ** 2).reshape(-1, channels).T):
                squares[:, place, number] += np.bincount(row_indices, apart, count + 1)[:-1]
    return pairs, squares / pairs.clip(1)[..., None] / 2


def _grain(noise: Array, palettes: Array, images: Array, differences: tuple[Array, Array]) -> Array:
    """Weights under which the cells of a region differ as much as the real ones do, at each distance."""
    from sklearn.linear_model import LinearRegression

    pairs, found = differences
    variances = _means(noise**2, palettes, len(pairs))
    # An image's term is the mean of its background. Objects follow it as far as the real ones do.
    light = _means(noise[palettes == 0], images[palettes == 0], images[-1] + 1)
    following = _means(noise * (light / light.std(axis=0).clip(1e-6))[images], palettes, len(pairs))
    # Half the mean square of a difference is the variance less the covariance, which the other two terms cancel in.
    model = np.array([[1 - autocorrelation(spacing, lag) for spacing in SPACINGS] for lag in _LAGS])
    shares = np.zeros((len(pairs), len(SPACINGS) + 2, noise.shape[1]))
    for palette, counts in enumerate(pairs):
        if (known := counts >= _LEAST_CELLS).any():
            seen = np.flatnonzero(np.array(SPACINGS) <= 2 * np.array(_LAGS)[known].max())
            solver = LinearRegression(positive=True, fit_intercept=False)
            weights = np.sqrt(counts[known]) / np.array(_LAGS)[known]
            shares[palette, seen] = solver.fit(model[known][:, seen], found[palette, known], weights).coef_.T
    rest = (variances - shares.sum(axis=1)).clip(0)
    shares[:, -1] = following**2
    shares[:, -2] = (rest - shares[:, -1]).clip(0)
    shares *= (variances / shares.sum(axis=1).clip(1e-12))[:, None]
    grain: Array = np.sqrt(shares)
    grain[:, -1] *= np.sign(following)
    return grain.reshape(len(pairs), -1)


def _means(values: Array, groups: Array, count: int) -> Array:
    sums = np.array([np.bincount(groups, each, count) for each in values.T])
    means: Array = (sums / np.bincount(groups, minlength=count).clip(1)).T
    return means


def _covariance(colours: Array) -> Array:
    covariance: Array = np.atleast_2d(np.cov(colours.T, bias=True))
    return covariance
