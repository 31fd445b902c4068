"""From data to a contract, step by step."""

from __future__ import annotations

from itertools import islice

import numpy as np
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from ...forms.row_reader import RowReader
from ...host import progress
from ...randomness.permutation import permute
from ...schema.blocks import Array
from ..base.arrangement import sort_values
from ..base.draw import Draw
from ..base.kind import Scalar
from ..base.messages import some
from ..base.options import Options
from ..base.profile import DatasetProfile, Entry
from ..base.recording import Recording
from ..base.rule import Rule
from ..base.rule_discovery import discover_rules
from ..base.sample import Sample
from ..base.sort_order import SortKey, find_sort_keys, sentence_of
from ..drift.baseline_fitting import measure
from ..drift.second_pass import test_all_rows
from ..evaluation.fidelity import evaluate
from ..evaluation.holdout import USE_A_SAMPLE, holdout_evaluation, kinds_are_settled
from ..evaluation.privacy_audit import audit
from ..evaluation.scoring import MOST_GAP
from ..evaluation.structure_audit import audit_structure
from ..evaluation.trust import doubt_an_empty_score
from ..evaluation.twin_rows import twin_rows
from ..privacy.class_choice import classes_to_rename
from ..relational.effects import allow_for_entities
from ..relational.keys import has_personal_text
from ..relational.sampled_entities import few_sources
from ..series.fidelity import note_series_limits, series_evaluation
from .corner_search import OddValues, corners_of_sample
from .packing_choice import choose_packing
from .recorder import Recorder

# A twin draws a row again that breaks a rule. Beyond this share of such rows, that would bend it too much.
_MOST_REDRAWN = 0.25
_LOST_RULES_SHOWN = 3


def record(reader: RowReader, options: Options, *, has_order: bool = True) -> DatasetProfile:
    """Without `has_order`, the rows come as their files are listed, which is no order of their own."""
    odd_values = OddValues()
    sample = Sample(reader, ordered=options.ordered, max_rows=options.max_rows, watch=odd_values.add)
    # With one thread, sums come out the same every time. The limit reaches only libraries that are loaded.
    import sklearn.ensemble  # noqa: F401

    with threadpool_limits(1), np.errstate(all="ignore"), progress.bar("Recording"):
        sample.unpack(packing := choose_packing(sample.fields, options))
        if options.ordered and Recorder(sample, options, reader.form, options.min_class_rows).exchangeable:
            sample = _of_a_panel(sample, options, reader)
        profile, recording = _audited(sample, options, reader)
        profile.sorted_by = _sort_keys(profile, sample) if has_order else []
        profile.packing = packing
        profile.row_model.relax_checks(profile, recording.table)
        allow_for_entities(profile, recording)
        profile.corners = corners_of_sample(profile, recording.table, odd_values)
        twin = twin_rows(profile)
        measure(profile, recording.table, twin)
        for name in profile.spec:
            profile.warnings += profile.kinds[name].warnings(name, recording)
        profile.warnings += _label_of_people(recording)
        note_series_limits(profile)
        evaluate(profile, series_evaluation(profile, recording.table) or holdout_evaluation(profile, recording, twin))
        test_all_rows(profile, reader, sample)
    _warn_if_nothing_can_be_learnt(profile)
    doubt_an_empty_score(profile, recording.table)
    with threadpool_limits(1), np.errstate(all="ignore"), progress.bar("Auditing the twin"):
        is_in_order = has_order and not (packing and packing.samples > 1)
        audit_structure(profile, recording.table, twin, sample.row_numbers if is_in_order else None)
    profile.renamed_classes = classes_to_rename(recording, profile.rows)
    profile.notes = _notes(profile, recording) + profile.notes
    return profile


def _of_a_panel(start: Sample, options: Options, reader: RowReader) -> Sample:
    """A fair sample in place of the first rows, which may be of a few groups. A stream may not be readable twice."""
    if start.is_whole or reader.length is None:
        return start.take(permute(np.arange(len(start)), len(start), 0))
    return Sample(reader, max_rows=options.max_rows)


def _sort_keys(profile: DatasetProfile, sample: Sample) -> list[SortKey]:
    """A key that counts the rows does so in any twin, and tells nothing of their order."""
    if not profile.row_model.exchangeable or (profile.packing and profile.packing.samples > 1):
        return []
    in_order, keys = np.argsort(sample.row_numbers), {each.key for each in profile.parent_of.values()}
    names = [name for name in profile.spec if isinstance(profile.kinds[name], Scalar) or name in keys]
    fields = {name: sample.fields[name].take(in_order) for name in names if profile.options.roles.get(name) != "ignore"}
    columns = {name: (field, sort_values(profile.kinds[name], field)) for name, field in fields.items()}
    return find_sort_keys(columns, profile.label)


def _audited(sample: Sample, options: Options, reader: RowReader) -> tuple[DatasetProfile, Recording]:
    """The model, made coarser until its twin matches recorded entities no more often than others."""
    threshold = options.min_class_rows
    while True:
        profile, recording = _fit(sample, options, reader, threshold, is_of_all=True)
        if not profile.row_model.exchangeable:
            return profile, recording

        def refit(rows: Array, threshold: int = threshold) -> DatasetProfile:
            return _fit(sample.take(rows), options, reader, threshold)[0]

        profile.audit = audit(profile, recording, refit)
        # Beyond the number of entities, a threshold leaves nothing more to take out.
        if profile.audit.passed or threshold > profile.audit.entities:
            break
        threshold *= 2
    if threshold > options.min_class_rows:
        profile.notes.append(
            f"A trial twin matched recorded entities more often than others, so the model is coarser: it holds nothing "
            f"that fewer than {threshold} share."
        )
    return profile, recording


