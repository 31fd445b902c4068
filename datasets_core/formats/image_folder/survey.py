"""From real folders to their layout. Names that may be personal give way to stand-ins."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...host import progress
from ..codecs import image as images
from .layout import Encoding, ImageFolderLayout
from .source import Decoding
from .tree import Tree, says_images

_USUAL_STRAYS = re.compile(r"thumbs\.db|desktop\.ini|\.ds_store|\.git\w+|(licen[cs]e|readme|notice)(\.\w+)?", re.I)
_FOLDERS_OF_TOOLS = {".ipynb_checkpoints", ".git", ".svn", ".thumbnails", "__MACOSX", "__pycache__", "@eaDir"}
#: For the folders below a class folder, whose names may be personal.
_ANY_FOLDER, _ANY_HIDDEN_FOLDER = "pictures", ".hidden"
#: The images of a split whose headers a check or a subset reads, spread evenly over it.
_MOST_HEADERS = 2000
_PICTURES_FOR_A_RANGE = 64

#: An image file's suffix, format and mode.
Sort = tuple[str, str, str]


def survey(root: Path, trees: Mapping[str, Tree], decoding: Decoding, shared_labels: bool) -> ImageFolderLayout:
    """The layout of a folder, for which every image's header is read."""
    starts = {split: tree.folder.relative_to(root).parts for split, tree in trees.items()}
    encodings: list[Encoding] = []
    shapes, deep = set(), []
    empty, strays, stray_folders = [], set(), set()
    for split, tree in trees.items():
        sorts = []
        for name in progress.track(tree.pictures, "Reading headers", "file"):
            sort, shape = header_of(tree, name)
            sorts.append(sort)
            shapes.add(shape)
            if images.is_deep(sort[2]):
                deep.append(f"{tree.folder}/{name}")
        encodings += _encodings(tree, split, sorts)
        used, start = set(tree.labels), "".join(f"{name}/" for name in starts[split])
        empty += [start + name for label, name in enumerate(tree.classes) if label not in used]
        strays |= {start + stray for stray in stand_ins(tree.strays)}
        stray_folders |= {start + folder_stand_in(path) for path in folders_without_rows(tree)}
    dtype: Any = decoding.dtype
    value_range = decoding.value_range
    if deep and decoding.decode and not dtype and not value_range:
        # In 8 bits, such images would lose their values. Only beside images of 8 bits are they scaled.
        types = {images.value_type(each.format, each.mode) for each in encodings}
        if "uint8" in types:
            value_range = _round_range(deep)
        else:
            dtype = next(each for each in ("float32", "int32", "uint16") if each in types)
    return ImageFolderLayout(
        splits=starts,
        classes={split: tuple(tree.classes) for split, tree in trees.items()},
        encodings=tuple(encodings),
        shape=shapes.pop() if len(shapes) == 1 else None,
        decode=decoding.decode,
        dtype=dtype,
        value_range=value_range,
        shared_labels=shared_labels,
        empty=tuple(empty),
        strays=tuple(sorted(strays)),
        stray_folders=tuple(sorted(stray_folders)),
    )


def sorts_among_some(tree: Tree) -> dict[Sort, list[int]]:
    """The numbers of the images of each sort, among a bounded sample that has every suffix."""
    by_suffix = {images.suffix_of(name): number for number, name in enumerate(tree.pictures)}
    spread = range(0, len(tree.pictures), -(-len(tree.pictures) // _MOST_HEADERS))
    found: dict[Sort, list[int]] = {}
    for number in sorted({*spread, *by_suffix.values()}):
        found.setdefault(header_of(tree, tree.pictures[number])[0], []).append(number)
    return found


def header_of(tree: Tree, name: str) -> tuple[Sort, tuple[int, int]]:
    """An image's sort, and its height and width."""
    format, mode, height, width = images.header_of(f"{tree.folder}/{name}")
    return (images.suffix_of(name), format, mode), (height, width)


def stand_ins(strays: Iterable[str]) -> set[str]:
    """Stray files by their usual names. Any other may be named for an image, so only its suffix is kept."""
    found = set()
    for path in strays:
        *folders, name = path.split("/")
        suffix = images.suffix_of(name)
        if not _USUAL_STRAYS.fullmatch(name):
            name = ("._stray" if name.startswith(".") else "stray") + (suffix if suffix[1:].isalnum() else "")
        # Beside class folders, an image is no row. Its stand-in would be taken for a damaged one.
        if not images.is_picture(name):
            found.add("/".join([*folders[:1], name]))
    return found


def folder_stand_in(path: str) -> str:
    """A path that starts with a class folder, with only the usual names after that."""
    class_folder, *below = path.split("/")
    return "/".join([class_folder, *map(_usual_folder, below)])


def folders_without_rows(tree: Tree) -> list[str]:
    with_rows = {"/".join(path.split("/")[:2]) for path in tree.pictures} if tree.subfolders else set()
    return [path for path in tree.subfolders if path not in with_rows]


def _usual_folder(name: str) -> str:
    if name in _FOLDERS_OF_TOOLS or (says_images(name) and name.isalpha()):
        return name
    return _ANY_HIDDEN_FOLDER if name.startswith(".") else _ANY_FOLDER


def _encodings(tree: Tree, split: str, sorts: Sequence[Sort]) -> Iterator[Encoding]:
    """For each class folder, or once for all if they are alike."""
    folders = [path.rpartition("/")[0] for path in tree.pictures]
    subfolders = _subfolders(set(folders))
    by_class: dict[int | None, Counter[tuple[str, Sort]]] = {}
    labels: Sequence[int | None] = tree.labels or [None] * len(folders)
    for (label, folder, sort), files in Counter(zip(labels, folders, sorts, strict=True)).items():
        by_class.setdefault(label, Counter())[subfolders[folder], sort] += files
    # Classes are alike if their images have the same places and suffixes, and the same commonest sort.
    patterns = {
        (frozenset((subfolder, sort[0]) for subfolder, sort in counts), counts.most_common(1)[0][0])
        for counts in by_class.values()
    }
    if len(patterns) == 1:
        by_class = {None: sum(by_class.values(), Counter())}
    for class_number, counts in by_class.items():
        for (subfolder, sort), files in sorted(counts.items()):
            yield Encoding(*sort, files, split, class_number, subfolder or None)


def _subfolders(folders: Collection[str]) -> dict[str, str]:
    """For each folder with images, the path to it from its class folder, as a layout may hold it."""
    below = {folder: folder.partition("/")[2] for folder in folders}
    # A path that every class has, and no other, is the dataset's convention and nobody's name.
    if len(below) > 1 and len(set(below.values())) == 1:
        return below
    return {folder: folder_stand_in(folder).partition("/")[2] for folder in folders}


def _round_range(files: Sequence[str]) -> images.ValueRange:
    """A range of round numbers that covers the values of some of the images."""
    some = files[:: -(-len(files) // _PICTURES_FOR_A_RANGE)]
    extremes = [images.extremes_of(images.decode_grey(file, "float32")) for file in some]
    low, high = images.extremes_of(np.array(extremes))
    if low == high:
        high += max(abs(high), 1)
    exponent = math.floor(math.log10(high - low))
    step = 10.0**exponent
    return round(math.floor(low / step) * step, -exponent), round(math.ceil(high / step) * step, -exponent)
