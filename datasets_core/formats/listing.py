"""Looking for a dataset's files under a folder, and saying what is there when they are not."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..errors import DatasetNotFoundError
from .foreign import broken_link
from .splits import is_hidden

_DEEPEST = 4
_MOST_ENTRIES = 20_000
_MOST_LISTED = 12
_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".7z")
#: How alike two names are, by difflib, when one is the other with " (1)" or a second suffix added.
_NEAR = 0.8

#: Given a file's folders below the root: 1 if they name the dataset sought, -1 if another, else 0.
Affinity = Callable[[tuple[str, ...]], int]


class Found(NamedTuple):
    """A file, by its folders below the root and its name."""

    folders: tuple[str, ...]
    name: str

    def __str__(self) -> str:
        return str(Path(*self.folders, self.name))


def no_affinity(folders: tuple[str, ...]) -> int:
    return 0


def walk(root: Path, left_out: Collection[Path] = ()) -> Iterator[Found]:
    """The files under a root, shallow ones first, to a bounded depth and count, so that a home folder is no problem."""
    pending: deque[tuple[str, ...]] = deque([()])
    budget = _MOST_ENTRIES
    while pending and budget > 0:
        folders = pending.popleft()
        try:
            with os.scandir(root.joinpath(*folders)) as scanned:
                # One huge folder, of images say, must not use up the budget of its neighbours.
                limit = _MOST_ENTRIES // 10 if folders else _MOST_ENTRIES // 2
                entries = sorted((entry.name, entry.is_dir()) for entry in islice(scanned, limit))
        except OSError:
            continue
        budget -= len(entries)
        for name, is_folder in entries:
            if is_hidden(name) or (left_out and root.joinpath(*folders, name) in left_out):
                continue
            if not is_folder:
                yield Found(folders, name)
            elif len(folders) < _DEEPEST:
                pending.append((*folders, name))


def all_files(root: Path) -> Iterator[Path]:
    """The files under a root that are not hidden, however many and deep. A link that leads back is not followed."""
    for parent, folders, names in os.walk(root, followlinks=True):
        here = Path(parent)
        folders[:] = sorted(name for name in folders if not is_hidden(name) and not leads_back(here / name))
        yield from (here / name for name in sorted(names) if not is_hidden(name))


def leads_back(folder: Path) -> bool:
    """Whether it is a link to a folder on the way to it, through which files would be counted again."""
    return folder.is_symlink() and any(each.resolve().is_relative_to(folder.resolve()) for each in folder.parents)


def preferred(found: Iterable[Found], affinity: Affinity) -> list[Found]:
    """A folder named for the dataset beats the root's own files, which beat any folder not named for another."""
    possible = [each for each in found if affinity(each.folders) >= 0]
    possible = [each for each in possible if affinity(each.folders) > 0] or possible
    return [each for each in possible if not each.folders] or possible


def not_under(
    root: Path, missing: str, sought: str, files: Sequence[Found], telling: Sequence[Found] = ()
) -> DatasetNotFoundError:
    """The error for a file that is not among `files`. It lists the `telling` ones, or else any."""
    shown = [str(each) for each in telling or files]
    if not root.is_dir():
        there = "That is a file, not a folder." if root.exists() else "That folder does not exist."
    else:
        there = f"It holds: {listed(shown)}." if shown else "It holds no files."
    near = near_misses(missing, {each.name for each in files} - {each.name for each in telling})
    if near:
        paths = [str(each) for each in files if each.name in near]
        fix = f"Near misses: {listed(paths)}. If one is the file, rename it."
    elif has_archive(shown):
        fix = "Extract the archive first."
    else:
        fix = "Pass the folder that holds the files."
    return DatasetNotFoundError(
        f"Found no {missing} under {root}. Sought {sought}, up to {_DEEPEST} folders down. {there} {fix}"
    )


def no_such_file(path: Path, what: str = "file") -> DatasetNotFoundError:
    if link := broken_link(path):
        return DatasetNotFoundError(link)
    beside = sorted(each.name for each in islice(path.parent.glob("*"), _MOST_ENTRIES))
    if near := near_misses(path.name, beside):
        there = f"Near misses in its folder: {listed(near)}."
    else:
        there = f"Its folder holds: {listed(beside)}." if beside else "Its folder is missing or empty."
    return DatasetNotFoundError(f"There is no {what} {path}. {there} Check the path.")


def near_misses(name: str, others: Iterable[str]) -> list[str]:
    """Those of `others` that look like `name`, or like a browser's or a file manager's copy of it."""
    import difflib

    lowered = {other.lower(): other for other in others if other != name}
    stem = name.lower().partition(".")[0]
    copies = sorted(each for each in lowered if stem and stem in each)[:3]
    alike = difflib.get_close_matches(name.lower(), lowered, 3, _NEAR)
    return [lowered[each] for each in dict.fromkeys([*copies, *alike])]


def has_archive(names: Sequence[str]) -> bool:
    """Whether one of the names that `listed` shows is an archive's."""
    return any(name.lower().endswith(_ARCHIVES) for name in names[:_MOST_LISTED])


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_LISTED]) + (", ..." if len(names) > _MOST_LISTED else "")
