"""How the report shows audio: some waveforms, and their spectrograms."""

from __future__ import annotations

import numpy as np

from ...schema.blocks import Array
from ..base.views.dispatch import views_of
from ..base.views.examples import images_view
from ..base.views.rows import PlottedRows
from ..base.views.types import View, WaveformsView
from .kinds.audio import AudioKind

_WAVEFORMS = 4
# The logarithms of the amplitudes that are shown as black and as white.
_BLACK, _WHITE = -8, 2


@views_of.register
def _some_clips(kind: AudioKind, name: str, rows: PlottedRows) -> list[View]:
    examples, waveforms, images = rows.examples(name), WaveformsView({}), {}
    for origin, (table, captions) in examples.items():
        clips = zip(kind.clips(table.field(name)), captions[:_WAVEFORMS], strict=False)
        waveforms.rows[origin] = [(clip.samples.T if clip else np.zeros((0, 1)), caption) for clip, caption in clips]
        images[origin] = list(map(_as_image, kind.measures(table.field(name))["grid"]))
    spectrograms = images_view(images, examples)
    spectrograms.title = "log-mel spectrograms"
    return [waveforms, spectrograms]


def _as_image(grid: Array) -> Array:
    """A square with time across and the low bands at the bottom, shape (bands, bands, 1)."""
    grey: Array = ((grid.T[::-1] - _BLACK) / (_WHITE - _BLACK)).clip(0, 1)
    return grey.repeat(len(grey) // len(grid), axis=1)[:, :, None]
