"""`NewData`: the data that a report lays over a contract."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ...formats.opening import DataFiles
from ...forms.registry import rereadable, take_in
from ...host.paths import PathLike
from ...schema.spec import Column
from ..api.contract import Contract, files_of, findings_of, is_path, profile_of
from ..base.field import Field
from ..base.findings import Finding, same_shape
from ..base.guidance import as_recorded
from ..base.profile import DatasetProfile
from ..base.sample import Sample
from ..base.splits import Files
from ..drift.files import UNREADABLE, split_findings

if TYPE_CHECKING:
    from ...forms.wrap import DatasetLike


class NewData:
    """All the user's code runs while this is made, so that no error of theirs is taken for the contract's.

    Args:
        data: A dataset, or the path of files if the contract was recorded from some.
        split: Of a path, the only one to check.
        plots: Whether to read rows to plot.
    """

    def __init__(
        self, contract: Contract, data: DatasetLike | PathLike, title: str, split: str | None = None, plots: bool = True
    ) -> None:
        #: What the plotted rows are compared with. A split may have a profile of its own.
        self.recorded, self.title = profile_of(contract), title
        ordered = isinstance(self.recorded, DatasetProfile) and self.recorded.options.ordered
        data = data if is_path(data) else rereadable(data)
        self.findings = findings_of(contract, data, split=split)
        if not isinstance(self.recorded, DatasetProfile):
            self.findings = list(map(self._with_its_column, self.findings))
        #: The rows to plot, if any could be read, the findings that are about them, and their split among several.
        self.sample: Sample | None = None
        self.of_the_sample = self.findings
        self.split: str | None = None
        if plots and is_path(data) and (files := files_of(contract)):
            self._choose_a_split(files, data, split)
        elif plots:
            with as_recorded(self.recorded):
                self.sample = Sample(take_in(data, ordered), ordered=ordered)
            self.sample.unpack(self.recorded.packing if isinstance(self.recorded, DatasetProfile) else None)

    def _choose_a_split(self, files: Files, path: PathLike, asked: str | None) -> None:
        """The first whose rows differ, or else the first of all. Of files that cannot be read, a finding says why."""
        try:
            data = DataFiles(path, files.format.name, files.reading_options())
            names = [data.split_meant_by(asked)] if asked else [each for each in files.splits if each in data.splits]
        except UNREADABLE:
            return
        for name in names if any(each.column for each in self.findings) else names[:1]:
            try:
                _, sample, found = split_findings(files, data, name, ())
            except UNREADABLE:
                continue
            if found or self.sample is None:
                self.sample, self.of_the_sample, self.recorded = sample, found, files.own.get(name, files.first)
                self.split = name if len(files.splits) > 1 else None
            if found:
                return

    def _with_its_column(self, finding: Finding) -> Finding:
        """A version 1 check gives only sentences, and the first name in one is its subject."""
        places = {name: place for name in self.recorded.spec if (place := finding.statement.find(repr(name))) >= 0}
        return replace(finding, column=min(places, key=places.__getitem__, default=None))

    def _with_stand_ins(self, found: Field, recorded: Column) -> Field:
        """Where the contract has stand-ins for the classes, each real class is plotted with the one in its place."""
        real, stand_ins = found.column.classes or (), recorded.classes or ()
        is_renamed = isinstance(self.recorded, DatasetProfile) and found.name in self.recorded.renamed_classes
        if not is_renamed or len(real) != len(stand_ins) or set(real) == set(stand_ins):
            return found
        return replace(found, column=replace(found.column, classes=stand_ins))

    def field(self, name: str) -> Field | None:
        """None if the column is absent, or so changed that it shares no axis with the recorded one."""
        found, recorded = self.sample.fields.get(name) if self.sample else None, self.recorded.spec[name]
        if found is None or not same_shape(recorded, found.column):
            return None
        sorts = {found.column.dtype.kind, recorded.dtype.kind}
        if len(sorts) > 1 and not sorts <= set("biuf") and not sorts <= set("SU"):
            return None
        if found.single:
            return self._with_stand_ins(found, recorded)
        # Rows of a variable column may happen to agree in shape.
        return Field.of(name, Column(recorded.shape, found.column.dtype, found.column.classes), found.values)
