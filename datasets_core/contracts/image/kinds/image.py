"""Images: of one size or of many, as pixels or as the bytes of their files."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import msgspec
import numpy as np
from msgspec import Meta

from ....errors import ContractError
from ....formats.codecs import image as files
from ....host import progress
from ....schema import blocks
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.downsampling import SIDE_BESIDE_ARRAYS, at_most, resize_nearest
from ...base.field import Field, axis_name
from ...base.kind import Kind, Task, axis_lengths, kinds
from ...base.violations import NOT_FINITE, Violation
from ...stats.counting import bounded_contributions
from ...stats.grid import from_numbers
from ..faults import Faults, are_decodable, if_too_many
from ..features import inpainting_examples, is_noise, summaries_of
from ..linked_vectors import lost_links
from ..model import ImageModel
from ..painter import Painter
from ..pixel_layout import PixelLayout, layout_of, looks_like_images
from ..resizing import resize_bilinear
from ..thumbnails import stacks, thumbnail_features, thumbnail_of, thumbnail_size, with_channels

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording
    from ...base.table import Table

#: Of one image. It is a little more than a photograph of 8,192 by 6,144 has.
MOST_PIXELS = 52_000_000
# A channel with no more values than this holds ink and paper, or labels, and blending would make up others.
_FEW_VALUES = 16
_SIZES = "sizes of images"

Share = Annotated[float, Meta(ge=0, le=1)]

_BLANK_IMAGE = Violation("blank", "holds a blank image")
_UNDECODABLE = Violation("undecodable", "holds bytes that are no image")
_OTHER_ENCODING = Violation("other_encoding", "holds an image of another format or mode")
_LARGER_SCALE = Violation("larger_scale", "holds an image on a larger scale")


@kinds.register
class ImageKind(Kind, tag="picture"):
    """A column of images. Boxes and masks read its `pixels`, `sizes` and `drawn_sizes`, and paint on it."""

    priority: ClassVar[int] = 30
    extra_twin_rows: ClassVar[int] = 600
    reviewed: ClassVar[tuple[str, ...]] = ("layout", "encodings")

    layout: PixelLayout
    model: ImageModel = msgspec.field(name="look")
    #: Of encoded images: each format and mode under Pillow's names, as in "JPEG RGB", the most common first.
    encodings: list[Annotated[str, Meta(pattern=r"^\w+ [\w;]+$")]] = []
    #: The shares of the rows that cannot be decoded, that are blank, and that lie far outside the others' range.
    damaged: Share = 0.0
    blank: Share = 0.0
    out_of_range: Share = msgspec.field(name="beyond", default=0.0)
    #: Whether neighbouring pixels have nothing to do with each other.
    noise: bool = False
    warning: str | None = msgspec.field(name="weak", default=None)

    @classmethod
    def accepts(cls, field: Field) -> bool:
        layout = layout_of(field)
        return layout is not None and any(thumbnail_of(row, layout) for row in field.values)

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        return looks_like_images(field)

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        from ..difficulty import with_real_difficulty
        from ..fitting import fit_image_model
        from ..weaknesses import weaknesses_of

        layout = layout_of(field)
        assert layout is not None
        if layout.axes == "encoded" and all(files.is_deep(each.mode) for each in _thumbnails(field, layout) if each):
            layout = PixelLayout("encoded", deep=True)
        decodable = are_decodable(_thumbnails(field, layout))
        thumbnails = _thumbnails(field, layout)[decodable]
        groups = None if recording.groups is None else recording.groups[decodable]
        sizes = _sizes(field, layout)[decodable]
        _refuse_too_large(field.name, sizes.astype(np.int64))
        size = thumbnail_size(*np.median(sizes, axis=0))
        channels = max(each.pixels.shape[2] for each in thumbnails)
        rows, min_rows = bounded_contributions(
            recording.min_rows, field.entities_of(decodable), groups, len(thumbnails)
        )
        fitted = np.flatnonzero(decodable)[rows]
        model = fit_image_model(
            thumbnails[rows],
            lambda model: _cells(field, layout, model)[fitted],
            size,
            channels,
            None if groups is None else groups[rows],
            min_rows,
        )
        if groups is not None:
            model = with_real_difficulty(
                model, thumbnails, groups, recording.tuning[decodable], thumbnails[0].pixels.dtype
            )
        encodings = Counter(each.encoding for each in thumbnails if each.encoding)
        image = cls(layout, model, sorted(encodings, key=lambda each: (-encodings[each], each)))
        image.damaged, image.blank, image.out_of_range = image._faults(field).shares()
        image.noise = is_noise(image.cells(field))
        weaknesses = weaknesses_of(field.name, model, image.damaged, image.cells(field), recording)
        image.warning = ". It also ".join(weaknesses) or None
        return image

    def pixels(self, field: Field, least_side: int = SIDE_BESIDE_ARRAYS) -> Iterator[Array]:
        """Each row with shape (height, width, channels), perhaps at a smaller size. A damaged file is a black pixel."""
        for row in field.values:
            if self.layout.axes != "encoded":
                yield self.layout.pixels(row)
            else:
                found = files.decode_thumbnail(row.tobytes(), least_side, self.layout.deep)
                yield with_channels(found.pixels if found else np.zeros((1, 1, 1), np.uint8), self.model.channels)

    def sizes(self, field: Field) -> Array:
        """Heights and widths, shape (rows, 2). NaN for a file that cannot be decoded."""
        return _sizes(field, self.layout)

    def size_parts(self, name: str, column: Column) -> list[str]:
        """The parts that `drawn_sizes` reads."""
        if self.layout.axes == "encoded":
            return [f"{name}[height]", f"{name}[width]"]
        return [
            axis_name(name, column, axis) for axis, length in enumerate(column.shape) if not isinstance(length, int)
        ]

    def drawn_sizes(self, name: str, draw: Draw) -> Array:
        """The heights and widths of a twin's rows, shape (rows, 2). No pixels are made for this."""
        return self._drawn_dimensions(name, draw)[:, :2]

    def parts(self, field: Field) -> list[Field]:
        if self.layout.axes != "encoded":
            return axis_lengths(field)
        names = self.size_parts(field.name, field.column)
        parts = dict(zip(names, self.sizes(field).T.astype(np.float64), strict=True))
        if len(self.encodings) > 1:
            parts[f"{field.name}[encoding]"] = self._encoding_numbers(field)
        return [Field.numbers(name, values) for name, values in parts.items()]

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        dimensions = self._drawn_dimensions(name, draw)
        _refuse_too_large(name, dimensions[:, :2])
        return self._rows(name, column, draw, dimensions)

    def bytes_per_row(self, name: str, column: Column, draw: Draw) -> float:
        # Images are made one by one, and at most their canvases are held together.
        values = self._drawn_dimensions(name, draw).astype(np.float64).prod(axis=1)
        return float(values.mean()) * (np.dtype(np.float32).itemsize + column.dtype.itemsize)

    def preview(self, name: str, column: Column, draw: Draw) -> Field:
        """The twin's images at a small size, in a field that still reports their full sizes."""
        dimensions = self._drawn_dimensions(name, draw)
        small = dimensions.copy()
        if not self.layout.flattened:
            small[:, :2] = [at_most(height, width, SIDE_BESIDE_ARRAYS) for height, width, _ in dimensions.tolist()]
        field = Field.of(name, column, self._rows(name, column, draw, small))
        if self.layout.axes == "encoded":
            field.once(_SIZES, lambda: dimensions[:, :2].astype(np.float64))
        else:
            field.full_shapes = draw.shapes(name).clip(1)
        return field

    def features(self, field: Field) -> Array:
        return thumbnail_features(self._thumbnails(field), self.model)

    def task(self, name: str, table: Table) -> Task | None:
        """Inpainting, unless a column of another kind has a task to give."""
        others = (table.kinds[other] for other, field in table.fields.items() if other != name and not field.single)
        if any(isinstance(kind, Kind) and type(kind).task not in (Kind.task, ImageKind.task) for kind in others):
            return None
        found = inpainting_examples(self.cells(table.field(name)))
        return found and Task(f"filling gaps in {name!r}", "r2", *found)

    def summaries(self, field: Field) -> dict[str, Array]:
        decodable = are_decodable(self._thumbnails(field))
        return {title: np.where(decodable, values, np.nan) for title, values in summaries_of(self.cells(field)).items()}

    def violations(self, field: Field) -> dict[Violation, Array]:
        damaged, blank, out_of_range = self._faults(field)
        found = {_BLANK_IMAGE: if_too_many(blank, self.blank)}
        if self.layout.axes == "encoded":
            found[_UNDECODABLE] = if_too_many(damaged, self.damaged) if self.damaged else damaged
            strange = ~damaged & np.isnan(self._encoding_numbers(field))
            return found | {_OTHER_ENCODING: if_too_many(strange, 0)}
        if field.column.dtype.kind == "f" and not any(values.not_finite for values in self.model.values):
            found[NOT_FINITE] = np.array([not np.isfinite(row).all() for row in field.values])
        return found | {_LARGER_SCALE: if_too_many(out_of_range, self.out_of_range)}

    def rates(self) -> dict[str, float]:
        return {_BLANK_IMAGE.words: self.blank, _UNDECODABLE.words: self.damaged}

    def invariants(self) -> dict[str, object]:
        return {"axes": self.layout.axes}

    def must_be_learnable(self, has_outcome: bool) -> bool:
        return has_outcome and not self.noise

    def warnings(self, name: str, recording: Recording) -> list[str]:
        from ..weaknesses import lost_copies

        images = {other: kind for other, kind in recording.kinds.items() if isinstance(kind, ImageKind)}
        cells = {other: kind.cells(recording.table.field(other)) for other, kind in images.items()}
        links = lost_links(name, recording, lambda field: (self.features(field), self.sizes(field)))
        return [*super().warnings(name, recording), *lost_copies(name, cells, recording), *links]

    def weakness(self) -> str | None:
        return self.warning

    def cells(self, field: Field) -> Array:
        """The standardised images on the model's coarse grid, shape (rows, channels, height, width)."""
        return _cells(field, self.layout, self.model)

    def _thumbnails(self, field: Field) -> Array:
        return _thumbnails(field, self.layout)

    def _faults(self, field: Field) -> Faults:
        return Faults.of(self._thumbnails(field), self.cells(field), self.model)

    def _rows(self, name: str, column: Column, draw: Draw, dimensions: Array) -> Array:
        """The `Field.values` of a twin's rows, whose heights, widths and channels are `dimensions` (rows, 3)."""
        dtype = np.dtype(np.float32) if self.layout.deep else column.dtype
        thumbnails = self.model.thumbnails(draw.key(name), draw.indices, draw.groups, dtype)
        painters = {other: kind for other, kind in draw.kinds.items() if isinstance(kind, Painter)}
        if not column.variable and not painters and (dimensions == thumbnails.shape[1:]).all():
            return self.layout.row(thumbnails)
        resize = resize_nearest if self._needs_nearest_neighbour else resize_bilinear
        images = (
            resize(with_channels(thumbnail, channels), (height, width))
            for thumbnail, (height, width, channels) in zip(thumbnails, dimensions.tolist(), strict=True)
        )
        if painters:
            canvases = [image.astype(np.float32) for image in images]
            for other, kind in painters.items():
                kind.paint(other, name, canvases, draw)
            images = (self.to_pixels(canvases.pop(0), dtype) for _ in range(len(draw)))
        return self.stored(name, column, draw, images)

    def stored(self, name: str, column: Column, draw: Draw, images: Iterator[Array]) -> Array:
        """The `Field.values` of a twin's images, each of shape (height, width, channels)."""
        if self.layout.axes == "encoded":
            return self._encoded(name, images, draw)
        rows = map(self.layout.row, images)
        if column.variable:
            return blocks.ragged([np.require(row, requirements=["W", "O"]) for row in rows])
        first = next(rows)
        return np.fromiter(itertools.chain([first], rows), (column.dtype, first.shape), len(draw))

    def _encoding_numbers(self, field: Field) -> Array:
        """Each row's place in `encodings`, or NaN."""
        places = {encoding: float(place) for place, encoding in enumerate(self.encodings)}
        return np.array([places.get(each.encoding, np.nan) if each else np.nan for each in self._thumbnails(field)])

    def _drawn_dimensions(self, name: str, draw: Draw) -> Array:
        if self.layout.axes != "encoded":
            return self.layout.dimensions(draw.shapes(name).clip(1))
        sides = [draw.field(part).values for part in self.size_parts(name, draw.column(name))]
        return np.column_stack([*sides, np.full(len(draw), self.model.channels)]).astype(np.int64).clip(1)

    @property
    def _needs_nearest_neighbour(self) -> bool:
        values = self.model.values
        few = all(each.knots.histogram.discrete and len(each.knots.values) <= _FEW_VALUES for each in values)
        return few or any(each.not_finite for each in values)

    def to_pixels(self, canvas: Array, dtype: np.dtype[Any]) -> Array:
        """A painted canvas, within the recorded range and of the pixels' type."""
        np.clip(canvas, *self.model.value_range, out=canvas)
        return from_numbers(canvas if dtype.kind == "f" else np.rint(canvas, out=canvas), dtype)

    def _encoded(self, name: str, images: Iterator[Array], draw: Draw) -> Array:
        places = draw.field(f"{name}[encoding]").values if len(self.encodings) > 1 else np.zeros(len(draw))
        return blocks.ragged(
            [
                np.frombuffer(files.encode(image, *self.encodings[int(place)].split()), np.uint8).copy()
                for image, place in zip(images, places, strict=True)
            ]
        )


