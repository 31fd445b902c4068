"""`DatasetProfile`: all that a version 2 contract holds."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from ...forms.form import Form
from ...schema.blocks import Array, Block
from ...schema.spec import Column, Spec
from ..stats.knots import Knots
from ..tabular.joint.model import JointModel
from ..tabular.kinds.number import Number
from .baseline import Baseline
from .fidelity import Fidelity
from .field import Field, flag_of
from .ignored import Ignored
from .kind import Kind, Quantity, Scalar, axis_name
from .options import Options
from .packing import Packing
from .parent import Parent, child_of
from .rule import Rule
from .table import Table

#: A column of the data, a part of one that is shown and checked too, or a field that only the twin needs.
Place = Literal["column", "part", "hidden"]


class Summary(Struct, array_like=True):
    """The distribution of one of a kind's `summaries`, in the real rows and in the twin. A check accepts either."""

    real: Knots
    twin: Knots


class Audit(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What recording found when it looked for real entities in the twin. See `privacy.audit`."""

    #: Those in the sampled rows, and the fewest that share anything which is stored.
    entities: int
    threshold: int
    #: How often a twin of half the entities matched those, and the others. None if no such trial was needed.
    matches: tuple[int, int] | None = None
    passed: bool = True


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
    gaps_of: list[str] = field(default_factory=list)
    summaries: dict[str, Summary] = field(default_factory=dict)
    #: What a row is worth as evidence. Less than 1 in a series, whose rows are like their neighbours, and 0 in a trend.
    effective_ratio: float = 1.0
    #: The share of rows by which a check lets the distribution move besides. Only an edit of the file sets it.
    tolerance: float = 0.0

    def independent(self, rows: float) -> float:
        """How many independent rows tell as much about the field's distribution as `rows` rows in a run."""
        return max(rows * self.effective_ratio, min(rows, 1))


@dataclass
class DatasetProfile:
    entries: dict[str, Entry]
    kinds: dict[str, Kind]
    options: Options
    form: Form
    #: The rows of the dataset, those of them that the statistics come from, and a hash of those that were read.
    rows: int
    sampled: int
    digest: str
    label: str | None = None
    target: str | None = None
    #: The single value that is predicted: the target, the label, or the class of a one-hot label.
    outcome: str | None = None
    #: How a row of the data holds its samples, if it is not simply one. All else here describes a sample.
    packing: Packing | None = None
    batch_size: int | None = None
    drop_remainder: bool = False
    rules: list[Rule] = field(default_factory=list)
    #: The ids of the rules that a check leaves out, since they were deleted from the file.
    unchecked: frozenset[str] = frozenset()
    #: The columns that a check leaves out, since their kind in the file is "ignore". The twin has them as recorded.
    ignored: frozenset[str] = frozenset()
    joint: JointModel = field(default_factory=JointModel)
    baseline: Baseline = field(default_factory=Baseline)
    fidelity: Fidelity | None = None
    audit: Audit | None = None
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: For data that was recorded from a path: how it lay in its files.
    layout: dict[str, Any] | None = None
    #: With a layout: a line for each split. `files.stored.Files` reads both.
    splits: list[dict[str, Any]] = field(default_factory=list)
    #: The columns whose classes are stand-ins, and whether the names of the files are.
    renamed_classes: list[str] = field(default_factory=list)
    renamed_files: bool = False
    #: The version of the file that it was migrated from. Version 1 knows no form, options or kinds of the data.
    recorded_in: int | None = None
    #: The file that it was loaded from, for messages.
    file: str | None = None

    @cached_property
    def spec(self) -> Spec:
        return Spec({name: entry.column for name, entry in self.entries.items() if entry.place == "column"})

    @cached_property
    def stored_spec(self) -> Spec:
        """The columns of one row of the data, which may pack many samples."""
        return self.packing.packed_spec(self.spec) if self.packing else self.spec

    @cached_property
    def parent_of(self) -> dict[str, Parent]:
        """For each field that is drawn once for an entity."""
        return {name: parent for parent in self.joint.parents for name in parent.fields}

    def column_of(self, name: str) -> str:
        """The column that a field is, or is a part of."""
        whole = name
        while whole not in self.spec and "[" in whole:
            whole = whole.rpartition("[")[0]
        return whole if whole in self.spec else name

    def scalar(self, name: str) -> Scalar:
        return Table({}, self.kinds, 0).scalar(name)

    def twin_column(self, name: str, size: int) -> Column:
        """The recorded column, with wider text if the twin's values need that."""
        entry, rules = self.entries[name], self.rules_of(name)
        column = entry.kind.widened(name, entry.column, self._values_among(self.parent_of.get(name), size))
        if column.dtype.kind in "SU" and rules and rules[0].replaces:
            sources = [self.twin_column(each, size).dtype for each in rules[0].inputs]
            width = max(each.itemsize for each in [column.dtype, *sources] if each.kind == column.dtype.kind)
            dtype = f"{column.dtype.kind}{width // np.dtype(f'{column.dtype.kind}1').itemsize}"
            return Column(column.shape, dtype, missing=column.missing)
        return column

    def _values_among(self, parent: Parent | None, rows: int) -> int:
        """How many values of a parent's field a twin of so many rows may draw."""
        if parent is None:
            return rows
        return parent.entities_within(self._values_among(child_of(parent, self.joint.parents), rows))

    def longest(self, name: str, axis: int) -> int:
        """The greatest length that a variable axis has in the twin."""
        part = axis_name(name, self.entries[name].column, axis)
        kind = self.kinds.get(part)
        if not isinstance(kind, Number):
            return 1
        return int(kind.origin + kind.step * kind.scale.histogram.values[-1])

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
        for name in self._moved:
            for rows in self.kinds[name].violations(draw.field(name)).values():
                faults |= rows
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
    def _moved(self) -> list[str]:
        names = {name: None for rule in self._rules_to_watch for name in rule.outputs}
        numbers = [name for name in names if isinstance(self.kinds[name], Quantity)]
        return [name for name in numbers if self.entries[name].column.dtype.kind in "iuf"]
