"""What a twin of some clips loses that no score would show. Only recording imports this."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from ..base.recording import Recording
from .clips import Clip
from .model import AudioModel

_MOST_ROWS_OF_SMALL_CLASSES = 0.2
# Unrelated clips hardly correlate. A clip does by 0.3 with itself under ten times its power of noise.
_LEAST_CORRELATION_OF_COPIES = 0.25
_CONSENT = "If the contract may hold averages of so few, lower min_class_rows, or pass group=None"


def weaknesses_of(model: AudioModel, damaged: float, recording: Recording) -> Iterator[str]:
    """Clauses that complete "Column 'x' ...". `damaged` is the share of rows that cannot be decoded."""
    if damaged:
        yield (
            f"has bytes that cannot be decoded in {damaged * 100:.2g}% of its rows, and the twin has none, so code "
            "that stumbles on them will pass. Mend those rows or leave them out"
        )
    if model.mixture is None:
        yield (
            f"has sound of fewer than {recording.min_rows} entities, such as speakers, so the twin's is white noise. "
            f"{_CONSENT}"
        )
    elif recording.groups is not None:
        known = [label for label, *_ in model.mixture["components"] if label is not None]
        share = float(np.mean(~np.isin(recording.groups, known)))
        if share > _MOST_ROWS_OF_SMALL_CLASSES:
            yield (
                f"has {share:.0%} of its clips in classes of fewer than {recording.min_rows} entities, which all "
                f"sound alike in the twin. {_CONSENT}"
            )


def are_copies(clips: Iterable[Clip | None], others: Iterable[Clip | None]) -> bool:
    """Whether the clips of two columns are mostly the same sound, as a clean and a noisy one are."""

    def are_alike(one: Clip | None, other: Clip | None) -> bool:
        if not one or not other or one.frames != other.frames or one.frames < 2:
            return False
        return bool(abs(np.corrcoef(one.samples[0], other.samples[0])[0, 1]) > _LEAST_CORRELATION_OF_COPIES)

    return bool(np.mean(list(map(are_alike, clips, others))) > 0.5)
