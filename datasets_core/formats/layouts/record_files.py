"""Files with the records of many samples: tables, JSON Lines, and the lists in a JSON document."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ...errors import DamagedFileError
from ...forms.nested.structure import flat_structure
from ...forms.row_reader import all_rows
from ...forms.rows import from_rows
from ...pipeline.pipeline import Pipeline
from ..codecs.json_document import Container, JsonDialect, JsonDocument
from ..codecs.lines import Lines, LinesFile, copy_lines, numbered_lines
from ..codecs.record_codec import WHOLE, OnDemand, Record, RecordCodec, RecordFile, Sections
from ..copying import StoredPart
from ..csv.format import FORMAT as CSV
from ..csv.options import Options
from ..csv.table import Table, read_table
from ..foreign import refuse_foreign, unreadable
from ..parquet.format import FORMAT as PARQUET
from ..parquet.format import ParquetLayout
from ..splits import ONLY_SPLIT
from ..text_files import suffix_of, text_style, write_lines

TABLES = (".csv", ".tsv", ".parquet", ".jsonl", ".ndjson", ".json")
LISTS = (".txt", ".lst", ".list", ".scp", ".odgt", ".manifest", "")
#: The fields of a record that is an entry of an object, or an item that is no object.
KEY, VALUE = "name", "label"
#: An object with more keys, or with keys that are no words, has one for each record.
_MOST_SECTIONS = 16
_LINES_SAMPLED, _LONGEST_FIRST_LINE = 1000, 1 << 20


class CsvTable(RecordCodec, frozen=True, tag="csv"):
    table: Table

    def write(self, sections: Sections, file: Path) -> None:
        if records := sections[WHOLE]:
            self.table.write(_as_rows(records, [field.name for field in self.table.fields]), file)
        else:
            write_lines(file, self.table.frame.lines([]), self.table.frame.style)

    def invariants(self) -> dict[str, object]:
        return self.table.invariants()


class ParquetTable(RecordCodec, frozen=True, tag="parquet"):
    layout: ParquetLayout

    def write(self, sections: Sections, file: Path) -> None:
        layout = msgspec.structs.replace(self.layout, splits=dict.fromkeys(self.layout.splits, (file.name,)))
        PARQUET.write(dict.fromkeys(layout.splits, from_rows(list(sections[WHOLE]))[1]), layout, file.parent)


class JsonLines(RecordCodec, frozen=True, tag="jsonl"):
    dialect: JsonDialect = JsonDialect()

    def write(self, sections: Sections, file: Path) -> None:
        write_lines(file, map(self.dialect.encode, sections[WHOLE]), self.dialect.style)


class JsonLists(RecordCodec, frozen=True, tag="json_lists"):
    """A list of records, an object with such lists among its values, or an object that has a record for each key."""

    dialect: JsonDialect = JsonDialect()
    keyed: bool = False
    #: The sections whose items are no objects.
    bare: tuple[str, ...] = ()
    #: All the keys of an object with lists, and what stands under those that are not written from records.
    frame: dict[str, Any] | None = None

    def write(self, sections: Sections, file: Path) -> None:
        def item(section: str, record: Record) -> Any:
            return record.get(VALUE) if section in self.bare else {key: record[key] for key in record if key != hidden}

        hidden = KEY if self.keyed else None
        items = {name: [item(name, record) for record in records] for name, records in sections.items()}
        if self.keyed:
            self.dialect.write(dict(zip((each[KEY] for each in sections[WHOLE]), items[WHOLE], strict=True)), file)
        else:
            self.dialect.write(items[WHOLE] if self.frame is None else self.frame | items, file)


class _TableFile(RecordFile):
    def __init__(self, file: Path, options: Options) -> None:
        self._parts: Callable[[], Sequence[Sequence[StoredPart[Any]]]]
        if suffix_of(file) == ".parquet":
            self.codec, rows = ParquetTable(PARQUET.layout(file)), PARQUET.open(file, ONLY_SPLIT)
            self._parts = partial(PARQUET.stored_parts, file, ONLY_SPLIT)
        else:
            table, rows, *_ = read_table([file], options)
            self.codec = CsvTable(table)
            self._parts = partial(CSV.stored_parts, file, ONLY_SPLIT, **msgspec.to_builtins(options))
        records = flat_structure(list(rows.spec)).build(all_rows(rows), rows.spec)
        self.sections = {WHOLE: OnDemand(len(records), lambda number: dict(records[number]))}

    def write_part(self, kept: Mapping[str, Sequence[int]], copy: Path) -> None:
        [[part]] = self._parts()
        part.write([part.take(np.array(kept[WHOLE], np.int64))], copy)


class _JsonLinesFile(RecordFile):
    def __init__(self, file: Path, encoding: str) -> None:
        refuse_foreign(file)
        self._file, self._encoding, self._lines = file, encoding, list(numbered_lines(file, encoding))
        sample = "".join(line for _, line in self._lines[:_LINES_SAMPLED])
        self.codec = JsonLines(JsonDialect.of(sample, text_style(file, encoding)))
        self.sections = {WHOLE: OnDemand(len(self._lines), self._record)}

    def _record(self, place: int) -> Record:
        number, line = self._lines[place]
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise DamagedFileError(f"Line {number} of {self._file} is not JSON ({error}). Mend that line.") from error
        if not isinstance(record, dict):
            raise DamagedFileError(f"Line {number} of {self._file} is no JSON object. Mend that line.")
        return record

    def write_part(self, kept: Mapping[str, Sequence[int]], copy: Path) -> None:
        copy_lines(self._file, self._encoding, [number for number, _ in self._lines], kept[WHOLE], copy)


class JsonFile(RecordFile):
    codec: JsonLists

    def __init__(self, file: Path, encoding: str) -> None:
        self.document = document = JsonDocument(file, encoding)
        root = document.root
        lists = {key: root.inner[number] for number, key in enumerate(root.keys or ()) if number in root.inner}
        is_framed = bool(lists) and len(root) <= _MOST_SECTIONS and all(map(str.isidentifier, lists))
        self._containers = lists if is_framed else {WHOLE: root}
        firsts: dict[str, Any] = {name: next(document.values(each), {}) for name, each in self._containers.items()}
        bare = tuple(name for name, first in firsts.items() if not isinstance(first, dict))
        keyed = root.keys is not None and not is_framed
        self.codec = JsonLists(document.dialect, keyed, bare, dict.fromkeys(root.keys or ()) if is_framed else None)
        self.sections = {name: self._records(each) for name, each in self._containers.items()}

    def _records(self, container: Container) -> OnDemand:
        def record(number: int) -> Record:
            value = self.document.value(container, number)
            fields = value if isinstance(value, dict) else {VALUE: value}
            return fields if container.keys is None else {**fields, KEY: container.keys[number]}

        return OnDemand(len(container), record)

    def write_part(self, kept: Mapping[str, Sequence[int]], copy: Path) -> None:
        self.document.write_part({self._containers[name]: numbers for name, numbers in kept.items()}, copy)


def open_records(file: Path, options: Options, like: RecordCodec | None = None) -> RecordFile:
    """`like` is the dialect of a list, where its own lines might suggest another."""
    suffix = suffix_of(file)
    if suffix in (".csv", ".tsv", ".parquet"):
        return _TableFile(file, options)
    if suffix in (".jsonl", ".ndjson") or _starts_as_json_lines(file):
        return _JsonLinesFile(file, options.encoding)
    if suffix == ".json":
        return JsonFile(file, options.encoding)
    return LinesFile(file, options.encoding, like if isinstance(like, Lines) else None)


def _starts_as_json_lines(file: Path) -> bool:
    try:
        with file.open("rb") as stream:
            first, second = (stream.readline(_LONGEST_FIRST_LINE).strip(b"\xef\xbb\xbf \t\r\n") for _ in range(2))
    except OSError as error:
        raise unreadable(file, error) from error
    return first.startswith(b"{") and first.endswith(b"}") and second.startswith(b"{")


def _as_rows(records: Sequence[Record], names: Sequence[str]) -> Pipeline:
    return from_rows([{name: record.get(name) for name in names} for record in records])[1]
