"""`BoxPlacement`: the classes, sizes and places of the boxes in an image."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct, field
from msgspec.structs import replace

from ...randomness import hashing
from ...schema.blocks import Array
from ..stats.knots import Knots, fit_knots

#: In one row.
MOST_BOXES = 10_000
_MOST_GEOMETRIES, _STEPS, _EXACT_VALUES = 64, 12, 2
_SAMENESSES = (0.0, -1.0, -0.5, 0.2, 0.4, 0.6, 0.75, 0.9, 1.0)
_TRIES, _TRIAL_ROWS = (1, 2, 3, 5, 8, 16), 200
# A box keeps clear of only so many of those before it, so that time grows no faster than their number.
_NEIGHBOURS = 48


class Objects(NamedTuple):
    """The boxes of some rows, one row's after another's."""

    #: The boxes in each row, shape (rows,).
    counts: Array
    #: Left, top, right and bottom, as fractions of the image, shape (boxes, 4).
    corners: Array
    #: Shape (boxes,).
    classes: Array

    @property
    def row_indices(self) -> Array:
        """Each box's row, shape (boxes,)."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @property
    def places(self) -> Array:
        """Each box's number in its row."""
        places: Array = np.arange(len(self.corners)) - np.repeat(self.counts.cumsum() - self.counts, self.counts)
        return places

    def of_rows(self, rows: Array) -> Objects:
        counts = self.counts[rows]
        boxes = np.arange(counts.sum()) + np.repeat(self.counts.cumsum()[rows] - counts.cumsum(), counts)
        return Objects(counts, self.corners[boxes], self.classes[boxes])

    def where(self, kept: Array) -> Objects:
        """The same rows, with only the boxes that the mask `kept` (boxes,) marks."""
        counts = np.bincount(self.row_indices[kept], minlength=len(self.counts))
        return Objects(counts, self.corners[kept], self.classes[kept])

    def rows_with(self, chosen: Array) -> int:
        """How many rows have a box that the mask `chosen` (boxes,) marks."""
        return len(np.unique(self.row_indices[chosen]))

    def uniforms(self, key: int, indices: Array, count: int) -> Array:
        """Uniform values of shape (boxes, count), decided by the row's number in `indices` and the box's place."""
        return hashing.unit(key, hashing.mix(indices[self.row_indices]) + self.places.astype(np.uint64), count)


class BoxGeometry(Struct, array_like=True):
    """The distributions of the sizes and places of the boxes of one class."""

    #: The square root of the area, and the width as a share of width and height together.
    size: Knots
    shape: Knots
    #: The share of the free room that lies to the left of a box, and above it.
    across: Knots
    down: Knots

    @classmethod
    def fit(cls, corners: Array, rows: int, min_rows: int) -> BoxGeometry:
        """From `corners` (boxes, 4) that lie in `rows` rows. Too few rows give boxes of a middling size, anywhere."""
        if rows < min_rows:
            middling, anywhere = (Knots([low, high], [0, 1], [0, 0], False) for low, high in ((0.3, 0.6), (0, 1)))
            return cls(middling, middling, anywhere, anywhere)
        sides = corners[:, 2:] - corners[:, :2]
        room = (corners[:, :2] / (1 - sides).clip(1e-6)).clip(0, 1)
        measures = (np.sqrt(sides.prod(axis=1)), sides[:, 0] / sides.sum(axis=1), *room.T)
        return cls(*(fit_knots(each.round(3), False, min_rows, _STEPS, _EXACT_VALUES) for each in measures))


