"""Which slot of the samples' names is the label, and which slots declare classes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from .fields.classes import extended
from .fields.references import Label
from .layout import Part
from .names import NamePattern, padded

LABEL = "label"
_MOST_WORDS = 64
#: Where a table has such a column, that is what there is to learn, and a folder is only a speaker or a place.
_OUTCOME = re.compile(r"label|text|sentence|transcript(ion)?|caption")


def fitted_patterns(
    names: Mapping[str, Sequence[str]], parts: Mapping[str, Sequence[Part]], least: int
) -> dict[str, NamePattern]:
    """The pattern of each split's names. Its first column is the label, unless the samples have files of their own."""
    patterns: dict[str, NamePattern] = {}
    deepest = max((name.count("/") for own in names.values() for name in own), default=0)
    for split, own in names.items():
        first, *others = parts[split]
        filled = [padded(name, deepest) for name in own] if first.paths.has_any_depth else own
        pattern = NamePattern.fit(filled, first.paths.has_stem, least, like=next(iter(patterns.values()), None))
        if first.paths.has_any_depth:
            pattern = replace(pattern, any_depth=True)
        has_own_files = any(not part.link or (part.paths.has_folder and not part.many) for part in others)
        if pattern.columns and not has_own_files:
            pattern = pattern.with_slot(min(pattern.columns.values()), text=LABEL)
        patterns[split] = pattern
    return _with_classes(patterns, names, known=None)


def refreshed_patterns(
    recorded: Mapping[str, NamePattern], names: Mapping[str, Sequence[str]]
) -> dict[str, NamePattern]:
    """With the classes that the names have now. The recorded ones keep their numbers."""
    known = {slot.text: slot.classes for pattern in recorded.values() for slot in pattern.slots if slot.classes}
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
    patterns: Mapping[str, NamePattern], names: Mapping[str, Sequence[str]], known: Mapping[str, Sequence[str]] | None
) -> dict[str, NamePattern]:
    """All splits get the same: those of the first in their sorted order, and then any that only the others have.

    `known` holds the recorded classes of each column that has any.
    """
    values: dict[str, list[set[str]]] = defaultdict(list)
    for split, pattern in patterns.items():
        parsed = list(filter(None, map(pattern.parse, names[split]))) if pattern.columns else []
        for column, number in pattern.columns.items():
            values[column].append({texts[number] for texts in parsed})
    made = dict(patterns)
    for column, by_split in values.items():
        classes = list(dict.fromkeys(value for each in by_split for value in sorted(each)))
        is_new_vocabulary = known is None and (column == LABEL or _is_a_vocabulary(classes, by_split))
        if is_new_vocabulary or column in (known or ()):
            declared = extended((known or {}).get(column, ()), classes)
            for split in (split for split, pattern in made.items() if column in pattern.columns):
                made[split] = made[split].with_slot(made[split].columns[column], classes=declared)
    return made


def _is_a_vocabulary(values: Sequence[str], by_split: Sequence[set[str]]) -> bool:
    """A few words, all of which the first split has. Other values are numbers, or tell groups apart."""
    return len(by_split[0]) == len(values) <= _MOST_WORDS and not all(map(str.isdecimal, values))
