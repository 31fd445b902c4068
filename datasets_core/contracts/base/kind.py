"""`Kind`: how one sort of column is recognised, recorded, generated and checked."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np
from msgspec import Struct

from ...schema.blocks import Array
from ...schema.spec import Column
from ..stats.histogram import Histogram
from ..stats.knots import Knots
from ..stats.scale import Scale
from .field import Field
from .memory_limits import BYTES_PER_VALUE
from .registry import Registry

if TYPE_CHECKING:
    from .draw import Draw
    from .recording import Recording
    from .table import Table


class Task(NamedTuple):
    """Something to learn from rows, by which a twin is judged."""

    #: As in "predicting 'price'".
    title: str
    #: "auc" or "accuracy" for answers that number classes from 0, and "r2" for numbers.
    metric: str
    features: Array
    answers: Array
    #: The row that each example comes from.
    rows: Array


class Padding(NamedTuple):
    """How a twin's batches make rows of differing length equally long."""

    #: None is zero, or the empty text.
    value: float | str | None
    #: Whether it stands before a row's own values.
    left: bool = False


class Kind(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True, tag_field="kind"):
    """A subclass's fields are its part of the contract file, and its `tag` is its name there and in `roles=`.

    They hold nothing that fewer than `min_class_rows` rows share, and no text unless the recording `keeps_text`.
    """

    #: Of the kinds that claim a column, the one with the highest takes it.
    priority: ClassVar[int] = 0
    #: The fields that people read. They stand at the top of the file, so they are few and round.
    reviewed: ClassVar[tuple[str, ...]] = ()
    #: Those of them that may be edited there, and the lists that may be added to. Loading refuses any other change.
    editable: ClassVar[tuple[str, ...]] = ("allowed",)
    extendable: ClassVar[tuple[str, ...]] = ("values",)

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

    def parts(self, field: Field) -> list[Field]:
        """Single values that describe each row, such as its length, named as in `tokens[length]`.

        Each gets a kind of its own and joins the rules and the joint model. `generate` asks the draw for them.
        """
        return []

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
    def bytes_held(self) -> int:
        """The memory that a twin keeps for the kind, where a number in the file decides that."""
        return 0

    def preview(self, name: str, column: Column, draw: Draw) -> Field | None:
        """The twin's rows as the judge needs them, where `generate` would cost far more."""
        return None

    def widened(self, name: str, column: Column, size: int) -> Column:
        """The column of a twin of `size` rows, where its values need more room than the recorded ones."""
        return column

    def paint(self, name: str, picture: str, canvases: list[Array], draw: Draw) -> None:
        """Show this column's objects in the column `picture`, if that is the one that they belong to.

        A picture's kind calls this on every other column's. Each canvas is float32, of height, width and channels,
        and on the scale of the picture's own values.
        """

    def batch_padding(self) -> Padding | None:
        """For rows that were recorded in batches, if they were not padded with zeros at their end."""
        return None

    def features(self, field: Field) -> Array | None:
        """A matrix from which a quick model could learn what a user's would, alike for real rows and a twin's."""
        return None

    def task(self, name: str, table: Table) -> Task | None:
        """What to learn from this column when the data has neither label nor target."""
        return None

    def summaries(self, field: Field) -> dict[str, Array]:
        """Numbers for each row whose distributions a check compares, under titles such as "brightness"."""
        return {}

    def violations(self, field: Field) -> dict[str, Array]:
        """Where rows break what held for every recorded one, under words that complete "Column 'x' ..."."""
        return {}

    def soft_violations(self, field: Field) -> dict[str, Array]:
        """As `violations`, for what sound data does now and then. A check allows as many as chance explains."""
        return {}

    def rates(self) -> dict[str, float]:
        """For `compare`: the shares of the recorded rows that do something, under words as those of `violations`."""
        return {}

    def invariants(self) -> dict[str, object]:
        """For `compare`: what any rows of the same data would show alike, under words that complete "has the ..."."""
        return {}

    def literals(self) -> list[object]:
        """The values of the data that the contract holds word for word."""
        return []

    def gains_from_text(self) -> bool:
        """Whether the twin has stand-ins where `text_values=True` would give it real text."""
        return False

    def weakness(self) -> str | None:
        """What a twin of this column loses and what to try, if that is reason to distrust it."""
        return None


class Scalar(Kind):
    """A single value, which the joint model draws as a code: one number that follows `distribution`."""

    #: Whether the codes only name things, so that their order means nothing.
    unordered: ClassVar[bool] = False

    @property
    def distribution(self) -> Knots:
        raise NotImplementedError

    @cached_property
    def scale(self) -> Scale:
        return Scale(self.distribution.histogram)

    def histogram_of_the_rest(self, common: int) -> Histogram:
        """The distribution of the rows that have none of the `common` most common codes."""
        known: dict[int, Histogram] = self.__dict__.setdefault("rests", {})
        if common not in known:
            known[common] = self.distribution.without(self.scale.common[:common]).histogram
        return known[common]

    def encode(self, field: Field) -> Array:
        """float64 codes, NaN where a row has no value or one that this kind cannot place."""
        raise NotImplementedError

    def dequantize(self, codes: Array, unit: Callable[[], Array]) -> Array:
        """Drawn codes with the detail that a histogram cannot hold. `unit` gives a random value for each."""
        return codes

    def decode(self, codes: Array, name: str, column: Column, draw: Draw) -> Array:
        raise NotImplementedError


class Quantity(Scalar):
    """A single value that can be compared with others, and added to them."""

    @property
    def family(self) -> str:
        """Only quantities of one family are compared."""
        raise NotImplementedError

    @property
    def least_change(self) -> float:
        """The step between amounts, or 0 if they have none."""
        raise NotImplementedError

    def amounts(self, field: Field) -> Array:
        """float64 values, in a unit that the whole family shares."""
        raise NotImplementedError

    def from_amounts(self, amounts: Array, column: Column) -> Array:
        """The nearest values that lie on the step."""
        raise NotImplementedError

    def amounts_at(self, codes: Array) -> Array:
        """The amounts that codes stand for."""
        raise NotImplementedError

    def spelt(self, amount: float) -> str:
        """An amount, as a finding gives it."""
        raise NotImplementedError

    def format_code(self, code: float) -> str:
        return self.spelt(float(self.amounts_at(np.array([code], np.float64))[0]))

    @property
    def is_moving(self) -> bool:
        """Whether later data is expected to have later values."""
        return self.family == "time"


def axis_name(name: str, column: Column, axis: int) -> str:
    variable = sum(not isinstance(each, int) for each in column.shape)
    return f"{name}[length]" if variable == 1 else f"{name}[length of axis {axis}]"


def axis_lengths(field: Field) -> list[Field]:
    """The parts of a kind whose rows differ in shape. `Draw.shapes` is the way back."""
    return [
        Field.numbers(axis_name(field.name, field.column, axis), np.array(field.shapes[:, axis]))
        for axis, length in enumerate(field.column.shape)
        if not isinstance(length, int)
    ]


kinds = Registry[Kind]("kinds")
