"""`Recorder`: the `Recording` that `record` uses. It finds the outcome and the entities, and chooses the kinds."""

from __future__ import annotations

import copy
from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace

from ...errors import ArgumentError
from ...forms.form import Form
from ...forms.row_reader import RowReader
from ...schema import arguments
from ...schema.blocks import Array
from ...schema.spec import Spec
from ..base.draw import groups_of
from ..base.field import Field, flag_of
from ..base.hierarchy import Grouping, Hierarchy, is_constant
from ..base.ignored import Ignored
from ..base.kind import Kind, kinds
from ..base.options import Options
from ..base.parent import Parent
from ..base.recording import Place, Recording
from ..base.row_model import RowModel
from ..base.sample import Sample
from ..base.table import Table
from ..base.table_model import Entry
from ..privacy.text_policy import TextPolicy
from ..relational.panel_row_model import RowsOfPanel
from ..relational.panel_search import with_panel
from ..relational.row_model import RowsOfParents
from ..relational.sampled_entities import constants_of_one_person, find_duplicates, find_entities, find_people_in_lists
from ..relational.tables.linking import current_links
from ..series.row_model import RowsInTime
from ..stats.counting import first_of_each_entity
from ..tabular.kinds.category import Category
from ..tabular.kinds.identifier import Identifier
from ..tabular.kinds.number import Number
from ..tabular.kinds.one_hot import OneHot, class_of
from ..tabular.kinds.sequence import Sequence
from ..tabular.kinds.template import Template
from ..tabular.kinds.time import Time
from ..tabular.row_model import IndependentRows
from ..text.kinds.text import Text
from .outcome_choice import choose


