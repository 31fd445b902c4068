"""Finding the sets of files that have one file for each sample: the samples' own, and those linked to them by stem."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from ..codecs.image import suffix_of
from ..codecs.media import sort_of
from ..codecs.sample_files import SUFFIXES
from ..image_folder.inventory import stem_of
from ..splits import in_order, plain_spelling, split_named_in
from .pairs import WORD_BREAK, Pair
from .templates import ANY_DEPTH, FOLDER, JOINED_FOLDERS, STEM, Key, any_of, template_of

#: The samples of a split's folder, or under "" of no split's: their template, and their files by key.
Pools = dict[str, tuple[str, dict[Key, str]]]

#: Files are a set if they belong to so many samples, or to a tenth of them.
_ENOUGH = 10
_TAGGED = re.compile(r"(.+)[-_.][^\W\d]\w*", re.DOTALL)


class Candidates(NamedTuple):
    """The files that may be samples."""

    by_pool: dict[str, list[str]]
    #: The words that they have in their paths, and their partners do not.
    own_words: set[str]


def candidates_among(paths: Sequence[str], pairs: Sequence[Pair]) -> Candidates:
    """From the files of the samples' sort, and an example of each way in which those pair up."""
    own, paths = _without_partners(paths, pairs)
    by_split: dict[str, list[str]] = defaultdict(list)
    split_of = _split_folders({path.rpartition("/")[0] for path in paths})
    for path in paths:
        by_split[split_of[path.rpartition("/")[0]]].append(path)
    told = {name: split_named_in(name) or "" for name in by_split}
    names = told if len(set(told.values())) == len(told) else {name: name for name in told}
    return Candidates({names[name]: by_split[name] for name in in_order(by_split)}, own)


def sample_pools(candidates: Candidates) -> Pools:
    """Each with a template that suits the usual depth of its files."""
    pools: Pools = {}
    for name, paths in candidates.by_pool.items():
        pools[name] = filled_pool(_template(paths, candidates.own_words, next(iter(pools.values()), None)), paths)
    return pools


def filled_pool(template: str, paths: Sequence[str]) -> tuple[str, dict[Key, str]]:
    return template, {key: path for path in paths if (key := template_of(template).match(path))}


def usual_depth(paths: Sequence[str]) -> int:
    return Counter(path.count("/") for path in paths).most_common(1)[0][0]


def linked_sets(paths: Sequence[str], pools: Pools) -> Iterator[tuple[str, str, list[str]]]:
    """The pool, the template and the files of each set among `paths` that is named after samples or their folders."""
    by_stem, by_folder = defaultdict(list), defaultdict(list)
    for pool, (_, keys) in pools.items():
        for key in keys:
            by_stem[key.stem].append((pool, key))
        for folder in {key.folder for key in keys} - {""}:
            by_folder[folder.rpartition("/")[2]].append((pool, Key(folder)))
    sets: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for path in paths:
        folder, _, name = path.rpartition("/")
        found = _by_stem(folder, name, by_stem) if sort_of(name) or suffix_of(name).lower() in SUFFIXES else None
        if found := found or _by_folder(folder, name, by_folder):
            sets[found[0], found[1], sort_of(name) or suffix_of(name)].append(path)
    for pool, start, sort in list(sets):
        if ANY_DEPTH in pools[pool][0] and FOLDER in start.split("/")[:-1]:
            # The files of the samples that lie in no folder belong to the same set.
            at_the_top = sets.pop((pool, start.replace(f"{FOLDER}/", "", 1), sort), [])
            sets[pool, start.replace(FOLDER, ANY_DEPTH, 1), sort] = sets.pop((pool, start, sort)) + at_the_top
    for (pool, start, _), files in sorted(sets.items()):
        samples = len(pools[pool][1]) if STEM in start else len({key.folder for key in pools[pool][1]})
        if len(files) >= min(_ENOUGH, max(samples / _ENOUGH, 2), samples):
            yield pool, start + any_of(map(suffix_of, files)), files


def split_in(path: str) -> str | None:
    """The split that the outermost name in a path tells."""
    return next(filter(None, map(split_named_in, path.split("/"))), None)


def words_in(path: str) -> set[str]:
    return set(WORD_BREAK.split(path.lower()))


def _without_partners(paths: Sequence[str], pairs: Sequence[Pair]) -> tuple[set[str], Sequence[str]]:
    """The words that only the samples have in their paths, and the paths of the samples."""
    partners = {words for pair in pairs if (words := frozenset(words_in(pair.partner) - words_in(pair.sample)))}
    pairs = [pair for pair in pairs if not any(words <= words_in(pair.sample) for words in partners)] or pairs
    if not pairs:
        return set(), paths
    suffixes = {suffix_of(path)[1:].lower() for pair in pairs for path in pair}
    own = words_in(pairs[0].sample) - words_in(pairs[0].partner) - suffixes
    own = {word for word in own if not split_named_in(word)}
    # A suffix tells the two apart only where nothing else does.
    others = [words - suffixes or words for words in partners]
    kept = [path for path in paths if own <= (found := words_in(path)) and not any(each <= found for each in others)]
    # A further set may have the samples' names and a tag, as 17_depth.png has.
    stems = set(map(stem_of, kept))
    return own, [path for path in kept if not ((tagged := _TAGGED.fullmatch(stem_of(path))) and tagged[1] in stems)]


