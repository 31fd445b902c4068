"""A value for each token of another column: a tag, or a mask or label, which a rule then computes exactly."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
from msgspec import Meta

from ....errors import ArgumentError
from ....randomness import hashing
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.field import Field
from ...base.kind import Kind, Padding, Task, kinds
from ...base.strings import as_strings
from ...base.violations import Violation
from .. import features
from ..lexicon import IdLexicon, as_integers, integer_cells
from ..ragged import Ragged, index_in, index_or_other, mode, most_frequent
from ..special_tokens import Zone
from ..tags import MAX_TAGS, TagModel
from .tokens import Tokens, as_column, common_tokens, tokens_kind, zones_in

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording
    from ...base.table import Table

Tag = bool | int | float | str

# A column holds token ids, and not tags, if more than this share of its values are too rare to store, and more than
# this share of those occur among the tokens.
_MIN_SHARE_OF_IDS = 0.2


@kinds.register
class PerToken(Kind, tag="per_token"):
    priority: ClassVar[int] = 22
    annotates: ClassVar[bool] = True
    reviewed: ClassVar[tuple[str, ...]] = ("tokens",)

    tokens: str
    #: The common values, the most frequent first, or stand-ins for them. The tag after the last is any rare value.
    values: Annotated[list[Tag], Meta(max_length=MAX_TAGS)]
    #: The usual tag in each `Zone` outside the body.
    by_zone: dict[int, Annotated[int, Meta(ge=0)]]
    #: None where a rule makes the column.
    tags: TagModel | None
    #: The ignore index of the loss.
    ignored: int | None = None
    #: Whether a rare value is a token, as in the labels of a masked language model.
    holds_ids: bool = False
    #: Whether `values` are stand-ins for text that may not be stored.
    stand_ins: bool = False
    #: Whether the tokens are padded on the left.
    left: bool = False

    @classmethod
    def accepts(cls, field: Field) -> bool:
        from ..detection import could_be_per_token

        return could_be_per_token(field)

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        from ..alignment import described_tokens

        return described_tokens(field, recording, Tokens) is not None

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        from ..alignment import described_tokens
        from ..detection import zones_of

        if (name := described_tokens(field, recording, Tokens)) is None:
            raise ArgumentError(
                f"Column {field.name!r} has the role 'per_token', but no column of tokens has its length in every row. "
                "Give the tokens the role 'tokens'."
            )
        recording.kind_of(name)
        tokens, zoned = tokens_kind(recording.table, name), zones_of(recording.table.field(name), recording)
        cells, raw = integer_cells(field), Ragged.of(field.values).items
        usable = np.isfinite(raw) if raw.dtype.kind == "f" else np.ones(len(raw), bool)
        common = most_frequent(cells.items[usable], cells.item_entities[usable], recording.min_rows, MAX_TAGS)
        values, codes = raw[index_in(common, cells.items)], index_or_other(cells.items, common)
        outside_body = np.unique(zoned.zones[~zoned.in_body]).tolist()
        by_zone = {zone: mode(codes[zoned.zones == zone]) for zone in outside_body}
        stored = (as_strings(values) if field.is_text else values).tolist()
        kind = cls(name, stored, by_zone, None, left=tokens.frame.left)
        if field.is_text and not recording.keeps_text(field.name):
            kind.values = [f"value_{code + 1}" if value else value for code, value in enumerate(stored)]
            kind.stand_ins = True
        ignored_code = None
        if raw.dtype.kind == "i" and np.count_nonzero(values < 0) == 1:
            ignored_code = int(values.argmin())
            kind.ignored = int(values[ignored_code])
        is_rare = codes == len(common)
        if raw.dtype.kind in "iu" and isinstance(tokens.lexicon, IdLexicon) and is_rare.any():
            shares = is_rare[codes != ignored_code].mean(), np.isin(raw[is_rare], zoned.cells.items).mean()
            kind.holds_ids = bool(min(shares) > _MIN_SHARE_OF_IDS)
        symbols = index_in(zoned.body.items, common_tokens(recording.table.field(name), recording))
        tags = zoned.body.with_items(codes[zoned.in_body])
        kind.tags = TagModel.fit(tags, len(common) + 1, zoned.body.items, symbols, ignored_code, recording.min_rows)
        return kind

    def leave_to_a_rule(self, ignored: int | None = None) -> None:
        """Forget all but the padding value. With `ignored`, a check still compares how many values differ from that."""
        padding = self._padding_value
        self.values = [] if padding is None else [padding]
        self.by_zone = {int(Zone.PADDING): 0} if self.values else {}
        self.tags, self.ignored, self.holds_ids = None, ignored, False

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        assert self.tags is not None
        tokens, column = tokens_kind(draw, self.tokens), self.widened(name, column, 0)
        _, zoned, symbols = tokens.drawn_tokens(self.tokens, draw)
        codes = np.array([self.by_zone.get(zone, 0) for zone in Zone])[zoned.zones]
        codes[zoned.in_body] = self.tags.draw(zoned.body, symbols, zoned.body.uniforms(draw.key(name), draw.indices))
        values = self._values_by_code(column)[codes]
        if self.holds_ids:
            is_rare = (codes == len(self.values))[zoned.in_body]
            bits = hashing.mix(zoned.body.bits(draw.key(name, "ids"), draw.indices)[is_rare])
            values[np.flatnonzero(zoned.in_body)[is_rare]] = tokens.draw_rare(bits, column)
        return as_column(zoned.cells.with_items(values), column)

    def widened(self, name: str, column: Column, size: int) -> Column:
        if not self.stand_ins:
            return column
        longest = np.dtype(f"{column.dtype.kind}{max((len(str(each)) for each in self.values), default=1)}")
        return replace(column, dtype=np.result_type(column.dtype, longest))

    def batch_padding(self) -> Padding | None:
        return Padding(self._padding_value or None, self.left)

    def task(self, name: str, table: Table) -> Task | None:
        if self.tags is None:
            return None
        zoned, field = zones_in(table, self.tokens), table.field(name)
        tags = integer_cells(field).items[zoned.in_body]
        known = np.empty(0, np.int64) if self.stand_ins else as_integers(self._values_by_code(field.column)[:-1])
        return features.tagging_task(f"predicting {name!r}", zoned.body, tags, tags != self.ignored, known)

    def summaries(self, field: Field) -> dict[str, Array]:
        if self.tags is None and self.ignored is None:
            return {}
        cells, raw = integer_cells(field), Ragged.of(field.values).items
        counted = cells.items != self.ignored
        if Zone.PADDING in self.by_zone:
            padding = self._padding_value or np.zeros((), raw.dtype).item()
            counted &= cells.items != as_integers(np.array([padding], raw.dtype))
        # A count and not a share, which would depend on how far a row is padded.
        summaries = {"number of values that are not ignored": cells.count(counted).astype(np.float64)}
        if self.tags is not None:
            kept = cells.where(counted)
            changes = (kept.items != np.roll(kept.items, 1)) & (kept.positions > 0)
            summaries["share of values that differ from the one before"] = kept.mean(changes)
            if not field.is_text:
                summaries["average value"] = kept.mean(raw[counted].astype(np.float64))
        return summaries

    def violations(self, field: Field) -> dict[Violation, Array]:
        if self.tags is None or self.ignored is None:
            return {}
        cells = integer_cells(field)
        unexpected = (cells.items < 0) & (cells.items != self.ignored)
        negative = Violation("negative", f"holds a negative value other than {self.ignored}")
        return {negative: cells.count(unexpected) > 0}

    def literals(self, column: Column) -> list[object]:
        values: list[object] = [] if self.stand_ins else [*self.values]
        return values if self.ignored is None else [*values, self.ignored]

    def gains_from_text(self) -> bool:
        return self.stand_ins

    @property
    def _padding_value(self) -> Tag | None:
        code = self.by_zone.get(Zone.PADDING, len(self.values))
        return self.values[code] if code < len(self.values) else None

    def _values_by_code(self, column: Column) -> Array:
        """`values`, and for the code of the rare ones the least frequent of them that is not ignored."""
        values = [
            each.encode("latin-1") if isinstance(each, str) and column.dtype.kind == "S" else each
            for each in self.values
        ]
        rarest = next((each for each in reversed(values) if each != self.ignored), np.zeros((), column.dtype).item())
        return np.array([*values, rarest], column.dtype)
