"""`Flattener`: rows to flat columns, a field at a time over many rows."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, compress
from typing import Any, Literal, NamedTuple

import numpy as np

from ...errors import ArgumentError, ArgumentTypeError, DatasetError
from ...schema import blocks
from ...schema.blocks import Array, Block
from ...schema.columns import naming
from ...schema.missing import is_missing
from ...schema.spec import Column, positional_names, without_width
from . import maps
from .guide import current_guide
from .leaf import TENSORS, Leaf
from .ledger import Ledger, changed
from .structure import ABSENT, Entries, Gap, Maybe, Node, Positions, Record, Repeated, Structure, children_of, walk

_MOST_NESTING = 32
_MOST_FIELDS = 100_000
_GAPS: dict[str, Gap] = {"NoneType": "none", "MaskedConstant": "none", "NAType": "na", "NaTType": "nat"}


class Batching(NamedTuple):
    size: int
    #: The rows in the first batch, which tell a list of rows from a list of fields.
    first: int
    #: Whether the batches are PyTorch's default ones, in which only text is a list of rows.
    collated: bool = False


class Place(NamedTuple):
    """Where a field lies: its dotted name, how many lists enclose it, and whether a value is a whole batch."""

    path: str
    lists: int = 0
    batch: bool = False
    depth: int = 0
    #: The row that each cell lies in, if rare keys are looked for.
    rows: Array | None = None
    in_map: bool = False
    #: What the recorded rows had here, if these are checked against them.
    recorded: Node | None = None

    @property
    def name(self) -> str:
        return self.path or positional_names(1)[0]

    def at(self, key: object, recorded: Node | None = None) -> Place:
        path = f"{self.path}.{key}" if self.path else str(key)
        return self._replace(path=path, depth=self.depth + 1, recorded=recorded)

    def repeating(self, counts: Sequence[int] | Array) -> Place:
        """With each cell there so many times."""
        return self if self.rows is None else self._replace(rows=self.rows.repeat(counts))


class Flattener:
    """The first call of `flatten` settles the columns. Later calls must fit them.

    `complete` says that the first call gets all rows. `name` is the column's name if the rows are one column's cells.
    """

    structure: Structure

    def __init__(self, *, complete: bool, batching: Batching | None = None, name: str = "") -> None:
        # A batch has stacked its rows, so that they all have the same fields.
        self._guide = None if batching else current_guide()
        self._ledger, self._batching = Ledger(complete, self._guide.spec if self._guide else {}), batching
        recorded = self._guide.root_of(name) if self._guide else None
        self._top = Place(name, batch=batching is not None, recorded=recorded)
        self._row_count = 0

    @property
    def spec(self) -> dict[str, Column]:
        """The columns of all rows so far."""
        return self._ledger.spec

    def flatten(self, rows: Sequence[Any]) -> Block:
        """A block that may share the memory of the rows' arrays."""
        self._row_count = len(rows)
        top = self._top._replace(rows=np.arange(len(rows))) if self._guide else self._top
        root, block = self._field(rows, top, self.structure.root if self._ledger.settled else None)
        self.structure = Structure(root)
        if len(set(map(len, block.values()))) > 1:
            lengths = {name: len(column) for name, column in block.items()}
            raise ArgumentError(f"The columns of a batch must share their first axis, but they have {lengths} rows.")
        self._ledger.settle(block)
        return block

    def flatten_if_alike(self, rows: Sequence[Any]) -> Block | None:
        """As a later call of `flatten`, if the rows show nothing that would change the structure or a column."""
        trial = copy.copy(self)
        trial._ledger = copy.copy(self._ledger)
        vars(trial._ledger).update({key: copy.copy(value) for key, value in vars(self._ledger).items()})
        try:
            block = trial.flatten(rows)
        except DatasetError:
            return None
        dtypes = {name: without_width(blocks.dtype_of(values)) for name, values in block.items()}
        is_alike = (trial.structure, trial.spec) == (self.structure, self.spec)
        return block if is_alike and dtypes == {name: column.dtype for name, column in self.spec.items()} else None

    def _field(self, cells: Sequence[Any], place: Place, known: Node | None) -> tuple[Node, Block]:
        if place.depth > _MOST_NESTING:
            raise ArgumentError(f"Field {place.name!r} is nested more than {_MOST_NESTING} deep. Leave it out.")
        inner = known.item if isinstance(known, Maybe) else known
        optional = known or place.recorded
        if isinstance(place.recorded, Maybe):
            place = place._replace(recorded=place.recorded.item)
        gaps = _gaps(cells, inner or place.recorded)
        if not any(gaps) and not isinstance(optional, Maybe):
            return self._present(cells, place, known)
        present = np.array([gap is None for gap in gaps], bool) if gaps else np.ones(len(cells), bool)
        item, block = self._present(list(compress(cells, present.tolist())), place.repeating(present), inner)
        if place.batch and not block.keys() - {place.name} and not present.any():
            raise ArgumentTypeError(f"Column {place.name!r} cannot be converted: it is None for a whole batch.")
        flag = None if isinstance(item, Leaf) and item.single else f"{place.name}.present"
        if flag and known is not None and not isinstance(known, Maybe):
            raise changed(place.name, "is missing")
        gap = optional.gap if isinstance(optional, Maybe) else Counter(filter(None, gaps)).most_common(1)[0][0]
        block = {name: self._ledger.spread(name, place.lists, column, present) for name, column in block.items()}
        return Maybe(item, gap, flag), {flag: present, **block} if flag else block

    def _present(self, cells: Sequence[Any], place: Place, known: Node | None) -> tuple[Node, Block]:
        types = set(map(type, cells))
        if not types and known is None:
            known = place.recorded
        if isinstance(known, Record) or (known is None and types and all(issubclass(t, Mapping) for t in types)):
            _expect(place, types, Mapping)
            return self._record(cells, place, known)
        if isinstance(known, Positions | Repeated) or (known is None and _are_lists(cells, types, place)):
            _expect(place, types, list | tuple | np.ndarray)
            if isinstance(known, Positions) or (known is None and self._by_position(cells, place)):
                return self._positions(cells, place, known)
            assert known is None or isinstance(known, Repeated)
            return self._repeated(cells, place, known)
        assert known is None or isinstance(known, Leaf)
        return self._leaf(cells, place, known)

    def _leaf(self, cells: Sequence[Any], place: Place, known: Leaf | None) -> tuple[Node, Block]:
        name = place.name
        if any(issubclass(kind, list | tuple) for kind in set(map(type, cells))):
            # Lists beside arrays, as in a field that is [] wherever an image has no boxes.
            with naming(name):
                cells = [np.asarray(cell) if isinstance(cell, list | tuple) else cell for cell in cells]
        with naming(name):
            leaf = (known or Leaf(name, "nothing")).widened(cells)
            column = leaf.flatten(cells)
        if known and known.holds == "bytes" and leaf.holds == "buffer":
            raise changed(name, "holds an image or bytes that end in a NUL")
        if place.batch:
            if leaf.holds not in TENSORS or not all(batch.ndim for batch in column):
                raise ArgumentError(f"The columns of a batch must share their first axis, but {name!r} has none.")
            column = blocks.join(list(column))
        as_recorded = isinstance(place.recorded, Leaf) and place.recorded.holds == leaf.holds
        return leaf, {name: self._ledger.conform(leaf, place.lists, column, as_recorded)}

    def _record(self, cells: Sequence[Any], place: Place, known: Record | None) -> tuple[Node, Block]:
        found = list(dict.fromkeys(chain.from_iterable(cells)))
        for key in found:
            if not isinstance(key, str | int | np.integer):
                raise ArgumentTypeError(f"Field {place.name!r} has the key {key!r}. Name each field with a word.")
        recorded = place.recorded if isinstance(place.recorded, Record) else None
        keys = known.keys if known else self._field_keys(found, cells, place, recorded)
        if len(keys) > _MOST_FIELDS or len(keys) * len(cells) > 100 * max(sum(map(len, cells)), _MOST_FIELDS):
            raise ArgumentError(
                f"Field {place.name!r} has {len(keys):,} different keys, too many to be columns. "
                "Make it a list of records, each with a key and a value."
            )
        others = set(found) - set(keys)
        if known and others and not known.entries:
            raise changed(place.at(min(others, key=str)).name, "appears")
        # The empty key is the first of a CSV file that pandas wrote, and this is pandas' name for it.
        names = [key if key != "" else f"Unnamed: {number}" for number, key in enumerate(keys)]
        fields = {name: [cell.get(key, ABSENT) for cell in cells] for name, key in zip(names, keys, strict=True)}
        if len(fields) < len(keys):
            raise ArgumentError(f"Field {place.name!r} has the key '' beside the name that it would get. Rename one.")
        before = dict(zip(recorded.keys, recorded.items, strict=True)) if recorded else {}
        before = {name: before[key] for name, key in zip(names, keys, strict=True) if key in before}
        items, block = self._fields(fields, place, known, before)
        earlier = known or recorded
        if not others and not (earlier and earlier.entries):
            return Record(keys, items), block
        entries, columns = self._entries(cells, place, set(keys), known)
        return Record(keys, items, entries), block | columns

    def _field_keys(
        self, found: list[Any], cells: Sequence[Any], place: Place, recorded: Record | None
    ) -> tuple[str | int, ...]:
        """The keys that become columns, in their order."""
        if recorded:
            optional = {key for key, item in zip(recorded.keys, recorded.items, strict=True) if isinstance(item, Maybe)}
            if optional or recorded.entries:
                # Where rows differ in their keys, the order in which those first appear is chance.
                seen = optional.union(found)
                new = [] if recorded.entries else found
                found = list(dict.fromkeys([*(key for key in recorded.keys if key in seen), *new]))
        elif self._guide and place.rows is not None:
            fields = maps.field_keys(cells, place.rows.tolist(), self._row_count, self._guide.min_rows)
            found = [key for key in found if key in fields]
        return tuple(key if isinstance(key, str) else int(key) for key in found)

    def _entries(
        self, cells: Sequence[Any], place: Place, fields: set[Any], known: Record | None
    ) -> tuple[tuple[Entries, ...], Block]:
        """What the dicts hold beside their `fields`."""
        recorded = {each.sort: each.pairs for each in getattr(place.recorded, "entries", ())}
        settled = {each.sort: each for each in known.entries} if known else {}
        integer_keys = not any(isinstance(key, str) for cell in cells for key in cell if key not in fields)
        entries, block = [], {}
        for sort, lists in maps.entries_by_sort(cells, fields, list(settled or recorded)).items():
            inside, before = place.at(f"<{sort}>", recorded.get(sort))._replace(in_map=True), settled.get(sort)
            if known and not before:
                raise changed(inside.name, "appears")
            pairs, columns = self._repeated(lists, inside, before.pairs if before else None)
            entries.append(Entries(sort, pairs, integer_keys and (before is None or before.integer_keys)))
            block.update(columns)
        return tuple(entries), block

    def _positions(self, cells: Sequence[Any], place: Place, known: Positions | None) -> tuple[Node, Block]:
        count = len(known.items if known else cells[0])
        if other := set(map(len, cells)) - {count}:
            what = f"Field {place.path!r}" if place.path else "A row"
            raise ArgumentError(f"{what} has {count} values in one row and {min(other)} in another. Give all as many.")
        names = known.names if known else tuple(getattr(cells[0], "_fields", ()))
        keys = names or (range(count) if place.path else positional_names(count))
        fields = {key: [cell[number] for cell in cells] for number, key in enumerate(keys)}
        alike = isinstance(place.recorded, Positions) and len(place.recorded.items) == count
        recorded = dict(zip(keys, children_of(place.recorded), strict=True)) if place.recorded and alike else {}
        items, block = self._fields(fields, place, known, recorded)
        return Positions(items, known.container if known else _container(cells), names), block

    def _fields(
        self,
        fields: Mapping[Any, list[Any]],
        place: Place,
        known: Record | Positions | None,
        recorded: Mapping[Any, Node],
    ) -> tuple[tuple[Node, ...], Block]:
        items, block = [], {}
        for number, (key, cells) in enumerate(fields.items()):
            item, columns = self._field(cells, place.at(key, recorded.get(key)), known.items[number] if known else None)
            items.append(item)
            block.update(columns)
        return tuple(items), block

    def _repeated(self, cells: Sequence[Any], place: Place, known: Repeated | None) -> tuple[Repeated, Block]:
        lengths = list(map(len, cells))
        inside = place.repeating(lengths)._replace(
            path=place.name,
            lists=place.lists + (not place.batch),
            batch=False,
            depth=place.depth + 1,
            recorded=place.recorded.item if isinstance(place.recorded, Repeated) else None,
        )
        item, block = self._field(list(chain.from_iterable(cells)), inside, known.item if known else None)
        is_padded = place.lists and (place.in_map or self._needs_lengths(item, lengths, place, known))
        own_lengths = f"{place.name}.length{place.lists}" if is_padded else None
        with naming(place.name):
            node = Repeated(item, known.container if known else _container(cells), place.batch, own_lengths)
        if place.batch:
            return node, block
        axis = place.name if len(block) > 1 else None
        block = {name: self._ledger.group(name, place.lists, column, lengths, axis) for name, column in block.items()}
        if own_lengths:
            self._ledger.padded.update(block)
            block = {own_lengths: np.array(lengths, np.int64), **block}
        return node, block

    def _needs_lengths(self, item: Node, lengths: list[int], place: Place, known: Repeated | None) -> bool:
        """Whether lists within a list may differ in length. A list of lists of numbers is a matrix, and may not."""
        if isinstance(earlier := known or place.recorded, Repeated):
            return earlier.lengths is not None
        holds_text = any(isinstance(each, Leaf) and each.holds == "str" for each in walk(item))
        return (holds_text or isinstance(item, Record)) and len(set(lengths)) > 1

    def _by_position(self, cells: Sequence[Any], place: Place) -> bool:
        """Whether each position of these tuples or lists is a field of its own."""
        first = cells[0]
        if hasattr(first, "_fields"):
            return True
        if isinstance(place.recorded, Repeated):
            return False
        if len(set(map(len, cells))) > 1 or not len(first):
            return False
        if isinstance(place.recorded, Positions) and len(place.recorded.items) == len(first):
            return True
        if place.batch and self._batching:
            return not _lists_rows(first, self._batching, whole_batch=not place.path)
        if not place.path:
            return not (isinstance(first, list) and all(isinstance(item, Mapping) for item in first))
        # Lists of plain values are the common case, and need no closer look.
        types = set(map(type, chain.from_iterable(cells)))
        if isinstance(first, tuple) and len(types) > 1 and types <= {int, float, bool}:
            # As in (label, weight), where one array would make floats of both.
            return len({tuple(map(type, cell)) for cell in cells}) == 1
        if types <= {int, float, bool} or (len(types) == 1 and types <= {str, dict}):
            return False
        return any(len({_sort(item) for item in cell if not is_missing(item)}) > 1 for cell in cells)


