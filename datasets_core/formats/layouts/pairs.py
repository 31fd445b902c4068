"""Finding images that belong together, such as an image and its mask, and so are not rows of their own.

Names only make two sets of images suspect, since class folders may each count from 0.jpg. What decides is a name
that says "mask", or a look at a few of the pairs.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import DamagedFileError
from ...schema.blocks import Array
from ..codecs import image as pictures
from ..codecs.audio import is_audio
from ..foreign import size_of
from ..image_folder.inventory import Folder, stem_of
from ..image_folder.tree import names_masks, words_of
from ..splits import plain_spelling, split_named_in

_WORDS_FOR_INPUTS = {"image", "images", "img", "imgs", "jpegimages", "input", "inputs", "rgb"}
# As in 0001x2.png, a scale may follow a number without a break.
WORD_BREAK = re.compile(r"[-_. /]+|(?<=\d)(?=x\d(?:\.|$))")
#: A folder with no more images may be one sample, such as case17/ with image.png and mask.png.
_MOST_IN_A_CASE = 8
#: A word is a tag, as "mask" is in 17_mask.png, if one name in so many has it.
_NAMES_PER_TAG = 10
#: Of a larger folder, only the first names are matched. They are sorted, so partners are among the first too.
_MOST_NAMES = 500
#: More folders side by side than this, whose files are all named alike, are classes.
_MOST_PARALLEL = 6
_MOST_SERIES, _MOST_LOOKS = 64, 12
#: If 7 of 8 images are likest their own partner, chance would do that once in 300,000 times.
_PAIRS_LOOKED_AT, _PAIRS_ALIKE = 8, 7
_THUMBNAIL_SIDE, _SIDE_LOOKED_AT = 16, 128
#: A mask has few values, or nearly all its pixels are plain. A photograph has many, and this share is plain at most.
_FEW_VALUES, _PLAIN, _DETAILED = 16, 0.9, 0.6
#: JPEG moves a mask's two values by less than this share of the way between them.
_RINGING = 0.1


class Pair(NamedTuple):
    """The paths of a sample and of what belongs to it: its mask, or a smaller copy."""

    sample: str
    partner: str


class _Series(NamedTuple):
    """Images whose paths differ only in a key, as masks/17_gt.png and masks/18_gt.png do."""

    folder: str
    tags: tuple[str, ...]
    suffix: str
    #: Whether each key is a folder of its own, inside `folder`.
    in_cases: bool

    @property
    def form(self) -> tuple[object, ...]:
        """What it shares with a series that differs only in the name of its own folder."""
        return self.folder.rstrip("/").rpartition("/")[0], self.tags, self.suffix, self.in_cases

    @property
    def words(self) -> set[str]:
        return set(words_of(" ".join([self.folder, *self.tags])))


class _Look(NamedTuple):
    aspect: float
    pixels: int
    #: Of unit length, about its own mean.
    thumbnail: Array
    distinct_values: int
    #: The share of the pixels that equal the one to their left or, if that is more, that are nearly black or white.
    plainness: float

    @property
    def is_plain(self) -> bool:
        return self.distinct_values <= _FEW_VALUES or self.plainness >= _PLAIN


def paired_pictures(root: Path, folders: Sequence[Folder], has_classes: bool) -> Iterator[Pair]:
    """One pair of each two sets of images that pair up. With `has_classes`, a class may hold edited copies."""
    series, suspects = _series(folders), []
    largest = sorted(series, key=lambda each: -len(series[each]))[:_MOST_SERIES]
    forms = Counter(each.form for each in series)
    for one, other in combinations(sorted(largest), 2):
        keys = sorted(series[one].keys() & series[other].keys())
        is_most = 2 * len(keys) >= min(len(series[one]), len(series[other]))
        if len(keys) > 1 and is_most and _split_in(one.folder) == _split_in(other.folder):
            pairs = [(series[one][key], series[other][key]) for key in keys[:_PAIRS_LOOKED_AT]]
            if _are_named_as_partners(one, other):
                yield Pair(*pairs[0])
            elif _are_named_as_partners(other, one):
                yield Pair(*reversed(pairs[0]))
            elif one.form != other.form or forms[one.form] <= _MOST_PARALLEL:
                suspects.append((one, other, pairs))
    # Class folders whose files share names are suspects too, so those that differ in more than the folder come first.
    suspects.sort(key=lambda each: (each[0].tags, each[0].suffix) == (each[1].tags, each[1].suffix))
    look = cache(partial(_look, root))
    for one, other, pairs in suspects[:_MOST_LOOKS]:
        if len(pairs) < _PAIRS_LOOKED_AT:
            continue
        try:
            first, second = ([look(pair[side]) for pair in pairs] for side in (0, 1))
        except DamagedFileError:  # It is named when its row is read.
            continue
        may_be_copies = has_classes and one.folder == other.folder and not one.in_cases
        if _are_masks_of(first, second):
            yield Pair(*reversed(pairs[0]))
        elif _are_masks_of(second, first):
            yield Pair(*pairs[0])
        elif not may_be_copies and _show_the_same(first, second):
            yield Pair(*pairs[0]) if first[0].pixels >= second[0].pixels else Pair(*reversed(pairs[0]))


def paired_clips(root: Path, folders: Sequence[Folder]) -> Iterator[Pair]:
    """One pair of each two folders whose clips have the same names and, unlike each other, the same sizes."""
    clips = {each.path: set(filter(is_audio, each.others[:_MOST_NAMES])) for each in folders[:_MOST_SERIES]}
    for one, other in combinations(clips, 2):
        names = sorted(clips[one] & clips[other])[:_PAIRS_LOOKED_AT]
        sizes = [tuple(size_of(root / folder / name) for folder in (one, other)) for name in names]
        is_named_so = {"clean", "noisy"} <= set(words_of(f"{one} {other}")) and _split_in(one) == _split_in(other)
        if len(names) > 1 and (is_named_so or (len(set(sizes)) == len(sizes) and all(a == b for a, b in sizes))):
            yield Pair(one + names[0], other + names[0])


def look_like_masks(root: Path, paths: Sequence[str]) -> bool:
    """Whether the first of some images have few values, or are plain nearly everywhere."""
    looks = []
    for path in paths[:_PAIRS_LOOKED_AT]:
        with suppress(DamagedFileError):  # It is named when its row is read.
            looks.append(_look(root, path))
    return all(each.is_plain for each in looks)


def _series(folders: Sequence[Folder]) -> dict[_Series, dict[tuple[str, ...], str]]:
    """The path of each image, by its series and its key."""
    pools: dict[tuple[str, bool], list[tuple[Folder, str]]] = {}
    for folder in folders:
        files = [(folder, name) for name in folder.pictures[:_MOST_NAMES]]
        pools.setdefault((folder.path, False), []).extend(files)
        if folder.path and len(files) <= _MOST_IN_A_CASE:
            pools.setdefault((folder.parent, True), []).extend(files)
    series: dict[_Series, dict[tuple[str, ...], str]] = {}
    for (path, in_cases), files in pools.items():
        words = [WORD_BREAK.split(stem_of(name)) for _, name in files]
        counts = Counter(word for each in words for word in set(each))
        least = max(2, len(files) / _NAMES_PER_TAG)
        common = {word for word, count in counts.items() if count >= least and re.match(r"\d?[^\W\d]", word)}
        for (folder, name), own in zip(files, words, strict=True):
            tags, key = tuple(word for word in own if word in common), [word for word in own if word not in common]
            keys = series.setdefault(_Series(path, tags, pictures.suffix_of(name), in_cases), {})
            keys[(folder.name, *key) if in_cases else tuple(key)] = folder.path + name
    return series


def _split_in(folder: str) -> set[str]:
    return {plain_spelling(split) for name in folder.split("/") if (split := split_named_in(name))}


def _are_named_as_partners(images: _Series, masks: _Series) -> bool:
    """A class may be called `mask` too, so such a folder needs a partner called `images` or the like."""
    if not names_masks(" ".join(masks.words - images.words)):
        return False
    is_own_name_with_a_tag = images.folder == masks.folder and set(images.tags) < set(masks.tags)
    return is_own_name_with_a_tag or not _WORDS_FOR_INPUTS.isdisjoint(images.words - masks.words)


def _look(root: Path, path: str) -> _Look:
    from PIL import Image

    with pictures.opened(f"{root}/{path}") as picture:
        height, width = pictures.size_of(picture)
        picture.draft(None, (_SIDE_LOOKED_AT, _SIDE_LOOKED_AT))
        picture.load()
        values = np.nan_to_num(np.atleast_3d(np.asarray(picture, np.float32)), posinf=0, neginf=0)
    step = max(1, min(values.shape[:2]) // _SIDE_LOOKED_AT)
    grey = values[::step, ::step].mean(axis=2)
    thumbnail = np.array(Image.fromarray(grey).resize((_THUMBNAIL_SIDE,) * 2, Image.Resampling.BOX), float).ravel()
    thumbnail -= thumbnail.mean()
    thumbnail /= np.linalg.norm(thumbnail) or 1
    at_extremes = np.minimum(grey - grey.min(), grey.max() - grey) <= _RINGING * np.ptp(grey)
    plainness = float(max(at_extremes.mean(), (np.diff(grey, prepend=np.nan) == 0).mean()))
    return _Look(width / height, width * height, thumbnail, len(np.unique(grey)), plainness)


def _are_masks_of(masks: Sequence[_Look], images: Sequence[_Look]) -> bool:
    fit = np.allclose([each.aspect for each in masks], [each.aspect for each in images], rtol=0.02)
    are_plain = all(each.is_plain for each in masks)
    show_something = any(each.distinct_values > 1 for each in masks)
    detailed = sum(each.distinct_values > _FEW_VALUES and each.plainness < _DETAILED for each in images)
    return bool(fit) and are_plain and show_something and detailed >= _PAIRS_ALIKE


def _show_the_same(first: Sequence[_Look], second: Sequence[_Look]) -> bool:
    """Whether nearly every image correlates more with its partner than with the partners of the others."""
    one, other = (np.array([each.thumbnail for each in looks]) for looks in (first, second))
    correlations = np.abs(one @ other.T)
    own = correlations.diagonal().copy()
    np.fill_diagonal(correlations, 0)
    return int((own > correlations.max(axis=1)).sum()) >= _PAIRS_ALIKE
