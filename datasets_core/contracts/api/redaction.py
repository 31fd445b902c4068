"""The last step of a recording, which takes out the names that a contract may not store."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np

from ..base.ignored import Ignored
from ..privacy.class_choice import noted_classes_to_rename
from ..privacy.class_names import note_on, with_stand_ins_for_classes
from ..privacy.file_names import with_stand_ins_for_files
from .storing import from_document, to_document

if TYPE_CHECKING:
    from ...formats.opening import DataFiles
    from ..base.profile import DatasetProfile

_NOTE_ON_FILES = "The names of the files look personal or stand for few rows each, so the twin has stand-ins for them."


def redacted(profile: DatasetProfile, data: DataFiles | None = None) -> DatasetProfile:
    """With stand-ins for personal classes and files, and with only the name and type of each ignored column.

    Splits are compared with each other by their real names, so this comes after all are recorded.

    Args:
        profile: A recording, with its layout and splits if it has any.
        data: The files that it was made from.
    """
    with_their_own = [split for split in profile.splits if split.get("own")]
    own = [from_document(split["own"]) for split in with_their_own]
    profile.renamed_classes += noted_classes_to_rename(profile)
    first, *others = with_stand_ins_for_classes(profile, own)
    ignored = [name for name in first.spec if isinstance(first.kinds[name], Ignored)]
    for each in (first, *others):
        _forget_widths(each)
    first.layout = _without_value_formats(first.layout, ignored)
    for split, other in zip(with_their_own, others, strict=True):
        split["own"] = to_document(other)
    first.notes += note_on(first)
    if data is not None and (layout := with_stand_ins_for_files(first, data)):
        first.layout, first.renamed_files = layout, True
        first.notes.append(_NOTE_ON_FILES)
    return first


def _forget_widths(profile: DatasetProfile) -> None:
    """The width of a text column's type is the length of its longest value."""
    for entry in profile.entries.values():
        if isinstance(entry.kind, Ignored) and entry.column.dtype.kind in "SU":
            width = max(len(str(entry.column.missing or "")), 1)
            entry.column = dataclasses.replace(entry.column, dtype=np.dtype(f"{entry.column.dtype.kind}{width}"))


def _without_value_formats(value: Any, ignored: Collection[str]) -> Any:
    """A layout as plain data, without the ways in which text files write the values of some columns."""
    if isinstance(value, list | tuple):
        return [_without_value_formats(each, ignored) for each in value]
    if not isinstance(value, dict):
        return value
    if value.get("spelling") and value.get("name") in ignored:
        return {"name": value["name"], "spelling": {"type": "words"}}
    if isinstance(times := value.get("times"), dict):
        value = value | {"times": {name: each for name, each in times.items() if name not in ignored}}
    return {key: _without_value_formats(each, ignored) for key, each in value.items()}
