"""Fitting the joint model, field by field. A trial twin grows along, so that each step is calibrated on its inputs."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from ....schema.blocks import Array
from ...base.draw import Trial
from ...base.field import Field, flag_of
from ...base.kind import Scalar
from ...base.parent import Parent
from ...base.table import Table
from ...relational.effects import enter_intercepts, intercept_name
from ...relational.steps import EntityKey, EntitySize
from ...series.fitting import fit_series
from ...signal.kinds.signal import Signal
from ..kinds.category import Category
from .conditional import Conditional
from .conditional_fitting import fit_conditional
from .factors import Factored, fit_factors, principal_factors
from .outcome_fitting import MOST_CLASSES, fit_outcome

if TYPE_CHECKING:
    from ...base.profile import DatasetProfile
    from ...base.recording import Recording

#: In a table of more single values than this, the numbers follow shared factors.
WIDE = 100
_MOST_CATEGORIES_OF_A_WIDE_TABLE = 40
_CLUSTERS = "[cluster]"
_MOST_ROWS, _TRIAL_ROWS, _LEAST_TRIAL_ROWS, _TRIAL_CELLS = 6000, 6000, 2000, 6_000_000


def fit_joint(recording: Recording, profile: DatasetProfile) -> Trial:
    """Fills in `profile.joint`."""
    joint, outcome = profile.joint, _outcome_to_draw_last(recording)
    keys = {name: rule.keyed_by for rule in profile.rules for name in rule.outputs if rule.keyed_by}
    computed = {name for rule in profile.rules if rule.replaces for name in rule.outputs}
    if ordered := recording.options.ordered:
        fit_series(recording, profile, {*computed, *keys})
    intercepts = _enter_parents(recording, profile)
    clusters = None if ordered else _enter_clusters(recording, outcome)
    wide = _wide_fields(recording, {*computed, *keys, *joint.steps, *intercepts, str(recording.outcome)})
    if wide:
        _enter_factors(recording, profile, wide)
    joint.order = _order(recording, outcome, set(wide), keys, set(intercepts))
    rows = min(max(_TRIAL_CELLS // max(len(joint.order), 1), _LEAST_TRIAL_ROWS), _TRIAL_ROWS)
    # The rows of the table, and the entities of each parent: the real ones, and a trial twin's.
    trials = {"": Trial(profile, len(recording.table) if ordered else rows)}
    trials |= {parent.name: Trial(profile, rows, parent) for parent in joint.parents}
    reals = {_name_of(each): _real_rows(recording, each) for each in (None, *joint.parents)}
    earlier: list[str] = []
    inputs: list[str] = []
    # These are residuals, which tell of the outcome alone.
    of_the_outcome = {intercept_name(parent, str(outcome)) for parent in joint.parents}
    for name in tqdm(joint.order, desc="Fitting", unit="column", delay=2, disable=None, leave=False):
        parent = recording.parent_of.get(name)
        real, trial = reals[_name_of(parent)], trials[_name_of(parent)]
        usable = [each for each in inputs if recording.may_depend(name, each)] if parent else inputs
        if name in keys:
            # Only what the key decides may have a say, or one key could get two answers.
            alike = [each for each in usable if keys.get(each) == keys[name] and each not in recording.flags]
            joint.steps[name] = fit_conditional(name, [keys[name], *alike], real, trial, recording.min_rows, keys[name])
        elif name == outcome and name not in computed and name not in joint.steps:
            # The features' own intercepts would take their place in the model, and no user's model sees those.
            unused = set(intercepts) - of_the_outcome
            known = [each for each in earlier if recording.may_depend(name, each) and each not in unused]
            visible = [each for each in known if profile.is_feature(each)]
            tuning = _real_rows(recording, parent, recording.tuning)
            joint.steps[name] = fit_outcome(name, known, visible, tuning, trial, recording.min_rows, of_the_outcome)
            if isinstance(joint.steps[name], Conditional) and (own := sorted(of_the_outcome.intersection(known))):
                # No feature tells anything, but an entity's other rows do.
                joint.steps[name] = fit_conditional(name, own, real, trial, recording.min_rows, None)
        elif name not in computed and name not in joint.steps:
            joint.steps[name] = fit_conditional(name, usable[-WIDE:], real, trial, recording.min_rows, None)
        trials[""].field(name)
        if name == outcome and clusters in inputs:
            # In a twin the label need not equal its hidden copy, so what is drawn after it must follow the label.
            inputs.remove(clusters)
        is_key = isinstance(joint.steps.get(name), EntityKey)
        if recording.table.field(name).distinct > 1 and name != flag_of(str(outcome)) and not is_key:
            if name != clusters:
                earlier.append(name)
            is_derived = wide and (name in computed or isinstance(joint.steps[name], Factored))
            if not is_derived and name not in of_the_outcome:
                inputs.append(name)
    return trials[""]


def _name_of(parent: Parent | None) -> str:
    return parent.name if parent else ""


def _real_rows(recording: Recording, parent: Parent | None, among: Array | None = None) -> Table:
    """What a parent's fields are fitted to, or those of the rows. `among` is a mask of all sampled rows."""
    rows = np.arange(len(recording.table)) if recording.options.ordered else recording.hierarchy.rows_to_fit(parent)
    rows = (rows if among is None else rows[among[rows]])[:_MOST_ROWS]
    return recording.table if len(rows) == len(recording.table) else recording.table.take(rows)


