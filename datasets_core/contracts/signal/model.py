"""`SignalModel`: a signal as a smooth shape plus coloured noise. One mixture draws the shape and the noise's power."""

from __future__ import annotations

from functools import cached_property
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct, field

from ...randomness import hashing
from ...schema.blocks import Array
from ..stats.mixture import Mixture
from ..stats.quantization import Quantized
from .spectra import coloured_noise, settled
from .waveforms import Waveforms, by_length, resampled

Size = Annotated[int, Meta(ge=1, le=4096)]


class SignalModel(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    """The mixture's cells are each channel's shape at some points in time, and then its noise's loudness by band."""

    channels: Size
    points: Size
    edges: Annotated[list[float], Meta(max_length=256)]
    mixture: dict[str, Any]
    #: The Cholesky factor of the correlations between the channels' noise. Without it, they are independent.
    mixing: list[list[Any]] = []
    #: The share of rows that are drawn from a random class and not from their own.
    label_noise: Annotated[float, Meta(ge=0, le=1)] = field(name="strays", default=0.0)

    def sample(self, key: int, indices: Array, groups: Array | None, lengths: Array) -> Waveforms:
        """The rows with the numbers `indices`, of the classes `groups` and the given lengths, each of shape (rows,)."""
        if groups is not None:
            unit, labels = hashing.unit(hashing.key(key, "strays"), indices, 2), self._labels
            groups = np.where(unit[:, 0] < self.label_noise, labels[(unit[:, 1] * len(labels)).astype(np.intp)], groups)
        cells, deviations = self._mixture.sample(key, indices, groups)
        split = self.channels * self.points
        shapes = cells[:, :split].reshape(len(indices), self.channels, -1)
        jitter = hashing.normal_quantile(hashing.unit(hashing.key(key, "loudness"), indices, cells.shape[1] - split))
        # Loudness is the logarithm of an amplitude.
        loudness = cells[:, split:] + jitter * deviations[:, split:]
        amplitudes = np.exp(loudness).reshape(len(indices), self.channels, -1)
        mixing = Quantized(self.mixing, self.channels).values if self.mixing else None
        stacks, noise_key = [], hashing.key(key, "noise")
        for length, rows in by_length(lengths):
            noise = coloured_noise(amplitudes[rows], self.edges, length, noise_key, indices[rows], mixing)
            stacks.append((rows, settled(noise + resampled(shapes[rows], length))))
        return Waveforms(len(indices), stacks)

    @cached_property
    def _mixture(self) -> Mixture:
        return Mixture(self.mixture, self.channels * (self.points + len(self.edges) + 1))

    @cached_property
    def _labels(self) -> Array:
        """A thousand labels in their recorded shares."""
        labels, rows = zip(*[each[:2] for each in self.mixture["components"]], strict=True)
        places = np.searchsorted(np.cumsum(rows) / sum(rows), (np.arange(1000) + 0.5) / 1000)
        # No class has the number -2, so the mixture draws it from the small classes.
        return np.array([-2 if each is None else each for each in labels]).take(places, mode="clip")
