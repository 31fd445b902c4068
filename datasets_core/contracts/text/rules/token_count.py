"""A column that gives the number of a row's tokens, or of those before its separator."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from msgspec import field

from ....schema.blocks import Array
from ...base.field import Field
from ...base.rule import Rule, rules
from ..kinds.tokens import Tokens, first_part_of, length_of, tokens_kind, zones_in
from ..lexicon import integer_cells
from ..ragged import mode
from ..special_tokens import Id, TokenZones, Zone

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.rule_search import RuleSearch
    from ...base.table import Table

# Two counts that are constant but for fewer rows than this may agree by chance.
_MIN_UNUSUAL_ROWS = 5


@rules.register
class TokenCount(Rule, tag="token_count"):
    priority: ClassVar[int] = 99
    exact: ClassVar[bool] = True

    count: str
    tokens: str
    #: Whether only the tokens between the start and the separator are counted.
    first_part: bool = False
    offset: Id = field(name="plus", default=0)

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        table, columns = search.table, search.recording.sample.fields
        numbers = [name for name in search.quantities if name in columns and columns[name].column.dtype.kind in "iuf"]
        for tokens, kind in [(name, table.kinds[name]) for name in search.names]:
            if not isinstance(kind, Tokens):
                continue
            zoned = zones_in(table, tokens)
            for first_part in (False, True) if kind.frame.separator else (False,):
                counts = _counts(zoned, first_part)
                if np.count_nonzero(counts != mode(counts)) < _MIN_UNUSUAL_ROWS:
                    continue
                for name in numbers:
                    offsets = table.amounts(name) - counts
                    offset = mode(offsets)
                    if abs(offset) < 2**31 and np.mean(offsets == offset) > 0.5:
                        rule = cls(name, tokens, first_part, int(offset), support=len(table))
                        if name != search.recording.outcome and not rule.violations(table).any():
                            yield rule

    @property
    def inputs(self) -> list[str]:
        return [length_of(self.tokens), *([first_part_of(self.tokens)] if self.first_part else [])]

    @property
    def outputs(self) -> list[str]:
        return [self.count]

    @property
    def sentence(self) -> str:
        offset = f", {'plus' if self.offset > 0 else 'less'} {abs(self.offset)}" if self.offset else ""
        counted = f"the first part of {self.tokens!r}" if self.first_part else repr(self.tokens)
        return f"{self.count!r} is the number of tokens in {counted}{offset}."

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        lengths, first_lengths = tokens_kind(draw, self.tokens).drawn_lengths(self.tokens, draw, self.first_part)
        counts: Array = (first_lengths if self.first_part else lengths) + self.offset
        return counts.astype(draw.column(name).dtype)

    def violations(self, table: Table) -> Array:
        counts = table.field(self.count).values

        def fails(zoned: TokenZones, rows: Array) -> Array:
            failed: Array = _counts(zoned, self.first_part) + self.offset != counts[rows]
            return failed

        return tokens_kind(table, self.tokens).frame.failing_rows(integer_cells(table.field(self.tokens)), fails)


def _counts(zoned: TokenZones, first_part: bool) -> Array:
    return zoned.count(Zone.FIRST) if first_part else zoned.lengths
