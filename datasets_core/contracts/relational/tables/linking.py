"""`Links`: what the recording of one table is told of the others. It is a context, as the forms' `Guide` is."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....schema.blocks import Array
from ...base.field import Field, flag_of
from ...base.hierarchy import Grouping, Hierarchy, is_constant
from ...base.kind import Scalar
from ...base.parent import Parent
from ...base.profile import DatasetProfile
from ...base.recording import Recording
from ...base.table import Table
from ...stats.knots import fit_knots
from ..agreement import AgreementMeter
from ..sampled_entities import find_entities
from .graph import MISSING, Columns, Graph, row_by_value
from .levels import Level, as_input, count_fields, count_names, joined, levels_of, sizes_of
from .people import People
from .schema import Schema

# The most single values of one parent that its children may follow.
_MOST_JOINED = 24
# As `Parent` allows.
_MOST_CHILDREN = 2**20


@dataclass
class Links:
    table: str
    schema: Schema
    graph: Graph
    columns: Columns
    #: As `SchemaFitter.people`.
    people: Mapping[str, People]
    #: For each table that has been recorded: its `inputs`.
    parents: Mapping[str, list[Field]]

    def hierarchy(self, recording: Recording, finds_others: bool) -> Hierarchy:
        """The entities that the sampled rows refer to, and if `finds_others` any that only their values tell."""
        fields = recording.sample.fields
        keys = {*self.schema.keys_of(self.table), *(each.column for each in self.schema.references_of(self.table))}
        free = {name: each for name, each in fields.items() if name not in keys}
        linked: dict[str, _Referred] = {}
        for level, entities in self._entities(recording):
            is_personal = bool(self.people.get(level.reference.parent or level.reference.name))
            grouping = _Referred(np.unique(entities, return_inverse=True)[1], [], personal=is_personal)
            grouping.level, grouping.children = level, sizes_of(self.graph, level.reference, entities)
            if level.child is None:
                grouping.key = level.reference.column
                attributes = _attributes(grouping.numbers, free) if level.reference.parent != self.table else []
                grouping.attributes = [grouping.key, *attributes]
                free = {name: each for name, each in free.items() if name not in attributes}
            else:
                linked[level.child].parents.append(grouping)
            linked[level.name] = grouping
        others = find_entities(_with_only(recording, free)) if finds_others and free else []
        direct = [each for each in linked.values() if each.key]
        return _LinkedHierarchy(direct, others, self._owner(direct, others), len(recording.sample), recording.min_rows)

    def enter_given_fields(self, recording: Recording) -> None:
        """Each row's numbers of children, and the single values of its parents."""
        for reference in self.schema.references_to(self.table):
            if reference.key in recording.sample.fields:
                counts = self.graph.children(reference)[self._rows(recording, str(reference.key))]
                for field in count_fields(reference, counts):
                    if field.distinct > 1:
                        _give(recording, field, None)
        parents = {each.name: each for each in recording.parents}
        for level, entities in self._entities(recording):
            # Fewer parents could not fill two leaves of a tree.
            if level.reference.parents >= 2 * recording.min_rows:
                for field in self.parents.get(str(level.reference.parent), ()):
                    # The parent's own size is that count.
                    if field.name not in count_names(level.reference):
                        _give(recording, joined(field, level.joined_name(field.name), entities), parents[level.name])

    def decided_fields(self) -> set[str]:
        """The fields that the graph decides, and so no rule may."""
        columns = [each.column for each in self.schema.references_of(self.table)]
        return {*self.schema.keys_of(self.table), *columns, *map(flag_of, columns)}

    def inputs(self, profile: DatasetProfile) -> list[Field]:
        """What the children of this table may follow, for all its rows. `profile` is its recording."""
        table = Table({}, profile.kinds, self.graph.rows(self.table))
        for reference in self.schema.references_to(self.table):
            for field in count_fields(reference, self.graph.children(reference)):
                if field.name in profile.kinds:
                    table.add(field)
        for name in sorted(profile.spec, key=lambda name: name != profile.outcome):
            if name in self.columns and isinstance(profile.kinds[name], Scalar):
                table.add(self.columns[name])
        names = [name for name in table.fields if isinstance(profile.kinds[name], Scalar)]
        fields = (as_input(table, name) for name in names[:_MOST_JOINED])
        return [each for each in fields if each.distinct > 1]

    def _entities(self, recording: Recording) -> Iterator[tuple[Level, Array]]:
        """Each level with the entity of each sampled row. A split may lack a reference."""
        found: dict[str, Array] = {}
        for level in levels_of(self.schema, self.table):
            column = level.reference.column
            if level.child in found:
                found[level.name] = self.graph.parents_of(level.reference, found[str(level.child)])
            elif level.child is None and column in recording.sample.fields:
                entities = self.graph.parents_of(level.reference, self._rows(recording, column))
                found[level.name] = np.where(recording.sample.fields[column].missing, _alone(entities), entities)
            else:
                continue
            yield level, found[level.name]

    def _rows(self, recording: Recording, column: str) -> Array:
        """For each sampled row, a row of the whole table with the same value in a column."""
        if column not in self._row_by_value:
            self._row_by_value[column] = row_by_value(self.columns[column])
        row_of = self._row_by_value[column]
        return np.array([row_of.get(each, 0) for each in recording.sample.fields[column].values.tolist()], np.int64)

    @cached_property
    def _row_by_value(self) -> dict[str, dict[object, int]]:
        return {}

    def _owner(self, direct: list[_Referred], others: list[Grouping]) -> Grouping | None:
        """Whom the rows' own values belong to: the nearest people, or else the topmost group. None is each row."""
        group = next((each for each in direct if each.key == self.schema.by_name[self.table].group), None)
        above = list(group.with_ancestors()) if group and not self.people[self.table] else []
        if person := next((each for each in above if each.personal), None):
            return person
        # Either may be people, and the fewer entities ask for the coarser model.
        candidates = [*above[-1:], *[each for each in others if each.personal][:1]] or others[:1]
        return min(candidates, key=lambda each: len(each.sizes), default=None)


