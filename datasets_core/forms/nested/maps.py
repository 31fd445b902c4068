"""Dicts whose keys are data, such as addresses, ids or words. They are flattened as lists of entries."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from ...schema.missing import is_missing

# An e-mail address, a telephone number that is no date, an IP address, a UUID or a hash.
_PERSONAL = re.compile(
    r".*[^@\s]@[^@\s]+\.\w.*|(?!\d{4}-\d\d-\d\d)\+?\(?\d[\d ()-]{7,}\d|\d+(\.\d+){3}|[0-9a-fA-F-]{32,}"
)
_NUMBER = re.compile(r"[0-9a-fA-F-]{8,}|\d+")
# From so many on, numbered keys that most dicts lack are ids. Fewer may be the questions of a form.
_MANY_IDS = 20
# From so many on, the keys that most dicts lack are the common part of a vocabulary, if it has a larger rare part.
_MANY_WORDS = 50
_ENTRY_COLUMN = re.compile(r"(?:^|\.)<\w+>\.(key|value)$")
_LENGTHS_COLUMN = re.compile(r"\.length\d+$")


class Entry(NamedTuple):
    key: str
    value: Any


def entry_part(column: str) -> str | None:
    """Which part of a map's entries a flat column holds: "key" for `likes.<number>.key`, "value", or neither."""
    found = _ENTRY_COLUMN.search(column)
    return found[1] if found else None


def holds_lengths(column: str) -> bool:
    """Whether a flat column holds the lengths of padded lists, as `likes.<list>.value.length1` does."""
    return _LENGTHS_COLUMN.search(column) is not None


def field_keys(dicts: Sequence[Mapping[Any, Any]], rows: Sequence[int], row_count: int, min_rows: int) -> set[Any]:
    """The keys that name fields. `rows` gives the row that each dict lies in, of `row_count` in all."""
    keys_by_row: dict[int, set[Any]] = defaultdict(set)
    for row, each in zip(rows, dicts, strict=True):
        keys_by_row[row].update(each)
    holders = Counter(key for keys in keys_by_row.values() for key in keys)
    # In a dataset of a few rows, not even a column's name has `min_rows`.
    rare = {key for key, count in holders.items() if count < min(min_rows, row_count / 2)}
    data = rare | {key for key in holders.keys() - rare if _PERSONAL.fullmatch(str(key))}

    half = len(keys_by_row) / 2
    numbered = defaultdict(list)
    for key in holders:
        numbered[_NUMBER.sub("#", str(key))].append(key)
    for alike in numbered.values():
        mostly_rare = len(rare.intersection(alike)) > len(alike) / 2
        if mostly_rare or (len(alike) >= _MANY_IDS and median(holders[key] for key in alike) < half):
            data.update(alike)

    sparse = {key for key in holders.keys() - data if holders[key] < half}
    if _MANY_WORDS <= len(sparse) <= len(rare):
        data |= sparse
    return holders.keys() - data


def entries_by_sort(
    dicts: Sequence[Mapping[Any, Any]], fields: Collection[Any], sorts: Sequence[str]
) -> dict[str, list[list[Entry]]]:
    """For each sort of value, each dict's entries beside its `fields`. The given `sorts` come first, even if unused."""
    found = [[Entry(str(key), value) for key, value in each.items() if key not in fields] for each in dicts]
    seen = {_sort(entry.value) for entries in found for entry in entries if not is_missing(entry.value)}
    sorts = [*sorts, *sorted(seen - set(sorts))] or (["number"] if any(found) else [])
    by_sort: dict[str, list[list[Entry]]] = {sort: [[] for _ in dicts] for sort in sorts}
    for number, entries in enumerate(found):
        for entry in entries:
            by_sort[sorts[0] if is_missing(entry.value) else _sort(entry.value)][number].append(entry)
    return by_sort


def _sort(value: object) -> str:
    """Values of one sort can share a column."""
    if isinstance(value, bool | np.bool_):
        return "bool"
    if isinstance(value, int | float | np.number):
        return "number"
    if isinstance(value, str):
        return "text"
    if isinstance(value, list | tuple):
        return "list"
    return "dict" if isinstance(value, Mapping) else type(value).__name__.lower()