def _fit(
    sample: Sample, options: Options, reader: RowReader, threshold: int, *, is_of_all: bool = False
) -> tuple[DatasetProfile, Recording]:
    """The kinds, the rules and the row model. `is_of_all` says that the sample stands for all the reader's rows."""
    recording = Recorder(sample, options, reader.form, threshold, reader if is_of_all else None)
    profile = _describe(recording, reader)
    profile.rules, passed_over = discover_rules(recording)
    if recording.links:
        recording.links.enter_given_fields(recording)
    trial = profile.row_model.fit(recording, profile)
    _drop_rules_that_cannot_be_kept(profile, trial)
    profile.notes += _lost_rules(passed_over, trial)
    return profile, recording


def _describe(recording: Recorder, reader: RowReader) -> DatasetProfile:
    sample = recording.sample
    for name in progress.track(sample.spec, "Describing", "column"):
        recording.kind_of(name)
    # Each column with its parts, in the order of the columns and not in that in which they were fitted.
    entries: dict[str, Entry] = {}

    def add(name: str) -> None:
        if name not in entries:
            entries[name] = recording.entries[name]
            for part in recording.needs[name]:
                if part not in sample.spec:
                    add(part)

    for name in sample.spec:
        add(name)
    recording.entries = entries
    return DatasetProfile(
        recording.entries,
        recording.kinds,
        recording.options,
        reader.form,
        rows=max(sample.rows, reader.length or 0),
        sampled=len(sample),
        digest=sample.digest,
        row_model=recording.row_model,
        label=recording.choice.label,
        target=recording.choice.target,
        outcome=recording.outcome,
        batch_size=reader.batch_size,
        drop_remainder=bool(reader.batch_size) and reader.drop_remainder,
    )


def _drop_rules_that_cannot_be_kept(profile: DatasetProfile, trial: Draw) -> None:
    among_scalars = [rule for rule in profile.rules if set(rule.inputs + rule.outputs) <= trial.fields.keys()]
    broken = [(rule.violations(trial), rule) for rule in among_scalars if not rule.exact]
    redrawn = np.zeros(len(trial), bool)
    for rows, rule in sorted(broken, key=lambda each: each[0].sum()):
        is_redrawn = rule.by_row and profile.row_model.redraws(rule.inputs + rule.outputs, profile)
        rule.kept = bool((redrawn | rows).mean() <= _MOST_REDRAWN if is_redrawn else not rows.any())
        if rule.kept:
            redrawn |= rows
        else:
            profile.notes.append(f"The twin does not keep this rule, so it is not checked: {rule.sentence}")


def _lost_rules(passed_over: list[Rule], trial: Draw) -> list[str]:
    lost = (rule for rule in passed_over if rule.violations(trial).any())
    shown = " ".join(rule.sentence for rule in islice(lost, _LOST_RULES_SHOWN))
    return [f"A column follows one rule only, so the twin does not keep such as these: {shown}"] if shown else []


def _label_of_people(recording: Recording) -> list[str]:
    label = recording.choice.label
    if label is None or label == recording.options.label or all(label != each.key for each in recording.parents):
        return []
    return [
        f"The label {label!r} names people, so the contract holds no averages of any one class. If it may, pass "
        f"label={label!r}."
    ]


def _warn_if_nothing_can_be_learnt(profile: DatasetProfile) -> None:
    """A network can learn from a clip or a cloud what no quick model can. Two scores near chance then prove nothing."""
    fidelity = profile.fidelity
    # Where guessing is nearly always right, no twin could score better than that.
    has_outcome = profile.outcome is not None and not (fidelity and fidelity.chance + MOST_GAP >= 1)
    names = [name for name in profile.spec if profile.kinds[name].must_be_learnable(has_outcome)]
    if not names or profile.warnings or (fidelity and fidelity.twin > fidelity.chance + MOST_GAP):
        return
    advice = "Name what is predicted with label= or target=, correct the column's kind with roles="
    profile.warnings.append(
        f"The twin of {some(names)} has the real shapes, types and ranges, but a quick model can learn nothing from "
        f"it, so sound code may fail on it. {USE_A_SAMPLE if kinds_are_settled(profile) else advice}, or keep tests "
        "of learning to real data."
    )
    profile.fidelity = fidelity and replace(fidelity, trusted=False)


def _notes(profile: DatasetProfile, recording: Recording) -> list[str]:
    notes = [recording.choice.note] if recording.choice.note else []
    if profile.packing and profile.packing.samples > 1:
        notes.append(f"Took each row for {profile.packing.samples:,} samples. If it is one, pass label=None.")
    notes += recording.hierarchy.sentences()
    for name in few_sources(recording):
        if has_personal_text(recording.sample.fields[name]):
            notes.append(
                f"The names of the files tell of fewer than {recording.options.min_class_rows} people, so the "
                f"contract's averages are over that few. To store none of them, pass group={name!r}."
            )
    with_stand_ins = {profile.column_of(name) for name, kind in profile.kinds.items() if kind.gains_from_text()}
    hidden = [name for name in profile.spec if name in with_stand_ins]
    notes += [sentence_of(profile.sorted_by)] if profile.sorted_by else []
    if hidden:
        advice = "text_values=True, or a list of columns, would keep it."
        notes.append(f"The twin has stand-ins for the text of {some(hidden)}. {advice}")
    return notes
