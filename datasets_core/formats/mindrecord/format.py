"""MindRecord as a `Format`: one file, a set of shards, or a folder of either."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np

from ...errors import DamagedFileError
from ...pipeline.pipeline import Pipeline
from ...schema.spec import Spec
from ..damages import ANY_FILE, rewriting
from ..format import Precedence, note_rounding
from ..layout import changed_files, named_file, relative_splits
from ..parts import PartsFormat, columns_of, parse_options, shared_out
from ..splits import ONLY_SPLIT
from ..subsets import Choice, of_parts, picked
from .buckets import blocks_for, rows_for
from .header import index_of, read_header
from .layout import MindRecordLayout, Records
from .source import MindRecordSource
from .survey import changed_shapes, headers_of, records_of, sets_among
from .write import usual_field, write_shards


class _Options(msgspec.Struct):
    #: Columns whose length varies, though it may not in the rows that are probed.
    varying: tuple[str, ...] = ()


def _without_index(files: Sequence[Path]) -> None:
    index_of(files[0]).unlink()


def _with_half_an_index(files: Sequence[Path]) -> None:
    ANY_FILE["truncated"]([index_of(files[0])])


class MindRecord(PartsFormat[MindRecordLayout]):
    layout_type = MindRecordLayout
    precedence = Precedence.DATASET
    requires = ("mindspore",)
    options = _Options.__struct_fields__
    files_called = "MindRecord"
    damages = {  # noqa: RUF012
        **ANY_FILE,
        "huge-header": rewriting(lambda path: b"\xff" * 8 + path.read_bytes()[8:]),
        "missing-index": _without_index,
        "truncated-index": _with_half_an_index,
    }

    def is_data(self, file: Path) -> bool:
        if re.search(r"\.mindrecord[-_]?\d*$", file.name, re.IGNORECASE):
            return True
        # Every folder is asked first whether it is of this format, and it may hold 100,000 images.
        if file.suffix.lower() in (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".webp", ".tif", ".tiff"):
            return False
        try:
            with file.open("rb") as stream:
                return re.match(rb'(?s).{8}\{"header_size"', stream.read(32)) is not None
        except OSError:
            return False

    def splits(self, path: Path) -> dict[str, tuple[Path, ...]]:
        """One shard stands for its whole set, as it does for `MindDataset`."""
        if path.is_dir():
            return super().splits(path)
        try:
            shards = read_header(path).shards
        except DamagedFileError:
            shards = []
        return {ONLY_SPLIT: tuple(map(path.with_name, shards)) if path.name in shards else (path,)}

    def unread_files(self, path: Path) -> list[Path]:
        indexes = {index_of(file) for files in self.splits(path).values() for file in files}
        return [file for file in super().unread_files(path) if file not in indexes]

    def open(self, path: Path, split: str, **options: object) -> Pipeline:
        return Pipeline(MindRecordSource(self.files(path, split), parse_options(options, _Options).varying))

    def layout(self, path: Path, **options: object) -> MindRecordLayout:
        stated = parse_options(options, _Options).varying
        sets = {split: sets_among(files) for split, files in self.splits(path).items()}
        specs = [self.open(path, split, **options).spec for split in sets]
        arrays = {name for each in sets.values() for name, field in headers_of(each)[0].fields.items() if field.shape}
        varying: dict[str, int] = {}
        for name, column in (each for spec in specs for each in spec.items()):
            if name in arrays and column.variable:
                varying[name] = max(varying.get(name, 0), column.shape.count(None))
        splits = {split: tuple(file for shards in each for file in shards) for split, each in sets.items()}
        records = {split: records_of(each, varying, stated) for split, each in sets.items()}
        return MindRecordLayout(
            splits=relative_splits(path, splits),
            named_file=named_file(path),
            records=records,
            varying=tuple(sorted({*varying, *stated})),
        )

    def usual_layout(self, spec: Spec, splits: Sequence[str]) -> MindRecordLayout:
        return MindRecordLayout(
            splits={split: (f"{split}.mindrecord",) for split in splits},
            records=dict.fromkeys(splits, Records({name: usual_field(name, spec[name]) for name in spec})),
            varying=tuple(name for name, column in spec.items() if column.variable),
        )

    def rows_to_write(
        self, rows: Callable[[int], Pipeline], size: int, split: str, layout: MindRecordLayout
    ) -> Pipeline:
        """A loader may open each file by its name, so each gets a row at least."""
        records = layout.records[split]
        filled = sum(each.rows > 0 for each in records.buckets) or len(records.shards)
        return rows_for(records.buckets, rows, max(size, filled))

    def write(self, rows: Mapping[str, Pipeline], layout: MindRecordLayout, folder: Path) -> None:
        for split in layout.splits:
            records, sets = layout.records[split], list(layout.shard_sets(split))
            shares = [rows[split]] if records.buckets else shared_out(rows[split], len(sets))
            parts = [columns_of(share, list(records.fields), sets[0][0]) for share in shares]
            for number, part in enumerate(blocks_for(records.buckets, parts[0]) if records.buckets else parts):
                stem, count = sets[number]
                write_shards(folder / stem, count, records.fields_of(number), records.indexed, part)

    def write_subset(self, path: Path, choice: Choice, size: int, folder: Path, **options: object) -> Path:
        """Each row stays in the file, or the set of shards, that it is in."""
        layout = self.layout(path, **options)
        for split, files in self.splits(path).items():
            sets = sets_among(files)
            rows = Pipeline(MindRecordSource([file for shards in sets for file in shards], layout.varying))
            ends = np.cumsum([sum(header.rows for header in shards.values()) for shards in sets])
            groups = np.split(np.arange(len(rows)), ends[:-1])
            chosen = choice.numbers(rows, size, of_parts(ends))
            parts = [np.intersect1d(group, chosen) for group in groups]
            # As in a twin, no file is left out, since a loader may open each by its name.
            parts = [part if len(part) else group[:1] for part, group in zip(parts, groups, strict=True)]
            note_rounding(split, size, sum(map(len, parts)))
            for (stem, count), shards, part in zip(layout.shard_sets(split), sets, parts, strict=True):
                header = headers_of([shards])[0]
                block = columns_of(picked(rows, part), list(header.fields), stem) if len(part) else {}
                write_shards(folder / stem, count, header.fields, header.indexed, block)
        return layout.path_in(folder)

    def changes(self, path: Path, recorded: MindRecordLayout) -> Iterator[str]:
        found = self.layout(path, **self.reading_options(recorded))
        yield from changed_files(recorded, found)
        for split, files in self.splits(path).items():
            buckets = recorded.records[split].buckets if split in recorded.splits else ()
            if buckets and found.splits[split] == recorded.splits[split]:
                for shards, bucket in zip(sets_among(files), buckets, strict=False):
                    yield from changed_shapes(shards, bucket, len(buckets))

    def reading_options(self, layout: MindRecordLayout) -> dict[str, object]:
        return {"varying": layout.varying}


FORMAT = MindRecord()
