"""`ImageAnnotation`: a kind whose objects show in an image. It paints them, and is scored by finding them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from ..base.draw import Draw
from ..base.kind import Kind, Task
from ..image.kinds.image import ImageKind
from ..image.thumbnails import with_channels
from .appearance import ObjectAppearance
from .scene import SIDE, Scene, Shape, alike, blurred, grid_of, resampled, stacks

if TYPE_CHECKING:
    from ..base.recording import Recording
    from ..base.table import Table

_CELLS_TO_FIT = 1_500_000
_TASK_ROWS, _TASK_CELLS_PER_ROW, _TASK_SIDE, _TASK_CLASSES = 500, 32, 64, 24
# A learner sees a cell, the means of the squares that reach this far around it, and how rough the first of them is.
_REACHES = (1, 4)


class ImageAnnotation(Kind, kw_only=True):
    annotates: ClassVar[bool] = True
    scored_beside_outcome: ClassVar[bool] = True

    #: The column of pictures that the objects belong to.
    picture: str | None = None
    #: None where another column paints the picture, or too few rows show an object.
    look: ObjectAppearance | None = None

    def scene(self, name: str, table: Table, rows: Array, shape: Shape) -> Scene:
        """Of some rows, on a grid of the given shape."""
        raise NotImplementedError

    def views(self, name: str, table: Table, rows: Array, side: int) -> Iterator[tuple[Array, Array, Scene]]:
        """A few of `rows` at a time: their numbers, pixels and scene, with at most `side` cells a side."""
        assert self.picture is not None
        for some, pixels in small_pictures(table, self.picture, rows, side):
            yield some, pixels, self.scene(name, table, some, (pixels.shape[1], pixels.shape[2]))

    def fit_look(self, name: str, recording: Recording, classes: int) -> None:
        """Unless the picture has a painter. `classes` counts the background too."""
        from .appearance_fitting import fit_look

        painted = (each.picture for each in recording.kinds.values() if isinstance(each, ImageAnnotation) and each.look)
        if self.picture is None or self.picture in painted:
            return
        rows = np.flatnonzero(recording.tuning)
        cells = np.nan_to_num(sizes_of(recording.table, self.picture)[rows]).clip(1, SIDE).prod(axis=1)
        rows = rows[: max(int((cells.cumsum() <= _CELLS_TO_FIT).sum()), 4 * recording.rows_for_enough_entities)]
        if views := [view[1:] for view in self.views(name, recording.table, rows, SIDE)]:
            self.look = fit_look(views, classes, recording.rows_for_enough_entities)

    def paint(self, name: str, picture: str, canvases: list[Array], draw: Draw) -> None:
        if self.look is None or picture != self.picture:
            return
        for rows, shape in alike(grid_of(canvas.shape) for canvas in canvases):
            scene = self.scene(name, draw, rows, shape)
            stack = self.look.colours(scene, draw.key(name, "look"), draw.indices[rows])
            for row, colours, classes in zip(rows, stack, scene.classes, strict=True):
                canvas = canvases[row]
                # A row's label may show anywhere in its picture, so the background then stays as it was drawn.
                where = draw.groups is None or resampled(classes > 0, canvas.shape)[..., None]
                np.copyto(canvas, resampled(with_channels(colours, canvas.shape[2]), canvas.shape), where=where)

    def task(self, name: str, table: Table) -> Task | None:
        """Cells of the objects and of the background in equal numbers, so that small objects count too."""
        if self.look is None:
            return None
        features, answers, owners = [], [], []
        spread = np.arange(0, len(table), -(-len(table) // _TASK_ROWS))
        for rows, pixels, scene in self.views(name, table, spread, _TASK_SIDE):
            near, far = (blurred(pixels, reach) for reach in _REACHES)
            seen = np.concatenate([pixels, near, far, blurred(np.abs(pixels - near), _REACHES[0])], axis=3)
            classes = scene.classes.reshape(len(rows), -1)
            picked = np.arange(len(rows))[:, None], _even_picks(classes > 0, rows)
            features.append(seen.reshape(*classes.shape, -1)[picked].reshape(-1, seen.shape[3]))
            answers.append(classes[picked].ravel().clip(0, _TASK_CLASSES))
            owners.append(rows.repeat(_TASK_CELLS_PER_ROW))
        return Task(f"finding {name!r} from pixels", "accuracy", *map(np.concatenate, (features, answers, owners)))


def sizes_of(table: Table, picture: str) -> Array:
    """Each row's height and width. A twin's pixels are not made for this, since they wait for their objects."""
    kind = _picture_kind(table, picture)
    return kind.drawn_sizes(picture, table) if isinstance(table, Draw) else kind.sizes(table.field(picture))


def small_pictures(table: Table, picture: str, rows: Array, side: int) -> Iterator[tuple[Array, Array]]:
    """A few of `rows` at a time: their numbers, and a stack of their float32 pixels."""
    kind = _picture_kind(table, picture)
    whole = kind.pixels(table.field(picture).take(rows))
    small = [with_channels(resampled(each, grid_of(each.shape, side)), kind.look.channels) for each in whole]
    return ((rows[some], np.nan_to_num(stack.astype(np.float32), False, 0, 0, 0)) for some, stack in stacks(small))


def _even_picks(objects: Array, rows: Array) -> Array:
    """For each row the numbers of some cells: half from the background and half from its objects, if it has both."""
    order, background = np.argsort(objects, axis=1, kind="stable"), (~objects).sum(axis=1, keepdims=True)
    first, second = np.split(hashing.unit(0, rows, _TASK_CELLS_PER_ROW), 2, axis=1)
    # With only one of the two, both halves come from it.
    first = first * np.where(background > 0, background, objects.shape[1])
    start = background % objects.shape[1]
    places = np.hstack([first, start + second * (objects.shape[1] - start)])
    return np.take_along_axis(order, places.astype(np.intp), axis=1)


def _picture_kind(table: Table, picture: str) -> ImageKind:
    kind = table.kinds.get(picture)
    if not isinstance(kind, ImageKind):
        raise TypeError(f"{picture!r} is not a column of pictures")
    return kind
