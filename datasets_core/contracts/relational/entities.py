"""Finding the entities that a table's rows repeat, such as the patients of a table of visits.

Rows that agree in a key, or in a few columns together, are taken for one entity if they then agree in other columns
too, far beyond chance. Those columns are the entity's attributes.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from ...schema.blocks import Array
from ..base import column_names
from ..base.field import Field
from ..base.hierarchy import Grouping, is_constant
from ..base.personal_text import SHORT_VOCABULARY, looks_personal
from ..stats.counting import repeated_pairs
from ..stats.pattern import look_like_codes

# An attribute agrees among an entity's rows this much of the way from chance to always (Cohen's kappa). The rest is
# room for corrected entries, and for two entities that share a birth date.
_LEAST_KAPPA = 0.9
# Minus the logarithm of the chance of that agreement. Among a million pairs of columns none reaches it.
_EVIDENCE = 20
# Two numbers whose ranks correlate this well are one quantity in two units.
_SAME_QUANTITY = 0.98
# The adjusted R² of ranks from which a number is a formula of others. A person's salary or birth date is far below.
_FORMULA = 0.7
# The search for a key of several columns: its most columns, and the kappa with which a column is added to it.
_LONGEST_TUPLE, _KAPPA_TO_JOIN = 4, 0.1
_VALUES_OF_A_STATE, _SHARED_BY_CHANCE = 10, 3
# What bounds the search in a wide table.
_MOST_COLUMNS, _MOST_SEEDS, _MOST_PAIRS = 200, 40, 4000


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
    search = _Search(fields, min_entities, no_keys)
    found = [search.grouping_by(key)] if key else []
    taken = {name for each in found for name in each.attributes}
    found += search.run(taken | {name for each in calendars for name in search.describing_the_day(each)})
    for grouping in found:
        firsts = np.unique(grouping.numbers, return_index=True)[1]
        own = {name: fields[name].take(firsts) for name in grouping.attributes if name != grouping.key}
        grouping.parents = find_groupings(own, min_entities, no_keys=no_keys)
        for ancestor in (each for parent in grouping.parents for each in parent.with_ancestors()):
            ancestor.numbers = ancestor.numbers[grouping.numbers]
    return found


def combined(columns: list[Array]) -> Array:
    """Numbers from 0 that are equal where rows agree in all of some `Field.identities`."""
    numbers = np.zeros(len(columns[0]), np.int64)
    for each in columns:
        numbers = np.unique(numbers * (int(each.max()) + 2) + each + 1, return_inverse=True)[1]
    return numbers


def has_personal_text(field: Field) -> bool:
    """Whether a field's single texts, or its declared classes, look personal."""
    texts = field.column.classes or (field.present.tolist() if field.is_text and field.single else ())
    return looks_personal(field.name, texts)


