"""The self-audit of a recording: does a twin give back the entities that it was fitted to?

A twin of half the entities is compared with both halves. A model that has learnt only what entities have in common
matches the held-out half as often as the recorded one.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ...randomness import hashing
from ...schema.blocks import Array
from ..base.kind import Scalar
from ..base.profile import Audit, DatasetProfile
from ..base.recording import Recording
from ..base.table import Table
from ..base.twin import Twin
from ..stats.counting import bounded_rows, count_entities

# Rows match if they agree in values so rare that, of this many datasets, one would hold such a row by chance.
_DATASETS_FOR_A_CHANCE_MATCH = 20
# In standard errors. Chance exceeds it once in 160 times.
_SIGNIFICANT = 2.5
_MOSTLY_DIFFERENT = 0.9
_MOST_ROWS, _MOST_COLUMNS, _LEAST_ENTITIES = 2000, 64, 8
_ROWS_IN_CACHE = 32


def audit(profile: DatasetProfile, recording: Recording, refit: Callable[[Array], DatasetProfile]) -> Audit:
    """A membership-inference test. `refit` fits the same model to the sampled rows whose numbers it is given."""
    entities = recording.hierarchy.counted_for("")
    entities = np.arange(len(recording.table)) if entities is None else entities
    names, count = _compared_fields(profile, recording), int(entities.max()) + 1
    found = Audit(count, recording.min_rows)
    if len(names) < 2 or count < _LEAST_ENTITIES or recording.min_rows == 1:
        return found
    records = _Records(recording.table, names, entities)
    # Fitting again is the costly part. Where rows are all different entities, each is held out from the others
    # already, and a twin that matches them no more often than they match each other needs no second look.
    matches = int(records.matches(_twin_of(profile, names, records)).sum())
    if matches <= (0 if count < _MOSTLY_DIFFERENT * len(entities) else records.matches_among_themselves()):
        return found
    is_recorded = np.argsort(hashing.mix(np.arange(count), hashing.key("audit"))) < count / 2
    half = refit(np.flatnonzero(is_recorded[entities]))
    hits = records.matches(_twin_of(half, [name for name in names if _holds_real_values(half, name)], records))
    recorded, held_out = hits[is_recorded], hits[~is_recorded]
    # The standard error of the difference, had the entities been dealt to the halves at random.
    excess = recorded.sum() - held_out.sum() * len(recorded) / len(held_out)
    passed = excess <= _SIGNIFICANT * math.sqrt(float(hits @ hits))
    return Audit(count, recording.min_rows, (int(recorded.sum()), int(held_out.sum())), bool(passed))


def _compared_fields(profile: DatasetProfile, recording: Recording) -> list[str]:
    """The fields with the most different values. A stand-in equals no real value, and so gives nothing away."""
    names = [name for name in profile.entries if _holds_real_values(profile, name)]
    # A panel's twin has its dates, and the names of groups that need no protection.
    shared = {name for rule in profile.rules if rule.exact and not rule.by_row for name in rule.outputs}
    names = [name for name in names if name not in shared and name not in profile.row_model.group_columns]
    return sorted(names, key=lambda name: -recording.table.field(name).distinct)[:_MOST_COLUMNS]


def _holds_real_values(profile: DatasetProfile, name: str) -> bool:
    entry = profile.entries.get(name)
    if entry is None or entry.place == "hidden" or not isinstance(entry.kind, Scalar):
        return False
    return not entry.kind.unordered or bool(entry.kind.literals(entry.column) or entry.column.classes)


def _twin_of(profile: DatasetProfile, names: list[str], records: _Records) -> dict[str, Array]:
    draw = Twin(profile, 0, "audit", 1).draw(np.arange(profile.row_model.rows_like_recorded(records.rows)))
    return {name: records.numbers_of(name, draw.field(name).values, draw.field(name).missing) for name in names}


class _Records:
    """Some real rows, with each value as a number and the surprisal of an entity's having it."""

    def __init__(self, table: Table, names: list[str], entities: Array) -> None:
        self._count = int(entities.max()) + 1
        rows = bounded_rows(entities, max(_MOST_ROWS // self._count, 1))[:_MOST_ROWS]
        self.rows, self._entities = _MOST_ROWS, entities[rows]
        self._numbers: dict[str, dict[object, int]] = {}
        self._values: dict[str, Array] = {}
        self._surprisals: dict[str, Array] = {}
        for name in names:
            field = table.field(name)
            self._numbers[name] = dict(
                zip(field.present.tolist(), field.identities[~field.missing].tolist(), strict=True)
            )
            holders = count_entities(field.identities + 1, entities)
            self._values[name] = field.identities[rows]
            self._surprisals[name] = np.log(self._count / holders[self._values[name] + 1]).astype(np.float32)
        self._needed = math.log(self._count * _DATASETS_FOR_A_CHANCE_MATCH)

    def numbers_of(self, name: str, values: Array, missing: Array) -> Array:
        """The number of each value among the real ones, shape (rows,). -2 if it is missing or no real row has it."""
        known = self._numbers[name]
        return np.where(missing, -2, [known.get(each, -2) for each in values.tolist()])

    def matches(self, others: dict[str, Array]) -> Array:
        """For each entity, how many of the other rows match one of its rows, shape (entities,)."""
        other_rows, own_rows = np.nonzero(self._matching(others))
        pairs = np.unique(other_rows * self._count + self._entities[own_rows])
        return np.bincount(pairs % self._count, minlength=self._count)

    def matches_among_themselves(self) -> float:
        """The matches among the real rows, scaled to what `self.rows` fresh ones would have."""
        matching = self._matching({name: np.where(each < 0, -2, each) for name, each in self._values.items()})
        np.fill_diagonal(matching, False)
        return float(matching.sum()) * self.rows / len(matching)

    def _matching(self, others: dict[str, Array]) -> Array:
        """Whether two rows agree in values that are together rare enough, shape (other rows, own rows)."""
        total = np.zeros((len(next(iter(others.values()), ())), len(self._entities)), np.float32)
        for start in range(0, len(total), _ROWS_IN_CACHE):
            rows = slice(start, start + _ROWS_IN_CACHE)
            for name, values in others.items():
                total[rows] += (values[rows, None] == self._values[name]) * self._surprisals[name]
        return total >= self._needed
