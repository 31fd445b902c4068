"""Correlations of pairs of single values. They need no names of categories, and no scale of numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...schema.blocks import Array
from ..base.baseline import Correlation
from ..base.table import Table

#: A correlation is broken once it has lost more than a quarter of its strength, and chance does not explain the loss.
KEPT_PART = 0.75
# A category with more values tells too much by chance.
_MOST_VALUES = 64
_MOST_FIELDS, _MOST_CATEGORIES, _ROWS_TO_SEARCH = 400, 40, 1000
# A correlation is recorded if it is at least this strong, and this many standard errors from nothing.
_LEAST_STRENGTH, _LEAST_ERRORS = 0.15, 6
# From this strength on, single rows can be seen to break a correlation.
_CLOSE = 0.9
_PAIRS_PER_FIELD, _PAIRS_OF_THE_OUTCOME = 2, 4


class Measured(NamedTuple):
    #: Spearman's correlation of two quantities, the correlation ratio of a quantity's ranks and a category, or the root
    #: of Goodman and Kruskal's tau of two categories.
    strength: float
    #: See `informative_rows`.
    rows: int


def measure(table: Table, first: str, second: str, rows: Array) -> Measured:
    """In the rows with the given numbers, which have both values."""
    one, other = (table.field(name).identities[rows] for name in (first, second))
    informative = min(informative_rows(one), informative_rows(other))
    if not informative:
        return Measured(0.0, 0)
    is_first_category, is_second_category = (table.scalar(name).unordered for name in (first, second))
    if is_first_category and is_second_category:
        return Measured(_goodman_kruskal(one, other), informative)
    if is_first_category or is_second_category:
        groups, ranks = (one, _ranks(table, second, rows)) if is_first_category else (other, _ranks(table, first, rows))
        return Measured(correlation_ratio(ranks[:, None], groups), informative)
    return Measured(correlation(_ranks(table, first, rows), _ranks(table, second, rows)), informative)


def discover(real: Table, twin: Table, names: Sequence[str], outcome: str | None) -> list[Correlation]:
    """For each field, its strongest correlations."""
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
            : _PAIRS_OF_THE_OUTCOME if name == outcome else _PAIRS_PER_FIELD
        ]
        pairs |= {
            (min(place, each), max(place, each)) for each in partners.tolist() if rough[place, each] > _LEAST_STRENGTH
        }
    found = (_recorded(real, twin, names[first], names[second]) for first, second in sorted(pairs))
    return [each for each in found if each]


def rank_gaps(table: Table, pair: Correlation) -> Array:
    """How far the recorded ranks of each row's two quantities are from agreeing, shape (rows,). 0 if it lacks one."""
    first, second = (table.scalar(name).scale.histogram.rank(table.codes(name)) for name in (pair.first, pair.second))
    has_both = np.isfinite(table.codes(pair.first)) & np.isfinite(table.codes(pair.second))
    return np.where(has_both, np.abs(first - (second if pair.strength > 0 else 1 - second)), 0)


def correlation(first: Array, second: Array) -> float:
    """Pearson's, of two arrays of shape (rows,) or (rows, columns). All columns are taken together."""
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    scale = math.sqrt(float((first**2).sum()) * float((second**2).sum()))
    return float(np.clip((first * second).sum() / scale, -1, 1)) if 0 < scale < math.inf else 0.0


def correlation_ratio(numbers: Array, groups: Array) -> float:
    """The correlation of `numbers`, shape (rows, columns), with the means of their `groups`, shape (rows,)."""
    sizes = np.maximum(np.bincount(groups), 1)
    means = np.stack([np.bincount(groups, each) / sizes for each in numbers.T], axis=1)
    return correlation(numbers, means[groups])


def informative_rows(identities: Array) -> int:
    """The rows that count for a correlation: all, unless fewer than a quarter differ from the commonest value."""
    return min(len(identities), 4 * (len(identities) - int(np.bincount(identities).max()))) if len(identities) else 0


def _recorded(real: Table, twin: Table, first: str, second: str) -> Correlation | None:
    (strength, rows), (in_twin, _) = (_lower_estimate(table, first, second) for table in (real, twin))
    weaker = min(strength, in_twin, key=abs)
    if strength * in_twin <= 0 or abs(weaker) < max(_LEAST_STRENGTH, _LEAST_ERRORS / math.sqrt(rows)):
        return None
    pair = Correlation(first, second, math.trunc(weaker * 100) / 100, int(float(f"{rows:.2g}")))
    if abs(weaker) >= _CLOSE and not any(real.scalar(name).unordered for name in (first, second)):
        furthest = max(float(rank_gaps(table, pair).max()) for table in (real, twin))
        pair.max_rank_gap = min(math.ceil(furthest * 20 + 1) / 20, 1.0)
    return pair


def _lower_estimate(table: Table, first: str, second: str) -> Measured:
    """Groups explain some variance by chance, and the strongest of many correlations looks stronger than it is."""
    rows = np.flatnonzero(~table.field(first).missing & ~table.field(second).missing)
    strength, informative = measure(table, first, second, rows)
    groups = max(table.field(name).distinct if table.scalar(name).unordered else 1 for name in (first, second))
    by_chance = min((groups - 1) / max(len(rows), 1), 0.99)
    unbiased = math.sqrt(max(strength**2 - by_chance, 0) / (1 - by_chance))
    standard_error = (1 - strength**2) / math.sqrt(informative or 1)
    return Measured(math.copysign(max(unbiased - standard_error, 0), strength), informative)


def _rough_strengths(table: Table, categories: list[str], quantities: list[str]) -> Array:
    """Of every pair, shape (fields, fields). It reads only the first rows, and takes a missing value for a value."""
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
        rough[place, place + 1 : start] = [_goodman_kruskal(own, other) for other in groups[place + 1 :]]
    np.fill_diagonal(rough, 0)
    return np.maximum(rough, rough.T).round(6)


def _ranks(table: Table, name: str, rows: Array) -> Array:
    """Equal values share their mean rank. Those of a time that is spelt as text follow the time."""
    _, places, counts = np.unique(table.amounts(name)[rows], return_inverse=True, return_counts=True)
    ranks: Array = (counts.cumsum() - counts / 2)[places]
    return ranks


def _goodman_kruskal(one: Array, other: Array) -> float:
    """The root of Goodman and Kruskal's tau, in the direction in which it is larger."""
    one, other = (np.unique(each, return_inverse=True)[1] for each in (one, other))
    pairs, counts = np.unique(one * (other.max() + 1) + other, return_counts=True)
    taus = [0.0]
    for given, told, groups in ((one, other, pairs // (other.max() + 1)), (other, one, pairs % (other.max() + 1))):
        blind = float(((np.bincount(told) / len(told)) ** 2).sum())
        informed = float((counts**2 / np.bincount(given)[groups]).sum()) / len(told)
        taus.append((informed - blind) / (1 - blind) if blind < 1 else 0.0)
    return math.sqrt(min(max(taus), 1))
