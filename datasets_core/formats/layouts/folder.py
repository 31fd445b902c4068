"""`DatasetFolder`: one reading of a folder, from its plan to its splits and its layout."""

from __future__ import annotations

from functools import cached_property
from typing import cast

from msgspec.structs import replace

from ...errors import DatasetNotFoundError
from ..codecs.media import sort_of
from .class_lists import ClassList, may_list_classes, read_class_list
from .contents import Contents
from .discovery import discover
from .fields.classes import Classes
from .frames import frame_of
from .joining import Join, Joiner
from .layout import FolderLayout, SharedCodec
from .name_columns import fitted_patterns, refreshed_patterns
from .names import NamePattern
from .plan import Plan, given_plan, parts_of
from .record_files import JsonFile
from .split import FolderSplit
from .survey import Survey


class DatasetFolder:
    """Nothing is read until it is needed.

    Args:
        contents: Its files.
        files: A plan as the user gives it, a recorded layout to read the folder by, or None to find the plan.
        least: The layout holds nothing that fewer samples share.
    """

    def __init__(self, contents: Contents, files: object, least: int) -> None:
        self.contents, self._files, self._least = contents, files, least
        self._recorded = files if isinstance(files, FolderLayout) else None
        self._splits: dict[str, FolderSplit] = {}

    @cached_property
    def joiner(self) -> Joiner:
        if self._recorded:
            parts = {split: each.parts for split, each in self._recorded.parts.items()}
            return Joiner(self.contents, parts, self._recorded.shared)
        plan = discover(self.contents) if self._files is None else given_plan(self._files, self.contents)
        return Joiner(self.contents, parts_of(plan, self.contents, strict=self._files is not None), None)

    @cached_property
    def joins(self) -> dict[str, Join]:
        return self.joiner.joins()

    @property
    def plan(self) -> Plan:
        """Of the files that are in use. A JSON document stands under the name of its first part."""
        plan: Plan = {split: {} for split in self.joins}
        for split, join in self.joins.items():
            for part in join.parts:
                if part.template not in plan[split].values():
                    plan[split][part.name] = part.template
        return plan

    def split(self, name: str) -> FolderSplit:
        if name not in self._splits:
            join, first = self.joins[name], next(iter(self.joins))
            if not join.samples:
                wanted = [join.parts[0].template, *(part.template for part in join.parts if part.lists_samples)]
                raise DatasetNotFoundError(
                    f"The {name} split of {self.contents.root} has no samples. It needs {' and '.join(wanted)}."
                )
            earlier = () if name == first or self._recorded else self.split(first).survey.parts
            survey = Survey(join, self._patterns[name], self._class_lists, self._least, earlier)
            self._splits[name] = FolderSplit(survey, self._recorded.parts[name].omitted if self._recorded else ())
        return self._splits[name]

    @cached_property
    def layout(self) -> FolderLayout:
        splits = {name: self.split(name).layout() for name in self.joins}
        parts = [part for each in splits.values() for part in each.parts]
        shared, omitted = {}, []
        for template in dict.fromkeys(part.template for part in parts if part.link):
            file = self.contents.records(next(iter(self.joiner.assigned[template].values())))
            shared[template] = cast(SharedCodec, file.codec)
            if isinstance(file, JsonFile) and file.codec.frame is not None:
                frame, too_long = frame_of(file, [part for part in parts if part.template == template])
                shared[template] = replace(file.codec, frame=frame)
                omitted += [f"{key!r} in {template}" for key in too_long]
        return FolderLayout(
            splits={split: tuple(templates.values()) for split, templates in self.plan.items()},
            parts=splits,
            shared=shared,
            class_lists=tuple(self.used_class_lists),
            omitted=tuple(omitted),
            strays=len(self.strays),
            options=self.contents.options,
        )

    @cached_property
    def used_class_lists(self) -> list[ClassList]:
        """Those with the names that some column declares."""
        surveys = [self.split(name).survey for name in self.joins] if self._class_lists else []
        fields = [field for survey in surveys for part in survey.parts for field in part.fields]
        declared = [set(field.names) for field in fields if isinstance(field, Classes)]
        declared += [set(slot.classes) for survey in surveys for slot in survey.names.slots]
        return [each for each in self._class_lists if set(each.names) in declared]

    @property
    def strays(self) -> list[str]:
        """The images, clips and arrays that match no template."""
        return list(filter(sort_of, self._unassigned))

    @property
    def unread(self) -> list[str]:
        read = {each.path for each in self.used_class_lists}
        return [path for path in self._unassigned if path not in read]

    @cached_property
    def _class_lists(self) -> list[ClassList]:
        paths = filter(may_list_classes, self._unassigned)
        return list(filter(None, (read_class_list(self.contents, path) for path in paths)))

    @cached_property
    def _unassigned(self) -> list[str]:
        templates = {part.template for join in self.joins.values() for part in join.parts}
        assigned = {path for template in templates for path in self.joiner.assigned[template].values()}
        return [path for path in self.contents.files if path not in assigned]

    @cached_property
    def _patterns(self) -> dict[str, NamePattern]:
        names = {split: [str(sample.key) for sample in join.samples] for split, join in self.joins.items()}
        if self._recorded:
            return refreshed_patterns({split: each.names for split, each in self._recorded.parts.items()}, names)
        return fitted_patterns(names, {split: join.parts for split, join in self.joins.items()}, self._least)
