"""Finding the entities that a table's rows repeat, such as the patients of a table of visits.

Rows that agree in a key, or in a few columns together, are taken for one entity if they then agree in other columns
too, far beyond chance. Those columns are the entity's attributes.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping

import numpy as np

from ...schema.blocks import Array
from ..base import column_names
from ..base.field import Field
from ..base.hierarchy import Grouping, is_constant
from . import keys, plausibility
from .agreement import LEAST_KAPPA, AgreementMeter, combined

# The search for a key of several columns: its most columns, and the kappa with which a column is added to it.
_LONGEST_TUPLE, _KAPPA_TO_JOIN = 4, 0.1
# Columns agree about equally well if their kappa is this share of the best one's.
_SIMILAR_KAPPA = 0.7
# A column of no more values than this that changes now and then is a state, such as living in a city.
_VALUES_OF_A_STATE = 10
# So many people may share a birth date, but hardly more.
_SHARED_BY_CHANCE = 3
# What bounds the search in a wide table.
_MOST_COLUMNS, _MOST_SEEDS = 200, 40


def find_groupings(
    fields: Mapping[str, Field],
    min_entities: int,
    *,
    key: str | None = None,
    no_keys: Collection[str] = (),
    calendars: Collection[str] = (),
) -> list[Grouping]:
    """The groupings of some single-valued fields, the one with most entities first. No two share an attribute.

    Args:
        fields: Of the same rows, which should stand in no meaningful order.
        min_entities: Fewer entities than this are looked for only where the columns look personal.
        key: A column that is known to name the entity.
        no_keys: Columns that are known not to.
        calendars: Columns of dates. What such a date decides describes the day, unless it looks personal.
    """
    search = _EntitySearch(fields, min_entities, no_keys)
    found = [search.grouping_by(key)] if key else []
    taken = {name for each in found for name in each.attributes}
    found += search.run(taken | {name for each in calendars for name in search.describing_the_day(each)})
    for grouping in found:
        # The entities may repeat others in turn, which the same search finds among one row of each.
        own = {name: fields[name].take(grouping.first_rows) for name in grouping.attributes if name != grouping.key}
        grouping.parents = find_groupings(own, min_entities, no_keys=no_keys)
        for ancestor in (each for parent in grouping.parents for each in parent.with_ancestors()):
            ancestor.numbers = ancestor.numbers[grouping.numbers]
    return found


class _EntitySearch:
    """A seed is a column by whose values the rows are grouped on trial."""

    def __init__(self, fields: Mapping[str, Field], min_entities: int, no_keys: Collection[str]) -> None:
        self._fields, self._min_entities, self._no_keys = fields, min_entities, no_keys
        varying = {name: each for name, each in fields.items() if each.distinct > 1}
        self._agreement = AgreementMeter(varying)
        #: Those with most values first.
        self._names = sorted(varying, key=lambda name: -fields[name].distinct)

    def run(self, taken: set[str]) -> Iterator[Grouping]:
        """The groupings of the columns that are not `taken`. Keys of several columns are tried if no single one is."""
        repeating = [each for each in self._lookup(self._names) if each.distinct < len(each.present)]
        seeds = repeating[:_MOST_SEEDS]
        seeds += [each for each in repeating[_MOST_SEEDS:] if keys.is_named_key(each, self._min_entities)]
        before = len(taken)
        for finder in (self._by_one_column, self._by_several_columns):
            for seed in seeds:
                free = [name for name in self._names if name not in taken]
                if seed.name in free and seed.name not in self._no_keys and (grouping := finder(seed, free)):
                    taken.update(grouping.attributes)
                    yield grouping
            if len(taken) > before:
                return

    def describing_the_day(self, calendar: str) -> list[str]:
        """A column of dates and those that it decides, unless any of them looks personal."""
        names = self.grouping_by(calendar).attributes
        return [] if self._any_personal(names) else names

    def grouping_by(self, key: str, names: list[str] | None = None) -> Grouping:
        """The entities that a known key names, with their attributes among `names`."""
        entities = self._fields[key].identities
        agreeing = self._agreement.attributes(entities, (name for name in names or self._names if name != key))
        attributes = [
            each.name
            for each in self._lookup(agreeing)
            if each.distinct > _VALUES_OF_A_STATE or is_constant(each.identities, entities)
        ]
        return Grouping(_alone_if_unknown(entities), self._in_column_order([key, *attributes]), key, personal=True)

    def _by_one_column(self, seed: Field, names: list[str]) -> Grouping | None:
        if keys.is_named_key(seed, self._min_entities):
            grouping = self.grouping_by(seed.name, names)
            grouping.personal = self._any_personal(grouping.attributes)
            return grouping
        entities = seed.identities
        others = self._agreement.attributes(entities, (name for name in names[:_MOST_COLUMNS] if name != seed.name))
        others = self._agreement.attributes(_without_blanks(seed), others)
        telling = [
            each
            for each in self._lookup(others)
            if not column_names.names_a_thing(each.name) and not plausibility.restates(seed, each)
        ]
        are_passages = keys.are_passages(seed, self._min_entities)
        if not telling and not are_passages and not self._is_a_repeated_identifier(seed):
            return None
        others += self._agreement.attributes(entities, (name for name in names[_MOST_COLUMNS:] if name != seed.name))
        grouping = self._grouping_of(entities, [seed.name, *others])
        if grouping.personal or are_passages:
            return grouping
        attributes = self._lookup(grouping.attributes)
        return grouping if plausibility.is_an_entity(grouping, attributes, seed, telling, self._min_entities) else None

    def _by_several_columns(self, seed: Field, names: list[str]) -> Grouping | None:
        """Where no column tells entities apart, add columns that partly agree, until the others agree wholly."""
        chosen, entities, names = [seed.name], seed.identities, names[:_MOST_COLUMNS]
        while len(chosen) < _LONGEST_TUPLE and entities.max() < len(seed) / 2:
            added = self._best_to_add(entities, (name for name in names if name not in chosen))
            if added is None:
                break
            chosen.append(added)
            entities = combined([entities, self._fields[added].identities])
        if len(chosen) == 1 or not self._min_entities <= entities.max() + 1 <= len(seed) / 2:
            return None
        others = self._agreement.attributes(entities, (name for name in names if name not in chosen))
        grouping = self._grouping_of(entities, [*chosen, *others])
        if not plausibility.is_sparse(grouping, self._lookup(grouping.attributes)):
            return None
        return None if plausibility.are_mostly_formulas(grouping, self._lookup(grouping.attributes)) else grouping

    def _best_to_add(self, entities: Array, names: Iterable[str]) -> str | None:
        """Of the columns that partly agree about as well as any, the first: it has most values, and so splits most."""
        measured = self._agreement.measure(entities, names)
        partly = {name: each.kappa for name, each in measured.items() if _KAPPA_TO_JOIN < each.kappa < LEAST_KAPPA}
        return next((name for name, kappa in partly.items() if kappa > _SIMILAR_KAPPA * max(partly.values())), None)

    def _grouping_of(self, entities: Array, attributes: list[str]) -> Grouping:
        """The attributes tell apart entities that share their number in `entities` by chance."""
        fields, first_column = self._lookup(attributes), next(iter(self._fields))
        complete = [each.identities for each in fields if not each.missing.any()]
        entities = combined([_alone_if_unknown(entities), *complete])
        unique = (each for each in fields if each.distinct == entities.max() + 1)
        candidates = (each for each in unique if keys.could_be_a_key(each) or each.name == first_column)
        key = next((each.name for each in candidates if keys.is_whole(each) or each.is_text), None)
        return Grouping(entities, self._in_column_order(attributes), key, self._any_personal(attributes))

    def _is_a_repeated_identifier(self, field: Field) -> bool:
        """Whether more rows share a phone number or a birth date than different people would."""
        is_shared = bool(np.bincount(field.identities + 1)[1:].max() > _SHARED_BY_CHANCE)
        return is_shared and column_names.names_an_identifier(field.name) and self._any_personal([field.name])

    def _any_personal(self, names: list[str]) -> bool:
        return any(keys.is_personal(each, self._min_entities) for each in self._lookup(names))

    def _lookup(self, names: list[str]) -> list[Field]:
        return [self._fields[name] for name in names]

    def _in_column_order(self, names: list[str]) -> list[str]:
        return [name for name in self._fields if name in names]


def _without_blanks(field: Field) -> Array:
    """`identities`, with -1 for a zero or a blank. That other columns are blank in the same rows is no evidence."""
    if field.column.dtype.kind in "mM":
        return field.identities
    return np.where(field.values == ("" if field.is_text else 0), -1, field.identities)


def _alone_if_unknown(identities: Array) -> Array:
    """A row that lacks its key is an entity by itself."""
    numbers = identities.copy()
    numbers[identities < 0] = identities.max() + 1 + np.arange(np.count_nonzero(identities < 0))
    return numbers
