"""`Derived`: a field that is taken out of a record on the way to a row, and made anew on the way back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, ClassVar, TypeGuard

import msgspec

from ...codecs.record_codec import Record

#: The keys that lead to a field.
Keys = tuple[str, ...]


@dataclass
class Facts:
    """What the fields of one sample's records follow from."""

    #: By the name of each part that is a file: its path, and such measures as "width".
    paths: Mapping[str, str]
    measures: Mapping[str, Mapping[str, float]]
    #: Its `Key.name`.
    name: str = ""
    #: The last number in its name, and the number and name of the class that its name tells.
    number: int | None = None
    label: tuple[int, str] | None = None
    #: Whether the samples of its split lie at mixed depths.
    has_any_depth: bool = field(default=False, kw_only=True)


@dataclass
class Writing(Facts):
    """The same of a sample that is being written."""

    root: str = ""
    id: int = 0
    serials: Iterator[int] = field(default_factory=count)
    #: The quirks that the part's next record which can have them is to get.
    due: set[str] = field(default_factory=set)
    #: Those of the objects that have been written.
    classes: set[str] = field(default_factory=set)

    def takes(self, quirk: str) -> bool:
        is_due = quirk in self.due
        self.due.discard(quirk)
        return is_due


class Derived(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, tag_field="is"):
    #: The keys that lead from a record to the dicts that have the field. A list on the way stands for its items.
    within: Keys
    key: str
    #: Whether `traits_of` needs it: for its own traits, or to make the field that has them.
    has_traits: ClassVar[bool] = False

    def strip(self, holder: Record) -> None:
        holder.pop(self.key, None)

    def restore(self, holder: Record, sample: Writing) -> None:
        raise NotImplementedError

    def traits(self, holder: Record) -> Iterable[str]:
        """What is special about a field that has not been stripped yet, such as its class or a fault."""
        return ()


def holders(value: Any, within: Sequence[str]) -> Iterator[Record]:
    if isinstance(value, list):
        for item in value:
            yield from holders(item, within)
    elif isinstance(value, dict):
        yield from holders(value.get(within[0]), within[1:]) if within else [value]


def places_in(records: Sequence[Record], within: Keys = ()) -> Iterator[tuple[Keys, list[Record]]]:
    """Each place at which records have dicts, with those dicts. The outer ones come first."""
    if found := list(holders(list(records), within)):
        yield within, found
        for key in dict.fromkeys(key for each in found for key in each if isinstance(each[key], dict | list)):
            yield from places_in(records, (*within, key))


def has_values(record: Record) -> bool:
    """Whether it holds more than empty dicts."""
    return any(has_values(value) if isinstance(value, dict) else True for value in record.values())


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def stripped(record: Record, fields: Sequence[Derived]) -> Record:
    """The record itself, changed."""
    for each in fields:
        for holder in holders(record, each.within):
            each.strip(holder)
    return record


def traits_of(records: list[Record], fields: Sequence[Derived]) -> set[str]:
    """What is special about one sample's records. They are stripped of the fields on the way."""
    traits: set[str] = set()
    for each in fields:
        for holder in holders(records, each.within) if each.within else records:
            traits.update(each.traits(holder))
            each.strip(holder)
    return traits


def restored(record: Record, fields: Sequence[Derived], sample: Writing) -> Record:
    for each in reversed(fields):
        for holder in holders(record, each.within):
            each.restore(holder, sample)
    return record
