"""Telling a dataset folder from a plain folder of classes or of tables, by a bounded look at it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..codecs.image import suffix_of
from ..codecs.media import sort_of
from ..codecs.sample_files import SUFFIXES
from ..image_folder.format import FORMAT as IMAGE_FOLDER
from ..image_folder.inventory import NOTES, Folder, inventory, stem_of
from ..image_folder.tree import says_images
from ..splits import split_named_in
from .pairs import Pair, paired_clips, paired_pictures
from .record_files import LISTS, TABLES

#: The sorts of file that can be samples. Of two that are about as many, the first is.
SORTS = ("image", "audio", "array", "text")
#: A sample may have so many files of a later sort beside it.
_MOST_BESIDE = 4
_MOST_FILES_READ, _BYTES_FROM_EACH_END = 12, 1 << 19
_WORD = re.compile(r"""[^\s,;:|"'/\\<>=\[\]{}]+""")
#: A file is about the samples if it names so many of them, or half of them. Fewer arrays or texts are no samples.
_ENOUGH = 10
#: These may hold labels too, though no codec reads them.
_OTHER_TABLES = (".feather", ".xlsx", ".xls", ".mat")


def sort_of_sample(name: str) -> str | None:
    return sort_of(name) or ("text" if name.lower().endswith(".txt") and not NOTES.match(name) else None)


def usual_sort(names: Iterable[str]) -> str | None:
    """The one of `SORTS` that the samples among these files have."""
    counts = Counter(filter(None, map(sort_of_sample, names)))
    return next((sort for sort in SORTS if _MOST_BESIDE * counts[sort] > max(counts.values(), default=0)), None)


def is_dataset_folder(root: Path, left_out: frozenset[Path]) -> bool:
    """Whether it has a file for each sample, and is more than an image folder."""
    folders = inventory(root, left_out)
    names = [name for folder in folders for name in (*folder.pictures, *folder.others) if not NOTES.match(name)]
    has_images = IMAGE_FOLDER.without(left_out).claims(root)
    sort = "image" if has_images else usual_sort(name for name in names if sort_of(name) != "image")
    samples = {each.path: [n for n in (*each.pictures, *each.others) if sort_of_sample(n) == sort] for each in folders}
    count = sum(map(len, samples.values()))
    if sort == "audio":
        return count > 1 and _MOST_BESIDE * count > len(names)
    if sort == "image":
        has_table = any(suffix_of(name).lower() in (*TABLES[:-1], *_OTHER_TABLES) for name in names)
        is_more = has_table and not _has_classes(samples)
    elif sort is None or count < _ENOUGH or _MOST_BESIDE * count <= len(names):
        return False
    else:
        # Arrays in split folders, or texts in one folder, are the parts of a table or a corpus.
        is_more = _has_classes(samples) and count >= _ENOUGH * len({path for path in samples if samples[path]}) / 2
    return is_more or _are_annotated(root, folders, samples) or (sort == "image" and any(pairs_in(root, sort, folders)))


def pairs_in(root: Path, sort: str, folders: Sequence[Folder]) -> Iterator[Pair]:
    if sort == "image":
        yield from paired_pictures(root, folders, _has_classes({each.path: each.pictures for each in folders}))
    elif sort == "audio":
        yield from paired_clips(root, folders)


def _has_classes(samples: dict[str, list[str]]) -> bool:
    """Whether the samples lie below two folders, side by side, that are no splits and are not called "images"."""
    paths = [path.split("/") for path, names in samples.items() if names]
    firsts = {next(name for name in path if not split_named_in(name)) for path in paths} - {""}
    return len(firsts) > 1 and not any(map(says_images, firsts))


def _are_annotated(root: Path, folders: Sequence[Folder], samples: dict[str, list[str]]) -> bool:
    """Whether many samples have a file of their own stem, or one file names many of them."""
    names = {name for each in samples.values() for name in each}
    stems, enough = set(map(stem_of, names)), max(2, min(_ENOUGH, len(names) // 2))
    others = [(each.path, name) for each in folders for name in each.others if name not in names]
    with_a_stem = {name for _, name in others if suffix_of(name).lower() in (*SUFFIXES, ".npy")}
    if len({stem for name in with_a_stem for stem in (stem_of(name), stem_of(stem_of(name)))} & stems) >= enough:
        return True
    # Any text has small numbers, so they are no names by themselves.
    words = {name.rpartition(" ")[2] for name in (*names, *(stem for stem in stems if not _is_a_number(stem)))}
    texts = [path + name for path, name in others if suffix_of(name).lower() in (*TABLES, *LISTS)]
    texts = [path for path in texts if not NOTES.match(path.rpartition("/")[2])][:_MOST_FILES_READ]
    named = (set(map(stem_of, words.intersection(_WORD.findall(_both_ends(root / path))))) for path in texts)
    return any(len(each) >= enough for each in named) or _have_tagged_files(with_a_stem, stems, enough)


def _have_tagged_files(names: set[str], stems: set[str], enough: int) -> bool:
    """As gt_img_7.txt is for img_7.jpg."""
    untagged = {each for name in names for each in (name.partition("_")[2], name.rpartition("_")[0] + ".x")}
    return len({stem for stem in map(stem_of, untagged) if not _is_a_number(stem)} & stems) >= enough


def _is_a_number(stem: str) -> bool:
    return stem.isdecimal() and str(int(stem)) == stem


def _both_ends(file: Path) -> str:
    try:
        if not file.is_file():
            return ""
        with file.open("rb") as stream:
            start = stream.read(_BYTES_FROM_EACH_END)
            stream.seek(max(len(start), file.stat().st_size - _BYTES_FROM_EACH_END))
            return (start + stream.read()).decode(errors="replace")
    except OSError:
        return ""
