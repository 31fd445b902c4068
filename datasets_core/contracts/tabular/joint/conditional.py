"""The conditional distribution of one field, given those that are drawn before it."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from msgspec import Meta, Struct
from msgspec import field as stored

from ....schema.blocks import Array
from ...base.field import Field
from ...base.row_model import Step, steps
from ...stats.histogram import Histogram
from ...stats.knots import Knots
from ...stats.quantile_mapping import CALIBRATION_STEPS, QuantileMap
from ...stats.quantization import Quantized
from .lookup import Lookup
from .predictor import Predictor

if TYPE_CHECKING:
    from ...base.column_model import ScalarModel
    from ...base.draw import Draw

#: A residual's distribution is stored as its quantiles at these shares.
RESIDUAL_SHARES = np.array([0, 0.02, 0.07, 0.16, 0.31, 0.5, 0.69, 0.84, 0.93, 0.98, 1])
_RESIDUAL_PLACES = np.arange(float(len(RESIDUAL_SHARES)))


class DiscreteModel(Struct, dict=True):
    """A classification tree that picks one of a field's most common values, or `common` for any other.

    `counts` holds the recorded rows, shape (leaves, common + 1).
    """

    predictor: Predictor
    counts: list[list[Annotated[int, Meta(ge=0)]]]

    @property
    def common(self) -> int:
        return len(self.counts[0]) - 1

    def pick(self, draw: Draw, unit: Array) -> Array:
        leaves = self.predictor.leaf(draw, self.predictor.linear(draw))
        picks: Array = (self._bounds[leaves] > unit[:, None]).argmax(axis=1)
        return picks

    @cached_property
    def _bounds(self) -> Array:
        totals = np.cumsum(self.counts, axis=1)
        bounds: Array = totals / np.maximum(totals[:, -1:], 1)
        return bounds


class ContinuousModel(Struct, dict=True):
    """A linear prediction plus a residual from the row's leaf. The sum is quantile-mapped to the field's histogram."""

    predictor: Predictor
    residuals: list[list[Any]]
    calibration: list[list[Any]]

    def raw(self, draw: Draw, unit: Array) -> Array:
        linear = self.predictor.linear(draw)
        raw: Array = linear + residuals_at(self._residuals, self.predictor.leaf(draw, linear), unit)
        return raw

    @cached_property
    def _residuals(self) -> Array:
        return Quantized(self.residuals, len(RESIDUAL_SHARES)).values

    @cached_property
    def quantiles(self) -> Array:
        return np.array(Quantized(self.calibration, CALIBRATION_STEPS + 1).values[0])


class PartialCopy(Struct):
    """In the rows for which `discrete` picks 0, the field equals an earlier one. The others follow `rest`."""

    field: str
    discrete: DiscreteModel = stored(name="choice")
    rest: Knots | None = None

    def rows(self, name: str, draw: Draw) -> Array:
        rows: Array = (self.discrete.pick(draw, draw.unit(name, "echo")) == 0) & ~draw.field(self.field).missing
        return rows

    def codes(self, name: str, draw: Draw) -> Array:
        kind, column = draw.quantity(name), draw.column(name)
        values = kind.from_amounts(np.nan_to_num(draw.amounts(self.field)), column)
        return kind.encode(Field(name, column, values, np.zeros(len(draw), bool)))


@steps.register
class Conditional(Step, tag="conditional"):
    """A common value from `lookup` or `discrete`, or else one from `continuous`. With none, it is independent."""

    discrete: DiscreteModel | None = stored(name="choice", default=None)
    continuous: ContinuousModel | None = stored(name="amount", default=None)
    partial_copy: PartialCopy | None = stored(name="echo", default=None)
    lookup: Lookup | None = None
    keyed_by: str | None = None

    def codes(self, name: str, draw: Draw) -> Array:
        scale = draw.scalar(name).scale
        if (copy := self.partial_copy) and copy.rest:
            copied = copy.codes(name, draw).clip(scale.histogram.values[0], scale.histogram.values[-1])
            return np.where(copy.rows(name, draw), copied, self._rest(name, draw, copy.rest.histogram))
        rest = self._histogram_of_the_rest(draw.scalar(name))
        if self.discrete is None and self.lookup is None:
            return self._rest(name, draw, rest)
        places = self.places(name, draw)
        codes: Array = scale.histogram.values[scale.common].take(places, mode="clip")
        return np.where(places < 0, self._rest(name, draw, rest), codes) if places.min(initial=0) < 0 else codes

    def places(self, name: str, draw: Draw) -> Array:
        """Which of the field's common values each row takes, or -1 for one of the rest."""
        places = np.full(len(draw), -1)
        if self.discrete:
            picks = self.discrete.pick(draw, self.unit(name, draw, "choice"))
            places = np.where(picks == self.discrete.common, -1, picks)
        if self.lookup:
            listed = self.lookup.places(draw, self.unit(name, draw, "lookup"))
            places = np.where(listed < 0, places, listed)
        return places

    def _histogram_of_the_rest(self, kind: ScalarModel) -> Histogram:
        chosen = self.discrete.common if self.discrete else 0
        if self.lookup is None:
            return kind.histogram_of_the_rest(chosen)
        if "rest" not in self.__dict__:
            self.__dict__["rest"] = self.lookup.rest(kind).without(kind.scale.common[:chosen]).histogram
        histogram: Histogram = self.__dict__["rest"]
        return histogram

    def unit(self, name: str, draw: Draw, stream: str) -> Array:
        """Uniform random values, shape (rows,). With `keyed_by`, rows with the same key get the same one."""
        return draw.unit(name, stream) if self.keyed_by is None else draw.unit_by_value(name, stream, self.keyed_by)

    def _rest(self, name: str, draw: Draw, histogram: Histogram) -> Array:
        unit = self.unit(name, draw, "amount")
        if self.continuous is None:
            return histogram.quantile(unit)
        return QuantileMap(histogram, self.continuous.quantiles).values(self.continuous.raw(draw, unit))


def residuals_at(quantiles: Array, rows: Array, unit: Array) -> Array:
    """Inverse transform sampling from `quantiles`, shape (distributions, shares).

    `rows` gives each draw's distribution and `unit` its uniform value, both of shape (draws,).
    """
    places = np.interp(unit, RESIDUAL_SHARES, _RESIDUAL_PLACES)
    lower = np.minimum(places.astype(np.intp), len(RESIDUAL_SHARES) - 2)
    cells = rows * len(RESIDUAL_SHARES) + lower
    below = quantiles.take(cells)
    residuals: Array = below + (quantiles.take(cells + 1) - below) * (places - lower)
    return residuals


def residual_quantiles(residuals: Array) -> Array:
    """The quantiles at `RESIDUAL_SHARES`. The ends lie a little inside the extremes, which single rows decide."""
    quantiles: Array = np.quantile(residuals, RESIDUAL_SHARES.clip(0.004, 0.996))
    return quantiles
