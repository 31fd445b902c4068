"""`Report`: all that a report is given to show."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace

from ..base.field import Field
from ..base.findings import Finding
from ..base.profile import DatasetProfile
from ..base.sample import Sample
from ..base.views.rows import NewRows
from ..drift.schema import comparable_table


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
        fields = {name: self._with_stand_ins(field) for name, field in self.sample.fields.items()}
        flagged: dict[str, list[int]] = defaultdict(list)
        for finding in self.findings:
            if finding.column is not None:
                flagged[finding.column] += finding.rows
        return NewRows(comparable_table(self.profile, fields, len(self.sample)), self.sample.row_numbers, flagged)

    def _with_stand_ins(self, found: Field) -> Field:
        """Where the contract has stand-ins for the classes, each real class is plotted with the one in its place."""
        if found.name not in self.profile.renamed_classes or found.name not in self.profile.spec:
            return found
        real, stand_ins = found.column.classes or (), self.profile.spec[found.name].classes or ()
        if len(real) == len(stand_ins) and set(real) != set(stand_ins):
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
