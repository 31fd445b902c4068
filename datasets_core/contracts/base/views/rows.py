"""`PlottedRows`: the rows of the twin and of any new data from which views are made."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....schema.blocks import Array
from ....schema.spec import Column
from ..field import Field
from ..profile import DatasetProfile
from ..table import Table
from ..twin import Twin
from .types import Origin

EXAMPLES = 8
#: The twin gets fewer rows where it would have more values than this in all.
MOST_VALUES = 4_000_000
_LEAST_ROWS = 500


class NewRows(NamedTuple):
    #: The columns that can be plotted beside the recorded ones, with their parts.
    table: Table
    #: Each row's number in the new data, shape (rows,).
    numbers: Array
    #: For each column, the numbers of the rows that findings name.
    flagged: Mapping[str, Sequence[int]]


class Examples(NamedTuple):
    """A few rows with all their columns, and a caption for each row."""

    table: Table
    captions: list[str]


class PlottedRows:
    def __init__(self, profile: DatasetProfile, new: NewRows | None, most_rows: int) -> None:
        self.profile, self._new = profile, new
        rows = min(max(MOST_VALUES // len(profile.entries), _LEAST_ROWS), most_rows)
        if not profile.row_model.exchangeable:
            # A series may drift, so its twin is compared over as long a stretch as was recorded.
            rows = min(rows, max(profile.sampled, EXAMPLES))
        rows = profile.row_model.rows_like_recorded(rows)
        self.twin = Twin(profile, 0, "train", rows)
        #: It makes a field only when asked. Ask for single values alone: so many images would not fit in memory.
        self.draw = self.twin.draw(np.arange(rows))

    def new_field(self, name: str) -> Field | None:
        return self._new.table.fields.get(name) if self._new else None

    def fields(self, name: str) -> dict[Origin, Field]:
        """All the plotted rows of a field of single values."""
        fields: dict[Origin, Field] = {"twin": self.draw.field(name)}
        if (new := self.new_field(name)) is not None:
            fields["new"] = new
        return fields

    def examples(self, name: str) -> dict[Origin, Examples]:
        """A few rows in which to show a column. Of new data, those that findings about it name come first."""
        examples: dict[Origin, Examples] = {"twin": self._twin_examples}
        if self._new is None or self.new_field(name) is None:
            return examples
        whole, numbers, flagged = self._new
        chosen = np.argsort(~np.isin(numbers, flagged.get(name, ())), kind="stable")[:EXAMPLES]
        table = Table({key: field.take(chosen) for key, field in whole.fields.items()}, whole.kinds, len(chosen))
        outcomes = zip(numbers[chosen].tolist(), self._outcomes(table), strict=True)
        captions = [f"row {row}: {outcome}" if outcome else f"row {row}" for row, outcome in outcomes]
        return examples | {"new": Examples(table, captions)}

    @cached_property
    def _twin_examples(self) -> Examples:
        table = self.profile.table_of(self.twin.read(np.arange(EXAMPLES)))
        return Examples(table, self._outcomes(table))

    def _outcomes(self, table: Table) -> list[str]:
        """Each row's label or target, in words."""
        field = table.fields.get(self.profile.outcome or "")
        if field is None:
            return [""] * len(table)
        values = field.values.tolist()
        names = [f"{each:.4g}" if isinstance(each, float) else name_of(each, field.column) for each in values]
        return names if field.is_text or field.column.classes else [f"{field.name} {each}" for each in names]


def name_of(value: object, column: Column) -> str:
    """A declared class by its name, and any other value as it is."""
    if column.classes and isinstance(value, int | float) and 0 <= value < len(column.classes):
        return column.classes[int(value)]
    return str(value)
