"""Finding the `SpecialTokens` of rows of ids."""

from __future__ import annotations

import math

import numpy as np

from ...schema.blocks import Array
from .ragged import Ragged, mode, most_frequent
from .special_tokens import MAX_AMBIGUOUS_PADDING, MAX_SPECIAL_TOKENS, SpecialTokens, Zone

#: What this share of the real rows has, every row of the twin gets.
NEARLY_ALL = 0.95
# Unbatched rows of differing width are seldom padded, and sentences can end in "!!". So this share of them must be.
_MIN_PADDED_SHARE_OF_RAGGED_ROWS = 0.25
# These are no secret, however few rows have them.
_USUAL_PADDING = (0, -1, -100)
# If a body's tokens were independent, it would end in more than `ambiguous_padding` padding ids with this probability.
# The margin allows for their coming in runs.
_PROBABILITY_OF_A_LONGER_RUN, _RUN_MARGIN = 1e-6, 8
_SEPARATOR_CANDIDATES = 64


def fit_padding(cells: Ragged, ragged: bool, min_rows: int) -> SpecialTokens:
    """The padding id and its side, and no other special token. `ragged` says that the rows differ in width unbatched.

    The candidates are 0 and the id that most often fills the two outermost cells. The one that pads most wins.
    """
    found = []
    for left in (False, True):
        edges = cells.starts if left else cells.starts + cells.lengths - 1
        edges = edges[cells.lengths > 1]
        doubled = edges[cells.items[edges] == cells.items[edges + (1 if left else -1)]]
        for value in {0, mode(cells.items[doubled])} if len(doubled) else {0}:
            candidate = SpecialTokens(int(value), left)
            runs = cells.lengths - candidate.lengths(cells)
            if _is_padding(candidate, cells, runs, ragged, min_rows):
                found.append((int(runs.sum()), not left, value, candidate))
    return max(found)[-1] if found else SpecialTokens()


def fit_special_tokens(
    cells: Ragged, padding: SpecialTokens, other_lengths: list[Array], min_rows: int
) -> SpecialTokens:
    """Completes what `fit_padding` found.

    Each of `other_lengths`, shape (rows,), is the rows' length according to another column, such as a mask.
    """
    special = SpecialTokens(padding.padding, padding.left)
    if special.padding is not None and _counts_one_padding_cell(cells, special.lengths(cells), other_lengths):
        (special.start if special.left else special.end).append(special.padding)
    zoned = special.read(cells)
    tokens = cells.where(~zoned.is_padding)
    longest = int(tokens.lengths.max())
    if np.count_nonzero(tokens.lengths == longest) >= min_rows or (cells.lengths == longest).all():
        special.truncated_at = longest
    full = special.is_full(zoned)
    # A few distinct rows have much in common by chance, and that would be stored.
    limit = MAX_SPECIAL_TOKENS if len(tokens.distinct_rows()) >= 2 * min_rows else 1
    special.start = _common_prefix(tokens, limit, min_rows) or special.start
    rest = tokens.where(tokens.positions >= len(special.start))
    end = _common_suffix(rest.take(np.flatnonzero(~full)), limit, min_rows) or _common_suffix(rest, limit, min_rows)
    special.end = end or special.end
    zoned = special.read(cells)
    special.truncated = bool(special.end) and bool((zoned.count(Zone.END)[full] == 0).any())
    if not special.truncated:
        special.truncated_at = None
    special.separator = _separator(zoned.body, limit, min_rows)
    body = special.read(cells).body
    if share := np.count_nonzero(body.items == special.padding) / max(len(body.items), 1):
        longest_run = math.ceil(math.log(_PROBABILITY_OF_A_LONGER_RUN) / math.log(min(share, 0.9)))
        special.ambiguous_padding = min(longest_run + _RUN_MARGIN, MAX_AMBIGUOUS_PADDING)
    return special


def _counts_one_padding_cell(cells: Ragged, lengths: Array, other_lengths: list[Array]) -> bool:
    """Whether another column counts one token more than `lengths`, as when the end token serves as padding."""
    padded = lengths < cells.lengths
    return any(
        np.mean((other == lengths + 1)[padded]) > NEARLY_ALL and (other <= cells.lengths).all()
        for other in other_lengths
    )


def _is_padding(candidate: SpecialTokens, cells: Ragged, runs: Array, ragged: bool, min_rows: int) -> bool:
    """`runs`, shape (rows,), counts the cells that would be padding."""
    padded_rows = np.count_nonzero(runs)
    if runs.min() == runs.max() or (padded_rows < min_rows and candidate.padding not in _USUAL_PADDING):
        return False
    if ragged and padded_rows < _MIN_PADDED_SHARE_OF_RAGGED_ROWS * len(cells):
        return False
    inside = candidate.read(cells).body.items == candidate.padding
    if not inside.any():
        return True
    # Padding repeats far more often than the same id does inside a row.
    doubled_inside, doubled = np.mean(inside[1:] & inside[:-1]), np.mean(runs > 1)
    return bool(np.count_nonzero(runs > 1) >= min_rows and doubled > min(10 * doubled_inside, 0.3 + 2 * doubled_inside))


def _common_prefix(tokens: Ragged, limit: int, min_rows: int) -> list[int]:
    """At most `limit` tokens that nearly all rows begin with, provided that most rows go on after them."""
    prefix: list[int] = []
    rows = np.flatnonzero(tokens.lengths)
    needed = max(NEARLY_ALL * len(rows), min_rows)
    while len(prefix) < limit:
        rows = rows[tokens.lengths[rows] > len(prefix)]
        if len(rows) < needed:
            break
        following = tokens.items[tokens.starts[rows] + len(prefix)]
        token = mode(following)
        rows = rows[following == token]
        if len(rows) < needed or np.median(tokens.lengths[rows]) <= len(prefix) + 1:
            break
        prefix.append(token)
    return prefix


def _common_suffix(tokens: Ragged, limit: int, min_rows: int) -> list[int]:
    return _common_prefix(tokens.reversed(), limit, min_rows)[::-1]


def _separator(body: Ragged, limit: int, min_rows: int) -> list[int]:
    """A token that nearly all rows have exactly once, with the tokens that always stand around it."""
    needed = max(NEARLY_ALL * len(body), 2 * min_rows)
    # A doubled token, such as RoBERTa's separator, counts once.
    starts_a_run = (body.items != np.roll(body.items, 1)) | (body.positions == 0)
    for token in most_frequent(body.items, body.rows, math.ceil(needed), _SEPARATOR_CANDIDATES)[::-1].tolist():
        found = starts_a_run & (body.items == token)
        has_one = body.count(found) == 1
        at = np.flatnonzero(found & has_one[body.rows])
        if len(at) >= needed and np.mean((body.positions[at] > 0) & (body.remaining[at] > 0)) > 0.5:
            is_before = body.positions < body.leading(~found)[body.rows]
            before, after = (body.where(has_one[body.rows] & side) for side in (is_before, ~is_before))
            from_the_token = _common_prefix(after, limit // 2, min_rows) or [token]
            return _common_suffix(before, limit // 2, min_rows) + from_the_token
    return []
