"""Vectors that pictures tell of, such as tags or keypoints. A twin's pictures follow only the label or the target."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...schema.blocks import Array
from ..base.recording import Recording
from ..evaluation import learners
from ..tabular.kinds.vector import Vector
from .kinds.image import ImageKind
from .painter import Painter

# With fewer rows, chance could pass for a link. Recording warns of so few anyway.
_LEAST_ROWS, _MOST_ROWS = 100, 2000
# The share of a position's variance that the pixels must explain, beyond what the class and the size do.
_TELLING = 0.15


def lost_links(recording: Recording) -> Iterator[str]:
    """A warning for each. Where objects are painted, the vectors beside them may well be kept."""
    kinds = {name: recording.kinds[name] for name in recording.sample.fields}
    if len(recording.sample) < _LEAST_ROWS or any(isinstance(kind, Painter) for kind in kinds.values()):
        return
    fields = {name: recording.table.field(name).take(slice(_MOST_ROWS)) for name in kinds}
    vectors = [name for name, kind in kinds.items() if isinstance(kind, Vector)]
    vectors = [name for name in vectors if fields[name].column.dtype.kind in "biuf"]
    for name, kind in kinds.items():
        if not vectors or not isinstance(kind, ImageKind):
            continue
        features, kept = kind.features(fields[name]), _kept(kind.sizes(fields[name]), recording.groups)
        for other in vectors:
            if features is not None and _most_explained(fields[other].values, features, kept) > _TELLING:
                yield (
                    f"Column {name!r} tells much about {other!r}, but in the twin the two have at most their class in "
                    f"common, so no model learns {other!r} from its pictures. Record one position as a column of its "
                    "own and name it with label= or target=, or keep tests of the score to real data."
                )


def _kept(sizes: Array, groups: Array | None) -> Array:
    """What the twin's pictures do share with other columns: their sizes, and a column of 0 and 1 for each class."""
    groups = np.zeros(len(sizes)) if groups is None else groups[: len(sizes)]
    return np.column_stack([np.nan_to_num(sizes), groups[:, None] == np.unique(groups)])


def _most_explained(vectors: Array, features: Array, kept: Array) -> float:
    """For the position that is best predicted. Each half of the rows is predicted from the other."""
    values = vectors.reshape(len(vectors), -1).astype(np.float64)
    values[~np.isfinite(values)] = 0
    values = (values - values.mean(axis=0)) / np.where(values.std(axis=0) > 0, values.std(axis=0), 1)
    left = values - kept @ np.linalg.lstsq(kept, values, rcond=None)[0]
    errors, even = left.copy(), np.arange(len(left)) % 2 == 0
    for half in (even, ~even):
        errors[half] -= learners.linear(features[~half], left[~half], features[half])
    return float(np.mean(left**2 - errors**2, axis=0).max(initial=0))