class _Referred(Grouping):
    level: Level
    #: For each sampled row, the children that its entity has in all the data.
    children: Array


class _LinkedHierarchy(Hierarchy):
    def __init__(
        self, direct: list[_Referred], others: list[Grouping], owner: Grouping | None, rows: int, min_entities: int
    ) -> None:
        self._owner, self._others = owner, Hierarchy(others, rows, min_entities, modelled=False)
        super().__init__([*direct, *others], rows, min_entities, modelled=True)

    def _add(self, grouping: Grouping, child: Parent | None) -> None:
        if not isinstance(grouping, _Referred):
            return super()._add(grouping, child)
        name, firsts = grouping.level.name, np.sort(grouping.first_rows)
        knots = fit_knots(grouping.children[firsts], True, self._min_entities)
        knots.values[:] = [min(max(each, 1), _MOST_CHILDREN) for each in knots.values]
        self.parents.append(parent := Parent(name, len(firsts), knots, grouping.key, grouping.level.child))
        self._grouping_of[name], self._firsts[name] = grouping, firsts
        for each in grouping.parents:
            self._add(each, parent)

    def sizes_of(self, parent: Parent) -> Array:
        grouping = self._grouping_of[parent.name]
        return grouping.children if isinstance(grouping, _Referred) else super().sizes_of(parent)

    def counted_for(self, column: str) -> Array | None:
        if column in self._grouping_of or any(column in each.attributes for each in self.groupings):
            return super().counted_for(column)
        return None if self._owner is None else self._owner.numbers

    def sentences(self) -> Iterator[str]:
        """The references are told of once, for all tables."""
        return self._others.sentences()


def _attributes(entities: Array, fields: Mapping[str, Field]) -> list[str]:
    """The columns that are constant within an entity, as the address is that each invoice copies from its customer."""
    varying = {name: each for name, each in fields.items() if each.single and each.distinct > 1}
    agreeing = AgreementMeter(varying).attributes(entities, varying)
    return [name for name in agreeing if is_constant(fields[name].identities, entities)]


def _alone(entities: Array) -> Array:
    return MISSING + np.arange(len(entities))


def _with_only(recording: Recording, fields: dict[str, Field]) -> Recording:
    view = copy.copy(recording)
    view.sample = copy.copy(recording.sample)
    view.sample.fields = fields
    return view


def _give(recording: Recording, field: Field, parent: Parent | None) -> None:
    recording.enter(field, "hidden", parent=parent)
    recording.given.add(field.name)


_current: ContextVar[Links | None] = ContextVar("links", default=None)


def current_links() -> Links | None:
    """None unless one of several related tables is being recorded."""
    return _current.get()


@contextmanager
def linked(links: Links) -> Iterator[None]:
    token = _current.set(links)
    try:
        yield
    finally:
        _current.reset(token)
