"""Finding the column of tokens that a mask, a column of labels or a column of tags describes."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np

from ..base.field import Field
from ..base.kind import Kind
from .bigram_fitting import class_specificity
from .detection import MASK_NAME, MIN_LENGTH_AGREEMENT, could_describe, looks_like_tokens, preview, unpadded_lengths
from .ragged import mode
from .special_tokens_fitting import NEARLY_ALL

if TYPE_CHECKING:
    from ..base.recording import Recording

_LABEL_NAME = re.compile(r"label|target|tag|(^|[\W_])y$", re.IGNORECASE)
# Tags depend on their tokens with at least this class specificity.
_MIN_TAG_SPECIFICITY = 0.5
# An aligned column has one value on at least this share of the tokens' padding.
_MIN_PADDING_AGREEMENT = 0.8


def described_tokens(field: Field, recording: Recording, tokens_kind: type[Kind]) -> str | None:
    """The name of the column, of `tokens_kind`, for each of whose tokens `field` has a value.

    Columns of one shape are ranked, and each can describe only one that ranks higher, so no two describe each other.
    """

    def find() -> str | None:
        roles = recording.options.roles
        is_forced = roles.get(field.name) == "per_token"
        same_shape = [each for each in recording.sample.fields.values() if could_describe(each, field)]
        most_distinct = max(preview(each, recording).distinct for each in same_shape)
        ranked = sorted(same_shape, key=lambda each: _rank_as_tokens(each, most_distinct, recording), reverse=True)
        candidates = [
            each
            for each in (ranked if is_forced else ranked[: ranked.index(field)])
            if roles.get(each.name) != "per_token" and recording.class_of(each) is tokens_kind
        ]
        scores = [_alignment_score(field, each, recording) for each in candidates]
        return candidates[int(np.argmax(scores))].name if candidates and (is_forced or max(scores) > 0) else None

    return recording.table.once(("described tokens", field.name), find)


def _rank_as_tokens(field: Field, most_distinct: int, recording: Recording) -> tuple[bool, ...]:
    """A sort key: the signs that a column holds the tokens themselves, the strongest first."""
    own = preview(field, recording)
    return (
        recording.options.roles.get(field.name) == "tokens",
        not MASK_NAME.search(field.name),
        not own.negative,
        not _LABEL_NAME.search(field.name),
        2 * own.distinct > most_distinct,
    )


def _alignment_score(field: Field, tokens: Field, recording: Recording) -> float:
    """How well a column of the same shape lines up with `tokens`. 0 if it does not."""
    zoned, own = preview(tokens, recording).zoned, preview(field, recording)
    cells, values = zoned.cells, own.zoned.cells.items
    steps = np.diff(values)[(cells.positions > 0)[1:] & zoned.in_body[1:] & zoned.in_body[:-1]]
    if len(steps) and (steps == 1).all():
        # Position ids.
        return 1
    counted, copied_share = zoned.in_body & (values >= 0), 0.0
    if counted.any():
        copied_share = max(float(np.mean((zoned.shifted(by).cells.items == values)[counted])) for by in (0, 1, -1))
    if not zoned.is_padding.any():
        is_aligned = (
            copied_share > NEARLY_ALL
            or np.ptp(cells.lengths) > 0
            or own.distinct == 1
            or MASK_NAME.search(field.name)
            or _LABEL_NAME.search(field.name)
            or class_specificity(cells.items, values) > _MIN_TAG_SPECIFICITY
        )
        return bool(is_aligned) + copied_share
    own_padding = mode(values[zoned.is_padding])
    if np.mean(values[zoned.is_padding] == own_padding) < _MIN_PADDING_AGREEMENT:
        return 0
    lengths = unpadded_lengths(field, tokens, recording)[: len(cells)]
    length_agreement = float(np.mean(np.abs(lengths - zoned.lengths) <= 1))
    # The other half of a translation may always be the shorter one, but unlike labels it has no padding inside.
    has_no_holes = own.distinct > 2 and np.count_nonzero(values != own_padding) > NEARLY_ALL * lengths.sum()
    if has_no_holes and length_agreement < MIN_LENGTH_AGREEMENT and looks_like_tokens(field, recording):
        return 0
    return 0.1 + length_agreement + copied_share
