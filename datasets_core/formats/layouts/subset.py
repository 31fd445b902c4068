"""A subset of a real folder: the files of some samples, and the files of many cut to the records of those."""

from __future__ import annotations

import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from ...engine.corners import Corner, CornerFinder
from ...engine.covering.chooser import lowest
from ...errors import DamagedFileError
from ...host import progress
from ...schema.blocks import Array
from ..codecs.media import Masks
from ..relocation import relocate
from ..subsets import MOST_HEADERS, Choice, extremes, stored
from .fields.classes import CLASS
from .folder import DatasetFolder
from .joining import Join, Place, Sample
from .layout import Part
from .split import FolderSplit
from .templates import Key

#: A subset is chosen from so many samples, or from four times its size, and from one of each trait.
_CANDIDATES = 20_000
#: One mask is decoded for so many headers that are read, but at least so many.
_HEADERS_FOR_A_MASK, _LEAST_MASKS = 10, 500


def write_subset(real: DatasetFolder, choice: Choice, size: int, folder: Path) -> None:
    """It has every class and quirk of the real folder, as far as `size` allows. Each part keeps one of its orphans."""
    root, files = real.contents.root, {each.path for each in real.used_class_lists}
    # By path and section.
    records: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for split, join in real.joins.items():
        samples = _chosen(real.split(split), choice, size)
        for part in join.parts:
            section = part.link.section if part.link else ""
            if part.link and not part.paths.has_folder:
                records[part.template].setdefault(section, set())
            for kept in _belongings(join, part, samples):
                if isinstance(kept, Place):
                    records[kept.path][section].add(kept.number)
                else:
                    files.add(kept)
    for path in (*files, *records):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
    # Copies and not links, so that a loader that writes to one cannot harm the real file.
    for path in progress.track(files, "Copying", "file"):
        shutil.copyfile(root / path, folder / path)
    for path, sections in records.items():
        real.contents.records(path).write_part({name: sorted(each) for name, each in sections.items()}, folder / path)
    relocate(folder, root, folder)


def _belongings(join: Join, part: Part, samples: Sequence[Sample]) -> Iterator[str | Place]:
    """The files or records that a part has for some samples, and its first orphan."""
    yield from join.orphans.get(part.name, ())[:1]
    if part.link:
        yield from (place for sample in samples for place in join.places[part.name].get(sample.path, ()))
        return
    # A sample that no list names still has its own files.
    first = join.parts[0]
    paths = map(str, join.orphans.get(first.name, ())[:1])
    unlisted = [Sample(first.paths.match(path) or Key(), path) for path in paths]
    yield from filter(None, (join.file_of(part, sample) for sample in (*samples, *unlisted)))


def _chosen(split: FolderSplit, choice: Choice, size: int) -> list[Sample]:
    if size >= len(split.samples) or (choice.ordered and not choice.group):
        return split.samples[: len(choice.counted(np.arange(min(size, len(split.samples)))))]
    names = np.array([sample.path for sample in split.samples])
    in_turn = choice.in_turn(names)
    traits = {trait: np.array(numbers) for trait, numbers in split.traits.items()}
    # The columns show the classes, once the candidates have them.
    corners = {_corner(part, trait): traits[part, trait] for part, trait in traits if not trait.startswith(CLASS)}
    corners |= _corners_of_media(split, in_turn[:MOST_HEADERS])
    turns = np.argsort(in_turn)
    holders = [lowest(turns, numbers) for numbers in (*traits.values(), *corners.values())]
    candidates = np.unique(np.concatenate([in_turn[: None if choice.group else max(_CANDIDATES, 4 * size)], *holders]))
    columns = split.columns([split.samples[number] for number in candidates])
    corners = {corner: np.flatnonzero(np.isin(candidates, numbers)) for corner, numbers in corners.items()}
    numbers = choice.among_files(names[candidates], columns.block, columns.spec, size, corners)
    return [split.samples[number] for number in candidates[numbers]]


def _corner(part: str, trait: str) -> Corner:
    return stored(f"a sample of the sort {trait!r} in {part!r}")


def _corners_of_media(split: FolderSplit, numbers: Array) -> dict[Corner, Array]:
    """Among some samples: the extremes of what their headers say, and the classes in their masks."""
    survey, corners = split.survey, dict[Corner, Array]()
    for part in (each for each in survey.parts if each.media):
        paths = {number: survey.join.file_of(part, split.samples[number]) for number in numbers.tolist()}
        tracked = progress.track(paths.items(), "Reading headers", "file")
        headers = {number: header for number, path in tracked if (header := survey.header(path))}
        sound = np.array(list(headers), np.int64)
        measures = next(iter(headers.values())).measures if headers else {}
        block = {
            f"{part.name} {name}": np.array([each.measures.get(name, np.nan) for each in headers.values()])
            for name in measures
        }
        corners |= extremes(sound, block)
        if isinstance(part.media, Masks):
            sound, finder = sound[: max(_LEAST_MASKS, len(sound) // _HEADERS_FOR_A_MASK)], CornerFinder()
            for turn, number in enumerate(progress.track(sound.tolist(), "Reading masks", "file")):
                # A damaged file is named when its row is read.
                mask = np.empty((0, 0), np.uint8)
                with suppress(DamagedFileError):
                    mask = part.media.decode(f"{survey.join.contents.root}/{paths[number]}")
                finder.add({part.name: mask[None]}, {}, np.array([turn], np.uint64))
            for corner, rows in finder.corners().items():
                if corner.sort in ("category", "uniform"):
                    corners[corner._replace(sort="class") if corner.sort == "category" else corner] = sound[rows]
    return corners
