"""`Classes`: a field that holds a class. A row has its number, and the column declares the names."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Annotated, ClassVar

import msgspec

from ....errors import ArgumentError
from ...codecs.record_codec import Record
from .derived import Derived, Writing

CLASS_WORDS = re.compile(r"(^|_)(label|class|cls|category)(_?(id|name|index))?$", re.IGNORECASE)
#: The key under which an object or an entry in a list of classes has the name.
NAME = "name"
UNKNOWN_CLASS = "unknown class"
#: Before a class's value among the traits of a sample.
CLASS = "class "


class Classes(Derived, frozen=True, tag="classes", dict=True):
    has_traits: ClassVar[bool] = True

    names: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    #: What the files have for each class. None where that is its name.
    ids: tuple[int | str, ...] | None = None
    #: Where the names stand: a file of its own, or a list in the document that has the records.
    file: str | None = None
    section: str | None = None

    def __post_init__(self) -> None:
        if self.ids is not None and len(self.ids) != len(self.names):
            raise ArgumentError("Each class needs one id.")

    @property
    def column(self) -> str:
        """The key in a row, where the value is no id."""
        return self.key if self.ids is None else self.key.removesuffix("_id")

    @cached_property
    def _numbers(self) -> dict[object, int]:
        return {value: number for number, value in enumerate(self.ids or self.names)}

    def traits(self, holder: Record) -> Iterable[str]:
        value = holder.get(self.key)
        is_known = isinstance(value, int | str) and value in self._numbers
        return () if value is None else [f"{CLASS}{value}", *([] if is_known else [UNKNOWN_CLASS])]

    def strip(self, holder: Record) -> None:
        value = holder.pop(self.key, None)
        holder[self.column] = self._numbers.get(value, -1) if isinstance(value, int | str) else -1

    def restore(self, holder: Record, sample: Writing) -> None:
        number, values = holder.pop(self.column, None), self.ids or self.names
        is_known = isinstance(number, int) and 0 <= number < len(values)
        if sample.takes(UNKNOWN_CLASS):
            holder[self.key] = max((each for each in values if isinstance(each, int)), default=len(values)) + 1
        else:
            holder[self.key] = values[number if is_known else 0]
            sample.classes.add(self.names[number if is_known else 0])


class Presence(Derived, frozen=True, tag="presence"):
    """Whether the sample has an object of one class, as VOC's `dog_train.txt` says with 1 or -1."""

    name: str
    yes: int
    no: int

    def restore(self, holder: Record, sample: Writing) -> None:
        holder[self.key] = self.yes if self.name in sample.classes else self.no


def extended(known: Sequence[str], found: Sequence[str]) -> tuple[str, ...]:
    """The `known` classes with their numbers, and then the new ones. Known ones that are stand-ins match none."""
    return tuple(found if found and set(known).isdisjoint(found) else dict.fromkeys([*known, *found]))
