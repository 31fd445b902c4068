"""What the report adds for rows that are a series in time."""

from __future__ import annotations

import numpy as np

from ..base.kind import Quantity
from ..base.views.rows import PlottedRows
from ..base.views.types import CurvesView, View

_ROWS_SHOWN = 400


def views_in_time(name: str, rows: PlottedRows) -> list[View]:
    """The first rows of a column of numbers, in their order. Nothing for other columns, or if rows are unordered."""
    kind = rows.profile.kinds[name]
    if rows.profile.row_model.exchangeable or not isinstance(kind, Quantity) or kind.family != "number":
        return []
    first = {origin: field.take(slice(_ROWS_SHOWN)) for origin, field in rows.fields(name).items()}
    amounts = {origin: np.where(field.missing, np.nan, kind.amounts(field)) for origin, field in first.items()}
    longest = max(map(len, first.values()))
    return [CurvesView(amounts, ("0", f"{longest:,}"), title="the first rows")]
