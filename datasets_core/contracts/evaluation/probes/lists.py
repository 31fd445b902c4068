"""Probes of lists: how they start, go on and end, and what they hold."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from ....schema.blocks import Array
from .rows import Fact, Rows, to_compare, unless, unusual
from .terms import Term, first_item, last_item

_SCREENED, _MOST_STATES, _LEAST_VALUES = 100, 20, 20
# Shares that were rounded add up to their total this nearly.
_ROUNDING = 0.02

_PROPERTIES: dict[str, Callable[[Array], object]] = {
    "are in rising order": lambda items: (items[1:] >= items[:-1]).all(),
    "are in falling order": lambda items: (items[1:] <= items[:-1]).all(),
    "are all different": lambda items: len(set(items.tolist())) == len(items),
    "add up to 1": lambda items: items.dtype.kind == "f" and abs(items.sum() - 1) <= _ROUNDING,
}


def ends(real: Rows) -> Iterator[Fact]:
    """A first or last item that is always the same."""
    for whole in _sequences(real):
        for place, read in (("first", first_item), ("last", last_item)):
            term = Term(whole.column, "code", read, f"the {place} item of ")
            if real.head(_SCREENED).distinct(term) == 1:
                yield Fact(f"{term} is the same", (term,), unusual)


def successions(real: Rows) -> Iterator[Fact]:
    """In a list of few states, such as roles or tags: which may come first or last, and which may follow which."""
    for term in _sequences(real):
        lists = real.complete([term])[1][0]
        if len({item for items in lists[:_SCREENED] for item in items.tolist()}) <= _MOST_STATES:
            seen = {pair for items in lists for pair in _steps(items)}
            holds = partial(_takes_only, seen, {state for state, _ in seen})
            yield Fact(
                f"the items of {term} start, follow each other and end only in certain ways", (term,), unless(holds)
            )


def _steps(items: Array) -> Iterator[tuple[object, object]]:
    return pairwise([None, *items.tolist(), None])


def _takes_only(seen: set[tuple[object, object]], states: set[object], items: Array) -> bool:
    """A stand-in is no known state, so nothing can be said of it."""
    return all(pair in seen or not states.issuperset(pair) for pair in _steps(items))


def properties(real: Rows) -> Iterator[Fact]:
    """Lists that are sorted, hold nothing twice, or are shares of a whole."""
    for term in real.own("list"):
        lists = real.head(_SCREENED).complete([term])[1][0]
        for words, holds in _PROPERTIES.items():
            # Texts and measurements differ by chance.
            is_telling = "different" not in words or (len(lists) and _has_few_values(lists))
            if is_telling and any(len(items) > 1 for items in lists) and all(map(holds, lists)):
                yield Fact(f"the items of {term} {words}", (term,), unless(holds))


def _has_few_values(lists: Array) -> bool:
    items = np.concatenate(list(lists))
    return len(np.unique(items)) < len(items) / 2


def members(real: Rows) -> Iterator[Fact]:
    """A value that is in its row's list, as an answer is among the choices."""
    head = real.head(_SCREENED)
    for among in to_compare(real.own("list")):
        for term in to_compare([term for term in real.own("text", "number") if term.is_column]):
            values, lists = head.complete([term, among])[1]
            if len(values) and all(map(_is_in, values, lists)):
                yield Fact(f"{term} is among the items of {among}", (term, among), unless(_is_in))


def _is_in(value: object, items: Array) -> bool:
    return value in items.tolist()


def markers(real: Rows) -> Iterator[Fact]:
    """A word or an item that every row has exactly once, though others vary, such as `<image>` or a separator."""
    for term in [*_sequences(real), *(term for term in real.own("text") if term.is_column)]:
        values = real[term].values[real[term].present][:_SCREENED]
        singles = [_singles(value) for value in values]
        if len(set().union(*singles)) >= _LEAST_VALUES and (count := len(set.intersection(*singles))):
            noun = "item" if term.sort == "list" else "word"
            which = f"a certain {noun}" if count == 1 else f"each of {count} certain {noun}s"
            yield Fact(f"{term} holds {which} exactly once", (term,), partial(_lacks_a_marker, count))


def _singles(value: str | Array) -> set[object]:
    counts = Counter(value.split() if isinstance(value, str) else value.tolist())
    return {each for each, count in counts.items() if count == 1}


def _lacks_a_marker(count: int, values: Array) -> Array:
    """The markers are the commonest of what occurs once, since a twin may have stand-ins for them."""
    singles = [_singles(value) for value in values]
    counts = Counter(each for row in singles for each in sorted(row, key=str))
    commonest = {each for each, _ in counts.most_common(count)}
    return np.array([len(commonest & row) < count for row in singles], bool)


def _sequences(real: Rows) -> list[Term]:
    """The lists of texts, and those of whole numbers that vary in length. Others are vectors of features."""
    columns = {term: real.field(term.column).column for term in real.own("list")}
    return [
        term for term, each in columns.items() if each.dtype.kind in "SU" or (each.variable and each.dtype.kind in "iu")
    ]
