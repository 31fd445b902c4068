"""A column that gives the number of a row's tokens, or of those before its separator."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....schema.blocks import Array
from ...base.field import Field
from ...base.rule import Rule, rules
from ..kinds.tokens import Tokens, first_part_of, length_of, tokens_kind
from ..lexicon import cells_of
from ..ragged import mode
from ..special_tokens import Id, TokenZones, Zone

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.rule_search import RuleSearch
    from ...base.table import Table

# Two counts that are constant but for fewer rows than this may agree by chance.
_LEAST_UNUSUAL_ROWS = 5


@rules.register
class TokenCount(Rule, tag="token_count"):
    priority: ClassVar[int] = 99
    exact: ClassVar[bool] = True

    count: str
    tokens: str
    #: Whether only the tokens between the start and the separator are counted.
    first_part: bool = False
    plus: Id = 0

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        table, columns = search.table, search.recording.sample.fields
        numbers = [name for name in search.quantities if name in columns and columns[name].column.dtype.kind in "iuf"]
        for tokens, kind in [(name, table.kinds[name]) for name in search.names]:
            if not isinstance(kind, Tokens):
                continue
            layout = kind.layout(table.field(tokens))
            for first_part in (False, True) if kind.frame.separator else (False,):
                counts = _counts(layout, first_part)
                if np.count_nonzero(counts != mode(counts)) < _LEAST_UNUSUAL_ROWS:
                    continue
                for name in numbers:
                    offsets = table.amounts(name) - counts
                    if abs(plus := mode(offsets)) < 2**31 and np.mean(offsets == plus) > 0.5:
                        rule = cls(name, tokens, first_part, int(plus), support=len(table))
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
        offset = f", {'plus' if self.plus > 0 else 'less'} {abs(self.plus)}" if self.plus else ""
        counted = f"the first part of {self.tokens!r}" if self.first_part else repr(self.tokens)
        return f"{self.count!r} is the number of tokens in {counted}{offset}."

    def enforce(self, name: str, drawn: Field | None, draw: Draw) -> Array:
        lengths, firsts = tokens_kind(draw, self.tokens).drawn_lengths(self.tokens, draw, self.first_part)
        counts: Array = ((firsts if self.first_part else lengths) + self.plus).astype(draw.column(name).dtype)
        return counts

    def violations(self, table: Table) -> Array:
        counts = table.field(self.count).values

        def fails(layout: TokenZones, rows: Array) -> Array:
            failed: Array = _counts(layout, self.first_part) + self.plus != counts[rows]
            return failed

        return tokens_kind(table, self.tokens).frame.broken(cells_of(table.field(self.tokens)), fails)


def _counts(layout: TokenZones, first_part: bool) -> Array:
    return layout.count(Zone.FIRST) if first_part else layout.lengths
