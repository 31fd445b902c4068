"""Finding a split's `Corners` in its real rows."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from typing import Literal, cast

import numpy as np
from msgspec.structs import replace

from ...engine.corners import find_corners
from ...schema import blocks
from ...schema.blocks import Array, Block
from ..base.corners import TEXT_EDITS, Corners, FieldCorners, TextSort
from ..base.field import Field, flag_of
from ..base.planting import JITTER
from ..base.profile import DatasetProfile
from ..base.table import Table
from ..stats.counting import entities_among
from ..tabular.kinds.category import Category
from ..tabular.kinds.letters import Letters
from ..tabular.kinds.number import Number
from ..tabular.kinds.template import Template
from ..tabular.kinds.vector import Vector
from ..text.kinds.text import Text

# A number with at most this many values is treated as a category too.
_FEW_VALUES = 24
# An extreme is planted only if fewer rows than this are as far out. Otherwise the smallest twin has one anyway.
_RARE = 0.25
#: What a split lacks is taken out of its twin if at most this share of the first split has it. More is no corner.
MOST_TAKEN_OUT = 0.1
# A longer vector has the corners of all its positions together, and more fields with gaps have no patterns.
_MOST_POSITIONS, _MOST_INCOMPLETE, _MOST_PATTERNS = 32, 64, 24
_CHARACTERS_PER_BLOCK = 2**20
# A decided category with more values is nearly its key. Below this level, `Table.levels` has no stored value.
_MOST_DECIDED, _FIRST_STORED_LEVEL = 64, 2


class OddValues:
    """Watches all rows for what a sample may miss and `Field.totals` lack: a zero, the shortest and the longest row."""

    def __init__(self) -> None:
        #: By column and sort: how far out a value is, and the value as a column of one row.
        self._found: dict[str, dict[str, tuple[float, Array]]] = {}

    def add(self, block: Block, row_numbers: Array) -> None:
        for name, values in block.items():
            found = self._found.setdefault(name, {})
            if values.ndim == 1 and values.dtype.kind in "iuf":
                if "zero" not in found and not values.all():
                    found["zero"] = 0, values[[np.argmax(values == 0)]]
            elif values.ndim == 1 and values.dtype.kind in "SUO" and len(values):
                lengths = _lengths(values)
                for sort, distances in (("shortest", -lengths), ("longest", lengths)):
                    if distances.max() > found.get(sort, (-math.inf,))[0]:
                        found[sort] = distances.max(), values[[distances.argmax()]]

    def tables(self, profile: DatasetProfile) -> Iterator[Table]:
        """A table of one row and one column, with its parts, for each value."""
        for name in () if profile.packing else profile.spec:
            for _, values in self._found.get(name, {}).values() if len(profile.spec[name].shape) < 3 else ():
                yield profile.table_of({name: values})


def _lengths(values: Array) -> Array:
    """Of each text or array."""
    if blocks.is_ragged(values):
        return np.array([row.size if row.ndim else len(row.item()) for row in values])
    characters = np.ascontiguousarray(values).view(np.uint32 if values.dtype.kind == "U" else np.uint8)
    lengths: Array = np.count_nonzero(characters.reshape(len(values), -1), axis=1)
    return lengths


def corners_of_sample(profile: DatasetProfile, real: Table, odd: OddValues) -> Corners:
    """Those of the rows that the profile describes."""
    tables = [real, *(odd.tables(profile) if profile.sampled < profile.rows else ())]
    corners = corners_of(profile, tables, is_whole=True)
    for name in settable(profile):
        kind = profile.kinds[name]
        if (
            isinstance(kind, Category)
            and name != profile.outcome
            and can_plant(profile, name)
            and (codes := stored_codes(kind))
        ):
            corners.fields[name] = FieldCorners(codes)
    plant_through_keys(corners, profile, real)
    return corners


def plant_through_keys(corners: Corners, profile: DatasetProfile, real: Table) -> None:
    """A category that another field decides gets each of its values from the commonest stored key that gives it."""
    keys = {name for name in settable(profile) if name in real.fields and name != profile.outcome}
    for rule in profile.rules:
        key = rule.keyed_by
        if key is None or key not in keys or not can_plant(profile, key):
            continue
        for name in (each for each in rule.outputs if each in real.fields):
            kind, levels = profile.kinds[name], real.levels(key)
            if not isinstance(kind, Category) or kind.size > _MOST_DECIDED:
                continue
            rows = np.argsort(levels, kind="stable")
            rows = rows[(levels[rows] >= _FIRST_STORED_LEVEL) & np.isfinite(real.codes(name)[rows])]
            firsts = rows[np.unique(real.codes(name)[rows], return_index=True)[1]]
            own = corners.fields.get(key, FieldCorners())
            # The key's own first corners stay first, and then come those for the rarest values.
            planted = [*own.planted[:2], *real.codes(key)[firsts[::-1]].tolist(), *own.planted]
            corners.fields[key] = replace(own, planted=list(dict.fromkeys(planted)))


def corners_of(profile: DatasetProfile, tables: list[Table], *, is_whole: bool) -> Corners:
    """All but those of categories.

    Args:
        tables: A split's sample, and then any further values of it.
        is_whole: Whether a corner that these lack, in their rows and their totals, is in no row of the split.
    """
    corners, real = Corners(), tables[0]
    corners.missing_patterns = _missing_patterns(profile, real)
    corners.texts = {name: sorts for name in profile.spec if (sorts := _text_sorts(profile, name, tables))}
    amounts = {}
    for name in filter(real.fields.__contains__, settable(profile)):
        kind, field = profile.kinds[name], real.field(name)
        # Any figure near so few values would give one away.
        if (
            isinstance(kind, Number)
            and entities_among(~field.missing, field.entities) >= profile.options.min_class_rows
        ):
            ends = [float(field.totals.low), float(field.totals.high)] if field.totals else []
            amounts[name] = np.concatenate([*(each.amounts(name) for each in tables if name in each.fields), ends])
    for name in _telling_fields(profile, amounts):
        if (found := _of_number(profile, name, amounts[name], is_whole)) != FieldCorners():
            corners.fields[name] = found
    return corners


def settable(profile: DatasetProfile) -> Iterator[str]:
    """The single values to which a twin's row may be given a corner, if that is no missing value."""
    watched = {name for rule in profile.rules if not rule.exact and rule.by_row for name in rule.inputs + rule.outputs}
    hidden_inputs = {name for rule in profile.rules for name in rule.inputs}
    positions = Counter(map(profile.column_of, profile.row_model.order))
    for name in profile.row_model.order if profile.row_model.are_rows_free else ():
        entry, step, parent = profile.entries[name], profile.row_model.steps.get(name), profile.parent_of.get(name)
        is_category = isinstance(entry.kind, Category)
        if entry.place == "hidden" and not (is_category and name in hidden_inputs):
            continue
        # An entity is not drawn again if it breaks a rule, and one row alone cannot keep a rule across rows.
        if parent and (name == parent.key or name in watched or profile.rules_of(name)):
            continue
        if is_category and positions[profile.column_of(name)] > _MOST_POSITIONS:
            continue
        if step is None or step.can_be_set:
            yield name


