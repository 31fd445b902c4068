"""Walking through a form or a layout, which may hold names at any depth."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Literal, get_origin

import msgspec

from ...forms.tables.dtypes import Category as CategoryDtype


def nested_values(value: object) -> Iterator[object]:
    """A value and all that it holds, depth first, but for the fields that can only be one of a few fixed words.

    A categorical dtype is not entered: its categories are a column's classes, and are dealt with as such.
    """
    yield value
    inside: Iterable[object] = ()
    if isinstance(value, msgspec.Struct) and not isinstance(value, CategoryDtype):
        inside = (getattr(value, name) for name in _free_fields(type(value)))
    elif isinstance(value, dict):
        inside = (*value, *value.values())
    elif isinstance(value, list | tuple):
        inside = value
    for each in inside:
        yield from nested_values(each)


@cache
def _free_fields(struct: type[msgspec.Struct]) -> list[str]:
    return [field.name for field in msgspec.structs.fields(struct) if get_origin(field.type) is not Literal]
