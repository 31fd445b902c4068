"""`ContractComparison`: the statistics of new data that a later contract holds, or else that its twin shows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...forms.frame import FrameForm
from ...schema.blocks import Array
from ..base.baseline import Correlation, Probe
from ..base.categorical import Categorical, Frequencies
from ..base.findings import Finding
from ..base.kind import Key, Quantity, Scalar, is_number
from ..base.profile import DatasetProfile, Entry
from ..base.registry import tag_of
from ..base.rule import Rule
from ..base.table import Table
from ..evaluation.twin_rows import twin_rows
from . import missing_values, number_drift, schema
from .category_counts import CategoryCounts
from .cdf import Cdf
from .comparison import Comparison, RowCount, fields_of
from .significance import ROWS_FOR_CERTAINTY, Shares

_TWIN_ROWS_OF_A_TABLE, _TWIN_ROWS_OF_ARRAYS = 3000, 400
# Text is a category, a key or prose by how many different values it has. Among fewer rows that is chance, and so it is
# where more than the given share of rows has rare values.
_ROWS_TO_TELL_A_KIND, _MOSTLY_RARE = 50, 0.25
# In a range this many times as wide, numbers may all differ and yet not look like keys.
_THINNED_OUT = 5
# A twin may lose a correlation that is weaker than this, is of a category with more values, or comes from fewer rows.
_LEAST_CORRELATION, _MOST_VALUES, _ROWS_TO_KEEP_A_CORRELATION = 0.6, 12, 300
# The twin of data that has lost a rule breaks it in more than this share of its rows. Another rule may imply it.
_BROKEN, _ROWS_TO_FIND_A_RULE = 0.2, 100
# Where a regression between two scales explains nothing, the twin alone speaks. It may miss this share of the rows.
_SLACK_OF_A_TWIN, _ROWS_FOR_A_REGRESSION = 0.3, 10
# Kinds round their summaries to three places.
_ROUNDING = 1e-3


@dataclass
class ContractComparison(Comparison):
    has_rows = False
    # A twin may keep no more than this of a correlation, although the data is the same.
    kept_part = 0.2

    new: DatasetProfile

    @property
    def size(self) -> int:
        return self.new.sampled

    @cached_property
    def fields(self) -> Collection[str]:
        old, new = self.profile.entries, self.new.entries
        shared = [name for name in old if name in new]
        alike = {name for name in shared if schema.are_comparable(old[name].column, new[name].column)}
        # A column without any value has no type of its own.
        alike |= {name for name in shared if missing_values.recorded_share(self.new, new[name]) == 1}
        return dict.fromkeys(name for name in shared if {name, self.profile.column_of(name)} <= alike)

    @cached_property
    def table(self) -> Table:
        """The fields of the new twin that the old kinds can read."""
        fields = {}
        for name in filter(self._twin.fields.__contains__, self.profile.entries):
            # A copy, which lacks what the new kind has derived from it.
            if field := schema.comparable(self.profile.entries[name], replace(self._twin.field(name))):
                fields[name] = field
        return Table(fields, self.profile.kinds, len(self._twin))

    @cached_property
    def _twin(self) -> Table:
        is_table = all(self.new.kinds[name].made_of_parts for name, each in self.new.spec.items() if each.shape)
        return twin_rows(self.new, _TWIN_ROWS_OF_A_TABLE if is_table else _TWIN_ROWS_OF_ARRAYS)

    @property
    def row_weight(self) -> float:
        return min(self.size / len(self.table), 1)

    def effective_rows(self, entry: Entry, rows: float) -> float:
        return self.new.entries.get(entry.name, entry).independent(rows)

    def offending(self, rows: Array, count: float) -> RowCount:
        return RowCount(round(count), self.size, sampled=self.size < self.new.rows, is_lower_bound=True)

    def missing(self, entry: Entry) -> RowCount | None:
        if entry.column.shape or entry.missing_flags:
            return None
        share = missing_values.recorded_share(self.new, self.new.entries[entry.name])
        return RowCount(round(share * self.size), self.size, sampled=self.size < self.new.rows)

    def infinite(self, entry: Entry) -> RowCount | None:
        kind = self.new.kinds[entry.name]
        return RowCount(round(kind.infinite_share * self.size), self.size) if isinstance(kind, Quantity) else None

    def amounts(self, entry: Entry) -> Cdf | None:
        old, new = entry.kind, self.new.kinds[entry.name]
        if not isinstance(old, Quantity) or not isinstance(new, Quantity) or old.family != new.family:
            return None
        return None if new.is_moving and not old.is_moving else self._amounts(entry)

    def _amounts(self, entry: Entry) -> Cdf | None:
        return number_drift.stored_amounts(self.new, self.new.entries[entry.name])

    def summaries(self, entry: Entry) -> dict[str, Cdf]:
        """Each contract measures on a scale of its own: brightness in deviations of its own pixels, say.

        So both kinds measure the same rows of the new twin, which shows how one scale converts to the other.
        """
        new, found = self.new.entries[entry.name], {}
        if not new.summaries or not self._is_read_alike(entry):
            return {}
        on_the_old_scale = entry.kind.summaries(self.table.field(entry.name))
        on_the_new_scale = new.kind.summaries(self._twin.field(entry.name))
        for title, extent in self.new.baseline.of_field(entry.name).summaries.items():
            if title in on_the_old_scale and title in on_the_new_scale and title in new.summaries:
                stored = number_drift.stored_cdf(self.new, new.summaries[title].real.histogram, extent)
                if cdf := _converted(stored, on_the_new_scale[title], on_the_old_scale[title]):
                    found[title] = cdf
        return found

    def categories(self, entry: Entry, kind: Categorical) -> CategoryCounts | None:
        new = self.new.entries[entry.name]
        if not isinstance(new.kind, Categorical):
            return None
        found, added = CategoryCounts.of_contract(self.new, new, new.kind.frequencies), kind.added_values(entry.column)
        return replace(found, counts=Counter({key: rows for key, rows in found.counts.items() if key not in added}))

    def violation(self, entry: Entry) -> Finding | None:
        found = (
            self._of_classes(entry) or self._of_rates(entry) or self._of_kind(entry)
            if entry.place == "column"
            else None
        )
        return found or self._of_limits(entry) or self._of_twin_rows(entry)

    def soft_violation(self, entry: Entry) -> Finding | None:
        """Fractions that come or go. Only those that many rows share are counted, but after many rows one is news."""
        old, new = entry.kind, self.new.kinds[entry.name]
        if not is_number(old) or not is_number(new) or old.is_whole == new.is_whole:
            return None
        before, now = number_drift.stored_amounts(self.profile, entry), self._amounts(entry)
        if not before or not now:
            return None
        whole, other = (before, now) if old.is_whole else (now, before)
        share = np.sum(other.mass(np.unique(other.knots[other.knots % 1 != 0])).least)
        is_certain = entry.independent(whole.count) >= max(ROWS_FOR_CERTAINTY, other.count / 2)
        if is_certain or self.is_beyond_chance(entry, share * other.count, other.count, whole.count):
            return self.finding("fractions_appear" if old.is_whole else "fractions_vanish", entry)
        return None

    def broken_rule(self, rule: Rule) -> Finding | None:
        """One exception keeps a rule from being recorded. So only the loss of one that has none by chance is news."""
        new, names = self.new, fields_of(self.profile, rule)
        if any(each.id == rule.id for each in new.rules) or new.sampled < _ROWS_TO_FIND_A_RULE:
            return None
        # A column follows one rule only, and which is found first may be chance.
        if any(each.replaces for name in rule.outputs for each in new.rules_of(name)):
            return None
        can_test = self._twin_has(rule.inputs + rule.outputs) and rule.is_certain(self.table)
        is_lost = can_test and rule.violations(self.table).mean() > _BROKEN
        return self.relation_finding("rule_lost", names, None, rule=rule.sentence) if is_lost else None

    def can_measure(self, relation: Correlation | Probe) -> bool:
        return self._keeps_probe(relation) if isinstance(relation, Probe) else self._keeps_correlation(relation)

    def _keeps_correlation(self, pair: Correlation) -> bool:
        """A contract lists only each column's strongest correlations. For a strong one that it lacks, ask its twin."""
        names = [pair.first, pair.second]
        listed = (each for each in self.new.baseline.correlations if {each.first, each.second} == set(names))
        if abs(pair.strength) < _LEAST_CORRELATION or any(each.strength * pair.strength > 0 for each in listed):
            return False
        for kind in (self.new.kinds[name] for name in names):
            if not isinstance(kind, Scalar) or (
                isinstance(kind, Categorical) and not _shows_correlations(kind.frequencies)
            ):
                return False
        return self.size >= _ROWS_TO_KEEP_A_CORRELATION and self._twin_has(names)

    def _keeps_probe(self, model: Probe) -> bool:
        """The old weights show renumbered classes, provided that the new twin bears out its own weights."""
        outcome, own = str(self.profile.outcome), self.new.baseline.probe
        kind = self.profile.kinds[outcome]
        if not model.features or not isinstance(kind, Categorical) or kind.nameless or outcome != self.new.outcome:
            return False
        if (
            not own
            or own.strength < model.strength / 2
            or self.profile.options.text_values != self.new.options.text_values
        ):
            return False
        return self._twin_has([outcome, *model.fields])

    def _twin_has(self, names: list[str]) -> bool:
        return all(name in self.table.fields or self.profile.entries[name].place == "hidden" for name in names)

    def _is_read_alike(self, entry: Entry) -> bool:
        return type(entry.kind) is type(self.new.kinds[entry.name]) and entry.name in self.table.fields

    def _of_classes(self, entry: Entry) -> Finding | None:
        """A frame's categories may be just those that its rows have, and are compared by their shares alone."""
        recorded, found = entry.column.classes or (), self.new.entries[entry.name].column.classes or ()
        if set(recorded) == set(found) or any(isinstance(each.form, FrameForm) for each in (self.profile, self.new)):
            return None
        gained, lost = (
            [each for each in found if each not in recorded],
            [each for each in recorded if each not in found],
        )
        return self.finding("classes", entry, changes={"gained": gained, "lost": lost})

    def _of_rates(self, entry: Entry) -> Finding | None:
        recorded, found = entry.kind.rates(), self.new.kinds[entry.name].rates()
        for violation in filter(found.__contains__, recorded):
            before = Shares.exactly(recorded[violation], self.profile.sampled)
            if change := self.test(entry, before, Shares.exactly(found[violation], self.size)):
                return self.finding("violation_rate", entry, violation=violation, change=change)
        return None

    def _of_kind(self, entry: Entry) -> Finding | None:
        old, new, name = self.profile, self.new, entry.name
        before, now = entry.kind, new.kinds[name]
        if type(before) is type(now):
            for setting, recorded in before.invariants().items():
                if (found := now.invariants().get(setting)) != recorded:
                    return self.finding("invariant", entry, setting=setting, found=found, recorded=recorded)
            return None
        if "kinds" in old.unknown + new.unknown:
            return None
        if isinstance(before, Key) and old.options.roles.get(name) == new.options.roles.get(name):
            extent = new.baseline.of_field(name).extent
            if is_number(now) and extent and extent.high - extent.low > _THINNED_OUT * before.spread:
                low, high = map(now.format_amount, (extent.low, extent.high))
                return self.finding("key_became_number", entry, low=low, high=high)
            # With about as many rows, different keys would have been taken for keys again.
            is_sure = before.is_unique and 2 * new.sampled >= old.sampled and new.options == old.options
            return self.finding("key_repeats", entry) if is_sure else None
        may_be_chance = isinstance(now, Key) and (not now.is_unique or 2 * old.sampled < new.sampled)
        if may_be_chance or _is_borderline(old, name) or _is_borderline(new, name):
            return None
        return self.finding("kind", entry, found=tag_of(now), recorded=tag_of(before))

    def _of_limits(self, entry: Entry) -> Finding | None:
        """A contract counts no fewer rows than `min_class_rows`, so any that it shows beyond a limit are no chance."""
        kind = entry.kind
        if not is_number(kind) or not is_number(self.new.kinds[entry.name]):
            return None
        found = self._amounts(entry)
        for side, limit in zip(("below", "above"), kind.limits, strict=True):
            if found and limit is not None and (count := round(np.sum(found.beyond(limit, side).least) * found.count)):
                offending = self.offending(found.numbers, count)
                return self.finding("beyond_limit", entry, offending, side=side, limit=kind.format_amount(limit))
        return None

    def _of_twin_rows(self, entry: Entry) -> Finding | None:
        """What no old row of an array did, and the new twin does by design."""
        if isinstance(entry.kind, Scalar | Key) or not self._is_read_alike(entry):
            return None
        never, rows = Shares.exactly(0.0, self.profile.sampled), min(len(self.table), self.size)
        for violation, marked in entry.kind.violations(self.table.field(entry.name)).items():
            if change := self.test(entry, never, Shares.exactly(float(marked.mean()), rows)):
                return self.finding("twin_violation", entry, violation=violation, change=change)
        return None