def can_plant(profile: DatasetProfile, name: str) -> bool:
    """Not what another field decides. Its corners follow from that one's."""
    rules = profile.rules_of(name)
    is_copy = any(each.replaces and (len(each.inputs) == 1 or profile.scalar(name).unordered) for each in rules)
    return not is_copy and all(each.by_row for each in rules)


def stored_codes(kind: Category, stand_ins: int = 1) -> list[float]:
    """The first stand-ins for rare values, and then the stored values from the rarest on."""
    stored = sorted((code for code, rows in enumerate(kind.counts) if rows), key=kind.counts.__getitem__)
    codes = [*range(len(kind.counts), len(kind.counts) + min(stand_ins, kind.rare_values)), *stored]
    return list(map(float, codes)) if len(codes) > 1 else []


def _telling_fields(profile: DatasetProfile, amounts: dict[str, Array]) -> Iterator[str]:
    """Columns, lengths, and the positions of vectors. Of a long one, those with its ends and with its first zero."""
    by_column: dict[str, list[str]] = {}
    for name in amounts:
        if np.isfinite(amounts[name]).any():
            by_column.setdefault(profile.column_of(name), []).append(name)
    for column, names in by_column.items():
        if not isinstance(profile.kinds[column], Vector):
            yield from (name for name in names if name == column or _is_length(name, column))
        elif len(names) <= _MOST_POSITIONS:
            yield from names
        else:
            ends = (
                min(names, key=lambda name: np.nanmin(amounts[name])),
                max(names, key=lambda name: np.nanmax(amounts[name])),
            )
            yield from dict.fromkeys([*ends, *[name for name in names if (amounts[name] == 0).any()][:1]])


