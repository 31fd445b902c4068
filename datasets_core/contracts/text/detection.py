"""Telling tokens from other whole numbers, and finding the columns that have a value for each token."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...schema.blocks import Array
from ..base.field import Field
from .lexicon import cells_of
from .ragged import Ragged, mode, shared
from .special_tokens import SpecialTokens, TokenZones, Zone
from .special_tokens_fitting import NEARLY_ALL, fit_frame, fit_padding

if TYPE_CHECKING:
    from ..base.recording import Recording

_TOKENS = re.compile(r"token|(^|[\W_])(ids|words?|text|sentences?|chars?|src|tgt|seqs?|sequences?)$", re.IGNORECASE)
_ANSWERS = re.compile(r"label|target|tag|(^|[\W_])y$", re.IGNORECASE)
_ABOUT_TOKENS = re.compile(r"mask|type|segment|position|weight", re.IGNORECASE)
# A shorter vector of one length is a row of features. Rows and cells beyond the other figures add nothing to a guess.
_LEAST_WIDTH, _ROWS, _CELLS = 8, 1000, 100_000
# Ids only name things, so neighbours hardly correlate. A measurement's do, by more than this.
_MOST_CORRELATION = 0.5
# In language, two neighbours recur together at least this many times as often as two tokens that stand apart.
_LEAST_BOND = 1.5
# Of the tokens of a language, at least this share is common. Hardly any prices or offsets are.
_LEAST_COMMON = 0.3
_MOST_WEIGHTS = 64
# Two lengths that agree in this share of the rows count the same thing. Where padding is a token too, not all do.
_IN_STEP = 0.7


def is_a_row_of_values(field: Field, kinds: str) -> bool:
    return len(field.column.shape) == 1 and field.column.dtype.kind in kinds and bool(field.shapes.any())


def is_batched(field: Field, recording: Recording) -> bool:
    """Whether each row was padded to the longest of its batch."""
    return field.column.variable and getattr(recording.form, "batch_size", None) is not None


def layout_of(field: Field, recording: Recording) -> TokenZones:
    return recording.table.once(("layout", field.name), lambda: frame_of(field, recording).read(cells_of(field)))


def frame_of(field: Field, recording: Recording) -> SpecialTokens:
    def fit() -> SpecialTokens:
        if field.is_text:
            return _glance(field, recording).frame
        others = [each for each in recording.sample.fields.values() if each is not field]
        lengths = [each.values for each in others if each.single and each.column.dtype.kind in "iu"]
        lengths += [_unpadded(each, field, recording) for each in others if _has_the_shape(each, field)]
        return fit_frame(cells_of(field), _glance(field, recording).frame, lengths, recording.min_rows)

    return recording.table.once(("frame", field.name), fit)


def looks_like_tokens(field: Field, recording: Recording) -> bool:
    if field.is_text:
        return True
    frame, layout, distinct, negative = _glance(field, recording)
    body, named = layout.body, bool(_TOKENS.search(field.name)) and not _ABOUT_TOKENS.search(field.name)
    if distinct < 3 or negative > 1 or (field.column.classes and not field.column.variable and frame.padding is None):
        return False
    if not field.column.variable and field.values.shape[1] < (_LEAST_WIDTH // 2 if named else _LEAST_WIDTH):
        return False
    if named:
        return not _has_ids_for_each_place(field)
    # Sparse counts end in zeros too, but are full of them.
    if np.mean(body.items == frame.padding) > 0.3 or _correlation(body.where(body.items >= 0)) > _MOST_CORRELATION:
        return False
    if field.column.variable or frame.padding is not None:
        least_rows = min(recording.min_rows, max(len(body) // 50, 2))
        return bool(shared(body.items, body.rows, least_rows)[1].sum() >= _LEAST_COMMON * len(body.items))
    return _bond(body) > _LEAST_BOND and _places_are_alike(body.where(body.places > 0))


def tokens_beside(field: Field, recording: Recording) -> str | None:
    """The column of tokens of which this one describes each. Of two that could lead, only one follows the other."""

    def find() -> str | None:
        group = [each for each in recording.sample.fields.values() if _has_the_shape(each, field)]
        richest = max(_glance(each, recording).distinct for each in group)
        ranked = sorted(group, key=lambda each: _claim_to_lead(each, richest, recording), reverse=True)
        if recording.options.roles.get(field.name) == "per_token":
            ranked = [*(each for each in ranked if each is not field), field]
        leaders = [each for each in ranked[: ranked.index(field)] if _leads(each, recording)]
        fits = [_fit(field, each, recording) for each in leaders]
        forced = recording.options.roles.get(field.name) == "per_token"
        return leaders[int(np.argmax(fits))].name if leaders and (forced or max(fits) > 0) else None

    return recording.table.once(("tokens beside", field.name), find)


def could_be_per_token(field: Field) -> bool:
    if field.column.dtype.kind == "f" and is_a_row_of_values(field, "f"):
        return len(np.unique(Ragged.of(field.values[:_ROWS]).items)) <= _MOST_WEIGHTS
    return is_a_row_of_values(field, "biuSU")


def counts_tokens(field: Field, other: Field) -> bool:
    """Whether a single number rises and falls with the length of another column's rows, or of their ignored start."""
    if not is_a_row_of_values(other, "biu") or np.mean(field.values == mode(field.values)) > _IN_STEP:
        return False
    cells = cells_of(other.take(slice(_ROWS)))
    counts = fit_padding(cells, False, 2).lengths(cells), cells.leading(cells.items < 0)
    offsets = (each - field.values[:_ROWS] for each in counts)
    return any(np.mean(each == mode(each)) > _IN_STEP for each in offsets)


