"""What the rules about tokens share: finding the columns with a value for each token, and comparing them by cell."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ....schema.blocks import Array
from ..kinds.per_token import PerToken
from ..kinds.tokens import Tokens, tokens_kind, zones_in
from ..lexicon import integer_cells
from ..ragged import Ragged
from ..special_tokens import TokenZones, Zone

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.rule_search import RuleSearch
    from ...base.table import Table

_MAX_CELLS_TO_LEARN_FROM, _MIN_ROWS_TO_LEARN_FROM = 300_000, 500


class AlignedColumn(NamedTuple):
    """A column with a number for each token, in the rows that a rule is learnt from."""

    name: str
    kind: PerToken
    tokens: Tokens
    table: Table
    zoned: TokenZones
    #: Shape (cells,).
    values: Array


def unexplained_columns(search: RuleSearch) -> Iterator[AlignedColumn]:
    """The aligned columns that no rule makes yet."""
    for name in search.names:
        kind = search.table.kinds[name]
        if isinstance(kind, PerToken) and search.is_free(name) and not search.table.field(name).is_text:
            widths = search.table.field(name).shapes[:, 0]
            rows = max(int(np.searchsorted(widths.cumsum(), _MAX_CELLS_TO_LEARN_FROM)), _MIN_ROWS_TO_LEARN_FROM)
            table = search.table.take(slice(rows))
            values = numeric_cells(table, name).items
            if np.isfinite(values).all():
                tokens = tokens_kind(table, kind.tokens)
                yield AlignedColumn(name, kind, tokens, table, zones_in(table, kind.tokens), values)


def numeric_cells(table: Table, name: str) -> Ragged:
    """A column of vectors as float64 or int64."""
    values = Ragged.of(table.field(name).values)
    return values.with_items(values.items.astype(np.float64 if values.items.dtype.kind == "f" else np.int64))


def violating_rows(
    table: Table, tokens: str, names: list[str], wrong_cells: Callable[[TokenZones, list[Array], Array], Array]
) -> Array:
    """A mask of the rows in which a named column has another length than the tokens, or has a wrong cell.

    `wrong_cells` gets the zones of some rows, the cells of each named column in them, and the rows' indices.
    It returns a mask of shape (cells,).
    """
    cells, columns = integer_cells(table.field(tokens)), [numeric_cells(table, name) for name in names]
    violating: Array = np.any([column.lengths != cells.lengths for column in columns], axis=0)
    aligned = np.flatnonzero(~violating)

    def fails(zoned: TokenZones, rows: Array) -> Array:
        wrong = wrong_cells(zoned, [column.take(aligned[rows]).items for column in columns], aligned[rows])
        return zoned.cells.count(wrong) > 0

    violating[aligned] = tokens_kind(table, tokens).frame.failing_rows(cells.take(aligned), fails)
    return violating


def shifted_in_twin(draw: Draw, tokens: str, zoned: TokenZones, shift: int) -> TokenZones:
    """`TokenZones.shifted` for a twin's rows. If batches pad them later, padding lies beyond their ends."""
    shifted = zoned.shifted(shift)
    if tokens_kind(draw, tokens).widths.by_batch:
        shifted.zones[shifted.zones == Zone.OUTSIDE] = Zone.PADDING
    return shifted


def prompt_shares(lengths: Array, totals: Array) -> Array:
    """`lengths / totals`, shape (rows,), in hundredths. Rounded down, so that only a row that is all prompt has 1."""
    shares: Array = np.floor(100 * lengths / totals.clip(1)) / 100
    return shares


def prompt_lengths(shares: Array, totals: Array) -> Array:
    """The inverse of `prompt_shares`."""
    longest = np.where(shares < 1, totals - 1, totals)
    lengths: Array = np.minimum(np.ceil(shares * totals - 1e-6), longest).clip(0).astype(np.int64)
    return lengths
