"""`Survey`: how one split's files are stored, which of their fields are derived, and what is odd about them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

from msgspec.structs import replace

from ...errors import ArgumentError, DamagedFileError
from ..codecs.image import suffix_of
from ..codecs.lines import Lines
from ..codecs.media import Header, header_of, media_of, sort_of
from ..codecs.record_codec import Record
from ..codecs.sample_files import SUFFIXES, Json, Text, Yolo, codec_of
from ..image_folder.tree import names_masks
from .class_finding import class_fields, with_names
from .class_lists import ClassList
from .fields.classes import Classes
from .fields.derived import Derived, Facts, holders, stripped
from .fields.finding import derived_fields
from .fields.geometry import Convention
from .fields.references import WRONG_SIZE, Measure
from .joining import Join, Sample
from .layout import ABSENT, EMPTY, ODD_NAME, Part
from .names import NamePattern

T = TypeVar("T")

SAMPLE_RATE = "sample_rate"
#: The samples whose records show the derived fields, whose files show the encodings, and whose sizes are compared.
_EXAMPLES, _HEADERS, _SIZES_COMPARED = 400, 2000, 20_000
#: A part is optional if so many samples lack it, and one in so many. Fewer are faults, and tell a model nothing.
_LEAST_ABSENT, _SAMPLES_PER_ABSENT = 10, 50


class Survey:
    """Of a check, `join.parts` are the recorded ones, and only their classes and quirks are found anew.

    Args:
        join: The split's samples.
        names: The pattern of their names.
        lists: The folder's lists of classes.
        least: Nothing is stored that fewer samples share.
        first: The survey of the first split, whose columns this one is to have.
    """

    def __init__(
        self, join: Join, names: NamePattern, lists: Sequence[ClassList], least: int, first: Survey | None
    ) -> None:
        self.join, self.names, self._lists, self._least, self._first = join, names, lists, least, first
        self._headers: dict[str, Header | None] = {}
        self._label = next(((at, slot.classes) for at, slot in enumerate(names.slots) if slot.classes), None)

    @cached_property
    def parts(self) -> list[Part]:
        parts = self.join.parts
        if not (parts[0].media or parts[0].codec):
            parts = self.join.parts = [self._with_codec(part) for part in parts]
            for number, part in enumerate(parts):
                parts[number] = part if part.media else self._with_fields(part, parts[:number])
        return [replace(part, fields=tuple(self._with_names(part, each) for each in part.fields)) for part in parts]  # type: ignore[misc]

    @cached_property
    def traits(self) -> dict[tuple[str, str], list[int]]:
        """By the name of a part and a trait, such as a quirk, a class or an encoding: the samples that have it."""
        found: dict[tuple[str, str], list[int]] = defaultdict(list)
        samples = self.join.samples
        for part in self.parts:
            has_traits = any(type(each).traits is not Derived.traits for each in part.fields)
            for number, sample in enumerate(samples):
                own: set[str] = set()
                if self.join.file_of(part, sample) is None:
                    own |= set() if part.link and part.many else {ABSENT}
                elif has_traits or (part.codec and part.many):
                    records = [stripped(record, part.fields, own) for record in self.join.records(part, sample)]
                    own |= set() if records else {EMPTY}
                for trait in own:
                    found[part.name, trait].append(number)
            for number in self._with_each_suffix(part) if part.media else ():
                if header := self._header(self.join.file_of(part, samples[number])):
                    found[part.name, str(header.encoding)].append(number)
            found |= self.wrong_sizes(part, spread(range(len(samples)), _SIZES_COMPARED))
        if odd := [number for number, sample in enumerate(samples) if not self.names.parse(str(sample.key))]:
            found[self.parts[0].name, ODD_NAME] = odd
        return dict(found)

    def wrong_sizes(self, part: Part, numbers: Sequence[int]) -> dict[tuple[str, str], list[int]]:
        """As `traits`, of the samples among these whose records state a measure that their files do not have."""
        found = defaultdict(list)
        fields = [each for each in part.fields if isinstance(each, Measure)]
        for number in numbers if fields else ():
            sample = self.join.samples[number]
            facts, records = self.facts(sample), self.join.records(part, sample)
            for each in fields:
                if not all(each.is_true(holder.get(each.key), facts) for holder in holders(records, each.within)):
                    found[part.name, f"{WRONG_SIZE} {each.key}"].append(number)
        return found

    def facts(self, sample: Sample) -> Facts:
        own = [part for part in self.join.parts if not part.link]
        paths = {part.name: path for part in own if (path := self.join.file_of(part, sample))}
        headers = {part.name: self._header(paths.get(part.name)) for part in own if part.media}
        facts = Facts(paths, {name: header.measures for name, header in headers.items() if header})
        facts.name = sample.key.stem or sample.key.folder.rpartition("/")[2]
        if texts := self.names.parse(str(sample.key)):
            numbers = [text for slot, text in zip(self.names.slots, texts, strict=True) if slot.role == "number"]
            facts.number = int(numbers[-1]) if numbers else None
            if self._label and (name := texts[self._label[0]]) in self._label[1]:
                facts.label = self._label[1].index(name), name
        return facts

    def _header(self, path: str | None) -> Header | None:
        """None also for a damaged file, which is named when its row is read."""
        if path is not None and path not in self._headers:
            self._headers[path] = None
            with suppress(DamagedFileError):
                self._headers[path] = header_of(f"{self.join.contents.root}/{path}")
        return self._headers.get(path or "")

    def _with_each_suffix(self, part: Part) -> list[int]:
        """The numbers of some samples that have a file of the part."""
        paths = {at: path for at, sample in enumerate(self.join.samples) if (path := self.join.file_of(part, sample))}
        by_suffix = {suffix_of(path): number for number, path in paths.items()}
        return sorted({*spread(list(paths), _HEADERS), *by_suffix.values()})

    def _with_codec(self, part: Part) -> Part:
        join, root, is_first = self.join, self.join.contents.root, part is self.join.parts[0]
        absent = sum(join.file_of(part, sample) is None for sample in join.samples)
        optional = absent >= max(_LEAST_ABSENT, len(join.samples) / _SAMPLES_PER_ABSENT)
        if part.link:
            return replace(part, optional=optional and not part.many)
        paths = [str(join.file_of(part, join.samples[number])) for number in self._with_each_suffix(part)]
        if sort_of(paths[0]):
            headers = {f"{root}/{path}": header for path in paths if (header := self._header(path))}
            media = media_of(headers or {paths[0]: header_of(f"{root}/{paths[0]}")}, names_masks(part.name))
            return replace(part, media=media, optional=optional)
        if suffix_of(paths[0]).lower() not in SUFFIXES:
            raise ArgumentError(f"{root / paths[0]} cannot be read as a part of a sample. Leave it out of files=.")
        # Splits that share a set of files read it alike.
        files = [root / path for path in spread(list(join.files[part.name].values()), _HEADERS)]
        codec = codec_of(files, join.contents.options.encoding, self._least, is_first)
        many = isinstance(codec, Yolo | Lines) or (isinstance(codec, Json) and codec.is_list)
        return replace(part, codec=codec, many=many, optional=optional and not many)

    def _with_fields(self, part: Part, earlier: Sequence[Part]) -> Part:
        if isinstance(part.codec, Text):
            return part
        join = self.join
        some = spread([sample for sample in join.samples if join.file_of(part, sample)], _EXAMPLES)
        examples = [
            (record, facts) for each in some for facts in [self.facts(each)] for record in join.records(part, each)
        ]
        ids = [each.link.id for each in join.parts if each.link and each.link.to == part.name]
        ids += [part.link.field] if part.link else []
        is_coco = bool(part.link and part.link.to and part.link.section)
        convention: Convention | None = "centre" if isinstance(part.codec, Yolo) else "size" if is_coco else None
        fields = derived_fields(examples, ids, convention, self._least, "submission" in part.template.lower())
        records = [record for record, _ in examples]
        fields += class_fields(join, part, records, self._lists)
        bare = bool(records) and not any(map(_has_values, records))
        taken = {SAMPLE_RATE, *self.names.columns, *(each.name for each in join.parts if each is not part)} - {"label"}
        is_free = not any(each.merged for each in earlier) and taken.isdisjoint(key for each in records for key in each)
        return replace(part, fields=tuple(fields), bare=bare, merged=is_free and not bare and not part.many)  # type: ignore[arg-type]

    def _with_names(self, part: Part, field: Derived) -> Derived:
        if not isinstance(field, Classes):
            return field
        alike = [each for other in (self._first.parts if self._first else ()) for each in other.fields]
        alike = [
            each for each in alike if isinstance(each, Classes) and (each.within, each.key) == (field.within, field.key)
        ]
        known = field.names if field.names != ("",) or not alike else alike[0].names  # type: ignore[attr-defined]
        return with_names(field, self.join, part, self._lists, known)


def spread(items: Sequence[T], most: int) -> Sequence[T]:
    """At most so many, from all over."""
    return items[:: len(items) // most + 1]


def _has_values(record: Record) -> bool:
    return any(_has_values(value) if isinstance(value, dict) else True for value in record.values())