def _shows_correlations(category: Frequencies) -> bool:
    """A twin need not tie rare values to other columns, so they must be a small part of what varies."""
    varying = category.total - max(category.counts, default=0)
    return len(category.counts) + category.rare_values <= _MOST_VALUES and category.rare_rows <= _MOSTLY_RARE * varying


def _is_borderline(profile: DatasetProfile, name: str) -> bool:
    """Whether chance may have decided a column's kind."""
    kind, present = profile.kinds[name], profile.sampled * (1 - profile.entries[name].missing)
    is_mostly_rare = isinstance(kind, Categorical) and kind.frequencies.rare_rows > _MOSTLY_RARE * present
    return is_mostly_rare or present < _ROWS_TO_TELL_A_KIND


def _converted(cdf: Cdf, given: Array, wanted: Array) -> Cdf | None:
    """By a linear regression of some rows' `wanted` numbers on their `given` ones. Both have shape (rows,)."""
    known = np.isfinite(given) & np.isfinite(wanted)
    given, wanted = given[known].astype(np.float64), wanted[known].astype(np.float64)
    if len(given) < _ROWS_FOR_A_REGRESSION:
        return None
    if np.array_equal(given, wanted) and np.ptp(given):
        return cdf
    slope = float(np.cov(given, wanted, bias=True)[0, 1] / given.var()) if given.std() > _ROUNDING else 1.0
    residuals = wanted - slope * given
    blur = 2 * float(residuals.std()) + _ROUNDING * (1 + abs(slope))
    unexplained = min(float(residuals.var() / max(wanted.var(), _ROUNDING**2)), 1)
    return replace(cdf.scaled(slope, float(residuals.mean())), blur=blur, slack=_SLACK_OF_A_TWIN * unexplained)
