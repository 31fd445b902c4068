"""Every way in which the files at a path differ from a contract that was recorded from files."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from ...errors import ArgumentError, DamagedFileError, DatasetNotFoundError
from ...formats.opening import DataFiles
from ...formats.registry import format_of
from ...forms.registry import take_in
from ...host.paths import PathLike
from ...pipeline.pipeline import Pipeline
from ...schema import arguments
from ..checks.check import Reading, differences
from ..damage import blaming
from ..description import Description
from ..findings import Finding
from ..guidance import as_recorded
from ..sample import Sample
from .stored import Files

#: The rows of each split that a check reads: of a table, and of pictures or sequences, which cost far more to read.
MOST_TABLE_ROWS, MOST_ARRAY_ROWS = 100_000, 2000
# What files that have changed can raise. An ArgumentError says that the recorded options do not fit them.
UNREADABLE = (DamagedFileError, DatasetNotFoundError, ArgumentError)


def findings(files: Files, path: PathLike, ignore: Collection[str], only_split: str | None = None) -> list[Finding]:
    """With `only_split`, of that split's rows and not of the layout."""
    data = DataFiles(path, files.format.name, files.reading_options())
    if (other := _other_format(files, data.path)) is not None:
        return [Finding(f"The files are {other}, but the contract has {files.format.name}.")]
    present = [split for split in files.splits if split in data.splits]
    if only_split is not None:
        present = [data.split_meant_by(only_split)]
        arguments.one_of("recorded split", present[0], files.splits)
    found = [] if only_split is not None else list(map(Finding, _layout_differences(files, data)))
    columns = {name for each in (files.first, *files.own.values()) for name in each.spec}
    for split in present:
        try:
            with as_recorded(files.own.get(split, files.first), files.layout, split):
                rows = files.format.open(data.path, split, **files.reading_options(split))
                sample = sample_of(rows, files.own.get(split, files.first))
        except UNREADABLE as error:
            found.append(Finding(str(error)))
        else:
            columns |= set(sample.spec)
            found += _placed(split_findings(files, split, sample, ignore), data, split, len(rows))
    for name in ignore:
        arguments.one_of("column", name, sorted(columns))
    # A damaged file is met in the layout and again in the rows.
    return list(dict.fromkeys(found))


def sample_of(rows: Pipeline, description: Description) -> Sample:
    """The rows that a check reads. They are the same each time, so data that passed once passes again."""
    is_table = all(len(column.shape) < 2 and not column.variable for column in rows.spec.values())
    return Reading(description, take_in(rows), MOST_TABLE_ROWS if is_table else MOST_ARRAY_ROWS)


def row_findings(
    description: Description, sample: Sample, lacks: Collection[str] = (), ignore: Collection[str] = ()
) -> list[Finding]:
    """Of a split that `lacks` some of the description's columns."""
    gained = [name for name in lacks if name in sample.spec and name not in ignore]
    found = [Finding(f"Column {name!r} is not in the contract of this split.", name) for name in gained]
    with blaming(description.file, "the check"):
        return found + differences(description, sample, [*lacks, *ignore])


def split_findings(files: Files, split: str, sample: Sample, ignore: Collection[str]) -> list[Finding]:
    lacks = files.splits[split].lacks
    if split not in files.own:
        return row_findings(files.first, sample, lacks, ignore)
    found = row_findings(files.own[split], sample, (), ignore)
    # A twin passes its contract, also where it is drawn like the first split.
    if found and not files.splits[split].own_twin and not row_findings(files.first, sample, lacks, ignore):
        return []
    return found


def _other_format(files: Files, path: Path) -> str | None:
    """None too for files whose names tell no format or the wrong one, which were recorded with format=."""
    if files.format.claims(path) or path.name == files.layout.named_file:
        return None
    try:
        return format_of(path).name
    except UNREADABLE:
        return None


def _layout_differences(files: Files, data: DataFiles) -> Iterator[str]:
    if data.path.is_dir() != (files.layout.named_file is None):
        found, wanted = ("folder", "one file") if data.path.is_dir() else ("file", "a folder")
        yield f"{data.path} is a {found}, but the contract was recorded from {wanted}."
        return
    yield from (f"The {split} split is missing." for split in files.splits if split not in data.splits)
    yield from (f"The {split} split is not in the contract." for split in data.splits if split not in files.splits)
    try:
        yield from files.format.changes(data.path, files.layout)
    except UNREADABLE as error:
        yield str(error)


def _placed(found: list[Finding], data: DataFiles, split: str, rows: int) -> list[Finding]:
    """Each with its file or its split in front and, where every row is a file, with files in place of rows."""
    files = data.files(split) if found and data.path.is_dir() else ()

    def name_of(number: int) -> str:
        return files[number].relative_to(data.path).as_posix()

    if files and len(files) == rows:
        found = [replace(each, statement=each.naming(name_of), rows=()) for each in found]
    if len(files) != 1 and len(data.splits) == 1:
        return found
    place = name_of(0) if len(files) == 1 else f"The {split} split"
    return [replace(each, statement=f"{place}: {each.statement}") for each in found]
