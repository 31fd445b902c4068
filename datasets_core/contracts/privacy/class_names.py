"""Putting stand-ins for declared classes into a contract, and the real names back for a check."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict, replace

from ...formats.layouts.names import NO_FOLDER
from ...forms.tables import labels
from ...forms.tables.dtypes import Category as CategoryDtype
from ...schema.spec import Spec
from ..base.findings import Finding, some
from ..base.ignored import Ignored
from ..base.kind import Scalar
from .class_choice import noted_classes
from .file_names import with_folders_renamed
from .nested import nested_values
from .stand_ins import stand_ins

if TYPE_CHECKING:
    from ..base.field import Field
    from ..base.profile import DatasetProfile

#: For each list of classes, as a set: the stand-in of each of its names.
Renamings = dict[frozenset[str], dict[str, str]]

# What forms and layouts hold under these keys are fields and files, even if some classes are called the same.
_NO_CLASSES = ("keys", "labels", "columns", "splits", "indexed")


def with_stand_ins_for_classes(first: DatasetProfile, others: Sequence[DatasetProfile]) -> list[DatasetProfile]:
    """The profiles of a dataset's splits with their `renamed_classes` renamed. A class has one stand-in in all."""
    profiles = [first, *others]
    renamings: Renamings = {}
    layout, renamed = first.layout, []
    for key in dict.fromkeys(key for each in profiles for key in each.renamed_classes):
        lists = [classes for each in profiles for classes in _class_lists(each, key)]
        folders = (first.layout or {}).get("classes", {}).values() if key == first.spec.label else ()
        names = list(dict.fromkeys(chain(*lists, *folders)))
        if all(list(classes) == sorted(classes) for classes in lists):
            # Loaders number class folders by the alphabet, so each split's stand-ins must be in that order too.
            names.sort()
        # The first split decides. A small test split has few rows of classes that are well filled.
        public = set() if key in first.renamed_classes else set(chain(*_class_lists(first, key)))
        # NO_FOLDER names nobody, and tells the twin which samples lie in no folder.
        private = [name for name in names if name not in public and name != NO_FOLDER]
        if not private:
            continue
        renamed.append(key)
        # Columns with the same classes share their stand-ins.
        renaming = renamings.get(frozenset(names)) or _renaming(first, key, private)
        renamings |= {frozenset(classes): renaming for classes in lists}
        if folders:
            layout = with_folders_renamed(layout, renaming)
    made = [_renamed_profile(each, renamings) for each in profiles]
    for profile in made:
        profile.renamed_classes = sorted(key for key in renamed if _class_lists(profile, key))
    made[0].layout = _with_lists_renamed(layout, renamings)
    return made


def with_real_classes(profile: DatasetProfile, found: Spec) -> tuple[DatasetProfile, list[str]]:
    """The profile with the classes that the data declares in place of their stand-ins, paired by position.

    Also returns the columns that declare another number of classes, which cannot be paired.
    """
    paired, unpaired = {}, []
    for name in profile.renamed_classes:
        recorded, real = (spec[name].classes if name in spec else None for spec in (profile.spec, found))
        if not recorded or not real or set(real) <= set(recorded):
            continue
        if len(real) == len(recorded):
            paired[name] = real
        else:
            unpaired.append(name)
    return _with_classes(profile, paired) if paired else profile, unpaired


def too_many_classes(profile: DatasetProfile, unpaired: Sequence[Field]) -> Iterator[Finding]:
    """A finding if the label cannot be paired and has more classes than were recorded: a model would lack outputs."""
    for field in unpaired:
        recorded = len(profile.spec[field.name].classes or ())
        if field.name == profile.label and field.single and field.distinct > recorded:
            yield Finding("class_count", field.name, {"found": field.distinct, "recorded": recorded})


def note_on(profile: DatasetProfile) -> list[str]:
    """What recording says of the classes that it did not store."""
    keys = [key for key in profile.renamed_classes if not isinstance(profile.kinds.get(key), Ignored)]
    if not keys:
        return []
    return [
        f"The classes of {some(keys)} look personal or are mostly rare, so the twin has stand-ins for them. "
        "To keep them, name their column in text_values=[...]."
    ]


def _class_lists(profile: DatasetProfile, key: str) -> list[tuple[str, ...]]:
    """The lists of classes that the column, the form and the layout declare under a key."""
    of_column = profile.spec[key].classes if key in profile.spec else None
    of_layout = [classes for name, classes in noted_classes(profile.layout) if name == key]
    return [each for each in (of_column, profile.form.literals().get(key), *of_layout) if each]


