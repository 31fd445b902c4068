"""Copying some of a real folder's pictures, with what lies around them."""

from __future__ import annotations

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ...schema.blocks import Array
from ..codecs.image import suffix_of
from ..disk_names import check_disk_takes
from .survey import folder_stand_in, folders_without_rows, sorts_among_some, stand_ins
from .tree import Tree

#: A larger file that is no picture, such as the archive that the folder came from, is left out.
_MOST_STRAY_BYTES = 1 << 26


def groups_to_cover(tree: Tree) -> list[Array]:
    """The numbers of the pictures of each sort, and of each depth and suffix in each class folder."""
    places: dict[tuple[int, int, str], list[int]] = {}
    for number, path in enumerate(tree.pictures):
        label = tree.labels[number] if tree.labels else 0
        places.setdefault((label, path.count("/"), suffix_of(path)), []).append(number)
    has_one_each = len(places) <= max(len(set(tree.labels)), 1)
    return [np.array(each) for each in (*sorts_among_some(tree).values(), *(() if has_one_each else places.values()))]


def copy_rows(tree: Tree, rows: Array, folder: Path) -> None:
    """Copies and not links, so that a loader that writes to one cannot harm the real file."""
    chosen = [tree.pictures[row] for row in rows.tolist()]
    files = [*chosen, *_strays_for(tree, chosen)]
    folders = [*tree.classes, *{folder_stand_in(path): path for path in folders_without_rows(tree)}.values()]
    folder.mkdir(parents=True, exist_ok=True)
    check_disk_takes([*folders, *files], folder)
    for path in folders:
        (folder / path).mkdir(parents=True, exist_ok=True)
    for path in files:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(tree.folder / path, folder / path)


def _strays_for(tree: Tree, chosen: Sequence[str]) -> Iterator[str]:
    """The files that are named for a chosen picture, and of the rest one for each stray file that a twin has."""
    if not tree.strays:
        return
    wanted = set(map(_without_suffix, chosen))
    unwanted = set(map(_without_suffix, tree.pictures)) - wanted
    stood_for: set[str] = set()
    # Those that are named for a picture that was not chosen come last.
    for path in sorted(tree.strays, key=lambda path: _without_suffix(path) in unwanted):
        kinds, file = stand_ins([path]), tree.folder / path
        is_needed = _without_suffix(path) in wanted or not kinds <= stood_for
        if is_needed and file.is_file() and file.stat().st_size <= _MOST_STRAY_BYTES:
            stood_for |= kinds
            yield path


def _without_suffix(path: str) -> str:
    return path.rpartition(".")[0]