def _enter_parents(recording: Recording, profile: DatasetProfile) -> list[str]:
    """The hidden fields of each parent, and the steps that follow from an entity's number. Returns the intercepts."""
    joint = profile.joint
    joint.parents = recording.parents
    for parent in joint.parents:
        recording.enter(Field.numbers(parent.name, recording.hierarchy.sizes_of(parent)), "hidden", parent=parent)
        joint.steps[parent.name] = EntitySize()
        if parent.key and isinstance(recording.kinds[parent.key], Category):
            joint.steps[parent.key], parent.closed = EntityKey(), True
        elif parent.key and (dtype := recording.entries[parent.key].column.dtype).kind in "iu":
            parent.closed = dtype.itemsize <= 2
    return enter_intercepts(recording)


def _enter_factors(recording: Recording, profile: DatasetProfile, wide: list[str]) -> None:
    parent = recording.parent_of.get(wide[0])
    rows = recording.hierarchy.rows_of(parent)
    values = principal_factors(recording.table.take(rows) if parent else recording.table, wide)
    if parent:
        numbers = recording.hierarchy.numbers_of(parent)
        values = values[:, np.argsort(numbers[rows])][:, numbers]
    factors = [f"[factor {number + 1}]" for number in range(len(values))]
    for name, each in zip(factors, values, strict=True):
        recording.enter(Field.numbers(name, each), "hidden", parent=parent)
    profile.joint.factors = fit_factors(recording.table.take(rows) if parent else recording.table, factors, wide)
    profile.joint.steps |= dict.fromkeys(wide, Factored())


def _outcome_to_draw_last(recording: Recording) -> str | None:
    if recording.outcome is None:
        return None
    if not all(recording.may_depend(recording.outcome, name) for name in _scalars(recording)):
        # An entity has its label before it has any rows.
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
    clusters = Field.numbers(_CLUSTERS, recording.groups + 1, int(recording.groups.max()) + 2)
    recording.enter(clusters, "hidden", parent=recording.parent_of.get(outcome))
    return _CLUSTERS


def _scalars(recording: Recording) -> list[str]:
    return [name for name, kind in recording.kinds.items() if isinstance(kind, Scalar)]


def _wide_fields(recording: Recording, taken: set[str]) -> list[str]:
    free = [name for name in _scalars(recording) if name not in taken]
    if len(free) <= WIDE:
        return []
    # One set of factors serves the rows or one parent, whichever has most fields.
    owners = [_name_of(recording.parent_of.get(name)) for name in free]
    widest = Counter(owners).most_common(1)[0][0]
    free = [name for name, owner in zip(free, owners, strict=True) if owner == widest]
    categories = [name for name in free if recording.table.scalar(name).unordered][:_MOST_CATEGORIES_OF_A_WIDE_TABLE]
    # The factors are drawn given these categories, and so after all that these need.
    first = recording.needed_for(categories)
    return [name for name in free if name not in first]


def _order(
    recording: Recording, outcome: str | None, wide: set[str], keys: dict[str, str], intercepts: set[str]
) -> list[str]:
    """Categories come first, those with most values before the others, and each field after all that it needs.

    What a key decides follows the key at once. It can depend on nothing else, so all else must depend on it.
    A parent's fields stand before its children's, from its size to its intercepts.
    """

    def place(name: str) -> tuple[int, int, tuple[int, float]]:
        if (parent := recording.parent_of.get(name)) is None:
            return 0, 0, rank(name)
        stage = 0 if name == parent.name else 2 if name in intercepts else 1
        return -1 - recording.parents.index(parent), stage, rank(name)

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
                if (
                    keys[decided] == name
                    and place(decided)[0] == place(name)[0]
                    and rank(decided)[0] <= max(rank(name)[0], 2)
                ):
                    ready.append(decided)

    flags = set(recording.flags.values())
    for name in sorted((name for name in _scalars(recording) if name not in flags), key=place):
        visit(name)
        while ready:
            visit(ready.pop(0))
    for name in _scalars(recording):
        visit(name)
    return [name for name in order if isinstance(recording.kinds[name], Scalar)]
