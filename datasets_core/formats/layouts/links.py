"""Links from records to samples: by a column of file names, or by the id of a record that has one."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from ..codecs.image import suffix_of
from ..codecs.media import sort_of
from ..codecs.record_codec import Record, RecordFile
from .layout import Link
from .templates import ANY_DEPTH, Key

_RECORDS_SAMPLED = 200
#: A name that more files share, as `image.png` in a folder for each case, tells none of them.
_MOST_NAMESAKES = 1000
_ID = re.compile(r"(.*[\W_])?id|.*[a-z]Id|column_0")
_ID_OF_A_SAMPLE = re.compile(r"(image|img|photo|picture|file|audio|clip|recording|utt(erance)?|sample)_?id", re.I)


class NameIndex:
    """Finds a sample's file by what a record calls it: a path from anywhere, a name, a stem or a number."""

    def __init__(self, pools: Mapping[str, Mapping[Key, str]]) -> None:
        """`pools` holds the files that are samples, by their templates and keys."""
        self.pool_of = {path: template for template, files in pools.items() for path in files.values()}
        self._by_ending: dict[str | int, list[str]] = defaultdict(list)
        self._folders: set[str] = set()
        #: The files that are samples at mixed depths, by all that their template leaves open.
        self._by_key: dict[str, list[str]] = defaultdict(list)
        for files in (files for template, files in pools.items() if ANY_DEPTH in template):
            for key, path in files.items():
                self._by_key[str(key)].append(path)
        for key, path in (each for files in pools.values() for each in files.items()):
            names = path.removesuffix(suffix_of(path)).split("/")
            own = key.name
            endings: set[str | int] = {own, *("/".join(names[start:]) for start in range(len(names)))}
            for ending in endings | ({int(own)} if own.isdecimal() else set()):
                self._by_ending[ending].append(path)
            self._folders.update(key.folder.split("/"))

    def find(self, value: object, beside: str, pools: Collection[str]) -> str | None:
        """The one file of `pools` that a record of the file `beside` means."""
        if isinstance(value, int) and not isinstance(value, bool):
            return self._only(value, beside, pools)
        if not isinstance(value, str):
            return None
        names = value.strip().replace("\\", "/").split("/")
        for last in dict.fromkeys([names[-1], names[-1].removesuffix(suffix_of(names[-1]))]):
            for start in range(len(names)):
                if found := self._only("/".join([*names[start:-1], last]), beside, pools):
                    return found
                # Without the name of its class folder, it would be taken for a file of another class.
                if names[start] in self._folders and names[start]:
                    break
        return None

    def _only(self, ending: str | int, beside: str, pools: Collection[str]) -> str | None:
        found = self._by_ending.get(ending, ())
        if len(found) > 1:
            start = beside[: beside.rfind("/") + 1]
            near = self._by_ending.get(f"{start}{ending}", ()) if start else ()
            found = near or [path for path in found[:_MOST_NAMESAKES] if self.pool_of[path] in pools]
        if len(found) > 1:
            # "hours" means the file at the top, though there is a "digits/hours" too.
            found = [path for path in self._by_key.get(str(ending), ()) if self.pool_of[path] in pools]
        return found[0] if len(found) == 1 and self.pool_of[found[0]] in pools else None


def value_at(record: Record, field: Sequence[str]) -> Any:
    value: Any = record
    for key in field:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def links_by_name(path: str, file: RecordFile, index: NameIndex, pools: Sequence[str]) -> dict[Link, Counter[str]]:
    """The link of each section that has one, and how many of some records lead to each pool.

    A name that several `pools` have leads to the first. Numbers are names only in a file that has no others.
    """
    sizes = Counter(index.pool_of.values())
    by_type: dict[type, dict[Link, Counter[str]]] = defaultdict(dict)
    for section, records in file.sections.items():
        best: dict[type, tuple[int, Link, Counter[str]]] = {}
        for field, values in _fields(records).items():
            are_names = 2 * sum(isinstance(each, str) and bool(sort_of(each)) for each in values) > len(values)
            found = _found(values, path, index, pools)
            if are_names and 2 * len(found) < len(values):
                # A folder may hold only a few of the files that its annotations name.
                found = _found([value_at(record, field) for record in records], path, index, pools)
            hits, sort = Counter(index.pool_of[each] for each in found), str if isinstance(values[0], str) else int
            distinct, least = len(set(found)), min(len(values), sum(sizes[pool] for pool in hits)) / 2
            # Any column of small numbers matches some numbered files.
            is_link = distinct >= least if sort is int else are_names or 2 * len(found) >= len(values)
            if found and is_link and distinct > best.get(sort, (0,))[0]:
                best[sort] = distinct, Link(field, section), hits
        for each, (_, link, hits) in best.items():
            by_type[each][link] = hits
    numbers = {link: hits for link, hits in by_type[int].items() if _ID.fullmatch(link.field[-1])}
    return by_type[str] or numbers or by_type[int]


def link_by_id(
    section: str, records: Sequence[Record], owner: str, owners: Sequence[Record], is_apart: bool
) -> Link | None:
    """How records refer to those of the part `owner`, if they do. `is_apart` says that those are in another file."""
    fields = _fields(records)
    for id_field in (field for field in _fields(owners) if _ID.fullmatch(field[-1])):
        ids = {each for record in owners if isinstance(each := value_at(record, id_field), int | str)}
        for field, values in fields.items() if 2 * len(ids) > len(owners) else ():
            is_named_so = _ID_OF_A_SAMPLE.fullmatch(field[-1]) or (is_apart and field == id_field)
            if is_named_so and 2 * sum(each in ids for each in values) >= len(values):
                return Link(field, section, owner, id_field)
    return None


def _found(values: Sequence[object], path: str, index: NameIndex, pools: Sequence[str]) -> list[str]:
    each_pool = (filter(None, (index.find(value, path, [pool]) for pool in pools)) for value in values)
    # A name with its folders tells its pool itself.
    together = (index.find(value, path, pools) for value in values)
    return list(filter(None, (one or next(other, None) for one, other in zip(together, each_pool, strict=True))))


def _fields(records: Sequence[Record]) -> dict[tuple[str, ...], list[int | str]]:
    """The whole numbers and the texts of some records from all over a file, by the keys that lead to them."""

    def leaves(record: Record, within: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], int | str]]:
        for key, value in record.items():
            if isinstance(value, dict) and not within:
                yield from leaves(value, (key,))
            elif isinstance(value, int | str) and not isinstance(value, bool):
                yield (*within, key), value

    found = defaultdict(list)
    for number in range(0, len(records), len(records) // _RECORDS_SAMPLED + 1):
        for field, value in leaves(records[number], ()):
            found[field].append(value)
    return found
