"""The view of a kind that has registered none."""

from __future__ import annotations

import numpy as np

from ..base.views.examples import images_view, texts_view, waveforms_view
from ..base.views.rows import PlottedRows
from ..base.views.types import View
from ..image.pixel_layout import layout_of

# Fewer values along an axis than this are read more easily than plotted.
_LEAST_POINTS = 16


def default_view(name: str, rows: PlottedRows) -> View:
    """Some rows: as images or as waveforms if they have the shape of those, or else as text."""
    examples = rows.examples(name)
    twin = examples["twin"].table.field(name)
    if twin.single or twin.column.dtype.kind not in "biuf":
        return texts_view(name, examples)
    lengths = twin.shapes.max(axis=0)
    long_axes = np.count_nonzero(lengths >= _LEAST_POINTS)
    if long_axes >= 2 and (layout := layout_of(twin)):
        images = {origin: list(map(layout.pixels, table.field(name).values)) for origin, (table, _) in examples.items()}
        return images_view(images, examples)
    if long_axes and len(lengths) <= 2 and twin.column.dtype.kind == "f":
        return waveforms_view(name, examples, time_axis=int(lengths.argmax()))
    return texts_view(name, examples)
