"""`JointModel`: what the row models have in common. Each single value of a row is drawn given those before it."""

from __future__ import annotations

import numpy as np

from ....schema.blocks import Array
from ...base.draw import Draw
from ...base.parent import Parent
from ...base.recording import Recording
from ...base.row_model import RowModel
from ...base.table_model import TableModel
from ...base.twin_draw import TwinDraw
from . import conditional, outcome  # noqa: F401  (they register their steps)
from .factors import Factors

# A trial twin has about this many values in all, within these bounds on its rows.
_TRIAL_CELLS, _LEAST_TRIAL_ROWS, _MOST_TRIAL_ROWS = 6_000_000, 2000, 6000


class JointModel(RowModel):
    """A subclass implements `fit` with a `JointFitter`."""

    #: What the numbers of a wide table follow.
    factors: Factors | None = None

    def sample(self, model: TableModel, seed: int, split: str, indices: Array) -> Draw:
        return TwinDraw(model, self, seed, split, indices)

    def rows_to_fit(self, recording: Recording, parent: Parent | None) -> Array:
        """The numbers of the sampled rows that the fields of a parent, or of the rows, are fitted to."""
        return recording.hierarchy.rows_to_fit(parent)

    def trial(self, recording: Recording, model: TableModel, parent: Parent | None) -> Draw:
        """The rows, or the entities of a parent, on which each step is calibrated."""
        draw = self._trial_draw(model, np.arange(self._trial_rows(recording)), parent)
        draw.stratified = True
        return draw

    def _trial_draw(self, model: TableModel, indices: Array, parent: Parent | None) -> Draw:
        return self.sample(model, 0, "trial", indices)

    def _trial_rows(self, recording: Recording) -> int:
        return int(np.clip(_TRIAL_CELLS // max(len(self.order), 1), _LEAST_TRIAL_ROWS, _MOST_TRIAL_ROWS))
