"""`Survey`: how one split's files are stored, and which of their fields are derived."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

from msgspec.structs import replace

from ...errors import ArgumentError, DamagedFileError
from ..codecs.image import suffix_of
from ..codecs.lines import Lines
from ..codecs.media import Header, header_of, media_of, sort_of
from ..codecs.sample_files import SUFFIXES, Json, Text, Yolo, codec_of
from ..image_folder.tree import names_masks
from .class_finding import class_fields, presence_field, with_names
from .class_lists import ClassList
from .fields.classes import Classes
from .fields.derived import Facts, has_values
from .fields.finding import derived_fields
from .fields.geometry import Convention
from .joining import Join, Sample
from .layout import SAMPLE_RATE, Part
from .name_columns import LABEL, beside_columns
from .names import NamePattern

T = TypeVar("T")

#: The samples whose records show the derived fields, and those whose files show the encodings and dialects.
_EXAMPLES, _FILES_OPENED = 400, 2000
#: A part is optional if so many samples lack it, and one in so many. Fewer are faults, and tell a model nothing.
_LEAST_ABSENT, _SAMPLES_PER_ABSENT = 10, 50


class Survey:
    """Of a check, `join.parts` are the recorded ones, and only their classes are found anew.

    Args:
        join: The split's samples.
        names: The pattern of their names.
        lists: The folder's lists of classes.
        least: Nothing is stored that fewer samples share.
        earlier: The parts of the first split, whose columns this one is to have.
    """

    def __init__(
        self, join: Join, names: NamePattern, lists: Sequence[ClassList], least: int, earlier: Sequence[Part]
    ) -> None:
        self.join, self.names, self._lists, self._least, self._earlier = join, names, lists, least, earlier
        self._headers: dict[str, Header | None] = {}
        self._columns: set[str] = set()
        self.parts = join.parts
        if not (self.parts[0].media or self.parts[0].codec):
            self.parts = [self._with_codec(part) for part in self.parts]
            for number, part in enumerate(self.parts):
                found = self._with_class_names(self._with_fields(part))
                self.parts[number] = self._with_absences(found, self.parts[:number])
            self.names = beside_columns(names, self.parts, self._columns)
        else:
            self.parts = list(map(self._with_class_names, self.parts))

    def facts(self, sample: Sample) -> Facts:
        own = [part for part in self.parts if not part.link]
        paths = {part.name: path for part in own if (path := self.join.file_of(part, sample))}
        headers = {part.name: self.header(paths.get(part.name)) for part in own if part.media}
        facts = Facts(paths, {name: header.measures for name, header in headers.items() if header}, sample.key.name)
        facts.has_any_depth = self.names.any_depth
        for slot, text in zip(self.names.slots, self.names.parse(str(sample.key)) or (), strict=False):
            if slot.role == "number":
                facts.number = int(text)
            elif text in slot.classes and facts.label is None:
                facts.label = slot.classes.index(text), text
        return facts

    def header(self, path: str | None) -> Header | None:
        """None also for a damaged file, which is named when its row is read."""
        if path is not None and path not in self._headers:
            self._headers[path] = None
            with suppress(DamagedFileError):
                self._headers[path] = header_of(f"{self.join.contents.root}/{path}")
        return self._headers.get(path or "")

    def some_files(self, part: Part) -> dict[int, str]:
        """Files of a part from all over the split, and one with each suffix, by the numbers of their samples."""
        paths = dict(enumerate(self.join.file_of(part, sample) for sample in self.join.samples))
        found = {number: path for number, path in paths.items() if path}
        by_suffix = {suffix_of(path): number for number, path in found.items()}
        return {number: found[number] for number in sorted({*spread(list(found), _FILES_OPENED), *by_suffix.values()})}

    @cached_property
    def lacking(self) -> dict[str, list[int]]:
        """For each part, the numbers of the samples without it. A file of many objects need not name every sample."""
        return {
            part.name: [number for number, each in enumerate(self.join.samples) if not self.join.file_of(part, each)]
            for part in self.parts
            if not (part.link and part.many)
        }

    def _with_codec(self, part: Part) -> Part:
        if part.link:
            return part
        root, paths = self.join.contents.root, list(self.some_files(part).values())
        if sort_of(paths[0]):
            headers = {f"{root}/{path}": header for path in paths if (header := self.header(path))}
            # If all are damaged, reading the first again says how.
            headers = headers or {paths[0]: header_of(f"{root}/{paths[0]}")}
            return replace(part, media=media_of(headers, names_masks(part.name)))
        if suffix_of(paths[0]).lower() not in SUFFIXES:
            raise ArgumentError(f"{root / paths[0]} cannot be read as a part of a sample. Leave it out of files=.")
        # Splits that share a set of files read it alike.
        files = [root / path for path in spread(list(self.join.files[part.name].values()), _FILES_OPENED)]
        are_samples = part.name == self.parts[0].name
        codec = codec_of(files, self.join.contents.options.encoding, self._least, are_samples)
        many = isinstance(codec, Yolo | Lines) or (isinstance(codec, Json) and codec.is_list)
        return replace(part, codec=codec, many=many)

    def _with_fields(self, part: Part) -> Part:
        if part.media or isinstance(part.codec, Text):
            return part
        examples = []
        for sample in spread([each for each in self.join.samples if self.join.file_of(part, each)], _EXAMPLES):
            facts = self.facts(sample)
            examples += [(record, facts) for record in self.join.records(part, sample)]
        ids = [each.link.id for each in self.parts if each.link and each.link.to == part.name]
        ids += [part.link.field] if part.link else []
        fields = derived_fields(examples, ids, _usual_convention(part), self._least, part.holds_placeholders)
        records = [record for record, _ in examples]
        if presence := presence_field(part, records, self.parts):
            fields, records = [*fields, presence], [{}]
        fields += class_fields(self.join, part, records, self._lists)
        bare, keys = bool(records) and not any(map(has_values, records)), {key for each in records for key in each}
        taken = {SAMPLE_RATE, *self.names.columns, *(each.name for each in self.parts if each is not part)} - {LABEL}
        merged = not (bare or part.many or keys & taken or any(each.merged for each in self.parts))
        self._columns |= keys if merged else set()
        return replace(part, fields=tuple(fields), bare=bare, merged=merged)

    def _with_absences(self, part: Part, before: Sequence[Part]) -> Part:
        lacking = self.lacking.get(part.name)
        if not lacking or part.many:
            return part
        if alike := next((each for each in before if not each.many and self.lacking[each.name] == lacking), None):
            return replace(part, absent_with=alike.name)
        was_optional = any(each.optional and each.name == part.name for each in self._earlier)
        are_many = len(lacking) >= max(_LEAST_ABSENT, len(self.join.samples) / _SAMPLES_PER_ABSENT)
        return replace(part, optional=was_optional or are_many)

    def _with_class_names(self, part: Part) -> Part:
        earlier = [field for each in self._earlier for field in each.fields if isinstance(field, Classes)]
        known = {(field.within, field.key): field.names for field in earlier}
        fields = tuple(
            with_names(field, self.join, part, self._lists, known.get((field.within, field.key), field.names))
            if isinstance(field, Classes)
            else field
            for field in part.fields
        )
        return replace(part, fields=fields)


def spread(items: Sequence[T], most: int) -> Sequence[T]:
    """At most so many, from all over."""
    return items[:: len(items) // most + 1]


def _usual_convention(part: Part) -> Convention | None:
    """Of YOLO's boxes, and of those in a document such as COCO's."""
    if isinstance(part.codec, Yolo):
        return "centre"
    return "size" if part.link and part.link.to and part.link.section else None
