"""Measuring the `Schema` of real tables."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from itertools import combinations

import numpy as np

from ....randomness import hashing
from ....schema.blocks import Array
from ...base.column_names import names_a_key
from ...base.field import Field
from ...base.personal_text import SHORT_VOCABULARY
from ...base.row_hashing import are_repeats
from ...stats.knots import fit_knots
from .. import keys
from .counts import children_of_parents, distance
from .finding import can_be_a_key, is_unique
from .graph import MISSING, ORPHAN, Columns, Graph, are_orphans, rows_in_cycles
from .pairs import repeated_pairs
from .people import People, looks_like_people, names_people
from .schema import Reference, Schema, TableInfo

#: A table of no more rows, which are neither people nor groups, has them all in a twin or subset of any size.
WHOLE_ROWS = 256
# A pattern is no accident if chance would have broken it this many times. It then does once in 150 datasets.
_EXPECTED_BREAKS = 5
# A key with fewer rows to each value is left to the table's own recording, which counts such entities too.
_LEAST_MEAN_SIZE = 1.25


class SchemaFitter:
    """Fills in `schema` and `graph`, and tells in `people` which tables and implied parents are people.

    Args:
        tables: The single values of each table.
        infos: The name and the splits of each.
        references: As `find_references` gives them.
        min_entities: No number of children is stored that fewer parents have.
        declared: The names, as in "visits.patient", that `group=` gives.
        no_keys: Those that have another role than that of a key.
    """

    def __init__(
        self,
        tables: Mapping[str, Columns],
        infos: list[TableInfo],
        references: list[Reference],
        min_entities: int,
        declared: Collection[str],
        no_keys: Collection[str],
    ) -> None:
        self._tables, self._min_entities = tables, min_entities
        references = [*references, *self._implied(references, declared, no_keys)]
        self.schema = Schema(_parents_first(infos, references), references)
        self.graph = Graph({each.name: split_numbers(each.splits.values()) for each in infos})
        self.graph.link(references, tables)
        self.people = {name: looks_like_people(name, columns) for name, columns in tables.items()}
        for each in references:
            if each.name in declared or each.target in declared:
                self.people[each.parent or each.name] = People.DECLARED
            elif names_people(each.column) or (each.parent is None and self._is_personal(each)):
                self.people[each.parent or each.name] = max(People.BY_NAME, self._of_parent(each))
        for table in self.schema.tables:
            self._fit_table(table)
        groups = {group.parent for table in infos if (group := self.schema.group_of(table.name))}
        for table in self.schema.tables:
            is_lookup = table.group is None and table.name not in groups and not self.people[table.name]
            table.is_whole = is_lookup and table.rows <= WHOLE_ROWS and table is not self.schema.largest
            self._fit_counts(table.name)
        for each in references:
            if each.parent is None:
                self._fit_sizes(each)

    def _implied(self, found: list[Reference], declared: Collection[str], no_keys: Collection[str]) -> list[Reference]:
        """The keys that rows repeat, and that no table lists."""
        taken = {*no_keys, *(each.name for each in found)}
        return [
            Reference(table, name)
            for table, columns in self._tables.items()
            for name, column in columns.items()
            if f"{table}.{name}" not in taken and can_be_a_key(column) and _repeats(column)
            if f"{table}.{name}" in declared or self._is_named_key(column)
        ]

    def _is_named_key(self, column: Field) -> bool:
        """An address that rows repeat is rather an attribute of some parent."""
        has_the_name = names_a_key(column.name) or names_people(column.name)
        return has_the_name and keys.is_named_key(column, self._min_entities)

    def _is_personal(self, reference: Reference) -> bool:
        return keys.is_personal(self._tables[reference.table][reference.column], self._min_entities)

    def _of_parent(self, reference: Reference) -> People:
        return self.people.get(reference.parent or reference.name, People.NO)

    def _above(self, reference: Reference) -> People:
        """Whether a reference leads to people, at once or through the groups of its parent."""
        return max(map(self._of_parent, self.schema.chain_from(reference)))

    def _fit_table(self, table: TableInfo) -> None:
        own = [each for each in self.schema.references if each.table == table.name]
        for each in own:
            self._count_rows(each)
        pairs = [pair for pair in combinations(own, 2) if self._are_unique_pairs(*pair)]
        paired = {each.column for pair in pairs for each in pair}
        for each in own:
            each.is_lookup = each.column not in paired and self._is_a_lookup(each)
            if each.is_lookup:
                each.parents = each.missing = 0
        earlier = [each.name for each in self.schema.tables[: self.schema.tables.index(table)]]
        upward = [each for each in own if each.parent in (None, *earlier) and not each.is_lookup]
        if self.people[table.name] == People.BY_VALUES and any(map(self._above, upward)):
            self.people[table.name] = People.NO
        candidates = [each for each in upward if each.column in paired or self._makes_groups(each)]
        if group := max(candidates, key=lambda each: (self._above(each), each.parents), default=None):
            self._fit_group(table, group)
        for first, second in combinations(self.schema.references_of(table.name), 2):
            self._fit_pair(first, second, (first, second) in pairs or (second, first) in pairs)

    def _count_rows(self, reference: Reference) -> None:
        entities = self.graph.entities[reference.name]
        children = self.graph.children(reference)
        reference.parents = int(np.count_nonzero(children))
        reference.missing = int(np.count_nonzero(entities >= MISSING))
        reference.orphans = int(np.count_nonzero(are_orphans(entities)))
        reference.orphan_keys = len(np.unique(entities[are_orphans(entities)]))
        column = self._tables[reference.table][reference.column]
        reference.is_one_to_one = column.distinct == len(column.present) and _chance_pairs(children) > _EXPECTED_BREAKS
        if reference.parent == reference.table:
            is_loop = entities == np.arange(len(entities))
            reference.loops = int(np.count_nonzero(is_loop))
            if not rows_in_cycles(entities).any():
                reference.inner_nodes = int(np.count_nonzero((children > 0) & (entities < ORPHAN) & ~is_loop))

    def _is_a_lookup(self, reference: Reference) -> bool:
        """A few things, all of them listed, are better modelled as a category: with their names and own shares."""
        if reference.parent in (None, reference.table) or self.schema.reference(str(reference.parent), reference.key):
            return False
        repeats = self.schema.children_in(reference) >= 2 * reference.parents
        is_listed = repeats and not reference.orphans and reference.parents <= SHORT_VOCABULARY
        return is_listed and not self._above(reference)

    def _makes_groups(self, reference: Reference) -> bool:
        """Three agents are too few to cut their customers by. Three patients still own their visits."""
        if self._above(reference):
            return reference.parents >= self._min_entities or not self.people[reference.table]
        return reference.parents > SHORT_VOCABULARY or reference.is_one_to_one

    def _fit_group(self, table: TableInfo, group: Reference) -> None:
        table.group = group.column
        # It is laid out first, and the table's other references are then fitted to it.
        self.schema.references.remove(group)
        self.schema.references.insert(0, group)
        has_parent = self.graph.entities[group.name] < ORPHAN
        entities, splits = self.graph.entities[group.name][has_parent], self.graph.splits[table.name][has_parent]
        runs = 1 + np.count_nonzero(np.diff(entities))
        is_in_order = not group.is_one_to_one or bool((np.diff(entities) > 0).all())
        table.is_sorted = bool(runs <= group.parents * len(table.splits)) and is_in_order
        in_splits = len(np.unique(entities * len(table.splits) + splits))
        table.splits_by_group = len(table.splits) > 1 and in_splits == group.parents

    def _are_unique_pairs(self, first: Reference, second: Reference) -> bool:
        """Whether no pair repeats, and either chance does not explain that or the table has no other key."""
        entities = [self.graph.entities[each.name] for each in (first, second)]
        if not all(are_repeats(each).any() for each in entities) or repeated_pairs(*entities).any():
            return False
        sharing = [_pairs_within(self.graph.children(each)) for each in (first, second)]
        expected = sharing[0] * sharing[1] / _pairs_within(np.array([len(entities[0])]))
        has_key = any(can_be_a_key(each) and is_unique(each) for each in self._tables[first.table].values())
        return expected > _EXPECTED_BREAKS or (expected > 1 and not has_key)

    def _fit_pair(self, first: Reference, second: Reference, is_unique_pair: bool) -> None:
        own, other = self.graph.entities[second.name], self.graph.entities[first.name]
        if second.through or second.unique_with or second.parent == second.table:
            return
        if is_unique_pair:
            second.unique_with = first.column
        if second.parent and first.target == second.target and not (own == other)[own < ORPHAN].any():
            second.differs_from = first.column
        for onward in self.schema.references_of(str(first.parent)) if second.parent else ():
            leads_there = onward.target == second.target and first.parent != first.table and (own < ORPHAN).all()
            if leads_there and np.array_equal(self.graph.parents_of(onward, other), own):
                second.through = (first.column, onward.column)

    def _fit_counts(self, parent: str) -> None:
        previous = None
        for each in self.schema.references_to(parent):
            scores = _normal_scores(self._fit_sizes(each))
            if previous is not None and len(scores) >= self._min_entities and scores.std() and previous.std():
                each.correlation = round(float(np.corrcoef(previous, scores)[0, 1]), 2)
            previous = scores

    def _fit_sizes(self, reference: Reference) -> Array:
        """Returns the real number of children of each parent."""
        children = self.graph.children(reference)
        # The rows of each of a few things are counts such as a category has.
        are_few_things = reference.parents <= SHORT_VOCABULARY and not self._above(reference)
        reference.sizes = fit_knots(children[children > 0], True, 1 if are_few_things else self._min_entities)
        reference.slack = round(distance(children, children_of_parents(self.schema, reference))[0], 2)
        return children


def split_numbers(rows: Collection[int]) -> Array:
    """`Graph.splits` of a table whose splits have so many rows each."""
    return np.repeat(np.arange(len(rows)), list(rows))


def _parents_first(infos: list[TableInfo], references: list[Reference]) -> list[TableInfo]:
    """Of tables that refer to each other in a circle, the smallest comes first."""
    waiting, order = sorted(infos, key=lambda each: (each.rows, each.name)), []
    while waiting:
        names = {each.name for each in waiting}
        blocked = {each.table for each in references if each.parent in names and each.parent != each.table}
        order.append(next((each for each in waiting if each.name not in blocked), waiting[0]))
        waiting.remove(order[-1])
    return order


def _repeats(column: Field) -> bool:
    return len(column.present) > _LEAST_MEAN_SIZE * column.distinct


def _pairs_within(sizes: Array) -> float:
    return float((sizes * (sizes - 1.0)).sum() / 2)


def _chance_pairs(children: Array) -> float:
    """How many pairs of the children would share a parent if each picked one at random."""
    return _pairs_within(children.sum(keepdims=True)) / max(len(children), 1)


def _normal_scores(counts: Array) -> Array:
    _, places, ties = np.unique(counts, return_inverse=True, return_counts=True)
    scores: Array = hashing.normal_quantile((ties.cumsum() - ties / 2) / len(counts))[places]
    return scores