def _split_folders(folders: set[str]) -> dict[str, str]:
    """For each folder, the name on its path that tells its split, or "". A class may be called "train" too."""
    inside: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for names in (tuple(folder.split("/")) for folder in folders):
        for depth, name in enumerate(names):
            inside[names[:depth]].add(name)
    are_splits = {start: 2 * sum(map(bool, map(split_named_in, each))) >= len(each) for start, each in inside.items()}

    def split_of(names: tuple[str, ...]) -> str:
        return next((name for at, name in enumerate(names) if are_splits[names[:at]] and split_named_in(name)), "")

    return {folder: split_of(tuple(folder.split("/"))) for folder in folders}


def _template(paths: Sequence[str], own: set[str], first: tuple[str, dict[Key, str]] | None) -> str:
    """That of the paths of the usual depth. `own` words at either end of the names are fixed text."""
    depth = usual_depth(paths)
    paths = [path for path in paths if path.count("/") == depth]
    folders = {tuple(path.split("/")[:-1]) for path in paths}
    places = [each[0] if len(set(each)) == 1 else "" for each in zip(*folders, strict=True)]
    start = list(takewhile(bool, places))
    end = list(takewhile(bool, reversed(places[len(start) :])))[::-1]
    names = [*start, *([FOLDER] if len(folders) > 1 else []), *end]
    if first and len(folders) == 1:
        # A small split may have only one of the classes.
        classes = {key.folder for key in first[1]}
        names = [FOLDER if name in classes else name for name in names] if len(classes & set(names)) == 1 else names
    stems = {stem_of(path.rpartition("/")[2]) for path in paths}
    name = stems.pop() if len(stems) == 1 < len(paths) and FOLDER in names else tagged_stem(sorted(stems), own)
    return "/".join([*names, name + any_of(map(suffix_of, paths))])


def tagged_stem(stems: Sequence[str], own: set[str]) -> str:
    """`{stem}`, between those `own` words that all the stems start or end with."""
    words = "|".join(map(re.escape, own)) or "(?!)"
    tags = re.fullmatch(rf"((?:(?:{words})[-_. ]+)*).+?((?:[-_. ]+(?:{words}))*)", stems[0], re.IGNORECASE | re.DOTALL)
    before, after = tags.groups() if tags else ("", "")
    return before + STEM + after if all(each.startswith(before) and each.endswith(after) for each in stems) else STEM


def _by_stem(folder: str, name: str, samples: Mapping[str, list[tuple[str, Key]]]) -> tuple[str, str] | None:
    """The pool of the sample whose stem is the longest run of words in a name, and the template less its suffix."""
    stem = stem_of(name)
    breaks = [] if stem in samples else [each.span() for each in WORD_BREAK.finditer(stem)]
    starts, ends = [0, *(end for _, end in breaks)], [len(stem), *(start for start, _ in breaks)]
    for start, end in sorted(((a, b) for a in starts for b in ends if a < b), key=lambda each: each[0] - each[1]):
        if found := _likeliest(folder, samples.get(stem[start:end], ()), needs_folder=False):
            return found[0], found[1] + stem[:start] + STEM + stem[end:]
    return None


def _by_folder(folder: str, name: str, samples: Mapping[str, list[tuple[str, Key]]]) -> tuple[str, str] | None:
    for each in reversed(folder.split("/")):
        if found := _likeliest(folder, samples.get(each, ()), needs_folder=True):
            pool, start, own = found
            for field, separator in JOINED_FOLDERS.items():
                if (joined := own.replace("/", separator)) in stem_of(name):
                    return pool, start + stem_of(name).replace(joined, field, 1)
            return pool, start + stem_of(name)
    return None


def _likeliest(folder: str, samples: Sequence[tuple[str, Key]], needs_folder: bool) -> tuple[str, str, str] | None:
    """Of some samples, the one that a file in `folder` belongs to: its pool, that folder's template, and its folder."""
    split, around = plain_spelling(split_in(folder) or ""), f"/{folder}/"

    def fit(sample: tuple[str, Key]) -> tuple[bool, bool, bool]:
        pool, key = sample
        return pool in folder.split("/"), plain_spelling(split_in(pool) or "") == split, f"/{key.folder}/" in around

    if not samples:
        return None
    pool, key = max(samples, key=fit)
    if key.folder and f"/{key.folder}/" in around:
        before, _, after = around.rpartition(f"/{key.folder}/")
        return pool, f"{before}/{FOLDER}/{after}"[1:], key.folder
    return None if needs_folder else (pool, around[1:] if folder else "", "")
