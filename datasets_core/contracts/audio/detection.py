"""Telling audio from other arrays: it is a file of audio, or a long run of signed samples beside a sampling rate."""

from __future__ import annotations

import numpy as np

from ...forms.nested.audio import is_encoded
from ..base.excerpts import MOST_CHANNELS, holds_samples, rate_columns
from ..base.field import Field
from ..base.recording import Recording

_ROWS_INSPECTED = 64
#: A shorter vector beside a rate is an embedding.
LEAST_SECONDS = 0.1
# Sound swings around 0. Token ids and tracks of pitch do not.
_LEAST_SHARE_OF_EACH_SIGN = 0.2


def holds_files(field: Field) -> bool:
    if len(field.column.shape) != 1 or field.column.dtype != np.uint8:
        return False
    rows = field.values[:_ROWS_INSPECTED]
    return 2 * sum(is_encoded(row[:16].tobytes()) for row in rows) > len(rows)


def time_axis_of(field: Field) -> int | None:
    """None if the rows cannot be samples."""
    if len(field.column.shape) not in (1, 2) or not holds_samples(field.column.dtype) or not field.shapes.any():
        return None
    largest = field.shapes.max(axis=0)
    return int(largest.argmax()) if len(largest) == 1 or 0 < largest.min() <= MOST_CHANNELS else None


def rate_beside(name: str, recording: Recording) -> str | None:
    """The column of a clip's rates. One in the same dict comes first, as `audio.sampling_rate` for `audio.array`."""
    found = rate_columns({other: field.values for other, field in recording.sample.fields.items()})
    return min(found, key=lambda other: other.rpartition(".")[0] != name.rpartition(".")[0], default=None)


def looks_like_samples(field: Field, recording: Recording) -> bool:
    rate = rate_beside(field.name, recording)
    if rate is None or field.column.classes:
        return False
    if np.median(field.shapes.max(axis=1) / recording.sample.fields[rate].values) < LEAST_SECONDS:
        return False
    signs = np.sum([((row < 0).sum(), (row > 0).sum()) for row in field.values[:_ROWS_INSPECTED]], axis=0)
    return bool(signs.min() > _LEAST_SHARE_OF_EACH_SIGN * signs.sum())
