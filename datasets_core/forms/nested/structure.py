"""`Structure`: how a row is nested, and the way from flat columns back to rows."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any, Literal, TypeAlias

import numpy as np

from ...errors import ArgumentError
from ...host.extras import require
from ...schema import blocks
from ...schema.blocks import Array, Block
from ...schema.missing import missing_in
from ...schema.spec import Column
from ..form import Part
from .leaf import Leaf

#: What stands for no value: None, NaN, pandas' NA or NaT, or a dict's key being left out.
Gap = Literal["none", "nan", "na", "nat", "absent"]

ABSENT = object()


class Entries(Part, frozen=True):
    """The items of a dict whose keys are data and whose values are of one `sort`, as a list of pairs."""

    sort: str
    pairs: Repeated
    #: The column holds them as text.
    integer_keys: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.pairs.item, Positions) or len(self.pairs.item.items) != 2:
            raise ValueError("An entry of a dict is a key and a value.")

    def key(self, text: str) -> str | int:
        return int(text) if self.integer_keys and text.removeprefix("-").isdecimal() else text


class Record(Part, frozen=True, tag_field="is", tag="record"):
    """A dict. `keys` name its fields, and `entries` hold whatever else it has."""

    keys: tuple[str | int, ...]
    items: tuple[Node, ...]
    entries: tuple[Entries, ...] = ()

    def __post_init__(self) -> None:
        if not len(self.keys) == len(set(self.keys)) == len(self.items):
            raise ValueError("A record needs one item for each key, and no key twice.")

    def of(self, values: tuple[Any, ...]) -> dict[Any, Any]:
        """`values` are those of the fields, and then a list of pairs for each of `entries`."""
        made: dict[Any, Any] = {
            key: value for key, value in zip(self.keys, values, strict=False) if value is not ABSENT
        }
        for entries, pairs in zip(self.entries, values[len(self.keys) :], strict=True):
            for text, value in pairs:
                key: Any = entries.key(str(text))
                # A twin's stand-in may happen to be taken, and would then replace another value.
                while key in made or key in self.keys:
                    key += 1 if isinstance(key, int) else "x"
                made[key] = value
        return made


class Positions(Part, frozen=True, tag_field="is", tag="positions"):
    """A tuple or list in which each position means something else. With `names` it is a named tuple."""

    items: tuple[Node, ...]
    container: Literal["tuple", "list"] = "tuple"
    names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len(self.names) not in (0, len(self.items)):
            raise ValueError("A named tuple needs one name for each item.")

    def of(self, values: tuple[Any, ...]) -> Any:
        if self.names:
            return _named_row(self.names, values)
        return list(values) if self.container == "list" else values


class Repeated(Part, frozen=True, tag_field="is", tag="repeated"):
    """A list or tuple of like items, which adds a first axis to their columns, unless it is a `batch` of rows."""

    item: Node
    container: Literal["tuple", "list"] = "list"
    batch: bool = False
    #: Where the lists of one row may differ in length, and so are padded: the column of their own lengths.
    lengths: str | None = None

    def __post_init__(self) -> None:
        if not any(columns_of(self.item)):
            raise ValueError("The items of a list need a column.")

    def of(self, values: list[Any]) -> Any:
        return values if self.container == "list" else tuple(values)


class Maybe(Part, frozen=True, tag_field="is", tag="maybe"):
    """A field that some rows lack. A single value marks that itself; anything else has the boolean column `present`."""

    item: Node
    gap: Gap = "none"
    present: str | None = None

    def __post_init__(self) -> None:
        if self.present is None and not isinstance(self.item, Leaf):
            raise ValueError("Only a single value can be missing without a column that says so.")


# Not a string at the top of the file: Python 3.10 does not resolve one inside `tuple[...]`.
Node: TypeAlias = Leaf | Record | Positions | Repeated | Maybe


class Structure(Part, frozen=True):
    root: Node

    def __post_init__(self) -> None:
        names = self.columns
        if not names:
            raise ArgumentError("A row needs at least one value, but these have none.")
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise ArgumentError(f"Two fields would both become the column {twice!r}. Rename one.")

    @property
    def columns(self) -> list[str]:
        return list(columns_of(self.root))

    def build(self, block: Block, spec: Mapping[str, Column]) -> list[Any]:
        """The rows of a block, which share no memory with it. Rows that are dicts take in any further columns."""
        names = set(self.columns)
        if lacking := sorted(names - set(block)):
            raise ArgumentError(f"The rows need the columns {lacking}, but the pipeline has only {list(block)}.")
        root = self.root
        if isinstance(root, Record) and (further := [name for name in block if name not in {*names, *root.keys}]):
            leaves = (Leaf(name, "nothing") for name in further)
            root = Record((*root.keys, *further), (*root.items, *leaves), root.entries)
        return _build(root, block, spec)


def flat_structure(columns: Sequence[str]) -> Structure:
    """That of dicts with a key for each column, whose value may be None."""
    return Structure(Record(tuple(columns), tuple(Maybe(Leaf(name, "nothing")) for name in columns)))


def children_of(node: Node) -> tuple[Node, ...]:
    if isinstance(node, Leaf):
        return ()
    if isinstance(node, Record):
        return (*node.items, *(each.pairs for each in node.entries))
    return node.items if isinstance(node, Positions) else (node.item,)


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in children_of(node):
        yield from walk(child)


def columns_of(node: Node) -> Iterator[str]:
    for each in walk(node):
        if isinstance(each, Leaf):
            yield each.column
        elif isinstance(each, Maybe) and each.present:
            yield each.present
        elif isinstance(each, Repeated) and each.lengths:
            yield each.lengths


def gap_value(gap: Gap) -> object:
    if gap in ("na", "nat"):
        return require("pandas").NA if gap == "na" else require("pandas").NaT
    return {"none": None, "nan": float("nan"), "absent": ABSENT}[gap]


def _build(node: Node, block: Block, spec: Mapping[str, Column]) -> list[Any]:
    if isinstance(node, Leaf):
        values = node.build(block[node.column])
        # A label of -1 was a number in the rows too. Had it been None, this field would be a Maybe.
        marked = spec[node.column].missing is not None and node.single and not spec[node.column].classes
        return _with_gaps(values, _gaps(node, block, spec), None) if marked else values
    if isinstance(node, Maybe):
        gaps = _gaps(node.item, block, spec) if node.present is None else block[node.present] == 0
        return _with_gaps(_build(node.item, block, spec), gaps, gap_value(node.gap))
    if isinstance(node, Repeated):
        return _build(node.item, block, spec) if node.batch else _lists(node, block, spec)
    fields = [_build(item, block, spec) for item in children_of(node)]
    return list(map(node.of, zip(*fields, strict=True) if fields else [()] * blocks.row_count(block)))


def _gaps(leaf: Node, block: Block, spec: Mapping[str, Column]) -> Array:
    assert isinstance(leaf, Leaf)
    column = block[leaf.column]
    if column.ndim > 1 or (blocks.is_ragged(column) and len(column) and column[0].ndim):
        return np.zeros(len(column), bool)
    return missing_in(column, spec[leaf.column].missing)


def _with_gaps(values: list[Any], gaps: Array, gap: object) -> list[Any]:
    for slot in np.flatnonzero(gaps).tolist():
        values[slot] = gap
    return values


def _lists(node: Repeated, block: Block, spec: Mapping[str, Column]) -> list[Any]:
    rows = {name: list(map(np.atleast_1d, block[name])) for name in columns_of(node.item)}
    # An override may give the fields of one list different lengths. The shortest decides.
    lengths = [min(map(len, fields)) for fields in zip(*rows.values(), strict=True)]
    if not any(lengths):
        return [node.of([]) for _ in lengths]
    items = {
        name: blocks.join([row[:length] for row, length in zip(column, lengths, strict=True) if length])
        for name, column in rows.items()
    }
    built = iter(_build(node.item, items, spec))
    lists = [list(islice(built, length)) for length in lengths]
    if node.lengths:
        own_lengths = np.nan_to_num(np.array(list(block[node.lengths]), float)).clip(0).astype(int).tolist()
        lists = [each[:length] for each, length in zip(lists, own_lengths, strict=True)]
    return list(map(node.of, lists))


def _named_row(names: tuple[str, ...], values: tuple[Any, ...]) -> Any:
    return _row_class(names)(*values)


@cache
def _row_class(names: tuple[str, ...]) -> Any:
    make_class: Any = namedtuple
    row = make_class("Row", names, rename=True)
    # No module holds this class, so a worker process is told how to make it.
    row.__reduce__ = lambda self: (_named_row, (names, tuple(self)))
    return row
