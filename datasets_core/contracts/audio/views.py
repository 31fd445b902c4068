"""How the report shows audio: some waveforms, and their spectrograms."""

from __future__ import annotations

import numpy as np

from ..base.views.dispatch import views_of
from ..base.views.examples import images_view
from ..base.views.rows import PlottedRows
from ..base.views.types import View, WaveformsView
from .drawing import as_images
from .kinds.audio import AudioKind

_WAVEFORMS = 4


@views_of.register
def _some_clips(kind: AudioKind, name: str, rows: PlottedRows) -> list[View]:
    examples, waveforms, images = rows.examples(name), WaveformsView({}), {}
    for origin, (table, captions) in examples.items():
        clips = zip(kind.clips(table.field(name)), captions[:_WAVEFORMS], strict=False)
        waveforms.rows[origin] = [(clip.samples.T if clip else np.zeros((0, 1)), caption) for clip, caption in clips]
        images[origin] = list(as_images(kind.measures(table.field(name)))[..., None])
    spectrograms = images_view(images, examples)
    spectrograms.title = "log-mel spectrograms"
    return [waveforms, spectrograms]
