"""Token ids, or a list of words: padded or ragged, with their start, separator and end, and common transitions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, ClassVar, NamedTuple

import numpy as np
from msgspec import Meta

from ....schema import blocks
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.field import Field
from ...base.kind import Kind, Padding, Task, kinds
from .. import features as learning
from ..bigram_model import MOST_COMMON, BigramModel, Drawn, Share
from ..lexicon import Ids, Words, as_integers, cells_of
from ..padding_widths import PaddingWidths
from ..ragged import Ragged, most_common, positions
from ..special_tokens import SpecialTokens, TokenZones, Zone

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording
    from ...base.table import Table

_MOST_TOKENS_IN_A_ROW, _ROWS_TO_SUMMARISE, _MOST_CLOSING = 1 << 22, 5000, 16
# The rarest recorded tokens and pairs are partly those that were lucky, and so would be rarer in any other sample.
_SURELY_COMMON = 1 / 4


class Written(NamedTuple):
    """A twin's rows, and the symbol of each token of their bodies."""

    values: Array
    layout: TokenZones
    symbols: Array


@kinds.register
class Tokens(Kind, tag="tokens"):
    priority: ClassVar[int] = 20
    reviewed: ClassVar[tuple[str, ...]] = ("frame",)

    frame: SpecialTokens
    lexicon: Ids | Words
    chain: BigramModel
    widths: PaddingWidths
    #: The symbols that end a body more often than they stand elsewhere, such as a full stop, and in what share of rows.
    closing: Annotated[list[tuple[Annotated[int, Meta(ge=0)], Share]], Meta(max_length=_MOST_CLOSING)] = []
    #: What held for every recorded row, among the keys of `_faults`.
    sure: list[str] = []
    #: Another column with which real rows share tokens in a way that matters, and the twin's do not.
    echoes: str | None = None

    @classmethod
    def accepts(cls, field: Field) -> bool:
        from ..detection import is_a_row_of_values

        return is_a_row_of_values(field, "iuSU")

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        from ..detection import looks_like_tokens

        return looks_like_tokens(field, recording)

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        from .. import bigram_fitting, calibration, detection
        from ..word_overlap import echoed_by

        frame, layout = detection.frame_of(field, recording), detection.layout_of(field, recording)
        min_rows, room = recording.min_rows, bigram_fitting.room_for_one(recording)
        rows = bigram_fitting.rows_to_count(layout.body)
        body, groups = layout.body.take(rows), None if recording.groups is None else recording.groups[rows]
        common = most_common(body.items, body.owners, min_rows, int(MOST_COMMON * room))
        rare = positions(body.items, common) < 0
        if len(common) and np.count_nonzero(body.count(rare)) < 2 * min_rows:
            # Too few to tell where stand-ins could lie, and one beyond the vocabulary would break an embedding.
            body = body.where(~rare)
        symbols = positions(body.items, common) % (len(common) + 1)
        chain = bigram_fitting.fit_chain(body.holding(symbols), len(common) + 1, groups, min_rows, room)
        bigram_fitting.fit_rare_words(chain, body, symbols, len(common), groups)
        bigram_fitting.fit_staples(chain, body.holding(symbols), groups, min_rows)
        if field.is_text:
            lexicon: Ids | Words = Words.fit(field, body, common, recording.keeps_text(field.name))
        else:
            padding = [] if frame.padding is None else [frame.padding]
            lexicon = Ids.fit(body, common, sorted({*padding, *frame.start, *frame.separator, *frame.end}), min_rows)
        widths = PaddingWidths.fit(layout, field.column, detection.is_batched(field, recording), min_rows)
        tokens = cls(frame, lexicon, chain, widths, _closing(body.holding(symbols), min_rows))

        def spell(drawn: Drawn) -> Array:
            return tokens._spell(drawn, field.column)

        tokens.chain = calibration.tuned(chain, layout.body.head(learning.MOST_WORDS), recording, spell)
        tokens.sure = [fault for fault, rows in tokens._faults(layout).items() if not rows.any()]
        tokens.echoes = echoed_by(field, recording)
        recording.table.once(("symbols", field.name), lambda: positions(layout.body.items, common) % (len(common) + 1))
        return tokens

    def layout(self, field: Field) -> TokenZones:
        return self.frame.read(cells_of(field))

    def parts(self, field: Field) -> list[Field]:
        layout = self.layout(field)
        parts = [Field.numbers(length_of(field.name), layout.lengths)]
        if self.frame.separator:
            shares = layout.count(Zone.FIRST) / layout.body.lengths.clip(1)
            parts.append(Field.numbers(first_part_of(field.name), shares.round(2)))
        return parts

    def drawn_lengths(self, name: str, draw: Draw, divided: bool = True) -> tuple[Array, Array]:
        """Each row's tokens, and if `divided` those of its body before the separator. Only the parts decide them."""
        frame, (width,) = self.frame, draw.column(name).shape
        most = width if isinstance(width, int) else _MOST_TOKENS_IN_A_ROW
        lengths = draw.field(length_of(name)).values.astype(np.int64)
        lengths = (lengths - frame.body_lengths(lengths).clip(max=0)).clip(0, most)
        bodies = frame.body_lengths(lengths)
        if not frame.separator or not divided:
            return lengths, bodies
        shares = draw.field(first_part_of(name)).values
        firsts = np.maximum(np.minimum(np.rint(shares * bodies), bodies - (shares < 1)), shares > 0)
        return lengths, firsts.astype(np.int64).clip(0, bodies)

    def written(self, name: str, draw: Draw) -> Written:
        return draw.once(("tokens", name), lambda: self._write(name, draw.column(name), draw))

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        return self.written(name, draw).values

    def following(self, ids: Array, bits: Array, groups: Array | None, column: Column) -> Array:
        """A token to follow each of `ids`."""
        symbols = positions(ids, self.lexicon.known) % (self.chain.common + 1)
        return self._spell(self.chain.after(symbols, bits, groups), column)

    def stand_ins(self, bits: Array, column: Column) -> Array:
        """A rare token for each of `bits`."""
        symbols = Ragged(np.full(len(bits), self.chain.common), np.ones(len(bits), np.int64))
        return self._spell(Drawn(symbols, (bits % np.uint64(self.chain.pools[0])).astype(np.int64)), column)

    def batch_padding(self) -> Padding | None:
        if self.frame.padding is None:
            return None
        return Padding(self.frame.padding if isinstance(self.lexicon, Ids) else None, self.frame.left)

    def features(self, field: Field) -> Array | None:
        return learning.bag_of_words(self.layout(field).body, self._short)

    def task(self, name: str, table: Table) -> Task | None:
        # Where tokens have tags, those are what a model learns.
        tagged = any(
            getattr(kind, "tokens", None) == name and getattr(kind, "tags", None) for kind in table.kinds.values()
        )
        if tagged or self._short:
            return None
        body = self.layout(table.field(name)).body
        return learning.next_word_task(f"predicting the next token of {name!r}", body, self.lexicon.known)

    def summaries(self, field: Field) -> dict[str, Array]:
        layout = self.layout(field.take(slice(_ROWS_TO_SUMMARISE)))
        body, known = layout.body.head(learning.MOST_WORDS), self.lexicon.known
        summaries = learning.repetition(body, "tokens")
        if len(known):
            surely = max(int(_SURELY_COMMON * len(known)), 1)
            summaries["share of common tokens"] = body.mean(positions(body.items, known[:surely]) >= 0)
            firsts, seconds = self.chain.frequent_pairs(int(_SURELY_COMMON * len(self.chain.pairs.counts)))
            pairs, common = learning.pairs_of(body), learning.pair_numbers(known[firsts], known[seconds])
            summaries["share of common transitions"] = pairs.mean(positions(pairs.items, common) >= 0)
        if isinstance(self.lexicon, Ids):
            summaries["average id"] = body.mean(body.items)
        if doubtful := [rows for fault, rows in self._faults(layout).items() if fault not in self.sure]:
            summaries["share of rows with misplaced special tokens"] = np.any(doubtful, axis=0).astype(np.float64)
        unread = np.full(len(field) - len(body), np.nan)
        return {title: np.append(values, unread) for title, values in summaries.items()}

    def violations(self, field: Field) -> dict[str, Array]:
        return {fault: rows for fault, rows in self._faults(self.layout(field)).items() if fault in self.sure}

    def literals(self) -> list[object]:
        return self.lexicon.literals()

    def gains_from_text(self) -> bool:
        return isinstance(self.lexicon, Words) and bool(self.lexicon.count) and not self.lexicon.common

    def weakness(self) -> str | None:
        from ..word_overlap import warning

        return warning(self.echoes)

    @property
    def _short(self) -> bool:
        return sum(self.chain.counts) < learning.WORDS_OF_A_SENTENCE * self.chain.starts / 2

    def _spell(self, drawn: Drawn, column: Column) -> Array:
        return self.lexicon.spell(drawn, self.chain.pools[0], column)

    def _write(self, name: str, column: Column, draw: Draw) -> Written:
        frame, (lengths, firsts) = self.frame, self.drawn_lengths(name, draw)
        drawn = self.chain.draw(draw.key(name), draw.indices, frame.body_lengths(lengths), draw.groups)
        self._mend_edges(drawn.symbols, draw.unit(name, "closing"))
        spelt, widths = self._spell(drawn, column), self.widths.draw(lengths, column, draw.unit(name, "width"))
        bodies = drawn.symbols.holding(as_integers(spelt))
        layout = frame.read(frame.around(bodies, firsts, lengths, widths))
        values = layout.cells.items
        if column.dtype.kind in "SU":
            values = np.zeros(len(values), column.dtype)
            values[layout.cells.places < lengths[layout.cells.rows]] = spelt
        # By value, since a drawn token that happens to look like part of the frame is read as that.
        symbols = np.append(drawn.symbols.items, self.chain.common)[positions(layout.body.items, bodies.items)]
        return Written(as_column(layout.cells.holding(values), column), layout, symbols)

    def _mend_edges(self, symbols: Ragged, units: Array) -> None:
        """Close the bodies as real ones are, and keep the padding token from where it would be taken for padding."""
        lasts = np.flatnonzero(symbols.remaining == 0)
        choices = np.searchsorted(np.cumsum([share for _, share in self.closing]), units[symbols.rows[lasts]])
        closing = np.array([*(symbol for symbol, _ in self.closing), -1])[choices]
        symbols.items[lasts] = np.where(closing < 0, symbols.items[lasts], closing)
        if self.frame.padding is not None and self.frame.padding in self.lexicon.known:
            padding = self.lexicon.known.tolist().index(self.frame.padding)
            edge = (symbols.places if self.frame.left else symbols.remaining) == 0
            symbols.items[edge & (symbols.items == padding)] = 0 if padding else 1

    def _faults(self, layout: TokenZones) -> dict[str, Array]:
        """Only a token that never stands in a body is surely special. A full stop may end every row by chance."""
        frame, cells, faults = self.frame, layout.cells, dict[str, Array]()
        if not isinstance(self.lexicon, Ids):
            return faults
        tokens = cells.where(layout.zones != Zone.PADDING)
        full = (layout.lengths == cells.lengths) & (frame.padding is not None) | (layout.lengths == frame.cut_at)
        for token, distances, words, excused in (
            (frame.start[:1], tokens.places, "does not begin with", False),
            (frame.end[-1:], tokens.remaining, "does not end with", full & frame.cut),
        ):
            if token and token[0] not in self.lexicon.known:
                found = tokens.count((distances == 0) & (tokens.items == token[0])) > 0
                faults[f"{words} the token {token[0]}"] = ~(found | excused)
        if frame.separator:
            faults["lacks its separator"] = layout.count(Zone.SEPARATOR) == 0
        if frame.padding is not None and not frame.doubt:
            # A single one may be a token that no recorded row happened to have.
            among = layout.body.count(layout.body.items == frame.padding) > 2
            faults[f"has padding elsewhere than on the {'left' if frame.left else 'right'}"] = among
        negative = (cells.items < 0) & ~np.isin(cells.items, self.lexicon.reserved + self.lexicon.common)
        faults["holds a negative id that was not recorded"] = cells.count(negative) > 0
        faults[f"holds an id above its limit of {self.lexicon.limit}"] = (
            cells.count(cells.items > self.lexicon.limit) > 0
        )
        return faults


def length_of(name: str) -> str:
    return f"{name}[length]"


def first_part_of(name: str) -> str:
    return f"{name}[share before the separator]"


def tokens_kind(table: Table, name: str) -> Tokens:
    kind = table.kinds[name]
    if not isinstance(kind, Tokens):
        raise TypeError(f"{name!r} is not a column of tokens")
    return kind


def as_column(cells: Ragged, column: Column) -> Array:
    values = cells.holding(cells.items.astype(column.dtype))
    (width,) = column.shape
    return values.items.reshape(len(cells), width) if isinstance(width, int) else blocks.ragged(values.split())


def _closing(symbols: Ragged, min_rows: int) -> list[tuple[int, float]]:
    last = symbols.remaining == 0
    found = most_common(symbols.items[last], symbols.owners[last], min_rows, _MOST_CLOSING).tolist()
    shares = [(each, np.mean(symbols.items[last] == each), np.mean(symbols.items == each)) for each in found]
    return [(each, round(float(at_end - usual), 3)) for each, at_end, usual in shares if at_end > 3 * usual]
