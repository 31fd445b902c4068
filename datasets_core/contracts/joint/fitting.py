"""Fitting the joint model, field by field. A trial twin grows along, so that each step is calibrated on its inputs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from ..draw import Trial
from ..field import Field, flag_of
from ..kinds.kind import Scalar
from ..kinds.signal import Signal
from ..series.fitting import fit_series
from .conditional_fitting import fit_conditional
from .factors import Factored, fit_factors, principal_factors
from .outcome_fitting import MOST_CLASSES, fit_outcome

if TYPE_CHECKING:
    from ..description import Description
    from ..recording import Recording

#: In a table of more single values than this, the numbers follow shared factors.
WIDE = 100
_MOST_CATEGORIES_OF_A_WIDE_TABLE = 40
_CLUSTERS = "[cluster]"
_MOST_ROWS, _TRIAL_ROWS, _LEAST_TRIAL_ROWS, _TRIAL_CELLS = 6000, 6000, 2000, 6_000_000


def fit_joint(recording: Recording, description: Description) -> Trial:
    """Fills in `description.joint`."""
    joint, outcome = description.joint, _outcome_to_draw_last(recording)
    keys = {name: rule.keyed_by for rule in description.rules for name in rule.outputs if rule.keyed_by}
    computed = {name for rule in description.rules if rule.replaces for name in rule.outputs}
    if ordered := recording.options.ordered:
        fit_series(recording, description, {*computed, *keys})
    clusters = None if ordered else _enter_clusters(recording, outcome)
    wide = _wide_fields(recording, {*computed, *keys, *joint.steps, str(recording.outcome)})
    if wide:
        values = principal_factors(recording.table, wide)
        factors = [f"[factor {number + 1}]" for number in range(len(values))]
        for name, each in zip(factors, values, strict=True):
            recording.enter(Field.numbers(name, each), "hidden")
        joint.factors = fit_factors(recording.table, factors, wide)
        joint.steps |= dict.fromkeys(wide, Factored())
    joint.order = _order(recording, outcome, set(wide), keys)
    real = recording.table if len(recording.table) <= _MOST_ROWS else recording.table.take(slice(_MOST_ROWS))
    rows = min(max(_TRIAL_CELLS // max(len(joint.order), 1), _LEAST_TRIAL_ROWS), _TRIAL_ROWS)
    trial = Trial(description, len(recording.table) if ordered else rows)
    earlier: list[str] = []
    inputs: list[str] = []
    for name in tqdm(joint.order, desc="Fitting", unit="column", delay=2, disable=None, leave=False):
        if name in keys:
            # Only what the key decides may have a say, or one key could get two answers.
            alike = [each for each in inputs if keys.get(each) == keys[name] and each not in recording.flags]
            joint.steps[name] = fit_conditional(name, [keys[name], *alike], real, trial, recording.min_rows, keys[name])
        elif name == outcome and name not in computed and name not in joint.steps:
            visible = [each for each in earlier if description.is_feature(each)]
            tuning = recording.table.take(np.flatnonzero(recording.tuning)[:_MOST_ROWS])
            joint.steps[name] = fit_outcome(name, earlier, visible, tuning, trial, recording.min_rows)
        elif name not in computed and name not in joint.steps:
            joint.steps[name] = fit_conditional(name, inputs[-WIDE:], real, trial, recording.min_rows, None)
        trial.field(name)
        if name == outcome and clusters in inputs:
            # In a twin the label need not equal its hidden copy, so what is drawn after it must follow the label.
            inputs.remove(clusters)
        if recording.table.field(name).distinct > 1 and name != flag_of(str(outcome)):
            if name != clusters:
                earlier.append(name)
            if not wide or not (name in computed or isinstance(joint.steps[name], Factored)):
                inputs.append(name)
    return trial


def _outcome_to_draw_last(recording: Recording) -> str | None:
    if recording.outcome is None:
        return None
    lengths = {f"{name}[length]" for name, kind in recording.kinds.items() if isinstance(kind, Signal)}
    if lengths and set(_scalars(recording)) <= {*lengths, recording.outcome}:
        # A signal follows its label, and so does its length: each class has a usual one.
        return None
    kind = recording.table.scalar(recording.outcome)
    return None if kind.unordered and kind.scale.histogram.values[-1] >= MOST_CLASSES else recording.outcome


def _enter_clusters(recording: Recording, outcome: str | None) -> str | None:
    """A hidden copy of the label, drawn first, so that the other fields cluster as the real classes do.

    The label itself is still drawn last, from those fields alone, which is what lets it be tuned.
    """
    if outcome is None or recording.groups is None or not recording.table.scalar(outcome).unordered:
        return None
    if len(_scalars(recording)) < 3:
        return None
    recording.enter(Field.numbers(_CLUSTERS, recording.groups + 1, int(recording.groups.max()) + 2), "hidden")
    return _CLUSTERS


def _scalars(recording: Recording) -> list[str]:
    return [name for name, kind in recording.kinds.items() if isinstance(kind, Scalar)]


def _wide_fields(recording: Recording, taken: set[str]) -> list[str]:
    free = [name for name in _scalars(recording) if name not in taken]
    if len(free) <= WIDE:
        return []
    categories = [name for name in free if recording.table.scalar(name).unordered][:_MOST_CATEGORIES_OF_A_WIDE_TABLE]
    # The factors are drawn given these categories, and so after all that these need.
    first = recording.needed_for(categories)
    return [name for name in free if name not in first]


def _order(recording: Recording, outcome: str | None, wide: set[str], keys: dict[str, str]) -> list[str]:
    """Categories come first, those with most values before the others, and each field after all that it needs.

    What a key decides follows the key at once. It can depend on nothing else, so all else must depend on it.
    """

    def rank(name: str) -> tuple[int, float]:
        kind = recording.table.scalar(name)
        if outcome is not None and outcome in recording.needed_for([name]):
            return 4, name != outcome
        if name in wide or wide & recording.needed_for([name]):
            return 3, 0
        if name in (recording.outcome, _CLUSTERS):
            return 0, 0
        return (1, -kind.scale.histogram.values[-1]) if kind.unordered else (2, 0)

    order: dict[str, None] = {}
    ready: list[str] = []

    def visit(name: str) -> None:
        if name not in order:
            for needed in recording.needs[name]:
                visit(needed)
            order[name] = None
            for decided in keys:
                if keys[decided] == name and rank(decided)[0] <= max(rank(name)[0], 2):
                    ready.append(decided)

    flags = set(recording.flags.values())
    for name in sorted((name for name in _scalars(recording) if name not in flags), key=rank):
        visit(name)
        while ready:
            visit(ready.pop(0))
    for name in _scalars(recording):
        visit(name)
    return [name for name in order if isinstance(recording.kinds[name], Scalar)]
