"""What a twin of some pictures loses that no score would show. Only recording imports this."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from ..base.field import Field
from .resizing import averaged

if TYPE_CHECKING:
    from ..base.recording import Recording
    from .kinds.image import ImageKind

_MOST_ROWS_OF_SMALL_CLASSES = 0.2
_ROWS_COMPARED = 500
# Unrelated pictures of one class correlate by far less than this, and a picture and a spoilt copy of it by far more.
_ALIKE = 0.5


def weakness_of(picture: ImageKind, field: Field, recording: Recording) -> str | None:
    """Words that complete "Column 'x' ..."."""
    return ". It also ".join(_weaknesses(picture, field, recording)) or None


def _weaknesses(picture: ImageKind, field: Field, recording: Recording) -> Iterator[str]:
    if picture.damaged:
        yield (
            f"has bytes that cannot be decoded in {picture.damaged * 100:.2g}% of its rows, and the twin has none, so "
            "code that stumbles on them will pass. Mend those rows or leave them out"
        )
    if _has_palettes(msgspec.to_builtins(recording.form), field.name):
        yield 'holds pictures with a palette, and the twin keeps only its indices. Record them after convert("RGB")'
    if recording.groups is not None and picture.look.mixture is not None:
        known = [label for label in picture.look.cell_mixture.labels if label is not None]
        share = float(np.mean(~np.isin(recording.groups, known)))
        if share > _MOST_ROWS_OF_SMALL_CLASSES:
            yield (
                f"has {share:.0%} of its {len(field):,} sampled pictures in classes too small to record, which all "
                "look alike in the twin. Record fewer classes or more rows, or lower min_class_rows"
            )
    for name, kind in recording.kinds.items():
        if isinstance(kind, type(picture)) and _are_alike(picture, field, kind, recording.table.field(name), recording):
            yield (
                f"shows the same things as {name!r}, but in the twin the two are unrelated. Record one of them, and "
                "make the other from it in your test"
            )


def _has_palettes(form: object, name: str) -> bool:
    """Searches a form, as plain data, for the column's leaf."""
    if isinstance(form, dict):
        if form.get("column") == name:
            return bool({"P", "PA"} & set(form.get("modes", ())))
        form = list(form.values())
    return isinstance(form, list | tuple) and any(_has_palettes(part, name) for part in form)


def _are_alike(one: ImageKind, its_field: Field, other: ImageKind, other_field: Field, recording: Recording) -> bool:
    rows, outlines = slice(_ROWS_COMPARED), []
    groups = np.zeros(len(its_field))[rows] if recording.groups is None else recording.groups[rows]
    for kind, field in ((one, its_field), (other, other_field)):
        cells = averaged(kind.cells(field)[rows].mean(axis=1, keepdims=True), (4, 4)).reshape(len(groups), -1).copy()
        for group in np.unique(groups):
            cells[groups == group] -= cells[groups == group].mean(axis=0)
        outlines.append(cells.ravel())
    return bool(abs(outlines[0] @ outlines[1]) > _ALIKE * np.linalg.norm(outlines[0]) * np.linalg.norm(outlines[1]))
