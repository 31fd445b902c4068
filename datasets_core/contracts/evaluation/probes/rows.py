"""`Rows`: the plain values of some rows, real or drawn, and `Fact`: something that may hold in all of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from ....randomness import hashing
from ....schema.blocks import Array
from ...base.field import Field
from ...base.strings import factorize
from .terms import Sort, Term, Values, lengths_of

#: Chance must be this unlikely, as a natural logarithm, to give a fact: once in 160,000 tries.
EVIDENCE = 12
# Terms are compared with each other up to this many of a sort: the first and the last ones.
_MOST_COMPARED = 64


class Fact(NamedTuple):
    #: Completes "In all real rows, ...". It holds no value of the data.
    sentence: str
    #: The first is the one to mend.
    terms: tuple[Term, ...]
    #: Given each term's values where all are present, a mask of those that break the fact.
    broken: Callable[..., Array]
    #: What can break it: a row by itself, rows together, or the set of a column's values, whichever rows hold them.
    scope: Literal["row", "rows", "set"] = "row"
    #: The share of real rows that may break it.
    exceptions: float = 0.0
    #: An option of recording that may make the twin keep it, as a sentence.
    advice: str = ""


class Rows:
    """With an `axis`, which names a column of lists, there is a value for each item: a row's own ones are repeated."""

    def __init__(
        self, fields: Mapping[str, Field], count: int, terms: Sequence[Term] = (), axis: str | None = None
    ) -> None:
        """The first `count` rows of the `fields`."""
        self._fields, self._count, self._terms, self.axis = fields, count, terms, axis
        self._values: dict[Term, Values] = {}
        self._identities: dict[Term, Array] = {}

    def head(self, count: int) -> Rows:
        return Rows(self._fields, min(count, self._count), self._terms, self.axis)

    def terms(self, *sorts: Sort) -> list[Term]:
        return [term for term in self._terms if term.sort in sorts]

    def own(self, *sorts: Sort) -> list[Term]:
        """Without the terms that are merely repeated for each item."""
        return [term for term in self.terms(*sorts) if term.per_item == bool(self.axis)]

    def field(self, name: str) -> Field:
        return self._fields[name].take(slice(self._count))

    @cached_property
    def owners(self) -> Array:
        """The row that each value belongs to, counted from 0."""
        rows = np.arange(self._count)
        return np.repeat(rows, lengths_of(self.field(self.axis))) if self.axis else rows

    def __len__(self) -> int:
        return len(self.owners)

    def __getitem__(self, term: Term) -> Values:
        if term not in self._values:
            self._values[term] = self._read(term)
        return self._values[term]

    def identities(self, term: Term) -> Array:
        """Numbers from 0 that are equal exactly where the values are, and -1 where there is none."""
        if term not in self._identities:
            values, present = self[term]
            self._identities[term] = np.full(len(self), -1)
            self._identities[term][present] = identities_of(values[present])
        return self._identities[term]

    def distinct(self, term: Term) -> int:
        return int(self.identities(term).max(initial=-1)) + 1

    def complete(self, terms: Sequence[Term]) -> tuple[Array, list[Array]]:
        """The places at which all terms are present, and each term's values there."""
        places = np.flatnonzero(np.all([self[term].present for term in terms], axis=0))
        return places, [self[term].values[places] for term in terms]

    def tried(self, fact: Fact) -> tuple[Array, Array]:
        """The places to which a fact applies, and those of them that break it."""
        places, values = self.complete(fact.terms[:1] if fact.scope == "set" else fact.terms)
        values += [self.complete([term])[1][0] for term in fact.terms[len(values) :]]
        return places, places[fact.broken(*values)] if len(places) else places

    def _read(self, term: Term) -> Values:
        field = self.field(term.column)
        values, present = term.read(field)
        if not self.axis:
            return Values(values, present)
        if not term.per_item:
            return Values(values[self.owners], present[self.owners])
        # In a twin, lists that should be equally long may not be. Such a row has no items to compare.
        lengths = lengths_of(field)
        agree = lengths == lengths_of(self.field(self.axis))
        aligned = Values(np.zeros(len(self), values.dtype), np.zeros(len(self), bool))
        aligned.values[agree[self.owners]] = values[np.repeat(agree, lengths)]
        aligned.present[agree[self.owners]] = present[np.repeat(agree, lengths)]
        return aligned


def identities_of(values: Array) -> Array:
    """Numbers from 0 that are equal exactly where the values are."""
    if values.dtype != object:
        return np.unique(values, return_inverse=True)[1]
    return factorize([each.tobytes() if isinstance(each, np.ndarray) else each for each in values])[0]


def joint_identities(*columns: Array) -> Array:
    """Numbers from 0 that are equal exactly where the values of all columns are."""
    joint = identities_of(columns[0])
    for column in columns[1:]:
        joint = identities_of(joint * len(column) + identities_of(column))
    return joint


def shuffled(values: Array) -> Array:
    """In an order that depends on nothing but their number."""
    return values[np.argsort(hashing.mix(np.arange(len(values))))]


def to_compare(terms: list[Term]) -> list[Term]:
    """Few enough terms to try all their pairs and triples."""
    half = _MOST_COMPARED // 2
    return terms if len(terms) <= _MOST_COMPARED else terms[:half] + terms[-half:]


def unless(holds: Callable[..., object]) -> Callable[..., Array]:
    """`Fact.broken` from a function of one row's values."""
    return lambda *columns: np.array([not holds(*row) for row in zip(*columns, strict=True)], bool)


def unusual(values: Array) -> Array:
    """A mask of the values that are not the commonest one."""
    identities = identities_of(values)
    differs: Array = identities != np.bincount(identities, minlength=1).argmax()
    return differs
