"""A composite key: columns that each repeat, but never together."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
from msgspec import Meta

from ....schema.blocks import Array
from ...base.column_model import QuantityModel
from ...base.row_hashing import are_repeats, key_hashes
from ...base.rule import AcrossRows, Rule, rules
from ..agreement import is_a_key

if TYPE_CHECKING:
    from ...base.rule_search import RuleSearch
    from ...base.table import Table

# For each length of a key: among how many columns it is looked for.
_COLUMNS_SEARCHED = {2: 24, 3: 12, 4: 8}


@rules.register
class UniqueKey(AcrossRows, tag="unique"):
    priority: ClassVar[int] = 10

    columns: Annotated[list[str], Meta(min_length=2)]
    #: Whether it is a panel's group and time, which never repeat by the way in which a twin lays them out.
    of_a_panel: bool = False

    @classmethod
    def discover(cls, search: RuleSearch) -> Iterator[Rule]:
        recording, table = search.recording, search.recording.table
        if panel := recording.hierarchy.panel:
            if panel.clock and set(panel.keys) <= set(search.names):
                yield cls([*panel.keys, *panel.clock], of_a_panel=True, support=len(table))
            return
        names = _candidates(search) if recording.exchangeable else []
        for length, most in _COLUMNS_SEARCHED.items():
            for columns in combinations(names[:most], length):
                if is_a_key([table.field(name) for name in columns]):
                    yield cls(list(columns), support=len(table))
                    return

    @property
    def inputs(self) -> list[str]:
        return self.columns

    @property
    def outputs(self) -> list[str]:
        return []

    @property
    def distinct(self) -> list[str]:
        return [] if self.of_a_panel else self.columns

    @property
    def sentence(self) -> str:
        *others, last = map(repr, self.columns)
        return f"No two rows have the same {', '.join(others)} and {last}."

    def marks(self, table: Table) -> Array:
        fields = [table.field(name) for name in self.columns]
        is_whole = ~np.any([each.missing for each in fields], axis=0)
        return np.column_stack([key_hashes(fields), is_whole.astype(np.uint64)])

    def violations_among(self, marks: Array) -> Array:
        hashes, is_whole = marks.T
        repeated: Array = are_repeats(hashes) & (is_whole > 0)
        return repeated


def _candidates(search: RuleSearch) -> list[str]:
    """The keys of entities, and then the categories, times and whole numbers that describe no entity."""
    recording = search.recording

    def is_discrete(name: str) -> bool:
        kind = recording.kinds[name]
        return not isinstance(kind, QuantityModel) or kind.is_whole or kind.family == "time"

    names = [parent.key for parent in recording.parents if parent.key and parent.key in search.names]
    names += [name for name in search.scalars if name not in recording.parent_of and is_discrete(name)]
    fields = (recording.sample.fields.get(name) for name in names if name != recording.choice.target)
    return [each.name for each in fields if each and 1 < each.distinct < len(each) and not each.missing.any()]
