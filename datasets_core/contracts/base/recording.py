"""`Recording`: a sample on its way to a contract. Kinds and rules ask it about the other columns and the options."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ...errors import ArgumentError
from ...forms.form import Form
from ...forms.frame import FrameForm
from ...schema import arguments
from ...schema.blocks import Array
from ..api.outcome_choice import choose
from ..privacy.text_policy import TextPolicy
from ..relational.entities import is_constant
from ..relational.hierarchy import Hierarchy
from ..relational.sampled_entities import constants_of_one_person, find_entities
from ..stats.counting import rows_that_span
from ..tabular.kinds.category import Category
from ..tabular.kinds.identifier import Identifier
from ..tabular.kinds.number import Number
from ..tabular.kinds.one_hot import OneHot, class_of
from ..tabular.kinds.sequence import Sequence
from ..text.kinds.text import Text
from .draw import groups_of
from .field import Field, flag_of
from .ignored import Ignored
from .kind import Kind, kinds
from .options import Options
from .parent import Parent, is_within
from .profile import Entry, Place
from .sample import Sample
from .table import Table

# Every fourth row is kept from the tuning of a twin, to judge it by.
_JUDGING, _STRETCHES = 4, 32
# A histogram's steps and exact values: in most tables, and in one with more fields than this.
_DETAIL, _DETAIL_OF_A_WIDE_TABLE, _WIDE = (32, 200), (8, 16), 200


class Recording:
    def __init__(self, sample: Sample, options: Options, form: Form, min_rows: int | None = None) -> None:
        self.sample, self.options, self.form = sample, options, form
        #: The fewest entities that must share whatever is stored. The audit may ask for more than the options do.
        self.min_rows = min_rows or options.min_class_rows
        self.entries: dict[str, Entry] = {}
        self.kinds: dict[str, Kind] = {}
        #: The sampled columns, and the parts of those that have been entered.
        self.table = Table(dict(sample.fields), self.kinds, len(sample))
        #: For each field, those that a twin must make first.
        self.needs: dict[str, list[str]] = defaultdict(list)
        #: For each field that lacks values, the hidden field that tells where.
        self.flags: dict[str, str] = {}
        #: The rows on which a kind may tune its twin. The others judge it. Of a series, they are every fourth stretch.
        places = np.arange(len(sample))
        self.tuning = (places * _STRETCHES // len(sample) + 2 if options.ordered else places) % _JUDGING != 0
        widths = (field.values.shape[1] if field.values.ndim == 2 else 1 for field in sample.fields.values())
        self.detail = _DETAIL if sum(widths) <= _WIDE else _DETAIL_OF_A_WIDE_TABLE
        self._samples: dict[str, Sample] = {}
        self._check_names()
        self.choice = choose(sample.fields, options)
        #: `people_in_lists` holds, for the lists with attributes of people, the person of each item.
        groupings, self.people_in_lists = find_entities(self)
        self.hierarchy = Hierarchy(groupings, len(sample), self.min_rows, modelled=not options.ordered)
        keys = {each.key for each in self.hierarchy.groupings}
        if self.choice.label in keys and not self.choice.names_may_stay:
            self.choice = choose({name: each for name, each in sample.fields.items() if name not in keys}, options)
        self._assign_entities()
        sure_label = self.choice.label if self.choice.names_may_stay else None
        self.text = TextPolicy(options, sample.fields, sure_label, self.people_in_lists)
        #: The single value that is predicted, and each row's class or the group of its target.
        self.outcome: str | None = None
        self.groups: Array | None = None
        if predicted := self.choice.target or self.choice.label:
            self.outcome = class_of(predicted) if isinstance(self.kind_of(predicted), OneHot) else predicted
            self.groups = groups_of(self.table, self.outcome)

    def kind_of(self, name: str) -> Kind:
        """The fitted kind of a column. A kind that leans on another column may ask for it, but not in a circle."""
        if name not in self.kinds:
            self.enter(self.sample.fields[name], "column", parent=self.hierarchy.parent_for(name))
        return self.kinds[name]

    def class_of(self, field: Field) -> type[Kind]:
        """The kind that a field will get, without fitting it."""
        known = kinds.by_tag()
        if (role := self.options.roles.get(field.name)) is not None:
            if not known[role].accepts(field):
                fitting = [tag for tag, each in known.items() if each.accepts(field)]
                raise ArgumentError(
                    f"Column {field.name!r} is {field.column}, and cannot have the role {role!r}. "
                    f"It could have: {', '.join(map(repr, fitting))}."
                )
            return known[role]
        if field.name == self.choice.target:
            return Number
        if field.name == self.choice.label:
            return Category if field.single else OneHot
        if field.name in self.people_in_lists and not field.is_text:
            return Sequence
        parent = self.parent_of.get(field.name)
        if parent and parent.key == field.name:
            # Each entity needs a value of its own.
            if field.column.classes or self.options.names_text_of(field.name) or not Identifier.accepts(field):
                return Category
            return Text if Text.accepts(field) and Text.claims(field, self) else Identifier
        return next(each for each in known.values() if each.accepts(field) and each.claims(field, self))

    def enter(self, field: Field, place: Place, part_of: Iterable[str] = (), parent: Parent | None = None) -> None:
        """Fit a kind to a field, and to each of its parts. That of a `parent` sees one row of each entity."""
        name = field.name
        if name in self.kinds or (place != "column" and name in self.sample.fields):
            raise ArgumentError(f"A column is named {name!r}, which a contract needs itself. Rename it.")
        self.table.fields[name] = field
        if field.entities is None:
            field.entities = self.hierarchy.counted_for(parent.name if parent else name)
        if parent:
            self.parent_of[name] = parent
            parent.fields.append(name)
            view = self._of_entities(parent, name)
            own = view.table.field(name)
        else:
            view, own = self, field
        kind = self.kinds[name] = view.class_of(own).fit(own, view)
        self.entries[name] = entry = Entry(name, field.column, kind, place)
        if isinstance(kind, Ignored):
            return
        if field.single and field.own_missing:
            entry.missing = _round_share(float(field.totals.missing if field.totals else field.missing.mean()))
        if entry.missing:
            self.flags[name] = flag_of(name)
            lasts = parent and is_constant(field.missing.astype(np.intp), self.hierarchy.numbers_of(parent))
            self.enter(Field.numbers(flag_of(name), field.missing), "hidden", parent=parent if lasts else None)
        entry.gaps_of = [self.flags[whole] for whole in part_of if whole in self.flags]
        self.needs[name] += [self.flags[name]] if entry.missing else entry.gaps_of
        for part in kind.parts(field):
            owner = parent or self.hierarchy.parent_for(part.name)
            part.entities = self.hierarchy.counted_for(part.name) if owner and not parent else field.entities
            self.enter(part, "hidden" if place == "hidden" else "part", [name], owner)
            self.needs[name].append(part.name)

    def needed_for(self, names: Iterable[str]) -> set[str]:
        """The fields, and all that a twin must make before them."""
        found, waiting = set[str](), list(names)
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                waiting += self.needs.get(name, [])
        return found

    def is_batched(self, field: Field) -> bool:
        """Whether each row of the field was padded to the longest of its batch."""
        return field.column.variable and getattr(self.form, "batch_size", None) is not None

    def keeps_text(self, name: str) -> bool:
        """Whether text that enough entities share may be stored for a column, or for a part of one."""
        return self.text.keeps(self.sample.fields.get(name) or self.table.field(name))

    @property
    def rows_for_enough_entities(self) -> int:
        """The threshold for a model that counts rows: so many belong to `min_rows` entities, whichever they are."""
        return rows_that_span(self.min_rows, self.hierarchy.counted_for(""))

    @property
    def parents(self) -> list[Parent]:
        return self.hierarchy.parents

    @property
    def parent_of(self) -> dict[str, Parent]:
        return self.hierarchy.parent_of

    def may_depend(self, name: str, other: str) -> bool:
        """Whether a twin can draw a field given another. An attribute cannot follow what varies within its entity."""
        return is_within(self.parent_of.get(name), self.parent_of.get(other), self.parents)

    def _assign_entities(self) -> None:
        fields, rows = self.sample.fields, len(self.sample)
        for name, field in fields.items():
            field.entities = self.hierarchy.counted_for(name)
        for name in constants_of_one_person(fields) if self.options.group else ():
            fields[name].entities = np.zeros(rows, np.int64)
        for name, people in self.people_in_lists.items():
            # What is measured of a whole list, such as its first value, counts by its first person.
            lengths = fields[name].shapes[:, 0]
            firsts = people.take(lengths.cumsum() - lengths, mode="clip")
            fields[name].entities = np.where(lengths > 0, firsts, len(people) + np.arange(rows))

    def _of_entities(self, parent: Parent, name: str) -> Recording:
        """This recording as the kind of the attribute `name` sees it, with one row of each entity."""
        view, rows = copy.copy(self), self.hierarchy.rows_of(parent)
        if parent.name not in self._samples:
            self._samples[parent.name] = self.sample.take(rows)
        view.sample = self._samples[parent.name]
        view.table = Table({name: self.table.field(name).take(rows)}, self.kinds, len(rows))
        view.tuning = self.tuning[rows]
        has_outcome = self.groups is not None and self.may_depend(name, str(self.outcome))
        view.groups = self.groups[rows] if has_outcome and self.groups is not None else None
        return view

    def zone_of(self, name: str) -> str | None:
        """The time zone in which the user sees a column. Its values are in UTC."""
        dtypes = self.form.dtypes if isinstance(self.form, FrameForm) else ()
        return next((getattr(dtype, "zone", None) for dtype in dtypes if dtype.name == name), None)

    def _check_names(self) -> None:
        if isinstance(self.options.group, str):
            arguments.one_of("column", self.options.group, self.sample.fields)
            if not (key := self.sample.fields[self.options.group]).single:
                raise ArgumentError(f"Column {key.name!r} is {key.column}, but a group is one value for each row.")
        for name, role in self.options.roles.items():
            arguments.one_of("column", name, self.sample.fields)
            arguments.one_of("role", role, kinds.by_tag())
            if name == self.options.target and role != "number":
                raise ArgumentError(f"Column {name!r} is the target, and cannot also have the role {role!r}.")
            if name == self.options.label and role not in ("category", "one_hot"):
                raise ArgumentError(f"Column {name!r} is the label, and cannot also have the role {role!r}.")
        for name in self.options.text_values if isinstance(self.options.text_values, list) else ():
            arguments.one_of("column", name, self.sample.fields)
            field = self.sample.fields[name]
            # A form's classes may name no column, as a PyTorch dataset's do.
            has_classes = field.column.classes or any(
                key == name or key not in self.sample.fields for key in self.form.literals()
            )
            if not field.is_text and field.single and not has_classes:
                raise ArgumentError(f"Column {name!r} is not text. Leave it out of text_values.")


def _round_share(share: float) -> float:
    """To two digits, counted from the nearer of 0 and 1, so that a few more rows seldom change it."""
    # A tie, as in 5 of 4,000, goes to the side on which one more usual row would leave it.
    nearer = float(f"{min(share, 1 - share) * (1 - 1e-9):.2g}")
    return nearer if share <= 0.5 else round(1 - nearer, 12)
