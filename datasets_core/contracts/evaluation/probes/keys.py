"""Probes of facts across rows: unique tuples, constants within a group, inclusions and sortedness."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np

from ....schema.blocks import Array
from ...base.row_hashing import are_repeats
from ...stats.counting import first_of_each_entity, repeated_pairs
from .rows import EVIDENCE, Fact, Rows, identities_of, joint_identities, shuffled, to_compare
from .terms import Term

# Candidates are screened on this many pairs of rows that share a value.
_PAIRS, _MOST_TUPLES, _SCREENED = 2048, 40, 64
# A tuple is a key only if independent columns would repeat it in this share of the rows.
_LEAST_REPEATS = 0.02
_MOST_ROLES, _LEAST_ITEMS_OF_A_ROLE, _LEAST_INCLUDED = 12, 20, 20


def unique_tuples(real: Rows) -> Iterator[Fact]:
    """One, two or three columns whose values never repeat together."""
    terms = [] if real.axis else [term for term in _discrete(real) if real[term].present.all()]
    unique = [term for term in terms if real.distinct(term) == len(real)]
    for term in unique:
        if _would_repeat(real, term):
            advice = "If it is a clock, pass ordered=True, and if it is a key, give it the role 'id'."
            yield Fact(f"no two have the same {term}", (term,), _repeats, "rows", advice=advice)
    terms = sorted((term for term in terms if term not in unique), key=real.distinct, reverse=True)
    for members in sorted(_unrefuted_tuples(real, terms), key=len)[:_MOST_TUPLES]:
        yield Fact(f"no two have the same {' and '.join(map(str, members))}", members, _repeats, "rows")


def _unrefuted_tuples(real: Rows, terms: list[Term]) -> Iterator[tuple[Term, ...]]:
    # In a sorted table, neighbours would be no fair sample of the pairs.
    identities = np.array([shuffled(real.identities(term)) for term in terms])
    chances = np.array([np.square(np.bincount(each) / len(real)).sum() for each in identities])
    for first, term in enumerate(terms[:-1]):
        later, earlier = repeated_pairs(identities[first])[:, -_PAIRS:]
        others, rest = identities[first + 1 :], chances[first + 1 :]
        agree = (others[:, later] == others[:, earlier]).astype(np.float32)
        never_both = agree @ agree.T == 0
        # The diagonal stands for pairs of columns, and the rest for triples that hold no such pair.
        repeats = len(real) / 2 * chances[first] * np.outer(rest, rest)
        np.fill_diagonal(repeats, len(real) / 2 * chances[first] * rest)
        is_minimal = np.outer(~never_both.diagonal(), ~never_both.diagonal()) | np.eye(len(rest), dtype=bool)
        for pair in np.argwhere(np.triu(never_both & is_minimal & (repeats >= _LEAST_REPEATS))):
            yield (term, *(terms[first + 1 + each] for each in np.unique(pair)))


def _would_repeat(real: Rows, term: Term) -> bool:
    """Whether values drawn at random would. Measurements on a fine scale differ by chance."""
    values = real[term].values
    if values.dtype == object:
        return not any(" " in text for text in values[:_PAIRS])
    steps = np.diff(np.sort(values))
    return len(steps) > 0 and bool(np.mean(steps == steps.min()) > 0.5)


def _repeats(*columns: Array) -> Array:
    return are_repeats(joint_identities(*columns))


def constants_within_groups(real: Rows) -> Iterator[Fact]:
    """Functional dependencies: rows with the same key have the same value."""
    if real.axis:
        return
    terms = to_compare([term for term in real.own("number", "time", "duration", "text", "code") if term.is_column])
    identities = np.array([real.identities(term) for term in terms])
    for key in sorted(_discrete(real), key=real.distinct):
        later, earlier = _pairs_of_a_group(real, key)[:, :_PAIRS]
        first, second = identities[:, later], identities[:, earlier]
        both = (first >= 0) & (second >= 0)
        for number in np.flatnonzero(both.any(axis=1) & ~(both & (first != second)).any(axis=1)):
            term = terms[number]
            # Such pairs agree by chance as often as their value occurs.
            shares = np.bincount(identities[number] + 1) / real[term].present.sum()
            if term != key and -np.log(shares[first[number][both[number]] + 1]).sum() > 2 * EVIDENCE:
                yield Fact(f"those with the same {key} have the same {term}", (term, key), _differs_in_group, "rows")


def _pairs_of_a_group(real: Rows, key: Term) -> Array:
    """Rows with the same key, shape (2, pairs). An entity's own rows prove nothing, unless the key names it."""
    keys, entities = real.identities(key), real.field(key.column).entities
    if real.distinct(key) > real[key].present.sum() / 2:
        return np.zeros((2, 0), np.int64)
    if entities is None or real.distinct(key) == len(np.unique(entities)):
        return repeated_pairs(keys)
    rows = first_of_each_entity(keys, entities)
    pairs: Array = rows[repeated_pairs(keys[rows])]
    return pairs


