"""A subset of a real folder: the files of some samples, and the files of many cut to the records of those."""

from __future__ import annotations

import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ...pipeline.arrays import ArrayDataset
from ...pipeline.pipeline import Pipeline
from ..relocation import relocate
from ..subsets import Choice
from .folder import DatasetFolder
from .joining import Join, Place, Sample
from .layout import Part
from .source import FolderSource
from .split import FolderSplit
from .templates import Key

#: A subset is chosen from so many samples, or from four times its size, and from one of each trait.
_CANDIDATES = 20_000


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
    for path in files:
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
    groups = sorted(split.traits.values(), key=len)
    step = 1 if choice.ordered or choice.group else len(split.samples) // max(_CANDIDATES, 4 * size) + 1
    members = np.array([group[choice.seed % len(group)] for group in groups], np.int64)
    candidates = np.union1d(np.arange(choice.seed % step, len(split.samples), step), members)
    columns = split.columns([split.samples[number] for number in candidates])
    rows: Pipeline = ArrayDataset({"number": candidates})
    if single := {name: column for name, column in columns.spec.items() if not column.shape}:
        rows = Pipeline(FolderSource(Path(), {}, single, {name: columns.block[name] for name in single}))
    numbers = choice.numbers(rows, size, [np.flatnonzero(np.isin(candidates, group)) for group in groups])
    return [split.samples[number] for number in candidates[numbers]]