def _is_length(name: str, column: str) -> bool:
    return name.removeprefix(column).startswith(("[length", "[words]"))


def _of_number(profile: DatasetProfile, name: str, amounts: Array, is_whole: bool) -> FieldCorners:
    kind, corners, column = cast(Number, profile.kinds[name]), FieldCorners(), profile.column_of(name)
    histogram, finite, rules = kind.scale.histogram, amounts[np.isfinite(amounts)], profile.rules_of(name)
    if kind.moves_on or kind.clock or np.abs(finite).max() > 2**52:
        return corners
    codes, frequent, zero = _codes(kind, finite), kind.knots.frequent, float(_codes(kind, np.zeros(1))[0])
    has_zero = bool((finite == 0).any())
    # The axes of an image multiply, and one that is as far out as the real one on both would fill the memory.
    is_area = sum(not isinstance(each, int) for each in profile.spec[column].shape) > 1
    # No model predicts an extreme of the target well, so that one goes no further than its order of magnitude needs.
    planted, digits = [], range(1, 2 if name == profile.target else 10)
    for sign, end in ((-1, finite.min()), (1, finite.max())):
        code = float(_codes(kind, np.array([end]))[0])
        is_harmless = code in frequent or end == 0 or (end == 1 and _is_length(name, column))
        extreme = code if is_harmless else _extreme(kind, sign, end, digits)
        if _share_beyond(kind, sign, extreme) < _RARE and (
            codes.min() <= extreme <= codes.max() or end == -kind.least_change
        ):
            planted.append(float(np.clip(extreme, *histogram.values[[0, -1]])) if is_area else extreme)
        limit = limit_beyond(kind, sign, end)
        is_needed = rules or sign * limit < (sign * histogram.values).max()
        if (
            is_whole
            and is_needed
            and name not in profile.parent_of
            and _share_beyond(kind, sign, np.nextafter(limit, sign * math.inf)) <= MOST_TAKEN_OUT
        ):
            setattr(corners, "low" if sign < 0 else "high", limit)
    planted += [zero] if has_zero and codes.min() < codes.max() else []
    median = histogram.quantile(np.array([0.5]))[0]
    planted.sort(key=lambda each: (each > zero, -abs(each - median)))
    if kind.knots.whole and 1 < len(np.unique(codes)) <= _FEW_VALUES:
        planted += [each for each in frequent if each in codes]
    may_be_zero = kind.amounts_at(np.array([zero]))[0] == 0 and (kind.knots.whole or zero in frequent)
    if is_whole and may_be_zero and not has_zero and finite.min() < 0 < finite.max() and name not in profile.parent_of:
        corners.never = [zero]
    if can_plant(profile, name):
        corners.planted = list(dict.fromkeys(map(float, planted)))
    if not any(name in each.inputs + each.outputs for each in profile.rules):
        shares: dict[Literal[-1, 1], float] = {-1: kind.infinite[0], 1: kind.infinite[1]}
        corners.infinite = [sign for sign, share in shares.items() if share and sign * math.inf in amounts]
    return corners


def _share_beyond(kind: Number, sign: int, code: float) -> float:
    rank = float(kind.scale.histogram.rank(np.array([code]))[0])
    return rank if sign < 0 else 1 - rank


def _codes(kind: Number, amounts: Array) -> Array:
    return kind.encode(Field.numbers("", amounts))


