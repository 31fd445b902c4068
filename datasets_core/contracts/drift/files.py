"""Every way in which the files at a path differ from a contract that was recorded from files."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterator
from dataclasses import replace

from ...errors import ArgumentError, DamagedFileError, DatasetNotFoundError
from ...formats.format import Inspected
from ...formats.kept import changes_on_disk
from ...formats.one_reading import one_reading
from ...formats.opening import DataFiles
from ...formats.registry import format_of
from ...forms.registry import take_in
from ...host.paths import PathLike
from ...pipeline.pipeline import Pipeline
from ...schema import arguments
from ..base.findings import Finding
from ..base.guidance import as_recorded
from ..base.profile import DatasetProfile
from ..base.splits import Files
from ..privacy.file_names import layout_changes
from . import schema
from .reading import Reading
from .row_violations import is_heavy

#: The rows of each split that a check reads where they hold images or clips, which cost far more than a table's.
MOST_ARRAY_ROWS = 2000
# What files that have changed can raise. An ArgumentError says that the recorded options do not fit them.
UNREADABLE = (DamagedFileError, DatasetNotFoundError, ArgumentError)


@one_reading()
def findings(files: Files, path: PathLike, ignore: Collection[str], only_split: str | None = None) -> list[Finding]:
    """With `only_split`, of that split's rows and not of the layout."""
    data = DataFiles(path, files.format.name, files.reading_options(), files.first.options.keep)
    if (other := _other_format(files, data)) is not None:
        return [Finding("format", values={"found": other, "recorded": files.format.name})]
    present = [split for split in files.splits if split in data.splits]
    if only_split is not None:
        present = [data.split_meant_by(only_split)]
        arguments.one_of("recorded split", present[0], files.splits)
    found = [] if only_split is not None else list(_layout_differences(files, data))
    columns = {name for each in (files.first, *files.own.values()) for name in each.spec}
    for split in present:
        try:
            rows, sample, own = split_findings(files, data, split, ignore)
        except UNREADABLE as error:
            found.append(_of_format(error))
        else:
            columns |= set(sample.spec)
            found += _placed(own, data, split, rows)
            sample.tell_what_was_left_out(f"the {split} split")
            if rows.total == files.subset_options().get("nrows"):
                message = f"The check read only the first {rows.total:,} rows of the {split} split, as nrows says."
                logging.getLogger("datasets_core").warning(message)
    for name in ignore:
        arguments.one_of("column", name, sorted(columns))
    # A damaged file is met in the layout and again in the rows.
    return [each for place, each in enumerate(found) if each not in found[:place]]


def row_findings(
    profile: DatasetProfile, rows: Pipeline, lacks: Collection[str] = (), ignore: Collection[str] = ()
) -> tuple[Reading, list[Finding]]:
    """Of a split that `lacks` some of the profile's columns.

    All rows are read of a table or a series. Of others, the same ones each time, so that what passed passes again.
    """
    is_slow = any(
        is_heavy(profile, name) or (column.variable and profile.kinds[name].costly_to_summarise)
        for name, column in profile.spec.items()
    )
    max_rows = MOST_ARRAY_ROWS if is_slow and profile.row_model.exchangeable else None
    sample = Reading(profile, take_in(rows), [*lacks, *ignore], max_rows)
    gained = [name for name in lacks if name in sample.spec and name not in ignore]
    found = [Finding("column_new_in_split", name) for name in gained]
    return sample, found + sample.findings()


def split_findings(
    files: Files, data: DataFiles, split: str, ignore: Collection[str]
) -> tuple[Inspected, Reading, list[Finding]]:
    """A split's rows, the sample of them, and how they differ from the contract."""
    with as_recorded(files.own.get(split, files.first), files.layout, split):
        rows = data.format.rows_to_inspect(data.path, split, **files.subset_options())
        sample, found = _findings_of_rows(files, split, rows.rows, ignore)
    sample.available = rows.total
    return rows, sample, found


def _findings_of_rows(
    files: Files, split: str, rows: Pipeline, ignore: Collection[str]
) -> tuple[Reading, list[Finding]]:
    line = files.splits[split]
    first = line.allowing_its_missing(files.first)
    if split not in files.own:
        return row_findings(first, rows, line.lacks, ignore)
    sample, found = row_findings(files.own[split], rows, (), ignore)
    # A twin passes its contract, also where it is drawn like the first split.
    if found and not line.own_twin and not row_findings(first, rows, line.lacks, ignore)[1]:
        return sample, []
    return sample, found


def _other_format(files: Files, data: DataFiles) -> str | None:
    """None too for files whose names tell no format or the wrong one, which were recorded with format=."""
    if data.format.claims(data.path) or data.path.name == files.layout.named_file:
        return None
    try:
        return format_of(data.path, data.format.left_out).name
    except UNREADABLE:
        return None


def _layout_differences(files: Files, data: DataFiles) -> Iterator[Finding]:
    if data.path.is_dir() != (files.layout.named_file is None):
        found, recorded = ("folder", "one file") if data.path.is_dir() else ("file", "a folder")
        yield Finding("path_type", values={"path": data.path, "found": found, "recorded": recorded})
        return
    yield from schema.of_splits(files.splits, data.splits)
    try:
        yield from map(_of_format, changes_on_disk(files.first.kept, data.kept, data.path))
        yield from map(_of_format, layout_changes(files, data))
    except UNREADABLE as error:
        yield _of_format(error)


def _of_format(message: object) -> Finding:
    return Finding("files", values={"message": str(message)})


def _placed(found: list[Finding], data: DataFiles, split: str, rows: Inspected) -> list[Finding]:
    """Each with its file or its split and, where every row is a file, with the files of its rows."""
    if file_of := rows.file_of:
        found = [replace(each, row_files=tuple(file_of(each.column, row) for row in each.rows)) for each in found]
        return [replace(each, file=file_of(each.column, None)) for each in found]
    files = data.files(split) if found and data.path.is_dir() else ()

    def name_of(number: int) -> str:
        return files[number].relative_to(data.path).as_posix()

    if len(files) == rows.total:
        found = [replace(each, row_files=tuple(map(name_of, each.rows))) for each in found]
    if len(files) == 1:
        return [replace(each, file=name_of(0)) for each in found]
    return [replace(each, split=split) for each in found] if len(data.splits) > 1 else found
