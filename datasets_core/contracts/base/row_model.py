"""`RowModel`: how rows depend on each other, and how their single values are drawn."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import msgspec
import numpy as np
from msgspec import Struct

from ...schema.blocks import Array
from .draw import Draw
from .locations import at
from .parent import Parent
from .recording import Recording
from .registry import Registry
from .table import Table
from .table_model import TableModel

T = TypeVar("T")

#: Recording holds out one of this many folds, to evaluate the twin on.
FOLDS = 4


class Step(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True, tag_field="step"):
    """The draw of one single value, given those before it."""

    #: Whether the value is a prediction from the rest of its row, so that it cannot simply be set.
    follows_features: ClassVar[bool] = False
    #: Whether later fields may depend on the value.
    is_informative: ClassVar[bool] = True
    #: Whether a twin may put another code in place of the drawn one, as it may not for a key.
    can_be_set: ClassVar[bool] = True

    def codes(self, name: str, draw: Draw) -> Array:
        """The codes of the field `name`, shape (rows,)."""
        raise NotImplementedError


class RowModel(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True, tag_field="rows"):
    """A subclass lies in a `*row_model.py` of its folder. Its fields and its `tag` are its part of the file."""

    #: Whether the order of the rows means nothing, so that they may be shuffled.
    exchangeable: ClassVar[bool] = True
    #: Whether a twin may leave a row out, or give it another class, with no harm to the others.
    are_rows_free: ClassVar[bool] = True

    #: The single values, in the order in which they are drawn.
    order: list[str] = []
    #: A field that a rule computes has none.
    steps: dict[str, Step] = {}

    def fit(self, recording: Recording, model: TableModel) -> Draw:
        """Fill in this row model, once the kinds and rules are fitted. Returns some rows of a trial twin."""
        raise NotImplementedError

    def sample(self, model: TableModel, seed: int, split: str, indices: Array) -> Draw:
        """The rows of a twin that have the numbers `indices`, shape (rows,). They may still break a rule."""
        raise NotImplementedError

    def folds(self, rows: int, count: int = FOLDS) -> Array:
        """For cross-validation: each row's fold, from 0 to `count` - 1, shape (rows,). Recording holds out fold 0."""
        return np.arange(rows) % count

    def rows_to_score(self, sampled: int, affordable: int, *, has_arrays: bool) -> int:
        """How many rows of a twin to compare with `sampled` real ones. Independent rows are the surer the more."""
        return affordable

    def relax_checks(self, model: TableModel, real: Table) -> None:
        """Loosen what a check asks of new data, as far as the dependence among the `real` rows calls for."""

    def spans_recorded_period(self, model: TableModel, rows: Table) -> bool:
        """Whether new rows start and end when the recorded ones did, so that `Entry.ratio_in_period` holds."""
        return False

    def shared(self, part: type[T]) -> T | None:
        """What several steps have in common: this model, or the one of its fields that is of the class `part`."""
        values = (self, *msgspec.structs.astuple(self))
        return next((each for each in values if isinstance(each, part)), None)

    @cached_property
    def parent_of(self) -> dict[str, Parent]:
        """For each field that is drawn once for an entity, and not for every row."""
        return {}

    @property
    def main_parent(self) -> Parent | None:
        """The one whose entities a smaller dataset has whole."""
        return None

    @property
    def block_rows(self) -> int:
        """The rows after which a twin has had all the children of the `main_parent`'s entities, and starts on more."""
        return 1

    @property
    def group_columns(self) -> list[str]:
        """The columns that name those entities."""
        return [self.main_parent.key] if self.main_parent and self.main_parent.key else []

    def groups_within(self, size: int | None) -> list[str]:
        """The `group_columns` of a subset of `size` rows. It has none if an average row's group is larger than that.

        Where a few large groups have most rows, whole groups would be only the small ones, or far too many rows.
        """
        parent = self.main_parent
        fits = parent is None or size is None or parent.siblings <= size
        return self.group_columns if fits else []

    @property
    def groups_are_in_order(self) -> bool:
        """Whether only the order of an entity's rows tells their time."""
        return False

    def rows_like_recorded(self, rows: int) -> int:
        """How many of a twin's first `rows` rows come before it moves on to later times than were recorded."""
        return rows

    def redraws(self, names: Collection[str], model: TableModel) -> bool:
        """Whether any of some fields may change when a row is drawn again."""
        return True

    def sharing(self, keys: Collection[str], split: str, rows: int) -> RowModel:
        """The model of a split of `rows` rows that has the same entities as `split`, of those that `keys` name."""
        return self

    def values_drawn(self, name: str, rows: int) -> int:
        """How many values of a field a twin of so many rows may draw."""
        return rows


def parse_row_model(content: dict[str, Any]) -> RowModel:
    """The inverse of `msgspec.to_builtins`. The classes are found by their tags."""
    row_model = row_models.parse({**content, "steps": {}})
    for name, step in content.get("steps", {}).items():
        with at(f"steps[{name!r}]"):
            row_model.steps[name] = steps.parse(step)
    return row_model


row_models = Registry[RowModel]("row models", "rows", "*/*row_model.py")
#: Each row model imports the steps that it uses.
steps = Registry[Step]("steps", "step", "*/*row_model.py")
