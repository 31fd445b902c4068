"""`DatasetFolder`: one reading of a folder, from its plan to the rows and the layout of each split."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace

from ...errors import DatasetNotFoundError
from ...forms.nested.guide import current_guide
from ...pipeline.pipeline import Pipeline
from ...randomness.permutation import permute
from ..codecs.media import sort_of
from ..format import Inspected
from .class_finding import lookup_entries
from .class_lists import ClassList, may_list_classes, read_class_list
from .contents import Contents
from .discovery import discover
from .fields.classes import Classes
from .joining import Join, Joiner
from .layout import ABSENT, FolderLayout, Part, SplitLayout
from .name_columns import fitted_patterns, refreshed_patterns, with_label_named
from .plan import Plan, given_plan, parts_of
from .quirks import counted_quirks
from .record_files import JsonFile
from .rows import columns_of, source_of
from .survey import Survey

#: The samples of a split that a recording or a check reads: where they are images or clips, and otherwise.
MOST_DECODED, MOST_READ = 2000, 20_000
#: So many samples of each trait are among them, and together at most a quarter.
_OF_EACH_TRAIT = 2
#: A document's list that is about no sample is stored, without its text, up to this length.
_LONGEST_STORED, _MOST_KEYS, _DEEPEST = 100, 32, 3


class DatasetFolder:
    """`files` is a plan as the user gives it, a recorded layout to read the folder by, or None to find the plan."""

    def __init__(self, contents: Contents, files: object) -> None:
        self.contents, self._files = contents, files
        self.recorded = files if isinstance(files, FolderLayout) else None
        self._surveys: dict[str, Survey] = {}

    @cached_property
    def plan(self) -> Plan:
        """Of the files that are in use. A JSON document stands under the name of its first part."""
        named = {
            split: {part.template: part.name for part in reversed(join.parts)} for split, join in self.joins.items()
        }
        return {split: {name: template for template, name in reversed(each.items())} for split, each in named.items()}

    @cached_property
    def joiner(self) -> Joiner:
        if self.recorded:
            parts = {split: each.parts for split, each in self.recorded.parts.items()}
            return Joiner(self.contents, parts, self.recorded.shared)
        plan = discover(self.contents) if self._files is None else given_plan(self._files, self.contents)
        return Joiner(self.contents, parts_of(plan, self.contents, strict=self._files is not None), None)

    @cached_property
    def joins(self) -> dict[str, Join]:
        return self.joiner.joins()

    @cached_property
    def class_lists(self) -> list[ClassList]:
        """All that the folder has, used or not."""
        paths = [path for path in self._unassigned if may_list_classes(path)]
        return list(filter(None, (read_class_list(self.contents, path) for path in paths)))

    def survey(self, split: str) -> Survey:
        if split not in self._surveys:
            join, first = self.joins[split], next(iter(self.joins))
            if not join.samples:
                wanted = " and ".join(
                    part.template for part in join.parts if part.lists_samples or part is join.parts[0]
                )
                raise DatasetNotFoundError(
                    f"The {split} split of {self.contents.root} has no samples. It needs {wanted}."
                )
            like = None if split == first or self.recorded else self.survey(first)
            survey = self._surveys[split] = Survey(join, self._patterns[split], self.class_lists, _least(), like)
            if not self.recorded:
                survey.names = with_label_named(survey, like)
        return self._surveys[split]

    def rows(self, split: str) -> Pipeline:
        survey = self.survey(split)
        return Pipeline(
            source_of(survey, survey.join.samples, columns_of(survey, survey.join.samples, self.omitted(split)))
        )

    def inspected(self, split: str) -> Inspected:
        survey = self.survey(split)
        samples = [survey.join.samples[number] for number in self._inspected_numbers(survey)]

        def file_of(column: str | None, row: int | None) -> str:
            own = (each for each in survey.parts if column and f"{column}.".startswith(f"{each.name}."))
            merged = (each for each in survey.parts if each.merged and column and column not in survey.names.columns)
            part = next(own, None) or next(merged, survey.parts[0])
            if row is None:
                return part.template
            path = survey.join.file_of(part, samples[row]) or samples[row].path
            return f"{samples[row].path} in {path}" if part.link else path

        rows = Pipeline(source_of(survey, samples, columns_of(survey, samples, self.omitted(split))))
        return Inspected(rows, len(survey.join.samples), file_of)

    def omitted(self, split: str) -> Sequence[tuple[str, ...]]:
        return self.recorded.parts[split].omitted if self.recorded else ()

    @cached_property
    def layout(self) -> FolderLayout:
        splits, shared, omitted = {}, {}, []
        for split, join in self.joins.items():
            survey = self.survey(split)
            parts = tuple(replace(part, quirks=counted_quirks(survey, part)) for part in survey.parts)
            columns = columns_of(
                survey, [join.samples[at] for at in self._inspected_numbers(survey)], self.omitted(split)
            )
            splits[split] = SplitLayout(len(join.samples), survey.names, parts, columns.row, columns.omitted)
        every = [part for each in splits.values() for part in each.parts]
        for template in dict.fromkeys(part.template for part in every if part.link):
            file = self.contents.records(next(iter(self.joiner.assigned[template].values())))
            shared[template] = file.codec
            if isinstance(file, JsonFile) and file.codec.frame is not None:
                own = [part for part in every if part.template == template]
                frame = _frame(file, own, lambda key, template=template: omitted.append(f"{template}: {key}"))  # type: ignore[misc]
                shared[template] = replace(file.codec, frame=frame)
        return FolderLayout(
            splits={
                split: tuple(dict.fromkeys(part.template for part in each.parts)) for split, each in splits.items()
            },
            parts=splits,
            shared=shared,  # type: ignore[arg-type]
            class_lists=tuple(self.used_class_lists),
            omitted=tuple(omitted),
            strays=len(self.strays),
            options=self.contents.options,
        )

    @cached_property
    def used_class_lists(self) -> list[ClassList]:
        """Those with the names that some column declares."""
        parts = [part for split in self.joins for part in self.survey(split).parts]
        used = {field.names for part in parts for field in part.fields if isinstance(field, Classes)}
        used |= {slot.classes for split in self.joins for slot in self.survey(split).names.slots}
        return [each for each in self.class_lists if any(set(each.names) == set(names) for names in used)]

    @property
    def strays(self) -> list[str]:
        return list(filter(sort_of, self._unassigned))

    @property
    def unread(self) -> list[str]:
        read = {each.path for each in self.used_class_lists}
        return [path for path in self._unassigned if path not in read]

    @cached_property
    def _unassigned(self) -> list[str]:
        templates = {part.template for join in self.joins.values() for part in join.parts}
        assigned = {path for template in templates for path in self.joiner.assigned[template].values()}
        return [path for path in self.contents.files if path not in assigned]

    @cached_property
    def _patterns(self) -> dict[str, Any]:
        names = {split: [str(sample.key) for sample in join.samples] for split, join in self.joins.items()}
        if self.recorded:
            return refreshed_patterns({split: each.names for split, each in self.recorded.parts.items()}, names)
        return fitted_patterns(names, {split: join.parts for split, join in self.joins.items()}, _least())

    def _inspected_numbers(self, survey: Survey) -> list[int]:
        """A fair draw, and some samples of each trait. One that lacks a part which nearly all have is left out."""
        needed = [part for part in survey.parts if not (part.optional or part.many or part.bare)]
        lacking = {number for part in needed for number in survey.traits.get((part.name, ABSENT), ())}
        whole = [number for number in range(len(survey.join.samples)) if number not in lacking]
        if not whole:
            lost = " and ".join(part.template for part in needed if (part.name, ABSENT) in survey.traits)
            raise DatasetNotFoundError(f"No sample in {self.contents.root} is whole: they lack {lost}. Restore those.")
        most = MOST_DECODED if any(part.media for part in survey.parts) else MOST_READ
        if len(whole) <= most:
            return whole
        fair = [whole[place] for place in permute(np.arange(most), len(whole), 0).tolist()]
        drawn = set(fair)
        rare = [each for each in sorted(survey.traits.values(), key=len) if drawn.isdisjoint(each)]
        added = list(
            {number for each in rare[: most // 4 // _OF_EACH_TRAIT] for number in each[:_OF_EACH_TRAIT]} - lacking
        )
        return sorted(added + fair[len(added) :])


def _least() -> int:
    guide = current_guide()
    return guide.min_rows if guide else 1


def _frame(file: JsonFile, parts: Sequence[Part], note_omitted: Callable[[str], None]) -> dict[str, Any]:
    """What a document holds beside the records of `parts`: its classes, and the rest without any text."""
    written = {part.link.section for part in parts if part.link}
    lookups = {field.section for part in parts for field in part.fields if isinstance(field, Classes)}
    frame: dict[str, Any] = {}
    for number, key in enumerate(file.document.root.keys or ()):
        if key in lookups:
            frame[key] = lookup_entries(file.sections[key])
        elif key in written or len(file.sections.get(key, ())) > _LONGEST_STORED:
            frame[key] = []
            if key not in written:
                note_omitted(key)
        else:
            frame[key] = _blanked(file.document.value(file.document.root, number), in_list=False)
    return frame


def _blanked(value: Any, in_list: bool, depth: int = 0) -> Any:
    """The items of a list may be records, so of their numbers only the ids stay."""
    if isinstance(value, dict):
        keys = list(filter(str.isidentifier, value)) if len(value) <= _MOST_KEYS and depth < _DEEPEST else []
        return {key: _blanked(value[key], in_list and key != "id", depth + 1) for key in keys}
    if isinstance(value, list):
        return [_blanked(item, True, depth + 1) for item in value[: _LONGEST_STORED * (depth < _DEEPEST)]]
    return type(value)() if isinstance(value, str) or (in_list and value is not None) else value
