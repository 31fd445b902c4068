"""Pictures: of one size or of many, as pixels or as the bytes of their files."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta

from ....errors import ContractError
from ....formats import pictures as files
from ....schema import blocks
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.downsampling import SIDE_BESIDE_ARRAYS, at_most
from ...base.field import Field
from ...base.kind import Kind, Task, axis_lengths, axis_name, kinds
from ...stats.counting import bounded_contributions
from ...stats.grid import from_numbers
from ...stats.likelihood_ratio import log_odds_of_a_change
from ..features import contrast_of, features_of, gaps_to_fill, is_noise, traits_of
from ..model import ImageModel
from ..painter import Painter
from ..pixel_layout import PixelLayout, layout_of, looks_like_pictures
from ..resizing import averaged, blended, picked
from ..thumbnails import glance, miniature_size, stacks, with_channels

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording
    from ...base.table import Table

#: Of one picture. It is a little more than a photograph of 8,192 by 6,144 has.
MOST_PIXELS = 52_000_000
# A channel with no more values than this holds ink and paper, or labels, and blending would make up others.
_FEW_VALUES = 16
# In deviations of the pixels. Pictures that were divided by 255 once too often have less contrast than this, too.
_BLANK = 0.01
# Sound data may hold this share of odd pictures although the recorded rows had none. Chance passes for more than
# that about once in exp(_EVIDENCE) checks.
_LEAST_ALLOWED, _EVIDENCE = 0.01, 7
_SIZES = "sizes of pictures"

Share = Annotated[float, Meta(ge=0, le=1)]


@kinds.register
class ImageKind(Kind, tag="picture"):
    """Other kinds find pictures with `looks_like_pictures`, and ask for `pixels`, `sizes` and `drawn_sizes`."""

    priority: ClassVar[int] = 30
    reviewed: ClassVar[tuple[str, ...]] = ("layout", "encodings")

    layout: PixelLayout
    look: ImageModel
    #: Of encoded pictures: each format and mode under Pillow's names, as in "JPEG RGB", the most common first.
    encodings: list[Annotated[str, Meta(pattern=r"^\w+ [\w;]+$")]] = []
    #: The shares of the rows that cannot be decoded, that are blank, and that lie far outside the others' range.
    damaged: Share = 0.0
    blank: Share = 0.0
    beyond: Share = 0.0
    #: Whether neighbouring pixels have nothing to do with each other.
    noise: bool = False
    weak: str | None = None

    @classmethod
    def accepts(cls, field: Field) -> bool:
        layout = layout_of(field)
        return layout is not None and any(glance(row, layout) for row in field.values)

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        return looks_like_pictures(field)

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        from ..difficulty import tuned
        from ..fitting import fit_look
        from ..weaknesses import weakness_of

        layout = layout_of(field)
        assert layout is not None
        if layout.axes == "encoded" and all(files.is_deep(each.mode) for each in _glances(field, layout) if each):
            layout = PixelLayout("encoded", deep=True)
        sound = _are_sound(_glances(field, layout))
        glances, groups = _glances(field, layout)[sound], None if recording.groups is None else recording.groups[sound]
        sizes = _sizes(field, layout)[sound]
        _refuse_too_large(field.name, sizes.astype(np.int64))
        size, channels = miniature_size(*np.median(sizes, axis=0)), max(each.pixels.shape[2] for each in glances)
        rows, min_rows = bounded_contributions(recording.min_rows, field.entities_of(sound), groups, len(glances))
        look = fit_look(glances[rows], size, channels, None if groups is None else groups[rows], min_rows)
        if groups is not None:
            look = tuned(look, glances, groups, recording.tuning[sound], glances[0].pixels.dtype)
        encodings = Counter(each.encoding for each in glances if each.encoding)
        picture = cls(layout, look, sorted(encodings, key=lambda each: (-encodings[each], each)))
        picture.damaged, picture.blank = _share(~sound), _share(picture._are_blank(field))
        picture.beyond = _share(picture._are_beyond(field))
        picture.noise = is_noise(picture.cells(field))
        picture.weak = weakness_of(picture, field, recording)
        return picture

    def pixels(self, field: Field, least_side: int = SIDE_BESIDE_ARRAYS) -> Iterator[Array]:
        """Each row by height, width and channels, perhaps at a smaller size. A damaged file is one black pixel."""
        for row in field.values:
            if self.layout.axes != "encoded":
                yield self.layout.pixels(row)
            else:
                found = files.glance_at(row.tobytes(), least_side, self.layout.deep)
                yield with_channels(found.pixels if found else np.zeros((1, 1, 1), np.uint8), self.look.channels)

    def sizes(self, field: Field) -> Array:
        """Each row's height and width. NaN for a file that cannot be decoded."""
        return _sizes(field, self.layout)

    def size_parts(self, name: str, column: Column) -> list[str]:
        """The parts that `drawn_sizes` reads."""
        if self.layout.axes == "encoded":
            return [f"{name}[height]", f"{name}[width]"]
        return [
            axis_name(name, column, axis) for axis, length in enumerate(column.shape) if not isinstance(length, int)
        ]

    def drawn_sizes(self, name: str, draw: Draw) -> Array:
        """The height and width of each of a twin's rows. No pixels are made for this."""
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
        # Pictures are made one by one, and at most their canvases are held together.
        values = self._drawn_dimensions(name, draw).astype(np.float64).prod(axis=1)
        return float(values.mean()) * (np.dtype(np.float32).itemsize + column.dtype.itemsize)

    def preview(self, name: str, column: Column, draw: Draw) -> Field:
        """The same pictures at a small size, which tell of their real one."""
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

    def features(self, field: Field) -> Array | None:
        return np.concatenate(list(map(features_of, self._stacks(field))))

    def task(self, name: str, table: Table) -> Task | None:
        """Only where no other array has a task to give."""
        others = (table.kinds[other] for other, field in table.fields.items() if other != name and not field.single)
        if any(isinstance(kind, Kind) and type(kind).task not in (Kind.task, ImageKind.task) for kind in others):
            return None
        found = gaps_to_fill(self.cells(table.field(name)))
        return found and Task(f"filling gaps in {name!r}", "r2", *found)

    def summaries(self, field: Field) -> dict[str, Array]:
        sound = _are_sound(self._glances(field))
        return {title: np.where(sound, values, np.nan) for title, values in traits_of(self.cells(field)).items()}

    def violations(self, field: Field) -> dict[str, Array]:
        found = {"holds a blank picture": _if_too_many(self._are_blank(field), self.blank)}
        if self.layout.axes == "encoded":
            damaged = ~_are_sound(self._glances(field))
            found["holds bytes that are no picture"] = _if_too_many(damaged, self.damaged) if self.damaged else damaged
            strange = _are_sound(self._glances(field)) & np.isnan(self._encoding_numbers(field))
            return found | {"holds a picture of another format or mode": _if_too_many(strange, 0)}
        if field.column.dtype.kind == "f" and not any(values.not_finite for values in self.look.values):
            found["holds NaN or infinity"] = np.array([not np.isfinite(row).all() for row in field.values])
        return found | {"holds a picture on a larger scale": _if_too_many(self._are_beyond(field), self.beyond)}

    def rates(self) -> dict[str, float]:
        return {"holds a blank picture": self.blank, "holds bytes that are no picture": self.damaged}

    def invariants(self) -> dict[str, object]:
        return {"axes": self.layout.axes}

    def must_be_learnable(self, has_outcome: bool) -> bool:
        return has_outcome and not self.noise

    def weakness(self) -> str | None:
        return self.weak

    def cells(self, field: Field) -> Array:
        """A stack of the pictures on the look's grid, scaled."""
        grid = self.look.layers[0]
        return field.once(
            ("cells", id(self.look)), lambda: np.concatenate([averaged(each, grid) for each in self._stacks(field)])
        )

    def _glances(self, field: Field) -> Array:
        return _glances(field, self.layout)

    def _stacks(self, field: Field) -> Iterator[Array]:
        return map(self.look.scaled, stacks(self._glances(field), self.look.size, self.look.channels))

    def _are_blank(self, field: Field) -> Array:
        blank: Array = (contrast_of(self.cells(field)) < _BLANK) & _are_sound(self._glances(field))
        return blank

    def _are_beyond(self, field: Field) -> Array:
        """Where cells lie outside the recorded range by more than its own width."""
        low, high = self.look.scaled(np.array(self._range))
        beyond: Array = (np.abs(self.cells(field) - (low + high) / 2) > 1.5 * (high - low) + _BLANK).any(axis=(1, 2, 3))
        return beyond

    def _rows(self, name: str, column: Column, draw: Draw, dimensions: Array) -> Array:
        dtype = np.dtype(np.float32) if self.layout.deep else column.dtype
        miniatures = self.look.miniatures(draw.key(name), draw.indices, draw.groups, dtype)
        painters = {other: kind for other, kind in draw.kinds.items() if isinstance(kind, Painter)}
        if not column.variable and not painters and (dimensions == miniatures.shape[1:]).all():
            return self.layout.row(miniatures)
        resize = picked if self._keeps_its_values else blended
        pictures = (
            resize(with_channels(miniature, channels), (height, width))
            for miniature, (height, width, channels) in zip(miniatures, dimensions.tolist(), strict=True)
        )
        if painters:
            canvases = [picture.astype(np.float32) for picture in pictures]
            for other, kind in painters.items():
                kind.paint(other, name, canvases, draw)
            pictures = (self._dried(canvases.pop(0), dtype) for _ in range(len(draw)))
        if self.layout.axes == "encoded":
            return self._encoded(name, pictures, draw)
        rows = map(self.layout.row, pictures)
        if column.variable:
            return blocks.ragged([np.require(row, requirements=["W", "O"]) for row in rows])
        first = next(rows)
        return np.fromiter(itertools.chain([first], rows), (dtype, first.shape), len(draw))

    def _encoding_numbers(self, field: Field) -> Array:
        """Each row's place in `encodings`, or NaN."""
        places = {encoding: float(place) for place, encoding in enumerate(self.encodings)}
        return np.array([places.get(each.encoding, np.nan) if each else np.nan for each in self._glances(field)])

    def _drawn_dimensions(self, name: str, draw: Draw) -> Array:
        if self.layout.axes != "encoded":
            return self.layout.dimensions(draw.shapes(name).clip(1))
        sides = [draw.field(part).values for part in self.size_parts(name, draw.column(name))]
        return np.column_stack([*sides, np.full(len(draw), self.look.channels)]).astype(np.int64).clip(1)

    @property
    def _keeps_its_values(self) -> bool:
        values = self.look.values
        few = all(each.knots.histogram.discrete and len(each.knots.values) <= _FEW_VALUES for each in values)
        return few or any(each.not_finite for each in values)

    @property
    def _range(self) -> tuple[float, float]:
        knots = [each.knots.values for each in self.look.values]
        return min(each[0] for each in knots), max(each[-1] for each in knots)

    def _dried(self, canvas: Array, dtype: np.dtype[Any]) -> Array:
        """A painted canvas, within the recorded range and of the pixels' type."""
        np.clip(canvas, *self._range, out=canvas)
        return from_numbers(canvas if dtype.kind == "f" else np.rint(canvas, out=canvas), dtype)

    def _encoded(self, name: str, pictures: Iterator[Array], draw: Draw) -> Array:
        places = draw.field(f"{name}[encoding]").values if len(self.encodings) > 1 else np.zeros(len(draw))
        return blocks.ragged(
            [
                np.frombuffer(files.encode(picture, *self.encodings[int(place)].split()), np.uint8).copy()
                for picture, place in zip(pictures, places, strict=True)
            ]
        )


