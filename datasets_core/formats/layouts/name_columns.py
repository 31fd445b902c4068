"""Which slot of the samples' names is the label, and what its classes are."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .layout import Part
from .names import NamePattern
from .survey import Survey

LABEL = "label"


def fitted_patterns(
    names: Mapping[str, Sequence[str]], parts: Mapping[str, Sequence[Part]], least: int
) -> dict[str, NamePattern]:
    """The pattern of each split's names. The first column declares classes if it is a folder, or all there is to learn."""
    patterns: dict[str, NamePattern] = {}
    for split, own in names.items():
        first = next(iter(patterns.values()), None)
        pattern = NamePattern.fit(own, parts[split][0].paths.has_stem, least, first)
        name, number = next(iter(pattern.columns.items()), ("", 0))
        has_own_files = sum(not part.link for part in parts[split]) > 1
        if name.startswith("folder") or (name and name != LABEL and not has_own_files):
            pattern = pattern.with_slot(number, text=LABEL)
        patterns[split] = pattern
    return _with_classes(patterns, names, ())


def refreshed_patterns(
    recorded: Mapping[str, NamePattern], names: Mapping[str, Sequence[str]]
) -> dict[str, NamePattern]:
    """With the classes that the names have now. The recorded ones stay, if there are no others."""
    return _with_classes(
        recorded, names, next((s.classes for each in recorded.values() for s in each.slots if s.classes), ())
    )


def with_label_named(survey: Survey, first: Survey | None) -> NamePattern:
    """Where a table has a label of its own, the class in the name gives way to it."""
    names, number = survey.names, survey.names.columns.get(LABEL)
    if number is None:
        return names
    merged = [
        survey.join.records(part, sample) for part in survey.parts if part.merged for sample in survey.join.samples[:1]
    ]
    derived = {each.key for part in survey.parts if part.merged for each in part.fields if not hasattr(each, "names")}
    is_taken = any(LABEL in record and LABEL not in derived for records in merged for record in records)
    is_taken |= any(part.name == LABEL for part in survey.parts) or bool(
        first and "class_in_name" in first.names.columns
    )
    return names.with_slot(number, text="class_in_name") if is_taken else names


def _with_classes(
    patterns: Mapping[str, NamePattern], names: Mapping[str, Sequence[str]], known: Sequence[str]
) -> dict[str, NamePattern]:
    """All splits get the same: those of the first in their sorted order, and then any that only the others have."""
    slots = {
        split: number
        for split, pattern in patterns.items()
        for number, slot in enumerate(pattern.slots)
        if slot.role == "column" and (slot.classes or slot.text == LABEL)
    }
    found = [
        {each[number] for each in map(patterns[split].parse, names[split]) if each} for split, number in slots.items()
    ]
    classes = [*sorted(found[0]), *sorted(set().union(*found) - found[0])] if found else []
    classes = list(known) if set(classes) <= set(known) else classes
    return dict(patterns) | {
        split: patterns[split].with_slot(at, classes=tuple(classes)) for split, at in slots.items()
    }
