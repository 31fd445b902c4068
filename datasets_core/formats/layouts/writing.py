"""Splitting rows into files again. The writer makes the names, ids and sizes, so every link holds by construction."""

from __future__ import annotations

import copy
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from ...engine.node import scan
from ...pipeline.dataset import node_of
from ...pipeline.pipeline import Pipeline
from ...schema import blocks
from ...schema.blocks import Array
from ...schema.missing import missing_in
from ..codecs.image import channels_of
from ..codecs.media import Clips, Encoding, Images, Masks
from ..codecs.record_codec import WHOLE, Record
from ..codecs.sample_files import Text
from .fields.derived import Writing, restored
from .fields.geometry import CROWD
from .frames import with_class_names
from .layout import ABSENT, EMPTY, ORPHAN, SAMPLE_RATE, FolderLayout, Part, SplitLayout
from .names import NameMaker
from .record_files import JsonLists
from .templates import Key

#: Fewer rows have no room for a quirk.
_LEAST_ROWS = 3
_USUAL_RATE = 16_000
#: The key under which a row has the fields of its records, nested as they were. No column is called so.
_FIELDS = ""


class FolderWriter:
    """Holds the records of the files that samples or splits share, until all are known."""

    def __init__(self, layout: FolderLayout, folder: Path) -> None:
        self.layout, self.folder = layout, folder
        self.ids, self.serials = count(1), count(1)
        self.names: dict[str, set[str]] = defaultdict(set)
        #: By template, path and section.
        self.records: dict[tuple[str, str], dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))

    def write(self, rows: Mapping[str, Pipeline]) -> None:
        parts = [part for each in self.layout.parts.values() for part in each.parts]
        for part in parts:
            if not (part.paths.has_folder or part.paths.has_stem) and part.link:
                self.records[part.template, part.paths.fill(Key())][part.link.section] = []
        for split, layout in self.layout.parts.items():
            _SplitWriter(self, split, layout, rows[split]).write()
        for (template, path), sections in self.records.items():
            codec = self.layout.shared[template]
            if isinstance(codec, JsonLists) and codec.frame is not None:
                own = [part for part in parts if part.template == template]
                codec = replace(codec, frame=with_class_names(codec.frame, own))
            codec.write(sections, self.file(path))
        for each in self.layout.class_lists:
            each.write(self.folder)

    def file(self, path: str) -> Path:
        (file := self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        return file


class _SplitWriter:
    def __init__(self, writer: FolderWriter, split: str, layout: SplitLayout, rows: Pipeline) -> None:
        self._writer, self._layout, self._rows, self._size = writer, layout, rows, len(rows)
        # Samples of two splits may have the same name only if they share no file and no folder.
        templates = [template for each in writer.layout.splits.values() for template in each]
        shares = any(templates.count(template) > 1 for template in writer.layout.splits[split])
        self._names = NameMaker(layout.names, split, self._size, writer.names["" if shares else split])
        self._due: dict[str, set[str]] = defaultdict(set)
        self._given: Counter[object] = Counter()
        self._quirk_rows = {
            (part.name, quirk): self._rows_with(1 if quirk == CROWD else number)
            for part in layout.parts
            for quirk, number in part.quirks.items()
        }

    def write(self) -> None:
        parts = self._layout.parts
        for number, row in enumerate(self._each_row()):
            quirks = {key for key, rows in self._quirk_rows.items() if number in rows}
            for name, quirk in quirks:
                self._due[name].add(quirk)
            lacking = {part.name for part in parts[1:] if not part.absent_with and self._lacks(part, row, number)}
            self._write_sample(row, [part for part in parts if lacking.isdisjoint((part.name, part.absent_with))])
            for part in (each for each in parts if (each.name, ORPHAN) in quirks):
                # A sample that no list names still has its own files.
                self._write_sample(row, [each for each in parts if not each.link] if part is parts[0] else [part])

    def _rows_with(self, recorded: int) -> Collection[int]:
        """As large a share as was recorded, and one at least."""
        wanted = min(max(round(recorded / self._layout.samples * self._size), 1), self._size)
        return {(2 * each + 1) * self._size // (2 * wanted) for each in range(wanted) if self._size >= _LEAST_ROWS}

    def _each_row(self) -> Iterator[Record]:
        spec, structure = self._rows.spec, self._layout.row
        nested = structure.columns if structure else []
        own = [*(part.name for part in self._layout.parts if part.media), *self._layout.names.columns]
        own += [name for name in (SAMPLE_RATE, *(part.flag for part in self._layout.parts)) if name in spec]
        for _, block in scan(node_of(self._rows), "write"):
            records = structure.build({name: block[name] for name in nested}, spec) if structure else None
            for slot, cells in enumerate(blocks.elements(block, own)):
                values = {name: _plain(cell, spec[name].missing) for name, cell in zip(own, cells, strict=True)}
                yield {_FIELDS: records[slot] if records else {}, **values}

    def _lacks(self, part: Part, row: Record, number: int) -> bool:
        """Whether a row is to lack a part. If some real samples do and no other row has, the last one must."""
        if part.many:
            lacks = self._lacks_its_objects(part, row[_FIELDS], number)
        elif part.optional:
            lacks = not row.get(part.flag, True)
        else:
            lacks = number in self._quirk_rows.get((part.name, ABSENT), ())
        lacks = lacks or self._is_last_chance(part, ABSENT, number + 1)
        self._given[part.name, ABSENT] += lacks
        return lacks

    def _lacks_its_objects(self, part: Part, fields: Record, number: int) -> bool:
        """A row without objects has an empty file or none, in their real shares, by Sainte-Laguë's divisors."""
        must_be_empty = self._is_last_chance(part, EMPTY, number + 2)
        if must_be_empty:
            fields[part.name] = []
        if fields.get(part.name, True):
            return False
        absent, empty = (part.quirks.get(each, 0) / (2 * self._given[part.name, each] + 1) for each in (ABSENT, EMPTY))
        lacks = absent > empty and not must_be_empty
        self._given[part.name, EMPTY] += not lacks
        return lacks

    def _is_last_chance(self, part: Part, quirk: str, end: int) -> bool:
        is_owed = quirk in part.quirks and not self._given[part.name, quirk]
        return is_owed and end == self._size >= _LEAST_ROWS

    def _write_sample(self, row: Record, written: Sequence[Part]) -> None:
        """Gives a row a new name, and writes some of its parts."""
        layout, writer = self._layout, self._writer
        values = {name: row[name] for name in layout.names.columns}
        label: tuple[int, str] | None = None
        for slot in (each for each in layout.names.slots if each.classes):
            declared = self._rows.spec[slot.text].classes or slot.classes
            values[slot.text] = name = declared[min(max(row[slot.text] or 0, 0), len(declared) - 1)]
            label = label or (slot.classes.index(name) if name in slot.classes else 0, name)
        text, number = self._names.next(values)
        key = Key(*text.rpartition("/")[::2]) if layout.parts[0].paths.has_stem else Key(text)
        encodings = {part.name: self._encoding(part) for part in layout.parts if part.media}
        suffixes = {name: each.suffix for name, each in encodings.items()}
        paths = {part.name: part.paths.fill(key, suffixes.get(part.name, "")) for part in layout.parts}
        rate = int(row.get(SAMPLE_RATE) or _USUAL_RATE)
        measures = {p.name: _measures(p, row[p.name], encodings[p.name], rate) for p in layout.parts if p.media}
        root = writer.folder.absolute().as_posix()
        sample = Writing(paths, measures, key.name, number, label, root, next(writer.ids), writer.serials)
        for part in written:
            if part.media:
                writer.file(paths[part.name]).write_bytes(part.media.encode(row[part.name], encodings[part.name], rate))
                continue
            sample.due = self._due[part.name]
            records = [restored(record, part.fields, sample) for record in self._records(part, row[_FIELDS])]
            if part.link:
                writer.records[part.template, paths[part.name]][part.link.section] += records
            elif part.codec:
                part.codec.write({WHOLE: records}, writer.file(paths[part.name]))

    def _records(self, part: Part, fields: Record) -> list[Record]:
        if part.bare:
            record: Record = {}
            for each in part.fields:
                holder = record
                for key in each.within:
                    holder = holder.setdefault(key, {})
            return [record]
        others = {each.name for each in self._layout.parts if not each.merged}
        value: Any = {key: fields[key] for key in fields if key not in others} if part.merged else fields.get(part.name)
        if isinstance(part.codec, Text):
            return [{"text": value}]
        return copy.deepcopy([each or {} for each in value or ()] if part.many else [value or {}])

    def _encoding(self, part: Part) -> Encoding:
        """Each in its share, by Sainte-Laguë's divisors. A rare one breaks loaders, so all come early."""
        assert part.media is not None
        given = self._given
        chosen = max(
            part.media.encodings,
            key=lambda each: (not given[part.name, each], each.files / (2 * given[part.name, each] + 1)),
        )
        given[part.name, chosen] += 1
        return chosen


def _plain(cell: Array, missing: Any) -> Any:
    if cell.ndim:
        return cell
    if missing_in(cell[None], missing)[0]:
        return None
    return int(cell) if cell.dtype.kind == "f" and np.isfinite(cell) else cell.item()


def _measures(part: Part, values: Array, encoding: Encoding, rate: int) -> dict[str, float]:
    if isinstance(part.media, Images | Masks):
        return {"width": values.shape[1], "height": values.shape[0], "channels": channels_of(encoding.mode)}
    frames = len(values) if values.ndim else 1
    if isinstance(part.media, Clips):
        channels = values.shape[1] if values.ndim > 1 else 1
        return {"duration": frames / rate, "frames": frames, SAMPLE_RATE: rate, "channels": channels}
    return {"frames": frames}
