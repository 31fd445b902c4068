"""A key that no two rows share: a whole number, or a text in a pattern."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

import numpy as np
from msgspec import Meta

from ....errors import ArgumentError
from ....randomness import hashing
from ....randomness.permutation import computed
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.field import Field
from ...base.kind import Key, Kind, kinds
from ...base.row_hashing import are_repeats
from ...base.violations import REPEATED_KEY, Violation
from ...stats.pattern import Pattern, look_like_codes

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording

_NAME = re.compile(
    r"(?i:(^|[\W_])(id|idx|index|key|uid|uuid|guid|pk|rownames?|row_?(number|num|id)|unnamed: \d+)$|^id[\W_])"
    r"|[a-z](Id|ID|Key)$"
)
_LEAST_ROWS, _LEAST_ROWS_WITHOUT_A_NAME = 10, 100
# The birthday problem: random numbers that are expected to repeat this often are all distinct once in 20,000 times.
_REPEATS_EXPECTED = 10
# A unique column with this correlation ratio to the outcome is a feature, such as a day's number, and no key.
_PREDICTIVE_CORRELATION = 0.3
_SPLIT_SLOTS = 64
# A check demands unique keys if this many recorded ones were: with a key's name, and without.
_ROWS_OF_A_NAMED_KEY, _ROWS_OF_ANY_KEY = 200, 1000


@kinds.register
class Identifier(Key, tag="id"):
    """A twin's keys are row numbers, offset so that splits share none, and permuted unless the real ones count up."""

    priority: ClassVar[int] = 50
    reviewed: ClassVar[tuple[str, ...]] = ("pattern", "repeats")
    editable: ClassVar[tuple[str, ...]] = ("repeats",)

    #: How often a check lets a key repeat. "seldom" is as often as chance explains.
    repeats: Literal["never", "seldom", "freely"]
    pattern: str | None = None
    #: Round numbers about the range of whole-number keys.
    start: int = 0
    span: Annotated[int, Meta(ge=1, le=2**62)] = 1
    counts_up: bool = False
    #: Set for a key that rows repeat, where -1 for an unknown entity would otherwise pass as one more.
    never_negative: bool = False

    def __post_init__(self) -> None:
        if self.pattern is not None:
            Pattern(self.pattern)

    @classmethod
    def accepts(cls, field: Field) -> bool:
        if not field.single or field.column.classes:
            return False
        if field.column.dtype.kind == "f":
            return bool(np.isfinite(field.present).all() and (field.present % 1 == 0).all())
        return field.column.dtype.kind in "iuSU"

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        count, named = len(field.present), bool(_NAME.search(field.name))
        if not field.own_missing or count < _LEAST_ROWS or field.distinct < count:
            return False
        if not recording.exchangeable and not field.is_text:
            # In a series, a number that counts the rows is a clock, and one without a key's name is a trend.
            return named and len(np.unique(np.diff(field.present))) > 1
        if field.is_text:
            return named or look_like_codes(field.present)
        if field.name in recording.parent_of and np.ptp(field.present) == count - 1:
            # Entities that are known by their names may be numbered as well.
            return True
        if named or count < _LEAST_ROWS_WITHOUT_A_NAME:
            return named
        span = int(field.present.max()) - int(field.present.min()) + 1
        return count**2 / (2 * span) > _REPEATS_EXPECTED and not _predicts_outcome(field, recording)

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        kind = cls._of_values(field, recording)
        if field.name in recording.parent_of:
            kind.never_negative = not field.is_text and bool(field.present.min(initial=0) >= 0)
        return kind

    @classmethod
    def _of_values(cls, field: Field, recording: Recording) -> Identifier:
        repeats = _repeat_policy(field, recording)
        if field.is_text:
            pattern = Pattern.fit(
                list(dict.fromkeys(field.present)), recording.keeps_text(field.name), recording.min_rows
            )
            return cls(repeats, pattern.template)
        if field.distinct < recording.min_rows:
            return cls(repeats, start=1, counts_up=True)
        low, high = int(field.present.min()), int(field.present.max())
        coarse = 10 ** (len(str(high - low)) - 1)
        start = low if low in (0, 1) else max(low - low % coarse, 1 if low > 0 else -(2**63))
        span = min(max(high - high % coarse - start, coarse), 2**62)
        return cls(repeats, start=start, span=span, counts_up=high - low < 2 * recording.sample.rows)

    @property
    def is_unique(self) -> bool:
        return self.repeats == "never"

    @property
    def spread(self) -> float:
        return self.span

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        pattern = Pattern(self.pattern) if self.pattern else None
        capacity = pattern.capacity if pattern else self.span
        slot = 0 if draw.is_training_split else 1 + hashing.key(draw.split) % _SPLIT_SLOTS
        if self.counts_up and pattern is None:
            # Splits lie four recorded spans apart, where the type has room for that.
            room = _largest_exact_integer(column) - self.start
            numbers = draw.positions + (slot * 4 * self.span if room > 8 * _SPLIT_SLOTS * self.span else 0)
        else:
            shift = capacity // 2 + capacity // (2 * _SPLIT_SLOTS) * (slot - 1) if slot else 0
            numbers = draw.positions.astype(np.int64)
            within = numbers < capacity
            if capacity > 1:
                numbers[within] = computed((numbers[within] + shift) % capacity, capacity, draw.key_of_all_splits(name))
        if pattern:
            return pattern.spell(numbers)
        wide = np.uint64 if column.dtype == np.uint64 else np.int64
        keys: Array = (numbers.astype(wide) + wide(self.start)).astype(column.dtype)
        return keys

    def widened(self, name: str, column: Column, size: int) -> Column:
        if self.pattern:
            needed = np.dtype(f"{column.dtype.kind}{Pattern(self.pattern).width(size)}")
            return replace(column, dtype=np.result_type(column.dtype, needed))
        if self.start + size - 1 > _largest_exact_integer(column):
            raise ArgumentError(
                f"Column {name!r} is a unique key of type {column.dtype}, which has no room for {size} rows. "
                "Ask for fewer, or record it with a wider type."
            )
        return column

    def violations(self, field: Field) -> dict[Violation, Array]:
        found = {REPEATED_KEY: _repeated(field)} if self.is_unique else {}
        if self.never_negative and not field.is_text:
            found[Violation("negative", "is negative")] = ~field.missing & (field.values < 0)
        return found

    def soft_violations(self, field: Field) -> dict[Violation, Array]:
        return {REPEATED_KEY: _repeated(field)} if self.repeats == "seldom" else {}

    def literals(self, column: Column) -> list[object]:
        return Pattern(self.pattern).words if self.pattern else [self.start]