def _renaming(profile: DatasetProfile, key: str, names: list[str]) -> dict[str, str]:
    """The stand-in of each of `names`."""
    dtypes = (each for each in nested_values(profile.form) if isinstance(each, CategoryDtype))
    sequences = (_counting_up(dtype.categories) for dtype in dtypes if list(dtype.names) == names)
    if sequence := next(filter(None, sequences), None):
        made = list(map(str, sequence.index()))
    elif isinstance(profile.kinds.get(key), Ignored):
        made = [f"class_{number:0{len(str(len(names)))}}" for number in range(len(names))]
    else:
        made = stand_ins(names, profile.options.min_class_rows)
    return dict(zip(names, made, strict=True))


def _counting_up(real: Any, start: int = 0) -> Any:
    """Categories that are numbers, times or intervals, as ones of the same type that count up. None for text."""
    numbers = range(start, start + len(real))
    if isinstance(real, labels.Times):
        ticks_per_day = int(np.timedelta64(1, "D") // np.timedelta64(1, real.unit))
        return replace(real, ticks=tuple(number * ticks_per_day for number in numbers))
    if isinstance(real, labels.Intervals):
        return replace(real, left=_counting_up(real.left), right=_counting_up(real.right, 1))
    if not isinstance(real, labels.Values) or real.dtype in (None, "object", "string"):
        return None
    if real.dtype == "date":
        return replace(real, values=tuple(str(np.datetime64(number, "D")) for number in numbers))
    return real if real.dtype in ("bool", "boolean") else replace(real, values=tuple(numbers))


def _renamed_profile(profile: DatasetProfile, renamings: Renamings) -> DatasetProfile:
    # Notes and warnings quote classes. A class that is called like a field stays, since the field is stored anyway.
    quoted = {old: new for each in renamings.values() for old, new in each.items() if old not in profile.entries}

    def redacted(sentence: str) -> str:
        for old, new in quoted.items():
            sentence = sentence.replace(repr(old), repr(new))
        return sentence

    classes = {
        name: _with_lists_renamed(entry.column.classes, renamings)
        for name, entry in profile.entries.items()
        if entry.column.classes and frozenset(entry.column.classes) in renamings
    }
    return dataclasses.replace(
        _with_classes(profile, classes),
        form=_with_lists_renamed(profile.form, renamings),
        notes=list(map(redacted, profile.notes)),
        warnings=list(map(redacted, profile.warnings)),
    )


def _with_classes(profile: DatasetProfile, classes: Mapping[str, tuple[str, ...]]) -> DatasetProfile:
    entries = dict(profile.entries)
    for name, names in classes.items():
        entry = entries[name]
        kind = entry.kind.with_classes(names) if isinstance(entry.kind, Scalar) else entry.kind
        entries[name] = dataclasses.replace(entry, column=dataclasses.replace(entry.column, classes=names), kind=kind)
    return dataclasses.replace(profile, entries=entries, kinds={name: each.kind for name, each in entries.items()})


def _with_lists_renamed(value: Any, renamings: Renamings) -> Any:
    """A form, a layout or a part of one, with every list of classes renamed, be it of names or of (name, number)."""
    if isinstance(value, CategoryDtype):
        if (renaming := renamings.get(frozenset(value.names))) is None:
            return value
        names = tuple(renaming.get(name, name) for name in value.names)
        dtype: Any = getattr(value.categories, "dtype", None)
        return replace(value, categories=_counting_up(value.categories) or labels.Values(names, dtype))
    if isinstance(value, Struct):
        return replace(value, **_with_lists_renamed(asdict(value), renamings))
    if isinstance(value, dict):
        if all(isinstance(each, int) for each in value.values()):
            # The number of each class, under its name.
            return dict(_with_lists_renamed(list(value.items()), renamings))
        # A feature of Hugging Face stands under the name of its column, which may well be "labels".
        skipped = [key for key in _NO_CLASSES if not any(noted_classes(value.get(key), key))]
        return {key: each if key in skipped else _with_lists_renamed(each, renamings) for key, each in value.items()}
    if not isinstance(value, list | tuple):
        return value
    names = tuple(each[0] if _is_a_numbered_name(each) else each for each in value)
    if all(isinstance(name, str) for name in names) and (renaming := renamings.get(frozenset(names))):
        pairs = zip(value, (renaming.get(name, name) for name in names), strict=True)
        return type(value)(new if isinstance(old, str) else (new, old[1]) for old, new in pairs)
    return type(value)(_with_lists_renamed(each, renamings) for each in value)


def _is_a_numbered_name(value: object) -> bool:
    return isinstance(value, list | tuple) and len(value) == 2 and isinstance(value[1], int | list | tuple)
