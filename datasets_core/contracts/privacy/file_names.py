"""Stand-ins for the names of files and folders that each belong to one person, and the real names back for a check."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from statistics import median
from typing import TYPE_CHECKING, Any

import msgspec

from ...errors import ArgumentError
from ...formats.registry import parse_layout
from ...formats.splits import SPLIT_NAMES, is_hidden
from ..base.column_names import words_of
from ..base.findings import some
from ..base.personal_text import looks_personal
from .stand_ins import stand_ins

if TYPE_CHECKING:
    from ...formats.opening import DataFiles
    from ..base.profile import DatasetProfile
    from ..base.splits import Files

# Words with which writers and published datasets name their files.
_USUAL_WORDS = re.compile(
    "|".join(SPLIT_NAMES) + r"|(part|shard|chunk|batch|fold|file|image|label|feature|target|input|set|row)(e?s)?"
    r"|data|dataset|of|idx|ubyte|meta|year|quarter|month|week|day|hour|[a-z]"
    r"|jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(tember)?|oct(ober)?|(nov|dec)(ember)?"
)
_SUFFIXES = re.compile(r"(\.(snappy|zstd|gzip))?\.[^\W\d_]\w*(\.(gz|bz2|xz|zst|zip))?$", re.IGNORECASE)
# Numbers are serial, and identify nobody, if their range is less than this many times their count.
_SPARSEST_SERIAL = 3
# Nor do numbers that could be the day of a month.
_SMALL_NUMBER = 31
# Some towns and products have two capitalised words, but not nearly all of a dozen.
_FULL_NAME, _MANY_FULL_NAMES = re.compile(r"[A-Z][^\W\d_A-Z]+[ _.,-]+[A-Z][^\W\d_A-Z]+"), 12


def with_stand_ins_for_files(profile: DatasetProfile, data: DataFiles) -> dict[str, Any] | None:
    """The layout with stand-ins for its personal names, or None if it has none."""
    layout = profile.layout or {}
    paths: dict[str, Sequence[str]] = layout["splits"]
    if patterns := (recorded := parse_layout(layout)).without_private_words(lambda text: looks_personal("", [text])):
        _refuse_files_of_people({path for each in paths.values() for path in each})
        return None if patterns == recorded else dict(msgspec.to_builtins(patterns))
    # The user chose a file that was named. Class folders have the stand-ins of their classes.
    if layout.get("named_file") or "classes" in layout:
        return None
    least = profile.options.min_class_rows
    columns = {word for name in profile.spec for word in words_of(name)}
    rows = {split["name"]: split["rows"] for split in profile.splits}
    have_few_rows = median(each for split in paths for each in _rows_of_files(data, split, rows[split])) < least
    parts = {path: path.split("/") for each in paths.values() for path in each}
    _refuse_columns_of_people(profile, parts)
    for depth in range(max(map(len, parts.values()), default=0)):
        deep_enough = [each for each in parts.values() if len(each) > depth]
        names = sorted({each[depth] for each in deep_enough})
        renaming = _renaming(_personal_names(names, columns, have_few_rows), columns, least)
        for each in deep_enough:
            each[depth] = renaming.get(each[depth], each[depth])
    renaming = {path: "/".join(each) for path, each in parts.items() if path != "/".join(each)}
    return _with_files_renamed(layout, renaming) if renaming else None


def layout_changes(files: Files, data: DataFiles) -> Iterator[str]:
    """As `Format.changes`, with each stand-in taken for the real file or class folder that is in its place."""
    layout = msgspec.to_builtins(files.layout)
    has_folders = "classes" in layout and any(each.renamed_classes for each in (files.first, *files.own.values()))
    has_patterns = files.layout.without_private_words(bool) is not None
    if has_patterns or not (has_folders or files.first.renamed_files):
        yield from data.format.changes(data.path, files.layout)
        return
    real_of: dict[str, str] = {}
    for split in filter(data.splits.__contains__, files.splits):
        recorded = layout["classes" if has_folders else "splits"][split]
        found = _class_folders(data, layout["splits"][split]) if has_folders else _files(data, split)
        unmatched, new = sorted(set(recorded) - set(found)), sorted(set(found) - set(recorded))
        if unmatched and new and len(unmatched) != len(new):
            things = "class folders" if has_folders else "files"
            yield f"The {split} split has {len(found):,} {things}, but the contract has {len(recorded):,}."
            return
        if not has_folders:
            unmatched, new = (sorted(each, key=_suffixes) for each in (unmatched, new))
        pairs = zip(unmatched, new, strict=False)
        real_of |= {old: real for old, real in pairs if has_folders or _suffixes(old) == _suffixes(real)}
    layout = with_folders_renamed(layout, real_of) if has_folders else _with_files_renamed(layout, real_of)
    yield from data.format.changes(data.path, parse_layout(layout))


def with_folders_renamed(layout: Any, renaming: Mapping[str, str]) -> Any:
    """A layout as plain data, with its class folders renamed in every list of paths."""
    if isinstance(layout, dict):
        return {key: each if key == "splits" else with_folders_renamed(each, renaming) for key, each in layout.items()}
    if isinstance(layout, list | tuple) and all(isinstance(each, str) for each in layout):
        return ["/".join(renaming.get(name, name) for name in path.split("/")) for path in layout]
    return layout


def _with_files_renamed(value: Any, renaming: Mapping[str, str]) -> Any:
    """A layout as plain data, with every key and text that is one of the paths renamed."""
    if isinstance(value, dict):
        return {renaming.get(key, key): _with_files_renamed(each, renaming) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_with_files_renamed(each, renaming) for each in value]
    return renaming.get(value, value) if isinstance(value, str) else value


def _rows_of_files(data: DataFiles, split: str, rows: int) -> list[float]:
    """About how many rows each file holds, judged by its size."""
    sizes = [file.stat().st_size for file in data.files(split)]
    return [rows * size / max(sum(sizes), 1) for size in sizes]


def _personal_names(names: Sequence[str], columns: Collection[str], have_few_rows: bool) -> list[str]:
    """Of the names at one depth of the folders, those that may each identify one person."""
    words = {name: words_of(_stem(name)) for name in names}
    in_all = set.intersection(*map(set, words.values()))
    numbers = {int(word) for each in words.values() for word in each if word.isdecimal() and word not in in_all}
    large = [number for number in numbers if number > _SMALL_NUMBER]
    are_serial = not large or max(large) - min(large) < _SPARSEST_SERIAL * len(numbers)

    def is_distinctive(word: str) -> bool:
        if word.isdecimal():
            return word not in in_all and not are_serial and int(word) > _SMALL_NUMBER
        # A file may be named for the column that it holds.
        return not (word in in_all or word in columns or _USUAL_WORDS.fullmatch(word))

    distinctive = {name: tuple(filter(is_distinctive, each)) for name, each in words.items()}
    candidates = [name for name in names if distinctive[name]]
    if len({distinctive[name] for name in candidates}) < 2:
        return []
    # The words that they all have say what they are, as a column's name does: patient_48213.
    common = "_".join(word for word in words[candidates[0]] if word in in_all and not _USUAL_WORDS.fullmatch(word))
    stems = [" ".join(distinctive[name]) for name in candidates]
    is_personal = looks_personal(common, list(map(_stem, candidates))) or looks_personal("", stems)
    return candidates if have_few_rows or is_personal or _are_full_names(candidates) else []


def _refuse_columns_of_people(profile: DatasetProfile, paths: Collection[str]) -> None:
    """Each .npy file gives its name to a column, and a twin must have the real columns."""
    stems = sorted({_stem(path.rpartition("/")[2]) for path in paths}.intersection(profile.spec))
    if len(stems) > 1 and (looks_personal("", stems) or _are_full_names(stems)):
        raise ArgumentError(
            f"The files are read as the columns {some(stems)}, which look like the names of people, and a contract "
            "stores the name of every column. Stack the arrays in one file, or number them as parts: x_0.npy, x_1.npy."
        )


def _refuse_files_of_people(templates: Collection[str]) -> None:
    """A check finds a folder's annotation files by their names, so those cannot have stand-ins."""
    stems = sorted({_stem(each.rpartition("/")[2]) for each in templates if "{" not in each})
    if len(stems) > 1 and (looks_personal("", stems) or _are_full_names(stems)):
        raise ArgumentError(
            f"The files {some(stems)} seem to be named for people, and a contract stores the name of every annotation "
            "file. Join them into one, or leave them out with keep=['!PATTERN']."
        )


