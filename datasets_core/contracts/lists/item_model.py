"""`ItemModel`: one field of the records of one role. Its values get a kind, as if they were a column of a table."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Struct

from ...randomness import hashing
from ...schema.blocks import Array
from ...schema.spec import Column
from ..base.field import Field, flag_of
from ..base.kind import Key, Kind, Scalar, kinds
from ..base.table_model import Entry, TableModel
from ..base.twin_draw import TwinDraw
from ..base.violations import any_of
from ..stats.counting import entities_among
from ..stats.knots import Knots, fit_knots
from ..tabular.kinds.category import Category
from ..tabular.row_model import IndependentRows
from ..text import scripts
from ..text.encoding import text_width

if TYPE_CHECKING:
    from ..base.recording import Recording

_MOST_GROUPS, _KNOTS, _MOST_EXACT = 16, 8, 32
_LEAST_SENTENCE_WORDS, _STAND_IN_LETTERS = 3, 4


class ItemField(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """The values, or a part of them such as their number of words."""

    dtype: str
    kind: dict[str, Any]
    missing_as: int | str | None = None
    #: As `Entry.missing_flags`.
    missing_flags: list[str] = []
    #: For a single number or category: the distribution of its codes in the rows of each class.
    by_group: dict[int, Knots] = {}


class ItemModel(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    """The parts of a value are drawn independently of each other, given the row's class."""

    name: str
    fields: dict[str, ItemField]
    #: For sentences that recur, such as a system prompt: the words of a stand-in for one that is not stored.
    stand_in_words: Annotated[int, Meta(ge=0, le=100_000)] = 0

    @classmethod
    def fit(cls, items: Field, rows: Array, recording: Recording) -> ItemModel:
        """`rows` gives the row of each item."""
        view = recording.of_items(items, rows)
        view.enter(items, "column")
        model = cls(items.name, {name: _stored(name, view) for name in view.entries})
        kind = view.kinds[items.name]
        if isinstance(kind, Category) and kind.text and kind.counts and items.present[0][:1] not in "[{":
            words = np.median([scripts.count_words(text) for text in items.present])
            model.stand_in_words = int(words) if words >= _LEAST_SENTENCE_WORDS else 0
        return model

    @cached_property
    def table(self) -> TableModel:
        entries = {}
        for name, each in self.fields.items():
            column = Column((), each.dtype, missing=each.missing_as)
            entries[name] = Entry(name, column, kinds.parse(each.kind), "column", missing_flags=each.missing_flags)
        return TableModel(entries, {name: entry.kind for name, entry in entries.items()})

    @property
    def kind(self) -> Kind:
        return self.table.kinds[self.name]

    def draw(self, seed: int, split: str, indices: Array, groups: Array | None) -> Field:
        """A value for each of `indices`, which number the items as a twin's do its rows."""
        field = _ItemDraw(self, seed, split, indices, groups).field(self.name)
        if self.stand_in_words and isinstance(kind := self.kind, Category):
            width, unknown = text_width(field.column), set(field.values).difference(kind.values)
            sentences = {value: _sentence(value, self.stand_in_words)[:width].strip() for value in unknown}
            field.values = np.array([sentences.get(value, value) for value in field.values], object)
        return field

    def violations(self, items: Field) -> Array:
        """The items that break what held for every recorded one, shape (items,)."""
        kind = self.kind
        never = {each: rows for each, rows in kind.soft_violations(items).items() if kind.rates().get(each.words) == 0}
        broken = any_of({} if isinstance(kind, Key) else kind.violations(items) | never, len(items))
        if isinstance(kind, Category) and kind.values and not kind.rare_rows:
            broken |= ~np.isin(items.values, kind.values)
        return broken & ~items.missing

    def gains_from_text(self) -> bool:
        return any(kind.gains_from_text() for kind in self.table.kinds.values())

    def literals(self) -> list[object]:
        entries = [entry for name, entry in self.table.entries.items() if not name.endswith(flag_of(""))]
        return [each for entry in entries for each in entry.kind.literals(entry.column)]


class _ItemDraw(TwinDraw):
    def __init__(self, model: ItemModel, seed: int, split: str, indices: Array, groups: Array | None) -> None:
        super().__init__(model.table, IndependentRows(), seed, split, indices)
        self._stored, self._groups = model.fields, groups

    @property
    def groups(self) -> Array | None:
        return self._groups

    def _draw_codes(self, name: str) -> Array:
        unit = self.unit(name)
        codes = self.scalar(name).scale.histogram.quantile(unit).astype(np.float64)
        for group, knots in self._stored[name].by_group.items() if self._groups is not None else ():
            codes[self._groups == group] = knots.histogram.quantile(unit[self._groups == group])
        return codes


def _stored(name: str, view: Recording) -> ItemField:
    field, kind, flags = view.table.field(name), view.kinds[name], set(view.flags.values())
    stored = ItemField(str(field.column.dtype), msgspec.to_builtins(kind, str_keys=True), field.column.missing)
    stored.missing_flags = [each for each in view.needs[name] if each in flags]
    if not isinstance(kind, Scalar) or view.groups is None or field.distinct < 2:
        return stored
    codes, groups = view.table.codes(name), np.unique(view.groups).tolist()
    for group in groups if 1 < len(groups) <= _MOST_GROUPS else ():
        chosen = (view.groups == group) & np.isfinite(codes)
        if entities_among(chosen, field.entities) >= view.min_rows:
            whole, entities = kind.distribution.whole, field.entities_of(chosen)
            stored.by_group[group] = fit_knots(codes[chosen], whole, view.min_rows, _KNOTS, _MOST_EXACT, entities)
    return stored


def _sentence(stand_in: str, words: int) -> str:
    """Made-up words, which are the same whenever `stand_in` is."""
    seeds = hashing.mix(np.arange(words), hashing.key(stand_in))
    made = scripts.pseudowords(seeds, np.zeros(words, np.int64), np.full(words, _STAND_IN_LETTERS))
    return " ".join(made).capitalize() + "."
