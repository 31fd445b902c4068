"""`Join`: the samples of a split, each with its files and its records."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ..codecs.record_codec import Record, RecordCodec
from .contents import Contents
from .file_sets import split_in
from .layout import Part
from .links import NameIndex, value_at
from .templates import Key

#: A part has a list of records if more than one sample in so many has several. Fewer are lines that were repeated.
_SAMPLES_PER_REPEAT = 20


class Sample(NamedTuple):
    key: Key
    #: Its file of the first part.
    path: str


class Place(NamedTuple):
    """Where a record stands in a file of many samples."""

    path: str
    number: int


@dataclass
class Join:
    contents: Contents
    parts: list[Part]
    samples: list[Sample] = field(default_factory=list)
    #: By the name of a part: its files by their keys, or the places of each sample's records by the sample's path.
    files: dict[str, Mapping[Key, str]] = field(default_factory=dict)
    places: dict[str, Mapping[str, list[Place]]] = field(default_factory=dict)
    #: What belongs to no sample of any split. Of the first part, the files that no list names.
    orphans: dict[str, Sequence[str | Place]] = field(default_factory=dict)
    #: The records of the files that were parsed, in MessagePack, which takes little memory and gives fresh copies.
    _packed: dict[str, bytes] = field(default_factory=dict)

    def file_of(self, part: Part, sample: Sample) -> str | None:
        if part.link:
            return next((each.path for each in self.places[part.name].get(sample.path, ())), None)
        return self.files[part.name].get(part.paths.own_part(sample.key))

    def records(self, part: Part, sample: Sample) -> list[Record]:
        """New ones, which the caller may change."""
        if part.link:
            places = self.places[part.name].get(sample.path, ())
            return [self.contents.records(path).sections[part.link.section][number] for path, number in places]
        if (path := self.file_of(part, sample)) is None or part.codec is None:
            return []
        if path not in self._packed:
            records = part.codec.read(self.contents.root / path, self.contents.options.encoding)
            try:
                self._packed[path] = msgspec.msgpack.encode(records)
            except (OverflowError, UnicodeError):  # Such values are rare, and the file is then parsed each time.
                return records
        unpacked: list[Record] = msgspec.msgpack.decode(self._packed[path])
        return unpacked


class Joiner:
    """Joins all the splits of a folder at once, since they may share files.

    Args:
        contents: The folder.
        parts: Those of each split.
        dialects: Of a check: those of the recorded files with many samples. Without them, the parts learn whether
            they are `many` and whether they list the samples.
    """

    def __init__(
        self, contents: Contents, parts: Mapping[str, Sequence[Part]], dialects: Mapping[str, RecordCodec] | None
    ) -> None:
        self._contents, self._parts, self._dialects = contents, parts, dialects
        self.assigned = contents.assigned(part.template for each in parts.values() for part in each)
        self._linked: dict[object, tuple[dict[str, list[Place]], list[Place]]] = {}

    def joins(self) -> dict[str, Join]:
        joins = {split: self._join(split) for split in self._parts}
        by_pool: dict[str, list[Join]] = defaultdict(list)
        for join in joins.values():
            by_pool[join.parts[0].template].append(join)
        for pool, sharing in by_pool.items():
            listed = {sample.path for join in sharing for sample in join.samples}
            rest = [Sample(key, path) for key, path in self.assigned[pool].items() if path not in listed]
            unlisted = [join for join in sharing if not any(part.lists_samples for part in join.parts)]
            for join in unlisted:
                join.samples = rest
            if not unlisted:
                sharing[0].orphans[sharing[0].parts[0].name] = [sample.path for sample in rest]
        if self._dialects is None:
            joins = {split: join for split, join in joins.items() if join.samples}
            for join in joins.values():
                join.parts = list(self._in_use(join, next(iter(joins.values()))))
        self._find_orphans(list(joins.values()))
        return joins

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex({each[0].template: self.assigned[each[0].template] for each in self._parts.values()})

    def _pools_with(self, part: Part) -> list[str]:
        """The template of the samples of each split that has a part's files."""
        return [each[0].template for each in self._parts.values() if part.template in (p.template for p in each)]

    def _join(self, split: str) -> Join:
        join = Join(self._contents, list(self._parts[split]))
        for part in join.parts:
            if part.link:
                join.places[part.name] = self._links(part, join.parts)[0]
            else:
                join.files[part.name] = self.assigned[part.template]
        if self._dialects is None:
            join.parts = [replace(part, lists_samples=self._lists_samples(part, join)) for part in join.parts]
        keys = {path: key for key, path in join.files[join.parts[0].name].items()}
        listed = dict.fromkeys(path for part in join.parts if part.lists_samples for path in join.places[part.name])
        join.samples = [Sample(keys[path], path) for path in listed if path in keys]
        return join

    def _lists_samples(self, part: Part, join: Join) -> bool:
        """Only a split's own file does. A table of objects does not, unless nothing else tells the splits apart."""
        if part.link is None or part.link.to or len(self._pools_with(part)) > 1:
            return False
        pool, places = join.parts[0].template, join.places[part.name]
        if sum(each[0].template == pool for each in self._parts.values()) > 1:
            return split_in(part.template) is not None or part.holds_placeholders
        is_most = split_in(part.template.rpartition("/")[2]) or 2 * len(places) >= len(self.assigned[pool])
        return bool(is_most or part.link.section) and not _are_several(places)

    def _in_use(self, join: Join, first: Join) -> Sequence[Part]:
        """Less those that none of its samples has, such as a list of the other splits."""
        parts: list[Part] = []
        for part in join.parts:
            has_owner = not (part.link and part.link.to) or any(part.link.to == each.name for each in parts)
            if has_owner and (part.many or any(join.file_of(part, sample) for sample in join.samples)):
                was_many = any(each.many and each.name == part.name for each in first.parts)
                parts.append(replace(part, many=part.many or was_many or _are_several(join.places.get(part.name, {}))))
        return parts

    def _links(self, part: Part, beside: Sequence[Part]) -> tuple[dict[str, list[Place]], list[Place]]:
        """The places of each sample's records, and those of the records that have no sample."""
        link = part.link
        assert link is not None
        owner = next((each for each in beside if each.name == link.to), None)
        key = part.template, link, owner and owner.template
        if key not in self._linked:
            pools = set(self._pools_with(part))
            ids = self._ids(owner, link.id, beside) if owner else None
            found, orphans = self._linked[key] = defaultdict(list), []
            for path in self.assigned[part.template].values():
                file = self._contents.records(path, (self._dialects or {}).get(part.template))
                for number, record in enumerate(file.sections.get(link.section, ())):
                    value = value_at(record, link.field)
                    if ids is None:
                        sample = self._index.find(value, path, pools)
                    else:
                        sample = ids.get(value) if isinstance(value, int | str) else None
                    if sample is None:
                        orphans.append(Place(path, number))
                    elif sample:
                        found[sample].append(Place(path, number))
        return self._linked[key]

    def _ids(self, owner: Part, id_field: Sequence[str], beside: Sequence[Part]) -> dict[object, str]:
        """The sample of each id. It is "" where the record with the id is an orphan, which its own are not too."""
        assert owner.link is not None
        found, orphans = self._links(owner, beside)
        section = owner.link.section
        ids = (
            (value_at(self._contents.records(path).sections[section][number], id_field), sample)
            for sample, places in [("", orphans), *found.items()]
            for path, number in places
        )
        return {value: sample for value, sample in ids if isinstance(value, int | str)}

    def _find_orphans(self, joins: Sequence[Join]) -> None:
        """Those of a file or a set that several splits share count for the first."""
        seen = set()
        for join in joins:
            for part in join.parts[1:]:
                if (part.template, part.link) in seen:
                    continue
                seen.add((part.template, part.link))
                if part.link:
                    join.orphans[part.name] = self._links(part, join.parts)[1]
                    continue
                keys = {part.paths.own_part(key) for pool in set(self._pools_with(part)) for key in self.assigned[pool]}
                join.orphans[part.name] = [path for key, path in join.files[part.name].items() if key not in keys]


def _are_several(places: Mapping[str, Sequence[Place]]) -> bool:
    return _SAMPLES_PER_REPEAT * sum(len(each) > 1 for each in places.values()) > len(places)
