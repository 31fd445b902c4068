"""Where in a JSON document the rows lie: finding them, and putting other rows in their place."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import Any

import msgspec
from msgspec.structs import replace

from ...errors import ArgumentError
from ..codecs.json_document import Container, JsonDocument
from ..json_rows import shared_keys
from ..listing import listed

# An object with more keys than this is keyed by data, which must not be stored.
_MOST_OUTER_KEYS = 20
_ITEMS_SAMPLED = 1000
_DEEPEST = 8
_VERSION = re.compile(r"v?\d{1,3}(\.\d{1,3}){0,3}")

Placeholder = bool | int | float | str | list[None] | dict[str, None] | None


class Level(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Objects that enclose rows, as SQuAD's paragraphs enclose questions. Each row repeats their fields."""

    #: The key of the list within.
    child: str
    #: Each key in its order, `child` too, with its name in a row.
    fields: tuple[tuple[str, str], ...]

    def of(self, row: dict[str, Any]) -> dict[str, Any]:
        """The object that encloses a row, with None for its list."""
        present = ((key, name) for key, name in self.fields if key == self.child or name in row)
        return {key: None if key == self.child else row[name] for key, name in present}

    @property
    def names(self) -> list[str]:
        return [name for key, name in self.fields if key != self.child]


class Nesting(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """By default the document is a list of rows."""

    #: Of an object that holds the list: the list's key, and all keys with what a twin has under them.
    list_key: str | None = None
    outer: tuple[tuple[str, Placeholder], ...] = ()
    #: Of an object that is keyed by id: the field that holds the keys.
    id_field: str | None = None
    #: The outermost first.
    levels: tuple[Level, ...] = ()

    @property
    def record_path(self) -> tuple[str, ...]:
        return (*(() if self.list_key is None else [self.list_key]), *(level.child for level in self.levels))

    def with_only(self, names: Collection[object]) -> Nesting:
        """Without the keys that are no columns: those that were left out, and those so rare that they are data."""
        levels = (
            Level(level.child, tuple((key, name) for key, name in level.fields if key == level.child or name in names))
            for level in self.levels
        )
        return replace(self, levels=tuple(levels))

    def document(self, rows: list[Any]) -> object:
        """Consecutive rows that agree in a level's fields share its object."""
        items = _nested(rows, self.levels)
        if self.id_field is None:
            return items if self.list_key is None else {**dict(self.outer), self.list_key: items}
        keyed: dict[str, Any] = {}
        for number, item in enumerate(items):
            key = str(item.pop(self.id_field, number))
            # A twin's ids may repeat, and one would then replace the other.
            keyed[f"{key}{number}" if key in keyed else key] = item
        return keyed


class DocumentRows:
    """The rows of a document. `record_path` is the keys that lead to their list, or None if it is to be found."""

    def __init__(self, document: JsonDocument, record_path: Sequence[str] | None) -> None:
        self.document, root = document, document.root
        list_key = _list_key(document, record_path)
        self._top = root if list_key is None else self._list_in(root, list_key)
        items, id_field = list(document.values(self._top)), None
        if self._top.keys is not None:
            id_field = _free_name("id", {key for item in items for key in item}, "key")
            items = [{id_field: key, **item} for key, item in zip(self._top.keys, items, strict=True)]
        path = _deeper_path(items) if record_path is None else record_path[list_key is not None :]
        levels = self._levels(items, path, list_key or "outer")
        self.nesting = Nesting(list_key, () if list_key is None else _outer(document), id_field, levels)
        #: For each row, its number in the list of each level.
        self.places: list[tuple[int, ...]] = []
        self.rows: list[Any] = []
        self._unnest(items, levels, (), {})

    def items_of(self, numbers: Iterable[int]) -> dict[Container, dict[int, None]]:
        """What the document must keep to hold these rows, for `JsonDocument.write_part`."""
        kept: dict[Container, dict[int, None]] = {}
        for *outer, last in map(self.places.__getitem__, numbers):
            container = self._top
            for number, level in zip(outer, self.nesting.levels, strict=True):
                kept.setdefault(container, {})[number] = None
                container = self._list_in(self.document.enter(container, number), level.child)
            kept.setdefault(container, {})[last] = None
        return kept

    def _list_in(self, parent: Container, key: str) -> Container:
        # Of two equal keys, parsers take the last.
        return self.document.enter(parent, max(n for n, each in enumerate(parent.keys or ()) if each == key))

    def _levels(self, items: list[Any], path: Sequence[str], owner: str) -> tuple[Level, ...]:
        """A key that a deeper object has too gets the name of its own list in front, as `data_id` does."""
        if not path:
            return ()
        child, inner = path[0], _items_under(items, path[0])
        if not inner or not all(isinstance(each, dict) for each in (*items, *inner)):
            raise ArgumentError(f"{self.document.file} has no list of objects under {child!r}. Check record_path=.")
        deeper = self._levels(inner, path[1:], child)
        taken = {key for each in inner for key in each}.union(*(level.names for level in deeper))
        keys = dict.fromkeys(key for item in items for key in item)
        return Level(child, tuple((key, _free_name(key, taken, f"{owner}_{key}")) for key in keys)), *deeper

    def _unnest(self, items: list[Any], levels: Sequence[Level], place: tuple[int, ...], above: dict[str, Any]) -> None:
        for number, item in enumerate(items):
            if levels:
                child = levels[0].child
                own = {name: item[key] for key, name in levels[0].fields if key != child and key in item}
                self._unnest(_items_under([item], child), levels[1:], (*place, number), above | own)
            else:
                self.places.append((*place, number))
                self.rows.append(above | item if above else item)


def _list_key(document: JsonDocument, record_path: Sequence[str] | None) -> str | None:
    """None if the document is itself a list, or is keyed by id."""
    root, keys = document.root, document.root.keys
    if keys is None:
        return None
    lists = (
        {keys[n]: each for n, each in root.inner.items() if each.keys is None} if len(keys) <= _MOST_OUTER_KEYS else {}
    )
    if record_path and record_path[0] in lists:
        return record_path[0]
    of_records = [key for key, each in lists.items() if len(each) and isinstance(document.value(each, 0), dict)]
    if record_path is None and len(of_records) == 1:
        return of_records[0]
    if record_path is None and of_records:
        raise ArgumentError(
            f"{document.file} holds several lists of objects: {listed(of_records)}. "
            f"Choose one, as in record_path={of_records[:1]}."
        )
    if _is_keyed(document, is_expected=record_path is not None):
        return None
    where = "" if record_path is None else f" at record_path={list(record_path)}"
    raise ArgumentError(
        f"{document.file} holds no rows{where}. Expected a list, an object with a list of objects, or an object of "
        "like objects that are keyed by id. From pandas, save it with orient='records'."
    )


def _is_keyed(document: JsonDocument, is_expected: bool) -> bool:
    root = document.root
    if not len(root) or not all(document.text[start] == "{" for start in root.value_starts):
        return False
    shared = shared_keys(list(islice(document.values(root), _ITEMS_SAMPLED)))
    # By default pandas writes an object for each column, keyed by the rows' numbers.
    return is_expected or (len(root) > 1 and shared is not None and not all(map(str.isdecimal, shared)))


def _deeper_path(items: list[Any], depth: int = 0) -> tuple[str, ...]:
    """The keys that lead down to the first objects whose lists can be columns."""
    if depth < _DEEPEST and all(isinstance(item, dict) for item in items):
        for key in dict.fromkeys(key for item in items[:_ITEMS_SAMPLED] for key in item):
            inner = _items_under(items, key)
            if inner and all(isinstance(each, dict) for each in inner) and _are_deep(items, key):
                return key, *_deeper_path(inner, depth + 1)
    return ()


def _are_deep(items: list[Any], key: str) -> bool:
    """Whether the objects under `key` hold lists of objects, or lists whose lengths differ within one item."""
    for item in items:
        lengths: dict[str, int] = {}
        for name, values in (pair for each in _items_under([item], key) for pair in _lists_of(each)):
            if (values and isinstance(values[0], dict)) or lengths.setdefault(name, len(values)) != len(values):
                return True
    return False


def _lists_of(item: dict[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    return ((key, value) for key, value in item.items() if isinstance(value, list))


def _items_under(items: Iterable[Any], key: str) -> list[Any]:
    lists = (item.get(key) for item in items if isinstance(item, dict))
    return [each for values in lists if isinstance(values, list) for each in values]


def _free_name(name: str, taken: Collection[str], other: str) -> str:
    return _free_name(other, taken, f"_{other}") if name in taken else name


def _outer(document: JsonDocument) -> tuple[tuple[str, Placeholder], ...]:
    """Only a version and flags are kept. Any other value may name an author or a client, and leaves only its type."""
    root, pairs = document.root, []
    for number, key in enumerate(document.root.keys or ()):
        value = [] if number in root.inner else document.value(root, number)
        is_kept = (
            value is None or isinstance(value, bool) or ("version" in key.lower() and _VERSION.fullmatch(str(value)))
        )
        pairs.append((key, value if is_kept else type(value)()))
    return tuple(pairs)


def _nested(rows: list[Any], levels: Sequence[Level]) -> list[Any]:
    if not levels:
        return rows
    level, names, items = levels[0], levels[0].names, []
    # As text, so that NaN equals NaN.
    for _, run in groupby(rows, lambda row: repr(level.of(row))):
        members = list(run)
        inner = [{key: value for key, value in row.items() if key not in names} for row in members]
        items.append(level.of(members[0]) | {level.child: _nested(inner, levels[1:])})
    return items
