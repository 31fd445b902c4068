"""`Region`: one class of a mask, drawn as the peaks of a random field. The joint model gives its share of a row."""

from __future__ import annotations

from functools import cached_property
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct, field

from ...randomness import hashing
from ...schema.blocks import Array
from ..image.resizing import averaged, upsample
from ..stats.quantization import Quantized, pack
from .random_fields import value_noise
from .scene import SIDE, dilated, stack_by_shape

_PRIOR_SIDE, _TRIAL_ROWS, _TRIALS = 8, 32, 4
# Nearly all of a mask's edges run along a class that is an outline.
_EDGES_OF_AN_OUTLINE = 0.9
MOST_THICKNESS = 32

Spacing = Annotated[int, Meta(ge=1, le=SIDE)]


class Region(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    #: The class's number in the mask.
    number: Annotated[int, Meta(ge=1)]
    #: Down and across, the cells between independent values of the noise whose peaks the class covers.
    spacings: tuple[Spacing, Spacing] = (16, 16)
    #: The spatial prior: on a coarse grid, the normal score of how often the class is there.
    prior: list[list[Any]] = field(name="habit", default_factory=list)

    @classmethod
    def fit(cls, number: int, masks: list[Array], min_rows: int) -> Region:
        """`masks` are boolean grids of the class, one for each row that has it."""
        region = cls(number)
        if len(masks) < min_rows:
            return region
        frequency = sum(
            averaged(stack[:, None], (_PRIOR_SIDE, _PRIOR_SIDE)).sum(axis=0) for _, stack in stack_by_shape(masks)
        )
        # As if `min_rows` more rows had the class anywhere, which keeps chance and single rows out.
        frequency = (np.ravel(frequency) + np.mean(frequency) / len(masks) * min_rows) / (len(masks) + min_rows)
        region.prior = pack(hashing.normal_quantile(frequency.astype(np.float64).clip(1e-4, 1 - 1e-4)))
        real, errors = list(stack_by_shape(masks[:_TRIAL_ROWS])), {}
        for _ in range(_TRIALS):
            trials = [np.zeros(stack.shape, np.uint8) for _, stack in real]
            for trial, (rows, stack) in zip(trials, real, strict=True):
                region.draw(trial, stack.mean(axis=(1, 2)), 0, rows)
            # Twice the spacing gives about half the borders.
            excess = _borders(trials) / _borders([stack for _, stack in real])
            errors[region.spacings] = float(np.abs(np.log(excess)).sum())
            down, across = np.rint(excess * region.spacings).clip(1, SIDE).astype(int).tolist()
            region.spacings = down, across
        region.spacings = min(errors, key=errors.__getitem__)
        return region

    def draw(self, classes: Array, shares: Array, key: int, indices: Array) -> None:
        """In `classes` (rows, height, width), give the class `shares` (rows,) of the cells, out of the background."""
        if not (rows := np.flatnonzero(shares > 0)).size:
            return
        shape, free = (classes.shape[1], classes.shape[2]), classes[rows] == 0
        # Two lattices make rounder peaks than one.
        heights = value_noise(hashing.key(key, self.number), indices[rows], 2, shape, self.spacings).sum(axis=1)
        heights = np.where(free, heights * np.float32(0.5**0.5) + upsample(self._prior_scores, shape)[0], -np.inf)
        counts = np.rint(shares[rows] * free[0].size).clip(1, free[0].size).astype(np.intp)
        lowest = [np.partition(each.ravel(), -count)[-count] for each, count in zip(heights, counts, strict=True)]
        classes[rows] = np.where(free & (heights >= np.array(lowest)[:, None, None]), self.number, classes[rows])

    @cached_property
    def _prior_scores(self) -> Array:
        scores = Quantized(self.prior, _PRIOR_SIDE**2).values[0] if self.prior else np.zeros(_PRIOR_SIDE**2)
        return scores.reshape(1, 1, _PRIOR_SIDE, _PRIOR_SIDE).astype(np.float32)


def find_outline(masks: list[Array], classes: int) -> tuple[int, int] | None:
    """The class that lies between the objects and the background, as an ignore value often does, and its thickness."""
    cells, borders = np.zeros(classes), np.zeros(classes)
    for _, stack in stack_by_shape(masks):
        cells += np.bincount(stack.ravel(), minlength=classes)
        for lines in (stack, stack.swapaxes(1, 2)):
            before, after = lines[:, :-1], lines[:, 1:]
            borders += np.bincount(np.append(before[before != after], after[before != after]), minlength=classes)
    if np.count_nonzero(cells) < 3:
        return None
    number = 1 + int(borders[1:].argmax())
    # A thin line has gaps on a coarse grid, so it need only be thin.
    thickness = 2 * cells[number] / max(borders[number], 1)
    share = borders[number] / max(borders.sum() / 2, 1)
    others = borders.sum() - borders[number] - borders[0]
    if others > borders[number] / 5 and (share > _EDGES_OF_AN_OUTLINE or (thickness < 1.5 and share > 0.5)):
        return number, min(max(round(1.3 * thickness), 1), MOST_THICKNESS)
    return None


def outline_of(objects: Array, thickness: int) -> Array:
    """The cells within `thickness` of the marked ones."""
    for _ in range(thickness):
        objects = dilated(objects)
    return objects


def _borders(masks: list[Array]) -> Array:
    """How often neighbouring cells of some stacks differ, down and across, shape (2,)."""
    return np.array([1 + sum(np.count_nonzero(np.diff(each, axis=axis)) for each in masks) for axis in (1, 2)])
