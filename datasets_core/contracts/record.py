"""From data to a version 2 contract, step by step."""

from __future__ import annotations

import re
from itertools import islice

import numpy as np
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from ..forms.intake import Intake
from .checks.measuring import measure
from .checks.rehearsal import rehearse
from .description import Description, Entry
from .draw import Draw
from .findings import some
from .joint.fitting import fit_joint
from .judging import MOST_GAP, judge
from .kinds.category import Category
from .kinds.picture import Picture
from .kinds.signal import Signal
from .kinds.tensor import Tensor
from .options import Options
from .packing_choice import choose_packing
from .pictures.links import lost_links
from .recording import Recording
from .rules.rule import Rule
from .rules.search import Search
from .sample import Sample
from .series.allowance import allow_for_time
from .series.judging import judge_series
from .trust import doubt_an_empty_score
from .twin_rows import twin_rows

# A twin draws a row again that breaks a rule. Beyond this share of such rows, that would bend it too much.
_MOST_REDRAWN = 0.25
_LOST_RULES_SHOWN = 3
_PERSONAL = re.compile(r"[^@\s]+@[^@\s]+\.\w+|\+?\d[\d ()-]{8,}\d$")
_PERSONAL_NAME = re.compile(r"(^|[\W_])((first|last|full|user|sur)?_?name|e?_?mail|phone|address|ssn)s?$", re.I)


def record(intake: Intake, options: Options) -> Description:
    sample = Sample(intake, ordered=options.ordered, max_rows=options.max_rows)
    # With one thread, sums come out the same every time. The limit reaches only libraries that are loaded.
    import sklearn.ensemble  # noqa: F401

    with threadpool_limits(1), np.errstate(all="ignore"):
        sample.unpack(packing := choose_packing(sample.fields, options))
        recording = Recording(sample, options, intake.form)
        description = _describe(recording, intake)
        description.packing = packing
        search = Search(recording)
        description.rules = search.run()
        trial = fit_joint(recording, description)
        _drop_rules_that_cannot_be_kept(description, trial)
        description.notes += _lost_rules(search.passed_over, trial)
        if options.ordered:
            allow_for_time(description, recording.table)
        twin = twin_rows(description)
        measure(description, recording.table, twin)
        description.warnings += [*_weaknesses(description), *lost_links(recording)]
        if not (options.ordered and judge_series(description, recording)):
            judge(description, recording, twin)
        rehearse(description, intake, sample)
    _warn_if_nothing_can_be_learnt(description)
    doubt_an_empty_score(description, recording.table)
    description.warnings += _personal_classes(description)
    description.notes = _notes(description, recording) + description.notes
    return description


def _describe(recording: Recording, intake: Intake) -> Description:
    sample = recording.sample
    for name in sample.spec:
        recording.kind_of(name)
    # Each column with its parts, in the order of the columns and not in that in which they were fitted.
    entries: dict[str, Entry] = {}

    def add(name: str) -> None:
        if name not in entries:
            entries[name] = recording.entries[name]
            for part in recording.needs[name]:
                add(part)

    for name in sample.spec:
        add(name)
    recording.entries = entries
    return Description(
        recording.entries,
        recording.kinds,
        recording.options,
        intake.form,
        rows=max(sample.rows, intake.length or 0),
        sampled=len(sample),
        digest=sample.digest,
        label=recording.choice.label,
        target=recording.choice.target,
        outcome=recording.outcome,
        batch_size=intake.batch_size,
        drop_remainder=bool(intake.batch_size) and intake.drop_remainder,
    )


def _drop_rules_that_cannot_be_kept(description: Description, trial: Draw) -> None:
    among_scalars = [rule for rule in description.rules if set(rule.inputs + rule.outputs) <= trial.fields.keys()]
    broken = [(rule.violations(trial), rule) for rule in among_scalars if not rule.exact]
    redrawn = np.zeros(len(trial), bool)
    for rows, rule in sorted(broken, key=lambda each: each[0].sum()):
        rule.kept = bool((redrawn | rows).mean() <= _MOST_REDRAWN if rule.by_row else not rows.any())
        if rule.kept:
            redrawn |= rows
        else:
            description.notes.append(f"The twin does not keep this rule, so it is not checked: {rule.sentence}")


def _lost_rules(passed_over: list[Rule], trial: Draw) -> list[str]:
    lost = (rule for rule in passed_over if rule.violations(trial).any())
    shown = " ".join(rule.sentence for rule in islice(lost, _LOST_RULES_SHOWN))
    return [f"A column follows one rule only, so the twin does not keep such as these: {shown}"] if shown else []


def _weaknesses(description: Description) -> list[str]:
    weak = ((name, entry.kind.weakness()) for name, entry in description.entries.items() if entry.place == "column")
    return [f"Column {name!r} {weakness}." for name, weakness in weak if weakness]


def _warn_if_nothing_can_be_learnt(description: Description) -> None:
    """A network can learn from a clip or a cloud what no quick model can. Two scores near chance then prove nothing."""
    fidelity, kinds = description.fidelity, description.kinds
    doubtful = Tensor | Signal if description.outcome else Tensor
    names = [name for name in description.spec if isinstance(kinds[name], doubtful)]
    if description.outcome and not (fidelity and fidelity.chance + MOST_GAP >= 1):
        names += [name for name, kind in kinds.items() if isinstance(kind, Picture) and not kind.noise]
    if not names or description.warnings or (fidelity and fidelity.twin > fidelity.chance + MOST_GAP):
        return
    description.warnings.append(
        f"The twin of {some(names)} has the real shapes, types and ranges, but a quick model can learn nothing from "
        "it, so sound code may fail on it. Name what is predicted with label= or target=, correct the column's kind "
        "with roles=, or keep tests of learning to real data."
    )
    description.fidelity = fidelity and replace(fidelity, trusted=False)


def _personal_classes(description: Description) -> list[str]:
    found = []
    for name, column in description.spec.items():
        classes, kind = column.classes or (), description.kinds[name]
        mostly_rare = isinstance(kind, Category) and 2 * sum(count <= 1 for count in kind.counts) > len(classes) > 20
        named = bool(_PERSONAL_NAME.search(name)) and len(classes) > 20
        if classes and (
            named or mostly_rare or 2 * sum(bool(_PERSONAL.match(each)) for each in classes) > len(classes)
        ):
            found.append(
                f"Column {name!r} declares {len(classes)} classes that look like personal values, and a contract "
                "stores every declared class. Record it as plain text, and only its common values can be stored."
            )
    return found


def _notes(description: Description, recording: Recording) -> list[str]:
    notes = [recording.choice.note] if recording.choice.note else []
    if description.packing and description.packing.samples > 1:
        notes.append(f"Took each row for {description.packing.samples:,} samples. If it is one, pass label=None.")
    hidden = [name for name in description.spec if description.kinds[name].gains_from_text()]
    if hidden:
        notes.append(f"The twin has stand-ins for the text of {some(hidden)}. text_values=True would keep it.")
    return notes
