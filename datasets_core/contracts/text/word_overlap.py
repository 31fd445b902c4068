"""Words that two columns of a row have in common, as a summary has with its article. A twin draws each on its own."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...schema.blocks import Array
from ..base.field import Field
from .features import MOST_WORDS, WORDS_OF_A_SENTENCE, pair_numbers
from .ragged import Ragged
from .text_model import wording_of

if TYPE_CHECKING:
    from ..base.recording import Recording

_ROWS, _LEAST_ROWS, _MOST_COLUMNS = 600, 100, 8
# Without a label, an echo matters if this share more of the words is in the row's own other text than in any row's.
_LEAST_ECHO = 0.15
# With one, it matters if the label explains this share of its variance, beyond what chance does.
_LEAST_EXPLAINED = 0.05


def echoed_by(field: Field, recording: Recording) -> str | None:
    """An earlier column of text or tokens whose words this one repeats, if a model would learn from that."""
    names = list(recording.sample.fields)
    earlier = [name for name in names[: names.index(field.name)] if _is_alike(name, field, recording)]
    own = _words(field, recording) if earlier and len(field) >= _LEAST_ROWS else None
    for name in earlier[-_MOST_COLUMNS:] if own else ():
        other = _words(recording.sample.fields[name], recording)
        if own and other.lengths.mean() >= WORDS_OF_A_SENTENCE and _matters(_echoes(own, other), recording):
            return name
    return None


def warning(echoed: str | None) -> str | None:
    if echoed is None:
        return None
    return (
        f"repeats words of {echoed!r} in the real rows and not in the twin, so a model cannot learn there how the two "
        "go together. Keep tests of that to real data"
    )


def _is_alike(name: str, field: Field, recording: Recording) -> bool:
    other = recording.sample.fields[name]
    same_sort = (other.single, other.is_text) == (field.single, field.is_text)
    return same_sort and recording.class_of(other) is recording.class_of(field)


def _words(field: Field, recording: Recording) -> Ragged:
    from .detection import layout_of

    if field.single:
        return wording_of(field.take(slice(_ROWS))).hashes
    return layout_of(field, recording).body.take(np.arange(min(len(field), _ROWS))).head(MOST_WORDS)


def _echoes(own: Ragged, other: Ragged) -> Array:
    """For each row: the share of its words that the other column has, less the share that the next row's has."""
    uses = pair_numbers(other.rows, other.items)
    here, elsewhere = (np.isin(pair_numbers(rows, own.items), uses) for rows in (own.rows, (own.rows + 1) % len(own)))
    return np.nan_to_num(own.mean(here) - own.mean(elsewhere))


def _matters(echoes: Array, recording: Recording) -> bool:
    if recording.groups is None or not echoes.var():
        return bool(echoes.mean() > _LEAST_ECHO)
    groups = np.unique(recording.groups[: len(echoes)], return_inverse=True)[1]
    means = np.bincount(groups, echoes) / np.bincount(groups)
    explained = means[groups].var() / echoes.var() - 2 * len(means) / len(groups)
    return bool(explained > _LEAST_EXPLAINED and means.max() > _LEAST_ECHO)
