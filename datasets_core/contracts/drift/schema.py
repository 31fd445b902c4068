"""The columns themselves: their names, order, types and shapes."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...forms.form import Form
from ...forms.frame import FrameForm, frame_form_in
from ...forms.tables.row_index import Grid
from ...schema.spec import Column
from ..base.field import Field
from ..base.findings import Finding
from ..base.kind import Scalar
from ..base.profile import DatasetProfile, Entry
from ..base.table import Table


class FoundColumn(NamedTuple):
    """A column of new data, and what explains its type."""

    column: Column
    #: The share of rows without a value, and whether all values are whole numbers.
    missing: float
    is_whole: bool

    @staticmethod
    def of(field: Field) -> FoundColumn:
        if not field.single:
            return FoundColumn(field.column, 0.0, False)
        missing = max(float(field.missing.mean()), float(field.totals.missing) if field.totals else 0.0)
        return FoundColumn(field.column, missing, field.column.dtype.kind == "f" and not (field.present % 1).any())


def of_names(recorded: Collection[str], found: Collection[str], ignored: Collection[str] = ()) -> Iterator[Finding]:
    wanted, got = ([name for name in names if name not in ignored] for names in (recorded, found))
    lost, new = [name for name in wanted if name not in found], [name for name in got if name not in recorded]
    yield from (Finding("column_missing", name) for name in lost)
    yield from (Finding("column_new", name) for name in new)
    if not lost and not new and wanted != got:
        start = next(place for place, name in enumerate(wanted) if name != got[place])
        yield Finding("column_order", values={"found": got[start:], "recorded": wanted[start:]})


def of_splits(recorded: Collection[str], found: Collection[str]) -> Iterator[Finding]:
    yield from (Finding("split_missing", values={"name": split}) for split in recorded if split not in found)
    yield from (Finding("split_new", values={"name": split}) for split in found if split not in recorded)


def of_index(recorded: Form, found: Form) -> Iterator[Finding]:
    """Of evenly spaced times. Any other index is a column. Rows may be left out or shuffled, so the step is free."""
    want, have = frame_form_in(recorded), frame_form_in(found)
    if want and want.grid and have and (got := _times_of(have.grid)) != (wanted := _times_of(want.grid)):
        yield Finding("index", values={"found": got, "recorded": wanted})


def with_type_change(profile: DatasetProfile, name: str, column: FoundColumn, found: list[Finding]) -> list[Finding]:
    """A column's findings, led by any change of its shape or type. As a rule that has the same cause as the first."""
    changed = _of_type(profile, profile.entries[name], column)
    if not changed or not found:
        return [changed] if changed else found
    first, *others = found
    remarks = (replace(first, remarks=()), *first.remarks)
    return [replace(first, code=changed.code, values=changed.values, remarks=remarks), *others]


def are_comparable(recorded: Column, found: Column) -> bool:
    """Whether the two have the same shape, and both hold real numbers or both another sort of value."""
    families = {"real" if each.dtype.kind in "biuf" else each.dtype.kind for each in (recorded, found)}
    return len(families) == 1 and _same_shape(recorded, found)


def comparable(entry: Entry, found: Field) -> Field | None:
    """The field as the entry's kind can read it. None if its shape or the sort of its values has changed."""
    want, have = entry.column, found.column
    if not _same_shape(want, have):
        return None
    if want.shape:
        # Rows of a variable column may happen to agree in shape.
        alike = Column(want.shape, have.dtype, have.classes, missing=have.missing)
        field = Field.of(entry.name, alike, found.values, found.totals)
        field.full_shapes = found.full_shapes
        return field if are_comparable(want, have) else None
    if found.missing.all():
        # A column without any value has no type of its own.
        blanks = np.full(len(found), "", object) if want.dtype.kind in "SU" else np.zeros(len(found), want.dtype)
        return Field(entry.name, want, blanks, found.missing)
    by_name = isinstance(entry.kind, Scalar) and entry.kind.unordered and want.classes and found.is_text
    return found if by_name or are_comparable(want, have) else None


def comparable_table(profile: DatasetProfile, fields: Mapping[str, Field], rows: int) -> Table:
    """Those of the columns that are `comparable`, with their parts."""
    table = Table({}, profile.kinds, rows)
    for name in filter(fields.__contains__, profile.spec):
        if field := comparable(profile.entries[name], fields[name]):
            table.add(field)
    return table


def _same_shape(recorded: Column, found: Column) -> bool:
    """Whether the two have as many axes, and agree in those whose recorded length is fixed."""
    return len(recorded.shape) == len(found.shape) and all(
        wanted == got or not isinstance(wanted, int) for wanted, got in zip(recorded.shape, found.shape, strict=True)
    )


def _of_type(profile: DatasetProfile, entry: Entry, found: FoundColumn) -> Finding | None:
    name, want, have = entry.name, entry.column, found.column
    if not _same_shape(want, have):
        return Finding("shape", name, {"found": have.shape, "recorded": want.shape})
    if want.classes and have.classes and want.shape and set(want.classes) != set(have.classes):
        # The kind of a single value finds this by its rows.
        pairs = {"gained": (have.classes, want.classes), "lost": (want.classes, have.classes)}
        changes = {verb: [each for each in one if each not in other] for verb, (one, other) in pairs.items()}
        return Finding("classes", name, {"changes": changes})
    if want.classes and have.classes:
        # Outside a frame, a model sees a class's number and not its name.
        known = set(want.classes) & set(have.classes)
        wanted, got = ([each for each in classes if each in known] for classes in (want.classes, have.classes))
        is_fine = wanted == got or isinstance(profile.form, FrameForm)
        return None if is_fine else Finding("class_order", name, {"found": got, "recorded": wanted})
    if _type_of(want) == _type_of(have) or _follows_from_missing_values(entry, found):
        return None
    types = [f"{each.dtype}{' with declared classes' if each.classes else ''}" for each in (have, want)]
    return Finding("type", name, {"found": types[0], "recorded": types[1]})


def _type_of(column: Column) -> object:
    """Neither the width of text nor the unit of a time is part of a type."""
    return column.dtype.kind if column.dtype.kind in "SUmM" else column.dtype


def _follows_from_missing_values(entry: Entry, found: FoundColumn) -> bool:
    """Whole numbers and booleans become float64 exactly where some are missing, which another test judges."""
    want, have = entry.column.dtype, found.column.dtype
    if want.kind in "biu" and have == np.float64:
        return found.missing > 0 and found.is_whole
    return found.missing == 1 or (want == np.float64 and have.kind in "biu" and entry.missing > 0)


def _times_of(grid: Grid | None) -> str:
    if grid is None:
        return "no times"
    return grid.holds + (f" in {grid.zone}" if grid.zone else "") + (f" named {grid.name!r}" if grid.name else "")
