"""Fitting a `Mixture`, within a budget of bytes and without letting any single row show."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from ...schema.blocks import Array
from .principal_components import Basis, fit_basis
from .quantization import pack

# 48 directions hold nine tenths of the variance of small images.
_MOST_RANK = 48
# These three and the bytes for covariances keep a contract within a few hundred kilobytes.
_MOST_CLASSES, _MOST_COMPONENTS, _MOST_CLASSES_WITH_OWN_NOISE = 1024, 6, 32
_COVARIANCE_BYTES = 72_000
# A covariance from fewer rows than this, in all or for each direction, is mostly noise.
_LEAST_ROWS_FOR_A_COVARIANCE, _COVARIANCE_ROWS_PER_RANK = 30, 3
# The fewest rows of a component, and of one of a detailed mixture, however low the privacy threshold is.
_LEAST_COMPONENT_ROWS, _LEAST_DETAILED_ROWS = 15, 5
# A small class's variances are those of its own rows, and of this many more that have the pooled ones.
_PRIOR_ROWS = 2
_KMEANS_ROUNDS = 12
# Added to variances, so that covariances have a Cholesky factor and continuous columns stay continuous.
_JITTER = 1e-6


def fit_mixture(
    cells: Array, labels: Array | None, min_class_rows: int, *, basis: Basis | None = None, detailed: bool = False
) -> dict[str, Any]:
    """The document of a `Mixture`: k-means clusters within each class, and a Gaussian for each.

    Args:
        cells: Shape (rows, cells).
        labels: Each row's class, shape (rows,).
        min_class_rows: Every mean and covariance is of at least so many rows.
        basis: The directions that the Gaussians vary along. By default the cells' principal components.
        detailed: For data with few rows in each class. Components may then be as small as `min_class_rows`, a
            class that is too small for its own covariance still has its own variances, and the class means are not
            shrunk. The caller has to calibrate away what that keeps of chance.
    """
    groups = large_groups(len(cells), labels, min_class_rows)
    basis = basis or fit_basis(cells[np.concatenate(list(groups.values()))], _MOST_RANK, min_class_rows)
    stored = basis.as_stored()
    scores = stored.scores(cells)
    if not detailed:
        _shrink_class_means(scores, list(groups.values()))

    rank, lengths = len(stored.directions), np.linalg.norm(stored.directions, axis=1)
    covariances_per_class = _COVARIANCE_BYTES // (rank * (rank + 1) // 2) // len(groups)
    covariance_rows = max(_LEAST_ROWS_FOR_A_COVARIANCE, _COVARIANCE_ROWS_PER_RANK * rank, min_class_rows)
    if detailed:
        least_rows = usual_rows = max(min_class_rows, _LEAST_DETAILED_ROWS)
    else:
        least_rows = max(min_class_rows * 3 // 2, _LEAST_COMPONENT_ROWS)
        usual_rows = 2 * least_rows

    # Each entry is a class, and those of its clusters that share a covariance.
    families: list[tuple[int | None, list[Array]]] = []
    for label, rows in groups.items():
        most = min(covariances_per_class, len(rows) // (2 * covariance_rows))
        if len(clusters := _clusters(scores[rows], lengths, most, covariance_rows)) > 1:
            families += [(label, [each]) for each in clusters]
        else:
            most = len(rows) // usual_rows if covariances_per_class else 1
            families.append((label, _clusters(scores[rows], lengths, most, least_rows)))

    is_small = [not covariances_per_class or sum(map(len, each)) < covariance_rows for _, each in families]
    of_small_classes = [each for small, (_, own) in zip(is_small, families, strict=True) if small for each in own]
    pooled = _covariance(of_small_classes or [each for _, own in families for each in own])
    noise = _noise_deviations(cells - stored.reconstruct(cells), list(groups.values()))
    components, means, covariances = [], [], [pooled]
    for small, (label, clusters) in zip(is_small, families, strict=True):
        has_its_own = not small or (detailed and covariances_per_class > 0)
        if has_its_own:
            covariances.append(_with_own_variances(pooled, clusters) if small else _covariance(clusters))
        noise_number = list(groups).index(label) if len(noise) > 1 else 0
        for cluster in clusters:
            components.append([label, len(cluster), len(covariances) - 1 if has_its_own else 0, noise_number])
            means.append(cluster.mean(axis=0))
    return {
        "centre": pack(basis.centre, 2),
        "basis": pack(basis.directions),
        "components": components,
        "means": pack(np.array(means)),
        "factors": pack_factors(np.array(covariances)),
        "noise": pack(noise),
    }


def pack_factors(covariances: Array) -> list[list[Any]]:
    """Covariances of shape (count, rank, rank), as the lower triangles of their Cholesky factors."""
    rank = covariances.shape[-1]
    rows, columns = np.tril_indices(rank)
    return pack(np.linalg.cholesky(covariances + _JITTER * np.eye(rank))[:, rows, columns])


def large_groups(count: int, labels: Array | None, min_rows: int) -> dict[int | None, Array]:
    """The rows of each class that is large enough, and under None those of all others, if together they are.

    Rows that are in no group must be left out of all averages, or subtraction would give them back.
    """
    groups: dict[int | None, Array] = {}
    rest = np.ones(count, bool)
    if labels is not None:
        values, counts = np.unique(labels, return_counts=True)
        for number in np.sort(np.argsort(-counts, kind="stable")[:_MOST_CLASSES]):
            if counts[number] >= min_rows:
                groups[int(values[number])] = rows = np.flatnonzero(labels == values[number])
                rest[rows] = False
    if rest.sum() >= min_rows or not groups:
        groups[None] = np.flatnonzero(rest)
    return groups


def _shrink_class_means(scores: Array, groups: list[Array]) -> None:
    """James-Stein shrinkage, in place: take out the share of the differences between classes that chance explains.

    Otherwise labels that mean nothing in the real data could be learnt from its twin.
    """
    if len(groups) > 1:
        rows = np.concatenate(groups)
        offsets = np.array([scores[each].mean(axis=0) for each in groups]) - scores[rows].mean(axis=0)
        between = sum(len(each) * offset @ offset for each, offset in zip(groups, offsets, strict=True))
        within = sum(len(each) * scores[each].var(axis=0).sum() for each in groups)
        chance = within / max(len(rows) - len(groups), 1) * (len(groups) - 1)
        for each, offset in zip(groups, offsets, strict=True):
            scores[each] -= offset * min(1, chance / max(between, 1e-12))


def _clusters(scores: Array, lengths: Array, most: int, min_rows: int) -> list[Array]:
    """Scores of shape (rows, rank), split by k-means into at most `most` clusters of at least `min_rows`.

    `lengths` are those of the directions, shape (rank,), so that distances are as between the cells.
    """
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    count, points = min(most, _MOST_COMPONENTS), scores * lengths
    if count < 2:
        return [scores]
    with warnings.catch_warnings():
        # Equal rows may give fewer clusters than were asked for.
        warnings.simplefilter("ignore", ConvergenceWarning)
        # The sample is in the order of its hashes, so its first rows are a random start.
        distances = KMeans(count, init=points[:count], n_init=1, max_iter=_KMEANS_ROUNDS).fit_transform(points)
    while True:
        nearest = distances.argmin(axis=1)
        sizes = np.bincount(nearest, minlength=distances.shape[1])
        if sizes.min() >= min_rows or len(sizes) == 1:
            return [scores[nearest == number] for number in range(len(sizes))]
        # The rows of the smallest cluster join their next nearest ones.
        distances = np.delete(distances, sizes.argmin(), axis=1)


def _covariance(clusters: list[Array]) -> Array:
    """The pooled covariance of rows around the means of their own clusters, shape (rank, rank)."""
    centred = np.concatenate([each - each.mean(axis=0) for each in clusters])
    covariance: Array = centred.T @ centred / max(len(centred) - len(clusters), 1)
    return covariance


def _with_own_variances(pooled: Array, clusters: list[Array]) -> Array:
    """The pooled correlations, with the clusters' own variances. Their own correlations could give few rows away."""
    rows = sum(map(len, clusters))
    variances = (rows * np.diag(_covariance(clusters)) + _PRIOR_ROWS * np.diag(pooled)) / (rows + _PRIOR_ROWS)
    ratios = np.sqrt(variances / np.maximum(np.diag(pooled), 1e-12))
    rescaled: Array = pooled * np.outer(ratios, ratios)
    return rescaled


def _noise_deviations(residuals: Array, groups: list[Array]) -> Array:
    """Of what the basis misses, around each class's mean: shape (classes, cells), or (1, cells) for many classes."""
    variances = np.array([residuals[rows].var(axis=0) for rows in groups])
    if len(groups) > _MOST_CLASSES_WITH_OWN_NOISE:
        variances = np.average(variances, axis=0, weights=[len(rows) for rows in groups], keepdims=True)
    deviations: Array = np.sqrt(variances + _JITTER)
    return deviations
