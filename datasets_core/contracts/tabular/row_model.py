"""`IndependentRows`: the row model of data in which no row depends on another."""

from __future__ import annotations

from ..base.draw import Draw
from ..base.recording import Recording
from ..base.row_model import row_models
from ..base.table_model import TableModel
from .joint.model import JointModel


@row_models.register
class IndependentRows(JointModel, tag="independent"):
    def fit(self, recording: Recording, model: TableModel) -> Draw:
        from .joint.fitting import JointFitter  # making a twin should not wait for the code that fits it

        return JointFitter(self, recording, model).run()
