"""The rows that only an edit of the contract's file lets pass. No other test may hold them against the data."""

from __future__ import annotations

from ....schema.blocks import Array
from ...tabular.kinds.category import Category
from ...tabular.kinds.number import Number
from . import categories, missing_values, quantities
from .batch import Batch


def excuse(batch: Batch) -> None:
    """Fills in `batch.excused`."""
    for name in batch.table.fields:
        if (rows := excused(batch, name)).any():
            batch.excused[name] = rows


def excused(batch: Batch, name: str) -> Array:
    field, entry = batch.table.field(name), batch.profile.entries[name]
    rows: Array = field.missing & (field.own_missing and not missing_values.recorded_share(batch.profile, entry))
    if entry.place != "hidden" and isinstance(entry.kind, Number):
        rows = rows | quantities.excused(batch, entry, entry.kind)
    if entry.place != "hidden" and isinstance(entry.kind, Category):
        rows = rows | categories.excused(batch, entry, entry.kind)
    return rows
