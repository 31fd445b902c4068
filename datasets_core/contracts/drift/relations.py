"""What ties columns together: rules, correlations and the probe. Of all that one column breaks, one finding tells."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import numpy as np

from ..base.baseline import Correlation, Probe
from ..base.categorical import Categorical
from ..base.findings import Finding
from ..base.profile import DatasetProfile
from . import correlations, missing_patterns, probe
from .comparison import Comparison, checked_rules, fields_of, most_autocorrelated
from .significance import correlation_drop


def findings(comparison: Comparison, unsound: Collection[str], shifted: Collection[str] = ()) -> Iterator[Finding]:
    """Among the columns that are not `unsound`: one with a fault of its own would break all its relations too.

    A column that has only `shifted` is still held to its rules, since a broken rule can name the rows.
    """
    profile, despite_shifts = comparison.profile, set(unsound) - set(shifted)
    rules = [
        rule for rule in checked_rules(profile) if _are_sound(comparison, fields_of(profile, rule), despite_shifts)
    ]
    found = [comparison.broken_rule(rule) for rule in rules]
    model = profile.baseline.probe
    if model and profile.outcome and _are_sound(comparison, [profile.outcome, *probe.fields_read(model)], unsound):
        found.append(_of_probe(comparison, model, profile.outcome))
    found += of_correlations(comparison, unsound)
    for pattern in profile.baseline.missing_patterns if comparison.has_rows else ():
        names = [pattern.follower, pattern.leader]
        if _are_sound(comparison, names, unsound) and not _is_waived(profile, names):
            found.append(missing_patterns.finding(comparison, pattern))
    return one_for_each_cause([each for each in found if each], profile, shifted)


def of_correlations(comparison: Comparison, unsound: Collection[str]) -> Iterator[Finding]:
    for pair in comparison.profile.baseline.correlations:
        names = [pair.first, pair.second]
        is_tested = _are_sound(comparison, names, unsound) and not _is_waived(comparison.profile, names)
        if is_tested and comparison.can_measure(pair) and (found := _of_correlation(comparison, pair)):
            yield found


def one_for_each_cause(broken: list[Finding], profile: DatasetProfile, shifted: Collection[str]) -> Iterator[Finding]:
    """Blame the column that takes part in most of what is broken, and go on with what that leaves."""
    predicted = profile.outcome and profile.column_of(profile.outcome)
    while broken:
        counts = Counter(column for each in broken for column in each.related)
        culprit = max(counts, key=lambda column: (column in shifted, counts[column], column == predicted))
        own = [each for each in broken if culprit in each.related]
        broken = [each for each in broken if culprit not in each.related]
        # The probe reads many columns, but speaks only of the one that it predicts.
        first = min(own, key=lambda each: each.code == "prediction" and each.related[0] != culprit)
        first = replace(first, column=culprit)
        yield first.with_remark("other_relations", count=len(own), culprit=culprit) if len(own) > 1 else first


def _are_sound(comparison: Comparison, names: Iterable[str], unsound: Collection[str]) -> bool:
    return all(name in comparison.fields and comparison.profile.column_of(name) not in unsound for name in names)


def _is_waived(profile: DatasetProfile, names: list[str]) -> bool:
    """Whether what ties some fields together only follows from a rule that was deleted from the file."""
    deleted = (rule for rule in profile.rules if rule.id in profile.unchecked)
    return any(set(names) <= set(fields_of(profile, rule)) for rule in deleted)


def _of_correlation(comparison: Comparison, pair: Correlation) -> Finding | None:
    names, about = [pair.second, pair.first], {"first": pair.first, "second": pair.second}
    counted = comparison.counted(pair.first) & comparison.counted(pair.second)
    strength, rows = correlations.measure(comparison.table, pair.first, pair.second, np.flatnonzero(counted))
    sign = 1 if pair.strength > 0 else -1
    if _has_weakened(comparison, names, probe.Strength(sign * strength, rows, sign * pair.strength, pair.rows)):
        figures = {"found": strength, "recorded": pair.strength, "accepted": comparison.kept_part * pair.strength}
        return comparison.relation_finding("correlation", names, None, **about, **figures)
    if pair.max_rank_gap == 1 or not comparison.has_rows:
        return None
    outliers = counted & (correlations.rank_gaps(comparison.table, pair) > pair.max_rank_gap)
    entry = most_autocorrelated(comparison.profile, names)
    if not comparison.is_beyond_chance(entry, outliers.sum(), counted.sum(), pair.rows):
        return None
    offending, percentiles = comparison.offending(outliers, outliers.sum()), 100 * pair.max_rank_gap
    return comparison.relation_finding("rank_disagreement", names, offending, **about, percentiles=percentiles)


def _of_probe(comparison: Comparison, model: Probe, outcome: str) -> Finding | None:
    if not comparison.can_measure(model):
        return None
    names, table = [outcome, *probe.fields_read(model)], comparison.table
    counted = comparison.counted(outcome) & np.isfinite(table.codes(outcome))
    for name in names:
        counted &= ~comparison.excused(name)
    strengths = probe.strengths(model, table, outcome, np.flatnonzero(counted))
    if not (weak := next((each for each in strengths if _has_weakened(comparison, [outcome], each)), None)):
        return None
    kind, guessed = comparison.profile.kinds[outcome], "it"
    if weak.code is not None and isinstance(kind, Categorical):
        classes = kind.frequencies.names
        guessed = f"the class {classes[int(weak.code)]!r}" if 0 <= weak.code < len(classes) else "a class"
    figures = {"found": weak.found, "recorded": weak.recorded, "accepted": comparison.kept_part * weak.recorded}
    predicted = comparison.profile.column_of(outcome)
    return comparison.relation_finding("prediction", names, None, predicted=predicted, guessed=guessed, **figures)


def _has_weakened(comparison: Comparison, names: list[str], strength: probe.Strength) -> bool:
    if strength.recorded <= 0 or strength.found >= comparison.kept_part * strength.recorded:
        return False
    entry = most_autocorrelated(comparison.profile, names)
    rows = comparison.effective_rows(entry, strength.rows * comparison.row_weight)
    score = correlation_drop(strength.found, rows, strength.recorded, entry.independent(strength.recorded_rows))
    return score > comparison.threshold
