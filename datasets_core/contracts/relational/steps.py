"""The fields of a parent that follow from an entity's number."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...schema.blocks import Array
from ..base.field import Field
from ..tabular.joint.conditional import Step

if TYPE_CHECKING:
    from ..base.draw import Draw


class EntitySize(Step, tag="entity_size"):
    """How many children an entity has. Its attributes depend on that, as the survivors have more visits."""

    def codes(self, name: str, draw: Draw) -> Array:
        sizes = draw.profile.parent_of[name].size_of(draw.indices)
        return draw.scalar(name).encode(Field.numbers(name, sizes))


class EntityKey(Step, tag="entity_key"):
    """A key that is one of a list of values: each entity takes its own."""

    def codes(self, name: str, draw: Draw) -> Array:
        histogram = draw.scalar(name).scale.histogram
        # Declared classes that no row had are passed over. Stand-ins lie between knots, after the listed values.
        listed = histogram.values[histogram.masses > 0]
        codes = np.union1d(listed, np.arange(listed.max(initial=-1) + 1, histogram.values[-1] + 1))
        return np.asarray(codes[draw.indices % len(codes)], np.float64)
