"""One field of a list of records, such as the content of a conversation's turns. Its values follow each one's role."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
from msgspec import Meta

from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.field import Field
from ...base.kind import Key, Kind, Task, axis_lengths, kinds
from ...base.violations import Violation
from ...text import features
from ...text.encoding import text_width
from ...text.kinds.text import Text
from ...text.kinds.texts import Texts
from ...text.tokenization import tokenize_field
from ..item_model import ItemModel
from ..list_model import DrawnLists, ListModel
from ..markers import Marker, MarkerPlace
from ..markov_chain import transitions
from ..nesting import ListItems, as_rows, item_column, read_inner_items, read_items, stacked
from ..shapes import NO_VALUE, has_content, is_structural

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording
    from ...base.table import Table

# Identifiers are numbered by their item, and a row has room for about so many items.
_ITEMS_PER_ROW = 1 << 12


@kinds.register
class Items(Kind, tag="items"):
    priority: ClassVar[int] = 70

    #: The list's first column, which alone has `records`.
    leader: str
    records: ListModel | None = None
    #: By role. A role that never has a value has none.
    models: dict[int, ItemModel] = {}
    #: The field's shape in each state. Empty if the states do not tell it, so that the `models` do.
    shapes: list[Annotated[int, Meta(ge=0, le=2**24)]] = []
    marker: Marker | None = None
    #: The codes of the `_order_violations` that no recorded row had.
    never_violated: list[str] = []

    @classmethod
    def accepts(cls, field: Field) -> bool:
        return len(field.column.shape) in (1, 2) and field.column.dtype.kind in "biufSUmM"

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        from ..detection import list_of

        return list_of(field.name, recording) is not None

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        from ..fitting import fit_column

        fitted = fit_column(field, recording, cls)
        kind = cls(*fitted)
        kind.never_violated = [each.code for each, rows in kind._order_violations(field).items() if not rows.any()]
        return kind

    @property
    def is_media(self) -> bool:
        return any(each.kind.is_media for each in self.models.values())

    def parts(self, field: Field) -> list[Field]:
        return axis_lengths(field)

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        records, drawn = list_model(draw, name), _drawn_lists(draw, name)
        column = self.widened(name, column, int(draw.indices.max(initial=0)) + 1)
        lists = drawn.states.with_items(self._draw_items(name, item_column(column), draw).stored()).split()
        if records.outer:
            outer = _drawn_lists(draw, records.outer).states
            ends = outer.starts + outer.lengths
            lists = [stacked(lists[start:end], column) for start, end in zip(outer.starts, ends, strict=True)]
        return as_rows(lists, column)

    def _draw_items(self, name: str, column: Column, draw: Draw) -> Field:
        records, drawn = list_model(draw, name), _drawn_lists(draw, name)
        states, is_text = drawn.states.items, column.dtype.kind in "SU"
        values = np.full(len(states), "", object) if is_text else np.zeros(len(states), column.dtype)
        shapes = np.array(self.shapes)[states] if self.shapes else np.ones(len(states), np.int64)
        missing, roles = shapes == NO_VALUE, np.array(records.role_of_state)[states]
        if self.records and records.roles:
            values = records.spelt_roles(states)
        elif self.shapes and is_structural(name):
            values = (shapes - 1).astype(column.dtype)
        for role, model in self.models.items():
            chosen = (roles == role) & has_content(shapes)
            if chosen.any():
                seed, groups = draw.key_of_all_splits(name, str(role)), drawn.groups
                own = model.draw(seed, draw.split, drawn.indices[chosen], None if groups is None else groups[chosen])
                values[chosen], missing[chosen] = own.values, own.missing
        if self.marker:
            places = np.where(has_content(shapes), shapes - 1, MarkerPlace.NOWHERE)
            values = np.array(list(map(self.marker.inserted, values, places)), object)
        can_be_missing = column.missing is not None or column.dtype.kind in "fmM"
        return Field(name, column, values, missing & can_be_missing)

    def widened(self, name: str, column: Column, size: int) -> Column:
        if column.dtype.kind not in "SU":
            return column
        own = [each.kind.widened(name, item_column(column), size * _ITEMS_PER_ROW) for each in self.models.values()]
        width = max(map(text_width, [column, *own])) + (self.marker.width if self.marker else 0)
        if self.records and self.records.roles:
            width = max(width, *map(len, self.records.spelt_roles(np.arange(len(self.records.role_of_state)))))
        return replace(column, dtype=np.dtype(f"{column.dtype.kind}{width}"))

    def features(self, field: Field) -> Array | None:
        if len(field.column.shape) > 1 or field.column.dtype.kind in "mM":
            return None
        if field.is_text:
            return features.bag_of_words(tokenize_field(Texts.as_single_texts(field)).hashes, self._prose is None)
        return np.nan_to_num(_means(field))[:, None]

    def task(self, name: str, table: Table) -> Task | None:
        field = table.field(name)
        if self._prose is None or len(field.column.shape) > 1:
            return None
        return self._prose.model.task(name, tokenize_field(Texts.as_single_texts(field)))

    def summaries(self, field: Field) -> dict[str, Array]:
        if len(field.column.shape) > 1 or field.column.dtype.kind in "mM":
            return {}
        if not field.is_text:
            # A twin's keys count its items, so their size tells nothing.
            are_keys = any(isinstance(model.kind, Key) for model in self.models.values())
            return {} if are_keys else {"mean": _means(field)}
        if self._prose:
            return self._prose.model.summaries(Texts.as_single_texts(field))
        return {"number of different values": np.array([len(set(row.tolist())) for row in field.values], np.float64)}

    def violations(self, field: Field) -> dict[Violation, Array]:
        return {each: rows for each, rows in self._order_violations(field).items() if each.code in self.never_violated}

    def literals(self, column: Column) -> list[object]:
        roles = self.records.roles if self.records and not self.records.stand_ins else []
        marker = [self.marker.spelling] if self.marker and self.marker.spelling else []
        return [*roles, *marker, *(each for model in self.models.values() for each in model.literals())]

    def gains_from_text(self) -> bool:
        hidden = bool(self.records and self.records.stand_ins) or bool(self.marker and not self.marker.spelling)
        return hidden or any(model.gains_from_text() for model in self.models.values())

    def weakness(self) -> str | None:
        return next(filter(None, (model.kind.weakness() for model in self.models.values())), None)

    @property
    def _prose(self) -> Text | None:
        """Of the roles that have free text, the kind of the most common."""
        found = (self.models[role].kind for role in sorted(self.models))
        return next((kind for kind in found if isinstance(kind, Text)), None)

    def _order_violations(self, field: Field) -> dict[Violation, Array]:
        """Masks of rows, also for what recorded rows did."""
        records = self.records
        if not (records and records.roles and records.ordered) or records.inner:
            return {}
        values, lists, _ = read_items(field)
        if (roles := records.role_codes(values, lists)) is None:
            return {}
        steps = transitions(lists.with_items(roles), len(records.roles) + 1)
        unseen, first, last = records.role_counts.ravel()[steps.items] == 0, steps.positions == 0, steps.remaining == 0
        found = {
            Violation("first_role", "begins with a value that began no recorded list"): first,
            Violation("next_role", "has a value after one that it never followed"): ~first & ~last,
            Violation("last_role", "ends with a value that ended no recorded list"): last,
        }
        return {violation: steps.count(unseen & where) > 0 for violation, where in found.items()}


def items_kind(table: Table, name: str) -> Items:
    kind = table.kinds[name]
    if not isinstance(kind, Items):
        raise TypeError(f"{name!r} is not a field of a list of records")
    return kind


def list_model(table: Table, name: str) -> ListModel:
    """That of the list which the column `name` is a field of."""
    leader = items_kind(table, name).leader
    if (records := items_kind(table, leader).records) is None:
        raise TypeError(f"{leader!r} is not the first field of a list of records")
    return records


def list_models(table: Table) -> list[ListModel]:
    return [kind.records for kind in table.kinds.values() if isinstance(kind, Items) and kind.records]


def items_in(table: Table, name: str) -> ListItems:
    field, inner = table.field(name), list_model(table, name).inner
    return table.once(("items", name), lambda: read_inner_items(field, inner, table) if inner else read_items(field))


def roles_in(table: Table, name: str) -> Array | None:
    """`ListModel.role_codes` for the items of a column."""
    records = list_model(table, name)
    values, lists, _ = items_in(table, records.columns[0])
    return table.once(("roles", records.path), lambda: records.role_codes(values, lists))


def _drawn_lists(draw: Draw, name: str) -> DrawnLists:
    records = list_model(draw, name)
    outer = _drawn_lists(draw, records.outer) if records.outer else None
    return draw.once(("lists", records.columns[0]), lambda: records.draw(draw, outer))


def _means(field: Field) -> Array:
    """Of each row's finite numbers."""
    values, lists, _ = read_items(field)
    numbers = lists.with_items(values.values.astype(np.float64))
    known = numbers.where(~values.missing & np.isfinite(numbers.items))
    return known.mean(known.items)