def _repeat_policy(field: Field, recording: Recording) -> Literal["never", "seldom", "freely"]:
    rows = len(field.present)
    if field.distinct < rows or field.name in recording.parent_of:
        return "freely"
    counts_up = not field.is_text and rows and int(field.present.max()) - int(field.present.min()) < 2 * rows
    enough = rows >= (_ROWS_OF_A_NAMED_KEY if _NAME.search(field.name) else _ROWS_OF_ANY_KEY)
    return "never" if enough or counts_up or field.name in recording.options.roles else "seldom"


def _repeated(field: Field) -> Array:
    """A mask of the rows whose value an earlier row has."""
    repeated: Array = are_repeats(field.identities) & ~field.missing
    return repeated


def _largest_exact_integer(column: Column) -> int:
    """Up to this one, the column's type holds every integer."""
    if column.dtype.kind == "f":
        return int(2 ** np.finfo(column.dtype).nmant)
    return int(np.iinfo(column.dtype).max)


def _predicts_outcome(field: Field, recording: Recording) -> bool:
    """Whether the outcome's groups explain more of the variance of the field's ranks than chance would."""
    if recording.groups is None:
        return False
    ranks, groups = field.identities[~field.missing], recording.groups[~field.missing] + 1
    means = np.bincount(groups, ranks) / np.maximum(np.bincount(groups), 1)
    by_chance = len(np.unique(groups)) / len(groups)
    return bool(means[groups].var() / ranks.var() > _PREDICTIVE_CORRELATION**2 + by_chance)
