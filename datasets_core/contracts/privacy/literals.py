"""All that a contract stores exactly: names, words, numbers and dates. Each kind and rule lists its own."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ...forms.tables import labels
from ..base.ignored import Ignored
from ..base.profile import DatasetProfile
from ..base.splits import Files
from .nested import nested_values
from .stand_ins import shared_words


def literals(profile: DatasetProfile, files: Files | None) -> dict[str, list[object]]:
    """As `Contract.literals` describes them."""
    profiles = [profile, *(files.own.values() if files else ())]
    fields = [name for each in profiles for name in each.spec]
    found: dict[str, list[object]] = defaultdict(list)
    # What belongs to no field, under titles that get brackets.
    titled: dict[str, list[object]] = defaultdict(list, fields=list(fields))
    for each in profiles:
        for name, values in _of_fields(each):
            # A list of classes that names no column is the form's own.
            (found if name in each.entries else titled)[name] += values
    # What is listed once, or is a stand-in, need not be listed again for the form and the layout.
    known = {*fields, *(name for each in profiles for name in _declared_classes(each))}
    titled["form"] = [name for each in profiles for name in _names_in(each.form) if name not in known]
    if files:
        paths = [path for each in files.layout.splits.values() for path in each]
        paths += filter(None, [files.layout.named_file])
        known |= set(paths)
        titled["layout"] = [name for name in _names_in(files.layout) if name not in known]
        titled["files"] = list(paths)
        titled["kept"] = [each.path for each in profile.kept]
    for title, listed in titled.items():
        key = f"[{title}]"
        while key in fields:
            key = f"[{key}]"
        found[key] = listed
    return {name: _distinct(values) for name, values in found.items() if values}


def _of_fields(profile: DatasetProfile) -> Iterator[tuple[str, Iterable[object]]]:
    """What the columns, kinds, form and rules hold, each with the name of its field. A name may come many times."""

    def real_part(name: str, classes: Sequence[str]) -> Sequence[str]:
        return shared_words(classes) if classes and name in profile.renamed_classes else classes

    shown = {name: entry for name, entry in profile.entries.items() if entry.place != "hidden"}
    for name, entry in shown.items():
        if not isinstance(entry.kind, Ignored):
            yield name, [*real_part(name, entry.column.classes or ()), *entry.kind.literals(entry.column)]
    for name, classes in profile.form.literals().items():
        if profile.options.roles.get(name) != "ignore":
            yield name, real_part(name, classes)
    for rule in profile.rules:
        yield from ((name, values) for name, values in rule.literals(profile.kinds).items() if name in shown)


def _declared_classes(profile: DatasetProfile) -> Iterator[str]:
    for classes in (*(column.classes for column in profile.spec.values()), *profile.form.literals().values()):
        yield from classes or ()


def _names_in(description: object) -> Iterator[object]:
    """Every text of a form or a layout, and the numbers and dates that label a frame's columns."""
    for part in nested_values(description):
        if isinstance(part, str) and part:
            yield part
        elif isinstance(part, labels.Values):
            yield from (each for each in part.values if isinstance(each, int | float))
        elif isinstance(part, labels.Times):
            yield from map(str, np.array(part.ticks, f"{'m' if part.durations else 'M'}8[{part.unit}]"))


def _distinct(values: list[object]) -> list[object]:
    """In their order. A colour of a mask is a list, which no set can hold."""
    return list({tuple(each) if isinstance(each, list) else each: each for each in values}.values())
