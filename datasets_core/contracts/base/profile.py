"""`DatasetProfile`: all that a contract holds."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct

from ...formats.kept import KeptFile
from ...forms.form import Form
from ...schema.blocks import Array
from ...schema.spec import Column, Spec
from .baseline import Baseline
from .corners import Corners, MissingValues
from .fidelity import Fidelity
from .field import axis_name
from .file_errors import wrap_errors
from .kind import Quantity
from .options import Options
from .packing import Packing
from .parent import Parent
from .recording import Place
from .row_model import RowModel
from .sort_order import SortKey
from .table_model import Entry, Summary, TableModel

__all__ = ["Audit", "DatasetProfile", "Entry", "Place", "Summary"]


class Audit(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What recording found when it looked for real entities in the twin. See `evaluation.privacy_audit`."""

    #: Those in the sampled rows, and the fewest that share anything which is stored.
    entities: int
    threshold: int
    #: How often a twin of half the entities matched those, and the others. None if no such trial was needed.
    matches: tuple[int, int] | None = None
    passed: bool = True


@dataclass
class DatasetProfile(TableModel):
    options: Options
    form: Form
    #: The rows of the dataset, those of them that the statistics come from, and a hash of those that were read.
    rows: int
    sampled: int
    digest: str
    row_model: RowModel
    #: How a row of the data holds its samples, if it is not simply one. All else here describes a sample.
    packing: Packing | None = None
    #: How the rows were sorted. A twin is sorted so too, but a check takes rows in any order.
    sorted_by: list[SortKey] = field(default_factory=list)
    batch_size: int | None = None
    drop_remainder: bool = False
    #: The columns that a check leaves out, since their kind in the file is "ignore". The twin has them as recorded.
    ignored: frozenset[str] = frozenset()
    baseline: Baseline = field(default_factory=Baseline)
    corners: Corners = field(default_factory=Corners)
    #: Those of each other split whose twin this model makes.
    split_corners: dict[str, Corners] = field(default_factory=dict)
    #: In a copy for such a split: the fields in which only that one lacks values.
    gaps: dict[str, MissingValues] = field(default_factory=dict)
    fidelity: Fidelity | None = None
    audit: Audit | None = None
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: For data that was recorded from a path: how it lay in its files.
    layout: dict[str, Any] | None = None
    #: With a layout: a line for each split. `splits.Files` reads both.
    splits: list[dict[str, Any]] = field(default_factory=list)
    #: The files that `keep=` names.
    kept: list[KeptFile] = field(default_factory=list)
    #: For some of the warnings, what recording adds for the user's eyes alone.
    unstored_details: dict[str, str] = field(default_factory=dict)
    #: The columns whose classes are stand-ins, and whether the names of the files are.
    renamed_classes: list[str] = field(default_factory=list)
    renamed_files: bool = False
    #: The version of the file that it was migrated from, and what that did not tell, so that a guess stands here:
    #: the names of options, and "source", "form" or "kinds".
    recorded_in: int | None = None
    unknown: list[str] = field(default_factory=list)
    #: Whether this is a copy whose twin takes its keys and entities from related tables.
    is_linked: bool = False
    #: In such a copy: the numbers of the rows that the twin has.
    first_rows: Array | None = None
    #: The file that it was loaded from, for messages.
    file: str | None = None

    @cached_property
    def stored_spec(self) -> Spec:
        """The columns of one row of the data, which may pack many samples."""
        return self.packing.packed_spec(self.spec) if self.packing else self.spec

    @property
    def parent_of(self) -> dict[str, Parent]:
        """For each field that is drawn once for an entity."""
        return self.row_model.parent_of

    @property
    def has_media(self) -> bool:
        return any(self.kinds[name].is_media for name in self.spec)

    @property
    def can_set_label(self) -> bool:
        """Not where it follows from the features or from a rule, nor for one row of an entity that has the label."""
        outcome = self.outcome or ""
        step = self.row_model.steps.get(outcome)
        return not ((step and step.follows_features) or self.rules_of(outcome) or outcome in self.parent_of)

    def twin_column(self, name: str, size: int) -> Column:
        """The recorded column, with wider text and room for missing values if the twin's values need that."""
        column = self._widened(name, size)
        gaps = [each for part, each in self.gaps.items() if self.column_of(part) == name]
        return gaps[0].nullable(column) if gaps else column

    def _widened(self, name: str, size: int) -> Column:
        entry, rules = self.entries[name], self.rules_of(name)
        column = entry.kind.widened(name, entry.column, self.row_model.values_drawn(name, size))
        if column.dtype.kind in "SU" and rules and (rules[0].replaces or column.shape):
            sources = [self.twin_column(each, size).dtype for each in rules[0].sources_of(name)]
            width = max(each.itemsize for each in [column.dtype, *sources] if each.kind == column.dtype.kind)
            dtype = f"{column.dtype.kind}{width // np.dtype(f'{column.dtype.kind}1').itemsize}"
            return Column(column.shape, dtype, missing=column.missing)
        return column

    def longest(self, name: str, axis: int) -> int:
        """The greatest length that a variable axis has in the twin."""
        part = axis_name(name, self.entries[name].column, axis)
        kind = self.kinds.get(part)
        if not isinstance(kind, Quantity):
            return 1
        with wrap_errors(self.file, f"making the twin's column {name!r}"):
            planted = self.corners.fields[part].planted if part in self.corners.fields else []
            return int(kind.amounts_at(np.array([kind.scale.histogram.values[-1], *planted])).max())