class BoxPlacement(Struct, omit_defaults=True, forbid_unknown_fields=True):
    #: How many boxes each class has, in rows of each group. The last list is for all rows.
    shares: list[list[Annotated[int, Meta(ge=0)]]]
    geometries: list[BoxGeometry] = field(name="figures")
    #: Each class's index in `geometries`. Rare classes share the first, which is that of all boxes.
    geometry_of: list[Annotated[int, Meta(ge=0)]] = field(name="figure_of")
    #: Above 0, the chance that a box has the class of the one before it. Below 0, minus the chance that a row's
    #: classes are drawn by systematic sampling, which gives each class its share of that very row.
    sameness: Annotated[float, Meta(ge=-1, le=1)] = 0.0
    #: Best-candidate sampling: of this many places, a box takes the one where it overlaps the others least.
    tries: Annotated[int, Meta(ge=1, le=max(_TRIES))] = 1

    @classmethod
    def fit(cls, objects: Objects, classes: int, groups: Array | None, min_rows: int) -> BoxPlacement:
        """`objects` are valid, and their commonest classes have the lowest numbers. `groups` are the rows' labels."""
        everything = np.ones(len(objects.classes), bool)
        of_groups = [] if groups is None else [groups[objects.row_indices] == each for each in range(groups.max() + 1)]
        shares = [
            np.bincount(objects.classes[chosen if objects.rows_with(chosen) >= min_rows else everything], None, classes)
            for chosen in [*of_groups, everything]
        ]
        geometries = [BoxGeometry.fit(objects.corners, objects.rows_with(everything), min_rows)]
        geometry_of = [0] * classes
        for number in range(min(classes, _MOST_GEOMETRIES)):
            chosen = objects.classes == number
            if classes > 1 and objects.rows_with(chosen) >= min_rows:
                geometry_of[number] = len(geometries)
                geometries.append(BoxGeometry.fit(objects.corners[chosen], objects.rows_with(chosen), min_rows))
        placement = cls([each.tolist() for each in shares], geometries, geometry_of)
        placement._tune(objects.where(objects.row_indices < _TRIAL_ROWS), groups)
        return placement

    def draw(self, counts: Array, groups: Array | None, key: int, indices: Array) -> Objects:
        """The boxes of a twin's rows. `counts`, `groups` and `indices` have the shape (rows,)."""
        objects = Objects(counts, np.zeros((counts.sum(), 4)), np.zeros(counts.sum(), np.intp))
        objects.classes[:] = self._classes(objects, groups, key, indices)
        unit = objects.uniforms(key ^ 1, indices, 2 + 2 * self.tries)
        sides, starts = np.empty((len(unit), 2)), np.empty((len(unit), self.tries, 2))
        geometries = np.array(self.geometry_of)[objects.classes]
        for number in np.unique(geometries):
            geometry, chosen = self.geometries[number], geometries == number
            size = geometry.size.histogram.quantile(unit[chosen, 0])
            shape = geometry.shape.histogram.quantile(unit[chosen, 1]).clip(1e-3, 1 - 1e-3)
            stretch = np.sqrt(shape / (1 - shape))
            sides[chosen] = np.stack([size * stretch, size / stretch], axis=1).clip(1e-4, 1)
            starts[chosen, :, 0] = geometry.across.histogram.quantile(unit[chosen, 2::2])
            starts[chosen, :, 1] = geometry.down.histogram.quantile(unit[chosen, 3::2])
        starts = starts.clip(0, 1) * (1 - sides[:, None])
        candidates = np.concatenate([starts, starts + sides[:, None]], axis=2)
        objects.corners[:], firsts = candidates[:, 0], counts.cumsum() - counts
        for place in range(1, int(counts.max(initial=0)) if self.tries > 1 else 0):
            boxes = firsts[counts > place] + place
            before = objects.corners[boxes[:, None] - np.arange(1, min(place, _NEIGHBOURS) + 1)]
            crowding = _intersection(candidates[boxes, :, None], before[:, None]).max(axis=2)
            objects.corners[boxes] = candidates[boxes, crowding.argmin(axis=1)]
        return objects

    def _classes(self, objects: Objects, groups: Array | None, key: int, indices: Array) -> Array:
        row_indices, places = objects.row_indices, objects.places
        unit, again, order = objects.uniforms(key, indices, 3).T
        if self.sameness < 0:
            # Evenly spaced values in a random order, so that each class gets its share of the row.
            fair, offset = hashing.unit(key ^ 2, indices, 2)[row_indices].T
            ranks = np.empty(len(unit))
            ranks[np.lexsort((order, row_indices))] = places
            unit = np.where(fair < -self.sameness, (ranks + offset) / objects.counts[row_indices], unit)
        else:
            repeats = (again < self.sameness) & (places > 0)
            unit = unit[np.maximum.accumulate(np.where(repeats, 0, np.arange(len(unit))))]
        last, classes = len(self.shares) - 1, np.zeros(len(unit), np.intp)
        lists = np.full(len(unit), last)
        if groups is not None:
            lists = np.where(groups < 0, last, groups.clip(0, last))[row_indices]
        for number in np.unique(lists):
            bounds = np.cumsum(self.shares[number])
            classes[lists == number] = np.searchsorted(bounds[:-1], unit[lists == number] * bounds[-1], "right")
        return classes

    def _tune(self, real: Objects, groups: Array | None) -> None:
        """Choose `sameness` and `tries` so that rows have as many classes as the real ones, and as much overlap."""
        if real.counts.max(initial=0) < 2:
            return

        def error(statistic: Callable[[Objects], float], trial: BoxPlacement) -> float:
            drawn = trial.draw(real.counts, groups, 0, np.arange(len(real.counts)))
            return abs(statistic(drawn) - statistic(real))

        self.sameness = min(_SAMENESSES, key=lambda each: error(_distinct_classes, replace(self, sameness=each)))
        self.tries = min(_TRIES, key=lambda each: error(_total_overlap, replace(self, tries=each)))


def _intersection(first: Array, second: Array) -> Array:
    """The area that boxes share. Both arguments hold corners along their last axis, and broadcast."""
    sides = (np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(first[..., :2], second[..., :2])).clip(0)
    area: Array = sides[..., 0] * sides[..., 1]
    return area


def _distinct_classes(objects: Objects) -> int:
    """The number of different classes in a row, summed over the rows."""
    return len(np.unique(objects.row_indices * (objects.classes.max() + 1) + objects.classes))


def _total_overlap(objects: Objects) -> float:
    """The area that each box shares with the `_NEIGHBOURS` before it in its row, summed over all boxes."""
    places, corners = objects.places, objects.corners
    lags = range(1, min(int(places.max()), _NEIGHBOURS) + 1)
    return sum(float(_intersection(corners[lag:], corners[:-lag])[places[lag:] >= lag].sum()) for lag in lags)
