"""What a contract keeps of a dataset folder: templates, dialects, links and quirks, but no sample's name."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Annotated, TypeAlias

import msgspec
from msgspec.structs import replace

from ...errors import ArgumentError
from ...forms.nested.guide import Hints
from ...forms.nested.structure import Structure
from ..codecs.lines import Lines
from ..codecs.media import Clips, Images, Masks, Media
from ..codecs.record_codec import WHOLE
from ..codecs.sample_files import Json, Text, Yolo
from ..codecs.xml_document import Xml
from ..csv.options import Options
from ..layout import Layout
from .class_lists import ClassList
from .fields.derived import Keys
from .fields.finding import AnyDerived
from .fields.geometry import Box
from .names import NamePattern
from .record_files import CsvTable, JsonLines, JsonLists, ParquetTable
from .templates import Template, template_of

Count = Annotated[int, msgspec.Meta(ge=0)]
SharedCodec: TypeAlias = CsvTable | ParquetTable | JsonLines | JsonLists | Lines

SAMPLE_RATE = "sample_rate"
#: The quirks of any part: a sample without its file or record, and a file or record without a sample.
ABSENT, ORPHAN = "absent", "orphan"
#: A file that is there, and holds no object.
EMPTY = "empty"
#: Of the first part: a name that does not follow the pattern.
ODD_NAME = "odd name"


def is_sample_submission(path: str) -> bool:
    """Whether a file shows how to answer a competition's test."""
    return "submission" in path.rpartition("/")[2].lower()


class Link(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How the records in a file of many samples tell theirs: by the name of its file, or by another record's id."""

    #: The keys that lead to the name or the id.
    field: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    section: str = WHOLE
    #: The part whose records have the ids, and the keys that lead to them there.
    to: str | None = None
    id: tuple[str, ...] = ()


class Part(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One thing that each sample of a split has: a file of its own, or with `link` records in a file of many."""

    name: str
    template: str
    link: Link | None = None
    #: For a file of its own, one of these two.
    media: Media | None = None
    codec: Yolo | Json | Text | Lines | Xml | None = None
    #: Whether a sample has a list of records, and not one.
    many: bool = False
    #: Whether its records have nothing but derived fields, as a list of names has.
    bare: bool = False
    #: Whether a row has the fields of the record themselves, and not under the part's name.
    merged: bool = False
    #: Whether so many samples lack it that a row has the column `NAME.present`.
    optional: bool = False
    #: An earlier part that just the same samples lack, as they do a mask and a line in the list of masks.
    absent_with: str | None = None
    #: Whether the samples of the split are those that it names.
    lists_samples: bool = False
    fields: tuple[AnyDerived, ...] = ()
    #: How many samples have each.
    quirks: dict[str, Count] = {}

    def __post_init__(self) -> None:
        template_of(self.template)

    @property
    def paths(self) -> Template:
        return template_of(self.template)

    @property
    def holds_placeholders(self) -> bool:
        return is_sample_submission(self.template)

    def column_of(self, within: Keys, key: str) -> str:
        """The name that a field of its records has in a row."""
        return ".".join([*([] if self.merged else [self.name]), *within, key])

    @property
    def flag(self) -> str:
        return f"{self.name}.present"


class SplitLayout(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    samples: Annotated[int, msgspec.Meta(ge=1)]
    names: NamePattern
    #: A sample is a file of the first.
    parts: Annotated[tuple[Part, ...], msgspec.Meta(min_length=1)]
    #: How the columns that come from records are nested, if there are any.
    row: Structure | None = None
    #: The fields that no column can hold, each as the keys that lead to it.
    omitted: tuple[tuple[str, ...], ...] = ()


class FolderLayout(Layout, frozen=True, kw_only=True, tag="folder"):
    """`splits` holds the templates of each split."""

    parts: dict[str, SplitLayout]
    #: The dialects of the files that hold the records of many samples, by their templates.
    shared: dict[str, SharedCodec] = {}  # noqa: RUF012
    class_lists: tuple[ClassList, ...] = ()
    #: The lists in JSON documents that belong to no sample and are too long to store, as "FILE: KEY".
    omitted: tuple[str, ...] = ()
    #: How many images, clips or arrays belong to no sample and match no template.
    strays: Count = 0
    #: What the user said about the tables.
    options: Options = Options()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.parts.keys() != self.splits.keys():
            raise ArgumentError("Each split needs its parts.")
        for split in self.parts.values():
            first = split.parts[0]
            if first.link or not (first.paths.has_stem or first.paths.has_folder):
                raise ArgumentError(f"The first part of a split needs a file for each sample, but is {first.template}.")
            for part in split.parts:
                if (part.template not in self.shared) if part.link else not (part.media or part.codec):
                    raise ArgumentError(f"The layout does not say how {part.paths.text} is written.")

    def paths(self) -> Iterator[str]:
        yield from (template_of(each).example for each in super().paths())
        yield from (each.path for each in self.class_lists)

    def invariants(self, split: str) -> dict[str, object]:
        found = super().invariants(split)
        for template in filter(self.shared.__contains__, self.splits[split]):
            found |= {f"{habit} in {template}": each for habit, each in self.shared[template].invariants().items()}
        return found

    def sorts_of_files(self, split: str) -> dict[str, int]:
        media = self.parts[split].parts[0].media
        return {str(each): each.files for each in media.encodings} if media else {}

    def hints(self) -> Hints:
        parts = [part for split in self.parts.values() for part in split.parts]
        boxes = [(part, field) for part in parts for field in part.fields if isinstance(field, Box) and field.declared]
        conventions = {part.column_of(field.within, field.key): field.convention for part, field in boxes}
        from_names = {name for split in self.parts.values() for name in split.names.columns}
        decoded = {p.name for p in parts if isinstance(p.media, Images | Masks | Clips) or isinstance(p.codec, Text)}
        if any(isinstance(part.media, Clips) for part in parts):
            decoded.add(SAMPLE_RATE)
        return Hints(conventions, from_names, decoded)

    def without_private_words(self, is_private: Callable[[str], bool]) -> FolderLayout:
        parts = {name: replace(each, names=each.names.without_texts(is_private)) for name, each in self.parts.items()}
        return replace(self, parts=parts)
