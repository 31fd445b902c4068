"""The columns themselves: their names, order, types and shapes."""

from __future__ import annotations

from collections.abc import Collection, Iterator

import numpy as np

from ....forms.form import Form
from ....forms.frame import FrameForm, frame_form_in
from ....forms.tables.row_index import Grid
from ....schema.spec import Column, Spec
from ...base.field import Field
from ...base.findings import Finding, same_shape, some
from ...base.kind import Scalar
from ...base.profile import DatasetProfile, Entry


def of_names(recorded: Spec, found: Spec, ignored: Collection[str]) -> Iterator[Finding]:
    wanted, got = ([name for name in spec if name not in ignored] for spec in (recorded, found))
    lost, new = [name for name in wanted if name not in found], [name for name in got if name not in recorded]
    yield from (Finding(f"Column {name!r} is missing.", name) for name in lost)
    yield from (Finding(f"Column {name!r} is not in the contract.", name) for name in new)
    if not lost and not new and wanted != got:
        start = next(place for place, name in enumerate(wanted) if name != got[place])
        yield Finding(
            f"The columns come in the order {some(got[start:])}, but the contract has {some(wanted[start:])}."
        )


def of_index(recorded: Form, found: Form) -> Iterator[Finding]:
    """Of evenly spaced times. Any other index is a column. Rows may be left out or shuffled, so the step is free."""
    want, have = frame_form_in(recorded), frame_form_in(found)
    if want and want.grid and have and (got := _times_of(have.grid)) != (wanted := _times_of(want.grid)):
        yield Finding(f"The index holds {got}, but the contract has {wanted}.")


def _times_of(grid: Grid | None) -> str:
    if grid is None:
        return "no times"
    return grid.holds + (f" in {grid.zone}" if grid.zone else "") + (f" named {grid.name!r}" if grid.name else "")


def comparable(entry: Entry, found: Field) -> Field | None:
    """The field as the entry's kind can read it. None if its shape or the sort of its values has changed."""
    want, have = entry.column, found.column
    if not same_shape(want, have):
        return None
    if want.shape:
        # Rows of a variable column may happen to agree in shape.
        alike = Column(want.shape, have.dtype, have.classes, missing=have.missing)
        field = Field.of(entry.name, alike, found.values, found.totals)
        field.full_shapes = found.full_shapes
        return field if _family(want) == _family(have) else None
    if found.missing.all():
        # A column without any value has no type of its own.
        blanks = np.full(len(found), "", object) if want.dtype.kind in "SU" else np.zeros(len(found), want.dtype)
        return Field(entry.name, want, blanks, found.missing)
    by_name = isinstance(entry.kind, Scalar) and entry.kind.unordered and want.classes and found.is_text
    return found if by_name or _family(want) == _family(have) else None


def of_type(profile: DatasetProfile, entry: Entry, found: Field) -> Finding | None:
    name, want, have = entry.name, entry.column, found.column
    if not same_shape(want, have):
        return Finding(f"Column {name!r} has the shape {have.shape}, but the contract has {want.shape}.", name)
    if want.classes and have.classes and not want.shape:
        return None if isinstance(profile.form, FrameForm) else _renumbered(name, want.classes, have.classes)
    if type_of(want) == type_of(have) or _follows_from_gaps(entry, found):
        return None
    got, wanted = (f"{each.dtype}{' with declared classes' if each.classes else ''}" for each in (have, want))
    return Finding(f"Column {name!r} has the type {got}, but the contract has {wanted}.", name)


def type_of(column: Column) -> object:
    """Neither the width of text nor the unit of a time is part of a type."""
    return column.dtype.kind if column.dtype.kind in "SUmM" else column.dtype


def _renumbered(name: str, want: tuple[str, ...], have: tuple[str, ...]) -> Finding | None:
    """Outside a frame, a model sees a class's number and not its name."""
    known = set(want) & set(have)
    wanted, got = ([each for each in classes if each in known] for classes in (want, have))
    if wanted == got:
        return None
    return Finding(
        f"Column {name!r} numbers its classes in the order {some(got)}, but the contract has {some(wanted)}.", name
    )


def _follows_from_gaps(entry: Entry, found: Field) -> bool:
    """Whole numbers and booleans become float64 exactly where some are missing, which the test of gaps judges."""
    want, have = entry.column.dtype, found.column.dtype
    if not found.single:
        return False
    has_gaps = bool(found.totals.missing if found.totals else found.missing.any())
    if want.kind in "biu" and have == np.float64:
        return has_gaps and bool((found.present % 1 == 0).all())
    return bool(found.missing.all()) or (want == np.float64 and have.kind in "biu" and entry.missing > 0)


def _family(column: Column) -> str:
    return "real" if column.dtype.kind in "biuf" else column.dtype.kind
