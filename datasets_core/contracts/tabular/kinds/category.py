"""One of a set of values: a text, a declared class, or a number that only names something."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import numpy as np
from msgspec import Meta, structs

from ....randomness import hashing
from ....randomness.permutation import computed
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.categorical import Categorical, Frequencies
from ...base.field import Field
from ...base.kind import Kind, kinds
from ...stats.knots import Knots, rounded
from ...stats.pattern import Pattern, look_like_codes
from ..templates.node import Source
from ..templates.slots import Code
from ..templates.tree import AnyNode

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording

Value = str | int | float | bool
Count = Annotated[int, Meta(ge=0, le=2**40)]

_MOST_RARE_VALUES = 200_000
# A rare label such as 7, among small whole numbers, names a class and not a row.
_SMALL_LABELS = 100
_BYTES_PER_STAND_IN, _DRAWS_PER_STAND_IN = 200, 4


@kinds.register
class Category(Categorical, tag="category"):
    """The first codes are the common values. Those after them stand in for the rare ones, which are never stored."""

    priority: ClassVar[int] = 40
    reviewed: ClassVar[tuple[str, ...]] = ("values",)

    #: The sampled rows of each common value. Nameless values stand in the order of their counts.
    counts: list[Count]
    #: The common values, if they may be stored. A check also accepts any that are added at the end.
    values: list[Value] = []
    #: In place of `values`, where the column holds the numbers of declared classes.
    classes: list[str] = []
    #: The sampled rows that have a rare value, those that share it with no other, and the stand-ins for them all.
    rare_rows: Count = 0
    lone_rows: Count = 0
    rare_values: Annotated[int, Meta(ge=0, le=_MOST_RARE_VALUES)] = 0
    #: The format of stand-ins for text: a template, or else numbered from 1 after a prefix.
    template: AnyNode | None = None
    prefix: Literal["value_", "v"] = "value_"
    text: bool = False
    #: The rows of the most frequent rare value, rounded up, if they reach `min_class_rows` but belong to few entities.
    largest_rare: Count = 0
    #: The code whose stand-in is the empty text, if that is among the values which are not stored.
    blank: Count | None = None
    #: In a copy for another split: the stand-in for the values that only it has. Its code is `size`.
    unseen: Value | None = None

    def __post_init__(self) -> None:
        if 0 < len(self.values) < len(self.counts) or (self.classes and len(self.classes) != len(self.counts)):
            raise ValueError("values may be added at the end of the list, but none can be taken out")

    @classmethod
    def accepts(cls, field: Field) -> bool:
        return field.single and field.column.dtype.kind in "biufSU"

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        if not field.is_text:
            return bool(field.column.classes)
        return field.distinct <= len(field.present) / 2 or look_like_codes(field.present)

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        classes = field.column.classes
        if classes and ((field.present >= 0) & (field.present < len(classes))).all():
            return cls(np.bincount(field.present.astype(np.intp), minlength=len(classes)).tolist(), [], list(classes))
        found = Counter(field.present.tolist())
        entity_counts = recording.text.holders(field)
        common = {
            value: count
            for value, count in found.most_common()
            if _may_be_stored(value, entity_counts[value], found, recording)
        }
        rare = [count for value, count in found.items() if value not in common]
        named = not field.is_text or recording.keeps_text(field.name)
        values = sorted(common) if named else []
        category = cls(
            [common[value] for value in values or common],
            values,
            rare_rows=sum(rare),
            lone_rows=rare.count(1),
            rare_values=_stand_in_count(len(rare), sum(rare)),
            text=field.is_text,
            largest_rare=_round_up(max(rare)) if max(rare, default=0) >= recording.options.min_class_rows else 0,
        )
        if "" in found and "" not in values:
            category.blank = list(common).index("") if "" in common else len(common)
        if not named:
            # Never stored. Once entities count, the most frequent values need not be the common ones.
            category.__dict__["recorded"] = {value: code for code, value in enumerate(common)}
        if field.is_text and (rare or not named):
            category._fit_template(field, recording)
            category.prefix = "value_" if _width(field) >= len(f"value_{2 * category.size}") else "v"
        return category

    def _fit_template(self, field: Field, recording: Recording) -> None:
        """The real shape if it has texts enough, even with fewer stand-ins. Else letters for a narrow column."""
        from ..templates.detection import stand_in_template

        if template := stand_in_template(field, recording):
            for rare_values in (self.rare_values, math.ceil(self.rare_values * 2 / 3), math.ceil(self.rare_values / 3)):
                size = len(self.counts) + rare_values
                if len(_stand_ins(template, size)) >= size:
                    self.template, self.rare_values = template, rare_values
                    return
        if _width(field) < len(f"v{2 * self.size}"):
            self.template = Code(Pattern("?" * max(_width(field), 1)))

    @property
    def size(self) -> int:
        """The number of codes."""
        return max(len(self.counts) + self.rare_values, 1)

    @property
    def bytes_held(self) -> int:
        longest = self.template.longest if self.template else 0
        return self.rare_values * _BYTES_PER_STAND_IN + _DRAWS_PER_STAND_IN * (self.size + 100) * longest

    @property
    def frequencies(self) -> Frequencies:
        names = self.classes or self.values
        unseen = int(self.unseen is not None)
        rare = self.rare_rows + unseen, self.lone_rows + unseen, self.rare_values + unseen
        return Frequencies(self.counts, names, *rare, self.largest_rare)

    def added_values(self, column: Column) -> set[Hashable]:
        if not self.classes and len(self.values) <= len(self.counts):
            return set()
        added: set[Hashable] = {*self.values[len(self.counts) :], *(column.classes or ())}
        return added.difference(self.classes)

    @cached_property
    def distribution(self) -> Knots:
        values, on = list(range(len(self.counts))), list(self.counts)
        before = [0] * len(on)
        if self.rare_values:
            # Evenly over the stand-ins: none lies exactly on a knot, so that none counts as common.
            values += [len(on), self.size - 1]
            before, on = [*before, 0, max(self.rare_rows, 1)], [*on, 0, 0]
        return Knots([*values], before, on, True) if any(before + on) else Knots([0], [0], [1], True)

    @cached_property
    def spellings(self) -> Array:
        """The value that a twin holds for each code."""
        if self.classes:
            return np.arange(self.size)
        spellings = self._first_spellings(self.size)
        if self.blank is not None:
            spellings[self.blank] = ""
        return spellings if self.unseen is None else np.array([*spellings, self.unseen], object)

    def further_stand_in(self, after: int) -> Value:
        """One that this kind never gives, and nor does another of its column that has `after` codes."""
        stand_in: Value = self._first_spellings(self.size + after + 1)[-1]
        return stand_in

    def with_unseen(self, stand_in: str | float) -> Category:
        return structs.replace(self, unseen=stand_in)

    def codes_of_real_values(self) -> dict[Any, int]:
        """Of the common values. Those that are not stored are known only while recording."""
        named = {name: code for code, name in enumerate(self.classes or self.values[: len(self.counts)])}
        return named or self.__dict__.get("recorded", {})

    def _first_spellings(self, count: int) -> Array:
        known = self.values[: len(self.counts)]
        needed = count - len(known)
        if not self.text:
            start = max((math.floor(float(value)) for value in known), default=-1) + 1
            return np.array([*known, *range(start, start + needed)], object)
        candidates = _stand_ins(self.template, needed + len(known)) if self.template else []
        candidates += [f"{self.prefix}{number + 1}" for number in range(needed + len(known))]
        taken = set(known)
        return np.array([*known, *[each for each in candidates if each not in taken][:needed]], object)

    def names(self, field: Field) -> list[Value]:
        """The present values, with a declared class as its name."""
        values: list[Value] = field.present.tolist()
        classes = field.column.classes or self.classes
        if not self.classes or field.is_text:
            return values
        return [classes[int(value)] if 0 <= float(value) < len(classes) else value for value in values]

    def holds_twin_values(self, field: Field) -> bool:
        return set(field.present.tolist()) <= self._codes.keys()

    @cached_property
    def _codes(self) -> dict[Value, int]:
        return {name: code for code, name in enumerate(self.classes or self.spellings.tolist())}

    def encode(self, field: Field) -> Array:
        names = self.names(field)
        found = Counter(names)
        code_of = self._codes
        if self.nameless and field.entities is not None and "recorded" in self.__dict__:
            code_of = self.__dict__["recorded"]
        elif self.nameless and not self.holds_twin_values(field):
            code_of = {name: code for code, (name, _) in enumerate(found.most_common(len(self.counts)))}
        known = {name: code_of[name] if name in code_of else self._rare_code(name) for name in found}
        codes = np.full(len(field), np.nan)
        codes[~field.missing] = list(map(known.__getitem__, names))
        return codes

    def _rare_code(self, name: Value) -> float:
        return len(self.counts) + hashing.key(str(name)) % self.rare_values if self.rare_values else math.nan

    def decode(self, codes: Array, name: str, column: Column, draw: Draw) -> Array:
        values: Array = self.spellings.take(codes.astype(np.intp), mode="clip")
        return values if self.text else values.astype(column.dtype)

    def widened(self, name: str, column: Column, size: int) -> Column:
        if not self.text:
            return column
        needed = np.dtype(f"{column.dtype.kind}{max(map(len, self.spellings))}")
        return replace(column, dtype=np.result_type(column.dtype, needed))

    def with_classes(self, names: tuple[str, ...]) -> Category:
        return structs.replace(self, classes=list(names)) if self.classes else self

    def gains_from_text(self) -> bool:
        return self.text and self.nameless and bool(self.counts)

    def literals(self, column: Column) -> list[object]:
        return [*self.values, *(self.template.literals() if self.template else [])]


def _may_be_stored(value: Value, count: int, found: Counter[Value], recording: Recording) -> bool:
    if isinstance(value, str):
        return count >= recording.min_rows
    small = value % 1 == 0 and -1 <= value < max(_SMALL_LABELS, 2 * len(found))
    return math.isfinite(value) and (count >= recording.min_rows or small)


def _round_up(count: int) -> int:
    return int(rounded(count, count / 3, direction=1))


def _stand_in_count(values: int, rows: int) -> int:
    """How many equally likely stand-ins make `rows` draws give about as many different `values` as were seen."""
    pool = float(values)
    while values and pool < _MOST_RARE_VALUES and -pool * math.expm1(-rows / pool) < 0.95 * values:
        pool *= 1.1
    # Of three or more, the first and the last only bound the histogram, and are hardly ever drawn.
    return min(round(pool) + (2 if round(pool) >= 3 else 0), _MOST_RARE_VALUES)


def _stand_ins(template: AnyNode, count: int) -> list[str]:
    """Different texts, and `count` or more of them if the template has so many."""
    if isinstance(template, Code):
        numbers, capacity = np.arange(count), template.capacity()
        numbers[:capacity] = computed(numbers[:capacity], capacity, 0)
        return list(template.pattern.spell(numbers))
    numbers = np.arange(_DRAWS_PER_STAND_IN * count + 100)
    return list(dict.fromkeys(template.write(Source(0, numbers, numbers, lambda part: np.zeros(len(numbers))))))


def _width(field: Field) -> int:
    return field.column.dtype.itemsize // (4 if field.column.dtype.kind == "U" else 1)
