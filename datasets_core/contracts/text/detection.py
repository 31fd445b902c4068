"""Telling tokens from other vectors of integers, and finding their special tokens once for each recording."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...schema.blocks import Array
from ..base.field import Field
from .bigram_fitting import class_specificity
from .lexicon import integer_cells
from .ragged import Ragged, frequent_values, mode
from .special_tokens import SpecialTokens, TokenZones
from .special_tokens_fitting import fit_padding, fit_special_tokens

if TYPE_CHECKING:
    from ..base.recording import Recording

TOKEN_NAME = re.compile(r"token|(^|[\W_])(ids|words?|text|sentences?|chars?|src|tgt|seqs?|sequences?)$", re.IGNORECASE)
#: The names of columns that describe tokens.
MASK_NAME = re.compile(r"mask|type|segment|position|weight", re.IGNORECASE)
#: Two lengths that agree in this share of the rows count the same thing. With ambiguous padding, not all rows do.
MIN_LENGTH_AGREEMENT = 0.7

# A shorter vector of fixed length is a row of features.
_MIN_WIDTH = 8
# Further rows and cells add nothing to a guess.
_PREVIEW_ROWS, _PREVIEW_CELLS = 1000, 100_000
# Ids only name things, so neighbours hardly correlate. A measurement's neighbours do, by more than this.
_MAX_AUTOCORRELATION = 0.5
# In language, pairs of neighbours recur at least this many times as often as pairs of tokens that stand apart.
_MIN_BIGRAM_LIFT = 1.5
# Pairs added to both counts of that ratio, which keep it near 1 for a few rows.
_LIFT_PRIOR = 50
# In language, at least this share of the tokens are frequent ones. Hardly any prices or offsets are.
_MIN_FREQUENT_SHARE = 0.3
# Sparse counts end in zeros as padded tokens do, but more than this share of their other values are zeros too.
_MAX_PADDING_INSIDE = 0.3
# Each feature of a vector has values of its own, whereas any token can stand anywhere.
_MAX_POSITION_SPECIFICITY = 0.25
# Floats with more distinct values are measurements, and not weights for each token.
_MAX_WEIGHTS = 64


class TokenPreview(NamedTuple):
    """A quick look at a column that may hold tokens."""

    #: The padding alone, from all rows.
    padding: SpecialTokens
    #: The first rows, with their numbers of distinct tokens and of distinct negative values.
    zoned: TokenZones
    distinct: int
    negative: int


def is_vector_of(field: Field, kinds: str) -> bool:
    """Whether each row is a vector, with one of these NumPy dtype kinds, and not all are empty."""
    return len(field.column.shape) == 1 and field.column.dtype.kind in kinds and bool(field.shapes.any())


def could_be_per_token(field: Field) -> bool:
    if is_vector_of(field, "f"):
        return len(np.unique(Ragged.of(field.values[:_PREVIEW_ROWS]).items)) <= _MAX_WEIGHTS
    return is_vector_of(field, "biuSU")


def looks_like_tokens(field: Field, recording: Recording) -> bool:
    if field.is_text:
        return True
    special, zoned, distinct, negative = preview(field, recording)
    body, column = zoned.body, field.column
    is_named = bool(TOKEN_NAME.search(field.name)) and not MASK_NAME.search(field.name)
    lengths_vary = column.variable or special.padding is not None
    if distinct < 3 or negative > 1 or (column.classes and not lengths_vary):
        return False
    if not column.variable and field.values.shape[1] < (_MIN_WIDTH // 2 if is_named else _MIN_WIDTH):
        return False
    if is_named:
        return not _has_ids_for_each_position(field)
    if np.mean(body.items == special.padding) > _MAX_PADDING_INSIDE:
        return False
    if _rank_autocorrelation(body.where(body.items >= 0)) > _MAX_AUTOCORRELATION:
        return False
    if lengths_vary:
        _, counts = frequent_values(body.items, body.rows, min(recording.min_rows, max(len(body) // 50, 2)))
        return bool(counts.sum() >= _MIN_FREQUENT_SHARE * len(body.items))
    if _bigram_lift(body) <= _MIN_BIGRAM_LIFT:
        return False
    later = body.where(body.positions > 0)
    return class_specificity(later.items, later.positions) < _MAX_POSITION_SPECIFICITY


def counts_tokens(field: Field, other: Field) -> bool:
    """Whether a column of single numbers is, up to a constant, the length of `other`'s rows or of their prompts."""
    if not is_vector_of(other, "biu") or _is_mostly_constant(field.values):
        return False
    cells = integer_cells(other.take(slice(_PREVIEW_ROWS)))
    lengths, ignored_at_the_start = fit_padding(cells, False, 2).lengths(cells), cells.leading(cells.items < 0)
    return any(_is_mostly_constant(counts - field.values[:_PREVIEW_ROWS]) for counts in (lengths, ignored_at_the_start))


