"""What a JSON document holds around its records, as a contract may store it: its classes, and the rest with no text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..codecs.record_codec import Record
from .fields.classes import NAME, Classes
from .layout import Part
from .record_files import JsonFile

#: A list that is about no sample is stored up to this length, and an object with so many keys, to this depth.
_LONGEST, _MOST_KEYS, _DEEPEST = 100, 32, 3


def frame_of(file: JsonFile, parts: Sequence[Part]) -> tuple[dict[str, Any], list[str]]:
    """The document without the records of `parts`, and the keys of the other lists that are too long to store."""
    written, lookups = {part.link.section for part in parts if part.link}, _class_names(parts)
    frame: dict[str, Any] = {}
    too_long = [key for key, records in file.sections.items() if len(records) > _LONGEST]
    for number, key in enumerate(file.document.root.keys or ()):
        if key in lookups:
            frame[key] = _without_names(list(file.sections[key]))
        elif key in written or key in too_long:
            frame[key] = []
        else:
            frame[key] = _blanked(file.document.value(file.document.root, number), in_list=False)
    return frame, [key for key in too_long if key not in written and key not in lookups]


def with_class_names(frame: dict[str, Any], parts: Sequence[Part]) -> dict[str, Any]:
    """A stored frame with the names that its lists of classes have in the twin."""
    named = {
        section: [
            {key: name if value is None else value for key, value in entry.items()}
            for entry, name in zip(frame.get(section, ()), names, strict=False)
        ]
        for section, names in _class_names(parts).items()
    }
    return frame | named


def _class_names(parts: Sequence[Part]) -> dict[str, tuple[str, ...]]:
    fields = (field for part in parts for field in part.fields if isinstance(field, Classes))
    return {field.section: field.names for field in fields if field.section}


def _without_names(classes: Sequence[Record]) -> list[Record]:
    """None stands for a class's name. Other text stays if several classes share it, or if it is in a list."""
    shared = Counter(value for each in classes for value in each.values() if isinstance(value, str))

    def stored(key: str, value: Any, name: object) -> Any:
        if key == "id" or not isinstance(value, str | dict):
            return value
        if value == name:
            return None
        return value if isinstance(value, str) and shared[value] > 1 else type(value)()

    return [{key: stored(key, value, each.get(NAME)) for key, value in each.items()} for each in classes]


def _blanked(value: Any, in_list: bool, depth: int = 0) -> Any:
    """The items of a list may be records, so of their numbers only the ids stay."""
    if isinstance(value, dict | list) and (depth == _DEEPEST or len(value) > _LONGEST):
        return type(value)()
    if isinstance(value, dict):
        keys = list(filter(str.isidentifier, value)) if len(value) <= _MOST_KEYS else []
        return {key: _blanked(value[key], in_list and key != "id", depth + 1) for key in keys}
    if isinstance(value, list):
        return [_blanked(item, True, depth + 1) for item in value]
    return type(value)() if isinstance(value, str) or (in_list and value is not None) else value
