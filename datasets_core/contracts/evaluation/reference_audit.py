"""The audit of structure across related tables: which columns lie within another table's key, but not in the twin?"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

from ...schema.blocks import Array
from ..base.field import Field
from .probes import keys
from .probes.rows import EVIDENCE, Rows
from .probes.terms import Term, terms_of
from .structure_audit import Fields, LostFact, shown

_ADVICE = "If it is a foreign key, name it in references=."


class _Column(NamedTuple):
    table: str
    term: Term
    values: set[Any]
    is_unique: bool

    @property
    def qualified(self) -> Term:
        return self.term._replace(column=f"{self.table}.{self.term.column}")


def lost_references(real: Mapping[str, Fields], twin: Callable[[str, str], Field]) -> Iterator[tuple[str, LostFact]]:
    """Each with the table that refers. `twin` gives a column of the twin by its table and its name."""

    def drawn(column: _Column) -> Array:
        values, present = column.term.read(twin(column.table, column.term.column))
        return values[present]

    columns = [column for table, fields in real.items() for column in _columns_of(table, fields)]
    for child, parent in product(columns, repeat=2):
        if child.table == parent.table or child.is_unique or not parent.is_unique:
            continue
        # Where the names agree, even keys that count up are no coincidence.
        is_named = child.term.column == parent.term.column and child.values <= parent.values
        if is_named or keys.is_included(child.values, parent.values):
            fact, values = keys.inclusion(child.qualified, parent.qualified)._replace(advice=_ADVICE), drawn(child)
            if (broken := fact.broken(values, drawn(parent))).sum() >= EVIDENCE:
                example = f"{child.term.column}={shown(child.term, values[broken][0])}"
                yield child.table, LostFact(fact, 0, float(broken.mean()), example)


def _columns_of(table: str, fields: Fields) -> list[_Column]:
    terms = [term for field in fields.values() if field.single for term in terms_of(field, opaque=False)]
    rows = Rows(fields, max(map(len, fields.values()), default=0), terms)
    return [_Column(table, term, values, len(values) == len(rows)) for term, values in keys.value_sets(rows).items()]
