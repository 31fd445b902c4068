"""Which slot of the samples' names is the label, and what its classes are."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence

from .fields.references import Label
from .layout import Part
from .names import NamePattern

LABEL = "label"
#: Where a table has such a column, that is what there is to learn, and a folder is only a speaker or a place.
_OUTCOME = re.compile(r"label|text|sentence|transcript(ion)?|caption")


def fitted_patterns(
    names: Mapping[str, Sequence[str]], parts: Mapping[str, Sequence[Part]], least: int
) -> dict[str, NamePattern]:
    """The pattern of each split's names. Its first column is the label, unless the samples have files of their own."""
    patterns: dict[str, NamePattern] = {}
    for split, own in names.items():
        first, *others = parts[split]
        pattern = NamePattern.fit(own, first.paths.has_stem, least, like=next(iter(patterns.values()), None))
        has_own_files = any(not part.link or (part.paths.has_folder and not part.many) for part in others)
        if pattern.columns and not has_own_files:
            pattern = pattern.with_slot(min(pattern.columns.values()), text=LABEL)
        patterns[split] = pattern
    return _with_classes(patterns, names, known=())


def refreshed_patterns(
    recorded: Mapping[str, NamePattern], names: Mapping[str, Sequence[str]]
) -> dict[str, NamePattern]:
    """With the classes that the names have now. The recorded ones stay, if there are no others."""
    known = next((slot.classes for pattern in recorded.values() for slot in pattern.slots if slot.classes), ())
    return _with_classes(recorded, names, known)


def beside_columns(pattern: NamePattern, parts: Sequence[Part], columns: Collection[str]) -> NamePattern:
    """Where the records give the `columns` a label or a text, the class in the name gives way to that."""
    number = pattern.columns.get(LABEL)
    if number is None or not any(map(_OUTCOME.fullmatch, columns)):
        return pattern
    is_repeated = any(isinstance(field, Label) for part in parts for field in part.fields)
    classes = pattern.slots[number].classes if is_repeated else ()
    return pattern.with_slot(number, text=f"name_{number}", classes=classes)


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
    classes: list[str] = []
    for split, number in slots.items():
        found = {texts[number] for texts in map(patterns[split].parse, names[split]) if texts}
        classes += sorted(found.difference(classes))
    declared = tuple(known if set(classes) <= set(known) else classes)
    labelled = {split: patterns[split].with_slot(number, classes=declared) for split, number in slots.items()}
    return {**patterns, **labelled}
