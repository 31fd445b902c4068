"""All that a contract stores exactly: names, words, numbers and dates."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Literal, get_origin

import msgspec
import numpy as np

from ...forms.tables import labels
from ...forms.tables.dtypes import Category as CategoryDtype
from ..annotations.attribute import BoxAttribute
from ..annotations.kinds.boxes import Boxes
from ..annotations.kinds.per_box import PerBox
from ..base.ignored import Ignored
from ..series.rules.calendar import Calendar, Cycle
from ..series.rules.clock import Clock
from ..signal.kinds.signal import Signal
from ..stats.knots import Knots
from ..tabular.kinds.identifier import Identifier
from ..tabular.kinds.number import Number
from ..tabular.kinds.sequence import Sequence as SequenceKind
from ..tabular.kinds.tensor import Tensor
from ..tabular.kinds.time import Time
from ..tabular.rules.decides import Decides
from ..tabular.rules.missing_follows import MissingFollows
from ..text.kinds.per_token import PerToken
from ..text.kinds.tokens import Tokens
from ..text.rules.token_labels import TokenLabels
from .stand_ins import shared_words

if TYPE_CHECKING:
    from ..base.kind import Kind
    from ..base.profile import DatasetProfile, Entry
    from ..base.rule import Rule
    from ..base.splits import Files

_Found = dict[str, list[object]]


def literals(held: DatasetProfile, files: Files | None) -> _Found:
    """As `Contract.literals` describes them."""
    found: _Found = defaultdict(list)
    others: _Found = {"fields": list(held.spec)}
    profiles = [held, *(files.own.values() if files else ())]
    for profile in profiles:
        others["fields"] += profile.spec
        for name, values in _of_columns(profile):
            # A list of classes that names no column is the form's own.
            (found[name] if name in profile.entries else others.setdefault(name, [])).extend(values)
    # What is listed once, or is a stand-in, need not be listed again for the form and the layout.
    known = {*others["fields"], *(name for each in profiles for name in _declared_classes(each))}
    others["form"] = [each for one in profiles for each in _names_in(one.form) if each not in known]
    if files:
        paths = [path for each in files.layout.splits.values() for path in each]
        paths += filter(None, [files.layout.named_file])
        known |= set(paths)
        others["layout"] = [each for each in _names_in(files.layout) if each not in known]
        others["files"] = list(paths)
    for title, values in others.items():
        key = f"[{title}]"
        while key in others["fields"]:
            key = f"[{key}]"
        found[key] = values
    return {name: _distinct(values) for name, values in found.items() if values}


def _of_columns(profile: DatasetProfile) -> Iterator[tuple[str, Iterable[object]]]:
    def real(name: str, classes: Sequence[str]) -> Sequence[str]:
        return shared_words(classes) if classes and name in profile.renamed_classes else classes

    for name, entry in profile.entries.items():
        if entry.place != "hidden" and not isinstance(entry.kind, Ignored):
            yield name, [*real(name, entry.column.classes or ()), *entry.kind.literals(), *_exact_values(entry)]
    for name, classes in profile.form.literals().items():
        if profile.options.roles.get(name) != "ignore":
            yield name, real(name, classes)
    for rule in profile.rules:
        for name, values in _of_rule(rule, profile):
            if name in profile.entries and profile.entries[name].place != "hidden":
                yield name, values


def _declared_classes(profile: DatasetProfile) -> Iterator[str]:
    for classes in (*(column.classes for column in profile.spec.values()), *profile.form.literals().values()):
        yield from classes or ()


def _exact_values(entry: Entry) -> Iterator[object]:
    """The numbers and dates of the data that a kind holds beside its `literals`."""
    kind = entry.kind
    if isinstance(kind, Time):
        yield from _decoded(kind, _frequent(kind.knots))
    elif isinstance(kind, Identifier) and not kind.pattern:
        yield kind.start
    elif isinstance(kind, Tokens):
        frame = kind.frame
        yield from (each for each in (frame.padding, *frame.start, *frame.separator, *frame.end) if each is not None)
    elif isinstance(kind, PerToken) and kind.ignored is not None:
        yield kind.ignored
    elif isinstance(kind, Signal | SequenceKind | Tensor) and entry.column.dtype.kind in "biuf":
        yield from (value for each in _parts(kind) if isinstance(each, Knots) for value in _frequent(each))
    elif isinstance(kind, Boxes | PerBox):
        for attribute in (each for each in _parts(kind) if isinstance(each, BoxAttribute) and each.real):
            yield from attribute.values
            if attribute.knots and attribute.follows == "nothing" and not attribute.values:
                yield from _frequent(attribute.knots)
    if isinstance(kind, PerBox):
        yield from (each for each in kind.padding if each is not None)


def _of_rule(rule: Rule, profile: DatasetProfile) -> Iterator[tuple[str, Iterable[object]]]:
    kinds = profile.kinds
    if isinstance(rule, Decides):
        yield rule.decided, _decoded(kinds[rule.decided], rule.answers)
    elif isinstance(rule, Calendar | Cycle):
        yield rule.column, _decoded(kinds[rule.column], rule.codes)
    elif isinstance(rule, MissingFollows):
        yield rule.leader, _decoded(kinds[rule.leader], [end for ends in (*rule.always, *rule.never) for end in ends])
    elif isinstance(rule, TokenLabels) and rule.ignored is not None:
        yield rule.labels, [rule.ignored]
    elif isinstance(rule, Clock):
        start, kind = float(rule.ticks.amounts(np.array([rule.ticks.start]))[0]), kinds[rule.column]
        yield rule.column, [kind.spelt(start) if isinstance(kind, Time) else start]


def _decoded(kind: Kind, codes: Iterable[float | None]) -> list[object]:
    """The numbers or dates that codes stand for. A category's values are all listed anyway."""
    if not isinstance(kind, Number | Time):
        return []
    amounts = kind.amounts_at(np.array([code for code in codes if code is not None], np.float64)).tolist()
    if isinstance(kind, Time):
        return list(map(kind.spelt, amounts))
    return [int(amount) if kind.decimals == 0 else amount for amount in amounts]


