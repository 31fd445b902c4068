"""Finding foreign keys: a column whose values another table's key includes, where names or chance bear that out."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ....errors import ArgumentError
from ....schema import arguments
from ...base import column_names
from ...base.field import Field
from ...tabular.kinds.identifier import Identifier
from ...tabular.kinds.time import Time
from .graph import ORPHAN, Columns, entities_of
from .people import People, looks_like_people
from .schema import Reference

# The share of a column's values that the key must include: where the names agree, and where only the values tell.
_INCLUDED_IF_NAMED, _INCLUDED = 0.3, 0.9
# Minus the logarithm of the chance that so many numbers hit sparse keys, which no search of many columns reaches.
# How sparse they are is measured within this distance of each number.
_LEAST_EVIDENCE, _NEAR = 20, 50
# Keys that count up include any small numbers. A column must then use half of many keys, up to nearly the last.
_LEAST_COVERAGE, _LEAST_KEYS, _NEARLY_THE_LAST = 0.5, 20, 0.95
# Two texts may be a yes and a no.
_LEAST_TEXTS = 3

_ENDINGS = ("id", "key", "code", "no", "nr", "num", "number", "uuid", "fk", "ref")
_ROW_NUMBER = re.compile(r"rownames?|index|unnamed(_\d+)?|row_?(number|num)|level_\d")
_NO_NAME = re.compile(r"(col(umn)?_?)?\d+")
_OF_THE_SAME_TABLE = re.compile(r"(^|_)(parent|manager|boss|supervisor|mentor|reports_to|reply_to|referred_by)(_|$)")
_ROLE = re.compile(rf"(^|_)({column_names.PEOPLE}|rep|agent|receiver|follower|followee|friend|(from|to)|\w+ed_by)$")


class _Match(NamedTuple):
    """Of two matches of one column, the greater wins."""

    names_the_table: bool
    names_the_key: bool
    is_main_key: bool
    coverage: float
    parent: str
    key: str


def find_references(tables: Mapping[str, Columns], given: Mapping[str, str | None]) -> list[Reference]:
    """The foreign keys, with only their names filled in. `given` corrects the guess, as `references=` does."""
    references = [_given(tables, name, target) for name, target in given.items()]
    settled = {each.name for each in references}
    references = [each for each in references if each.parent]
    keys = {name: _keys_of(name, columns) for name, columns in tables.items()}
    matches = [
        (match, table, name)
        for table, columns in tables.items()
        for name, column in columns.items()
        if f"{table}.{name}" not in settled and can_be_a_key(column)
        for match in _matches(tables, keys, table, column)
    ]
    # Two tables that have the same keys match both ways. The wider is the parent, unless a name says otherwise.
    matches.sort(key=lambda each: (each[0][:4], len(tables[each[0].parent])), reverse=True)
    for match, table, name in matches:
        new = Reference(table, name, match.parent, match.key)
        if not any(_excludes(each, new, match, is_unique(tables[table][name])) for each in references):
            references.append(new)
    return sorted(references, key=lambda each: (each.table, list(tables[each.table]).index(each.column)))


def split_name(name: object, tables: Mapping[str, object], option: str) -> tuple[str, str]:
    """The table and the column of "table.column". Either may have dots in its name."""
    fitting = [table for table in tables if isinstance(name, str) and name.startswith(f"{table}.")]
    if not fitting:
        raise ArgumentError(
            f"Of related tables, {option} takes names such as 'table.column', but got {name!r}. "
            f"The tables are: {', '.join(map(repr, tables))}."
        )
    table = max(fitting, key=len)
    return table, str(name).removeprefix(f"{table}.")


def can_be_a_key(column: Field) -> bool:
    return bool(len(column.present)) and Identifier.accepts(column) and not Time.accepts(column)


def is_unique(column: Field) -> bool:
    return column.distinct == len(column)


def _excludes(found: Reference, new: Reference, match: _Match, is_one_to_one: bool) -> bool:
    """Whether a reference that was taken leaves no room for another."""
    if found.name in (new.name, new.target):
        return True
    # An address that an invoice copies from its customer is no second link to the customer.
    if (found.table, found.parent) == (new.table, new.parent) and not match.is_main_key:
        return True
    # A key that others refer to is the table's own, unless its name says whose it is.
    return is_one_to_one and found.target == new.name and not match.names_the_table


def _given(tables: Mapping[str, Columns], name: str, target: str | None) -> Reference:
    table, column = split_name(name, tables, "references=")
    arguments.one_of(f"column of {table}", column, tables[table])
    if target is None:
        return Reference(table, column)
    parent, key = split_name(target, tables, "references=")
    arguments.one_of(f"column of {parent}", key, tables[parent])
    values, keys, problem = tables[table][column], tables[parent][key], None
    if not (can_be_a_key(values) and can_be_a_key(keys)):
        problem = "a key holds whole numbers or text, and no times or declared classes. Convert both columns"
    elif not is_unique(keys):
        problem = "that repeats or lacks values. Name a unique column, with the child on the left"
    elif name == target or not (entities_of(values, keys) < ORPHAN).any():
        problem = "no row finds another by it. Check the names, and that both are numbers or both text"
    if problem:
        raise ArgumentError(f"{name!r} cannot refer to {target!r}: {problem}.")
    return Reference(table, column, parent, key)


def _keys_of(table: str, columns: Columns) -> list[Field]:
    """The unique columns, with the likeliest key first."""
    unique = [each for each in columns.values() if can_be_a_key(each) and is_unique(each)]
    unique = [each for each in unique if not _ROW_NUMBER.fullmatch(_words(each.name))]
    return sorted(unique, key=lambda each: (not _names_table(each.name, table), not _is_named_as_a_key(each.name)))


def _matches(
    tables: Mapping[str, Columns], keys: Mapping[str, list[Field]], table: str, column: Field
) -> Iterator[_Match]:
    if _ROW_NUMBER.fullmatch(_words(column.name)):
        return
    has_names = not _NO_NAME.fullmatch(_words(column.name))
    for parent, candidates in keys.items():
        # Files with the same columns are parts or splits of one table.
        if parent != table and has_names and tables[table].keys() <= tables[parent].keys():
            continue
        for key in candidates:
            if key is column or key.is_text != column.is_text:
                continue
            is_main = key is candidates[0]
            names_table = is_main and parent != table and _names_table(column.name, parent)
            names_key = has_names and _words(column.name) == _words(key.name) and _words(key.name) not in _ENDINGS
            names_key &= key.is_text or _is_named_as_a_key(key.name) or key.name == next(iter(tables[parent]))
            if not (is_main or (names_key and not is_unique(column))):
                continue
            entities = entities_of(column, key)[~column.missing]
            included, used = float(np.mean(entities < ORPHAN)), len(np.unique(entities[entities < ORPHAN]))
            if names_table or names_key:
                is_found = included >= _INCLUDED_IF_NAMED
            else:
                is_found = included >= _INCLUDED and _values_tell(column, key, used, tables[parent], parent, table)
            if is_found:
                yield _Match(names_table, names_key, is_main, used / len(key), parent, key.name)


def _values_tell(column: Field, key: Field, used: int, parent_columns: Columns, parent: str, table: str) -> bool:
    """Whether a column that is named after neither the table nor its key refers to it. It has `used` of its values."""
    if column.is_text:
        return used >= _LEAST_TEXTS
    if _evidence(column, key) > _LEAST_EVIDENCE:
        return True
    low, high = int(key.present.min()), int(key.present.max())
    words = _words(column.name)
    if parent == table:
        return bool(_OF_THE_SAME_TABLE.search(words))
    is_role = _is_named_as_a_key(column.name) and bool(_ROLE.search(_stem(column.name)))
    if is_role and looks_like_people(parent, parent_columns) == People.BY_NAME:
        return True
    if is_unique(column):
        # Any two tables that number their rows would match. Those that share a key have just the same numbers.
        return words == _words(key.name) and used == len(key) == len(column) > _LEAST_KEYS
    spans_the_keys = int(column.present.max()) - low >= _NEARLY_THE_LAST * (high - low)
    may_be_a_key = _is_named_as_a_key(column.name) or bool(_NO_NAME.fullmatch(words))
    names_others = column_names.names_a_person(column.name) and not looks_like_people(parent, parent_columns)
    return may_be_a_key and not names_others and spans_the_keys and used > max(_LEAST_KEYS, _LEAST_COVERAGE * len(key))


def _evidence(column: Field, key: Field) -> float:
    """The log-likelihood ratio of a column's hitting keys, against chance. Keys may be dense in some stretch."""
    values, keys = np.unique(column.present).astype(np.float64), np.sort(key.present).astype(np.float64)
    neighbours = np.searchsorted(keys, values + _NEAR, "right") - np.searchsorted(keys, values - _NEAR)
    # As if all the neighbours lay on one side, which they do at an end of the keys.
    chances = (neighbours / (_NEAR + 1)).clip(1 / (_NEAR + 1), 1)
    return float(-np.log(chances[np.isin(values, keys)]).sum())


def _words(name: str) -> str:
    return "_".join(column_names.words_of(name))


def _is_named_as_a_key(name: str) -> bool:
    return _words(name).rpartition("_")[2] in _ENDINGS


def _stem(name: str) -> str:
    """ "billing_customer" for "billingCustomerId"."""
    return _words(name).rpartition("_")[0] if _is_named_as_a_key(name) else _words(name)


def _names_table(column: str, table: str) -> bool:
    """As `user`, `userid` and `from_user_id` name `users`."""
    forms = column_names.singulars_of(table)
    stem = _stem(column)
    return any(
        stem in (each, f"{each}id") or (_is_named_as_a_key(column) and stem.endswith(f"_{each}")) for each in forms
    )
