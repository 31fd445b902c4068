"""One column of images is another at a smaller size, as in the pairs that super-resolution is trained on."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING, Annotated, ClassVar, get_args

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from ....schema.blocks import Array
from ...base.downsampling import SIDE_BESIDE_ARRAYS, at_most
from ...base.rule import Rule, rules
from ..kinds.image import MOST_PIXELS, ImageKind
from ..resizing import Filter, averaged, resize
from ..thumbnails import with_channels

if TYPE_CHECKING:
    from ....schema.spec import Column
    from ...base.draw import Draw
    from ...base.field import Field
    from ...base.rule_search import RuleSearch
    from ...base.table import Table

# Images are compared on a grid this coarse, where filters, JPEG and the sample's own downsampling hardly show.
_GRID = 16
_ROWS_INSPECTED = 24
# A pair differs by at most this share of what two unrelated images do, and a check allows at least the second share.
_MOST_ERROR, _LEAST_TOLERANCE = 0.35, 0.1

Side = Annotated[int, Meta(ge=1, le=MOST_PIXELS)]


@rules.register
class Resized(Rule, tag="resized"):
    # Before the rules that would tie the two columns' sizes together in other ways.
    priority: ClassVar[int] = 100
    exact: ClassVar[bool] = True

    small: str
    large: str
    #: Each side is divided by this. None if all small images have one size, which their kind then draws.
    factor: Side | None = None
    rounds_up: bool = False
    filter: Filter = "BICUBIC"
    #: The root mean square by which a pair may differ on the coarse grid.
    tolerance: Annotated[float, Meta(ge=0)] = 0.0
    #: The parts that hold the sizes of the small images and of the large ones, where a `factor` ties them.
    small_sides: list[str] = []
    large_sides: list[str] = []

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        table = search.table
        images = {name: kind for name in search.names if isinstance(kind := table.kinds[name], ImageKind)}
        sizes = {
            name: kind.sizes(table.field(name))
            for name, kind in images.items()
            if _is_resizable(kind, table.field(name))
        }
        # The largest first, so that it is the source of all others.
        for large, small in combinations(sorted(sizes, key=lambda name: -np.nansum(sizes[name])), 2):
            if not search.is_free(small) or images[small].model.channels != images[large].model.channels:
                continue
            rule = cls(small, large, support=len(table))._with_sizes(sizes[small], sizes[large])
            first = table.take(slice(_ROWS_INSPECTED))
            if rule is None or rule._tolerance_for(first) is None or (tolerance := rule._tolerance_for(table)) is None:
                continue
            rule.tolerance, rule.filter = tolerance, rule._best_filter(first)
            if rule.factor:
                rule.small_sides = images[small].size_parts(small, table.field(small).column)
                rule.large_sides = images[large].size_parts(large, table.field(large).column)
            yield rule

    @property
    def inputs(self) -> list[str]:
        return [self.large, *self.large_sides]

    @property
    def outputs(self) -> list[str]:
        return [self.small, *self.small_sides]

    @property
    def sentence(self) -> str:
        return f"{self.small!r} is {self.large!r} resized{f' to 1/{self.factor} of its sides' if self.factor else ''}."

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        small, large = self._kinds(draw)
        if name == self.small:
            return self._rows(draw.field(self.large), small.drawn_sizes(name, draw), draw)
        return self._side(name, self._divided(large.drawn_sizes(self.large, draw)), draw)

    def preview(self, name: str, column: Column, draw: Draw) -> Field:
        """As `ImageKind.preview`, which makes no image at its full size."""
        small, large = self._kinds(draw)
        field = small.preview(name, column, draw)
        sizes = [at_most(height, width, SIDE_BESIDE_ARRAYS) for height, width in small.drawn_sizes(name, draw).tolist()]
        field.values = self._rows(large.preview(self.large, draw.column(self.large), draw), np.array(sizes), draw)
        return field

    def violations(self, table: Table) -> Array:
        small, large = (
            kind.sizes(table.field(name)) for kind, name in zip(self._kinds(table), self._names, strict=True)
        )
        broken = _distances(*self._grids(table)) > self.tolerance
        if self.factor:
            broken |= (small != self._divided(large)).any(axis=1)
        # A file that cannot be decoded has a finding of its own.
        decodable: Array = ~np.isnan(small + large).any(axis=1)
        return decodable & broken

    @property
    def _names(self) -> tuple[str, str]:
        return self.small, self.large

    def _kinds(self, table: Table) -> tuple[ImageKind, ImageKind]:
        small, large = table.kinds[self.small], table.kinds[self.large]
        if not isinstance(small, ImageKind) or not isinstance(large, ImageKind):
            raise TypeError(f"{self.small!r} and {self.large!r} are not both images")
        return small, large

    def _with_sizes(self, small: Array, large: Array) -> Resized | None:
        """The rule that gives these sizes, each of shape (rows, 2), if any does."""
        if np.isnan(small + large).any():
            return None
        factor = round(float(np.median(large / small)))
        for rule in (replace(self, factor=factor, rounds_up=up) for up in (False, True) if factor > 1):
            if (rule._divided(large) == small).all():
                return rule
        return self if (small == small[0]).all() and (small != large).any() else None

    def _divided(self, sizes: Array) -> Array:
        divided: Array = (np.ceil if self.rounds_up else np.floor)(sizes / (self.factor or 1)).clip(1)
        return divided

    def _side(self, part: str, sizes: Array, draw: Draw) -> Array:
        """One of `small_sides`, from heights and widths of shape (rows, 2)."""
        kind, column = self._kinds(draw)[0], draw.column(self.small)
        if kind.layout.axes == "encoded":
            return sizes[:, self.small_sides.index(part)]
        varying = [axis for axis, length in enumerate(column.shape) if not isinstance(length, int)]
        axis = varying[self.small_sides.index(part)] - (kind.layout.axes == "CHW")
        return sizes[:, axis].astype(draw.column(part).dtype)

    def _grids(self, table: Table) -> tuple[Array, Array]:
        """The small images and the large ones on one coarse grid, each of shape (rows, cells)."""
        kinds = self._kinds(table)
        side = int(np.clip(min(kinds[0].model.size) // 2, 1, _GRID))

        def coarse(kind: ImageKind, name: str) -> Array:
            images = (with_channels(each, kind.model.channels) for each in kind.pixels(table.field(name)))
            return np.array([averaged(each.transpose(2, 0, 1)[None], (side, side)).ravel() for each in images])

        small, large = map(coarse, kinds, self._names)
        return small, large

    def _tolerance_for(self, table: Table) -> float | None:
        """None unless every pair is far more alike than the images of two rows are."""
        small, large = self._grids(table)
        unrelated = float(np.median(_distances(small, np.roll(large, 1, axis=0))))
        worst = float(_distances(small, large).max())
        if not worst < _MOST_ERROR * unrelated:
            return None
        # Twice the worst, to let new pairs pass. In whole steps, so that it tells little of that one pair.
        step = _LEAST_TOLERANCE * unrelated
        return float(f"{step * max(math.ceil(2 * worst / step), 1):.2g}")

    def _best_filter(self, table: Table) -> Filter:
        """Bicubic, the usual one, where the sample holds the large images at a smaller size."""
        errors = dict.fromkeys(get_args(Filter), 0.0)
        small, large = (
            kind.pixels(table.field(name), MOST_PIXELS)
            for kind, name in zip(self._kinds(table), self._names, strict=True)
        )
        sizes = self._kinds(table)[1].sizes(table.field(self.large)).tolist()
        for target, source, size in zip(small, large, sizes, strict=True):
            for each in errors if list(source.shape[:2]) == size else ():
                made = with_channels(resize(source, (target.shape[0], target.shape[1]), each), target.shape[2])
                errors[each] += float(np.square(made.astype(np.float32) - target).mean())
        best: Filter = min(errors, key=errors.__getitem__)
        return best

    def _rows(self, sources: Field, sizes: Array, draw: Draw) -> Array:
        """The `Field.values` of the small images, whose heights and widths are `sizes` (rows, 2)."""
        (small, large), column = self._kinds(draw), draw.column(self.small)
        dtype = np.dtype(np.float32) if small.layout.deep else column.dtype

        def resized(source: Array, size: list[int]) -> Array:
            # Some filters overshoot, and the real values may have been clipped.
            return small.to_pixels(resize(source, (size[0], size[1]), self.filter).astype(np.float32), dtype)

        return small.stored(self.small, column, draw, map(resized, large.pixels(sources, MOST_PIXELS), sizes.tolist()))


def _is_resizable(kind: ImageKind, field: Field) -> bool:
    """Not a flattened image, nor arrays that differ in their number of channels."""
    if kind.layout.axes == "encoded":
        return True
    return not kind.layout.flattened and not np.ptp(kind.layout.dimensions(field.shapes)[:, 2])


def _distances(first: Array, second: Array) -> Array:
    """The root mean square of the differences between rows of shape (rows, cells)."""
    distances: Array = np.sqrt(np.square(np.nan_to_num(first - second), dtype=np.float64).mean(axis=1))
    return distances
