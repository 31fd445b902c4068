"""`BoxPlacement`: the classes, sizes and places of the boxes in an image."""

from __future__ import annotations

from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from ...randomness import hashing
from ...schema.blocks import Array
from ..stats.knots import Knots, fit_knots

#: In one row.
MOST_BOXES = 10_000
_MOST_FIGURES, _STEPS, _EXACT_VALUES, _BANDS = 64, 12, 2, 8
_TRIES, _TRIAL_ROWS = (1, 2, 3, 5, 8, 16), 200
# A box keeps clear of only so many of those before it, so that time grows no faster than their number.
_NEIGHBOURS = 48


class Objects(NamedTuple):
    """The boxes of some rows, one row's after another's."""

    counts: Array
    #: Left, top, right and bottom, as fractions of the image.
    corners: Array
    classes: Array

    @property
    def row_indices(self) -> Array:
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
        return Objects(
            np.bincount(self.row_indices[kept], minlength=len(self.counts)), *(each[kept] for each in self[1:])
        )

    def rows_with(self, chosen: Array) -> int:
        return len(np.unique(self.row_indices[chosen]))

    def uniforms(self, key: int, indices: Array, count: int) -> Array:
        """Values between 0 and 1 for each box, which only its row's number and its place there decide."""
        return hashing.unit(key, hashing.mix(indices[self.row_indices]) + self.places.astype(np.uint64), count)


