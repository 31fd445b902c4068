"""Token ids, or lists of words: padded or ragged, with their special tokens and their frequent bigrams."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, NamedTuple

import msgspec
import numpy as np

from ....schema import blocks
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.field import Field
from ...base.kind import Kind, Padding, Task, kinds
from ...base.violations import Violation
from .. import features
from ..bigram_model import MAX_COMMON_WORDS, BigramModel, DrawnSymbols
from ..lexicon import IdLexicon, WordLexicon, as_integers, integer_cells
from ..padding_widths import PaddingWidths
from ..ragged import Ragged, index_in, index_or_other, most_frequent
from ..special_tokens import SpecialTokens, TokenZones, Zone

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording
    from ...base.table import Table

_MAX_TOKENS_PER_ROW = 1 << 22
# A body may hold the padding id this often, since it may be a token that no recorded row happened to have.
_MAX_STRAY_PADDING = 2


class DrawnTokens(NamedTuple):
    #: The `Field.values` of a twin's rows.
    values: Array
    zoned: TokenZones
    #: The symbol of each token of `zoned.body`, shape (items,).
    symbols: Array


@kinds.register
class Tokens(Kind, tag="tokens"):
    priority: ClassVar[int] = 20
    reviewed: ClassVar[tuple[str, ...]] = ("frame",)

    frame: SpecialTokens
    lexicon: IdLexicon | WordLexicon
    #: Of the bodies. It has one pool of rare tokens.
    model: BigramModel = msgspec.field(name="chain")
    widths: PaddingWidths
    #: The codes of the `_violations` that no recorded row had.
    never_violated: list[str] = msgspec.field(name="sure", default_factory=list)
    #: Another column with which real rows share tokens in a way that matters, as the twin's rows do not.
    overlaps_with: str | None = msgspec.field(name="echoes", default=None)

    @classmethod
    def accepts(cls, field: Field) -> bool:
        from ..detection import is_vector_of

        return is_vector_of(field, "iuSU")

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        from ..detection import looks_like_tokens

        return looks_like_tokens(field, recording)

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        from ..bigram_fitting import column_budget, fit_bigram_model, rows_to_count
        from ..calibration import with_real_difficulty
        from ..detection import special_tokens_of, zones_of
        from ..word_overlap import overlapping_column

        special, zoned, min_rows = special_tokens_of(field, recording), zones_of(field, recording), recording.min_rows
        rows, common = rows_to_count(zoned.body), common_tokens(field, recording)
        body, groups = zoned.body.take(rows), None if recording.groups is None else recording.groups[rows]
        is_rare = ~np.isin(body.items, common)
        if len(common) and np.count_nonzero(body.count(is_rare)) < 2 * min_rows:
            # Too few to tell where stand-ins could lie, and one beyond the vocabulary would break an embedding.
            body = body.where(~is_rare)
        symbols = index_or_other(body.items, common)
        model = fit_bigram_model(body, symbols, len(common), 1, groups, min_rows, column_budget(recording))
        if field.is_text:
            lexicon: IdLexicon | WordLexicon = WordLexicon.fit(field, body, common, recording.keeps_text(field.name))
        else:
            lexicon = IdLexicon.fit(body, common, special.ids, min_rows)
        widths = PaddingWidths.fit(zoned, field.column, recording.is_batched(field), min_rows)
        tokens = cls(special, lexicon, model, widths, overlaps_with=overlapping_column(field, recording))
        starts = zoned.body.head(features.MAX_WORDS_READ)
        tokens.model = with_real_difficulty(model, starts, recording, lambda drawn: tokens._decode(drawn, field.column))
        tokens.never_violated = [each.code for each, rows in tokens._violations(zoned).items() if not rows.any()]
        return tokens

    def read_zones(self, field: Field) -> TokenZones:
        return self.frame.read(integer_cells(field))

    def parts(self, field: Field) -> list[Field]:
        zoned = self.read_zones(field)
        parts = [Field.numbers(length_of(field.name), zoned.lengths)]
        if self.frame.separator:
            shares = zoned.count(Zone.FIRST) / zoned.body.lengths.clip(1)
            parts.append(Field.numbers(first_part_of(field.name), shares.round(2)))
        return parts

    def drawn_lengths(self, name: str, draw: Draw, divided: bool = True) -> tuple[Array, Array]:
        """For each row of a twin: its number of tokens, and that of its body's first part. Only the parts decide them.

        Unless `divided`, the whole body counts as the first part.
        """
        special, (width,) = self.frame, draw.column(name).shape
        lengths = draw.field(length_of(name)).values.astype(np.int64)
        # A row is at least long enough for its special tokens.
        lengths = lengths - special.body_lengths(lengths).clip(max=0)
        lengths = lengths.clip(0, width if isinstance(width, int) else _MAX_TOKENS_PER_ROW)
        bodies = special.body_lengths(lengths)
        if not special.separator or not divided:
            return lengths, bodies
        shares = draw.field(first_part_of(name)).values
        # A part is empty only if its share is exactly 0.
        shortest, longest = np.where(shares > 0, 1, 0), np.where(shares < 1, bodies - 1, bodies)
        first_lengths = np.maximum(np.minimum(np.rint(shares * bodies), longest), shortest)
        return lengths, first_lengths.astype(np.int64).clip(0, bodies)

    def drawn_tokens(self, name: str, draw: Draw) -> DrawnTokens:
        return draw.once(("tokens", name), lambda: self._draw(name, draw.column(name), draw))

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        return self.drawn_tokens(name, draw).values

    def draw_next(self, ids: Array, bits: Array, groups: Array | None, column: Column) -> Array:
        """A token to follow each of `ids`. All arrays have the shape (items,)."""
        symbols = index_in(ids, self.lexicon.known, default=self.model.common)
        return self._decode(self.model.draw_next(symbols, bits, groups), column)

    def draw_rare(self, bits: Array, column: Column) -> Array:
        """A rare token for each of `bits`, shape (items,)."""
        symbols = Ragged(np.full(len(bits), self.model.common), np.ones(len(bits), np.int64))
        return self._decode(DrawnSymbols(symbols, (bits % np.uint64(self.model.pools[0])).astype(np.int64)), column)

    def batch_padding(self) -> Padding | None:
        if self.frame.padding is None:
            return None
        return Padding(self.frame.padding if isinstance(self.lexicon, IdLexicon) else None, self.frame.left)

    def features(self, field: Field) -> Array | None:
        return features.bag_of_words(self.read_zones(field).body, self._short)

    def task(self, name: str, table: Table) -> Task | None:
        # Where a `PerToken` column tags these tokens, the tags are what a model learns.
        tagged = any(
            getattr(kind, "tokens", None) == name and getattr(kind, "tags", None) for kind in table.kinds.values()
        )
        if tagged or self._short:
            return None
        body = self.read_zones(table.field(name)).body
        return features.next_word_task(f"predicting the next token of {name!r}", body, self.lexicon.known)

    def summaries(self, field: Field) -> dict[str, Array]:
        zoned = self.read_zones(field.take(slice(features.ROWS_TO_SUMMARISE)))
        body, known = zoned.body.head(features.MAX_WORDS_READ), self.lexicon.known
        summaries = features.repetition(body, "tokens")
        if len(known):
            common = known[: max(int(features.RELIABLE_SHARE * len(known)), 1)]
            summaries["share of common tokens"] = body.mean(index_in(body.items, common) >= 0)
            firsts, seconds = self.model.frequent_bigrams(int(features.RELIABLE_SHARE * len(self.model.bigrams.counts)))
            bigrams, common_bigrams = features.bigrams(body), features.hash_pairs(known[firsts], known[seconds])
            summaries["share of common transitions"] = bigrams.mean(index_in(bigrams.items, common_bigrams) >= 0)
        if isinstance(self.lexicon, IdLexicon):
            summaries["average id"] = body.mean(body.items)
        if tolerated := [
            rows for each, rows in self._violations(zoned).items() if each.code not in self.never_violated
        ]:
            summaries["share of rows with misplaced special tokens"] = np.any(tolerated, axis=0).astype(np.float64)
        return features.padded_with_nan(summaries, len(field))

    def violations(self, field: Field) -> dict[Violation, Array]:
        found = self._violations(self.read_zones(field))
        return {each: rows for each, rows in found.items() if each.code in self.never_violated}

    def literals(self, column: Column) -> list[object]:
        special = (self.frame.padding, *self.frame.start, *self.frame.separator, *self.frame.end)
        return [*self.lexicon.literals(), *(each for each in special if each is not None)]

    def gains_from_text(self) -> bool:
        return isinstance(self.lexicon, WordLexicon) and bool(self.lexicon.count) and not self.lexicon.common

    def weakness(self) -> str | None:
        from ..word_overlap import overlap_warning

        return overlap_warning(self.overlaps_with)

    @property
    def _short(self) -> bool:
        """Whether the mean body has less than half a sentence's tokens."""
        return sum(self.model.counts) < features.MIN_SENTENCE_WORDS * self.model.starts / 2

    def _decode(self, drawn: DrawnSymbols, column: Column) -> Array:
        return self.lexicon.decode(drawn, self.model.pools[0], column)

    def _draw(self, name: str, column: Column, draw: Draw) -> DrawnTokens:
        special, (lengths, first_lengths) = self.frame, self.drawn_lengths(name, draw)
        drawn = self.model.draw(draw.key(name), draw.indices, special.body_lengths(lengths), draw.groups)
        self._keep_padding_off_the_edge(drawn.symbols)
        decoded, widths = self._decode(drawn, column), self.widths.draw(lengths, column, draw.unit(name, "width"))
        bodies = drawn.symbols.with_items(as_integers(decoded))
        zoned = special.read(special.add_to(bodies, first_lengths, lengths, widths))
        values = zoned.cells.items
        if column.dtype.kind in "SU":
            values = np.zeros(len(values), column.dtype)
            values[zoned.cells.positions < lengths[zoned.cells.rows]] = decoded
        # Looked up by value, since a drawn token that looks like a special one is read as that.
        symbols = np.append(drawn.symbols.items, self.model.common)[index_in(zoned.body.items, bodies.items)]
        return DrawnTokens(as_column(zoned.cells.with_items(values), column), zoned, symbols)

    def _keep_padding_off_the_edge(self, symbols: Ragged) -> None:
        """In place: if the padding id is a token too, replace it where it would be read as padding."""
        if self.frame.padding is not None and self.frame.padding in self.lexicon.known:
            padding = self.lexicon.known.tolist().index(self.frame.padding)
            at_the_edge = (symbols.positions if self.frame.left else symbols.remaining) == 0
            symbols.items[at_the_edge & (symbols.items == padding)] = 0 if padding else 1

    def _violations(self, zoned: TokenZones) -> dict[Violation, Array]:
        """Masks of rows, also for what recorded rows did."""
        special, cells, lexicon = self.frame, zoned.cells, self.lexicon
        if not isinstance(lexicon, IdLexicon):
            return {}
        tokens, found = cells.where(~zoned.is_padding), dict[Violation, Array]()
        # Only a token that never stands in a body is surely special. A full stop may end every row by chance.
        if special.start and special.start[0] not in lexicon.known:
            begins = tokens.count((tokens.positions == 0) & (tokens.items == special.start[0])) > 0
            found[Violation("no_start_token", f"does not begin with the token {special.start[0]}")] = ~begins
        if special.end and special.end[-1] not in lexicon.known:
            ends = tokens.count((tokens.remaining == 0) & (tokens.items == special.end[-1])) > 0
            truncated = special.is_full(zoned) & special.truncated
            found[Violation("no_end_token", f"does not end with the token {special.end[-1]}")] = ~(ends | truncated)
        if special.separator:
            found[Violation("no_separator", "lacks its separator")] = zoned.count(Zone.SEPARATOR) == 0
        if special.padding is not None and not special.ambiguous_padding:
            inside = zoned.body.count(zoned.body.items == special.padding) > _MAX_STRAY_PADDING
            side = "left" if special.left else "right"
            found[Violation("stray_padding", f"has padding elsewhere than on the {side}")] = inside
        negative = (cells.items < 0) & ~np.isin(cells.items, lexicon.reserved + lexicon.common)
        found[Violation("negative", "holds a negative id that was not recorded")] = cells.count(negative) > 0
        above = Violation("above_limit", f"holds an id above its limit of {lexicon.limit}")
        found[above] = cells.count(cells.items > lexicon.limit) > 0
        return found


