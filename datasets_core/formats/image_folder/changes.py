"""How one split of an image folder differs from its recorded layout."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from ..layout import changed_names
from ..listing import listed
from .layout import ImageFolderLayout
from .survey import folder_stand_in, sorts_among_some, stand_ins
from .tree import Tree


def changes(root: Path, tree: Tree, split: str, recorded: ImageFolderLayout) -> Iterator[str]:
    start, owner = tree.folder.relative_to(root).parts, f"The {split} split"
    if start != recorded.splits[split]:
        yield f"{owner} lies in {'/'.join(start) or '.'!r}, but the contract has {recorded.folder_of(split) or '.'!r}."
    yield from changed_names(owner, "class folders", recorded.classes[split], tree.classes)

    # MindSpore takes every file in a class folder for an image. Files beside the class folders harm nobody.
    inside = [path for path in tree.strays if "/" in path]
    known = set(recorded.strays)
    if new := [path for path in inside if {recorded.folder_of(split, each) for each in stand_ins([path])} - known]:
        yield f"{owner} has files in its class folders that are no images, and are new: {listed(new)}."

    yield from _changed_subfolders(tree, split, recorded)

    sorts = {(each.suffix, each.format, each.mode) for each in recorded.encodings}
    for (suffix, format, mode), numbers in sorts_among_some(tree).items():
        if (suffix, format, mode) not in sorts:
            names = listed([tree.pictures[number] for number in numbers])
            yield f"{owner} has {format} images of the mode {mode} in {suffix} files, which are new: {names}."


def _changed_subfolders(tree: Tree, split: str, recorded: ImageFolderLayout) -> Iterator[str]:
    """MindSpore raises at a folder in a class folder, and a pattern such as `*/images/*` misses images elsewhere."""
    start = len(recorded.splits[split])
    known = {"/".join(path.split("/")[start : start + 2]) for path in recorded.subfolders(split)}
    classes = set(recorded.classes[split])
    unknown = [path for path in tree.subfolders if path not in known and path.partition("/")[0] in classes]
    if new := [path for path in unknown if folder_stand_in(path) not in known]:
        yield f"The {split} split has folders in its class folders that are new: {listed(new)}."
    flat = {recorded.class_of(each, split) for each in recorded.encodings_of(split) if not each.subfolder}
    if None not in flat:
        nested = set(recorded.filled_classes(split)) - flat
        if moved := [path for path in tree.pictures if path.rpartition("/")[0] in nested]:
            yield f"The {split} split has images outside their classes' usual subfolders: {listed(moved)}."
