"""Texture: the energy of an image in the four bands of a one-level Haar wavelet transform.

The bands of each 2 by 2 block are its level, its step across, its step down and its diagonal difference.
"""

from __future__ import annotations

import numpy as np

from ...schema.blocks import Array
from ..stats.quantile_mapping import byte_noise
from .resizing import Size

BANDS = 4
# In deviations of the pixels. It is about one level of a byte, and gives a blank image a finite logarithm.
_FAINTEST = 0.01
# A drawn strength can lie far out in its distribution's tail, where no real one does.
_STRONGEST = 3.0


def texture_of(stack: Array) -> Array:
    """The logarithm of each band's root mean square, shape (rows, BANDS), for a stack of images.

    The transform is orthonormal, so in white noise each band is as strong as the pixels.
    """
    height, width = stack.shape[2:]
    if height < 2 or width < 2:
        stack = stack.repeat(2, axis=2).repeat(2, axis=3)
    top, bottom = stack[:, :, :-1:2], stack[:, :, 1::2]
    bands = [
        band(lines[..., :-1:2], lines[..., 1::2])
        for lines in (top + bottom, top - bottom)
        for band in (np.add, np.subtract)
    ]
    energies = np.stack([np.einsum("rchw,rchw->r", band, band) / band[0].size for band in bands], axis=1)
    texture: Array = np.log(np.sqrt(energies) / 2 + _FAINTEST)
    return texture


def texture_noise(texture: Array, key: int, indices: Array, mixing: list[list[float]], size: Size) -> Array:
    """Noise of shape (rows, channels, *size) whose `texture_of` is about `texture` (rows, BANDS).

    `mixing` is from `channel_mixing`, and gives the channels their correlation.
    """
    half = -(-size[0] // 2), -(-size[1] // 2)
    shape = len(indices), len(mixing), BANDS, *half
    sources = byte_noise(key, indices, int(np.prod(shape[1:]))).reshape(shape)
    sources *= (_strengths(texture) / 2)[:, None, :, None, None]
    stack = np.empty((*shape[:2], 2 * half[0], 2 * half[1]), np.float32)
    for channel, weights in enumerate(mixing):
        mixed = sources[:, 0] * np.float32(weights[0])
        for source, weight in enumerate(weights[1:], 1):
            mixed += sources[:, source] * np.float32(weight)
        level, across, down, diagonal = mixed.swapaxes(0, 1)
        for line, (mean, step) in enumerate([(level + down, across + diagonal), (level - down, across - diagonal)]):
            np.add(mean, step, out=stack[:, channel, line::2, ::2])
            np.subtract(mean, step, out=stack[:, channel, line::2, 1::2])
    return stack[:, :, : size[0], : size[1]]


def channel_mixing(stack: Array) -> list[list[float]]:
    """The rows of the Cholesky factor of a stack's covariance of channels, scaled to a mean variance of 1."""
    channels = np.moveaxis(stack, 1, 0).reshape(stack.shape[1], -1).astype(np.float64)
    covariance = channels @ channels.T
    covariance /= max(float(np.diag(covariance).mean()), 1e-12)
    factor = np.linalg.cholesky(covariance + 1e-9 * np.eye(len(channels)))
    return [row[: number + 1].round(3).tolist() for number, row in enumerate(factor)]


def _strengths(texture: Array) -> Array:
    """The inverse of the logarithm in `texture_of`.

    It takes (1 + x/256)^256 for exp(x), since NumPy's exponential differs in its last bit between processors.
    """
    power = 1 + texture.clip(-16, 16) / 256
    for _ in range(8):
        power = power * power
    strengths: Array = (power - _FAINTEST).clip(0, _STRONGEST).astype(np.float32)
    return strengths
