"""Copying some of a real folder's images, with what lies around them."""

from __future__ import annotations

import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...engine.corners import Corner
from ...host import progress
from ...schema.blocks import Array
from ..codecs.image import suffix_of
from ..disk_names import check_disk_takes
from ..source import Stamp
from ..subsets import MOST_HEADERS, Choice, extremes, stored
from .survey import Sort, folder_stand_in, folders_without_rows, header_of, stand_ins
from .tree import Tree

#: A larger file that is no image, such as the archive that the folder came from, is left out.
_MOST_STRAY_BYTES = 1 << 26
#: A file's size costs about so much less to learn than its header.
_WEIGHED_FOR_A_HEADER = 10


def chosen_rows(tree: Tree, choice: Choice, size: int) -> Array:
    """The numbers of a covering sample's images. None is decoded, and of a bounded number the header is read."""
    names, labels = np.array(tree.pictures), np.array(tree.labels or [0] * len(tree.pictures), np.int32)
    block = {"label": labels} if tree.labels else {}
    choice = replace(choice, label="label")
    corners = {} if size >= len(names) else _corners(tree, choice.in_turn(names))
    return choice.among_files(names, block, {}, size, corners)


def _corners(tree: Tree, in_turn: Array) -> dict[Corner, Array]:
    """Each sort of image, each depth and suffix in each class folder, and the extremes of size."""
    places: dict[tuple[int, int, str], list[int]] = defaultdict(list)
    for number in in_turn.tolist():
        path = tree.pictures[number]
        places[tree.labels[number] if tree.labels else 0, path.count("/"), suffix_of(path)].append(number)
    # A file that is much smaller or larger than the others is the likeliest to be of another sort.
    weighed = in_turn[: _WEIGHED_FOR_A_HEADER * MOST_HEADERS]
    sizes = [Stamp.of(tree.folder / tree.pictures[number]) for number in weighed.tolist()]
    corners = extremes(weighed, {"bytes of the file": np.array([each.size if each else 0 for each in sizes])})
    firsts = {suffix: numbers[0] for (_, _, suffix), numbers in places.items()}
    opened = np.unique(np.concatenate([in_turn[:MOST_HEADERS], list(firsts.values()), *corners.values()]))
    sorts: dict[Sort, list[int]] = defaultdict(list)
    shapes = []
    for number in progress.track(opened.tolist(), "Reading headers", "file"):
        sort, shape = header_of(tree, tree.pictures[number])
        sorts[sort].append(number)
        shapes.append(shape)
    heights, widths = np.array(shapes).T
    corners |= extremes(opened, {"height": heights, "width": widths, "width over height": widths / heights})
    for (suffix, format, mode), numbers in sorts.items():
        corners[stored(f"a {format} image of mode {mode} with the suffix {suffix}")] = np.array(numbers)
    if len(places) > max(len(set(tree.labels)), 1):
        corners |= {
            stored("a class's image at some depth and with some suffix", at): np.array(places[at]) for at in places
        }
    return corners


def copy_rows(tree: Tree, rows: Array, folder: Path) -> None:
    """Copies and not links, so that a loader that writes to one cannot harm the real file."""
    chosen = [tree.pictures[row] for row in rows.tolist()]
    files = [*chosen, *_strays_for(tree, chosen)]
    folders = [*tree.classes, *{folder_stand_in(path): path for path in folders_without_rows(tree)}.values()]
    folder.mkdir(parents=True, exist_ok=True)
    check_disk_takes([*folders, *files], folder)
    for path in folders:
        (folder / path).mkdir(parents=True, exist_ok=True)
    for path in progress.track(files, "Copying", "file"):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(tree.folder / path, folder / path)


def _strays_for(tree: Tree, chosen: Sequence[str]) -> Iterator[str]:
    """The files that are named for a chosen image, and of the rest one for each stray file that a twin has."""
    if not tree.strays:
        return
    wanted = set(map(_without_suffix, chosen))
    unwanted = set(map(_without_suffix, tree.pictures)) - wanted
    stood_for: set[str] = set()
    # Those that are named for an image that was not chosen come last.
    for path in sorted(tree.strays, key=lambda path: _without_suffix(path) in unwanted):
        kinds, file = stand_ins([path]), tree.folder / path
        is_needed = _without_suffix(path) in wanted or not kinds <= stood_for
        if is_needed and file.is_file() and file.stat().st_size <= _MOST_STRAY_BYTES:
            stood_for |= kinds
            yield path


def _without_suffix(path: str) -> str:
    return path.rpartition(".")[0]
