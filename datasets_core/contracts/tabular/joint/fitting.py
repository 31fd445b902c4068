"""Fitting the joint model, field by field. A trial twin grows along, so that each step is calibrated on its inputs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

import numpy as np

from ....host import progress
from ....schema.blocks import Array
from ...base.draw import Draw
from ...base.excerpts import rate_columns
from ...base.field import Field, flag_of
from ...base.kind import Scalar
from ...base.parent import Parent
from ...base.recording import Recording
from ...base.row_model import Step
from ...base.table import Table
from ...base.table_model import TableModel
from .conditional import Conditional
from .conditional_fitting import fit_conditional
from .factors import Factored
from .factors_fitting import fit_factors, principal_factors
from .model import JointModel
from .outcome_fitting import MOST_CLASSES, fit_outcome

#: In a table of more single values than this, the numbers follow shared factors.
WIDE = 100
_MOST_CATEGORIES_OF_A_WIDE_TABLE = 40
_CLUSTERS = "[cluster]"
_MOST_ROWS = 6000


class JointFitter:
    """Fills in a `JointModel`. Before `run`, a row model may enter hidden fields and give steps of its own to some."""

    def __init__(self, joint: JointModel, recording: Recording, model: TableModel) -> None:
        self._joint, self._recording, self._model = joint, recording, model
        self._outcome = _outcome_to_draw_last(recording, model)
        #: For each field that a key decides, that key.
        self.keys = {name: rule.keyed_by for rule in model.rules for name in rule.outputs if rule.keyed_by}
        #: The fields that a rule computes.
        self.computed = {name for rule in model.rules if rule.replaces for name in rule.outputs}
        #: For each hidden field that holds an entity's level of another field, that other field.
        self.intercepts: dict[str, str] = {}
        #: Fields of the rows that are drawn before all others, in this order. An outcome among them is not tuned.
        self.leading: list[str] = []
        # Of the fields that have been fitted, those that the outcome may follow, and those that any other may.
        self._outcome_inputs: list[str] = []
        self._inputs: list[str] = []

    def run(self) -> Draw:
        """Returns the trial twin."""
        joint, recording = self._joint, self._recording
        if self._outcome in self.leading:
            self._outcome = None
        if joint.exchangeable:
            _enter_clusters(recording, self._outcome)
        taken = {*self.computed, *self.keys, *joint.steps, *self.intercepts, *recording.given, str(recording.outcome)}
        if wide := _wide_fields(recording, taken):
            _enter_factors(recording, joint, wide)
        joint.order = _order(recording, self._outcome, set(wide), self.keys, self.intercepts, self.leading)
        # The rows of the table, and the entities of each parent: the real ones, and a trial twin's.
        levels = (None, *recording.parents)
        reals = {_name_of(each): self._real_rows(each) for each in levels}
        trials = {_name_of(each): joint.trial(recording, self._model, each) for each in levels}
        for name in progress.track(joint.order, "Fitting", "column"):
            level = _name_of(recording.parent_of.get(name))
            if name in self.keys or (name not in self.computed and name not in joint.steps):
                joint.steps[name] = self._fit_step(name, reals[level], trials[level])
            trials[""].field(name)
            self._offer_as_input(name, is_wide=bool(wide))
        return trials[""]

    def _fit_step(self, name: str, real: Table, trial: Draw) -> Step:
        recording, usable = self._recording, self._inputs
        if name in recording.parent_of:
            usable = [each for each in usable if recording.may_depend(name, each)]
        if key := self.keys.get(name):
            # Only what the key decides may have a say, or one key could get two answers.
            alike = [each for each in usable if self.keys.get(each) == key and each not in recording.flags]
            return fit_conditional(name, [key, *alike], real, trial, recording.min_rows, key)
        if name == self._outcome:
            return self._fit_outcome(name, real, trial)
        return fit_conditional(name, usable[-WIDE:], real, trial, recording.min_rows, None)

    def _fit_outcome(self, name: str, real: Table, trial: Draw) -> Step:
        recording = self._recording
        own_intercepts = {hidden for hidden, field in self.intercepts.items() if field == name}
        # The features' own intercepts would take their place in the model, and no user's model sees those.
        unused = self.intercepts.keys() - own_intercepts
        known = [each for each in self._outcome_inputs if recording.may_depend(name, each) and each not in unused]
        # With related tables, a user's model sees what it joins, and the mean outcome of each parent.
        joined = recording.given | own_intercepts if recording.given else set()
        visible = [each for each in known if self._model.is_feature(each) or each in joined]
        tuning = self._real_rows(recording.parent_of.get(name), recording.tuning)
        step = fit_outcome(name, known, visible, tuning, trial, recording.min_rows, own_intercepts - joined)
        if isinstance(step, Conditional) and (inputs := sorted(own_intercepts.intersection(known))):
            # No feature tells anything, but an entity's other rows do.
            return fit_conditional(name, inputs, real, trial, recording.min_rows, None)
        return step

    def _offer_as_input(self, name: str, is_wide: bool) -> None:
        """Let later fields depend on one that has been fitted."""
        if name == self._outcome and _CLUSTERS in self._inputs:
            # In a twin the label need not equal its hidden copy, so what is drawn after it must follow the label.
            self._inputs.remove(_CLUSTERS)
        step = self._joint.steps.get(name)
        is_constant = self._recording.table.field(name).distinct <= 1
        if is_constant or name == flag_of(str(self._outcome)) or (step and not step.is_informative):
            return
        if name != _CLUSTERS:
            self._outcome_inputs.append(name)
        is_derived = is_wide and (name in self.computed or isinstance(step, Factored))
        # The outcome's intercept is a residual, which tells of the outcome alone.
        is_residual = name in self.intercepts and self.intercepts[name] == self._outcome
        if not is_derived and not is_residual:
            self._inputs.append(name)

    def _real_rows(self, parent: Parent | None, among: Array | None = None) -> Table:
        """What a parent's fields are fitted to, or those of the rows. `among` is a mask of all sampled rows."""
        table, rows = self._recording.table, self._joint.rows_to_fit(self._recording, parent)
        rows = (rows if among is None else rows[among[rows]])[:_MOST_ROWS]
        return table if len(rows) == len(table) else table.take(rows, _scalars(self._recording))


