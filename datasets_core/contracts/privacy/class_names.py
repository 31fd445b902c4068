"""Putting stand-ins for declared classes into a contract, and the real names back for a check."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict, replace

from ...forms.tables import labels
from ...forms.tables.dtypes import Category as CategoryDtype
from ...schema.spec import Spec
from ..base.findings import Finding, some
from ..base.ignored import Ignored
from ..tabular.kinds.category import Category
from .class_choice import noted_classes
from .file_names import with_folders_renamed
from .stand_ins import stand_ins

if TYPE_CHECKING:
    from ..base.field import Field
    from ..base.profile import DatasetProfile

#: For each list of classes, as a set: what stands for each of its names.
Renamings = dict[frozenset[str], dict[str, str]]

# What forms and layouts hold under these keys are fields and files, even if some classes are called the same.
_NO_CLASSES = ("keys", "labels", "columns", "splits", "indexed")
_TICKS_OF_A_DAY = {"s": 86_400, "ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}


def with_stand_ins_for_classes(first: DatasetProfile, others: Sequence[DatasetProfile]) -> list[DatasetProfile]:
    """The profiles of a dataset's splits, in all of which one class has one stand-in."""
    profiles = [first, *others]
    renamings: Renamings = {}
    layout, renamed = first.layout, set()
    for key in dict.fromkeys(key for each in profiles for key in each.renamed_classes):
        lists = [classes for each in profiles for classes in _lists_of(each, key)]
        folders = _class_folders(first) if key == first.spec.label else []
        names = list(dict.fromkeys(name for classes in [*lists, *folders] for name in classes))
        if all(list(classes) == sorted(classes) for classes in lists):
            # Loaders number class folders by the alphabet, so each split's stand-ins must be in that order too.
            names.sort()
        # The first split decides. A small test split has few rows of classes that are well filled.
        public = set() if key in first.renamed_classes else {name for each in _lists_of(first, key) for name in each}
        if not (private := [name for name in names if name not in public]):
            continue
        renamed.add(key)
        earlier = renamings.get(frozenset(names))
        renaming = earlier or dict(zip(private, _stand_ins_for(first, key, private), strict=True))
        renamings |= dict.fromkeys(map(frozenset, lists), renaming)
        if folders and layout:
            layout = with_folders_renamed(layout, renaming)
    made = [_renamed(each, renamings) for each in profiles]
    for profile in made:
        profile.renamed_classes = sorted(key for key in renamed if _lists_of(profile, key))
    made[0].layout = _in_parts(layout, renamings)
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
    """All that can be said of classes that cannot be paired: a model of the label would lack outputs for some."""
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


def _lists_of(profile: DatasetProfile, key: str) -> list[tuple[str, ...]]:
    column = profile.spec.get(key)
    noted = (classes for name, classes in noted_classes(profile.layout) if name == key)
    lists = column.classes if column else None, profile.form.literals().get(key), *noted
    return [each for each in lists if each]


def _class_folders(profile: DatasetProfile) -> list[Sequence[str]]:
    return list((profile.layout or {}).get("classes", {}).values())


def _stand_ins_for(profile: DatasetProfile, key: str, names: list[str]) -> list[str]:
    for dtype in _category_dtypes(profile.form):
        if list(dtype.names) == names and (counted := _counted(dtype.categories)):
            return list(map(str, counted.index()))
    if isinstance(profile.kinds.get(key), Ignored):
        return [f"class_{number:0{len(str(len(names)))}}" for number in range(len(names))]
    return stand_ins(names, profile.options.min_class_rows)


def _category_dtypes(value: object) -> Iterator[CategoryDtype]:
    if isinstance(value, CategoryDtype):
        yield value
    elif isinstance(value, Struct | tuple):
        for each in asdict(value).values() if isinstance(value, Struct) else value:
            yield from _category_dtypes(each)


def _counted(real: Any, start: int = 0) -> Any:
    """Categories that are numbers, times or intervals, as ones of the same type that count up. None for text."""
    numbers = range(start, start + len(real))
    if isinstance(real, labels.Times):
        return replace(real, ticks=tuple(number * _TICKS_OF_A_DAY[real.unit] for number in numbers))
    if isinstance(real, labels.Intervals):
        return replace(real, left=_counted(real.left), right=_counted(real.right, 1))
    if not isinstance(real, labels.Values):
        return None
    if real.dtype == "date":
        return replace(real, values=tuple(str(np.datetime64(number, "D")) for number in numbers))
    if real.dtype in ("bool", "boolean"):
        return real
    return None if real.dtype in (None, "object", "string") else replace(real, values=tuple(numbers))


def _renamed(profile: DatasetProfile, renamings: Renamings) -> DatasetProfile:
    sentences = {key: getattr(profile, key) for key in ("notes", "warnings")}
    quoted = {repr(name): repr(new) for renaming in renamings.values() for name, new in renaming.items()}
    for name in profile.entries:
        quoted.pop(repr(name), None)
    for name, new in quoted.items():
        sentences = {key: [each.replace(name, new) for each in said] for key, said in sentences.items()}
    declared = {name: each.column.classes for name, each in profile.entries.items() if each.column.classes}
    classes = {name: _in_parts(each, renamings) for name, each in declared.items() if frozenset(each) in renamings}
    form = _in_parts(profile.form, renamings)
    return dataclasses.replace(_with_classes(profile, classes), form=form, **sentences)


def _with_classes(profile: DatasetProfile, classes: Mapping[str, tuple[str, ...]]) -> DatasetProfile:
    entries = dict(profile.entries)
    for name, names in classes.items():
        entry, kind = entries[name], entries[name].kind
        if isinstance(kind, Category) and kind.classes:
            kind = replace(kind, classes=list(names))
        entries[name] = dataclasses.replace(entry, column=dataclasses.replace(entry.column, classes=names), kind=kind)
    return dataclasses.replace(profile, entries=entries, kinds={name: each.kind for name, each in entries.items()})


def _in_parts(value: Any, renamings: Renamings) -> Any:
    """A form, a layout or a part of one, with every list of classes renamed, be it of names or of numbered names."""
    if isinstance(value, CategoryDtype):
        if (renaming := renamings.get(frozenset(value.names))) is None:
            return value
        names = tuple(renaming.get(name, name) for name in value.names)
        dtype: Any = getattr(value.categories, "dtype", None)
        return replace(value, categories=_counted(value.categories) or labels.Values(names, dtype))
    if isinstance(value, Struct):
        return replace(value, **_in_parts(asdict(value), renamings))
    if isinstance(value, dict):
        if all(isinstance(each, int) for each in value.values()):
            return dict(_in_parts(list(value.items()), renamings))
        return {key: each if key in _NO_CLASSES else _in_parts(each, renamings) for key, each in value.items()}
    if not isinstance(value, list | tuple):
        return value
    names = tuple(each[0] if _is_a_numbered_name(each) else each for each in value)
    if all(isinstance(name, str) for name in names) and (renaming := renamings.get(frozenset(names))):
        new = [renaming.get(name, name) for name in names]
        return type(value)(n if isinstance(old, str) else (n, old[1]) for old, n in zip(value, new, strict=True))
    return type(value)(_in_parts(each, renamings) for each in value)


def _is_a_numbered_name(value: object) -> bool:
    return isinstance(value, list | tuple) and len(value) == 2 and isinstance(value[1], int | list | tuple)
