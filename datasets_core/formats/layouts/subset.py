"""A subset of a real folder: the files of some samples, and the files of many cut to the records of those."""

from __future__ import annotations

import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np

from ...pipeline.arrays import ArrayDataset
from ...pipeline.pipeline import Pipeline
from ..relocation import relocate
from ..subsets import Choice
from .folder import DatasetFolder
from .joining import Place, Sample
from .rows import FolderSource, columns_of
from .survey import Survey

#: A subset of more samples than this is chosen from so many, or from four times its size, and some of each trait.
_CANDIDATES = 20_000


def write_subset(real: DatasetFolder, choice: Choice, size: int, folder: Path) -> None:
    """It has every class and quirk of the real folder, as far as `size` allows. Each part keeps one of its orphans."""
    root, files = real.contents.root, {each.path for each in real.used_class_lists}
    records: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for split, join in real.joins.items():
        survey, first = real.survey(split), join.parts[0]
        samples = [join.samples[number] for number in _chosen(survey, choice, size, real, split)]
        unlisted = [
            Sample(key, str(path))
            for path in join.orphans.get(first.name, ())[:1]
            if (key := first.paths.match(str(path)))
        ]
        for part in join.parts:
            orphans = join.orphans.get(part.name, ())[:1]
            if part.link is None:
                files.update(
                    filter(None, (join.file_of(part, each) for each in (*samples, *unlisted))), map(str, orphans)
                )
                continue
            if not part.paths.has_folder:
                for path in real.joiner.assigned[part.template].values():
                    records[path].setdefault(part.link.section, set())
            places = [each for sample in samples for each in join.places[part.name].get(sample.path, ())]
            for path, number in (*places, *(each for each in orphans if isinstance(each, Place))):
                records[path][part.link.section].add(number)
    for path in (*files, *records):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
    # Copies and not links, so that a loader that writes to one cannot harm the real file.
    for path in files:
        shutil.copyfile(root / path, folder / path)
    for path, sections in records.items():
        real.contents.records(path).write_part({name: sorted(each) for name, each in sections.items()}, folder / path)
    relocate(folder, root, folder)


def _chosen(survey: Survey, choice: Choice, size: int, real: DatasetFolder, split: str) -> list[int]:
    samples, groups = survey.join.samples, sorted(survey.traits.values(), key=len)
    step = 1 if choice.ordered else len(samples) // max(_CANDIDATES, 4 * size) + 1
    members = np.array([group[choice.seed % len(group)] for group in groups], np.int64)
    candidates = np.union1d(np.arange(choice.seed % step, len(samples), step), members)
    columns = columns_of(survey, [samples[number] for number in candidates], real.omitted(split))
    single = {name: column for name, column in columns.spec.items() if not column.shape}
    block = {name: columns.block[name] for name in single}
    rows = Pipeline(FolderSource(real.contents.root, {}, single, block)) if single else ArrayDataset({"n": candidates})
    numbers = choice.numbers(rows, size, [np.flatnonzero(np.isin(candidates, group)) for group in groups])
    chosen: list[int] = candidates[numbers].tolist()
    return chosen
