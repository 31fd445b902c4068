"""From what the user typed to datasets."""

from __future__ import annotations

import json
import pkgutil
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ..catalogue.entry import CatalogueEntry
from ..catalogue.locate import find_files
from ..catalogue.registry import entries, named_by
from ..catalogue.source import CatalogueSource, owner_of
from ..errors import ArgumentError, DamagedFileError, DatasetError, DatasetNotFoundError
from ..formats.opening import DataFiles
from ..pipeline.pipeline import Pipeline
from ..schema import arguments

#: A dataset, and its catalogue name if that is known.
Opened = tuple[Pipeline, str | None]


class Split(NamedTuple):
    """Files that belong together. Nothing has been opened yet, so one broken split hides no other."""

    name: str
    files: Callable[[], Sequence[Path]]
    open: Callable[[], Opened]
    #: Reads the files to their ends, and raises if one is unsound.
    verify: Callable[[], None]
    #: How the path of all the splits was understood.
    explanation: Callable[[], Iterable[str]] = tuple


def splits(target: str, options: Namespace) -> list[Split]:
    path = Path(target).expanduser()
    if target in entries and not options.format:
        return _named(entries[target], options.split, options.root or (target if path.is_dir() else None))
    if not path.exists() and not re.search(r"[./\\]", target):
        raise DatasetNotFoundError(
            f"There is no file or folder {target}. {arguments.unknown('dataset', target, entries)}"
        )
    data = data_files(path, options)
    if tables := _linked_tables(data):
        # A table that has no splits belongs to each of them.
        asked = [(each, options.split if len(each.splits) > 1 else None) for each in tables]
        return [split for each, name in asked for split in _of_files(each, name)]
    return _of_files(data, options.split)


def _linked_tables(data: DataFiles) -> list[DataFiles]:
    """Empty unless keys link the tables of a folder, or a damaged one hides that."""
    if not data.tables:
        return []
    from ..contracts.api.tables.discovery import find_tables
    from ..contracts.base.options import Options

    with suppress(DatasetError):
        if not find_tables(data, Options()):
            return []
    return list(map(data.of_table, data.tables))


def _of_files(data: DataFiles, split: str | None) -> list[Split]:
    def title(name: str) -> str:
        if data.table:
            return data.table if len(data.splits) == 1 else f"{data.table}/{name}"
        return name if data.path.is_dir() else data.path.name

    names = [data.split_meant_by(split)] if split else data.splits
    return [
        Split(
            title(name),
            partial(data.files, name),
            partial(_identified, data, name),
            partial(data.verify, name),
            partial(data.format.explanation, data.path),
        )
        for name in names
    ]


def data_files(path: Path, options: Namespace) -> DataFiles:
    """A path with what --format and --option say of it."""
    keep, table = getattr(options, "keep", None), getattr(options, "table", None)
    return DataFiles(path, options.format, dict(map(_option, options.option)), keep, table)


def path_of(target: str, options: Namespace) -> Path | None:
    """None for a catalogue name, and for what is no file or folder."""
    path = Path(target).expanduser()
    return path if path.exists() and (target not in entries or options.format) else None


def dataset(target: str, options: Namespace) -> Any:
    """The first split of a target, or what a MODULE:FUNCTION returns."""
    if not re.fullmatch(r"[\w.]+:[\w.]+", target) or Path(target).exists():
        return splits(target, options)[0].open()[0]
    sys.path.insert(0, str(Path.cwd()))
    try:
        return pkgutil.resolve_name(target.replace(".py:", ":"))()
    except Exception as error:
        raise ArgumentError(f"Calling {target}() failed: {type(error).__name__}: {error}") from error


def _option(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentError(f"--option takes NAME=VALUE, as in decode=false, but got {text!r}.")
    try:
        # Messages spell an option as Python does.
        return name, json.loads({"True": "true", "False": "false", "None": "null"}.get(value, value))
    except ValueError:
        return name, value


def _named(entry: CatalogueEntry, split: str | None, root: str | None) -> list[Split]:
    found, problems = [], []
    for name in [split] if split else entry.files:
        try:
            paths = find_files(entry, name, root, download=False)
        except DatasetNotFoundError as error:
            problems.append(error)
        else:
            verify = partial(_verify_each, entry, paths)
            found.append(Split(name, partial(tuple, paths), partial(_as_entry, entry, paths), verify))
    if not found:
        raise problems[0]
    return found


def _verify_each(entry: CatalogueEntry, paths: Sequence[Path]) -> None:
    for path in paths:
        data = DataFiles(path, entry.format)
        data.verify(data.splits[0])


def _as_entry(entry: CatalogueEntry, paths: Sequence[Path]) -> Opened:
    return Pipeline(CatalogueSource(entry, paths, False, False)), entry.name


def _identified(data: DataFiles, split: str) -> Opened:
    """The split as the dataset that its labels or file names tell, or that its folder suggests."""
    alike = {name: entry for name, entry in entries.items() if entry.format == data.format.name}
    paths = data.files(split) if alike else ()
    if alike and not (like := next(iter(alike.values()))).storage.names_problem([path.name for path in paths]):
        told = owner_of(like, paths) or named_by((paths[0].name,))
        if told in alike:
            return _as_entry(alike[told], paths)
        if (suggested := named_by(paths[0].resolve().parts[-3:-1])) in alike:
            # People keep their own digits in a folder called mnist too.
            with suppress(DamagedFileError):
                return _as_entry(alike[suggested], paths)
    return data.open(split), None