def _frequent(knots: Knots) -> list[float]:
    """The values on which rows lie. The other knots are round numbers between rows."""
    return [value for value, share in zip(knots.values, knots.on, strict=True) if share]


def _parts(value: object) -> Iterator[object]:
    """A struct and all that it holds, but for the fields that can only be one of a few fixed words."""
    yield value
    inside: Iterable[object] = ()
    if isinstance(value, msgspec.Struct) and not isinstance(value, CategoryDtype | Knots):
        inside = (getattr(value, name) for name in _free_fields(type(value)))
    elif isinstance(value, dict):
        inside = (*value, *value.values())
    elif isinstance(value, list | tuple):
        inside = value
    for each in inside:
        yield from _parts(each)


@cache
def _free_fields(struct: type[msgspec.Struct]) -> list[str]:
    return [field.name for field in msgspec.structs.fields(struct) if get_origin(field.type) is not Literal]


def _names_in(struct: msgspec.Struct) -> Iterator[object]:
    """Every text of a form or a layout, and the numbers and dates that label a frame's columns."""
    for part in _parts(struct):
        if isinstance(part, str) and part:
            yield part
        elif isinstance(part, labels.Values):
            yield from (each for each in part.values if isinstance(each, int | float))
        elif isinstance(part, labels.Times):
            yield from map(str, np.array(part.ticks, f"{'m' if part.durations else 'M'}8[{part.unit}]"))


def _distinct(values: list[object]) -> list[object]:
    """In their order. A colour of a mask is a list, which no set can hold."""
    return list({tuple(each) if isinstance(each, list) else each: each for each in values}.values())