class Recorder(Recording):
    kinds: dict[str, Kind]
    entries: dict[str, Entry]

    def __init__(
        self, sample: Sample, options: Options, form: Form, min_rows: int, reader: RowReader | None = None
    ) -> None:
        """With a `reader` of the data that was sampled, a panel is laid out as all its rows are."""
        super().__init__(sample, options, form, min_rows)
        self._samples: dict[str, Sample] = {}
        self.links = current_links()
        self.given = self.links.decided_fields() if self.links else set()
        self._check_names()
        self.choice = choose(sample.fields, options)
        self.row_model, self.hierarchy = self._choose_row_model(reader)
        self.exchangeable = self.row_model.exchangeable
        if self._looks_for_entities:
            self.people_in_lists = find_people_in_lists(self)
        self.tuning = self.row_model.folds(len(sample)) != 0
        keys = {each.key for each in self.hierarchy.groupings}
        if panel := self.hierarchy.panel:
            keys |= {*panel.keys, *panel.clock}
        if self.choice.label in keys and not self.choice.names_may_stay:
            self.choice = choose({name: each for name, each in sample.fields.items() if name not in keys}, options)
        self._assign_entities()
        sure_label = self.choice.label if self.choice.names_may_stay else None
        self.text = TextPolicy(options, sample.fields, sure_label, self.people_in_lists)
        if predicted := self.choice.target or self.choice.label:
            self.outcome = class_of(predicted) if isinstance(self.kind_of(predicted), OneHot) else predicted
            self.groups = groups_of(self.table, self.outcome)

    def kind_of(self, name: str) -> Kind:
        if name not in self.kinds:
            self.enter(self.sample.fields[name], "column", parent=self.hierarchy.parent_for(name))
        return self.kinds[name]

    def class_of(self, field: Field) -> type[Kind]:
        known = kinds.by_tag()
        if (role := self.options.roles.get(field.name)) is not None:
            if not known[role].accepts(field):
                fitting = [tag for tag, each in known.items() if each.accepts(field)]
                raise ArgumentError(
                    f"Column {field.name!r} is {field.column}, and cannot have the role {role!r}. "
                    f"It could have: {', '.join(map(repr, fitting))}."
                )
            return known[role]
        if field.role:
            return known[field.role] if known[field.role].accepts(field) else Category
        if field.name == self.choice.target:
            return Number
        if field.name == self.choice.label:
            return Category if field.single else OneHot
        if field.name in self.people_in_lists and not field.is_text:
            return Sequence
        if (panel := self.hierarchy.panel) and field.name in panel.clock:
            return Time if Time.accepts(field) else Number
        if panel and panel.public and field.name in panel.keys:
            return Category
        parent = self.parent_of.get(field.name)
        if parent and parent.key == field.name:
            # Each entity needs a value of its own.
            if field.column.classes or self.options.names_text_of(field.name) or not Identifier.accepts(field):
                return Category
            if panel and field.name in panel.keys:
                # Two invented texts may be equal, which would merge two series.
                return Identifier
            return next(
                (each for each in (Template, Text) if each.accepts(field) and each.claims(field, self)), Identifier
            )
        return next(each for each in known.values() if each.accepts(field) and each.claims(field, self))

    def enter(self, field: Field, place: Place, part_of: Iterable[str] = (), parent: Parent | None = None) -> None:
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
            is_attribute = parent and is_constant(field.missing.astype(np.intp), self.hierarchy.numbers_of(parent))
            self.enter(Field.numbers(flag_of(name), field.missing), "hidden", parent=parent if is_attribute else None)
        entry.missing_flags = [self.flags[whole] for whole in part_of if whole in self.flags]
        self.needs[name] += [self.flags[name]] if entry.missing else entry.missing_flags
        for part in kind.parts(field):
            owner = parent or self.hierarchy.parent_for(part.name)
            part.entities = self.hierarchy.counted_for(part.name) if owner and not parent else field.entities
            self.enter(part, "hidden" if place == "hidden" else "part", [name], owner)
            self.needs[name].append(part.name)

    def of_items(self, items: Field, rows: Array) -> Recording:
        assert items.entities is not None
        view, sample = copy.copy(self), copy.copy(self.sample)
        sample.fields, sample.spec = {items.name: items}, Spec({items.name: items.column})
        sample.rows, sample.row_numbers = len(rows), self.sample.row_numbers[rows]
        Recording.__init__(view, sample, replace(self.options, roles={}), self.form, self.min_rows)
        owners = Grouping(np.unique(items.entities, return_inverse=True)[1], [])
        view.hierarchy = Hierarchy([owners], len(rows), self.min_rows, modelled=False)
        view.exchangeable, view.tuning = True, self.tuning[rows]
        view.groups = None if self.groups is None else self.groups[rows]
        once_in_a_row = items.take(first_of_each_entity(items.identities, rows))
        view.text = TextPolicy(self.options, {items.name: once_in_a_row}, None, self.people_in_lists)
        return view

    @property
    def _looks_for_entities(self) -> bool:
        return bool(self.options.group) and self.min_rows > 1

    def _choose_row_model(self, reader: RowReader | None) -> tuple[RowModel, Hierarchy]:
        """How the rows depend on each other, and the entities that they repeat. The row model is not fitted yet."""
        if self.links and self.links.schema.references_of(self.links.table):
            hierarchy = self.links.hierarchy(self, self._looks_for_entities)
            return RowsOfParents(parents=hierarchy.parents), hierarchy
        rows, groupings = len(self.sample), find_entities(self) if self._looks_for_entities else []
        if self.options.group and (of_a_panel := with_panel(self, groupings, reader)):
            hierarchy = Hierarchy(of_a_panel, rows, self.min_rows, modelled=True)
            return RowsOfPanel(parents=hierarchy.parents), hierarchy
        if self.options.ordered:
            # A series holds its level for a while, which looks like an entity's attribute.
            people = [each for each in groupings if each.personal]
            return RowsInTime(), Hierarchy(people, rows, self.min_rows, modelled=False)
        if self._looks_for_entities and not groupings:
            groupings = find_duplicates(self.sample.fields)
        hierarchy = Hierarchy(groupings, rows, self.min_rows, modelled=True)
        if not hierarchy.parents:
            return IndependentRows(), hierarchy
        main = hierarchy.main_parent
        return RowsOfParents(parents=hierarchy.parents, main=main.name if main else None), hierarchy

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

    def _of_entities(self, parent: Parent, name: str) -> Recorder:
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
