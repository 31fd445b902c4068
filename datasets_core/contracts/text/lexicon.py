"""What the symbols of a chain of tokens stand for: ids, or words that are kept whole."""

from __future__ import annotations

from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from ...randomness.permutation import computed
from ...schema.blocks import Array
from ...schema.spec import Column
from ..base.field import Field, as_strings
from ..stats.knots import Knots, fit_knots, rounded
from . import scripts
from .bigram_model import MOST_COMMON, Drawn
from .features import pair_numbers
from .ragged import Ragged, mode
from .special_tokens import Id
from .text_model import decoded, fitted_to
from .tokenization import hashes_of, numbered
from .vocabulary import Length, distinct_words, lengths_about

# The limit of ids lies beyond the largest by ten times what the twenty largest span, a quarter, or a byte's worth.
_TAIL_ROWS, _TAIL_ALLOWANCE, _LEAST_ALLOWANCE = 20, 10, 256


def cells_of(field: Field) -> Ragged:
    """A column of vectors as int64. Text is hashed, with 0 for the empty one. A float is taken bit for bit."""
    cells = Ragged.of(field.values)
    cells.entities = field.entities
    return cells.holding(as_integers(cells.items) if len(cells.items) else cells.items.astype(np.int64))


def as_integers(values: Array) -> Array:
    if values.dtype.kind in "SUO":
        numbers, texts = numbered(as_strings(values).tolist())
        hashes: Array = np.where(np.array(texts, object) == "", 0, hashes_of(texts))[numbers]
        return hashes
    return (values.astype(np.float64) + 0.0).view(np.int64) if values.dtype.kind == "f" else values.astype(np.int64)


class Ids(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True, tag="ids"):
    #: The ids that enough rows share, the most frequent first, and those of the frame.
    common: Annotated[list[Id], Meta(max_length=MOST_COMMON)]
    reserved: list[Id]
    #: The other ids, numbered as if those above did not exist. It ends before the largest, so all fit an embedding.
    rare: Knots
    #: The greatest id that a check accepts.
    limit: Id

    @classmethod
    def fit(cls, body: Ragged, common: Array, reserved: list[int], min_rows: int) -> Ids:
        filled = body.starts[body.lengths > 0]
        tops = np.sort(np.maximum.reduceat(body.items, filled)).tolist() if len(filled) else [0]
        reach = max(_TAIL_ALLOWANCE * (tops[-1] - tops[-min(_TAIL_ROWS, len(tops))]), tops[-1] / 4, _LEAST_ALLOWANCE)
        limit = min(int(rounded(max([tops[-1], *reserved]) + reach, reach, direction=1)), 2**63 - 1)
        ids = cls(common.tolist(), reserved, Knots([0], [0], [1], True), limit)
        rare = body.where(~np.isin(body.items, ids._taken))
        # Once for each entity, so that no knot rests on one entity's repeats.
        uses = rare.items[np.unique(pair_numbers(rare.owners, rare.items), return_index=True)[1]]
        ids.rare = fit_knots(uses - np.searchsorted(ids._taken, uses), True, min_rows, 24, 0)
        return ids

    @cached_property
    def known(self) -> Array:
        """The common tokens, as `cells_of` gives them."""
        return np.array(self.common, np.int64)

    def spell(self, drawn: Drawn, pool: int, column: Column) -> Array:
        symbols = drawn.symbols.items
        rare, ids = symbols >= len(self.common), np.append(self.known, 0)[symbols]
        # Scattered, or each class's own stand-ins would be a range of ids.
        units = (computed(drawn.stand_ins[rare], max(pool, 2), 0) + 0.5) / max(pool, 2)
        free = self.rare.histogram.quantile(units).clip(0, 2.0**62).astype(np.int64)
        ids[rare] = free + np.searchsorted(self._taken - np.arange(len(self._taken)), free, "right")
        spelt: Array = ids.clip(max=min(np.iinfo(column.dtype).max, 2**63 - 1))
        return spelt

    def literals(self) -> list[object]:
        return [*self.reserved, *self.common]

    @cached_property
    def _taken(self) -> Array:
        taken = np.unique(np.array(self.common + self.reserved, np.int64))
        return taken[taken >= 0]


class Words(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True, tag="words"):
    script: str
    #: The number of common words, and the words themselves if they may be stored.
    count: Annotated[int, Meta(ge=0, le=MOST_COMMON)]
    #: The mean length of the common words, and of the rare ones.
    lengths: tuple[Length, Length]
    common: list[str] = []

    def __post_init__(self) -> None:
        if self.script not in scripts.SCRIPTS or len(self.common) not in (0, self.count):
            raise ValueError("a list of words does not fit its script or its count")

    @classmethod
    def fit(cls, field: Field, body: Ragged, common: Array, keeps_text: bool) -> Words:
        cells = Ragged.of(field.values).items
        numbers, firsts = np.unique(as_integers(cells), return_index=True)
        texts = np.array(decoded(as_strings(cells[firsts]), field.column), object)
        used, is_common = np.searchsorted(numbers, body.items), np.isin(body.items, common)
        sizes = np.array(list(map(len, texts))).clip(1, scripts.LONGEST_WORD)[used]
        usual, rare = (
            round(float(each.mean()), 1) if len(each) else 1 for each in (sizes[is_common], sizes[~is_common])
        )
        script = mode(np.array([scripts.script_of(text[:1] or "a") for text in texts])[used])
        words = texts[np.searchsorted(numbers, common)].tolist() if keeps_text else []
        return cls(scripts.NAMES[script], len(common), (usual, rare), words)

    @cached_property
    def known(self) -> Array:
        return as_integers(np.array(self.common, object))

    def spell(self, drawn: Drawn, pool: int, column: Column) -> Array:
        symbols = drawn.symbols.items
        rare, words = symbols >= self.count, np.append(self._spellings, "")[symbols]
        seeds = drawn.identities()[rare]
        own = np.full(len(seeds), scripts.NAMES.index(self.script))
        words[rare] = scripts.made_up(seeds, own, lengths_about(np.array(self.lengths[1]), seeds, own))
        texts = fitted_to(column, words.tolist())
        return Field("", Column((), column.dtype), texts, np.zeros(len(texts), bool)).stored()

    def literals(self) -> list[object]:
        return [*self.common]

    @cached_property
    def _spellings(self) -> Array:
        if self.common:
            return np.array(self.common, object)
        return distinct_words(
            np.full(self.count, self.lengths[0]), np.full(self.count, scripts.NAMES.index(self.script))
        )
