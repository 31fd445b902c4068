"""What ties columns together: rules, links and the probe. Of all that one column breaks, one finding tells."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....schema.blocks import Array
from ...base.baseline import Correlation, Probe
from ...base.field import flag_of
from ...base.findings import Finding
from ...base.kind import Quantity
from ...base.profile import DatasetProfile
from ...base.rule import Rule
from ...tabular.kinds.category import Category
from . import correlations, missing_patterns, probe
from .batch import Batch
from .row_violations import RowViolations, checked_rules, fields_of, is_a_finding, was_tested_in_full
from .significance import Share, weakening


class _Broken(NamedTuple):
    #: The columns of which one is at fault, the likeliest first.
    columns: list[str]
    finding: Finding


def findings(
    batch: Batch, unsound: Collection[str], shifted: Collection[str], ledger: RowViolations | None = None
) -> Iterator[Finding]:
    """Among the columns that are not `unsound`: one with a fault of its own would break all its relations too.

    A column that has only `shifted` is still held to its rules, since a broken rule can name the rows.
    """
    profile = batch.profile

    def usable(names: Iterable[str], despite: Collection[str] = ()) -> bool:
        shown = [name.removesuffix(flag_of("")) for name in names]
        shown = [name for name in shown if profile.entries[name].place != "hidden"]
        columns = set(map(profile.column_of, shown)) - set(despite)
        return all(name in batch.table.fields for name in shown) and columns.isdisjoint(unsound)

    rules = [rule for rule in checked_rules(profile) if usable(rule.inputs + rule.outputs, shifted)]
    found = [_of_rule(batch, rule, ledger) for rule in rules]
    model = profile.baseline.probe
    if model and profile.outcome and usable([profile.outcome, *_read_by(model)]):
        found.append(_of_probe(batch, model, profile.outcome))
    sound_links = [link for link in profile.baseline.links if usable([link.first, link.second])]
    found += [_of_link(batch, link) for link in sound_links if not _is_waived(profile, link.first, link.second)]
    for pattern in profile.baseline.gap_patterns:
        names = [pattern.follower, pattern.leader]
        if usable(names) and not _is_waived(profile, *names) and (each := missing_patterns.finding(batch, pattern)):
            found.append(_Broken(_columns(profile, names), each))
    yield from _one_for_each_cause([each for each in found if each], profile, shifted)


def broken_rules(batch: Batch) -> list[Rule]:
    """Of a batch that has all columns."""
    return [rule for rule in checked_rules(batch.profile) if _of_rule(batch, rule, None)]


def _read_by(model: Probe) -> list[str]:
    return [model.fields[place] for place, _ in model.features] or model.fields


def _is_waived(profile: DatasetProfile, first: str, second: str) -> bool:
    """Whether what ties two fields together only echoes a rule that was deleted from the file."""
    deleted = (rule for rule in profile.rules if rule.id in profile.unchecked)
    return any({first, second} <= set(fields_of(profile, rule)) for rule in deleted)


def _of_rule(batch: Batch, rule: Rule, ledger: RowViolations | None) -> _Broken | None:
    profile = batch.profile
    entries = [profile.entries[name] for name in fields_of(profile, rule)]
    fixed = profile.kinds.get(rule.fixed_to or "")
    if isinstance(fixed, Quantity) and fixed.is_moving:
        return None
    broken = rule.violations(batch.table)
    for entry in entries:
        if entry.name in batch.excused:
            broken = broken & ~batch.excused[entry.name]
    rows = (ledger.of_rule(rule) if ledger else None) or batch.rows(broken)
    if not rows.total:
        return None
    if rule.is_certain(batch.table):
        if not is_a_finding(batch, rule.id, rows, bool(broken.any()) or was_tested_in_full(profile)):
            return None
    else:
        # Where it takes two rows to break a rule, more rows make more pairs than were recorded.
        recorded = profile.sampled * (1 if rule.by_row else min(profile.sampled / len(batch), 1))
        known = profile.baseline.exceptions.get(rule.id, 0) / max(profile.baseline.tested_rows, 1)
        worth = min(entries, key=lambda entry: entry.effective_ratio).independent
        if Share(known, worth(recorded)).rise(rows.total / rows.among, worth(rows.among)) <= batch.needed:
            return None
    statement = f"A rule is broken in {rows}: {rule.sentence}"
    return _Broken(
        _columns(profile, [each.name for each in entries]), Finding(statement, rows=rows.first, count=rows.total)
    )


def _of_link(batch: Batch, link: Correlation) -> _Broken | None:
    names = [link.first, link.second]
    counted = batch.counted(link.first) & batch.counted(link.second)
    strength, rows = correlations.measure(batch.table, link.first, link.second, np.flatnonzero(counted))
    sign = 1 if link.strength > 0 else -1
    if not _has_fallen(batch, names, probe.Fit(sign * strength, rows, sign * link.strength, link.rows)):
        return _of_close_link(batch, link, counted) if link.apart < 1 else None
    statement = (
        f"Columns {link.first!r} and {link.second!r} no longer go together as they did: their correlation is "
        f"{strength:.2f}, but {link.strength:.2f} in the contract (a check accepts down to "
        f"{correlations.KEPT_PART * link.strength:.2f})."
    )
    return _Broken(_columns(batch.profile, names[::-1]), Finding(statement))


def _of_close_link(batch: Batch, link: Correlation, counted: Array) -> _Broken | None:
    strays = counted & (correlations.apart(batch.table, link) > link.apart)
    entry = min(
        (batch.profile.entries[name] for name in (link.first, link.second)), key=lambda each: each.effective_ratio
    )
    if not batch.is_beyond_chance(entry, int(strays.sum()), int(counted.sum()), link.rows):
        return None
    rows = batch.rows(strays)
    statement = (
        f"Columns {link.first!r} and {link.second!r} disagree in {rows}: their percentiles lie more than "
        f"{100 * link.apart:.0f} apart, as in no recorded row."
    )
    return _Broken(
        _columns(batch.profile, [link.second, link.first]), Finding(statement, rows=rows.first, count=rows.total)
    )


def _of_probe(batch: Batch, model: Probe, outcome: str) -> _Broken | None:
    counted = batch.counted(outcome) & np.isfinite(batch.table.codes(outcome))
    for name in _read_by(model):
        counted = counted & ~batch.excused.get(name, np.False_)
    fits = probe.fits(model, batch.table, outcome, np.flatnonzero(counted))
    if not (fit := next((each for each in fits if _has_fallen(batch, [outcome], each)), None)):
        return None
    kind, column = batch.profile.kinds[outcome], batch.profile.column_of(outcome)
    what = "it"
    if fit.code is not None and isinstance(kind, Category):
        names = kind.classes or kind.values
        what = f"the class {names[int(fit.code)]!r}" if 0 <= fit.code < len(names) else "a class"
    statement = (
        f"Column {column!r} no longer fits its rows: a quick model's guess of {what} from the other columns has a "
        f"correlation of {fit.found:.2f}, but {fit.recorded:.2f} in the contract (a check accepts down to "
        f"{correlations.KEPT_PART * fit.recorded:.2f}). Was it shuffled or renumbered?"
    )
    return _Broken([column, *_columns(batch.profile, _read_by(model))], Finding(statement))


def _has_fallen(batch: Batch, names: list[str], fit: probe.Fit) -> bool:
    worth = min((batch.profile.entries[name] for name in names), key=lambda entry: entry.effective_ratio).independent
    evidence = weakening(fit.found, worth(fit.rows), fit.recorded, worth(fit.recorded_rows))
    return fit.recorded > 0 and fit.found < correlations.KEPT_PART * fit.recorded and evidence > batch.needed


def _columns(profile: DatasetProfile, names: list[str]) -> list[str]:
    return list(dict.fromkeys(map(profile.column_of, names)))


def _one_for_each_cause(broken: list[_Broken], profile: DatasetProfile, shifted: Collection[str]) -> Iterator[Finding]:
    """Blame the column that takes part in most of what is broken, and go on with what that leaves."""
    predicted = profile.outcome and profile.column_of(profile.outcome)
    while broken:
        counts = Counter(column for each in broken for column in each.columns)
        culprit = max(counts, key=lambda column: (column in shifted, counts[column], column == predicted))
        own = [each for each in broken if culprit in each.columns]
        broken = [each for each in broken if culprit not in each.columns]
        # The probe reads many columns, but speaks only of the one that it predicts.
        first = min(
            own, key=lambda each: not each.finding.count and len(each.columns) > 2 and each.columns[0] != culprit
        )
        more = f" In all, {len(own)} relations of {culprit!r} are broken." if len(own) > 1 else ""
        yield replace(first.finding, statement=first.finding.statement + more, column=culprit)
