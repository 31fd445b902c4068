"""The shape of a record's field: what code branches on, as opposed to the value that it passes along."""

from __future__ import annotations

import numpy as np

from ...forms.nested.maps import holds_lengths
from ...schema.blocks import Array
from ..base.field import Field
from .markers import Marker, MarkerPlace

#: The shape of a field without a value. Any other is 1 more than a flag, an inner list's length or a `MarkerPlace`.
NO_VALUE = 0
#: That of an empty text, which some data has in place of none.
EMPTY_TEXT = len(MarkerPlace) + 1


def is_structural(name: str) -> bool:
    """Whether a column only tells how its record is nested, so that its shape is its value."""
    return name.endswith(".present") or holds_lengths(name)


def shapes_of(items: Field, marker: Marker | None) -> Array:
    """Shape (items,)."""
    if marker:
        details = marker.places(items.values)
    elif is_structural(items.name) and not items.is_text:
        details = np.nan_to_num(items.values).astype(np.int64).clip(0)
    else:
        details = np.zeros(len(items), np.int64)
    shapes = np.where(items.values == "", EMPTY_TEXT, details + 1) if items.is_text else details + 1
    return np.where(items.missing, NO_VALUE, shapes)


def has_content(shapes: Array) -> Array:
    """For a field that is not structural: a mask of the items that a model must give a value."""
    return ~np.isin(shapes, (NO_VALUE, EMPTY_TEXT))
