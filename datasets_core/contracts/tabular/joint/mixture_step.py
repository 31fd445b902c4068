"""A step of the joint model that takes a field from one cell of a mixture of Gaussians. Migrated contracts have it."""

from __future__ import annotations

from functools import cached_property
from typing import Annotated, Any

from msgspec import Meta, Struct

from ....randomness import hashing
from ....schema.blocks import Array
from ...base.draw import Draw
from ...base.row_model import Step, steps
from ...stats.mixture import Mixture
from ...stats.quantile_mapping import CALIBRATION_STEPS, QuantileMap
from ...stats.quantization import Quantized


class JointMixture(Struct, dict=True, forbid_unknown_fields=True):
    """A few Gaussians for each class, with one cell for each field that has a `MixtureStep`."""

    width: Annotated[int, Meta(ge=1)]
    parameters: dict[str, Any]

    def sample(self, draw: Draw) -> tuple[Array, Array]:
        """The cells without noise, and the deviation of the noise. Both have the shape (rows, width)."""
        # A `Tensor` that is `joint` draws with the same key, and so has the same latent variables.
        return draw.once("mixture", lambda: self._mixture.sample(draw.key("", "mixture"), draw.indices, draw.groups))

    @cached_property
    def _mixture(self) -> Mixture:
        return Mixture(self.parameters, self.width)


@steps.register
class MixtureStep(Step, tag="mixture"):
    """The code has the same rank in the field's histogram as the cell has in `calibration`."""

    cell: Annotated[int, Meta(ge=0)]
    calibration: list[list[Any]]

    def codes(self, name: str, draw: Draw) -> Array:
        cells, deviations = draw.shared(JointMixture).sample(draw)
        noise = deviations[:, self.cell] * hashing.normal_quantile(draw.unit(name, "noise"))
        return QuantileMap(draw.scalar(name).scale.histogram, self._quantiles).values(cells[:, self.cell] + noise)

    @cached_property
    def _quantiles(self) -> Array:
        quantiles: Array = Quantized(self.calibration, CALIBRATION_STEPS + 1).values[0]
        return quantiles
