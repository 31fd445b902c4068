"""Finding vectors that the pixels predict, such as tags or keypoints. A twin loses that link."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from ...schema.blocks import Array
from ..base.field import Field
from ..base.recording import Recording
from ..base.registry import tag_of
from ..evaluation import learners
from ..evaluation.cross_validation import cross_validate, k_folds
from .painter import Painter

# With fewer rows, chance could pass for a link. Recording warns of so few anyway.
_LEAST_ROWS, _MOST_ROWS = 100, 2000
# The share of a position's variance that the pixels must explain, beyond what the class and the size do.
_LEAST_EXPLAINED = 0.15


def lost_links(
    name: str, recording: Recording, features_and_sizes: Callable[[Field], tuple[Array, Array]]
) -> Iterator[str]:
    """A warning for each such vector beside the images `name`. None where objects are painted, which may keep links."""
    kinds = {each: recording.kinds[each] for each in recording.sample.fields}
    if len(recording.sample) < _LEAST_ROWS or any(isinstance(kind, Painter) for kind in kinds.values()):
        return
    vectors = [recording.table.field(each) for each, kind in kinds.items() if tag_of(kind) == "features"]
    vectors = [each for each in vectors if each.column.dtype.kind in "biuf"]
    if not vectors:
        return
    features, sizes = features_and_sizes(recording.table.field(name).take(slice(_MOST_ROWS)))
    covariates = _covariates(sizes, recording.groups)
    for vector in vectors:
        if _most_explained(vector.values[:_MOST_ROWS], features, covariates) > _LEAST_EXPLAINED:
            yield (
                f"Column {name!r} tells much about {vector.name!r}, but in the twin the two have at most their class "
                f"in common, so no model learns {vector.name!r} from its images. Record one position as a column of "
                "its own and name it with label= or target=, or keep tests of the score to real data."
            )


def _covariates(sizes: Array, groups: Array | None) -> Array:
    """What the twin's images do share with other columns, shape (rows, 2 + classes): size and one-hot class."""
    groups = np.zeros(len(sizes)) if groups is None else groups[: len(sizes)]
    return np.column_stack([np.nan_to_num(sizes), groups[:, None] == np.unique(groups)])


def _most_explained(vectors: Array, features: Array, covariates: Array) -> float:
    """The largest partial R² of `features` for any position of `vectors`, given `covariates`.

    All three have a row for each image. The ridge regression is cross-validated in two folds.
    """
    values = vectors.reshape(len(vectors), -1).astype(np.float64)
    values[~np.isfinite(values)] = 0
    values = (values - values.mean(axis=0)) / np.where(values.std(axis=0) > 0, values.std(axis=0), 1)
    residuals = learners.residuals(covariates, values)
    errors = residuals - cross_validate(learners.linear, features, residuals, k_folds(len(features), 2)).predictions
    return float(np.mean(residuals**2 - errors**2, axis=0).max(initial=0))
