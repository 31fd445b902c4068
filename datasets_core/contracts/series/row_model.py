"""`RowsInTime`: the row model of one series, in which each row follows from those before it."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from ...schema.blocks import Array
from ..base.draw import Draw
from ..base.parent import Parent
from ..base.recording import Recording
from ..base.row_model import FOLDS, row_models
from ..base.table import Table
from ..base.table_model import TableModel
from ..tabular.joint.model import JointModel
from .model import InSeries, Series

# Each fold is this many stretches of consecutive rows, so that it sees every period of the series.
_STRETCHES_PER_FOLD = 4


@row_models.register
class RowsInTime(JointModel, tag="series"):
    exchangeable: ClassVar[bool] = False
    are_rows_free: ClassVar[bool] = False

    #: None if no single value varies.
    series: Series | None = None

    def fit(self, recording: Recording, model: TableModel) -> Draw:
        # Making a twin should not wait for the code that fits it.
        from ..tabular.joint.fitting import JointFitter
        from .fitting import fit_series

        fitter = JointFitter(self, recording, model)
        self.series = fit_series(recording, model, {*fitter.computed, *fitter.keys})
        if self.series:
            self.steps |= dict.fromkeys(self.series.fields, InSeries())
        return fitter.run()

    def folds(self, rows: int, count: int = FOLDS) -> Array:
        """Blocked folds, since a row is much like its neighbours. Fold 0 holds neither end of the series."""
        stretches = np.arange(rows) * _STRETCHES_PER_FOLD * count // rows
        return (stretches + count // 2) % count

    def rows_to_score(self, sampled: int, affordable: int, *, has_arrays: bool) -> int:
        """The recorded period: no more, and less only where the rows are costly."""
        return min(affordable, sampled) if has_arrays else sampled

    def relax_checks(self, model: TableModel, real: Table) -> None:
        from .tolerances import allow_for_time

        allow_for_time(model, real)

    def rows_to_fit(self, recording: Recording, parent: Parent | None) -> Array:
        return np.arange(len(recording.table))

    def _trial_rows(self, recording: Recording) -> int:
        return len(recording.table)
