"""Whether to trust a contract's twin, in words."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ..base.fidelity import METRICS, NO_PRETRAINED_MODEL
from ..base.profile import DatasetProfile


class Score(NamedTuple):
    title: str
    meaning: str
    value: float
    of_the_twin: bool = False


class Verdict(NamedTuple):
    trust: Literal["trusted", "distrusted", "unmeasured"]
    headline: str
    reason: str
    #: What the scores measure, as in "AUC of a linear model predicting 'churn' from 9 columns".
    measure: str = ""
    scores: tuple[Score, ...] = ()


def verdict_on(profile: DatasetProfile) -> Verdict:
    fidelity = profile.fidelity
    metric = METRICS.get(fidelity.metric, fidelity.metric) if fidelity else ""
    is_distrusted = not fidelity.trusted if fidelity else bool(profile.warnings)
    if is_distrusted:
        verdict = Verdict("distrusted", "Do not rely on this twin", "A test on it may not get the real verdict.")
    elif fidelity:
        reason = f"Its {metric} is about the same on the twin as on real rows. No other task was scored."
        verdict = Verdict("trusted", f"This twin can be trusted for {fidelity.scored}", reason)
    else:
        reason = "Recording found nothing to predict. Record with a label or a target to have it measured."
        if profile.recorded_in == 1:
            reason = "A version 1 contract holds no fidelity. Record it again to have it measured."
        verdict = Verdict("unmeasured", "This twin was not measured", reason)
    if profile.has_media:
        verdict = verdict._replace(reason=f"{verdict.reason} {NO_PRETRAINED_MODEL}")
    if fidelity is None:
        return verdict
    scores = (
        Score("Real", "trained and tested on real rows", fidelity.real),
        Score("Twin", "trained and tested on the twin", fidelity.twin, True),
        Score("Transfer", "trained on the twin, tested on real rows", fidelity.transfer, True),
        Score("Chance", "by guessing", fidelity.chance),
    )
    return verdict._replace(measure=f"{metric} of {fidelity.scored}", scores=scores)