class BoxGeometry(Struct, array_like=True):
    """The boxes of one class."""

    #: The square root of the area, and the width as a share of width and height together.
    size: Knots
    shape: Knots
    #: The share of the free room that lies to the left of a box, and above it.
    across: Knots
    down: Knots

    @classmethod
    def fit(cls, corners: Array, rows: int, min_rows: int) -> BoxGeometry:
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
    figures: list[BoxGeometry]
    #: For each class. Rare ones share a figure.
    figure_of: list[Annotated[int, Meta(ge=0)]]
    #: Above 0, the chance that a box has the class of the one before it. Below 0, that a row has its fair mix.
    sameness: Annotated[float, Meta(ge=-1, le=1)] = 0.0
    #: A box takes the least crowded of this many places.
    tries: Annotated[int, Meta(ge=1, le=max(_TRIES))] = 1
    #: Where rows have no label, their groups are bands of their number of boxes. These are the bands' upper ends.
    bands: list[int] = []

    @classmethod
    def fit(cls, objects: Objects, classes: int, groups: Array | None, min_rows: int) -> BoxPlacement:
        """The boxes are valid, and the commonest classes have the lowest numbers."""
        everything, bands = np.ones(len(objects.classes), bool), []
        if groups is None and classes > 1 and objects.counts.any():
            counts = np.sort(objects.counts[objects.counts > 0])
            steps = min(_BANDS, len(counts) // (2 * min_rows))
            bands = np.unique(counts[np.arange(1, steps) * len(counts) // max(steps, 1)]).tolist()
            groups = np.searchsorted(bands, objects.counts) if bands else None
        of_groups = [] if groups is None else [groups[objects.row_indices] == each for each in range(groups.max() + 1)]
        shares = [
            np.bincount(objects.classes[chosen if objects.rows_with(chosen) >= min_rows else everything], None, classes)
            for chosen in [*of_groups, everything]
        ]
        members = [everything] + [objects.classes == number for number in range(min(classes, _MOST_FIGURES))]
        layout = cls([each.tolist() for each in shares], [], [0] * classes, bands=bands)
        for number, chosen in enumerate(members, -1):
            if number < 0 or (classes > 1 and objects.rows_with(chosen) >= min_rows):
                layout.figure_of[max(number, 0)] = len(layout.figures)
                layout.figures.append(BoxGeometry.fit(objects.corners[chosen], objects.rows_with(chosen), min_rows))
        layout._tune(objects.where(objects.row_indices < _TRIAL_ROWS), groups)
        return layout

    def draw(self, counts: Array, groups: Array | None, key: int, indices: Array) -> Objects:
        objects = Objects(counts, np.zeros((counts.sum(), 4)), np.zeros(counts.sum(), np.intp))
        objects.classes[:] = self._classes(objects, groups, key, indices)
        unit = objects.uniforms(key ^ 1, indices, 2 + 2 * self.tries)
        sides, starts = np.empty((len(unit), 2)), np.empty((len(unit), self.tries, 2))
        figures = np.array(self.figure_of)[objects.classes]
        for number in np.unique(figures):
            figure, chosen = self.figures[number], figures == number
            size = figure.size.histogram.quantile(unit[chosen, 0])
            shape = figure.shape.histogram.quantile(unit[chosen, 1]).clip(1e-3, 1 - 1e-3)
            stretch = np.sqrt(shape / (1 - shape))
            sides[chosen] = np.stack([size * stretch, size / stretch], axis=1).clip(1e-4, 1)
            starts[chosen, :, 0] = figure.across.histogram.quantile(unit[chosen, 2::2])
            starts[chosen, :, 1] = figure.down.histogram.quantile(unit[chosen, 3::2])
        starts = starts.clip(0, 1) * (1 - sides[:, None])
        candidates = np.concatenate([starts, starts + sides[:, None]], axis=2)
        objects.corners[:], firsts = candidates[:, 0], counts.cumsum() - counts
        for place in range(1, int(counts.max(initial=0)) if self.tries > 1 else 0):
            boxes = firsts[counts > place] + place
            before = objects.corners[boxes[:, None] - np.arange(1, min(place, _NEIGHBOURS) + 1)]
            crowding = _overlap(candidates[boxes, :, None], before[:, None]).max(axis=2)
            objects.corners[boxes] = candidates[boxes, crowding.argmin(axis=1)]
        return objects

    def _classes(self, objects: Objects, groups: Array | None, key: int, indices: Array) -> Array:
        row_indices, places = objects.row_indices, objects.places
        unit, again, order = objects.uniforms(key, indices, 3).T
        groups = np.searchsorted(self.bands, objects.counts) if self.bands else groups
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
        lists = (
            np.full(len(unit), last)
            if groups is None
            else np.where(groups < 0, last, groups.clip(0, last))[row_indices]
        )
        for number in np.unique(lists):
            bounds = np.cumsum(self.shares[number])
            classes[lists == number] = np.searchsorted(bounds[:-1], unit[lists == number] * bounds[-1], "right")
        return classes

    def _tune(self, real: Objects, groups: Array | None) -> None:
        """Until rows have as many different classes as the real ones, and boxes overlap as much."""
        if real.counts.max(initial=0) < 2:
            return

        def trial() -> Objects:
            return self.draw(real.counts, groups, 0, np.arange(len(real.counts)))

        misses = {}
        for self.sameness in (0.0, -1.0, -0.5, 0.2, 0.4, 0.6, 0.75, 0.9, 1.0):
            misses[self.sameness] = abs(_variety(trial()) - _variety(real))
        self.sameness = min(misses, key=misses.__getitem__)
        crowding = {}
        for self.tries in _TRIES:
            crowding[self.tries] = abs(_crowding(trial()) - _crowding(real))
        self.tries = min(crowding, key=crowding.__getitem__)


def _overlap(first: Array, second: Array) -> Array:
    """The area that boxes share."""
    sides = (np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(first[..., :2], second[..., :2])).clip(0)
    area: Array = sides[..., 0] * sides[..., 1]
    return area


def _variety(objects: Objects) -> int:
    return len(np.unique(objects.row_indices * (objects.classes.max() + 1) + objects.classes))


def _crowding(objects: Objects) -> float:
    places, corners = objects.places, objects.corners
    lags = range(1, min(int(places.max()), _NEIGHBOURS) + 1)
    return sum(float(_overlap(corners[lag:], corners[:-lag])[places[lag:] >= lag].sum()) for lag in lags)