def _are_full_names(names: Sequence[str]) -> bool:
    return sum(bool(_FULL_NAME.search(name)) for name in names) >= max(_MANY_FULL_NAMES, 0.9 * len(names))


def _renaming(names: Sequence[str], columns: Collection[str], least: int) -> dict[str, str]:
    """The stand-in of each name. It keeps the name's suffixes, and any words that name a split or a column."""
    groups: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for stem in map(_stem, names):
        groups[tuple(word for word in words_of(stem) if word in columns or word in SPLIT_NAMES)].add(stem)
    made: dict[str, str] = {}
    for kept, stems in groups.items():
        made |= zip(sorted(stems), stand_ins(sorted(stems), least, kept), strict=True)
    return {name: made[_stem(name)] + _suffixes(name) for name in names}


def _suffixes(name: str) -> str:
    return found[0] if (found := _SUFFIXES.search(name)) else ""


def _stem(name: str) -> str:
    return name.removesuffix(_suffixes(name))


def _files(data: DataFiles, split: str) -> list[str]:
    return [file.relative_to(data.path).as_posix() for file in data.files(split)]


def _class_folders(data: DataFiles, start: Sequence[str]) -> list[str]:
    return [each.name for each in data.path.joinpath(*start).glob("*") if each.is_dir() and not is_hidden(each.name)]