class _Glance(NamedTuple):
    """The padding of all rows, and what the first rows hold besides."""

    frame: SpecialTokens
    layout: TokenZones
    distinct: int
    negative: int


def _glance(field: Field, recording: Recording) -> _Glance:
    def look() -> _Glance:
        cells = cells_of(field)
        if field.is_text:
            frame = SpecialTokens(0 if (cells.trailing(cells.items == 0) > 1).sum() >= recording.min_rows else None)
        else:
            frame = fit_padding(cells, field.column.variable and not is_batched(field, recording), recording.min_rows)
        rows = max(int(np.searchsorted(cells.lengths[:_ROWS].cumsum(), _CELLS)), min(len(cells), 50))
        layout = frame.read(cells.take(np.arange(rows)))
        values = np.unique(layout.cells.items)
        return _Glance(frame, layout, len(np.unique(layout.body.items)), int(np.count_nonzero(values < 0)))

    return recording.table.once(("glance at tokens", field.name), look)


def _has_the_shape(field: Field, other: Field) -> bool:
    return len(field.column.shape) == 1 and np.array_equal(field.shapes, other.shapes) and could_be_per_token(field)


def _claim_to_lead(field: Field, richest: int, recording: Recording) -> tuple[bool, ...]:
    glance = _glance(field, recording)
    return (
        recording.options.roles.get(field.name) == "tokens",
        not _ABOUT_TOKENS.search(field.name),
        not glance.negative,
        not _ANSWERS.search(field.name),
        2 * glance.distinct > richest,
    )


def _leads(field: Field, recording: Recording) -> bool:
    from .kinds.tokens import Tokens

    return recording.options.roles.get(field.name) != "per_token" and recording.class_of(field) is Tokens


def _unpadded(field: Field, tokens: Field, recording: Recording) -> Array:
    """The lengths of a column's rows, without what it has where the tokens have padding."""
    frame, layout = _glance(tokens, recording)[:2]
    cells, padding = cells_of(field), layout.zones == Zone.PADDING
    if not padding.any():
        return cells.lengths
    return SpecialTokens(mode(cells.items[: len(padding)][padding]), frame.left).lengths(cells)


def _fit(field: Field, tokens: Field, recording: Recording) -> float:
    """How well a column of the same shape keeps in step with the tokens. 0 if it does not."""
    layout, own = _glance(tokens, recording).layout, _glance(field, recording)
    cells, values = layout.cells, own.layout.cells.items
    steps = np.diff(values)[(cells.places > 0)[1:] & layout.in_body[1:] & layout.in_body[:-1]]
    if len(steps) and (steps == 1).all():
        return 1
    counted = layout.in_body & (values >= 0)
    copied = (
        max(np.mean((layout.shifted(shift).cells.items == values)[counted]) for shift in (0, 1, -1) if counted.any())
        if counted.any()
        else 0
    )
    padding = layout.zones == Zone.PADDING
    if not padding.any():
        by_name = _ABOUT_TOKENS.search(field.name) or _ANSWERS.search(field.name)
        in_step = np.ptp(cells.lengths) > 0 or own.distinct == 1 or by_name or _tells(cells.items, values)
        return float(copied > NEARLY_ALL or bool(in_step)) + float(copied)
    blank = mode(values[padding])
    lengths = _unpadded(field, tokens, recording)[: len(cells)]
    as_long = float(np.mean(np.abs(lengths - layout.lengths) <= 1))
    # The other half of a translation may always be the shorter one, but has no holes.
    solid = own.distinct > 2 and cells.count(values != blank).sum() > NEARLY_ALL * lengths.sum()
    if np.mean(values[padding] == blank) < 0.8 or (
        solid and as_long < _IN_STEP and looks_like_tokens(field, recording)
    ):
        return 0
    return 0.1 + as_long + float(copied)


def _tells(tokens: Array, values: Array) -> bool:
    """Whether two cells with the same token have the same value far more often than any two."""
    from .bigram_fitting import loyalty

    return loyalty(tokens, values) > 0.5


def _correlation(body: Ragged) -> float:
    """Of the ranks of neighbours."""
    at = np.flatnonzero(body.places > 0)
    ordered = np.sort(body.items)
    ranks = np.searchsorted(ordered, body.items) + np.searchsorted(ordered, body.items, "right") - len(ordered)
    return float(np.mean(ranks[at] * ranks[at - 1]) / max(np.mean(ranks**2), 1)) if len(at) else 0.0


def _bond(body: Ragged) -> float:
    """How many times as often pairs of different neighbours recur as pairs from far apart in the same rows."""
    rows = np.unique(body.items, return_inverse=True)[1].reshape(len(body), -1)
    distance = rows.shape[1] // 2

    def recurrences(lag: int) -> float:
        first, second = rows[:, :distance], rows[:, lag : lag + distance]
        counts = np.unique((first * (rows.max() + 1) + second)[first != second], return_counts=True)[1]
        return float((counts * (counts - 1)).sum() + 50) / max(counts.sum(), 1) ** 2

    return recurrences(1) / min(recurrences(distance), recurrences(distance - 1))


def _has_ids_for_each_place(field: Field) -> bool:
    """As the fields of a recommender have: its ids recur, but each at one position only."""
    if field.column.variable:
        return False
    rows = field.values[:_ROWS]
    distinct = len(np.unique(rows))
    return 2 * distinct <= rows.size and distinct == sum(len(np.unique(each)) for each in rows.T)


def _places_are_alike(body: Ragged) -> bool:
    """Each feature has values of its own, where any token can stand anywhere."""
    from .bigram_fitting import loyalty

    return loyalty(body.items, body.places) < 0.25
