"""`ImageAnnotation`: a kind whose objects show in an image. It paints them, and is scored by finding them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import msgspec
import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from ..base.downsampling import resize_nearest
from ..base.draw import Draw
from ..base.kind import Kind, Task
from ..image.kinds.image import ImageKind
from ..image.thumbnails import with_channels
from .appearance import ObjectAppearance
from .scene import SIDE, Scene, Shape, batches_by_shape, grid_of, stack_by_shape

if TYPE_CHECKING:
    from ..base.recording import Recording
    from ..base.table import Table

_CELLS_TO_FIT = 1_500_000
_TASK_ROWS, _TASK_CELLS_PER_ROW, _TASK_SIDE, _TASK_CLASSES = 500, 32, 64, 24
# A learner sees a cell, the means of two windows of these sides around it, and the roughness of the smaller one.
_NEAR_WINDOW, _FAR_WINDOW = 3, 9


class ImageAnnotation(Kind, kw_only=True):
    annotates: ClassVar[bool] = True
    scored_beside_outcome: ClassVar[bool] = True

    #: The column of images that the objects belong to.
    image: str | None = msgspec.field(name="picture", default=None)
    #: None where another column paints the image, or too few rows show an object.
    appearance: ObjectAppearance | None = msgspec.field(name="look", default=None)

    def scene(self, name: str, table: Table, rows: Array, shape: Shape) -> Scene:
        """The objects of `rows`, on a grid of the given height and width."""
        raise NotImplementedError

    def scene_batches(self, name: str, table: Table, rows: Array, side: int) -> Iterator[tuple[Array, Array, Scene]]:
        """Batches of `rows`: their numbers, their pixels and their scene, with at most `side` cells a side."""
        assert self.image is not None
        for some, pixels in downsampled_images(table, self.image, rows, side):
            yield some, pixels, self.scene(name, table, some, (pixels.shape[1], pixels.shape[2]))

    def fit_appearance(self, name: str, recording: Recording, classes: int) -> None:
        """Set `appearance`, unless another column already paints the image. `classes` counts the background too."""
        from .appearance_fitting import fit_appearance

        painted = (
            each.image for each in recording.kinds.values() if isinstance(each, ImageAnnotation) and each.appearance
        )
        if self.image is None or self.image in painted:
            return
        rows = np.flatnonzero(recording.tuning)
        cells = np.nan_to_num(image_sizes(recording.table, self.image)[rows]).clip(1, SIDE).prod(axis=1)
        affordable = int((cells.cumsum() <= _CELLS_TO_FIT).sum())
        rows = rows[: max(affordable, 4 * recording.rows_for_enough_entities)]
        if batches := [(pixels, scene) for _, pixels, scene in self.scene_batches(name, recording.table, rows, SIDE)]:
            self.appearance = fit_appearance(batches, classes, recording.rows_for_enough_entities)

    def paint(self, name: str, image: str, canvases: list[Array], draw: Draw) -> None:
        if self.appearance is None or image != self.image:
            return
        for rows, shape in batches_by_shape(grid_of(canvas.shape) for canvas in canvases):
            scene = self.scene(name, draw, rows, shape)
            stack = self.appearance.colours(scene, draw.key(name, "look"), draw.indices[rows])
            for row, colours, classes in zip(rows, stack, scene.classes, strict=True):
                canvas = canvases[row]
                # A row's label may show anywhere in its image, so the background then stays as it was drawn.
                where = draw.groups is None or resize_nearest(classes > 0, canvas.shape)[..., None]
                np.copyto(canvas, resize_nearest(with_channels(colours, canvas.shape[2]), canvas.shape), where=where)

    def task(self, name: str, table: Table) -> Task | None:
        """Classifying cells by the colours around them. Half come from objects, so that small ones count too."""
        if self.appearance is None:
            return None
        features, answers, row_indices = [], [], []
        spread = np.arange(0, len(table), -(-len(table) // _TASK_ROWS))
        for rows, pixels, scene in self.scene_batches(name, table, spread, _TASK_SIDE):
            near, far = _box_blur(pixels, _NEAR_WINDOW), _box_blur(pixels, _FAR_WINDOW)
            roughness = _box_blur(np.abs(pixels - near), _NEAR_WINDOW)
            local = np.concatenate([pixels, near, far, roughness], axis=3)
            classes = scene.classes.reshape(len(rows), -1)
            chosen = np.arange(len(rows))[:, None], _balanced_cells(classes > 0, rows)
            features.append(local.reshape(*classes.shape, -1)[chosen].reshape(-1, local.shape[3]))
            answers.append(classes[chosen].ravel().clip(0, _TASK_CLASSES))
            row_indices.append(rows.repeat(_TASK_CELLS_PER_ROW))
        title = f"finding {name!r} from pixels"
        return Task(title, "accuracy", np.concatenate(features), np.concatenate(answers), np.concatenate(row_indices))


def image_sizes(table: Table, image: str) -> Array:
    """Heights and widths, shape (rows, 2). A twin's pixels are not made for this, since they wait for their objects."""
    kind = _image_kind(table, image)
    return kind.drawn_sizes(image, table) if isinstance(table, Draw) else kind.sizes(table.field(image))


def downsampled_images(table: Table, image: str, rows: Array, side: int) -> Iterator[tuple[Array, Array]]:
    """Batches of `rows`: their numbers, and their finite float32 pixels of shape (rows, height, width, channels)."""
    kind = _image_kind(table, image)
    whole = kind.pixels(table.field(image).take(rows))
    small = [with_channels(resize_nearest(each, grid_of(each.shape, side)), kind.model.channels) for each in whole]
    return (
        (rows[some], np.nan_to_num(stack.astype(np.float32), False, 0, 0, 0)) for some, stack in stack_by_shape(small)
    )


def _box_blur(pixels: Array, side: int) -> Array:
    """The mean of the square window around each cell of `pixels` (rows, height, width, channels)."""
    from scipy.ndimage import uniform_filter

    blurred: Array = uniform_filter(pixels, (1, side, side, 1), output=np.float64, mode="nearest")
    return blurred


def _balanced_cells(objects: Array, rows: Array) -> Array:
    """Random cell numbers for each row, half on the background and half on objects.

    `objects` (rows, cells) is true on objects, and `rows` (rows,) seeds the choice.
    """
    order, background = np.argsort(objects, axis=1, kind="stable"), (~objects).sum(axis=1, keepdims=True)
    first, second = np.split(hashing.unit(0, rows, _TASK_CELLS_PER_ROW), 2, axis=1)
    # With only one of the two, both halves come from it.
    first = first * np.where(background > 0, background, objects.shape[1])
    start = background % objects.shape[1]
    places = np.hstack([first, start + second * (objects.shape[1] - start)])
    return np.take_along_axis(order, places.astype(np.intp), axis=1)


def _image_kind(table: Table, image: str) -> ImageKind:
    kind = table.kinds.get(image)
    if not isinstance(kind, ImageKind):
        raise TypeError(f"{image!r} is not a column of images")
    return kind
