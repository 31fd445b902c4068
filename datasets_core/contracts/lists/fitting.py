"""Fitting a list of records: its roles, the chain of its states, and a model for each field of each role."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...errors import ArgumentError
from ...schema.blocks import Array
from ..base.column_model import ColumnModel
from ..base.field import Field
from ..base.table import Table
from ..stats.counting import count_entities
from ..text import scripts
from ..text.ragged import index_or_other
from ..text.span_detection import span_columns_of
from .detection import MOST_ROLES, FoundList, list_of
from .item_model import ItemModel
from .list_model import ListModel
from .markers import Marker
from .nesting import ListItems, read_inner_items, read_items
from .shapes import has_content, is_structural, shapes_of
from .states import fit_states

if TYPE_CHECKING:
    from ..base.recording import Recording

_ROLE_NAME = re.compile(r"(^|[._])(role|from|speaker|sender|type|kind|label|event|action)$", re.IGNORECASE)
# The common values of a role cover this share of the records, and each is at most so many words.
_LEAST_COVERED, _MOST_ROLE_WORDS = 0.9, 3


class FittedColumn(NamedTuple):
    """The fields of the kind `Items`."""

    leader: str
    records: ListModel | None
    models: dict[int, ItemModel]
    shapes: list[int]
    marker: Marker | None


def fit_column(field: Field, recording: Recording, kind: type[ColumnModel]) -> FittedColumn:
    """`kind` is that which the list's other columns must get to be modelled with this one."""
    if (found := list_of(field.name, recording)) is None:
        raise ArgumentError(
            f"Column {field.name!r} has the role 'items', but is no field of a list of records that have a role or "
            "a text. Leave the role out."
        )
    return _fitter(found, recording, kind).column(field.name)


def _fitter(found: FoundList, recording: Recording, kind: type[ColumnModel]) -> _ListFitter:
    return recording.table.once(("list", found.path), lambda: _ListFitter(found, recording, kind))


class _ListFitter:
    records: ListModel

    def __init__(self, found: FoundList, recording: Recording, kind: type[ColumnModel]) -> None:
        self.recording, fields = recording, recording.sample.fields
        names = [name for name in found.columns if recording.class_of(fields[name]) is kind]
        outer = _fitter(found.outer, recording, kind).records.columns[0] if found.outer else None
        self.items = {name: self._read(fields[name], found) for name in names}
        role_column = self._role_column()
        names.sort(key=lambda name: name != role_column)
        values, lists, list_rows = first = self.items[names[0]]
        self.rows = first.rows

        common = self._common_values(values) if role_column else np.empty(0, np.int64)
        self.roles = index_or_other(values.identities, common)
        others = {name: self.items[name].values for name in names if name != role_column}
        self.markers = {name: Marker.fit(items, self.rows, recording) for name, items in others.items()}
        self.shapes = {name: shapes_of(items, self.markers[name]) for name, items in others.items()}
        marked = [marker.places(others[name].values) > 0 for name, marker in self.markers.items() if marker]
        groups = None if recording.groups is None else recording.groups[list_rows]
        self.states = fit_states(lists.with_items(self.roles), self.shapes, marked, groups, recording.min_rows)

        roles = [values.values[np.argmax(values.identities == each)] for each in common]
        stand_ins = bool(roles) and not recording.of_items(values, self.rows).keeps_text(values.name)
        self.records = ListModel(
            found.path,
            names,
            self.states.chain,
            self.roles[self.states.examples].tolist(),
            longest=1 << int(lists.lengths.max()).bit_length(),
            roles=[f"value_{code + 1}" for code in range(len(roles))] if stand_ins else roles,
            stand_ins=stand_ins,
            ordered=self.states.ordered,
            outer=outer,
            inner=found.inner,
            sized_by=next((name for name in found.columns if span_columns_of(name, recording)), None),
        )

    def column(self, name: str) -> FittedColumn:
        records, leader = self.records, self.records.columns[0]
        before = [*filter(None, [records.outer, records.sized_by]), *(records.inner.columns if records.inner else ())]
        self.recording.needs[name] += before if name == leader else [leader]
        own = records if name == leader else None
        if name not in self.shapes:
            return FittedColumn(leader, own, {}, [], None)
        items, shapes, marker = self.items[name].values, self.shapes[name], self.markers[name]
        if name not in self.states.tracked:
            return FittedColumn(leader, own, self._models(items, np.ones(len(items), bool)), [], None)
        items = marker.removed(items) if marker else items
        models = {} if is_structural(name) else self._models(items, has_content(shapes))
        return FittedColumn(leader, own, models, shapes[self.states.examples].tolist(), marker)

    def _models(self, items: Field, modelled: Array) -> dict[int, ItemModel]:
        """`modelled` is a mask of the items whose value the states do not tell."""
        models = {}
        for role in sorted(set(self.records.role_of_state)):
            chosen = (self.roles == role) & modelled
            if chosen.any():
                models[role] = ItemModel.fit(items.take(chosen), self.rows[chosen], self.recording)
        return models

    def _read(self, field: Field, found: FoundList) -> ListItems:
        if found.inner:
            return read_inner_items(field, found.inner, Table(self.recording.sample.fields, {}, len(field)))
        items = read_items(field)
        if (people := self.recording.people_in_lists.get(field.name)) is not None:
            return items._replace(values=replace(items.values, entities=people))
        return items

    def _role_column(self) -> str | None:
        """Of the columns with a few short values, one with a telling name, or else the one with the fewest."""
        candidates = {}
        for name, (values, _, _) in self.items.items():
            if values.is_text and not values.missing.any() and values.distinct > 1:
                is_common = np.isin(values.identities, common := self._common_values(values))
                are_short = all(scripts.count_words(each) <= _MOST_ROLE_WORDS for each in set(values.values[is_common]))
                if is_common.mean() >= _LEAST_COVERED and are_short:
                    candidates[name] = (not _ROLE_NAME.search(name), len(common))
        return min(candidates, key=candidates.__getitem__, default=None)

    def _common_values(self, values: Field) -> Array:
        """Their `Field.identities`, the most frequent first."""
        counts = np.bincount(values.identities)
        counts[count_entities(values.identities, values.entities) < self.recording.min_rows] = 0
        return np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_ROLES)]
