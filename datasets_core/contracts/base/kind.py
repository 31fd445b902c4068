"""`Kind`: how one sort of column is recognised, recorded, generated and checked."""

from __future__ import annotations

import math
from typing import ClassVar, NamedTuple, Protocol, TypeGuard, runtime_checkable

import numpy as np

from ...schema.blocks import Array
from ...schema.spec import Column
from ..stats.limits import Range
from .column_model import ColumnModel, QuantityModel, ScalarModel
from .draw import Draw
from .field import Field, axis_name
from .memory_limits import BYTES_PER_VALUE
from .recording import Recording
from .registry import Registry, tag_of
from .table import Table

_MEDIA = frozenset({"picture", "audio", "audio_path", "signal", "text", "texts", "tokens"})


class Task(NamedTuple):
    """Something to learn from rows, by which a twin is evaluated."""

    #: As in "predicting 'price'".
    title: str
    #: "auc" or "accuracy" for answers that number classes from 0, and "r2" for numbers.
    metric: str
    features: Array
    answers: Array
    #: The row that each example comes from.
    rows: Array
    #: What the features are made of, as in "9 columns", where the title does not say.
    inputs: str = ""


class Padding(NamedTuple):
    """How a twin's batches make rows of differing length equally long."""

    #: None is zero, or the empty text.
    value: float | str | None
    #: Whether it stands before a row's own values.
    left: bool = False


@runtime_checkable
class Padded(Protocol):
    """A kind of sequences that may have been recorded in padded batches."""

    def batch_padding(self) -> Padding | None:
        """None if the batches were padded with zeros at their end."""


@runtime_checkable
class Previewed(Protocol):
    """A kind, or a rule, whose rows cost far more to generate than evaluating them needs."""

    def preview(self, name: str, column: Column, draw: Draw) -> Field:
        """A cheaper form of the twin's rows, with the same features and summaries."""


class Kind(ColumnModel):
    """A subclass's fields are its part of the contract file, and its `tag` is its name there and in `roles=`.

    They hold nothing that fewer than `min_class_rows` entities share, and no text unless the recording `keeps_text`.
    `ColumnModel` lists the methods that see one field alone.
    """

    #: Of the kinds that claim a column, the one with the highest takes it.
    priority: ClassVar[int] = 0
    #: Whether each class has a usual length, so that the length is drawn given the label and not before it.
    length_follows_label: ClassVar[bool] = False
    #: Whether an array is wholly made from its `parts`, and so costs no more than some columns of a table.
    made_of_parts: ClassVar[bool] = False
    #: For other arrays: how many more rows than the real data has are affordable in the twin that is evaluated.
    extra_twin_rows: ClassVar[int] = 0
    #: Whether rows of varying length take so long to summarise that a check of files reads only some.
    costly_to_summarise: ClassVar[bool] = False
    #: Whether the column is made in step with another that it describes, as a mask does an image.
    annotates: ClassVar[bool] = False
    #: Whether its `task` is evaluated even where the data has a label or a target.
    scored_beside_outcome: ClassVar[bool] = False

    @classmethod
    def accepts(cls, field: Field) -> bool:
        """Whether the field could be of this kind, if `roles=` said so."""
        raise NotImplementedError

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        """Whether a field that it accepts looks like this kind."""
        return True

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        raise NotImplementedError

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        """The `Field.values` of a twin's rows. A row depends on no other, and only NumPy and Pillow may be used."""
        raise NotImplementedError

    def bytes_per_row(self, name: str, column: Column, draw: Draw) -> float:
        """About the memory that `generate` needs for a row. A draw refuses to call it if that is too much."""
        lengths = [
            length if isinstance(length, int) else draw.largest(axis_name(name, column, axis))
            for axis, length in enumerate(column.shape)
        ]
        return math.prod(max(float(length), 1) for length in lengths) * max(BYTES_PER_VALUE, column.dtype.itemsize)

    @property
    def is_media(self) -> bool:
        """Whether the column holds images, audio or text. A twin of those means nothing to a pretrained model."""
        return tag_of(self) in _MEDIA

    def task(self, name: str, table: Table) -> Task | None:
        """What to learn from this column when the data has neither label nor target."""
        return None

    def warnings(self, name: str, recording: Recording) -> list[str]:
        """Reasons to distrust the twin of the column `name`, as sentences. Asked once all columns have their kinds."""
        weakness = self.weakness()
        return [f"Column {name!r} {weakness}."] if weakness else []

    def must_be_learnable(self, has_outcome: bool) -> bool:
        """Whether to distrust a twin from which a quick model learns nothing, even if it learns nothing from real rows.

        That is so where a neural network may find in the real column what a quick model cannot.
        """
        return False


class Scalar(Kind, ScalarModel):
    """The kind of a single value. The row model draws its codes, so it has `decode` in place of `generate`."""

    def with_classes(self, names: tuple[str, ...]) -> Scalar:
        """The same kind for a column whose declared classes have other names, in the same order."""
        return self

    def decode(self, codes: Array, name: str, column: Column, draw: Draw) -> Array:
        """The `Field.values` that codes of shape (rows,) stand for."""
        raise NotImplementedError


class Quantity(Scalar, QuantityModel):
    """The kind of a number or a time. `QuantityModel` lists what it implements besides."""

    def reaching(self, ends: Range) -> Quantity:
        """The same kind with limits that allow these amounts too. None leaves an end as it is."""
        return self


class Key(Kind):
    """The kind of a value that names its row or its entity. A duplicate of a row may have another."""

    @property
    def is_unique(self) -> bool:
        """Whether a check lets no value repeat, however far apart the two rows are."""
        raise NotImplementedError

    @property
    def spread(self) -> float:
        """About the distance from the least recorded key to the greatest, if they are numbers."""
        raise NotImplementedError


def is_number(kind: object) -> TypeGuard[Quantity]:
    """Whether it is the kind of a quantity that is no time or duration."""
    return isinstance(kind, Quantity) and kind.family == "number"


def axis_lengths(field: Field) -> list[Field]:
    """The parts of a kind whose rows differ in shape. `Draw.shapes` is the way back."""
    return [
        Field.numbers(axis_name(field.name, field.column, axis), np.array(field.shapes[:, axis]))
        for axis, length in enumerate(field.column.shape)
        if not isinstance(length, int)
    ]


kinds = Registry[Kind]("kinds", "kind", "*/kinds/[!_]*.py")
