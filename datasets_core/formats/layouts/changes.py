"""How the files of a folder differ from its recorded layout. Every sample is looked at, and no image is decoded."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from ..listing import listed
from .fields.classes import Classes
from .folder import DatasetFolder
from .layout import FolderLayout, Part
from .quirks import faults
from .survey import Survey


def changes(folder: DatasetFolder, recorded: FolderLayout) -> Iterator[str]:
    assigned, present = folder.joiner.assigned, set(folder.contents.files)
    lost = [template for template in recorded.shared if not assigned[template]]
    lost += [each.path for each in recorded.class_lists if each.path not in present]
    if lost:
        yield f"The folder lacks these files: {listed(lost)}."
    for template, codec in recorded.shared.items():
        for path in list(assigned[template].values())[:1]:
            now = folder.contents.records(path, codec).codec.invariants()
            for habit, before in codec.invariants().items():
                if now.get(habit, before) != before:
                    yield f"In {path}, {habit} is {now[habit]!r}, but the contract has {before!r}."
    if len(folder.strays) > recorded.strays:
        yield f"The folder has files that belong to no split, and are new: {listed(folder.strays)}."
    for split, layout in recorded.parts.items():
        if folder.joins[split].samples:
            found = folder.split(split)
            yield from faults(found.survey, found.traits, split, layout.samples, skipped=lost)
            for recorded_part, part in zip(layout.parts, found.survey.parts, strict=True):
                yield from _new_encodings(found.survey, part, recorded)
                yield from _changed_ids(recorded_part, part)


def _new_encodings(survey: Survey, part: Part, recorded: FolderLayout) -> Iterator[str]:
    """A rare one may have been among the headers of another split."""
    alike = [each.media for split in recorded.parts.values() for each in split.parts if each.name == part.name]
    known = {str(encoding) for media in alike if media for encoding in media.encodings}
    new = defaultdict(list)
    for path in survey.some_files(part).values() if part.media else ():
        if (header := survey.header(path)) and str(header.encoding) not in known:
            new[header.encoding].append(path)
    yield from (f"Some files are {encoding}, which is new: {listed(paths)}." for encoding, paths in new.items())


def _changed_ids(recorded: Part, found: Part) -> Iterator[str]:
    """Other names show in the rows. Other ids for the same names do not."""
    for before, now in zip(recorded.fields, found.fields, strict=True):
        if isinstance(before, Classes) and isinstance(now, Classes) and len(before.names) == len(now.names):
            pairs = zip(now.names, before.ids or (), now.ids or (), strict=False)
            if moved := [f"{name!r} has {new!r} and not {old!r}" for name, old, new in pairs if old != new]:
                yield f"In {found.template}, classes have other ids than in the contract: {listed(moved)}."