def _glances(field: Field, layout: PixelLayout) -> Array:
    """For each row a `Glance`, or None."""

    def look_at_each() -> Array:
        glances = np.empty(len(field), object)
        for number, row in enumerate(field.values):
            glances[number] = glance(row, layout)
        return glances

    return field.once(layout, look_at_each)


def _sizes(field: Field, layout: PixelLayout) -> Array:
    if layout.axes != "encoded":
        return layout.dimensions(field.shapes)[:, :2]
    unknown = np.nan, np.nan
    return field.once(_SIZES, lambda: np.array([each.size if each else unknown for each in _glances(field, layout)]))


def _are_sound(glances: Array) -> Array:
    return np.array([each is not None for each in glances])


def _share(rows: Array) -> float:
    return float(f"{rows.mean():.2g}")


def _if_too_many(rows: Array, recorded: float) -> Array:
    """The marked rows, or none if sound data could have as many."""
    allowed = min(_LEAST_ALLOWED + 1.5 * recorded, 1)
    too_many = rows.mean() > allowed and log_odds_of_a_change(rows.mean(), len(rows), allowed, 1e9) > _EVIDENCE
    marked: Array = rows & too_many
    return marked


def _refuse_too_large(name: str, sizes: Array) -> None:
    height, width = sizes[sizes.astype(np.float64).prod(axis=1).argmax()].tolist()
    if height * width > MOST_PIXELS:
        raise ContractError(
            f"Column {name!r} has a picture of {height:,} by {width:,}, and a twin's have at most {MOST_PIXELS:,} "
            "pixels. Record the pictures at a smaller size."
        )