def _gaps(cells: Sequence[Any], known: Node | None) -> list[Gap | None]:
    """What stands for no value in each cell, or an empty list if no cell can lack one. Among floats NaN is a value."""
    types = set(map(type, cells))
    kinds = {
        kind: "absent" if kind is object and any(c is ABSENT for c in cells) else _GAPS.get(kind.__name__)
        for kind in types
    }
    floats = {kind for kind in types if issubclass(kind, float | np.floating)}
    others = any(gap is None and kind not in floats for kind, gap in kinds.items())
    if isinstance(known, Leaf) and known.holds != "nothing":
        others = known.holds not in ("float", "complex", "scalar", *TENSORS)
    elif known is not None and not isinstance(known, Leaf):
        others = True
    if floats and others and all(cell != cell for cell in cells if type(cell) in floats):
        kinds |= dict.fromkeys(floats, "nan")
    return [kinds[type(cell)] for cell in cells] if any(kinds.values()) else []


def _are_lists(cells: Sequence[Any], types: set[type], place: Place) -> bool:
    """Tuples and lists, or arrays of objects, which is how pandas holds a list of texts or records."""
    if np.ndarray in types and place.path and all(issubclass(kind, list | tuple | np.ndarray) for kind in types):
        return any(isinstance(cell, np.ndarray) and cell.dtype == object and cell.ndim for cell in cells)
    return bool(types) and all(issubclass(kind, list | tuple) for kind in types)


