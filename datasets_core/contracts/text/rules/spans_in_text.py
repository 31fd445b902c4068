"""Spans lie in their text, at their offsets. The kind `Span` makes them so, and this rule checks it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ....schema.blocks import Array
from ...base.rule import Rule, rules
from ..kinds.span import Span, span_model
from ..spans import overlap

if TYPE_CHECKING:
    from ...base.rule_search import RuleSearch
    from ...base.table import Table


@rules.register
class SpansInText(Rule, tag="spans_in_text"):
    exact: ClassVar[bool] = True
    needs_evidence: ClassVar[bool] = False

    spans: list[str]
    source: str
    disjoint: bool = False

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        for name in search.names:
            kind = search.table.kinds[name]
            if isinstance(kind, Span) and (model := kind.model) and not model.misplaced:
                columns = model.columns
                several = sum(len(row or ()) > 1 for row in columns.read(search.table))
                disjoint = model.disjoint and columns.start is not None and several >= search.recording.min_rows
                yield cls(columns.names, columns.source, disjoint, support=len(search.table))

    @property
    def inputs(self) -> list[str]:
        return [*self.spans, self.source]

    @property
    def outputs(self) -> list[str]:
        return []

    @property
    def sentence(self) -> str:
        names, apart = ", ".join(map(repr, reversed(self.spans))), " and do not overlap" if self.disjoint else ""
        return f"The spans in {names} lie in {self.source!r}{apart}."

    def violations(self, table: Table) -> Array:
        rows = span_model(table, self.spans[0]).columns.read(table)
        return np.array([row is None or (self.disjoint and overlap(row)) for row in rows], bool)
