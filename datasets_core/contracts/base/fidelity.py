"""`Fidelity`: how true a twin is."""

from __future__ import annotations

from msgspec import Struct

METRICS = {"auc": "AUC", "r2": "R²", "accuracy": "accuracy"}


class Fidelity(Struct, frozen=True, forbid_unknown_fields=True):
    """The scores of one quick model, which the twin was not tuned with, on rows that it was not tuned on."""

    #: What the model learnt, such as "predicting 'price'".
    task: str
    #: "auc", "r2" or "accuracy".
    metric: str
    #: Trained and tested on real rows.
    real: float
    #: Trained and tested on the twin. This is what a test in fake mode sees.
    twin: float
    #: Trained on the twin and tested on real rows.
    transfer: float
    #: What guessing scores.
    chance: float
    #: False if recording gave a `TwinWarning` about the twin.
    trusted: bool

    def __str__(self) -> str:
        scores = f"{METRICS.get(self.metric, self.metric)} {self.real:.2f} real, {self.twin:.2f} twin"
        return f"{scores} ({'trusted' if self.trusted else 'not trusted'})"
