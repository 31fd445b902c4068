"""`IndependentRows`: the row model of data in which no row depends on another."""

from __future__ import annotations

from ..base.draw import Draw
from ..base.recording import Recording
from ..base.row_model import row_models
from ..base.table_model import TableModel
from .joint.mixture_step import JointMixture
from .joint.model import JointModel


@row_models.register
class IndependentRows(JointModel, tag="independent"):
    #: What the single values of a contract follow that was migrated from version 1.
    mixture: JointMixture | None = None

    def fit(self, recording: Recording, model: TableModel) -> Draw:
        from .joint.fitting import JointFitter  # making a twin should not wait for the code that fits it

        return JointFitter(self, recording, model).run()
