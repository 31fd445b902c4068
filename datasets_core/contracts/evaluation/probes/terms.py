"""`Term`: what a fact can speak of. It is a column, or something read off one, such as its last item."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from ....schema import blocks
from ....schema.blocks import Array
from ....schema.missing import missing_in
from ...base.field import Field
from ...base.strings import as_strings

#: A "code" is only equal to another or not. A "length" is that of a text or a list.
Sort = Literal["number", "time", "duration", "text", "code", "length", "list", "emptiness"]

_SORTS: dict[str, Sort] = {
    **dict.fromkeys("iuf", "number"),
    **dict.fromkeys("SU", "text"),
    "M": "time",
    "m": "duration",
    "b": "code",
}
# Longer lists of numbers are signals or encoded files.
_LONGEST_LIST = 2048


class Values(NamedTuple):
    values: Array
    #: Where `values` means something. An empty text is not present.
    present: Array


class Term(NamedTuple):
    column: str
    sort: Sort
    read: Callable[[Field], Values]
    #: What a sentence says before the column's name.
    prefix: str = ""
    #: Whether it has a value for each item of a list, and not for each row.
    per_item: bool = False

    def __str__(self) -> str:
        return f"{self.prefix}{self.column!r}"

    @property
    def is_column(self) -> bool:
        """Whether it is the column's own values or items."""
        return self.read in (_single, _items)


def terms_of(field: Field, *, opaque: bool) -> Iterator[Term]:
    """The terms of a column. Text that is `opaque` is taken for codes."""
    name, sort = field.name, _SORTS.get(field.column.dtype.kind)
    if sort is None:
        return
    if field.column.classes or opaque:
        sort = "code"
    if field.single:
        yield Term(name, sort, _single)
        if sort == "text":
            yield Term(name, "length", _characters, "the length of ")
    elif _is_list(field):
        yield Term(name, "list", _lists)
        if field.column.variable:
            yield Term(name, "length", _length, "the length of ")
        # The positions of a vector of numbers are features, which need have nothing in common.
        if field.column.variable or field.is_text or "." in name:
            yield Term(name, sort, _items, "an item of ", per_item=True)
        if field.is_text:
            yield Term(name, "emptiness", _emptiness, "an item of ", per_item=True)
        if sort == "text":
            yield Term(name, sort, first_item, "the first item of ")
            yield Term(name, sort, last_item, "the last item of ")


def lengths_of(field: Field) -> Array:
    """The number of items in each row, shape (rows,)."""
    lengths: Array = field.shapes.prod(axis=1)
    return lengths


def first_item(field: Field) -> Values:
    return _item_at(field, 0)


def last_item(field: Field) -> Values:
    return _item_at(field, -1)


def _is_list(field: Field) -> bool:
    if field.is_text:
        return True
    is_bytes = field.column.dtype == np.uint8 and field.column.variable
    return len(field.column.shape) == 1 and not is_bytes and lengths_of(field).mean() <= _LONGEST_LIST


def _plain(values: Array, missing: Array) -> Values:
    if values.dtype.kind in "SUO":
        texts = values if values.dtype == object else as_strings(values)
        return Values(texts, ~missing & (texts != ""))
    return Values(values, ~missing & np.isfinite(values))


def _single(field: Field) -> Values:
    return _plain(field.values, field.missing)


def _characters(field: Field) -> Values:
    return Values(np.array([len(text or "") for text in field.values]), ~field.missing)


def _lists(field: Field) -> Values:
    return Values(blocks.ragged([row.ravel() for row in field.values]), lengths_of(field) > 0)


def _length(field: Field) -> Values:
    return Values(field.shapes[:, 0], np.ones(len(field), bool))


def _items(field: Field) -> Values:
    items = np.concatenate([row.ravel() for row in field.values])
    return _plain(items, missing_in(items, field.column.missing))


def _emptiness(field: Field) -> Values:
    present = _items(field).present
    return Values(~present, np.ones(len(present), bool))


def _item_at(field: Field, place: int) -> Values:
    blank = np.zeros((), field.column.dtype)
    items = np.array([row.flat[place] if row.size else blank for row in field.values])
    return _plain(items, (lengths_of(field) == 0) | missing_in(items, field.column.missing))