class _Search:
    def __init__(self, fields: Mapping[str, Field], min_entities: int, no_keys: Collection[str]) -> None:
        self._fields, self._min_entities, self._no_keys = fields, min_entities, no_keys
        varying = [name for name, each in fields.items() if each.distinct > 1]
        #: Those with most values first.
        self._names = sorted(varying, key=lambda name: -fields[name].distinct)
        self._shares = {
            name: np.bincount(fields[name].identities + 1)[1:] / len(fields[name].present) for name in varying
        }

    def run(self, taken: set[str]) -> Iterator[Grouping]:
        repeating = [name for name in self._names if self._fields[name].distinct < len(self._fields[name].present)]
        seeds = [name for place, name in enumerate(repeating) if place < _MOST_SEEDS or self._is_named_key(name)]
        before = len(taken)
        for finder in (self._by_one_column, self._by_several_columns):
            for seed in seeds:
                free = [name for name in self._names if name not in taken]
                if seed in free and seed not in self._no_keys and (grouping := finder(seed, free)):
                    taken.update(grouping.attributes)
                    yield grouping
            if len(taken) > before:
                return

    def describing_the_day(self, calendar: str) -> list[str]:
        names = self.grouping_by(calendar).attributes
        return [] if any(map(self._is_personal, names)) else names

    def grouping_by(self, key: str, names: list[str] | None = None) -> Grouping:
        numbers = self._fields[key].identities
        others = self._constant(numbers, [name for name in names or self._names if name != key])
        # A column of few values that changes now and then is a state, such as living in a city.
        others = [
            name
            for name in others
            if self._fields[name].distinct > _VALUES_OF_A_STATE or is_constant(self._fields[name].identities, numbers)
        ]
        return Grouping(_alone_if_unknown(numbers), self._in_order([key, *others]), key, personal=True)

    def _by_one_column(self, seed: str, names: list[str]) -> Grouping | None:
        if self._is_named_key(seed):
            grouping = self.grouping_by(seed, names)
            grouping.personal = any(map(self._is_personal, grouping.attributes))
            return grouping
        numbers = self._fields[seed].identities
        others = self._constant(numbers, [name for name in names[:_MOST_COLUMNS] if name != seed])
        others = self._constant(self._without_blanks(seed), others)
        telling = [name for name in others if not column_names.names_a_thing(name) and not self._restates(seed, name)]
        # Two people may share a birth date, but hardly more.
        is_shared = np.bincount(numbers + 1)[1:].max() > _SHARED_BY_CHANCE
        if not telling and not (is_shared and column_names.names_an_identifier(seed) and self._is_personal(seed)):
            return None
        others += self._constant(numbers, [name for name in names[_MOST_COLUMNS:] if name != seed])
        grouping = self._grouping_of(numbers, [seed, *others])
        return grouping if grouping.personal or self._is_an_entity(grouping, seed, telling) else None

    def _by_several_columns(self, seed: str, names: list[str]) -> Grouping | None:
        """Where no column tells entities apart, add columns that partly agree, until the others agree wholly."""
        chosen, numbers, rows = [seed], self._fields[seed].identities, len(self._fields[seed])
        names = names[:_MOST_COLUMNS]
        while len(chosen) < _LONGEST_TUPLE and 2 * numbers.max() < rows:
            pairs = repeated_pairs(numbers)[:, :_MOST_PAIRS]
            kappas = {name: self._agreement(name, pairs)[0] for name in names if name not in chosen}
            partly = [name for name, kappa in kappas.items() if _KAPPA_TO_JOIN < kappa < _LEAST_KAPPA]
            if not partly:
                break
            # Of columns that agree alike, the one with most values splits the groups most.
            alike = [name for name in partly if kappas[name] > 0.7 * max(map(kappas.__getitem__, partly))]
            chosen.append(alike[0])
            numbers = combined([numbers, self._fields[chosen[-1]].identities])
        if len(chosen) < 2 or not self._min_entities <= numbers.max() + 1 <= rows / 2:
            return None
        others = self._constant(numbers, [name for name in names if name not in chosen])
        grouping = self._grouping_of(numbers, [*chosen, *others])
        return grouping if self._is_sparse(grouping) and not self._is_a_formula(grouping, seed, chosen[1:]) else None

    def _is_sparse(self, grouping: Grouping) -> bool:
        """Whether nearly all tuples repeat, and differ from each other in several columns, as people do.

        Where columns are only correlated, many tuples occur once, and leaving a column out merges many others.
        """
        columns, sizes = [self._fields[name].identities for name in grouping.attributes], grouping.sizes
        fewer = (combined(columns[:place] + columns[place + 1 :]) for place in range(len(columns)))
        redundant = sum(each.max() + 1 > 0.8 * len(sizes) for each in fewer)
        is_large = len(sizes) > SHORT_VOCABULARY or _are_even(sizes)
        is_skewed = np.mean(sizes == 1) > 0.25 or sizes.std() > sizes.mean()
        return bool(is_large and not is_skewed and redundant > len(columns) / 2)

    def _grouping_of(self, numbers: Array, attributes: list[str]) -> Grouping:
        """The attributes tell apart entities that share their `numbers` by chance."""
        fields = [self._fields[name] for name in attributes]
        complete = [each.identities for each in fields if not each.missing.any()]
        numbers = combined([_alone_if_unknown(numbers), *complete])
        unique = [each for each in fields if each.distinct == numbers.max() + 1]
        keys = [each.name for each in unique if _could_be_a_key(each) or each.name == next(iter(self._fields))]
        key = next((name for name in keys if _is_whole(self._fields[name]) or self._fields[name].is_text), None)
        return Grouping(numbers, self._in_order(attributes), key, any(map(self._is_personal, attributes)))

    def _is_an_entity(self, grouping: Grouping, seed: str, telling: list[str]) -> bool:
        """Tells a patient, whom its attributes single out, from a town that decides its region."""
        count, field = len(grouping.sizes), self._fields[seed]
        own = [self._fields[name] for name in grouping.attributes if 2 * self._fields[name].distinct > count]
        if count < self._min_entities:
            return False
        if count <= SHORT_VOCABULARY:
            # A few words with one number each are a price list.
            words = [each for each in own if _are_words(each)]
            if any(column_names.names_a_thing(each.name) for each in own) or (words and len(own) - len(words) < 2):
                return False
        if _are_even(grouping.sizes) and (len(own) > 1 or _is_whole(field) or field.is_text):
            # A panel: each entity was measured about equally often.
            return True
        if self._is_a_formula(grouping, seed, telling):
            return False
        if field.distinct > len(field.present) / 2:
            # Values that seldom repeat, and then with others: a few heavy entities among many.
            return len(telling) > 1 or int(grouping.sizes.max()) >= self._min_entities
        told_apart = int(combined([self._fields[name].identities for name in telling]).max()) + 1
        return 2 * told_apart > count or (count > SHORT_VOCABULARY and not field.is_text and _has_many_digits(field))

    def _is_named_key(self, name: str) -> bool:
        field = self._fields[name]
        if not _could_be_a_key(field) or field.distinct < 2:
            return False
        is_key = column_names.names_a_key(name) and not column_names.names_a_thing(name)
        return self._is_personal(name) or (is_key and field.distinct > SHORT_VOCABULARY)

    def _is_personal(self, name: str) -> bool:
        field = self._fields[name]
        if column_names.names_an_identifier(name) and _has_many_digits(field):
            return True
        if column_names.names_a_person(name) and _could_be_a_key(field):
            # A few words under "subject" may be topics, and a few numbers under "driver" a count.
            is_coded = column_names.names_a_key(name) or (field.is_text and not _are_words(field))
            least = 3 if is_coded else SHORT_VOCABULARY + 1 if _are_words(field) else self._min_entities
            if field.distinct >= least:
                return True
        return has_personal_text(field)

    def _without_blanks(self, name: str) -> Array:
        """A zero or a blank says that there is nothing. That other columns are then blank too is no evidence."""
        field = self._fields[name]
        if field.column.dtype.kind in "mM":
            return field.identities
        return np.where(field.values == ("" if field.is_text else 0), -1, field.identities)

    def _constant(self, numbers: Array, names: list[str]) -> list[str]:
        """The columns in which the rows of one number agree."""
        pairs = repeated_pairs(numbers)[:, :_MOST_PAIRS]
        measured = ((name, *self._agreement(name, pairs)) for name in names)
        return [name for name, kappa, evidence in measured if kappa >= _LEAST_KAPPA and evidence > _EVIDENCE]

    def _agreement(self, name: str, pairs: Array) -> tuple[float, float]:
        """Cohen's kappa of a column among pairs of rows, and minus the logarithm of the chance of its agreements."""
        later, earlier = self._fields[name].identities[pairs]
        both = (later >= 0) & (earlier >= 0)
        if not both.any():
            return 0.0, 0.0
        same, shares = both & (later == earlier), self._shares[name]
        by_chance = float(shares[later[both]].mean())
        return (same.sum() / both.sum() - by_chance) / (1 - by_chance), float(-np.log(shares[later[same]]).sum())

    def _restates(self, seed: str, name: str) -> bool:
        """Whether a column is the seed in another unit, or is cut from it as a band of ages is."""
        first, second = self._fields[seed], self._fields[name]
        if first.is_text:
            return False
        both = ~first.missing & ~second.missing
        ranks, others = first.identities[both], second.identities[both]
        changes = np.count_nonzero(np.diff(others[np.argsort(ranks, kind="stable")]))
        if changes < second.distinct <= first.distinct / 2:
            return True
        return not second.is_text and bool(abs(np.corrcoef(ranks, others)[0, 1]) > _SAME_QUANTITY)

    def _is_a_formula(self, grouping: Grouping, seed: str, others: list[str]) -> bool:
        """Whether the seed follows from other attributes, as an instalment does from a loan's amount and rate."""
        firsts = np.unique(grouping.numbers, return_index=True)[1]
        ranks = np.array([_ranks(self._fields[name])[firsts] for name in (seed, *others)], np.float64).T
        ranks -= ranks.mean(axis=0)
        freedom = len(firsts) - len(others) - 1
        if freedom < 1 or not ranks[:, 0].any():
            return False
        residuals = ranks[:, 0] - ranks[:, 1:] @ np.linalg.lstsq(ranks[:, 1:], ranks[:, 0], rcond=None)[0]
        return bool(1 - (residuals @ residuals / freedom) / ranks[:, 0].var(ddof=1) > _FORMULA)

    def _in_order(self, names: list[str]) -> list[str]:
        return [name for name in self._fields if name in names]


