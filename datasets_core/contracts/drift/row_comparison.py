"""`RowComparison`: the statistics of a check, which come from a sample of rows, and the violations in single rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace

import numpy as np

from ...schema.blocks import Array
from ..base.categorical import Categorical
from ..base.findings import Finding
from ..base.kind import Key, Quantity, is_number
from ..base.profile import DatasetProfile, Entry
from ..base.rule import AcrossRows, Rule
from ..base.sample import Sample
from ..base.table import Table
from ..base.violations import NO_VALUE, UNLISTED, Violation
from . import category_drift, correlations, missing_values, schema
from .category_counts import CategoryCounts
from .cdf import Cdf
from .comparison import Comparison, RowCount, count_distributions, fields_of, most_autocorrelated
from .row_violations import RowViolations, excused_rows, was_tested_in_full
from .significance import Shares, bonferroni_threshold, largest_change


@dataclass
class RowComparison(Comparison):
    has_rows = True
    kept_part = correlations.KEPT_PART

    #: The columns that can be compared with the contract's, and their parts.
    sample: Table
    #: Where each row stood in the data, and whether the data had others.
    row_numbers: Array
    sampled: bool
    #: `excused`, for the fields that have such rows.
    excuses: dict[str, Array]
    #: The violations in all the rows that the sample was drawn from.
    all_rows: RowViolations | None = None

    @staticmethod
    def of(profile: DatasetProfile, sample: Sample, all_rows: RowViolations | None = None) -> RowComparison:
        table = schema.comparable_table(profile, sample.fields, len(sample))
        if profile.row_model.spans_recorded_period(profile, table):
            entries = {
                name: replace(entry, effective_ratio=max(entry.effective_ratio, entry.ratio_in_period))
                for name, entry in profile.entries.items()
            }
            profile = replace(profile, entries=entries)
        excuses = {name: rows for name in table.fields if (rows := excused_rows(profile, table, name)).any()}
        threshold = bonferroni_threshold(count_distributions(profile))
        return RowComparison(profile, threshold, table, sample.row_numbers, not sample.is_whole, excuses, all_rows)

    def take(self, which: Array) -> RowComparison:
        """Of some of the rows alone."""
        excuses = {name: rows[which] for name, rows in self.excuses.items()}
        table, row_numbers = self.sample.take(which), self.row_numbers[which]
        return replace(self, sample=table, row_numbers=row_numbers, sampled=True, excuses=excuses, all_rows=None)

    @property
    def size(self) -> int:
        return len(self.row_numbers)

    @property
    def fields(self) -> Collection[str]:
        return self.sample.fields

    @property
    def table(self) -> Table:
        return self.sample

    def excused(self, name: str) -> Array:
        return self.excuses[name] if name in self.excuses else super().excused(name)

    def offending(self, rows: Array, count: float = 0) -> RowCount:
        return RowCount.where(rows, self.row_numbers, self.sampled)

    def missing(self, entry: Entry) -> RowCount | None:
        field = self.table.field(entry.name)
        if not field.single or not field.own_missing:
            return None
        return self._in_all_rows(entry).get(NO_VALUE) or self.offending(field.missing)

    def infinite(self, entry: Entry) -> RowCount | None:
        counted = self.counted(entry.name)
        return RowCount.where(np.isinf(self.table.amounts(entry.name))[counted], self.row_numbers[counted])

    def amounts(self, entry: Entry) -> Cdf | None:
        return Cdf.of_numbers(np.where(self.counted(entry.name), self.table.amounts(entry.name), np.nan))

    def codes(self, entry: Entry) -> Cdf | None:
        return Cdf.of_numbers(np.where(self.counted(entry.name), self.table.codes(entry.name), np.nan))

    def summaries(self, entry: Entry) -> dict[str, Cdf]:
        summaries = entry.kind.summaries(self.table.field(entry.name))
        return {title: cdf for title, numbers in summaries.items() if (cdf := Cdf.of_numbers(numbers))}

    def categories(self, entry: Entry, kind: Categorical) -> CategoryCounts:
        field, counted = self.table.field(entry.name), self.counted(entry.name)
        values = np.full(self.size, None, object)
        values[~field.missing] = kind.names(field)
        values[~counted] = None
        counts: Counter[Hashable] = Counter(values[counted].tolist())
        return CategoryCounts(counts, is_twin=kind.nameless and kind.holds_twin_values(field), values=values.tolist())

    def violation(self, entry: Entry) -> Finding | None:
        field, kind, in_all_rows = self.table.field(entry.name), entry.kind, self._in_all_rows(entry)
        # Limits and keys are judgements. Any other fact was seen only in the recording's sample, unless all was tested.
        is_firm = is_number(kind) or isinstance(kind, Key) or was_tested_in_full(self.profile)
        broken = {}
        for violation, marked in kind.violations(field).items():
            rows = in_all_rows.get(violation) or self.offending(marked)
            if self._exceeds_exceptions(violation.id_in(entry.name), rows, is_firm or bool(marked.any())):
                broken[violation] = rows
        if broken:
            return self.finding(
                "violations", entry, max(broken.values(), key=lambda rows: rows.total), violations=broken
            )
        # Of the positions of a vector, only the extremes and the share of missing values are known beyond the sample.
        if not field.totals or not field.single or not self.sampled or in_all_rows:
            return None
        if is_number(kind):
            ends = np.array([field.totals.low, field.totals.high]).astype(field.values.dtype)
            for violation, beyond in kind.violations(replace(field, values=ends, missing=np.isnan(ends))).items():
                if beyond.any():
                    value = kind.format_amount(float(ends[beyond][0]))
                    return self.finding("violation_beyond_sample", entry, violation=violation, value=value)
        is_unseen = field.own_missing and field.totals.missing and not entry.missing and not field.missing.any()
        if is_unseen and missing_values.is_complete(self.profile):
            return self.finding("missing_beyond_sample", entry)
        return None

    def soft_violation(self, entry: Entry) -> Finding | None:
        counted = self.counted(entry.name)
        recorded_rows = self.profile.sampled * (1 - missing_values.recorded_share(self.profile, entry))
        if isinstance(entry.kind, Key):
            # It takes two rows to repeat a key, and more rows make more pairs than were recorded.
            recorded_rows *= min(recorded_rows / self.size, 1)
        for violation, marked in entry.kind.soft_violations(self.table.field(entry.name)).items():
            rows = self.offending(marked & counted)
            if rows.total and (rate := entry.kind.rates().get(violation.words)):
                found = Shares.exactly(rows.total / counted.sum(), counted.sum())
                if change := self.test(entry, Shares.exactly(rate, recorded_rows), found, rises_only=True):
                    return self.finding("violation_rate", entry, rows, violation=violation, change=change)
            elif self.is_beyond_chance(entry, rows.total, counted.sum(), recorded_rows):
                return self.finding("soft_violation", entry, rows, violation=violation)
        return None

    def unsampled_violation(self, entry: Entry) -> Finding | None:
        """A new category."""
        if not isinstance(entry.kind, Categorical) or not (rows := self._in_all_rows(entry).get(UNLISTED)):
            return None
        key, is_firm = UNLISTED.id_in(entry.name), was_tested_in_full(self.profile)
        if self._exceeds_exceptions(key, rows, is_firm) and category_drift.is_certain(
            self, entry, entry.kind.frequencies
        ):
            return self.finding("violations", entry, rows, violations={UNLISTED: rows})
        return None

    def broken_rule(self, rule: Rule) -> Finding | None:
        profile, names = self.profile, fields_of(self.profile, rule)
        fixed = profile.kinds.get(rule.fixed_to or "")
        if isinstance(fixed, Quantity) and fixed.is_moving:
            return None
        broken = rule.violations(self.table)
        for name in names:
            broken = broken & ~self.excused(name)
        if self.sampled and isinstance(rule, AcrossRows) and rule.needs_all_rows:
            broken = np.zeros_like(broken)
        rows = (self.all_rows.of_rule(rule) if self.all_rows else None) or self.offending(broken)
        if not rows.total:
            return None
        if rule.is_certain(self.table):
            is_broken = self._exceeds_exceptions(rule.id, rows, bool(broken.any()) or was_tested_in_full(profile))
        else:
            # Where it takes two rows to break a rule, more rows make more pairs than were recorded.
            recorded_rows = profile.sampled * (1 if rule.by_row else min(profile.sampled / self.size, 1))
            known = profile.baseline.exceptions.get(rule.id, 0) / max(profile.baseline.tested_rows, 1)
            effective = most_autocorrelated(profile, names).independent
            found = Shares.exactly(rows.total / rows.among, effective(rows.among))
            is_broken = self._has_risen(Shares.exactly(known, effective(recorded_rows)), found)
        return self.relation_finding("rule", names, rows, rule=rule.sentence) if is_broken else None

    def _in_all_rows(self, entry: Entry) -> dict[Violation, RowCount]:
        all_rows = self.all_rows
        return self.table.once(("all rows", entry.name), lambda: all_rows.of_field(entry.name)) if all_rows else {}

    def _exceeds_exceptions(self, key: str, rows: RowCount, is_firm: bool) -> bool:
        """Whether more rows fail a test than `Baseline.exceptions` leads one to expect.

        If the test `is_firm`, one row is enough unless a recorded row failed it too.
        """
        baseline = self.profile.baseline
        known, tested = baseline.exceptions.get(key, 0), baseline.tested_rows or self.profile.sampled
        if not rows.total or (is_firm and not known):
            return bool(rows.total)
        return self._has_risen(
            Shares.exactly(known / tested, tested), Shares.exactly(rows.total / rows.among, rows.among)
        )

    def _has_risen(self, recorded: Shares, found: Shares) -> bool:
        return largest_change(recorded, found, self.threshold, rises_only=True) is not None
