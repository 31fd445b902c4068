"""`RowsOfParents`: the row model of data whose rows belong to entities, as visits do to patients.

An entity's attributes are drawn once for it, and each of its rows is drawn given them.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from msgspec.structs import replace

from ...randomness import hashing
from ...randomness.permutation import permute
from ...schema.blocks import Array
from ..base.draw import Draw
from ..base.field import Field
from ..base.parent import Parent, child_of, is_within
from ..base.recording import Recording
from ..base.row_model import Step, row_models, steps
from ..base.table_model import TableModel
from ..base.twin_draw import TwinDraw
from ..tabular.joint.model import JointModel
from ..tabular.kinds.category import Category

if TYPE_CHECKING:
    from ..tabular.joint.fitting import JointFitter

# An integer key of no more bytes than this has no room for new entities in every block of a twin.
_BYTES_OF_A_SMALL_KEY = 2


@row_models.register
class RowsOfParents(JointModel, tag="parents"):
    #: Each stands after its child.
    parents: list[Parent] = []
    #: The name of `main_parent`.
    main: str | None = None

    def fit(self, recording: Recording, model: TableModel) -> Draw:
        # Making a twin should not wait for the code that fits it.
        from ..tabular.joint.fitting import JointFitter

        fitter = JointFitter(self, recording, model)
        self._enter_parents(recording, model, fitter, {})
        return fitter.run()

    def _enter_parents(
        self, recording: Recording, model: TableModel, fitter: JointFitter, sizes: Mapping[str, Array]
    ) -> None:
        """The hidden fields of the entities. `sizes` has, for some parents, what to take for `Hierarchy.sizes_of`."""
        from .effects import enter_intercepts

        for parent in recording.hierarchy.protected_parents:
            own_sizes = sizes[parent.name] if parent.name in sizes else recording.hierarchy.sizes_of(parent)
            recording.enter(Field.numbers(parent.name, own_sizes), "hidden", parent=parent)
            self.steps[parent.name] = EntitySize()
            if parent.key and isinstance(model.kinds[parent.key], Category):
                self.steps[parent.key], parent.closed = EntityKey(), True
            elif parent.key and (dtype := model.entries[parent.key].column.dtype).kind in "iu":
                parent.closed = dtype.itemsize <= _BYTES_OF_A_SMALL_KEY
        fitter.intercepts = enter_intercepts(recording, fitter.leading)

    def sample(self, model: TableModel, seed: int, split: str, indices: Array) -> Draw:
        return ChildDraw(model, self, seed, split, indices, None)

    def rows_to_score(self, sampled: int, affordable: int, *, has_arrays: bool) -> int:
        """Further rows would be of new entities, where the real test rows are of those that a model has seen."""
        return min(affordable, sampled)

    @cached_property
    def parent_of(self) -> dict[str, Parent]:
        return {name: parent for parent in self.parents for name in parent.fields}

    @property
    def main_parent(self) -> Parent | None:
        return next((each for each in self.parents if each.name == self.main), None)

    @property
    def block_rows(self) -> int:
        parent = self.main_parent
        while parent and (child := child_of(parent, self.parents)):
            parent = child
        return parent.children if parent else 1

    def sharing(self, keys: Collection[str], split: str, rows: int) -> RowsOfParents:
        return replace(self, parents=[replace(each, home=split) if each.key in keys else each for each in self.parents])

    def values_drawn(self, name: str, rows: int) -> int:
        return self._entities_among(self.parent_of.get(name), rows)

    def _entities_among(self, parent: Parent | None, rows: int) -> int:
        if parent is None:
            return rows
        return parent.entities_within(self._entities_among(child_of(parent, self.parents), rows))

    def _trial_draw(self, model: TableModel, indices: Array, parent: Parent | None) -> Draw:
        return ChildDraw(model, self, 0, "trial", indices, parent)


@steps.register
class EntitySize(Step, tag="entity_size"):
    """How many children an entity has. Its attributes depend on that, as the survivors have more visits."""

    def codes(self, name: str, draw: Draw) -> Array:
        sizes = draw.shared(RowsOfParents).parent_of[name].size_of(draw.indices)
        return draw.scalar(name).encode(Field.numbers(name, sizes))


@steps.register
class EntityKey(Step, tag="entity_key"):
    """A key that is one of a list of values: each entity takes its own."""

    is_informative: ClassVar[bool] = False
    can_be_set: ClassVar[bool] = False

    def codes(self, name: str, draw: Draw) -> Array:
        histogram = draw.scalar(name).scale.histogram
        # Declared classes that no row had are passed over. Stand-ins lie between knots, after the listed values.
        listed = histogram.values[histogram.masses > 0]
        codes = np.union1d(listed, np.arange(listed.max(initial=-1) + 1, histogram.values[-1] + 1))
        return np.asarray(codes[draw.indices % len(codes)], np.float64)


class ChildDraw(TwinDraw):
    """Rows that take the attributes of their entities."""

    _row_model: RowsOfParents

    def __init__(
        self, model: TableModel, row_model: RowsOfParents, seed: int, split: str, indices: Array, level: Parent | None
    ) -> None:
        """With a `level`, the rows are that parent's entities, and have only its fields and its ancestors'."""
        super().__init__(model, row_model, seed, split, indices)
        self._level = level

    def _has(self, name: str) -> bool:
        return is_within(self._level, self._row_model.parent_of.get(name), self._row_model.parents)

    def _make(self, name: str) -> Field:
        owners = self._entities(self._row_model.parent_of.get(name))
        if owners is self:
            return super()._make(name)
        return Field(name, self.column(name), owners.field(name).values, self.missing(name))

    def _entities(self, parent: Parent | None) -> Draw:
        """A draw that has, for each of these rows, its entity."""
        if parent is None or parent is self._level:
            return self
        return self.once(parent.name, lambda: self._draw_entities(parent))

    def _draw_entities(self, parent: Parent) -> Draw:
        if parent.name not in self.entity_numbers:
            self.entity_numbers[parent.name] = self._entity_numbers(parent)
        split = "train" if parent.closed else parent.home or self.split
        draw = _EntityDraw(self._model, self._row_model, self._seed, split, self.entity_numbers[parent.name], parent)
        draw.plant = self.plant
        return draw

    def _entity_numbers(self, parent: Parent) -> Array:
        children = self._entities(child_of(parent, self._row_model.parents))
        return parent.entities(children.places, children.indices, children.key(parent.name))


class _EntityDraw(ChildDraw):
    """A Latin hypercube sample: even a dozen entities have the recorded shares of each attribute."""

    _level: Parent

    def unit(self, name: str, stream: str = "") -> Array:
        count, key = self._level.count, self.key(name, stream)
        blocks, places = np.divmod(self.indices, count)
        rotations = (hashing.mix(blocks, key) % np.uint64(count)).astype(np.int64)
        strata = permute((places + rotations) % count, count, key)
        unit: Array = (strata + super().unit(name, stream)) / count
        return unit.clip(max=1 - 2.0**-53)
