"""Fitting a `Mixture`, within a budget of bytes and without letting any single row show."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...schema.blocks import Array
from .quantization import Quantized, pack

# 48 directions hold nine tenths of the variance of small pictures. With ten rows for each, none is one row's own.
_MOST_RANK, _ROWS_PER_RANK = 48, 10
# These three and the bytes for covariances keep a contract within a few hundred kilobytes.
_MOST_CLASSES, _MOST_STYLES, _MOST_CLASSES_WITH_OWN_NOISE = 1024, 6, 32
_FACTOR_BYTES = 72_000
# A covariance from fewer rows than this, in all or for each direction, is mostly noise.
_LEAST_ROWS_FOR_A_FACTOR, _FACTOR_ROWS_PER_RANK = 30, 3
_KMEANS_ROUNDS = 12
# A row's leverage is the share of it that the basis holds for its sake alone. The average row's is at most a tenth.
# A direction belongs to a few rows if they have the second share of its variance.
_MOST_LEVERAGE, _MOST_SHARE_OF_A_FEW, _ROUNDS_OF_LEAVING_OUT = 0.6, 0.8, 4


def fit_mixture(cells: Array, labels: Array | None, min_class_rows: int) -> dict[str, Any]:
    groups = large_groups(len(cells), labels, min_class_rows)
    # Rows left out of the groups are left out of all averages, or subtraction would give them back.
    used = np.concatenate(list(groups.values()))
    centre = pack(cells[used].mean(axis=0, dtype=np.float64), 2)
    centred = cells - Quantized(centre, cells.shape[1]).values.astype(cells.dtype)
    basis = pack(_shared_components(centred[used], min_class_rows))
    directions = Quantized(basis, cells.shape[1]).values
    latent = (centred @ np.linalg.pinv(directions).astype(cells.dtype)).astype(np.float64)
    centred -= latent.astype(cells.dtype) @ directions.astype(cells.dtype)
    _shrink_class_means(latent, list(groups.values()))

    rank = len(directions)
    rows_for_a_factor = max(_LEAST_ROWS_FOR_A_FACTOR, _FACTOR_ROWS_PER_RANK * rank)
    affordable = _FACTOR_BYTES // (rank * (rank + 1) // 2) // len(groups)
    own_noise = len(groups) <= _MOST_CLASSES_WITH_OWN_NOISE
    lengths, rows_for_a_style = np.linalg.norm(directions, axis=1), max(3 * min_class_rows, _LEAST_ROWS_FOR_A_FACTOR)
    # The first factor is that of the classes with none of their own.
    components, means, factors, sharing = [], [], list[Array](), []
    for number, (label, rows) in enumerate(groups.items()):
        most = min(_MOST_STYLES, affordable, len(rows) // (2 * rows_for_a_factor))
        styles = _styles(latent[rows], lengths, most, max(rows_for_a_factor, min_class_rows))
        if len(styles) > 1:
            numbers = [len(factors) + 1 + place for place in range(len(styles))]
            factors += [_factor(_centred([members])) for members in styles]
        else:
            # Styles that are too small for a covariance each can still have a mean each.
            most = min(_MOST_STYLES, len(rows) // rows_for_a_style) if affordable else 1
            styles = _styles(latent[rows], lengths, most, rows_for_a_style // 2)
            if affordable and len(rows) >= rows_for_a_factor:
                factors.append(_factor(_centred(styles)))
                numbers = [len(factors)] * len(styles)
            else:
                sharing += styles
                numbers = [0] * len(styles)
        for members, factor in zip(styles, numbers, strict=True):
            components.append([label, len(members), factor, number if own_noise else 0])
            means.append(members.mean(axis=0))
    factors.insert(0, _factor(_centred(sharing or [latent[used]])))
    # Measured around each class's own mean: what the basis misses of that mean is no noise.
    variances = np.array([centred[rows].var(axis=0) for rows in groups.values()])
    if not own_noise:
        variances = np.average(variances, axis=0, weights=[len(rows) for rows in groups.values()])
    return {
        "centre": centre,
        "basis": basis,
        "components": components,
        "means": pack(np.array(means)),
        "factors": pack(np.array(factors)),
        # Never quite none, so that continuous columns stay continuous.
        "noise": pack(np.sqrt(variances + 1e-6)),
    }


def large_groups(count: int, labels: Array | None, min_rows: int) -> dict[int | None, Array]:
    """The rows of each class that is large enough, and under None those of all others, if they hide each other."""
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


def _shared_components(centred: Array, min_rows: int) -> Array:
    """Principal components, fitted without any row that is so unlike the others that it would be a direction itself."""
    for _ in range(_ROUNDS_OF_LEAVING_OUT):
        directions = _principal_components(centred)
        latent = centred @ np.linalg.pinv(directions).astype(centred.dtype)
        # A few copies of one row share its leverage, but still hold most of one direction between them.
        shares = np.square(latent, dtype=np.float64) / len(centred)
        of_a_few = np.sort(shares, axis=0)[-max(min_rows - 1, 1) :].sum(axis=0) > _MOST_SHARE_OF_A_FEW
        owns = (shares[:, of_a_few] > 1 / (2 * min_rows)).any(axis=1) & (len(centred) >= _ROWS_PER_RANK * min_rows)
        unusual = (shares.sum(axis=1) > _MOST_LEVERAGE) | owns
        if min_rows < 2 or not unusual.any() or (~unusual).sum() < min_rows:
            break
        centred = centred[~unusual]
        centred = centred - centred.mean(axis=0)
    return directions


def _principal_components(centred: Array) -> Array:
    """The leading directions, each as long as the rows' deviation along it. Too many would span the rows."""
    rank = max(1, min(_MOST_RANK, centred.shape[1], len(centred) // _ROWS_PER_RANK))
    # Importing SciPy takes a while, and making a twin must not.
    from sklearn.utils.extmath import randomized_svd

    _, lengths, vectors = randomized_svd(centred, rank, n_oversamples=16, n_iter=3, random_state=0)
    directions = vectors.astype(np.float64) * np.maximum(lengths / np.sqrt(len(centred)), 1e-4)[:, None]
    # A direction's sign is arbitrary, and LAPACK builds differ in the one that they pick.
    signs = np.sign(directions @ np.sqrt(np.arange(1.0, centred.shape[1] + 1)))
    signed: Array = directions * np.where(signs < 0, -1, 1)[:, None]
    return signed


def _shrink_class_means(latent: Array, groups: list[Array]) -> None:
    """Take out the share of the differences between classes that chance explains.

    Otherwise labels that mean nothing in the real data could be learnt from its twin.
    """
    if len(groups) > 1:
        rows = np.concatenate(groups)
        offsets = np.array([latent[each].mean(axis=0) for each in groups]) - latent[rows].mean(axis=0)
        between = sum(len(each) * offset @ offset for each, offset in zip(groups, offsets, strict=True))
        within = sum(len(each) * latent[each].var(axis=0).sum() for each in groups)
        chance = within / max(len(rows) - len(groups), 1) * (len(groups) - 1)
        for each, offset in zip(groups, offsets, strict=True):
            latent[each] -= offset * min(1, chance / max(between, 1e-12))


def _styles(latent: Array, lengths: Array, most: int, min_rows: int) -> list[Array]:
    """The rows split by k-means into at most `most` clusters, none smaller than `min_rows`."""
    points = latent * lengths
    for count in range(most, 1, -1):
        # The sample is in the order of its hashes, so its first rows are a random start.
        centres = points[:count]
        for _ in range(_KMEANS_ROUNDS):
            nearest = (points @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
            sizes = np.bincount(nearest, minlength=count)
            centres = np.eye(count)[nearest].T @ points / np.maximum(sizes, 1)[:, None]
        if sizes.min() >= min_rows:
            return [latent[nearest == cluster] for cluster in range(count)]
    return [latent]


def _centred(styles: list[Array]) -> Array:
    """The rows of some styles, each around its own mean."""
    return np.concatenate([members - members.mean(axis=0) for members in styles])


def _factor(centred: Array) -> Array:
    """The lower triangle of the Cholesky factor of the rows' covariance."""
    rank = centred.shape[1]
    factor: Array = np.linalg.cholesky(centred.T @ centred / len(centred) + 1e-6 * np.eye(rank))[np.tril_indices(rank)]
    return factor
