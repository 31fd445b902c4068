"""Probes of quantities: orderings, sums and products."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np

from ....schema.blocks import Array
from ...stats.formulas import Formula, precision_of, products, step_of, weighted_sums
from .rows import Fact, Rows, to_compare
from .terms import Term

_SCREENED_ROWS = 256
_DAY = 86_400e6


def orderings(real: Rows) -> Iterator[Fact]:
    """A quantity that never exceeds another of its sort, or a time whose day never does."""
    for sort in ("number", "time", "duration"):
        terms = to_compare(real.terms(sort))
        # An index or an offset lies within what it refers to.
        bounds = terms + (to_compare(real.terms("length")) if sort == "number" and real.axis else [])
        if not terms:
            continue
        lows, highs = (_matrix(real, each)[:, :_SCREENED_ROWS] for each in (terms, bounds))
        exceeds = (lows[:, None] > highs).any(axis=2)
        for a, b in np.argwhere(~exceeds):
            low, high = terms[a], bounds[b]
            if low.column != high.column and _is_new(real, low, high):
                yield Fact(f"{low} is at most {high}", (low, high), _exceeds)
        if sort == "time":
            days = np.floor(lows / _DAY)
            for a, b in np.argwhere(exceeds & ~(days[:, None] > days).any(axis=2)):
                yield Fact(f"{terms[a]} is on no later day than {terms[b]}", (terms[a], terms[b]), _on_a_later_day)


def formulas(real: Rows) -> Iterator[Fact]:
    """A quantity that is a weighted sum or a product of others."""
    terms = [term for term in to_compare(real.terms("number", "time", "duration", "length")) if real.distinct(term) > 1]
    if len(terms) < 2:
        return
    columns, precision = _matrix(real, terms), precision_of([real[term].values.dtype for term in terms])
    for result, operands, formula in chain(weighted_sums(columns), products(columns, precision)):
        members = tuple(terms[each] for each in (result, *operands))
        if _is_new(real, *members):
            sentence = f"{members[0]} is {formula.words(list(map(str, members[1:])))}"
            yield Fact(sentence, members, partial(_misses, formula, step_of(columns[result]), precision))


def _is_new(real: Rows, *terms: Term) -> bool:
    """Facts that speak of no item have been tried on the rows."""
    return not real.axis or any(term.per_item for term in terms)


def _amounts(values: Array) -> Array:
    """float64, and for times and durations in microseconds."""
    if values.dtype.kind in "mM":
        values = values.astype(f"{values.dtype.kind}8[us]").view(np.int64)
    return values.astype(np.float64)


def _matrix(real: Rows, terms: list[Term]) -> Array:
    """Shape (terms, rows), with NaN where a value is not present."""
    return np.array([np.where(real[term].present, _amounts(real[term].values), np.nan) for term in terms])


def _exceeds(low: Array, high: Array) -> Array:
    return _amounts(low) > _amounts(high)


def _on_a_later_day(low: Array, high: Array) -> Array:
    return low.astype("M8[D]") > high.astype("M8[D]")


def _misses(formula: Formula, step: float, precision: float, result: Array, *operands: Array) -> Array:
    return formula.misses(_amounts(result), list(map(_amounts, operands)), step, precision)