def _thumbnails(field: Field, layout: PixelLayout) -> Array:
    """An object array that holds each row's `Thumbnail`, or None."""

    def make() -> Array:
        thumbnails = np.empty(len(field), object)
        for number, row in enumerate(progress.track(field.values, "Making thumbnails", "image")):
            thumbnails[number] = thumbnail_of(row, layout)
        return thumbnails

    return field.once(layout, make)


def _cells(field: Field, layout: PixelLayout, model: ImageModel) -> Array:
    def make() -> Array:
        return np.concatenate(list(map(model.cells, stacks(_thumbnails(field, layout), model.size, model.channels))))

    return field.once(("cells", layout, model.size, model.channels, model.mean, model.deviation), make)


def _sizes(field: Field, layout: PixelLayout) -> Array:
    if layout.axes != "encoded":
        return layout.dimensions(field.shapes)[:, :2]
    unknown = np.nan, np.nan
    return field.once(_SIZES, lambda: np.array([each.size if each else unknown for each in _thumbnails(field, layout)]))


def _refuse_too_large(name: str, sizes: Array) -> None:
    height, width = sizes[sizes.astype(np.float64).prod(axis=1).argmax()].tolist()
    if height * width > MOST_PIXELS:
        raise ContractError(
            f"Column {name!r} has an image of {height:,} by {width:,}, and a twin's have at most {MOST_PIXELS:,} "
            "pixels. Record the images at a smaller size."
        )