def preview(field: Field, recording: Recording) -> TokenPreview:
    def compute() -> TokenPreview:
        cells = integer_cells(field)
        if field.is_text:
            padded_rows = np.count_nonzero(cells.trailing(cells.items == 0) > 1)
            padding = SpecialTokens(0 if padded_rows >= recording.min_rows else None)
        else:
            padding = fit_padding(cells, field.column.variable and not recording.is_batched(field), recording.min_rows)
        rows = max(int(np.searchsorted(cells.lengths[:_PREVIEW_ROWS].cumsum(), _PREVIEW_CELLS)), min(len(cells), 50))
        zoned = padding.read(cells.take(np.arange(rows)))
        negative = int(np.count_nonzero(np.unique(zoned.cells.items) < 0))
        return TokenPreview(padding, zoned, len(np.unique(zoned.body.items)), negative)

    return recording.table.once(("token preview", field.name), compute)


def special_tokens_of(field: Field, recording: Recording) -> SpecialTokens:
    def fit() -> SpecialTokens:
        padding = preview(field, recording).padding
        if field.is_text:
            return padding
        others = [each for each in recording.sample.fields.values() if each is not field]
        lengths = [each.values for each in others if each.single and each.column.dtype.kind in "iu"]
        lengths += [unpadded_lengths(each, field, recording) for each in others if could_describe(each, field)]
        return fit_special_tokens(integer_cells(field), padding, lengths, recording.min_rows)

    return recording.table.once(("special tokens", field.name), fit)


def zones_of(field: Field, recording: Recording) -> TokenZones:
    special = special_tokens_of(field, recording)
    return recording.table.once(("token zones", field.name), lambda: special.read(integer_cells(field)))


def could_describe(field: Field, tokens: Field) -> bool:
    """Whether `field` has a value for each cell of `tokens`, of a type that a mask or a tag could have."""
    return len(field.column.shape) == 1 and np.array_equal(field.shapes, tokens.shapes) and could_be_per_token(field)


def unpadded_lengths(field: Field, tokens: Field, recording: Recording) -> Array:
    """The lengths of `field`'s rows, if its usual value on the padding of `tokens` is its own padding."""
    special, zoned, _, _ = preview(tokens, recording)
    cells = integer_cells(field)
    if not zoned.is_padding.any():
        return cells.lengths
    own_padding = mode(cells.items[: len(zoned.zones)][zoned.is_padding])
    return SpecialTokens(own_padding, special.left).lengths(cells)


def _is_mostly_constant(values: Array) -> bool:
    return bool(np.mean(values == mode(values)) > MIN_LENGTH_AGREEMENT)


def _rank_autocorrelation(body: Ragged) -> float:
    """Spearman's correlation of each item with the one before it in its row."""
    at = np.flatnonzero(body.positions > 0)
    if not len(at):
        return 0.0
    ordered = np.sort(body.items)
    # Twice the centred mid-rank. The factor cancels.
    ranks = np.searchsorted(ordered, body.items) + np.searchsorted(ordered, body.items, "right") - len(ordered)
    return float(np.mean(ranks[at] * ranks[at - 1]) / max(np.mean(ranks**2), 1))


def _bigram_lift(body: Ragged) -> float:
    """How many times as often pairs of neighbours recur as pairs half a row apart. The rows have one length."""
    codes = np.unique(body.items, return_inverse=True)[1].reshape(len(body), -1)
    half = codes.shape[1] // 2

    def collision_rate(lag: int) -> float:
        """The probability that two pairs of unequal tokens, each `lag` apart, are the same pair."""
        first, second = codes[:, :half], codes[:, lag : lag + half]
        counts = np.unique((first * (codes.max() + 1) + second)[first != second], return_counts=True)[1]
        return float((counts * (counts - 1)).sum() + _LIFT_PRIOR) / max(counts.sum(), 1) ** 2

    return collision_rate(1) / min(collision_rate(half), collision_rate(half - 1))


def _has_ids_for_each_position(field: Field) -> bool:
    """Whether ids recur, but each at one position only, as in the fields of a recommender."""
    if field.column.variable:
        return False
    rows = field.values[:_PREVIEW_ROWS]
    distinct = len(np.unique(rows))
    return 2 * distinct <= rows.size and distinct == sum(len(np.unique(column)) for column in rows.T)