def _differs_in_group(values: Array, keys: Array) -> Array:
    """A mask of the values that are not the commonest of their group."""
    groups, pairs = identities_of(keys), joint_identities(keys, values)
    commonest_last = np.lexsort((pairs, np.bincount(pairs)[pairs]))
    commonest = np.zeros(len(groups), np.int64)
    commonest[groups[commonest_last]] = pairs[commonest_last]
    differs: Array = pairs != commonest[groups]
    return differs


def constants_of_roles(real: Rows) -> Iterator[Fact]:
    """In a list of records: a field that is fixed, empty or filled wherever another has a certain value.

    A twin may have stand-ins for those values, so the fact says only how many there are.
    """
    roles = [term for term in real.own("text", "code") if real.axis and 1 < real.distinct(term) <= _MOST_ROLES]
    for role in roles:
        for term in real.own("text", "emptiness"):
            if term.column == role.column:
                continue
            tests: dict[str, Callable[[Array, Array], Array]] = {"the same": _differs_in_group}
            if term.sort == "emptiness":
                tests = {"empty": lambda empty, _: ~empty, "filled": lambda empty, _: empty}
            values, keys = real.complete((term, role))[1]
            for words, test in tests.items():
                shares = _shares_by_group(test(values, keys), identities_of(keys))
                if count := int((shares == 0).sum()):
                    sentence = f"{term} is {words} wherever {role.column!r} has {_certain(count)}"
                    yield Fact(sentence, (term, role), partial(_in_the_best_groups, test, count), "rows")


def _certain(count: int) -> str:
    return "a certain value" if count == 1 else f"one of {count} certain values"


def _shares_by_group(broken: Array, groups: Array) -> Array:
    """Infinite for a group that is too small to show anything."""
    sizes = np.bincount(groups)
    return np.where(sizes >= _LEAST_ITEMS_OF_A_ROLE, np.bincount(groups, broken) / sizes, np.inf)


def _in_the_best_groups(test: Callable[[Array, Array], Array], count: int, values: Array, keys: Array) -> Array:
    broken, groups = test(values, keys), identities_of(keys)
    return broken & np.isin(groups, np.argsort(_shares_by_group(broken, groups), kind="stable")[:count])


def inclusions(real: Rows) -> Iterator[Fact]:
    """A column whose values are all among those of a key, as a manager's id is among the employees'."""
    sets = {} if real.axis else value_sets(real)
    for inner, outer in permutations(sets, 2):
        # Two categories of one vocabulary include each other once both have shown all of it.
        if len(sets[outer]) > len(real) / 2 and is_included(sets[inner], sets[outer]):
            yield inclusion(inner, outer)


def inclusion(inner: Term, outer: Term) -> Fact:
    return Fact(f"{inner} is among the values of {outer}", (inner, outer), _not_among, "set")


def value_sets(real: Rows) -> dict[Term, set[Any]]:
    """The texts or whole numbers of each column that has enough for an inclusion to be no chance."""
    terms = [term for term in _discrete(real) if term.sort in ("text", "number")]
    sets = {term: set(real[term].values[real[term].present].tolist()) for term in terms}
    return {term: values for term, values in sets.items() if len(values) >= _LEAST_INCLUDED}


def is_included(inner: set[Any], outer: set[Any]) -> bool:
    """Numbers must be so where their neighbours mostly are not, since any small counts are among ids that count up."""
    if not inner <= outer:
        return False
    if isinstance(next(iter(outer)), str):
        return True
    step = np.diff(sorted(outer)).min()
    return sum(each + step in outer for each in inner) < len(inner) / 2


def _not_among(values: Array, among: Array) -> Array:
    known = set(among.tolist())
    return np.array([each not in known for each in values.tolist()], bool)


def sortedness(real: Rows) -> Iterator[Fact]:
    """Of rows as they stood in the data: a column that never falls, or never rises."""
    for term in real.own("number", "time", "text", "code"):
        values = real[term].values[real[term].present]
        for words, broken in (("rising", _falls), ("falling", _rises)):
            if (
                term.is_column
                and not broken(values[:_SCREENED]).any()
                and not broken(values).any()
                and real.distinct(term) > 1
            ):
                yield Fact(f"{term} is in {words} order", (term,), broken, "rows")


def _falls(values: Array) -> Array:
    """A mask of the values that are less than one before them."""
    ranks = np.unique(values, return_inverse=True)[1]
    return np.asarray(ranks < np.maximum.accumulate(ranks))


def _rises(values: Array) -> Array:
    return _falls(-np.unique(values, return_inverse=True)[1])


def _discrete(real: Rows) -> list[Term]:
    """The columns that could be keys: they vary, and hold no fractions."""
    terms = to_compare([term for term in real.own("number", "time", "text", "code") if term.is_column])
    return [term for term in terms if real.distinct(term) > 1 and not _has_fractions(*real[term])]


def _has_fractions(values: Array, present: Array) -> bool:
    return values.dtype.kind == "f" and bool((values[present] % 1).any())
