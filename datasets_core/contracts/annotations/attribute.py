"""`BoxAttribute`: one value that each box has besides its place, such as its label, its area or a flag."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from ...schema.blocks import Array
from ..base.strings import as_strings
from ..stats.grid import from_numbers
from ..stats.knots import Knots, fit_knots
from .classes import are_all_known, may_be_named
from .placement import MOST_BOXES, Objects

# A value is taken for an area where its logarithm correlates this well with that of the box's.
_LIKE_AN_AREA = 0.9
_MOST_TEXTS = 64


class BoxAttribute(Struct, omit_defaults=True, forbid_unknown_fields=True):
    #: "class": the box's class decides the value. "area": it is a multiple of the box's area.
    #: "serial": no two boxes share it. "nothing": it is drawn by itself.
    follows: Literal["class", "area", "nothing", "serial"]
    #: The value of each class, or the texts that follow nothing.
    values: list[int | float | str] = []
    #: The distribution of the value, of its ratio to the area, or of a text's index in `values`.
    knots: Knots | None = None
    whole: bool = False
    #: Whether `values` are the real ones, and whether a check may take them for all that there are.
    real: bool = True
    closed: bool = False

    @classmethod
    def fit(cls, values: Array, objects: Objects, areas: Array, keeps_text: bool, min_rows: int) -> BoxAttribute:
        """`values` and `areas` have the shape (boxes,). Text is stored only with `keeps_text`."""
        firsts = np.unique(objects.classes, return_index=True)[1]
        has_every_class = len(firsts) == objects.classes.max(initial=-2) + 1
        if has_every_class and (values == values[firsts][objects.classes]).all():
            return cls._of_classes(values[firsts], objects, keeps_text, min_rows)
        if values.dtype.kind in "SU":
            return cls._of_texts(values, objects, keeps_text, min_rows)
        finite = np.isfinite(values) & (areas > 0)
        values, areas = values[finite].astype(np.float64), areas[finite]
        whole = bool((values % 1 == 0).all())
        # One row may repeat a value for all of its boxes.
        least = min_rows * math.ceil(len(values) / len(objects.counts) or 1)
        if correlates_with_area(values, areas):
            return cls("area", knots=fit_knots((values / areas).round(3), False, least, 12, 2), whole=whole)
        if whole and len(np.unique(values)) == len(values) > least:
            return cls("serial")
        return cls("nothing", knots=fit_knots(values, whole, least, 16, 16), whole=whole)

    @classmethod
    def _of_classes(cls, values: Array, objects: Objects, keeps_text: bool, min_rows: int) -> BoxAttribute:
        """From one value for each class. Those of rare classes get stand-ins."""
        pairs = np.unique(objects.classes * len(objects.counts) + objects.row_indices)
        rows = np.bincount(pairs // len(objects.counts))
        stand_ins: list[Any]
        if values.dtype.kind in "SU":
            real, named = as_strings(values).tolist(), (rows >= min_rows) & keeps_text
            stand_ins = [f"class_{number + 1}" for number in range(len(real))]
        else:
            # Adding 0 turns booleans into numbers, which the file can hold.
            real = (values + 0).tolist()
            distinct, places = np.unique(values.astype(np.float64), return_inverse=True)
            named = may_be_named(distinct, np.bincount(places, rows), min_rows)[places]
            # A made-up number could lie outside a model's outputs, so a rare class passes for the commonest.
            stand_ins = (values[named][:1] + 0).tolist() * len(real) or list(range(len(real)))
        shown = [each if stays else other for each, stays, other in zip(real, named, stand_ins, strict=True)]
        return cls("class", shown, real=bool(named.all()), closed=are_all_known(named, rows))

    @classmethod
    def _of_texts(cls, values: Array, objects: Objects, keeps_text: bool, min_rows: int) -> BoxAttribute:
        """Texts that no class decides. The rarest of very many are left out."""
        ranks = frequency_ranks(values)
        common = ranks < _MOST_TEXTS
        firsts = np.unique(ranks[common], return_index=True)[1]
        own = objects._replace(classes=ranks).where(common)
        attribute = cls._of_classes(values[common][firsts], own, keeps_text, min_rows)
        attribute.follows, attribute.closed = "nothing", attribute.closed and bool(common.all())
        attribute.knots = fit_knots(ranks[common], True, 1, most_exact=_MOST_TEXTS)
        return attribute

    def literals(self) -> list[object]:
        """Its values, among which may be stand-ins, or else its frequent numbers."""
        if self.real and self.knots and self.follows == "nothing" and not self.values:
            return [*self.knots.frequent]
        return [*self.values]

    def drawn(self, objects: Objects, areas: Array, key: int, indices: Array, dtype: np.dtype[Any]) -> Array:
        """The value of each of a twin's boxes, shape (boxes,). `indices` are the numbers of its rows."""
        if self.values or self.follows == "class":
            places = objects.classes if self.knots is None else self._quantiles(objects, key, indices).astype(np.intp)
            values: Array = np.array(self.values or [""]).take(places, mode="clip")
            return np.char.encode(values, "latin-1", "replace") if dtype.kind == "S" else values
        if self.knots is None:
            serials: Array = indices[objects.row_indices].astype(np.int64) * MOST_BOXES + objects.places
            return serials.astype(dtype)
        values = self._quantiles(objects, key, indices)
        values = values * areas if self.follows == "area" else values
        return from_numbers(np.rint(values) if self.whole else values, dtype)

    def classes(self, values: Array) -> Array:
        """The class that has each value, or -1."""
        if values.dtype.kind in "SU" and not self.real and not set(as_strings(values)) <= set(self.values):
            return frequency_ranks(values)
        numbers = {value: number for number, value in reversed(list(enumerate(self.values)))}
        found = as_strings(values) if values.dtype.kind in "SU" else values
        return np.array([numbers.get(value, -1) for value in found.tolist()], np.intp)

    def unknown(self, values: Array) -> Array:
        """Which of `values` (boxes,) no recorded box had, if the recorded ones can be taken for all."""
        return self.classes(values) < 0 if self.closed else np.zeros(len(values), bool)

    def _quantiles(self, objects: Objects, key: int, indices: Array) -> Array:
        assert self.knots is not None
        return self.knots.histogram.quantile(objects.uniforms(key, indices, 1)[:, 0])

    @property
    def is_area(self) -> bool:
        """Whether it is the width times the height of its box."""
        return self.follows == "area" and self.knots is not None and self.knots.values == [1]


def correlates_with_area(values: Array, areas: Array) -> bool:
    valid = areas > 0
    if values.dtype.kind not in "iuf" or valid.sum() < 3 or not (values[valid] > 0).all():
        return False
    return bool(np.corrcoef(np.log(values[valid]), np.log(areas[valid]))[0, 1] > _LIKE_AN_AREA)


def frequency_ranks(values: Array) -> Array:
    """The rank of each value by how common it is, from 0 for the commonest."""
    _, numbers, counts = np.unique(values, axis=0, return_inverse=True, return_counts=True)
    ranks: Array = np.argsort(np.argsort(-counts, kind="stable"))[numbers.ravel()]
    return ranks
