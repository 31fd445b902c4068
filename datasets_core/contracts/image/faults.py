"""Faulty images: files that cannot be decoded, blank images, and values far outside the recorded range."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...schema.blocks import Array
from ..stats.likelihood_ratio import log_likelihood_ratio_of_shares
from .features import contrast_of
from .model import ImageModel

# In deviations of the pixels. Images that were divided by 255 once too often have less contrast than this, too.
_BLANK = 0.01
# Sound data may hold this share of odd images although the recorded rows had none. A larger share is reported once
# its log-likelihood ratio exceeds the second number.
_LEAST_ALLOWED, _LEAST_LOG_RATIO = 0.01, 7


class Faults(NamedTuple):
    """Masks of rows, each of shape (rows,)."""

    damaged: Array
    blank: Array
    #: With a cell that lies outside the recorded range by more than that range's width.
    out_of_range: Array

    @classmethod
    def of(cls, thumbnails: Array, cells: Array, model: ImageModel) -> Faults:
        """`cells` are the same images, standardised by `model`, shape (rows, channels, height, width)."""
        decodable = are_decodable(thumbnails)
        low, high = model.scaled(np.array(model.value_range))
        extremes = np.array([cells.min(axis=(1, 2, 3)), cells.max(axis=(1, 2, 3))])
        is_far = np.abs(extremes - (low + high) / 2) > 1.5 * (high - low) + _BLANK
        return cls(~decodable, decodable & (contrast_of(cells) < _BLANK), is_far.any(axis=0))

    def shares(self) -> list[float]:
        """The share of rows with each fault, to two digits."""
        return [float(f"{rows.mean():.2g}") for rows in self]


def are_decodable(thumbnails: Array) -> Array:
    """A mask of the entries of an object array that hold a `Thumbnail`."""
    return np.array([each is not None for each in thumbnails])


def if_too_many(rows: Array, recorded: float) -> Array:
    """The boolean mask `rows`, cleared unless it marks clearly more than the `recorded` share."""
    allowed = min(_LEAST_ALLOWED + 1.5 * recorded, 1)
    too_many = (
        rows.mean() > allowed
        and log_likelihood_ratio_of_shares(rows.mean(), len(rows), allowed, 1e9) > _LEAST_LOG_RATIO
    )
    marked: Array = rows & too_many
    return marked
