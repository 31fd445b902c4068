"""What the rules about tokens share: finding the columns that go with tokens, and comparing them cell by cell."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...schema.blocks import Array
from .kinds.per_token import PerToken
from .kinds.tokens import Tokens, tokens_kind
from .lexicon import cells_of
from .ragged import Ragged
from .special_tokens import TokenZones, Zone

if TYPE_CHECKING:
    from ..base.draw import Draw
    from ..base.rule_search import RuleSearch
    from ..base.table import Table

_CELLS_TO_LEARN_FROM = 300_000


class Companion(NamedTuple):
    """A column of numbers with one for each token, in the rows that a rule is learnt from."""

    name: str
    kind: PerToken
    tokens: Tokens
    table: Table
    layout: TokenZones
    values: Array


def companions(search: RuleSearch) -> Iterator[Companion]:
    """Those that no rule makes yet."""
    for name in search.names:
        kind = search.table.kinds[name]
        if isinstance(kind, PerToken) and search.is_free(name) and not search.table.field(name).is_text:
            sizes = search.table.field(name).shapes[:, 0]
            table = search.table.take(slice(max(int(np.searchsorted(sizes.cumsum(), _CELLS_TO_LEARN_FROM)), 500)))
            tokens, values = tokens_kind(table, kind.tokens), values_of(table, name).items
            if np.isfinite(values).all():
                yield Companion(name, kind, tokens, table, tokens.layout(table.field(kind.tokens)), values)


def values_of(table: Table, name: str) -> Ragged:
    values = Ragged.of(table.field(name).values)
    return values.holding(values.items.astype(np.float64 if values.items.dtype.kind == "f" else np.int64))


def broken(
    table: Table, tokens: str, names: list[str], test: Callable[[TokenZones, list[Array], Array], Array]
) -> Array:
    """The rows in which a named column has another length than the tokens, or which fail `test`.

    That gets the layout of some rows, the cells of each named column in them, and their numbers.
    """
    cells, columns = cells_of(table.field(tokens)), [values_of(table, name) for name in names]
    found: Array = np.any([each.lengths != cells.lengths for each in columns], axis=0)
    alike = np.flatnonzero(~found)

    def fails(layout: TokenZones, rows: Array) -> Array:
        return test(layout, [each.take(alike[rows]).items for each in columns], alike[rows])

    found[alike] = tokens_kind(table, tokens).frame.broken(cells.take(alike), fails)
    return found


def drawn_neighbours(draw: Draw, tokens: str, layout: TokenZones, shift: int) -> TokenZones:
    """`TokenZones.shifted` for a twin's rows, beside which their batch may yet put padding."""
    kind, shifted = tokens_kind(draw, tokens), layout.shifted(shift)
    if kind.widths.by_batch:
        shifted.zones[shifted.zones == Zone.OUTSIDE] = Zone.PADDING
    return shifted


def prompt_shares(lengths: Array, totals: Array) -> Array:
    """Rounded down, so that only a row that is all prompt has 1."""
    shares: Array = np.floor(100 * lengths / totals.clip(1)) / 100
    return shares


def prompt_lengths(shares: Array, totals: Array) -> Array:
    lengths: Array = np.minimum(np.ceil(shares * totals - 1e-6), totals - (shares < 1)).clip(0).astype(np.int64)
    return lengths
