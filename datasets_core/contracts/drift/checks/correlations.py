"""Pairs of single values that go together. A link needs no names of categories, and no scale of numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....schema.blocks import Array
from ...base.baseline import Correlation
from ...base.table import Table

#: A link is broken once it has lost more than a quarter of its strength, and chance does not explain the loss.
KEPT_PART = 0.75
# A category with more values tells too much by chance.
_MOST_VALUES = 64
_MOST_FIELDS, _MOST_CATEGORIES, _ROWS_TO_SEARCH = 400, 40, 1000
# A link is recorded if it is at least this strong, and this many standard errors from nothing.
_LEAST_STRENGTH, _LEAST_ERRORS = 0.15, 6
# From this strength on, single rows can be seen to break a link.
_CLOSE = 0.9
_LINKS_PER_FIELD, _LINKS_OF_THE_OUTCOME = 2, 4


class Measured(NamedTuple):
    #: Of two quantities their rank correlation. With a category, the root of the variance that one explains.
    strength: float
    #: The rows that tell of it: fewer than all where nearly all have one value.
    rows: int


def measure(table: Table, first: str, second: str, rows: Array) -> Measured:
    """In the given rows, which have both values."""
    one, other = (table.field(name).identities[rows] for name in (first, second))
    telling = min(telling_rows(one), telling_rows(other))
    if not telling:
        return Measured(0.0, 0)
    first_names, second_names = (table.scalar(name).unordered for name in (first, second))
    if first_names and second_names:
        return Measured(_explained_among_categories(one, other), telling)
    if first_names or second_names:
        groups, ranks = (one, _ranks(table, second, rows)) if first_names else (other, _ranks(table, first, rows))
        return Measured(explained(ranks[:, None], groups), telling)
    return Measured(correlation(_ranks(table, first, rows), _ranks(table, second, rows)), telling)


def discover(real: Table, twin: Table, names: Sequence[str], outcome: str | None) -> list[Correlation]:
    """For each field, its strongest links."""
    varying = [name for name in sorted(names, key=lambda name: name != outcome) if real.field(name).distinct > 1]
    categories = [name for name in varying if real.scalar(name).unordered and real.field(name).distinct <= _MOST_VALUES]
    quantities = [name for name in varying if not real.scalar(name).unordered][:_MOST_FIELDS]
    names = categories[:_MOST_CATEGORIES] + quantities
    if len(names) < 2:
        return []
    rough = _rough_strengths(real, categories[:_MOST_CATEGORIES], quantities)
    pairs: set[tuple[int, int]] = set()
    for place, name in enumerate(names):
        partners = np.argsort(-rough[place], kind="stable")[
            : _LINKS_OF_THE_OUTCOME if name == outcome else _LINKS_PER_FIELD
        ]
        pairs |= {
            (min(place, each), max(place, each)) for each in partners.tolist() if rough[place, each] > _LEAST_STRENGTH
        }
    links = (_link(real, twin, names[first], names[second]) for first, second in sorted(pairs))
    return [link for link in links if link]


def apart(table: Table, link: Correlation) -> Array:
    """For each row, how far the recorded ranks of its two quantities are from agreeing. 0 where it lacks one."""
    first, second = (table.scalar(name).scale.histogram.rank(table.codes(name)) for name in (link.first, link.second))
    has_both = np.isfinite(table.codes(link.first)) & np.isfinite(table.codes(link.second))
    return np.where(has_both, np.abs(first - (second if link.strength > 0 else 1 - second)), 0)


def correlation(first: Array, second: Array) -> float:
    """Of two arrays of one shape, all their columns taken together."""
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    scale = math.sqrt(float((first**2).sum()) * float((second**2).sum()))
    return float(np.clip((first * second).sum() / scale, -1, 1)) if 0 < scale < math.inf else 0.0


def explained(numbers: Array, groups: Array) -> float:
    """The correlation of each row's numbers with the means of its group."""
    sizes = np.maximum(np.bincount(groups), 1)
    means = np.stack([np.bincount(groups, each) / sizes for each in numbers.T], axis=1)
    return correlation(numbers, means[groups])


