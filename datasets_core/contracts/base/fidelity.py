"""`Fidelity`: how true a twin is."""

from __future__ import annotations

from msgspec import Struct

METRICS = {"auc": "AUC", "r2": "R²", "accuracy": "accuracy"}
NO_PRETRAINED_MODEL = "A pretrained model is not covered: test one on real rows, with sample=True."


class Fidelity(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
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
    #: What the model learnt from, such as "13 columns", where the task does not say.
    inputs: str = ""
    #: Its sort, such as "a linear model".
    learner: str = "a quick model"
    #: Whether the data has images, audio or text. A twin's mean nothing to a pretrained model.
    has_media: bool = False

    @property
    def scored(self) -> str:
        """What the scores are of, as in "a linear model predicting 'price' from 9 columns"."""
        return f"{self.learner} {self.task}" + (f" from {self.inputs}" if self.inputs else "")

    def __str__(self) -> str:
        scores = f"{METRICS.get(self.metric, self.metric)} {self.real:.2f} real, {self.twin:.2f} twin"
        line = f"{scores} ({'trusted' if self.trusted else 'not trusted'}) for {self.scored}"
        return f"{line}. {NO_PRETRAINED_MODEL}" if self.has_media else line
