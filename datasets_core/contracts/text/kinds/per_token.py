"""A value for each token of another column: its tag, or a mask or label that a rule then makes exactly."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
from msgspec import Meta

from ....errors import ArgumentError
from ....randomness import hashing
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.field import Field, as_strings
from ...base.kind import Kind, Padding, Task, kinds
from .. import features
from ..lexicon import Ids, as_integers, cells_of
from ..ragged import Ragged, mode, most_common, positions
from ..special_tokens import Zone
from ..tags import MOST_TAGS, Tags
from .tokens import as_column, tokens_kind

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording
    from ...base.table import Table

Value = bool | int | float | str

# With more than this share of its values too rare to store, a column holds tokens and not tags.
_MOSTLY_RARE = 0.2


@kinds.register
class PerToken(Kind, tag="per_token"):
    priority: ClassVar[int] = 22
    annotates: ClassVar[bool] = True
    reviewed: ClassVar[tuple[str, ...]] = ("tokens",)

    tokens: str
    #: The common values, the most frequent first, or stand-ins for them. The tag after the last is any rare value.
    values: Annotated[list[Value], Meta(max_length=MOST_TAGS)]
    #: The usual tag of each `Zone` that the tokens have, but for their body.
    by_zone: dict[int, Annotated[int, Meta(ge=0)]]
    #: None where a rule makes the column.
    tags: Tags | None
    #: The value that a loss leaves out.
    ignored: int | None = None
    #: Whether a rare value is a token, as in the labels of a masked language model.
    holds_ids: bool = False
    stand_ins: bool = False
    left: bool = False

    @classmethod
    def accepts(cls, field: Field) -> bool:
        from ..detection import could_be_per_token

        return could_be_per_token(field)

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        from ..detection import tokens_beside

        return tokens_beside(field, recording) is not None

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        from ..detection import layout_of, tokens_beside

        if (name := tokens_beside(field, recording)) is None:
            raise ArgumentError(
                f"Column {field.name!r} has the role 'per_token', but no column of tokens has its length in every row. "
                "Give the tokens the role 'tokens'."
            )
        recording.kind_of(name)
        tokens, layout = tokens_kind(recording.table, name), layout_of(recording.table.field(name), recording)
        cells, raw = cells_of(field), Ragged.of(field.values).items
        usable = np.isfinite(raw) if raw.dtype.kind == "f" else np.ones(len(raw), bool)
        common = most_common(cells.items[usable], cells.owners[usable], recording.min_rows, MOST_TAGS)
        values, numbers = raw[positions(common, cells.items)], positions(cells.items, common) % (len(common) + 1)
        zones = [zone for zone in np.unique(layout.zones).tolist() if zone not in (Zone.FIRST, Zone.SECOND)]
        by_zone = {zone: mode(numbers[layout.zones == zone]) for zone in zones}
        kind = cls(
            name, (as_strings(values) if field.is_text else values).tolist(), by_zone, None, left=tokens.frame.left
        )
        if field.is_text and not recording.keeps_text(field.name):
            kind.values = [each and f"value_{number + 1}" for number, each in enumerate(kind.values)]
            kind.stand_ins = True
        skipped = None
        if raw.dtype.kind == "i" and np.count_nonzero(values < 0) == 1:
            skipped = int(values.argmin())
            kind.ignored = int(values[skipped])
        if raw.dtype.kind in "iu" and isinstance(tokens.lexicon, Ids) and (numbers == len(common)).any():
            rare = numbers[numbers != skipped] == len(common)
            kind.holds_ids = bool(
                rare.mean() > _MOSTLY_RARE and np.isin(raw[numbers == len(common)], layout.cells.items).mean() > 0.2
            )
        kind.tags = Tags.fit(
            layout.body.holding(numbers[layout.in_body]),
            layout.body.items,
            recording.table.once(("symbols", name), lambda: np.empty(0)),
            (len(common) + 1, tokens.chain.common),
            skipped,
            recording.min_rows,
        )
        return kind

    def leave_to_a_rule(self, ignored: int | None = None) -> None:
        """Forget all but the padding. With `ignored`, a check still compares how many values are not that."""
        padding = self.by_zone.get(Zone.PADDING, len(self.values))
        self.values = self.values[padding : padding + 1]
        self.by_zone = {int(Zone.PADDING): 0} if self.values else {}
        self.tags, self.ignored, self.holds_ids = None, ignored, False

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        assert self.tags is not None
        tokens, column = tokens_kind(draw, self.tokens), self.widened(name, column, 0)
        _, layout, symbols = tokens.written(self.tokens, draw)
        numbers = np.array([self.by_zone.get(zone, 0) for zone in Zone])[layout.zones]
        numbers[layout.in_body] = self.tags.draw(layout.body, symbols, layout.body.units(draw.key(name), draw.indices))
        values = self._spellings(column)[numbers]
        if self.holds_ids:
            rare = (numbers == len(self.values))[layout.in_body]
            bits = hashing.mix(layout.body.bits(draw.key(name, "ids"), draw.indices)[rare])
            values[np.flatnonzero(layout.in_body)[rare]] = tokens.stand_ins(bits, column)
        return as_column(layout.cells.holding(values), column)

    def widened(self, name: str, column: Column, size: int) -> Column:
        if not self.stand_ins:
            return column
        longest = np.dtype(f"{column.dtype.kind}{max((len(str(each)) for each in self.values), default=1)}")
        return replace(column, dtype=np.result_type(column.dtype, longest))

    def batch_padding(self) -> Padding | None:
        number = self.by_zone.get(Zone.PADDING, len(self.values))
        return Padding(self.values[number] if number < len(self.values) and self.values[number] else None, self.left)

    def task(self, name: str, table: Table) -> Task | None:
        if self.tags is None:
            return None
        layout = tokens_kind(table, self.tokens).layout(table.field(self.tokens))
        tags = cells_of(table.field(name)).items[layout.in_body]
        known = np.empty(0, np.int64) if self.stand_ins else as_integers(self._spellings(table.field(name).column)[:-1])
        return features.tagging_task(f"predicting {name!r}", layout.body, tags, tags != self.ignored, known)

    def summaries(self, field: Field) -> dict[str, Array]:
        if self.tags is None and self.ignored is None:
            return {}
        cells, raw = cells_of(field), Ragged.of(field.values).items
        # Counts and not shares, which would depend on how far a row is padded.
        blank = as_integers(
            np.array([(self.batch_padding() or Padding(None)).value or np.zeros((), raw.dtype).item()], raw.dtype)
        )
        counted = (cells.items != self.ignored) & ((cells.items != blank) | (Zone.PADDING not in self.by_zone))
        summaries = {"number of values that are not ignored": cells.count(counted).astype(np.float64)}
        if self.tags is not None:
            kept = cells.where(counted)
            changes = (kept.items != np.roll(kept.items, 1)) & (kept.places > 0)
            summaries["share of values that differ from the one before"] = kept.mean(changes)
            if not field.is_text:
                summaries["average value"] = kept.mean(raw[counted].astype(np.float64))
        return summaries

    def violations(self, field: Field) -> dict[str, Array]:
        if self.tags is None or self.ignored is None:
            return {}
        cells = cells_of(field)
        return {
            f"holds a negative value other than {self.ignored}": cells.count(
                (cells.items < 0) & (cells.items != self.ignored)
            )
            > 0
        }

    def literals(self) -> list[object]:
        return [] if self.stand_ins else [*self.values]

    def gains_from_text(self) -> bool:
        return self.stand_ins

    def _spellings(self, column: Column) -> Array:
        """A rare value becomes the rarest of the common ones that is not ignored."""
        values = [
            each.encode("latin-1") if isinstance(each, str) and column.dtype.kind == "S" else each
            for each in self.values
        ]
        rarest = next((each for each in reversed(values) if each != self.ignored), np.zeros((), column.dtype).item())
        return np.array([*values, rarest], column.dtype)
