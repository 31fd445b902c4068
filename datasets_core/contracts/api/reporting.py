"""Gathering what the report on a contract shows."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...formats.opening import DataFiles
from ...host.paths import PathLike
from ..base.fidelity import NO_PRETRAINED_MODEL
from ..base.findings import Finding
from ..base.splits import Files
from ..drift.files import UNREADABLE, split_findings
from ..report.content import NewData, NewSample, Report
from .checking import findings_of, read_rows
from .contract import Contract, files_of, has_media, profile_of
from .data_paths import is_path
from .tables.checking import findings_between
from .tables.real import sources_of
from .tables.stored import RelatedTables

if TYPE_CHECKING:
    from ...forms.wrap import DatasetLike


def verdict_line(contract: Contract) -> str:
    """What recording found of the twin, in one line. It claims no more than was scored."""
    if fidelity := contract.fidelity:
        return str(fidelity)
    line = "nothing was scored (not trusted)" if contract.warnings else "nothing was scored"
    return f"{line}. {NO_PRETRAINED_MODEL}" if has_media(contract) else line


def report_on(contract: Contract, title: str, new: NewData | None = None) -> Report:
    return Report(title, profile_of(contract), contract.literals(), new)


def reports_on_tables(
    related: RelatedTables,
    title: str,
    data: object = None,
    name: str = "",
    split: str | None = None,
    plots: bool = True,
) -> list[Report]:
    """A report on each table, with the references among its notes. With `data`, the rest is as for `read_new_data`."""
    sources = {} if data is None else sources_of(related, data)
    between = findings_between(related, sources, ())
    reports = []
    for table, stored in related.tables.items():
        contract, new = Contract(stored.content), None
        profile_of(contract).notes[:0] = related.notes_on_references(table)
        if table in sources:
            own_split = split if split in related.schema.by_name[table].splits and stored.files else None
            new = read_new_data(contract, sources[table], name, own_split, plots)
            new.findings += [each for each in between if each.table == table]
        elif data is not None:
            new = NewData(name, [Finding("table_missing", values={"name": table})])
        reports.append(report_on(contract, f"{title}, table {table!r}", new))
    return reports


def read_new_data(
    contract: Contract, data: DatasetLike | PathLike, title: str, split: str | None = None, plots: bool = True
) -> NewData:
    """Check data for a report. All the user's code runs here, so that no error of theirs is taken for the contract's.

    Args:
        contract: What to check against.
        data: A dataset, or the path of files if the contract was recorded from some.
        title: What the report calls the data.
        split: Of a path, the only one to check.
        plots: Whether to read rows to plot.
    """
    if is_path(data) and (files := files_of(contract)):
        findings = findings_of(contract, data, split=split)
        return NewData(title, findings, _split_to_plot(files, data, split, findings) if plots else None)
    sample = read_rows(profile_of(contract), data, split=split)
    findings = sample.findings()
    return NewData(title, findings, NewSample(sample, sample.profile, findings) if plots else None)


def _split_to_plot(files: Files, path: PathLike, asked: str | None, findings: list[Finding]) -> NewSample | None:
    """The first whose rows differ, or else the first of all. None if none can be read: a finding then says why."""
    try:
        data = DataFiles(path, files.format.name, files.reading_options(), files.first.options.keep)
        names = [data.split_meant_by(asked)] if asked else [each for each in files.splits if each in data.splits]
    except UNREADABLE:
        return None
    first = None
    for name in names if any(each.column for each in findings) else names[:1]:
        try:
            _, sample, found = split_findings(files, data, name, ())
        except UNREADABLE:
            continue
        plotted = NewSample(sample, files.own.get(name, files.first), found, name if len(files.splits) > 1 else None)
        if found:
            return plotted
        first = first or plotted
    return first
