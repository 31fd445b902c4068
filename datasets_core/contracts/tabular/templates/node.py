"""`Node`: a piece of a template, which parses texts and writes new ones. `Source` is what it writes them from."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from ....randomness import hashing
from ....randomness.permutation import computed
from ....schema.blocks import Array

#: A template tells at least this many rows apart before it stops spending its slots on that.
ENOUGH_SERIALS = 2**20
Length = Annotated[int, Meta(ge=0, le=2**20)]
Count = Annotated[int, Meta(ge=1, le=2**40)]
#: What one text holds, by the names of the parts.
Parsed = dict[str, float | str]


class Part(NamedTuple):
    """A value of each row that the joint model draws."""

    name: str
    #: The tag of its kind.
    role: str
    #: The most characters, if it is text.
    width: int = 0
    personal: bool = False


class Node(Struct, omit_defaults=True, forbid_unknown_fields=True, dict=True, tag_field="node"):
    """A node that names a part takes its values from the joint model. Any other draws its own."""

    def read(self, text: str, found: Parsed) -> bool:
        """Whether the text fits. The values of its parts are put into `found`."""
        raise NotImplementedError

    def write(self, source: Source) -> Array:
        """A text for each row of the source, as an array of objects."""
        raise NotImplementedError

    @property
    def longest(self) -> int:
        """No text that it writes has more characters."""
        raise NotImplementedError

    @property
    def outline(self) -> str:
        """For people, as in `<number> kg`."""
        raise NotImplementedError

    @property
    def children(self) -> Sequence[Node]:
        return ()

    def capacity(self, with_numbers: bool = False) -> int:
        """How many rows it is sure to tell apart. `with_numbers` lets it move numbers a little for that."""
        return 1

    @property
    def has_stand_ins(self) -> bool:
        return False

    def own_parts(self) -> list[Part]:
        return []

    def own_literals(self) -> list[object]:
        return []

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()

    def literals(self) -> list[object]:
        return [each for node in self.walk() for each in node.own_literals()]


class Serials:
    """Spreads each row's number over the slots that it passes, as digits of mixed radix, so that no two rows agree."""

    def __init__(self, numbers: Array, key: int, may_round: Callable[[str], bool]) -> None:
        """`may_round` tells, by the name of its part, whether a number may be moved a little to hold a digit."""
        self.may_round, self._key = may_round, key
        self._left, self._spent = numbers.astype(np.int64), np.zeros(len(numbers), np.uint64)
        #: How many rows the digits so far tell apart.
        self.capacity = np.ones(len(numbers))

    def digits(self, rows: Array, radix: int) -> Array:
        self._left[rows], digits = np.divmod(self._left[rows], radix)
        # The later digits of small numbers are all zero. A shift by the earlier ones hides that, and can be undone.
        shifts = (hashing.mix(self._spent[rows], self._key) % np.uint64(radix)).astype(np.int64)
        self._spent[rows] = hashing.mix(self._spent[rows] + digits.astype(np.uint64), radix)
        self.capacity[rows] *= radix
        return computed((digits + shifts) % radix, radix, self._key) if radix > 1 else digits


@dataclass(frozen=True)
class Source:
    """Some rows of a draw, at one place in a template."""

    key: int
    #: The number of every row of the draw, and the positions among them of the rows that are to be written.
    indices: Array
    rows: Array
    #: The drawn values of a part, for every row of the draw.
    values_of: Callable[[str], Array]
    #: None unless the texts must all differ.
    serials: Serials | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def at(self, child: int, which: Array | slice = slice(None)) -> Source:
        """The source of a node's child, for some of the rows."""
        return replace(self, key=hashing.key(self.key, child), rows=self.rows[which])

    def part(self, name: str) -> Array:
        values: Array = self.values_of(name)[self.rows]
        return values

    def units(self, count: int) -> Array:
        """Uniform random values, shape (rows, count)."""
        return hashing.unit(self.key, self.indices[self.rows], count)

    def choose(self, counts: Sequence[int]) -> Array:
        """A position in `counts` for each row, in proportion to them."""
        ends = np.cumsum(counts)
        chosen: Array = np.searchsorted(ends, self.units(1)[:, 0] * ends[-1]).clip(0, len(counts) - 1)
        return chosen


def as_objects(texts: Sequence[str]) -> Array:
    return np.array(texts, object)
