"""`TableModel`: the fields of a dataset, with their kinds and the rules among them."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property

import numpy as np
from msgspec import Struct

from ...schema.blocks import Array, Block
from ...schema.spec import Column, Spec
from ..stats.knots import Knots
from .column_model import ScalarModel
from .field import Field, flag_of
from .ignored import Ignored
from .kind import Kind, Quantity, Scalar
from .recording import Place
from .rule import Rule
from .table import Table
from .violations import any_of


class Summary(Struct, array_like=True):
    """The distribution of one of a kind's `summaries`, in the real rows and in the twin. A check accepts either."""

    real: Knots
    twin: Knots


@dataclass
class Entry:
    """One field."""

    name: str
    column: Column
    kind: Kind
    place: Place
    #: The share of rows without a value.
    missing: float = 0.0
    #: The share of rows by which the twin's distribution misses the recorded one. A check allows as much.
    slack: float = 0.0
    #: For a part: the flags that tell where its whole has no value, and so it has none.
    missing_flags: list[str] = field(default_factory=list)
    summaries: dict[str, Summary] = field(default_factory=dict)
    #: The effective sample size over the rows: less than 1 where rows are like their neighbours, 0 in a trend.
    effective_ratio: float = 1.0
    #: The share of rows by which a check lets the distribution move besides. Only an edit of the file sets it.
    tolerance: float = 0.0
    #: The least `effective_ratio` for data of just the recorded period, in which no trend can have gone on.
    ratio_in_period: float = 0.0

    def independent(self, rows: float) -> float:
        """How many independent rows tell as much about the field's distribution as `rows` rows in a run."""
        return max(rows * self.effective_ratio, min(rows, 1))


@dataclass
class TableModel:
    """With a `RowModel`, all that it takes to make a twin. `DatasetProfile` adds the rest of a contract."""

    entries: dict[str, Entry]
    kinds: dict[str, Kind]
    _: KW_ONLY
    label: str | None = None
    target: str | None = None
    #: The single value that is predicted: the target, the label, or the class of a one-hot label.
    outcome: str | None = None
    rules: list[Rule] = field(default_factory=list)
    #: The ids of the rules that a check leaves out, since they were deleted from the file.
    unchecked: frozenset[str] = frozenset()

    @cached_property
    def spec(self) -> Spec:
        return Spec({name: entry.column for name, entry in self.entries.items() if entry.place == "column"})

    @cached_property
    def distinct(self) -> list[str]:
        """The columns of a composite key that a twin keeps by drawing rows again. Empty if there is none."""
        return next((rule.distinct for rule in self.rules if rule.distinct and rule.kept), [])

    def column_of(self, name: str) -> str:
        """The column that a field is, or is a part of."""
        whole = name
        while whole not in self.spec and "[" in whole:
            whole = whole.rpartition("[")[0]
        return whole if whole in self.spec else name

    def scalar(self, name: str) -> ScalarModel:
        return Table({}, self.kinds, 0).scalar(name)

    def rules_of(self, name: str) -> list[Rule]:
        """The rules that make or correct a field."""
        return self._rules_by_output.get(name, [])

    def is_feature(self, name: str) -> bool:
        """Whether a user's model could learn from the field."""
        owner = name.removesuffix(flag_of(""))
        entry = self.entries.get(owner) or self.entries[name]
        predicted = entry.name in (self.outcome, self.label if self.target is None else None)
        return entry.place != "hidden" and not predicted and not isinstance(entry.kind, Ignored)

    def table_of(self, block: Block) -> Table:
        """A block of the recorded columns, with their parts."""
        table = Table({}, self.kinds, len(next(iter(block.values()))))
        for name, values in block.items():
            table.add(Field.of(name, self.entries[name].column, values))
        return table

    def faults(self, draw: Table) -> Array:
        """The drawn rows that break a rule among single values, or that a rule has taken beyond a limit."""
        faults = np.zeros(len(draw), bool)
        for rule in self._rules_to_watch:
            if rule.kept:
                faults |= rule.violations(draw)
        for name in self._numbers_set_by_rules:
            faults |= any_of(self.kinds[name].violations(draw.field(name)), len(draw))
        return faults

    @cached_property
    def _rules_by_output(self) -> dict[str, list[Rule]]:
        found: dict[str, list[Rule]] = {}
        for rule in self.rules:
            for name in rule.outputs:
                found.setdefault(name, []).append(rule)
        return found

    @cached_property
    def _rules_to_watch(self) -> list[Rule]:
        among_scalars = [
            rule
            for rule in self.rules
            if all(isinstance(self.kinds[name], Scalar) for name in rule.inputs + rule.outputs)
        ]
        return [rule for rule in among_scalars if rule.by_row and not rule.exact]

    @cached_property
    def _numbers_set_by_rules(self) -> list[str]:
        names = {name: None for rule in self._rules_to_watch for name in rule.outputs}
        numbers = [name for name in names if isinstance(self.kinds[name], Quantity)]
        return [name for name in numbers if self.entries[name].column.dtype.kind in "iuf"]
