"""Probes of text that refers to text: copies, prefixes, substrings and their offsets."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice, permutations, product

from .rows import Fact, Rows, to_compare, unless
from .terms import Term

_SCREENED, _LEAST_ROWS = 16, 4
# Texts that agree in this many first characters have a prefix in common, and not just a first word.
_PREFIX = 16

#: The strongest first. Each is given the part and then the whole.
_RELATIONS: dict[str, Callable[[str, str], bool]] = {
    "is the same as": lambda part, whole: part == whole,
    "is the start of": lambda part, whole: whole.startswith(part),
    "is the end of": lambda part, whole: whole.endswith(part),
    "is a substring of": lambda part, whole: part in whole,
    "starts in the same way as": lambda part, whole: part[:_PREFIX] == whole[:_PREFIX],
}


def substrings(real: Rows) -> Iterator[Fact]:
    texts = to_compare([term for term in real.terms("text") if real.distinct(term) > 1])
    for part, whole in permutations(texts, 2):
        if part.column == whole.column or (real.axis and not (part.per_item or whole.per_item)):
            continue
        if not _seems(real, _overlap, part, whole):
            continue
        if words := next((words for words, holds in _RELATIONS.items() if _seems(real, holds, part, whole)), None):
            yield from _offsets(real, part, whole)
            yield Fact(f"{part} {words} {whole}", (part, whole), unless(_RELATIONS[words]))


def _overlap(part: str, whole: str) -> bool:
    """What each of the relations implies."""
    return part[:_PREFIX] in whole


def _offsets(real: Rows, part: Term, whole: Term) -> Iterator[Fact]:
    numbers = [term for term in to_compare(real.terms("number")) if real.distinct(term) > 1]
    for offset, (words, holds) in product(numbers, (("starts", _starts_at), ("ends", _ends_at))):
        if _seems(real, holds, part, whole, offset):
            yield Fact(
                f"{part} {words} in {whole} at the offset that is {offset}", (part, whole, offset), unless(holds)
            )


def _starts_at(part: str, whole: str, offset: float) -> bool:
    return 0 <= offset <= len(whole) and whole.startswith(part, int(offset))


def _ends_at(part: str, whole: str, offset: float) -> bool:
    return _starts_at(part, whole, offset - len(part))


def _seems(real: Rows, holds: Callable[..., bool], *terms: Term) -> bool:
    """Whether it holds in the first rows that have all the terms."""
    columns = [real[term] for term in terms]
    places = (place for place in range(min(len(real), 16 * _SCREENED)) if all(each.present[place] for each in columns))
    seen = 0
    for place in islice(places, _SCREENED):
        if not holds(*(each.values[place] for each in columns)):
            return False
        seen += 1
    return seen >= _LEAST_ROWS