def _name_of(parent: Parent | None) -> str:
    return parent.name if parent else ""


def _enter_factors(recording: Recording, joint: JointModel, wide: list[str]) -> None:
    parent = recording.parent_of.get(wide[0])
    rows = recording.hierarchy.rows_of(parent)
    values = principal_factors(recording.table.take(rows) if parent else recording.table, wide)
    if parent:
        numbers = recording.hierarchy.numbers_of(parent)
        values = values[:, np.argsort(numbers[rows])][:, numbers]
    factors = [f"[factor {number + 1}]" for number in range(len(values))]
    for name, each in zip(factors, values, strict=True):
        recording.enter(Field.numbers(name, each), "hidden", parent=parent)
    joint.factors = fit_factors(recording.table.take(rows) if parent else recording.table, factors, wide)
    joint.steps |= dict.fromkeys(wide, Factored())


def _outcome_to_draw_last(recording: Recording, model: TableModel) -> str | None:
    if recording.outcome is None:
        return None
    if not all(recording.may_depend(recording.outcome, name) for name in _scalars(recording)):
        # An entity has its label before it has any rows.
        return None
    arrays = [name for name, kind in model.kinds.items() if kind.length_follows_label]
    parts = {part for name in arrays for part in recording.needs[name]}
    rates = rate_columns({name: field.values for name, field in recording.sample.fields.items()})
    if arrays and set(_scalars(recording)) <= {*parts, *rates, recording.outcome}:
        # The arrays follow the label, and so do their lengths.
        return None
    kind = recording.table.scalar(recording.outcome)
    return None if kind.unordered and kind.scale.histogram.values[-1] >= MOST_CLASSES else recording.outcome


def _enter_clusters(recording: Recording, outcome: str | None) -> None:
    """A hidden copy of the label, drawn first, so that the other fields cluster as the real classes do.

    The label itself is still drawn last, from those fields alone, which is what lets it be tuned.
    """
    if outcome is None or recording.groups is None or not recording.table.scalar(outcome).unordered:
        return
    if len(_scalars(recording)) < 3:
        return
    clusters = Field.numbers(_CLUSTERS, recording.groups + 1, int(recording.groups.max()) + 2)
    recording.enter(clusters, "hidden", parent=recording.parent_of.get(outcome))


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
    recording: Recording,
    outcome: str | None,
    wide: set[str],
    keys: dict[str, str],
    intercepts: Mapping[str, str],
    leading: list[str],
) -> list[str]:
    """Categories come first, those with most values before the others, and each field after all that it needs.

    What a key decides follows the key at once. It can depend on nothing else, so all else must depend on it.
    A parent's fields stand before its children's, from its size to its intercepts.
    """

    def place(name: str) -> tuple[int, int, tuple[int, float]]:
        if (parent := recording.parent_of.get(name)) is None:
            return (0, -1, (0, leading.index(name))) if name in leading else (0, 0, rank(name))
        stage = 0 if name == parent.name else 2 if name in intercepts else 1
        return -1 - recording.parents.index(parent), stage, rank(name)

    def rank(name: str) -> tuple[int, float]:
        kind = recording.table.scalar(name)
        if name in recording.given:
            return -1, 0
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
