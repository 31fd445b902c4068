"""Finding words that two columns of a row share, as a summary and its article do. A twin lacks that overlap."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...schema.blocks import Array
from ..base.field import Field
from .detection import zones_of
from .features import MAX_WORDS_READ, MIN_SENTENCE_WORDS, hash_pairs
from .ragged import Ragged
from .tokenization import tokenize_field

if TYPE_CHECKING:
    from ..base.recording import Recording

_MAX_ROWS, _MIN_ROWS, _MAX_COLUMNS = 600, 100, 8
# An overlap matters if its mean, in all rows or in some class, is above this.
_MIN_OVERLAP = 0.15
# With a label, that must also explain this share of the overlap's variance, beyond what chance does.
_MIN_EXPLAINED_VARIANCE = 0.05


def overlapping_column(field: Field, recording: Recording) -> str | None:
    """An earlier column of text or tokens whose words this one repeats, if a model would learn from that."""
    if field.name not in recording.sample.fields:
        return None
    fields = list(recording.sample.fields.values())
    earlier = fields[: list(recording.sample.fields).index(field.name)]
    comparable = [other for other in earlier if _is_comparable(other, field, recording)]
    if not comparable or len(field) < _MIN_ROWS:
        return None
    own = _words(field, recording)
    for other in comparable[-_MAX_COLUMNS:]:
        words = _words(other, recording)
        if words.lengths.mean() >= MIN_SENTENCE_WORDS and _matters(_overlap(own, words), recording.groups):
            return other.name
    return None


def overlap_warning(other: str | None) -> str | None:
    """The `Kind.weakness` of a column that overlaps with `other`."""
    if other is None:
        return None
    return (
        f"repeats words of {other!r} in the real rows and not in the twin, so a model cannot learn there how the two "
        "go together. Keep tests of that to real data"
    )


def _is_comparable(other: Field, field: Field, recording: Recording) -> bool:
    same_type = (other.single, other.is_text) == (field.single, field.is_text)
    return same_type and recording.class_of(other) is recording.class_of(field)


def _words(field: Field, recording: Recording) -> Ragged:
    if field.single:
        return tokenize_field(field.take(slice(_MAX_ROWS))).hashes
    return zones_of(field, recording).body.take(np.arange(min(len(field), _MAX_ROWS))).head(MAX_WORDS_READ)


def _overlap(own: Ragged, other: Ragged) -> Array:
    """For each row: the share of its words that `other` has in the same row, less the share in the next row."""
    row_word_pairs = hash_pairs(other.rows, other.items)
    in_this_row = np.isin(hash_pairs(own.rows, own.items), row_word_pairs)
    in_the_next = np.isin(hash_pairs((own.rows + 1) % len(own), own.items), row_word_pairs)
    return np.nan_to_num(own.mean(in_this_row) - own.mean(in_the_next))


def _matters(overlap: Array, groups: Array | None) -> bool:
    if groups is None or not overlap.var():
        return bool(overlap.mean() > _MIN_OVERLAP)
    classes = np.unique(groups[: len(overlap)], return_inverse=True)[1]
    means = np.bincount(classes, overlap) / np.bincount(classes)
    # Eta squared, less twice what that many classes would explain by chance.
    explained = means[classes].var() / overlap.var() - 2 * len(means) / len(classes)
    return bool(explained > _MIN_EXPLAINED_VARIANCE and means.max() > _MIN_OVERLAP)
