"""Refusing a folder of images whose subfolders are not classes."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from pathlib import Path

from ...errors import ArgumentError
from ..codecs.image import suffix_of
from ..listing import listed
from ..splits import split_named_in
from .inventory import Folder, inventory
from .tree import names_masks, says_images, split_folders

#: Images beside the class folders are previews, unless they are this many and a tenth of those seen in folders.
_FEWEST_LOOSE = 10
#: Images that Pillow decodes only with a plugin, or in a later release than the oldest that we allow.
_OTHER_PICTURES = {".heic", ".heif", ".avif", ".jxl", ".exr", ".dcm", ".nii", ".dng", ".cr2", ".nef"}


def refuse_unless_understood(root: Path, left_out: Collection[Path] = ()) -> None:
    """Raise `ArgumentError`, with what was seen, unless `root` holds just class folders or images without labels."""
    folders, splits = inventory(root, left_out), list(split_folders(root, left_out).values())
    starts = ["" if each == root else f"{each.name}/" for each in splits]
    if seen := next(chain(_folders_of_no_class(folders, starts), _pictures_without_a_decoder(folders)), None):
        raise ArgumentError(
            f"{root} is not understood: {seen}. Pass a folder that holds nothing else, or say which files make a "
            "sample, as in files={'image': 'img/{stem}.jpg', 'mask': 'gt/{stem}.png'}. If its folders really are the "
            "classes, pass format='image_folder'."
        )


def _folders_of_no_class(folders: Sequence[Folder], starts: Sequence[str]) -> Iterator[str]:
    """What the names and the nesting of the folders say. `starts` holds the path of each split."""
    pictures_below = {
        folder.path: sum(len(each.pictures) for each in folders if each.path.startswith(folder.path))
        for folder in folders
    }
    filled = {
        folder.path: [name for name in folder.folders if pictures_below.get(f"{folder.path}{name}/")]
        for folder in folders
    }
    for folder in folders:
        inside = filled[folder.path]
        is_split, is_class = folder.path in starts, folder.path not in starts and folder.parent in starts
        if any(map(says_images, inside)) and len(inside) > 1 and (is_split or any(map(names_masks, inside))):
            yield f"{folder} holds {listed(inside)}, which are not the names of classes"
        if is_class and len(inside) > 1 and not folder.pictures:
            is_alone = len(filled[folder.parent]) == 1
            if is_alone or split_named_in(folder.name):
                yield f"{folder} would be one class, but holds the folders {listed(inside)}"
        loose = len(folder.pictures)
        if inside and (is_split or not folder.path) and loose >= max(_FEWEST_LOOSE, pictures_below[folder.path] / 10):
            yield (
                f"{folder} holds {loose:,} images beside the folders {listed(inside)}, and they would be left out. "
                "files={'image': '{folder?}/{stem}.png'} reads those of every depth"
            )


def _pictures_without_a_decoder(folders: Sequence[Folder]) -> Iterator[str]:
    for folder in folders:
        if names := [name for name in folder.others if suffix_of(name).lower() in _OTHER_PICTURES]:
            yield f"{folder} holds images that Pillow cannot decode, and they would be left out: {listed(names)}"
