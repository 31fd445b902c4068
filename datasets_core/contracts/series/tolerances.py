"""What a check may ask of a series, so that a later stretch of it passes: a summer is not distributed as a winter."""

from __future__ import annotations

import numpy as np

from ...schema.blocks import Array
from ..base.field import flag_of
from ..base.kind import Scalar
from ..base.rule import Rule
from ..base.table import Table
from ..base.table_model import TableModel
from ..stats.knots import rounded
from ..tabular.kinds.number import Number
from ..tabular.rules.at_most import AtMost
from .rules.calendar import Calendar
from .rules.clock import Clock

# Among stretches of independent rows, the largest squared distance from the whole, times their rows, is about this.
_OF_INDEPENDENT_ROWS = 0.6
# If a quarter of the series is this far from the whole, the next quarter could be anywhere.
_WANDERING = 0.22
_STRETCHES, _LEAST_STRETCH, _CUTS = (4, 8, 16, 64), 8, np.linspace(0.05, 0.95, 19)
# A limit lies this many times the recorded range beyond it: for most numbers, and for one that wanders.
_ROOM, _ROOM_TO_WANDER = 3, 30
# A rule among slow columns may be chance. It is checked if they are worth this many independent rows.
_ROWS_FOR_A_RULE = 60


def allow_for_time(model: TableModel, table: Table) -> None:
    """Lowers each `effective_ratio`, widens limits, and leaves out of the check the rules that may not last."""
    moving = {name for rule in model.rules if isinstance(rule, Clock | Calendar) for name in rule.outputs}
    clocks = {rule.column for rule in model.rules if isinstance(rule, Clock)}
    for name, entry in model.entries.items():
        if entry.place == "hidden":
            continue
        field, kind = table.field(name), entry.kind
        measures = [table.codes(name)] if isinstance(kind, Scalar) else list(kind.summaries(field).values())
        if flag_of(name) in model.entries:
            measures.append(field.missing.astype(np.float64))
        ratio = 0.0 if name in moving else min([entry.effective_ratio, *map(_effective_ratio, measures)])
        entry.effective_ratio = float(f"{ratio:.2g}")
        if isinstance(kind, Number):
            kind.allowed = (None, None) if name in moving else _limits(kind, table.amounts(name), wanders=not ratio)
    doubtful = [rule for rule in model.rules if not clocks & set(rule.inputs) or isinstance(rule, AtMost)]
    model.unchecked |= {rule.id for rule in doubtful if not _will_last(rule, model, table)}


def _effective_ratio(values: Array) -> float:
    """The effective sample size of a series of shape (rows,) over its rows.

    It comes from the Kolmogorov-Smirnov distance between stretches of the series and the whole.
    """
    values = values[np.isfinite(values)]
    if len(values) < _STRETCHES[0] * _LEAST_STRETCH:
        return 0.0
    below = values[:, None] <= np.unique(np.quantile(values, _CUTS, method="lower"))
    if (values > values.min()).mean() < _CUTS[0]:
        below = values[:, None] <= values.min()
    whole, ratio = below.mean(axis=0), 1.0
    for count in (each for each in _STRETCHES if len(values) >= each * _LEAST_STRETCH):
        shares = np.array([stretch.mean(axis=0) for stretch in np.array_split(below, count)])
        furthest = np.abs(shares - whole).max()
        if count == _STRETCHES[0] and len(set(np.sign(np.diff(shares.mean(axis=1))))) == 1:
            # The quarters move one way. If that goes on, the next four lie this much further off than the last one.
            furthest *= 8 / 3
        surprise = furthest**2 * len(values) / count
        if count == _STRETCHES[0] and furthest > _WANDERING and surprise > 2 * _OF_INDEPENDENT_ROWS:
            return 0.0
        ratio = min(ratio, _OF_INDEPENDENT_ROWS / max(surprise, 1e-9))
    return ratio


def _limits(kind: Number, amounts: Array, wanders: bool) -> tuple[float | None, float | None]:
    finite = amounts[np.isfinite(amounts)]
    if not len(finite) or finite.min() == finite.max():
        return kind.allowed
    room = float(np.ptp(finite)) * (_ROOM_TO_WANDER if wanders else _ROOM)

    def limit(recorded: float | None, end: float, direction: int) -> float | None:
        # An end to which the series keeps coming back is a true one, as 0 is for rain.
        visits = sum((quarter == end).any() for quarter in np.array_split(finite, 4))
        if recorded is None or (recorded == end and visits >= 3):
            return recorded
        wider = rounded(end + direction * room, room, direction)
        return max(wider, recorded) if direction > 0 else min(wider, recorded)

    return limit(kind.allowed[0], float(finite.min()), -1), limit(kind.allowed[1], float(finite.max()), 1)


def _will_last(rule: Rule, model: TableModel, table: Table) -> bool:
    if isinstance(rule, AtMost):
        # A true bound, such as a day's high, is come close to all along. Two trends merely have not crossed yet.
        margins = table.amounts(rule.high) - table.amounts(rule.low)
        quarters = np.array_split(margins[np.isfinite(margins)], 4)
        return all(len(each) and np.quantile(each, 0.05) <= 0.25 * np.quantile(each, 0.75) for each in quarters)
    if rule.keyed_by is None and (rule.replaces or not rule.outputs):
        return True
    owners = (model.entries.get(name.removesuffix(flag_of(""))) for name in rule.inputs)
    return all(entry is None or entry.independent(len(table)) >= _ROWS_FOR_A_RULE for entry in owners)
