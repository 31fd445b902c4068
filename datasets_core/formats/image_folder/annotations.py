"""Finding the files that label pictures: one for each picture, as in YOLO and VOC, or one for all, as in COCO."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..codecs.image import suffix_of
from .inventory import Folder, stem_of

#: The starts of the names of files that are for people, or that a system leaves behind.
NOTES = re.compile(r"licen|readme|notice|attribution|credits|thumbs\.db|desktop\.ini", re.I)
_LAYOUTS = {".txt": ", as in YOLO", ".xml": ", as in VOC"}
_TABLES = {".csv", ".tsv", ".jsonl", ".parquet", ".feather", ".xlsx", ".xls", ".mat"}
_TEXTS = {".csv", ".tsv", ".jsonl", ".json", ".txt", ".xml", ".lst", ".list", ".yaml", ".yml"}
_MOST_FILES_READ, _BYTES_FROM_EACH_END = 12, 1 << 19
_WORD = re.compile(r"""[^\s,;:|"'/\\<>=\[\]{}]+""")
_CELL_BREAK = re.compile(r"[,;\t]")
#: A file is about the pictures if it names so many of them, or half of them.
_ENOUGH_NAMED = 10
#: A column may be a label if each of its values is in this many rows on average.
_ROWS_PER_CLASS = 5


def sidecar_files(folders: Sequence[Folder]) -> Iterator[str]:
    """A sentence for each folder most of whose pictures have a file of the same stem, beside them or elsewhere."""
    stems: dict[tuple[str, str], set[str]] = {}
    for folder in folders:
        for name in folder.others:
            stems.setdefault((folder.path, suffix_of(name).lower()), set()).add(stem_of(name))
    several = {place: each for place, each in stems.items() if len(each) > 1}
    for folder in folders if several else ():
        own = set(map(stem_of, folder.pictures))
        for (path, suffix), others in several.items():
            shared = own & others
            if len(shared) > 1 and 2 * len(shared) >= min(len(own), max(len(others), 2 * _ENOUGH_NAMED)):
                picture = next(name for name in folder.pictures if stem_of(name) in shared)
                yield (
                    f"{len(shared):,} pictures in {folder} each have a file of their own{_LAYOUTS.get(suffix, '')}, "
                    f"such as {path}{stem_of(picture)}{suffix} for {folder.path}{picture}"
                )


def annotation_files(root: Path, folders: Sequence[Folder], classes_in: str | None) -> Iterator[str]:
    """A sentence for each file that seems to hold the labels of many pictures.

    Args:
        root: The dataset's folder.
        folders: Its inventory.
        classes_in: The path of the first split, if its folders may be classes. A table may then just list them.
    """
    files = [f"{folder.path}{name}" for folder in folders for name in folder.others if not NOTES.match(name)]
    texts = [path for path in files if suffix_of(path).lower() in _TEXTS][:_MOST_FILES_READ]
    owners = _owners([each for each in folders if each.path.startswith(classes_in or "")], classes_in) if texts else {}
    enough = max(2, min(_ENOUGH_NAMED, sum(len(folder.pictures) for folder in folders) // 2))
    for path in texts:
        text = _both_ends(root / path)
        named = {stem_of(word) for word in _WORD.findall(text) if word in owners}
        if len(named) < enough:
            continue
        if path.lower().endswith(".json") and '"annotations"' in text and '"file_name"' in text:
            yield f"{path} holds annotations of the pictures, as in COCO"
        elif classes_in is None or _has_other_labels(text, owners):
            yield f"{path} names the pictures, and the folders in which they lie are not its labels"
    if classes_in is None:
        tables = (path for path in files if suffix_of(path).lower() in _TABLES)
        yield from (f"the pictures are in no class folders, and the table {path} lies beside them" for path in tables)


def _owners(folders: Sequence[Folder], classes_in: str | None) -> dict[str, str | None]:
    """For each word by which a file may name a picture, its class folder. None if several classes have the name."""
    owners: dict[str, str | None] = {}
    for folder in folders:
        owner = folder.path.removeprefix(classes_in or "").partition("/")[0]
        for name in folder.pictures:
            word = name.rpartition(" ")[2]
            # Any text has small numbers, so they are no names by themselves.
            is_number = stem_of(word).isdecimal() and str(int(stem_of(word))) == stem_of(word)
            for each in [word] if is_number else [word, stem_of(word)]:
                owners[each] = owner if owners.get(each, owner) == owner else None
    return owners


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


def _has_other_labels(text: str, owners: Mapping[str, str | None]) -> bool:
    """Whether a table has a column like a label, and none that tells the folders apart as their classes would."""
    columns: dict[int, list[tuple[str, str]]] = {}
    for line in text.splitlines():
        if owner := next(filter(None, map(owners.get, _WORD.findall(line))), None):
            for place, cell in enumerate(_CELL_BREAK.split(line) if _CELL_BREAK.search(line) else line.split()):
                columns.setdefault(place, []).append((owner, cell))
    like_labels = False
    for pairs in columns.values():
        folders, values = ({pair[side] for pair in pairs} for side in (0, 1))
        # A header, or a line that was cut where the middle of the file is skipped, may have any value.
        usual = {pair for pair, rows in Counter(pairs).items() if rows > 1}
        if len(usual) == len({owner for owner, _ in usual}) == len({cell for _, cell in usual}) > 1:
            return False
        like_labels |= len(folders) > 1 and 1 < len(values) <= len(pairs) / _ROWS_PER_CLASS
    return like_labels
