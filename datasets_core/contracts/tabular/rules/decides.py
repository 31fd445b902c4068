"""Functional dependencies: a column that decides another, as a town decides its region."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....schema.blocks import Array
from ...base.column_model import ColumnModel, literals_at
from ...base.field import Field
from ...base.rule import Rule, rules
from ...base.rule_search import EVIDENCE
from ...stats.counting import count_entities, first_of_each_entity, repeated_pairs

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.rule_search import RuleSearch
    from ...base.table import Table

_PROBE_PAIRS = 64
# The outcome follows a dependency only if its stored values cover this share of the rows. The rest would be guesses.
_OUTCOME_COVERAGE = 0.95


@rules.register
class FunctionalDependency(Rule, tag="decides"):
    """A functional dependency. The values of common keys are stored. For any other, the draw depends on the key."""

    priority: ClassVar[int] = 50
    by_row: ClassVar[bool] = False
    replaces: ClassVar[bool] = False

    key: str
    decided: str
    #: For each level of the key, the code of the decided value, or None.
    answers: list[float | None] = []

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        table, outcome = search.table, search.recording.outcome
        for names in search.windows(search.varying(search.scalars)):
            repeating = [name for name in names if table.field(name).distinct <= len(table.field(name).present) / 2]
            # The key with the fewest values says the most: a country follows from the region, not from the town.
            keys = sorted(repeating, key=lambda name: (table.field(name).distinct, name != outcome))
            repeats = {key: _repeats(table.field(key), key in search.recording.parent_of) for key in keys}
            # Of two columns that decide each other, the later gives way, and what is predicted does not.
            for decided in sorted(repeating, key=lambda name: (name == outcome, -names.index(name))):
                field = table.field(decided)
                for key in keys:
                    if key == decided or _log_likelihood_ratio(repeats[key], field) <= 2 * EVIDENCE:
                        continue
                    if not search.is_free(decided):
                        search.passed_over.append(cls(key, decided, support=repeats[key].shape[1]))
                        continue
                    rule = cls(key, decided, _mapping(search, key, decided), support=repeats[key].shape[1])
                    if decided != outcome or rule._coverage(table) >= _OUTCOME_COVERAGE:
                        yield rule

    def _coverage(self, table: Table) -> float:
        """The share of the rows whose key has a stored value."""
        return float(np.isfinite(np.array(self.answers, np.float64)[table.levels(self.key)]).mean())

    @property
    def inputs(self) -> list[str]:
        return [self.key]

    @property
    def outputs(self) -> list[str]:
        return [self.decided]

    @property
    def keyed_by(self) -> str | None:
        return self.key

    @property
    def sentence(self) -> str:
        return f"{self.key!r} decides {self.decided!r}."

    def literals(self, kinds: Mapping[str, ColumnModel]) -> dict[str, list[object]]:
        return {self.decided: literals_at(kinds[self.decided], self.answers)}

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        assert drawn is not None
        answers = np.array(self.answers, np.float64)[draw.levels(self.key)]
        listed = draw.decode(name, np.nan_to_num(answers))
        return np.where(np.isnan(answers), drawn.values, listed)

    def is_certain(self, table: Table) -> bool:
        return False

    def violations(self, table: Table) -> Array:
        return minority_rows(table.field(self.key).identities, table.field(self.decided).identities)


@rules.register
class Attribute(Rule, tag="attribute"):
    """A column that is constant within an entity. The twin draws it once for each, so this rule only checks it."""

    priority: ClassVar[int] = 55
    by_row: ClassVar[bool] = False
    replaces: ClassVar[bool] = False
    exact: ClassVar[bool] = True

    key: str
    attribute: str

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        table = search.table
        for parent in search.recording.parents:
            for name in parent.fields if parent.key else ():
                if name != parent.key and name in search.recording.sample.fields and name in search.names:
                    rule = cls(
                        str(parent.key), name, support=max(len(table) - table.field(str(parent.key)).distinct, 1)
                    )
                    if not rule.violations(table).any():
                        yield rule

    @property
    def inputs(self) -> list[str]:
        return [self.key, self.attribute]

    @property
    def outputs(self) -> list[str]:
        return []

    @property
    def sentence(self) -> str:
        return f"{self.key!r} decides {self.attribute!r}."

    def is_certain(self, table: Table) -> bool:
        return False

    def violations(self, table: Table) -> Array:
        return minority_rows(table.field(self.key).identities, table.field(self.attribute).identities)


def minority_rows(keys: Array, values: Array) -> Array:
    """A mask of the rows whose value is not the most frequent one for their key.

    Both arguments hold small integers, shape (rows,). A row with -1 in either is left out.
    """
    rows = np.flatnonzero((keys >= 0) & (values >= 0))
    width = int(values.max(initial=0)) + 1
    pairs, counts = np.unique(keys[rows] * width + values[rows], return_counts=True)
    mode = np.zeros(keys.max(initial=0) + 1, np.int64)
    commonest_last = pairs[np.argsort(counts, kind="stable")]
    mode[commonest_last // width] = commonest_last % width
    broken = np.zeros(len(keys), bool)
    broken[rows] = values[rows] != mode[keys[rows]]
    return broken


def _repeats(key: Field, is_attribute: bool) -> Array:
    """The `repeated_pairs` of a key. An entity's attribute repeats only where two entities have it."""
    rows = first_of_each_entity(key.identities, key.entities if is_attribute else None)
    pairs: Array = rows[repeated_pairs(key.identities[rows])]
    return pairs


def _log_likelihood_ratio(repeats: Array, decided: Field) -> float:
    """Of a functional dependency against independence, or 0 if two rows with one key differ in `decided`.

    `repeats` holds pairs of rows with the same key, shape (2, pairs).
    """
    for pairs in (repeats[:, :_PROBE_PAIRS], repeats):
        later, earlier = decided.identities[pairs]
        both = (later >= 0) & (earlier >= 0)
        if (later != earlier)[both].any():
            return 0
    shares = np.bincount(decided.identities[~decided.missing]) / len(decided.present)
    return float(-np.log(shares[later[both]]).sum())


def _mapping(search: RuleSearch, key: str, decided: str) -> list[float | None]:
    """For each level of the key, the code of the decided value, or None where that may not be stored."""
    table = search.recording.table
    known = np.isfinite(table.codes(decided))
    levels, count = table.levels(key)[known], table.scalar(key).scale.level_count
    answers = np.full(count, np.nan)
    answers[levels] = table.codes(decided)[known]
    entity_counts = count_entities(levels, table.field(decided).entities_of(known), count)
    # A level that few entities have, or that stands for several keys, has no answer of its own.
    is_ambiguous = np.bincount(levels, answers[levels] != table.codes(decided)[known], count) > 0
    answers[(entity_counts < search.recording.min_rows) | is_ambiguous] = np.nan
    answers[:2] = np.nan
    return [None if np.isnan(answer) else answer for answer in answers.tolist()]