def _extreme(kind: Number, sign: int, end: float, digits: range) -> float:
    """The code just beyond the last round number that the real `end` passes by more. It is never that of `end`.

    Round are the powers of two, and the `digits` times a power of ten. Narrow types and programs' limits end there.
    """
    beyond = [_beside(kind, sign * each, sign) for each in _round_numbers(end, digits)]
    last = sign * float(_codes(kind, np.array([end]))[0])
    margin = 0 if kind.knots.whole else JITTER * abs(last)
    inside = [each for each in beyond if sign * each < last - margin]
    # It keeps its sign, also where only the real value is as near to zero.
    return max(
        [*inside, *([_beside(kind, 0, sign)] if sign * end > 0 else [])],
        key=lambda each: sign * each,
        default=last * sign,
    )


def limit_beyond(kind: Number, sign: int, end: float) -> float:
    """The code just short of the first power of two or of ten that the real `end` does not reach."""
    if end == 0:
        return float(_codes(kind, np.zeros(1))[0])
    nearest = min(each for each in _round_numbers(end, range(1, 2)) if each > sign * end)
    return _beside(kind, sign * nearest, -sign) if kind.knots.whole else sign * nearest


def _round_numbers(near: float, digits: range) -> list[float]:
    """Of either sign, and about as large as `near`."""
    tens, twos = math.floor(math.log10(abs(near))), math.floor(math.log2(abs(near)))
    sizes = [float(f"{digit}e{power}") for digit in digits for power in range(tens - 1, tens + 3)]
    sizes += [2.0**power for power in range(twos - 1, twos + 3)]
    return [sign * size for size in sizes for sign in (-1, 1)]


def _beside(kind: Number, amount: float, side: int) -> float:
    """The first code above an amount, or below it if `side` is -1."""
    if not kind.knots.whole:
        return float(f"{amount + side * JITTER * abs(amount):.6g}")
    steps = round((amount * 10.0 ** (kind.decimals or 0) - kind.origin) / kind.step, 6)
    return float(side * (math.floor(side * steps) + 1))


def _missing_patterns(profile: DatasetProfile, real: Table) -> list[list[str]]:
    """The commonest ones. With one incomplete field, only its missing value is a corner."""
    names = [name for name in profile.entries if flag_of(name) in profile.entries and name in real.fields]
    names = [name for name in names if flag_of(name) not in profile.parent_of]
    if not 1 < len(names) <= _MOST_INCOMPLETE or not profile.row_model.are_rows_free:
        return []
    keys = sum(real.field(name).missing.astype(np.uint64) << np.uint64(bit) for bit, name in enumerate(names))
    patterns, rows = np.unique(keys, return_counts=True)
    commonest = patterns[np.argsort(-rows, kind="stable")[:_MOST_PATTERNS]].tolist()
    return sorted([name for bit, name in enumerate(names) if each >> bit & 1] for each in commonest)


def _text_sorts(profile: DatasetProfile, name: str, tables: list[Table]) -> list[TextSort]:
    """Free text may have any sort, and a string with a shape only none at all. A rule could tell an edit."""
    kind, column = profile.kinds[name], profile.spec[name]
    is_bound = name in profile.parent_of or any(name in each.inputs + each.outputs for each in profile.rules)
    if not isinstance(kind, Text | Template | Letters) or column.shape or is_bound:
        return []
    texts = sorted({text for each in tables if name in each.fields for text in each.field(name).present}, key=len)
    found = {each.value or each.sort for each in find_corners(_blocks(texts), {}) if each.sort != "category"}
    sorts = [each for each in TEXT_EDITS if each in found and (isinstance(kind, Text) or each in ("empty", "blank"))]
    return [each for each in sorts if each != "non_ascii" or column.dtype.kind == "U"]


def _blocks(texts: list[str]) -> Iterator[Block]:
    """Of texts in the order of their lengths, so that few are padded much."""
    end = len(texts)
    while end:
        start = max(end - 1 - _CHARACTERS_PER_BLOCK // max(len(texts[end - 1]), 1), end // 2, 0) if end > 1 else 0
        yield {"text": np.array(texts[start:end])}
        end = start
