"""Telling splits, classes, images and stray files apart, by their names alone."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...errors import DamagedFileError
from ..codecs.image import is_picture
from ..listing import leads_back
from ..splits import ONLY_SPLIT, SPLIT_NAMES, in_order, is_hidden, split_named_in

#: How far below a folder an image is sought, to tell whether it is a class or a split.
_DEEPEST = 5
_WORDS_FOR_MASKS = {
    *("mask", "masks", "label", "labels", "gt", "groundtruth", "truth", "annotation", "annotations", "ann"),
    *("seg", "segmentation", "segmentations", "segmentationclass", "segmentationobject", "trimap", "trimaps"),
}
_WORDS_FOR_IMAGES = {"images", "imgs", "img", "jpegimages", "pngimages"}


class Tree(NamedTuple):
    """One split. Paths start at its folder, and have "/" between names."""

    folder: Path
    #: Every folder in it, even an empty or hidden one, as MindSpore counts them. Empty if images lie loose.
    classes: list[str]
    pictures: list[str]
    #: For each image, the number of its class.
    labels: list[int]
    strays: list[str]
    #: The folders straight inside class folders, empty and hidden ones too.
    subfolders: list[str]

    @classmethod
    def of(cls, folder: Path, left_out: Collection[Path] = ()) -> Tree:
        folders, files = class_folders(folder, left_out), entries(folder, left_out)[1]
        if not folders:
            others = [name for name in files if not is_picture(name)]
            return cls(folder, [], list(filter(is_picture, files)), [], others, [])
        tree = cls(folder, folders, [], [], files, [])
        for label, name in enumerate(folders):
            tree._add(name, left_out)
            tree.labels.extend([label] * (len(tree.pictures) - len(tree.labels)))
        return tree

    def _add(self, path: str, left_out: Collection[Path]) -> None:
        """Take in what is in and below a folder."""
        folders, files = entries(self.folder / path, left_out)
        for name in files:
            (self.pictures if is_picture(name) else self.strays).append(f"{path}/{name}")
        for name in folders:
            if "/" not in path:
                self.subfolders.append(f"{path}/{name}")
            if not is_hidden(name) and not leads_back(self.folder / path / name):
                self._add(f"{path}/{name}", left_out)


def class_folders(folder: Path, left_out: Collection[Path] = ()) -> list[str]:
    """`Tree.classes`, without listing them."""
    folders = entries(folder)[0]
    return folders if any(holds_pictures(folder / name, left_out) for name in folders if not is_hidden(name)) else []


def label_names(classes: Mapping[str, Sequence[str]], split: str) -> list[str]:
    """The class of each label in a split, given the class folders of all splits, the one for training first.

    Splits that share a class are numbered alike: the first one's folders in their order, and then those that only
    the others have. A later split whose one folder is called `images` or the like has no labels.
    """
    first = next(iter(classes.values()))
    visible = {each: {name for name in names if not is_hidden(name)} for each, names in classes.items()}
    related = [each for each in classes if not visible[each].isdisjoint(first)]
    if split in related:
        return [*first, *sorted({name for each in related for name in classes[each]} - set(first))]
    return [] if len(visible[split]) == 1 and says_images(*visible[split]) else list(classes[split])


def words_of(name: str) -> list[str]:
    return re.findall(r"[a-z]+", name.lower())


def names_masks(name: str) -> bool:
    return not _WORDS_FOR_MASKS.isdisjoint(words_of(name))


def says_images(name: str) -> bool:
    """Whether a folder's name says no more than that it holds images, as `train_images` does and `cat_images` not."""
    words = set(words_of(name)) - {*SPLIT_NAMES, "part", "all"}
    return bool(words) and words <= _WORDS_FOR_IMAGES


def split_folders(root: Path, left_out: Collection[Path] = ()) -> dict[str, Path]:
    """The folder of each split. A class may be called "train" too, but it has company and no folders in it."""
    folders = [name for name in entries(root)[0] if not is_hidden(name) and holds_pictures(root / name, left_out)]
    told = {name: split for name in folders if (split := split_named_in(name))}
    have_classes = any(not any(map(is_picture, entries(root / name, left_out)[1])) for name in told)
    if not told or (len(told) < len(folders) and not (have_classes and 2 * len(told) >= len(folders))):
        return {ONLY_SPLIT: root}
    distinct = len(set(told.values())) == len(told)
    found = {told.get(name, name) if distinct else name: root / name for name in folders}
    return {split: found[split] for split in in_order(found)}


def holds_pictures(folder: Path, left_out: Collection[Path] = (), depth: int = _DEEPEST) -> bool:
    try:
        with os.scandir(folder) as scanned:
            return any(
                depth > 0 and not is_hidden(each.name) and holds_pictures(Path(each), left_out, depth - 1)
                if each.is_dir()
                else is_picture(each.name) and Path(each) not in left_out
                for each in scanned
            )
    except OSError:
        return False


def entries(folder: Path, left_out: Collection[Path] = ()) -> tuple[list[str], list[str]]:
    """The names of the folders and of the files, each in MindSpore's order, which puts capitals first."""
    try:
        with os.scandir(folder) as scanned:
            found = sorted((entry.name, entry.is_dir()) for entry in scanned)
    except OSError as error:
        raise DamagedFileError(f"{folder} cannot be listed: {error.strerror}. Check its permissions.") from error
    if left_out:
        found = [each for each in found if folder / each[0] not in left_out]
    return [name for name, is_folder in found if is_folder], [name for name, is_folder in found if not is_folder]
