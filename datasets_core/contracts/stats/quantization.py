"""Matrices in JSON: for each row a scale, and its values as small integers in base64."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ...schema.blocks import Array


class Quantized:
    """A matrix with `width` columns, read from what `pack` wrote."""

    def __init__(self, document: Sequence[Sequence[Any]], width: int) -> None:
        rows = [base64.b64decode(text, validate=True) for _, text in document]
        itemsize = len(rows[0]) // width
        if itemsize not in (1, 2) or any(len(row) != itemsize * width for row in rows):
            raise ValueError(f"a matrix's rows do not hold {width} values")
        self.scales: Array = np.array([float(scale) for scale, _ in document])
        #: As they are stored, in one or two bytes.
        self.narrow: Array = np.frombuffer(b"".join(rows), f"<i{itemsize}").reshape(len(rows), width)

    @cached_property
    def integers(self) -> Array:
        """As float64."""
        return self.narrow.astype(np.float64)

    @property
    def values(self) -> Array:
        values: Array = self.narrow * self.scales[:, None]
        return values


def pack(matrix: Array, itemsize: int = 1) -> list[list[Any]]:
    """A matrix, or one row, as a scale and base64 text for each row, with `itemsize` bytes for each value."""
    top, document = 2 ** (8 * itemsize - 1) - 1, []
    for row in np.atleast_2d(matrix).astype(np.float64):
        scale = float(f"{np.abs(row).max() / top:.3g}") or 1e-12
        integers = np.clip(np.rint(row / scale), -top, top).astype(f"<i{itemsize}")
        document.append([scale, base64.b64encode(integers.tobytes()).decode()])
    return document
