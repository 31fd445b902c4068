"""Lexicons: from the symbols of a `BigramModel` of tokens to ids, or to whole words."""

from __future__ import annotations

from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from ...randomness.permutation import computed
from ...schema.blocks import Array
from ...schema.spec import Column
from ..base.field import Field
from ..base.strings import as_strings, factorize
from ..stats.knots import Knots, fit_knots, rounded
from . import scripts
from .bigram_model import MAX_COMMON_WORDS, DrawnSymbols
from .encoding import decode_texts, text_array
from .features import hash_pairs
from .ragged import Ragged, mode
from .scripts import WordLength
from .special_tokens import Id
from .tokenization import hash_words

# A check accepts ids above the largest recorded one by the greatest of: ten times the range of the twenty largest
# row maxima, a quarter of the largest, and 256.
_TAIL_ROWS, _TAIL_FACTOR, _MIN_MARGIN = 20, 10, 256
_RARE_ID_BINS = 24


def integer_cells(field: Field) -> Ragged:
    """A column of vectors, with its values `as_integers`."""
    cells = Ragged.of(field.values)
    return Ragged(as_integers(cells.items), cells.lengths, field.entities)


def as_integers(values: Array) -> Array:
    """int64 that are equal where the values are. Text is hashed, with 0 for the empty text. A float gives its bits."""
    if values.dtype.kind in "SUO" and len(values):
        codes, texts = factorize(as_strings(values).tolist())
        hashes: Array = np.where(np.array(texts, object) == "", 0, hash_words(texts))[codes]
        return hashes
    if values.dtype.kind == "f":
        # Adding zero turns -0.0 into 0.0.
        return (values.astype(np.float64) + 0.0).view(np.int64)
    return values.astype(np.int64)


class IdLexicon(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True, tag="ids"):
    #: The ids that enough entities share, the most frequent first.
    common: Annotated[list[Id], Meta(max_length=MAX_COMMON_WORDS)]
    #: The special tokens.
    reserved: list[Id]
    #: The distribution of all other ids, numbered as if those above did not exist. It ends below the largest real id,
    #: so every drawn one fits the real embedding.
    rare: Knots
    #: The greatest id that a check accepts.
    limit: Id

    @classmethod
    def fit(cls, body: Ragged, common: Array, reserved: list[int], min_rows: int) -> IdLexicon:
        starts = body.starts[body.lengths > 0]
        maxima = np.sort(np.maximum.reduceat(body.items, starts)).tolist() if len(starts) else [0]
        tail = maxima[-_TAIL_ROWS:]
        margin = max(_TAIL_FACTOR * (tail[-1] - tail[0]), tail[-1] / 4, _MIN_MARGIN)
        limit = min(int(rounded(max([tail[-1], *reserved]) + margin, margin, direction=1)), 2**63 - 1)
        taken = _taken_ids(common.tolist(), reserved)
        rare = body.where(~np.isin(body.items, taken))
        # An id counts once for each entity, so that no knot rests on one entity's repeats.
        uses = rare.items[np.unique(hash_pairs(rare.item_entities, rare.items), return_index=True)[1]]
        distribution = fit_knots(uses - np.searchsorted(taken, uses), True, min_rows, _RARE_ID_BINS, 0)
        return cls(common.tolist(), reserved, distribution, limit)

    @cached_property
    def known(self) -> Array:
        """The stored tokens, `as_integers`."""
        return np.array(self.common, np.int64)

    def decode(self, drawn: DrawnSymbols, pool_size: int, column: Column) -> Array:
        """An id for each symbol, shape (items,). `pool_size` is the number of stand-ins for rare ids."""
        symbols, pool_size = drawn.symbols.items, max(pool_size, 2)
        is_rare, ids = symbols >= len(self.common), np.append(self.known, 0)[symbols]
        # Permuted, or each class's own stand-ins would be a range of ids.
        quantiles = (computed(drawn.stand_ins[is_rare], pool_size, 0) + 0.5) / pool_size
        free = self.rare.histogram.quantile(quantiles).clip(0, 2.0**62).astype(np.int64)
        taken = _taken_ids(self.common, self.reserved)
        ids[is_rare] = free + np.searchsorted(taken - np.arange(len(taken)), free, "right")
        fitting: Array = ids.clip(max=min(np.iinfo(column.dtype).max, 2**63 - 1))
        return fitting

    def literals(self) -> list[object]:
        return [*self.reserved, *self.common]


class WordLexicon(Struct, dict=True, omit_defaults=True, forbid_unknown_fields=True, tag="words"):
    script: str
    #: The number of common words.
    count: Annotated[int, Meta(ge=0, le=MAX_COMMON_WORDS)]
    #: The mean length of the common words, and of the rare ones.
    lengths: tuple[WordLength, WordLength]
    #: The common words, if they may be stored.
    common: list[str] = []

    def __post_init__(self) -> None:
        if self.script not in scripts.SCRIPTS or len(self.common) not in (0, self.count):
            raise ValueError("a list of words does not fit its script or its count")

    @classmethod
    def fit(cls, field: Field, body: Ragged, common: Array, keeps_text: bool) -> WordLexicon:
        """`body` and `common` hold words `as_integers`."""
        cells = Ragged.of(field.values).items
        hashes, first_uses = np.unique(as_integers(cells), return_index=True)
        words = np.array(decode_texts(as_strings(cells[first_uses]), field.column), object)
        used, is_common = np.searchsorted(hashes, body.items), np.isin(body.items, common)
        lengths = np.array(list(map(len, words))).clip(1, scripts.MAX_WORD_LENGTH)[used]
        common_length, rare_length = (
            round(float(each.mean()), 1) if len(each) else 1 for each in (lengths[is_common], lengths[~is_common])
        )
        script = mode(np.array([scripts.script_of(word[:1] or "a") for word in words])[used])
        stored = words[np.searchsorted(hashes, common)].tolist() if keeps_text else []
        return cls(scripts.NAMES[script], len(common), (common_length, rare_length), stored)

    @cached_property
    def known(self) -> Array:
        """The stored tokens, `as_integers`."""
        return as_integers(np.array(self.common, object))

    def decode(self, drawn: DrawnSymbols, pool_size: int, column: Column) -> Array:
        """A word for each symbol, shape (items,)."""
        symbols = drawn.symbols.items
        is_rare, words = symbols >= self.count, np.append(self._common_words, "")[symbols]
        seeds = drawn.identities()[is_rare]
        script = np.full(len(seeds), scripts.NAMES.index(self.script))
        lengths = scripts.draw_lengths(np.array(self.lengths[1]), seeds, script)
        words[is_rare] = scripts.pseudowords(seeds, script, lengths)
        return text_array(column, words.tolist())

    def literals(self) -> list[object]:
        return [*self.common]

    @cached_property
    def _common_words(self) -> Array:
        if self.common:
            return np.array(self.common, object)
        script = np.full(self.count, scripts.NAMES.index(self.script))
        return scripts.distinct_pseudowords(np.full(self.count, self.lengths[0]), script)


def _taken_ids(common: list[int], reserved: list[int]) -> Array:
    """The ids that no stand-in may have, rising."""
    taken = np.unique(np.array(common + reserved, np.int64))
    return taken[taken >= 0]
