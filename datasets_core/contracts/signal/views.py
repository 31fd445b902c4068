"""How the report shows signals: some rows, and the average row of each channel."""

from __future__ import annotations

import numpy as np

from ...schema.blocks import Array
from ..base.views.dispatch import views_of
from ..base.views.examples import waveforms_view
from ..base.views.rows import EXAMPLES, MOST_VALUES, PlottedRows
from ..base.views.types import CurvesView, Origin, View
from .kinds.signal import Signal

_CHANNELS_SHOWN = 4


@views_of.register
def _signals(kind: Signal, name: str, rows: PlottedRows) -> list[View]:
    views: list[View] = [waveforms_view(name, rows.examples(name), kind.time_axis)]
    if not kind.usual:
        return views
    averages = _average_rows(kind, name, rows)
    for channel in range(min(len(kind.channels), _CHANNELS_SHOWN)):
        title = f"average row of channel {channel}" if len(kind.channels) > 1 else "average row"
        curves = {origin: each[channel] for origin, each in averages.items()}
        views.append(CurvesView(curves, ("start", "end"), least_span=1, title=title))
    return views


def _average_rows(kind: Signal, name: str, rows: PlottedRows) -> dict[Origin, Array]:
    """Shape (channels, time)."""
    shapes = rows.examples(name)["twin"].table.field(name).shapes
    values_per_row = max(shapes.prod(axis=1).mean(), 1)
    count = int(np.clip(MOST_VALUES / values_per_row, EXAMPLES, len(rows.draw)))
    averages: dict[Origin, Array] = {"recorded": kind.average_row(None)}
    averages["twin"] = kind.average_row(rows.twin.draw(np.arange(count)).field(name))
    if (new := rows.new_field(name)) is not None:
        averages["new"] = kind.average_row(new)
    return averages
