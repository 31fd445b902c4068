"""`RowsOfPanel`: the row model of groups that each have a series over a shared clock.

A row is drawn as any child is, given its group and its time. What makes a series of the rows is that they follow a
shared trend and seasonality, and that their random numbers persist from one period to the next.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from msgspec import field
from msgspec.structs import replace

from ...randomness import hashing
from ...schema.blocks import Array
from ..base.draw import Draw
from ..base.field import Field
from ..base.kind import Scalar
from ..base.parent import Parent
from ..base.recording import Recording
from ..base.row_model import Step, row_models, steps
from ..base.table import Table
from ..base.table_model import TableModel
from ..series.decomposition import Decomposition
from ..series.persistence import normal_cdf
from ..series.rules.clock import main_clock
from .panel import Cells, Panel
from .row_model import ChildDraw, RowsOfParents
from .rules.panel_clock import PanelClock

if TYPE_CHECKING:
    from ..tabular.joint.fitting import JointFitter

_MOST_COURSES, _FEW_VALUES = 24, 8
# Persistence is calibrated on about this many rows, in runs of consecutive ones.
_TRIAL_ROWS, _ROWS_PER_RUN = 6400, 64
# Over the recorded period, a group's series is worth so many independent rows, and at most this share of its own.
_ROWS_PER_SERIES, _MOST_RATIO_IN_PERIOD = 8, 0.5


@row_models.register
class RowsOfPanel(RowsOfParents, tag="panel"):
    """The groups are the entities of the first parent."""

    are_rows_free: ClassVar[bool] = False

    panel: Panel = field(default_factory=Panel)

    def fit(self, recording: Recording, model: TableModel) -> Draw:
        # Making a twin should not wait for the code that fits it.
        from ..tabular.joint.fitting import JointFitter
        from .panel_fitting import fit_panel, rows_of_each_group

        rows, parent, clock = recording.hierarchy.panel, self.parents[0], main_clock(model.rules)
        assert rows is not None and isinstance(clock, PanelClock | None)
        self.panel, cells = fit_panel(recording, rows, parent, clock)
        parent.closed = rows.public
        fitter = JointFitter(self, recording, model)
        self.steps |= dict.fromkeys(self.panel.keys, GroupKey())
        fitter.leading = [*self.panel.keys, *(clock.outputs if clock else ())]
        self._enter_parents(recording, model, fitter, {parent.name: rows_of_each_group(recording, rows)})
        self._enter_courses(recording, fitter, cells, 1 if rows.public else recording.min_rows)
        fitter.leading += _target_and_its_causes(recording, fitter)
        trial = fitter.run()
        self._fit_persistence(recording, model, cells)
        return trial

    def sample(self, model: TableModel, seed: int, split: str, indices: Array) -> Draw:
        return _PanelDraw(model, self, seed, split, indices, None)

    @property
    def main_parent(self) -> Parent:
        return self.parents[0]

    @property
    def group_columns(self) -> list[str]:
        return list(self.panel.keys) or super().group_columns

    def groups_within(self, size: int | None) -> list[str]:
        """Always the `group_columns`, since rows that are drawn at random would leave holes in every series."""
        return self.group_columns

    @property
    def groups_are_in_order(self) -> bool:
        return self.panel.by_order

    def rows_like_recorded(self, rows: int) -> int:
        return min(rows, self.main_parent.children) if self.main_parent.closed else rows

    def redraws(self, names: Collection[str], model: TableModel) -> bool:
        """A row keeps its group and its time."""
        clock = main_clock(model.rules)
        return bool(set(names) - {*self.main_parent.fields, *self.panel.keys, *(clock.outputs if clock else ())})

    def relax_checks(self, model: TableModel, real: Table) -> None:
        """New data has other groups. On a calendar, or of the same groups, it is of a later time too."""
        from ..series.tolerances import allow_for_time

        if not isinstance(clock := main_clock(model.rules), PanelClock):
            return
        if has_calendar := real.quantity(clock.column).is_moving:
            ratio = min(float(f"{_ROWS_PER_SERIES * self.main_parent.count / len(real):.2g}"), _MOST_RATIO_IN_PERIOD)
            for name, entry in model.entries.items():
                if entry.place != "hidden" and name not in clock.outputs:
                    entry.ratio_in_period = min(entry.effective_ratio, ratio)
        if self.main_parent.closed or has_calendar:
            allow_for_time(model, real.take(np.argsort(clock.periods_of(real), kind="stable")))
        for name in clock.outputs:
            model.entries[name].effective_ratio = 0.0

    def spans_recorded_period(self, model: TableModel, rows: Table) -> bool:
        clock = main_clock(model.rules)
        if not isinstance(clock, PanelClock) or not len(rows) or {*clock.inputs, *clock.outputs} - set(rows.fields):
            return False
        groups, ticks = clock.marks(rows).T
        # Only open groups have a design effect, which allows for a choice among them.
        if self.main_parent.closed and len(np.unique(groups)) != self.main_parent.count:
            return False
        return bool(ticks.min() == clock.first and clock.periods_of(rows).max() == self.panel.span - 1)

    def sharing(self, keys: Collection[str], split: str, rows: int) -> RowsOfParents:
        """The same groups cannot have the same periods again, so theirs follow on from those of `split`."""
        shared = super().sharing(keys, split, rows)
        if not set(self.group_columns) <= set(keys):
            return shared
        parent = replace(shared.parents[0], home=split, each=max(round(rows / self.main_parent.count), 1))
        panel = replace(self.panel, delays=None, elapsed=self.panel.span)
        return replace(self, parents=[parent, *shared.parents[1:]], panel=panel)

    def _trial_draw(self, model: TableModel, indices: Array, parent: Parent | None) -> Draw:
        if parent is not None:
            return super()._trial_draw(model, indices, parent)
        draw = self.sample(model, 0, "trial", indices)
        draw.places = indices % self.rows_like_recorded(len(indices))
        return draw

    def _enter_courses(self, recording: Recording, fitter: JointFitter, cells: Cells, min_groups: int) -> None:
        """Gives each number a hidden field that holds its trend and seasonality, for it to be drawn from."""
        from .effects import own_numbers
        from .panel_fitting import fit_course

        names = [
            name for name in own_numbers(recording) if name not in {*fitter.computed, *fitter.keys, *fitter.leading}
        ]
        for name in sorted(names, key=lambda name: name != recording.outcome)[:_MOST_COURSES]:
            if course := fit_course(name, recording.table, cells, self.panel.span, min_groups):
                hidden, step = f"{name}[course]", SharedCourse(course)
                recording.enter(Field.numbers(hidden, step.at(cells.periods, self.panel.span)), "hidden")
                self.steps[hidden], fitter.intercepts[hidden] = step, name
                fitter.leading.append(hidden)

    def _fit_persistence(self, recording: Recording, model: TableModel, cells: Cells) -> None:
        """Persistence leaves the distribution of each row as it is, so it can be fitted after all else."""
        from .persistence_fitting import Pairs, fit_persistence

        parent, gaps = self.main_parent, self.panel.gaps
        slots = np.arange(parent.children)
        runs = slots // _ROWS_PER_RUN
        chosen = slots[runs % max(len(slots) // _TRIAL_ROWS, 1) == 0]
        scattered = parent.slots(slots, self.sample(model, 0, "trial", slots[:0]).key(parent.name))
        trial = _PanelDraw(model, self, 0, "trial", np.argsort(scattered)[chosen], None)
        usual_gap = float(gaps.histogram.quantile(np.array([0.5]))[0]) if gaps else 1.0
        real_pairs, trial_pairs = Pairs.of(cells, usual_gap), Pairs.of(trial.cells, usual_gap)
        for name in self.order:
            step = self.steps.get(name)
            if step and name not in self.parent_of and not isinstance(step, GroupKey | SharedCourse):
                fit_persistence(self.panel, name, step, recording.table, real_pairs, trial, trial_pairs)


def _target_and_its_causes(recording: Recording, fitter: JointFitter) -> list[str]:
    """A target is drawn before the other measurements, whose noise would make its series too rough.

    Before it come settings such as a promotion, and what the date or the group decides, which cannot follow it.
    """
    target, table = recording.choice.target, recording.table
    if target is None or target in recording.parent_of:
        return []
    shown = [name for name, entry in recording.entries.items() if entry.place != "hidden"]
    names = [name for name in shown if isinstance(table.kinds[name], Scalar) and name not in recording.parent_of]
    settings = [name for name in names if table.scalar(name).unordered or table.field(name).distinct <= _FEW_VALUES]
    decided = [name for name in names if name in fitter.keys or name in fitter.computed]
    given = {*fitter.leading, *recording.parent_of, *settings, *decided}
    causes = [
        name for name in decided + settings if recording.needed_for([name]) <= given | {*recording.flags.values()}
    ]
    return [*(name for name in causes if target not in recording.needed_for([name])), target]


@steps.register
class GroupKey(Step, tag="group_key"):
    def codes(self, name: str, draw: Draw) -> Array:
        assert isinstance(draw, _PanelDraw)
        codes: Array = np.take(draw.shared(Panel).keys[name], draw.cells.groups)
        return codes


@steps.register
class SharedCourse(Step, tag="course"):
    course: Decomposition

    def at(self, periods: Array, span: int) -> Array:
        return self.course.trend_and_seasonality(periods / max(span - 1, 1), periods.astype(np.float64)).round(2)

    def codes(self, name: str, draw: Draw) -> Array:
        return draw.scalar(name).encode(Field.numbers(name, self.at(draw.periods, draw.shared(Panel).span)))


class _PanelDraw(ChildDraw):
    _row_model: RowsOfPanel

    @property
    def cells(self) -> Cells:
        parent, panel = self._row_model.main_parent, self._row_model.panel

        def locate() -> Cells:
            slots = parent.slots(self.places, self.key(parent.name))
            return panel.cells(parent, self.places, slots, self._key_of_groups("", "gaps"))

        return self.once("cells", locate)

    @property
    def periods(self) -> Array:
        return self.cells.periods

    def unit(self, name: str, stream: str = "") -> Array:
        return self._persistent(name, stream, super().unit(name, stream))

    def units(self, name: str, count: int, stream: str = "") -> Array:
        units = super().units(name, count, stream)
        for place in range(count if name in self._row_model.panel.persistence else 0):
            units[:, place] = self._persistent(name, f"{stream}[{place}]", units[:, place])
        return units

    def _persistent(self, name: str, stream: str, independent: Array) -> Array:
        """A row that is drawn again, for breaking a rule, takes the `independent` value."""
        if (persistence := self._row_model.panel.persistence.get(name)) is None:
            return independent
        noise = persistence.noise(self._key_of_groups(name, stream), *self.cells)
        return np.where(self.indices == self.places, normal_cdf(noise), independent)

    def _key_of_groups(self, name: str, stream: str) -> int:
        """The same in all splits that have the same groups."""
        return hashing.key(self.key_of_all_splits(name, stream), self._row_model.main_parent.home or self.split)

    def _entity_numbers(self, parent: Parent) -> Array:
        return self.cells.groups if parent is self._row_model.main_parent else super()._entity_numbers(parent)
