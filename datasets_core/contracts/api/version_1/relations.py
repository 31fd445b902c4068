"""Measures of how cells and labels relate in checked data."""

from __future__ import annotations

import math

import numpy as np

from ....schema.blocks import Array
from .profile import Feature, Version1Profile, ranks

_MOST_CORRELATED = 48


def picture_distance(profile: Version1Profile, feature: Feature, scaled: Array, deviation: Array) -> float:
    """How far the rows' average picture is from the recorded one, in the cells' own deviations."""
    assert profile.mixture is not None
    difference = scaled[:, feature.cells].mean(axis=0, dtype=np.float64) - profile.mixture.centre[feature.cells]
    # Corners that hardly ever vary would otherwise count for too much.
    floor = max(0.25 * float(np.sqrt(np.mean(deviation**2))), 1e-3)
    return float(np.sqrt(np.mean((difference / np.maximum(deviation, floor)) ** 2)))


def correlated_lanes(profile: Version1Profile) -> list[tuple[int, int]]:
    """The features and cells whose correlations are recorded: spread evenly, and with the last one."""
    lanes = [
        (n, cell) for n, each in enumerate(profile.features) if not each.scaling for cell in range(len(each.histograms))
    ]
    stride = max(1, math.ceil(len(lanes) / _MOST_CORRELATED))
    first = (len(lanes) - 1) % stride
    return lanes[first::stride]


def correlations(profile: Version1Profile, cells: list[Array]) -> Array:
    """Rank correlations, scaled as if there were no ties, so that one rare row cannot swing them."""
    lanes = correlated_lanes(profile)
    ranked = {number: ranks(profile.features[number], cells[number]) for number in dict(lanes)}
    # Ranks without ties are spread evenly from 0 to 1, and so have a variance of 1/12.
    matrix: Array = 12 * np.cov([ranked[number][:, cell] for number, cell in lanes], bias=True)
    return matrix[np.tril_indices(len(lanes), -1)]


def recognition(labels: Array, guesses: Array) -> dict[int, tuple[int, int]]:
    """For each label: how many of its rows were recognised, and how many there are."""
    values, found, counts = np.unique(labels, return_inverse=True, return_counts=True)
    hits = np.bincount(found, guesses == labels.astype(object), len(values))
    return {int(value): (int(hit), int(count)) for value, hit, count in zip(values, hits, counts, strict=True)}