def common_tokens(field: Field, recording: Recording) -> Array:
    """The tokens that get a symbol each, `as_integers`. A lexicon of words may not store them, so tags ask here."""
    from ..bigram_fitting import column_budget, rows_to_count
    from ..detection import zones_of

    def count() -> Array:
        body = zones_of(field, recording).body
        body, limit = body.take(rows_to_count(body)), int(MAX_COMMON_WORDS * column_budget(recording))
        return most_frequent(body.items, body.item_entities, recording.min_rows, limit)

    return recording.table.once(("common tokens", field.name), count)


def length_of(name: str) -> str:
    return f"{name}[length]"


def first_part_of(name: str) -> str:
    return f"{name}[share before the separator]"


def tokens_kind(table: Table, name: str) -> Tokens:
    kind = table.kinds[name]
    if not isinstance(kind, Tokens):
        raise TypeError(f"{name!r} is not a column of tokens")
    return kind


def zones_in(table: Table, name: str) -> TokenZones:
    """The zones of a table's column of tokens."""
    return tokens_kind(table, name).read_zones(table.field(name))


def as_column(cells: Ragged, column: Column) -> Array:
    """`Field.values` in the column's dtype: a matrix if its width is fixed, and otherwise an array of vectors."""
    values = cells.with_items(cells.items.astype(column.dtype))
    (width,) = column.shape
    return values.items.reshape(len(cells), width) if isinstance(width, int) else blocks.ragged(values.split())
