"""A Gaussian mixture model: a few Gaussians for each class, in a shared basis of principal components.

One Gaussian for each class gives a twin that is too easy to classify. Several follow the clusters within
a class, and so put rows where the real ones get confused.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from .quantization import Quantized

# Every product below is of whole numbers whose sums a float64 holds exactly. Otherwise BLAS would
# round differently for different batch sizes, and a row would depend on its neighbours.
_NORMAL_STEPS, _LATENT_STEPS = 2.0**20, 2.0**24


class Mixture:
    """Read from the document that `fit_mixture` makes, for rows of `width` cells.

    Each of its "components" is a label, a count of rows, and the numbers of its row in "factors" and in "noise".
    """

    def __init__(self, document: Mapping[str, Any], width: int) -> None:
        self.centre = np.array(Quantized(document["centre"], width).values[0])
        self._basis = Quantized(document["basis"], width)
        rank = len(self._basis.scales)
        self._means = Quantized(document["means"], rank).values
        triangles = Quantized(document["factors"], rank * (rank + 1) // 2)
        self._factors = np.zeros((len(triangles.scales), rank, rank), triangles.narrow.dtype)
        self._factors[(slice(None), *np.tril_indices(rank))] = triangles.narrow
        self._factor_scales = triangles.scales
        self._noise = Quantized(document["noise"], width).values.astype(np.float32)
        self.labels, rows, factor, noise = zip(*document["components"], strict=True)
        self._rows = np.array(rows, np.float64)
        self._factor_of = np.arange(len(self._factors))[list(factor)]
        self._noise_of = np.arange(len(self._noise))[list(noise)]
        if len(self._means) != len(self.labels) or not (self._rows > 0).all():
            raise ValueError("the components do not match their means")
        self._bounds = np.concatenate([[0], self._rows.cumsum()])
        self._spans: dict[int | None, tuple[float, float]] = {}
        for number, label in enumerate(self.labels):
            # A label's components stand together, so its span starts with its first and ends with its last.
            start = self._spans[label][0] if label in self._spans else self._bounds[number]
            self._spans[label] = start, self._bounds[number + 1]

    def sample(self, key: int, indices: Array, labels: Array | None) -> tuple[Array, Array]:
        """The cells without noise, and the deviation of the noise that they need, each of shape (rows, width)."""
        unit = hashing.unit(key, indices, 1 + self._means.shape[1])
        # A class with no components of its own borrows those of the small classes, or else of all.
        rest = self._spans.get(None, (0, self._bounds[-1]))
        start, end = np.array([rest] if labels is None else [self._spans.get(each, rest) for each in labels.tolist()]).T
        component = np.searchsorted(self._bounds[1:-1], start + (end - start) * unit[:, 0], side="right")
        normal = np.rint(hashing.normal_quantile(unit[:, 1:]) * _NORMAL_STEPS)
        factor = self._factor_of[component]
        for number in set(factor.tolist()):
            chosen = factor == number
            normal[chosen] = normal[chosen] @ self._factors[number].T.astype(np.float64)
        latent = self._means[component] + normal * (self._factor_scales[factor] / _NORMAL_STEPS)[:, None]
        step = self._basis.scales.max() / _LATENT_STEPS
        cells = np.rint(latent * (self._basis.scales / step)) @ self._basis.integers
        cells *= step
        cells += self.centre
        return cells, self._noise[self._noise_of[component]]

    def residuals(self, cells: Array) -> Array:
        """What the basis misses of cells of shape (rows, width)."""
        centred, directions = cells - self.centre.astype(cells.dtype), self._basis.values
        inverse = np.linalg.pinv(directions).astype(cells.dtype)
        residuals: Array = centred - centred @ inverse @ directions.astype(cells.dtype)
        return residuals
