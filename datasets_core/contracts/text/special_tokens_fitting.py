"""Finding the padding, and the start, separator and end tokens, of rows of ids."""

from __future__ import annotations

import math

import numpy as np

from ...schema.blocks import Array
from .ragged import Ragged, mode, most_common
from .special_tokens import MOST_DOUBT, MOST_FRAME_TOKENS, SpecialTokens, Zone

#: What this share of the rows has, every row of the twin gets.
NEARLY_ALL = 0.95
# Unbatched rows of differing width are seldom padded, and sentences can end in "!!". This share of them must.
_PADDED_SHARE_OF_RAGGED_ROWS = 0.25
# These are no secret, however few rows have them.
_USUAL_PADDING = (0, -1, -100)
# A row ends in more padding tokens of its own than `SpecialTokens.doubt` about this seldom, if they come singly.
_CHANCE_OF_MORE, _LEAST_DOUBT = 1e-6, 8
_CANDIDATES = 64


def fit_padding(cells: Ragged, ragged: bool, min_rows: int) -> SpecialTokens:
    """On the side where a run of one value is longest, differs between rows, and is unlike anything inside them."""
    found = []
    for left in (False, True):
        edges = cells.starts if left else cells.starts + cells.lengths - 1
        edges = edges[cells.lengths > 1]
        doubled = edges[cells.items[edges] == cells.items[edges + (1 if left else -1)]]
        for value in {0, *([mode(cells.items[doubled])] if len(doubled) else [])}:
            frame = SpecialTokens(int(value), left)
            runs = cells.lengths - frame.lengths(cells)
            if _pads(frame, cells, runs, ragged, min_rows):
                found.append((int(runs.sum()), not left, value, frame))
    return max(found)[-1] if found else SpecialTokens()


def fit_frame(cells: Ragged, frame: SpecialTokens, other_lengths: list[Array], min_rows: int) -> SpecialTokens:
    """Completes what `fit_padding` found. `other_lengths` is what masks and the like take each row's length to be."""
    frame = SpecialTokens(frame.padding, frame.left)
    lengths = frame.lengths(cells)
    short = lengths < cells.lengths
    one_more = (
        np.mean((other == lengths + 1)[short]) > NEARLY_ALL and (other <= cells.lengths).all()
        for other in other_lengths
    )
    if frame.padding is not None and any(one_more):
        (frame.start if frame.left else frame.end).append(frame.padding)
    layout = frame.read(cells)
    tokens = cells.where(layout.zones != Zone.PADDING)
    longest = int(tokens.lengths.max())
    if np.count_nonzero(tokens.lengths == longest) >= min_rows or (cells.lengths == longest).all():
        frame.cut_at = longest
    # A few different rows have much in common by chance, and that would be stored.
    most = MOST_FRAME_TOKENS if len(tokens.first_copies()) >= 2 * min_rows else 1
    frame.start = _shared_start(tokens, most, min_rows) or frame.start
    rest = _reversed(tokens.where(tokens.places >= len(frame.start)))
    full = (tokens.lengths == frame.cut_at) | ((tokens.lengths == cells.lengths) & (frame.padding is not None))
    end = _shared_start(rest.take(np.flatnonzero(~full[::-1])), most, min_rows) or _shared_start(rest, most, min_rows)
    frame.end = end[::-1] or frame.end
    layout = frame.read(cells)
    frame.cut = bool(frame.end) and bool(full.any()) and bool((layout.count(Zone.END)[full] == 0).any())
    if not frame.cut:
        frame.cut_at = None
    frame.separator = _separator(layout.body, most, min_rows)
    body = frame.read(cells).body
    if share := np.count_nonzero(body.items == frame.padding) / max(len(body.items), 1):
        frame.doubt = min(_LEAST_DOUBT + math.ceil(math.log(_CHANCE_OF_MORE) / math.log(min(share, 0.9))), MOST_DOUBT)
    return frame


def _pads(frame: SpecialTokens, cells: Ragged, runs: Array, ragged: bool, min_rows: int) -> bool:
    rows = np.count_nonzero(runs)
    if runs.min() == runs.max() or (rows < min_rows and frame.padding not in _USUAL_PADDING):
        return False
    if ragged and rows < _PADDED_SHARE_OF_RAGGED_ROWS * len(cells):
        return False
    inside = frame.read(cells).body.items == frame.padding
    if not inside.any():
        return True
    # Padding goes on far more surely than the same value does inside a row.
    doubled_inside, doubled = np.mean(inside[1:] & inside[:-1]), np.mean(runs > 1)
    return bool(np.count_nonzero(runs > 1) >= min_rows and doubled > min(10 * doubled_inside, 0.3 + 2 * doubled_inside))


def _shared_start(tokens: Ragged, most: int, min_rows: int) -> list[int]:
    """What nearly all rows begin with, if something else follows it in most."""
    start: list[int] = []
    rows = np.flatnonzero(tokens.lengths)
    needed = max(NEARLY_ALL * len(rows), min_rows)
    while len(start) < most and len(rows := rows[tokens.lengths[rows] > len(start)]) >= needed:
        found = tokens.items[tokens.starts[rows] + len(start)]
        rows = rows[found == (token := mode(found))]
        if len(rows) < needed or np.median(tokens.lengths[rows]) <= len(start) + 1:
            break
        start.append(token)
    return start


def _separator(body: Ragged, most: int, min_rows: int) -> list[int]:
    """A token that nearly all rows have in just one place, and what always stands around it."""
    needed = max(NEARLY_ALL * len(body), 2 * min_rows)
    # A token that stands twice in a row, as RoBERTa's does, counts once.
    fresh = (body.items != np.roll(body.items, 1)) | (body.places == 0)
    for token in most_common(body.items, body.rows, math.ceil(needed), _CANDIDATES)[::-1].tolist():
        found = fresh & (body.items == token)
        once = body.count(found) == 1
        at = np.flatnonzero(found & once[body.rows])
        if len(at) >= needed and np.mean((body.places[at] > 0) & (body.remaining[at] > 0)) > 0.5:
            cut = np.zeros(len(body), np.int64)
            cut[once] = body.places[at]
            later = body.places >= cut[body.rows]
            before, after = (body.where(once[body.rows] & side) for side in (~later, later))
            separator = _shared_start(_reversed(before), most // 2, min_rows)[::-1]
            return separator + (_shared_start(after, most // 2, min_rows) or [token])
    return []


def _reversed(tokens: Ragged) -> Ragged:
    """The rows come in the opposite order, too."""
    return Ragged(tokens.items[::-1], tokens.lengths[::-1])
