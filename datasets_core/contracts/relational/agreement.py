"""How well the rows of one candidate entity agree in a column, measured by Cohen's kappa."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ...schema.blocks import Array
from ..base.field import Field
from ..base.row_hashing import hash_rows
from ..stats.counting import repeated_pairs

#: An attribute agrees among an entity's rows this much of the way from chance to always. The rest is room for
#: corrected entries, and for two entities that share a birth date.
LEAST_KAPPA = 0.9
# Minus the logarithm of the chance of that agreement. Among a million pairs of columns none reaches it.
_LEAST_EVIDENCE = 20
_MOST_PAIRS, _PROBE_ROWS = 4000, 1000


class Agreement(NamedTuple):
    kappa: float
    #: Minus the logarithm of the chance that so many pairs of unrelated rows would agree.
    evidence: float


class AgreementMeter:
    def __init__(self, fields: Mapping[str, Field]) -> None:
        """The fields are single values of the same rows, and each has at least two values."""
        self._fields = fields
        self._shares = {name: np.bincount(each.identities + 1)[1:] / len(each.present) for name, each in fields.items()}

    def measure(self, entities: Array, names: Iterable[str]) -> dict[str, Agreement]:
        """The agreement in some fields among rows of one number in `entities`, shape (rows,). -1 is no number."""
        pairs = repeated_pairs(entities)[:, :_MOST_PAIRS]
        return {name: self._among(pairs, name) for name in names}

    def attributes(self, entities: Array, names: Iterable[str]) -> list[str]:
        """Those of the fields in which an entity's rows nearly always agree, and not by chance."""
        measured = self.measure(entities, names).items()
        return [name for name, each in measured if each.kappa >= LEAST_KAPPA and each.evidence > _LEAST_EVIDENCE]

    def _among(self, pairs: Array, name: str) -> Agreement:
        later, earlier = self._fields[name].identities[pairs]
        both_known = (later >= 0) & (earlier >= 0)
        if not both_known.any():
            return Agreement(0.0, 0.0)
        same, shares = both_known & (later == earlier), self._shares[name]
        observed, by_chance = same.sum() / both_known.sum(), float(shares[later[both_known]].mean())
        return Agreement((observed - by_chance) / (1 - by_chance), float(-np.log(shares[later[same]]).sum()))


def is_a_key(fields: list[Field]) -> bool:
    """Whether no two rows agree in all the fields, though many pairs would if the fields were independent."""
    rows = len(fields[0])
    if math.prod(each.distinct for each in fields) < rows or not are_distinct(fields, _PROBE_ROWS):
        return False
    counts = (np.bincount(each.identities + 1) for each in fields)
    chances = (float(each @ (each - 1)) / (rows * (rows - 1)) for each in counts)
    # The pairs that agree by chance are Poisson distributed, so this is minus the logarithm of the chance of none.
    return rows * (rows - 1) / 2 * math.prod(chances) > _LEAST_EVIDENCE and are_distinct(fields)


def are_distinct(fields: list[Field], rows: int | None = None) -> bool:
    """Whether no two of the first `rows` rows agree in all the fields."""
    hashes = np.sort(hash_rows(each.identities[:rows] for each in fields))
    return bool((hashes[1:] != hashes[:-1]).all())


def combined(columns: list[Array]) -> Array:
    """Numbers from 0 that are equal where rows agree in all of some `Field.identities`, shape (rows,)."""
    numbers = np.zeros(len(columns[0]), np.int64)
    for each in columns:
        numbers = np.unique(numbers * (int(each.max()) + 2) + each + 1, return_inverse=True)[1]
    return numbers
