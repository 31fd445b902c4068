"""Which fields hold classes, and where their names stand: in the field, in the document, or in a list of classes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ..codecs.record_codec import Record, Sections
from .class_lists import MOST_CLASSES, ClassList
from .fields.classes import CLASS_WORDS, NAME, Classes, Presence, extended
from .fields.derived import holders, places_in
from .joining import Join
from .layout import Part

#: More different texts than this are classes only if each is in two objects on average.
_FEW_CLASSES = 64
_LIST_OF_CLASSES = re.compile(r"categor|class|label", re.IGNORECASE)


def class_fields(join: Join, part: Part, records: Sequence[Record], lists: Sequence[ClassList]) -> Iterator[Classes]:
    """Those in some stripped records of a part. Where the values are the names, `with_names` has yet to find them."""
    for within, found in places_in(records):
        is_object = "bbox" in found[0] or any(isinstance(each, dict) and "bbox" in each for each in found[0].values())
        for key in found[0]:
            values = [each[key] for each in found if isinstance(each.get(key), int | str)]
            if not values or not (CLASS_WORDS.search(key) or (is_object and key == NAME)):
                continue
            field, distinct = Classes(within, key, ("",)), len(set(values))
            if declared := next(_declared(field, values, _sections(join, part), lists), None):
                yield declared
            elif is_object and isinstance(values[0], str) and distinct <= max(_FEW_CLASSES, len(values) / 2):
                yield field


def presence_field(part: Part, records: Sequence[Record], others: Sequence[Part]) -> Presence | None:
    """For a list of one number for each sample, in a file that is named for a class of the objects in `others`."""
    stem = part.template.rpartition("/")[2]
    names = [name for each in others for field in each.fields if isinstance(field, Classes) for name in field.names]
    name = max((name for name in names if stem.startswith((f"{name}_", f"{name}."))), key=len, default=None)
    values = {value for record in records for value in record.values() if isinstance(value, int)}
    if name is None or not records or any(len(record) != 1 for record in records) or not {*values} <= {-1, 0, 1}:
        return None
    return Presence((), next(iter(records[0])), name, 1, min(values | {0})) if values else None


def with_names(field: Classes, join: Join, part: Part, lists: Sequence[ClassList], known: Sequence[str]) -> Classes:
    """With the classes that the files have now. `known` names stay in their places."""
    if field.section is not None:
        return _from_section(field, field.section, _sections(join, part).get(field.section, ())) or field
    if field.file is not None:
        names = next((each.names for each in lists if each.path == field.file), field.names)
        return _from_list(field, field.file, names, int(field.ids[0]) if field.ids else None)
    records = (record for sample in join.samples for record in join.records(part, sample))
    values = (holder.get(field.key) for record in records for holder in holders(record, field.within))
    found = {value for value in values if isinstance(value, str)}
    return replace(field, names=extended(known, sorted(found)) or field.names)


def _declared(
    field: Classes, values: Sequence[int | str], sections: Sections, lists: Sequence[ClassList]
) -> Iterator[Classes]:
    def has_most(each: Classes) -> bool:
        known = set(each.ids or each.names)
        return 2 * sum(value in known for value in values) > len(values)

    for section, records in sections.items():
        if _LIST_OF_CLASSES.search(section):
            yield from filter(has_most, filter(None, [_from_section(field, section, records)]))
    for each in lists:
        numbers = [value for value in values if isinstance(value, int)]
        first = int(min(numbers) > 0 and max(numbers) == len(each.names)) if numbers else None
        yield from filter(has_most, [_from_list(field, each.path, each.names, first)])


def _from_list(field: Classes, path: str, names: tuple[str, ...], first: int | None) -> Classes:
    """The files number the classes from `first`, or with None have their names."""
    ids = None if first is None else tuple(range(first, first + len(names)))
    return replace(field, names=names, ids=ids, file=path)


def _from_section(field: Classes, section: str, records: Sequence[Record]) -> Classes | None:
    entries = list(records) if len(records) <= MOST_CLASSES else []
    if not entries or not all(isinstance(each.get("id"), int | str) and NAME in each for each in entries):
        return None
    names, ids = tuple(str(each[NAME]) for each in entries), tuple(each["id"] for each in entries)
    return replace(field, names=names, ids=ids, section=section)


def _sections(join: Join, part: Part) -> Sections:
    path = next(filter(None, (join.file_of(part, sample) for sample in join.samples)), None) if part.link else None
    return join.contents.records(path).sections if path else {}