def _lists_rows(items: Sequence[Any], batching: Batching, whole_batch: bool) -> bool:
    """Whether a list in the first batch has one item for each row, and not one for each field."""
    if isinstance(items[0], str | bytes):
        return True
    if batching.collated or len(items) != batching.first:
        return False
    if not whole_batch:
        return True
    # The batch may have just as many fields as rows. Fields mostly come in a tuple, differ in type, or are stacked.
    stacked = all(tuple(getattr(item, "shape", ()))[:1] == (batching.first,) for item in items)
    types = {type(item[0] if isinstance(item, list | tuple) and item else item) for item in items}
    return isinstance(items, list) and len(types) == 1 and not stacked


def _sort(item: Any) -> object:
    """Items of one sort can be stacked."""
    if isinstance(item, list | tuple):
        return "list", len(item)
    if isinstance(item, int | float | np.number):
        return "number"
    return (
        "dict"
        if isinstance(item, Mapping)
        else (type(item), getattr(item, "shape", None), getattr(item, "dtype", None))
    )


def _container(cells: Sequence[Any]) -> Literal["tuple", "list"]:
    return "tuple" if cells and isinstance(cells[0], tuple) else "list"


def _expect(place: Place, types: set[type], wanted: Any) -> None:
    for kind in types:
        if not issubclass(kind, wanted):
            raise changed(place.name, f"is a {kind.__name__}")
