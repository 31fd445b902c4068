"""`BoxAttribute`: one value that each box has besides its place, such as its label, its area or a flag."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from ...schema.blocks import Array
from ..base.field import as_strings
from ..stats.grid import from_numbers
from ..stats.knots import Knots, fit_knots
from .classes import are_all_known, may_be_named
from .placement import MOST_BOXES, Objects

# A value is taken for an area where its logarithm correlates this well with that of the box's.
_LIKE_AN_AREA = 0.9
_MOST_TEXTS = 64


class BoxAttribute(Struct, omit_defaults=True, forbid_unknown_fields=True):
    #: The class decides it, it is a multiple of the box's area, no two boxes share it, or it is drawn by itself.
    follows: Literal["class", "area", "nothing", "serial"]
    #: For each class. Of texts that follow nothing, `knots` are of their places here.
    values: list[int | float | str] = []
    #: Of the value, or of its ratio to the area.
    knots: Knots | None = None
    whole: bool = False
    #: Whether `values` are the real ones, and whether a check may take them for all that there are.
    real: bool = True
    closed: bool = False

    @classmethod
    def fit(cls, values: Array, objects: Objects, areas: Array, keeps_text: bool, min_rows: int) -> BoxAttribute:
        """`values` and `areas` have an entry for each of the boxes."""
        firsts = np.unique(objects.classes, return_index=True)[1]
        if len(firsts) == objects.classes.max(initial=-2) + 1 and (values == values[firsts][objects.classes]).all():
            return cls._of_classes(values[firsts], objects, keeps_text, min_rows)
        if values.dtype.kind in "SU":
            return cls._of_texts(values, objects, keeps_text, min_rows)
        finite = np.isfinite(values) & (areas > 0)
        values, areas = values[finite].astype(np.float64), areas[finite]
        whole = bool((values % 1 == 0).all())
        # One row may repeat a value for all of its boxes.
        least = min_rows * math.ceil(len(values) / len(objects.counts) or 1)
        if follows_areas(values, areas):
            return cls("area", knots=fit_knots((values / areas).round(3), False, least, 12, 2), whole=whole)
        if whole and len(np.unique(values)) == len(values) > least:
            return cls("serial")
        return cls("nothing", knots=fit_knots(values, whole, least, 16, 16), whole=whole)

    @classmethod
    def _of_classes(cls, values: Array, objects: Objects, keeps_text: bool, min_rows: int) -> BoxAttribute:
        pairs = np.unique(objects.classes * len(objects.counts) + objects.owners)
        rows = np.bincount(pairs // len(objects.counts))
        stand_ins: list[Any]
        if values.dtype.kind in "SU":
            real, named = as_strings(values).tolist(), (rows >= min_rows) & keeps_text
            stand_ins = [f"class_{number + 1}" for number in range(len(real))]
        else:
            real, (distinct, places) = (values + 0).tolist(), np.unique(values.astype(np.float64), return_inverse=True)
            named = may_be_named(distinct, np.bincount(places, rows), min_rows)[places]
            # A made-up number could lie outside a model's outputs, so a rare class passes for the commonest.
            stand_ins = (values[named][:1] + 0).tolist() * len(real) or list(range(len(real)))
        shown = [each if stays else other for each, stays, other in zip(real, named, stand_ins, strict=True)]
        return cls("class", shown, real=bool(named.all()), closed=are_all_known(named, rows))

    @classmethod
    def _of_texts(cls, values: Array, objects: Objects, keeps_text: bool, min_rows: int) -> BoxAttribute:
        """Texts that no class decides. The rarest of very many are left out."""
        ranks = ranked(values)
        common = ranks < _MOST_TEXTS
        firsts = np.unique(ranks[common], return_index=True)[1]
        own = objects._replace(classes=ranks).where(common)
        attribute = cls._of_classes(values[common][firsts], own, keeps_text, min_rows)
        attribute.follows, attribute.closed = "nothing", attribute.closed and bool(common.all())
        attribute.knots = fit_knots(ranks[common], True, 1, most_exact=_MOST_TEXTS)
        return attribute

    def drawn(self, objects: Objects, areas: Array, key: int, indices: Array, dtype: np.dtype[Any]) -> Array:
        if self.values or self.follows == "class":
            places = objects.classes if self.knots is None else self._quantiles(objects, key, indices).astype(np.intp)
            values: Array = np.array(self.values or [""]).take(places, mode="clip")
            return np.char.encode(values, "latin-1", "replace") if dtype.kind == "S" else values
        if self.knots is None:
            serials: Array = indices[objects.owners].astype(np.int64) * MOST_BOXES + objects.places
            return serials.astype(dtype)
        values = self._quantiles(objects, key, indices)
        values = values * areas if self.follows == "area" else values
        return from_numbers(np.rint(values) if self.whole else values, dtype)

    def classes(self, values: Array) -> Array:
        """The class that has each value, or -1."""
        if values.dtype.kind in "SU" and not self.real and not set(as_strings(values)) <= set(self.values):
            return ranked(values)
        numbers = {value: number for number, value in reversed(list(enumerate(self.values)))}
        found = as_strings(values) if values.dtype.kind in "SU" else values
        return np.array([numbers.get(value, -1) for value in found.tolist()], np.intp)

    def unknown(self, values: Array) -> Array:
        """Which values a check reports."""
        return self.classes(values) < 0 if self.closed else np.zeros(len(values), bool)

    def _quantiles(self, objects: Objects, key: int, indices: Array) -> Array:
        assert self.knots is not None
        return self.knots.histogram.quantile(objects.units(key, indices, 1)[:, 0])

    @property
    def is_area(self) -> bool:
        """Whether it is the width times the height of its box."""
        return self.follows == "area" and self.knots is not None and self.knots.values == [1]


def follows_areas(values: Array, areas: Array) -> bool:
    sound = areas > 0
    if values.dtype.kind not in "iuf" or sound.sum() < 3 or not (values[sound] > 0).all():
        return False
    return bool(np.corrcoef(np.log(values[sound]), np.log(areas[sound]))[0, 1] > _LIKE_AN_AREA)


def ranked(values: Array) -> Array:
    """Numbers from 0 for the different values, or rows of values. The commonest has the lowest."""
    _, numbers, counts = np.unique(values, axis=0, return_inverse=True, return_counts=True)
    ranks: Array = np.argsort(np.argsort(-counts, kind="stable"))[numbers.ravel()]
    return ranks
