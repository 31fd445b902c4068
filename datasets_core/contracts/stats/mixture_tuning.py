"""Ways to make the classes of a fitted `Mixture` more or less alike. All keep their overall mean."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...schema.blocks import Array
from .mixture_fitting import pack_factors
from .quantization import Quantized, pack

Document = dict[str, Any]


def scale_separation(mixture: Document, factor: float) -> Document:
    """The mixture with each class's mean `factor` times as far from the overall mean. A linear model feels this."""
    means, class_means, rows = _means(mixture)
    offsets = class_means - np.average(means, axis=0, weights=rows)
    return {**mixture, "means": pack(means + (factor - 1) * offsets)}


def scale_spread(mixture: Document, factor: float) -> Document:
    """The mixture with its rows `factor` times as far from their components' means. Nearest neighbours feel this."""
    rank = len(mixture["basis"])
    return {**mixture, "factors": pack(factor * Quantized(mixture["factors"], rank * (rank + 1) // 2).values)}


def shrink_covariance(mixture: Document, share: float) -> Document:
    """Classes keep this share of their own components and covariances. At 0 they differ in their means alone."""
    means, class_means, rows = _means(mixture)
    rank, offsets = means.shape[1], means - class_means
    lower = np.tril_indices(rank)
    factors = np.zeros((len(mixture["factors"]), rank, rank))
    factors[:, lower[0], lower[1]] = Quantized(mixture["factors"], len(lower[0])).values
    covariances = factors @ factors.swapaxes(1, 2)
    weights = np.bincount([factor for _, _, factor, _ in mixture["components"]], rows, len(factors))
    pooled = np.average(covariances, axis=0, weights=weights) + (offsets.T * rows) @ offsets / rows.sum()
    blended = share**2 * covariances + (1 - share**2) * pooled
    return {**mixture, "means": pack(class_means + share * offsets), "factors": pack_factors(blended)}


def _means(mixture: Document) -> tuple[Array, Array, Array]:
    """For each component: its mean and that of its class, each of shape (components, rank), and its row count."""
    means = Quantized(mixture["means"], len(mixture["basis"])).values
    labels, rows, _, _ = map(np.array, zip(*mixture["components"], strict=True))
    class_means = np.empty_like(means)
    for label in dict.fromkeys(labels.tolist()):
        own = labels == label
        class_means[own] = np.average(means[own], axis=0, weights=rows[own])
    return means, class_means, rows
