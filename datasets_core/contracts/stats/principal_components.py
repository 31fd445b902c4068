"""Principal component analysis in which no single row, and no few rows, get a direction of their own."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...schema.blocks import Array
from .quantization import Quantized, pack

# With ten rows for each direction, the directions are far from spanning the rows.
_ROWS_PER_RANK = 10
# A row's leverage is the share of it that the basis holds for its sake alone. The average row's is at most a tenth.
_MOST_LEVERAGE = 0.6
# A direction belongs to a few rows if they have this share of its variance.
_MOST_SHARE_OF_A_FEW = 0.8
_MOST_REFITS = 12


class Basis(NamedTuple):
    """A centre and some directions, each as long as the rows' deviation along it."""

    #: Shape (cells,).
    centre: Array
    #: Shape (rank, cells).
    directions: Array

    def as_stored(self) -> Basis:
        """Rounded as a contract stores it."""
        width = len(self.centre)
        return Basis(Quantized(pack(self.centre, 2), width).values[0], Quantized(pack(self.directions), width).values)

    def beside(self, other: Basis) -> Basis:
        """A basis for this one's cells followed by those of `other`."""
        from scipy.linalg import block_diag

        return Basis(np.concatenate([self.centre, other.centre]), block_diag(self.directions, other.directions))

    def scores(self, cells: Array) -> Array:
        """The coordinates, shape (rows, rank), of cells of shape (rows, cells)."""
        inverse = np.linalg.pinv(self.directions).astype(cells.dtype)
        scores: Array = ((cells - self.centre.astype(cells.dtype)) @ inverse).astype(np.float64)
        return scores

    def reconstruct(self, cells: Array) -> Array:
        """The nearest cells that the basis can express."""
        centre, directions = self.centre.astype(cells.dtype), self.directions.astype(cells.dtype)
        nearest: Array = centre + self.scores(cells).astype(cells.dtype) @ directions
        return nearest


def fit_basis(cells: Array, most_rank: int, min_rows: int) -> Basis:
    """The leading principal components of cells of shape (rows, cells), fitted without outliers."""
    kept = cells
    for _ in range(_MOST_REFITS):
        basis = _principal_components(kept, most_rank)
        outliers = _outliers(basis.scores(kept), min_rows)
        if min_rows < 2 or not outliers.any() or (~outliers).sum() < min_rows:
            break
        kept = kept[~outliers]
    return Basis(cells.mean(axis=0, dtype=np.float64), basis.directions)


def _outliers(scores: Array, min_rows: int) -> Array:
    """A mask of the rows that a direction would give away. `scores` has the shape (rows, rank) and unit variances."""
    shares = np.square(scores) / len(scores)
    outliers: Array = shares.sum(axis=1) > _MOST_LEVERAGE
    if len(scores) >= _ROWS_PER_RANK * min_rows:
        # A few copies of one row share its leverage, but still hold most of one direction between them.
        largest_shares = np.sort(shares, axis=0)[-max(min_rows - 1, 1) :]
        of_a_few = largest_shares.sum(axis=0) > _MOST_SHARE_OF_A_FEW
        outliers |= (shares[:, of_a_few] > 1 / (2 * min_rows)).any(axis=1)
    return outliers


def _principal_components(cells: Array, most_rank: int) -> Basis:
    from sklearn.utils.extmath import randomized_svd

    rows, width = cells.shape
    rank = max(1, min(most_rank, width, rows // _ROWS_PER_RANK))
    centre = cells.mean(axis=0, dtype=np.float64)
    centred = cells - centre.astype(cells.dtype)
    _, lengths, vectors = randomized_svd(centred, rank, n_oversamples=16, n_iter=3, random_state=0)
    directions = vectors.astype(np.float64) * np.maximum(lengths / np.sqrt(rows), 1e-4)[:, None]
    # A direction's sign is arbitrary, and LAPACK builds differ in the one that they pick.
    is_negative = directions @ np.sqrt(np.arange(1.0, width + 1)) < 0
    return Basis(centre, np.where(is_negative[:, None], -directions, directions))
