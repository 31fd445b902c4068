"""`Report`: all that a report is given to show."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace

from ...schema.spec import Column
from ..base.field import Field
from ..base.findings import Finding, same_shape
from ..base.profile import DatasetProfile
from ..base.sample import Sample
from ..base.table import Table
from ..base.views.rows import NewRows


@dataclass
class NewSample:
    """The rows of new data that are plotted."""

    sample: Sample
    #: What they are compared with. A split may have a profile of its own.
    profile: DatasetProfile
    #: Those of the findings that are about these rows.
    findings: list[Finding]
    #: Their split, if there are several.
    split: str | None = None

    def rows(self) -> NewRows:
        table = Table({}, self.profile.kinds, len(self.sample))
        for name, recorded in self.profile.spec.items():
            found = self.sample.fields.get(name)
            if found is not None and _share_an_axis(recorded, found.column):
                table.add(self._like_recorded(found, recorded))
        flagged: dict[str, list[int]] = defaultdict(list)
        for finding in self.findings:
            if finding.column is not None:
                flagged[finding.column] += finding.rows
        return NewRows(table, self.sample.row_numbers, flagged)

    def _like_recorded(self, found: Field, recorded: Column) -> Field:
        if not found.single:
            # Rows of a variable column may happen to agree in shape.
            return Field.of(found.name, Column(recorded.shape, found.column.dtype, found.column.classes), found.values)
        # Where the contract has stand-ins for the classes, each real class is plotted with the one in its place.
        real, stand_ins = found.column.classes or (), recorded.classes or ()
        if found.name in self.profile.renamed_classes and len(real) == len(stand_ins) and set(real) != set(stand_ins):
            return replace(found, column=replace(found.column, classes=stand_ins))
        return found


@dataclass
class NewData:
    """Data that was checked against the contract."""

    title: str
    findings: list[Finding]
    #: None if no rows could be read, or none were asked for.
    plotted: NewSample | None = None


@dataclass
class Report:
    title: str
    profile: DatasetProfile
    #: As `Contract.literals` gives them.
    literals: dict[str, list[object]]
    new: NewData | None = None


def _share_an_axis(recorded: Column, found: Column) -> bool:
    """Whether both have one shape and one sort of value, so that they can be plotted together."""
    sorts = {found.dtype.kind, recorded.dtype.kind}
    return same_shape(recorded, found) and (len(sorts) == 1 or sorts <= set("biuf") or sorts <= set("SU"))