def _alone_if_unknown(identities: Array) -> Array:
    """A row that lacks its key is an entity by itself."""
    numbers = identities.copy()
    numbers[identities < 0] = identities.max() + 1 + np.arange(np.count_nonzero(identities < 0))
    return numbers


def _could_be_a_key(field: Field) -> bool:
    if field.is_text or field.column.classes:
        return True
    named = column_names.names_a_key(field.name) or column_names.names_a_person(field.name)
    return named and _is_whole(field)


def _is_whole(field: Field) -> bool:
    return field.column.dtype.kind in "iuf" and bool((field.present % 1 == 0).all())


def _are_words(field: Field) -> bool:
    """As opposed to numbers, and to codes such as `P017`."""
    texts = np.array(field.column.classes) if field.column.classes else field.present if field.is_text else None
    return texts is not None and not look_like_codes(texts)


def _are_even(sizes: Array) -> bool:
    """Whether group sizes vary far less than they would if each row had drawn its group at random."""
    return bool(sizes.mean() >= 2 and sizes.var() < sizes.mean() / 2)


def _ranks(field: Field) -> Array:
    """Text in alphabetical order."""
    return np.unique(field.values.astype(str), return_inverse=True)[1] if field.is_text else field.identities


def _has_many_digits(field: Field) -> bool:
    """Whether values are so exact that two rows would not share one by chance, as with 87654.32."""
    if field.is_text or field.column.dtype.kind in "mM":
        return field.distinct > 2
    values = np.unique(field.present).astype(np.float64)
    gaps = np.diff(values[np.isfinite(values)])
    return bool(len(gaps) and np.median(gaps) > 20 * min(gaps.min(), 1))
