"""Two ways to make the classes of a fitted `Mixture` more or less alike. Both keep their overall mean."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...schema.blocks import Array
from .quantization import Quantized, pack

Document = dict[str, Any]


def scale_separation(mixture: Document, factor: float) -> Document:
    """Each class's mean lies `factor` times as far from the mean of all. A linear model feels this."""
    means, of_class, rows = _means(mixture)
    return {**mixture, "means": pack(means + (factor - 1) * (of_class - np.average(means, axis=0, weights=rows)))}


def shrink_covariance(mixture: Document, share: float) -> Document:
    """Classes keep this share of their own styles and covariances. At 0 they differ in their means alone."""
    means, of_class, rows = _means(mixture)
    rank, styles = means.shape[1], means - of_class
    lower = np.tril_indices(rank)
    factors = np.zeros((len(mixture["factors"]), rank, rank))
    factors[:, lower[0], lower[1]] = Quantized(mixture["factors"], len(lower[0])).values
    covariances = factors @ factors.swapaxes(1, 2)
    weights = np.bincount([component[2] for component in mixture["components"]], rows, len(factors))
    common = np.average(covariances, axis=0, weights=weights) + (styles.T * rows) @ styles / rows.sum()
    blended = np.linalg.cholesky(share**2 * covariances + (1 - share**2) * common + 1e-6 * np.eye(rank))
    return {**mixture, "means": pack(of_class + share * styles), "factors": pack(blended[:, lower[0], lower[1]])}


def _means(mixture: Document) -> tuple[Array, Array, Array]:
    """For each component: its mean, the mean of its class, and its rows."""
    means = Quantized(mixture["means"], len(mixture["basis"])).values
    labels, rows = (np.array([component[place] for component in mixture["components"]]) for place in (0, 1))
    of_class = np.empty_like(means)
    for label in dict.fromkeys(labels.tolist()):
        own = labels == label
        of_class[own] = np.average(means[own], axis=0, weights=rows[own])
    return means, of_class, rows
