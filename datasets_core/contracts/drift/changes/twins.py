"""`Twins`: rows of two contracts' twins, for what only a model holds. They are made when they are first needed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from ...base.profile import DatasetProfile
from ...base.table import Table
from ...evaluation.twin_rows import twin_rows
from ...tabular.kinds.vector import Vector
from ..checks.schema import comparable

_ROWS_OF_A_TABLE, _ROWS_OF_ARRAYS = 3000, 400


@dataclass
class Twins:
    old: DatasetProfile
    new: DatasetProfile

    @cached_property
    def of_old(self) -> Table:
        return _rows(self.old)

    @cached_property
    def of_new(self) -> Table:
        return _rows(self.new)

    @cached_property
    def as_old(self) -> Table:
        """The new twin's fields that the old kinds can read."""
        fields = {}
        for name, entry in self.old.entries.items():
            # A copy, which lacks what the new kind has derived from it.
            if name in self.of_new.fields and (field := comparable(entry, replace(self.of_new.field(name)))):
                fields[name] = field
        return Table(fields, self.old.kinds, len(self.of_new))


def _rows(profile: DatasetProfile) -> Table:
    arrays = (profile.kinds[name] for name, column in profile.spec.items() if column.shape)
    is_table = all(isinstance(kind, Vector) for kind in arrays)
    return twin_rows(profile, _ROWS_OF_A_TABLE if is_table else _ROWS_OF_ARRAYS)
