"""How the records of a list lie in flat columns: one axis for the list, and a second, padded one for a list in it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from ...schema import blocks
from ...schema.blocks import Array
from ...schema.spec import Column
from ..base.field import Field
from ..base.table import Table
from ..text.ragged import Ragged


class InnerList(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A list within each record of another. These are columns of the outer list."""

    #: It has none if all inner lists are equally long.
    lengths: str | None = None
    #: Those that are false for a record without the inner list.
    present: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        return [*filter(None, [self.lengths]), *self.present]

    def lengths_in(self, table: Table, widths: Array) -> Array:
        """For each outer record, the length of its list, which is at most its entry of `widths`."""
        lengths = widths
        if self.lengths:
            stated = read_items(table.field(self.lengths)).values
            lengths = np.where(stated.missing, 0, stated.values).clip(0, widths).astype(np.int64)
        for name in self.present:
            lengths = np.where(read_items(table.field(name)).values.values == 0, 0, lengths)
        return lengths


class ListItems(NamedTuple):
    """The values in one column's lists, end to end."""

    values: Field
    #: The length of each list. Its items mean nothing.
    lists: Ragged
    #: The row of each list, shape (lists,).
    list_rows: Array

    @property
    def rows(self) -> Array:
        """The row of each item."""
        rows: Array = self.list_rows[self.lists.rows]
        return rows


def read_items(field: Field) -> ListItems:
    """For a column with one axis."""
    cells = Ragged.of(field.values)
    return _items(field, cells.items, cells.lengths, np.arange(len(field)))


def read_inner_items(field: Field, inner: InnerList, table: Table) -> ListItems:
    """For a column with two axes, without its padding."""
    list_rows = np.arange(len(field)).repeat(field.shapes[:, 0])
    padded = Ragged.zeros(field.shapes[list_rows, 1])
    lengths = inner.lengths_in(table, padded.lengths)
    cells = Ragged.of(blocks.ragged([row.ravel() for row in field.values])).items
    return _items(field, cells[padded.positions < lengths[padded.rows]], lengths, list_rows)


def _items(field: Field, values: Array, lengths: Array, list_rows: Array) -> ListItems:
    column = item_column(field.column)
    entities = list_rows if field.entities is None else field.entities[list_rows]
    items = Field.of(field.name, column, values if len(values) else np.empty(0, column.dtype))
    items.entities = entities.repeat(lengths)
    return ListItems(items, Ragged(np.zeros(len(values), np.int64), lengths, entities), list_rows)


def item_column(column: Column) -> Column:
    return Column((), column.dtype, column.classes, missing=column.missing)


def as_rows(lists: list[Array], column: Column) -> Array:
    """The `Field.values` of a column, from an array for each row."""
    return blocks.ragged(lists) if column.variable else np.array(lists)


def stacked(inner_lists: list[Array], column: Column) -> Array:
    """One row's inner lists as a matrix, padded with zeros or empty texts."""
    width = column.shape[1] if isinstance(column.shape[1], int) else max(map(len, inner_lists), default=0)
    matrix = np.zeros((len(inner_lists), width), np.result_type(column.dtype, *{each.dtype for each in inner_lists}))
    for row, values in zip(matrix, inner_lists, strict=True):
        row[: len(values)] = values
    return matrix


def have_equal_lengths(fields: list[Field]) -> Array:
    """The rows in which the columns agree in the length of each axis that they have, shape (rows,)."""
    deepest = max(fields, key=lambda each: len(each.column.shape)).shapes
    agree = [(each.shapes == deepest[:, : len(each.column.shape)]).all(axis=1) for each in fields]
    equal: Array = np.all(agree, axis=0)
    return equal
