"""The nodes of a template that hold others: sequences, alternatives and lists."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from ....schema.blocks import Array
from ...stats.knots import Knots
from .delimiters import Delimiters, between, cut, unquote
from .node import Count, Length, Node, Parsed, Part, Source, as_objects
from .slots import Code, Date, Fixed, Numeral, Vocabulary, Words

_OPTIONS_SHOWN = 3


class Affixed(Node, tag="affixed"):
    """Between two literals of punctuation."""

    before: str
    inner: AnyNode
    after: str

    def read(self, text: str, found: Parsed) -> bool:
        inner = between(text, self.before, self.after)
        return inner is not None and self.inner.read(inner, found)

    def write(self, source: Source) -> Array:
        return as_objects([self.before + text + self.after for text in self.inner.write(source)])

    @property
    def children(self) -> Sequence[Node]:
        return [self.inner]

    @property
    def longest(self) -> int:
        return len(self.before) + self.inner.longest + len(self.after)

    @property
    def outline(self) -> str:
        return self.before + self.inner.outline + self.after

    def capacity(self, with_numbers: bool = False) -> int:
        return self.inner.capacity(with_numbers)


class Quoted(Node, tag="quoted"):
    """A string within JSON or a Python literal."""

    inner: AnyNode
    #: "ascii" is JSON that escapes all other characters.
    dialect: Literal["json", "ascii", "python"] = "json"

    def read(self, text: str, found: Parsed) -> bool:
        inner = unquote(text) if self.dialect == "python" or text.startswith('"') else None
        return inner is not None and self.inner.read(inner, found)

    def write(self, source: Source) -> Array:
        texts = self.inner.write(source).tolist()
        if self.dialect == "python":
            return as_objects([repr(str(text)) for text in texts])
        return as_objects([json.dumps(text, ensure_ascii=self.dialect == "ascii") for text in texts])

    @property
    def children(self) -> Sequence[Node]:
        return [self.inner]

    @property
    def longest(self) -> int:
        return len('""') + self.inner.longest * len(r"\u00e9" if self.dialect == "ascii" else r"\n")

    @property
    def outline(self) -> str:
        return f"'{self.inner.outline}'" if self.dialect == "python" else f'"{self.inner.outline}"'

    def capacity(self, with_numbers: bool = False) -> int:
        return self.inner.capacity(with_numbers)


class Pair(Node, tag="pair"):
    """Two pieces on either side of the first mark, or of the last."""

    left: AnyNode
    mark: str
    right: AnyNode
    from_end: bool = False

    def read(self, text: str, found: Parsed) -> bool:
        sides = cut(text, self.mark, self.from_end)
        return sides is not None and self.left.read(sides[0], found) and self.right.read(sides[1], found)

    def write(self, source: Source) -> Array:
        sides = zip(self.left.write(source.at(0)), self.right.write(source.at(1)), strict=True)
        return as_objects([self.mark.join(each) for each in sides])

    @property
    def children(self) -> Sequence[Node]:
        return [self.left, self.right]

    @property
    def longest(self) -> int:
        return self.left.longest + len(self.mark) + self.right.longest

    @property
    def outline(self) -> str:
        return self.left.outline + self.mark + self.right.outline

    def capacity(self, with_numbers: bool = False) -> int:
        return self.left.capacity(with_numbers) * self.right.capacity(with_numbers)


class Record(Node, tag="record"):
    """A fixed number of items, each with its own template: a box, an object, or a key and its value."""

    delimiters: Delimiters
    items: Annotated[list[AnyNode], Meta(min_length=1)]

    def read(self, text: str, found: Parsed) -> bool:
        texts = self.delimiters.split(text) or []
        pairs = zip(self.items, texts, strict=False)
        return len(texts) == len(self.items) and all(item.read(each, found) for item, each in pairs)

    def write(self, source: Source) -> Array:
        items = [item.write(source.at(number)) for number, item in enumerate(self.items)]
        return as_objects([self.delimiters.join(row) for row in zip(*items, strict=True)])

    @property
    def children(self) -> Sequence[Node]:
        return self.items

    @property
    def longest(self) -> int:
        return len(self.delimiters.join([""] * len(self.items))) + sum(item.longest for item in self.items)

    @property
    def outline(self) -> str:
        return self.delimiters.join(item.outline for item in self.items)

    def capacity(self, with_numbers: bool = False) -> int:
        return math.prod(item.capacity(with_numbers) for item in self.items)


class Choice(Node, tag="choice"):
    """Alternatives and their rows. A text belongs to the first that it fits."""

    options: Annotated[list[AnyNode], Meta(min_length=1)]
    counts: list[Count]
    part: str = ""

    def __post_init__(self) -> None:
        if len(self.options) != len(self.counts):
            raise ValueError("a choice needs a count for each option")

    def read(self, text: str, found: Parsed) -> bool:
        for number, option in enumerate(self.options):
            own: Parsed = {self.part: number}
            if option.read(text, own):
                found.update(own)
                return True
        return False

    def write(self, source: Source) -> Array:
        chosen = source.part(self.part).clip(0, len(self.options) - 1) if self.part else source.choose(self.counts)
        texts = np.full(len(source), "", object)
        for number, option in enumerate(self.options):
            if (rows := chosen == number).any():
                texts[rows] = option.write(source.at(number, rows))
        return texts

    @property
    def children(self) -> Sequence[Node]:
        return self.options

    @property
    def longest(self) -> int:
        return max(option.longest for option in self.options)

    @property
    def outline(self) -> str:
        more = " or ..." if len(self.options) > _OPTIONS_SHOWN else ""
        return f"({' or '.join(option.outline for option in self.options[:_OPTIONS_SHOWN])}{more})"

    def capacity(self, with_numbers: bool = False) -> int:
        return min(option.capacity(with_numbers) for option in self.options)

    def own_parts(self) -> list[Part]:
        return [Part(self.part, "category")] if self.part else []


class _List(Node):
    delimiters: Delimiters
    #: Of the number of items. It gives the limits, and the distribution too where there is no part.
    lengths: Knots
    part: str

    def _lengths(self, source: Source) -> Array:
        drawn = source.part(self.part) if self.part else self.lengths.histogram.quantile(source.units(1)[:, 0])
        lengths: Array = np.nan_to_num(drawn).clip(max(self.lengths.values[0], 0), self._most).astype(np.int64)
        return lengths

    @property
    def _most(self) -> int:
        return max(int(self.lengths.values[-1]), 0)

    def _longest_of(self, items: int, each: int) -> int:
        return len(self.delimiters.join([])) + items * (each + len(self.delimiters.separator))

    def own_parts(self) -> list[Part]:
        return [Part(self.part, "number")] if self.part else []


class Repeat(_List, tag="repeat"):
    """Any number of items of one template, which has no parts."""

    item: AnyNode

    def read(self, text: str, found: Parsed) -> bool:
        items = self.delimiters.split(text)
        found[self.part] = len(items or ())
        return items is not None and all(self.item.read(each, {}) for each in items)

    def write(self, source: Source) -> Array:
        lengths = self._lengths(source)
        items = np.full((len(source), lengths.max(initial=0)), "", object)
        for position in range(items.shape[1]):
            items[lengths > position, position] = self.item.write(source.at(position, lengths > position))
        return as_objects([self.delimiters.join(row[:length]) for row, length in zip(items, lengths, strict=True)])

    @property
    def children(self) -> Sequence[Node]:
        return [self.item]

    @property
    def longest(self) -> int:
        return self._longest_of(self._most, self.item.longest)

    @property
    def outline(self) -> str:
        return self.delimiters.join([self.item.outline, "..."])


class Tags(_List, tag="tags"):
    """A set of values of one vocabulary. Each of the first `flagged` is a part, and the length counts the others."""

    vocabulary: Vocabulary
    quote: Literal["", "'", '"'] = ""
    flagged: Length = 0
    may_be_empty: bool = False
    is_sorted: bool = False

    def __post_init__(self) -> None:
        if self.flagged > len(self.vocabulary.values):
            raise ValueError("a set has more parts than values")

    @property
    def _flags(self) -> dict[str, str]:
        return {tag: f"{self.part}: {tag}" for tag in self.vocabulary.values[: self.flagged]}

    def read(self, text: str, found: Parsed) -> bool:
        items = self.delimiters.split(text)
        tags = [unquote(each) if self.quote else each for each in items or ()]
        flags = self._flags
        found.update({part: tag in tags for tag, part in flags.items()})
        found[self.part] = sum(tag not in flags for tag in tags)
        return items is not None and all(tags)

    def write(self, source: Source) -> Array:
        values, flagged = as_objects(self.vocabulary.values), self.flagged
        # Sampling without replacement: each value arrives after an exponential time, and the first ones are taken.
        arrivals = -np.log(source.at(0).units(len(values))) / self.vocabulary.counts
        held = np.zeros(arrivals.shape, bool)
        held[:, flagged:] = arrivals[:, flagged:].argsort(axis=1).argsort(axis=1) < self._lengths(source)[:, None]
        for number, part in enumerate(self._flags.values()):
            held[:, number] = source.part(part) > 0
        if not self.may_be_empty:
            empty = np.flatnonzero(~held.any(axis=1))
            held[empty, arrivals[empty].argmin(axis=1)] = True
        places = np.broadcast_to(values.argsort().argsort(), held.shape) if self.is_sorted else arrivals
        sets = (values[row][own[row].argsort()] for row, own in zip(held, places, strict=True))
        return as_objects([self.delimiters.join(self.quote + tag + self.quote for tag in each) for each in sets])

    @property
    def longest(self) -> int:
        return self._longest_of(max(self._most + self.flagged, 1), self.vocabulary.longest + 2 * len(self.quote))

    @property
    def outline(self) -> str:
        return self.delimiters.join([f"{self.quote}<tag>{self.quote}", "..."])

    @property
    def has_stand_ins(self) -> bool:
        return self.vocabulary.withheld

    def own_parts(self) -> list[Part]:
        return [*super().own_parts(), *(Part(part, "number") for part in self._flags.values())]

    def own_literals(self) -> list[object]:
        return list(self.vocabulary.values[: self.vocabulary.real])


AnyNode = Fixed | Numeral | Date | Code | Words | Affixed | Quoted | Pair | Record | Choice | Repeat | Tags
