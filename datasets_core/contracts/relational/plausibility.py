"""Telling entities from other reasons why columns go together: a lookup table, a formula, a change of unit."""

from __future__ import annotations

import numpy as np

from ...schema.blocks import Array
from ..base import column_names
from ..base.field import Field
from ..base.hierarchy import Grouping
from ..base.personal_text import SHORT_VOCABULARY
from ..base.row_hashing import hash_rows
from .keys import are_words, has_many_digits, is_whole

# Two numbers whose ranks correlate this well are one quantity in two units.
_SAME_QUANTITY = 0.98
# The adjusted R² of ranks from which a number is a formula of others. A person's salary or birth date is far below.
_FORMULA = 0.7
# A column is redundant if the other attributes still tell this share of the entities apart.
_TOLD_APART_WITHOUT_A_COLUMN = 0.8
# Where more than this share of the tuples occur once, those that repeat may be coincidences.
_MOST_SINGLETONS = 0.25


def is_an_entity(
    grouping: Grouping, attributes: list[Field], seed: Field, telling: list[Field], min_entities: int
) -> bool:
    """Tells a patient, whom its attributes single out, from a town that decides its region.

    Args:
        grouping: The candidate, which does not look personal.
        attributes: The fields of its attributes.
        seed: The one by whose values the rows were grouped.
        telling: The others that neither restate the seed nor name a place, a product or a class.
        min_entities: Fewer are no entities.
    """
    count = len(grouping.sizes)
    nearly_unique = [each for each in attributes if each.distinct > count / 2]
    if count < min_entities or (count <= SHORT_VOCABULARY and _is_a_price_list(nearly_unique)):
        return False
    if _are_even(grouping.sizes) and (len(nearly_unique) > 1 or is_whole(seed) or seed.is_text):
        # A panel: each entity was measured about equally often.
        return True
    if is_a_formula(grouping, seed, telling):
        return False
    if seed.distinct > len(seed.present) / 2:
        # Values that seldom repeat, and then with others: a few heavy entities among many.
        return len(telling) > 1 or int(grouping.sizes.max()) >= min_entities
    told_apart = _count_tuples([each.identities for each in telling])
    return told_apart > count / 2 or (count > SHORT_VOCABULARY and not seed.is_text and has_many_digits(seed))


def is_sparse(grouping: Grouping, attributes: list[Field]) -> bool:
    """Whether nearly all tuples of the attributes repeat, and differ from each other in several columns, as people do.

    Where columns are only correlated, many tuples occur once, and leaving a column out merges many others.
    """
    columns, sizes = [each.identities for each in attributes], grouping.sizes
    without_one = (_count_tuples(columns[:place] + columns[place + 1 :]) for place in range(len(columns)))
    redundant = sum(count > _TOLD_APART_WITHOUT_A_COLUMN * len(sizes) for count in without_one)
    is_large = len(sizes) > SHORT_VOCABULARY or _are_even(sizes)
    is_skewed = np.mean(sizes == 1) > _MOST_SINGLETONS or sizes.std() > sizes.mean()
    return bool(is_large and not is_skewed and redundant > len(columns) / 2)


def is_a_formula(grouping: Grouping, seed: Field, others: list[Field]) -> bool:
    """Whether the seed follows from other attributes, as an instalment does from a loan's amount and rate."""
    ranks = np.array([_ranks(each)[grouping.first_rows] for each in (seed, *others)], np.float64).T
    ranks -= ranks.mean(axis=0)
    target, features = ranks[:, 0], ranks[:, 1:]
    degrees_of_freedom = len(ranks) - len(others) - 1
    if degrees_of_freedom < 1 or not target.any():
        return False
    residuals = target - features @ np.linalg.lstsq(features, target, rcond=None)[0]
    adjusted_r2 = 1 - (residuals @ residuals / degrees_of_freedom) / target.var(ddof=1)
    return bool(adjusted_r2 > _FORMULA)


def are_mostly_formulas(grouping: Grouping, attributes: list[Field]) -> bool:
    """Whether most attributes follow from the others, as prices, discounts and their differences do.

    Such columns make a tuple look sparse, though few of them vary freely. A column in two units counts once.
    """
    own = [each for place, each in enumerate(attributes) if not any(restates(one, each) for one in attributes[:place])]
    formulas = sum(is_a_formula(grouping, each, [other for other in own if other is not each]) for each in own)
    return formulas > len(own) / 2


def restates(seed: Field, other: Field) -> bool:
    """Whether a column is the seed in another unit, or is cut from it as a band of ages is."""
    if seed.is_text:
        return False
    both_known = ~seed.missing & ~other.missing
    seed_ranks, other_ranks = seed.identities[both_known], other.identities[both_known]
    # Bands change only at their edges, as the seed rises.
    changes = np.count_nonzero(np.diff(other_ranks[np.argsort(seed_ranks, kind="stable")]))
    if changes < other.distinct <= seed.distinct / 2:
        return True
    return not other.is_text and bool(abs(np.corrcoef(seed_ranks, other_ranks)[0, 1]) > _SAME_QUANTITY)


def _is_a_price_list(nearly_unique: list[Field]) -> bool:
    """Whether a few candidates are named as things, or are words with at most one number each."""
    words = sum(map(are_words, nearly_unique))
    numbers = len(nearly_unique) - words
    return any(column_names.names_a_thing(each.name) for each in nearly_unique) or (words > 0 and numbers <= 1)


def _are_even(sizes: Array) -> bool:
    """Whether group sizes vary far less than the Poisson counts of rows that draw their group at random."""
    return bool(sizes.mean() >= 2 and sizes.var() < sizes.mean() / 2)


def _count_tuples(columns: list[Array]) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(hash_rows(columns)))))


def _ranks(field: Field) -> Array:
    """Text in alphabetical order."""
    return np.unique(field.values.astype(str), return_inverse=True)[1] if field.is_text else field.identities
