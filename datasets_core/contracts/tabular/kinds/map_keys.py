"""The keys of a dict that is keyed by data, such as addresses. Only their pattern and their number are stored."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
from msgspec import Meta

from ....forms.nested.maps import entry_part
from ....randomness.permutation import computed
from ....schema import blocks
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.field import Field
from ...base.kind import Kind, axis_lengths, kinds
from ...base.strings import as_strings
from ...stats.pattern import LONGEST, Pattern

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording

_WORD = re.compile(r"[^\W_]+")
_KEYS_FOR_A_PATTERN = 2000
# Where no key occurs twice, there are at least this many times as many to choose from.
_POOL_OF_UNIQUE_KEYS = 100


@kinds.register
class MapKeys(Kind, tag="keys"):
    priority: ClassVar[int] = 90
    reviewed: ClassVar[tuple[str, ...]] = ("pattern",)

    pattern: str
    #: The number of stand-ins. So many equally likely ones repeat about as often as the real keys do.
    pool: Annotated[int, Meta(ge=1, le=2**40)]

    def __post_init__(self) -> None:
        Pattern(self.pattern)

    @classmethod
    def accepts(cls, field: Field) -> bool:
        return not field.single and field.column.dtype.kind == "U"

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        return entry_part(field.name) == "key"

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        found = Counter(key for row in field.values for key in set(as_strings(row.ravel())) if key)
        # The Good-Turing estimate: the chance of an unseen key is the share of the occurrences that are singletons.
        unseen = sum(count == 1 for count in found.values()) / max(found.total(), 1)
        pool = len(found) / max(1 - unseen, 1 / _POOL_OF_UNIQUE_KEYS)
        return cls(_template(list(found)[:_KEYS_FOR_A_PATTERN], recording.min_rows), max(int(float(f"{pool:.2g}")), 1))

    def parts(self, field: Field) -> list[Field]:
        return axis_lengths(field)

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        pattern, shapes = Pattern(self.pattern), draw.shapes(name)
        sizes, pool = shapes.prod(axis=1), min(self.pool, pattern.capacity)
        # A row takes neighbouring stand-ins, so that no two of its keys are the same.
        firsts = (draw.unit(name) * (pool - sizes + 1).clip(1)).astype(np.int64)
        numbers = np.repeat(firsts - (sizes.cumsum() - sizes), sizes) + np.arange(sizes.sum())
        within = numbers < pattern.capacity
        numbers[within] = computed(numbers[within], pattern.capacity, draw.key_of_all_splits(name))
        keys = np.split(pattern.spell(numbers).astype(str), sizes.cumsum()[:-1])
        rows = [row.reshape(shape) for row, shape in zip(keys, shapes, strict=True)]
        return blocks.ragged(rows) if column.variable else np.array(rows)

    def widened(self, name: str, column: Column, size: int) -> Column:
        return replace(column, dtype=np.result_type(column.dtype, f"U{Pattern(self.pattern).width(2**20)}"))

    def literals(self, column: Column) -> list[object]:
        return Pattern(self.pattern).words


def _template(keys: list[str], min_rows: int) -> str:
    """The most common punctuation, with a pattern for each word between, since addresses differ in length."""
    if not keys:
        return "????"
    punctuation = Counter(tuple(_WORD.split(key)) for key in keys).most_common(1)[0][0]
    alike = [_WORD.findall(key) for key in keys if tuple(_WORD.split(key)) == punctuation]
    template = punctuation[0]
    for words, after in zip(zip(*alike, strict=True), punctuation[1:], strict=True):
        length = Counter(map(len, words)).most_common(1)[0][0]
        # A pattern that would be all literal gets a further digit, which is not wanted within a key.
        template += Pattern.fit(list(words), False, min_rows).template[:length] + after
    try:
        return Pattern(template[:LONGEST]).template
    except ValueError:
        return "????"
