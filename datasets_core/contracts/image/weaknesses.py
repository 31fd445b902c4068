"""What a twin of some images loses that no score would show. Only recording imports this."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import takewhile

import msgspec
import numpy as np

from ...schema.blocks import Array
from ..base.recording import Recording
from .model import ImageModel
from .resizing import averaged

_MOST_ROWS_OF_SMALL_CLASSES = 0.2
_ROWS_COMPARED = 500
# Unrelated images of one class correlate by far less than this, and an image and a spoilt copy of it by far more.
_LEAST_CORRELATION_OF_COPIES = 0.5


def weaknesses_of(name: str, model: ImageModel, damaged: float, cells: Array, recording: Recording) -> Iterator[str]:
    """Clauses that complete "Column 'x' ...".

    `damaged` is the share of rows that cannot be decoded. `cells` is the column's coarse stack, of shape
    (rows, channels, height, width).
    """
    if damaged:
        yield (
            f"has bytes that cannot be decoded in {damaged * 100:.2g}% of its rows, and the twin has none, so "
            "code that stumbles on them will pass. Mend those rows or leave them out"
        )
    if _has_palettes(msgspec.to_builtins(recording.form), name):
        yield 'holds images with a palette, and the twin keeps only its indices. Record them after convert("RGB")'
    if recording.groups is not None and model.mixture is not None:
        known = [label for label in model.cell_mixture.labels if label is not None]
        share = float(np.mean(~np.isin(recording.groups, known)))
        if share > _MOST_ROWS_OF_SMALL_CLASSES:
            yield (
                f"has {share:.0%} of its {len(cells):,} sampled images in classes too small to record, which all "
                "look alike in the twin. Record fewer classes or more rows, or lower min_class_rows"
            )


def lost_copies(name: str, cells: Mapping[str, Array], recording: Recording) -> Iterator[str]:
    """A warning for each earlier column that shows the same things as `name`, unless a rule makes both from one.

    `cells` holds the coarse stack of each image column.
    """
    for other in takewhile(name.__ne__, cells):
        if recording.needed_for([name]) & recording.needed_for([other]) & cells.keys():
            continue
        first, second = (_class_residuals(cells[each], recording.groups) for each in (name, other))
        if abs(first @ second) > _LEAST_CORRELATION_OF_COPIES * np.linalg.norm(first) * np.linalg.norm(second):
            yield (
                f"Column {name!r} shows the same things as {other!r}, but in the twin the two are unrelated. Record "
                "one of them, and make the other from it in your test."
            )


def _has_palettes(form: object, name: str) -> bool:
    """Searches a form, as plain data, for the column's leaf."""
    if isinstance(form, dict):
        if form.get("column") == name:
            return bool({"P", "PA"} & set(form.get("modes", ())))
        form = list(form.values())
    return isinstance(form, list | tuple) and any(_has_palettes(part, name) for part in form)


def _class_residuals(cells: Array, groups: Array | None) -> Array:
    """The first images in grey at 4 by 4, less the mean of their class, as one vector."""
    grey = cells[:_ROWS_COMPARED].mean(axis=1, keepdims=True)
    residuals = averaged(grey, (4, 4))
    groups = np.zeros(len(grey)) if groups is None else groups[:_ROWS_COMPARED]
    for group in np.unique(groups):
        residuals[groups == group] -= residuals[groups == group].mean(axis=0)
    return residuals.ravel()
