"""The comparison of two contracts: how each was recorded, its files, and then the tests of a check."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from ...formats import kept
from ...formats.layout import Layout
from ..base.findings import Finding
from ..base.kind import is_number
from ..base.profile import DatasetProfile
from ..base.registry import tag_of
from ..base.splits import Files
from . import columns, correlations, duplicates, missing_values, probe, relations, schema
from .comparison import RowCount, count_distributions, ignored_columns
from .contract_comparison import ContractComparison
from .significance import Shares, bonferroni_threshold, correlation_drop, largest_change

# A count of rows is news once it is this many times as large, or as small.
_ROWS_FACTOR = 10
_OPTIONS = ("roles", "ordered", "group", "text_values", "min_class_rows", "max_rows", "keep", "references")


def changes(
    old: DatasetProfile, new: DatasetProfile, old_files: Files | None, new_files: Files | None
) -> list[Finding]:
    """Each way in which `new` differs from `old` by more than chance explains."""
    # Only the splits that differ from the first have a profile of their own.
    own_splits = {*old_files.own, *new_files.own} if old_files and new_files else set()
    threshold = bonferroni_threshold(max(map(count_distributions, (old, new))) * (1 + len(own_splits)))
    with np.errstate(all="ignore"):
        found = [*_of_row_counts(old.rows, new.rows), *_of_settings(old, new)]
        if "source" not in old.unknown + new.unknown:
            found += _of_files(old_files, new_files, threshold)
        found += _of_rows(old, new, threshold)
        if old_files and new_files:
            for split in filter(new_files.splits.__contains__, old_files.splits):
                found += (replace(each, split=split) for each in _of_split(old_files, new_files, split, threshold))
    return [replace(each, contract="the old contract") for each in found]


def _of_settings(old: DatasetProfile, new: DatasetProfile) -> Iterator[Finding]:
    """How the two were recorded, as far as both tell."""
    for code, before, now in (("setting", _settings(old), _settings(new)), ("option", _options(old), _options(new))):
        for name, recorded in before.items():
            if name not in old.unknown + new.unknown and now.get(name, recorded) != recorded:
                yield Finding(code, values={code: name, "recorded": recorded, "found": now[name]})
    if old.packing and new.packing and old.packing.samples != new.packing.samples:
        yield Finding("packing", values={"recorded": old.packing.samples, "found": new.packing.samples})


def _settings(profile: DatasetProfile) -> dict[str, object]:
    form = {} if profile.layout else {"form": tag_of(profile.form)}
    return {"label": profile.label, "batch size": profile.batch_size, "target": profile.target, **form}


def _options(profile: DatasetProfile) -> dict[str, object]:
    return {option: getattr(profile.options, option) for option in _OPTIONS}


def _of_row_counts(recorded: int, found: int) -> Iterator[Finding]:
    if max(recorded, found) >= _ROWS_FACTOR * min(recorded, found):
        yield Finding("row_count", values={"recorded": recorded, "found": found})


def _of_files(old: Files | None, new: Files | None, threshold: float) -> Iterator[Finding]:
    recorded, found = (f"{each.format.name} files" if each else "data in memory" for each in (old, new))
    if recorded != found:
        yield Finding("source", values={"recorded": recorded, "found": found})
    if old and new:
        yield from schema.of_splits(old.splits, new.splits)
        for message in kept.changes_between(old.first.kept, new.first.kept):
            yield Finding("files", values={"message": message})
        for split in filter(new.splits.__contains__, old.splits) if recorded == found else ():
            yield from _of_layouts(old.layout, new.layout, split, threshold)


def _of_layouts(old: Layout, new: Layout, split: str, threshold: float) -> Iterator[Finding]:
    before, now = old.invariants(split), new.invariants(split)
    for setting in filter(now.__contains__, before):
        recorded, found, about = before[setting], now[setting], {"name": split, "setting": setting}
        if isinstance(recorded, frozenset) and isinstance(found, frozenset) and recorded != found:
            members = {"gained": sorted(found - recorded), "lost": sorted(recorded - found)}
            yield Finding("split_members", values={**about, "changes": members})
        elif recorded != found:
            yield Finding("split_setting", values={**about, "recorded": recorded, "found": found})
    counts = [each.sorts_of_files(split) for each in (old, new)]
    if all(sum(each.values()) for each in counts):
        # Of equally large changes the first is told, and a type that is new says most.
        types = list({**counts[1], **counts[0]})
        files = np.array([[each.get(name, 0) for name in types] for each in counts])
        old_shares, new_shares = (Shares.exactly(each / each.sum(), each.sum()) for each in files)
        if change := largest_change(old_shares, new_shares, threshold + math.log(len(types))):
            yield Finding("file_types", values={"value": types[change.position], "change": change}, split=split)


def _of_split(old: Files, new: Files, split: str, threshold: float) -> Iterator[Finding]:
    """Where a split differs otherwise than the first one does."""
    before, now = old.splits[split], new.splits[split]
    if split != next(iter(new.splits)):
        yield from _of_row_counts(before.rows, now.rows)
    shared = [name for name in old.first.spec if name in new.first.spec]
    yield from schema.of_names(*([name for name in shared if name not in each.lacks] for each in (before, now)))
    if split in old.own or split in new.own:
        old_rows, new_rows = (each.own.get(split, each.first) for each in (old, new))
        yield from _of_rows(old_rows, new_rows, threshold, {*before.lacks, *now.lacks})


def _of_rows(
    old: DatasetProfile, new: DatasetProfile, threshold: float, left_out: Collection[str] = ()
) -> Iterator[Finding]:
    """A check looks only for what gets worse. Here relations and duplicates are also compared the other way round."""
    forwards, backwards = ContractComparison(old, threshold, new), ContractComparison(new, threshold, old)
    yield from schema.of_names(old.spec, new.spec, left_out)
    unsound = {*left_out, *ignored_columns(old), *ignored_columns(new)}
    names = [name for name in old.spec if name in new.spec and name not in unsound]
    of_values = columns.findings(forwards, names)
    for name in names:
        first = [_with_unit_first(each) for each in of_values.get(name, [])[:1]]
        for found in schema.with_type_change(old, name, _stored_column(new, name), first):
            unsound.add(name)
            yield found
    # Rows agree more often if there are fewer columns, or if all but the label have lost their values.
    sound = set(names) - unsound
    if duplicates.columns_of(old) == duplicates.columns_of(new) and (sound == set(names) or sound - {old.label}):
        yield from _of_duplicates(forwards, "duplicates") or _of_duplicates(backwards, "duplicates_vanish")
    outcome = old.column_of(old.outcome or "")
    if outcome in sound and old.outcome == new.outcome and (changed := _of_predictability(forwards)):
        unsound.add(outcome)
        yield changed
    for found in relations.findings(forwards, unsound):
        unsound.update(found.related)
        yield found
    gained = [replace(each, code="correlation_new") for each in relations.of_correlations(backwards, unsound)]
    yield from relations.one_for_each_cause(gained, new, ())


def _stored_column(profile: DatasetProfile, name: str) -> schema.FoundColumn:
    entry = profile.entries[name]
    is_whole = not is_number(entry.kind) or entry.kind.is_whole
    return schema.FoundColumn(entry.column, missing_values.recorded_share(profile, entry), is_whole)


def _with_unit_first(found: Finding) -> Finding:
    """Without rows to name, a changed unit says more than the test that showed it."""
    unit = next((each for each in found.remarks if each.code == "unit"), None)
    if unit is None:
        return found
    others = tuple(each for each in found.remarks if each is not unit)
    return replace(found, code="scaled", values=unit.values, remarks=others)


def _of_duplicates(comparison: ContractComparison, code: str) -> list[Finding]:
    # The first count is that of the real rows.
    found = (duplicates.finding(comparison, RowCount(*each)) for each in comparison.new.baseline.duplicates[:1])
    return [replace(each, code=code) for each in found if each]


def _of_predictability(comparison: ContractComparison) -> Finding | None:
    """Both probes were scored on real rows. A score that has leapt may mean that the answer leaks into a feature."""
    old, new = comparison.profile, comparison.new
    before, now, entry = old.baseline.probe, new.baseline.probe, old.entries[str(old.outcome)]
    if not before or not now or set(before.fields) != set(now.fields):
        return None
    weaker, stronger = sorted((before, now), key=lambda each: each.real)
    # A model from far fewer rows may be as much weaker as a twin is.
    kept_part = correlations.KEPT_PART if 2 * weaker.rows >= stronger.rows else comparison.kept_part
    weaker_rows, stronger_rows = (
        min(entry.independent(each.rows), comparison.effective_rows(entry, each.rows)) / probe.NOISE_OF_LEARNING
        for each in (weaker, stronger)
    )
    # Cross-validation gives a negative score where there is nothing to learn.
    least = max(weaker.real, 0)
    score = correlation_drop(least, weaker_rows, stronger.real, stronger_rows)
    if least >= kept_part * stronger.real or score <= comparison.threshold:
        return None
    if old.fidelity and new.fidelity:
        # One odd row can throw a linear model, so the model that evaluated the twins must agree.
        gains = [each.real - each.chance for each in (old.fidelity, new.fidelity)]
        weaker_gain, stronger_gain = gains if weaker is before else reversed(gains)
        if weaker_gain >= correlations.KEPT_PART * stronger_gain:
            return None
    values = {"direction": "less" if weaker is now else "more", "found": now.real, "recorded": before.real}
    return Finding("predictability", old.column_of(entry.name), values)