def telling_rows(identities: Array) -> int:
    """All rows, unless fewer than a quarter differ from the commonest value."""
    return min(len(identities), 4 * (len(identities) - int(np.bincount(identities).max()))) if len(identities) else 0


def _link(real: Table, twin: Table, first: str, second: str) -> Correlation | None:
    (strength, rows), (in_twin, _) = (_cautiously(table, first, second) for table in (real, twin))
    weaker = min(strength, in_twin, key=abs)
    if strength * in_twin <= 0 or abs(weaker) < max(_LEAST_STRENGTH, _LEAST_ERRORS / math.sqrt(rows)):
        return None
    link = Correlation(first, second, math.trunc(weaker * 100) / 100, int(float(f"{rows:.2g}")))
    if abs(weaker) >= _CLOSE and not any(real.scalar(name).unordered for name in (first, second)):
        furthest = max(float(apart(table, link).max()) for table in (real, twin))
        link.apart = min(math.ceil(furthest * 20 + 1) / 20, 1.0)
    return link


def _cautiously(table: Table, first: str, second: str) -> Measured:
    """Groups explain some variance by chance alone, and the strongest of many links looks stronger than it is."""
    rows = np.flatnonzero(~table.field(first).missing & ~table.field(second).missing)
    strength, telling = measure(table, first, second, rows)
    groups = max(table.field(name).distinct if table.scalar(name).unordered else 1 for name in (first, second))
    by_chance = min((groups - 1) / max(len(rows), 1), 0.99)
    unbiased = math.sqrt(max(strength**2 - by_chance, 0) / (1 - by_chance))
    standard_error = (1 - strength**2) / math.sqrt(telling or 1)
    return Measured(math.copysign(max(unbiased - standard_error, 0), strength), telling)


def _rough_strengths(table: Table, categories: list[str], quantities: list[str]) -> Array:
    """Of every pair, from the first rows, and as if a gap were a value."""
    rows = np.arange(min(len(table), _ROWS_TO_SEARCH))
    ranks = np.array([_ranks(table, name, rows) for name in quantities]).reshape(len(quantities), len(rows)).T
    ranks -= ranks.mean(axis=0)
    ranks /= np.maximum(np.sqrt((ranks**2).sum(axis=0)), 1e-9)
    start = len(categories)
    rough = np.zeros((start + len(quantities),) * 2)
    rough[start:, start:] = np.abs(ranks.T @ ranks)
    groups = [table.field(name).identities[rows] + 1 for name in categories]
    for place, own in enumerate(groups):
        members = own == np.unique(own)[:, None]
        variance = ((members @ ranks) ** 2 / members.sum(axis=1)[:, None]).sum(axis=0)
        rough[place, start:] = np.sqrt((variance - len(members) / len(rows)).clip(0))
        rough[place, place + 1 : start] = [_explained_among_categories(own, other) for other in groups[place + 1 :]]
    np.fill_diagonal(rough, 0)
    return np.maximum(rough, rough.T).round(6)


def _ranks(table: Table, name: str, rows: Array) -> Array:
    """Equal values share their mean rank. Those of a time that is spelt as text follow the time."""
    _, places, counts = np.unique(table.amounts(name)[rows], return_inverse=True, return_counts=True)
    ranks: Array = (counts.cumsum() - counts / 2)[places]
    return ranks


def _explained_among_categories(one: Array, other: Array) -> float:
    """The root of Goodman and Kruskal's tau, in the direction in which it is larger."""
    one, other = (np.unique(each, return_inverse=True)[1] for each in (one, other))
    pairs, counts = np.unique(one * (other.max() + 1) + other, return_counts=True)
    taus = [0.0]
    for given, told, groups in ((one, other, pairs // (other.max() + 1)), (other, one, pairs % (other.max() + 1))):
        blind = float(((np.bincount(told) / len(told)) ** 2).sum())
        informed = float((counts**2 / np.bincount(given)[groups]).sum()) / len(told)
        taus.append((informed - blind) / (1 - blind) if blind < 1 else 0.0)
    return math.sqrt(min(max(taus), 1))
